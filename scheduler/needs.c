/* Which blocks a range of tasks reads. From that follows when tasks can be planned, and when blocks
 * and their records can go. */
#include "dataservice/array.h"
#include "scheduler/course.h"

#include <stdlib.h>

int64_t band_frontier(const struct band *band)
{
    int lane = 0;
    while (lane + 1 < band->lane_count && band->lanes[lane].cursor == lane_end(band, lane))
        lane++;
    return band->lanes[lane].cursor;
}

bool reads_whole(const weir_graph *graph, const struct node *node, int connection)
{
    const weir_port *source = graph->streams[node->streams[connection]].port;
    weir_access access = node_port(node, connection)->access;
    return access == WEIR_REGIONS || access == WEIR_BROADCAST ||
           (source && access_merges(source->access) && !source->finishes_in_order);
}

struct band *feeding_band(const struct course *course, int node, int connection)
{
    const weir_graph *graph = course->graph;
    int producer = graph->streams[graph->nodes[node].streams[connection]].producer;
    return producer >= 0 && band_of(course, producer) != band_of(course, node)
               ? band_of(course, producer)
               : NULL;
}

bool band_is_blocked(const struct course *course, const struct band *band)
{
    const weir_graph *graph = course->graph;
    for (int n = band->first_node; n < band->end_node; n++) {
        const struct node *node = &graph->nodes[n];
        for (int c = 0; c < node->input_count; c++) {
            const struct band *feeder = feeding_band(course, n, c);
            if (feeder && reads_whole(graph, node, c) &&
                (!feeder->closed || node_layout(graph, node, c)->open))
                return true;
        }
    }
    return false;
}

static int64_t block_of_row(const weir_layout *layout, int64_t row)
{
    return row < layout->rows ? weir_layout_find(layout, row) : layout->blocks;
}

/* The blocks that tasks read of a stream as it comes. They end at INT64_MAX if some are unknown. */
static struct interval reach(const weir_graph *graph, const struct node *node, int connection,
                             struct interval tasks)
{
    const weir_layout *layout = node_layout(graph, node, connection);
    weir_access access = node_port(node, connection)->access;
    if (access == WEIR_BLOCK)
        return tasks;
    int64_t halo = access == WEIR_HALO ? node->halo : 0;
    int64_t first_row = weir_max(layout_start(node->tasks, tasks.first) - halo, 0);
    int64_t end_row = layout_start(node->tasks, tasks.end) + halo;
    struct interval blocks = {block_of_row(layout, first_row), layout->blocks};
    if (end_row > layout->rows && layout->open)
        blocks.end = INT64_MAX;
    else if (end_row <= layout->rows)
        blocks.end = end_row > first_row ? weir_layout_find(layout, end_row - 1) + 1 : blocks.first;
    return blocks;
}

static bool is_planned(const struct band *band, struct interval tasks)
{
    for (int l = 0; l < band->lane_count; l++)
        if (weir_max(band->lanes[l].cursor, tasks.first) < weir_min(lane_end(band, l), tasks.end))
            return false;
    return true;
}

/* A block that needs a merge, or that no task adds to, is finished only when its band closes. */
static int64_t *find_makers(const weir_graph *graph, const struct node *node, int connection)
{
    const weir_layout *layout = node_layout(graph, node, connection);
    int64_t *makers = weir_allocate(layout->blocks, sizeof *makers);
    struct region_list regions = {0};
    for (int64_t task = 0; task < node->tasks->blocks; task++) {
        regions.count = 0;
        if (node_regions(graph, node, connection, task, &regions) != WEIR_OK || regions.count == 0)
            continue;
        int64_t block = weir_layout_find(layout, regions.items[0].first_row);
        bool at_home = layout_home(layout, block) == layout_home(node->tasks, task);
        makers[block] = weir_max(makers[block], at_home ? task + 1 : INT64_MAX);
    }
    for (int64_t block = 0, most = 0; block < layout->blocks; block++)
        makers[block] = most = weir_max(most, makers[block] > 0 ? makers[block] : INT64_MAX);
    free(regions.items);
    return makers;
}

