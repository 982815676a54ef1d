/* Solves a test problem and checks the result with naive loops. Everything here is collective. */
#ifndef WEIR_TESTS_EIG_SOLVE_H
#define WEIR_TESTS_EIG_SOLVE_H

#include "tests/unit/eig/problem.h"

#include <check.h>

#define ck_assert_ok(call) ck_assert_msg((call) == WEIR_OK, "%s", weir_error_message())

/* What remains of a result once it has been checked. */
typedef struct outcome {
    bool converged;
    const char *method;
    int degree;
    int64_t passes;
    double worst_residual;
} outcome;

weir_session *open_session(int64_t memory); /* 0 for the default */
void close_session(weir_session *session);
weir_matrix *open_problem(weir_session *session, const problem *p);

/* The default options, with Lanczos for loop index 0 and LOBPCG for 1. */
weir_eig_options options_for(int loop_index, int count);

/* Converged or not, the vectors must be orthonormal and the residuals true, and each pair marked
 * as converged must be the right one and meet the rule. */
outcome solve_in(weir_session *session, const problem *p, weir_eig_options options);

/* The same in a session of its own. Both take over the problem. */
outcome solve(problem p, weir_eig_options options);
outcome expect_solved(problem p, weir_eig_options options);

TCase *spectra_tests(void);
TCase *copies_tests(void);
TCase *limits_tests(void);
TCase *filter_tests(void);

#endif
