/* The composite "matmul": checks the shapes, has the product cut for the budget, and records it. */
#include "filters/linalg/dense/multiply.h"
#include "filters/linalg/dense/operands.h"

#include <weir/products.h>

#include <stdlib.h>

enum {
    CPU_WORKSPACE_SHARE = 8, /* of the budget, for all workers together */
    LEAST_CPU_WORKSPACE = 64 << 10,
    GPU_WORKSPACE_SHARE = 64,
    MOST_GPU_WORKSPACE = 32 << 20, /* the most that cuBLAS's manual advises for any GPU */
};

static const double core_flops = 40e9;

struct factor {
    const weir_description *stream;
    bool transposed;
};

static bool is_vector(struct factor factor)
{
    return factor.stream->shape.axes == 1;
}

static int64_t factor_rows(struct factor factor)
{
    return factor.transposed ? factor.stream->cols : factor.stream->rows;
}

static int64_t factor_cols(struct factor factor)
{
    return factor.transposed ? factor.stream->rows : factor.stream->cols;
}

static weir_status check_factor(struct factor factor, const char *name)
{
    if (factor.stream->shape.axes > 2)
        return weir_fail(WEIR_BAD_INPUT,
                         "%s is %s, but a factor has one or two axes; give it that shape first",
                         name, shape_text(factor.stream).text);
    /* An array with no columns is read as an empty vector, so the product's shape is unknown. */
    if (is_vector(factor) && factor.stream->rows == 0)
        return weir_fail(WEIR_BAD_INPUT,
                         "%s is an empty vector or has no columns; a factor needs at least one",
                         name);
    if (factor.stream->cols > WEIR_BLAS_MAX_COLS)
        return weir_fail(WEIR_BAD_INPUT, "%s is %s, but BLAS takes at most %d columns", name,
                         shape_text(factor.stream).text, WEIR_BLAS_MAX_COLS);
    return WEIR_OK;
}

static weir_status check_factors(struct factor a, struct factor b)
{
    weir_status status = check_factor(a, "a");
    if (status == WEIR_OK)
        status = check_factor(b, "b");
    bool known = factor_cols(a) != WEIR_UNKNOWN && factor_rows(b) != WEIR_UNKNOWN;
    if (status == WEIR_OK && known && factor_cols(a) != factor_rows(b))
        status = weir_fail(WEIR_BAD_INPUT,
                           "a is %s and b is %s, but the %s of a must be as many as the %s of b",
                           shape_text(a.stream).text, shape_text(b.stream).text,
                           is_vector(a)   ? "entries"
                           : a.transposed ? "rows"
                                          : "columns",
                           is_vector(b)   ? "entries"
                           : b.transposed ? "columns"
                                          : "rows");
    return status;
}

/* The product as it is carried out, with a and b in this order. */
struct product {
    struct factor a, b;
    bool swapped;
    weir_shape shape;
};

/* A vector is stored as a column, and so is a product with one. That of a vector and a matrix is
 * therefore taken the other way round. */
static weir_status arrange(const weir_matmul_params *params, const weir_description *first,
                           const weir_description *second, struct product *product)
{
    struct factor a = {first, params->transpose_a};
    struct factor b = {second, params->transpose_b};
    a.transposed |= is_vector(a);
    b.transposed &= !is_vector(b);
    *product = (struct product){a, b, .shape.axes = is_vector(a) || is_vector(b)};
    if (is_vector(a) && !is_vector(b))
        *product = (struct product){{second, !b.transposed}, {first}, true, product->shape};
    weir_status status = check_factors(a, b);
    int64_t cols = factor_cols(product->b);
    if (status == WEIR_OK && (cols == 0 || cols > WEIR_BLAS_MAX_COLS))
        status = weir_fail(WEIR_BAD_INPUT, "b is %s, but a product has 1 to %d columns",
                           shape_text(second).text, WEIR_BLAS_MAX_COLS);
    return status;
}

static weir_status matmul_describe(weir_setup *setup)
{
    struct product product;
    weir_status status = arrange(setup->params, &setup->inputs[0], &setup->inputs[1], &product);
    setup->outputs[0].type = product_type(setup->inputs[0].type, setup->inputs[1].type);
    setup->outputs[0].rows = factor_rows(product.a);
    setup->outputs[0].cols = factor_cols(product.b);
    setup->outputs[0].shape = product.shape;
    return status;
}

