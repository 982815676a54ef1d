/* A plugin with each kind of port and parameter that a graph file can name. */
#include <weir/filter.h>

#include <string.h>

static weir_status shift_cpu(weir_task *task)
{
    weir_view in = weir_task_input(task, 0);
    const int64_t *from = in.data;
    const int64_t *amount = weir_task_input(task, 1).data;
    int64_t *to = weir_task_output(task, 0).data;
    for (int64_t at = 0; at < in.rows * in.cols; at++)
        to[at] = from[at] - *amount;
    return WEIR_OK;
}

static const weir_filter shift = {
    .name = "shift",
    .help = "Subtract one number from every sample",
    .inputs = {{"values", WEIR_I64}, {"amount", WEIR_I64, WEIR_BROADCAST, .cols = 1}},
    .outputs = {{"out", WEIR_I64}},
    .divisible = true,
    .cpu = shift_cpu,
};

static weir_status weigh_cpu(weir_task *task)
{
    weir_view out = weir_task_output(task, 0);
    int64_t *to = out.data;
    memset(to, 0, (size_t)(out.rows * out.row_bytes));
    for (int input = 0; input < weir_task_input_count(task); input++) {
        const int64_t *from = weir_task_input(task, input).data;
        for (int64_t at = 0; at < out.rows * out.cols; at++)
            to[at] += (input + 1) * from[at];
    }
    return WEIR_OK;
}

static const weir_filter weigh = {
    .name = "weigh",
    .help = "Add the first input, twice the second, and so on",
    .inputs = {{"first", WEIR_I64}, {"others", WEIR_I64, .repeats = true}},
    .outputs = {{"out", WEIR_I64}},
    .divisible = true,
    .cpu = weigh_cpu,
};

static weir_status split_cpu(weir_task *task)
{
    weir_view in = weir_task_input(task, 0);
    const int64_t *values = in.data;
    for (int64_t row = 0; row < in.rows; row++)
        weir_task_emit(task, values[row] % 2 != 0, &values[row], 1);
    *(int64_t *)weir_task_output(task, 2).data += in.rows;
    return WEIR_OK;
}

static const weir_filter split = {
    .name = "split",
    .help = "Part even values from odd ones. It also counts them",
    .inputs = {{"in", WEIR_I64, .cols = 1, .help = "whole | numbers"}},
    .outputs = {{"evens", WEIR_I64, WEIR_EMIT},
                {"odds", WEIR_I64, WEIR_EMIT},
                {"count", WEIR_I64, WEIR_REDUCE}},
    .cpu = split_cpu,
};

static weir_status length_describe(weir_setup *setup)
{
    setup->outputs[0].type = WEIR_I64;
    return setup->inputs[0].rows < 0 ? weir_fail(WEIR_FAILED, "the length is unknown") : WEIR_OK;
}

static weir_status length_cpu(weir_task *task)
{
    *(int64_t *)weir_task_output(task, 0).data += weir_task_input(task, 0).rows;
    return WEIR_OK;
}

static const weir_filter length = {
    .name = "length",
    .help = "Count the rows, in a type that a rehearsal cannot know",
    .inputs = {{"in"}},
    .outputs = {{"out", WEIR_ANY, WEIR_REDUCE}},
    .needs_length = true,
    .describe = length_describe,
    .cpu = length_cpu,
};

struct echo_params {
    const char *text;
    double real;
    float single;
    int small;
    int64_t large;
    uint64_t huge;
    bool flag;
    unsigned colour;
};

static weir_status echo_cpu(weir_task *task)
{
    const struct echo_params *params = weir_task_params(task);
    double reals[] = {params->real, params->single};
    int64_t wholes[] = {params->small, params->large, params->flag, params->colour};
    weir_task_emit(task, 0, params->text, (int64_t)strlen(params->text));
    weir_task_emit(task, 1, reals, 1);
    weir_task_emit(task, 2, wholes, 1);
    weir_task_emit(task, 3, &params->huge, 1);
    weir_task_end(task);
    return WEIR_OK;
}

static const weir_filter echo = {
    .name = "echo",
    .help = "Give the parameters back",
    .outputs = {{"text", WEIR_U8, WEIR_EMIT, .cols = 1},
                {"reals", WEIR_F64, WEIR_EMIT, .cols = 2},
                {"wholes", WEIR_I64, WEIR_EMIT, .cols = 4},
                {"huge", WEIR_U64, WEIR_EMIT, .cols = 1}},
    .params = {WEIR_PARAM(struct echo_params, text, "plain", "any text"),
               WEIR_PARAM(struct echo_params, real, 0.25, "a double"),
               WEIR_PARAM(struct echo_params, single, 0.1, "a float", .least = 0.1, .most = 0.7),
               WEIR_PARAM(struct echo_params, small, -3, "an int"),
               WEIR_PARAM(struct echo_params, large, 0, "64 bits"),
               WEIR_PARAM(struct echo_params, huge, 0, "64 bits without a sign"),
               WEIR_PARAM(struct echo_params, flag, false, "a switch"),
               WEIR_PARAM(struct echo_params, colour, 1, "a choice", .choices = "red|green|blue")},
    .cpu = echo_cpu,
};

WEIR_PLUGIN(&shift, &weigh, &split, &length, &echo)
