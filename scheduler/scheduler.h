/* The scheduler of one session: what lasts from run to run. */
#ifndef WEIR_SCHEDULER_SCHEDULER_H
#define WEIR_SCHEDULER_SCHEDULER_H

#include "scheduler/plan.h"

#include <weir/engine.h>

/* What to add to this rank's clock, at one time, to get rank 0's. */
struct clock_offset {
    double time, offset;
};

struct scheduler {
    weir_session *session;
    weir_options options;
    char *scratch;
    int64_t cache_bytes;
    struct workers *workers;
    struct plan_cache plans;
    struct map noted;     /* the filters that are in one of these lists */
    char *cpu_filters[2]; /* names, by whether they could have run on a larger GPU; or NULL */
    bool tried_gpu;
    bool traces; /* see observe.h */

    /* Each run counts its next uses from below those of all earlier runs, so that a block which
     * the present plan never touches is evicted first, and the longest unused before the others. */
    int64_t use_base;

    struct progress *progress;       /* NULL unless rank 0 reports it */
    struct clock_offset first_clock; /* as the recording started */
    char phase[64];                  /* the name of the one being recorded */

    double launched_at; /* when MPI began to start, if that was for this session; or `opened_at` */
    double opened_at, ready_at;
    double compute_seconds;
    int64_t tasks[TIERS];
    int64_t plans_made;
};

/* Remembers that a filter ran on the CPU although a GPU is in use. */
void scheduler_note_cpu_filter(struct scheduler *scheduler, const weir_filter *filter,
                               bool too_large);

/* Collective. Makes a session that has no GPU use `device`, which it takes over. If any rank has
 * none, no rank uses one. */
weir_status scheduler_adopt_device(weir_session *session, struct device *device);

#endif
