/* What a filter's functions can ask of their task. */
#include "runtime/task.h"

#include "runtime/suspect.h"

_Thread_local struct suspect suspect;

const void *weir_task_params(const weir_task *task)
{
    return task->params;
}

int64_t weir_task_index(const weir_task *task)
{
    return task->index;
}

int weir_task_input_count(const weir_task *task)
{
    return task->input_count;
}

/* The task is the scheduler's, and not really constant. */
static weir_view missing_view(const weir_task *task, const char *kind, int number)
{
    task_note((weir_task *)task,
              weir_fail(WEIR_FAILED, "there is no %s %d; they count from 0", kind, number));
    return (weir_view){0};
}

weir_view weir_task_input(const weir_task *task, int input)
{
    bool exists = input >= 0 && input < task->input_count;
    return exists ? task->inputs[input] : missing_view(task, "input", input);
}

weir_view weir_task_output(const weir_task *task, int output)
{
    bool exists = output >= 0 && output < task->output_count;
    return exists ? task->outputs[output] : missing_view(task, "output", output);
}

weir_region weir_task_rows(const weir_task *task)
{
    return task->rows;
}

void *weir_task_scratch(const weir_task *task)
{
    return task->scratch;
}

void *weir_task_stream(const weir_task *task)
{
    return task->stream;
}

bool weir_task_is_first(const weir_task *task, int output)
{
    return task->first[output];
}

void weir_task_shrink(weir_task *task, int output, int64_t rows)
{
    task->kept_rows[output] = rows;
}

int weir_task_rank(const weir_task *task)
{
    return task->rank;
}

int64_t weir_task_partition(const weir_task *task)
{
    return task->partition;
}

void *weir_task_state(const weir_task *task)
{
    return task->state;
}

int64_t weir_task_state_bytes(const weir_task *task)
{
    return task->state_bytes;
}

void *weir_task_replace_state(weir_task *task, int64_t bytes)
{
    if (task->failure != WEIR_OK)
        return NULL;
    return task_note(task, task->host->replace_state(task, bytes)) == WEIR_OK ? task->state : NULL;
}

void weir_task_end(weir_task *task)
{
    task->ended = true;
}
