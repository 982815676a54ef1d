/* Symmetric matrices whose spectra are known in closed form, as plain lists of entries. */
#ifndef WEIR_TESTS_EIG_PROBLEM_H
#define WEIR_TESTS_EIG_PROBLEM_H

#include <weir/eig.h>

typedef struct problem {
    int64_t rows;
    weir_entry *entries; /* the lower triangle; repeats add up */
    int64_t count;
    double *spectrum; /* ascending */
} problem;

/* The 7-point Laplacian with Dirichlet borders. */
problem problem_grid(int nx, int ny, int nz);

/* The graph Laplacian of separate paths, which has every value `paths` times. */
problem problem_paths(int paths, int length);

/* `leading`, then values evenly spaced from `from` to `to`. With `rotated`, pairs of distant rows
 * are mixed so that the matrix is not diagonal. */
typedef struct spectrum_recipe {
    int64_t rows;
    const double *leading;
    int64_t leading_count;
    double from, to;
    bool rotated;
} spectrum_recipe;

problem problem_with_spectrum(spectrum_recipe recipe);

void problem_scale(problem *p, double factor); /* by a positive factor */
void problem_destroy(problem *p);

#endif
