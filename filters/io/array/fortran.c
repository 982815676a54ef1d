/* Reads an array whose first axis is the fastest in its file. A box is then many runs along that
 * axis, which are visited in the file's order and scattered into place. */
#include "filters/io/array/source.h"

#include <string.h>

enum {
    WINDOW_BYTES = 64 << 10,
    SHORTEST_RUN = 4096, /* and the widest gap that is cheaper to read than to skip */
};

/* The bytes of the file that were read last. */
struct window {
    const array_source *source;
    char *data;
    int64_t start, end;
};

static inline void scatter_samples(char *to, int64_t step, const char *from, int64_t count,
                                   size_t width)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * step, from + (size_t)i * width, width);
}

static void scatter(char *to, int64_t step, const char *from, int64_t count, int64_t width)
{
    if (width == 1)
        scatter_samples(to, step, from, count, 1);
    else if (width == 2)
        scatter_samples(to, step, from, count, 2);
    else if (width == 4)
        scatter_samples(to, step, from, count, 4);
    else
        scatter_samples(to, step, from, count, 8);
}

/* `limit` is how far it is worth reading ahead. */
struct run {
    int64_t start, end, limit;
};

static weir_status read_run(struct window *window, struct run run, char *to, int64_t step)
{
    int64_t width = source_sample_bytes(window->source);
    while (run.start < run.end) {
        if (run.start >= window->end) {
            window->start = run.start;
            window->end = weir_min(run.limit, run.start + WINDOW_BYTES);
            weir_status status = weir_file_read(window->source->file, window->start, window->data,
                                                window->end - window->start);
            if (status)
                return status;
        }
        int64_t count = (weir_min(run.end, window->end) - run.start) / width;
        scatter(to, step, window->data + (run.start - window->start), count, width);
        to += count * step;
        run.start += count * width;
    }
    return WEIR_OK;
}

static weir_box reversed(const weir_box *box)
{
    weir_box result = *box;
    for (int axis = 0, other = box->grid.axes - 1; other >= 0; axis++, other--) {
        result.first[axis] = box->first[other];
        result.grid.sizes[axis] = box->grid.sizes[other];
    }
    return result;
}

static weir_status read_fortran(const array_source *source, box_data to, void *scratch)
{
    const weir_grid *sizes = &to.box->grid;
    int64_t width = source_sample_bytes(source);
    int64_t file_end = source->offset + grid_samples(&source->grid, 0) * width;
    bool is_dense = (source->grid.sizes[0] - sizes->sizes[0]) * width <= SHORTEST_RUN &&
                    (sizes->sizes[1] > 1 || source->grid.sizes[1] == 1);
    int64_t step = grid_samples(sizes, 1) * width;
    struct window window = {source, scratch};
    weir_box runs = reversed(to.box), cursor = runs;
    int last = sizes->axes - 1;
    weir_status status = WEIR_OK;
    do {
        int64_t in_file = 0, in_box = 0;
        for (int axis = 0; axis <= last; axis++) {
            in_file = in_file * source->grid.sizes[last - axis] + cursor.first[axis];
            in_box = in_box * sizes->sizes[axis] + cursor.first[last - axis] - to.box->first[axis];
        }
        int64_t start = source->offset + in_file * width;
        int64_t end = start + sizes->sizes[0] * width;
        status = read_run(&window, (struct run){start, end, is_dense ? file_end : end},
                          to.data + in_box * width, step);
    } while (!status && box_advance(&runs, last, cursor.first));
    return status;
}

box_reader fortran_reader_create(const array_source *source)
{
    return (box_reader){.read = read_fortran,
                        .scratch_bytes = WINDOW_BYTES,
                        .unit = {1, {SHORTEST_RUN / source_sample_bytes(source)}}};
}
