/* Three-term Lanczos on one random vector. Its Ritz values bound the spectrum, and as the nodes of
 * a Gauss quadrature their weights tell how many eigenvalues each one stands for. */
#include "filters/linalg/eig/survey.h"

#include "filters/linalg/eig/orthonormal.h"
#include "filters/linalg/eig/search.h"

#include <math.h>
#include <stdlib.h>

enum {
    FIRST_STEPS = 24,
    MORE_STEPS = 12,
    MOST_STEPS = 96,
    MOST_OUTLIERS = 16,
};

typedef struct recurrence {
    weir_vectors *previous, *current;
    eig_dense tridiagonal;
    int64_t steps;
    double diagonal, coupling; /* the latest of each */
} recurrence;

/* Shifting by the latest diagonal entry leaves so little to project that one sweep will do. */
static void advance(eig_solver *solver, recurrence *r)
{
    weir_vectors *w = weir_laf_spmm(solver->laf, solver->scale, r->current, -r->diagonal,
                                    -r->coupling, r->previous);
    weir_stream_release(r->previous);
    r->previous = r->current;

    eig_tall known = {0};
    eig_tall_share(&known, &solver->locked);
    eig_tall_append(&known, weir_stream_retain(r->previous));
    eig_split split = eig_orthonormalise(solver, &known, 0, w);
    if (solver->status == WEIR_OK) {
        r->diagonal += *eig_at(split.along, known.columns - 1, 0);
        r->coupling = *eig_at(split.across, 0, 0);
    }
    r->current = eig_split_block(&split);
    eig_tall_clear(&known);

    *eig_at(r->tridiagonal, r->steps, r->steps) = r->diagonal;
    *eig_at(r->tridiagonal, r->steps, r->steps + 1) = r->coupling;
    *eig_at(r->tridiagonal, r->steps + 1, r->steps) = r->coupling;
    r->steps++;
}

static double residual(const recurrence *r, const eig_ritz *ritz, int64_t node)
{
    return fabs(r->coupling * *eig_at(ritz->vectors, r->steps - 1, node));
}

/* About the number of eigenvalues that a node stands for. */
static double node_weight(const eig_solver *solver, const eig_ritz *ritz, int64_t node)
{
    double share = *eig_at(ritz->vectors, 0, node);
    return share * share * (double)(solver->facts.rows - solver->locked.columns);
}

/* Whether a few values far above the rest make up the spectrum's width. A filter would pay for all
 * of that width, but plain Lanczos is rid of them in a few steps. */
static bool has_far_outliers(const eig_solver *solver, const eig_ritz *ritz)
{
    int64_t last = ritz->vectors.cols - 1;
    int64_t body = last;
    double above = node_weight(solver, ritz, last);
    while (body > 0 && above < MOST_OUTLIERS)
        above += node_weight(solver, ritz, --body);
    return ritz->values[last] - ritz->values[0] > 1000 * (ritz->values[body] - ritz->values[0]);
}

/* The eigenvalues that a block would see at a node. One that has converged is a single value,
 * however heavy; a light one beside it is its ghost, which rounding has brought back. */
static double population(const eig_solver *solver, const recurrence *r, const eig_ritz *ritz,
                         int64_t node)
{
    double weight = node_weight(solver, ritz, node);
    if (weight < 1e-6)
        return 0;
    if (residual(r, ritz, node) < 1e-2 * (ritz->values[node + 1] - ritz->values[node]))
        return fmax(1, fmin(weight / 2, solver->plan.width));
    return fmax(1, weight);
}

/* Returns whether the steps so far resolve the wanted end. */
static bool estimate(eig_solver *solver, const recurrence *r, eig_spectrum *spectrum)
{
    eig_ritz ritz = eig_ritz_solve(solver, eig_corner(r->tridiagonal, r->steps, r->steps));
    eig_note_norm(solver, &ritz);
    const double *nodes = ritz.values;
    int64_t last = r->steps - 1;
    spectrum->lowest = nodes[0] - fmin(residual(r, &ritz, 0), (nodes[1] - nodes[0]) / 3);
    spectrum->highest = nodes[last] + residual(r, &ritz, last) + 0.005 * (nodes[last] - nodes[0]);

    /* About half of a node's eigenvalues lie below it. */
    double needed = 1.5 * (double)(eig_search_goal(solver) + solver->plan.width);
    double passed = 0;
    double below = 0;
    int64_t node = 0;
    spectrum->cut = spectrum->highest;
    for (; node < last; node++) {
        double here = population(solver, r, &ritz, node);
        double reached = passed + here / 2;
        if (reached >= needed) {
            double part = node > 0 ? log(reached / needed) / log(reached / fmax(below, 0.5)) : 0;
            spectrum->cut = nodes[node] - part * (nodes[node] - nodes[weir_max(node - 1, 0)]);
            break;
        }
        below = reached;
        passed += here;
    }
    /* A cut that is too low costs much more than one that is too high. Nodes closer than these
     * steps would normally resolve are an isolated cluster, which must stay below the cut whole. */
    double resolution = (nodes[last] - nodes[0]) / (double)(4 * r->steps * r->steps);
    spectrum->cut = spectrum->lowest + fmax(1.6 * (spectrum->cut - spectrum->lowest), resolution);
    bool lopsided = has_far_outliers(solver, &ritz);
    if (lopsided)
        *spectrum = (eig_spectrum){0};
    eig_ritz_destroy(&ritz);
    return node > 0 || lopsided;
}

eig_spectrum eig_survey(eig_solver *solver)
{
    eig_spectrum spectrum = {0};
    int64_t most = weir_min(MOST_STEPS, eig_passes_left(solver) / 4);
    if (most < FIRST_STEPS)
        return spectrum;

    recurrence r = {.current = eig_complete(solver, &solver->locked, NULL, 1),
                    .tridiagonal = eig_dense_create(most + 1, most + 1)};
    bool resolved = false;
    while (!resolved && r.current && r.steps < most) {
        advance(solver, &r);
        if (r.current && r.steps >= FIRST_STEPS && r.steps % MORE_STEPS == 0)
            resolved = estimate(solver, &r, &spectrum);
    }
    weir_stream_release(r.previous);
    weir_stream_release(r.current);
    free(r.tridiagonal.data);
    return spectrum;
}