void course_find_makers(struct course *course)
{
    const weir_graph *graph = course->graph;
    for (const struct node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        for (int c = node->input_count; c < node_connections(node); c++)
            if (node_port(node, c)->finishes_in_order)
                course->streams[node->streams[c]].makers = find_makers(graph, node, c);
}

static bool inputs_are_planned(const struct course *course, const struct band *band,
                               struct interval tasks)
{
    const weir_graph *graph = course->graph;
    for (int n = band->first_node; n < band->end_node; n++) {
        const struct node *node = &graph->nodes[n];
        for (int c = 0; c < node->input_count; c++) {
            const struct band *feeder = feeding_band(course, n, c);
            if (!feeder || reads_whole(graph, node, c) || node_regroups(node, c))
                continue;
            const struct graph_stream *stream = &graph->streams[node->streams[c]];
            struct interval blocks = reach(graph, node, c, tasks);
            if (blocks.end > stream->description.layout->blocks)
                return false;
            const int64_t *makers = course->streams[node->streams[c]].makers;
            if (makers && blocks.end > 0)
                blocks = (struct interval){0, makers[blocks.end - 1]};
            if (!access_emits(stream->port->access) && !is_planned(feeder, blocks))
                return false;
            if (makers && blocks.end == INT64_MAX && !feeder->closed)
                return false;
        }
    }
    return true;
}

int64_t lane_ready(const struct course *course, const struct band *band, int lane, int64_t end)
{
    int64_t first = band->lanes[lane].cursor;
    int64_t low = first;
    for (int64_t probe = end; low < end; probe = low + (end - low + 1) / 2) {
        if (inputs_are_planned(course, band, (struct interval){first, probe}))
            low = probe;
        else
            end = probe - 1;
    }
    return low;
}

int64_t reader_frontier(const struct course *course, struct reader reader)
{
    const weir_graph *graph = course->graph;
    const struct node *node = &graph->nodes[reader.node];
    const struct band *band = band_of(course, reader.node);
    const struct graph_stream *stream = &graph->streams[node->streams[reader.connection]];
    const weir_layout *layout = stream->description.layout;
    int64_t task = band_frontier(band);
    if (band->closed)
        return layout->blocks;
    if (reads_whole(graph, node, reader.connection))
        return 0;
    if (!node_regroups(node, reader.connection))
        return reach(graph, node, reader.connection, (struct interval){task, task}).first;
    return block_of_row(layout, task < node->tasks->blocks ? node->regrouping.first_row
                                                           : node->regrouping.end_row);
}

static void add_need(struct course_stream *stream, struct interval blocks)
{
    *WEIR_APPEND(stream->needs, stream->need_count) = blocks;
}

static void add_reader_needs(const struct course *course, struct course_stream *stream,
                             struct reader reader)
{
    const struct node *node = &course->graph->nodes[reader.node];
    const struct band *band = band_of(course, reader.node);
    if (band->closed)
        return;
    if (band->lane_count == 1 || reads_whole(course->graph, node, reader.connection)) {
        add_need(stream, (struct interval){reader_frontier(course, reader), INT64_MAX});
        return;
    }
    for (int l = 0; l < band->lane_count; l++) {
        struct interval tasks = {band->lanes[l].cursor, lane_end(band, l)};
        if (tasks.first < tasks.end)
            add_need(stream, reach(course->graph, node, reader.connection, tasks));
    }
}

/* Whether tasks still add to the stream's blocks, which may then be on any rank. */
static bool is_unfinished(const struct course *course, const struct graph_stream *stream)
{
    return stream->port && (stream->port == &state_port || access_merges(stream->port->access)) &&
           !band_of(course, stream->producer)->closed;
}

void course_find_needs(struct course *course)
{
    for (int s = 0; s < course->graph->stream_count; s++) {
        struct course_stream *stream = &course->streams[s];
        stream->need_count = 0;
        const struct graph_stream *source = &course->graph->streams[s];
        if (is_unfinished(course, source)) {
            bool is_state = source->port == &state_port;
            int64_t first = is_state ? band_of(course, source->producer)->finished : 0;
            add_need(stream, (struct interval){first, INT64_MAX});
        }
        for (int r = 0; r < stream->reader_count; r++)
            add_reader_needs(course, stream, stream->readers[r]);
    }
}

static bool is_held(const weir_graph *graph, int stream)
{
    return graph->streams[stream].handle->references > 1;
}

bool course_needs(const struct course *course, int stream, int64_t block)
{
    const weir_graph *graph = course->graph;
    const struct graph_stream *source = &graph->streams[stream];
    int rank = weir_session_resources(graph->session)->rank;
    if (source->port && access_merges(source->port->access) && !is_unfinished(course, source) &&
        !layout_is_local(source->description.layout, block, rank))
        return false;
    for (int n = 0; n < course->streams[stream].need_count; n++)
        if (block >= course->streams[stream].needs[n].first &&
            block < course->streams[stream].needs[n].end)
            return true;
    return is_held(graph, stream);
}

struct question {
    const struct course *course;
    int stream;
};

static bool answer(const void *context, int64_t block)
{
    const struct question *question = context;
    return course_needs(question->course, question->stream, block);
}

void course_drop_blocks(const struct course *course)
{
    const weir_graph *graph = course->graph;
    for (int s = 0; s < graph->stream_count; s++) {
        const struct graph_stream *stream = &graph->streams[s];
        bool stays_whole =
            is_held(graph, s) && !(stream->port && access_merges(stream->port->access));
        if (stream->handle->array && !stays_whole)
            table_sift(stream_blocks(stream->handle), answer, &(struct question){course, s});
    }
}

int64_t course_bytes(const struct course *course)
{
    const weir_graph *graph = course->graph;
    const size_t block_bytes = sizeof(struct block) + 4 * sizeof(struct table_entry) + LINE_BYTES;
    size_t bytes = (size_t)course->emitted_count * (sizeof(struct emitted) + block_bytes);
    for (int64_t e = 0; e < course->emitted_count; e++)
        bytes += (size_t)course->emitted[e].group_count * sizeof(struct group);
    for (const struct graph_stream *stream = graph->streams;
         stream < graph->streams + graph->stream_count; stream++) {
        const weir_stream *handle = stream->handle;
        if (handle->array && (stream->producer >= 0 || !course->fits))
            bytes += (size_t)handle->array->blocks.count * block_bytes;
        /* With the spare room of a list that grows, and the copies that a harvest makes. */
        bytes += (size_t)handle->directory.count * sizeof(struct group) *
                 (stream->description.layout->open ? 4 : 1);
        if (stream->port && access_emits(stream->port->access))
            bytes += (size_t)stream->description.layout->capacity * 2 * sizeof(int64_t);
    }
    for (const struct node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (routing_regroups(node->routing))
            bytes +=
                (size_t)node->regrouping.region_count * sizeof(weir_region) +
                (size_t)(node->tasks->capacity + node->copies) * 2 * sizeof(struct regrouped_task);
    return (int64_t)bytes;
}

static void keep_from(weir_layout *layout, int64_t block)
{
    if (layout)
        layout->needed = weir_min(layout->needed, block);
}

static void forget_groups(const struct course *course, int number)
{
    const weir_graph *graph = course->graph;
    const struct course_stream *stream = &course->streams[number];
    struct directory *directory = &graph->streams[number].handle->directory;
    int64_t first = directory->first + directory->count;
    for (int r = 0; r < stream->reader_count; r++) {
        const struct node *node = &graph->nodes[stream->readers[r].node];
        if (node_regroups(node, stream->readers[r].connection))
            first = weir_min(first, node->regrouping.groups_taken);
    }
    if (!is_held(graph, number))
        directory_forget(directory, first);
}

static void mark_needed_blocks(const struct course *course)
{
    const weir_graph *graph = course->graph;
    for (int n = 0; n < graph->node_count; n++) {
        const struct node *node = &graph->nodes[n];
        keep_from(node->tasks, band_frontier(band_of(course, n)));
        keep_from(node->follows, node->tasks->blocks);
        for (int c = 0; c < node->input_count; c++)
            keep_from(node_layout(graph, node, c), reader_frontier(course, (struct reader){n, c}));
        for (int c = node->input_count; c < node_connections(node); c++)
            if (is_held(graph, node->streams[c]))
                keep_from(node_layout(graph, node, c), 0);
    }
}

static void visit_open_layouts(const weir_graph *graph, void (*visit)(weir_layout *layout))
{
    for (int n = 0; n < graph->node_count; n++)
        if (graph->nodes[n].tasks->open)
            visit(graph->nodes[n].tasks);
    for (int s = 0; s < graph->stream_count; s++)
        if (graph->streams[s].description.layout->open)
            visit(graph->streams[s].description.layout);
}

static void mark_nothing(weir_layout *layout)
{
    layout->needed = layout->blocks;
}

static void forget_unmarked(weir_layout *layout)
{
    layout_forget(layout, layout->needed);
}

void course_forget(const struct course *course)
{
    visit_open_layouts(course->graph, mark_nothing);
    mark_needed_blocks(course);
    visit_open_layouts(course->graph, forget_unmarked);
    for (int s = 0; s < course->graph->stream_count; s++)
        forget_groups(course, s);
}
