/* Writing stores and text, reading them back, and refusing stores that are wrong. */
#include "tests/unit/matrix/support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef weir_status matrix_writer(weir_matrix *matrix, weir_output *output);

/* Returns the job's outcome. */
static weir_status convert(int64_t memory, const char *from, const char *to, matrix_writer *write)
{
    weir_session *session = open_session(memory);
    weir_matrix *matrix = NULL;
    weir_output *output = NULL;
    weir_status status = weir_matrix_open(session, path_of(from).text, &matrix);
    if (!status)
        status = weir_output_create(session, path_of(to).text, &output);
    if (!status)
        status = write(matrix, output);
    if (!status)
        status = weir_output_commit(output);
    weir_output_destroy(output);
    weir_matrix_destroy(matrix);
    return weir_session_close(session, status);
}

/* Writes in.mtx: a band of full-precision values, and a last row that reaches every column band. */
static entry_list write_sample(int count)
{
    enum {
        ROWS = 140000
    };
    entry_list expected = {0};
    uint64_t seed = 5;
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);
    fprintf(out, "%%%%MatrixMarket matrix coordinate real symmetric\n%d %d %d\n", ROWS, ROWS,
            count);
    for (int i = 0; i < count; i++) {
        int row = i % 10 == 9 ? ROWS - 1 : i / 10 + i % 10;
        int col = i % 10 == 9 ? i * 7 : i / 10;
        double value = ldexp((double)(int64_t)random_bits(&seed), i % 200 - 150);
        fprintf(out, "%d %d %.17g\n", row + 1, col + 1, value);
        list_add_pair(&expected, row, col, value);
    }
    fclose(out);
    write_file(path_of("in.mtx").text, text, bytes, 0);
    free(text);
    list_tidy(&expected);
    return expected;
}

/* Reads the text with the C library alone. */
static void assert_text_is(const char *name, entry_list expected)
{
    size_t bytes;
    char *text = read_file(path_of(name).text, &bytes);
    const char banner[] = "%%MatrixMarket matrix coordinate real symmetric\n140000 140000 ";
    ck_assert_mem_eq(text, banner, strlen(banner));

    char *at = text + strlen(banner);
    entry_list found = {0};
    for (long left = strtol(at, &at, 10); left > 0; left--) {
        long row = strtol(at, &at, 10);
        long col = strtol(at, &at, 10);
        if (col < 1 || col > row)
            ck_abort_msg("(%ld, %ld) is not in the lower triangle", row, col);
        list_add_pair(&found, row - 1, col - 1, strtod(at, &at));
    }
    ck_assert_str_eq(at, "\n");
    list_tidy(&found);
    ck_assert_int_eq(found.count, expected.count);
    ck_assert(!found.count ||
              !memcmp(found.items, expected.items, (size_t)found.count * sizeof(weir_entry)));
    free(found.items);
    free(text);
}

START_TEST(every_conversion_keeps_the_matrix)
{
    entry_list expected = write_sample(_i ? 19000 : 0);
    int64_t small = 512 * WEIR_KIB;
    ASSERT_OK(convert(AMPLE, "in.mtx", "first.h5", weir_matrix_write_store));
    ASSERT_OK(convert(small, "first.h5", "second.h5", weir_matrix_write_store));
    assert_file_is(open_session(small), path_of("second.h5").text, expected);

    ASSERT_OK(convert(small, "second.h5", "out.mtx", weir_matrix_write_market));
    assert_text_is("out.mtx", expected);
    ASSERT_OK(convert(AMPLE, "in.mtx", "out.mtx", weir_matrix_write_market));
    assert_text_is("out.mtx", expected);
    free(expected.items);
}
END_TEST

START_TEST(damage_is_found)
{
    free(write_sample(19000).items);
    ASSERT_OK(convert(AMPLE, "in.mtx", "good.h5", weir_matrix_write_store));
    size_t bytes;
    char *data = read_file(path_of("good.h5").text, &bytes);

    write_file(path_of("bad.h5").text, data, bytes / 2, 0);
    assert_refused(open_session(AMPLE), path_of("bad.h5").text, "truncated");

    data[bytes / 2] ^= 4;
    write_file(path_of("bad.h5").text, data, bytes, 0);
    ck_assert_int_ne(convert(AMPLE, "bad.h5", "copy.h5", weir_matrix_write_store), WEIR_OK);
    ck_assert_ptr_nonnull(strstr(weir_error_message(), "damaged"));
    free(data);
}
END_TEST

/* A store with sound checksums, whose one tile is all zeros. */
typedef struct forgery {
    const char *cause;
    const char *kind;
    int version;
    int64_t counts[3];
    weir_tile tile;
} forgery;

static const forgery forgeries[] = {
    {"kind is \"eigenpairs\"", "eigenpairs", 1},
    {"format version 2", "sparse matrix", 2},
    {"counts are impossible", "sparse matrix", 1, {-4, 1, 1}},
    {"impossible row", "sparse matrix", 1, {4, 1, 1}, {4096, 1, 1, 0, 5, 0, 1}},
    {"impossible row", "sparse matrix", 1, {4, 1, 1}, {100, 1, 1, 0, 1, 0, 1}},
    {"do not add up", "sparse matrix", 1, {4, 1, 1}, {8192, 1, 1, 0, 1, 0, 1}},
    {"tile 0 is damaged", "sparse matrix", 1, {4, 1, 1}, {4096, 1, 1, 0, 1, 0, 1}},
};

START_TEST(wrong_tables_are_refused)
{
    const forgery *forged = &forgeries[_i];
    const double magnitudes[] = {1, 1};
    weir_dataset datasets[] = {
        {"tiles", WEIR_U8, WEIR_TILE_ALIGN},
        {"tile_table", WEIR_I64, 1, 8, &forged->tile},
        {"counts", WEIR_I64, 3, 0, forged->counts},
        {"magnitudes", WEIR_F64, 2, 0, magnitudes},
    };
    weir_session *session = open_session(AMPLE);
    weir_output *output = NULL;
    ASSERT_OK(weir_output_create(session, path_of("forged.h5").text, &output));
    ASSERT_OK(weir_store_lay_out(output, forged->kind, forged->version, datasets, COUNT(datasets)));
    ASSERT_OK(weir_output_commit(output));
    weir_output_destroy(output);
    close_session(session);

    ck_assert_int_eq(convert(AMPLE, "forged.h5", "out.mtx", weir_matrix_write_market),
                     WEIR_BAD_INPUT);
    ck_assert_msg(strstr(weir_error_message(), forged->cause), "%s", weir_error_message());
}
END_TEST

TCase *store_tests(void)
{
    TCase *tests = case_with_folder("store");
    tcase_add_loop_test(tests, every_conversion_keeps_the_matrix, 0, 2);
    tcase_add_test(tests, damage_is_found);
    tcase_add_loop_test(tests, wrong_tables_are_refused, 0, COUNT(forgeries));
    return tests;
}
