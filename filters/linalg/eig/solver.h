/* What the parts of the eigensolver share. They all work on B = scale * A, whose entries are at
 * most 1 in size and whose smallest values are the wanted ones. Everything here is collective.
 *
 * The first failure is kept in the solver. After it, reads give zeros and loops end. */
#ifndef WEIR_EIG_SOLVER_H
#define WEIR_EIG_SOLVER_H

#include "filters/linalg/eig/plan.h"

/* Blocks of vectors side by side. It holds a reference to each. */
typedef struct eig_tall {
    weir_vectors **blocks;
    int count;
    int64_t columns;
} eig_tall;

typedef struct eig_pair {
    double value;
    double residual;
    double limit; /* the residual at which it counts as converged */
} eig_pair;

typedef struct eig_solver {
    weir_session *session;
    weir_laf *laf;
    weir_matrix_facts facts;
    weir_eig_options options;
    eig_plan plan;
    weir_status status;

    double scale;       /* a signed power of two */
    double norm;        /* a lower bound on |B|, raised as Ritz values are seen */
    int64_t pass_limit; /* for iterating; the final residuals come on top */
    uint64_t seed;      /* the last one used */
    int degree;         /* the highest that a filter has had */
    bool stalled;       /* a search gave up the remaining passes */
    int64_t wary_until; /* the step of this search up to which limits are tightened, or 0 */
    weir_vectors *diagonal;

    eig_tall locked; /* the best orthonormal vectors so far, at most options.count */
    eig_pair *pairs; /* theirs, ascending */
    int64_t certain; /* no eigenvalue is missing among this many leading pairs */
    double progress; /* the most that has been shown, in pairs */
} eig_solver;

/* Takes over the matrix. The options must be valid. Close the solver whatever its status. */
eig_solver eig_solver_open(weir_session *session, weir_matrix *matrix,
                           const weir_eig_options *options);
weir_status eig_solver_close(eig_solver *solver); /* returns its status */

/* A window on a row-major matrix. */
typedef struct eig_dense {
    double *data;
    int64_t rows, cols, stride;
} eig_dense;

static inline double *eig_at(eig_dense matrix, int64_t row, int64_t col)
{
    return &matrix.data[row * matrix.stride + col];
}

static inline eig_dense eig_corner(eig_dense matrix, int64_t rows, int64_t cols)
{
    return (eig_dense){matrix.data, rows, cols, matrix.stride};
}

eig_dense eig_dense_create(int64_t rows, int64_t cols); /* zeroed; free its data */
eig_dense eig_dense_identity(int64_t rows, int64_t cols);

/* Copies `columns` into a symmetric matrix from column `first` on, and into the rows that mirror
 * them. */
void eig_dense_border(eig_dense symmetric, int64_t first, eig_dense columns);

void eig_tall_append(eig_tall *tall, weir_vectors *block); /* takes over the reference */
void eig_tall_share(eig_tall *tall, const eig_tall *more); /* appends new references */
void eig_tall_clear(eig_tall *tall);
weir_basis eig_tall_basis(const eig_tall *tall);

/* The passes left for iterating; none after a failure. */
int64_t eig_passes_left(const eig_solver *solver);

/* B x. */
weir_vectors *eig_multiply(eig_solver *solver, weir_vectors *x);

/* Random vectors that no earlier call has given. */
weir_vectors *eig_random(eig_solver *solver, int64_t width);

/* The diagonal of B; borrowed. */
weir_vectors *eig_diagonal(eig_solver *solver);

/* Reads and releases `small`. Free the result's data. */
eig_dense eig_read(eig_solver *solver, weir_small *small, int64_t rows, int64_t cols);

/* The dot product of each column of x with the same column of y. */
void eig_dots(eig_solver *solver, weir_vectors *x, weir_vectors *y, double dots[WEIR_MAX_WIDTH]);

/* product - x diag(values). */
weir_vectors *eig_residual(eig_solver *solver, weir_vectors *x, weir_vectors *product,
                           const eig_pair *pairs);

/* Appends V c to `result`, in blocks of the plan's width. */
void eig_combine(eig_solver *solver, const eig_tall *v, eig_dense c, eig_tall *result);

/* The same for a `c` that gives one block. */
weir_vectors *eig_combine_block(eig_solver *solver, const eig_tall *v, eig_dense c);

/* The eigenpairs of a small symmetric matrix: a vector in each column, values ascending. */
typedef struct eig_ritz {
    eig_dense vectors;
    double *values;
} eig_ritz;

eig_ritz eig_ritz_solve(eig_solver *solver, eig_dense symmetric);
void eig_ritz_destroy(eig_ritz *ritz);

/* Raises the solver's norm to what Ritz values of B itself prove. */
void eig_note_norm(eig_solver *solver, const eig_ritz *ritz);

#endif
