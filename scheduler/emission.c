/* The memory that a task gains and gives up while it runs: the blocks that it emits, and a state
 * that grows. Both come out of the job's `extra_bytes`, which admission reserved. */
#include "dataservice/disk.h"
#include "scheduler/course.h"
#include "scheduler/workers.h"

#include <stdlib.h>
#include <string.h>

enum {
    COPY_SHARE = 8,
    MOST_COPY_BYTES = 256 << 10,
};

struct emitter emitter_for(const struct graph_stream *stream)
{
    return (struct emitter){
        .port = stream->port,
        .row_bytes = stream->row_bytes,
        .most_rows = stream->description.layout->most_rows,
        .partitions = weir_max(stream->handle->directory.partitions, 1),
    };
}

static int64_t buffer_size(const struct emitter *emitter)
{
    return pool_size(emitter->most_rows * emitter->row_bytes);
}

int64_t emitter_copy_bytes(const struct emitter *emitter)
{
    return pool_size(weir_min(buffer_size(emitter) / COPY_SHARE, MOST_COPY_BYTES));
}

static const struct node *node_of(const struct job *job)
{
    return &job->run->graph->nodes[job->stage->first_node];
}

static weir_status allocate_buffer(const struct job *job, struct emitter *emitter)
{
    return data_allocate(job->run->data, TIER_HOST, buffer_size(emitter), (void **)&emitter->block);
}

weir_status emission_start(struct job *job)
{
    const struct node *node = node_of(job);
    char *staging = job->scratch ? job->scratch + job->stage->scratch_bytes[TIER_HOST] : NULL;
    weir_status status = WEIR_OK;
    job->emitters = weir_allocate(node->output_count, sizeof *job->emitters);
    for (int output = 0; output < node->output_count && status == WEIR_OK; output++) {
        struct emitter *emitter = &job->emitters[output];
        if (!access_emits(node->filter->outputs[output].access))
            continue;
        *emitter =
            emitter_for(&job->run->graph->streams[node->streams[node->input_count + output]]);
        if (emitter_staging_bytes(emitter) > 0) {
            emitter_stage_in(emitter, staging);
            staging += emitter_staging_bytes(emitter);
        }
        status = allocate_buffer(job, emitter);
    }
    return status;
}

/* Leaves the emitter its buffer if the rows are few enough to copy. */
static weir_status take_rows(const struct job *job, struct emitter *emitter, void **buffer)
{
    struct data_service *data = job->run->data;
    int64_t bytes = emitter->rows * emitter->row_bytes;
    if (pool_size(bytes) > emitter_copy_bytes(emitter)) {
        *buffer = emitter->block;
        emitter->block = NULL;
        return pool_shrink(&data->pool, buffer, buffer_size(emitter), pool_size(bytes));
    }
    weir_status status = data_allocate(data, TIER_HOST, pool_size(bytes), buffer);
    if (status == WEIR_OK)
        memcpy(*buffer, emitter->block, (size_t)bytes);
    return status;
}

static weir_status seal(struct job *job, int output)
{
    struct run *run = job->run;
    struct course *course = run->course;
    const struct node *node = node_of(job);
    struct emitter *emitter = &job->emitters[output];
    int64_t bytes = emitter->rows * emitter->row_bytes;
    void *buffer = NULL;
    weir_status status = take_rows(job, emitter, &buffer);
    if (status != WEIR_OK)
        return status;

    struct block *block = block_adopt(run->data, buffer, bytes);
    /* It is read after this round, and the later it was made, the later. */
    block_set_next_use(block, run->scheduler->use_base + run->plan->step_count +
                                  (job->step - run->plan->steps));
    job->extra_bytes -= pool_size(bytes);
    *WEIR_APPEND(course->emitted, course->emitted_count) = (struct emitted){
        .stream = node->streams[node->input_count + output],
        .home = run->data->session->resources.rank,
        .task = job->step->index,
        .sequence = job->sequence++,
        .rows = emitter->rows,
        .block = block,
        .groups = emitter->groups,
        .group_count = emitter->group_count,
    };
    emitter->rows = 0;
    emitter->groups = NULL;
    emitter->group_count = 0;
    return WEIR_OK;
}

weir_status emission_finish(struct job *job)
{
    weir_status status = WEIR_OK;
    for (int output = 0; output < node_of(job)->output_count && status == WEIR_OK; output++)
        if (job->emitters[output].rows > 0)
            status = seal(job, output);
    return status;
}

