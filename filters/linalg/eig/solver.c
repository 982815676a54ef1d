/* The solver's life and its thin layer over LAF: lists of blocks, small matrices, and reads. */
#include "filters/linalg/eig/solver.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_PASSES = 200000,
    DEFAULT_PASSES_PER_PAIR = 10000,
    MOST_EXPONENT = 960, /* leaves the scale room for a filter's coefficients */
};

/* The work decides whether a GPU starts, and a GPU changes which plan is best. */
static weir_status settle_plan(eig_solver *solver)
{
    weir_session *session = solver->session;
    const weir_resources *resources = weir_session_resources(session);
    double seconds = eig_plan_choose(session, &solver->facts, &solver->options).seconds;
    weir_status status =
        weir_session_expect(session, seconds * resources->ranks * resources->threads);
    if (status != WEIR_OK)
        return status;
    eig_plan plan = eig_plan_choose(session, &solver->facts, &solver->options);
    status = weir_budget_charge(session, plan.dense_bytes, "the eigensolver's dense matrices");
    if (status == WEIR_OK)
        solver->plan = plan;
    return status;
}

eig_solver eig_solver_open(weir_session *session, weir_matrix *matrix,
                           const weir_eig_options *options)
{
    eig_solver solver = {session, .facts = *weir_matrix_describe(matrix), .options = *options,
                         .degree = 1};
    solver.status = settle_plan(&solver);
    if (solver.status != WEIR_OK) {
        weir_matrix_destroy(matrix);
        return solver;
    }
    solver.status = weir_laf_create(session, matrix, solver.plan.demand, &solver.laf);
    solver.pairs = weir_allocate(2 * (int64_t)options->count, sizeof(eig_pair));

    int exponent = 0;
    (void)frexp(solver.facts.largest, &exponent);
    exponent = (int)weir_clamp(exponent, -MOST_EXPONENT, MOST_EXPONENT);
    solver.scale = ldexp(options->largest ? -1 : 1, -exponent);
    solver.norm = solver.facts.largest * fabs(solver.scale);

    int64_t limit = options->max_passes;
    if (limit == 0)
        limit = DEFAULT_PASSES + DEFAULT_PASSES_PER_PAIR * (int64_t)options->count;
    /* Measuring takes up to two passes a block. */
    solver.pass_limit = limit - 2 * weir_divide_up(options->count, solver.plan.width);
    solver.pass_limit = weir_max(solver.pass_limit, 1);
    return solver;
}

weir_status eig_solver_close(eig_solver *solver)
{
    weir_stream_release(solver->diagonal);
    eig_tall_clear(&solver->locked);
    weir_laf_destroy(solver->laf);
    free(solver->pairs);
    weir_budget_refund(solver->session, solver->plan.dense_bytes);
    return solver->status;
}

eig_dense eig_dense_create(int64_t rows, int64_t cols)
{
    return (eig_dense){weir_allocate(weir_max(rows * cols, 1), sizeof(double)), rows, cols, cols};
}

eig_dense eig_dense_identity(int64_t rows, int64_t cols)
{
    eig_dense identity = eig_dense_create(rows, cols);
    for (int64_t i = 0; i < weir_min(rows, cols); i++)
        *eig_at(identity, i, i) = 1;
    return identity;
}

static eig_dense dense_copy(eig_dense from)
{
    eig_dense copy = eig_dense_create(from.rows, from.cols);
    for (int64_t row = 0; row < from.rows; row++)
        memcpy(eig_at(copy, row, 0), eig_at(from, row, 0), (size_t)from.cols * sizeof(double));
    return copy;
}

void eig_dense_border(eig_dense symmetric, int64_t first, eig_dense columns)
{
    for (int64_t row = 0; row < columns.rows; row++) {
        for (int64_t col = 0; col < columns.cols; col++) {
            *eig_at(symmetric, row, first + col) = *eig_at(columns, row, col);
            *eig_at(symmetric, first + col, row) = *eig_at(columns, row, col);
        }
    }
}

void eig_tall_append(eig_tall *tall, weir_vectors *block)
{
    if (!block)
        return;
    tall->blocks = weir_grow(tall->blocks, tall->count, sizeof(weir_vectors *));
    tall->blocks[tall->count++] = block;
    tall->columns += weir_laf_width(block);
}

void eig_tall_share(eig_tall *tall, const eig_tall *more)
{
    for (int i = 0; i < more->count; i++)
        eig_tall_append(tall, weir_stream_retain(more->blocks[i]));
}

void eig_tall_clear(eig_tall *tall)
{
    for (int i = 0; i < tall->count; i++)
        weir_stream_release(tall->blocks[i]);
    free(tall->blocks);
    *tall = (eig_tall){0};
}

