/* The search by LOBPCG, and the polishing of locked pairs with it. */
#ifndef WEIR_EIG_LOBPCG_H
#define WEIR_EIG_LOBPCG_H

#include "filters/linalg/eig/survey.h"

/* Whether the matrix is so stiff that preconditioning repays LOBPCG's dearer steps. */
bool eig_lobpcg_pays(eig_solver *solver, eig_spectrum spectrum);

/* Returns the vectors to lock. */
eig_tall eig_lobpcg_search(eig_solver *solver);

/* Improves one block of the locked vectors, keeping it orthogonal to the others. Their pairs are
 * out of date afterwards. */
void eig_lobpcg_polish(eig_solver *solver, int block);

#endif
