/* The generators against their definitions, written as naive loops. */
#include "tests/unit/matrix/support.h"

#include <stdlib.h>

static const int64_t grids[][3] = {{1, 1, 1}, {1, 9, 1}, {7, 5, 3}, {2, 300, 120}};

START_TEST(laplace_joins_neighbours)
{
    const int64_t *size = grids[_i];
    int64_t nx = size[0], ny = size[1], nz = size[2];
    entry_list expected = {0};
    for (int64_t row = 0; row < nx * ny * nz; row++) {
        list_add(&expected, row, row, 6);
        if (row % nx > 0)
            list_add_pair(&expected, row, row - 1, -1);
        if (row / nx % ny > 0)
            list_add_pair(&expected, row, row - nx, -1);
        if (row / nx / ny > 0)
            list_add_pair(&expected, row, row - nx * ny, -1);
    }
    list_tidy(&expected);

    weir_session *session = open_session(WEIR_MIB);
    weir_matrix *matrix = NULL;
    ASSERT_OK(weir_matrix_laplace(session, size, &matrix));
    ck_assert_int_eq(weir_matrix_describe(matrix)->rows, nx * ny * nz);
    assert_matrix_is(session, matrix, expected);
    weir_matrix_destroy(matrix);
    close_session(session);
    free(expected.items);
}
END_TEST

static const int rings[] = {2, 3, 4, 7, 8, 14};

static entry_list ring_entries(int sites)
{
    int64_t *row_of = weir_allocate(1 << sites, sizeof *row_of);
    int64_t rows = 0;
    for (unsigned state = 0; state < 1U << sites; state++)
        row_of[state] = __builtin_popcount(state) == sites / 2 ? rows++ : -1;

    entry_list list = {0};
    for (unsigned state = 0; state < 1U << sites; state++) {
        for (int site = 0; site < sites && row_of[state] >= 0; site++) {
            unsigned bond = 1U << site | 1U << (site + 1) % sites;
            bool opposed = __builtin_popcount(state & bond) == 1;
            list_add(&list, row_of[state], row_of[state], opposed ? -0.25 : 0.25);
            if (opposed)
                list_add(&list, row_of[state], row_of[state ^ bond], 0.5);
        }
    }
    free(row_of);
    list_tidy(&list);
    return list;
}

START_TEST(heisenberg_sums_its_bonds)
{
    entry_list expected = ring_entries(rings[_i]);
    weir_session *session = open_session(WEIR_MIB);
    weir_matrix *matrix = NULL;
    ASSERT_OK(weir_matrix_heisenberg(session, rings[_i], &matrix));
    assert_matrix_is(session, matrix, expected);
    weir_matrix_destroy(matrix);
    close_session(session);
    free(expected.items);
}
END_TEST

START_TEST(impossible_sizes_are_refused)
{
    static const int64_t sizes[][3] = {{4, 0, 4}, {2048, 1024, 1024}, {2, INT64_MAX, INT64_MAX}};
    weir_session *session = open_session(AMPLE);
    weir_matrix *matrix = NULL;
    for (int i = 0; i < COUNT(sizes); i++)
        ck_assert_int_eq(weir_matrix_laplace(session, sizes[i], &matrix), WEIR_BAD_INPUT);
    ck_assert_int_eq(weir_matrix_heisenberg(session, 1, &matrix), WEIR_BAD_INPUT);
    ck_assert_int_eq(weir_matrix_heisenberg(session, 34, &matrix), WEIR_BAD_INPUT);
    close_session(session);
}
END_TEST

TCase *generator_tests(void)
{
    TCase *tests = tcase_create("generators");
    tcase_add_loop_test(tests, laplace_joins_neighbours, 0, COUNT(grids));
    tcase_add_loop_test(tests, heisenberg_sums_its_bonds, 0, COUNT(rings));
    tcase_add_test(tests, impossible_sizes_are_refused);
    return tests;
}
