/* Spectra of every awkward shape. Loop tests run once with each method. */
#include "tests/unit/eig/solve.h"

#include <math.h>

START_TEST(finds_both_ends)
{
    weir_eig_options options = options_for(_i, 6);
    outcome seen = expect_solved(problem_grid(9, 8, 7), options);
    ck_assert_str_eq(seen.method, _i == 0 ? "lanczos" : "lobpcg");
    options.largest = true;
    expect_solved(problem_grid(9, 8, 7), options);
}
END_TEST

START_TEST(scale_does_not_matter)
{
    const double factors[] = {1e150, 1e-150, 1e290, 1e-280};
    for (int i = 0; i < 4; i++) {
        problem p = problem_grid(6, 5, 4);
        problem_scale(&p, factors[i]);
        expect_solved(p, options_for(_i, 3));
    }
}
END_TEST

START_TEST(survives_breakdown)
{
    const double rank_two[] = {-3, -2};
    expect_solved(problem_with_spectrum((spectrum_recipe){200}), options_for(_i, 9));
    expect_solved(problem_with_spectrum((spectrum_recipe){200, .from = 1, .to = 1}),
                  options_for(_i, 9));
    expect_solved(problem_with_spectrum((spectrum_recipe){200, rank_two, 2, .rotated = true}),
                  options_for(_i, 9));
}
END_TEST

START_TEST(far_outliers_do_not_drown_the_rest)
{
    const double outliers[] = {-1e6, 1e6};
    for (int i = 0; i < 2; i++) {
        spectrum_recipe recipe = {120, outliers + i, 1, 0.1, 1, true};
        outcome seen = expect_solved(problem_with_spectrum(recipe), options_for(_i, 4));
        ck_assert_int_lt(seen.passes, 3000);
    }
}
END_TEST

/* The lower pairs are locked with errors far above what the value 0 allows. */

START_TEST(zero_value_after_large_ones)
{
    const double leading[] = {-100, -50, 0, 1e-3};
    weir_eig_options options = options_for(_i, 5);
    options.width = 2;
    expect_solved(problem_with_spectrum((spectrum_recipe){150, leading, 4, 10, 100, true}),
                  options);
}
END_TEST

START_TEST(tiny_matrices_and_whole_spectra)
{
    const int shapes[][2] = {{1, 1}, {2, 1}, {2, 2}, {7, 3}, {40, 40}, {90, 85}};
    for (int i = 0; i < 6; i++) {
        weir_eig_options options = {.count = shapes[i][1], .largest = i % 2, .tolerance = 1e-8};
        outcome seen = expect_solved(problem_grid(shapes[i][0], 1, 1), options);
        ck_assert_str_eq(seen.method, "dense");
    }
}
END_TEST

START_TEST(basis_nearly_fills_the_space)
{
    for (int rows = 12; rows <= 28; rows += 8)
        expect_solved(problem_grid(rows, 1, 1), options_for(_i, 3));
}
END_TEST

START_TEST(stiff_matrix_gets_a_preconditioner)
{
    double graded[200];
    for (int i = 0; i < 200; i++)
        graded[i] = pow(10, i / 20.0);
    weir_eig_options options = {.count = 3, .tolerance = 1e-8};
    outcome seen =
        expect_solved(problem_with_spectrum((spectrum_recipe){200, graded, 200}), options);
    ck_assert_str_eq(seen.method, "lobpcg");
}
END_TEST

TCase *spectra_tests(void)
{
    TCase *tests = tcase_create("spectra");
    tcase_add_loop_test(tests, finds_both_ends, 0, 2);
    tcase_add_loop_test(tests, scale_does_not_matter, 0, 2);
    tcase_add_loop_test(tests, survives_breakdown, 0, 2);
    tcase_add_loop_test(tests, far_outliers_do_not_drown_the_rest, 0, 2);
    tcase_add_loop_test(tests, zero_value_after_large_ones, 0, 2);
    tcase_add_test(tests, tiny_matrices_and_whole_spectra);
    tcase_add_loop_test(tests, basis_nearly_fills_the_space, 0, 2);
    tcase_add_test(tests, stiff_matrix_gets_a_preconditioner);
    return tests;
}
