/* Walks all of a rank's tracks together. Between two edges of spans nothing changes, and the idle
 * workers are put down to the first thing under way that they could be waiting for. */
#include "filters/io/watch/account.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct cursor {
    const weir_span *span, *end; /* the first that is not over */
    double density;              /* now */
    double *serial;              /* of a worker: seconds for each tally */
};

struct walk {
    const weir_record *record;
    struct cursor *cursors;
    int workers;
    watch_rank *rank;
};

int watch_accounts_filter(watch_accounts *accounts, const char *name)
{
    for (int filter = 0; filter < accounts->filter_count; filter++)
        if (strcmp(accounts->filters[filter].name, name) == 0)
            return filter;
    watch_filter *added = WEIR_APPEND(accounts->filters, accounts->filter_count);
    memcpy(added->name, name, strnlen(name, sizeof added->name - 1));
    return accounts->filter_count - 1;
}

/* Moves the cursors to `now`, and returns the next edge. */
static double step(struct walk *walk, double now, double end)
{
    for (int number = WEIR_TRACK_DRIVER; number < walk->record->track_count; number++) {
        struct cursor *cursor = &walk->cursors[number];
        while (cursor->span < cursor->end && cursor->span->end <= now)
            cursor->span++;
        cursor->density = 0;
        if (cursor->span == cursor->end || weir_track_is_level(number))
            continue;
        bool is_on = cursor->span->start <= now;
        cursor->density = is_on ? watch_span_density(cursor->span) : 0;
        end = fmin(end, is_on ? cursor->span->end : cursor->span->start);
    }
    return end;
}

static watch_cause driver_cause(const struct walk *walk)
{
    const struct cursor *cursor = &walk->cursors[WEIR_TRACK_DRIVER];
    const weir_track *track = &walk->record->tracks[WEIR_TRACK_DRIVER];
    if (cursor->span == track->spans)
        return WATCH_STARTING;
    if (cursor->density == 0)
        return WATCH_DRIVER;
    const char *name = track->tallies[cursor->span->tally].name;
    return strcmp(name, WEIR_SPAN_RUNNING) == 0    ? WATCH_ENGINE
           : strcmp(name, WEIR_SPAN_PLANNING) == 0 ? WATCH_PLANNING
                                                   : WATCH_STARTING;
}

/* Puts up to `most` of the idle seconds down to a cause, and returns how many. */
static double blame(watch_rank *rank, watch_cause cause, double most, double *idle)
{
    double seconds = fmin(most, *idle);
    rank->seconds[cause] += seconds;
    *idle -= seconds;
    return seconds;
}

static void account_for(struct walk *walk, double length)
{
    const struct cursor *at = walk->cursors;
    watch_rank *rank = walk->rank;
    double busy_workers = 0;
    for (int worker = 0; worker < walk->workers; worker++)
        busy_workers += at[WEIR_TRACK_WORKERS + worker].density;
    double files = fmin(at[WEIR_TRACK_READ].density + at[WEIR_TRACK_WRITE].density, 1);
    rank->disk_busy += length * fmin(files + at[WEIR_TRACK_SPILL].density, 1);
    rank->link_busy += length * at[WEIR_TRACK_SEND].density;
    rank->gpu_copy_busy += length * at[WEIR_TRACK_GPU_COPY].density;

    double idle = length;
    watch_cause driver = driver_cause(walk);
    double working = blame(rank, WATCH_FILTERS, length * busy_workers / walk->workers, &idle);
    blame(rank, WATCH_STARTING, driver == WATCH_STARTING ? length : 0, &idle);
    blame(rank, WATCH_GPU, length * at[WEIR_TRACK_GPU].density, &idle);
    blame(rank, WATCH_GPU_COPIES, length * at[WEIR_TRACK_GPU_COPY].density, &idle);
    blame(rank, WATCH_SPILL, length * at[WEIR_TRACK_SPILL].density, &idle);
    blame(rank, WATCH_DISK, length * files, &idle);
    blame(rank, WATCH_LINK, length * at[WEIR_TRACK_SEND].density, &idle);
    double serial = blame(rank, WATCH_SERIAL, length * fmin(busy_workers, 1) - working, &idle);
    blame(rank, WATCH_RANKS, length * at[WEIR_TRACK_WAIT].density, &idle);
    blame(rank, WATCH_DRIVER, length * (1 - at[WEIR_TRACK_DRIVER].density), &idle);
    blame(rank, driver, length, &idle);

    for (int worker = 0; worker < walk->workers && serial > 0; worker++) {
        const struct cursor *cursor = &at[WEIR_TRACK_WORKERS + worker];
        if (cursor->density > 0)
            cursor->serial[cursor->span->tally] += serial * cursor->density / busy_workers;
    }
}

