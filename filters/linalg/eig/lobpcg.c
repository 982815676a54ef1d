/* LOBPCG (Knyazev, 2001) on one block, with a Jacobi preconditioner. The basis [X P W] is kept
 * orthonormal, and P is chosen inside the small problem (Duersch, Shao, Yang and Gu, 2018), so
 * nothing breaks down near convergence. Converged columns stay in X but get no W or P. */
#include "filters/linalg/eig/lobpcg.h"

#include "filters/linalg/eig/locked.h"
#include "filters/linalg/eig/orthonormal.h"
#include "filters/linalg/eig/search.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    MOST_ORDER = 3 * WEIR_MAX_WIDTH,
    REFRESH_PERIOD = 32,
    LEAST_PATIENCE = 40,
};

typedef struct lobpcg {
    eig_solver *solver;
    const eig_tall *fixed; /* the basis stays orthogonal to these */
    int width;
    eig_tall basis;    /* X, then P and W where they exist */
    eig_tall products; /* B times each */
    eig_dense projection;

    eig_pair pairs[WEIR_MAX_WIDTH];
    double magnitudes[WEIR_MAX_WIDTH];
    weir_vectors *residual;

    bool plain; /* the preconditioner has been given up */
    int64_t iterations;
    int64_t last_progress;
    eig_pair best[WEIR_MAX_WIDTH];
} lobpcg;

static bool active(const lobpcg *l, int col)
{
    return !(l->pairs[col].residual <= l->pairs[col].limit);
}

/* Takes over `w`, and adds what is new in it to the basis. Returns whether anything was. */
static bool extend(lobpcg *l, weir_vectors *w)
{
    eig_solver *solver = l->solver;
    eig_tall known = {0};
    eig_tall_share(&known, l->fixed);
    eig_tall_share(&known, &l->basis);
    eig_split split = eig_orthonormalise(solver, &known, known.count, w);
    weir_vectors *block = eig_split_block(&split);
    if (l->basis.count == 0)
        block = eig_complete(solver, &known, block, l->width);
    eig_tall_clear(&known);
    if (!block)
        return false;

    int64_t first = l->basis.columns;
    weir_vectors *product = eig_multiply(solver, block);
    eig_tall_append(&l->basis, block);
    eig_tall_append(&l->products, product);
    weir_small *gram = weir_laf_gram(solver->laf, eig_tall_basis(&l->basis), product);
    eig_dense columns = eig_read(solver, gram, l->basis.columns, l->basis.columns - first);
    eig_dense_border(l->projection, first, columns);
    free(columns.data);
    return solver->status == WEIR_OK;
}

/* Makes `vector` a unit vector orthogonal to the first `count` rows of `others`, if it can. */
static bool orthonormalise_small(double *vector, eig_dense others, int64_t count)
{
    for (int sweep = 0; sweep < 2; sweep++) {
        double squares = 0;
        for (int64_t row = 0; row < count; row++) {
            double dot = 0;
            for (int64_t i = 0; i < others.cols; i++)
                dot += vector[i] * *eig_at(others, row, i);
            for (int64_t i = 0; i < others.cols; i++)
                vector[i] -= dot * *eig_at(others, row, i);
        }
        for (int64_t i = 0; i < others.cols; i++)
            squares += vector[i] * vector[i];
        if (squares <= (sweep == 0 ? DBL_MIN / DBL_EPSILON : 0.5))
            return false;
        for (int64_t i = 0; i < others.cols; i++)
            vector[i] /= sqrt(squares);
    }
    return true;
}

/* The steps that the active columns took out of the old X, as orthonormal rows of coefficients of
 * the Ritz vectors beyond the new X. */
static eig_dense directions(const lobpcg *l, eig_dense vectors)
{
    int64_t spare = vectors.cols - l->width;
    eig_dense steps = eig_dense_create(l->width, spare);
    steps.rows = 0;
    for (int col = 0; col < l->width; col++) {
        double *step = eig_at(steps, steps.rows, 0);
        for (int64_t i = 0; i < spare; i++) {
            step[i] = 0;
            for (int64_t row = l->width; row < vectors.rows; row++)
                step[i] += *eig_at(vectors, row, l->width + i) * *eig_at(vectors, row, col);
        }
        if (active(l, col) && steps.rows < spare && orthonormalise_small(step, steps, steps.rows))
            steps.rows++;
    }
    return steps;
}

