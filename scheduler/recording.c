/* Starts and ends the recording of a session. Records reach rank 0 one at a time, already on its
 * clock, so it needs no more memory for them than any other rank. */
#include "dataservice/device_timer.h"
#include "dataservice/protocol.h"
#include "runtime/transport.h"
#include "scheduler/scheduler.h"

#include <weir/recording.h>

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    BUDGET_SHARE = 64,
    FREE_BYTES = 4 << 20,
    MOST_BYTES = 32 << 20,
    MOST_JOB_BYTES = 128 << 20, /* beyond this, a trace is too large for Perfetto */
    CLOCK_ROUNDS = 16,
    RECORD_TAG = 0, /* between an agreement and the next collective call, every tag is free */
    NAP_MICROSECONDS = 50,
};

static int64_t nanoseconds_now(void)
{
    return (int64_t)(1e9 * weir_now());
}

/* No rank leaves a reduction before all have entered it, which bounds the offset from both sides.
 * Ranks on one node share a clock, so no offset is preferred where it fits. */
static struct clock_offset compare_clocks(weir_session *session)
{
    int64_t least = INT64_MIN / 4;
    int64_t most = INT64_MAX / 4;
    for (int round = 0; round < CLOCK_ROUNDS; round++) {
        int64_t own[2] = {nanoseconds_now(), 0};
        transport_reduce(session->transport, TRANSPORT_SUM, &own[1], 1);
        own[1] = nanoseconds_now();
        int64_t first_rank[2] = {own[0], own[1]};
        transport_broadcast(session->transport, 0, first_rank, sizeof first_rank);
        least = weir_max(least, first_rank[0] - own[1]);
        most = weir_min(most, first_rank[1] - own[0]);
    }
    double offset = least <= 0 && most >= 0 ? 0 : 0.5e-9 * (double)(least + most);
    return (struct clock_offset){weir_now(), offset};
}

static int64_t record_bytes(const weir_resources *resources)
{
    int64_t bytes = weir_min(resources->memory / BUDGET_SHARE, MOST_JOB_BYTES / resources->ranks);
    return weir_clamp(bytes, FREE_BYTES, MOST_BYTES);
}

weir_status weir_recording_start(weir_session *session)
{
    struct scheduler *scheduler = session->scheduler;
    struct data_service *data = session->data;
    int64_t bytes = record_bytes(&session->resources);
    if (data->recorder)
        return weir_fail(WEIR_BAD_INPUT, "this session is being recorded already");
    weir_status status =
        weir_agree(session, weir_budget_charge(session, bytes - FREE_BYTES, "a trace or report"));
    if (status != WEIR_OK)
        return status;

    scheduler->first_clock = compare_clocks(session);
    scheduler->traces = true;
    data->recorder = recorder_create(session->resources.threads, bytes);
    recorder_add(data->recorder, WEIR_TRACK_DRIVER,
                 (struct event){WEIR_SPAN_STARTING, scheduler->launched_at, scheduler->ready_at});
    for (enum tier tier = 0; tier < TIERS; tier++)
        data_use(data, tier, 0);
    if (data->device)
        device_timer_start(data->device, data->recorder);
    return WEIR_OK;
}

/* Clocks drift, so the offset is taken to change evenly between its two measurements. */
static double job_time(const struct clock_offset clocks[2], double origin, double time)
{
    double share = (time - clocks[0].time) / (clocks[1].time - clocks[0].time);
    share = fmin(fmax(share, 0), 1);
    return fmax(time + clocks[0].offset + share * (clocks[1].offset - clocks[0].offset) - origin,
                0);
}

