/* The toy filters' meaning, written without blocks, views or the engine. */
#include "tests/unit/engine/program.h"

static struct table zeros(int64_t rows, int64_t cols)
{
    return (struct table){rows, cols, weir_allocate(rows * cols, sizeof(uint64_t))};
}

static uint64_t *at(const struct table *table, int64_t row, int64_t col)
{
    return &table->values[row * table->cols + col];
}

static void add_row(struct table *to, int64_t to_row, const struct table *from, int64_t from_row,
                    int64_t factor)
{
    for (int64_t c = 0; c < to->cols; c++)
        *at(to, to_row, c) += (uint64_t)factor * *at(from, from_row, c);
}

/* The toys whose output has the rows of their first input. */
static void interpret_row(const weir_filter *filter, const struct toy *toy, const struct table *in,
                          int64_t r, struct table *out)
{
    if (filter == &toy_mix) {
        add_row(&out[0], r, &in[0], r, 3);
        add_row(&out[0], r, &in[1], r, 1);
        add_row(&out[1], r, &in[0], r, 5);
        add_row(&out[1], r, &in[1], r, -1);
    } else if (filter == &toy_offset) {
        add_row(out, r, &in[0], r, 1);
        add_row(out, r, &in[1], 0, 1);
    } else if (filter == &toy_stencil) {
        for (int64_t d = -toy->halo; d <= toy->halo; d++)
            if (r + d >= 0 && r + d < in->rows)
                add_row(out, r, in, r + d, d + toy->halo + 1);
    } else {
        for (int64_t c = 0; c < in->cols; c++)
            *at(out, r, c) = scramble(*at(in, r, c) + toy->seed);
    }
}

/* The toys whose output has the toy's layout. */
static void interpret_routed(const weir_filter *filter, const struct toy *toy,
                             const struct table *in, const weir_layout *cut, struct table *out)
{
    for (int64_t r = 0; filter == &toy_source && r < out->rows; r++)
        for (int64_t c = 0; c < out->cols; c++)
            *at(out, r, c) = source_value(toy->seed, r, c);
    for (int64_t r = 0; filter == &toy_exchange && r < out->rows; r++)
        add_row(out, r, in, exchange_row(toy, r), 1);
    for (int64_t task = 0; filter == &toy_spread && task < SPREAD_TASKS; task++) {
        weir_region to = scatter_region(toy, task);
        for (int64_t r = to.first_row; r < to.first_row + to.rows; r++)
            add_row(out, r, in, exchange_row(toy, r), 1);
    }
    for (int64_t task = 0; filter == &toy_scatter && task < weir_layout_blocks(cut); task++) {
        weir_region from = weir_layout_block(cut, task);
        weir_region to = scatter_region(toy, task);
        for (int64_t r = 0; r < from.rows && to.rows > 0; r++)
            add_row(out, to.first_row + r % to.rows, in, from.first_row + r, 1);
    }
}

static struct table interpret_tap(const struct toy *toy)
{
    struct table out = zeros(toy->copies * toy->calls * 2 * toy->block_rows, toy->cols);
    out.rows = 0;
    for (int64_t turn = 0; turn < toy->copies * toy->calls; turn++) {
        if (turn / toy->copies >= tap_calls(toy, turn % toy->copies))
            continue;
        for (int64_t r = 0; r < tap_rows(toy, turn); r++, out.rows++)
            for (int64_t c = 0; c < out.cols; c++)
                *at(&out, out.rows, c) = source_value(toy->seed + (uint64_t)turn, r, c);
    }
    return out;
}

static struct table interpret_partitions(const weir_filter *filter, const struct toy *toy,
                                         const struct table *in)
{
    struct table out = zeros(filter == &toy_digest ? toy->partitions : in->rows, in->cols);
    for (int64_t partition = 0, next = 0; partition < toy->partitions; partition++) {
        for (int64_t r = 0; r < in->rows; r++) {
            if ((int64_t)(*at(in, r, 0) % (uint64_t)toy->partitions) != partition)
                continue;
            for (int64_t c = 0; filter == &toy_digest && c < in->cols; c++)
                *at(&out, partition, c) = scramble(*at(&out, partition, c) + *at(in, r, c));
            if (filter == &toy_collect)
                add_row(&out, next++, in, r, 1);
        }
    }
    return out;
}

/* A labelled stream stands for its rows as they were emitted. */
static struct table interpret_emitted(const weir_filter *filter, const struct table *in)
{
    struct table out = zeros(2 * in->rows, in->cols);
    out.rows = 0;
    for (int64_t r = 0; r < in->rows; r++)
        for (uint64_t times = filter == &toy_repeat ? *at(in, r, 0) % 3 : 1; times > 0; times--)
            add_row(&out, out.rows++, in, r, 1);
    return out;
}

static struct table interpret_carry(const struct toy *toy, const struct table *in)
{
    struct table out = zeros(in->rows, in->cols);
    uint64_t state = toy->seed;
    for (int64_t i = 0; i < in->rows * in->cols; i++)
        out.values[i] = state = scramble(state + in->values[i]);
    return out;
}

void interpret(const weir_filter *filter, const struct toy *toy, const struct table *inputs,
               const weir_layout *cut, struct table *outputs)
{
    if (toy->layout) {
        outputs[0] = zeros(weir_layout_rows(toy->layout), toy->cols);
        interpret_routed(filter, toy, inputs, cut, outputs);
    } else if (filter == &toy_tap) {
        outputs[0] = interpret_tap(toy);
    } else if (filter == &toy_digest || filter == &toy_collect) {
        outputs[0] = interpret_partitions(filter, toy, inputs);
    } else if (filter == &toy_repeat || filter == &toy_recut || filter == &toy_label) {
        outputs[0] = interpret_emitted(filter, inputs);
    } else if (filter == &toy_carry) {
        outputs[0] = interpret_carry(toy, inputs);
    } else if (filter == &toy_total || filter == &toy_hoard) {
        outputs[0] = zeros(1, toy->cols);
        for (int64_t r = 0; r < inputs->rows; r++)
            add_row(outputs, 0, inputs, r, r + 1);
    } else if (filter == &toy_select) {
        outputs[0] = zeros(inputs->rows, toy->cols);
        outputs->rows = 0;
        for (int64_t r = 0; r < inputs->rows; r++)
            if (*at(inputs, r, 0) % 2)
                add_row(outputs, outputs->rows++, inputs, r, 1);
    } else {
        for (int output = 0; output < (filter == &toy_mix ? 2 : 1); output++)
            outputs[output] = zeros(inputs->rows, toy->cols);
        for (int64_t r = 0; r < inputs->rows; r++)
            interpret_row(filter, toy, inputs, r, outputs);
    }
}
