/* The dot product of two streams of one shape. */
#include "filters/linalg/dense/operands.h"

#include <weir/products.h>

enum {
    GRAIN_SAMPLES = 32
};

static void describe_sum(weir_setup *setup)
{
    setup->outputs[0].rows = 1;
    setup->outputs[0].cols = 1;
    setup->outputs[0].shape = (weir_shape){.axes = 1};
}

static weir_status blocks_describe(weir_setup *setup)
{
    describe_sum(setup);
    setup->grain = setup->inputs[0].cols < GRAIN_SAMPLES ? GRAIN_SAMPLES : 1;
    setup->gpu_scratch_bytes = WEIR_BLAS_LEAST_SCRATCH;
    return WEIR_OK;
}

static weir_status blocks_run(weir_task *task)
{
    weir_view x = weir_task_input(task, 0);
    return blas_status(weir_blas_dot(blas_call(task, WEIR_BLAS_LEAST_SCRATCH), x.rows * x.cols,
                                     x.data, weir_task_input(task, 1).data,
                                     weir_task_output(task, 0).data));
}

static const weir_filter blocks_filter = {
    .name = "dot",
    .help = "Add up the products of two streams of floats, or of doubles",
    .inputs = {{"x"}, {"y"}},
    .outputs = {{"out", WEIR_F64, WEIR_REDUCE}},
    .divisible = true,
    .describe = blocks_describe,
    .cpu = blocks_run,
    .cuda = blocks_run,
};

static weir_status dot_describe(weir_setup *setup)
{
    describe_sum(setup);
    return require_one_shape(&setup->inputs[0], &setup->inputs[1]);
}

static weir_status dot_build(weir_build *build)
{
    weir_status status = require_one_shape(weir_stream_description(build->inputs[0]),
                                           weir_stream_description(build->inputs[1]));
    if (status == WEIR_OK)
        status = blas_status(weir_blas_load());
    return status == WEIR_OK ? add_product(build, &blocks_filter, NULL, false) : status;
}

const weir_filter weir_dot_filter = {
    .name = "dot",
    .help = "Take the dot product of two arrays of one shape",
    .inputs = {{"x"}, {"y"}},
    .outputs = {{"out", WEIR_F64, .cols = 1, .help = "one number: the sum over all samples"}},
    .describe = dot_describe,
    .needs_length = true,
    .build = dot_build,
    .only_records = true,
};
