/* Records a file's steps in a graph, to rehearse or to run. A stream is released as soon as its
 * last reader is recorded: one that is still held when the graph runs would be stored whole. */
#include "filters/io/graph/file.h"

#include <weir/engine.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct step_outputs {
    weir_stream *streams[WEIR_MAX_PORTS];
    int readers_left[WEIR_MAX_PORTS];
} step_outputs;

typedef struct recording {
    weir_graph_file *file;
    weir_graph *graph;
    step_outputs *outputs; /* of each step */
    bool rehearses;
} recording;

static recording recording_start(weir_graph_file *file, bool rehearses)
{
    recording take = {file, weir_graph_create(file->session),
                      weir_allocate(file->step_count, sizeof *take.outputs), rehearses};
    if (rehearses)
        weir_graph_rehearse(take.graph);
    return take;
}

static void recording_end(recording *take)
{
    for (int step = 0; step < take->file->step_count; step++) {
        for (int port = 0; port < WEIR_MAX_PORTS; port++)
            weir_stream_release(take->outputs[step].streams[port]);
    }
    free(take->outputs);
    weir_graph_destroy(take->graph);
}

static weir_stream *stream_at(const recording *take, outlet from)
{
    return take->outputs[from.step].streams[from.port];
}

static void release_if_done(step_outputs *outputs, int port)
{
    if (outputs->readers_left[port] == 0) {
        weir_stream_release(outputs->streams[port]);
        outputs->streams[port] = NULL;
    }
}

/* The engine can name neither the step that feeds a port of another type, nor that line. */
static bool blame_type(const recording *take, const graph_step *step)
{
    for (int input = 0; input < step->input_count; input++) {
        outlet from = step->inputs[input];
        const weir_port *port = wiring_port(step, input);
        weir_type type = weir_stream_description(stream_at(take, from))->type;
        if (type == WEIR_ANY || weir_type_fits(type, port->type))
            continue;
        document_blame(&take->file->yaml, from.line,
                       "step '%s': input '%s' takes %s, but '%s' gives %s; put a step between them "
                       "with 'filter: cast' and 'params: {type: %s}'",
                       step->name, port->name, weir_type_name(port->type),
                       take->file->steps[from.step].name, weir_type_name(type),
                       weir_type_name(port->type));
        return true;
    }
    return false;
}

/* Where adding a step runs the graph, a failure may be any earlier step's, and names that one. */
static void locate_failure(const recording *take, const graph_step *step)
{
    if (!blame_type(take, step) && (take->rehearses || !step_may_run(take->file, step)))
        document_blame(&take->file->yaml, step->line, "%s", weir_error_message());
}

static weir_status record_step(recording *take, int number)
{
    const graph_step *step = &take->file->steps[number];
    weir_stream **inputs = weir_allocate(step->input_count, sizeof *inputs);
    for (int input = 0; input < step->input_count; input++)
        inputs[input] = stream_at(take, step->inputs[input]);
    step_outputs *outputs = &take->outputs[number];
    weir_graph_add_placed(take->graph, step->filter, step->params, inputs, step->input_count,
                          outputs->streams, &step->placement);
    free(inputs);
    weir_status status = weir_graph_status(take->graph);
    if (status) {
        locate_failure(take, step);
        return status;
    }

    for (int input = 0; input < step->input_count; input++) {
        outlet from = step->inputs[input];
        take->outputs[from.step].readers_left[from.port]--;
        release_if_done(&take->outputs[from.step], from.port);
    }
    memcpy(outputs->readers_left, step->readers, sizeof step->readers);
    for (int port = 0; port < WEIR_MAX_PORTS; port++)
        release_if_done(outputs, port);
    return WEIR_OK;
}

static weir_status record_steps(recording *take)
{
    weir_status status = WEIR_OK;
    for (int position = 0; !status && position < take->file->step_count; position++)
        status = record_step(take, take->file->order[position]);
    return status;
}

static weir_status check_result_sizes(const recording *take, int64_t most_values)
{
    int64_t room = most_values;
    for (int number = 0; number < take->file->result_count; number++) {
        const graph_result *result = &take->file->results[number];
        const weir_description *shape = weir_stream_description(stream_at(take, result->from));
        if (shape->rows == WEIR_UNKNOWN || shape->cols <= 0)
            continue;
        if (shape->rows > room / shape->cols)
            return document_fail(&take->file->yaml, result->from.line,
                                 "'%s' would be printed, but its %" PRId64 " x %" PRId64
                                 " values take the results past the limit of %" PRId64
                                 "; feed it to a 'write' step, or leave it out of a 'results' list",
                                 result->name, shape->rows, shape->cols, most_values);
        room -= shape->rows * shape->cols;
    }
    return WEIR_OK;
}

weir_status record_rehearse(weir_graph_file *file, int64_t most_values)
{
    recording take = recording_start(file, true);
    weir_status status = record_steps(&take);
    if (!status && most_values > 0)
        status = check_result_sizes(&take, most_values);
    recording_end(&take);
    return status;
}

weir_status weir_graph_file_run(weir_graph_file *file)
{
    for (int number = 0; number < file->result_count; number++) {
        weir_stream_release(file->results[number].array);
        file->results[number].array = NULL;
    }
    recording take = recording_start(file, false);
    weir_status status = record_steps(&take);
    if (!status)
        status = weir_graph_run(take.graph);
    for (int number = 0; !status && number < file->result_count; number++) {
        graph_result *result = &file->results[number];
        result->array = weir_stream_retain(stream_at(&take, result->from));
    }
    recording_end(&take);
    return status;
}
