/* A recorded graph. Nodes are in the order of recording, which is a topological one. */
#ifndef WEIR_RUNTIME_GRAPH_H
#define WEIR_RUNTIME_GRAPH_H

#include "runtime/stream.h"

#include <weir/graph.h>

struct graph_stream {
    weir_stream *handle;          /* a reference; a run's last round drops those of arrays */
    weir_description description; /* owns a reference to the layout, which has the true rows */
    int64_t row_bytes;
    bool is_span, has_skew;
    int producer;          /* the node, or -1 for an array */
    int last_reader;       /* the node, or -1 */
    const weir_port *port; /* the producer's */
};

/* The latest batch of tasks of a node that is routed by label, and the rows that each gathers. */
struct regrouping {
    int64_t groups_taken; /* from the input's directory */
    int64_t first_task;
    int64_t first_row, end_row; /* of the input, which hold all its groups */
    struct regrouped_task {
        int64_t partition, first_region, end_region;
    } * tasks;
    weir_region *regions;
    int64_t region_count;
};

struct node {
    const weir_filter *filter;
    const char *name; /* the placement's, or the filter's */
    void *params;
    int input_ports;
    int input_count, output_count;
    int *streams; /* inputs, then outputs, then the state if it has one */
    weir_layout *tasks;
    int64_t halo, grain;
    int64_t scratch_bytes, gpu_scratch_bytes;
    bool divisible, runs_on_gpu, needs_gpu;

    weir_routing routing;
    int *ranks; /* that it is pinned to, or NULL for all */
    int rank_count;
    int64_t copies;
    bool has_state;
    bool is_source;       /* of unknown length */
    bool grows_tasks;     /* `tasks` is an open layout of its own */
    int lead;             /* the input that its tasks follow, or -1 */
    weir_layout *follows; /* a reference to the cut that those tasks take, or NULL */
    struct regrouping regrouping;
};

struct deferred {
    weir_deferred *call;
    void *context;
};

struct weir_graph {
    weir_session *session;
    struct node *nodes;
    int node_count;
    struct graph_stream *streams;
    int stream_count;
    struct deferred *deferred;
    int deferred_count;
    uint64_t hash; /* of all that a plan depends on, except which streams are kept */
    bool plan_once;
    bool rehearses;
    const weir_placement *composite; /* of the one that is being built, or NULL */
    weir_status status;
    char message[WEIR_MESSAGE_BYTES];
};

/* One use of a filter, as weir_graph_add is given it. */
struct call {
    const weir_filter *filter;
    void *params; /* a checked copy */
    weir_stream **inputs;
    int input_count;
    weir_placement placement;
    weir_stream *outputs[WEIR_MAX_PORTS];
};

/* Records a node whose inputs fit its ports, and takes over the parameters. */
weir_status graph_record(weir_graph *graph, struct call *call);

/* The stream's place in the graph, or -1. */
int graph_find(const weir_graph *graph, const weir_stream *handle);

/* Drops the nodes and streams, and makes the deferred calls. Returns `outcome`, or their failure. A
 * mistake in recording stays kept. */
weir_status graph_clear(weir_graph *graph, weir_status outcome);

/* Whether anyone besides the graph holds a stream that it produces. */
bool graph_keeps(const weir_graph *graph, int stream);

extern const weir_port state_port;

static inline int node_connections(const struct node *node)
{
    return node->input_count + node->output_count;
}

/* The port of a node's connection: inputs count from 0, and the outputs and the state follow. */
static inline const weir_port *node_port(const struct node *node, int connection)
{
    if (connection < node->input_count)
        return &node->filter->inputs[weir_min(connection, node->input_ports - 1)];
    if (connection < node_connections(node))
        return &node->filter->outputs[connection - node->input_count];
    return &state_port;
}

static inline weir_layout *node_layout(const weir_graph *graph, const struct node *node,
                                       int connection)
{
    return graph->streams[node->streams[connection]].description.layout;
}

static inline bool access_emits(weir_access access)
{
    return access == WEIR_EMIT || access == WEIR_LABELLED;
}

static inline bool access_merges(weir_access access)
{
    return access == WEIR_ACCUMULATE || access == WEIR_REDUCE;
}

static inline bool access_follows_rows(weir_access access)
{
    return access == WEIR_SAME || access == WEIR_HALO;
}

static inline bool routing_regroups(weir_routing routing)
{
    return routing == WEIR_BY_LABEL || routing == WEIR_BY_PARTITION;
}

static inline bool node_regroups(const struct node *node, int connection)
{
    return connection == 0 && routing_regroups(node->routing);
}

/* "filter 'sort' of step 'ranks'", given the name of that use or NULL. */
struct title {
    char text[256];
};
struct title filter_title(const weir_filter *filter, const char *name);

bool filter_emits(const weir_filter *filter);
bool filter_can_use_gpu(const weir_filter *filter);
size_t filter_params_size(const weir_filter *filter);

static inline struct title node_title(const struct node *node)
{
    return filter_title(node->filter, node->name);
}

struct region_list {
    weir_region *items;
    int64_t count;
};

/* Appends the non-empty regions that a task touches through a connection. */
weir_status node_regions(const weir_graph *graph, const struct node *node, int connection,
                         int64_t task, struct region_list *regions);

/* The rows of a stream that a HALO port sees around `rows`. */
static inline weir_region region_widen(weir_region rows, int64_t halo, int64_t stream_rows)
{
    int64_t first = weir_max(rows.first_row - halo, 0);
    int64_t end = weir_min(rows.first_row + rows.rows + halo, stream_rows);
    return (weir_region){first, end - first};
}

/* Gives each of `count` tasks to the rank that holds most of the bytes it reads. The tasks are cut
 * as node->tasks is, which it replaces, or have one row each if that is NULL. */
weir_status node_place(const weir_graph *graph, struct node *node, int64_t count);

/* The rank of a copy, and the copy that takes a task. */
int node_copy_home(const struct node *node, int64_t copy);
int64_t node_copy(const struct node *node, int64_t task);

/* One block of `rows` for each copy, on its rank. */
weir_layout *node_copies_layout(const struct node *node, int64_t rows);

/* An open layout for blocks on the node's ranks. */
weir_layout *node_open_layout(const struct node *node, int64_t most_rows);

/* Moves the tasks to the ranks that the node's routing, pinning and state call for. */
void node_deal(struct node *node);

/* Starts a new batch from the groups that the labelled input has gained, and adds its tasks. */
void node_regroup(const weir_graph *graph, struct node *node);

/* Refuses an input that has more or fewer rows than the tasks, as far as both are known. */
weir_status node_check_lengths(const weir_graph *graph, const struct node *node);

/* Runs the filter's `describe` and checks the node. Sets its tasks and settings, and fills
 * `setup`, whose output layouts are then references that the caller releases, on failure too. */
weir_status node_describe(const weir_graph *graph, struct node *node, const struct call *call,
                          weir_setup *setup);

/* Presets the outputs from the ports and the inputs, and calls the filter's `describe`. */
weir_status filter_describe(const weir_filter *filter, weir_stream *const *inputs,
                            weir_setup *setup);

#endif
