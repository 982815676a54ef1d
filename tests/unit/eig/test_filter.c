/* The Chebyshev filter: chosen degrees, and estimates of the spectrum that are wrong. */
#include "tests/unit/eig/solve.h"

#include "filters/linalg/eig/lanczos.h"
#include "filters/linalg/eig/locked.h"

START_TEST(any_degree_gives_the_same_values)
{
    const int degrees[] = {1, 2, 5, 500};
    for (int i = 0; i < 4; i++) {
        weir_eig_options options = options_for(0, 4);
        options.degree = degrees[i];
        outcome seen = expect_solved(problem_grid(12, 9, 7), options);
        ck_assert(degrees[i] < 500 ? seen.degree == degrees[i] : seen.degree < 100);
    }
}
END_TEST

/* Relative to the true ends of the spectrum, 0 and 1. The wanted values reach 0.04. */
static const eig_spectrum LIES[] = {
    {0, 0.1, 0.998},      /* the top value lies just outside */
    {0, 0.1, 0.9},        /* many do */
    {0, 0.0001, 0.2},     /* enough to overflow */
    {-0.02, -0.01, 1.01}, /* nothing lies below the cut */
    {0, 0.001, 1.01},     /* too little does */
    {0.4, 0.401, 1.01},   /* the lowest values are far lower */
};

START_TEST(wrong_estimates_give_no_wrong_value)
{
    problem p = problem_grid(12, 9, 3);
    weir_eig_options options = options_for(0, 4);
    options.degree = _i % 2 == 0 ? 0 : 40;
    weir_session *session = open_session(0);
    eig_solver solver = eig_solver_open(session, open_problem(session, &p), &options);
    ck_assert_ok(solver.status);

    double lowest = p.spectrum[0] * solver.scale;
    double spread = p.spectrum[p.rows - 1] * solver.scale - lowest;
    eig_spectrum lie = LIES[_i / 2];
    eig_spectrum spectrum = {lowest + lie.lowest * spread, lowest + lie.cut * spread,
                             lowest + lie.highest * spread};
    eig_tall found = eig_lanczos_search(&solver, spectrum);
    eig_lock(&solver, &found);
    ck_assert_int_gt(solver.certain, 0);
    for (int64_t i = 0; i < solver.certain; i++)
        ck_assert_double_eq_tol(solver.pairs[i].value / solver.scale, p.spectrum[i], 1e-7);
    ck_assert_ok(eig_solver_close(&solver));
    close_session(session);
    problem_destroy(&p);
}
END_TEST

TCase *filter_tests(void)
{
    TCase *tests = tcase_create("filter");
    tcase_add_test(tests, any_degree_gives_the_same_values);
    tcase_add_loop_test(tests, wrong_estimates_give_no_wrong_value, 0,
                        2 * (int)(sizeof LIES / sizeof *LIES));
    return tests;
}
