/* Chooses the order in which steps are recorded, and finds cycles.
 *
 * The engine fuses and streams between neighbours, so a step comes straight after the chain that
 * makes its first input, and the readers of a stream come together. Steps that may run the graph
 * come before all sinks, so that no file is replaced while a step can still fail, or open it. */
#include "filters/io/graph/file.h"

#include <stdlib.h>

typedef struct walk {
    weir_graph_file *file;
    bool *is_placed;
    int *waiting; /* for each step, the inputs that it feeds among steps that are not placed */
    int placed;
    int *path; /* each of these reads the next */
    int depth;
} walk;

bool step_may_run(const weir_graph_file *file, const graph_step *step)
{
    const weir_filter *filter = step->filter;
    for (int input = 0; input < step->input_count; input++) {
        outlet from = step->inputs[input];
        if (wiring_port(step, input)->access == WEIR_REGIONS ||
            file->steps[from.step].filter->outputs[from.port].shrinks)
            return true;
    }
    return filter->needs_length || (filter->build && !filter->only_records) ||
           filter->routing == WEIR_BY_PARTITION || step->placement.routing == WEIR_BY_PARTITION;
}

/* The path from `start` on, with the input `closing`, is a cycle. */
static weir_status refuse_cycle(const walk *state, int start, outlet closing)
{
    const graph_step *steps = state->file->steps;
    char *names = weir_format("%s", steps[closing.step].name);
    for (int at = state->depth - 1; at >= start; at--) {
        char *longer = weir_format("%s -> %s", names, steps[state->path[at]].name);
        free(names);
        names = longer;
    }
    document_blame(&state->file->yaml, closing.line,
                   "a step cannot feed itself, but these form a cycle: %s", names);
    free(names);
    return WEIR_BAD_INPUT;
}

/* Places a step after all that feed it. */
static weir_status place(walk *state, int number)
{
    if (state->is_placed[number])
        return WEIR_OK;
    const graph_step *step = &state->file->steps[number];
    state->path[state->depth++] = number;
    for (int input = step->input_count - 1; input >= 0; input--) {
        outlet from = step->inputs[input];
        for (int at = 0; !state->is_placed[from.step] && at < state->depth; at++) {
            if (state->path[at] == from.step)
                return refuse_cycle(state, at, from);
        }
        weir_status status = place(state, from.step);
        if (status)
            return status;
        state->waiting[from.step]--;
    }
    state->depth--;
    state->is_placed[number] = true;
    state->file->order[state->placed++] = number;
    return WEIR_OK;
}

/* The first step that is not placed and reads `source`, or -1. */
static int next_reader(const walk *state, int source)
{
    for (int number = 0; number < state->file->step_count; number++) {
        const graph_step *step = &state->file->steps[number];
        for (int input = 0; !state->is_placed[number] && input < step->input_count; input++) {
            if (step->inputs[input].step == source)
                return number;
        }
    }
    return -1;
}

/* The end of a chain that goes on from the latest stream with readers left, or else of any chain.
 */
static int next_end(const walk *state)
{
    int number = 0;
    while (state->is_placed[number])
        number++;
    for (int position = 0; position < state->placed; position++) {
        if (state->waiting[state->file->order[position]] > 0)
            number = state->file->order[position];
    }
    /* A cycle has no end, and any step in it will do. */
    for (int hops = 0; hops < state->file->step_count && state->waiting[number] > 0; hops++)
        number = next_reader(state, number);
    return number;
}

weir_status order_settle(weir_graph_file *file)
{
    file->order = weir_allocate(file->step_count, sizeof *file->order);
    walk state = {
        .file = file,
        .is_placed = weir_allocate(file->step_count, sizeof *state.is_placed),
        .waiting = weir_allocate(file->step_count, sizeof *state.waiting),
        .path = weir_allocate(file->step_count, sizeof *state.path),
    };
    for (int number = 0; number < file->step_count; number++)
        state.waiting[number] = step_readers(&file->steps[number]);

    weir_status status = WEIR_OK;
    for (int number = 0; !status && number < file->step_count; number++) {
        if (step_may_run(file, &file->steps[number]))
            status = place(&state, number);
    }
    while (!status && state.placed < file->step_count)
        status = place(&state, next_end(&state));
    free(state.is_placed);
    free(state.waiting);
    free(state.path);
    return status;
}
