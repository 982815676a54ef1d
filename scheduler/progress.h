/* Gathers the ranks' counts and the driver's phases on rank 0, and reports them from a thread of
 * its own, which no task can hold up. Every call takes NULL, which stands for a job nobody watches.
 */
#ifndef WEIR_SCHEDULER_PROGRESS_H
#define WEIR_SCHEDULER_PROGRESS_H

#include <weir/progress.h>

struct progress;

/* Call it on all ranks or on none. Only rank 0 uses `report`. */
struct progress *progress_create(weir_session *session, void (*report)(const weir_progress *));
void progress_destroy(struct progress *progress);

void progress_begin_graph(struct progress *progress);
void progress_end_graph(struct progress *progress);

/* This rank's tasks in the present graph. Called by whoever may use the data service. */
void progress_count(struct progress *progress, int64_t done, int64_t total);

void progress_set_phase(struct progress *progress, weir_phase phase);

#endif
