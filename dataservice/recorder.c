/* A track that fills up merges its short spans, and from then on merges as it goes. So a run of any
 * length fits, long events stay exact, and so do the totals. */
#include "dataservice/recorder.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LEAST_SPANS = 64,
    FILTER_SHARES = 4, /* of the memory, for a track of filters; the others have one */
    LEVEL_STEPS = 128,
    MOST_TALLIES = 256,
    CACHE_LINE_BYTES = 64,
};

struct lane {
    weir_track track;
    int32_t last_tally;   /* the search for a name starts here */
    double leader_lead;   /* in the last span, by how many seconds its tally is ahead */
    struct event state;   /* the open one, if it has a name */
    pthread_mutex_t lock; /* of transfers: guards all of the lane */
    int64_t transfers;
    int64_t least_level;          /* in the open state */
    pid_t thread;                 /* of a worker, once known */
    double starved_at_start;      /* what it had waited for a core by then */
    char apart[CACHE_LINE_BYTES]; /* from the next worker's lane */
};

struct recorder {
    struct lane *lanes;
    int lane_count;
    int64_t capacity; /* of a lane that has one share */
};

static _Thread_local struct {
    int depth;
    double start, end;
    double seconds;
} file_calls;

/* How long a thread has been ready to run and had no core; 0 if Linux does not say. */
static double starved_seconds(pid_t thread)
{
    char text[96];
    snprintf(text, sizeof text, "/proc/self/task/%d/schedstat", (int)thread);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    const char *second_field = fgets(text, sizeof text, file) ? strchr(text, ' ') : NULL;
    fclose(file);
    return second_field ? 1e-9 * (double)strtoll(second_field, NULL, 10) : 0;
}

static void meet_worker(struct lane *lane)
{
    lane->thread = gettid();
    lane->starved_at_start = starved_seconds(lane->thread);
}

struct recorder *recorder_create(int workers, int64_t bytes)
{
    struct recorder *recorder = weir_allocate(1, sizeof *recorder);
    recorder->lane_count = WEIR_TRACK_WORKERS + workers;
    recorder->lanes = weir_allocate(recorder->lane_count, sizeof *recorder->lanes);
    int64_t shares = WEIR_TRACK_WORKERS + FILTER_SHARES * (workers + 1);
    recorder->capacity = weir_max(bytes / (int64_t)sizeof(weir_span) / shares, LEAST_SPANS);
    for (int lane = 0; lane < recorder->lane_count; lane++)
        pthread_mutex_init(&recorder->lanes[lane].lock, NULL);
    meet_worker(&recorder->lanes[WEIR_TRACK_WORKERS]);
    return recorder;
}

weir_record recorder_take(struct recorder *recorder)
{
    weir_record record = {.tracks = weir_allocate(recorder->lane_count, sizeof *record.tracks),
                          .track_count = recorder->lane_count};
    for (int lane = 0; lane < recorder->lane_count; lane++) {
        recorder_switch(recorder, lane, NULL);
        record.tracks[lane] = recorder->lanes[lane].track;
        recorder->lanes[lane].track = (weir_track){0};
        pid_t thread = recorder->lanes[lane].thread;
        if (thread != 0)
            record.starved_seconds +=
                fmax(starved_seconds(thread) - recorder->lanes[lane].starved_at_start, 0);
    }
    return record;
}

void record_clear(weir_record *record)
{
    for (int track = 0; track < record->track_count; track++) {
        free(record->tracks[track].spans);
        free(record->tracks[track].tallies);
    }
    free(record->tracks);
    *record = (weir_record){0};
}

void recorder_destroy(struct recorder *recorder)
{
    if (!recorder)
        return;
    weir_record record = recorder_take(recorder);
    record_clear(&record);
    for (int lane = 0; lane < recorder->lane_count; lane++)
        pthread_mutex_destroy(&recorder->lanes[lane].lock);
    free(recorder->lanes);
    free(recorder);
}

static int32_t find_tally(struct lane *lane, const char *name)
{
    weir_track *track = &lane->track;
    size_t length = sizeof track->tallies->name - 1;
    for (int64_t tried = 0; tried < track->tally_count; tried++) {
        if (strncmp(track->tallies[lane->last_tally].name, name, length) == 0)
            return lane->last_tally;
        if (++lane->last_tally == track->tally_count)
            lane->last_tally = 0;
    }
    if (track->tally_count < MOST_TALLIES) {
        weir_tally *tally = WEIR_APPEND(track->tallies, track->tally_count);
        const char *kept = track->tally_count < MOST_TALLIES ? name : "others";
        memcpy(tally->name, kept, strnlen(kept, length));
    }
    lane->last_tally = (int32_t)track->tally_count - 1;
    return lane->last_tally;
}