static void replace(eig_solver *solver, eig_tall *tall, eig_dense x, eig_dense p)
{
    eig_tall fresh = {0};
    eig_combine(solver, tall, x, &fresh);
    eig_combine(solver, tall, p, &fresh);
    eig_tall_clear(tall);
    *tall = fresh;
}

/* Rayleigh-Ritz on the basis, which leaves the new X and P in it. */
static void contract(lobpcg *l)
{
    int64_t order = l->basis.columns;
    eig_ritz ritz = eig_ritz_solve(l->solver, eig_corner(l->projection, order, order));
    eig_note_norm(l->solver, &ritz);
    eig_dense steps = directions(l, ritz.vectors);
    eig_dense p = eig_dense_create(order, steps.rows);
    for (int64_t row = 0; row < order; row++) {
        for (int64_t col = 0; col < order; col++)
            *eig_at(l->projection, row, col) = row == col && row < l->width ? ritz.values[row] : 0;
    }
    for (int64_t col = 0; col < steps.rows; col++) {
        for (int64_t i = 0; i < steps.cols; i++) {
            double weight = *eig_at(steps, col, i);
            for (int64_t row = 0; row < order; row++)
                *eig_at(p, row, col) += weight * *eig_at(ritz.vectors, row, l->width + i);
            for (int64_t row = 0; row < steps.rows; row++)
                *eig_at(l->projection, l->width + row, l->width + col) +=
                    weight * *eig_at(steps, row, i) * ritz.values[l->width + i];
        }
    }
    replace(l->solver, &l->basis, eig_corner(ritz.vectors, order, l->width), p);
    replace(l->solver, &l->products, eig_corner(ritz.vectors, order, l->width), p);
    free(p.data);
    free(steps.data);
    eig_ritz_destroy(&ritz);
}

/* The products and the projection are updated, not computed, so rounding builds up in them. */
static void refresh(lobpcg *l)
{
    eig_tall old = l->basis;
    l->basis = (eig_tall){0};
    eig_tall_clear(&l->products);
    for (int i = 0; i < old.count; i++)
        extend(l, weir_stream_retain(old.blocks[i]));
    eig_tall_clear(&old);
}

/* Residuals leave out what lies along the fixed vectors: that is their error, and the final
 * Rayleigh-Ritz removes it. Returns false after a failure. */
static bool assess(lobpcg *l, double margin)
{
    eig_solver *solver = l->solver;
    if (solver->status == WEIR_OK && l->products.count == 0)
        solver->status = weir_laf_run(solver->laf);
    if (solver->status != WEIR_OK)
        return false;
    for (int col = 0; col < l->width; col++)
        l->pairs[col].value = *eig_at(l->projection, col, col);
    l->residual = eig_residual(solver, l->basis.blocks[0], l->products.blocks[0], l->pairs);
    if (l->fixed->count > 0)
        weir_stream_release(eig_project(solver, eig_tall_basis(l->fixed), &l->residual));

    double squares[WEIR_MAX_WIDTH];
    eig_dots(solver, l->residual, l->residual, squares);
    for (int col = 0; col < l->width; col++)
        l->pairs[col].residual = sqrt(squares[col]);
    if (l->iterations % REFRESH_PERIOD == 0)
        eig_magnitudes(solver, l->basis.blocks[0], l->pairs, l->magnitudes);
    for (int col = 0; col < l->width; col++) {
        double limit = margin * eig_limit(solver, l->pairs[col].value, l->magnitudes[col]);
        l->pairs[col].limit = fmax(limit, 2 * DBL_EPSILON * l->magnitudes[col]); /* within reach */
    }
    return solver->status == WEIR_OK;
}

