/* Arithmetic on blocks of vectors: row-major doubles, 1 to WEIR_MAX_WIDTH columns, no padding,
 * aligned to 8 bytes. Nothing here allocates, and everything is safe on any thread.
 *
 * Each kernel takes a `stream`. With NULL it runs on the calling thread, on host pointers. With a
 * cudaStream_t it is launched there, on device pointers, and the call does not wait; arrays of
 * weir_columns and the structs themselves stay on the host. Results repeat from run to run. */
#ifndef WEIR_LINALG_KERNELS_H
#define WEIR_LINALG_KERNELS_H

#include <weir/tiles.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    WEIR_MAX_WIDTH = 16
};

/* The instruction set of the CPU kernels: "baseline", "avx2" or "avx512". The widest that the CPU
 * has is used, unless the environment variable WEIR_ISA names a narrower one. */
const char *weir_kernels_isa(void);

typedef struct weir_columns {
    const double *data;
    int width;
} weir_columns;

typedef enum weir_spmm_mode {
    WEIR_SPMM_PLAIN,
    WEIR_SPMM_ABSOLUTE, /* |A| |x| */
    WEIR_SPMM_DIAGONAL, /* only the diagonal of A */
} weir_spmm_mode;

/* y = alpha A x + beta u + gamma v, or y += the same with `add`, on rows [first_row, +rows). */
typedef struct weir_spmm {
    const void *block;
    const uint32_t *directory; /* the rows may reach past its window: A is zero there */
    weir_spmm_mode mode;
    int width;
    int64_t first_row, rows; /* any range; whole groups are quickest */
    const double *x;         /* starts at row x_first_row, and covers the window's columns */
    int64_t x_first_row;
    double alpha, beta, gamma;
    const double *u, *v; /* start at first_row, as y does; either may be NULL; v may be y */
    double *y;
    bool add;
} weir_spmm;

void weir_kernel_spmm(const weir_spmm *product, void *stream);

/* The device scratch that gram and dot need for a result of `values` doubles. The CPU needs none.
 */
int64_t weir_kernel_reduce_scratch(int64_t values);

/* result += [v0 v1 ...]' w, row-major, with w.width columns. */
typedef struct weir_gram {
    int64_t rows;
    const weir_columns *v;
    int count;
    weir_columns w;
    double *result;
    void *scratch;
} weir_gram;

void weir_kernel_gram(const weir_gram *gram, void *stream);

/* y = w + alpha [v0 v1 ...] c, where c is row-major with `width` columns. w may be NULL, or y. */
typedef struct weir_gemm {
    int64_t rows;
    const weir_columns *v;
    int count;
    const double *c;
    double alpha;
    int width;
    const double *w;
    double *y;
} weir_gemm;

void weir_kernel_gemm(const weir_gemm *gemm, void *stream);

/* Operations that treat each column alone. `out` may be x or y. */
typedef struct weir_columnwise {
    int64_t rows;
    int width;
    const double *x, *y;
    double a[WEIR_MAX_WIDTH], b[WEIR_MAX_WIDTH];
    double *out;
    void *scratch;
} weir_columnwise;

/* out[r][c] = a[c] x[r][c] + b[c] y[r][c]; y may be NULL. */
void weir_kernel_axpby(const weir_columnwise *operation, void *stream);

/* out[c] += the sum over r of x[r][c] y[r][c]. */
void weir_kernel_dot(const weir_columnwise *operation, void *stream);

/* out[r][c] = x[r][c] / max(|y[r] - a[c]|, b[c]), where y has one column. */
void weir_kernel_jacobi(const weir_columnwise *operation, void *stream);

typedef enum weir_fill_kind {
    WEIR_FILL_RANDOM, /* uniform in (-1, 1): a function of seed, row and column alone */
    WEIR_FILL_UNIT,   /* column c is the unit vector of row seed + c */
    WEIR_FILL_ONES,
} weir_fill_kind;

typedef struct weir_fill {
    weir_fill_kind kind;
    uint64_t seed;
    int64_t first_row, rows;
    int width;
    double *out;
} weir_fill;

void weir_kernel_fill(const weir_fill *fill, void *stream);

#ifdef __cplusplus
}
#endif

#endif
