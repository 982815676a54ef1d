#include "stencil.h"

static __global__ void stencil_rows(weir_view in, weir_view out)
{
    stencil_row(in, out, blockIdx.x, threadIdx.x, blockDim.x);
}

weir_status stencil_cuda(weir_task *task)
{
    weir_view in = weir_task_input(task, 0), out = weir_task_output(task, 0);
    stencil_rows<<<out.rows, 256, 0, (cudaStream_t)weir_task_stream(task)>>>(in, out);
    return WEIR_OK;
}
