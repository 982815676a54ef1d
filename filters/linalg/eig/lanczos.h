/* The search by block Lanczos. */
#ifndef WEIR_EIG_LANCZOS_H
#define WEIR_EIG_LANCZOS_H

#include "filters/linalg/eig/survey.h"

/* Returns the vectors to lock. The spectrum may be wrong, or unknown. */
eig_tall eig_lanczos_search(eig_solver *solver, eig_spectrum spectrum);

#endif
