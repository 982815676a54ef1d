/* What the CPU's sorting kernels share. */
#ifndef WEIR_KERNELS_CPU_SORT_H
#define WEIR_KERNELS_CPU_SORT_H

#include "kernels/cpu/cpu.h"
#include "kernels/sort/key.h"

#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* The bits that it takes to write `value`. */
static inline int bit_length(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

/* The shift that leaves at most `bits` bits of any number up to `span`. */
static inline int shift_leaving(uint64_t span, int bits)
{
    return bit_length(span) > bits ? bit_length(span) - bits : 0;
}

/* Asks for the line after `address`. The CPU's own prefetcher follows only a few streams. */
static inline void prefetch_next_line(const void *address)
{
    __builtin_prefetch((const char *)address + LINE_BYTES, 1, 3);
}

/* Asks for what a sequential reader of these bytes will want a little later. */
static inline void prefetch_stream(const void *data, int64_t bytes)
{
    for (int64_t offset = 0; offset < bytes; offset += LINE_BYTES)
        __builtin_prefetch((const char *)data + offset + 32 * LINE_BYTES);
}

/* Calls `function(..., row_bytes)`, with a constant where rows are short, so that copying one is a
 * move or two. */
#define WITH_ROW_BYTES(row_bytes, function, ...)                                                   \
    ((row_bytes) == 1    ? function(__VA_ARGS__, 1)                                                \
     : (row_bytes) == 2  ? function(__VA_ARGS__, 2)                                                \
     : (row_bytes) == 4  ? function(__VA_ARGS__, 4)                                                \
     : (row_bytes) == 8  ? function(__VA_ARGS__, 8)                                                \
     : (row_bytes) == 12 ? function(__VA_ARGS__, 12)                                               \
     : (row_bytes) == 16 ? function(__VA_ARGS__, 16)                                               \
     : (row_bytes) == 24 ? function(__VA_ARGS__, 24)                                               \
     : (row_bytes) == 32 ? function(__VA_ARGS__, 32)                                               \
                         : function(__VA_ARGS__, row_bytes))

#endif
