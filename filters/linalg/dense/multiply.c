/* A task multiplies the rows of a and b that it is given into its rows of c. The methods differ
 * only in which rows those are, so one function serves them all, on both devices. */
#include "filters/linalg/dense/multiply.h"

#include "filters/linalg/dense/operands.h"

static weir_status multiply_describe(weir_setup *setup)
{
    const struct multiply_params *params = setup->params;
    const struct tiling *tiling = &params->tiling;
    if (params->tasks)
        setup->tasks = params->tasks;
    setup->outputs[0].rows = tiling->shape.rows;
    setup->outputs[0].cols = tiling->shape.cols;
    setup->outputs[0].layout = params->blocks;
    setup->outputs[0].shape = params->shape;
    setup->grain = tiling->grain;
    setup->gpu_scratch_bytes = params->gpu_workspace;
    int64_t cut[] = {tiling->shape.transpose_a, tiling->shape.transpose_b, tiling->round_blocks,
                     tiling->inner_step, tiling->col_step};
    setup->route_key = weir_hash(cut, sizeof cut, 0) | 1;
    return WEIR_OK;
}

static void sweep_route(weir_route *route)
{
    const struct tiling *tiling = &((const struct multiply_params *)route->params)->tiling;
    struct tile tile = sweep_tile(tiling, route->index);
    if (route->port->access == WEIR_ACCUMULATE)
        weir_route_add(route, tile.rows);
    else if (route->stream == 0)
        weir_route_add(route, tiling->shape.transpose_a ? tile.inner : tile.rows);
    else
        weir_route_add(route, tiling->shape.transpose_b ? tile.cols : tile.inner);
}

static void *from_column(const weir_view *view, int64_t column)
{
    return (char *)view->data + column * weir_type_bytes(view->type);
}

/* The sum that a task's views hold. Of a and b, only columns are left to pick. */
static weir_product task_product(const weir_task *task, const struct product_shape *shape)
{
    weir_view a = weir_task_input(task, 0);
    weir_view b = weir_task_input(task, 1);
    weir_view c = weir_task_output(task, 0);
    weir_region inner = {0, shape->inner};
    if (shape->transpose_a)
        inner = (weir_region){a.first_row, a.rows};
    else if (!shape->transpose_b)
        inner = (weir_region){b.first_row, b.rows};
    return (weir_product){
        .rows = c.rows,
        .cols = shape->transpose_b ? b.rows : b.cols,
        .inner = inner.rows,
        .a = {from_column(&a, shape->transpose_a ? c.first_row : inner.first_row), a.cols,
              shape->transpose_a},
        .b = {from_column(&b, shape->transpose_b ? inner.first_row : 0), b.cols,
              shape->transpose_b},
        .c = from_column(&c, shape->transpose_b ? b.first_row : 0),
        .c_stride = c.cols,
    };
}

static weir_status multiply_run(weir_task *task)
{
    const struct multiply_params *params = weir_task_params(task);
    enum product_method method = params->tiling.method;
    weir_blas_call call =
        blas_call(task, weir_task_stream(task) ? params->gpu_workspace : params->cpu_workspace);
    weir_product product = task_product(task, &params->tiling.shape);
    product.add =
        method == PRODUCT_BY_SUM || (method == PRODUCT_BY_SWEEP && !weir_task_is_first(task, 0));

    /* The first task on a block must write all of it, even if its product has only some columns. */
    const char *problem = NULL;
    if (!product.add && product.cols < product.c_stride) {
        weir_product zeros = product;
        zeros.c = weir_task_output(task, 0).data;
        zeros.cols = product.c_stride;
        zeros.inner = 0;
        problem = weir_blas_multiply(call, &zeros);
    }
    return blas_status(problem ? problem : weir_blas_multiply(call, &product));
}

static void add_floats(void *into, const void *from, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        ((float *)into)[i] += ((const float *)from)[i];
}

// clang-format off
#define MULTIPLY(a_access, b_access, ...)                                                          \
    .name = "matmul", .help = "Multiply blocks of two matrices",                                   \
    .inputs = {{"a", WEIR_ANY, a_access}, {"b", WEIR_ANY, b_access}},                              \
    .outputs = {{"out", __VA_ARGS__}}, .params_size = sizeof(struct multiply_params),              \
    .describe = multiply_describe, .cpu = multiply_run, .cuda = multiply_run

#define METHODS(type, add) {                                                                       \
    [PRODUCT_BY_ROWS] = {MULTIPLY(WEIR_SAME, WEIR_BROADCAST, type), .divisible = true},            \
    [PRODUCT_BY_SUM] = {MULTIPLY(WEIR_SAME, WEIR_SAME, type, WEIR_REDUCE, .merge = (add)),         \
                        .divisible = true},                                                        \
    [PRODUCT_BY_SWEEP] = {MULTIPLY(WEIR_REGIONS, WEIR_REGIONS, type, WEIR_ACCUMULATE,              \
                                   .sets_first = true, .merge = (add), .finishes_in_order = true), \
                          .route = sweep_route}}
// clang-format on

const weir_filter *multiply_filter(enum product_method method, weir_type type)
{
    static const weir_filter floats[] = METHODS(WEIR_F32, add_floats);
    static const weir_filter doubles[] = METHODS(WEIR_F64, NULL);
    return type == WEIR_F32 ? &floats[method] : &doubles[method];
}
