/* cuBLAS, loaded late: it is large, and most runs on a GPU never call it. It is column-major, so it
 * is asked for the transpose of each product. */
#include "kernels/cuda/launch.h"
#include "kernels/libraries.h"

#include <cublas_v2.h>
#include <dlfcn.h>
#include <pthread.h>

#define QUOTED(text) #text
#define SPELLED(macro) QUOTED(macro)
#define LIBRARY_NAME "libcublas.so." SPELLED(CUBLAS_VER_MAJOR)

/* The header's names are macros for the exported ones. */
#define FIND(library, field, function)                                                             \
    (cublas.field = (decltype(cublas.field))dlsym(library, SPELLED(function)))

enum {
    ALIGNMENT = 256 /* of a workspace */
};

/* Guards what follows, from setting the handle's stream to the launch. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    decltype(&cublasCreate) create;
    decltype(&cublasSetStream) set_stream;
    decltype(&cublasSetWorkspace) set_workspace;
    decltype(&cublasSetPointerMode) set_pointer_mode;
    decltype(&cublasDgemm) dgemm;
    decltype(&cublasSgemm) sgemm;
    decltype(&cublasDdot) ddot;
    decltype(&cublasSdot) sdot;
    cublasHandle_t handle; /* a process uses one GPU */
} cublas;

static const char *check(cublasStatus_t status)
{
    if (status == CUBLAS_STATUS_ALLOC_FAILED)
        return "cuBLAS has no memory on the GPU; lower --gpu-memory";
    return status == CUBLAS_STATUS_SUCCESS ? NULL : "cuBLAS failed; try --device cpu";
}

static const char *load(void)
{
    void *library = dlopen(LIBRARY_NAME, RTLD_LAZY | RTLD_LOCAL);
    bool found = library && FIND(library, create, cublasCreate) &&
                 FIND(library, set_stream, cublasSetStream) &&
                 FIND(library, set_workspace, cublasSetWorkspace) &&
                 FIND(library, set_pointer_mode, cublasSetPointerMode) &&
                 FIND(library, dgemm, cublasDgemm) && FIND(library, sgemm, cublasSgemm) &&
                 FIND(library, ddot, cublasDdot) && FIND(library, sdot, cublasSdot);
    if (!found)
        return LIBRARY_NAME " cannot be loaded; add CUDA's library folder to LD_LIBRARY_PATH, or "
                            "use --device cpu";
    return check(cublas.create(&cublas.handle));
}

/* The start of the scratch is left for a result, and the rest is cuBLAS's workspace. */
static const char *prepare(weir_blas_call call, cublasPointerMode_t scalars)
{
    const char *problem = cublas.handle ? NULL : load();
    int64_t skipped = ALIGNMENT - (int64_t)((uintptr_t)call.scratch % ALIGNMENT);
    if (!problem)
        problem = check(cublas.set_stream(cublas.handle, (cudaStream_t)call.stream));
    if (!problem)
        problem = check(cublas.set_workspace(cublas.handle, (char *)call.scratch + skipped,
                                             (size_t)(call.workspace_bytes - ALIGNMENT)));
    return problem ? problem : check(cublas.set_pointer_mode(cublas.handle, scalars));
}

template <typename sample, typename gemm_function>
static const char *multiply(gemm_function gemm, const weir_product *product)
{
    const weir_factor *a = &product->a;
    const weir_factor *b = &product->b;
    const sample alpha = 1;
    const sample beta = product->add;
    return check(gemm(cublas.handle, b->transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                      a->transposed ? CUBLAS_OP_T : CUBLAS_OP_N, (int)product->cols,
                      (int)product->rows, (int)product->inner, &alpha, (const sample *)b->data,
                      (int)b->stride, (const sample *)a->data, (int)a->stride, &beta,
                      (sample *)product->c, (int)product->c_stride));
}

const char *weir_cublas_multiply(weir_blas_call call, const weir_product *product)
{
    pthread_mutex_lock(&lock);
    const char *problem = prepare(call, CUBLAS_POINTER_MODE_HOST);
    if (!problem)
        problem = call.single ? multiply<float>(cublas.sgemm, product)
                              : multiply<double>(cublas.dgemm, product);
    pthread_mutex_unlock(&lock);
    return problem;
}

static __global__ void add_result(bool single, const void *result, double *sum)
{
    *sum += single ? *(const float *)result : *(const double *)result;
}

const char *weir_cublas_dot(weir_blas_call call, int count, const void *x, const void *y,
                            double *sum)
{
    pthread_mutex_lock(&lock);
    const char *problem = prepare(call, CUBLAS_POINTER_MODE_DEVICE);
    if (!problem)
        problem = check(call.single ? cublas.sdot(cublas.handle, count, (const float *)x, 1,
                                                  (const float *)y, 1, (float *)call.scratch)
                                    : cublas.ddot(cublas.handle, count, (const double *)x, 1,
                                                  (const double *)y, 1, (double *)call.scratch));
    if (!problem)
        add_result<<<1, 1, 0, (cudaStream_t)call.stream>>>(call.single, call.scratch, sum);
    pthread_mutex_unlock(&lock);
    return problem;
}
