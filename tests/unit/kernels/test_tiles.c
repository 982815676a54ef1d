/* The packer's bytes and limits, and what the directory builder refuses. */
#include "tests/unit/kernels/sample.h"

#include <math.h>
#include <string.h>

static bool is_accepted(const sample *matrix, weir_window window)
{
    int64_t words = 0;
    return sample_directory(matrix, window, &words) != NULL;
}

/* The example in docs/tiles.md, and a segment in each other encoding. */
static sample three_segments(void)
{
    static weir_entry entries[] = {
        {258, 65541, 2.0}, {263, 65537, -1.0}, {263, 65545, 0.5}, {512, 65536, 0.1},
        {768, 65536, 0.1}, {768, 65537, 0.1},  {768, 65538, 0.1},
    };
    return sample_pack(entries, 7, (weir_window){256, 769, 65536, 65546});
}

START_TEST(the_stored_bytes_never_change)
{
    static const char expected[WEIR_TILE_ALIGN] = "\x03\0\x02\0\x02\x07\x01\0\x01\0\0\0\x01\0\0\0"
                                                  "\0\0\x80\xBF\0\0\0\x3F\0\0\0\x40"
                                                  "\x01\0\x09\0\x05\0\x02\0\x03\0\x07\x02"
                                                  "\x01\0\x01\0\0\0\0\0\x02\0\0\0\x01\0\0\0"
                                                  "\x9A\x99\x99\x99\x99\x99\xB9\x3F"
                                                  "\0\0\x01\0\0\0\0\0"
                                                  "\x03\0\x01\0\0\0\x02\0\x03\0\0\0\x01\0\x01\0"
                                                  "\x9A\x99\x99\x99\x99\x99\xB9\x3F"
                                                  "\0\0\x01\0\x02\0\x03\0";
    sample matrix = three_segments();
    ck_assert_int_eq(matrix.bytes, WEIR_TILE_ALIGN);
    ck_assert_int_eq(matrix.segments, 3);
    ck_assert_mem_eq(matrix.packed, expected, WEIR_TILE_ALIGN);
}
END_TEST

static void expect_tight(const sample *alone, weir_tile tile)
{
    weir_window tight = {tile.first_row / WEIR_GROUP_ROWS * WEIR_GROUP_ROWS, tile.end_row,
                         tile.first_col, tile.end_col};
    ck_assert(is_accepted(alone, tight));
    tight.first_col++;
    ck_assert(!is_accepted(alone, tight));
    tight.first_col--;
    tight.end_col--;
    ck_assert(!is_accepted(alone, tight));
    tight.end_col++;
    tight.end_row--;
    /* A group that is wholly outside the window is left out, not refused. */
    ck_assert(is_accepted(alone, tight) == (tight.end_row % WEIR_GROUP_ROWS == 0));
}

START_TEST(each_tile_stands_alone_within_tight_ranges)
{
    begin_test(0);
    sample matrix = sample_make(_i);
    sample alone = matrix;
    int64_t entries = 0;
    for (int64_t i = 0; i < matrix.tile_count; i++) {
        weir_tile tile = matrix.tiles[i];
        ck_assert_int_eq(tile.bytes % WEIR_TILE_ALIGN, 0);
        ck_assert_int_le(tile.bytes, WEIR_TILE_MAX_BYTES);
        ck_assert_int_eq(tile.first_col / WEIR_BAND_COLS, (tile.end_col - 1) / WEIR_BAND_COLS);
        alone.bytes = tile.bytes;
        alone.segments = tile.segments;
        expect_tight(&alone, tile);
        alone.packed += tile.bytes;
        entries += tile.entries;
    }
    ck_assert_int_eq(entries, matrix.count);
}
END_TEST

/* sample_pack checks the limits. Rows start just before a run ends, and fill segments badly. */
START_TEST(limits_hold_for_awkward_shapes)
{
    static const struct {
        uint32_t rows, row_step, length, col_step;
    } shapes[] = {{0, 1, 0, 1},     {1, 1, 1, 1},         {2, 1, 300, 65536},  {9, 1, 6600, 1},
                  {5, 1, 13100, 1}, {600, 256, 9, 65536}, {40, 256, 6560, 10}, {3, 1, 70000, 1}};
    begin_test(0);
    for (size_t i = 0; i < sizeof shapes / sizeof shapes[0]; i++) {
        uint32_t length = shapes[i].length;
        uint32_t count = shapes[i].rows * length;
        weir_entry *entries = allocate(count * (int64_t)sizeof *entries);
        for (uint32_t k = 0; k < count; k++) {
            entries[k] = (weir_entry){65535 + k / length * shapes[i].row_step,
                                      k % length * shapes[i].col_step, random_value()};
        }
        weir_window window = {0, 1 << 20, 0, (int64_t)length * shapes[i].col_step};
        sample matrix = sample_pack(entries, count, window);
        ck_assert(is_accepted(&matrix, window));
    }
    ck_assert_int_le(weir_tiles_limits(2000, 256, 500).bytes, 32768);
    ck_assert_int_le(weir_tiles_limits(7000000, 1000000, 1000000).bytes, 120000000);
}
END_TEST

