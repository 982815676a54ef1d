/* One round of a run. A step becomes a job when it is admitted, which is strictly in plan order.
 *
 * Admission reserves all that the job will need and starts its loads. The earliest unfinished step
 * of the whole job therefore either has its memory, or is first in line on a rank where nothing
 * else holds any. So it can always run, and a run cannot deadlock.
 *
 * Everything here is called under the workers' lock, except chunk_execute. */
#ifndef WEIR_SCHEDULER_RUN_H
#define WEIR_SCHEDULER_RUN_H

#include "scheduler/scheduler.h"

enum job_state {
    JOB_NEW,
    JOB_PINNED_DEVICE, /* these two wait for room in a tier */
    JOB_PINNED_HOST,
    JOB_WAITING,  /* admitted; its inputs are not all there */
    JOB_RUNNING,  /* chunks or pieces are out */
    JOB_FINISHED, /* its partials wait for their turn */
    JOB_RETIRED,
};

/* What one use of the step means in this run. */
struct binding {
    struct block *block; /* borrowed from the slot; NULL if the use has none */
    bool pinned[TIERS];
    weir_view view;
    int64_t scratch_offset; /* of a fused slice in its lane, or of a partial in its chunk's */
    int64_t kept_rows;
};

struct job {
    struct link link; /* among another's `followers`, or the run's `due`, while `is_queued` */
    bool is_queued;
    struct queue followers; /* jobs that wait for this one to retire */
    struct run *run;
    const struct step *step;
    const struct stage *stage;
    const struct use *uses;
    enum job_state state;
    enum tier tier;
    struct binding *bindings;
    int64_t binding_count, binding_capacity;
    bool writes_through_host;
    bool grows;          /* its state may */
    bool skipped;        /* its source had ended */
    int64_t fresh_bytes; /* that admitting it added to the host tier */

    char *scratch; /* the lanes, then each chunk's partials */
    int64_t scratch_size;
    bool scratch_reserved; /* and the next */

    int64_t extra_bytes; /* of the host tier, for emission.c */
    struct emitter *emitters;
    int64_t sequence;        /* of the next block that it emits */
    int64_t state_allowance; /* the part of `extra_bytes` that its state may grow into */
    void *old_state;
    int64_t old_state_size;

    /* A chunk is the rows that a worker takes at once, and a lane the scratch that it works in. */
    int64_t chunk_rows;
    int chunks, chunks_taken, lanes;
    bool *lane_taken;
    int64_t outstanding; /* chunks or pieces that are out */
};

struct slot_state {
    struct block *block; /* a reference, until nothing more is due */
    int64_t reads, remote_bytes;
    bool counts_as_owed;
};

/* What a stage's finished chunks add up to. */
struct stage_state {
    int64_t tasks, chunks;
    double seconds;
};

struct run {
    struct scheduler *scheduler;
    struct data_service *data;
    const weir_graph *graph;
    const struct plan *plan;
    struct course *course; /* NULL if the plan comes from the cache */
    struct slot_state *slots;
    struct stage_state *stages;

    struct job *jobs; /* a ring: step s is job s % window, which is a power of two */
    int64_t window;
    int64_t oldest, admitted; /* steps before `oldest` are retired */
    int64_t working;          /* admitted jobs that need a worker or the device */
    int64_t fresh_bytes;      /* of the admitted jobs */
    int64_t owed_bytes;       /* of admitted blocks that are owed, until peers have fetched them */
    int64_t oldest_owed;      /* no earlier slot is owed any more */
    int64_t growers;          /* admitted jobs whose state may grow */
    int cramped;              /* of those, the ones that wait for room; nothing is admitted then */
    int64_t chunks_out;
    int64_t offered;               /* chunks that became ready and that no worker was woken for */
    int64_t offering, first_offer; /* jobs with chunks left to take; none is before that step */
    struct queue due;              /* jobs that can go on */
    bool changed;                  /* a transfer has ended, so any other might */
    bool drained;                  /* a failure has woken every waiter */
    double observed_at;
};

struct chunk {
    struct job *job;
    int number, lane;
};

enum {
    MOST_BATCHED_CHUNKS = 16
};

/* What a worker takes at once: one chunk, or several that are each quicker than taking the lock. */
struct batch {
    struct chunk chunks[MOST_BATCHED_CHUNKS];
    int count;
    int worker;
    double start, end;
};

static inline struct job *run_job(const struct run *run, int64_t step)
{
    return &run->jobs[step & (run->window - 1)];
}

/* Binds blocks to the plan's slots. Those that outlive the round stay with their streams. */
struct run *run_create(weir_graph *graph, const struct plan *plan, struct course *course);
void run_destroy(struct run *run);

/* Polls, admits, starts and retires. Returns whether anything happened. */
bool run_advance(struct run *run);

/* Whether all steps are retired, or the run has failed and no worker is still in it. */
bool run_is_over(const struct run *run);

/* Whether a free worker has, or will get, something to do that waits for no running task. */
bool run_has_work_coming(const struct run *run);

bool run_take_batch(struct run *run, struct batch *batch);
void run_finish_batch(struct run *run, const struct batch *batch, weir_status status);

/* Tells of the run's progress, unless that was done just now. */
void run_observe(struct run *run, double now);

/* Records that a read of a slot, or with `reads` 0 a write, has ended. */
void run_settle_slot(struct run *run, int64_t number, int64_t reads);

/* Tells eviction when a slot's block is needed next. */
void run_foresee(const struct run *run, int64_t number, int64_t next_use);

/* Tries to admit the next step. */
bool job_admit(struct run *run);

/* Takes back what the next step has pinned while it waits to be admitted. */
void job_withdraw_next(struct run *run);

/* Keeps a job's bindings, and adds empty ones up to `count`. */
void job_set_binding_count(struct job *job, int64_t count);

/* The life of a gather, in order. */
void gather_choose_tier(struct job *job);
weir_status gather_start(struct job *job);
bool gather_can_finish(const struct job *job);
weir_status gather_finish(struct job *job);

/* Takes a job as far as it can go for now. */
void job_advance(struct job *job);

/* Gives back a job's pins and scratch. */
void job_release(struct job *job);

/* Gives a job its emitters, seals the blocks that they hold at its end, and frees them. */
weir_status emission_start(struct job *job);
weir_status emission_finish(struct job *job);
void emission_release(struct job *job);
extern const struct task_host emission_host;

/* Calls the filters on a chunk. A job on the device is a single chunk. */
weir_status chunk_execute(const struct chunk *chunk, int worker);

/* Folds `bytes` of a partial of a stream into another. */
void merge_partial(const weir_graph *graph, const struct graph_stream *stream, void *into,
                   const void *from, int64_t bytes);

static inline bool use_needs_content(const struct use *use)
{
    return use->mode == USE_READ || use->part > 0;
}

static inline char *job_partial(const struct job *job, int chunk, const struct binding *binding)
{
    return job->scratch + job->lanes * job->stage->lane_bytes + chunk * job->stage->partial_bytes +
           binding->scratch_offset;
}

#endif
