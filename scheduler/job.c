/* Takes an admitted job from waiting to retired: binds its buffers, sets its work going, and then
 * publishes what it wrote. */
#include "scheduler/run.h"

#include <string.h>

static bool use_is_ready(const struct job *job, int64_t u)
{
    const struct block *block = job->bindings[u].block;
    const struct use *use = &job->uses[u];
    if (!block)
        return true;
    bool its_turn = use->mode == USE_READ ? block_sealed(block)
                                          : block->parts_done == use->part && !block->moving;
    return its_turn && (!use_needs_content(use) || block->copies[TIER_HOST].valid ||
                        block->copies[TIER_DEVICE].valid);
}

/* CPU workers reduce into partials, so the block itself is needed only when they are done. The
 * device's queue is in order already, and it adds to the block directly. */
static bool is_deferred(const struct job *job, int64_t u)
{
    return job->uses[u].mode == USE_REDUCE && job->tier == TIER_HOST;
}

/* If they wait for another job, this one follows that, and is not looked at until it retires. */
static bool uses_are_ready(struct job *job, bool deferred)
{
    const struct run *run = job->run;
    for (int64_t u = 0; u < job->step->use_count; u++) {
        if (is_deferred(job, u) != deferred || use_is_ready(job, u))
            continue;
        int64_t after = job->uses[u].after;
        job->is_queued = after >= run->oldest && run_job(run, after)->state != JOB_RETIRED;
        if (job->is_queued)
            queue_push(&run_job(run, after)->followers, &job->link);
        return false;
    }
    return true;
}

static bool starts_from_zeros(const struct job *job, int64_t u)
{
    if (job->uses[u].part > 0 || job->step->kind == STEP_MERGE)
        return job->uses[u].part == 0;
    const weir_port *port = operand_port(job->run->graph, &job->stage->operands[u]);
    return port == &state_port || port->access == WEIR_REDUCE ||
           (port->access == WEIR_ACCUMULATE && !port->sets_first);
}

/* The input whose buffer an output can take: this job is all that is left of its life. */
static struct block *find_donor(const struct job *job, int64_t u)
{
    int input = job->step->kind == STEP_TASK ? job->stage->operands[u].overwrites : -1;
    if (input < 0 || job->uses[u].part > 0 || starts_from_zeros(job, u))
        return NULL;
    struct block *donor = job->bindings[input].block;
    const struct block *block = job->bindings[u].block;
    if (!donor || donor->references > 1 || donor->skew > 0 || donor->bytes != block->bytes)
        return NULL;
    const struct slot_state *slot = &job->run->slots[job->uses[input].slot];
    const struct copy *copy = &donor->copies[job->tier];
    const weir_view *view = &job->bindings[input].view;
    bool alone = slot->reads == 1 && slot->remote_bytes == 0 && copy->pins == 1 && copy->valid;
    bool lines_up =
        view->data == copy->data && job->uses[u].offset == 0 &&
        view->row_bytes == job->run->graph->streams[job->stage->operands[u].stream].row_bytes;
    return alone && lines_up && copy->size == block->copies[job->tier].size ? donor : NULL;
}

static weir_status open_for_writing(struct job *job, int64_t u)
{
    struct block *block = job->bindings[u].block;
    struct device *device = job->run->data->device;
    weir_status status = block_begin_write(block, job->tier, find_donor(job, u));
    if (status != WEIR_OK || !starts_from_zeros(job, u))
        return status;
    if (job->tier == TIER_DEVICE)
        return device->zero(device, block->copies[TIER_DEVICE].data, block->bytes);
    memset(block->copies[TIER_HOST].data, 0, (size_t)block->bytes);
    return WEIR_OK;
}

static void set_view(struct job *job, int64_t u)
{
    struct binding *binding = &job->bindings[u];
    const struct use *use = &job->uses[u];
    weir_view *view = &binding->view;
    if (binding->block && !is_deferred(job, u))
        view->data = (char *)binding->block->copies[job->tier].data + use->offset;
    if (job->step->kind != STEP_TASK)
        return;
    const struct graph_stream *stream = &job->run->graph->streams[job->stage->operands[u].stream];
    view->first_row = use->rows.first_row;
    view->rows = use->rows.rows;
    view->cols = stream->description.cols;
    view->row_bytes = stream->row_bytes;
    view->type = stream->description.type;
    if (access_emits(job->stage->operands[u].access))
        view->rows = stream->description.layout->most_rows;
    if (binding->block && stream->port && stream->port->shrinks)
        view->rows = binding->block->bytes / stream->row_bytes;
    binding->kept_rows = view->rows;
}

/* A step's reads are bound before its writes, which may take their buffers. */
static weir_status bind_uses(struct job *job, bool writes)
{
    for (int64_t u = 0; u < job->step->use_count; u++) {
        if ((job->uses[u].mode != USE_READ) != writes)
            continue;
        struct block *block = job->bindings[u].block;
        weir_status status = WEIR_OK;
        if (block && !is_deferred(job, u))
            status = writes ? open_for_writing(job, u) : block_fill(block, job->tier);
        if (status != WEIR_OK)
            return status;
        set_view(job, u);
    }
    return WEIR_OK;
}

