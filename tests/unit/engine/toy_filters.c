/* The toy filters. Their `cuda` is their `cpu`, which only the simulated device can run. */
#include "tests/unit/engine/toy_filters.h"

#include <inttypes.h>
#include <string.h>

#define TOY(function) .params_size = sizeof(struct toy), .cpu = (function), .cuda = (function)

static uint64_t *row_of(const weir_view *view, int64_t row)
{
    return weir_row(view, row);
}

static weir_status source_describe(weir_setup *setup)
{
    const struct toy *toy = setup->params;
    setup->tasks = toy->layout;
    setup->outputs[0].cols = toy->cols;
    return WEIR_OK;
}

static weir_status source(weir_task *task)
{
    const struct toy *toy = weir_task_params(task);
    weir_view out = weir_task_output(task, 0);
    for (int64_t r = 0; r < out.rows; r++)
        for (int64_t c = 0; c < out.cols; c++)
            row_of(&out, r)[c] = source_value(toy->seed, out.first_row + r, c);
    return WEIR_OK;
}

const weir_filter toy_source = {"source", .outputs = {{"out", WEIR_I64}}, .divisible = true,
                                .describe = source_describe, TOY(source)};

static weir_status map(weir_task *task)
{
    const struct toy *toy = weir_task_params(task);
    weir_view in = weir_task_input(task, 0);
    weir_view out = weir_task_output(task, 0);
    for (int64_t i = 0; i < in.rows * in.cols; i++)
        row_of(&out, 0)[i] = scramble(row_of(&in, 0)[i] + toy->seed);
    return WEIR_OK;
}

const weir_filter toy_map = {"map", .inputs = {{"in", WEIR_I64}},
                             .outputs = {{"out", WEIR_I64, .overwrites = "in"}}, .divisible = true,
                             TOY(map)};

const weir_filter toy_host_map = {"host_map", .inputs = {{"in", WEIR_I64}},
                                  .outputs = {{"out", WEIR_I64, .overwrites = "in"}},
                                  .params_size = sizeof(struct toy), .cpu = map};

static weir_status mix(weir_task *task)
{
    weir_view x = weir_task_input(task, 0);
    weir_view y = weir_task_input(task, 1);
    weir_view sum = weir_task_output(task, 0);
    weir_view difference = weir_task_output(task, 1);
    for (int64_t i = 0; i < x.rows * x.cols; i++) {
        row_of(&difference, 0)[i] = 5 * row_of(&x, 0)[i] - row_of(&y, 0)[i];
        row_of(&sum, 0)[i] = 3 * row_of(&x, 0)[i] + row_of(&y, 0)[i];
    }
    return WEIR_OK;
}

const weir_filter toy_mix = {
    "mix", .inputs = {{"x", WEIR_I64}, {"y", WEIR_I64}},
    .outputs = {{"sum", WEIR_I64, .overwrites = "y"}, {"difference", WEIR_I64}}, .divisible = true,
    TOY(mix)};

static weir_status stencil_describe(weir_setup *setup)
{
    setup->halo = ((const struct toy *)setup->params)->halo;
    setup->scratch_bytes = setup->inputs[0].cols * (int64_t)sizeof(uint64_t);
    setup->gpu_scratch_bytes = setup->scratch_bytes;
    setup->grain = 4;
    return WEIR_OK;
}

static weir_status stencil(weir_task *task)
{
    const struct toy *toy = weir_task_params(task);
    weir_view in = weir_task_input(task, 0);
    weir_view out = weir_task_output(task, 0);
    uint64_t *sums = weir_task_scratch(task);
    for (int64_t r = 0; r < out.rows; r++) {
        int64_t centre = out.first_row + r - in.first_row;
        memset(sums, 0, (size_t)out.row_bytes);
        for (int64_t n = weir_max(centre - toy->halo, 0);
             n < weir_min(centre + toy->halo + 1, in.rows); n++)
            for (int64_t c = 0; c < out.cols; c++)
                sums[c] += (uint64_t)(n - centre + toy->halo + 1) * row_of(&in, n)[c];
        memcpy(row_of(&out, r), sums, (size_t)out.row_bytes);
    }
    return WEIR_OK;
}

