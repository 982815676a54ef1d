/* Back-pressure: how many tasks a band may take in a round.
 *
 * What a round emits waits in memory for the next, so a band that emits starts slowly, and speeds
 * up until a round's blocks fill a share of the budget. It stops while its readers are behind.
 * Rounds are also kept short in time, so that readers work beside a source, and demand stays up to
 * date. */
#include "scheduler/course.h"

#include <math.h>

enum {
    FIRST_PACE_PER_WORKER = 2,
    LEAST_TIMED_PACE_PER_WORKER = 8, /* with fewer, workers would idle at the end of each round */
    GROWTH = 4,
    MOST_PACE = 2048, /* the records of a longer round would not stay in cache */
    ROOM_SHARE = 4,
    GROUP_BYTES = 256, /* about what its records take, on the way to its reader */
    ENOUGH_BYTES_PER_WORKER = 32 << 20,
    MOST_BACKLOG_BLOCKS = 2 * MOST_PACE,
};

static const double round_seconds = 0.25;

static int64_t workers(const struct course *course)
{
    return weir_session_resources(course->graph->session)->threads;
}

/* Each round then reads and writes every partition's state, so it should bring as much again. */
static bool states_spill(const struct course *course)
{
    return course->state_bytes > course->limits.room / 4 * 3;
}

/* What one rank may emit in a round. */
static int64_t round_bytes(const struct course *course)
{
    if (states_spill(course))
        return 2 * course->state_bytes;
    return weir_min((course->limits.room - course->state_bytes) / ROOM_SHARE,
                    ENOUGH_BYTES_PER_WORKER * workers(course));
}

/* How many pieces of partitions a round may emit. */
static double round_groups(const struct course *course)
{
    return (double)weir_max(course->limits.room / ROOM_SHARE, PLAN_CACHE_BYTES / 4) / GROUP_BYTES;
}

static bool reads_as_it_comes(const struct course *course, struct reader reader)
{
    return !reads_whole(course->graph, &course->graph->nodes[reader.node], reader.connection) &&
           !band_is_blocked(course, band_of(course, reader.node));
}

bool pressure_backlog(const struct course *course, struct reader reader, int64_t end)
{
    const weir_graph *graph = course->graph;
    const struct graph_stream *stream =
        &graph->streams[graph->nodes[reader.node].streams[reader.connection]];
    const weir_layout *layout = stream->description.layout;
    int64_t first = weir_min(reader_frontier(course, reader), end);
    int64_t spread = layout_spread(layout);
    return reads_as_it_comes(course, reader) &&
           ((end - first) / spread > MOST_BACKLOG_BLOCKS ||
            layout_rows_of(layout, first, end).rows * stream->row_bytes / spread >
                round_bytes(course) / 2);
}

static bool has_backlog(const struct course *course, int stream)
{
    int64_t end = course->graph->streams[stream].description.layout->blocks;
    for (int r = 0; r < course->streams[stream].reader_count; r++)
        if (pressure_backlog(course, course->streams[stream].readers[r], end))
            return true;
    return false;
}

static bool has_reader(const struct course *course, int stream)
{
    for (int r = 0; r < course->streams[stream].reader_count; r++) {
        struct reader reader = course->streams[stream].readers[r];
        if (!reads_whole(course->graph, &course->graph->nodes[reader.node], reader.connection))
            return true;
    }
    return false;
}

/* Whether the test holds for any stream that the band emits. */
static bool any_emitted(const struct course *course, const struct band *band,
                        bool (*test)(const struct course *course, int stream))
{
    for (int n = band->first_node; n < band->end_node; n++) {
        const struct node *node = &course->graph->nodes[n];
        for (int c = node->input_count; c < node_connections(node); c++)
            if (access_emits(node_port(node, c)->access) && test(course, node->streams[c]))
                return true;
    }
    return false;
}

