/* What the scheduler tells those who watch a run: the trace and the progress report. */
#ifndef WEIR_SCHEDULER_OBSERVE_H
#define WEIR_SCHEDULER_OBSERVE_H

#include "scheduler/scheduler.h"

/* A chunk of a task that has just run. Its stage has `count` filters, which may be fused. */
struct observed_chunk {
    const struct node *nodes; /* each has a `name`, which lasts only as long as the run */
    const double *seconds;    /* in each of them */
    int count;
    int64_t index;
    int worker; /* 0 is the driver */
    double start, end;
};

/* Called only if the scheduler `traces`, by CPU workers without the lock, many at once. */
void observe_chunk(struct scheduler *scheduler, const struct observed_chunk *chunk);

/* Called only if it `traces`, under the lock, before and after a filter's launch on the device. */
void observe_launch_begin(struct scheduler *scheduler, const struct node *node, int64_t index);
void observe_launch_end(struct scheduler *scheduler);

enum observed_state {
    OBSERVED_PLANNING, /* weir_graph_run was called, or is between rounds */
    OBSERVED_RUNNING,  /* the workers are about to start */
    OBSERVED_OVER,     /* it is about to return, whatever the outcome */
};

/* Called by the driver, alike on all ranks, whether or not the scheduler `traces`. */
void observe_run(struct scheduler *scheduler, enum observed_state state);

/* Called under the lock as a run starts and ends, and between them at most every few milliseconds.
 * `done` and `total` count this rank's tasks; `total` is WEIR_UNKNOWN while a length is. */
void observe_progress(struct scheduler *scheduler, int64_t done, int64_t total);

#endif
