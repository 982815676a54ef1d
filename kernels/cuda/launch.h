/* What the CUDA kernels share. A failed launch is left for the stream's owner to find. */
#ifndef WEIR_KERNELS_CUDA_LAUNCH_H
#define WEIR_KERNELS_CUDA_LAUNCH_H

#include "kernels/backend.h"

#include <cuda_runtime.h>

#define ALL_LANES 0xFFFFFFFFU

enum {
    WARP = 32,
    THREADS = 256, /* in a thread block */
    WARPS = THREADS / WARP,
};

void weir_cuda_spmm(const weir_spmm *product, void *stream);
void weir_cuda_gram(const weir_gram *gram, void *stream);
void weir_cuda_gemm(const weir_gemm *gemm, void *stream);
void weir_cuda_axpby(const weir_columnwise *operation, void *stream);
void weir_cuda_dot(const weir_columnwise *operation, void *stream);
void weir_cuda_jacobi(const weir_columnwise *operation, void *stream);
void weir_cuda_fill(const weir_fill *fill, void *stream);
bool weir_cuda_sort(const weir_sort *sort, void *stream);

/* The multiprocessors of the current device. */
int weir_cuda_processors(void);

/* How many partial results of `values` doubles to make: `wanted`, if the scratch holds them. */
int weir_cuda_parts(int64_t wanted, int values);

/* result += the partial results, which lie end to end, summed in a fixed order. */
void weir_cuda_add_parts(const double *partials, int parts, int values, double *result,
                         void *stream);

static inline int64_t divide_up(int64_t count, int64_t size)
{
    return (count + size - 1) / size;
}

/* The sum over the lanes whose numbers differ only in the bits from `low` up to but not `high`,
 * both powers of two. The whole warp calls it. */
static inline __device__ double sum_lanes(double value, int low, int high)
{
    for (int bit = low; bit < high; bit *= 2)
        value += __shfl_xor_sync(ALL_LANES, value, bit);
    return value;
}

#endif
