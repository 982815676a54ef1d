/* Small helpers that the engine and filters share. All are safe on any thread. */
#ifndef WEIR_SUPPORT_H
#define WEIR_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEIR_KIB ((int64_t)1 << 10)
#define WEIR_MIB ((int64_t)1 << 20)
#define WEIR_GIB ((int64_t)1 << 30)

/* For arithmetic in a header that both a `cpu` function and a CUDA kernel include. */
#ifdef __CUDACC__
#define WEIR_INLINE static inline __host__ __device__
#else
#define WEIR_INLINE static inline
#endif

WEIR_INLINE int64_t weir_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

WEIR_INLINE int64_t weir_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

WEIR_INLINE int64_t weir_clamp(int64_t value, int64_t low, int64_t high)
{
    return weir_max(low, weir_min(value, high));
}

WEIR_INLINE int64_t weir_divide_up(int64_t value, int64_t unit)
{
    return (value + unit - 1) / unit;
}

WEIR_INLINE int64_t weir_round_up(int64_t value, int64_t unit)
{
    return weir_divide_up(value, unit) * unit;
}

/* Folds any position into 0 to `count` - 1, as a mirror at each end would: -1 gives 0. */
WEIR_INLINE int64_t weir_mirror(int64_t position, int64_t count)
{
    while (position < 0 || position >= count)
        position = position < 0 ? -1 - position : 2 * count - 1 - position;
    return position;
}

/* Memory for bookkeeping, released with free(). These never return NULL: a process that cannot
 * get it cannot tell its peers either, so it aborts. Bulk data belongs in blocks. */
void *weir_allocate(int64_t count, size_t size) __attribute__((returns_nonnull)); /* zeroed */
void *weir_duplicate(const void *data, int64_t count, size_t size) __attribute__((returns_nonnull));
char *weir_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Returns `items`, moved if need be, with room for item number `count`, which is zeroed. The list
 * must start as NULL and grow through this function alone, one item at a time. */
void *weir_grow(void *items, int64_t count, size_t size) __attribute__((returns_nonnull));

/* Appends a zeroed item to such a list and yields its address. */
#define WEIR_APPEND(items, count)                                                                  \
    ((items) = weir_grow((items), (count), sizeof *(items)), &(items)[(count)++])

/* XXH3, 64 bits. Stores record it with seed 0. */
uint64_t weir_hash(const void *data, int64_t bytes, uint64_t seed);

/* Seconds on a monotonic clock. */
double weir_now(void);

/* A size as options take it, rounded up: "300K", "12G". Use as `weir_size(bytes).text`. */
typedef struct weir_size_text {
    char text[32];
} weir_size_text;
weir_size_text weir_size(int64_t bytes);

#ifdef __cplusplus
}
#endif

#endif
