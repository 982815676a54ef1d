/* Tolerances, pass limits, budgets and refusals. Loop tests run once with each method. */
#include "tests/unit/eig/solve.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TINY_BUDGET (64 * WEIR_KIB)

START_TEST(tolerance_below_rounding_ends_at_the_floor)
{
    weir_eig_options options = options_for(_i, 4);
    options.tolerance = 1e-30;
    expect_solved(problem_grid(7, 6, 5), options);
}
END_TEST

START_TEST(absolute_tolerance_replaces_the_floor)
{
    weir_eig_options options = options_for(_i, 2);
    options.absolute_tolerance = 5e-14;
    expect_solved(problem_grid(7, 6, 5), options);

    options.absolute_tolerance = 1e-30;
    outcome seen = solve(problem_grid(7, 6, 5), options);
    ck_assert(!seen.converged);
    ck_assert_double_lt(seen.worst_residual, 1e-13);
    ck_assert_int_lt(seen.passes, 1000);
}
END_TEST

START_TEST(more_passes_give_better_pairs)
{
    weir_eig_options options = options_for(_i, 6);
    double previous = INFINITY;
    for (options.max_passes = 1; options.max_passes <= 25; options.max_passes *= 5) {
        outcome seen = solve(problem_grid(12, 11, 10), options);
        ck_assert(!seen.converged);
        ck_assert_double_le(seen.worst_residual, previous);
        previous = seen.worst_residual;
    }
    ck_assert_double_lt(previous, 0.3);
}
END_TEST

/* The budget that the latest message asks for. */
static int64_t named_budget(void)
{
    const char *option = strstr(weir_error_message(), "--memory ");
    ck_assert_ptr_nonnull(option);
    char *unit = NULL;
    double size = strtod(option + strlen("--memory "), &unit);
    return (int64_t)ceil(size * (double)(*unit == 'K' ? WEIR_KIB : WEIR_MIB));
}

START_TEST(named_budget_is_enough)
{
    problem p = problem_grid(10, 9, 8);
    weir_eig_options options = options_for(_i % 2, 5);
    options.width = _i < 2 ? 0 : 16;
    weir_session *session = open_session(0);
    weir_matrix *matrix = open_problem(session, &p);
    weir_matrix_facts facts = *weir_matrix_describe(matrix);
    weir_matrix_destroy(matrix);
    close_session(session);

    session = open_session(TINY_BUDGET);
    ck_assert_int_eq(weir_eig_check(session, &facts, &options), WEIR_BAD_INPUT);
    int64_t enough = named_budget();
    (void)weir_session_close(session, WEIR_BAD_INPUT);

    session = open_session(enough);
    ck_assert_ok(weir_eig_check(session, &facts, &options));
    ck_assert(solve_in(session, &p, options).converged);
    close_session(session);
    problem_destroy(&p);
}
END_TEST

START_TEST(refuses_bad_options)
{
    const struct {
        weir_eig_options options;
        const char *named;
    } cases[] = {
        {{.count = 0}, "1 to 10"},
        {{.count = 11}, "1 to 10"},
        {{.count = 1, .tolerance = NAN}, "tolerance"},
        {{.count = 1, .absolute_tolerance = -1}, "absolute tolerance"},
        {{.count = 1, .width = 17}, "width"},
        {{.count = 1, .degree = -1}, "degree"},
        {{.count = 1, .degree = 5, .method = WEIR_EIG_LOBPCG}, "degree"},
        {{.count = 1, .max_passes = -1}, "pass limit"},
    };
    weir_matrix_facts facts = {.rows = 10, .nonzeros = 10};
    weir_session *session = open_session(0);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ck_assert_int_eq(weir_eig_check(session, &facts, &cases[i].options), WEIR_BAD_INPUT);
        ck_assert_ptr_nonnull(strstr(weir_error_message(), cases[i].named));
    }
    close_session(session);
}
END_TEST

TCase *limits_tests(void)
{
    TCase *tests = tcase_create("limits");
    tcase_add_loop_test(tests, tolerance_below_rounding_ends_at_the_floor, 0, 2);
    tcase_add_loop_test(tests, absolute_tolerance_replaces_the_floor, 0, 2);
    tcase_add_loop_test(tests, more_passes_give_better_pairs, 0, 2);
    tcase_add_loop_test(tests, named_budget_is_enough, 0, 4);
    tcase_add_test(tests, refuses_bad_options);
    return tests;
}
