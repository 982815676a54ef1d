/* The polynomial F of B on which Lanczos runs. */
#ifndef WEIR_EIG_CHEBYSHEV_H
#define WEIR_EIG_CHEBYSHEV_H

#include "filters/linalg/eig/survey.h"

/* With degree 1, F is B. Otherwise F stays within [-1, 1] from the cut to the highest value, and
 * falls steeply and monotonically below the cut. */
typedef struct eig_filter {
    int degree;
    eig_spectrum spectrum;
} eig_filter;

/* The filter for the next search. It has degree 1 when no other is safe or worth while. */
eig_filter eig_filter_design(const eig_solver *solver, eig_spectrum spectrum);

/* F x, in `degree` passes. */
weir_vectors *eig_filter_apply(eig_solver *solver, const eig_filter *filter, weir_vectors *x);

/* Turns a Ritz value and residual of F into estimates for B. A value that F does not set apart
 * gives the cut and an infinite residual. */
eig_pair eig_filter_invert(const eig_filter *filter, double value, double residual);

/* The eigenvalue above the highest that F would take to this size. */
double eig_filter_overshoot(const eig_filter *filter, double size);

#endif
