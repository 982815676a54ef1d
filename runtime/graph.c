/* Records nodes and streams, and hashes the structure as it grows. */
#include "runtime/graph.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

weir_graph *weir_graph_create(weir_session *session)
{
    weir_graph *graph = weir_allocate(1, sizeof *graph);
    graph->session = session;
    return graph;
}

void graph_clear(weir_graph *graph)
{
    for (int n = 0; n < graph->node_count; n++) {
        free(graph->nodes[n].params);
        free(graph->nodes[n].streams);
        weir_layout_release(graph->nodes[n].tasks);
    }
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
}

void weir_graph_destroy(weir_graph *graph)
{
    if (graph)
        graph_clear(graph);
    free(graph);
}

void weir_graph_note(weir_graph *graph, weir_status status)
{
    if (status == WEIR_OK || graph->status != WEIR_OK)
        return;
    graph->status = status;
    snprintf(graph->message, sizeof graph->message, "%s", weir_error_message());
}

bool graph_keeps(const weir_graph *graph, int stream)
{
    return graph->streams[stream].producer >= 0 && graph->streams[stream].handle->references > 1;
}

static void mix(weir_graph *graph, const uint64_t *words, size_t bytes)
{
    graph->hash = weir_hash(words, (int64_t)bytes, graph->hash);
}

static int add_stream(weir_graph *graph, weir_stream *handle, int producer, const weir_port *port)
{
    const weir_description *description = &handle->description;
    *WEIR_APPEND(graph->streams, graph->stream_count) = (struct graph_stream){
        .handle = weir_stream_retain(handle),
        .description = *description,
        .row_bytes = description_row_bytes(description),
        .producer = producer,
        .last_reader = -1,
        .port = port,
    };
    const weir_layout *layout = weir_layout_retain(description->layout);
    uint64_t shape[] = {description->type, (uint64_t)description->cols, layout->rows_hash,
                        layout->homes_hash};
    mix(graph, shape, sizeof shape);
    handle->number = graph->stream_count - 1;
    return handle->number;
}

static weir_status connect_input(weir_graph *graph, struct node *node, int input,
                                 weir_stream *handle)
{
    bool known = handle && handle->number < graph->stream_count &&
                 graph->streams[handle->number].handle == handle;
    if (!known && (!handle || !handle->array))
        return weir_fail(WEIR_BAD_INPUT, "input '%s' is neither an array nor made by this graph",
                         node_port(node, input)->name);
    node->streams[input] = known ? handle->number : add_stream(graph, handle, -1, NULL);
    graph->streams[node->streams[input]].last_reader = graph->node_count - 1;
    return WEIR_OK;
}

static uint64_t hash_text(const char *text)
{
    return text ? weir_hash(text, (int64_t)strlen(text), 0) : 0;
}

static void mix_node(weir_graph *graph, const struct node *node, uint64_t route_key)
{
    const weir_filter *filter = node->filter;
    uint64_t settings[] = {
        hash_text(filter->name),
        filter->divisible,
        filter->cuda != NULL,
        node->tasks->rows_hash,
        node->tasks->homes_hash,
        (uint64_t)node->halo,
        (uint64_t)node->grain,
        (uint64_t)node->scratch_bytes,
        (uint64_t)node->gpu_scratch_bytes,
        route_key,
    };
    mix(graph, settings, sizeof settings);
    for (int c = 0; c < node->input_count + node->output_count; c++) {
        const weir_port *port = node_port(node, c);
        uint64_t connection[] = {
            (uint64_t)node->streams[c],  port->access,         port->shrinks, port->sets_first,
            hash_text(port->overwrites), hash_text(port->name)};
        mix(graph, connection, sizeof connection);
    }
    if (filter->route && route_key == 0)
        graph->plan_once = true;
}

static int count_ports(const weir_port *ports)
{
    int count = 0;
    while (count < WEIR_MAX_PORTS && ports[count].name)
        count++;
    return count;
}

static weir_status connect_inputs(weir_graph *graph, struct node *node, weir_stream *const *inputs)
{
    int ports = node->input_ports;
    bool repeats = ports > 0 && node->filter->inputs[ports - 1].repeats;
    if (repeats ? node->input_count < ports - 1 : node->input_count != ports)
        return weir_fail(WEIR_BAD_INPUT, "it has %d input ports, but was given %d streams", ports,
                         node->input_count);
    weir_status status = WEIR_OK;
    for (int input = 0; input < node->input_count && status == WEIR_OK; input++)
        status = connect_input(graph, node, input, inputs[input]);
    return status;
}

static weir_status complete_node(weir_graph *graph, struct node *node, weir_stream **outputs)
{
    weir_setup setup = {0};
    weir_status status = node_describe(graph, node, &setup);
    for (int output = 0; output < node->output_count; output++) {
        if (status == WEIR_OK) {
            outputs[output] = stream_create(setup.outputs[output]);
            node->streams[node->input_count + output] = add_stream(
                graph, outputs[output], graph->node_count - 1, &node->filter->outputs[output]);
        }
        weir_layout_release(setup.outputs[output].layout);
    }
    if (status == WEIR_OK)
        mix_node(graph, node, setup.route_key);
    return status;
}

void weir_graph_add(weir_graph *graph, const weir_filter *filter, const void *params,
                    weir_stream *const *inputs, int input_count, weir_stream **outputs)
{
    int output_count = count_ports(filter->outputs);
    weir_stream *made[WEIR_MAX_PORTS] = {0}; /* `outputs` may overlap `inputs` */

    if (graph->status == WEIR_OK) {
        struct node *node = WEIR_APPEND(graph->nodes, graph->node_count);
        node->filter = filter;
        node->params = params ? weir_duplicate(params, 1, filter->params_size)
                              : weir_allocate(1, filter->params_size);
        node->input_ports = count_ports(filter->inputs);
        node->input_count = input_count;
        node->output_count = output_count;
        node->streams = weir_allocate(input_count + output_count, sizeof *node->streams);

        weir_status status = connect_inputs(graph, node, inputs);
        if (status == WEIR_OK)
            status = complete_node(graph, node, made);
        if (status != WEIR_OK)
            weir_graph_note(
                graph, weir_fail(status, "filter '%s': %s", filter->name, weir_error_message()));
    }
    for (int output = 0; output < output_count; output++)
        outputs[output] = made[output];
}
