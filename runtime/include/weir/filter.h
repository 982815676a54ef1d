/* What a filter's author needs: the descriptor, and the task that its functions are given.
 * A filter's functions run on any worker, many at once, and see only their own task. */
#ifndef WEIR_FILTER_H
#define WEIR_FILTER_H

#include <weir/error.h>
#include <weir/stream.h>
#include <weir/support.h>

enum {
    WEIR_MAX_PORTS = 8
};

/* Which rows a port touches when the filter fires on index i. */
typedef enum weir_access {
    WEIR_SAME,       /* the task's own rows; the stream is cut as the tasks are */
    WEIR_BLOCK,      /* all of block i, whatever its rows */
    WEIR_HALO,       /* input: the task's rows and `halo` more on each side, up to the ends */
    WEIR_REGIONS,    /* input: the regions that `route` lists, joined end to end */
    WEIR_BROADCAST,  /* input: the whole stream */
    WEIR_ACCUMULATE, /* output: the one region, inside one block, that `route` lists. A rank's
                        tasks add to that block in index order, starting from zeros */
    WEIR_REDUCE,     /* output: one small block. Each call adds to a partial that began as zeros */
} weir_access;

/* Folds `count` samples of one partial into another. Zeros must be its identity. */
typedef void weir_merge(void *into, const void *from, int64_t count);

typedef struct weir_port {
    const char *name;
    weir_type type;
    weir_access access;
    bool repeats;           /* the last input only: it takes any number of streams, or none */
    bool shrinks;           /* BLOCK output: its rows are a limit; see weir_task_shrink */
    bool sets_first;        /* ACCUMULATE: skip the zeros; see weir_task_is_first */
    const char *overwrites; /* output: may share the buffer of this input, if it dies here */
    weir_merge *merge;      /* ACCUMULATE and REDUCE; NULL sums f64 or i64 */
} weir_port;

/* What `describe` reads and adjusts. Layouts are borrowed until weir_graph_add returns. */
typedef struct weir_setup {
    const void *params;
    const weir_description *inputs;
    int input_count;

    /* One task for each block, run on the block's home. Preset from the SAME, HALO and BLOCK
     * inputs, so that tasks run where most of their bytes are. A filter with none of those sets
     * either this or `task_count`, which lets the engine place tasks by what `route` reads. */
    weir_layout *tasks;
    int64_t task_count;

    /* Preset to the port's type and the first input's columns. ACCUMULATE needs a `layout`.
     * REDUCE needs `rows`. BLOCK needs a `layout` with the tasks' homes, or the `rows` of every
     * block. */
    weir_description outputs[WEIR_MAX_PORTS];

    int64_t halo;
    int64_t scratch_bytes;     /* for each call of `cpu` */
    int64_t gpu_scratch_bytes; /* for each call of `cuda` */
    int64_t grain;             /* divisible: slices hold a multiple of these rows; preset to 1 */

    /* The same on all ranks, and different whenever `route` would answer differently. With 0, a
     * graph that holds a routed filter is planned again at every run. */
    uint64_t route_key;
} weir_setup;

/* The question put to `route`: which rows does task `index` touch through `port`? */
typedef struct weir_route {
    const void *params;
    int64_t index;
    const weir_port *port;
    int stream; /* the stream's number among the task's inputs, or among its outputs */
} weir_route;

/* Adds a region to the answer. An input given none is an empty view. */
void weir_route_add(weir_route *route, weir_region region);

typedef struct weir_task weir_task;

typedef struct weir_filter {
    const char *name;
    const char *help;
    weir_port inputs[WEIR_MAX_PORTS];
    weir_port outputs[WEIR_MAX_PORTS];
    size_t params_size; /* copied into the graph; what they point to must last until it has run */

    /* Any slice of a task's rows can run by itself. Workers then share a task, and chains of such
     * filters are fused. SAME, HALO and ACCUMULATE views are cut to the slice. */
    bool divisible;

    weir_status (*describe)(weir_setup *setup); /* optional; the same answer on all ranks */
    void (*route)(weir_route *route);           /* for REGIONS and ACCUMULATE ports */
    weir_status (*cpu)(weir_task *task);
    weir_status (*cuda)(weir_task *task); /* optional: gets device views, launches, never waits */
} weir_filter;

/* Rows of a stream. Those of one view are adjacent in memory, and aligned to their type. */
typedef struct weir_view {
    void *data;
    int64_t rows;
    int64_t cols;
    int64_t row_bytes;
    int64_t first_row; /* in the stream; for joined regions, that of the first */
} weir_view;

static inline void *weir_row(const weir_view *view, int64_t row)
{
    return (char *)view->data + row * view->row_bytes;
}

const void *weir_task_params(const weir_task *task);
int64_t weir_task_index(const weir_task *task);
int weir_task_input_count(const weir_task *task);
weir_view weir_task_input(const weir_task *task, int input); /* read-only */
weir_view weir_task_output(const weir_task *task, int output);

/* The task's rows. For a divisible filter, this call's slice of them or of its ACCUMULATE region.
 */
weir_region weir_task_rows(const weir_task *task);

/* The scratch that `describe` asked for: uninitialised, 64-byte aligned, on the task's device. */
void *weir_task_scratch(const weir_task *task);

/* The cudaStream_t to launch on, or NULL in `cpu`. */
void *weir_task_stream(const weir_task *task);

/* Whether this task is the first on its rank to touch the ACCUMULATE block. On a port that
 * `sets_first`, that task must route to the whole block and write all of it. */
bool weir_task_is_first(const weir_task *task, int output);

/* Keeps only the first `rows` of an output that `shrinks`. In the graph that makes it, such a
 * stream feeds only BLOCK ports on the same ranks; afterwards it is an array like any other. */
void weir_task_shrink(weir_task *task, int output, int64_t rows);

#endif
