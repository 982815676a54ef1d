/* Feeds a session's recording to the trace and the report, a rank at a time. */
#include "filters/io/watch/page.h"
#include "filters/io/watch/report.h"
#include "filters/io/watch/trace.h"

#include <weir/watch.h>

#include <stdlib.h>

struct weir_watch {
    weir_session *session;
    char *title;
    watch_page *trace, *report; /* NULL if not wanted */
    watch_accounts accounts;
    watch_timeline *timeline;
};

static void destroy(weir_watch *watch)
{
    watch_page_destroy(watch->trace);
    watch_page_destroy(watch->report);
    watch_accounts_clear(&watch->accounts);
    watch_timeline_destroy(watch->timeline);
    free(watch->title);
    free(watch);
}

weir_status weir_watch_start(weir_session *session, const weir_watch_options *options,
                             weir_watch **made)
{
    *made = NULL;
    if (!options->trace && !options->report)
        return WEIR_OK;
    weir_watch *watch = weir_allocate(1, sizeof *watch);
    watch->session = session;
    watch->title = weir_format("%s", options->title ? options->title : "A run of Weir");
    weir_status status = WEIR_OK;
    if (options->trace)
        status = watch_page_create(session, options->trace, "the trace", &watch->trace);
    if (status == WEIR_OK && options->report)
        status = watch_page_create(session, options->report, "the report", &watch->report);
    if (status == WEIR_OK)
        status = weir_recording_start(session);
    if (status == WEIR_OK)
        *made = watch;
    else
        destroy(watch);
    return status;
}

static void read_rank(void *context, const weir_recording *job, const weir_record *record)
{
    weir_watch *watch = context;
    const weir_resources *resources = weir_session_resources(watch->session);
    if (watch->trace)
        watch_trace_rank(watch->trace->stream, resources, record);
    if (!watch->report)
        return;
    if (record->rank == 0)
        watch->timeline = watch_timeline_create(resources, job->seconds);
    watch_accounts_add(&watch->accounts, record, job->seconds);
    watch_timeline_add(watch->timeline, &watch->accounts, record);
}

/* The report goes first, as it may fit on a disk where the trace does not. */
static weir_status write_files(void *context, const weir_recording *job)
{
    weir_watch *watch = context;
    const weir_resources *resources = weir_session_resources(watch->session);
    if (watch->report && resources->rank == 0)
        watch_report_print(watch->report->stream, watch->title,
                           &(watch_job){resources, job, &watch->accounts}, watch->timeline);
    if (watch->trace && resources->rank == 0)
        watch_trace_end(watch->trace->stream, resources, watch->title, job);
    weir_status status = watch->report ? watch_page_commit(watch->report) : WEIR_OK;
    return status == WEIR_OK && watch->trace ? watch_page_commit(watch->trace) : status;
}

weir_status weir_watch_finish(weir_watch *watch, weir_status status)
{
    if (!watch)
        return status;
    status = weir_recording_finish(watch->session, status,
                                   (weir_recording_reader){read_rank, write_files, watch});
    destroy(watch);
    return status;
}
