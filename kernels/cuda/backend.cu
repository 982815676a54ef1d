/* The table of the CUDA kernels, and the second phase of their reductions. Partial results go
 * through scratch memory, because atomic additions would round differently on each run. */
#include "kernels/cuda/launch.h"

int weir_cuda_processors(void)
{
    int device = 0;
    int processors = 1;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device);
    return processors;
}

int weir_cuda_parts(int64_t wanted, int values)
{
    int64_t room = weir_reduce_doubles(values) / values;
    return (int)(wanted < room ? wanted : room);
}

/* A warp for each value. */
static __global__ void add_parts(const double *partials, int parts, int values, double *result)
{
    int value = blockIdx.x * WARPS + threadIdx.x / WARP;
    if (value >= values)
        return;
    double sum = 0.0;
#pragma unroll 8
    for (int part = threadIdx.x % WARP; part < parts; part += WARP)
        sum += partials[part * values + value];
    sum = sum_lanes(sum, 1, WARP);
    if (threadIdx.x % WARP == 0)
        result[value] += sum;
}

void weir_cuda_add_parts(const double *partials, int parts, int values, double *result,
                         void *stream)
{
    add_parts<<<divide_up(values, WARPS), THREADS, 0, (cudaStream_t)stream>>>(partials, parts,
                                                                              values, result);
}

const weir_backend weir_backend_cuda = {
    .name = "cuda",
    .spmm = weir_cuda_spmm,
    .gram = weir_cuda_gram,
    .gemm = weir_cuda_gemm,
    .axpby = weir_cuda_axpby,
    .dot = weir_cuda_dot,
    .jacobi = weir_cuda_jacobi,
    .fill = weir_cuda_fill,
    .sort = weir_cuda_sort,
};
