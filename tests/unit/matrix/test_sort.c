/* Larger and more awkward matrices, against qsort, with the least budget and with a roomy one. */
#include "tests/unit/matrix/support.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum shape {
    SCATTERED,
    VAST,      /* a few entries in a matrix of the largest size */
    ARROW,     /* one row holds more than a task can */
    REPEATED,  /* so does one position */
    CLUSTERED, /* all in a corner */
    SHAPE_COUNT
} shape;

typedef struct sample {
    int64_t rows;
    entry_list listed; /* the lines of the file */
    bool symmetric;
} sample;

static weir_entry random_entry(shape kind, int64_t rows, uint64_t *seed)
{
    uint32_t range = kind == CLUSTERED ? 150 : (uint32_t)rows;
    /* Sums of these are exact in any order. */
    double value = (double)(random_bits(seed) % 2000001) / 1024 - 1000;
    weir_entry entry = {(uint32_t)(random_bits(seed) % range),
                        (uint32_t)(random_bits(seed) % range), value};
    bool special = random_bits(seed) % 4 != 0;
    if (special && (kind == ARROW || kind == REPEATED))
        entry.row = 777;
    if (special && kind == REPEATED)
        entry.col = 333;
    return entry;
}

static void shuffle(entry_list list, uint64_t *seed)
{
    for (int64_t i = list.count - 1; i > 0; i--) {
        uint64_t other = random_bits(seed) % (uint64_t)(i + 1);
        weir_entry moved = list.items[i];
        list.items[i] = list.items[other];
        list.items[other] = moved;
    }
}

static sample make_sample(shape kind, bool symmetric, entry_list *expected)
{
    static const int64_t sizes[SHAPE_COUNT] = {3000, WEIR_MATRIX_MAX_ROWS, 70001, 1000, 1000000};
    sample made = {.rows = sizes[kind], .symmetric = symmetric};
    uint64_t seed = (uint64_t)kind << 32;
    for (int i = 0; i < (kind == VAST ? 700 : 8000); i++) {
        weir_entry entry = random_entry(kind, made.rows, &seed);
        int64_t low = weir_min(entry.row, entry.col), high = weir_max(entry.row, entry.col);
        list_add_pair(expected, low, high, entry.value);
        if (!symmetric)
            list_add_pair(&made.listed, low, high, entry.value);
        else if ((low + high) % 3 == 0)
            list_add(&made.listed, low, high, entry.value);
        else
            list_add(&made.listed, high, low, entry.value);
    }
    shuffle(made.listed, &seed);
    list_tidy(expected);
    return made;
}

/* Frees the sample's list. */
static test_path write_sample(sample made, int members)
{
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);
    fprintf(out, "%%%%MatrixMarket matrix coordinate real %s\r\n",
            made.symmetric ? "symmetric" : "general");
    fprintf(out, "%" PRId64 " %" PRId64 " %" PRId64 "\r\n", made.rows, made.rows,
            made.listed.count);
    for (int64_t i = 0; i < made.listed.count; i++) {
        weir_entry entry = made.listed.items[i];
        fprintf(out, "%u %u %.17g\r\n", entry.row + 1, entry.col + 1, entry.value);
    }
    fclose(out);
    test_path path = path_of("sample.mtx");
    write_file(path.text, text, bytes, members);
    free(text);
    free(made.listed.items);
    return path;
}

static void assert_any_budget_gives(const char *path, entry_list expected)
{
    assert_file_is(open_tight_session_for(path), path, expected);
    assert_file_is(open_session(AMPLE), path, expected);
    free(expected.items);
}

START_TEST(any_shape_in_any_order)
{
    entry_list expected = {0};
    sample made = make_sample((shape)(_i / 2), _i % 2, &expected);
    assert_any_budget_gives(write_sample(made, _i % 3 == 0 ? 3 : 0).text, expected);
}
END_TEST

START_TEST(arrays_span_many_chunks)
{
    enum {
        ROWS = 150
    };
    bool symmetric = _i % 2;
    entry_list expected = {0};
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);
    fprintf(out, "%%%%MatrixMarket matrix array integer %s\n%d %d\n",
            symmetric ? "symmetric" : "general", ROWS, ROWS);
    for (int col = 0; col < ROWS; col++) {
        for (int row = 0; row < ROWS; row++) {
            int value = (row * col + row + col) % 7;
            list_add(&expected, row, col, value);
            if (row >= col || !symmetric)
                fprintf(out, "%d\n", value);
        }
    }
    fclose(out);
    write_file(path_of("array.mtx").text, text, bytes, _i / 2);
    free(text);
    list_tidy(&expected);
    assert_any_budget_gives(path_of("array.mtx").text, expected);
}
END_TEST

/* Rows 0 and 1 are full, and each has its largest entry far from the pair that joins them. */
static test_path write_long_rows(double difference, entry_list *expected)
{
    sample made = {.rows = 5000};
    for (int64_t col = 2; col < made.rows; col++) {
        for (int row = 0; row < 2; row++) {
            list_add_pair(&made.listed, row, col, col + 1 == made.rows ? 0x1p20 : 1);
            list_add_pair(expected, row, col, col + 1 == made.rows ? 0x1p20 : 1);
        }
    }
    list_add(&made.listed, 0, 1, 1);
    list_add(&made.listed, 1, 0, 1 + difference);
    list_add_pair(expected, 0, 1, 1 + difference / 2);
    list_tidy(expected);
    return write_sample(made, 0);
}

START_TEST(a_split_row_is_judged_whole)
{
    entry_list expected = {0};
    test_path path = write_long_rows(0x1p-26, &expected);
    assert_any_budget_gives(path.text, expected);

    expected = (entry_list){0};
    path = write_long_rows(0x1p-25, &expected);
    assert_refused(open_tight_session_for(path.text), path.text, "entry (1, 2) is 1 but (2, 1)");
    assert_refused(open_session(AMPLE), path.text, "entry (1, 2) is 1 but (2, 1)");
    free(expected.items);
}
END_TEST

START_TEST(the_first_bad_line_is_named)
{
    entry_list expected = {0};
    sample made = make_sample(SCATTERED, true, &expected);
    made.listed.items[6000].col = 3000;
    made.listed.items[6900].row = 4000;
    test_path path = write_sample(made, _i);
    assert_refused(open_tight_session_for(path.text), path.text, "line 6003: column 3001 is");
    free(expected.items);
}
END_TEST

START_TEST(a_small_budget_is_refused_with_a_cure)
{
    entry_list expected = {0};
    test_path path = write_sample(make_sample(VAST, true, &expected), 0);
    assert_refused(open_session(WEIR_MIB), path.text, "--memory");
    free(expected.items);
}
END_TEST

TCase *sort_tests(void)
{
    TCase *tests = case_with_folder("sort");
    tcase_add_loop_test(tests, any_shape_in_any_order, 0, 2 * SHAPE_COUNT);
    tcase_add_loop_test(tests, arrays_span_many_chunks, 0, 4);
    tcase_add_test(tests, a_split_row_is_judged_whole);
    tcase_add_loop_test(tests, the_first_bad_line_is_named, 0, 2);
    tcase_add_test(tests, a_small_budget_is_refused_with_a_cure);
    return tests;
}
