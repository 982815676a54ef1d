/* The state of a run: its blocks, and the window of jobs that moves over the plan. */
#include "scheduler/run.h"

#include "dataservice/array.h"
#include "dataservice/disk.h"
#include "scheduler/course.h"
#include "scheduler/observe.h"

#include <stdlib.h>

enum {
    LEAST_WINDOW = 64,
    WINDOW_PER_WORKER = 4,
};

static const double batch_seconds = 20e-6;
static const double observe_seconds = 4e-3;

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
    if (run->slots[slot].remote_bytes == 0 && run->slots[slot].counts_as_owed)
        run->owed_bytes -= run->plan->slots[slot].bytes;
    run_settle_slot(run, slot, 0);
}

static bool outlives_round(const struct run *run, const struct slot *slot)
{
    const weir_layout *layout = run->graph->streams[slot->stream].description.layout;
    if (run->course)
        return course_needs(run->course, slot->stream, slot->block);
    return graph_keeps(run->graph, slot->stream) &&
           layout_is_local(layout, slot->block, run->data->session->resources.rank);
}

static void bind_slot(struct run *run, int64_t number)
{
    const struct slot *slot = &run->plan->slots[number];
    weir_stream *stream = slot->stream >= 0 ? run->graph->streams[slot->stream].handle : NULL;
    struct block *block = stream ? stream_block(stream, slot->block) : NULL;
    if (!block) {
        block = block_create(run->data, slot->bytes, slot->parts);
        if (stream && outlives_round(run, slot))
            table_add(stream_blocks(stream), slot->block, block_retain(block));
    }
    block->parts = weir_max(block->parts, slot->parts);
    run->slots[number] = (struct slot_state){block, slot->reads, slot->remote_bytes};
    run_foresee(run, number, slot->first_use);
}

/* An array that only the graph still holds goes block by block, as its readers finish. */
static void let_go(const weir_graph *graph, const struct course *course)
{
    if (course) {
        course_drop_blocks(course);
        return;
    }
    for (int s = 0; s < graph->stream_count; s++)
        if (graph->streams[s].producer < 0 && graph->streams[s].handle->references == 1)
            table_sift(stream_blocks(graph->streams[s].handle), NULL, NULL);
}

struct run *run_create(weir_graph *graph, const struct plan *plan, struct course *course)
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
    run->course = course;
    run->stages = weir_allocate(plan->stage_count, sizeof *run->stages);
    for (run->window = 1; run->window < weir_min(plan->step_count, window);)
        run->window *= 2;
    run->jobs = weir_allocate(run->window, sizeof *run->jobs);
    run->changed = true;
    run->scheduler->use_base -= 2 * plan->step_count + 1;

    for (int64_t slot = 0; slot < plan->slot_count; slot++)
        bind_slot(run, slot);
    let_go(graph, course);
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
    free(run->stages);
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
    bool changed = run->changed;
    run->changed = false;
    for (int64_t step = run->oldest; changed && step < run->admitted; step++)
        if (!run_job(run, step)->is_queued)
            job_advance(run_job(run, step));
    for (struct job *job = queue_pop(&run->due); job; job = queue_pop(&run->due)) {
        job->is_queued = false;
        job_advance(job);
    }
    for (;;) {
        while (run->oldest < run->admitted && run_job(run, run->oldest)->state == JOB_RETIRED)
            run->oldest++;
        if (run->data->failure != WEIR_OK || !job_admit(run))
            break;
        job_advance(run_job(run, run->admitted - 1));
    }
}

/* The earliest job from `first` on that a worker can join. */
static struct job *job_with_chunk(struct run *run, int64_t first)
{
    if (run->offering == 0 || run->data->failure != WEIR_OK)
        return NULL;
    run->first_offer = weir_max(run->first_offer, run->oldest);
    for (int64_t step = weir_max(first, run->first_offer); step < run->admitted; step++) {
        struct job *job = run_job(run, step);
        bool offers = job->state == JOB_RUNNING && job->chunks_taken < job->chunks;
        if (offers && job->outstanding < job->lanes)
            return job;
        run->first_offer += !offers && step == run->first_offer;
    }
    return NULL;
}

