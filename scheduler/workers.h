/* The threads of a rank. The driver is one of them. */
#ifndef WEIR_SCHEDULER_WORKERS_H
#define WEIR_SCHEDULER_WORKERS_H

#include "scheduler/run.h"

struct workers;

/* Threads start only when a run first has work for them. */
struct workers *workers_create(struct data_service *data, int count);
void workers_destroy(struct workers *workers); /* takes NULL */

/* Works on the run until it is over. No other thread touches it after that. */
void workers_run(struct workers *workers, struct run *run);

/* For a filter's call that needs the data service: takes the lock, and gives it back. */
void workers_enter(struct workers *workers);
void workers_leave(struct workers *workers, struct run *run);

/* Between those two: lets other workers go on for a moment, so that their jobs give memory back.
 * Returns false at once if none can. */
bool workers_wait_for_others(struct workers *workers, struct run *run);

#endif
