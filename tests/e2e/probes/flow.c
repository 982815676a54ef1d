/* A plugin whose filters show where their tasks ran and in what order they saw the rows. */
#include <weir/filter.h>

#include <math.h>
#include <unistd.h>

#define NUMBERS(name, ...)                                                                         \
    {                                                                                              \
        name, WEIR_I64, __VA_ARGS__                                                                \
    }

struct pace {
    int micros;
    int slow_rank;
};

#define PACE_PARAMS                                                                                \
    {                                                                                              \
        WEIR_PARAM(struct pace, micros, 0, "sleep for each task"),                                 \
            WEIR_PARAM(struct pace, slow_rank, -1, "the only rank that sleeps")                    \
    }

static void dawdle(const weir_task *task)
{
    const struct pace *pace = weir_task_params(task);
    if (pace->micros && (pace->slow_rank < 0 || pace->slow_rank == weir_task_rank(task)))
        usleep((unsigned)pace->micros);
}

static weir_status where_cpu(weir_task *task)
{
    dawdle(task);
    weir_view in = weir_task_input(task, 0);
    weir_view out = weir_task_output(task, 0);
    for (int64_t row = 0; row < in.rows; row++) {
        int64_t *to = weir_row(&out, row);
        to[0] = *(const int64_t *)weir_row(&in, row);
        to[1] = weir_task_index(task);
        to[2] = weir_task_rank(task);
    }
    return WEIR_OK;
}

static const weir_filter where = {
    .name = "where",
    .help = "Give each row's first value, its task and its rank",
    .inputs = {NUMBERS("in", WEIR_SAME)},
    .outputs = {NUMBERS("out", .cols = 3)},
    .params = PACE_PARAMS,
    .cpu = where_cpu,
};

struct count_params {
    int64_t rows;
};

static weir_status count_up_cpu(weir_task *task)
{
    const struct count_params *params = weir_task_params(task);
    int64_t *next = weir_task_state(task);
    int64_t rows = weir_min(weir_task_output(task, 0).rows, params->rows - *next);
    int64_t *to = rows ? weir_task_emit_groups(task, 0, 0, &rows, 1) : NULL;
    for (int64_t row = 0; to && row < rows; row++)
        to[row] = weir_task_partition(task) * params->rows + (*next)++;
    if (*next == params->rows)
        weir_task_end(task);
    return WEIR_OK;
}

static const weir_filter count_up = {
    .name = "count_up",
    .help = "Count without telling the engine how far",
    .outputs = {NUMBERS("out", WEIR_EMIT, .cols = 1)},
    .params = {WEIR_REQUIRED(struct count_params, rows, "of each copy", .least = 0,
                             .most = INFINITY)},
    .state_size = sizeof(int64_t),
    .cpu = count_up_cpu,
};

struct repeat_params {
    int64_t modulus;
};

static weir_status repeat_cpu(weir_task *task)
{
    const struct repeat_params *params = weir_task_params(task);
    weir_view in = weir_task_input(task, 0);
    const int64_t *values = in.data;
    for (int64_t row = 0; row < in.rows; row++) {
        for (int64_t time = 0; time < values[row] % params->modulus; time++)
            weir_task_emit(task, 0, &values[row], 1);
    }
    return WEIR_OK;
}

static const weir_filter repeat = {
    .name = "repeat",
    .help = "Give each value as often as its remainder",
    .inputs = {NUMBERS("in", .cols = 1)},
    .outputs = {NUMBERS("out", WEIR_EMIT, .cols = 1)},
    .params = {WEIR_PARAM(struct repeat_params, modulus, 3, "the divisor", .least = 1, .most = 99)},
    .cpu = repeat_cpu,
};

struct tally {
    int64_t copy, rank, rows;
    int64_t weighted; /* each value times its position from 1, which only one order gives */
};

static void add_rows(const weir_task *task, struct tally *tally)
{
    weir_view in = weir_task_input(task, 0);
    const int64_t *values = in.data;
    for (int64_t row = 0; row < in.rows; row++)
        tally->weighted = (tally->weighted + ++tally->rows * values[row]) % 1000000007;
}

static weir_status emit_tally(weir_task *task, struct tally *tally)
{
    tally->copy = weir_task_partition(task);
    tally->rank = weir_task_rank(task);
    return weir_task_emit(task, 0, tally, 1);
}

static weir_status tally_cpu(weir_task *task)
{
    dawdle(task);
    add_rows(task, weir_task_state(task));
    return WEIR_OK;
}

static weir_status tally_finish(weir_task *task)
{
    return emit_tally(task, weir_task_state(task));
}

static const weir_filter tally = {
    .name = "tally",
    .help = "Give a row for each copy: its number, its rank, its rows and their weighted sum",
    .inputs = {NUMBERS("in", .cols = 1)},
    .outputs = {NUMBERS("out", WEIR_EMIT, .cols = 4)},
    .params = PACE_PARAMS,
    .state_size = sizeof(struct tally),
    .cpu = tally_cpu,
    .finish = tally_finish,
};

static weir_status tally_task_cpu(weir_task *task)
{
    struct tally rows = {0};
    add_rows(task, &rows);
    return emit_tally(task, &rows);
}

static weir_status tally_task_describe(weir_setup *setup)
{
    setup->outputs[0].cols = 4;
    return WEIR_OK;
}

static const weir_filter tally_task = {
    .name = "tally_task",
    .help = "Give such a row for each task",
    .inputs = {NUMBERS("in", .cols = 1)},
    .outputs = {NUMBERS("out", WEIR_EMIT)},
    .routing = WEIR_BY_ROUND_ROBIN,
    .describe = tally_task_describe,
    .cpu = tally_task_cpu,
};

static weir_status by_value_cpu(weir_task *task)
{
    weir_view in = weir_task_input(task, 0);
    const int64_t *values = in.data;
    for (int64_t row = 0; row < in.rows; row++)
        weir_task_emit_labelled(task, 0, (uint64_t)values[row], &values[row], 1);
    return WEIR_OK;
}

static const weir_filter by_value = {
    .name = "by_value",
    .help = "Label each value by itself",
    .inputs = {NUMBERS("in", .cols = 1)},
    .outputs = {NUMBERS("out", WEIR_LABELLED, .cols = 1)},
    .cpu = by_value_cpu,
};

static weir_status drain_cpu(weir_task *task)
{
    dawdle(task);
    return WEIR_OK;
}

static const weir_filter drain = {
    .name = "drain",
    .help = "Take rows and give nothing",
    .inputs = {{"in"}},
    .params = PACE_PARAMS,
    .cpu = drain_cpu,
};

WEIR_PLUGIN(&where, &count_up, &repeat, &tally, &tally_task, &by_value, &drain)
