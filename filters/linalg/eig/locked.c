/* Keeps the locked pairs sorted, with values and residuals computed from their very vectors. */
#include "filters/linalg/eig/locked.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double FLOOR = 100 * DBL_EPSILON;
static const double MOST_ABOVE_TYPICAL = 1e7;

double eig_ordinary_norm(const eig_solver *solver)
{
    return fmin(solver->norm, MOST_ABOVE_TYPICAL * solver->facts.typical * fabs(solver->scale));
}

bool eig_has_huge_entries(const eig_solver *solver)
{
    return solver->facts.largest > MOST_ABOVE_TYPICAL * solver->facts.typical;
}

double eig_rounding(const eig_solver *solver)
{
    return FLOOR * eig_ordinary_norm(solver);
}

double eig_limit(const eig_solver *solver, double value, double magnitude)
{
    if (solver->options.absolute_tolerance > 0)
        return solver->options.absolute_tolerance * fabs(solver->scale);
    double limit = fmax(solver->options.tolerance * fabs(value), FLOOR * magnitude);
    return fabs(value) < eig_rounding(solver) ? fmax(limit, eig_rounding(solver)) : limit;
}

void eig_magnitudes(eig_solver *solver, weir_vectors *x, const eig_pair *pairs,
                    double magnitudes[WEIR_MAX_WIDTH])
{
    /* No magnitude exceeds the Frobenius norm. */
    double most =
        sqrt((double)solver->facts.nonzeros) * solver->facts.largest * fabs(solver->scale);
    bool decisive = false;
    for (int col = 0; col < weir_laf_width(x); col++) {
        decisive = decisive || (pairs[col].residual > eig_limit(solver, pairs[col].value, 0) &&
                                pairs[col].residual <= FLOOR * most);
    }
    if (!decisive)
        return;
    weir_vectors *product = weir_laf_spmm_absolute(solver->laf, fabs(solver->scale), x);
    eig_dots(solver, product, product, magnitudes);
    weir_stream_release(product);
    for (int col = 0; col < WEIR_MAX_WIDTH; col++)
        magnitudes[col] = sqrt(magnitudes[col]);
}

static void measure(eig_solver *solver, weir_vectors *x, eig_pair *pairs)
{
    int width = weir_laf_width(x);
    double dots[WEIR_MAX_WIDTH];
    weir_vectors *product = eig_multiply(solver, x);
    eig_dots(solver, x, product, dots);
    for (int col = 0; col < width; col++)
        pairs[col].value = dots[col];

    weir_vectors *residual = eig_residual(solver, x, product, pairs);
    weir_stream_release(product);
    eig_dots(solver, residual, residual, dots);
    weir_stream_release(residual);
    for (int col = 0; col < width; col++)
        pairs[col].residual = sqrt(dots[col]);

    double magnitudes[WEIR_MAX_WIDTH] = {0};
    eig_magnitudes(solver, x, pairs, magnitudes);
    for (int col = 0; col < width; col++)
        pairs[col].limit = eig_limit(solver, pairs[col].value, magnitudes[col]);
}

/* Multiplying by a selection copies the vectors exactly, so their residuals still hold. */
static void keep_lowest(eig_solver *solver)
{
    int64_t count = solver->locked.columns;
    int64_t kept = weir_min(count, solver->options.count);
    eig_pair *pairs = weir_duplicate(solver->pairs, weir_max(count, 1), sizeof *pairs);
    eig_dense selection = eig_dense_create(count, kept);
    bool unchanged = kept == count;
    for (int64_t i = 0; i < count; i++) {
        int64_t place = 0;
        for (int64_t j = 0; j < count; j++)
            place += j < i ? pairs[j].value <= pairs[i].value : pairs[j].value < pairs[i].value;
        unchanged = unchanged && place == i;
        if (place < kept) {
            *eig_at(selection, i, place) = 1;
            solver->pairs[place] = pairs[i];
        }
    }
    if (!unchanged) {
        eig_tall sorted = {0};
        eig_combine(solver, &solver->locked, selection, &sorted);
        eig_tall_clear(&solver->locked);
        solver->locked = sorted;
    }
    free(selection.data);
    free(pairs);
}

void eig_lock(eig_solver *solver, eig_tall *found)
{
    for (int i = 0; i < found->count; i++) {
        measure(solver, found->blocks[i], solver->pairs + solver->locked.columns);
        eig_tall_append(&solver->locked, weir_stream_retain(found->blocks[i]));
    }
    eig_tall_clear(found);
    keep_lowest(solver);
}

void eig_rayleigh_ritz(eig_solver *solver)
{
    eig_tall *span = &solver->locked;
    eig_dense projection = eig_dense_create(span->columns, span->columns);
    int64_t first = 0;
    for (int i = 0; i < span->count; i++) {
        int width = weir_laf_width(span->blocks[i]);
        weir_vectors *product = eig_multiply(solver, span->blocks[i]);
        weir_small *gram = weir_laf_gram(solver->laf, (weir_basis){span->blocks, i + 1}, product);
        weir_stream_release(product);
        eig_dense columns = eig_read(solver, gram, first + width, width);
        eig_dense_border(projection, first, columns);
        free(columns.data);
        first += width;
    }
    eig_ritz ritz = eig_ritz_solve(solver, projection);
    free(projection.data);
    eig_note_norm(solver, &ritz);

    eig_tall rotated = {0};
    int64_t kept = weir_min(span->columns, solver->options.count);
    eig_combine(solver, span, eig_corner(ritz.vectors, span->columns, kept), &rotated);
    eig_ritz_destroy(&ritz);
    eig_tall_clear(span);
    eig_lock(solver, &rotated);
}
