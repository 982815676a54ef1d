/* Extends an orthonormal basis by one block. */
#ifndef WEIR_EIG_ORTHONORMAL_H
#define WEIR_EIG_ORTHONORMAL_H

#include "filters/linalg/eig/solver.h"

/* w = Q along + block across, to rounding. */
typedef struct eig_split {
    weir_vectors *block; /* orthonormal, and orthogonal to Q; NULL when w adds nothing to Q */
    eig_dense along;
    eig_dense across; /* square; rows past the block's width are zero */
} eig_split;

/* Takes over `w`. Its large components lie along the last `near` blocks of Q; naming them saves a
 * sweep of the rest. Columns that depend on Q or on each other are left out of the block. */
eig_split eig_orthonormalise(eig_solver *solver, const eig_tall *q, int near, weir_vectors *w);

/* Records one projection of `w` off the basis, in place. Returns the coefficients, unread. */
weir_small *eig_project(eig_solver *solver, weir_basis basis, weir_vectors **w);

/* Frees the coefficients and returns the block. */
weir_vectors *eig_split_block(eig_split *split);

/* Takes over `block`, which is orthonormal to Q or NULL, and widens it to `width` with random
 * directions. The matrix must have rows enough for them. */
weir_vectors *eig_complete(eig_solver *solver, const eig_tall *q, weir_vectors *block,
                           int64_t width);

#endif
