/* Gives the nodes of unknown length the tasks that have become known, and closes them at the end.
 */
#include "scheduler/course.h"

#include <stdlib.h>

enum {
    MOST_NEW_TASKS = 1 << 14 /* for each rank: about what a round can take */
};

/* How many more tasks the band could start in this round. */
static int64_t wanted_tasks(const struct band *band)
{
    int64_t most = weir_min(band->quota, MOST_NEW_TASKS * layout_spread(band->tasks));
    return most - (band->tasks->blocks - band_frontier(band));
}

static void extend_source(struct node *node, const struct band *band)
{
    weir_layout *tasks = node->tasks;
    for (int64_t wanted = band->ended ? 0 : wanted_tasks(band); wanted > 0; wanted--)
        layout_append(tasks, 1, node_copy_home(node, tasks->blocks % node->copies));
    if (band->ended)
        layout_close(tasks);
}

/* The place, among the node's ranks, of the one that would finish another task first. */
static int least_busy(const struct band *band, int ranks, const int64_t *given)
{
    double known = 0;
    for (int r = 0; r < ranks; r++)
        known =
            band->costs[r] > 0 && (known == 0 || band->costs[r] < known) ? band->costs[r] : known;
    int best = 0;
    double best_end = 0;
    for (int r = 0; r < ranks; r++) {
        double cost = band->costs[r] > 0 ? band->costs[r] : known > 0 ? known : 1;
        double end = cost * (double)(given[r] + 1);
        if (r == 0 || end < best_end) {
            best = r;
            best_end = end;
        }
    }
    return best;
}

static void extend_follower(struct node *node, const struct band *band)
{
    const weir_layout *cut = node->follows;
    weir_layout *tasks = node->tasks;
    int64_t end = weir_min(cut->blocks, tasks->blocks + wanted_tasks(band));
    int64_t *given = weir_allocate(node->rank_count, sizeof *given);
    while (tasks->blocks < end) {
        int64_t copy = tasks->blocks % node->copies;
        if (node->routing == WEIR_BY_DEMAND) {
            copy = least_busy(band, node->rank_count, given);
            given[copy]++;
        }
        layout_append(tasks, weir_layout_block(cut, tasks->blocks).rows,
                      node_copy_home(node, copy));
    }
    free(given);
    if (!cut->open && tasks->blocks == cut->blocks)
        layout_close(tasks);
}

static void extend_regrouping(const weir_graph *graph, struct node *node, const struct band *band)
{
    if (band_frontier(band) < node->tasks->blocks)
        return;
    node_regroup(graph, node);
    if (!node_layout(graph, node, 0)->open)
        layout_close(node->tasks);
}

weir_status course_check_lengths(const struct course *course)
{
    const weir_graph *graph = course->graph;
    for (int n = 0; n < graph->node_count && course->is_open; n++)
        if (node_check_lengths(graph, &graph->nodes[n]) != WEIR_OK)
            return weir_fail(WEIR_BAD_INPUT, "%s: its inputs differ in length: %s",
                             node_title(&graph->nodes[n]).text, weir_error_message());
    return WEIR_OK;
}

void course_extend(struct course *course)
{
    for (struct band *band = course->bands; band < course->bands + course->band_count; band++) {
        struct node *node = &course->graph->nodes[band->first_node];
        if (!node->grows_tasks || !node->tasks->open)
            continue;
        if (node->is_source)
            extend_source(node, band);
        else if (node->follows)
            extend_follower(node, band);
        else
            extend_regrouping(course->graph, node, band);
    }
}
