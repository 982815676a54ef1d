/* Lists the shapes that a solve could have, models the time of each, and takes the best. */
#include "filters/linalg/eig/plan.h"

#include <math.h>

enum {
    TYPICAL_DEGREE = 12,
    LOBPCG_WIDTH = 12,
    ALWAYS_DENSE_ROWS = 64,
};

static const int64_t BASES[] = {16, 24, 32, 48, 64, 96, 128, 192, 256, 384};

typedef struct chooser {
    weir_session *session;
    const weir_matrix_facts *facts;
    const weir_eig_options *options;
    eig_plan best; /* none while its width is 0 */
} chooser;

bool eig_free_choice(const weir_eig_options *options)
{
    return options->method == WEIR_EIG_AUTO && options->degree == 0;
}

int64_t eig_plan_most_kept(const eig_plan *plan)
{
    return plan->basis - 2 * (int64_t)plan->width;
}

int64_t eig_plan_kept(const eig_plan *plan)
{
    int64_t least = plan->batch + plan->width;
    return weir_min(weir_round_up(least + (plan->basis - least) * 3 / 10, plan->width),
                    eig_plan_most_kept(plan));
}

/* The pairs that one LOBPCG search converges; the other columns only speed it up. */
static int64_t lobpcg_batch(int width)
{
    return width - width / 4;
}

/* X, P and W with their products, the next X and P with theirs, the residuals and the diagonal. */
static int64_t lobpcg_columns(int width)
{
    return 11 * (int64_t)width + 1;
}

void eig_plan_switch_to_lobpcg(eig_plan *plan)
{
    plan->method = EIG_LOBPCG;
    plan->width = plan->demand.width;
    plan->basis = 3 * (int64_t)plan->width;
    plan->batch = weir_min(plan->batch, lobpcg_batch(plan->width));
}

double eig_dense_seconds(int64_t order)
{
    double size = (double)order;
    return 1e-7 * size * size + 5e-10 * size * size * size;
}

/* Sets what the plan needs, given the columns that its method holds beside the locked ones, usually
 * and at most. The peaks are brief, so the costs go by the usual number. */
static weir_laf_costs size_up(const chooser *c, eig_plan *plan, int64_t usual, int64_t most)
{
    int64_t count = c->options->count;
    int64_t polishing = lobpcg_columns(plan->width);
    int64_t sorting = count + plan->batch + 2 * (int64_t)plan->width;
    int64_t columns = count + weir_max(most, weir_max(polishing, sorting));
    plan->demand = (weir_laf_demand){plan->width, (int)weir_min(columns, INT32_MAX)};

    /* A projection, its eigenvectors and a copy in transit. LAF charges two more for LAPACK. */
    int64_t order = weir_min(weir_max(plan->basis, count + plan->batch), (int64_t)1 << 28);
    int64_t square = order * order * (int64_t)sizeof(double);
    plan->dense_bytes = 3 * square;
    plan->least_memory = 5 * square + weir_laf_least_memory(c->facts, plan->demand);

    weir_laf_demand held = {plan->width, (int)weir_min(count - plan->batch + usual, INT32_MAX)};
    weir_laf_costs costs = weir_laf_estimate(c->session, c->facts, held);
    plan->pass_seconds = costs.pass;
    return costs;
}

static bool fits(const chooser *c, const eig_plan *plan)
{
    return plan->width > 0 && plan->least_memory <= weir_budget_usable(c->session);
}

static void consider(chooser *c, eig_plan plan)
{
    bool better = fits(c, &c->best)
                      ? fits(c, &plan) && plan.seconds < c->best.seconds
                      : c->best.width == 0 || plan.least_memory < c->best.least_memory;
    if (better)
        c->best = plan;
}

/* The passes of unrestarted block Lanczos, as measured on nuclear and spin Hamiltonians. A narrow
 * block is more likely to be filled by a cluster, which costs another search. */
static double typical_passes(const chooser *c, const eig_plan *plan)
{
    double searches = (double)c->options->count / (double)plan->batch;
    double again = c->options->count > plan->width ? 1 + 1.4 / (plan->width * plan->width) : 1;
    return 45 * pow(1 + (double)plan->batch / plan->width, 0.68) * ceil(searches) * again;
}