static weir_status lay_out_scratch(struct job *job)
{
    const struct stage *stage = job->stage;
    int64_t rows = job->tier == TIER_HOST ? stage->slice_rows : job->step->rows.rows;
    int64_t in_lane = stage->scratch_bytes[job->tier];
    int64_t in_partials = 0;
    for (int o = 0; o < stage->operand_count; o++) {
        struct binding *binding = &job->bindings[o];
        if (stage->operands[o].fused) {
            binding->scratch_offset = in_lane;
            in_lane += weir_round_up(rows * binding->view.row_bytes, LINE_BYTES);
        } else if (is_deferred(job, o)) {
            binding->scratch_offset = in_partials;
            in_partials += weir_round_up(binding->view.rows * binding->view.row_bytes, LINE_BYTES);
        }
    }
    if (job->lanes > 1 && stage->lane_bytes > 0)
        job->lane_taken = weir_allocate(job->lanes, sizeof *job->lane_taken);
    return data_allocate(job->run->data, job->tier, job->scratch_size, (void **)&job->scratch);
}

static weir_status start(struct job *job)
{
    weir_status status = bind_uses(job, false);
    if (status == WEIR_OK)
        status = bind_uses(job, true);
    if (status == WEIR_OK && job->scratch_size > 0)
        status = lay_out_scratch(job);
    if (status == WEIR_OK && job->step->kind == STEP_TASK && job->stage->emit_bytes > 0)
        status = emission_start(job);
    if (status != WEIR_OK)
        return status;

    job->state = JOB_RUNNING;
    if (job->tier == TIER_DEVICE) {
        job->state = JOB_FINISHED; /* queued, which is all that later steps need */
        return chunk_execute(&(struct chunk){.job = job}, 0);
    }
    struct run *run = job->run;
    int64_t step = job->step - run->plan->steps;
    run->offered += job->lanes;
    run->first_offer = run->offering++ > 0 ? weir_min(run->first_offer, step) : step;
    return WEIR_OK;
}

static weir_status fold_partials(struct job *job, int64_t u)
{
    const struct binding *binding = &job->bindings[u];
    const struct graph_stream *stream = &job->run->graph->streams[job->stage->operands[u].stream];
    struct block *block = binding->block;
    weir_status status = open_for_writing(job, u);
    for (int chunk = 0; chunk < job->chunks && status == WEIR_OK && block->bytes > 0; chunk++)
        merge_partial(job->run->graph, stream, block->copies[TIER_HOST].data,
                      job_partial(job, chunk, binding), block->bytes);
    return status;
}

static weir_status publish(struct job *job, int64_t u)
{
    const struct binding *binding = &job->bindings[u];
    weir_status status = WEIR_OK;
    if (is_deferred(job, u))
        status = fold_partials(job, u);
    else if (binding->kept_rows < binding->view.rows)
        status = block_shrink(binding->block, binding->kept_rows * binding->view.row_bytes);
    if (status == WEIR_OK)
        block_end_write(binding->block, job->tier);
    return status;
}

static weir_status retire(struct job *job)
{
    struct run *run = job->run;
    weir_status status = job->emitters ? emission_finish(job) : WEIR_OK;
    for (int64_t u = 0; u < job->step->use_count && status == WEIR_OK; u++)
        if (job->bindings[u].block && job->uses[u].mode != USE_READ)
            status = publish(job, u);
    if (status != WEIR_OK)
        return status;
    job_release(job);
    for (int64_t u = 0; u < job->step->use_count; u++)
        if (job->bindings[u].block)
            run_settle_slot(run, job->uses[u].slot, job->uses[u].mode == USE_READ);
    if (job->step->kind == STEP_TASK && !job->skipped) {
        run->scheduler->tasks[job->tier] += job->stage->node_count;
        run->stages[job->step->stage].tasks++;
    }
    run->working -= job->step->kind != STEP_GATHER;
    run->fresh_bytes -= job->fresh_bytes;
    run->growers -= job->grows;
    while (job->followers.head)
        queue_push(&run->due, queue_pop(&job->followers));
    run->changed |= run->data->device != NULL; /* a gather there follows no job */
    return WEIR_OK;
}

void job_advance(struct job *job)
{
    struct data_service *data = job->run->data;
    bool gathers = job->step->kind == STEP_GATHER;
    if (job->state == JOB_WAITING && data->failure == WEIR_OK && uses_are_ready(job, false))
        data_fail(data, gathers ? gather_start(job) : start(job));
    if (job->state != JOB_FINISHED || data->failure != WEIR_OK)
        return;
    if (gathers ? gather_can_finish(job) && !data_fail(data, gather_finish(job))
                : uses_are_ready(job, true))
        data_fail(data, retire(job));
}
