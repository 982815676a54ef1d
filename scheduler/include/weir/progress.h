/* How far a job has got. The engine counts the tasks of each graph by itself. A driver that runs
 * many graphs knows better, and says so here. */
#ifndef WEIR_PROGRESS_H
#define WEIR_PROGRESS_H

#include <weir/session.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A phase of a driver's work, counted over all ranks in any one unit. */
typedef struct weir_phase {
    const char *name; /* "reading"; copied. A new name starts a new phase, and NULL ends it */
    const char *unit; /* "bytes", "rows"; NULL if only the share that is done means anything */
    double done;
    double total; /* 0 if it is not known */
    double ahead; /* what the next graph adds to `done`, so that its tasks move the count; or 0 */
} weir_phase;

/* States the driver's progress, until the next call. Phases also show in traces and reports. Not
 * collective, and cheap enough for every iteration; only rank 0's figures are shown. */
void weir_progress_set(weir_session *session, weir_phase phase);

/* What weir_options.progress is told. The texts last as long as that call. */
typedef struct weir_progress {
    const char *name; /* the phase, or "running" */
    const char *unit; /* the phase's, or "tasks" */
    double done;
    double total;        /* 0 if it is not known */
    double rate;         /* of `done`, for each second */
    double seconds;      /* since the session opened */
    double seconds_left; /* in this phase or graph; negative if there is no telling */
    bool is_last;        /* the session is closing, and nothing else here is set */
} weir_progress;

/* One line, with no newline: "reading: 42%, 1.2 GiB of 2.9 GiB, 14 s left". The caller frees it. */
char *weir_progress_text(const weir_progress *progress);

/* A figure as a person would write it: "1.2 GiB" if the unit is "bytes", "3 min 20 s" if it is
 * "seconds", and otherwise "45.1k", without the unit. Use as `weir_amount(x, unit).text`. */
weir_size_text weir_amount(double amount, const char *unit);

#ifdef __cplusplus
}
#endif

#endif