/* Starts the GPU if it pays, loads OpenBLAS, and sets aside the workspace of both. */
static weir_status prepare_libraries(weir_session *session, struct product_shape shape,
                                     struct multiply_params *params)
{
    double flops = 2 * (double)shape.rows * (double)shape.cols * (double)shape.inner;
    weir_status status = weir_session_expect(
        session, flops / core_flops * (double)shape.sample_bytes / sizeof(double));
    const weir_resources *resources = weir_session_resources(session);
    params->cpu_workspace = weir_clamp(resources->memory / CPU_WORKSPACE_SHARE / resources->threads,
                                       LEAST_CPU_WORKSPACE, WEIR_BLAS_MOST_WORKSPACE);
    params->gpu_workspace = weir_clamp(resources->gpu_memory / GPU_WORKSPACE_SHARE,
                                       WEIR_BLAS_LEAST_SCRATCH, MOST_GPU_WORKSPACE);
    if (status == WEIR_OK)
        status = blas_status(weir_blas_load());
    if (status == WEIR_OK)
        status = weir_budget_keep(session, params->cpu_workspace * resources->threads,
                                  "OpenBLAS's workspace on so many threads");
    return status;
}

struct charge {
    weir_session *session;
    int64_t bytes;
};

static weir_status refund(void *context, weir_status outcome)
{
    struct charge *charge = context;
    weir_budget_refund(charge->session, charge->bytes);
    free(charge);
    return outcome;
}

static weir_status charge_sweep(const weir_build *build, const struct tiling *tiling)
{
    struct charge charge = {build->session, sweep_tasks(tiling) * SWEEP_TASK_BYTES};
    weir_status status = weir_budget_charge(charge.session, charge.bytes, "a product's many tasks");
    if (status == WEIR_OK)
        weir_graph_defer(build->graph, refund, weir_duplicate(&charge, 1, sizeof charge));
    return status;
}

/* Each task runs on the home of its block of c, so no partial sums travel. */
static weir_layout *sweep_layout(const struct tiling *tiling, const weir_layout *blocks)
{
    int64_t count = sweep_tasks(tiling);
    int64_t *rows = weir_allocate(count, sizeof *rows);
    int *homes = weir_allocate(count, sizeof *homes);
    for (int64_t task = 0; task < count; task++) {
        rows[task] = 1;
        homes[task] = weir_layout_home(blocks, sweep_tile(tiling, task).block);
    }
    weir_layout *tasks = weir_layout_create(count, rows, homes);
    free(rows);
    free(homes);
    return tasks;
}

static void lay_out(struct multiply_params *params, int ranks)
{
    const struct tiling *tiling = &params->tiling;
    if (tiling->method == PRODUCT_BY_SWEEP) {
        params->blocks = weir_layout_dealt(tiling->shape.rows, tiling->block_rows, ranks);
        params->tasks = sweep_layout(tiling, params->blocks);
    } else if (tiling->block_rows > 0) {
        int64_t rows = tiling->method == PRODUCT_BY_SUM ? tiling->shape.inner : tiling->shape.rows;
        params->tasks = weir_layout_dealt(rows, tiling->block_rows, ranks);
    }
}

static weir_status matmul_build(weir_build *build)
{
    struct product product;
    weir_status status = arrange(build->params, weir_stream_description(build->inputs[0]),
                                 weir_stream_description(build->inputs[1]), &product);
    if (status != WEIR_OK)
        return status;
    weir_type type = product_type(product.a.stream->type, product.b.stream->type);
    struct product_shape shape = {factor_rows(product.a), factor_cols(product.b),
                                  factor_cols(product.a), weir_type_bytes(type),
                                  product.a.transposed,   product.b.transposed};
    struct multiply_params params = {.shape = product.shape};
    status = prepare_libraries(build->session, shape, &params);
    if (status == WEIR_OK)
        status = tiling_choose(build->session, shape,
                               weir_layout_most_rows(product.a.stream->layout), &params.tiling);
    if (status == WEIR_OK && params.tiling.method == PRODUCT_BY_SWEEP)
        status = charge_sweep(build, &params.tiling);
    if (status != WEIR_OK)
        return status;

    lay_out(&params, weir_session_resources(build->session)->ranks);
    status =
        add_product(build, multiply_filter(params.tiling.method, type), &params, product.swapped);
    weir_layout_release(params.tasks);
    weir_layout_release(params.blocks);
    return status;
}

const weir_filter weir_matmul_filter = {
    .name = "matmul",
    .help = "Multiply two dense matrices of any size, or a matrix and a vector",
    .inputs = {{"a"}, {"b"}},
    .outputs = {{"out", .help = "f32 if an input is and the other fits f32; otherwise f64"}},
    .params = {WEIR_PARAM(weir_matmul_params, transpose_a, false, "use the transpose of a"),
               WEIR_PARAM(weir_matmul_params, transpose_b, false, "use the transpose of b")},
    .describe = matmul_describe,
    .needs_length = true,
    .build = matmul_build,
};
