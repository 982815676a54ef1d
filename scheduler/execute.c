/* Calls filters. A chunk goes slice by slice, and each slice through every node of the stage while
 * it is in cache. This runs without the lock, on what the job has pinned. */
#include "runtime/task.h"
#include "scheduler/run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    STACK_VIEWS = 64
};

void merge_partial(const struct graph_stream *stream, void *into, const void *from, int64_t bytes)
{
    int64_t count = bytes / weir_type_bytes(stream->description.type);
    if (stream->port->merge) {
        stream->port->merge(into, from, count);
    } else if (stream->description.type == WEIR_F64) {
        for (int64_t i = 0; i < count; i++)
            ((double *)into)[i] += ((const double *)from)[i];
    } else {
        for (int64_t i = 0; i < count; i++)
            ((uint64_t *)into)[i] += ((const uint64_t *)from)[i];
    }
}

static void execute_merge(const struct job *job)
{
    const struct run *run = job->run;
    if (job->step->use_count == 2)
        merge_partial(&run->graph->streams[run->plan->slots[job->uses[0].slot].stream],
                      job->bindings[0].view.data, job->bindings[1].view.data,
                      job->bindings[0].block->bytes);
}

static char *lane_memory(const struct chunk *chunk)
{
    const struct job *job = chunk->job;
    return job->scratch ? job->scratch + chunk->lane * job->stage->lane_bytes : NULL;
}

static weir_view slice_view(const struct chunk *chunk, int o, weir_region slice)
{
    const struct job *job = chunk->job;
    const weir_graph *graph = job->run->graph;
    const struct operand *operand = &job->stage->operands[o];
    const struct binding *binding = &job->bindings[o];
    weir_view view = binding->view;

    if (operand->access == WEIR_REDUCE && job->tier == TIER_HOST && view.rows > 0)
        view.data = job_partial(job, chunk->number, binding);
    if (operand->access == WEIR_HALO)
        slice = region_widen(slice, graph->nodes[operand->node].halo,
                             graph->streams[operand->stream].description.rows);
    else if (operand->access != WEIR_SAME && operand->access != WEIR_ACCUMULATE)
        return view;
    if (!job->stage->divisible)
        return view;
    view.data = operand->fused ? lane_memory(chunk) + binding->scratch_offset
                               : weir_row(&view, slice.first_row - view.first_row);
    view.first_row = slice.first_row;
    view.rows = slice.rows;
    return view;
}

static weir_status record_lengths(struct job *job, const struct node *node, const int *outputs,
                                  const weir_task *task)
{
    for (int output = 0; output < node->output_count; output++) {
        int64_t rows = task->kept_rows[output];
        if (rows == task->outputs[output].rows)
            continue;
        if (!node->filter->outputs[output].shrinks || rows < 0 || rows > task->outputs[output].rows)
            return weir_fail(WEIR_FAILED, "port '%s' cannot shrink to %" PRId64 " rows",
                             node->filter->outputs[output].name, rows);
        job->bindings[outputs[output]].kept_rows = rows;
    }
    return WEIR_OK;
}

static weir_status call_node(const struct chunk *chunk, const struct node *node, const int *wiring,
                             weir_region slice, weir_view *views)
{
    struct job *job = chunk->job;
    for (int c = 0; c < node->input_count + node->output_count; c++)
        views[c] = slice_view(chunk, wiring[c], slice);
    weir_task task = {
        .params = node->params,
        .index = job->step->index,
        .rows = slice,
        .inputs = views,
        .input_count = node->input_count,
        .outputs = views + node->input_count,
        .scratch = lane_memory(chunk),
    };
    const int *outputs = wiring + node->input_count;
    for (int output = 0; output < node->output_count; output++) {
        task.first[output] = job->uses[outputs[output]].part == 0;
        task.kept_rows[output] = task.outputs[output].rows;
    }

    struct device *device = job->run->data->device;
    weir_status status = job->tier == TIER_DEVICE ? device->launch(device, node->filter, &task)
                                                  : node->filter->cpu(&task);
    if (status == WEIR_OK)
        status = record_lengths(job, node, outputs, &task);
    /* A message about bad input names the place in that input, which says more than the block. */
    if (status != WEIR_OK && status != WEIR_BAD_INPUT)
        status = weir_fail(WEIR_FAILED, "%s (filter '%s', block %" PRId64 ")", weir_error_message(),
                           node->filter->name, task.index);
    return status;
}

static weir_status call_stage(const struct chunk *chunk, weir_region slice, weir_view *views)
{
    const struct stage *stage = chunk->job->stage;
    const struct node *node = &chunk->job->run->graph->nodes[stage->first_node];
    const int *wiring = stage->wiring;
    weir_status status = WEIR_OK;
    for (int n = 0; n < stage->node_count && status == WEIR_OK; n++, node++) {
        status = call_node(chunk, node, wiring, slice, views);
        wiring += node->input_count + node->output_count;
    }
    return status;
}

static weir_status execute_task(const struct chunk *chunk, weir_view *views)
{
    const struct job *job = chunk->job;
    const struct stage *stage = job->stage;
    weir_region rows = job->step->rows;
    if (job->tier == TIER_HOST && stage->partial_bytes > 0)
        memset(job_partial(job, chunk->number, &(struct binding){0}), 0,
               (size_t)stage->partial_bytes);
    if (!stage->divisible)
        return call_stage(chunk, rows, views);

    int64_t first = rows.first_row + chunk->number * job->chunk_rows;
    int64_t end = weir_min(first + job->chunk_rows, rows.first_row + rows.rows);
    int64_t most = job->tier == TIER_HOST ? stage->slice_rows : rows.rows;
    weir_status status = WEIR_OK;
    while (first < end && status == WEIR_OK) {
        weir_region slice = {first, weir_min(most, end - first)};
        status = call_stage(chunk, slice, views);
        first += slice.rows;
    }
    return status;
}

weir_status chunk_execute(struct chunk *chunk)
{
    const struct job *job = chunk->job;
    if (job->step->kind == STEP_MERGE) {
        execute_merge(job);
        return WEIR_OK;
    }
    weir_view few[STACK_VIEWS];
    int count = job->stage->most_connections;
    weir_view *many = count > STACK_VIEWS ? weir_allocate(count, sizeof *many) : NULL;
    double start = weir_now();
    weir_status status = execute_task(chunk, many ? many : few);
    chunk->seconds = weir_now() - start;
    free(many);
    return status;
}
