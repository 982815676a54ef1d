/* Keeps a graph's nodes and streams, and hashes the structure as it grows. */
#include "runtime/graph.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const weir_port state_port = {"state", WEIR_U8, WEIR_BLOCK};

weir_graph *weir_graph_create(weir_session *session)
{
    weir_graph *graph = weir_allocate(1, sizeof *graph);
    graph->session = session;
    return graph;
}

static void node_destroy(struct node *node)
{
    if (node->name != node->filter->name)
        free((char *)node->name);
    free(node->params);
    free(node->streams);
    free(node->ranks);
    free(node->regrouping.tasks);
    free(node->regrouping.regions);
    weir_layout_release(node->tasks);
    weir_layout_release(node->follows);
}

static weir_status call_deferred(weir_graph *graph, weir_status outcome)
{
    struct deferred *deferred = graph->deferred;
    int count = graph->deferred_count;
    graph->deferred = NULL;
    graph->deferred_count = 0;
    for (int d = 0; d < count; d++) {
        weir_status own = deferred[d].call(deferred[d].context, outcome);
        outcome = outcome == WEIR_OK ? own : outcome;
    }
    free(deferred);
    return outcome;
}

weir_status graph_clear(weir_graph *graph, weir_status outcome)
{
    for (int n = 0; n < graph->node_count; n++)
        node_destroy(&graph->nodes[n]);
    for (int s = 0; s < graph->stream_count; s++) {
        weir_stream_release(graph->streams[s].handle);
        weir_layout_release(graph->streams[s].description.layout);
    }
    free(graph->nodes);
    free(graph->streams);
    graph->nodes = NULL;
    graph->streams = NULL;
    graph->node_count = 0;
    graph->stream_count = 0;
    graph->hash = 0;
    graph->plan_once = false;
    return call_deferred(graph, outcome);
}

void weir_graph_destroy(weir_graph *graph)
{
    if (graph)
        graph_clear(graph, WEIR_FAILED);
    free(graph);
}

void weir_graph_note(weir_graph *graph, weir_status status)
{
    if (status == WEIR_OK || graph->status != WEIR_OK)
        return;
    graph->status = status;
    snprintf(graph->message, sizeof graph->message, "%s", weir_error_message());
}

weir_status weir_graph_status(const weir_graph *graph)
{
    return graph->status == WEIR_OK ? WEIR_OK : weir_fail(graph->status, "%s", graph->message);
}

void weir_graph_defer(weir_graph *graph, weir_deferred *call, void *context)
{
    *WEIR_APPEND(graph->deferred, graph->deferred_count) = (struct deferred){call, context};
}

void weir_graph_rehearse(weir_graph *graph)
{
    graph->rehearses = true;
}

bool graph_keeps(const weir_graph *graph, int stream)
{
    return graph->streams[stream].producer >= 0 && graph->streams[stream].handle->references > 1;
}

int graph_find(const weir_graph *graph, const weir_stream *handle)
{
    int number = handle->number;
    if (number < graph->stream_count && graph->streams[number].handle == handle)
        return number;
    return -1;
}

/* Each step is a bijection of the hash and of the word, so no single difference is lost. */
static void mix(weir_graph *graph, const uint64_t *words, size_t bytes)
{
    uint64_t hash = graph->hash;
    for (const uint64_t *word = words; word < words + bytes / sizeof *words; word++) {
        hash = (hash ^ *word) * 0x9e3779b97f4a7c15U + 1;
        hash ^= hash >> 29;
    }
    graph->hash = hash;
}

static int add_stream(weir_graph *graph, weir_stream *handle, int producer, const weir_port *port)
{
    const weir_description *description = &handle->description;
    *WEIR_APPEND(graph->streams, graph->stream_count) = (struct graph_stream){
        .handle = weir_stream_retain(handle),
        .description = *description,
        .row_bytes = description_row_bytes(description),
        .is_span = handle->is_span,
        .has_skew = handle->has_skew,
        .producer = producer,
        .last_reader = -1,
        .port = port,
    };
    const weir_layout *layout = weir_layout_retain(description->layout);
    uint64_t shape[] = {description->type, (uint64_t)description->cols,
                        layout->rows_hash, layout->homes_hash,
                        handle->is_span,   handle->has_skew};
    mix(graph, shape, sizeof shape);
    graph->plan_once |= layout->open;
    handle->number = graph->stream_count - 1;
    return handle->number;
}

