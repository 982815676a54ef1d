/* A filter's transparent copies: the rank of each, and which tasks it gets. */
#include "runtime/graph.h"

#include <limits.h>
#include <stdlib.h>

int node_copy_home(const struct node *node, int64_t copy)
{
    int place = (int)(copy % node->rank_count);
    return node->ranks ? node->ranks[place] : place;
}

int64_t node_copy(const struct node *node, int64_t task)
{
    if (routing_regroups(node->routing))
        return node->regrouping.tasks[task - node->regrouping.first_task].partition;
    if (node->is_source || node->routing == WEIR_BY_ROUND_ROBIN || node->copies == 1)
        return task % node->copies;

    /* One of the copies on the task's rank. */
    int place = layout_home(node->tasks, task);
    for (int r = 0; node->ranks && r < node->rank_count; r++)
        if (node->ranks[r] == layout_home(node->tasks, task))
            place = r;
    int64_t on_each = node->copies / node->rank_count;
    return place + node->rank_count * (task / node->rank_count % on_each);
}

static weir_layout *deal_to_copies(const struct node *node, int64_t blocks, int64_t rows)
{
    int64_t period = node->copies % node->rank_count == 0 ? node->rank_count : node->copies;
    int *homes = weir_allocate(period, sizeof *homes);
    for (int64_t copy = 0; copy < period; copy++)
        homes[copy] = node_copy_home(node, copy);
    weir_layout *layout = layout_cycle(blocks, rows, homes, period);
    free(homes);
    return layout;
}

weir_layout *node_copies_layout(const struct node *node, int64_t rows)
{
    return deal_to_copies(node, node->copies, rows);
}

weir_layout *node_open_layout(const struct node *node, int64_t most_rows)
{
    int64_t lowest = INT_MAX;
    int64_t highest = 0;
    for (int64_t copy = 0; copy < weir_min(node->copies, node->rank_count); copy++) {
        lowest = weir_min(lowest, node_copy_home(node, copy));
        highest = weir_max(highest, node_copy_home(node, copy));
    }
    return layout_open(most_rows, (int)lowest, (int)highest);
}

static bool stays_where_it_is(const struct node *node)
{
    if (node->routing == WEIR_BY_LOCALITY && !node->ranks && !node->has_state)
        return true;
    bool has_one_rank = node->copies == 1 || node->rank_count == 1;
    return has_one_rank && node->tasks->lowest_home == node_copy_home(node, 0) &&
           node->tasks->highest_home == node_copy_home(node, 0);
}

void node_deal(struct node *node)
{
    weir_layout *cut = node->tasks;
    if (routing_regroups(node->routing) || (cut && stays_where_it_is(node)))
        return;
    node->grows_tasks =
        !cut || cut->open || (node->routing == WEIR_BY_DEMAND && node->rank_count > 1);
    if (node->grows_tasks) {
        node->tasks = node_open_layout(node, cut ? cut->most_rows : 1);
        node->follows = cut;
        return;
    }
    weir_layout *homes = deal_to_copies(node, cut->blocks, 1);
    node->tasks = layout_combine(cut, homes);
    weir_layout_release(homes);
    weir_layout_release(cut);
}

/* Puts the rows of the groups in the order of their partitions, and returns where each one ends. */
static int64_t *sort_groups(struct node *node, const struct group *groups, int64_t count)
{
    int64_t *ends = weir_allocate(node->copies + 1, sizeof *ends);
    for (int64_t g = 0; g < count; g++)
        ends[groups[g].partition + 1]++;
    for (int64_t partition = 1; partition < node->copies; partition++)
        ends[partition] += ends[partition - 1];
    weir_region *regions = weir_allocate(count, sizeof *regions);
    for (int64_t g = 0; g < count; g++)
        regions[ends[groups[g].partition]++] = (weir_region){groups[g].first_row, groups[g].rows};
    node->regrouping.regions = regions;
    node->regrouping.region_count = count;
    return ends;
}

/* Adds a task with the regions from `first` on that fit `most_rows`, and returns where they end. */
static int64_t add_task(struct node *node, struct regrouped_task task, int64_t most_rows)
{
    struct regrouping *batch = &node->regrouping;
    int64_t end = task.first_region;
    int64_t rows = 0;
    while (end < task.end_region && batch->regions[end].rows <= most_rows - rows)
        rows += batch->regions[end++].rows;
    task.end_region = end;
    int64_t count = node->tasks->blocks - batch->first_task;
    *WEIR_APPEND(batch->tasks, count) = task;
    layout_append(node->tasks, rows, node_copy_home(node, task.partition));
    return end;
}

void node_regroup(const weir_graph *graph, struct node *node)
{
    const struct graph_stream *stream = &graph->streams[node->streams[0]];
    const struct directory *directory = &stream->handle->directory;
    struct regrouping *batch = &node->regrouping;
    int64_t skipped = batch->groups_taken - directory->first;
    int64_t count = directory->count - skipped;
    free(batch->tasks);
    free(batch->regions);
    *batch = (struct regrouping){
        .groups_taken = directory->first + directory->count,
        .first_task = node->tasks->blocks,
        .first_row =
            count > 0 ? directory->groups[skipped].first_row : stream->description.layout->rows,
        .end_row = stream->description.layout->rows,
    };
    int64_t *ends = sort_groups(node, count > 0 ? directory->groups + skipped : NULL, count);

    int64_t *nexts = weir_allocate(node->copies, sizeof *nexts);
    for (int64_t partition = 1; partition < node->copies; partition++)
        nexts[partition] = ends[partition - 1];
    /* A few partitions at a time take turns: enough that no task waits for the state of the one
     * before it, and so few that their states stay in memory until they are through. */
    int64_t few = 2L * node->rank_count * weir_session_resources(graph->session)->threads;
    bool whole = node->routing == WEIR_BY_PARTITION;
    int64_t most_rows = whole ? INT64_MAX : stream->description.layout->most_rows;
    for (int64_t first = 0; first < node->copies; first += few) {
        for (bool more = true; more;) {
            more = false;
            for (int64_t p = first; p < weir_min(first + few, node->copies); p++) {
                if (whole || nexts[p] < ends[p])
                    nexts[p] =
                        add_task(node, (struct regrouped_task){p, nexts[p], ends[p]}, most_rows);
                more |= nexts[p] < ends[p];
            }
        }
    }
    free(nexts);
    free(ends);
}
