/* A first look at the spectrum that is left beside the locked vectors. */
#ifndef WEIR_EIG_SURVEY_H
#define WEIR_EIG_SURVEY_H

#include "filters/linalg/eig/solver.h"

/* Estimates, any of which may be wrong. All zero when nothing is known. */
typedef struct eig_spectrum {
    double lowest;
    double cut; /* a search's pairs, and one more block of them, lie below this */
    double highest;
} eig_spectrum;

eig_spectrum eig_survey(eig_solver *solver);

#endif
