/* The composite "sort", a sample sort. Passes cut the rows into ranges of keys until each range
 * fits the budget, which is checked by counting and never assumed. The ranges are then sorted. */
#include "filters/sort/finish.h"
#include "filters/sort/pass.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <weir/progress.h>
#include <weir/sort.h>

enum {
    /* What the driver holds for each range: a splitter, and the rows and ranges of a parent. */
    TABLE_BYTES = sizeof(weir_splitter) + 2 * sizeof(int64_t)
};

static weir_status check_key(const weir_sort_params *params, const weir_description *input)
{
    if (params->key < 0 || params->key >= input->cols)
        return weir_fail(WEIR_BAD_INPUT,
                         "key %" PRId64 " is not a column of the input, which has %" PRId64
                         "; they count from 0",
                         params->key, input->cols);
    return WEIR_OK;
}

static weir_status describe(weir_setup *setup)
{
    return check_key(setup->params, &setup->inputs[0]);
}

static weir_key_kind kind_of(weir_type type)
{
    if (type == WEIR_F32 || type == WEIR_F64)
        return WEIR_KEY_FLOAT;
    if (type == WEIR_I8 || type == WEIR_I16 || type == WEIR_I32 || type == WEIR_I64)
        return WEIR_KEY_SIGNED;
    return WEIR_KEY_UNSIGNED;
}

static int64_t largest(const int64_t *rows, int64_t count)
{
    int64_t most = 0;
    for (int64_t i = 0; i < count; i++)
        most = weir_max(most, rows[i]);
    return most;
}

static void show_progress(weir_build *build, const sort_pass *pass)
{
    double bytes =
        (double)(weir_stream_description(build->inputs[0])->rows * pass->sizes.row_bytes);
    int passes = pass->number + sort_passes(&pass->sizes, largest(pass->rows, pass->parents));
    weir_progress_set(build->session, (weir_phase){"partitioning", "bytes", pass->number * bytes,
                                                   passes * bytes, bytes});
}

static weir_status cut_into_ranges(weir_build *build, sort_pass *pass, weir_stream *stream,
                                   weir_stream **scattered)
{
    int64_t ranges = pass->first[pass->parents];
    weir_status status = weir_budget_charge(build->session, ranges * TABLE_BYTES, "the sort");
    if (status != WEIR_OK)
        return status;
    pass->splitters = weir_allocate(ranges, sizeof *pass->splitters);
    status = sort_find_splitters(build, pass, stream);
    if (status == WEIR_OK) {
        show_progress(build, pass);
        status = sort_scatter(build, pass, stream, scattered);
    }
    free(pass->splitters);
    weir_budget_refund(build->session, ranges * TABLE_BYTES);
    return status;
}

/* Replaces the stream by a labelled array with smaller partitions. */
static weir_status run_pass(weir_build *build, sort_pass *pass, weir_stream **stream)
{
    pass->first = weir_allocate(pass->parents + 1, sizeof *pass->first);
    for (int64_t parent = 0; parent < pass->parents; parent++)
        pass->first[parent + 1] = pass->first[parent] + sort_ways(&pass->sizes, pass->rows[parent]);
    weir_stream *scattered = NULL;
    weir_status status = cut_into_ranges(build, pass, *stream, &scattered);
    free(pass->first);
    weir_stream_release(*stream);
    *stream = scattered;
    return status;
}

static weir_status partition(weir_build *build, sort_pass *pass, weir_stream **stream)
{
    int64_t *rows = weir_duplicate(&weir_stream_description(*stream)->rows, 1, sizeof *rows);
    pass->parents = 1;
    weir_status status = WEIR_OK;
    do {
        pass->rows = rows;
        status = run_pass(build, pass, stream);
        if (status != WEIR_OK)
            break;
        free(rows);
        pass->number++;
        pass->parents = weir_stream_partitions(*stream);
        rows = weir_allocate(pass->parents, sizeof *rows);
        weir_stream_partition_rows(*stream, rows);
    } while (largest(rows, pass->parents) > pass->sizes.most_rows);
    free(rows);
    weir_progress_set(build->session, (weir_phase){0});
    return status;
}

static weir_status build_sort(weir_build *build)
{
    const weir_sort_params *params = build->params;
    const weir_description *input = weir_stream_description(build->inputs[0]);
    weir_status status = check_key(params, input);
    if (status != WEIR_OK)
        return status;
    if (input->rows <= 1) {
        build->outputs[0] = weir_stream_retain(build->inputs[0]);
        return WEIR_OK;
    }

    sort_pass pass = {.order = {kind_of(input->type), (int)weir_type_bytes(input->type),
                                input->cols, params->key, params->descending}};
    status = sort_sizes_for(build->session, &pass.order, input->rows, &pass.sizes);
    if (status != WEIR_OK)
        return status;
    if (input->rows <= pass.sizes.task_rows) {
        build->outputs[0] = sort_add_whole(build->graph, &pass.order, build->inputs[0]);
        return weir_graph_status(build->graph);
    }

    weir_stream *stream = weir_stream_retain(build->inputs[0]);
    status = partition(build, &pass, &stream);
    if (status == WEIR_OK) {
        build->outputs[0] = sort_add_partitions(build->graph, &pass.order, stream);
        status = weir_graph_status(build->graph);
    }
    weir_stream_release(stream);
    return status;
}

const weir_filter weir_sort_filter = {
    .name = "sort",
    .help = "Sort rows by one column, keeping the order of equal keys, with NaN last",
    .inputs = {{"in", WEIR_ANY}},
    .outputs = {{"out", WEIR_ANY}},
    .params = {WEIR_PARAM(weir_sort_params, key, 0, "the column to sort by, from 0", .least = 0,
                          .most = INFINITY),
               WEIR_PARAM(weir_sort_params, descending, false, "put the largest key first")},
    .needs_length = true,
    .describe = describe,
    .build = build_sort,
};
