/* Decides when a search is over and how much of the result it has made certain.
 *
 * A search with blocks of b vectors sees at most b copies of a value. So it vouches for the
 * spectrum up to its first cluster of b, and what lies beyond is left to the next search. */
#include "filters/linalg/eig/search.h"

#include "filters/linalg/eig/locked.h"

#include <math.h>

/* A converged vector can be a blend of values this many residuals apart, if the random start held
 * that much less of one of them. */
static const double BLEND = 1000;

enum {
    WARY_STEPS = 4
};

int64_t eig_search_goal(const eig_solver *solver)
{
    return weir_min(solver->plan.batch, solver->options.count - solver->certain);
}

/* How many of the ascending pairs `pair` would not displace. */
static int64_t count_up_to(const eig_pair *pairs, int64_t count, eig_pair pair)
{
    int64_t below = 0;
    while (below < count && pairs[below].value <= pair.value + pair.limit)
        below++;
    return below;
}

static int64_t locked_up_to(const eig_solver *solver, eig_pair pair)
{
    return count_up_to(solver->pairs, solver->locked.columns, pair);
}

/* The first pair of the first cluster that fills the block, or `count`. */
static int64_t first_crowded(const eig_solver *solver, const eig_pair *pairs, int64_t count)
{
    int64_t first = 0;
    for (int64_t i = 0; i < count; i++) {
        if (i > 0) {
            double blur = BLEND * fmax(pairs[i - 1].residual, pairs[i].residual);
            if (pairs[i].value - pairs[i - 1].value > blur + pairs[i].limit + eig_rounding(solver))
                first = i;
        }
        if (i - first + 1 >= solver->plan.width)
            return first;
    }
    return count;
}

/* Whether a Ritz pair above `bar` shows that nothing is left below it. Its vector holds at most
 * residual / distance of any such eigenvector, where the random start held about 1 / sqrt(n), and
 * iterating only favours the lower values. */
static bool clears(const eig_solver *solver, eig_pair pair, double bar)
{
    double start_share = 1 / sqrt((double)solver->facts.rows);
    return pair.residual <= fmax(pair.limit, (pair.value - bar) * start_share / BLEND);
}

/* Beside a value with m copies, a lone eigenvector is only 1 / sqrt(m) of a random start, so a
 * blend of the two passes for converged however far below the lone value is. When copies fill the
 * block, m may be anything up to n. Values that are close but distinct could never meet a limit
 * that much lower, so it holds only for half as many steps again. */
void eig_search_tighten(eig_solver *solver, eig_pair *pairs, int64_t count, int64_t steps)
{
    for (int64_t first = 0, end = 0; first < count && pairs[first].residual <= pairs[first].limit;
         first = end) {
        while (end < count && pairs[end].value - pairs[first].value <= pairs[first].limit)
            end++;
        if (end - first < solver->plan.width)
            continue;
        if (solver->wary_until == 0)
            solver->wary_until = steps + steps / 2 + WARY_STEPS;
        for (int64_t i = first; i < end && steps < solver->wary_until; i++) {
            double strict = pairs[i].limit / sqrt((double)solver->facts.rows);
            pairs[i].limit = fmin(pairs[i].limit, fmax(strict, eig_rounding(solver)));
        }
    }
}

eig_verdict eig_search_judge(const eig_solver *solver, const eig_pair *pairs, int64_t count)
{
    int64_t wanted = solver->options.count;
    eig_verdict verdict = {.certain = solver->certain};
    int64_t reach = 0;
    bool beyond = false; /* the next pair falls outside the result */
    while (verdict.take < count && !verdict.done) {
        eig_pair pair = pairs[verdict.take];
        int64_t place = locked_up_to(solver, pair) + verdict.take;
        beyond = place >= wanted;
        if (beyond || !(pair.residual <= pair.limit))
            break;
        verdict.take++;
        reach = place + 1;
        verdict.done = reach == wanted || verdict.take == eig_search_goal(solver);
    }

    int64_t crowded = first_crowded(solver, pairs, verdict.take);
    if (crowded < verdict.take) {
        reach =
            locked_up_to(solver, pairs[crowded]) + count_up_to(pairs, verdict.take, pairs[crowded]);
        verdict.done = verdict.done || beyond;
    } else if (beyond && clears(solver, pairs[verdict.take],
                                solver->pairs[wanted - verdict.take - 1].value)) {
        reach = wanted;
        verdict.done = true;
    }
    verdict.certain = weir_clamp(reach, solver->certain, wanted);
    return verdict;
}

/* Counts the digits that the worst residual has gained, from the matrix's norm down to its limit.
 * With LOBPCG they grow about as the time does, and with Lanczos about as its square. */
void eig_search_show(eig_solver *solver, const eig_pair *pairs, int64_t count)
{
    int64_t goal = eig_search_goal(solver);
    double least = count < goal ? 0 : 1;
    for (int64_t i = 0; i < weir_min(goal, count); i++)
        if (pairs[i].residual > pairs[i].limit)
            least = fmin(least, fmax(log(solver->norm / pairs[i].residual) /
                                         log(solver->norm / pairs[i].limit),
                                     0));
    if (solver->plan.method == EIG_LANCZOS)
        least = sqrt(least);
    solver->progress = fmax(solver->progress, (double)solver->certain + least * (double)goal);
    weir_progress_set(solver->session,
                      (weir_phase){"solving", NULL, solver->progress, solver->options.count});
}

eig_tall eig_search_harvest(eig_solver *solver, eig_verdict verdict, const eig_tall *v, eig_dense c)
{
    bool last = !verdict.done && eig_passes_left(solver) == 0;
    int64_t room =
        weir_max(eig_search_goal(solver), solver->options.count - solver->locked.columns);
    c.cols = last ? weir_min(c.cols, room) : verdict.take;
    solver->certain = verdict.certain;
    eig_tall found = {0};
    eig_combine(solver, v, c, &found);
    return found;
}
