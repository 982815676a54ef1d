/* The state of planning, shared by plan.c, which orders the steps, and expand.c, which makes them.
 */
#ifndef WEIR_SCHEDULER_PLANNER_H
#define WEIR_SCHEDULER_PLANNER_H

#include "scheduler/plan.h"

struct planner {
    struct plan *plan;
    const weir_graph *graph;
    struct plan_limits limits;
    int rank, ranks;
    int stage; /* the one being expanded */
    struct region_list regions;
    weir_status status; /* the first failure; planning goes on, because peers wait for it */
};

/* The slot of a stream's block, or of this rank's partial of it; made on first use. */
int64_t planner_slot(struct planner *planner, int stream, int64_t block);

/* Adds the step of one task of the current stage, after any gathers that it needs. */
void planner_add_task(struct planner *planner, int64_t index);

/* Adds the steps that fold a peer's partial into a block whose home is here. With this rank as the
 * peer, the step only zeroes the block. */
void planner_add_merge(struct planner *planner, int stream, int64_t block, int peer);

#endif
