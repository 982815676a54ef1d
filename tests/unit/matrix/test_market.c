/* Matrix Market as people save it, and the message for each way in which a file can be wrong. */
#include "tests/unit/matrix/support.h"

#include <stdlib.h>
#include <string.h>

#define SYMMETRIC "%%MatrixMarket matrix coordinate real symmetric\n"
#define GENERAL "%%MatrixMarket matrix coordinate real general\n"

static test_path sample(const char *text, int members)
{
    test_path path = path_of("sample.mtx");
    write_file(path.text, text, strlen(text), members);
    return path;
}

static const char *const spellings[] = {
    SYMMETRIC "3 3 4\n1 1 2\n2 1 -1.5\n3 2 0.25\n3 3 4\n",
    SYMMETRIC "3 3 4\n3 3 4\n1 2 -1.5\n3 2 0.25\n1 1 2",
    SYMMETRIC "3 3 8\n1 1 1\n2 1 -1.5\n3 1 7\n3 2 .25\n3 3 4.\n1 1 1\n3 1 -7\n2 2 0\n",
    GENERAL "3 3 6\n1 1 2\n2 1 -1.5\n1 2 -1.5\n3 2 0.25\n2 3 0.25\n3 3 4\n",
    GENERAL "3 3 6\n1 1 2\n2 1 -1.5\n1 2 -1.5\n3 2 0.25000000000000011\n"
            "2 3 0.24999999999999989\n3 3 4\n",
    "%%MatrixMarket matrix array real symmetric\n3 3\n2\n-1.5\n0\n0\n0.25\n4\n",
    "%%MatrixMarket matrix array double general\n3 3\n2\n-1.5\n0\n-1.5\n0\n.25\n0\n.25\n4",
    "\xEF\xBB\xBF%%MatrixMarket matrix coordinate real symmetric\r\n% note\r\n\r\n3 3 4\r\n"
    "1 1 2\r\n2 1 -1.5\r\n\r\n3 2 0.25\r\n3 3 4\r\n\r\n",
    "%%MatrixMarket matrix coordinate real symmetric\r3 3 4\r1 1 2\r2 1 -1.5\r3 2 0.25\r3 3 4\r",
    "Stiffness of the bridge\n\n%%MATRIXMARKET Matrix COORDINATE Real Symmetric\n3\t3\t4\n"
    " 1\t1\t+2\n% between\n2,1,-0.15D+01,\n3; 2; 25d-2 % beside\n;;\n\"3\",\"3\",\"4\"\n% after",
    SYMMETRIC "3 3 4\n1.0e+00 1.0e+00 2\n2.0 1.0 -1.5\n+3 02 0.25\n3 3 4\n",
};

START_TEST(spellings_give_one_matrix)
{
    weir_entry entries[] = {{0, 0, 2},    {0, 1, -1.5}, {1, 0, -1.5},
                            {1, 2, 0.25}, {2, 1, 0.25}, {2, 2, 4}};
    for (int members = 0; members <= 2; members += 2)
        assert_file_is(open_session(AMPLE), sample(spellings[_i], members).text,
                       (entry_list){entries, COUNT(entries)});
}
END_TEST

START_TEST(reads_patterns_and_integers)
{
    weir_entry entries[] = {{0, 1, 1}, {1, 0, 1}, {1, 1, 2}};
    const char *texts[] = {
        "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 3\n2 2\n2 1\n2 2",
        "%%MatrixMarket matrix coordinate integer general\n2 2 3\n1 2 1\n2 1 1\n2 2 2\n",
    };
    for (int i = 0; i < COUNT(texts); i++)
        assert_file_is(open_session(AMPLE), sample(texts[i], 0).text, (entry_list){entries, 3});
}
END_TEST

START_TEST(reads_the_smallest_matrices)
{
    weir_entry entry = {0, 0, -3};
    assert_file_is(open_session(AMPLE), sample(GENERAL "1 1 1\n1 1 -3\n", 0).text,
                   (entry_list){&entry, 1});
    assert_file_is(open_session(AMPLE), sample(GENERAL "5 5 0", 0).text, (entry_list){0});
    assert_file_is(open_session(AMPLE), sample(GENERAL "5 5 0\n", 1).text, (entry_list){0});
    assert_file_is(open_session(AMPLE), sample(SYMMETRIC "5 5 2\n4 1 2\n4 1 -2\n", 0).text,
                   (entry_list){0});
}
END_TEST

