/* Searches until no eigenvalue can be missing, then refines the pairs that miss their limits. */
#include "filters/linalg/eig/drive.h"

#include "filters/linalg/eig/lanczos.h"
#include "filters/linalg/eig/lobpcg.h"
#include "filters/linalg/eig/locked.h"
#include "filters/linalg/eig/orthonormal.h"

#include <math.h>

enum {
    MOST_POLISHES = 3
};

/* Rayleigh-Ritz on the whole space. */
static void solve_dense(eig_solver *solver)
{
    int64_t rows = solver->facts.rows;
    for (int64_t first = 0; first < rows; first += solver->plan.width) {
        int width = (int)weir_min(solver->plan.width, rows - first);
        eig_tall_append(&solver->locked, weir_laf_unit(solver->laf, width, first));
    }
    eig_rayleigh_ritz(solver);
    solver->certain = solver->options.count;
}

static void search(eig_solver *solver)
{
    eig_spectrum spectrum = {0};
    if (solver->plan.method == EIG_LANCZOS && solver->plan.filtered)
        spectrum = eig_survey(solver);
    if (solver->locked.columns == 0 && eig_free_choice(&solver->options) &&
        eig_lobpcg_pays(solver, spectrum))
        eig_plan_switch_to_lobpcg(&solver->plan);
    eig_tall found = solver->plan.method == EIG_LOBPCG ? eig_lobpcg_search(solver)
                                                       : eig_lanczos_search(solver, spectrum);
    eig_lock(solver, &found);
}

/* A solve that ran out of passes still owes its caller orthonormal vectors. */
static void fill_up(eig_solver *solver)
{
    while (solver->locked.columns < solver->options.count && solver->status == WEIR_OK) {
        int64_t width =
            weir_min(solver->plan.width, solver->options.count - solver->locked.columns);
        eig_tall filler = {0};
        eig_tall_append(&filler, eig_complete(solver, &solver->locked, NULL, width));
        eig_lock(solver, &filler);
    }
}

static bool all_converged(const eig_pair *pairs, int64_t count)
{
    bool all = true;
    for (int64_t i = 0; i < count; i++)
        all = all && pairs[i].residual <= pairs[i].limit;
    return all;
}

static bool worth_refining(const eig_solver *solver)
{
    return eig_passes_left(solver) > 2 * (int64_t)solver->locked.count &&
           !all_converged(solver->pairs, solver->locked.columns);
}

/* A true residual can exceed a search's estimate for two reasons. The error of vectors locked
 * earlier leaks in, which Rayleigh-Ritz on all of them undoes. And a long recurrence leaves
 * rounding noise from all over the spectrum, which a few steps of LOBPCG smooth out. */
static void refine(eig_solver *solver)
{
    if (worth_refining(solver))
        eig_rayleigh_ritz(solver);
    for (int round = 0; round < MOST_POLISHES && worth_refining(solver); round++) {
        const eig_pair *pairs = solver->pairs;
        solver->pass_limit -= solver->locked.count;
        for (int block = 0; block < solver->locked.count; block++) {
            int width = weir_laf_width(solver->locked.blocks[block]);
            if (!all_converged(pairs, width) && eig_passes_left(solver) > 0)
                eig_lobpcg_polish(solver, block);
            pairs += width;
        }
        eig_rayleigh_ritz(solver);
    }
}

void eig_drive(eig_solver *solver)
{
    weir_progress_set(solver->session, (weir_phase){"solving", NULL, 0, solver->options.count});
    if (solver->plan.method == EIG_DENSE)
        solve_dense(solver);
    while (solver->certain < solver->options.count && eig_passes_left(solver) > 0)
        search(solver);
    weir_progress_set(solver->session, (weir_phase){"refining"});
    fill_up(solver);
    refine(solver);
    if (solver->status == WEIR_OK)
        solver->status = weir_laf_run(solver->laf);
    weir_progress_set(solver->session, (weir_phase){0});
}
