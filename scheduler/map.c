/* Open addressing with linear probing, at most half full. */
#include "scheduler/map.h"

#include <weir/support.h>

#include <stdlib.h>
#include <string.h>

static struct map_entry *probe(const struct map *map, struct key key)
{
    uint64_t mask = (uint64_t)map->capacity - 1;
    const uint64_t odd = 0x9e3779b97f4a7c15U;
    uint64_t mixed = ((uint64_t)key.a * odd + (uint64_t)key.c) * odd + (uint64_t)key.b;
    uint64_t place = (mixed ^ mixed >> 32) * odd >> 32 & mask;
    while (map->entries[place].value && memcmp(&map->entries[place].key, &key, sizeof key) != 0)
        place = (place + 1) & mask;
    return &map->entries[place];
}

int64_t map_find(const struct map *map, struct key key)
{
    return map->count > 0 ? probe(map, key)->value - 1 : -1;
}

void map_add(struct map *map, struct key key, int64_t value)
{
    if (2 * (map->count + 1) > map->capacity) {
        struct map old = *map;
        map->capacity = weir_max(2 * old.capacity, 16);
        map->entries = weir_allocate(map->capacity, sizeof *map->entries);
        for (int64_t place = 0; place < old.capacity; place++)
            if (old.entries[place].value)
                *probe(map, old.entries[place].key) = old.entries[place];
        free(old.entries);
    }
    *probe(map, key) = (struct map_entry){key, value + 1};
    map->count++;
}

void map_clear(struct map *map)
{
    if (map->count > 0)
        memset(map->entries, 0, (size_t)map->capacity * sizeof *map->entries);
    map->count = 0;
}

void map_destroy(struct map *map)
{
    free(map->entries);
}
