/* How the sorting kernels lay out their scratch. */
#ifndef WEIR_KERNELS_SORT_SIZES_H
#define WEIR_KERNELS_SORT_SIZES_H

#include <stdint.h>

enum {
    SORT_LEAF_KEYS = 12 * 1024, /* at most this many keys are finished in one step, in cache */
    SORT_GPU_ALIGNMENT = 256,
};

/* A leaf needs room for its keys, and 16-bit counts of up to two bins for each. */
static inline int64_t sort_leaf_keys(int64_t rows)
{
    return rows < SORT_LEAF_KEYS ? rows : SORT_LEAF_KEYS;
}

static inline int64_t sort_leaf_bytes(int64_t rows)
{
    return (sort_leaf_keys(rows) * 12 / 64 + 2) * 64;
}

/* The GPU has two arrays of keys and two of row numbers, each with room for this many. */
static inline int64_t sort_gpu_rows(int64_t rows)
{
    return (rows + SORT_GPU_ALIGNMENT - 1) / SORT_GPU_ALIGNMENT * SORT_GPU_ALIGNMENT;
}

/* A bound on CUB's own needs, which it can state only once a device is open. */
static inline int64_t sort_cub_bytes(int64_t rows)
{
    return 64 * 1024 + 2 * rows;
}

#endif
