/* A recorded graph. Nodes are in the order of recording, which is a topological one. */
#ifndef WEIR_RUNTIME_GRAPH_H
#define WEIR_RUNTIME_GRAPH_H

#include "runtime/layout.h"
#include "runtime/stream.h"

#include <weir/graph.h>

struct graph_stream {
    weir_stream *handle;          /* a reference; a run drops those of arrays as it starts */
    weir_description description; /* owns a reference to the layout */
    int64_t row_bytes;
    int producer;          /* the node, or -1 for an array */
    int last_reader;       /* the node, or -1 */
    const weir_port *port; /* the producer's */
};

struct node {
    const weir_filter *filter;
    void *params;
    int input_ports;
    int input_count, output_count;
    int *streams; /* inputs, then outputs */
    weir_layout *tasks;
    int64_t halo, grain;
    int64_t scratch_bytes, gpu_scratch_bytes;
};

struct weir_graph {
    weir_session *session;
    struct node *nodes;
    int node_count;
    struct graph_stream *streams;
    int stream_count;
    uint64_t hash; /* of all that a plan depends on, except which streams are kept */
    bool plan_once;
    weir_status status;
    char message[WEIR_MESSAGE_BYTES];
};

/* Drops the nodes and streams, and keeps any failure. */
void graph_clear(weir_graph *graph);

/* Whether anyone besides the graph holds a stream that it produces. */
bool graph_keeps(const weir_graph *graph, int stream);

/* The port of a node's connection: inputs count from 0, and the outputs follow them. */
static inline const weir_port *node_port(const struct node *node, int connection)
{
    if (connection >= node->input_count)
        return &node->filter->outputs[connection - node->input_count];
    return &node->filter->inputs[weir_min(connection, node->input_ports - 1)];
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
 * as `cut` is, or have one row each if that is NULL. Sets node->tasks. */
weir_status node_place(const weir_graph *graph, struct node *node, const weir_layout *cut,
                       int64_t count);

/* Runs the filter's `describe` and checks the node. Sets its tasks and settings, and fills
 * `setup`, whose output layouts are then references that the caller releases, on failure too. */
weir_status node_describe(const weir_graph *graph, struct node *node, weir_setup *setup);

#endif