/* The name goes by a weighted majority vote, which needs no count for each candidate. */
static void merge(struct lane *lane, int number, weir_span *into, weir_span span)
{
    lane->leader_lead += span.tally == into->tally ? span.busy : -span.busy;
    if (lane->leader_lead < 0) {
        lane->leader_lead = -lane->leader_lead;
        into->tally = span.tally;
    }
    into->end = span.end;
    into->busy += span.busy;
    into->count = (int32_t)weir_min((int64_t)into->count + span.count, INT32_MAX);
    if (weir_track_is_level(number))
        into->amount = weir_max(into->amount, span.amount);
    else if (!weir_track_has_filters(number))
        into->amount += span.amount;
}

static void append(struct lane *lane, int number, weir_span span)
{
    weir_track *track = &lane->track;
    int64_t last = track->span_count - 1;
    if (last >= 0 && track->grain > 0 && span.end - track->spans[last].start <= track->grain) {
        merge(lane, number, &track->spans[last], span);
    } else {
        track->spans[track->span_count++] = span;
        lane->leader_lead = span.busy;
    }
}

/* Any two spans in a row then cover more than the grain, so at most half are left. */
static void coarsen(struct lane *lane, int number)
{
    weir_track *track = &lane->track;
    int64_t count = track->span_count;
    double length = track->spans[count - 1].end - track->spans[0].start;
    track->grain = fmax(4 * length / (double)count, 1e-9);
    track->span_count = 0;
    for (int64_t span = 0; span < count; span++)
        append(lane, number, track->spans[span]);
}

void recorder_add(struct recorder *recorder, int track, struct event event)
{
    if (!recorder)
        return;
    struct lane *lane = &recorder->lanes[track];
    if (track >= WEIR_TRACK_WORKERS && lane->thread == 0)
        meet_worker(lane);
    int64_t count = lane->track.span_count;
    if (count > 0)
        event.start = fmax(event.start, lane->track.spans[count - 1].end);
    event.end = fmax(event.end, event.start);
    double seconds = event.end - event.start;

    int32_t number = find_tally(lane, event.name);
    weir_tally *tally = &lane->track.tallies[number];
    tally->count++;
    tally->bytes += weir_track_has_filters(track) || weir_track_is_level(track) ? 0 : event.amount;
    tally->seconds += seconds;
    tally->longest = fmax(tally->longest, seconds);
    tally->file_seconds += fmin(event.file_seconds, seconds);

    int64_t capacity = recorder->capacity * (weir_track_has_filters(track) ? FILTER_SHARES : 1);
    if (count == 0) /* its pages take memory only as they are written */
        lane->track.spans = weir_allocate(capacity, sizeof(weir_span));
    if (count == capacity)
        coarsen(lane, track);
    append(lane, track, (weir_span){event.start, event.end, seconds, event.amount, 1, number});
}

void recorder_switch(struct recorder *recorder, int track, const char *name)
{
    if (!recorder)
        return;
    struct event *state = &recorder->lanes[track].state;
    state->end = weir_now();
    if (state->name)
        recorder_add(recorder, track, *state);
    *state = (struct event){.name = name, .start = state->end};
}

/* Tiny tasks move a level all the time, and hardly at all. That is not worth a look at the clock.
 */
void recorder_level(struct recorder *recorder, int track, int64_t level)
{
    struct lane *lane = &recorder->lanes[track];
    lane->least_level = weir_min(lane->least_level, level);
    int64_t most = weir_max(lane->state.amount, level);
    if (!lane->state.name || most - lane->least_level > most / LEVEL_STEPS) {
        recorder_switch(recorder, track, "in use");
        lane->least_level = level;
        most = level;
    }
    lane->state.amount = most;
}

void recorder_begin(struct recorder *recorder, int track)
{
    if (!recorder)
        return;
    struct lane *lane = &recorder->lanes[track];
    pthread_mutex_lock(&lane->lock);
    if (lane->transfers++ == 0)
        lane->state.start = weir_now();
    pthread_mutex_unlock(&lane->lock);
}

void recorder_end(struct recorder *recorder, int track, const char *name, int64_t bytes)
{
    if (!recorder)
        return;
    struct lane *lane = &recorder->lanes[track];
    pthread_mutex_lock(&lane->lock);
    double now = weir_now();
    recorder_add(recorder, track, (struct event){name, lane->state.start, now, bytes});
    lane->state.start = now;
    lane->transfers--;
    pthread_mutex_unlock(&lane->lock);
}

void recorder_begin_file(struct recorder *recorder, int track)
{
    if (!recorder || file_calls.depth++ > 0)
        return;
    recorder_begin(recorder, track);
    file_calls.start = weir_now();
}

void recorder_end_file(struct recorder *recorder, int track, const char *name, int64_t bytes)
{
    if (!recorder || --file_calls.depth > 0)
        return;
    file_calls.end = weir_now();
    file_calls.seconds += file_calls.end - file_calls.start;
    recorder_end(recorder, track, name, bytes);
}

double recorder_take_file_seconds(double since)
{
    double seconds = file_calls.end > since ? file_calls.seconds : 0;
    file_calls.seconds = 0;
    return seconds;
}
