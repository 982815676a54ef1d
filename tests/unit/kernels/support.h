/* What the kernel tests share: seeded numbers, and memory on the back end under test. */
#ifndef WEIR_TESTS_KERNELS_SUPPORT_H
#define WEIR_TESTS_KERNELS_SUPPORT_H

#include <check.h>
#include <weir/linalg_kernels.h>

TCase *tiles_case(void);
TCase *spmm_case(void);
TCase *vectors_case(void);
TCase *dense_case(void);

/* Back end 0 is the CPU, and 1 is the GPU if there is one. */
int backend_count(void);

/* Selects the back end, restarts the random numbers, and returns the kernels' stream. */
void *begin_test(int backend);

/* Frees what `allocate`, `random_values` and `upload` have returned. */
void release_all(void);

/* Exactly `bytes`, so that a sanitizer sees any overrun, and none of them zero. */
void *allocate(int64_t bytes);

int64_t random_below(int64_t limit);
double random_value(void); /* in [-1, 1) */
double *random_values(int64_t count);

/* A copy on the back end, or NULL for no bytes. Some are aligned to only 8 bytes. */
void *upload(const void *host, int64_t bytes);
double *upload_values(const double *host, int64_t count);
double *download_values(const double *values, int64_t count);

/* Compares values on the back end with those on the host. */
void expect_values(const double *values, const double *expected, int64_t count, double tolerance);

#endif
