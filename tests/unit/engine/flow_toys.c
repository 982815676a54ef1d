/* The toy filters that emit, take labels or keep state. */
#include "tests/unit/engine/toy_filters.h"

#include <string.h>

#define TOY(function) .params_size = sizeof(struct toy), .cpu = (function)

static weir_status emit_describe(weir_setup *setup)
{
    const struct toy *toy = setup->params;
    setup->outputs[0].cols = toy->cols;
    setup->outputs[0].rows = toy->block_rows;
    setup->partitions = weir_max(toy->partitions, 1);
    return WEIR_OK;
}

static weir_status tap_describe(weir_setup *setup)
{
    setup->copies = ((const struct toy *)setup->params)->copies;
    return emit_describe(setup);
}

/* Counts its calls in its state, and emits in both ways. */
static weir_status tap(weir_task *task)
{
    const struct toy *toy = weir_task_params(task);
    int64_t *calls = weir_task_state(task);
    int64_t copy = weir_task_partition(task);
    int64_t turn = *calls * toy->copies + copy;
    if (turn != weir_task_index(task))
        return weir_fail(WEIR_FAILED, "a call came out of turn");
    for (int64_t r = 0; r < tap_rows(toy, turn); r++) {
        uint64_t row[MOST_TOY_COLS];
        for (int64_t c = 0; c < toy->cols; c++)
            row[c] = source_value(toy->seed + (uint64_t)turn, r, c);
        void *room = r % 2 ? weir_task_emit_groups(task, 0, 0, &(int64_t){1}, 1) : NULL;
        if (room)
            memcpy(room, row, (size_t)toy->cols * sizeof *row);
        else
            weir_task_emit(task, 0, row, 1);
    }
    if (++*calls == tap_calls(toy, copy))
        weir_task_end(task);
    return WEIR_OK;
}

const weir_filter toy_tap = {"tap", .outputs = {{"out", WEIR_I64, WEIR_EMIT}},
                             .state_size = sizeof(int64_t), .describe = tap_describe, TOY(tap)};

static weir_status repeat(weir_task *task)
{
    weir_view in = weir_task_input(task, 0);
    for (int64_t r = 0; r < in.rows; r++)
        for (uint64_t times = *(uint64_t *)weir_row(&in, r) % 3; times > 0; times--)
            weir_task_emit(task, 0, weir_row(&in, r), 1);
    return WEIR_OK;
}

const weir_filter toy_repeat = {"repeat", .inputs = {{"in", WEIR_I64}},
                                .outputs = {{"out", WEIR_I64, WEIR_EMIT}},
                                .describe = emit_describe, TOY(repeat)};

static weir_status recut(weir_task *task)
{
    weir_view in = weir_task_input(task, 0);
    return weir_task_emit(task, 0, in.data, in.rows);
}

const weir_filter toy_recut = {"recut", .inputs = {{"in", WEIR_I64, WEIR_BLOCK}},
                               .outputs = {{"out", WEIR_I64, WEIR_EMIT}}, .describe = emit_describe,
                               TOY(recut)};

static weir_status chain_start(weir_task *task)
{
    const struct toy *toy = weir_task_params(task);
    *(uint64_t *)weir_task_state(task) += toy->seed;
    return WEIR_OK;
}

static weir_status chain(weir_task *task)
{
    uint64_t *state = weir_task_state(task);
    weir_view in = weir_task_input(task, 0);
    uint64_t *out = weir_task_output(task, 0).data;
    for (int64_t i = 0; i < in.rows * in.cols; i++)
        out[i] = *state = scramble(*state + ((uint64_t *)in.data)[i]);
    return WEIR_OK;
}

const weir_filter toy_carry = {"carry",
                               .inputs = {{"in", WEIR_I64}},
                               .outputs = {{"out", WEIR_I64, .overwrites = "in"}},
                               .state_size = sizeof(uint64_t),
                               .start = chain_start,
                               TOY(chain)};

static weir_status hoard(weir_task *task)
{
    uint64_t *sums = weir_task_state(task);
    weir_view in = weir_task_input(task, 0);
    for (int64_t r = 0; r < in.rows; r++)
        for (int64_t c = 0; c < in.cols; c++)
            sums[c] += (uint64_t)(in.first_row + r + 1) * ((uint64_t *)weir_row(&in, r))[c];
    return WEIR_OK;
}