/* Whether none of the first `count` pairs has improved for a long time. */
static bool stagnant(lobpcg *l, int64_t count)
{
    for (int col = 0; col < count; col++) {
        eig_pair pair = l->pairs[col];
        eig_pair *best = &l->best[col];
        bool smaller = pair.residual < best->residual / 2;
        bool lower = pair.value < best->value - 1e-12 * fabs(best->value) &&
                     pair.residual > eig_rounding(l->solver);
        if (l->iterations == 0 || smaller)
            best->residual = pair.residual;
        if (l->iterations == 0 || lower)
            best->value = pair.value;
        if (active(l, col) && (smaller || lower))
            l->last_progress = l->iterations;
    }
    int64_t idle = l->iterations - l->last_progress;

    /* Within a value of many copies, the preconditioner keeps bringing in rough ones, which only
     * their residuals tell from X. Bare residuals hold none. */
    bool settled = l->pairs[l->width - 1].value - l->pairs[0].value <= eig_rounding(l->solver) &&
                   l->pairs[0].residual < sqrt(DBL_EPSILON) * eig_ordinary_norm(l->solver);
    if (idle > LEAST_PATIENCE && settled && !l->plain) {
        l->plain = true;
        l->last_progress = l->iterations;
        return false;
    }
    return idle > LEAST_PATIENCE + l->iterations / 2;
}

/* The shift stays below the spectrum. One at each Ritz value would draw the iteration to the
 * nearest eigenvalue and not to the lowest. */
static weir_vectors *precondition(lobpcg *l)
{
    eig_solver *solver = l->solver;
    double lowest = l->pairs[0].value;
    if (solver->locked.columns > 0)
        lowest = fmin(lowest, solver->pairs[0].value);
    double spread =
        fmax(l->pairs[l->width - 1].value - lowest, DBL_EPSILON * eig_ordinary_norm(solver));

    double shifts[WEIR_MAX_WIDTH];
    double least[WEIR_MAX_WIDTH];
    double weights[WEIR_MAX_WIDTH];
    for (int col = 0; col < l->width; col++) {
        double distance = fmax(spread, l->pairs[col].residual);
        shifts[col] = lowest - distance;
        least[col] = distance;
        weights[col] = active(l, col) ? 1 : 0;
    }
    weir_vectors *scaled =
        l->plain ? weir_stream_retain(l->residual)
                 : weir_laf_jacobi(solver->laf, l->residual, eig_diagonal(solver), shifts, least);
    weir_vectors *w = weir_laf_axpby(solver->laf, weights, scaled, NULL, NULL);
    weir_stream_release(scaled);
    weir_stream_release(l->residual);
    l->residual = NULL;
    return w;
}

/* Returns false if the residuals give no new direction. */
static bool advance(lobpcg *l)
{
    if (!extend(l, precondition(l)))
        return false;
    contract(l);
    l->iterations++;
    if (l->iterations % REFRESH_PERIOD == 0 && eig_passes_left(l->solver) > REFRESH_PERIOD)
        refresh(l);
    return true;
}

/* Takes over `start`. */
static lobpcg lobpcg_create(eig_solver *solver, const eig_tall *fixed, weir_vectors *start)
{
    lobpcg l = {.solver = solver,
                .fixed = fixed,
                .width = weir_laf_width(start),
                .projection = eig_dense_create(MOST_ORDER, MOST_ORDER)};
    if (extend(&l, start))
        contract(&l);
    return l;
}

static void lobpcg_destroy(lobpcg *l)
{
    eig_tall_clear(&l->basis);
    eig_tall_clear(&l->products);
    weir_stream_release(l->residual);
    free(l->projection.data);
}

/* Where the wanted end is near zero, scaling by the diagonal saves a factor in steps that goes as
 * the square root of the norm over the small diagonal entries. */
bool eig_lobpcg_pays(eig_solver *solver, eig_spectrum spectrum)
{
    if (eig_has_huge_entries(solver) && spectrum.highest == 0 && !solver->options.largest)
        return true;
    if (!(fabs(spectrum.lowest) < 1e-3 * spectrum.highest))
        return false;
    double dearer = 1 + 3 * solver->plan.step_seconds / solver->plan.pass_seconds;
    double small = solver->norm / fmin(200 * dearer * dearer, 1e5);
    double shift = 0;
    weir_vectors *x = eig_random(solver, 1);
    weir_vectors *scaled = weir_laf_jacobi(solver->laf, x, eig_diagonal(solver), &shift, &small);
    double dots[WEIR_MAX_WIDTH];
    eig_dots(solver, x, scaled, dots);
    weir_stream_release(scaled);
    weir_stream_release(x);

    /* The mean of min(1, small / |entry|), as x has a mean square of a third. */
    double share = 3 * small * dots[0] / (double)solver->facts.rows;
    return share > 0.25;
}

