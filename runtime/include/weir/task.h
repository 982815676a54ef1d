/* What a filter's functions can ask of their task. Call these only inside those functions. */
#ifndef WEIR_TASK_H
#define WEIR_TASK_H

#include <weir/error.h>
#include <weir/stream.h>
#include <weir/support.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_task weir_task;

/* Rows of a stream. Those of one view are adjacent in memory, and aligned to their type. */
typedef struct weir_view {
    void *data;
    int64_t rows;
    int64_t cols;
    int64_t row_bytes;
    int64_t first_row; /* in the stream; for joined regions, that of the first */
    weir_type type;
} weir_view;

/* Counts from the start of the view. */
WEIR_INLINE void *weir_row(const weir_view *view, int64_t row)
{
    return (char *)view->data + row * view->row_bytes;
}

/* For a HALO input: counts from the start of the stream, and mirrors at its ends. */
WEIR_INLINE const void *weir_halo_row(const weir_view *view, int64_t row)
{
    return weir_row(view, weir_mirror(row - view->first_row, view->rows));
}

const void *weir_task_params(const weir_task *task);
int64_t weir_task_index(const weir_task *task);
int weir_task_rank(const weir_task *task);
int weir_task_input_count(const weir_task *task);
weir_view weir_task_input(const weir_task *task, int input); /* read-only */

/* The view of an output that emits has no data, and its rows are the most that a block takes. */
weir_view weir_task_output(const weir_task *task, int output);

/* The task's rows. For a divisible filter, this call's slice of them or of its ACCUMULATE region.
 */
weir_region weir_task_rows(const weir_task *task);

/* The scratch that `describe` asked for: uninitialised, 64-byte aligned, on the task's device. */
void *weir_task_scratch(const weir_task *task);

/* The cudaStream_t to launch on, or NULL in `cpu`. */
void *weir_task_stream(const weir_task *task);

/* Whether this task is the first on its rank to touch the ACCUMULATE block. On a port that
 * `sets_first`, that task must route to the whole block and write all of it. */
bool weir_task_is_first(const weir_task *task, int output);

/* Keeps only the first `rows` of an output that `shrinks`. */
void weir_task_shrink(weir_task *task, int output, int64_t rows);

/* Appends a copy of `count` rows to an EMIT output. The rows of one call stay in one block if they
 * fit one. After a failure the task fails, whatever it returns. */
weir_status weir_task_emit(weir_task *task, int output, const void *rows, int64_t count);

/* The same for a LABELLED output. The rows go to partition `label` modulo the partitions. */
weir_status weir_task_emit_labelled(weir_task *task, int output, uint64_t label, const void *rows,
                                    int64_t count);

/* Emits without a copy: returns room for the sum of `counts` rows, which must fit a block, or NULL
 * on failure. Fill it before emitting again. Its first counts[0] rows go to `first_partition`, the
 * next counts[1] to the partition after that, and so on. An EMIT output has only partition 0. */
void *weir_task_emit_groups(weir_task *task, int output, int64_t first_partition,
                            const int64_t *counts, int64_t groups);

/* The partition of the task's rows under a label, or else the number of the filter's copy. */
int64_t weir_task_partition(const weir_task *task);

/* The state of that partition or copy: zeros at first, then what its last task left. It may move
 * or spill between tasks, so it must not point into itself. */
void *weir_task_state(const weir_task *task);
int64_t weir_task_state_bytes(const weir_task *task);

/* For a filter whose `state_grows`: replaces the state by `bytes` of zeros and returns them, or
 * NULL if the budget has no room, which fails the task. The old state can be read until the next
 * such call, or the end of the function. */
void *weir_task_replace_state(weir_task *task, int64_t bytes);

/* Says that this copy of a source of unknown length has no more to give after this call. */
void weir_task_end(weir_task *task);

#ifdef __cplusplus
}
#endif

#endif
