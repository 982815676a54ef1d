/* Takes a use of a filter as far as a node: checks it, converts its inputs, runs what must come
 * first, and lets a composite build. */
#include "runtime/graph.h"
#include "runtime/session.h"
#include "runtime/suspect.h"

#include <inttypes.h>
#include <stdlib.h>

static const weir_port *input_port(const weir_filter *filter, int input)
{
    return &filter->inputs[weir_min(input, weir_filter_input_count(filter) - 1)];
}

static weir_status take_params(struct call *call, const void *params)
{
    const weir_filter *filter = call->filter;
    call->params = params ? weir_duplicate(params, 1, filter_params_size(filter))
                          : weir_filter_default_params(filter);
    weir_status status = WEIR_OK;
    for (int p = 0, count = weir_filter_param_count(filter); p < count && status == WEIR_OK; p++) {
        const weir_param *param = &filter->params[p];
        if (param->required && !params)
            return weir_fail(WEIR_BAD_INPUT, "parameter '%s' has no default", param->name);
        status = weir_param_check(param, call->params);
    }
    return status;
}

static weir_status check_input(const weir_graph *graph, const struct call *call, int input)
{
    const weir_port *port = input_port(call->filter, input);
    const weir_stream *stream = call->inputs[input];
    if (!stream || (!stream->is_array && graph_find(graph, stream) < 0))
        return weir_fail(WEIR_BAD_INPUT, "input '%s' is neither an array nor made by this graph",
                         port->name);
    if (stream->is_guess)
        return WEIR_OK;
    weir_type type = stream->description.type;
    bool by_label = input == 0 && routing_regroups(call->placement.routing);
    if (by_label ? port->type != WEIR_ANY && port->type != type : !weir_type_fits(type, port->type))
        return weir_fail(WEIR_BAD_INPUT, "port '%s' takes %s, not %s; put a 'cast' before %s",
                         port->name, weir_type_name(port->type), weir_type_name(type),
                         by_label ? "the labels are given" : "it, if values may change");
    if (port->cols > 0 && port->cols != stream->description.cols)
        return weir_fail(WEIR_BAD_INPUT, "port '%s' takes %" PRId64 " columns, not %" PRId64,
                         port->name, port->cols, stream->description.cols);
    return WEIR_OK;
}

static weir_status check_inputs(const weir_graph *graph, const struct call *call)
{
    int ports = weir_filter_input_count(call->filter);
    bool repeats = ports > 0 && call->filter->inputs[ports - 1].repeats;
    if (repeats ? call->input_count < ports - 1 : call->input_count != ports)
        return weir_fail(WEIR_BAD_INPUT, "it has %d input ports, but was given %d streams", ports,
                         call->input_count);
    weir_status status = WEIR_OK;
    for (int input = 0; input < call->input_count && status == WEIR_OK; input++)
        status = check_input(graph, call, input);
    return status;
}

static weir_status check_ranks(const weir_graph *graph, const weir_placement *placement)
{
    int ranks = graph->session->resources.ranks;
    for (int r = 0; r < placement->rank_count; r++) {
        int rank = placement->ranks[r];
        if (rank < 0 || rank >= ranks)
            return weir_fail(WEIR_BAD_INPUT, "it is pinned to rank %d, but the last rank is %d",
                             rank, ranks - 1);
        for (int other = 0; other < r; other++)
            if (placement->ranks[other] == rank)
                return weir_fail(WEIR_BAD_INPUT, "it is pinned to rank %d twice", rank);
    }
    return WEIR_OK;
}

static bool gives_labels(const weir_filter *filter)
{
    for (int output = 0; output < weir_filter_output_count(filter); output++)
        if (filter->outputs[output].access == WEIR_LABELLED)
            return true;
    return false;
}

