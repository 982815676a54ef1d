/* Sorts what fits in memory. */
#include "filters/sort/finish.h"

typedef struct finish_params {
    weir_sort_order order;
    weir_layout *tasks; /* NULL for partitions */
} finish_params;

static weir_status describe(weir_setup *setup)
{
    const finish_params *params = setup->params;
    if (params->tasks)
        setup->tasks = params->tasks;
    int64_t rows = weir_layout_most_rows(setup->tasks);
    setup->scratch_bytes = weir_kernel_sort_scratch(&params->order, rows);
    setup->gpu_scratch_bytes = weir_kernel_sort_gpu_scratch(rows);
    return WEIR_OK;
}

static weir_status sort_task(weir_task *task)
{
    const finish_params *params = weir_task_params(task);
    weir_view in = weir_task_input(task, 0);
    weir_sort sort = {
        .order = params->order,
        .rows = in.rows,
        .in = in.data,
        .out = weir_task_output(task, 0).data,
        .scratch = weir_task_scratch(task),
    };
    if (!weir_kernel_sort(&sort, weir_task_stream(task)))
        return weir_fail(WEIR_FAILED, "CUB could not start its sort; try --device cpu");
    return WEIR_OK;
}

static const weir_filter column_filter = {
    .name = "sort_column",
    .inputs = {{"in", WEIR_ANY}},
    .outputs = {{"out", WEIR_ANY, .overwrites = "in"}},
    .params_size = sizeof(finish_params),
    .describe = describe,
    .cpu = sort_task,
    .cuda = sort_task,
};

static const weir_filter rows_filter = {
    .name = "sort_rows",
    .inputs = {{"in", WEIR_ANY}},
    .outputs = {{"out", WEIR_ANY}},
    .params_size = sizeof(finish_params),
    .describe = describe,
    .cpu = sort_task,
    .cuda = sort_task,
};

static weir_stream *add(weir_graph *graph, finish_params params, weir_stream *stream)
{
    const weir_filter *filter = params.order.cols == 1 ? &column_filter : &rows_filter;
    weir_placement placement = {.routing = params.tasks ? WEIR_BY_LOCALITY : WEIR_BY_PARTITION};
    weir_stream *sorted = NULL;
    weir_graph_add_placed(graph, filter, &params, &stream, 1, &sorted, &placement);
    return sorted;
}

weir_stream *sort_add_partitions(weir_graph *graph, const weir_sort_order *order,
                                 weir_stream *scattered)
{
    return add(graph, (finish_params){*order}, scattered);
}

weir_stream *sort_add_whole(weir_graph *graph, const weir_sort_order *order, weir_stream *stream)
{
    int64_t rows = weir_stream_description(stream)->rows;
    weir_layout *whole = weir_layout_even(rows, rows, 1);
    weir_stream *sorted = add(graph, (finish_params){*order, whole}, stream);
    weir_layout_release(whole);
    return sorted;
}