const weir_filter toy_stencil = {"stencil",
                                 .inputs = {{"in", WEIR_I64, WEIR_HALO}},
                                 .outputs = {{"out", WEIR_I64}},
                                 .divisible = true,
                                 .describe = stencil_describe,
                                 TOY(stencil)};

static weir_status total_describe(weir_setup *setup)
{
    setup->outputs[0].rows = 1;
    setup->scratch_bytes = ((const struct toy *)setup->params)->scratch_bytes;
    setup->gpu_scratch_bytes = setup->scratch_bytes;
    return WEIR_OK;
}

static weir_status total(weir_task *task)
{
    weir_view in = weir_task_input(task, 0);
    uint64_t *sums = weir_task_output(task, 0).data;
    const struct toy *toy = weir_task_params(task);
    if (toy->scratch_bytes > 0)
        memset(weir_task_scratch(task), 0xee, (size_t)toy->scratch_bytes);
    for (int64_t r = 0; r < in.rows; r++)
        for (int64_t c = 0; c < in.cols; c++)
            sums[c] += (uint64_t)(in.first_row + r + 1) * row_of(&in, r)[c];
    return WEIR_OK;
}

const weir_filter toy_total = {
    "total",           .inputs = {{"in", WEIR_I64}}, .outputs = {{"out", WEIR_I64, WEIR_REDUCE}},
    .divisible = true, .describe = total_describe,   TOY(total)};

static weir_status offset(weir_task *task)
{
    weir_view in = weir_task_input(task, 0);
    const uint64_t *shift = weir_task_input(task, 1).data;
    weir_view out = weir_task_output(task, 0);
    for (int64_t r = 0; r < in.rows; r++)
        for (int64_t c = 0; c < in.cols; c++)
            row_of(&out, r)[c] = row_of(&in, r)[c] + shift[c];
    return WEIR_OK;
}

const weir_filter toy_offset = {
    "offset", .inputs = {{"in", WEIR_I64}, {"by", WEIR_I64, WEIR_BROADCAST}},
    .outputs = {{"out", WEIR_I64, .overwrites = "in"}}, .divisible = true, TOY(offset)};

weir_region scatter_region(const struct toy *toy, int64_t task)
{
    uint64_t state = scramble(toy->seed + (uint64_t)task);
    weir_region block = weir_layout_block(
        toy->layout, random_between(&state, 0, weir_layout_blocks(toy->layout) - 1));
    int64_t skip = random_between(&state, 0, block.rows / 2);
    return (weir_region){block.first_row + skip, random_between(&state, 0, block.rows - skip)};
}

static void route_exchange(weir_route *route, weir_region rows)
{
    for (int64_t r = rows.first_row; r < rows.first_row + rows.rows; r++)
        weir_route_add(route, (weir_region){exchange_row(route->params, r), 1});
}

static weir_status routed_describe(weir_setup *setup)
{
    const struct toy *toy = setup->params;
    setup->outputs[0].layout = toy->layout;
    setup->route_key = toy->cached ? toy->seed | 1 : 0;
    return WEIR_OK;
}

static void scatter_route(weir_route *route)
{
    weir_region target = scatter_region(route->params, route->index);
    if (route->port->access == WEIR_ACCUMULATE)
        weir_route_add(route, target);
    else
        route_exchange(route, target);
}

static weir_status scatter(weir_task *task)
{
    weir_view in = weir_task_input(task, 0);
    weir_view out = weir_task_output(task, 0);
    for (int64_t r = 0; r < in.rows && out.rows > 0; r++)
        for (int64_t c = 0; c < in.cols; c++)
            row_of(&out, r % out.rows)[c] += row_of(&in, r)[c];
    return WEIR_OK;
}

const weir_filter toy_scatter = {
    "scatter",
    .inputs = {{"in", WEIR_I64}},
    .outputs = {{"out", WEIR_I64, WEIR_ACCUMULATE, .finishes_in_order = true}},
    .describe = routed_describe,
    .route = scatter_route,
    TOY(scatter)};

