/* The filter that converts sample types, which the engine also puts before a port by itself. */
#include <weir/cast.h>
#include <weir/filter.h>

static weir_status describe(weir_setup *setup)
{
    const weir_cast_params *params = setup->params;
    setup->outputs[0].type = params->type;
    return WEIR_OK;
}

static weir_status convert(weir_task *task)
{
    weir_view in = weir_task_input(task, 0);
    weir_view out = weir_task_output(task, 0);
    weir_kernel_cast(&(weir_cast){out.data, in.data, out.type, in.type, in.rows * in.cols},
                     weir_task_stream(task));
    return WEIR_OK;
}

const weir_filter weir_cast_filter = {
    .name = "cast",
    .help = "Convert samples to another type; integers round to nearest and saturate, and NaN "
            "becomes 0",
    .inputs = {{"in"}},
    .outputs = {{"out"}},
    .params = {WEIR_REQUIRED(weir_cast_params, type, "the new type", .choices = WEIR_TYPE_CHOICES)},
    .divisible = true,
    .describe = describe,
    .cpu = convert,
    .cuda = convert,
};
