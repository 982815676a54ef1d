/* Dense solves through LAPACKE, loaded late so that runs without one do not pay for it. */
#include "kernels/libraries.h"

#include <weir/dense.h>

#include <dlfcn.h>
#include <math.h>
#include <stddef.h>

enum {
    COLUMN_MAJOR = 102,
    OUT_OF_MEMORY = -1010,
};

typedef int dsyevd_function(int layout, char job, char triangle, int order, double *matrix,
                            int stride, double *values);

/* Guarded by the OpenBLAS lock, as is each call of it. */
static dsyevd_function *dsyevd;

static dsyevd_function *load_dsyevd(void)
{
    void *library = weir_openblas_open("liblapacke.so.3");
    return library ? (dsyevd_function *)dlsym(library, "LAPACKE_dsyevd") : NULL;
}

static const char *solve_column_major(int order, double *matrix, double *values)
{
    if (!dsyevd)
        dsyevd = load_dsyevd();
    if (!dsyevd)
        return "liblapacke.so.3 cannot be loaded; install the package liblapacke";
    int info = dsyevd(COLUMN_MAJOR, 'V', 'L', order, matrix, order, values);
    if (info == OUT_OF_MEMORY)
        return "LAPACK has no memory for a dense eigenproblem";
    return info ? "LAPACK did not converge on a dense eigenproblem" : NULL;
}

static void transpose(int64_t order, double *matrix)
{
    for (int64_t row = 0; row < order; row++) {
        for (int64_t col = 0; col < row; col++) {
            double lower = matrix[row * order + col];
            matrix[row * order + col] = matrix[col * order + row];
            matrix[col * order + row] = lower;
        }
    }
}

const char *weir_dense_eigh(int order, double *matrix, double *values)
{
    if (order <= 0)
        return NULL;
    for (int64_t i = 0; i < (int64_t)order * order; i++) {
        if (!isfinite(matrix[i]))
            return "a dense eigenproblem holds a value that is not finite; scale the matrix down";
    }
    weir_openblas_lock();
    const char *problem = solve_column_major(order, matrix, values);
    weir_openblas_unlock();
    transpose(order, matrix);
    return problem;
}
