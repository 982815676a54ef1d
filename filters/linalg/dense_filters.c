/* LAF's filters on values of any shape. All are divisible, so chains of them fuse. */
#include "filters/linalg/dense/operands.h"
#include "filters/linalg/laf_filters.h"

#include <string.h>

static weir_status source_describe(weir_setup *setup)
{
    const struct source_params *params = setup->params;
    setup->tasks = params->description.layout;
    setup->outputs[0] = params->description;
    return WEIR_OK;
}

static weir_status source_cpu(weir_task *task)
{
    const struct source_params *params = weir_task_params(task);
    weir_view out = weir_task_output(task, 0);
    for (int64_t row = 0; row < out.rows && params->entry; row++) {
        double *values = weir_row(&out, row);
        for (int64_t col = 0; col < out.cols; col++)
            values[col] = params->entry(out.first_row + row, col, params->context);
    }
    if (!params->entry && out.rows > 0)
        memcpy(out.data, (const char *)params->values + out.first_row * out.row_bytes,
               (size_t)(out.rows * out.row_bytes));
    return WEIR_OK;
}

const weir_filter source_filter = {
    .name = "make_matrix",
    .help = "Make a matrix from the caller's memory or function",
    .outputs = {{"out"}},
    .params_size = sizeof(struct source_params),
    .divisible = true,
    .describe = source_describe,
    .cpu = source_cpu,
};

static weir_status combine_describe(weir_setup *setup)
{
    const struct combine_params *params = setup->params;
    if (params->tasks)
        setup->tasks = params->tasks;
    setup->grain = setup->inputs[0].cols <= WEIR_MAX_WIDTH ? VECTOR_GRAIN : 1;
    return require_one_shape(&setup->inputs[0], &setup->inputs[setup->input_count - 1]);
}

/* The rows are adjacent, so the kernel can take them as one long column. */
static weir_status combine_run(weir_task *task)
{
    const struct combine_params *params = weir_task_params(task);
    weir_view x = weir_task_input(task, 0);
    weir_columnwise operation = {
        .rows = x.rows * x.cols,
        .width = 1,
        .x = x.data,
        .y = weir_task_input_count(task) > 1 ? weir_task_input(task, 1).data : NULL,
        .a = {params->alpha},
        .b = {1},
        .out = weir_task_output(task, 0).data,
    };
    weir_kernel_axpby(&operation, weir_task_stream(task));
    return WEIR_OK;
}

const weir_filter scale_filter = {
    .name = "scale",
    .help = "Multiply a matrix by a number",
    .inputs = {{"x", WEIR_F64}},
    .outputs = {{"out", WEIR_F64, .overwrites = "x"}},
    .params_size = sizeof(struct combine_params),
    .divisible = true,
    .describe = combine_describe,
    .cpu = combine_run,
    .cuda = combine_run,
};

const weir_filter axpy_filter = {
    .name = "axpy",
    .help = "Add a multiple of one matrix to another",
    .inputs = {{"x", WEIR_F64}, {"y", WEIR_F64}},
    .outputs = {{"out", WEIR_F64, .overwrites = "y"}},
    .params_size = sizeof(struct combine_params),
    .divisible = true,
    .describe = combine_describe,
    .cpu = combine_run,
    .cuda = combine_run,
};
