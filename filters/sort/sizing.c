/* Sizes the sort's tasks. A partition is gathered from a piece of every block, so with blocks and
 * partitions of one size, a piece has the square of that size over the input's. */
#include "filters/sort/sizing.h"

#include <math.h>
#include <weir/budget.h>
#include <weir/filter.h>

enum {
    TASKS_IN_BUDGET = 5, /* two running, one loading, one being written, and their variation */
    TASKS_FOR_WORKER = 4,
    GOOD_PIECE_BYTES = 256 * 1024, /* a disk reads these at its full rate */
    LEAST_PIECE_BYTES = 32 * 1024, /* below this, another pass is cheaper */
    USUAL_FAN_OUT = 32,            /* unless it is this: small blocks cost more than their pieces */
    LEAST_FAN_OUT = 4,
    MOST_FAN_OUT = WEIR_SORT_MOST_WAYS / 2,
    BYTES_TO_LIST_PIECE = 32, /* on every rank */
    LEAST_TASK_BYTES = 4096,
    BYTES_FOR_SAMPLE = 128 * 1024, /* fetching one key costs as much as reading about a tenth */
};

/* What a task on `rows` takes, whether it scatters them or sorts them, in place if it can. Narrow
 * rows count for more, so that a filter after the sort has room to widen a partition. */
static int64_t host_bytes(const weir_sort_order *order, int64_t rows)
{
    int64_t block = weir_budget_buffer(rows * weir_max(order->cols * order->sample_bytes, 4));
    int64_t scattering = 2 * block + weir_budget_buffer(weir_kernel_split_scratch(rows));
    int64_t sorting = (order->cols > 1 ? 2 : 1) * block +
                      weir_budget_buffer(weir_kernel_sort_scratch(order, rows));
    return weir_max(scattering, sorting);
}

static int64_t gpu_bytes(const weir_sort_order *order, int64_t rows)
{
    return 2 * rows * order->cols * order->sample_bytes + weir_kernel_sort_gpu_scratch(rows);
}

typedef int64_t task_bytes(const weir_sort_order *order, int64_t rows);

/* The most rows, from `least` to `most`, that take no more than `bytes`. */
static int64_t rows_within(task_bytes *need, const weir_sort_order *order, int64_t bytes,
                           int64_t least, int64_t most)
{
    while (least < most) {
        int64_t rows = (least + most + 1) / 2;
        if (need(order, rows) <= bytes)
            least = rows;
        else
            most = rows - 1;
    }
    return least;
}

/* The rows of a task where memory is no object. */
static int64_t ample_rows(const weir_resources *resources, int64_t rows, int64_t row_bytes)
{
    int64_t bytes = rows * row_bytes;
    int64_t share = bytes / (TASKS_FOR_WORKER * resources->ranks * resources->threads);
    int64_t wanted = (int64_t)sqrt((double)GOOD_PIECE_BYTES * (double)bytes);
    return weir_max(weir_min(wanted, share), GOOD_PIECE_BYTES) / row_bytes;
}

/* Pieces should be large, and their list should take a small part of the budget. */
static int64_t fan_out(int64_t usable, int64_t blocks, int64_t block_bytes)
{
    int64_t for_disk = weir_clamp(block_bytes / LEAST_PIECE_BYTES, USUAL_FAN_OUT, MOST_FAN_OUT);
    int64_t listed = (usable / 8 + 4 * WEIR_MIB) / BYTES_TO_LIST_PIECE;
    return weir_clamp(listed / blocks, LEAST_FAN_OUT, for_disk);
}

weir_status sort_sizes_for(weir_session *session, const weir_sort_order *order, int64_t rows,
                           sort_sizes *sizes)
{
    const weir_resources *resources = weir_session_resources(session);
    int64_t row_bytes = order->cols * order->sample_bytes;
    int64_t least = weir_max(weir_divide_up(rows, WEIR_MAX_PARTITIONS / 4),
                             weir_min(rows, LEAST_TASK_BYTES / row_bytes));
    weir_status status =
        weir_budget_require(session, TASKS_IN_BUDGET * host_bytes(order, least), "the sort");
    if (status != WEIR_OK)
        return status;

    int64_t usable = weir_budget_usable(session);
    int64_t most = weir_min(rows, WEIR_SORT_MOST_ROWS);
    int64_t aim = weir_min(ample_rows(resources, rows, row_bytes), WEIR_SORT_MOST_ROWS / 4);
    aim = rows_within(host_bytes, order, usable / TASKS_IN_BUDGET, least, aim);
    if (resources->gpu_memory > 0)
        aim = rows_within(gpu_bytes, order, resources->gpu_memory / 3, least, aim);
    *sizes = (sort_sizes){
        .row_bytes = row_bytes,
        .task_rows = aim,
        .most_rows = rows_within(host_bytes, order, usable / 2, least, most),
        .fan_out = fan_out(usable, weir_divide_up(rows, aim), aim * row_bytes),
        .oversampling = weir_clamp(aim * row_bytes / BYTES_FOR_SAMPLE, 32, 128),
    };
    return WEIR_OK;
}

/* The last pass may go to twice the fan-out, so that a partition which the pass before left a
 * little large does not cost a further one. */
int sort_passes(const sort_sizes *sizes, int64_t rows)
{
    int64_t partitions = weir_divide_up(rows, sizes->task_rows);
    int passes = 1;
    for (int64_t reach = 2 * sizes->fan_out; reach < partitions; reach *= sizes->fan_out)
        passes++;
    return passes;
}

int64_t sort_ways(const sort_sizes *sizes, int64_t rows)
{
    int64_t partitions = weir_max(weir_divide_up(rows, sizes->task_rows), 1);
    int passes = sort_passes(sizes, rows);
    if (passes == 1)
        return partitions;
    return (int64_t)ceil(pow((double)partitions, 1.0 / passes));
}
