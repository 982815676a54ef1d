/* A rank's blocks of one stream, by index. Its size follows the blocks that it holds, not the
 * length of the stream. A zeroed one is empty. */
#ifndef WEIR_DATASERVICE_BLOCK_TABLE_H
#define WEIR_DATASERVICE_BLOCK_TABLE_H

#include "dataservice/block.h"

struct block_table {
    struct table_entry {
        int64_t index;
        struct block *block; /* a reference; NULL in a free entry */
    } * entries;
    int64_t count, capacity;
};

struct block *table_find(const struct block_table *table, int64_t index); /* borrowed, or NULL */

/* Takes over a reference. The index must be new. */
void table_add(struct block_table *table, int64_t index, struct block *block);

/* Releases the blocks for which `keeps` is false, or with NULL all of them. */
void table_sift(struct block_table *table, bool (*keeps)(const void *context, int64_t index),
                const void *context);

#endif
