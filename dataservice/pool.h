/* Host buffers. Those of a page or more are mapped, as a heap would keep freed memory resident and
 * uncounted. They are recycled, because fresh pages cost as much as the arithmetic on them. Live
 * and idle bytes together stay within the limit. */
#ifndef WEIR_DATASERVICE_POOL_H
#define WEIR_DATASERVICE_POOL_H

#include <weir/error.h>
#include <weir/support.h>

enum {
    PAGE_BYTES = 4096,
    LINE_BYTES = 64,
    HUGE_PAGE_BYTES = 2 << 20,
};

struct pool {
    int64_t limit;
    int64_t live_bytes, idle_bytes;
    int64_t peak_bytes; /* of the two together */
    struct idle_buffer {
        void *data;
        int64_t size;
    } * idle; /* oldest first */
    int64_t idle_count;
};

/* The size of the buffer that holds `bytes`. The other calls take such sizes. One that is nearly
 * whole huge pages becomes so, as direct I/O into small pages can be half as fast. */
static inline int64_t pool_size(int64_t bytes)
{
    int64_t size = weir_round_up(weir_max(bytes, 1), LINE_BYTES);
    int64_t huge = weir_round_up(size, HUGE_PAGE_BYTES);
    if (huge - size <= huge / 32)
        return huge;
    return size < PAGE_BYTES ? size : weir_round_up(size, PAGE_BYTES);
}

weir_status pool_allocate(struct pool *pool, int64_t size, void **data);
void pool_release(struct pool *pool, void *data, int64_t size);

/* Keeps the start of a buffer, which may move. */
weir_status pool_shrink(struct pool *pool, void **data, int64_t size, int64_t new_size);

/* Sets the limit, and unmaps idle buffers to meet it. */
void pool_limit(struct pool *pool, int64_t limit);

void pool_destroy(struct pool *pool);

#endif
