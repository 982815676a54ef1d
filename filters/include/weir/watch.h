/* Writes a trace for Perfetto, or an HTML report, of all that a session does between two calls. */
#ifndef WEIR_WATCH_H
#define WEIR_WATCH_H

#include <weir/error.h>
#include <weir/session.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_watch weir_watch;

/* Any of these may be NULL. */
typedef struct weir_watch_options {
    const char *trace;  /* where to write Trace Event JSON */
    const char *report; /* where to write the page */
    const char *title;  /* what was run, such as a command line */
} weir_watch_options;

/* Collective; call it just after weir_session_open. A bad path is refused here. With no paths, or
 * on failure, the watch is NULL. */
weir_status weir_watch_start(weir_session *session, const weir_watch_options *options,
                             weir_watch **made);

/* Collective; call it just before weir_session_close, once outputs are destroyed. Takes this rank's
 * outcome, writes the files, those of a failed job too, and frees the watch. Returns the job's
 * failure if there was one, and otherwise any failure to write. With a NULL watch it returns
 * `status`. */
weir_status weir_watch_finish(weir_watch *watch, weir_status status);

#ifdef __cplusplus
}
#endif

#endif
