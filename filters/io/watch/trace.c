/* Events are printed one at a time, so a trace is never in memory whole. */
#include "filters/io/watch/trace.h"

#include "filters/io/watch/tracks.h"

#include <weir/io.h>

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

enum {
    JSON_FLAGS = JSON_COMPACT | JSON_REAL_PRECISION(15),
    EVENT_BYTES = 2048, /* names are at most 63 bytes, and each byte at most 6 once escaped */
};

/* Perfetto wants each thread's number to be its own, and takes process 0 for the kernel's. */
struct place {
    FILE *stream;
    json_int_t process, thread;
};

static json_int_t thread_number(const weir_resources *resources, int rank, int track)
{
    return resources->ranks + 1 + (json_int_t)rank * (WEIR_TRACK_WORKERS + resources->threads) +
           track;
}

static json_t *text_value(const char *text)
{
    char *valid = weir_valid_text(text);
    json_t *value = json_string(valid);
    free(valid);
    return value;
}

/* Takes over the event. */
static void print_event(FILE *stream, json_t *event)
{
    char text[EVENT_BYTES];
    fwrite(text, 1, json_dumpb(event, text, sizeof text, JSON_FLAGS), stream);
    fputs(",\n", stream);
    json_decref(event);
}

static void print_label(struct place place, const char *what, const char *key, json_t *value)
{
    print_event(place.stream, json_pack("{ss ss sI sI s{so}}", "ph", "M", "name", what, "pid",
                                        place.process, "tid", place.thread, "args", key, value));
}

/* Whole nanoseconds, so that a span which ends where the next starts does so in the viewer too. */
static double nanoseconds(double seconds)
{
    return round(1e9 * seconds);
}

static json_t *span_arguments(int number, const weir_span *span)
{
    json_t *arguments = json_object();
    if (weir_track_has_filters(number))
        json_object_set_new(arguments, "block", json_integer(span->amount));
    else if (span->amount > 0)
        json_object_set_new(arguments, "bytes", json_integer(span->amount));
    if (span->count > 1) {
        json_object_set_new(arguments, "merged", json_integer(span->count));
        json_object_set_new(arguments, "busy_us", json_real(nanoseconds(span->busy) / 1e3));
    }
    return arguments;
}

static void print_spans(struct place place, int number, const weir_track *track)
{
    json_t *names = json_array();
    for (int64_t tally = 0; tally < track->tally_count; tally++)
        json_array_append_new(names, text_value(track->tallies[tally].name));
    for (const weir_span *span = track->spans; span < track->spans + track->span_count; span++) {
        double start = nanoseconds(span->start);
        print_event(place.stream, json_pack("{ss sO sI sI sf sf so}", "ph", "X", "name",
                                            json_array_get(names, (size_t)span->tally), "pid",
                                            place.process, "tid", place.thread, "ts", start / 1e3,
                                            "dur", (nanoseconds(span->end) - start) / 1e3, "args",
                                            span_arguments(number, span)));
    }
    json_decref(names);
}

static void print_level(struct place place, int number, const char *key, double time, int64_t bytes)
{
    print_event(place.stream, json_pack("{ss ss sI sf s{sI}}", "ph", "C", "name",
                                        watch_track_name(number), "pid", place.process, "ts",
                                        nanoseconds(time) / 1e3, "args", key, (json_int_t)bytes));
}

static void print_levels(struct place place, int number, const weir_track *track, int64_t budget)
{
    if (budget == 0 || track->span_count == 0)
        return;
    print_level(place, number, "budget", 0, budget);
    for (const weir_span *span = track->spans; span < track->spans + track->span_count; span++)
        if (span == track->spans || span->amount != span[-1].amount)
            print_level(place, number, "in use", span->start, span->amount);
    print_level(place, number, "budget", track->spans[track->span_count - 1].end, budget);
}

static void print_thread(struct place place, int number, const weir_track *track)
{
    const char *name = watch_track_name(number);
    print_label(place, "thread_name", "name",
                number < WEIR_TRACK_WORKERS
                    ? json_string(name)
                    : json_sprintf("%s %d", name, number - WEIR_TRACK_WORKERS));
    print_label(place, "thread_sort_index", "sort_index", json_integer(number));
    print_spans(place, number, track);
}

void watch_trace_rank(FILE *stream, const weir_resources *resources, const weir_record *record)
{
    if (record->rank == 0)
        fputs("{\"traceEvents\":[\n", stream);
    struct place place = {stream, record->rank + 1, record->rank + 1};
    char *name = weir_format("rank %d (%s)", record->rank, record->host);
    print_label(place, "process_name", "name", text_value(name));
    print_label(place, "process_sort_index", "sort_index", json_integer(record->rank));
    free(name);
    for (int number = 0; number < record->track_count; number++) {
        const weir_track *track = &record->tracks[number];
        place.thread = thread_number(resources, record->rank, number);
        if (weir_track_is_level(number))
            print_levels(place, number, track, watch_track_budget(resources, number));
        else if (track->span_count > 0 || number >= WEIR_TRACK_WORKERS)
            print_thread(place, number, track);
    }
}

void watch_trace_end(FILE *stream, const weir_resources *resources, const char *title,
                     const weir_recording *job)
{
    json_t *about = json_pack("{so ss so*}", "title", text_value(title), "weir", WEIR_VERSION,
                              "failure", job->failure ? text_value(job->failure) : NULL);
    json_t *last =
        json_pack("{ss ss si sI sf sO}", "ph", "i", "name", job->failure ? "failed" : "done", "pid",
                  1, "tid", thread_number(resources, 0, WEIR_TRACK_DRIVER), "ts",
                  nanoseconds(job->seconds) / 1e3, "args", about);
    json_dumpf(last, stream, JSON_FLAGS);
    fputs("\n],\"otherData\":", stream);
    json_dumpf(about, stream, JSON_FLAGS);
    fputs("}\n", stream);
    json_decref(last);
    json_decref(about);
}
