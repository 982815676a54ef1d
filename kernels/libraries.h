/* The outside libraries behind <weir/blas.h> and <weir/dense.h>. */
#ifndef WEIR_KERNELS_LIBRARIES_H
#define WEIR_KERNELS_LIBRARIES_H

#include <weir/blas.h>

#ifdef __cplusplus
extern "C" {
#endif

/* dlopen for a library that is, or may bring in, OpenBLAS. No threads are started. */
void *weir_openblas_open(const char *name);

/* The serial build of OpenBLAS is not safe on several threads, so its callers take turns. */
void weir_openblas_lock(void);
void weir_openblas_unlock(void);

/* These are given sizes that fit an int, and only `inner` may be 0. */
const char *weir_openblas_multiply(weir_blas_call call, const weir_product *product);
const char *weir_cublas_multiply(weir_blas_call call, const weir_product *product);
const char *weir_openblas_dot(weir_blas_call call, int count, const void *x, const void *y,
                              double *sum);
const char *weir_cublas_dot(weir_blas_call call, int count, const void *x, const void *y,
                            double *sum);

#ifdef __cplusplus
}
#endif

#endif
