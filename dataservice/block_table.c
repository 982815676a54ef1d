/* Open addressing with linear probing, at most half full. */
#include "dataservice/block_table.h"

#include <stdlib.h>

static struct table_entry *probe(const struct block_table *table, int64_t index)
{
    uint64_t mask = (uint64_t)table->capacity - 1;
    uint64_t place = (uint64_t)index * 0x9e3779b97f4a7c15U >> 32 & mask;
    while (table->entries[place].block && table->entries[place].index != index)
        place = (place + 1) & mask;
    return &table->entries[place];
}

struct block *table_find(const struct block_table *table, int64_t index)
{
    return table->count > 0 ? probe(table, index)->block : NULL;
}

static void rebuild(struct block_table *table, int64_t room)
{
    struct block_table old = *table;
    table->capacity = room > 0 ? 2 : 0;
    while (table->capacity < 2 * room)
        table->capacity *= 2;
    table->entries = room > 0 ? weir_allocate(table->capacity, sizeof *table->entries) : NULL;
    for (int64_t place = 0; place < old.capacity && room > 0; place++)
        if (old.entries[place].block)
            *probe(table, old.entries[place].index) = old.entries[place];
    free(old.entries);
}

void table_add(struct block_table *table, int64_t index, struct block *block)
{
    if (2 * (table->count + 1) > table->capacity)
        rebuild(table, table->count + 1);
    *probe(table, index) = (struct table_entry){index, block};
    table->count++;
}

void table_sift(struct block_table *table, bool (*keeps)(const void *context, int64_t index),
                const void *context)
{
    int64_t count = table->count;
    for (int64_t place = 0; place < table->capacity; place++) {
        struct table_entry *entry = &table->entries[place];
        if (entry->block && !(keeps && keeps(context, entry->index))) {
            block_release(entry->block);
            entry->block = NULL;
            table->count--;
        }
    }
    if (table->count < count)
        rebuild(table, table->count);
}
