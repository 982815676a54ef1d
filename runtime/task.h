/* One call of a filter's function, as the scheduler fills it in. */
#ifndef WEIR_RUNTIME_TASK_H
#define WEIR_RUNTIME_TASK_H

#include "runtime/stream.h"

#include <weir/filter.h>

/* Rows with one partition, in the order in which they were emitted. */
struct label_run {
    int32_t partition, rows;
};

/* The block that an output is emitting. Labelled rows are staged, and then sorted into it. */
struct emitter {
    const weir_port *port;
    int64_t row_bytes, most_rows, partitions;
    char *block;
    int64_t rows;         /* in the block or the staging */
    struct group *groups; /* of a labelled block that is complete; first rows count from its own */
    int64_t group_count;
    bool complete;

    char *staging;
    int64_t *counts; /* for each partition; zeros between blocks */
    struct label_run *runs;
    int64_t run_count;
};

/* What a task needs from the scheduler while its function runs. */
struct task_host {
    /* Takes the complete block and its groups, and gives the emitter a fresh block. */
    weir_status (*hand_over)(weir_task *task, int output);
    weir_status (*replace_state)(weir_task *task, int64_t bytes);
};

struct weir_task {
    const void *params;
    int64_t index;
    int64_t partition;
    int rank;
    weir_region rows;
    const weir_view *inputs;
    int input_count, output_count;
    const weir_view *outputs;
    bool first[WEIR_MAX_PORTS];
    int64_t kept_rows[WEIR_MAX_PORTS];
    void *scratch;
    void *stream;

    struct emitter *emitters; /* for each output; those of other kinds have no port */
    void *state;
    int64_t state_bytes;
    bool ended;
    weir_status failure; /* of a call that it made */
    const struct task_host *host;
    void *job;
};

/* The memory that an emitter needs beside its block. */
int64_t emitter_staging_bytes(const struct emitter *emitter);

/* Gives the emitter that memory, 64-byte aligned. */
void emitter_stage_in(struct emitter *emitter, char *memory);

/* Moves what is staged into the block, and lists its groups. */
void emitter_complete(struct emitter *emitter);

/* Empties this thread's message, so that a filter which sets none is not given an old one. */
void error_clear(void);

/* Keeps a failure that the task's function may overlook. */
static inline weir_status task_note(weir_task *task, weir_status status)
{
    if (task->failure == WEIR_OK)
        task->failure = status;
    return status;
}

#endif
