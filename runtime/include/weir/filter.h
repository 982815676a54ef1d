/* What a filter's author needs: the descriptor, and the task that its functions are given.
 * A filter's functions run on any worker, many at once, and see only their own task. */
#ifndef WEIR_FILTER_H
#define WEIR_FILTER_H

#include <weir/param.h>
#include <weir/plugin.h>
#include <weir/session.h>
#include <weir/task.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    WEIR_MAX_PORTS = 8,
    WEIR_MAX_PARAMS = 16,
    WEIR_MAX_PARTITIONS = 1 << 20,
};

/* Which rows a port touches when the filter fires on index i. */
typedef enum weir_access {
    WEIR_SAME,       /* the task's own rows */
    WEIR_BLOCK,      /* all of block i, whatever its rows */
    WEIR_HALO,       /* input: the task's rows and `halo` more on each side, up to the ends */
    WEIR_REGIONS,    /* input: the regions that `route` lists, joined end to end */
    WEIR_BROADCAST,  /* input: the whole stream */
    WEIR_ACCUMULATE, /* output: the one region, inside one block, that `route` lists. A rank's
                        tasks add to that block in index order, starting from zeros */
    WEIR_REDUCE,     /* output: one small block. Each call adds to a partial that began as zeros */
    WEIR_EMIT,       /* output: any number of rows, in the order of the tasks; see weir_task_emit */
    WEIR_LABELLED,   /* output: the same, and each row has a label */
} weir_access;

/* How blocks find the copies of a filter. Within a rank, a free worker takes the next task. */
typedef enum weir_routing {
    WEIR_BY_LOCALITY,    /* the rank that holds most of the task's bytes */
    WEIR_BY_ROUND_ROBIN, /* each in turn */
    WEIR_BY_DEMAND,      /* each rank gets blocks at the rate at which it has been finishing them */

    /* The first input is labelled, and any other is broadcast. A task has rows of one partition, in
     * the order in which they were emitted. The tasks' rows are numbered in the tasks' order. */
    WEIR_BY_LABEL,     /* a block's worth at a time, as the rows come */
    WEIR_BY_PARTITION, /* task i has all of partition i, which must fit the budget */
} weir_routing;

/* Folds `count` samples of one partial into another. Zeros must be its identity. */
typedef void weir_merge(void *into, const void *from, int64_t count);

typedef struct weir_port {
    const char *name;
    weir_type type; /* an input of another type is converted if that keeps every value */
    weir_access access;
    bool repeats;           /* the last input only: it takes any number of streams, or none */
    bool shrinks;           /* BLOCK output: its rows are a limit; see weir_task_shrink */
    bool sets_first;        /* ACCUMULATE: skip the zeros; see weir_task_is_first */
    const char *overwrites; /* output: may share the buffer of this input, if it dies here */
    weir_merge *merge;      /* ACCUMULATE and REDUCE; NULL sums f64, i64 or u64 */
    int64_t halo;           /* HALO: the rows on each side, unless `describe` sets them */
    int64_t cols;           /* if not 0: the columns that an output has, or an input must have */
    bool grouped;           /* LABELLED: only weir_task_emit_groups is used, which saves memory */
    const char *help;

    /* ACCUMULATE: blocks are finished about in order, by tasks on their homes, so a reader should
     * take each then, and not wait for the rest. */
    bool finishes_in_order;
} weir_port;