START_TEST(each_kind_of_damage_is_refused)
{
    static const struct {
        int offset;
        uint16_t bits;
    } damages[] = {
        {0, 0},       /* padding that is not zero */
        {0, 4},       /* more entries than the rows hold */
        {0, 0xFFFF},  /* a segment that leaves the block */
        {2, 0},       /* no rows */
        {2, 257},     /* more rows than a group has */
        {4, 0x0703},  /* a row below the lowest */
        {4, 0x0602},  /* a row above the highest */
        {6, 3},       /* an unknown encoding */
        {12, 2},      /* another band */
        {14, 1},      /* a table without its encoding */
        {18, 0x7F80}, /* an infinite float */
        {30, 10},     /* a column outside the window */
        {34, 1},      /* a short row before a long one */
        {34, 3},      /* an empty row */
        {38, 0x0707}, /* a row listed twice */
        {62, 0xFFF0}, /* a double that is not a number */
        {94, 0x7FF0}, /* the same in a table */
        {106, 1},     /* a code outside the table */
        {4094, 1},    /* a stray byte in the padding */
    };
    for (size_t i = 0; i < sizeof damages / sizeof damages[0]; i++) {
        sample matrix = three_segments();
        ck_assert(is_accepted(&matrix, matrix.window));
        memcpy(matrix.packed + damages[i].offset, &damages[i].bits, sizeof damages[i].bits);
        ck_assert_msg(!is_accepted(&matrix, matrix.window), "damage %zu passed", i);
    }
    sample matrix = three_segments();
    matrix.segments--;
    ck_assert(!is_accepted(&matrix, matrix.window));
    matrix = three_segments();
    matrix.bytes -= 8;
    ck_assert(!is_accepted(&matrix, matrix.window));
}
END_TEST

/* x has a border of NaNs, so a stray read shows even without a sanitizer. */
START_TEST(whatever_passes_is_safe_to_multiply)
{
    enum {
        BORDER = WEIR_BAND_COLS,
        ROWS = 513,
        COLS = 10,
    };
    begin_test(0);
    double *x = (double *)allocate((2 * BORDER + COLS) * (int64_t)sizeof *x) + BORDER;
    for (int i = 0; i < COLS; i++)
        x[i] = 1e-300;
    double *y = allocate(ROWS * (int64_t)sizeof *y);
    int passed = 0;
    for (int trial = 0; trial < 3000; trial++) {
        sample matrix = three_segments();
        for (int i = 0; i <= trial % 3; i++)
            matrix.packed[random_below(120)] ^= (uint8_t)(1 << random_below(8));
        int64_t words = 0;
        weir_spmm product = {.block = matrix.packed,
                             .width = 1,
                             .first_row = 256,
                             .rows = ROWS,
                             .x = x,
                             .x_first_row = 65536,
                             .alpha = 1.0,
                             .y = y};
        product.directory = sample_directory(&matrix, matrix.window, &words);
        if (!product.directory)
            continue;
        weir_kernel_spmm(&product, NULL);
        double sum = 0.0;
        for (int row = 0; row < ROWS; row++)
            sum += y[row];
        ck_assert(isfinite(sum));
        passed++;
    }
    ck_assert_int_gt(passed, 100);
}
END_TEST

TCase *tiles_case(void)
{
    TCase *tests = tcase_create("tiles");
    tcase_add_test(tests, the_stored_bytes_never_change);
    tcase_add_loop_test(tests, each_tile_stands_alone_within_tight_ranges, 0, SAMPLE_COUNT);
    tcase_add_test(tests, limits_hold_for_awkward_shapes);
    tcase_add_test(tests, each_kind_of_damage_is_refused);
    tcase_add_test(tests, whatever_passes_is_safe_to_multiply);
    return tests;
}