bool run_advance(struct run *run)
{
    struct data_service *data = run->data;
    run->changed |= data_poll(data);
    bool moved = run->changed || run->due.head;
    while ((run->changed || run->due.head) && data->failure == WEIR_OK)
        advance_jobs(run);
    run->changed = false;
    protocol_flush(data->protocol);

    if (run->chunks_out == 0 && !run_is_over(run) && data_activity(data) == ACTIVITY_NONE &&
        run->offering == 0)
        data_fail(data, weir_fail(WEIR_FAILED, "the run cannot go on; this is a fault in Weir"));
    if (data->failure != WEIR_OK && !run->drained)
        drain(run);
    return moved;
}

bool run_is_over(const struct run *run)
{
    return run->oldest == run->plan->step_count || (run->drained && run->chunks_out == 0);
}

bool run_has_work_coming(const struct run *run)
{
    /* Labelled rows were all emitted before this round. */
    for (int64_t step = run->oldest; step < run->admitted; step++) {
        const struct job *job = run_job(run, step);
        if (job->step->kind == STEP_GATHER && job->state == JOB_RUNNING &&
            node_regroups(&run->graph->nodes[job->stage->first_node], 0) &&
            run->graph->nodes[job->stage->first_node].input_count == 1)
            return true;
    }
    return run->offering > 0 || disk_busy(run->data->disk);
}

static struct chunk take_chunk(struct job *job)
{
    int lane = 0;
    if (job->lane_taken) {
        while (job->lane_taken[lane])
            lane++;
        job->lane_taken[lane] = true;
    }
    job->outstanding++;
    job->run->chunks_out++;
    job->run->offering -= job->chunks_taken + 1 == job->chunks;
    return (struct chunk){.job = job, .number = job->chunks_taken++, .lane = lane};
}

static double expected_seconds(const struct job *job)
{
    const struct stage_state *stage = &job->run->stages[job->step->stage];
    return stage->chunks > 0 ? stage->seconds / (double)stage->chunks : batch_seconds;
}

bool run_take_batch(struct run *run, struct batch *batch)
{
    double seconds = 0;
    batch->count = 0;
    for (struct job *job = job_with_chunk(run, run->first_offer);
         job && batch->count < MOST_BATCHED_CHUNKS;
         job = job_with_chunk(run, job->step - run->plan->steps)) {
        seconds += expected_seconds(job);
        if (batch->count > 0 && seconds > batch_seconds)
            break;
        batch->chunks[batch->count++] = take_chunk(job);
    }
    run->offered -= weir_clamp(batch->count - 1, 0, run->offered);
    return batch->count > 0;
}

void run_finish_batch(struct run *run, const struct batch *batch, weir_status status)
{
    double seconds = batch->end - batch->start;
    data_fail(run->data, status);
    run->scheduler->compute_seconds += seconds;
    run->chunks_out -= batch->count;
    for (const struct chunk *chunk = batch->chunks; chunk < batch->chunks + batch->count; chunk++) {
        struct job *job = chunk->job;
        run->stages[job->step->stage].chunks++;
        run->stages[job->step->stage].seconds += seconds / batch->count;
        if (job->lane_taken)
            job->lane_taken[chunk->lane] = false;
        if (--job->outstanding == 0 && job->chunks_taken == job->chunks) {
            job->state = JOB_FINISHED;
            job->is_queued = true;
            queue_push(&run->due, &job->link);
        }
    }
    run_observe(run, batch->end);
}

void run_observe(struct run *run, double now)
{
    const struct course *course = run->course;
    int64_t steps = run->plan->step_count;
    if (now - run->observed_at < observe_seconds && run->oldest < steps)
        return;
    run->observed_at = now;
    if (!course || course->fits) {
        observe_progress(run->scheduler, run->oldest, steps);
        return;
    }
    double share = steps > 0 ? (double)run->oldest / (double)steps : 1;
    int64_t done = course->done + (int64_t)(share * (double)(course->planned - course->done));
    /* The course counts the tasks of all ranks. These parts add up to that exactly. */
    const weir_resources *resources = &run->data->session->resources;
    observe_progress(run->scheduler, (done + resources->rank) / resources->ranks,
                     course->total == WEIR_UNKNOWN
                         ? WEIR_UNKNOWN
                         : (course->total + resources->rank) / resources->ranks);
}
