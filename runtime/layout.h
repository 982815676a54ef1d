/* What the engine knows of a layout beyond its public face.
 *
 * An even cut, and homes that follow a rule, take no table, so a layout may have any number of
 * blocks. An open layout grows as its graph runs, and forgets the blocks that nothing needs. */
#ifndef WEIR_RUNTIME_LAYOUT_H
#define WEIR_RUNTIME_LAYOUT_H

#include <weir/layout.h>
#include <weir/support.h>

/* The home of a block that every rank keeps a copy of. */
enum {
    HOME_EVERYWHERE = -1
};

enum home_rule {
    HOMES_LISTED, /* `homes` has one for each block from `first` on */
    HOMES_CYCLE,  /* `homes` has `period` of them, which repeat */
    HOMES_SHARES, /* consecutive shares for `period` ranks */
};

struct weir_layout {
    int64_t references;
    int64_t blocks, rows; /* so far, while it is open */
    int64_t most_rows;    /* of any block */
    bool open;
    int64_t first;    /* the blocks before this one are forgotten */
    int64_t capacity; /* of an open layout's tables */
    int64_t needed;   /* for its run to work out the next `first` in */

    int64_t *starts; /* from `first` to `blocks`; NULL if all but the last have `most_rows` */
    enum home_rule rule;
    int *homes;
    int64_t period;
    int lowest_home, highest_home;
    bool ascends; /* each rank's blocks are consecutive */

    uint64_t rows_hash, homes_hash; /* equal only for closed layouts that cut, or place, alike */
};

/* `blocks` of `block_rows` each. Block i lives on `homes[i % period]`. */
weir_layout *layout_cycle(int64_t blocks, int64_t block_rows, const int *homes, int64_t period);

/* The cut of one closed layout with the homes of another, which has as many blocks. */
weir_layout *layout_combine(const weir_layout *cut, const weir_layout *homes);

/* An open layout, whose blocks will have at most `most_rows`, on ranks in the given range. */
weir_layout *layout_open(int64_t most_rows, int lowest_home, int highest_home);
void layout_append(weir_layout *layout, int64_t rows, int home);
void layout_forget(weir_layout *layout, int64_t first);
void layout_close(weir_layout *layout);

bool layout_same_cut(const weir_layout *a, const weir_layout *b);
bool layout_same_homes(const weir_layout *a, const weir_layout *b);

static inline bool layout_equal(const weir_layout *a, const weir_layout *b)
{
    return layout_same_cut(a, b) && layout_same_homes(a, b);
}

/* Takes `blocks` too, which starts where the rows end. */
static inline int64_t layout_start(const weir_layout *layout, int64_t block)
{
    return layout->starts ? layout->starts[block - layout->first]
                          : weir_min(block * layout->most_rows, layout->rows);
}

static inline weir_region layout_rows_of(const weir_layout *layout, int64_t first, int64_t end)
{
    int64_t start = layout_start(layout, first);
    return (weir_region){start, layout_start(layout, end) - start};
}

static inline int layout_home(const weir_layout *layout, int64_t block)
{
    if (layout->lowest_home == layout->highest_home)
        return layout->lowest_home;
    if (layout->rule == HOMES_SHARES)
        return (int)(block * layout->period / layout->blocks);
    return layout
        ->homes[layout->rule == HOMES_CYCLE ? block % layout->period : block - layout->first];
}

static inline bool layout_is_local(const weir_layout *layout, int64_t block, int rank)
{
    int home = layout_home(layout, block);
    return home == rank || home == HOME_EVERYWHERE;
}

/* How many ranks its blocks may be on. */
static inline int64_t layout_spread(const weir_layout *layout)
{
    int64_t range = weir_max((int64_t)layout->highest_home - layout->lowest_home + 1, 1);
    return layout->rule == HOMES_CYCLE ? weir_clamp(layout->period, 1, range) : range;
}

/* Cuts the part that lies in one block off the front of `rest`, which must have rows, and returns
 * that block. `part` counts its rows from the start of the block. */
int64_t layout_take(const weir_layout *layout, weir_region *rest, weir_region *part);

#endif
