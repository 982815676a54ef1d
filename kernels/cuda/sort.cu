/* Sorts rows on the GPU: CUB's radix sort, which is stable, orders their numbers by their keys, and
 * the rows are then gathered. */
#include "kernels/cuda/launch.h"
#include "kernels/sort/key.h"
#include "kernels/sort/sizes.h"

#define CCCL_DISABLE_NVTX
#include <cub/device/device_radix_sort.cuh>

static __device__ int64_t thread_number(void)
{
    return (int64_t)blockIdx.x * THREADS + threadIdx.x;
}

static __global__ void make_keys(weir_sort sort, uint64_t *keys, uint32_t *numbers)
{
    int64_t row = thread_number();
    if (row >= sort.rows)
        return;
    keys[row] = key_of_row(&sort.order, key_coding_of(&sort.order), sort.in, row);
    numbers[row] = (uint32_t)row;
}

/* A thread for each sample. Without `numbers` it copies. */
static __global__ void gather_rows(weir_sort sort, const uint32_t *numbers)
{
    int64_t to = thread_number();
    int64_t cols = sort.order.cols;
    if (to >= sort.rows * cols)
        return;
    int64_t from = numbers ? numbers[to / cols] * cols + to % cols : to;
    uint64_t bits = sample_bits(sort.in, from, sort.order.sample_bytes);
    if (sort.order.sample_bytes == 1)
        ((uint8_t *)sort.out)[to] = (uint8_t)bits;
    else if (sort.order.sample_bytes == 2)
        ((uint16_t *)sort.out)[to] = (uint16_t)bits;
    else if (sort.order.sample_bytes == 4)
        ((uint32_t *)sort.out)[to] = (uint32_t)bits;
    else
        ((uint64_t *)sort.out)[to] = bits;
}

static void gather(weir_sort sort, const void *in, const uint32_t *numbers, void *out, void *stream)
{
    sort.in = in;
    sort.out = out;
    unsigned blocks = (unsigned)divide_up(sort.rows * sort.order.cols, THREADS);
    gather_rows<<<blocks, THREADS, 0, (cudaStream_t)stream>>>(sort, numbers);
}

bool weir_cuda_sort(const weir_sort *sort, void *stream)
{
    int64_t room = sort_gpu_rows(sort->rows);
    uint64_t *key_space = (uint64_t *)sort->scratch;
    uint32_t *number_space = (uint32_t *)(key_space + 2 * room);
    cub::DoubleBuffer<uint64_t> keys(key_space, key_space + room);
    cub::DoubleBuffer<uint32_t> numbers(number_space, number_space + room);
    size_t cub_bytes = (size_t)sort_cub_bytes(sort->rows);

    unsigned blocks = (unsigned)divide_up(sort->rows, THREADS);
    make_keys<<<blocks, THREADS, 0, (cudaStream_t)stream>>>(*sort, key_space, number_space);
    if (cub::DeviceRadixSort::SortPairs(number_space + 2 * room, cub_bytes, keys, numbers,
                                        (int)sort->rows, 0, 8 * sort->order.sample_bytes,
                                        (cudaStream_t)stream) != cudaSuccess)
        return false;

    if (sort->in != sort->out) {
        gather(*sort, sort->in, numbers.Current(), sort->out, stream);
    } else {
        gather(*sort, sort->in, numbers.Current(), key_space, stream);
        gather(*sort, key_space, NULL, sort->out, stream);
    }
    return true;
}
