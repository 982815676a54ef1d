/* Groups a graph's nodes into fused stages, and the stages into bands. Only the slice size depends
 * on the rank's own hardware; the grouping is the same on all ranks. */
#include "scheduler/plan.h"

#include <string.h>

static bool can_fuse(const struct node *node)
{
    for (int c = 0; c < node_connections(node); c++) {
        weir_access access = node_port(node, c)->access;
        if (access == WEIR_BLOCK || access == WEIR_REGIONS || access == WEIR_ACCUMULATE)
            return false;
    }
    return node->divisible;
}

static bool by_index(weir_access access)
{
    return access == WEIR_SAME || access == WEIR_BLOCK;
}

/* Whether task i of the node needs, of the nodes from `first_node` on, only their task i. */
static bool follows_by_index(const weir_graph *graph, const struct node *node, int first_node)
{
    for (int input = 0; input < node->input_count; input++) {
        const struct graph_stream *stream = &graph->streams[node->streams[input]];
        weir_access access = node_port(node, input)->access;
        if (stream->producer >= first_node &&
            !(by_index(stream->port->access) && by_index(access) &&
              (access == WEIR_BLOCK || layout_same_cut(stream->description.layout, node->tasks))))
            return false;
    }
    return layout_equal(node->tasks, graph->nodes[first_node].tasks);
}

static int find_shared_operand(const weir_graph *graph, const struct stage *stage, int stream,
                               weir_access access)
{
    /* A regrouped input, which is operand 0, has other rows than the stream has in that place. */
    int first = node_regroups(&graph->nodes[stage->first_node], 0);
    if (access == WEIR_SAME || access == WEIR_BROADCAST)
        for (int o = first; o < stage->operand_count; o++)
            if (stage->operands[o].stream == stream && stage->operands[o].access == access)
                return o;
    return -1;
}

/* The most that a connection takes, unless its rows follow from a route. */
static int64_t most_bytes(const weir_graph *graph, const struct node *node, int connection)
{
    const weir_layout *layout = node_layout(graph, node, connection);
    weir_access access = node_port(node, connection)->access;
    int64_t rows = access_follows_rows(access) ? node->tasks->most_rows : layout->most_rows;
    if (access == WEIR_HALO)
        rows = weir_min(rows + 2 * node->halo, layout->open ? INT32_MAX : layout->rows);
    if (access == WEIR_BROADCAST || access == WEIR_REDUCE)
        rows = layout->rows * (access == WEIR_REDUCE ? 2 : 1);
    return pool_size(rows * graph->streams[node->streams[connection]].row_bytes);
}

/* The most that a node which can fuse adds to the stage's working set, on either device. */
static int64_t added_bytes(const weir_graph *graph, const struct stage *stage,
                           const struct node *node)
{
    int64_t bytes = weir_max(node->scratch_bytes, node->gpu_scratch_bytes);
    for (int c = 0; c < node_connections(node); c++) {
        if (find_shared_operand(graph, stage, node->streams[c], node_port(node, c)->access) >= 0)
            continue;
        bytes += most_bytes(graph, node, c);
    }
    return bytes;
}

static bool may_join(const weir_graph *graph, const struct stage *stage, const struct node *node)
{
    return can_fuse(&graph->nodes[stage->first_node]) && can_fuse(node) &&
           stage->node_count < MOST_FUSED_NODES && !routing_regroups(node->routing) &&
           stage->runs_on_gpu == node->runs_on_gpu &&
           (stage->grain % node->grain == 0 || node->grain % stage->grain == 0) &&
           follows_by_index(graph, node, stage->first_node);
}

static void add_node(const weir_graph *graph, struct stage *stage, int number)
{
    const struct node *node = &graph->nodes[number];
    stage->node_count++;
    stage->divisible = node->divisible;
    stage->runs_on_gpu = node->runs_on_gpu;
    stage->needs_gpu |= node->needs_gpu;
    stage->grain = weir_max(stage->grain, node->grain);
    stage->most_connections = (int)weir_max(stage->most_connections, node_connections(node));
    int64_t asked[TIERS] = {node->scratch_bytes, node->gpu_scratch_bytes};
    for (int tier = 0; tier < TIERS; tier++)
        stage->scratch_bytes[tier] =
            weir_max(stage->scratch_bytes[tier], weir_round_up(asked[tier], LINE_BYTES));

    for (int c = 0; c < node_connections(node); c++) {
        const weir_port *port = node_port(node, c);
        int operand = find_shared_operand(graph, stage, node->streams[c], port->access);
        if (operand < 0) {
            operand = stage->operand_count;
            *WEIR_APPEND(stage->operands, stage->operand_count) = (struct operand){
                node->streams[c], number, c, port->access, .writes = c >= node->input_count,
                .overwrites = -1};
        }
        *WEIR_APPEND(stage->wiring, stage->wiring_count) = operand;
    }
    stage->state = node->has_state ? stage->operand_count : -1;
    if (node->has_state)
        *WEIR_APPEND(stage->operands, stage->operand_count) =
            (struct operand){node->streams[node_connections(node)],
                             number,
                             node_connections(node),
                             state_port.access,
                             .writes = true,
                             .overwrites = -1};
}

