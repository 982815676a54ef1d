/* Thick-restart block Lanczos (Wu and Simon, 2000) with full reorthogonalisation, on a Chebyshev
 * polynomial F of the matrix (Fang and Saad, 2012).
 *
 * F V = V projection + next coupling E', where E picks V's last block. When the Ritz values show
 * that F was built on wrong estimates, the search starts again with a better one. */
#include "filters/linalg/eig/lanczos.h"

#include "filters/linalg/eig/chebyshev.h"
#include "filters/linalg/eig/locked.h"
#include "filters/linalg/eig/orthonormal.h"
#include "filters/linalg/eig/search.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PATIENCE = 12,   /* steps in which a value below the cut must show itself */
    MOST_FILTERS = 8 /* after which the search goes without */
};

static const double DROWNING = 1e5; /* a size of F beside which the wanted values lose accuracy */

typedef struct lanczos {
    eig_solver *solver;
    eig_filter filter;
    eig_tall basis;
    weir_vectors *next;
    eig_dense projection;
    double coupling[WEIR_MAX_WIDTH][WEIR_MAX_WIDTH];
    int coupled; /* trailing blocks of the basis on which F next has large components */
    int64_t steps;
    bool overflowed;

    eig_ritz ritz;   /* of F, from the latest check */
    eig_pair *pairs; /* what they say of B */
    eig_verdict verdict;
} lanczos;

static void step(lanczos *l)
{
    eig_solver *solver = l->solver;
    int64_t first = l->basis.columns;
    weir_vectors *w = eig_filter_apply(solver, &l->filter, l->next);
    eig_tall_append(&l->basis, l->next);

    eig_tall known = {0};
    eig_tall_share(&known, &solver->locked);
    eig_tall_share(&known, &l->basis);
    eig_split split =
        eig_orthonormalise(solver, &known, (int)weir_min(l->coupled + 1, known.count), w);
    eig_dense columns = split.along;
    columns.data = eig_at(columns, solver->locked.columns, 0);
    columns.rows = l->basis.columns;
    eig_dense_border(l->projection, first, columns);
    for (int64_t col = 0; col < columns.cols; col++) {
        l->overflowed = l->overflowed || !(fabs(*eig_at(columns, first + col, col)) < 1e100);
        for (int64_t row = 0; row < columns.cols; row++)
            l->coupling[row][col] = *eig_at(split.across, row, col);
    }

    /* Where the Krylov space has run out, it goes on from random vectors, with no coupling. */
    l->next = eig_complete(solver, &known, eig_split_block(&split), solver->plan.width);
    eig_tall_clear(&known);
    l->coupled = 1;
    l->steps++;
}

static double ritz_residual(const lanczos *l, int64_t index)
{
    int width = l->solver->plan.width;
    double squares = 0;
    for (int row = 0; row < width; row++) {
        double sum = 0;
        for (int col = 0; col < width; col++)
            sum += l->coupling[row][col] *
                   *eig_at(l->ritz.vectors, l->basis.columns - width + col, index);
        squares += sum * sum;
    }
    return sqrt(squares);
}

static void check(lanczos *l)
{
    eig_solver *solver = l->solver;
    int64_t order = l->basis.columns;
    eig_ritz_destroy(&l->ritz);
    l->ritz = eig_ritz_solve(solver, eig_corner(l->projection, order, order));
    if (l->filter.degree == 1)
        eig_note_norm(solver, &l->ritz);
    for (int64_t i = 0; i < order; i++) {
        eig_pair pair = eig_filter_invert(&l->filter, l->ritz.values[i], ritz_residual(l, i));
        /* The estimates go on falling below rounding, but the true residuals do not. */
        pair.limit = fmax(0.9 * eig_limit(solver, pair.value, 0), 4 * DBL_EPSILON * solver->norm);
        l->pairs[i] = pair;
    }
    eig_search_tighten(solver, l->pairs, order, l->steps);
    eig_search_show(solver, l->pairs, order);
    l->verdict = eig_search_judge(solver, l->pairs, order);
}

/* A cycle gains about its steps times the root of the gap to the first value dropped (Stathopoulos,
 * Saad and Wu, 1998). Keeping more than usual pays where that would cut through a cluster. */
static int64_t choose_kept(const lanczos *l)
{
    const eig_plan *plan = &l->solver->plan;
    double awaited = l->ritz.values[l->verdict.take];
    int64_t usual = eig_plan_kept(plan);
    int64_t best = usual;
    double best_gain = 0;
    for (int64_t kept = usual; kept <= eig_plan_most_kept(plan); kept += plan->width) {
        double gain = (double)(plan->basis - kept) * sqrt(l->ritz.values[kept] - awaited);
        if (gain > 2 * best_gain) {
            best = kept;
            best_gain = gain;
        }
    }
    return best;
}

static void restart(lanczos *l)
{
    int64_t kept = choose_kept(l);
    eig_tall ritz_vectors = {0};
    eig_combine(l->solver, &l->basis, eig_corner(l->ritz.vectors, l->basis.columns, kept),
                &ritz_vectors);
    eig_tall_clear(&l->basis);
    l->basis = ritz_vectors;
    l->coupled = l->basis.count;
    memset(l->projection.data, 0,
           (size_t)(l->projection.rows * l->projection.cols) * sizeof(double));
    for (int64_t i = 0; i < kept; i++)
        *eig_at(l->projection, i, i) = l->ritz.values[i];
}

