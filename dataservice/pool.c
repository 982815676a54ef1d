/* Allocates and recycles host buffers. */
#include "dataservice/pool.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    MOST_IDLE_BUFFERS = 256
};

static struct idle_buffer take_idle(struct pool *pool, int64_t place)
{
    struct idle_buffer buffer = pool->idle[place];
    pool->idle_count--;
    memmove(&pool->idle[place], &pool->idle[place + 1],
            (size_t)(pool->idle_count - place) * sizeof buffer);
    pool->idle_bytes -= buffer.size;
    return buffer;
}

static void unmap_oldest(struct pool *pool)
{
    struct idle_buffer buffer = take_idle(pool, 0);
    munmap(buffer.data, (size_t)buffer.size);
}

static void trim(struct pool *pool)
{
    while (pool->idle_count > 0 && pool->live_bytes + pool->idle_bytes > pool->limit)
        unmap_oldest(pool);
}

/* The idle buffer nearest in size, the newest among equals since it may still be in cache. One that
 * is far off is left for its own kind, unless the limit would cost it its pages anyway. */
static int64_t find_idle(const struct pool *pool, int64_t size)
{
    bool tight = pool->live_bytes + pool->idle_bytes > pool->limit;
    int64_t best = -1;
    int64_t best_gap = tight ? INT64_MAX : size / 4;
    for (int64_t place = pool->idle_count - 1; place >= 0 && best_gap > 0; place--) {
        int64_t gap = llabs(pool->idle[place].size - size);
        if (gap < best_gap) {
            best = place;
            best_gap = gap;
        }
    }
    return best;
}

/* Maps fresh pages, from the start of a huge page if they can fill one. */
static char *map_fresh(int64_t size)
{
    int64_t slack = size >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : 0;
    char *start = mmap(NULL, (size_t)(size + slack), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    if (slack == 0)
        return start;
    int64_t lead = (int64_t)(-(uintptr_t)start % HUGE_PAGE_BYTES);
    if (lead > 0)
        munmap(start, (size_t)lead);
    munmap(start + lead + size, (size_t)(slack - lead));
    madvise(start + lead, (size_t)size, MADV_HUGEPAGE);
    return start + lead;
}

/* Moves the pages of an old buffer to the start of a longer one. Those of an unfinished huge page
 * are dropped if the new buffer can have it whole. */
static char *map_longer(struct idle_buffer old, int64_t size)
{
    int64_t kept = old.size;
    if (size >= weir_round_up(old.size, HUGE_PAGE_BYTES))
        kept -= old.size % HUGE_PAGE_BYTES;
    if (kept < old.size)
        munmap((char *)old.data + kept, (size_t)(old.size - kept));
    char *data = map_fresh(size);
    if (kept == 0)
        return data;
    if (data && mremap(old.data, (size_t)kept, (size_t)size, MREMAP_MAYMOVE | MREMAP_FIXED, data) !=
                    MAP_FAILED)
        return data;
    munmap(old.data, (size_t)kept);
    return NULL;
}

static void *map(struct pool *pool, int64_t size)
{
    int64_t place = find_idle(pool, size);
    struct idle_buffer old = place >= 0 ? take_idle(pool, place) : (struct idle_buffer){0};
    trim(pool);
    if (old.size < size)
        return map_longer(old, size);
    if (old.size > size)
        munmap((char *)old.data + size, (size_t)(old.size - size));
    return old.data;
}

weir_status pool_allocate(struct pool *pool, int64_t size, void **data)
{
    pool->live_bytes += size;
    if (size >= PAGE_BYTES) {
        *data = map(pool, size);
    } else {
        trim(pool);
        *data = aligned_alloc(LINE_BYTES, (size_t)size);
    }
    pool->peak_bytes = weir_max(pool->peak_bytes, pool->live_bytes + pool->idle_bytes);
    if (*data)
        return WEIR_OK;
    pool->live_bytes -= size;
    return weir_fail(WEIR_FAILED, "the system refused %s of memory; lower --memory",
                     weir_size(size).text);
}

void pool_release(struct pool *pool, void *data, int64_t size)
{
    pool->live_bytes -= size;
    if (size < PAGE_BYTES) {
        free(data);
        return;
    }
    if (!pool->idle)
        pool->idle = weir_allocate(MOST_IDLE_BUFFERS, sizeof *pool->idle);
    if (pool->idle_count == MOST_IDLE_BUFFERS)
        unmap_oldest(pool);
    pool->idle[pool->idle_count++] = (struct idle_buffer){data, size};
    pool->idle_bytes += size;
}

weir_status pool_shrink(struct pool *pool, void **data, int64_t size, int64_t new_size)
{
    if (new_size == size)
        return WEIR_OK;
    if (new_size >= PAGE_BYTES) {
        munmap((char *)*data + new_size, (size_t)(size - new_size));
        pool->live_bytes -= size - new_size;
        return WEIR_OK;
    }
    char kept[PAGE_BYTES]; /* so that the two buffers never count together */
    memcpy(kept, *data, (size_t)new_size);
    pool_release(pool, *data, size);
    weir_status status = pool_allocate(pool, new_size, data);
    if (status == WEIR_OK)
        memcpy(*data, kept, (size_t)new_size);
    return status;
}

void pool_limit(struct pool *pool, int64_t limit)
{
    pool->limit = limit;
    trim(pool);
}

void pool_destroy(struct pool *pool)
{
    while (pool->idle_count > 0)
        unmap_oldest(pool);
    free(pool->idle);
}