static uint64_t hash_text(const char *text)
{
    return text ? weir_hash(text, (int64_t)strlen(text), 0) : 0;
}

static void mix_node(weir_graph *graph, const struct node *node, uint64_t route_key)
{
    uint64_t settings[] = {
        hash_text(node->filter->name),
        node->divisible,
        node->runs_on_gpu,
        node->needs_gpu,
        node->routing,
        node->filter->finish != NULL,
        (uint64_t)node->copies,
        node->tasks->rows_hash,
        node->tasks->homes_hash,
        (uint64_t)node->halo,
        (uint64_t)node->grain,
        (uint64_t)node->scratch_bytes,
        (uint64_t)node->gpu_scratch_bytes,
        route_key,
    };
    mix(graph, settings, sizeof settings);
    for (int c = 0; c < node_connections(node) + node->has_state; c++) {
        const weir_port *port = node_port(node, c);
        uint64_t connection[] = {(uint64_t)node->streams[c],
                                 port->access,
                                 port->shrinks,
                                 port->sets_first,
                                 port->finishes_in_order,
                                 hash_text(port->overwrites),
                                 hash_text(port->name)};
        mix(graph, connection, sizeof connection);
    }
    graph->plan_once |= (node->filter->route && route_key == 0) || node->tasks->open ||
                        routing_regroups(node->routing);
}

static weir_stream *add_output(weir_graph *graph, struct node *node, int connection,
                               weir_description description)
{
    weir_stream *handle = stream_create(description);
    node->streams[connection] =
        add_stream(graph, handle, graph->node_count - 1, node_port(node, connection));
    return handle;
}

static weir_status complete_node(weir_graph *graph, struct node *node, struct call *call)
{
    weir_setup setup;
    weir_status status = node_describe(graph, node, call, &setup);
    for (int output = 0; output < node->output_count; output++) {
        if (status == WEIR_OK) {
            call->outputs[output] =
                add_output(graph, node, node->input_count + output, setup.outputs[output]);
            if (node->filter->outputs[output].access == WEIR_LABELLED)
                call->outputs[output]->directory.partitions = setup.partitions;
        }
        weir_layout_release(setup.outputs[output].layout);
    }
    if (status == WEIR_OK && node->has_state) {
        weir_description state = {WEIR_U8, 0, 1, node_copies_layout(node, setup.state_bytes)};
        weir_stream_release(add_output(graph, node, node_connections(node), state));
        weir_layout_release(state.layout);
    }
    if (status == WEIR_OK)
        mix_node(graph, node, setup.route_key);
    return status;
}

weir_status graph_record(weir_graph *graph, struct call *call)
{
    const weir_filter *filter = call->filter;
    const weir_placement *placement = &call->placement;
    struct node *node = WEIR_APPEND(graph->nodes, graph->node_count);
    node->filter = filter;
    node->name = placement->name ? weir_format("%s", placement->name) : filter->name;
    node->params = call->params;
    call->params = NULL;
    node->input_ports = weir_filter_input_count(filter);
    node->input_count = call->input_count;
    node->output_count = weir_filter_output_count(filter);
    node->streams = weir_allocate(node_connections(node) + 1, sizeof *node->streams);
    node->routing = placement->routing;
    node->rank_count = weir_session_resources(graph->session)->ranks;
    if (placement->rank_count > 0) {
        node->rank_count = placement->rank_count;
        node->ranks = weir_duplicate(placement->ranks, node->rank_count, sizeof *node->ranks);
    }
    for (int input = 0; input < node->input_count; input++) {
        int known = graph_find(graph, call->inputs[input]);
        node->streams[input] =
            known >= 0 ? known : add_stream(graph, call->inputs[input], -1, NULL);
        graph->streams[node->streams[input]].last_reader = graph->node_count - 1;
    }
    return complete_node(graph, node, call);
}
