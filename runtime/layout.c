/* Layouts: where each block of a stream starts, and which rank is its home. */
#include "runtime/layout.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static weir_layout *create(int64_t blocks, int64_t rows, int64_t most_rows)
{
    weir_layout *layout = weir_allocate(1, sizeof *layout);
    layout->references = 1;
    layout->blocks = blocks;
    layout->rows = rows;
    layout->most_rows = most_rows;
    return layout;
}

static int64_t listed_homes(const weir_layout *layout)
{
    if (layout->rule == HOMES_SHARES)
        return 0;
    return layout->rule == HOMES_CYCLE ? layout->period : layout->blocks;
}

static void survey_homes(weir_layout *layout)
{
    int64_t count = weir_min(listed_homes(layout), layout->blocks);
    layout->lowest_home = count > 0 ? INT_MAX : 0;
    layout->highest_home = count > 0 ? INT_MIN : 0;
    layout->ascends = layout->rule != HOMES_CYCLE || layout->blocks <= layout->period;
    for (int64_t h = 0; h < count; h++) {
        layout->ascends &= layout->homes[h] >= layout->highest_home;
        layout->lowest_home = (int)weir_min(layout->lowest_home, layout->homes[h]);
        layout->highest_home = (int)weir_max(layout->highest_home, layout->homes[h]);
    }
    if (layout->rule == HOMES_SHARES && layout->blocks > 0)
        layout->highest_home = (int)((layout->blocks - 1) * layout->period / layout->blocks);
}

/* Fills in what follows from the cut and the homes. */
static weir_layout *complete(weir_layout *layout)
{
    survey_homes(layout);
    int64_t cut[] = {layout->blocks, layout->rows, layout->most_rows};
    layout->rows_hash = weir_hash(cut, sizeof cut, 0);
    if (layout->starts)
        layout->rows_hash =
            weir_hash(layout->starts, layout->blocks * (int64_t)sizeof(int64_t), layout->rows_hash);
    bool alone = layout->lowest_home == layout->highest_home;
    int64_t rule[] = {layout->blocks, layout->lowest_home, alone ? -1 : (int64_t)layout->rule,
                      alone ? 0 : layout->period};
    layout->homes_hash = weir_hash(rule, sizeof rule, 0);
    if (!alone && layout->homes)
        layout->homes_hash = weir_hash(layout->homes, listed_homes(layout) * (int64_t)sizeof(int),
                                       layout->homes_hash);
    return layout;
}

weir_layout *weir_layout_create(int64_t blocks, const int64_t *rows, const int *homes)
{
    weir_layout *layout = create(blocks, 0, 0);
    layout->starts = weir_allocate(blocks + 1, sizeof *layout->starts);
    layout->homes = weir_duplicate(homes, blocks, sizeof *homes);
    for (int64_t block = 0; block < blocks; block++) {
        layout->rows += rows[block];
        layout->starts[block + 1] = layout->rows;
        layout->most_rows = weir_max(layout->most_rows, rows[block]);
    }
    return complete(layout);
}

static weir_layout *create_even(int64_t rows, int64_t block_rows)
{
    block_rows = weir_clamp(block_rows, 1, weir_max(rows, 1));
    return create(weir_divide_up(rows, block_rows), rows, weir_min(block_rows, rows));
}

weir_layout *weir_layout_even(int64_t rows, int64_t block_rows, int ranks)
{
    weir_layout *layout = create_even(rows, block_rows);
    layout->rule = HOMES_SHARES;
    layout->period = ranks;
    return complete(layout);
}

weir_layout *weir_layout_dealt(int64_t rows, int64_t block_rows, int ranks)
{
    weir_layout *layout = create_even(rows, block_rows);
    layout->rule = HOMES_CYCLE;
    layout->period = ranks;
    layout->homes = weir_allocate(ranks, sizeof *layout->homes);
    for (int rank = 0; rank < ranks; rank++)
        layout->homes[rank] = rank;
    return complete(layout);
}

weir_layout *layout_cycle(int64_t blocks, int64_t block_rows, const int *homes, int64_t period)
{
    weir_layout *layout = create(blocks, blocks * block_rows, block_rows);
    layout->rule = HOMES_CYCLE;
    layout->period = period;
    layout->homes = weir_duplicate(homes, period, sizeof *homes);
    return complete(layout);
}