void pressure_start(struct course *course)
{
    for (struct band *band = course->bands; band < course->bands + course->band_count; band++) {
        const struct node *first = &course->graph->nodes[band->first_node];
        if (first->grows_tasks && first->routing == WEIR_BY_DEMAND)
            band->costs = weir_allocate(first->rank_count, sizeof *band->costs);
        if (first->is_source || band->costs || any_emitted(course, band, has_reader))
            band->pace = FIRST_PACE_PER_WORKER * workers(course);
    }
}

void pressure_set_quotas(struct course *course)
{
    bool back_pressure = !course->is_forced;
    for (struct band *band = course->bands; band < course->bands + course->band_count; band++) {
        band->taken = 0;
        band->sits_out &= back_pressure;
        band->quota = band->pace > 0 ? band->pace * layout_spread(band->tasks) : INT64_MAX;
        if (back_pressure && band->stalled)
            band->quota = 0;
    }
    /* A band whose blocks are planned, rather than emitted, goes no faster than its readers. */
    for (int n = course->graph->node_count - 1; n >= 0 && back_pressure; n--) {
        const struct node *node = &course->graph->nodes[n];
        for (int c = 0; c < node->input_count; c++) {
            struct band *feeder = feeding_band(course, n, c);
            if (feeder && !access_emits(course->graph->streams[node->streams[c]].port->access) &&
                band_of(course, n)->quota < feeder->quota && !band_of(course, n)->closed &&
                reads_as_it_comes(course, (struct reader){n, c}))
                feeder->quota = band_of(course, n)->quota;
        }
    }
}

static void learn_costs(const struct course *course, struct band *band,
                        const struct effort *const *efforts)
{
    const struct node *node = &course->graph->nodes[band->first_node];
    for (int place = 0; place < node->rank_count; place++) {
        const struct effort *effort = &efforts[node_copy_home(node, place)][band - course->bands];
        if (effort->tasks == 0)
            continue;
        double cost = 1e-6 * (double)(effort->microseconds + 1) / (double)effort->tasks;
        band->costs[place] = band->costs[place] > 0 ? (band->costs[place] + cost) / 2 : cost;
    }
}

static int64_t next_pace(const struct course *course, const struct band *band, struct effort most,
                         double seconds)
{
    double taken = (double)band->taken / (double)layout_spread(band->tasks);
    double pace = fmin(fmax((double)band->pace, GROWTH * taken), MOST_PACE);
    if (most.emitted_bytes > 0 && any_emitted(course, band, has_reader)) {
        pace = fmin(pace, taken * (double)round_bytes(course) / (double)most.emitted_bytes);
        pace = fmin(pace, taken * round_groups(course) / (double)(most.emitted_groups + 1));
    }
    bool sets_the_time = band->costs || band->expected != WEIR_UNKNOWN ||
                         course->graph->nodes[band->first_node].is_source;
    if (sets_the_time && seconds > 0 && !states_spill(course))
        pace = fmin(pace, fmax(taken * round_seconds / seconds,
                               (double)(LEAST_TIMED_PACE_PER_WORKER * workers(course))));
    return weir_max((int64_t)pace, 1);
}

void pressure_learn(struct course *course, const struct effort *const *efforts, double seconds)
{
    int ranks = weir_session_resources(course->graph->session)->ranks;
    for (int rank = 0; rank < ranks; rank++) {
        int64_t bytes = 0;
        for (int b = 0; b < course->band_count; b++)
            bytes += efforts[rank][b].state_bytes;
        course->state_bytes = weir_max(course->state_bytes, bytes);
    }
    for (int b = 0; b < course->band_count; b++) {
        struct band *band = &course->bands[b];
        struct effort most = {0};
        for (int rank = 0; rank < ranks; rank++) {
            most.emitted_bytes = weir_max(most.emitted_bytes, efforts[rank][b].emitted_bytes);
            most.emitted_groups += efforts[rank][b].emitted_groups; /* every rank lists them all */
        }
        if (band->costs)
            learn_costs(course, band, efforts);
        if (band->pace > 0 && band->taken > 0)
            band->pace = next_pace(course, band, most, seconds);
        band->stalled = any_emitted(course, band, has_backlog);
    }
}
