/* The eigensolver's public face: checks the options and the budget, and reports the result. */
#include "filters/linalg/eig/drive.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    STORE_VERSION = 1
};

struct weir_eig_vectors {
    weir_laf *laf;
    eig_tall columns;
    int64_t rows;
};

static weir_status check_options(const weir_matrix_facts *facts, const weir_eig_options *options)
{
    if (options->count < 1 || options->count > facts->rows)
        return weir_fail(WEIR_BAD_INPUT,
                         "cannot find %d eigenvalues of a %" PRId64 " x %" PRId64
                         " matrix; ask for 1 to %" PRId64,
                         options->count, facts->rows, facts->rows, facts->rows);
    if (!(options->absolute_tolerance >= 0 && isfinite(options->absolute_tolerance)))
        return weir_fail(WEIR_BAD_INPUT, "the absolute tolerance is %g; give a positive number",
                         options->absolute_tolerance);
    if (!(options->tolerance >= 0 && options->tolerance < 1))
        return weir_fail(WEIR_BAD_INPUT, "the tolerance is %g; give a number from 0 to below 1",
                         options->tolerance);
    if (options->width < 0 || options->width > WEIR_MAX_WIDTH)
        return weir_fail(WEIR_BAD_INPUT, "the block width is %d; give 1 to %d", options->width,
                         WEIR_MAX_WIDTH);
    if (options->degree < 0)
        return weir_fail(WEIR_BAD_INPUT, "the filter degree is %d; give 1 or more",
                         options->degree);
    if (options->degree > 1 && options->method == WEIR_EIG_LOBPCG)
        return weir_fail(WEIR_BAD_INPUT,
                         "LOBPCG has no filter degree; leave it out, or use Lanczos");
    if (options->max_passes < 0)
        return weir_fail(WEIR_BAD_INPUT, "the pass limit is %" PRId64 "; give 1 or more",
                         options->max_passes);
    return WEIR_OK;
}

static weir_status require(weir_session *session, const weir_matrix_facts *facts,
                           const weir_eig_options *options, int64_t opening_bytes)
{
    weir_status status = check_options(facts, options);
    if (status != WEIR_OK)
        return status;
    int64_t solving_bytes = eig_plan_choose(session, facts, options).least_memory;
    return weir_budget_require(session, weir_max(opening_bytes, solving_bytes),
                               "this eigenproblem");
}

weir_status weir_eig_check(weir_session *session, const weir_matrix_facts *facts,
                           const weir_eig_options *options)
{
    return require(session, facts, options, facts->least_memory);
}

/* Moves the solver's LAF and vectors into the result. */
static weir_eig_result *report(eig_solver *solver)
{
    static const char *const names[] = {
        [EIG_LANCZOS] = "lanczos", [EIG_LOBPCG] = "lobpcg", [EIG_DENSE] = "dense"};
    int count = solver->options.count;
    struct weir_eig_vectors vectors = {solver->laf, solver->locked, solver->facts.rows};
    weir_eig_result result = {
        .count = count,
        .values = weir_allocate(count, sizeof(double)),
        .residuals = weir_allocate(count, sizeof(double)),
        .pair_converged = weir_allocate(count, sizeof(bool)),
        .converged = true,
        .method = names[solver->plan.method],
        .width = solver->plan.width,
        .degree = solver->degree,
        .passes = weir_laf_passes(solver->laf),
        .vectors = weir_duplicate(&vectors, 1, sizeof vectors),
    };
    for (int i = 0; i < count; i++) {
        eig_pair pair = solver->pairs[i];
        result.values[i] = pair.value / solver->scale + 0.0; /* never a negative zero */
        result.residuals[i] = pair.residual / fabs(solver->scale);
        result.pair_converged[i] =
            i < solver->certain && pair.residual <= pair.limit && isfinite(result.values[i]);
        result.converged = result.converged && result.pair_converged[i];
    }
    result.stalled =
        !result.converged &&
        (solver->stalled || eig_passes_left(solver) > 2 * (int64_t)solver->locked.count);
    solver->laf = NULL;
    solver->locked = (eig_tall){0};
    return weir_duplicate(&result, 1, sizeof result);
}

weir_status weir_eig_solve(weir_session *session, weir_matrix *matrix,
                           const weir_eig_options *options, weir_eig_result **result)
{
    *result = NULL;
    double start = weir_now();
    weir_status status = require(session, weir_matrix_describe(matrix), options, 0);
    if (status != WEIR_OK) {
        weir_matrix_destroy(matrix);
        return status;
    }

    eig_solver solver = eig_solver_open(session, matrix, options);
    double loaded = weir_now();
    if (solver.status == WEIR_OK)
        eig_drive(&solver);
    if (solver.status == WEIR_OK) {
        *result = report(&solver);
        (*result)->load_seconds = loaded - start;
        (*result)->solve_seconds = weir_now() - loaded;
    }
    return eig_solver_close(&solver);
}

weir_status weir_eig_write(const weir_eig_result *result, weir_output *output)
{
    const struct weir_eig_vectors *vectors = result->vectors;
    uint8_t *converged = weir_allocate(result->count, 1);
    for (int i = 0; i < result->count; i++)
        converged[i] = result->pair_converged[i];
    weir_dataset datasets[] = {
        {"eigenvectors", WEIR_F64, vectors->rows, result->count},
        {"eigenvalues", WEIR_F64, result->count, 0, result->values},
        {"residuals", WEIR_F64, result->count, 0, result->residuals},
        {"converged", WEIR_U8, result->count, 0, converged},
    };
    weir_status status = weir_store_lay_out(output, "eigenpairs", STORE_VERSION, datasets,
                                            sizeof datasets / sizeof *datasets);
    free(converged);
    if (status != WEIR_OK)
        return status;
    return weir_laf_write(vectors->laf, eig_tall_basis(&vectors->columns), output,
                          datasets[0].offset);
}

void weir_eig_result_destroy(weir_eig_result *result)
{
    if (!result)
        return;
    eig_tall_clear(&result->vectors->columns);
    weir_laf_destroy(result->vectors->laf);
    free(result->vectors);
    free(result->values);
    free(result->residuals);
    free(result->pair_converged);
    free(result);
}
