/* The course of a run: which tasks of each band go into which round. A graph of known and modest
 * size takes one round. Any other goes a window at a time, and what a round emits is read in the
 * next, so bookkeeping stays flat and a source cannot outrun its readers.
 *
 * The course is the same on all ranks. It depends only on the graph and on what they exchange after
 * each round. */
#ifndef WEIR_SCHEDULER_COURSE_H
#define WEIR_SCHEDULER_COURSE_H

#include "scheduler/plan.h"

/* Tasks from `start` up to the next lane's, of which those before `cursor` are planned. */
struct lane {
    int64_t start, cursor;
};

/* What one rank did for a band in a round. */
struct effort {
    int64_t tasks, microseconds, emitted_bytes, emitted_groups, state_bytes, ended_copies;
};

struct band {
    int first_stage, end_stage, first_node, end_node;
    weir_layout *tasks;
    struct lane *lanes; /* one for each rank if those have consecutive shares, or else one */
    int lane_count;
    int64_t index_bytes;      /* of plan, for one index */
    int64_t expected;         /* tasks, or WEIR_UNKNOWN */
    bool interleaves;         /* with another band, a few tasks at a time */
    bool sits_out;            /* the next pass, as a reader is behind */
    int64_t copies, finished; /* the most of its filters that finish, and those planned */
    bool closed;              /* all is planned, with the finishes and merges */

    int64_t pace;  /* the most tasks for each rank in a round, or 0 for any number */
    int64_t quota; /* tasks that it may still take in this round */
    int64_t taken; /* tasks that it took */
    bool stalled;  /* its readers are behind */
    bool ended;    /* a source that has no more */
    double *costs; /* by demand: seconds for a task on each of its ranks, or 0 while unknown */
};

/* Tasks of one band that come next in the order. */
struct leg {
    struct band *band;
    int64_t first, end;
    enum {
        LEG_TASKS,
        LEG_FINISHES, /* of those copies */
        LEG_MERGES,   /* the band's last */
    } kind;
};

struct interval {
    int64_t first, end;
};

struct course_stream {
    struct reader {
        int node, connection;
    } * readers;
    int reader_count;
    struct interval *needs; /* the blocks that later rounds touch */
    int need_count;

    /* If it `finishes_in_order`: how many tasks finish each block and all before it. */
    int64_t *makers;
};

/* A block that a task emitted. It joins its stream once all earlier tasks have run. */
struct emitted {
    int stream, home;
    int64_t task, sequence, rows;
    struct block *block; /* a reference; NULL on other ranks */
    struct group *groups;
    int64_t group_count;
};

struct course {
    weir_graph *graph;
    struct plan_limits limits;
    struct band *bands;
    int band_count;
    int *band_of; /* each node */
    struct course_stream *streams;
    int64_t state_bytes; /* of the rank that has most */
    bool is_open;        /* some length is found only as it runs */
    bool fits;           /* one round will do */
    bool is_forced;      /* this round ignores back-pressure */
    bool over;           /* the latest round is the last */
    struct leg *legs;
    int64_t leg_count;
    int64_t done, planned, total; /* tasks before and after the round, and in all; for progress */

    /* What this rank's tasks leave. `ended` has a flag for each copy of each source. */
    struct emitted *emitted;
    int64_t emitted_count;
    int64_t waiting_count; /* of those, the ones that all ranks know of */
    bool **ended;
};

struct course *course_create(weir_graph *graph, const struct plan *plan, struct plan_limits limits);
void course_destroy(struct course *course); /* takes NULL */

/* Lists the legs of the next round, and works out what later ones need. */
weir_status course_next_round(struct course *course);

/* Whether a later round, or the driver, needs this rank's copy of a block. */
bool course_needs(const struct course *course, int stream, int64_t block);

/* Lets go of the blocks that no later round needs. The round's run must hold its own. */
void course_drop_blocks(const struct course *course);

/* What the records of blocks between rounds take on this rank. */
int64_t course_bytes(const struct course *course);

/* Collective. After a round, tells all ranks what was emitted, and sets the next round's pace.
 * `efforts` has this rank's tasks and time for each band. */
void course_harvest(struct course *course, const struct effort *efforts, double seconds);

/* Refuses inputs of one filter that have turned out to differ in length. */
weir_status course_check_lengths(const struct course *course);

/* For the files of the course. */

static inline struct band *band_of(const struct course *course, int node)
{
    return &course->bands[course->band_of[node]];
}

static inline int64_t lane_end(const struct band *band, int lane)
{
    return lane + 1 < band->lane_count ? band->lanes[lane + 1].start : band->tasks->blocks;
}

/* The first task that is not planned. */
int64_t band_frontier(const struct band *band);

/* Whether a connection waits for all of its stream, rather than reading it as it comes. */
bool reads_whole(const weir_graph *graph, const struct node *node, int connection);

/* The band that makes an input of a node, if that is another; or NULL. */
struct band *feeding_band(const struct course *course, int node, int connection);

/* Whether the band still waits for a whole stream. */
bool band_is_blocked(const struct course *course, const struct band *band);

/* How far from its cursor towards `end` a lane's inputs are planned. */
int64_t lane_ready(const struct course *course, const struct band *band, int lane, int64_t end);

/* The first block that a reader still needs. */
int64_t reader_frontier(const struct course *course, struct reader reader);

/* Sets the `makers` of the streams that have them. */
void course_find_makers(struct course *course);

void course_find_needs(struct course *course);

/* Makes open layouts and directories forget what no later round needs. */
void course_forget(const struct course *course);

/* Adds the tasks that have become known to the bands of unknown length. */
void course_extend(struct course *course);

/* Sets the pace of the bands that need one, at the start. */
void pressure_start(struct course *course);

/* Sets each band's quota for a round. */
void pressure_set_quotas(struct course *course);

/* Whether a reader has left too much of its stream before block `end` for later. */
bool pressure_backlog(const struct course *course, struct reader reader, int64_t end);

/* Adjusts the paces after a round. Rank r's effort for band b is efforts[r][b]. */
void pressure_learn(struct course *course, const struct effort *const *efforts, double seconds);

#endif
