/* Records a session, and brings the ranks' records together. To get a trace or a report, use
 * <weir/watch.h>, which is built on this. */
#ifndef WEIR_RECORDING_H
#define WEIR_RECORDING_H

#include <weir/engine.h>
#include <weir/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Collective, between graphs. Records take 1/64 of the budget, from 4 MiB to 32 MiB; the first 4
 * MiB belong to the process's fixed footprint. */
weir_status weir_recording_start(weir_session *session);

/* The job as a whole. */
typedef struct weir_recording {
    double seconds; /* from the start of MPI or of the session, which is the spans' time 0 */
    weir_stats stats;
    const char *failure; /* the job's message, or NULL */
} weir_recording;

typedef struct weir_recording_reader {
    /* On rank 0, for each rank in turn. The record lasts as long as the call. */
    void (*read)(void *context, const weir_recording *job, const weir_record *record);

    /* On all ranks, afterwards. It may make collective calls, even in a job that has failed. */
    weir_status (*finish)(void *context, const weir_recording *job);

    void *context;
} weir_recording_reader;

/* Collective, once no output is being written. Takes this rank's outcome, ends the recording and
 * passes it to the reader. Returns the job's failure if there was one, and otherwise the reader's.
 */
weir_status weir_recording_finish(weir_session *session, weir_status status,
                                  weir_recording_reader reader);

#ifdef __cplusplus
}
#endif

#endif
