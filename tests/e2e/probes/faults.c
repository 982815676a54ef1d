/* A plugin whose filter goes wrong, on one block, in the ways that users' filters do. */
#include <weir/filter.h>

#include <stdlib.h>
#include <string.h>

enum {
    BY_ERROR,
    BY_SILENCE,
    BY_NULL,
    BY_ABORT,
    BY_OVERFLOW,
    BY_EXIT,
};

struct params {
    int how;
    int64_t block;
};

static int64_t descend(int64_t depth)
{
    volatile char frame[1024] = {1};
    return depth == 0 ? 0 : descend(depth - 1) + frame[depth % 1024];
}

static weir_status go_wrong(int how)
{
    int *volatile nowhere = NULL;
    switch (how) {
    case BY_ERROR:
        return weir_fail(WEIR_FAILED, "the sample is sour");
    case BY_NULL:
        return *nowhere ? WEIR_OK : WEIR_FAILED; /* NOLINT(clang-analyzer-core.NullDereference) */
    case BY_ABORT:
        abort();
    case BY_OVERFLOW:
        return descend(INT64_MAX) ? WEIR_OK : WEIR_FAILED;
    case BY_EXIT:
        exit(EXIT_SUCCESS);
    default:
        return WEIR_FAILED;
    }
}

static weir_status fragile_cpu(weir_task *task)
{
    const struct params *params = weir_task_params(task);
    if (weir_task_index(task) == params->block)
        return go_wrong(params->how);
    weir_view in = weir_task_input(task, 0);
    memcpy(weir_task_output(task, 0).data, in.data, (size_t)(in.rows * in.row_bytes));
    return WEIR_OK;
}

static const weir_filter fragile = {
    .name = "fragile",
    .help = "Copy all blocks but one",
    .inputs = {{"in"}},
    .outputs = {{"out"}},
    .params = {WEIR_REQUIRED(struct params, how, "what goes wrong",
                             .choices = "error|silence|pointer|abort|overflow|exit"),
               WEIR_REQUIRED(struct params, block, "where")},
    .divisible = true,
    .cpu = fragile_cpu,
};

WEIR_PLUGIN(&fragile)