/* A random vector's entries in rows with a huge diagonal would bury all else in rounding. Jacobi
 * steps on those rows take them down by the precision each time, and hardly touch a low mode. */
static weir_vectors *start_vectors(eig_solver *solver)
{
    weir_vectors *x = eig_random(solver, solver->plan.width);
    double shifts[WEIR_MAX_WIDTH] = {0};
    double least[WEIR_MAX_WIDTH];
    double ones[WEIR_MAX_WIDTH];
    double minus_ones[WEIR_MAX_WIDTH];
    for (int col = 0; col < WEIR_MAX_WIDTH; col++) {
        least[col] = eig_ordinary_norm(solver);
        ones[col] = 1;
        minus_ones[col] = -1;
    }
    int steps = eig_has_huge_entries(solver)
                    ? 2 + (int)(log(solver->norm / least[0]) / -log(DBL_EPSILON))
                    : 0;
    for (int step = 0; step < steps; step++) {
        weir_vectors *product = eig_multiply(solver, x);
        weir_vectors *change =
            weir_laf_jacobi(solver->laf, product, eig_diagonal(solver), shifts, least);
        weir_vectors *next = weir_laf_axpby(solver->laf, ones, x, minus_ones, change);
        weir_stream_release(product);
        weir_stream_release(change);
        weir_stream_release(x);
        x = next;
    }
    return x;
}

eig_tall eig_lobpcg_search(eig_solver *solver)
{
    lobpcg l = lobpcg_create(solver, &solver->locked, start_vectors(solver));
    eig_verdict verdict = {.certain = solver->certain};
    solver->wary_until = 0;
    while (assess(&l, 0.9)) {
        eig_search_tighten(solver, l.pairs, l.width, l.iterations);
        eig_search_show(solver, l.pairs, l.width);
        verdict = eig_search_judge(solver, l.pairs, l.width);
        if (verdict.done || eig_passes_left(solver) == 0)
            break;
        if (stagnant(&l, eig_search_goal(solver)) || !advance(&l)) {
            /* These pairs are as good as they get. Above rounding, nothing can build on them. */
            for (int col = 0; col < l.width; col++)
                l.pairs[col].limit = fmax(eig_limit(solver, l.pairs[col].value, l.magnitudes[col]),
                                          eig_rounding(solver));
            verdict = eig_search_judge(solver, l.pairs, l.width);
            solver->stalled = !verdict.done;
            if (solver->stalled)
                solver->pass_limit = 0;
            break;
        }
    }
    eig_dense x = eig_dense_identity(l.basis.columns, l.width);
    eig_tall found = eig_search_harvest(solver, verdict, &l.basis, x);
    free(x.data);
    lobpcg_destroy(&l);
    return found;
}

static bool any_active(const lobpcg *l)
{
    bool any = false;
    for (int col = 0; col < l->width; col++)
        any = any || active(l, col);
    return any;
}

void eig_lobpcg_polish(eig_solver *solver, int block)
{
    eig_tall others = {0};
    for (int i = 0; i < solver->locked.count; i++) {
        if (i != block)
            eig_tall_append(&others, weir_stream_retain(solver->locked.blocks[i]));
    }
    weir_vectors **x = &solver->locked.blocks[block];
    lobpcg l = lobpcg_create(solver, &others, weir_stream_retain(*x));
    bool moving = true;
    while (moving && assess(&l, 0.3))
        moving =
            any_active(&l) && eig_passes_left(solver) > 0 && !stagnant(&l, l.width) && advance(&l);
    if (solver->status == WEIR_OK) {
        weir_stream_release(*x);
        *x = weir_stream_retain(l.basis.blocks[0]);
    }
    lobpcg_destroy(&l);
    eig_tall_clear(&others);
}
