/* Layouts: where each block of a stream starts, and which rank is its home. */
#include "runtime/layout.h"

#include <weir/support.h>

#include <limits.h>
#include <stdlib.h>

weir_layout *weir_layout_create(int64_t blocks, const int64_t *rows, const int *homes)
{
    weir_layout *layout = weir_allocate(1, sizeof *layout);
    layout->references = 1;
    layout->blocks = blocks;
    layout->starts = weir_allocate(blocks + 1, sizeof *layout->starts);
    layout->homes = weir_duplicate(homes, blocks, sizeof *homes);
    layout->lowest_home = INT_MAX;
    for (int64_t block = 0; block < blocks; block++) {
        layout->starts[block + 1] = layout->starts[block] + rows[block];
        layout->most_rows = weir_max(layout->most_rows, rows[block]);
        layout->lowest_home = (int)weir_min(layout->lowest_home, homes[block]);
        layout->highest_home = (int)weir_max(layout->highest_home, homes[block]);
    }
    layout->rows_hash = weir_hash(layout->starts, (blocks + 1) * (int64_t)sizeof(int64_t), 0);
    layout->homes_hash = weir_hash(layout->homes, blocks * (int64_t)sizeof(int), 0);
    return layout;
}

weir_layout *weir_layout_even(int64_t rows, int64_t block_rows, int ranks)
{
    int64_t blocks = weir_divide_up(rows, block_rows);
    int64_t *sizes = weir_allocate(blocks, sizeof *sizes);
    int *homes = weir_allocate(blocks, sizeof *homes);
    for (int64_t block = 0; block < blocks; block++) {
        sizes[block] = weir_min(block_rows, rows - block * block_rows);
        homes[block] = (int)(block * ranks / blocks);
    }
    weir_layout *layout = weir_layout_create(blocks, sizes, homes);
    free(sizes);
    free(homes);
    return layout;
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
    return layout->starts[layout->blocks];
}

int64_t weir_layout_blocks(const weir_layout *layout)
{
    return layout->blocks;
}

weir_region weir_layout_block(const weir_layout *layout, int64_t block)
{
    return (weir_region){layout->starts[block], layout->starts[block + 1] - layout->starts[block]};
}

int weir_layout_home(const weir_layout *layout, int64_t block)
{
    return layout->homes[block];
}

int64_t weir_layout_find(const weir_layout *layout, int64_t row)
{
    int64_t low = 0;
    int64_t high = layout->blocks - 1;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (layout->starts[middle + 1] <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t layout_take(const weir_layout *layout, weir_region *rest, weir_region *part)
{
    int64_t block = weir_layout_find(layout, rest->first_row);
    part->first_row = rest->first_row - layout->starts[block];
    part->rows = weir_min(rest->rows, layout->starts[block + 1] - rest->first_row);
    rest->first_row += part->rows;
    rest->rows -= part->rows;
    return block;
}
