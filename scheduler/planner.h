/* The state of planning, shared by plan.c, which orders the steps, and expand.c, which makes them.
 */
#ifndef WEIR_SCHEDULER_PLANNER_H
#define WEIR_SCHEDULER_PLANNER_H

#include "scheduler/course.h"

struct planner {
    struct plan *plan;
    const weir_graph *graph;
    struct plan_limits limits;
    int rank, ranks;
    int stage; /* the one being expanded */
    struct region_list regions;
    struct use *uses; /* these two have room for the operands of any stage */
    struct reach {
        int64_t first_region, region_count;
        int64_t block;    /* the one that holds them all, or -1 */
        weir_region part; /* then, their place in it */
    } * reaches;
    weir_status status; /* the first failure; planning goes on, because peers wait for it */
};

/* The slot of a stream's block, or of this rank's partial of it; made on first use. */
int64_t planner_slot(struct planner *planner, int stream, int64_t block);

/* Adds the step of one task of the current stage, after any gathers that it needs. */
void planner_add_task(struct planner *planner, int64_t index);

/* Adds the step that finishes one copy of the current stage's filter. */
void planner_add_finish(struct planner *planner, int64_t copy);

/* Adds the steps that fold a peer's partial into a block whose home is here. With this rank as the
 * peer, the step only zeroes the block. */
void planner_add_merge(struct planner *planner, int stream, int64_t block, int peer);

#endif