/* Checks the placement that the caller gave, and fills in what it leaves open. */
static weir_status settle_placement(weir_graph *graph, struct call *call)
{
    const weir_filter *filter = call->filter;
    weir_placement *placement = &call->placement;
    if (filter->build && (placement->routing || placement->partitions || placement->copies))
        return weir_fail(WEIR_BAD_INPUT, "it is a composite, which routes its own streams");
    if (placement->partitions && !gives_labels(filter))
        return weir_fail(WEIR_BAD_INPUT, "partitions are set on the step that gives the labels");
    if (placement->routing && routing_regroups(filter->routing) &&
        (placement->routing != WEIR_BY_PARTITION && placement->routing != filter->routing))
        return weir_fail(WEIR_BAD_INPUT, "it needs all the rows of a label, so its routing stays");
    if (placement->device == WEIR_DEVICE_GPU && !filter->build && !filter_can_use_gpu(filter))
        return weir_fail(WEIR_BAD_INPUT, "it is pinned to the GPU, but %s",
                         filter->cuda ? "only the CPU can emit, shrink or keep state"
                                      : "has no cuda function");
    weir_status status = check_ranks(graph, placement);
    if (status == WEIR_OK && placement->device == WEIR_DEVICE_GPU)
        status = graph->session->require_gpu(graph->session);

    const weir_placement *outer = graph->composite;
    placement->routing = placement->routing ? placement->routing : filter->routing;
    if (outer && !placement->device &&
        (outer->device == WEIR_DEVICE_CPU || filter->build || filter_can_use_gpu(filter)))
        placement->device = outer->device;
    if (outer && placement->rank_count == 0) {
        placement->ranks = outer->ranks;
        placement->rank_count = outer->rank_count;
    }
    return status;
}

/* A route, or the layout of a BLOCK output, follows from the number of tasks. */
static bool needs_length(const weir_filter *filter)
{
    for (int output = 0; output < weir_filter_output_count(filter); output++)
        if (filter->outputs[output].access == WEIR_BLOCK)
            return true;
    return filter->needs_length || filter->route;
}

/* The true length of a block that shrinks is known only where it was made. */
static bool waits_for_length(const weir_graph *graph, const struct call *call, int input)
{
    const weir_stream *stream = call->inputs[input];
    weir_access access = input_port(call->filter, input)->access;
    const weir_port *source = stream->is_array ? NULL : graph->streams[stream->number].port;
    if (source && source->shrinks)
        return access != WEIR_BLOCK || call->filter->needs_length || call->placement.routing ||
               weir_filter_has_state(call->filter) ||
               (call->placement.rank_count > 0 && !graph->composite);
    return stream->description.layout->open &&
           (needs_length(call->filter) ||
            (input == 0 && call->placement.routing == WEIR_BY_PARTITION));
}

static bool must_run_first(const weir_graph *graph, const struct call *call)
{
    for (int input = 0; input < call->input_count; input++)
        if (waits_for_length(graph, call, input))
            return true;
    return false;
}

static weir_status convert_inputs(weir_graph *graph, struct call *call)
{
    bool on_cpu = call->placement.device == WEIR_DEVICE_CPU ||
                  (!call->filter->build && !filter_can_use_gpu(call->filter));
    for (int input = 0; input < call->input_count; input++) {
        weir_type type = input_port(call->filter, input)->type;
        weir_stream *stream = call->inputs[input];
        if (type == WEIR_ANY || type == stream->description.type)
            continue;
        weir_graph_add_placed(graph, &weir_cast_filter, &(weir_cast_params){type}, &stream, 1,
                              &call->inputs[input],
                              &(weir_placement){.device = on_cpu ? WEIR_DEVICE_CPU : 0});
        weir_stream_release(stream);
    }
    return graph->status;
}

static bool reads_a_guess(const struct call *call)
{
    for (int input = 0; input < call->input_count; input++)
        if (call->inputs[input]->is_guess)
            return true;
    return false;
}

/* Gives a rehearsal outputs that later filters can be checked against. A describe function that
 * needs the length can be asked only if it is a composite's, which is made for this. */
static weir_status stand_in(const weir_graph *graph, struct call *call)
{
    weir_filter filter = *call->filter;
    bool guesses = reads_a_guess(call) ||
                   (filter.build ? !filter.describe : filter.describe && needs_length(&filter));
    if (guesses)
        filter.describe = NULL;
    weir_layout *tasks = layout_open(1, 0, 0);
    weir_setup setup = {.params = call->params,
                        .input_count = call->input_count,
                        .tasks = tasks,
                        .partitions = 1,
                        .session = graph->session};
    weir_status status = filter_describe(&filter, call->inputs, &setup);
    weir_layout_release(tasks);
    for (int o = 0; o < weir_filter_output_count(&filter) && status == WEIR_OK; o++) {
        weir_description description = setup.outputs[o];
        description.layout = layout_open(1, 0, 0);
        call->outputs[o] = stream_create(description);
        call->outputs[o]->is_array = true;
        call->outputs[o]->is_guess =
            guesses && (filter.outputs[o].type == WEIR_ANY || filter.outputs[o].cols == 0);
        call->outputs[o]->directory.partitions = filter.outputs[o].access == WEIR_LABELLED;
        weir_layout_release(description.layout);
    }
    return status;
}

