/* A LAF's life, and its calls on the sparse matrix and blocks of vectors. Each records one filter
 * in the graph; reading a result runs the graph. */
#include "filters/linalg/laf_state.h"

#include <weir/dense.h>

#include <math.h>
#include <stdlib.h>

/* A plan lists all its tasks, so a long recurrence over many blocks is run in parts. */
enum {
    MOST_TASKS_PER_RANK = 8192
};

static weir_status check_demand(weir_laf_demand demand)
{
    if (demand.width < 1 || demand.width > WEIR_MAX_WIDTH || demand.columns < demand.width)
        return weir_fail(WEIR_BAD_INPUT,
                         "LAF needs a width of 1 to %d, and at least as many columns",
                         WEIR_MAX_WIDTH);
    return WEIR_OK;
}

static weir_laf *new_laf(weir_session *session)
{
    weir_laf *laf = weir_allocate(1, sizeof *laf);
    laf->session = session;
    laf->graph = weir_graph_create(session);
    return laf;
}

static weir_status load_matrix(weir_laf *laf, weir_matrix *matrix, weir_laf_demand demand)
{
    struct tile_choice choice;
    laf->partition = partition_create(laf->session, matrix, demand, &choice);
    weir_status status =
        weir_matrix_group(matrix, laf->partition.bytes, choice.chosen, choice.first, &laf->tiles);
    free(choice.chosen);
    free(choice.first);
    char *name = weir_format("%s", weir_matrix_name(matrix));
    weir_matrix_destroy(matrix);

    if (status == WEIR_OK) {
        struct index_params params = {&laf->partition, name};
        weir_graph_add(laf->graph, &index_filter, &params, &laf->tiles, 1, &laf->directories);
        /* Where the matrix will stay on the GPU, its upload overlaps this first read. */
        const weir_resources *resources = weir_session_resources(laf->session);
        if (weir_layout_rows(laf->partition.bytes) / resources->ranks < resources->gpu_memory)
            weir_graph_add(laf->graph, &preload_filter, NULL,
                           (weir_stream *[]){laf->tiles, laf->directories}, 2, NULL);
        status = weir_graph_run(laf->graph);
    }
    free(name);
    return status;
}

weir_status weir_laf_create(weir_session *session, weir_matrix *matrix, weir_laf_demand demand,
                            weir_laf **made)
{
    *made = NULL;
    weir_status status = check_demand(demand);
    if (status == WEIR_OK)
        status = weir_budget_require(session,
                                     weir_laf_least_memory(weir_matrix_describe(matrix), demand),
                                     "this matrix and its vectors");
    if (status != WEIR_OK) {
        weir_matrix_destroy(matrix);
        return status;
    }
    weir_laf *laf = new_laf(session);
    laf->pass_core_seconds = product_core_seconds(weir_matrix_describe(matrix), demand.width);
    status = load_matrix(laf, matrix, demand);
    if (status == WEIR_OK)
        *made = laf;
    else
        weir_laf_destroy(laf);
    return status;
}

weir_status weir_laf_create_dense(weir_session *session, int64_t rows, weir_laf_demand demand,
                                  weir_laf **made)
{
    *made = NULL;
    if (rows < 0)
        return weir_fail(WEIR_BAD_INPUT, "LAF needs 0 or more rows");
    int64_t panel_rows = 1;
    weir_status status = rows > 0 ? check_demand(demand) : WEIR_OK;
    if (status == WEIR_OK && rows > 0)
        status = choose_lone_panels(session, rows, demand, &panel_rows);
    if (status == WEIR_OK) {
        *made = new_laf(session);
        (*made)->partition.panels =
            weir_layout_even(rows, panel_rows, weir_session_resources(session)->ranks);
    }
    return status;
}

void weir_laf_destroy(weir_laf *laf)
{
    if (!laf)
        return;
    weir_graph_destroy(laf->graph);
    weir_stream_release(laf->tiles);
    weir_stream_release(laf->directories);
    partition_destroy(&laf->partition);
    free(laf);
}

int64_t weir_laf_rows(const weir_laf *laf)
{
    return weir_layout_rows(laf->partition.panels);
}

weir_graph *weir_laf_graph(weir_laf *laf)
{
    return laf->graph;
}

