/* What a driver needs to plan a sort: keys, and the scratch of each kernel. */
#include "kernels/sort/sizes.h"

#include "kernels/sort/key.h"

uint64_t weir_sort_key(const weir_sort_order *order, const void *row)
{
    return key_of_row(order, key_coding_of(order), row, 0);
}

int64_t weir_kernel_sort_scratch(const weir_sort_order *order, int64_t rows)
{
    int64_t row_bytes = order->cols > 1 ? 2 * (int64_t)sizeof(uint64_t) : order->sample_bytes;
    return sort_leaf_bytes(rows) + rows * row_bytes;
}

int64_t weir_kernel_sort_gpu_scratch(int64_t rows)
{
    int64_t row_bytes = 2 * (sizeof(uint64_t) + sizeof(uint32_t));
    return sort_gpu_rows(rows) * row_bytes + sort_cub_bytes(rows);
}

int64_t weir_kernel_split_scratch(int64_t rows)
{
    return rows * (int64_t)sizeof(uint16_t);
}