/* The operand that an output may overwrite: it must be read nowhere else in that node, and by no
 * later node of the stage. */
static int find_overwritten(const weir_graph *graph, const struct stage *stage,
                            const struct operand *output)
{
    const char *name = operand_port(graph, output)->overwrites;
    const struct node *node = &graph->nodes[output->node];
    const int *wiring = stage->wiring;
    for (int n = stage->first_node; n < output->node; n++)
        wiring += node_connections(&graph->nodes[n]);

    int found = -1;
    for (int input = 0; name && input < node->input_count && found < 0; input++)
        if (strcmp(node_port(node, input)->name, name) == 0)
            found = wiring[input];
    int readers = 0;
    for (; wiring < stage->wiring + stage->wiring_count; wiring++)
        readers += *wiring == found;
    if (readers != 1 || stage->operands[found].writes)
        return -1;
    weir_access access = stage->operands[found].access;
    return stage->node_count == 1 || access == WEIR_SAME ? found : -1;
}

static int64_t fused_bytes(const struct stage *stage, const weir_graph *graph, int64_t rows)
{
    int64_t bytes = 0;
    for (int o = 0; o < stage->operand_count; o++)
        if (stage->operands[o].fused)
            bytes += weir_round_up(rows * graph->streams[stage->operands[o].stream].row_bytes,
                                   LINE_BYTES);
    return bytes;
}

int64_t stage_device_bytes(const struct stage *stage, const weir_graph *graph, int64_t rows)
{
    return stage->scratch_bytes[TIER_DEVICE] + fused_bytes(stage, graph, rows);
}

int64_t stage_most_bytes(const struct stage *stage, const weir_graph *graph)
{
    int64_t bytes = pool_size(stage->lane_bytes + stage->partial_bytes) + stage->emit_bytes;
    for (const struct operand *operand = stage->operands;
         operand < stage->operands + stage->operand_count; operand++)
        if (!operand->fused && !access_emits(operand->access))
            bytes += most_bytes(graph, &graph->nodes[operand->node], operand->connection);
    return bytes;
}

static void finish_stage(const weir_graph *graph, struct stage *stage, int64_t cache_bytes)
{
    int end_node = stage->first_node + stage->node_count;
    int64_t row_bytes = 0;
    int64_t staging_bytes = 0;
    for (int o = 0; o < stage->operand_count; o++) {
        struct operand *operand = &stage->operands[o];
        const struct graph_stream *stream = &graph->streams[operand->stream];
        operand->fused = stage->node_count > 1 && operand->writes && operand->access == WEIR_SAME &&
                         stream->last_reader < end_node && !graph_keeps(graph, operand->stream);
        if (operand->writes && !operand->fused)
            operand->overwrites = find_overwritten(graph, stage, operand);
        if (operand->access == WEIR_SAME || operand->access == WEIR_HALO)
            row_bytes += stream->row_bytes;
        if (operand->access == WEIR_REDUCE)
            stage->partial_bytes +=
                weir_round_up(stream->description.rows * stream->row_bytes, LINE_BYTES);
        if (access_emits(operand->access)) {
            struct emitter emitter = emitter_for(stream);
            staging_bytes += emitter_staging_bytes(&emitter);
            stage->emit_bytes +=
                pool_size(emitter.most_rows * emitter.row_bytes) + emitter_copy_bytes(&emitter);
        }
    }
    stage->slice_rows = INT64_MAX;
    if (stage->node_count > 1) {
        int64_t grains = weir_max(cache_bytes / 2 / weir_max(row_bytes, 1) / stage->grain, 1);
        int64_t most_rows = graph->nodes[stage->first_node].tasks->most_rows;
        stage->slice_rows = weir_clamp(most_rows, 1, grains * stage->grain);
    }
    stage->lane_bytes = stage->scratch_bytes[TIER_HOST] + staging_bytes +
                        fused_bytes(stage, graph, stage->slice_rows);
}

void plan_stages(struct plan *plan, const weir_graph *graph, struct plan_limits limits)
{
    struct stage *stage = NULL;
    int64_t stage_bytes = 0;
    int band = 0;
    int band_first_node = 0;
    for (int n = 0; n < graph->node_count; n++) {
        const struct node *node = &graph->nodes[n];
        bool in_band = follows_by_index(graph, node, band_first_node);
        /* Half the room, so that the next task's inputs can load while this one runs. */
        bool joins = limits.fuses && stage && in_band && may_join(graph, stage, node) &&
                     stage_bytes + added_bytes(graph, stage, node) <= limits.room / 2;
        if (!in_band) {
            band++;
            band_first_node = n;
        }
        if (!joins) {
            stage = WEIR_APPEND(plan->stages, plan->stage_count);
            stage->first_node = n;
            stage->band = band;
            stage_bytes = 0;
        }
        stage_bytes += added_bytes(graph, stage, node);
        add_node(graph, stage, n);
    }
    for (int s = 0; s < plan->stage_count; s++)
        finish_stage(graph, &plan->stages[s], limits.cache_bytes);
}
