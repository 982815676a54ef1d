/* What one rank did, and when: tracks of spans, as traces and reports are drawn from.
 * <weir/recording.h> makes and collects records. */
#ifndef WEIR_RECORD_H
#define WEIR_RECORD_H

#include <weir/support.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The tracks of a rank, in order. */
typedef enum weir_track_number {
    WEIR_TRACK_PHASE,  /* as drivers name them with weir_progress_set */
    WEIR_TRACK_DRIVER, /* the names below; in the gaps, the driver runs its own code */
    WEIR_TRACK_READ,   /* at least one read of a file is under way */
    WEIR_TRACK_WRITE,  /* a write or a sync is */
    WEIR_TRACK_SPILL,  /* a transfer to or from scratch is */
    WEIR_TRACK_SEND,   /* a piece is on its way to another rank */
    WEIR_TRACK_WAIT,   /* another rank owes this one data, or its vote */
    WEIR_TRACK_GPU,    /* kernels, by the device's clock */
    WEIR_TRACK_GPU_COPY,
    WEIR_TRACK_MEMORY, /* levels: a span's amount is the most of the budget in use during it */
    WEIR_TRACK_GPU_MEMORY,
    WEIR_TRACK_WORKERS, /* one for each worker, from here on */
} weir_track_number;

#define WEIR_SPAN_STARTING "starting"
#define WEIR_SPAN_STARTING_GPU "starting the GPU"
#define WEIR_SPAN_PLANNING "planning"
#define WEIR_SPAN_RUNNING "running a graph"

/* One event or, on a track that ran out of room, several short ones in a row. Then `tally` is
 * the one that took most of the time. */
typedef struct weir_span {
    double start, end; /* seconds since the job's start, by rank 0's clock */
    double busy;       /* the seconds of that which the events took */
    int64_t amount;    /* for a filter, its (first) block; otherwise bytes */
    int32_t count;     /* of events */
    int32_t tally;
} weir_span;

/* The totals of all events of one name on a track, which are exact however they were merged. */
typedef struct weir_tally {
    char name[64];
    int64_t count;
    int64_t bytes;
    double seconds;
    double longest;
    double file_seconds; /* of a filter's seconds, those spent reading and writing files */
} weir_tally;

typedef struct weir_track {
    weir_span *spans; /* in order, and none overlaps another */
    int64_t span_count;
    weir_tally *tallies;
    int64_t tally_count;
    double grain; /* merged spans are at most this long; 0 if there are none */
} weir_track;

typedef struct weir_record {
    int rank;
    char host[64];
    double starved_seconds; /* that its workers, added up, were ready to run but had no core */
    weir_track *tracks;
    int track_count;
} weir_record;

static inline bool weir_track_is_level(int track)
{
    return track == WEIR_TRACK_MEMORY || track == WEIR_TRACK_GPU_MEMORY;
}

static inline bool weir_track_has_filters(int track)
{
    return track == WEIR_TRACK_GPU || track >= WEIR_TRACK_WORKERS;
}

#ifdef __cplusplus
}
#endif

#endif