/* Also sets the job's length. */
static weir_record take_record(weir_session *session, weir_recording *job)
{
    struct scheduler *scheduler = session->scheduler;
    struct data_service *data = session->data;
    device_timer_stop(data->device);
    weir_record record = recorder_take(data->recorder);
    recorder_destroy(data->recorder);
    data->recorder = NULL;
    scheduler->traces = false;
    record.rank = session->resources.rank;
    gethostname(record.host, sizeof record.host - 1);

    double ended_at = weir_now();
    struct clock_offset clocks[2] = {scheduler->first_clock, compare_clocks(session)};
    int64_t bounds[] = {(int64_t)(-1e9 * (scheduler->launched_at + clocks[0].offset)),
                        (int64_t)(1e9 * (ended_at + clocks[1].offset))};
    transport_reduce(session->transport, TRANSPORT_MAXIMUM, bounds, 2);
    double origin = -1e-9 * (double)bounds[0];
    job->seconds = 1e-9 * (double)(bounds[0] + bounds[1]);
    for (weir_track *track = record.tracks; track < record.tracks + record.track_count; track++) {
        for (weir_span *span = track->spans; span < track->spans + track->span_count; span++) {
            span->start = fmin(job_time(clocks, origin, span->start), job->seconds);
            span->end = fmin(job_time(clocks, origin, span->end), job->seconds);
        }
    }
    return record;
}

/* Sends bytes to rank 0, or there receives them from `rank`. */
static void pass(weir_session *session, int rank, void *data, int64_t bytes)
{
    if (session->resources.rank == 0)
        transport_receive(session->transport, (struct message){rank, RECORD_TAG, data, bytes});
    else
        transport_deliver(session->transport, (struct message){0, RECORD_TAG, data, bytes});
    while (!transport_poll(session->transport))
        usleep(NAP_MICROSECONDS);
}

static void pass_record(weir_session *session, weir_record *record)
{
    pass(session, record->rank, record->host, sizeof record->host);
    pass(session, record->rank, &record->starved_seconds, sizeof record->starved_seconds);
    pass(session, record->rank, record->tracks,
         record->track_count * (int64_t)sizeof *record->tracks);
    for (weir_track *track = record->tracks; track < record->tracks + record->track_count;
         track++) {
        if (session->resources.rank == 0) {
            track->spans = weir_allocate(track->span_count, sizeof *track->spans);
            track->tallies = weir_allocate(track->tally_count, sizeof *track->tallies);
        }
        if (track->span_count == 0)
            continue;
        pass(session, record->rank, track->spans, track->span_count * (int64_t)sizeof(weir_span));
        pass(session, record->rank, track->tallies,
             track->tally_count * (int64_t)sizeof(weir_tally));
    }
}

static void read_records(weir_session *session, weir_recording *job, weir_recording_reader reader)
{
    weir_record record = take_record(session, job);
    int track_count = record.track_count;
    if (record.rank == 0)
        reader.read(reader.context, job, &record);
    else
        pass_record(session, &record);
    record_clear(&record);
    for (int rank = 1; session->resources.rank == 0 && rank < session->resources.ranks; rank++) {
        record = (weir_record){.rank = rank,
                               .tracks = weir_allocate(track_count, sizeof *record.tracks),
                               .track_count = track_count};
        pass_record(session, &record);
        reader.read(reader.context, job, &record);
        record_clear(&record);
    }
    /* A rank that went on at once could have its next message taken for a record. */
    transport_reduce(session->transport, TRANSPORT_SUM, &(int64_t){0}, 1);
}

weir_status weir_recording_finish(weir_session *session, weir_status status,
                                  weir_recording_reader reader)
{
    struct data_service *data = session->data;
    if (!data->recorder)
        return weir_fail(WEIR_BAD_INPUT, "this session is not being recorded");
    if (status == WEIR_OK && data->device)
        status = data->device->finish(data->device);
    status = weir_agree(session, status);
    char *failure = status == WEIR_OK ? NULL : weir_format("%s", weir_error_message());
    protocol_settle(data->protocol, WEIR_OK, "");

    weir_recording job = {.failure = failure};
    weir_status outcome = weir_session_stats(session, &job.stats);
    if (outcome == WEIR_OK) {
        read_records(session, &job, reader);
        outcome = weir_agree(session, reader.finish(reader.context, &job));
    }
    weir_budget_refund(session, record_bytes(&session->resources) - FREE_BYTES);
    if (failure)
        protocol_settle(data->protocol, status, failure);
    free(failure);
    return status == WEIR_OK ? outcome : data_failure(data);
}