/* Whether the pair that the search waits for is too near the cut for F to set it apart. */
static bool starved(const lanczos *l)
{
    return l->filter.degree > 1 &&
           l->steps >= PATIENCE + 2 * l->verdict.take / l->solver->plan.width &&
           l->verdict.take < l->basis.columns && l->ritz.values[l->verdict.take] > -1.1;
}

/* Whether a much steeper filter is possible, and early enough to repay a new start. */
static bool too_gentle(const lanczos *l, eig_spectrum *better)
{
    int64_t goal = eig_search_goal(l->solver);
    int64_t guard = choose_kept(l);
    if (!l->solver->plan.filtered || isinf(l->pairs[guard].residual))
        return false;
    eig_pair last = l->pairs[goal - 1];
    better->lowest = l->pairs[0].value;
    better->cut = l->pairs[guard].value;
    return last.residual > sqrt(last.limit * l->solver->norm) &&
           eig_passes_left(l->solver) > 8 * l->steps * l->filter.degree &&
           eig_filter_design(l->solver, *better).degree > 3 * l->filter.degree;
}

/* Returns whether the search should start again, and with which estimates. */
static bool misjudged(const lanczos *l, eig_spectrum *better)
{
    *better = l->filter.spectrum;
    bool filtered = l->filter.degree > 1;
    double top = l->ritz.values[l->basis.columns - 1];
    if (filtered && top > DROWNING) {
        better->highest = eig_filter_overshoot(&l->filter, top);
        better->highest += 0.1 * (better->highest - better->lowest);
        return true;
    }
    if (filtered && l->ritz.values[0] < -DROWNING) {
        better->lowest = l->pairs[0].value;
        return true;
    }
    if (l->verdict.done)
        return false;
    if (starved(l)) {
        better->cut += 3 * (better->cut - better->lowest);
        return l->verdict.take == 0;
    }
    return l->basis.columns == l->solver->plan.basis && too_gentle(l, better);
}

/* An even F takes values above the interval to the wanted end too. Only B can tell them apart. */
static bool holds_impostor(lanczos *l, eig_spectrum *better)
{
    eig_tall taken = {0};
    eig_dense c = eig_corner(l->ritz.vectors, l->basis.columns, l->verdict.take);
    eig_combine(l->solver, &l->basis, c, &taken);
    double highest = -INFINITY;
    for (int i = 0; i < taken.count; i++) {
        double values[WEIR_MAX_WIDTH];
        weir_vectors *product = eig_multiply(l->solver, taken.blocks[i]);
        eig_dots(l->solver, taken.blocks[i], product, values);
        weir_stream_release(product);
        for (int col = 0; col < weir_laf_width(taken.blocks[i]); col++)
            highest = fmax(highest, values[col]);
    }
    eig_tall_clear(&taken);
    *better = l->filter.spectrum;
    better->highest = fmax(better->highest, highest) + 0.1 * (better->highest - better->lowest);
    return highest > l->filter.spectrum.cut;
}

/* Returns false if the filter has to be replaced by one for the `better` spectrum. */
static bool iterate(lanczos *l, eig_spectrum *better)
{
    eig_solver *solver = l->solver;
    const eig_plan *plan = &solver->plan;
    double unchecked_seconds = 0;
    for (;;) {
        step(l);
        if (solver->status != WEIR_OK)
            return true;
        if (l->overflowed && l->filter.degree > 1) {
            *better = (eig_spectrum){0};
            return false;
        }
        if (eig_passes_left(solver) < l->filter.degree)
            solver->pass_limit = 0;
        bool spent = eig_passes_left(solver) == 0;
        bool full = l->basis.columns == plan->basis;
        unchecked_seconds += l->filter.degree * plan->pass_seconds + plan->step_seconds;
        if (!spent && !full && unchecked_seconds < 10 * eig_dense_seconds(l->basis.columns))
            continue;

        unchecked_seconds = 0;
        check(l);
        if (!spent && misjudged(l, better))
            return false;
        if (spent || l->verdict.done || starved(l))
            return l->filter.degree % 2 == 1 || !holds_impostor(l, better);
        if (full)
            restart(l);
    }
}

eig_tall eig_lanczos_search(eig_solver *solver, eig_spectrum spectrum)
{
    eig_tall found = {0};
    bool finished = false;
    for (int filters = 0; !finished && eig_passes_left(solver) > 0; filters++) {
        lanczos l = {
            .solver = solver,
            .filter =
                eig_filter_design(solver, filters < MOST_FILTERS ? spectrum : (eig_spectrum){0}),
            .next = eig_complete(solver, &solver->locked, NULL, solver->plan.width),
            .projection = eig_dense_create(solver->plan.basis, solver->plan.basis),
            .pairs = weir_allocate(solver->plan.basis, sizeof(eig_pair)),
        };
        solver->wary_until = 0;
        finished = iterate(&l, &spectrum);
        weir_stream_release(l.next);
        if (finished) {
            solver->degree = (int)weir_max(solver->degree, l.filter.degree);
            found = eig_search_harvest(solver, l.verdict, &l.basis, l.ritz.vectors);
        }
        eig_tall_clear(&l.basis);
        eig_ritz_destroy(&l.ritz);
        free(l.projection.data);
        free(l.pairs);
    }
    return found;
}
