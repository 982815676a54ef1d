/* Makes room in a tier by evicting the copies that are needed last. A copy that is the only one
 * first moves down a tier: from the device to the host, or from the host to scratch. */
#include "dataservice/block.h"
#include "dataservice/disk.h"
#include "dataservice/scratch.h"

#include <stdlib.h>

static void put(struct tier_budget *budget, enum tier tier, int64_t place, struct block *block)
{
    budget->victims[place] = block;
    block->copies[tier].place = place + 1;
}

/* Moves `block` from the hole at `place` to where the heap's order wants it. */
static void settle(struct tier_budget *budget, enum tier tier, int64_t place, struct block *block)
{
    struct block **heap = budget->victims;
    while (place > 0 && heap[(place - 1) / 2]->next_use < block->next_use) {
        put(budget, tier, place, heap[(place - 1) / 2]);
        place = (place - 1) / 2;
    }
    for (int64_t child = 2 * place + 1; child < budget->victim_count; child = 2 * place + 1) {
        if (child + 1 < budget->victim_count && heap[child + 1]->next_use > heap[child]->next_use)
            child++;
        if (heap[child]->next_use <= block->next_use)
            break;
        put(budget, tier, place, heap[child]);
        place = child;
    }
    put(budget, tier, place, block);
}

void victims_add(struct block *block, enum tier tier)
{
    struct tier_budget *budget = &block->data->tiers[tier];
    if (budget->victim_count == budget->victim_capacity)
        budget->victims = weir_grow(budget->victims, budget->victim_capacity++, sizeof(void *));
    budget->evictable += block->copies[tier].size;
    settle(budget, tier, budget->victim_count++, block);
}

void victims_remove(struct block *block, enum tier tier)
{
    struct tier_budget *budget = &block->data->tiers[tier];
    int64_t place = block->copies[tier].place - 1;
    if (place < 0)
        return;
    block->copies[tier].place = 0;
    budget->evictable -= block->copies[tier].size;
    struct block *last = budget->victims[--budget->victim_count];
    if (last != block)
        settle(budget, tier, place, last);
}

void block_set_next_use(struct block *block, int64_t next_use)
{
    block->next_use = next_use;
    for (enum tier tier = 0; tier < TIERS; tier++)
        if (block->copies[tier].place > 0)
            settle(&block->data->tiers[tier], tier, block->copies[tier].place - 1, block);
}

static void spilled(void *context)
{
    struct block *block = context;
    struct data_service *data = block->data;
    data->tiers[TIER_HOST].leaving -= block->copies[TIER_HOST].size;
    data->spilled_bytes += block->bytes;
    block->moving = false;
    block_unpin(block, TIER_HOST);
    /* A task may have pinned it meanwhile. It then stays, and is free to drop next time. */
    if (block->copies[TIER_HOST].pins == 0)
        block_drop(block, TIER_HOST);
    block_release(block);
}

static void spill(struct block *block)
{
    struct data_service *data = block->data;
    if (data_fail(data, scratch_allocate(data->scratch, block->bytes, &block->backing)))
        return;
    block_pin(block_retain(block), TIER_HOST);
    block->moving = true;
    data->tiers[TIER_HOST].leaving += block->copies[TIER_HOST].size;
    disk_write(data->disk, &block->backing, block->copies[TIER_HOST].data,
               (struct completion){spilled, block});
}

static bool stands_elsewhere(const struct block *block, enum tier tier)
{
    return block->backing.file || block->copies[other_tier(tier)].valid;
}

static bool make_host_room(struct data_service *data, int64_t bytes)
{
    struct tier_budget *host = &data->tiers[TIER_HOST];
    int64_t most = host->limit - bytes;
    if (host->used - host->leaving - host->evictable > most)
        return false;
    while (host->used - host->leaving > most && data->failure == WEIR_OK) {
        struct block *victim = host->victims[0];
        if (victim->bytes == 0 || stands_elsewhere(victim, TIER_HOST))
            block_drop(victim, TIER_HOST);
        else
            spill(victim);
    }
    return host->used <= most;
}

/* Returns false while the host has no room for it. */
static bool bring_to_host(struct block *block)
{
    block_pin(block, TIER_HOST);
    bool room = make_host_room(block->data, block_need(block, TIER_HOST));
    if (room) {
        block_hold(block, TIER_HOST);
        room = !data_fail(block->data, block_fill(block, TIER_HOST));
        block->copies[TIER_HOST].promised = true;
    }
    block_unpin(block, TIER_HOST);
    return room;
}

static bool make_device_room(struct data_service *data, int64_t bytes)
{
    struct tier_budget *device = &data->tiers[TIER_DEVICE];
    int64_t most = device->limit - bytes;
    if (device->used - device->evictable > most)
        return false;
    while (device->used > most) {
        struct block *victim = device->victims[0];
        if (!stands_elsewhere(victim, TIER_DEVICE) && !bring_to_host(victim))
            return false;
        block_drop(victim, TIER_DEVICE);
    }
    return true;
}

bool data_make_room(struct data_service *data, enum tier tier, int64_t bytes)
{
    return tier == TIER_HOST ? make_host_room(data, bytes) : make_device_room(data, bytes);
}

weir_status data_wait_for_room(struct data_service *data, int64_t bytes)
{
    /* Only the disk is polled: what peers ask of the next run has to wait for that run. */
    while (data->failure == WEIR_OK && !make_host_room(data, bytes))
        disk_drain(data->disk);
    return data_failure(data);
}
