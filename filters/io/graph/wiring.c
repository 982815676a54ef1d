/* Reads what joins the steps: their inputs, and the results. */
#include "filters/io/graph/file.h"

#include <weir/hint.h>

#include <stdlib.h>
#include <string.h>

const weir_port *wiring_port(const graph_step *step, int input)
{
    return &step->filter->inputs[weir_min(input, weir_filter_input_count(step->filter) - 1)];
}

int step_readers(const graph_step *step)
{
    int readers = 0;
    for (int port = 0; port < WEIR_MAX_PORTS; port++)
        readers += step->readers[port];
    return readers;
}

static int find_port(const weir_port *ports, int count, weir_hint *hint)
{
    for (int port = 0; port < count; port++) {
        if (strcmp(ports[port].name, hint->typed) == 0)
            return port;
        weir_hint_offer(hint, ports[port].name);
    }
    return -1;
}

/* Reads STEP or STEP.PORT, and counts one more reader of it. A failure names no line. */
static weir_status read_outlet(weir_graph_file *file, const entry *node, outlet *from)
{
    if (node->kind != ENTRY_TEXT)
        return weir_fail(WEIR_BAD_INPUT, "an output is named as STEP or STEP.PORT");
    *from = (outlet){.line = node->line};
    int length = (int)strcspn(node->text, ".");
    weir_status status = steps_find(file, node->text, length, &from->step);
    if (status)
        return status;

    graph_step *step = &file->steps[from->step];
    int outputs = weir_filter_output_count(step->filter);
    bool names_port = node->text[length] == '.';
    weir_hint hint = {.typed = node->text + length + names_port};
    if (outputs == 0)
        return weir_fail(WEIR_BAD_INPUT, "'%s' has no output, as filter '%s' is a sink", step->name,
                         step->filter->name);
    if (names_port || outputs > 1)
        from->port = find_port(step->filter->outputs, outputs, &hint);
    if (from->port < 0 && names_port)
        return weir_fail(WEIR_BAD_INPUT, "'%s' has no output '%.80s'; %s", step->name, hint.typed,
                         weir_hint_advice(&hint, "see 'weir filters'").text);
    if (from->port < 0)
        return weir_fail(WEIR_BAD_INPUT, "'%s' has several outputs (%s); name one, as in %s.%s",
                         step->name, hint.known, step->name, step->filter->outputs[0].name);
    step->readers[from->port]++;
    return WEIR_OK;
}

static weir_status add_inputs(weir_graph_file *file, graph_step *step, const entry *list)
{
    for (int number = 0; number < entry_length(list); number++) {
        const entry *node = entry_item(list, number);
        if (read_outlet(file, node, WEIR_APPEND(step->inputs, step->input_count)))
            return step_fail(file, step, node->line, "%s", weir_error_message());
    }
    return WEIR_OK;
}

static weir_status refuse_missing(const weir_graph_file *file, const graph_step *step,
                                  const weir_port *port)
{
    const entry *inputs = step->keys[STEP_INPUTS];
    return step_fail(file, step, inputs ? inputs->line : step->line,
                     "input '%s' is missing; name the step that feeds it under 'inputs'",
                     port->name);
}

static weir_status read_named_inputs(weir_graph_file *file, graph_step *step, const entry *inputs)
{
    const weir_filter *filter = step->filter;
    int ports = weir_filter_input_count(filter);
    for (int item = 0; item < inputs->count; item++) {
        weir_hint hint = {.typed = inputs->items[item].key};
        if (find_port(filter->inputs, ports, &hint) < 0)
            return step_fail(file, step, inputs->items[item].line,
                             "filter '%s' has no input '%.80s'; %s", filter->name, hint.typed,
                             weir_hint_advice(&hint, "it takes none").text);
    }
    weir_status status = WEIR_OK;
    for (const weir_port *port = filter->inputs; !status && port < filter->inputs + ports; port++) {
        const entry *node = entry_find(inputs, port->name);
        if (!port->repeats && entry_length(node) == 0)
            return refuse_missing(file, step, port);
        if (!port->repeats && entry_length(node) > 1)
            return step_fail(file, step, node->line, "input '%s' takes one stream, not a list",
                             port->name);
        status = add_inputs(file, step, node);
    }
    return status;
}

static weir_status read_inputs(weir_graph_file *file, graph_step *step)
{
    const entry *inputs = step->keys[STEP_INPUTS];
    if (inputs && inputs->kind == ENTRY_MAPPING)
        return read_named_inputs(file, step, inputs);

    const weir_filter *filter = step->filter;
    int ports = weir_filter_input_count(filter);
    bool repeats = ports > 0 && filter->inputs[ports - 1].repeats;
    int given = entry_length(inputs);
    if (inputs && given > ports && !repeats)
        return step_fail(file, step, inputs->line, "filter '%s' takes %d input%s, not %d",
                         filter->name, ports, ports == 1 ? "" : "s", given);
    weir_status status = add_inputs(file, step, inputs);
    if (!status && given < ports - repeats)
        status = refuse_missing(file, step, &filter->inputs[given]);
    return status;
}

static void add_result(weir_graph_file *file, outlet from)
{
    const graph_step *step = &file->steps[from.step];
    const weir_filter *filter = step->filter;
    *WEIR_APPEND(file->results, file->result_count) = (graph_result){
        .name = weir_filter_output_count(filter) > 1
                    ? weir_format("%s.%s", step->name, filter->outputs[from.port].name)
                    : weir_format("%s", step->name),
        .from = from,
    };
}

static weir_status read_results(weir_graph_file *file, const entry *results)
{
    for (int number = 0; number < entry_length(results); number++) {
        const entry *node = entry_item(results, number);
        outlet from = {0};
        if (read_outlet(file, node, &from))
            return document_fail(&file->yaml, node->line, "results: %s", weir_error_message());
        for (int other = 0; other < file->result_count; other++) {
            outlet earlier = file->results[other].from;
            if (earlier.step == from.step && earlier.port == from.port)
                return document_fail(&file->yaml, node->line, "results: '%s' is listed twice",
                                     node->text);
        }
        add_result(file, from);
    }
    return WEIR_OK;
}

/* All outputs of a step that nothing reads, and any other reduction that nothing reads. */
static void choose_results(weir_graph_file *file)
{
    for (int number = 0; number < file->step_count; number++) {
        graph_step *step = &file->steps[number];
        bool is_last = step_readers(step) == 0;
        for (int port = 0; port < weir_filter_output_count(step->filter); port++) {
            bool reduces = step->filter->outputs[port].access == WEIR_REDUCE;
            if (step->readers[port] == 0 && (is_last || reduces)) {
                step->readers[port]++;
                add_result(file, (outlet){number, port, step->line});
            }
        }
    }
}

weir_status wiring_read(weir_graph_file *file, const entry *results)
{
    weir_status status = WEIR_OK;
    for (int number = 0; !status && number < file->step_count; number++)
        status = read_inputs(file, &file->steps[number]);
    if (!status)
        status = order_settle(file);
    if (!status && results)
        status = read_results(file, results);
    else if (!status)
        choose_results(file);
    return status;
}
