/* Cuts dense products into calls that a BLAS takes, and that keep OpenBLAS within its workspace. */
#include "kernels/libraries.h"

#include <stddef.h>

/* OpenBLAS copies a run of the inner axis, of at most PACKED_RUN_BYTES, from every row of a and
 * from as many columns of b as fill PACKED_B_BYTES. */
enum {
    PACKED_RUN_BYTES = 3 << 10,
    PACKED_B_BYTES = 3 << 19,
    LEAST_SIDE = 8,
    MOST_COUNT = 1 << 30,
    MOST_FLOAT_SUM = 1 << 12, /* products that the CPU adds up before the sum moves to a double */
};

struct library {
    const char *(*multiply)(weir_blas_call call, const weir_product *product);
    const char *(*dot)(weir_blas_call call, int count, const void *x, const void *y, double *sum);
};

static struct library library_for(weir_blas_call call)
{
#ifdef WEIR_HAVE_CUDA
    if (call.stream)
        return (struct library){weir_cublas_multiply, weir_cublas_dot};
#endif
    (void)call;
    return (struct library){weir_openblas_multiply, weir_openblas_dot};
}

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t sample_bytes(weir_blas_call call)
{
    return call.single ? sizeof(float) : sizeof(double);
}

/* The size of equal parts of `count` that are no longer than `most`. */
static int64_t even_part(int64_t count, int64_t most)
{
    most = most < LEAST_SIDE ? LEAST_SIDE : smaller(most, MOST_COUNT);
    int64_t parts = (count + most - 1) / most;
    return (count + parts - 1) / parts;
}

struct tile {
    int64_t rows, cols;
};

static struct tile largest_tile(weir_blas_call call, const weir_product *product)
{
    struct tile most = {MOST_COUNT, MOST_COUNT};
    if (!call.stream && product->inner > 0 && product->rows > 1 && product->cols > 1) {
        int64_t run = smaller(product->inner * sample_bytes(call), PACKED_RUN_BYTES);
        int64_t b_bytes = smaller(product->cols * run, PACKED_B_BYTES);
        if (b_bytes > call.workspace_bytes / 2) {
            b_bytes = call.workspace_bytes / 2;
            most.cols = b_bytes / run;
        }
        most.rows = (call.workspace_bytes - b_bytes) / run;
    }
    return (struct tile){even_part(product->rows, most.rows), even_part(product->cols, most.cols)};
}

/* Moves on by that many rows and columns, counted after any transposition. */
static void advance(weir_blas_call call, weir_factor *factor, int64_t rows, int64_t cols)
{
    int64_t samples =
        factor->transposed ? cols * factor->stride + rows : rows * factor->stride + cols;
    if (samples > 0)
        factor->data = (const char *)factor->data + samples * sample_bytes(call);
}

static const char *multiply_tile(weir_blas_call call, weir_product part)
{
    int64_t left = part.inner;
    for (;;) {
        part.inner = smaller(left, MOST_COUNT);
        const char *problem = library_for(call).multiply(call, &part);
        left -= part.inner;
        if (problem || left == 0)
            return problem;
        advance(call, &part.a, 0, part.inner);
        advance(call, &part.b, part.inner, 0);
        part.add = true;
    }
}

const char *weir_blas_multiply(weir_blas_call call, const weir_product *product)
{
    if (product->rows == 0 || product->cols == 0)
        return NULL;
    struct tile tile = largest_tile(call, product);
    const char *problem = NULL;
    for (int64_t row = 0; row < product->rows && !problem; row += tile.rows) {
        for (int64_t col = 0; col < product->cols && !problem; col += tile.cols) {
            weir_product part = *product;
            part.rows = smaller(tile.rows, product->rows - row);
            part.cols = smaller(tile.cols, product->cols - col);
            part.c = (char *)part.c + (row * part.c_stride + col) * sample_bytes(call);
            if (part.inner > 0) {
                advance(call, &part.a, row, 0);
                advance(call, &part.b, 0, col);
            }
            problem = multiply_tile(call, part);
        }
    }
    return problem;
}

const char *weir_blas_dot(weir_blas_call call, int64_t count, const void *x, const void *y,
                          double *sum)
{
    int64_t step = call.single && !call.stream ? MOST_FLOAT_SUM : MOST_COUNT;
    const char *problem = NULL;
    for (int64_t first = 0; first < count && !problem; first += step) {
        int64_t offset = first * sample_bytes(call);
        problem = library_for(call).dot(call, (int)smaller(step, count - first),
                                        (const char *)x + offset, (const char *)y + offset, sum);
    }
    return problem;
}
