/* Passes what the scheduler and drivers do on to the record and to the progress report. */
#include "scheduler/observe.h"

#include "dataservice/device_timer.h"
#include "scheduler/progress.h"

#include <stdio.h>
#include <string.h>

/* Fused filters take turns slice by slice, so they are shown end to end, each with its total. */
void observe_chunk(struct scheduler *scheduler, const struct observed_chunk *chunk)
{
    double in_files = recorder_take_file_seconds(chunk->start);
    double total = 0;
    for (int n = 0; n < chunk->count; n++)
        total += chunk->seconds[n];
    struct event event = {.end = chunk->start, .amount = chunk->index};
    for (int n = 0; n < chunk->count; n++) {
        event.name = chunk->nodes[n].name;
        event.start = event.end;
        event.end = event.start + chunk->seconds[n];
        event.file_seconds = in_files > 0 ? in_files * chunk->seconds[n] / total : 0;
        recorder_add(scheduler->session->data->recorder, WEIR_TRACK_WORKERS + chunk->worker, event);
    }
}

void observe_launch_begin(struct scheduler *scheduler, const struct node *node, int64_t index)
{
    device_timer_begin(scheduler->session->data->device, WEIR_TRACK_GPU, node->name, index);
}

void observe_launch_end(struct scheduler *scheduler)
{
    device_timer_end(scheduler->session->data->device);
}

void observe_run(struct scheduler *scheduler, enum observed_state state)
{
    static const char *const names[] = {[OBSERVED_PLANNING] = WEIR_SPAN_PLANNING,
                                        [OBSERVED_RUNNING] = WEIR_SPAN_RUNNING,
                                        [OBSERVED_OVER] = NULL};
    recorder_switch(scheduler->session->data->recorder, WEIR_TRACK_DRIVER, names[state]);
    if (state == OBSERVED_OVER)
        progress_end_graph(scheduler->progress);
    else
        progress_begin_graph(scheduler->progress);
}

void observe_progress(struct scheduler *scheduler, int64_t done, int64_t total)
{
    progress_count(scheduler->progress, done, total);
}

void weir_progress_set(weir_session *session, weir_phase phase)
{
    struct scheduler *scheduler = session->scheduler;
    struct recorder *recorder = session->data->recorder;
    progress_set_phase(scheduler->progress, phase);
    const char *name = phase.name ? phase.name : "";
    if (!recorder || strncmp(scheduler->phase, name, sizeof scheduler->phase - 1) == 0)
        return;
    recorder_switch(recorder, WEIR_TRACK_PHASE, NULL);
    snprintf(scheduler->phase, sizeof scheduler->phase, "%s", name);
    if (phase.name)
        recorder_switch(recorder, WEIR_TRACK_PHASE, scheduler->phase);
}
