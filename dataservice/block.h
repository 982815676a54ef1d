/* A block and its copies in host memory, on the device and on disk.
 *
 * A copy goes from absent to held (its bytes count against the tier) to valid. A pinned copy stays.
 * An unpinned one is either valid and a candidate for eviction, or is dropped. */
#ifndef WEIR_DATASERVICE_BLOCK_H
#define WEIR_DATASERVICE_BLOCK_H

#include "dataservice/service.h"
#include "runtime/queue.h"

#include <weir/array.h>

struct copy {
    void *data;   /* taken only when the copy is first filled */
    int64_t size; /* counted against the tier; 0 when absent */
    int pins;
    bool valid;
    bool promised; /* valid once the tasks admitted so far have run */
    int64_t place; /* in the tier's victims, plus 1; or 0 */
};

/* Where a block's bytes are on disk: extents of a source file, or one extent of scratch. */
struct backing {
    weir_file *file; /* a reference; NULL if there is no copy on disk */
    weir_extent *extents;
    int64_t extent_count;
    bool is_scratch;
};

/* Something that waits until a block is sealed, or the run has failed. */
struct waiter {
    struct link link;
    void (*wake)(struct waiter *waiter);
};

struct block {
    struct data_service *data;
    int64_t references;
    int64_t bytes;
    int64_t skew; /* bytes before it in its extent and host buffer, so that both start a page */
    int64_t parts, parts_done; /* the writes that make it; sealed when all are done */
    int64_t next_use;          /* in tasks from the start of the run; change it only when pinned */
    bool moving;               /* the host copy is being loaded or spilled */
    struct copy copies[TIERS];
    struct backing backing;
    struct queue waiters;
};

struct block *block_create(struct data_service *data, int64_t bytes, int64_t parts);

/* A sealed block in a host buffer of pool_size(`bytes`), which it takes over with its count. */
struct block *block_adopt(struct data_service *data, void *buffer, int64_t bytes);

struct block *block_retain(struct block *block);
void block_release(struct block *block); /* takes NULL */

static inline bool block_sealed(const struct block *block)
{
    return block->parts_done == block->parts;
}

static inline enum tier other_tier(enum tier tier)
{
    return tier == TIER_HOST ? TIER_DEVICE : TIER_HOST;
}

void block_pin(struct block *block, enum tier tier);
void block_unpin(struct block *block, enum tier tier);

/* The bytes that block_hold would add to the tier. */
int64_t block_need(const struct block *block, enum tier tier);

/* Counts a pinned copy against its tier, which must have the room. */
void block_hold(struct block *block, enum tier tier);

/* Forgets an unpinned copy. */
void block_drop(struct block *block, enum tier tier);

/* Starts reading the held host copy from disk. */
void block_load(struct block *block);

/* Makes a held copy valid, from the other tier's if it is not. */
weir_status block_fill(struct block *block, enum tier tier);

/* Starts the next write on a held copy, and makes every other copy stale. The first write gets a
 * buffer with anything in it, which is the buffer of `donor` if that is not NULL. */
weir_status block_begin_write(struct block *block, enum tier tier, struct block *donor);
void block_end_write(struct block *block, enum tier tier);

/* Cuts a block short while its only write, on the host, is under way. */
weir_status block_shrink(struct block *block, int64_t bytes);

/* Wakes the waiter at once if the block is sealed or the run has failed, and otherwise then. */
void block_await(struct block *block, struct waiter *waiter);
void block_wake_waiters(struct block *block);

/* Puts a new host buffer, which is already counted, in place of that of a block being written. The
 * old one and its count become the caller's. */
void block_replace(struct block *block, void *buffer, int64_t bytes);

struct byte_range {
    int64_t offset, bytes;
};

/* Copies part of a block to host memory once it is sealed, from whichever tier has it. This takes
 * no room in any tier. */
void block_fetch(struct block *block, struct byte_range range, void *to, struct completion done);

void block_set_next_use(struct block *block, int64_t next_use);

/* The heap of eviction candidates. */
void victims_add(struct block *block, enum tier tier);
void victims_remove(struct block *block, enum tier tier);

#endif