static weir_status hoard_finish(weir_task *task)
{
    weir_view out = weir_task_output(task, 0);
    for (int64_t c = 0; c < out.cols; c++)
        ((uint64_t *)out.data)[c] += ((uint64_t *)weir_task_state(task))[c];
    return WEIR_OK;
}

const weir_filter toy_hoard = {"hoard",
                               .inputs = {{"in", WEIR_I64}},
                               .outputs = {{"out", WEIR_I64, WEIR_REDUCE}},
                               .state_size = MOST_TOY_COLS * sizeof(uint64_t),
                               .finish = hoard_finish,
                               TOY(hoard)};

static weir_status label(weir_task *task)
{
    const struct toy *toy = weir_task_params(task);
    weir_view in = weir_task_input(task, 0);
    for (int64_t r = 0; r < in.rows; r++) {
        uint64_t *row = weir_row(&in, r);
        int64_t partition = (int64_t)(*row % (uint64_t)toy->partitions);
        void *room = *row % 61 ? NULL : weir_task_emit_groups(task, 0, partition, &(int64_t){1}, 1);
        if (room)
            memcpy(room, row, (size_t)in.row_bytes);
        else
            weir_task_emit_labelled(task, 0, *row, row, 1);
    }
    return WEIR_OK;
}

const weir_filter toy_label = {"label", .inputs = {{"in", WEIR_I64}},
                               .outputs = {{"out", WEIR_I64, WEIR_LABELLED}},
                               .describe = emit_describe, TOY(label)};

/* Keeps its digests at the end of a state that doubles now and then. */
static uint64_t *digests_of(const weir_task *task)
{
    return (uint64_t *)((char *)weir_task_state(task) + weir_task_state_bytes(task)) -
           MOST_TOY_COLS;
}

static weir_status digest(weir_task *task)
{
    weir_view in = weir_task_input(task, 0);
    const uint64_t *old = digests_of(task);
    if (weir_task_state_bytes(task) < 8 * WEIR_KIB) {
        if (!weir_task_replace_state(task, 2 * weir_task_state_bytes(task)))
            return WEIR_FAILED;
        memcpy(digests_of(task), old, MOST_TOY_COLS * sizeof *old);
    }
    uint64_t *digests = digests_of(task);
    for (int64_t r = 0; r < in.rows; r++)
        for (int64_t c = 0; c < in.cols; c++)
            digests[c] = scramble(digests[c] + ((uint64_t *)weir_row(&in, r))[c]);
    return WEIR_OK;
}

static weir_status digest_finish(weir_task *task)
{
    return weir_task_emit(task, 0, digests_of(task), 1);
}

const weir_filter toy_digest = {"digest",
                                .inputs = {{"in", WEIR_I64}},
                                .outputs = {{"out", WEIR_I64, WEIR_EMIT}},
                                .routing = WEIR_BY_LABEL,
                                .state_size = MOST_TOY_COLS * sizeof(uint64_t),
                                .state_grows = true,
                                .describe = emit_describe,
                                .finish = digest_finish,
                                TOY(digest)};

static weir_status collect(weir_task *task)
{
    const struct toy *toy = weir_task_params(task);
    weir_view in = weir_task_input(task, 0);
    for (int64_t r = 0; r < in.rows; r++)
        if ((int64_t)(*(uint64_t *)weir_row(&in, r) % (uint64_t)toy->partitions) !=
            weir_task_partition(task))
            return weir_fail(WEIR_FAILED, "a row came to the wrong partition");
    if (in.rows > 0)
        memmove(weir_task_output(task, 0).data, in.data, (size_t)(in.rows * in.row_bytes));
    return WEIR_OK;
}

const weir_filter toy_collect = {"collect",
                                 .inputs = {{"in", WEIR_I64}},
                                 .outputs = {{"out", WEIR_I64, .overwrites = "in"}},
                                 .routing = WEIR_BY_PARTITION,
                                 .divisible = true,
                                 .cuda = collect,
                                 TOY(collect)};