static void release_old_state(struct job *job)
{
    data_release(job->run->data, TIER_HOST, job->old_state, job->old_state_size);
    job->state_allowance += job->old_state_size;
    job->old_state = NULL;
    job->old_state_size = 0;
}

void emission_release(struct job *job)
{
    for (int output = 0; job->emitters && output < node_of(job)->output_count; output++) {
        struct emitter *emitter = &job->emitters[output];
        data_release(job->run->data, TIER_HOST, emitter->block, buffer_size(emitter));
        free(emitter->groups);
    }
    free(job->emitters);
    release_old_state(job);
}

/* The lock stays held while blocks spill, so that no other job takes the room that they leave. */
static weir_status reserve_more(struct job *job, int64_t bytes)
{
    weir_status status = data_wait_for_room(job->run->data, bytes);
    if (status == WEIR_OK) {
        data_use(job->run->data, TIER_HOST, bytes);
        job->extra_bytes += bytes;
    }
    return status;
}

/* There is always room for the next block, since the last one can spill. */
static weir_status hand_over(weir_task *task, int output)
{
    struct job *job = task->job;
    struct emitter *emitter = &job->emitters[output];
    int64_t size = pool_size(emitter->rows * emitter->row_bytes);
    workers_enter(job->run->scheduler->workers);
    weir_status status = seal(job, output);
    if (status == WEIR_OK)
        status = reserve_more(job, size);
    if (status == WEIR_OK && !emitter->block)
        status = allocate_buffer(job, emitter);
    workers_leave(job->run->scheduler->workers, job->run);
    return status;
}

/* What cannot be evicted. A block that is on its way out stays if a job has pinned it since. */
static int64_t held_bytes(struct data_service *data)
{
    const struct tier_budget *host = &data->tiers[TIER_HOST];
    if (host->leaving > 0)
        disk_drain(data->disk);
    return host->used - host->evictable;
}

static weir_status swap_state(struct job *job, struct block *state, int64_t bytes)
{
    const struct tier_budget *host = &job->run->data->tiers[TIER_HOST];
    release_old_state(job);
    int64_t size = pool_size(bytes);
    if (size > job->state_allowance) {
        /* Tasks that waited with their allowances could keep each other out. */
        data_use(job->run->data, TIER_HOST, -job->state_allowance);
        job->extra_bytes -= job->state_allowance;
        job->state_allowance = 0;
        job_withdraw_next(job->run);
    }
    int64_t lacking = size > job->state_allowance ? size : 0;
    while (lacking > 0 && held_bytes(job->run->data) + lacking > host->limit)
        if (!workers_wait_for_others(job->run->scheduler->workers, job->run))
            return weir_fail(
                WEIR_BAD_INPUT,
                "a budget of %s has no room for a state that has grown to %s; use more "
                "partitions, or raise --memory",
                weir_size(job->run->data->session->resources.memory).text, weir_size(bytes).text);
    void *buffer = NULL;
    weir_status status = lacking > 0 ? reserve_more(job, lacking) : WEIR_OK;
    if (status == WEIR_OK)
        status = data_allocate(job->run->data, TIER_HOST, size, &buffer);
    if (status != WEIR_OK)
        return status;
    job->old_state = state->copies[TIER_HOST].data;
    job->old_state_size = state->copies[TIER_HOST].size;
    job->state_allowance += lacking - size;
    job->extra_bytes += job->old_state_size - size;
    block_replace(state, buffer, bytes);
    return WEIR_OK;
}

static weir_status replace_state(weir_task *task, int64_t bytes)
{
    struct job *job = task->job;
    if (!node_of(job)->filter->state_grows || bytes < 0 || bytes > INT64_MAX / 4)
        return weir_fail(WEIR_FAILED, "replacing a state needs `state_grows`, and a size");
    struct block *state = job->bindings[job->stage->state].block;
    workers_enter(job->run->scheduler->workers);
    weir_status status = swap_state(job, state, bytes);
    workers_leave(job->run->scheduler->workers, job->run);
    if (status == WEIR_OK) {
        task->state = memset(state->copies[TIER_HOST].data, 0, (size_t)bytes);
        task->state_bytes = bytes;
    }
    return status;
}

const struct task_host emission_host = {hand_over, replace_state};
