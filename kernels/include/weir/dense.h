/* Small dense problems, solved by LAPACK on the calling thread. The library is loaded at the first
 * call, starts no threads, and allocates its own workspace. Calls from several threads take turns.
 */
#ifndef WEIR_DENSE_H
#define WEIR_DENSE_H

#ifdef __cplusplus
extern "C" {
#endif

/* Replaces the symmetric row-major `matrix` by its eigenvectors, one in each column, and sets
 * `values` in ascending order. Returns NULL, or a static text that says what went wrong. */
const char *weir_dense_eigh(int order, double *matrix, double *values);

#ifdef __cplusplus
}
#endif

#endif
