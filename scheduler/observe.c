/* Passes what the scheduler does on to those who watch it. */
#include "scheduler/observe.h"

#include <weir/progress.h>

void observe_chunk(struct scheduler *scheduler, const struct observed_chunk *chunk)
{
    (void)scheduler, (void)chunk;
}

void observe_launch_begin(struct scheduler *scheduler, const struct node *node, int64_t index)
{
    (void)scheduler, (void)node, (void)index;
}

void observe_launch_end(struct scheduler *scheduler)
{
    (void)scheduler;
}

void observe_run(struct scheduler *scheduler, enum observed_state state)
{
    (void)scheduler, (void)state;
}

void observe_progress(struct scheduler *scheduler, int64_t done, int64_t total)
{
    (void)scheduler, (void)done, (void)total;
}

void weir_progress_set(weir_session *session, weir_phase phase)
{
    (void)session, (void)phase;
}
