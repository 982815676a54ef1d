/* A graph file as it is held, and the stages that read it. Text is borrowed from its document. */
#ifndef WEIR_FILTERS_IO_GRAPH_FILE_H
#define WEIR_FILTERS_IO_GRAPH_FILE_H

#include "filters/io/graph/document.h"

#include <weir/graph.h>
#include <weir/graph_file.h>

/* One output of one step, as some line names it. */
typedef struct outlet {
    int step;
    int port;
    int line;
} outlet;

/* The keys of a step. */
#define STEP_KEYS "filter|inputs|params|routing|ranks|device|partitions|copies"
enum {
    STEP_FILTER,
    STEP_INPUTS,
    STEP_PARAMS,
    STEP_ROUTING,
    STEP_RANKS,
    STEP_DEVICE,
    STEP_PARTITIONS,
    STEP_COPIES,
    STEP_KEY_COUNT,
};

typedef struct graph_step {
    const char *name;
    int line;
    entry *keys[STEP_KEY_COUNT]; /* NULL where the file has none */

    const weir_filter *filter;
    void *params;
    char *typed[WEIR_MAX_PARAMS]; /* the text of each that was set; `params` points into it */

    weir_placement placement;
    int *ranks; /* those of the placement */

    outlet *inputs;
    int input_count;
    int readers[WEIR_MAX_PORTS]; /* of each output; being a result counts as one */
} graph_step;

typedef struct graph_result {
    char *name;
    outlet from;
    weir_stream *array;
} graph_result;

struct weir_graph_file {
    weir_session *session;
    document yaml;
    bool only_draws; /* variables may then lack values, and ranks need not exist */

    graph_step *steps; /* as the file has them */
    int step_count;
    int *order; /* in which to record them */

    graph_result *results;
    int result_count;
};

/* Fails with "PATH: line N: step 'NAME': ...". The format must take at least one argument. */
#define step_fail(file, step, line, format, ...)                                                   \
    document_fail(&(file)->yaml, line, "step '%s': " format, (step)->name, __VA_ARGS__)

/* Gives the `variables`, which may be NULL, the values of the settings that name no step. */
weir_status variables_settle(weir_graph_file *file, entry *variables,
                             const weir_graph_file_options *options);

/* Puts their values in all the text under `node`, which may be NULL. */
weir_status variables_expand(weir_graph_file *file, const entry *variables, entry *node);

/* Reads each step's filter, parameters and placement, with the settings that name a step. */
weir_status steps_read(weir_graph_file *file, entry *steps, const weir_graph_file_options *options);

/* Finds the step named by the first `length` bytes of `name`. A failure names no line. */
weir_status steps_find(const weir_graph_file *file, const char *name, int length, int *number);

weir_status placement_read(const weir_graph_file *file, graph_step *step);

/* Connects the steps, puts them in order and lists the results. `results` may be NULL. */
weir_status wiring_read(weir_graph_file *file, const entry *results);

/* The port that takes a step's input. */
const weir_port *wiring_port(const graph_step *step, int input);

/* Of all its outputs. */
int step_readers(const graph_step *step);

/* Whether recording the step may run what is recorded before it. */
bool step_may_run(const weir_graph_file *file, const graph_step *step);

/* Sets the file's order, or refuses a cycle. Results must not yet count as readers. */
weir_status order_settle(weir_graph_file *file);

/* Records the steps in a graph that never runs. */
weir_status record_rehearse(weir_graph_file *file, int64_t most_values);

char *dot_format(const weir_graph_file *file);

#endif
