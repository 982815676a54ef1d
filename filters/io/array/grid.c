/* Index arithmetic for arrays of many axes. */
#include "filters/io/array/grid.h"

#include <stdlib.h>
#include <string.h>

static const int64_t most_samples = INT64_MAX / 64;

int64_t grid_samples(const weir_grid *grid, int axis)
{
    int64_t samples = 1;
    for (; axis < grid->axes; axis++)
        samples *= grid->sizes[axis];
    return samples;
}

bool grid_is_sound(const weir_grid *grid)
{
    int64_t room = most_samples;
    for (int axis = 0; axis < grid->axes; axis++) {
        if (grid->sizes[axis] < 0)
            return false;
        room /= weir_max(grid->sizes[axis], 1);
    }
    return room > 0;
}

weir_status grid_parse(const char *text, weir_grid *grid)
{
    *grid = (weir_grid){0};
    const char *at = text;
    char *end = NULL;
    bool has_number = false;
    do {
        grid->sizes[grid->axes++] = strtoll(at, &end, 10);
        has_number = end > at;
        end += strspn(end, " ");
        at = end + 1;
    } while (has_number && (*end == 'x' || *end == ',') && grid->axes < WEIR_MAX_FILE_AXES);

    weir_grid known = *grid;
    if (known.sizes[0] == WEIR_UNKNOWN)
        known.sizes[0] = 1;
    if (has_number && *end == '\0' && grid_is_sound(&known))
        return WEIR_OK;
    return weir_fail(
        WEIR_BAD_INPUT,
        "'%s' is not a shape; give sizes such as 1000x3, or -1x3 for any number of rows", text);
}

bool grid_settle(weir_grid *grid, int64_t samples)
{
    if (grid->sizes[0] == WEIR_UNKNOWN)
        grid->sizes[0] = samples / weir_max(grid_samples(grid, 1), 1);
    return grid_samples(grid, 0) == samples;
}

weir_description grid_to_stream(const weir_grid *grid, int row_axes, weir_type type)
{
    int64_t cols = grid_samples(grid, row_axes);
    if (cols == 0) /* a stream has at least one column */
        return (weir_description){.type = type, .rows = 0, .cols = 1, .shape.axes = 1};
    weir_description stream = {.type = type, .rows = grid_samples(grid, 0) / cols, .cols = cols};
    int axes = (int)weir_min(grid->axes - row_axes + 1, WEIR_MAX_AXES);
    stream.shape.axes = axes;
    for (int axis = 1; axis < axes; axis++)
        stream.shape.sizes[axis - 1] = axis < axes - 1 ? grid->sizes[row_axes + axis - 1]
                                                       : grid_samples(grid, row_axes + axis - 1);
    return stream;
}

weir_grid grid_of_stream(const weir_description *stream)
{
    weir_grid grid = {stream->shape.axes, {stream->rows}};
    for (int axis = 1; axis < grid.axes; axis++)
        grid.sizes[axis] = stream->shape.sizes[axis - 1];
    if (grid.axes == 0 || grid_samples(&grid, 1) != stream->cols)
        return (weir_grid){2, {stream->rows, stream->cols}};
    return grid;
}

weir_box box_starting_at(const weir_grid *grid, int64_t first, int64_t most)
{
    weir_box box = {.grid = *grid};
    for (int axis = 0; axis < grid->axes; axis++) {
        int64_t stride = grid_samples(grid, axis + 1);
        box.first[axis] = first / stride % grid->sizes[axis];
        box.grid.sizes[axis] = 1;
        if (first % stride == 0 && stride <= most) {
            box.grid.sizes[axis] = weir_min(most / stride, grid->sizes[axis] - box.first[axis]);
            break;
        }
    }
    return box;
}

static int64_t box_end(const weir_box *box, int axis)
{
    return box->first[axis] + box->grid.sizes[axis];
}

weir_box box_overlap(const weir_box *one, const weir_box *other)
{
    weir_box both = *one;
    for (int axis = 0; axis < one->grid.axes; axis++) {
        both.first[axis] = weir_max(one->first[axis], other->first[axis]);
        both.grid.sizes[axis] =
            weir_min(box_end(one, axis), box_end(other, axis)) - both.first[axis];
    }
    return both;
}

bool box_advance(const weir_box *box, int axes, int64_t *index)
{
    for (int axis = axes - 1; axis >= 0; axis--) {
        if (++index[axis] < box_end(box, axis))
            return true;
        index[axis] = box->first[axis];
    }
    return false;
}

static char *sample_at(box_data samples, const int64_t *index, int64_t sample_bytes)
{
    int64_t position = 0;
    for (int axis = 0; axis < samples.box->grid.axes; axis++)
        position =
            position * samples.box->grid.sizes[axis] + index[axis] - samples.box->first[axis];
    return samples.data + position * sample_bytes;
}

void box_copy(box_data to, box_data from, int64_t sample_bytes)
{
    weir_box both = box_overlap(to.box, from.box);
    int outer = both.grid.axes - 1; /* the axes from here on make one run on both sides */
    while (outer > 0 && to.box->grid.sizes[outer] == both.grid.sizes[outer] &&
           from.box->grid.sizes[outer] == both.grid.sizes[outer])
        outer--;
    size_t run = (size_t)(grid_samples(&both.grid, outer) * sample_bytes);
    weir_box cursor = both;
    do
        memcpy(sample_at(to, cursor.first, sample_bytes),
               sample_at(from, cursor.first, sample_bytes), run);
    while (box_advance(&both, outer, cursor.first));
}