static void add_tally(watch_filter *filter, const weir_tally *tally, bool on_gpu)
{
    filter->calls += tally->count;
    filter->longest = fmax(filter->longest, tally->longest);
    *(on_gpu ? &filter->gpu_seconds : &filter->cpu_seconds) += tally->seconds;
}

static void find_leaders(watch_rank *rank, const watch_share *shares, int count)
{
    rank->most_working = rank->most_serial = rank->most_gpu = (watch_share){.filter = -1};
    for (const watch_share *share = shares; share < shares + count; share++) {
        if (share->working > rank->most_working.working)
            rank->most_working = *share;
        if (share->serial > rank->most_serial.serial)
            rank->most_serial = *share;
        if (share->gpu > rank->most_gpu.gpu)
            rank->most_gpu = *share;
    }
}

/* The time that a filter spends in reads and writes is the disk's. */
static void add_filters(watch_accounts *accounts, const struct walk *walk)
{
    watch_rank *rank = walk->rank;
    watch_share *shares = NULL;
    int share_count = 0;
    for (int number = 0; number < walk->record->track_count; number++) {
        const weir_track *track = &walk->record->tracks[number];
        for (int64_t t = 0; t < track->tally_count && weir_track_has_filters(number); t++) {
            const weir_tally *tally = &track->tallies[t];
            int filter = watch_accounts_filter(accounts, tally->name);
            while (share_count <= filter)
                WEIR_APPEND(shares, share_count);
            add_tally(&accounts->filters[filter], tally, number == WEIR_TRACK_GPU);
            rank->calls += tally->count;
            shares[filter].filter = filter;
            if (number == WEIR_TRACK_GPU) {
                shares[filter].gpu += tally->seconds;
                continue;
            }
            double in_files = tally->file_seconds / walk->workers;
            shares[filter].working += tally->seconds / walk->workers - in_files;
            shares[filter].serial += walk->cursors[number].serial[t];
            blame(rank, WATCH_DISK, in_files, &rank->seconds[WATCH_FILTERS]);
        }
    }
    find_leaders(rank, shares, share_count);
    free(shares);
}

void watch_accounts_add(watch_accounts *accounts, const weir_record *record, double seconds)
{
    struct walk walk = {record, weir_allocate(record->track_count, sizeof *walk.cursors),
                        record->track_count - WEIR_TRACK_WORKERS,
                        WEIR_APPEND(accounts->ranks, accounts->rank_count)};
    memcpy(walk.rank->host, record->host, sizeof record->host);
    walk.rank->starved = fmin(record->starved_seconds / walk.workers, seconds);
    for (int number = 0; number < record->track_count; number++) {
        const weir_track *track = &record->tracks[number];
        walk.cursors[number] = (struct cursor){
            .span = track->spans,
            .end = track->span_count > 0 ? track->spans + track->span_count : track->spans,
            .serial = weir_allocate(track->tally_count, sizeof(double)),
        };
        for (int64_t span = 0; number == WEIR_TRACK_MEMORY && span < track->span_count; span++)
            walk.rank->peak_bytes = weir_max(walk.rank->peak_bytes, track->spans[span].amount);
        if (!weir_track_is_level(number))
            accounts->grain = fmax(accounts->grain, track->grain);
    }
    for (double now = 0; now < seconds;) {
        double edge = step(&walk, now, seconds);
        account_for(&walk, edge - now);
        now = edge;
    }
    add_filters(accounts, &walk);
    if (watch_rank_waits(walk.rank) < watch_rank_waits(&accounts->ranks[accounts->slowest]))
        accounts->slowest = record->rank;
    for (int number = 0; number < record->track_count; number++)
        free(walk.cursors[number].serial);
    free(walk.cursors);
}

void watch_accounts_clear(watch_accounts *accounts)
{
    free(accounts->filters);
    free(accounts->ranks);
    *accounts = (watch_accounts){0};
}
