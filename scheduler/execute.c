/* Calls filters. A chunk goes slice by slice, and each slice through every node of the stage while
 * it is in cache. This runs without the lock, on what the job has pinned. */
#include "runtime/suspect.h"
#include "scheduler/course.h"
#include "scheduler/observe.h"
#include "scheduler/run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    STACK_VIEWS = 64
};

void merge_partial(const weir_graph *graph, const struct graph_stream *stream, void *into,
                   const void *from, int64_t bytes)
{
    int64_t count = bytes / weir_type_bytes(stream->description.type);
    if (stream->port->merge) {
        const struct node *node = &graph->nodes[stream->producer];
        suspect = (struct suspect){node->filter, node->name, "in merge", -1,
                                   graph->session->resources.rank};
        stream->port->merge(into, from, count);
        suspect.filter = NULL;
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
        merge_partial(run->graph, &run->graph->streams[run->plan->slots[job->uses[0].slot].stream],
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
                             graph->streams[operand->stream].description.layout->rows);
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
            return weir_fail(
                WEIR_FAILED, "port '%s' cannot shrink to %" PRId64 " rows (%s, block %" PRId64 ")",
                node->filter->outputs[output].name, rows, node_title(node).text, task->index);
        job->bindings[outputs[output]].kept_rows = rows;
    }
    return WEIR_OK;
}

/* A state's life: `start` comes before the first call, which may be that of `finish`. */
static weir_status call_with_state(struct job *job, const struct node *node, weir_task *task)
{
    const weir_filter *filter = node->filter;
    const struct block *state = job->bindings[job->stage->state].block;
    bool *ended =
        node->is_source ? &job->run->course->ended[job->stage->first_node][task->partition] : NULL;
    job->skipped = ended && *ended && !job->step->finishes;
    if (job->skipped)
        return WEIR_OK;
    task->state = state->copies[TIER_HOST].data;
    task->state_bytes = state->bytes;
    weir_status status = WEIR_OK;
    if (filter->start && job->uses[job->stage->state].part == 0)
        status = filter->start(task);
    if (status == WEIR_OK && task->failure == WEIR_OK && (job->step->finishes || !task->ended))
        status = (job->step->finishes ? filter->finish : filter->cpu)(task);
    if (ended)
        *ended |= task->ended;
    return status;
}

static weir_status launch(const struct run *run, const struct node *node, weir_task *task)
{
    struct device *device = run->data->device;
    if (run->scheduler->traces)
        observe_launch_begin(run->scheduler, node, task->index);
    weir_status status = device->launch(device, node->filter, task);
    if (run->scheduler->traces)
        observe_launch_end(run->scheduler);
    return status;
}

static weir_status blame(const struct job *job, const struct node *node, weir_status status)
{
    const char *message = weir_error_message()[0] ? weir_error_message() : "it gave no reason";
    if (status == WEIR_BAD_INPUT && node->filter->locates_bad_input)
        return status;
    status = status == WEIR_BAD_INPUT ? status : WEIR_FAILED;
    /* The agreement between ranks puts the rank before any WEIR_FAILED. */
    if (status == WEIR_FAILED && job->run->data->session->resources.ranks > 1)
        return weir_fail(status, "%s (%s, %s %" PRId64 ")", message, node_title(node).text,
                         suspect.place, suspect.index);
    return weir_fail(status, "%s (%s, %s %" PRId64 ", rank %d)", message, node_title(node).text,
                     suspect.place, suspect.index, suspect.rank);
}

static weir_status call_filter(struct job *job, const struct node *node, weir_task *task)
{
    const struct step *step = job->step;
    suspect =
        (struct suspect){node->filter, node->name, step->finishes ? "the finish of copy" : "block",
                         step->finishes ? step->copy : step->index, task->rank};
    weir_status status = WEIR_OK;
    error_clear();
    if (job->tier == TIER_DEVICE)
        status = launch(job->run, node, task);
    else
        status = node->has_state ? call_with_state(job, node, task) : node->filter->cpu(task);
    suspect.filter = NULL;
    status = task->failure != WEIR_OK ? task->failure : status;
    return status == WEIR_OK ? WEIR_OK : blame(job, node, status);
}

