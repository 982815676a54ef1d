/* Prints the report: one HTML page, with no scripts and nothing to fetch. */
#ifndef WEIR_FILTERS_WATCH_REPORT_H
#define WEIR_FILTERS_WATCH_REPORT_H

#include "filters/io/watch/timeline.h"
#include "filters/io/watch/verdict.h"

void watch_report_print(FILE *stream, const char *title, const watch_job *job,
                        const watch_timeline *timeline);

#endif
