/* The states of a block's copies, and the moves between them that a task asks for. */
#include "dataservice/block.h"

#include "dataservice/disk.h"
#include "dataservice/scratch.h"

#include <stdlib.h>
#include <string.h>

/* A longer copy goes to libuv's pool, so that the scheduler's lock is not held over it. */
enum {
    INLINE_COPY_BYTES = 1 << 20
};

struct block *block_create(struct data_service *data, int64_t bytes, int64_t parts)
{
    struct block *block = weir_allocate(1, sizeof *block);
    block->data = data;
    block->references = 1;
    block->bytes = bytes;
    block->parts = parts;
    return block;
}

struct block *block_adopt(struct data_service *data, void *buffer, int64_t bytes)
{
    struct block *block = block_create(data, bytes, 0);
    block->copies[TIER_HOST] =
        (struct copy){.data = buffer, .size = pool_size(bytes), .valid = true, .promised = true};
    victims_add(block, TIER_HOST);
    return block;
}

void block_replace(struct block *block, void *buffer, int64_t bytes)
{
    block->bytes = bytes;
    block->copies[TIER_HOST].data = buffer;
    block->copies[TIER_HOST].size = pool_size(bytes);
}

static int64_t skew_in(const struct block *block, enum tier tier)
{
    return tier == TIER_HOST ? block->skew : 0;
}

static char *buffer_of(const struct block *block, enum tier tier)
{
    char *data = block->copies[tier].data;
    return data ? data - skew_in(block, tier) : NULL;
}

struct block *block_retain(struct block *block)
{
    block->references++;
    return block;
}

static void drop_backing(struct block *block)
{
    struct backing *backing = &block->backing;
    if (backing->is_scratch)
        scratch_release(block->data->scratch, backing->extents[0]);
    weir_file_release(backing->file);
    free(backing->extents);
    *backing = (struct backing){0};
}

void block_drop(struct block *block, enum tier tier)
{
    struct copy *copy = &block->copies[tier];
    victims_remove(block, tier);
    data_release(block->data, tier, buffer_of(block, tier), copy->size);
    block->data->tiers[tier].used -= copy->size;
    *copy = (struct copy){0};
}

void block_release(struct block *block)
{
    if (!block || --block->references > 0)
        return;
    block_drop(block, TIER_HOST);
    block_drop(block, TIER_DEVICE);
    drop_backing(block);
    free(block);
}

void block_pin(struct block *block, enum tier tier)
{
    victims_remove(block, tier);
    block->copies[tier].pins++;
}

void block_unpin(struct block *block, enum tier tier)
{
    struct copy *copy = &block->copies[tier];
    if (--copy->pins > 0)
        return;
    if (copy->valid)
        victims_add(block, tier);
    else
        block_drop(block, tier);
}

int64_t block_need(const struct block *block, enum tier tier)
{
    return block->copies[tier].size > 0 ? 0 : pool_size(block->bytes + skew_in(block, tier));
}

void block_hold(struct block *block, enum tier tier)
{
    int64_t need = block_need(block, tier);
    block->copies[tier].size += need;
    data_use(block->data, tier, need);
}

static weir_status take_buffer(struct block *block, enum tier tier)
{
    struct copy *copy = &block->copies[tier];
    if (copy->data)
        return WEIR_OK;
    weir_status status = data_allocate(block->data, tier, copy->size, &copy->data);
    if (status == WEIR_OK)
        copy->data = (char *)copy->data + skew_in(block, tier);
    return status;
}

static void loaded(void *context)
{
    struct block *block = context;
    block->moving = false;
    block->copies[TIER_HOST].valid = block->data->failure == WEIR_OK;
    block_unpin(block, TIER_HOST);
    block_release(block);
}

void block_load(struct block *block)
{
    if (data_fail(block->data, take_buffer(block, TIER_HOST)))
        return;
    block_pin(block_retain(block), TIER_HOST);
    block->moving = true;
    disk_read(block->data->disk, &block->backing,
              (struct byte_range){0, block->skew + block->bytes}, buffer_of(block, TIER_HOST),
              (struct completion){loaded, block});
}

