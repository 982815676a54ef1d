/* A plugin that keeps the GPU busy, and faults on one block if asked to. Its output is garbage. */
#include <weir/filter.h>

struct params {
    int micros;
    int64_t faulty_block;
};

weir_status linger_on_gpu(weir_task *task, int micros, bool faults);

static weir_status linger_cpu(weir_task *task)
{
    (void)task;
    return weir_fail(WEIR_FAILED, "this filter is for the GPU");
}

static weir_status linger_cuda(weir_task *task)
{
    const struct params *params = weir_task_params(task);
    return linger_on_gpu(task, params->micros, weir_task_index(task) == params->faulty_block);
}

static const weir_filter linger = {
    .name = "linger",
    .help = "Take time on the GPU",
    .inputs = {{"in"}},
    .outputs = {{"out"}},
    .params = {WEIR_PARAM(struct params, micros, 0, "for each task"),
               WEIR_PARAM(struct params, faulty_block, -1, "where it writes to address 0")},
    .cpu = linger_cpu,
    .cuda = linger_cuda,
};

WEIR_PLUGIN(&linger)