static weir_status build_composite(weir_graph *graph, struct call *call)
{
    const weir_placement *outer = graph->composite;
    weir_build build = {graph, graph->session, call->params, call->inputs, call->input_count};
    graph->composite = &call->placement;
    suspect = (struct suspect){call->filter, call->placement.name, "in build", -1,
                               graph->session->resources.rank};
    weir_status status = call->filter->build(&build);
    suspect.filter = NULL;
    graph->composite = outer;
    for (int output = 0; output < weir_filter_output_count(call->filter); output++) {
        call->outputs[output] = build.outputs[output];
        if (status == WEIR_OK && !build.outputs[output])
            status = weir_fail(WEIR_BAD_INPUT, "its build function left output '%s' unset",
                               call->filter->outputs[output].name);
    }
    return graph->status != WEIR_OK ? graph->status : status;
}

/* A failure that is not the call's own is noted in the graph as it is. */
static weir_status add_call(weir_graph *graph, struct call *call, const void *params)
{
    const weir_filter *filter = call->filter;
    weir_status status = weir_filter_check(filter);
    if (status == WEIR_OK)
        status = take_params(call, params);
    if (status == WEIR_OK)
        status = settle_placement(graph, call);
    if (status == WEIR_OK)
        status = check_inputs(graph, call);
    if (status == WEIR_OK && reads_a_guess(call))
        return stand_in(graph, call);
    if (status == WEIR_OK)
        status = convert_inputs(graph, call);
    if (status != WEIR_OK)
        return status;

    bool runs_first = must_run_first(graph, call);
    if (graph->rehearses && (runs_first || (filter->build && !filter->only_records)))
        return stand_in(graph, call);
    if (runs_first)
        weir_graph_note(graph, graph->session->run_graph(graph));
    if (graph->status != WEIR_OK)
        return graph->status;
    return filter->build ? build_composite(graph, call) : graph_record(graph, call);
}

/* "blur/pass" for the filter "pass" of a composite that was named "blur". */
static char *name_use(const weir_graph *graph, const weir_filter *filter, const char *name)
{
    const char *outer = graph->composite ? graph->composite->name : NULL;
    if (outer)
        return weir_format("%s/%s", outer, name ? name : filter->name);
    return name ? weir_format("%s", name) : NULL;
}

void weir_graph_add_placed(weir_graph *graph, const weir_filter *filter, const void *params,
                           weir_stream *const *inputs, int input_count, weir_stream **outputs,
                           const weir_placement *placement)
{
    struct call call = {.filter = filter, .input_count = input_count};
    if (placement)
        call.placement = *placement;
    char *name = name_use(graph, filter, call.placement.name);
    call.placement.name = name;
    weir_stream *few[WEIR_MAX_PORTS];
    call.inputs = input_count > WEIR_MAX_PORTS ? weir_allocate(input_count, sizeof(void *)) : few;
    for (int input = 0; input < input_count; input++)
        call.inputs[input] = weir_stream_retain(inputs[input]);

    struct suspect caller = suspect;
    weir_status status = graph->status == WEIR_OK ? add_call(graph, &call, params) : graph->status;
    suspect = caller;
    if (status != WEIR_OK && graph->status == WEIR_OK)
        weir_graph_note(graph, weir_fail(status, "%s: %s", filter_title(filter, name).text,
                                         weir_error_message()));
    for (int output = 0; output < weir_filter_output_count(filter); output++) {
        outputs[output] = status == WEIR_OK ? call.outputs[output] : NULL;
        if (status != WEIR_OK)
            weir_stream_release(call.outputs[output]);
    }
    for (int input = 0; input < input_count; input++)
        weir_stream_release(call.inputs[input]);
    if (call.inputs != few)
        free(call.inputs);
    free(call.params);
    free(name);
}

void weir_graph_add(weir_graph *graph, const weir_filter *filter, const void *params,
                    weir_stream *const *inputs, int input_count, weir_stream **outputs)
{
    weir_graph_add_placed(graph, filter, params, inputs, input_count, outputs, NULL);
}
