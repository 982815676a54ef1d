/* The state of a run: its blocks, and the window of jobs that moves over the plan. */
#include "scheduler/run.h"

#include "dataservice/array.h"

#include <stdlib.h>

enum {
    LEAST_WINDOW = 48,
    WINDOW_PER_WORKER = 4,
};

void run_foresee(const struct run *run, int64_t number, int64_t next_use)
{
    const struct slot *slot = &run->plan->slots[number];
    if (next_use == NO_USE && run->slots[number].remote_bytes > 0)
        next_use = slot->remote_use;
    /* Past its last use, assume that the plan repeats, and that what it made is wanted early. */
    if (next_use == NO_USE)
        next_use = run->plan->step_count + (slot->parts == 0 ? weir_max(slot->first_use, 0) : 0);
    block_set_next_use(run->slots[number].block, run->scheduler->use_base + next_use);
}

void run_settle_slot(struct run *run, int64_t number, int64_t reads)
{
    struct slot_state *slot = &run->slots[number];
    slot->reads -= reads;
    if (slot->reads == 0 && slot->remote_bytes == 0 && block_sealed(slot->block)) {
        block_release(slot->block);
        slot->block = NULL;
    }
}

static struct block *find_block(void *context, struct address address)
{
    const struct run *run = context;
    int64_t slot = map_find(&run->plan->slot_index, slot_key(address.stream, address.block));
    return slot < 0 ? NULL : run->slots[slot].block;
}

static void count_served(void *context, struct address address)
{
    struct run *run = context;
    int64_t slot = map_find(&run->plan->slot_index, slot_key(address.stream, address.block));
    run->slots[slot].remote_bytes -= address.range.bytes;
    run_settle_slot(run, slot, 0);
}

static void bind_slot(struct run *run, int64_t number)
{
    const struct slot *slot = &run->plan->slots[number];
    const struct graph_stream *stream =
        slot->stream >= 0 ? &run->graph->streams[slot->stream] : NULL;
    struct array *array = stream ? stream->handle->array : NULL;
    struct block *block = NULL;
    if (array && stream->producer < 0) {
        block = block_retain(array->blocks[slot->block]);
    } else {
        block = block_create(run->data, slot->bytes, slot->parts);
        int rank = run->data->session->resources.rank;
        if (array && stream->description.layout->homes[slot->block] == rank)
            array->blocks[slot->block] = block_retain(block);
    }
    run->slots[number] = (struct slot_state){block, slot->reads, slot->remote_bytes};
    run_foresee(run, number, slot->first_use);
}

struct run *run_create(weir_graph *graph, const struct plan *plan)
{
    weir_session *session = graph->session;
    int64_t window =
        weir_max(LEAST_WINDOW, (int64_t)WINDOW_PER_WORKER * session->resources.threads);
    struct run *run = weir_allocate(1, sizeof *run);
    run->scheduler = session->scheduler;
    run->data = session->data;
    run->graph = graph;
    run->plan = plan;
    run->slots = weir_allocate(plan->slot_count, sizeof *run->slots);
    run->window = weir_clamp(plan->step_count, 1, window);
    run->jobs = weir_allocate(run->window, sizeof *run->jobs);
    run->changed = true;
    run->scheduler->use_base -= 2 * plan->step_count + 1;

    for (int s = 0; s < graph->stream_count; s++)
        if (graph_keeps(graph, s))
            array_attach(graph->streams[s].handle);
    for (int64_t slot = 0; slot < plan->slot_count; slot++)
        bind_slot(run, slot);
    /* An array that only the graph still holds now goes block by block, as its readers finish. */
    for (int s = 0; s < graph->stream_count; s++) {
        if (graph->streams[s].producer < 0) {
            weir_stream_release(graph->streams[s].handle);
            graph->streams[s].handle = NULL;
        }
    }
    protocol_publish(run->data->protocol, (struct catalogue){find_block, count_served, run});
    return run;
}

void run_destroy(struct run *run)
{
    for (int64_t j = 0; j < run->window; j++) {
        if (run->jobs[j].state != JOB_NEW && run->jobs[j].state != JOB_RETIRED)
            job_release(&run->jobs[j]);
        free(run->jobs[j].bindings);
    }
    for (int64_t slot = 0; slot < run->plan->slot_count; slot++)
        block_release(run->slots[slot].block);
    free(run->jobs);
    free(run->slots);
    free(run);
}

/* After a failure no block will be sealed, so whoever waits for one is told now. */
static void drain(struct run *run)
{
    run->drained = true;
    for (int64_t slot = 0; slot < run->plan->slot_count; slot++)
        if (run->slots[slot].block)
            block_wake_waiters(run->slots[slot].block);
}

static void advance_jobs(struct run *run)
{
    for (int64_t step = run->oldest; step < run->admitted; step++)
        job_advance(run_job(run, step));
    for (;;) {
        while (run->oldest < run->admitted && run_job(run, run->oldest)->state == JOB_RETIRED)
            run->oldest++;
        if (run->data->failure != WEIR_OK || !job_admit(run))
            break;
        job_advance(run_job(run, run->admitted - 1));
    }
}

static struct job *job_with_chunk(const struct run *run)
{
    for (int64_t step = run->oldest; step < run->admitted && run->data->failure == WEIR_OK;
         step++) {
        struct job *job = run_job(run, step);
        if (job->state == JOB_RUNNING && job->chunks_taken < job->chunks &&
            job->outstanding < job->lanes)
            return job;
    }
    return NULL;
}

bool run_advance(struct run *run)
{
    struct data_service *data = run->data;
    run->changed |= data_poll(data);
    bool moved = run->changed;
    while (run->changed && data->failure == WEIR_OK) {
        run->changed = false;
        advance_jobs(run);
    }
    run->changed = false;
    protocol_flush(data->protocol);

    if (run->chunks_out == 0 && !run_is_over(run) && data_activity(data) == ACTIVITY_NONE &&
        !job_with_chunk(run))
        data_fail(data, weir_fail(WEIR_FAILED, "the run cannot go on; this is a fault in Weir"));
    if (data->failure != WEIR_OK && !run->drained)
        drain(run);
    return moved;
}

bool run_is_over(const struct run *run)
{
    return run->oldest == run->plan->step_count || (run->drained && run->chunks_out == 0);
}

bool run_take_chunk(struct run *run, struct chunk *chunk)
{
    struct job *job = job_with_chunk(run);
    if (!job)
        return false;
    int lane = 0;
    if (job->lane_taken) {
        while (job->lane_taken[lane])
            lane++;
        job->lane_taken[lane] = true;
    }
    *chunk = (struct chunk){.job = job, .number = job->chunks_taken++, .lane = lane};
    job->outstanding++;
    run->chunks_out++;
    return true;
}

void run_finish_chunk(struct run *run, const struct chunk *chunk, weir_status status)
{
    struct job *job = chunk->job;
    data_fail(run->data, status);
    run->scheduler->compute_seconds += chunk->seconds;
    run->chunks_out--;
    if (job->lane_taken)
        job->lane_taken[chunk->lane] = false;
    if (--job->outstanding == 0 && job->chunks_taken == job->chunks) {
        job->state = JOB_FINISHED;
        run->changed = true;
    }
}
