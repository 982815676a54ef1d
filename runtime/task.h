/* One call of a filter's function, as the scheduler fills it in. */
#ifndef WEIR_RUNTIME_TASK_H
#define WEIR_RUNTIME_TASK_H

#include <weir/filter.h>

struct weir_task {
    const void *params;
    int64_t index;
    weir_region rows;
    const weir_view *inputs;
    int input_count;
    const weir_view *outputs;
    bool first[WEIR_MAX_PORTS];
    int64_t kept_rows[WEIR_MAX_PORTS];
    void *scratch;
    void *stream;
};

#endif
