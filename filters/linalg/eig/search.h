/* A search starts from fresh random vectors, orthogonal to the locked ones, and converges the
 * lowest pairs that are left. Searches follow each other until no eigenvalue can be missing. */
#ifndef WEIR_EIG_SEARCH_H
#define WEIR_EIG_SEARCH_H

#include "filters/linalg/eig/solver.h"

typedef struct eig_verdict {
    bool done;       /* the search has nothing more to wait for */
    int64_t take;    /* leading pairs that have converged and belong in the result */
    int64_t certain; /* the solver's `certain`, once they are locked */
} eig_verdict;

/* The pairs that the next search should try for. */
int64_t eig_search_goal(const eig_solver *solver);

/* Lowers, for a while, the limits of pairs that may be hiding a lower value. `steps` counts from
 * the start of the search. */
void eig_search_tighten(eig_solver *solver, eig_pair *pairs, int64_t count, int64_t steps);

/* Judges a search by its lowest Ritz pairs, ascending. */
eig_verdict eig_search_judge(const eig_solver *solver, const eig_pair *pairs, int64_t count);

/* States the progress that those pairs have made. */
void eig_search_show(eig_solver *solver, const eig_pair *pairs, int64_t count);

/* Ends a search whose Ritz vectors are V c: records the verdict and returns the vectors to lock.
 * Once the passes are spent, these include unconverged ones. */
eig_tall eig_search_harvest(eig_solver *solver, eig_verdict verdict, const eig_tall *v,
                            eig_dense c);

#endif
