/* Finds a pass's splitters. A parent's positions are cut into strata, and one row is drawn from
 * each. The sample of a parent is sorted by key and position, and cut evenly. */
#include "filters/sort/pass.h"

enum {
    SPLITTER_COLS = sizeof(weir_splitter) / sizeof(uint64_t),
    MOST_PROBES = 256, /* of one task */
};

static const weir_sort_order sample_order = {WEIR_KEY_UNSIGNED, sizeof(uint64_t), SPLITTER_COLS};

static int64_t stratum_rows(const sort_pass *pass, int64_t parent)
{
    int64_t samples = pass->sizes.oversampling * sort_pass_ways(pass, parent);
    return weir_max(pass->rows[parent] / samples, 1);
}

static int64_t drawn_position(const sort_pass *pass, int64_t parent, int64_t stratum)
{
    int64_t rows = stratum_rows(pass, parent);
    uint64_t random = weir_hash(&stratum, sizeof stratum, (uint64_t)pass->number);
    return stratum * rows + (int64_t)(random % (uint64_t)rows);
}

static weir_status describe_sample(weir_setup *setup)
{
    const sort_pass_params *params = setup->params;
    if (params->tasks)
        setup->tasks = params->tasks;
    setup->partitions = params->pass->parents;
    setup->outputs[0].rows = MOST_PROBES;
    return WEIR_OK;
}

static weir_status emit_sample(weir_task *task, int64_t parent, const void *row, int64_t position)
{
    const sort_pass_params *params = weir_task_params(task);
    weir_splitter sample = {weir_sort_key(&params->pass->order, row), position};
    return weir_task_emit_labelled(task, 0, (uint64_t)parent, &sample, 1);
}

/* The sort's input is probed: a task's rows are strata, and only the drawn rows are read. */
static void route_probes(weir_route *route)
{
    const sort_pass_params *params = route->params;
    weir_region strata = weir_layout_block(params->tasks, route->index);
    for (int64_t i = 0; i < strata.rows; i++) {
        int64_t position = drawn_position(params->pass, 0, strata.first_row + i);
        weir_route_add(route, (weir_region){position, 1});
    }
}

static weir_status probe(weir_task *task)
{
    const sort_pass_params *params = weir_task_params(task);
    weir_view in = weir_task_input(task, 0);
    int64_t first = weir_task_rows(task).first_row;
    weir_status status = WEIR_OK;
    for (int64_t i = 0; status == WEIR_OK && i < in.rows; i++)
        status = emit_sample(task, 0, weir_row(&in, i), drawn_position(params->pass, 0, first + i));
    return status;
}

static const weir_filter probe_filter = {
    .name = "sort_probe",
    .inputs = {{"in", WEIR_ANY, WEIR_REGIONS}},
    .outputs = {{"sample", WEIR_U64, WEIR_LABELLED, .cols = SPLITTER_COLS}},
    .params_size = sizeof(sort_pass_params),
    .describe = describe_sample,
    .route = route_probes,
    .cpu = probe,
};

/* A labelled stream is scanned, since only its tasks know which rows are a parent's. */
static weir_status scan(weir_task *task)
{
    const sort_pass *pass = ((const sort_pass_params *)weir_task_params(task))->pass;
    int64_t parent = weir_task_partition(task);
    weir_view in = weir_task_input(task, 0);
    int64_t first = weir_task_rows(task).first_row;
    weir_status status = WEIR_OK;
    for (int64_t stratum = first / stratum_rows(pass, parent); status == WEIR_OK; stratum++) {
        int64_t position = drawn_position(pass, parent, stratum);
        if (position >= first + in.rows)
            break;
        if (position >= first)
            status = emit_sample(task, parent, weir_row(&in, position - first), position);
    }
    return status;
}

static const weir_filter scan_filter = {
    .name = "sort_scan",
    .inputs = {{"in", WEIR_ANY}},
    .outputs = {{"sample", WEIR_U64, WEIR_LABELLED, .cols = SPLITTER_COLS}},
    .routing = WEIR_BY_LABEL,
    .params_size = sizeof(sort_pass_params),
    .describe = describe_sample,
    .cpu = scan,
};

static weir_status describe_choice(weir_setup *setup)
{
    int64_t rows = weir_layout_most_rows(setup->tasks);
    setup->scratch_bytes =
        rows * (int64_t)sizeof(weir_splitter) + weir_kernel_sort_scratch(&sample_order, rows);
    setup->outputs[0].rows = MOST_PROBES;
    return WEIR_OK;
}

/* The sample arrives in the order of positions, which the sort keeps among equal keys. */
static weir_status choose(weir_task *task)
{
    const sort_pass *pass = ((const sort_pass_params *)weir_task_params(task))->pass;
    weir_view sample = weir_task_input(task, 0);
    weir_splitter *sorted = weir_task_scratch(task);
    weir_kernel_sort(
        &(weir_sort){sample_order, sample.rows, sample.data, sorted, sorted + sample.rows}, NULL);

    int64_t ways = sort_pass_ways(pass, weir_task_partition(task));
    weir_status status = WEIR_OK;
    for (int64_t way = 1; status == WEIR_OK && way < ways; way++) {
        weir_splitter none = {0};
        status =
            weir_task_emit(task, 0, sample.rows ? &sorted[way * sample.rows / ways] : &none, 1);
    }
    return status;
}

static const weir_filter choose_filter = {
    .name = "sort_choose",
    .inputs = {{"sample", WEIR_U64}},
    .outputs = {{"splitters", WEIR_U64, WEIR_EMIT}},
    .routing = WEIR_BY_PARTITION,
    .params_size = sizeof(sort_pass_params),
    .describe = describe_choice,
    .cpu = choose,
};

static weir_stream *add_sample(weir_build *build, const sort_pass *pass, weir_stream *stream)
{
    sort_pass_params params = {pass};
    if (pass->parents == 1) {
        int64_t strata = pass->rows[0] / stratum_rows(pass, 0);
        params.tasks = weir_layout_dealt(strata, weir_min(pass->sizes.task_rows, MOST_PROBES),
                                         weir_session_resources(build->session)->ranks);
    }
    weir_stream *sample = NULL;
    weir_graph_add(build->graph, params.tasks ? &probe_filter : &scan_filter, &params, &stream, 1,
                   &sample);
    weir_status status = weir_graph_run(build->graph);
    weir_graph_note(build->graph, status);
    weir_layout_release(params.tasks);
    return sample;
}

weir_status sort_find_splitters(weir_build *build, sort_pass *pass, weir_stream *stream)
{
    weir_stream *sample = add_sample(build, pass, stream);
    weir_stream *splitters = NULL;
    weir_graph_add(build->graph, &choose_filter, &(sort_pass_params){pass}, &sample, 1, &splitters);
    weir_stream_release(sample);
    weir_status status = weir_graph_run(build->graph);
    if (status == WEIR_OK) {
        weir_region all = {0, pass->first[pass->parents] - pass->parents};
        status = weir_array_read(build->session, splitters, all, pass->splitters);
    }
    weir_stream_release(splitters);
    return status;
}