static void consider_lanczos(chooser *c, int width, int64_t basis)
{
    int64_t count = c->options->count;
    eig_plan plan = {EIG_LANCZOS, width, weir_round_up(basis, width)};
    plan.batch = weir_min(count, (plan.basis - 3 * (int64_t)width) / 2);
    if (plan.batch < weir_min(count, width) || count + plan.basis + width > c->facts->rows)
        return;
    int64_t kept = eig_plan_kept(&plan);
    int64_t usual = plan.basis + 2 * (int64_t)width;
    weir_laf_costs costs = size_up(c, &plan, usual, usual + eig_plan_most_kept(&plan) + width);

    double cycle = (double)(plan.basis - kept) / width;
    double swept = (double)(plan.basis + kept + count - plan.batch + 8 * (int64_t)width);
    double restart = costs.column * (double)(plan.basis * kept) / width / 2;
    plan.step_seconds =
        costs.column * swept + 2 * costs.read + (restart + eig_dense_seconds(plan.basis)) / cycle;

    int degree = c->options->degree > 0 ? c->options->degree : TYPICAL_DEGREE;
    double plain = (costs.pass + plan.step_seconds) * (1 + 2 / cycle);
    double filtered = (costs.pass + plan.step_seconds / degree) * (1.5 + 1 / cycle);
    plan.filtered = c->options->degree > 0 ? degree > 1 : filtered < plain;
    plan.seconds = typical_passes(c, &plan) * (plan.filtered ? filtered : plain);
    consider(c, plan);
}

static void consider_lobpcg(chooser *c, int width)
{
    int64_t count = c->options->count;
    eig_plan plan = {EIG_LOBPCG, width, 3 * (int64_t)width, weir_min(count, lobpcg_batch(width))};
    if (count + plan.basis > c->facts->rows)
        return;
    weir_laf_costs costs = size_up(c, &plan, 7 * (int64_t)width, lobpcg_columns(width));
    double swept = (double)(30 * (int64_t)width + 3 * (count - plan.batch));
    plan.step_seconds = costs.column * swept + 4 * costs.read + eig_dense_seconds(plan.basis);
    double searches = ceil((double)count / (double)plan.batch);
    double steps = 100 + 300 / ((double)(width - plan.batch) + 0.5);
    plan.seconds = searches * steps * (costs.pass + plan.step_seconds);
    consider(c, plan);
}

static void consider_dense(chooser *c, int width)
{
    int64_t rows = c->facts->rows;
    eig_plan plan = {EIG_DENSE, (int)weir_min(width, rows), rows, c->options->count};
    weir_laf_costs costs = size_up(c, &plan, rows + width, rows + width);
    plan.step_seconds = costs.column * (double)rows + costs.read;
    plan.seconds =
        (double)rows / plan.width * (costs.pass + plan.step_seconds) + eig_dense_seconds(rows);
    consider(c, plan);
}

/* The survey may yet call for LOBPCG, which wants a wider block than Lanczos. Allowing for one is
 * free where all the data stays in memory anyway. */
static void allow_for_lobpcg(const chooser *c, eig_plan *plan)
{
    chooser other = {c->session, c->facts, c->options};
    consider_lobpcg(&other, LOBPCG_WIDTH);
    weir_laf_demand both = {(int)weir_max(plan->demand.width, LOBPCG_WIDTH),
                            (int)weir_max(plan->demand.columns, other.best.demand.columns)};
    double vectors = (double)c->facts->rows * both.columns * sizeof(double);
    double share =
        (vectors + (double)c->facts->stored_bytes) / weir_session_resources(c->session)->ranks;
    double needed = share + (double)(plan->least_memory + other.best.least_memory);
    if (other.best.width > 0 && 2 * needed <= (double)weir_budget_usable(c->session))
        plan->demand = both;
}

/* LOBPCG does well with a few columns more than it converges, so it takes widths in between. */
static bool offered(const weir_eig_options *options, int width)
{
    if (options->width > 0)
        return width == options->width;
    return (width & (width - 1)) == 0 ||
           (options->method == WEIR_EIG_LOBPCG && width == LOBPCG_WIDTH);
}

eig_plan eig_plan_choose(weir_session *session, const weir_matrix_facts *facts,
                         const weir_eig_options *options)
{
    chooser iterative = {session, facts, options};
    chooser dense = iterative;
    for (int width = 1; width <= WEIR_MAX_WIDTH; width++) {
        if (!offered(options, width))
            continue;
        consider_dense(&dense, width);
        if (options->method == WEIR_EIG_LOBPCG) {
            consider_lobpcg(&iterative, width);
            continue;
        }
        for (size_t i = 0; i < sizeof BASES / sizeof *BASES; i++)
            consider_lanczos(&iterative, width, BASES[i]);
    }

    if (iterative.best.width == 0)
        return dense.best;
    int64_t count = options->count;
    bool small = facts->rows <=
                 (eig_free_choice(options) ? weir_max(ALWAYS_DENSE_ROWS, 4 * count) : 2 * count);
    if (small && fits(&dense, &dense.best))
        return dense.best;
    if (eig_free_choice(options) && options->width == 0 && iterative.best.filtered)
        allow_for_lobpcg(&iterative, &iterative.best);
    return iterative.best;
}