static const struct {
    const char *text, *cause;
} mistakes[] = {
    {"", "neither a Weir store nor Matrix Market"},
    {"3 3 1\n1 1 2\n", "neither a Weir store nor Matrix Market"},
    {"%%MatrixMarket matrix coordinate real\n1 1 0\n", "line 1: the banner needs four words"},
    {"%%MatrixMarket matrix\xC2\xA0"
     "array real general\n",
     "matrix\\xC2\\xA0array"},
    {"%%MatrixMarket vector coordinate real general\n", "says \"vector\""},
    {"%%MatrixMarket matrix coordinate complex hermitian\n", "is complex hermitian"},
    {"%%MatrixMarket matrix coordinate real skew-symmetric\n", "is real skew-symmetric"},
    {"%%MatrixMarket matrix array pattern general\n", "cannot be a pattern"},
    {SYMMETRIC "% only a comment\n", "ends before its size line"},
    {SYMMETRIC "%\n3 3\n", "line 3: the size line should give rows, columns and entries"},
    {SYMMETRIC "3 3 -1\n", "\"-1\" where a count should be"},
    {SYMMETRIC "3 4 0\n", "line 2: the matrix is 3 x 4, not square"},
    {SYMMETRIC "0 0 0\n", "has 0 rows"},
    {SYMMETRIC "2147483648 2147483648 0\n", "Weir takes 1 to 2147483647"},
    {SYMMETRIC "9 9 4000000000000\n1 1 1\n", "more than a file of this size can hold"},
    {SYMMETRIC "3 3 2\n1 1 2.000000000\n", "line 3: the file ends after 1 of its 2 entries"},
    {SYMMETRIC "3 3 1\n1 1 2\n2 2 2\n", "line 2 announces 1 entries, but the file has more"},
    {SYMMETRIC "3 3 2\n1 1 2.000000\n2 2", "line 4: expected a row, a column and a value"},
    {SYMMETRIC "3 3 3\n1 1 1.50e+03\n2 2 2.50e+03\n3 3 3.50", "line 5: the last value is shorter"},
    {SYMMETRIC "3 3 1\n1 1 1.5e", "line 3: the value \"1.5e\" is not a number"},
    {SYMMETRIC "10 10 2\r\n\r\n1 1 1\r\n12 1 1\r\n", "line 5: row 12 is outside the 10 x 10"},
    {SYMMETRIC "3 3 1\n1 0 1\n", "column 0 is outside the 3 x 3 matrix; Matrix Market counts"},
    {SYMMETRIC "3 3 1\n18446744073709551617 1 1\n", "row 18446744073709551617 is outside"},
    {SYMMETRIC "3 3 1\n1.5 1 1\n", "the row \"1.5\" is not a whole number"},
    {SYMMETRIC "3 3 1\n1 1 -NaN\n", "line 3: the value -NaN is not finite"},
    {SYMMETRIC "3 3 1\n1 1 1e999\n", "the value 1e999 is not finite"},
    {SYMMETRIC "3 3 1\n1 1 2\x01\n", "\"2\\x01\" is not a number"},
    {SYMMETRIC "3 3 1\n1;1;2,5\n", "\"2,5\" is two fields or has a decimal comma"},
    {SYMMETRIC "3 3 1\n1 1 2 0\n", "but found 4 fields"},
    {SYMMETRIC "3 3 2\n3 1 1e308\n3 1 1e308\n", "entry (3, 1) do not have a finite sum"},
    {SYMMETRIC "3 3 2\n3 1 5\n1 3 5\n", "has both (1, 3) and (3, 1); change the banner"},
    {GENERAL "3 3 2\n3 1 5\n1 3 5.001\n", "entry (1, 3) is 5.001 but (3, 1) is 5;"},
    {GENERAL "3 3 1\n3 1 5\n", "entry (1, 3) is 0 but (3, 1) is 5; Weir needs a symmetric one (a"},
};

START_TEST(mistakes_are_named)
{
    for (int members = 0; members <= 1; members++)
        assert_refused(open_session(AMPLE), sample(mistakes[_i].text, members).text,
                       mistakes[_i].cause);
}
END_TEST

START_TEST(only_comments_may_be_long)
{
    weir_entry entry = {1, 1, 3};
    char *text =
        weir_format("%s%%%9000d\n2 2 2\n2 2 1 %%%30000d\n%%%9000d\n2 2 2\n", SYMMETRIC, 1, 2, 3);
    test_path path = sample(text, 0);
    assert_file_is(open_tight_session_for(path.text), path.text, (entry_list){&entry, 1});
    free(text);

    text = weir_format("%s2 2 1\n2 2 %2000d\n", SYMMETRIC, 1);
    assert_refused(open_session(AMPLE), sample(text, 0).text, "line 3: it is longer than 1024");
    free(text);
}
END_TEST

START_TEST(broken_gzip_is_refused)
{
    test_path path = sample(spellings[0], 1);
    size_t bytes;
    char *data = read_file(path.text, &bytes);
    write_file(path.text, data, bytes - 3, 0);
    assert_refused(open_session(AMPLE), path.text, "truncated");

    data[bytes - 6] ^= 1;
    write_file(path.text, data, bytes, 0);
    assert_refused(open_session(AMPLE), path.text, "damaged");
    free(data);
}
END_TEST

START_TEST(probing_reads_only_the_header)
{
    weir_session *session = open_session(AMPLE);
    weir_matrix_facts facts;
    ASSERT_OK(
        weir_matrix_probe(session, sample(SYMMETRIC "7 7 2\nnot entries at all", 0).text, &facts));
    ck_assert_str_eq(facts.format, "Matrix Market");
    ck_assert_int_eq(facts.rows, 7);
    ck_assert_int_eq(facts.nonzeros, 4);
    close_session(session);
}
END_TEST

TCase *market_tests(void)
{
    TCase *tests = case_with_folder("market");
    tcase_add_loop_test(tests, spellings_give_one_matrix, 0, COUNT(spellings));
    tcase_add_test(tests, reads_patterns_and_integers);
    tcase_add_test(tests, reads_the_smallest_matrices);
    tcase_add_loop_test(tests, mistakes_are_named, 0, COUNT(mistakes));
    tcase_add_test(tests, only_comments_may_be_long);
    tcase_add_test(tests, broken_gzip_is_refused);
    tcase_add_test(tests, probing_reads_only_the_header);
    return tests;
}
