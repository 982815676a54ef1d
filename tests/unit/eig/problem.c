/* Builds the test matrices and their exact spectra. */
#include "tests/unit/eig/problem.h"

#include <math.h>
#include <stdlib.h>

static void add(problem *p, int64_t row, int64_t col, double value)
{
    *WEIR_APPEND(p->entries, p->count) = (weir_entry){(uint32_t)row, (uint32_t)col, value};
}

static problem blank(int64_t rows)
{
    return (problem){.rows = rows, .spectrum = weir_allocate(rows, sizeof(double))};
}

static int ascending(const void *a, const void *b)
{
    double left = *(const double *)a;
    double right = *(const double *)b;
    return (left > right) - (left < right);
}

static problem sorted(problem p)
{
    qsort(p.spectrum, (size_t)p.rows, sizeof(double), ascending);
    return p;
}

static double mode(double half_waves, double length)
{
    double half = sin(M_PI * half_waves / length / 2);
    return 4 * half * half;
}

problem problem_grid(int nx, int ny, int nz)
{
    const int sizes[] = {nx, ny, nz};
    problem p = blank((int64_t)nx * ny * nz);
    for (int64_t row = 0; row < p.rows; row++) {
        int64_t stride = 1;
        add(&p, row, row, 6);
        for (int axis = 0; axis < 3; axis++) {
            int64_t at = row / stride % sizes[axis];
            if (at > 0)
                add(&p, row, row - stride, -1);
            p.spectrum[row] += mode((double)at + 1, sizes[axis] + 1);
            stride *= sizes[axis];
        }
    }
    return sorted(p);
}

problem problem_paths(int paths, int length)
{
    problem p = blank((int64_t)paths * length);
    for (int64_t row = 0; row < p.rows; row++) {
        p.spectrum[row] = mode((double)(row % length), length);
        if (row % length > 0) {
            add(&p, row, row - 1, -1);
            add(&p, row, row, 1);
            add(&p, row - 1, row - 1, 1);
        }
    }
    return sorted(p);
}

problem problem_with_spectrum(spectrum_recipe recipe)
{
    problem p = blank(recipe.rows);
    double step =
        (recipe.to - recipe.from) / (double)weir_max(p.rows - recipe.leading_count - 1, 1);
    for (int64_t row = 0; row < p.rows; row++) {
        int64_t along = row - recipe.leading_count;
        p.spectrum[row] = along < 0 ? recipe.leading[row] : recipe.from + step * (double)along;
    }
    for (int64_t row = 0; row < p.rows; row++) {
        int64_t partner = p.rows - 1 - row;
        double mine = p.spectrum[row];
        double other = p.spectrum[partner];
        add(&p, row, row, recipe.rotated ? 0.64 * mine + 0.36 * other : mine);
        if (recipe.rotated && partner < row)
            add(&p, row, partner, 0.48 * (mine - other));
    }
    return sorted(p);
}

void problem_scale(problem *p, double factor)
{
    for (int64_t i = 0; i < p->count; i++)
        p->entries[i].value *= factor;
    for (int64_t row = 0; row < p->rows; row++)
        p->spectrum[row] *= factor;
}

void problem_destroy(problem *p)
{
    free(p->entries);
    free(p->spectrum);
}
