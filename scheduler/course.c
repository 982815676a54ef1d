/* Sets up the bands of a course, and picks the tasks of each round. A round is made of passes over
 * the bands. Bands that stream into each other take a few tasks in each pass, so that a block is
 * read soon after it is made; any other takes all that it can. */
#include "scheduler/course.h"

#include <stdlib.h>

enum {
    STRIDE_PER_WORKER = 2,
};

static int64_t index_bytes(const weir_graph *graph, const struct band *band)
{
    const size_t block_bytes =
        sizeof(struct slot) + sizeof(struct block) + 2 * sizeof(struct map_entry);
    size_t bytes = 0;
    for (int n = band->first_node; n < band->end_node; n++) {
        const struct node *node = &graph->nodes[n];
        int64_t pieces = node->regrouping.region_count /
                         weir_max(node->tasks->blocks - node->regrouping.first_task, 1);
        bytes += sizeof(struct step) + block_bytes + (size_t)pieces * sizeof(struct piece) +
                 (size_t)node_connections(node) * sizeof(struct use);
    }
    return weir_max((int64_t)bytes, 1);
}

static void create_bands(struct course *course, const struct plan *plan)
{
    const weir_graph *graph = course->graph;
    struct band *band = NULL;
    for (int s = 0; s < plan->stage_count; s++) {
        const struct stage *stage = &plan->stages[s];
        if (s == 0 || stage->band != stage[-1].band) {
            band = WEIR_APPEND(course->bands, course->band_count);
            band->first_stage = s;
            band->first_node = stage->first_node;
            band->tasks = graph->nodes[stage->first_node].tasks;
        }
        band->end_stage = s + 1;
        band->end_node = stage->first_node + stage->node_count;
        for (int n = stage->first_node; n < band->end_node; n++)
            course->band_of[n] = course->band_count - 1;
    }
}

/* Notes the readers of each stream, and which bands should interleave. One that also waits for a
 * whole stream of the graph would not keep up with its producer, unless that comes early; only a
 * stencil is given the benefit of that doubt. */
static void link_band(struct course *course, struct band *band)
{
    const weir_graph *graph = course->graph;
    bool waits = band_is_blocked(course, band);
    for (int n = band->first_node; n < band->end_node; n++) {
        const struct node *node = &graph->nodes[n];
        for (int c = 0; c < node->input_count; c++) {
            struct course_stream *stream = &course->streams[node->streams[c]];
            *WEIR_APPEND(stream->readers, stream->reader_count) = (struct reader){n, c};
            struct band *feeder = feeding_band(course, n, c);
            if (feeder && !reads_whole(graph, node, c) &&
                (!waits || node_port(node, c)->access == WEIR_HALO ||
                 node_layout(graph, node, c)->open))
                band->interleaves = feeder->interleaves = true;
        }
    }
}

/* The ranks of a band with consecutive shares can all work at once only in lanes of their own. But
 * a state takes its tasks in order, and so does whatever reads an open stream. */
static bool can_take_lanes(const struct course *course, const struct band *band)
{
    const weir_graph *graph = course->graph;
    for (int n = band->first_node; n < band->end_node; n++) {
        const struct node *node = &graph->nodes[n];
        if (node->has_state || routing_regroups(node->routing))
            return false;
        for (int c = 0; c < node_connections(node); c++) {
            const struct course_stream *stream = &course->streams[node->streams[c]];
            for (int r = 0; c >= node->input_count && r < stream->reader_count; r++) {
                struct reader reader = stream->readers[r];
                if (reader.node >= band->end_node &&
                    band_of(course, reader.node)->lane_count == 1 &&
                    !reads_whole(graph, &graph->nodes[reader.node], reader.connection))
                    return false;
            }
            if (c < node->input_count && !reads_whole(graph, node, c) &&
                node_layout(graph, node, c)->open)
                return false;
        }
    }
    return !band->tasks->open && band->tasks->ascends;
}

