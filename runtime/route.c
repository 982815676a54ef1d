/* Which rows each task touches, and from that, the rank where it runs. */
#include "runtime/graph.h"
#include "runtime/suspect.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct question {
    weir_route route; /* first, so that weir_route_add finds the rest */
    const weir_description *description;
    struct region_list *regions;
    int64_t first_region;
    bool outside;
};

void weir_route_add(weir_route *route, weir_region region)
{
    struct question *question = (struct question *)route;
    struct region_list *regions = question->regions;
    if (region.rows == 0)
        return;
    if (!description_contains(question->description, region)) {
        question->outside = true;
        return;
    }
    if (regions->count > question->first_region) {
        weir_region *last = &regions->items[regions->count - 1];
        if (last->first_row + last->rows == region.first_row) {
            last->rows += region.rows;
            return;
        }
    }
    *WEIR_APPEND(regions->items, regions->count) = region;
}

weir_status node_regions(const weir_graph *graph, const struct node *node, int connection,
                         int64_t task, struct region_list *regions)
{
    const weir_port *port = node_port(node, connection);
    const weir_description *description = &graph->streams[node->streams[connection]].description;
    int stream = connection < node->input_count ? connection : connection - node->input_count;
    struct question question = {
        {node->params, task, port, stream}, description, regions, regions->count};

    const weir_layout *layout = description->layout;
    if (node_regroups(node, connection)) {
        const struct regrouping *batch = &node->regrouping;
        const struct regrouped_task *own = &batch->tasks[task - batch->first_task];
        for (int64_t r = own->first_region; r < own->end_region; r++)
            weir_route_add(&question.route, batch->regions[r]);
    } else if (port->access == WEIR_REGIONS || port->access == WEIR_ACCUMULATE) {
        suspect = (struct suspect){node->filter, node->name, "routing block", task,
                                   weir_session_resources(graph->session)->rank};
        node->filter->route(&question.route);
        suspect.filter = NULL;
    } else if (port->access == WEIR_BROADCAST || port->access == WEIR_REDUCE) {
        weir_route_add(&question.route, (weir_region){0, layout->rows});
    } else if (port->access == WEIR_BLOCK) {
        weir_route_add(&question.route, weir_layout_block(layout, task));
    } else {
        int64_t halo = port->access == WEIR_HALO ? node->halo : 0;
        weir_route_add(&question.route,
                       region_widen(weir_layout_block(node->tasks, task), halo, layout->rows));
    }
    if (question.outside)
        return weir_fail(WEIR_BAD_INPUT,
                         "task %" PRId64 " routes port '%s' outside its %" PRId64 " rows", task,
                         port->name, layout->rows);
    return WEIR_OK;
}

static void weigh_region(const struct graph_stream *stream, weir_region rest, int64_t *bytes)
{
    const weir_layout *layout = stream->description.layout;
    while (rest.rows > 0) {
        weir_region part;
        int home = layout_home(layout, layout_take(layout, &rest, &part));
        if (home != HOME_EVERYWHERE)
            bytes[home] += part.rows * stream->row_bytes;
    }
}

/* Adds up, for each rank, the bytes that it holds of a task's inputs. Broadcast inputs are left
 * out: they travel to a rank once, however many tasks run there. */
static weir_status weigh_task(const weir_graph *graph, const struct node *node, int64_t task,
                              int64_t *bytes)
{
    struct region_list regions = {0};
    weir_status status = WEIR_OK;
    for (int input = 0; input < node->input_count && status == WEIR_OK; input++) {
        if (node_port(node, input)->access == WEIR_BROADCAST ||
            node_layout(graph, node, input)->open)
            continue;
        regions.count = 0;
        status = node_regions(graph, node, input, task, &regions);
        for (int64_t r = 0; r < regions.count; r++)
            weigh_region(&graph->streams[node->streams[input]], regions.items[r], bytes);
    }
    free(regions.items);
    return status;
}

weir_status node_place(const weir_graph *graph, struct node *node, int64_t count)
{
    weir_layout *cut = node->tasks;
    int ranks = weir_session_resources(graph->session)->ranks;
    if (!cut && (node->input_count == 0 || ranks == 1)) {
        node->tasks = weir_layout_dealt(count, 1, ranks);
        return WEIR_OK;
    }
    int64_t *rows = weir_allocate(count, sizeof *rows);
    int *homes = weir_allocate(count, sizeof *homes);
    int64_t *bytes = weir_allocate(ranks, sizeof *bytes);
    int64_t *load = weir_allocate(ranks, sizeof *load);
    weir_status status = WEIR_OK;

    for (int64_t task = 0; task < count && status == WEIR_OK; task++) {
        memset(bytes, 0, (size_t)ranks * sizeof *bytes);
        if (ranks > 1)
            status = weigh_task(graph, node, task, bytes);
        int best = 0;
        for (int rank = 1; rank < ranks; rank++)
            if (bytes[rank] > bytes[best] ||
                (bytes[rank] == bytes[best] && load[rank] < load[best]))
                best = rank;
        homes[task] = best;
        load[best]++;
        rows[task] = cut ? weir_layout_block(cut, task).rows : 1;
    }
    node->tasks = weir_layout_create(count, rows, homes);
    weir_layout_release(cut);
    free(rows);
    free(homes);
    free(bytes);
    free(load);
    return status;
}