weir_layout *layout_combine(const weir_layout *cut, const weir_layout *homes)
{
    weir_layout *layout = create(cut->blocks, cut->rows, cut->most_rows);
    if (cut->starts)
        layout->starts = weir_duplicate(cut->starts, cut->blocks + 1, sizeof *cut->starts);
    layout->rule = homes->rule;
    layout->period = homes->period;
    if (homes->homes)
        layout->homes = weir_duplicate(homes->homes, listed_homes(homes), sizeof *homes->homes);
    return complete(layout);
}

weir_layout *layout_open(int64_t most_rows, int lowest_home, int highest_home)
{
    weir_layout *layout = create(0, 0, most_rows);
    layout->open = true;
    layout->starts = weir_grow(NULL, 0, sizeof *layout->starts);
    layout->lowest_home = lowest_home;
    layout->highest_home = highest_home;
    return layout;
}

void layout_append(weir_layout *layout, int64_t rows, int home)
{
    int64_t place = layout->blocks - layout->first;
    if (place == layout->capacity) {
        layout->homes = weir_grow(layout->homes, layout->capacity++, sizeof *layout->homes);
        layout->starts = weir_grow(layout->starts, layout->capacity, sizeof *layout->starts);
    }
    layout->blocks++;
    layout->rows += rows;
    layout->homes[place] = home;
    layout->starts[place + 1] = layout->rows;
}

void layout_forget(weir_layout *layout, int64_t first)
{
    int64_t gone = first - layout->first;
    size_t left = (size_t)(layout->blocks - first);
    if (gone <= 0)
        return;
    memmove(layout->homes, layout->homes + gone, left * sizeof *layout->homes);
    memmove(layout->starts, layout->starts + gone, (left + 1) * sizeof *layout->starts);
    layout->first = first;
}

void layout_close(weir_layout *layout)
{
    layout->open = false;
    if (layout->first > 0)
        return;
    layout->most_rows = 0;
    for (int64_t block = 0; block < layout->blocks; block++)
        layout->most_rows = weir_max(layout->most_rows, weir_layout_block(layout, block).rows);
    complete(layout);
}

bool layout_same_cut(const weir_layout *a, const weir_layout *b)
{
    if (a == b || a->open || b->open)
        return a == b;
    if (a->rows_hash == b->rows_hash || !a->starts == !b->starts)
        return a->rows_hash == b->rows_hash;
    bool same = a->blocks == b->blocks;
    for (int64_t block = 1; block <= a->blocks && same; block++)
        same = layout_start(a, block) == layout_start(b, block);
    return same;
}

bool layout_same_homes(const weir_layout *a, const weir_layout *b)
{
    if (a == b || a->open || b->open)
        return a == b;
    if (a->homes_hash == b->homes_hash)
        return true;
    bool same = a->blocks == b->blocks;
    for (int64_t block = 0; block < a->blocks && same; block++)
        same = layout_home(a, block) == layout_home(b, block);
    return same;
}

weir_layout *weir_layout_retain(weir_layout *layout)
{
    layout->references++;
    return layout;
}

void weir_layout_release(weir_layout *layout)
{
    if (!layout || --layout->references > 0)
        return;
    free(layout->starts);
    free(layout->homes);
    free(layout);
}

int64_t weir_layout_rows(const weir_layout *layout)
{
    return layout->open ? WEIR_UNKNOWN : layout->rows;
}

int64_t weir_layout_most_rows(const weir_layout *layout)
{
    return layout->most_rows;
}

int64_t weir_layout_blocks(const weir_layout *layout)
{
    return layout->blocks;
}

weir_region weir_layout_block(const weir_layout *layout, int64_t block)
{
    return layout_rows_of(layout, block, block + 1);
}

int weir_layout_home(const weir_layout *layout, int64_t block)
{
    return layout_home(layout, block);
}

int64_t weir_layout_find(const weir_layout *layout, int64_t row)
{
    if (!layout->starts)
        return weir_min(row / weir_max(layout->most_rows, 1), weir_max(layout->blocks - 1, 0));
    int64_t low = layout->first;
    int64_t high = layout->blocks - 1;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (layout_start(layout, middle + 1) <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t layout_take(const weir_layout *layout, weir_region *rest, weir_region *part)
{
    int64_t block = weir_layout_find(layout, rest->first_row);
    part->first_row = rest->first_row - layout_start(layout, block);
    part->rows = weir_min(rest->rows, layout_start(layout, block + 1) - rest->first_row);
    rest->first_row += part->rows;
    rest->rows -= part->rows;
    return block;
}
