/* Reads where a step runs. The keys are parsed as parameters are, so they get the same messages. */
#include "filters/io/graph/file.h"

#include <weir/parse.h>

#include <stdlib.h>
#include <string.h>

static const weir_param settings[STEP_KEY_COUNT] = {
    [STEP_ROUTING] = WEIR_REQUIRED(weir_placement, routing, NULL, .choices = WEIR_ROUTING_WORDS),
    [STEP_DEVICE] = WEIR_REQUIRED(weir_placement, device, NULL, .choices = "auto|cpu|gpu"),
    [STEP_PARTITIONS] =
        WEIR_REQUIRED(weir_placement, partitions, NULL, .least = 1, .most = WEIR_MAX_PARTITIONS),
    [STEP_COPIES] =
        WEIR_REQUIRED(weir_placement, copies, NULL, .least = 1, .most = WEIR_MAX_PARTITIONS),
};

/* Reads a number or "last" between any spaces. */
static bool read_rank(char *text, int ranks, uint64_t *rank)
{
    char *rest = NULL;
    const char *word = strtok_r(text, " ", &rest);
    if (!word || strtok_r(NULL, " ", &rest))
        return false;
    *rank = (uint64_t)ranks - 1;
    return strcmp(word, "last") == 0 || weir_parse_digits(word, rank);
}

/* Marks in `chosen` the ranks of one part of a list: "3", "0-3" or "1-last". */
static weir_status choose_ranks(char *part, int ranks, bool *chosen)
{
    char *from = strsep(&part, "-");
    uint64_t first = 0;
    bool is_valid = read_rank(from, ranks, &first);
    uint64_t last = first;
    is_valid = is_valid && (!part || read_rank(part, ranks, &last));
    uint64_t highest = first > last ? first : last;
    if (is_valid && highest >= (uint64_t)ranks)
        return weir_fail(WEIR_BAD_INPUT,
                         "there is no rank %ju in a job of %d; ranks count from 0, and 'last' is "
                         "the highest",
                         (uintmax_t)highest, ranks);
    if (!is_valid || first > last)
        return weir_fail(WEIR_BAD_INPUT, "'ranks' takes a list such as 0, [0, 2] or 1-last");
    for (uint64_t rank = first; rank <= last; rank++)
        chosen[rank] = true;
    return WEIR_OK;
}

static weir_status read_ranks(const weir_graph_file *file, graph_step *step, char *text)
{
    int ranks = weir_session_resources(file->session)->ranks;
    bool *chosen = weir_allocate(ranks, sizeof *chosen);
    weir_status status = WEIR_OK;
    while (!status && text)
        status = choose_ranks(strsep(&text, ","), ranks, chosen);
    for (int rank = 0; rank < ranks; rank++) {
        if (chosen[rank])
            *WEIR_APPEND(step->ranks, step->placement.rank_count) = rank;
    }
    step->placement.ranks = step->ranks;
    free(chosen);
    return status;
}

static weir_status read_setting(const weir_graph_file *file, graph_step *step, int key)
{
    const entry *node = step->keys[key];
    entry value = entry_join(node);
    weir_status status = WEIR_OK;
    if (!value.text)
        status = weir_fail(WEIR_BAD_INPUT, "'%s' needs a value", node->key);
    else if (key == STEP_RANKS && !file->only_draws)
        status = read_ranks(file, step, value.text);
    else if (key != STEP_RANKS && !value.is_unresolved)
        status = weir_param_parse(&settings[key], value.text, &step->placement);
    /* A placement cannot ask for locality: to the engine, that leaves the choice to the filter. */
    if (!status && key == STEP_ROUTING && !value.is_unresolved &&
        step->placement.routing == WEIR_BY_LOCALITY && step->filter->routing != WEIR_BY_LOCALITY)
        status = weir_fail(WEIR_BAD_INPUT,
                           "filter '%s' has a routing of its own, which locality cannot replace; "
                           "pin the step with 'ranks' instead",
                           step->filter->name);
    free(value.text);
    return status ? step_fail(file, step, node->line, "%s", weir_error_message()) : WEIR_OK;
}

weir_status placement_read(const weir_graph_file *file, graph_step *step)
{
    step->placement.name = step->name;
    weir_status status = WEIR_OK;
    for (int key = STEP_ROUTING; !status && key < STEP_KEY_COUNT; key++) {
        if (step->keys[key])
            status = read_setting(file, step, key);
    }
    return status;
}
