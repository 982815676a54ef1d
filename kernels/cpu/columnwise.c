/* Operations on each column alone. They take several rows as one flat run, against coefficients
 * repeated to match, so that any width fills the vector registers. */
#include "kernels/arithmetic.h"
#include "kernels/cpu/cpu.h"

#include <string.h>

enum {
    RUN_ROWS = 16,
    RUN_VALUES = RUN_ROWS * WEIR_MAX_WIDTH,
};

static void repeat(const double *coefficients, int width, double *run)
{
    for (int row = 0; row < RUN_ROWS; row++) {
        for (int c = 0; c < width; c++)
            run[row * width + c] = coefficients[c];
    }
}

static int64_t run_values(const weir_columnwise *operation, int64_t row)
{
    int64_t left = operation->rows - row;
    return (left < RUN_ROWS ? left : RUN_ROWS) * operation->width;
}

void WEIR_PER_ISA(weir_axpby)(const weir_columnwise *operation, void *stream)
{
    (void)stream;
    double a[RUN_VALUES];
    double b[RUN_VALUES];
    repeat(operation->a, operation->width, a);
    repeat(operation->b, operation->width, b);
    const double *x = operation->x;
    const double *y = operation->y;
    double *out = operation->out;
    for (int64_t row = 0; row < operation->rows; row += RUN_ROWS) {
        int64_t start = row * operation->width;
        int64_t count = run_values(operation, row);
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            out[start + i] = weir_axpby_value(a[i], x, b[i], y, start + i);
    }
}

void WEIR_PER_ISA(weir_dot)(const weir_columnwise *operation, void *stream)
{
    (void)stream;
    int width = operation->width;
    double sums[RUN_VALUES];
    memset(sums, 0, (size_t)width * RUN_ROWS * sizeof *sums);
    for (int64_t row = 0; row < operation->rows; row += RUN_ROWS) {
        const double *x = operation->x + row * width;
        const double *y = operation->y + row * width;
        int64_t count = run_values(operation, row);
        for (int64_t i = 0; i < count; i++)
            sums[i] += x[i] * y[i];
    }
    for (int c = 0; c < width; c++) {
        double sum = 0.0;
        for (int row = 0; row < RUN_ROWS; row++)
            sum += sums[row * width + c];
        operation->out[c] += sum;
    }
}

void WEIR_PER_ISA(weir_jacobi)(const weir_columnwise *operation, void *stream)
{
    (void)stream;
    int width = operation->width;
    for (int64_t row = 0; row < operation->rows; row++) {
        double diagonal = operation->y[row];
        const double *x = operation->x + row * width;
        double *out = operation->out + row * width;
#pragma omp simd
        for (int c = 0; c < width; c++)
            out[c] = weir_jacobi_value(x[c], diagonal, operation->a[c], operation->b[c]);
    }
}

void WEIR_PER_ISA(weir_fill)(const weir_fill *fill, void *stream)
{
    (void)stream;
    weir_fill own = *fill;
    for (int64_t row = 0; row < own.rows; row++) {
        double *out = own.out + row * own.width;
        for (int c = 0; c < own.width; c++)
            out[c] = weir_fill_value(own.kind, own.seed, own.first_row + row, c);
    }
}
