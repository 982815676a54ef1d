/* Arrays of many axes: their shapes as streams, and boxes within them. */
#ifndef WEIR_FILTERS_IO_ARRAY_GRID_H
#define WEIR_FILTERS_IO_ARRAY_GRID_H

#include <weir/dataset.h>

/* The product of the sizes from `axis` on. */
int64_t grid_samples(const weir_grid *grid, int axis);

/* Whether no size is negative and the bytes of any part can be counted. The calls here need it. */
bool grid_is_sound(const weir_grid *grid);

/* Reads "1000x3". The first size may be -1, for grid_settle to find. */
weir_status grid_parse(const char *text, weir_grid *grid);

/* Finds such a size, and returns whether the grid then holds exactly `samples`. */
bool grid_settle(weir_grid *grid, int64_t samples);

/* The stream whose rows are the first `row_axes` axes. It has no layout. */
weir_description grid_to_stream(const weir_grid *grid, int row_axes, weir_type type);
weir_grid grid_of_stream(const weir_description *stream);

/* The largest box that starts at sample `first`, is one run in C order, and has at most `most`
 * samples. */
weir_box box_starting_at(const weir_grid *grid, int64_t first, int64_t most);

weir_box box_overlap(const weir_box *one, const weir_box *other);

/* Moves `index` on through the first `axes` axes of a box, in C order. Returns false at the end. */
bool box_advance(const weir_box *box, int axes, int64_t *index);

/* The samples of a box, in C order. */
typedef struct box_data {
    const weir_box *box;
    char *data;
} box_data;

/* Copies the samples that both have, of which there must be some. */
void box_copy(box_data to, box_data from, int64_t sample_bytes);

#endif
