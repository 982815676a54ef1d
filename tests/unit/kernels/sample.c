/* Makes and packs the sample matrices. */
#include "tests/unit/kernels/sample.h"

typedef struct recipe {
    weir_window window;
    int64_t shortest, longest; /* entries in a row */
    int64_t row_step;          /* rows are up to this far apart */
    int64_t distinct;          /* values; 0 for doubles at random, and -1 for floats */
} recipe;

static const recipe recipes[SAMPLE_COUNT] = {
    {{0, 1000, 0, 1000}, 7, 7, 1, 2},
    {{65024, 66100, 64000, 67000}, 0, 12, 1, -1},
    {{256, 900, 0, 140000}, 1, 9, 2, 0},
    {{0, 300, 0, 3000}, 150, 400, 1, 0},
    {{512, 516, 50000, 90000}, 20000, 36000, 1, 256},
    {{0, 140000, 131000, 131200}, 1, 3, 900, 257},
    {{2147483136, 2147483647, 2147480000, 2147483647}, 10, 70, 1, 300},
    {{0, 280000, 0, 50}, 1, 2, 8, 5},
};

static double make_value(int64_t distinct)
{
    if (distinct > 0)
        return 0.3 - (double)random_below(distinct) / (double)distinct;
    return distinct < 0 ? (float)random_value() : random_value();
}

/* One column from each of `length` equal parts of the window, so they ascend without repeats. */
static int64_t make_row(const recipe *plan, int64_t row, weir_entry *entries)
{
    int64_t length = plan->shortest + random_below(plan->longest - plan->shortest + 1);
    int64_t cols = plan->window.end_col - plan->window.first_col;
    for (int64_t i = 0; i < length; i++) {
        int64_t first = plan->window.first_col + i * cols / length;
        int64_t end = plan->window.first_col + (i + 1) * cols / length;
        int64_t col = row >= first && row < end ? row : first + random_below(end - first);
        entries[i] = (weir_entry){(uint32_t)row, (uint32_t)col, make_value(plan->distinct)};
    }
    return length;
}

sample sample_make(int index)
{
    const recipe *plan = &recipes[index];
    weir_window window = plan->window;
    int64_t most = (window.end_row - window.first_row) * plan->longest;
    weir_entry *entries = allocate(most * (int64_t)sizeof *entries);
    int64_t count = 0;
    for (int64_t row = window.first_row; row < window.end_row;
         row += 1 + random_below(plan->row_step))
        count += make_row(plan, row, entries + count);
    return sample_pack(entries, count, window);
}

sample sample_pack(weir_entry *entries, int64_t count, weir_window window)
{
    int64_t rows = count ? entries[count - 1].row - entries[0].row + 1 : 0;
    weir_pack_limits limits = weir_tiles_limits(count, rows, window.end_col);
    sample matrix = {
        .entries = entries,
        .count = count,
        .window = window,
        .packed = allocate(limits.bytes),
        .tiles = allocate(limits.tiles * (int64_t)sizeof(weir_tile)),
    };
    matrix.tile_count = weir_tiles_pack(entries, count, allocate(limits.scratch_bytes),
                                        matrix.packed, matrix.tiles);
    ck_assert_int_le(matrix.tile_count, limits.tiles);
    for (int64_t i = 0; i < matrix.tile_count; i++) {
        matrix.bytes += matrix.tiles[i].bytes;
        matrix.segments += matrix.tiles[i].segments;
    }
    ck_assert_int_le(matrix.bytes, limits.bytes);
    return matrix;
}

uint32_t *sample_directory(const sample *matrix, weir_window window, int64_t *words)
{
    *words = weir_directory_words(window.end_row - window.first_row, matrix->segments);
    uint32_t *directory = allocate(*words * (int64_t)sizeof *directory);
    bool sound = weir_directory_build(matrix->packed, matrix->bytes, window, directory, *words);
    return sound ? directory : NULL;
}