int64_t weir_laf_passes(const weir_laf *laf)
{
    return laf->passes;
}

int weir_laf_width(const weir_vectors *x)
{
    return x ? (int)weir_stream_description(x)->cols : 0;
}

/* Records a filter on some streams followed by a basis, and returns its output, if it has one. */
static weir_stream *record(weir_laf *laf, const weir_filter *filter, const void *params,
                           weir_basis leading, weir_basis basis)
{
    weir_stream **inputs = weir_allocate(leading.count + basis.count, sizeof(weir_stream *));
    for (int input = 0; input < leading.count + basis.count; input++)
        inputs[input] =
            input < leading.count ? leading.blocks[input] : basis.blocks[input - leading.count];
    weir_stream *output = NULL;
    weir_graph_add(laf->graph, filter, params, inputs, leading.count + basis.count, &output);
    free(inputs);
    return output;
}

static const weir_basis none = {NULL, 0};

static weir_vectors *fill(weir_laf *laf, weir_fill_kind kind, int width, uint64_t seed)
{
    struct fill_params params = {laf->partition.panels, kind, seed, width};
    return record(laf, &fill_filter, &params, none, none);
}

weir_vectors *weir_laf_constant(weir_laf *laf, int width, double value)
{
    weir_vectors *x = fill(laf, WEIR_FILL_ONES, width, 0);
    weir_laf_assign(&x, weir_laf_scale(laf, value, x));
    return x;
}

weir_vectors *weir_laf_random(weir_laf *laf, int width, uint64_t seed)
{
    return fill(laf, WEIR_FILL_RANDOM, width, seed);
}

weir_vectors *weir_laf_unit(weir_laf *laf, int width, int64_t first_row)
{
    return fill(laf, WEIR_FILL_UNIT, width, (uint64_t)first_row);
}

void laf_count_tasks(weir_laf *laf, int64_t tasks)
{
    int64_t most = MOST_TASKS_PER_RANK * (int64_t)weir_session_resources(laf->session)->ranks;
    if (laf->tasks + tasks > most)
        weir_graph_note(laf->graph, weir_laf_run(laf));
    laf->tasks += tasks;
}

static weir_vectors *multiply(weir_laf *laf, struct spmm_params params, weir_vectors *x,
                              weir_vectors *z)
{
    if (!laf->tiles) {
        weir_graph_note(laf->graph,
                        weir_fail(WEIR_BAD_INPUT, "this LAF has no sparse matrix; make one with "
                                                  "weir_laf_create, or call weir_laf_matmul"));
        return NULL;
    }
    weir_stream *inputs[] = {laf->tiles, laf->directories, x, x, params.gamma != 0 ? z : x};
    params.partition = &laf->partition;
    laf_count_tasks(laf, weir_layout_blocks(laf->partition.bytes));
    laf->passes++;
    return record(laf, &spmm_filter, &params, (weir_basis){inputs, 5}, none);
}

weir_vectors *weir_laf_spmm(weir_laf *laf, double alpha, weir_vectors *x, double beta, double gamma,
                            weir_vectors *z)
{
    return multiply(laf, (struct spmm_params){NULL, WEIR_SPMM_PLAIN, alpha, beta, gamma}, x, z);
}

weir_vectors *weir_laf_apply(weir_laf *laf, weir_vectors *x)
{
    return weir_laf_spmm(laf, 1, x, 0, 0, NULL);
}

weir_vectors *weir_laf_spmm_absolute(weir_laf *laf, double alpha, weir_vectors *x)
{
    return multiply(laf, (struct spmm_params){.mode = WEIR_SPMM_ABSOLUTE, .alpha = alpha}, x, NULL);
}

weir_vectors *weir_laf_diagonal(weir_laf *laf)
{
    weir_vectors *ones = fill(laf, WEIR_FILL_ONES, 1, 0);
    weir_vectors *diagonal =
        multiply(laf, (struct spmm_params){.mode = WEIR_SPMM_DIAGONAL, .alpha = 1}, ones, NULL);
    weir_stream_release(ones);
    return diagonal;
}

weir_small *weir_laf_gram(weir_laf *laf, weir_basis v, weir_vectors *w)
{
    return record(laf, &gram_filter, NULL, (weir_basis){&w, 1}, v);
}

