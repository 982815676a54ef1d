/* The locked pairs: the convergence rule, true residuals, and Rayleigh-Ritz. */
#ifndef WEIR_EIG_LOCKED_H
#define WEIR_EIG_LOCKED_H

#include "filters/linalg/eig/solver.h"

/* The norm, but no more than a large multiple of a typical entry. A few huge entries, such as
 * penalties on a boundary, must not make the rest of the matrix count as noise. */
double eig_ordinary_norm(const eig_solver *solver);
bool eig_has_huge_entries(const eig_solver *solver);

/* 100 epsilon |B|. */
double eig_rounding(const eig_solver *solver);

/* The residual at which a pair has converged. `magnitude` is | |B| |x| |, or 0 if unknown. */
double eig_limit(const eig_solver *solver, double value, double magnitude);

/* Sets | |B| |x| | for each column, in one pass, if one of the `pairs` misses its limit and
 * may be at its rounding floor. */
void eig_magnitudes(eig_solver *solver, weir_vectors *x, const eig_pair *pairs,
                    double magnitudes[WEIR_MAX_WIDTH]);

/* Takes over vectors that are orthonormal to the locked ones, measures them, and keeps the
 * lowest options.count pairs of all. */
void eig_lock(eig_solver *solver, eig_tall *found);

/* Replaces the locked vectors, however many, by their span's lowest Ritz vectors, measured. */
void eig_rayleigh_ritz(eig_solver *solver);

#endif
