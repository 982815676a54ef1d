/* What the engine knows of a layout beyond its public face. */
#ifndef WEIR_RUNTIME_LAYOUT_H
#define WEIR_RUNTIME_LAYOUT_H

#include <weir/layout.h>

#include <stdbool.h>

/* The home of a block that every rank keeps a copy of. */
enum {
    HOME_EVERYWHERE = -1
};

struct weir_layout {
    int64_t references;
    int64_t blocks;
    int64_t *starts; /* blocks + 1 */
    int *homes;
    int64_t most_rows; /* of any block */
    int lowest_home, highest_home;
    uint64_t rows_hash;  /* equal for layouts that cut alike */
    uint64_t homes_hash; /* equal for layouts that place alike */
};

static inline bool layout_equal(const weir_layout *a, const weir_layout *b)
{
    return a->rows_hash == b->rows_hash && a->homes_hash == b->homes_hash;
}

static inline bool layout_is_local(const weir_layout *layout, int64_t block, int rank)
{
    return layout->homes[block] == rank || layout->homes[block] == HOME_EVERYWHERE;
}

/* Cuts the part that lies in one block off the front of `rest`, which must have rows, and returns
 * that block. `part` counts its rows from the start of the block. */
int64_t layout_take(const weir_layout *layout, weir_region *rest, weir_region *part);

#endif
