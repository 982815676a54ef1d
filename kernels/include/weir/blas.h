/* Dense products of row-major floats or doubles, by OpenBLAS or cuBLAS. Each library is loaded when
 * it is first needed, and OpenBLAS is kept to the calling thread. All calls are safe on any thread,
 * and return NULL or a static text that says what went wrong.
 *
 * With a NULL `stream` a call takes host pointers. With a cudaStream_t it takes device pointers, is
 * launched there and does not wait. */
#ifndef WEIR_BLAS_H
#define WEIR_BLAS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    WEIR_BLAS_MAX_COLS = INT32_MAX,
    WEIR_BLAS_MOST_WORKSPACE = 4 << 20, /* on the CPU, more does not help */
    WEIR_BLAS_LEAST_SCRATCH = 32 << 10, /* on the GPU */
};

/* Loads OpenBLAS. It may set an environment variable for a moment, so it is best called while the
 * other threads are idle. */
const char *weir_blas_load(void);

typedef struct weir_blas_call {
    bool single; /* floats, not doubles */
    void *stream;
    void *scratch; /* on the GPU only */

    /* On the GPU, the size of `scratch`. On the CPU, the most that OpenBLAS may use of its own, and
     * then keep for the life of the process, for each thread that is in a product at one time. */
    int64_t workspace_bytes;
} weir_blas_call;

typedef struct weir_factor {
    const void *data;
    int64_t stride; /* samples from one stored row to the next */
    bool transposed;
} weir_factor;

/* c = a b, or with `add` c += a b. After any transposition, a is rows by inner and b is inner by
 * cols. An inner size of 0 gives zeros. */
typedef struct weir_product {
    int64_t rows, cols, inner;
    weir_factor a, b;
    void *c;
    int64_t c_stride;
    bool add;
} weir_product;

const char *weir_blas_multiply(weir_blas_call call, const weir_product *product);

/* sum += the sum of x[i] y[i]. */
const char *weir_blas_dot(weir_blas_call call, int64_t count, const void *x, const void *y,
                          double *sum);

#ifdef __cplusplus
}
#endif

#endif
