#include "stencil.h"

static weir_status stencil_cpu(weir_task *task)
{
    weir_view in = weir_task_input(task, 0), out = weir_task_output(task, 0);
    for (int64_t y = 0; y < out.rows; y++)
        stencil_row(in, out, y, 0, 1);
    return WEIR_OK;
}

static const weir_filter stencil = {
    .name = "stencil",
    .help = "Average each sample with its four neighbours",
    .inputs = {{"in", WEIR_F32, WEIR_HALO, .halo = 1}},
    .outputs = {{"out", WEIR_F32}},
    .divisible = true,
    .cpu = stencil_cpu,
    .cuda = stencil_cuda,
};
WEIR_PLUGIN(&stencil)
