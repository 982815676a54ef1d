/* OpenBLAS, loaded late so that it starts no threads and other runs do not pay for it. */
#include "kernels/libraries.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROW_MAJOR = 101,
    AS_STORED = 111,
    TRANSPOSED = 112,
};

static const char library_name[] = "libopenblas.so.0";

/* Set once, by `load`. */
static struct {
    void (*dgemm)(int order, int a_use, int b_use, int rows, int cols, int inner, double alpha,
                  const double *a, int a_stride, const double *b, int b_stride, double beta,
                  double *c, int c_stride);
    void (*sgemm)(int order, int a_use, int b_use, int rows, int cols, int inner, float alpha,
                  const float *a, int a_stride, const float *b, int b_stride, float beta, float *c,
                  int c_stride);
    void (*dgemv)(int order, int a_use, int rows, int cols, double alpha, const double *a,
                  int a_stride, const double *x, int x_step, double beta, double *y, int y_step);
    void (*sgemv)(int order, int a_use, int rows, int cols, float alpha, const float *a,
                  int a_stride, const float *x, int x_step, float beta, float *y, int y_step);
    double (*ddot)(int count, const double *x, int x_step, const double *y, int y_step);
    float (*sdot)(int count, const float *x, int x_step, const float *y, int y_step);
    bool is_serial;
    bool is_loaded;
} blas;

static pthread_mutex_t turns = PTHREAD_MUTEX_INITIALIZER;

void weir_openblas_lock(void)
{
    pthread_mutex_lock(&turns);
}

void weir_openblas_unlock(void)
{
    pthread_mutex_unlock(&turns);
}

/* As it loads, OpenBLAS starts a thread for each further CPU that the caller may run on. Setting
 * OPENBLAS_NUM_THREADS would stop that too, but races with getenv on other threads. */
void *weir_openblas_open(const char *name)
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

    void (*set_threads)(int) = library ? dlsym(library, "openblas_set_num_threads") : NULL;
    if (set_threads)
        set_threads(1);
    return library;
}

/* OpenBLAS knows CPUs by model number, and gives one that is newer than itself the SSE3 kernels of
 * Prescott, at a fraction of the speed. Returns the core type to ask for then, or else NULL. */
static const char *better_core(void *library)
{
#ifdef __x86_64__
    const char *(*core_name)(void) = dlsym(library, "openblas_get_corename");
    if (!core_name || strcmp(core_name(), "Prescott") != 0 || getenv("OPENBLAS_CORETYPE"))
        return NULL;
    if (__builtin_cpu_supports("avx512vl"))
        return "SkylakeX";
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return "Haswell";
#endif
    (void)library;
    return NULL;
}

static void load(void)
{
    void *library = weir_openblas_open(library_name);
    const char *core = library ? better_core(library) : NULL;
    if (core) {
        dlclose(library);
        setenv("OPENBLAS_CORETYPE", core, 0);
        library = weir_openblas_open(library_name);
        unsetenv("OPENBLAS_CORETYPE");
    }
    if (!library)
        return;
    int (*parallel)(void) = dlsym(library, "openblas_get_parallel");
    blas.dgemm = dlsym(library, "cblas_dgemm");
    blas.sgemm = dlsym(library, "cblas_sgemm");
    blas.dgemv = dlsym(library, "cblas_dgemv");
    blas.sgemv = dlsym(library, "cblas_sgemv");
    blas.ddot = dlsym(library, "cblas_ddot");
    blas.sdot = dlsym(library, "cblas_sdot");
    blas.is_serial = !parallel || parallel() == 0;
    blas.is_loaded = blas.dgemm && blas.sgemm && blas.dgemv && blas.sgemv && blas.ddot && blas.sdot;
}

const char *weir_blas_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return blas.is_loaded
               ? NULL
               : "libopenblas.so.0 cannot be loaded; install the package libopenblas0-pthread";
}

static const char *enter(void)
{
    const char *problem = weir_blas_load();
    if (!problem && blas.is_serial)
        weir_openblas_lock();
    return problem;
}

static void leave(void)
{
    if (blas.is_serial)
        weir_openblas_unlock();
}

static int use_of(bool transposed)
{
    return transposed ? TRANSPOSED : AS_STORED;
}

static void clear(bool single, const weir_product *product)
{
    size_t sample = single ? sizeof(float) : sizeof(double);
    for (int64_t row = 0; row < product->rows; row++)
        memset((char *)product->c + (size_t)(row * product->c_stride) * sample, 0,
               (size_t)product->cols * sample);
}

/* Adds a product that has one row or one column. gemm would first copy the whole matrix. */
static void add_vector_product(bool single, const weir_product *product)
{
    bool is_column = product->cols == 1;
    const weir_factor *matrix = is_column ? &product->a : &product->b;
    const weir_factor *vector = is_column ? &product->b : &product->a;
    bool flipped = matrix->transposed == is_column;
    int length = (int)(is_column ? product->rows : product->cols);
    int rows = flipped ? (int)product->inner : length;
    int cols = flipped ? length : (int)product->inner;
    int x_step = vector->transposed == is_column ? 1 : (int)vector->stride;
    int y_step = is_column ? (int)product->c_stride : 1;
    int step = flipped ? (int)matrix->stride : 1;
    if (length == 1 && single)
        *(float *)product->c +=
            blas.sdot((int)product->inner, matrix->data, step, vector->data, x_step);
    else if (length == 1)
        *(double *)product->c +=
            blas.ddot((int)product->inner, matrix->data, step, vector->data, x_step);
    else if (single)
        blas.sgemv(ROW_MAJOR, use_of(flipped), rows, cols, 1, matrix->data, (int)matrix->stride,
                   vector->data, x_step, 1, product->c, y_step);
    else
        blas.dgemv(ROW_MAJOR, use_of(flipped), rows, cols, 1, matrix->data, (int)matrix->stride,
                   vector->data, x_step, 1, product->c, y_step);
}

static void multiply_matrices(bool single, const weir_product *product)
{
    const weir_factor *a = &product->a;
    const weir_factor *b = &product->b;
    if (single)
        blas.sgemm(ROW_MAJOR, use_of(a->transposed), use_of(b->transposed), (int)product->rows,
                   (int)product->cols, (int)product->inner, 1, a->data, (int)a->stride, b->data,
                   (int)b->stride, product->add, product->c, (int)product->c_stride);
    else
        blas.dgemm(ROW_MAJOR, use_of(a->transposed), use_of(b->transposed), (int)product->rows,
                   (int)product->cols, (int)product->inner, 1, a->data, (int)a->stride, b->data,
                   (int)b->stride, product->add, product->c, (int)product->c_stride);
}

const char *weir_openblas_multiply(weir_blas_call call, const weir_product *product)
{
    const char *problem = enter();
    if (problem)
        return problem;
    if (product->inner > 0 && product->rows > 1 && product->cols > 1) {
        multiply_matrices(call.single, product);
    } else {
        if (!product->add)
            clear(call.single, product);
        if (product->inner > 0)
            add_vector_product(call.single, product);
    }
    leave();
    return NULL;
}

const char *weir_openblas_dot(weir_blas_call call, int count, const void *x, const void *y,
                              double *sum)
{
    const char *problem = enter();
    if (problem)
        return problem;
    *sum += call.single ? blas.sdot(count, x, 1, y, 1) : blas.ddot(count, x, 1, y, 1);
    leave();
    return NULL;
}
