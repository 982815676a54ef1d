/* The course of a solve, whatever its method. */
#ifndef WEIR_EIG_DRIVE_H
#define WEIR_EIG_DRIVE_H

#include "filters/linalg/eig/solver.h"

/* Unless the solver fails, leaves options.count measured pairs locked in it. */
void eig_drive(eig_solver *solver);

#endif
