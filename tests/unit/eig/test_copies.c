/* No copy of a repeated value may be lost. Loop tests run once with each method. */
#include "tests/unit/eig/solve.h"

/* A cube's values come 1, 3, 3, 3, 1 and 6 times, so 13 cuts through a cluster. */

START_TEST(cube_at_every_kind_of_width)
{
    const int widths[] = {0, 1, 3, 16};
    for (int i = 0; i < 4; i++) {
        weir_eig_options options = options_for(_i, widths[i] == 1 ? 5 : 13);
        options.width = widths[i];
        expect_solved(problem_grid(6, 6, 6), options);
    }
}
END_TEST

START_TEST(forty_copies)
{
    double ones[40];
    for (int i = 0; i < 40; i++)
        ones[i] = 1;
    expect_solved(problem_with_spectrum((spectrum_recipe){300, ones, 40, 2, 9}),
                  options_for(_i, 50));
}
END_TEST

START_TEST(graph_with_many_components)
{
    expect_solved(problem_paths(100, 5), options_for(_i, 8));
    expect_solved(problem_paths(20, 8), options_for(_i, 25));
}
END_TEST

START_TEST(values_closer_than_the_tolerance_count_as_copies)
{
    double cluster[7];
    for (int i = 0; i < 7; i++)
        cluster[i] = 1 + 3e-9 * i;
    weir_eig_options options = options_for(_i, 8);
    options.width = 2;
    expect_solved(problem_with_spectrum((spectrum_recipe){120, cluster, 7, 2, 5, true}), options);
}
END_TEST

START_TEST(loose_tolerance_loses_no_copy)
{
    weir_eig_options options = options_for(_i, 11);
    options.tolerance = 1e-3;
    options.width = 2;
    expect_solved(problem_grid(7, 7, 7), options);
}
END_TEST

/* Whenever the passes run out, no pair beyond a missing copy may be marked as converged. */

START_TEST(interrupted_search_vouches_for_nothing_more)
{
    const double leading[] = {1, 1, 1, 1, 1, 2, 3, 4};
    weir_eig_options options = options_for(_i, 7);
    options.width = 2;
    outcome seen = {0};
    for (options.max_passes = 20; !seen.converged; options.max_passes += options.max_passes / 2) {
        seen =
            solve(problem_with_spectrum((spectrum_recipe){100, leading, 8, 8, 12, true}), options);
        ck_assert_int_le(seen.passes, options.max_passes);
        ck_assert_int_lt(options.max_passes, 2000);
    }
}
END_TEST

TCase *copies_tests(void)
{
    TCase *tests = tcase_create("copies");
    tcase_add_loop_test(tests, cube_at_every_kind_of_width, 0, 2);
    tcase_add_loop_test(tests, forty_copies, 0, 2);
    tcase_add_loop_test(tests, graph_with_many_components, 0, 2);
    tcase_add_loop_test(tests, values_closer_than_the_tolerance_count_as_copies, 0, 2);
    tcase_add_loop_test(tests, loose_tolerance_loses_no_copy, 0, 2);
    tcase_add_loop_test(tests, interrupted_search_vouches_for_nothing_more, 0, 2);
    return tests;
}
