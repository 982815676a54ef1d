/* Sends each kernel to the GPU, or to the widest instruction set that may run. */
#include "kernels/backend.h"

#include <stdlib.h>
#include <string.h>

/* Set before main, and only read after. */
static const weir_backend *cpu_backend = &weir_backend_baseline;

#ifdef WEIR_HAVE_X86_KERNELS
static bool is_limit(const weir_backend *backend)
{
    const char *limit = getenv("WEIR_ISA");
    return limit && strcmp(limit, backend->name) == 0;
}

__attribute__((constructor)) static void choose_cpu_backend(void)
{
    __builtin_cpu_init();
    if (is_limit(cpu_backend) || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return;
    cpu_backend = &weir_backend_avx2;
    if (is_limit(cpu_backend) || !__builtin_cpu_supports("avx512f") ||
        !__builtin_cpu_supports("avx512vl") || !__builtin_cpu_supports("avx512dq"))
        return;
    cpu_backend = &weir_backend_avx512;
}
#endif

static const weir_backend *backend_for(const void *stream)
{
#ifdef WEIR_HAVE_CUDA
    if (stream)
        return &weir_backend_cuda;
#endif
    (void)stream;
    return cpu_backend;
}

const char *weir_kernels_isa(void)
{
    return cpu_backend->name;
}

int64_t weir_kernel_reduce_scratch(int64_t values)
{
    return weir_reduce_doubles(values) * (int64_t)sizeof(double);
}

void weir_kernel_spmm(const weir_spmm *product, void *stream)
{
    if (product->rows > 0)
        backend_for(stream)->spmm(product, stream);
}

void weir_kernel_gram(const weir_gram *gram, void *stream)
{
    if (gram->rows > 0)
        backend_for(stream)->gram(gram, stream);
}

void weir_kernel_gemm(const weir_gemm *gemm, void *stream)
{
    if (gemm->rows > 0)
        backend_for(stream)->gemm(gemm, stream);
}

void weir_kernel_axpby(const weir_columnwise *operation, void *stream)
{
    if (operation->rows > 0)
        backend_for(stream)->axpby(operation, stream);
}

void weir_kernel_dot(const weir_columnwise *operation, void *stream)
{
    if (operation->rows > 0)
        backend_for(stream)->dot(operation, stream);
}

void weir_kernel_jacobi(const weir_columnwise *operation, void *stream)
{
    if (operation->rows > 0)
        backend_for(stream)->jacobi(operation, stream);
}

void weir_kernel_fill(const weir_fill *fill, void *stream)
{
    if (fill->rows > 0)
        backend_for(stream)->fill(fill, stream);
}

bool weir_kernel_sort(const weir_sort *sort, void *stream)
{
    return sort->rows == 0 || backend_for(stream)->sort(sort, stream);
}

void weir_kernel_classify(const weir_split *split, int64_t *counts)
{
    cpu_backend->classify(split, counts);
}

void weir_kernel_scatter(const weir_split *split, const int64_t *counts, void *out)
{
    cpu_backend->scatter(split, counts, out);
}