weir_vectors *weir_laf_gemm(weir_laf *laf, double alpha, weir_basis v, weir_small *c,
                            weir_vectors *w)
{
    if (w && v.count == 0)
        return weir_stream_retain(w);
    struct gemm_params params = {alpha, w != NULL};
    weir_stream *leading[] = {c, w};
    return record(laf, w ? &gemm_add_filter : &gemm_filter, &params,
                  (weir_basis){leading, w ? 2 : 1}, v);
}

static weir_stream *by_columns(weir_laf *laf, const weir_filter *filter, weir_basis inputs,
                               const double *a, const double *b)
{
    struct column_params params = {0};
    for (int c = 0; c < weir_min(weir_laf_width(inputs.blocks[0]), WEIR_MAX_WIDTH); c++) {
        params.a[c] = a ? a[c] : 0;
        params.b[c] = b ? b[c] : 0;
    }
    return record(laf, filter, &params, inputs, none);
}

weir_vectors *weir_laf_axpby(weir_laf *laf, const double *a, weir_vectors *x, const double *b,
                             weir_vectors *y)
{
    return by_columns(laf, &axpby_filter, (weir_basis){(weir_stream *[]){x, y}, b ? 2 : 1}, a, b);
}

weir_vectors *weir_laf_jacobi(weir_laf *laf, weir_vectors *x, weir_vectors *diagonal,
                              const double *shift, const double *least)
{
    return by_columns(laf, &jacobi_filter, (weir_basis){(weir_stream *[]){x, diagonal}, 2}, shift,
                      least);
}

weir_small *weir_laf_dot(weir_laf *laf, weir_vectors *x, weir_vectors *y)
{
    return by_columns(laf, &dot_filter, (weir_basis){(weir_stream *[]){x, y}, 2}, NULL, NULL);
}

weir_small *weir_laf_small(weir_laf *laf, const double *values, int rows, int cols)
{
    weir_small *small = NULL;
    weir_graph_note(laf->graph,
                    weir_array_from_memory(laf->session, (weir_description){WEIR_F64, rows, cols},
                                           values, &small));
    return small;
}

weir_status weir_laf_run(weir_laf *laf)
{
    /* A caller cannot always tell how long it will iterate. The best guess is as long again. */
    double spent = (double)laf->passes * laf->pass_core_seconds;
    weir_graph_note(laf->graph, weir_session_expect(laf->session, 2 * spent));
    laf->tasks = 0;
    return weir_graph_run(laf->graph);
}

weir_status weir_laf_norms(weir_laf *laf, weir_vectors *x, double *norms)
{
    weir_small *squares = weir_laf_dot(laf, x, x);
    weir_status status = weir_laf_read(laf, squares, norms);
    weir_stream_release(squares);
    for (int c = 0; c < weir_laf_width(x) && status == WEIR_OK; c++)
        norms[c] = sqrt(norms[c]);
    return status;
}

weir_status weir_laf_eigh(weir_laf *laf, int order, double *matrix, double *values)
{
    weir_session *session = laf->session;
    int64_t matrix_bytes = (int64_t)order * order * (int64_t)sizeof *matrix;
    int64_t workspace = 2 * matrix_bytes; /* LAPACK's divide and conquer */
    weir_status status =
        weir_budget_charge(session, workspace, "a dense eigenproblem of this order");
    if (status != WEIR_OK)
        return status;
    bool solves = weir_session_resources(session)->rank == 0;
    const char *problem = solves ? weir_dense_eigh(order, matrix, values) : NULL;
    weir_budget_refund(session, workspace);

    status = weir_agree(session, problem ? weir_fail(WEIR_FAILED, "%s", problem) : WEIR_OK);
    if (status == WEIR_OK)
        status = weir_broadcast(session, matrix, matrix_bytes);
    if (status == WEIR_OK)
        status = weir_broadcast(session, values, order * (int64_t)sizeof *values);
    return status;
}

weir_status weir_laf_write(weir_laf *laf, weir_basis v, weir_output *output, int64_t offset)
{
    struct write_params params = {laf->partition.panels, output, offset};
    if (v.count > 0)
        record(laf, &write_vectors_filter, &params, none, v);
    return weir_laf_run(laf);
}
