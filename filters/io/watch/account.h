/* Accounts for every moment of every worker: it was in a filter, or idle for some cause. */
#ifndef WEIR_FILTERS_WATCH_ACCOUNT_H
#define WEIR_FILTERS_WATCH_ACCOUNT_H

#include <weir/recording.h>

typedef enum watch_cause {
    WATCH_FILTERS,
    WATCH_SERIAL, /* idle, while other workers of the rank were in filters */
    WATCH_GPU,
    WATCH_GPU_COPIES,
    WATCH_DISK,
    WATCH_SPILL,
    WATCH_LINK,
    WATCH_RANKS, /* waiting for other ranks, with nothing on the link */
    WATCH_ENGINE,
    WATCH_PLANNING,
    WATCH_DRIVER,
    WATCH_STARTING,
    WATCH_CAUSES
} watch_cause;

/* A filter over all ranks. */
typedef struct watch_filter {
    char name[sizeof((weir_tally *)0)->name];
    int64_t calls;
    double cpu_seconds, gpu_seconds;
    double longest;
} watch_filter;

/* A filter on one rank, in seconds of the rank's time. */
typedef struct watch_share {
    int filter; /* its place in the accounts, or -1 */
    double working, serial, gpu;
} watch_share;

typedef struct watch_rank {
    char host[sizeof((weir_record *)0)->host];
    double seconds[WATCH_CAUSES]; /* the mean over its workers, so they add up to the job's */
    double starved;               /* the mean that its workers waited for a core */
    double disk_busy, link_busy, gpu_copy_busy;
    int64_t calls;
    int64_t peak_bytes;
    watch_share most_working, most_serial, most_gpu;
} watch_rank;

typedef struct watch_accounts {
    watch_filter *filters;
    int filter_count;
    watch_rank *ranks;
    int rank_count;
    int slowest;  /* the rank that waited least for the others, and so set the pace */
    double grain; /* the longest that merged spans can be */
} watch_accounts;

/* Ranks come in order. */
void watch_accounts_add(watch_accounts *accounts, const weir_record *record, double seconds);
void watch_accounts_clear(watch_accounts *accounts);

/* The place of the filter with this name, which is added if need be. */
int watch_accounts_filter(watch_accounts *accounts, const char *name);

static inline double watch_rank_waits(const watch_rank *rank)
{
    return rank->seconds[WATCH_LINK] + rank->seconds[WATCH_RANKS];
}

/* The share of a span's length that its events took. */
static inline double watch_span_density(const weir_span *span)
{
    double length = span->end - span->start;
    return span->count > 1 && span->busy < length ? span->busy / length : 1;
}

#endif
