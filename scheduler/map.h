/* A hash map from three integers to an index. A zeroed one is empty. */
#ifndef WEIR_SCHEDULER_MAP_H
#define WEIR_SCHEDULER_MAP_H

#include <stdint.h>

struct key {
    int64_t a, b, c;
};

struct map {
    struct map_entry {
        struct key key;
        int64_t value; /* plus 1, so that 0 is a free entry */
    } * entries;
    int64_t count, capacity;
};

/* The index, or -1. */
int64_t map_find(const struct map *map, struct key key);

/* The key must be new. */
void map_add(struct map *map, struct key key, int64_t value);

void map_clear(struct map *map); /* keeps the memory */
void map_destroy(struct map *map);

#endif
