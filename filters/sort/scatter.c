/* Labels each row with its range. Rows keep their order within a range, and the engine keeps the
 * order of tasks, so the sort is stable. */
#include "filters/sort/pass.h"

#include <stdlib.h>

static weir_status describe(weir_setup *setup)
{
    const sort_pass_params *params = setup->params;
    if (params->tasks)
        setup->tasks = params->tasks;
    int64_t rows = weir_layout_most_rows(setup->tasks);
    setup->partitions = params->pass->first[params->pass->parents];
    setup->outputs[0].rows = rows;
    setup->scratch_bytes = weir_kernel_split_scratch(rows);
    return WEIR_OK;
}

static weir_status scatter(weir_task *task)
{
    const sort_pass *pass = ((const sort_pass_params *)weir_task_params(task))->pass;
    int64_t parent = sort_pass_parent(pass, task);
    weir_view in = weir_task_input(task, 0);
    if (in.rows == 0)
        return WEIR_OK;
    weir_split split = {
        .order = pass->order,
        .rows = in.rows,
        .first_position = weir_task_rows(task).first_row,
        .in = in.data,
        .ways = sort_pass_ways(pass, parent),
        .splitters = pass->splitters + (pass->first[parent] - parent),
        .scratch = weir_task_scratch(task),
    };
    int64_t counts[WEIR_SORT_MOST_WAYS];
    weir_kernel_classify(&split, counts);
    void *out = weir_task_emit_groups(task, 0, pass->first[parent], counts, split.ways);
    if (!out)
        return WEIR_FAILED;
    weir_kernel_scatter(&split, counts, out);
    return WEIR_OK;
}

static const weir_filter scatter_filter = {
    .name = "sort_scatter",
    .inputs = {{"in", WEIR_ANY}},
    .outputs = {{"ranges", WEIR_ANY, WEIR_LABELLED, .grouped = true}},
    .params_size = sizeof(sort_pass_params),
    .describe = describe,
    .cpu = scatter,
};

/* The rank that holds all of a region, or else `otherwise`. */
static int sole_home(const weir_layout *layout, weir_region region, int otherwise)
{
    int64_t first = weir_layout_find(layout, region.first_row);
    int64_t last = weir_layout_find(layout, region.first_row + region.rows - 1);
    for (int64_t block = first; block < last; block++)
        if (weir_layout_home(layout, block) != weir_layout_home(layout, last))
            return otherwise;
    return weir_layout_home(layout, last);
}

/* The input's own blocks may be of any size, and small ones would make small pieces. */
static weir_layout *input_tasks(const weir_layout *input, int64_t task_rows, int ranks)
{
    int64_t total = weir_layout_rows(input);
    int64_t count = weir_divide_up(total, task_rows);
    int64_t *rows = weir_allocate(count, sizeof *rows);
    int *homes = weir_allocate(count, sizeof *homes);
    for (int64_t task = 0; task < count; task++) {
        rows[task] = weir_min(task_rows, total - task * task_rows);
        weir_region region = {task * task_rows, rows[task]};
        homes[task] = sole_home(input, region, (int)(task % ranks));
    }
    weir_layout *tasks = weir_layout_create(count, rows, homes);
    free(rows);
    free(homes);
    return tasks;
}

weir_status sort_scatter(weir_build *build, const sort_pass *pass, weir_stream *stream,
                         weir_stream **scattered)
{
    sort_pass_params params = {pass};
    weir_placement placement = {.routing = WEIR_BY_LABEL};
    if (pass->parents == 1) {
        placement.routing = WEIR_BY_LOCALITY;
        params.tasks = input_tasks(weir_stream_description(stream)->layout, pass->sizes.task_rows,
                                   weir_session_resources(build->session)->ranks);
    }
    weir_graph_add_placed(build->graph, &scatter_filter, &params, &stream, 1, scattered,
                          &placement);
    weir_layout_release(params.tasks);
    return weir_graph_run(build->graph);
}