static weir_status call_node(const struct chunk *chunk, const struct node *node, const int *wiring,
                             weir_region slice, weir_view *views)
{
    struct job *job = chunk->job;
    for (int c = 0; c < node_connections(node); c++)
        views[c] = slice_view(chunk, wiring[c], slice);
    weir_task task = {
        .params = node->params,
        .index = job->step->index,
        .partition = job->step->copy,
        .rank = job->run->data->session->resources.rank,
        .rows = slice,
        .inputs = views,
        .input_count = node->input_count,
        .output_count = node->output_count,
        .outputs = views + node->input_count,
        .scratch = lane_memory(chunk),
        .emitters = job->emitters,
        .host = &emission_host,
        .job = job,
    };
    const int *outputs = wiring + node->input_count;
    for (int output = 0; output < node->output_count; output++) {
        task.first[output] = job->uses[outputs[output]].part == 0;
        task.kept_rows[output] = task.outputs[output].rows;
    }
    weir_status status = call_filter(job, node, &task);
    for (int output = 0; job->emitters && output < node->output_count; output++)
        emitter_complete(&job->emitters[output]);
    return status == WEIR_OK ? record_lengths(job, node, outputs, &task) : status;
}

/* Adds each node's time to `seconds`, unless that is NULL. */
static weir_status call_stage(const struct chunk *chunk, weir_region slice, weir_view *views,
                              double *seconds)
{
    const struct stage *stage = chunk->job->stage;
    const struct node *node = &chunk->job->run->graph->nodes[stage->first_node];
    const int *wiring = stage->wiring;
    weir_status status = WEIR_OK;
    double start = seconds ? weir_now() : 0;
    for (int n = 0; n < stage->node_count && status == WEIR_OK; n++, node++) {
        status = call_node(chunk, node, wiring, slice, views);
        wiring += node_connections(node);
        if (seconds) {
            double end = weir_now();
            seconds[n] += end - start;
            start = end;
        }
    }
    return status;
}

static weir_status execute_task(const struct chunk *chunk, weir_view *views, double *seconds)
{
    const struct job *job = chunk->job;
    const struct stage *stage = job->stage;
    weir_region rows = job->step->rows;
    if (job->tier == TIER_HOST && stage->partial_bytes > 0)
        memset(job_partial(job, chunk->number, &(struct binding){0}), 0,
               (size_t)stage->partial_bytes);
    if (!stage->divisible)
        return call_stage(chunk, rows, views, seconds);

    int64_t first = rows.first_row + chunk->number * job->chunk_rows;
    int64_t end = weir_min(first + job->chunk_rows, rows.first_row + rows.rows);
    int64_t most = job->tier == TIER_HOST ? stage->slice_rows : rows.rows;
    weir_status status = WEIR_OK;
    while (first < end && status == WEIR_OK) {
        weir_region slice = {first, weir_min(most, end - first)};
        status = call_stage(chunk, slice, views, seconds);
        first += slice.rows;
    }
    return status;
}

static weir_status execute_observed(const struct chunk *chunk, int worker, weir_view *views)
{
    const struct job *job = chunk->job;
    double seconds[MOST_FUSED_NODES];
    memset(seconds, 0, (size_t)job->stage->node_count * sizeof *seconds);
    struct observed_chunk observed = {&job->run->graph->nodes[job->stage->first_node],
                                      seconds,
                                      job->stage->node_count,
                                      job->step->index,
                                      worker,
                                      weir_now()};
    weir_status status = execute_task(chunk, views, seconds);
    observed.end = weir_now();
    if (!job->skipped)
        observe_chunk(job->run->scheduler, &observed);
    return status;
}

weir_status chunk_execute(const struct chunk *chunk, int worker)
{
    const struct job *job = chunk->job;
    if (job->step->kind == STEP_MERGE) {
        execute_merge(job);
        return WEIR_OK;
    }
    weir_view few[STACK_VIEWS];
    int count = job->stage->most_connections;
    weir_view *many = count > STACK_VIEWS ? weir_allocate(count, sizeof *many) : NULL;
    weir_status status = job->run->scheduler->traces && job->tier == TIER_HOST
                             ? execute_observed(chunk, worker, many ? many : few)
                             : execute_task(chunk, many ? many : few, NULL);
    free(many);
    return status;
}
