/* Dense solves through LAPACKE, loaded late so that runs without one do not pay for it. */
#include <weir/dense.h>

#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    COLUMN_MAJOR = 102,
    OUT_OF_MEMORY = -1010,
};

typedef int dsyevd_function(int layout, char job, char triangle, int order, double *matrix,
                            int stride, double *values);
typedef void set_threads_function(int threads);

/* Guards `dsyevd`, and each call of it: the serial OpenBLAS is not safe on several threads. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static dsyevd_function *dsyevd;

/* As it loads, OpenBLAS starts a thread for each further CPU that the caller may run on. Setting
 * OPENBLAS_NUM_THREADS would stop that too, but races with getenv on other threads. */
static void *open_on_one_cpu(const char *name)
{
    cpu_set_t allowed;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    bool narrowed = sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
                    sched_setaffinity(0, sizeof one, &one) == 0;
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (narrowed)
        sched_setaffinity(0, sizeof allowed, &allowed);
    return library;
}

static dsyevd_function *load_dsyevd(void)
{
    void *library = open_on_one_cpu("liblapacke.so.3");
    if (!library)
        return NULL;
    set_threads_function *set_threads =
        (set_threads_function *)dlsym(library, "openblas_set_num_threads");
    if (set_threads)
        set_threads(1);
    return (dsyevd_function *)dlsym(library, "LAPACKE_dsyevd");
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
    pthread_mutex_lock(&lock);
    const char *problem = solve_column_major(order, matrix, values);
    pthread_mutex_unlock(&lock);
    transpose(order, matrix);
    return problem;
}