static int64_t first_task_on(const weir_layout *tasks, int64_t rank)
{
    int64_t low = 0;
    for (int64_t high = tasks->blocks; low < high;) {
        int64_t middle = low + (high - low) / 2;
        if (layout_home(tasks, middle) < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A lane's first tasks would wait for the very end of the lane before, if their halo reached into
 * it. So the lane starts a little later, and those tasks go to the end of that one. */
static int64_t clear_of_halos(const struct course *course, const struct band *band, int lane,
                              int64_t start)
{
    const weir_graph *graph = course->graph;
    int64_t later = start;
    for (int n = band->first_node; n < band->end_node; n++) {
        const struct node *node = &graph->nodes[n];
        for (int c = 0; c < node_connections(node); c++) {
            weir_access access = node_port(node, c)->access;
            if (access == WEIR_ACCUMULATE)
                return start; /* a rank adds in the order of the indices */
            const struct band *feeder = c < node->input_count ? feeding_band(course, n, c) : NULL;
            if (!feeder || feeder->lane_count != band->lane_count || reads_whole(graph, node, c) ||
                course->streams[node->streams[c]].makers)
                continue;
            int64_t first = feeder->lanes[lane].start;
            int64_t row = layout_start(node_layout(graph, node, c), first) +
                          (access == WEIR_HALO ? node->halo : 0);
            if (access != WEIR_BLOCK)
                first = row > 0 ? weir_layout_find(band->tasks, row - 1) + 1 : 0;
            later = weir_max(later, first);
        }
    }
    return weir_min(later, band->tasks->blocks);
}

static void lay_lanes(struct course *course)
{
    for (int b = course->band_count - 1; b >= 0; b--) {
        struct band *band = &course->bands[b];
        bool in_one_go = course->fits && !band->interleaves;
        band->lane_count = !in_one_go && can_take_lanes(course, band)
                               ? band->tasks->highest_home - band->tasks->lowest_home + 1
                               : 1;
    }
    for (struct band *band = course->bands; band < course->bands + course->band_count; band++) {
        band->lanes = weir_allocate(band->lane_count, sizeof *band->lanes);
        for (int lane = 1; lane < band->lane_count; lane++) {
            int64_t start = first_task_on(band->tasks, band->tasks->lowest_home + lane);
            start =
                weir_max(clear_of_halos(course, band, lane, start), band->lanes[lane - 1].start);
            band->lanes[lane] = (struct lane){start, start};
        }
    }
}

static void measure_bands(struct course *course)
{
    const weir_graph *graph = course->graph;
    double bytes = 0;
    bool has_source = false;
    for (struct band *band = course->bands; band < course->bands + course->band_count; band++) {
        const struct node *first = &graph->nodes[band->first_node];
        const weir_layout *cut = first->follows ? first->follows : band->tasks;
        band->index_bytes = index_bytes(graph, band);
        for (const struct node *node = first; node < graph->nodes + band->end_node; node++)
            band->copies = weir_max(band->copies, node->filter->finish ? node->copies : 0);
        band->expected = cut->open ? WEIR_UNKNOWN : cut->blocks;
        bytes += (double)band->index_bytes * (double)(band->tasks->blocks + band->copies) /
                 (double)layout_spread(band->tasks);
        course->total += weir_max(band->expected, 0) * (band->end_node - band->first_node);
        course->is_open |= band->tasks->open;
        has_source |= first->is_source;
        if (first->is_source)
            course->ended[band->first_node] = weir_allocate(first->copies, sizeof(bool));
    }
    for (int s = 0; s < graph->stream_count; s++)
        course->is_open |= graph->streams[s].description.layout->open;
    course->fits = !course->is_open && bytes <= (double)course->limits.plan_bytes;
    course->total = has_source ? WEIR_UNKNOWN : course->total;
}

struct course *course_create(weir_graph *graph, const struct plan *plan, struct plan_limits limits)
{
    struct course *course = weir_allocate(1, sizeof *course);
    course->graph = graph;
    course->limits = limits;
    course->band_of = weir_allocate(graph->node_count, sizeof *course->band_of);
    course->streams = weir_allocate(graph->stream_count, sizeof *course->streams);
    course->ended = weir_allocate(graph->node_count, sizeof *course->ended);
    create_bands(course, plan);
    course_find_makers(course);
    measure_bands(course);
    for (int b = 0; b < course->band_count; b++)
        link_band(course, &course->bands[b]);
    lay_lanes(course);
    pressure_start(course);
    return course;
}

void course_destroy(struct course *course)
{
    if (!course)
        return;
    for (int64_t e = 0; e < course->emitted_count; e++) {
        block_release(course->emitted[e].block);
        free(course->emitted[e].groups);
    }
    for (int b = 0; b < course->band_count; b++) {
        free(course->bands[b].lanes);
        free(course->bands[b].costs);
        free(course->ended[course->bands[b].first_node]);
    }
    for (int s = 0; s < course->graph->stream_count; s++) {
        free(course->streams[s].readers);
        free(course->streams[s].needs);
        free(course->streams[s].makers);
    }
    free(course->emitted);
    free(course->ended);
    free(course->legs);
    free(course->streams);
    free(course->band_of);
    free(course->bands);
    free(course);
}

/* Those that feed the band sit out the next pass if it has left tasks whose inputs are planned, or
 * if they are far ahead of an input that is still to be emitted. */
static void hold_back_feeders(const struct course *course, const struct band *band)
{
    const weir_graph *graph = course->graph;
    bool lags = false;
    for (int l = 0; l < band->lane_count && !lags; l++) {
        int64_t cursor = band->lanes[l].cursor;
        lags = cursor < lane_end(band, l) && lane_ready(course, band, l, cursor + 1) > cursor;
    }
    for (int n = band->first_node; n < band->end_node && !band->closed; n++) {
        for (int c = 0; c < graph->nodes[n].input_count; c++) {
            struct band *feeder = feeding_band(course, n, c);
            if (!feeder || feeder->closed ||
                access_emits(graph->streams[graph->nodes[n].streams[c]].port->access))
                continue;
            feeder->sits_out |=
                lags || (course->is_open && !course->is_forced &&
                         !course->streams[graph->nodes[n].streams[c]].makers &&
                         pressure_backlog(course, (struct reader){n, c}, band_frontier(feeder)));
        }
    }
}

static int64_t tasks_for_pass(const struct course *course, const struct band *band,
                              int64_t bytes_left)
{
    const weir_resources *resources = weir_session_resources(course->graph->session);
    int64_t stride = (int64_t)STRIDE_PER_WORKER * resources->threads;
    int64_t spread = layout_spread(band->tasks);
    if (band->sits_out)
        return 0;
    if (band->interleaves)
        return weir_min(stride * spread, band->quota);
    if (course->fits)
        return band->quota;
    int64_t fitting = weir_divide_up(weir_max(bytes_left, 0), band->index_bytes) * spread;
    return weir_min(weir_max(fitting, stride * resources->ranks), band->quota);
}

static void add_leg(struct course *course, struct leg leg)
{
    struct leg *last = course->leg_count > 0 ? &course->legs[course->leg_count - 1] : NULL;
    if (last && last->band == leg.band && last->end == leg.first && last->kind == leg.kind)
        last->end = leg.end;
    else
        *WEIR_APPEND(course->legs, course->leg_count) = leg;
}

/* Finishes up to `most` copies, and closes the band after the last. Returns how many. */
static int64_t finish_band(struct course *course, struct band *band, int64_t most)
{
    int64_t count = weir_clamp(most, 0, band->copies - band->finished);
    if (count > 0)
        add_leg(course, (struct leg){band, band->finished, band->finished + count, LEG_FINISHES});
    band->finished += count;
    band->closed = band->finished == band->copies;
    if (band->closed)
        add_leg(course, (struct leg){band, .kind = LEG_MERGES});
    return count;
}

/* Moves each lane on by its share of `most` tasks, so that all end together. Returns how many. */
static int64_t advance_band(struct course *course, struct band *band, int64_t most)
{
    int64_t left = 0;
    int64_t taken = 0;
    for (int l = 0; l < band->lane_count; l++)
        left += lane_end(band, l) - band->lanes[l].cursor;
    for (int l = 0; l < band->lane_count && most > 0; l++) {
        struct lane *lane = &band->lanes[l];
        int64_t share = lane_end(band, l) - lane->cursor;
        if (most < left && share > 0)
            share = weir_max((int64_t)((double)share * (double)most / (double)left + 0.5), 1);
        int64_t end = share > 0 ? lane_ready(course, band, l, lane->cursor + share) : lane->cursor;
        if (end > lane->cursor)
            add_leg(course, (struct leg){band, lane->cursor, end});
        taken += end - lane->cursor;
        lane->cursor = end;
    }
    if (course->total == WEIR_UNKNOWN || band->expected != WEIR_UNKNOWN)
        course->planned += taken * (band->end_node - band->first_node);
    if (taken == left && !band->tasks->open)
        taken += finish_band(course, band, most - taken);
    band->taken += taken;
    band->quota = weir_max(band->quota - taken, 0);
    return taken;
}

static void make_passes(struct course *course)
{
    int64_t bytes_left = weir_divide_up(course->limits.plan_bytes, 2);
    for (bool moved = true; moved && (course->fits || bytes_left > 0);) {
        moved = false;
        course->over = true;
        for (struct band *band = course->bands; band < course->bands + course->band_count; band++) {
            if (!band->closed && !band_is_blocked(course, band)) {
                int64_t taken =
                    advance_band(course, band, tasks_for_pass(course, band, bytes_left));
                bytes_left -= weir_divide_up(taken, layout_spread(band->tasks)) * band->index_bytes;
                moved |= taken > 0 || band->closed;
                band->sits_out = false;
                hold_back_feeders(course, band);
            }
            course->over &= band->closed;
        }
    }
}

weir_status course_next_round(struct course *course)
{
    weir_status status = WEIR_OK;
    course->done = course->planned;
    if (course->is_open && course->done == course->total)
        course->total = WEIR_UNKNOWN; /* only tasks of unknown number are left */
    course->leg_count = 0;
    /* Back-pressure is a preference: when nothing else can run, streams spill. */
    for (int attempt = 0; attempt < 2 && course->leg_count == 0 && status == WEIR_OK; attempt++) {
        course->is_forced = attempt > 0;
        pressure_set_quotas(course);
        course_extend(course);
        status = course_check_lengths(course);
        for (int b = 0; b < course->band_count; b++)
            course->bands[b].index_bytes = index_bytes(course->graph, &course->bands[b]);
        if (status == WEIR_OK)
            make_passes(course);
    }
    if (status == WEIR_OK && course->leg_count == 0)
        status = weir_fail(WEIR_BAD_INPUT, "the graph waits for a stream that it does not make");
    course_find_needs(course);
    return status;
}