weir_status block_fill(struct block *block, enum tier tier)
{
    struct copy *copy = &block->copies[tier];
    if (copy->valid)
        return WEIR_OK;
    weir_status status = take_buffer(block, tier);
    if (status != WEIR_OK)
        return status;
    struct device *device = block->data->device;
    status = (tier == TIER_DEVICE ? device->upload : device->download)(
        device, copy->data, block->copies[other_tier(tier)].data, block->bytes);
    block->data->device_copy_bytes += block->bytes;
    copy->valid = status == WEIR_OK;
    return status;
}

weir_status block_begin_write(struct block *block, enum tier tier, struct block *donor)
{
    if (donor) {
        block->copies[tier].data = donor->copies[tier].data;
        donor->copies[tier].data = NULL;
        donor->copies[tier].valid = false;
    }
    weir_status status = block->parts_done > 0 ? block_fill(block, tier) : take_buffer(block, tier);
    struct copy *stale = &block->copies[other_tier(tier)];
    stale->valid = false;
    if (stale->pins == 0)
        block_drop(block, other_tier(tier));
    drop_backing(block);
    return status;
}

void block_end_write(struct block *block, enum tier tier)
{
    block->copies[tier].valid = true;
    block->parts_done++;
    if (block_sealed(block))
        block_wake_waiters(block);
}

weir_status block_shrink(struct block *block, int64_t bytes)
{
    struct copy *copy = &block->copies[TIER_HOST];
    weir_status status = pool_shrink(&block->data->pool, &copy->data, copy->size, pool_size(bytes));
    if (status == WEIR_OK) {
        data_use(block->data, TIER_HOST, pool_size(bytes) - copy->size);
        copy->size = pool_size(bytes);
        block->bytes = bytes;
    }
    return status;
}

void block_await(struct block *block, struct waiter *waiter)
{
    if (block_sealed(block) || block->data->failure != WEIR_OK)
        waiter->wake(waiter);
    else
        queue_push(&block->waiters, &waiter->link);
}

void block_wake_waiters(struct block *block)
{
    /* The last waiter may hold the last reference, so the block is not touched after this. */
    struct queue waiters = block->waiters;
    block->waiters = (struct queue){0};
    for (struct waiter *waiter = queue_pop(&waiters); waiter; waiter = queue_pop(&waiters))
        waiter->wake(waiter);
}

struct fetch {
    struct waiter waiter;
    struct block *block;
    struct byte_range range;
    void *to;
    bool pinned;
    struct completion done;
};

static void fetched(void *context)
{
    struct fetch *fetch = context;
    if (fetch->pinned)
        block_unpin(fetch->block, TIER_HOST);
    block_release(fetch->block);
    fetch->done.call(fetch->done.context);
    free(fetch);
}

static void start_fetch(struct waiter *waiter)
{
    struct fetch *fetch = (struct fetch *)waiter;
    struct block *block = fetch->block;
    struct data_service *data = block->data;
    struct byte_range range = fetch->range;
    struct completion done = {fetched, fetch};
    const char *host = block->copies[TIER_HOST].data;

    if (data->failure != WEIR_OK) {
        fetched(fetch);
    } else if (block->copies[TIER_HOST].valid && range.bytes <= INLINE_COPY_BYTES) {
        memcpy(fetch->to, host + range.offset, (size_t)range.bytes);
        fetched(fetch);
    } else if (block->copies[TIER_HOST].valid) {
        block_pin(block, TIER_HOST);
        fetch->pinned = true;
        disk_copy(data->disk, fetch->to, host + range.offset, range.bytes, done);
    } else if (block->copies[TIER_DEVICE].valid) {
        const char *from = (const char *)block->copies[TIER_DEVICE].data + range.offset;
        data_fail(data, data->device->download(data->device, fetch->to, from, range.bytes));
        data->device_copy_bytes += range.bytes;
        fetched(fetch);
    } else {
        range.offset += block->skew;
        disk_read(data->disk, &block->backing, range, fetch->to, done);
    }
}

void block_fetch(struct block *block, struct byte_range range, void *to, struct completion done)
{
    struct fetch *fetch = weir_allocate(1, sizeof *fetch);
    *fetch = (struct fetch){.waiter.wake = start_fetch,
                            .block = block_retain(block),
                            .range = range,
                            .to = to,
                            .done = done};
    block_await(block, &fetch->waiter);
}