weir_basis eig_tall_basis(const eig_tall *tall)
{
    return (weir_basis){tall->blocks, tall->count};
}

int64_t eig_passes_left(const eig_solver *solver)
{
    if (solver->status != WEIR_OK)
        return 0;
    return weir_max(solver->pass_limit - weir_laf_passes(solver->laf), 0);
}

weir_vectors *eig_multiply(eig_solver *solver, weir_vectors *x)
{
    return weir_laf_spmm(solver->laf, solver->scale, x, 0, 0, NULL);
}

weir_vectors *eig_random(eig_solver *solver, int64_t width)
{
    solver->seed++;
    return weir_laf_random(solver->laf, (int)width,
                           weir_hash(&solver->seed, sizeof solver->seed, 0));
}

weir_vectors *eig_diagonal(eig_solver *solver)
{
    if (!solver->diagonal) {
        weir_vectors *unscaled = weir_laf_diagonal(solver->laf);
        solver->diagonal = weir_laf_axpby(solver->laf, &solver->scale, unscaled, NULL, NULL);
        weir_stream_release(unscaled);
    }
    return solver->diagonal;
}

eig_dense eig_read(eig_solver *solver, weir_small *small, int64_t rows, int64_t cols)
{
    eig_dense values = eig_dense_create(rows, cols);
    if (solver->status == WEIR_OK)
        solver->status = weir_laf_read(solver->laf, small, values.data);
    weir_stream_release(small);
    return values;
}

void eig_dots(eig_solver *solver, weir_vectors *x, weir_vectors *y, double dots[WEIR_MAX_WIDTH])
{
    eig_dense row = eig_read(solver, weir_laf_dot(solver->laf, x, y), 1, WEIR_MAX_WIDTH);
    memcpy(dots, row.data, WEIR_MAX_WIDTH * sizeof(double));
    free(row.data);
}

weir_vectors *eig_residual(eig_solver *solver, weir_vectors *x, weir_vectors *product,
                           const eig_pair *pairs)
{
    double ones[WEIR_MAX_WIDTH] = {0};
    double shifts[WEIR_MAX_WIDTH] = {0};
    for (int col = 0; col < weir_laf_width(x); col++) {
        ones[col] = 1;
        shifts[col] = -pairs[col].value;
    }
    return weir_laf_axpby(solver->laf, ones, product, shifts, x);
}

weir_vectors *eig_combine_block(eig_solver *solver, const eig_tall *v, eig_dense c)
{
    if (solver->status != WEIR_OK)
        return NULL;
    eig_dense packed = dense_copy(c);
    weir_small *small = weir_laf_small(solver->laf, packed.data, (int)c.rows, (int)c.cols);
    weir_vectors *block = weir_laf_gemm(solver->laf, 1, eig_tall_basis(v), small, NULL);
    weir_stream_release(small);
    free(packed.data);
    return block;
}

void eig_combine(eig_solver *solver, const eig_tall *v, eig_dense c, eig_tall *result)
{
    for (int64_t first = 0; first < c.cols; first += solver->plan.width) {
        int64_t width = weir_min(solver->plan.width, c.cols - first);
        eig_dense part = {eig_at(c, 0, first), c.rows, width, c.stride};
        eig_tall_append(result, eig_combine_block(solver, v, part));
    }
}

eig_ritz eig_ritz_solve(eig_solver *solver, eig_dense symmetric)
{
    int64_t order = symmetric.rows;
    eig_ritz ritz = {dense_copy(symmetric), weir_allocate(weir_max(order, 1), sizeof(double))};
    if (solver->status == WEIR_OK && order == 0)
        solver->status = weir_laf_run(solver->laf); /* only a failed call leaves a basis empty */
    for (int64_t i = 0; i < order * order && solver->status == WEIR_OK; i++) {
        if (!isfinite(ritz.vectors.data[i]))
            solver->status = weir_fail(WEIR_BAD_INPUT,
                                       "products with the matrix overflow, as its entries reach "
                                       "%g; scale it down",
                                       solver->facts.largest);
    }
    if (solver->status == WEIR_OK && order > 0)
        solver->status = weir_laf_eigh(solver->laf, (int)order, ritz.vectors.data, ritz.values);
    return ritz;
}

void eig_ritz_destroy(eig_ritz *ritz)
{
    free(ritz->vectors.data);
    free(ritz->values);
    *ritz = (eig_ritz){0};
}

void eig_note_norm(eig_solver *solver, const eig_ritz *ritz)
{
    for (int64_t i = 0; i < ritz->vectors.cols; i++)
        solver->norm = fmax(solver->norm, fabs(ritz->values[i]));
}
