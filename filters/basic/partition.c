/* The "partition" filter. Equal values get equal labels, whatever their types. */
#include <weir/basic.h>
#include <weir/cast.h>

#include <inttypes.h>
#include <math.h>

/* A whole number is its own label. */
static uint64_t label_of_real(double value)
{
    if (fabs(value) < 0x1p63 && value == (double)(int64_t)value)
        return (uint64_t)(int64_t)value;
    if (value >= 0x1p63 && value < 0x1p64)
        return (uint64_t)value;
    return isnan(value) ? 0 : weir_hash(&value, sizeof value, 0);
}

static uint64_t label_of(const weir_view *in, int64_t row, int64_t col)
{
#define LABEL(NAME, sample_type, least, most)                                                      \
    if (in->type == WEIR_##NAME) {                                                                 \
        sample_type value = ((const sample_type *)weir_row(in, row))[col];                         \
        return (most) == 0 ? label_of_real((double)value) : (uint64_t)value;                       \
    }
    WEIR_SAMPLE_TYPES(LABEL)
    return 0;
}

static weir_status partition_describe(weir_setup *setup)
{
    int64_t column = ((const weir_partition_params *)setup->params)->column;
    if (column < setup->inputs[0].cols)
        return WEIR_OK;
    return weir_fail(WEIR_BAD_INPUT, "`column` is %" PRId64 ", but the columns are 0 to %" PRId64,
                     column, setup->inputs[0].cols - 1);
}

static weir_status partition_cpu(weir_task *task)
{
    int64_t column = ((const weir_partition_params *)weir_task_params(task))->column;
    weir_view in = weir_task_input(task, 0);
    weir_status status = WEIR_OK;
    for (int64_t row = 0; row < in.rows && !status; row++)
        status =
            weir_task_emit_labelled(task, 0, label_of(&in, row, column), weir_row(&in, row), 1);
    return status;
}

const weir_filter weir_partition_filter = {
    .name = "partition",
    .help = "Label each row by its value in one column",
    .inputs = {{"in"}},
    .outputs = {{"out", WEIR_ANY, WEIR_LABELLED}},
    .params = {WEIR_PARAM(weir_partition_params, column, 0, "counted from 0", .least = 0,
                          .most = INFINITY)},
    .describe = partition_describe,
    .cpu = partition_cpu,
};