static weir_status spread_describe(weir_setup *setup)
{
    setup->task_count = SPREAD_TASKS;
    return routed_describe(setup);
}

static weir_status spread(weir_task *task)
{
    weir_view in = weir_task_input(task, 0);
    weir_view out = weir_task_output(task, 0);
    int64_t skip =
        out.first_row - scatter_region(weir_task_params(task), weir_task_index(task)).first_row;
    for (int64_t i = 0; i < out.rows * out.cols; i++)
        row_of(&out, 0)[i] += row_of(&in, skip)[i];
    return WEIR_OK;
}

const weir_filter toy_spread = {"spread",
                                .inputs = {{"in", WEIR_I64, WEIR_REGIONS}},
                                .outputs = {{"out", WEIR_I64, WEIR_ACCUMULATE}},
                                .divisible = true,
                                .describe = spread_describe,
                                .route = scatter_route,
                                TOY(spread)};

static weir_status exchange_describe(weir_setup *setup)
{
    setup->tasks = ((const struct toy *)setup->params)->layout;
    return routed_describe(setup);
}

static void exchange_route(weir_route *route)
{
    route_exchange(route,
                   weir_layout_block(((const struct toy *)route->params)->layout, route->index));
}

static weir_status copy(weir_task *task)
{
    weir_view in = weir_task_input(task, 0);
    if (in.rows > 0)
        memmove(weir_task_output(task, 0).data, in.data, (size_t)(in.rows * in.row_bytes));
    return WEIR_OK;
}

const weir_filter toy_exchange = {"exchange",
                                  .inputs = {{"in", WEIR_I64, WEIR_REGIONS}},
                                  .outputs = {{"out", WEIR_I64, .overwrites = "in"}},
                                  .describe = exchange_describe,
                                  .route = exchange_route,
                                  TOY(copy)};

static weir_status select_describe(weir_setup *setup)
{
    setup->outputs[0].rows = 0;
    for (int64_t b = 0; b < weir_layout_blocks(setup->tasks); b++)
        setup->outputs[0].rows =
            weir_max(setup->outputs[0].rows, weir_layout_block(setup->tasks, b).rows);
    return WEIR_OK;
}

static weir_status select_odd(weir_task *task)
{
    weir_view in = weir_task_input(task, 0);
    weir_view out = weir_task_output(task, 0);
    int64_t kept = 0;
    for (int64_t r = 0; r < in.rows; r++)
        if (row_of(&in, r)[0] % 2)
            memcpy(row_of(&out, kept++), row_of(&in, r), (size_t)in.row_bytes);
    weir_task_shrink(task, 0, kept);
    return WEIR_OK;
}

const weir_filter toy_select = {"select", .inputs = {{"in", WEIR_I64, WEIR_BLOCK}},
                                .outputs = {{"out", WEIR_I64, WEIR_BLOCK, .shrinks = true}},
                                .describe = select_describe, TOY(select_odd)};

static weir_status faulty(weir_task *task)
{
    int64_t bad_row = ((const struct toy *)weir_task_params(task))->bad_row;
    weir_region rows = weir_task_rows(task);
    if (rows.first_row <= bad_row && bad_row < rows.first_row + rows.rows)
        return weir_fail(WEIR_FAILED, "row %" PRId64 " is cursed", bad_row);
    return copy(task);
}

const weir_filter toy_faulty = {"faulty", .inputs = {{"in", WEIR_I64}},
                                .outputs = {{"out", WEIR_I64}}, .divisible = true, TOY(faulty)};

weir_stream *toy_chain(weir_graph *graph, const weir_filter *filter, struct toy toy,
                       weir_stream *first, weir_stream *second)
{
    weir_stream *inputs[] = {first, second};
    weir_stream *output = NULL;
    weir_graph_add(graph, filter, &toy, inputs, (first != NULL) + (second != NULL), &output);
    weir_stream_release(first);
    return output;
}
