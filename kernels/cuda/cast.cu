/* Converts samples on the GPU. The types are the same for all threads, so one kernel serves. */
#include "kernels/cast_sample.h"
#include "kernels/cuda/launch.h"

static __global__ void convert(weir_cast cast)
{
    int64_t i = (int64_t)blockIdx.x * THREADS + threadIdx.x;
    if (i < cast.count)
        cast_sample(cast.to, cast.to_type, cast.from, cast.from_type, i);
}

void weir_cuda_cast(const weir_cast *cast, void *stream)
{
    if (cast->count > 0)
        convert<<<divide_up(cast->count, THREADS), THREADS, 0, (cudaStream_t)stream>>>(*cast);
}