/* What `describe` reads and adjusts. Layouts are borrowed until weir_graph_add returns. */
typedef struct weir_setup {
    const void *params;
    const weir_description *inputs; /* their rows may be WEIR_UNKNOWN; see `needs_length` */
    int input_count;

    /* One task for each block, run on the block's home. Preset from the SAME, HALO and BLOCK
     * inputs, so that tasks run where most of their bytes are. A filter with none of those sets
     * this; or `task_count`, which lets the engine place tasks by what `route` reads; or just the
     * rows of its first output. If it sets none and emits, it is a source of unknown length: it is
     * called in order until it calls weir_task_end. */
    weir_layout *tasks;
    int64_t task_count;

    /* Preset to the port's type and columns, or else the first input's. ACCUMULATE needs a
     * `layout`. REDUCE has one row, or `rows`. BLOCK is cut as the tasks are, or by `layout`, or
     * has `rows` in every block. EMIT and LABELLED may set the `rows` that a block takes at most.
     */
    weir_description outputs[WEIR_MAX_PORTS];

    int64_t halo;
    int64_t scratch_bytes;     /* for each call of `cpu` */
    int64_t gpu_scratch_bytes; /* for each call of `cuda` */
    int64_t grain;             /* divisible: slices hold a multiple of these rows; preset to 1 */

    /* The same on all ranks, and different whenever `route` would answer differently. With 0, a
     * graph that holds a routed filter is planned again at every run. */
    uint64_t route_key;

    int64_t state_bytes; /* preset to the filter's `state_size` */
    int64_t partitions;  /* of the LABELLED outputs; preset to 64 */

    /* Of a source of unknown length, preset to 1; or of a filter with state that is routed
     * round-robin, preset to one for each worker. Task i goes to copy i modulo this. */
    int64_t copies;

    const weir_session *session;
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

/* What a composite is given, on the driver's thread of every rank. It records filters in the graph,
 * may run it and read results, and stores a new reference to each of its outputs. */
typedef struct weir_build {
    struct weir_graph *graph;
    weir_session *session;
    const void *params;
    weir_stream *const *inputs; /* borrowed */
    int input_count;
    weir_stream *outputs[WEIR_MAX_PORTS];
} weir_build;

typedef struct weir_filter {
    const char *name;
    const char *help;
    weir_port inputs[WEIR_MAX_PORTS];
    weir_port outputs[WEIR_MAX_PORTS];

    /* Only for a struct that `params` does not describe. Parameters are copied into the graph; what
     * they point to must last until it has run. */
    size_t params_size;

    /* Any slice of a task's rows can run by itself. Workers then share a task, and chains of such
     * filters are fused. SAME, HALO and ACCUMULATE views are cut to the slice. */
    bool divisible;

    weir_status (*describe)(weir_setup *setup); /* optional; the same answer on all ranks */
    void (*route)(weir_route *route);           /* for REGIONS and ACCUMULATE ports */
    weir_status (*cpu)(weir_task *task);
    weir_status (*cuda)(weir_task *task); /* optional: gets device views, launches, never waits */

    weir_param params[WEIR_MAX_PARAMS];
    weir_routing routing; /* a graph may choose another */

    /* Any of these five gives a filter state, and its copies then take their tasks one at a time,
     * in order, on the CPU. Routed by locality there is a single copy, on one rank, which sees the
     * whole stream in order. Routed by label there is one for each partition. */
    bool ordered;
    size_t state_size;
    bool state_grows;                      /* see weir_task_replace_state */
    weir_status (*start)(weir_task *task); /* before a copy's first task, or its finish */
    weir_status (*finish)(
        weir_task *task); /* after its last; has no rows, but may emit or reduce */

    /* `describe` or `build` uses the rows of its inputs. Where they are unknown, adding the filter
     * first runs what the graph has recorded. */
    bool needs_length;

    /* Its WEIR_BAD_INPUT messages name a place in a file, so the block and rank are not added. */
    bool locates_bad_input;

    /* Makes it a composite, which has no `cpu`. Its `describe`, if any, only lets a rehearsal know
     * the outputs' types and columns. */
    weir_status (*build)(weir_build *build);
    bool only_records; /* `build` runs nothing, so a rehearsal may call it */
} weir_filter;

int weir_filter_input_count(const weir_filter *filter);
int weir_filter_output_count(const weir_filter *filter);
int weir_filter_param_count(const weir_filter *filter);
bool weir_filter_has_state(const weir_filter *filter);

/* The filter's parameter struct, holding the defaults. Release it with free(). */
void *weir_filter_default_params(const weir_filter *filter);

/* Checks what can be checked of a descriptor alone. */
weir_status weir_filter_check(const weir_filter *filter);

/* Whether a port of type `port` takes a stream of type `stream`, as it is or converted. */
bool weir_type_fits(weir_type stream, weir_type port);

/* "cast": converts to any type. Integers round to nearest and saturate, and NaN becomes 0. */
typedef struct weir_cast_params {
    weir_type type;
} weir_cast_params;

extern const weir_filter weir_cast_filter;

#ifdef __cplusplus
}
#endif

#endif
