/* Prints records as Trace Event JSON: a process for each rank, and a thread for each track. */
#ifndef WEIR_FILTERS_WATCH_TRACE_H
#define WEIR_FILTERS_WATCH_TRACE_H

#include <weir/recording.h>

#include <stdio.h>

/* Call it for each rank in turn, from 0, and then watch_trace_end. */
void watch_trace_rank(FILE *stream, const weir_resources *resources, const weir_record *record);
void watch_trace_end(FILE *stream, const weir_resources *resources, const char *title,
                     const weir_recording *job);

#endif
