/* Turns one task into steps: finds the blocks behind each operand, and puts a gather before it for
 * rows that are not one run of one local block. */
#include "scheduler/planner.h"

#include <inttypes.h>
#include <stdlib.h>

static int64_t add_slot(struct plan *plan, struct slot slot)
{
    *WEIR_APPEND(plan->slots, plan->slot_count) = slot;
    return plan->slot_count - 1;
}

static int64_t block_bytes(const struct graph_stream *stream, int64_t block)
{
    return weir_layout_block(stream->description.layout, block).rows * stream->row_bytes;
}

int64_t planner_slot(struct planner *planner, int stream, int64_t block)
{
    struct plan *plan = planner->plan;
    int64_t slot = map_find(&plan->slot_index, slot_key(stream, block));
    if (slot < 0) {
        int64_t bytes = block_bytes(&planner->graph->streams[stream], block);
        slot = add_slot(plan, (struct slot){.stream = stream, .block = block, .bytes = bytes});
        map_add(&plan->slot_index, slot_key(stream, block), slot);
    }
    return slot;
}

/* Appends a step, and counts its reads and writes. */
static void add_step(struct planner *planner, struct step step, const struct use *uses)
{
    struct plan *plan = planner->plan;
    step.stage = planner->stage;
    step.first_use = plan->use_count;
    for (int64_t u = 0; u < step.use_count; u++) {
        struct use *use = WEIR_APPEND(plan->uses, plan->use_count);
        *use = uses[u];
        if (use->slot == NO_SLOT)
            continue;
        struct slot *slot = &plan->slots[use->slot];
        if (use->mode == USE_READ)
            slot->reads++;
        else
            use->part = slot->parts++;
        step.block_bytes += pool_size(slot->bytes);
    }
    *WEIR_APPEND(plan->steps, plan->step_count) = step;
}

static void add_piece(struct planner *planner, int rank, struct address address)
{
    struct piece piece = {.rank = rank, .slot = NO_SLOT, .address = address};
    if (rank == planner->rank) {
        piece.slot = planner_slot(planner, (int)address.stream, address.block);
        planner->plan->slots[piece.slot].reads++;
    }
    *WEIR_APPEND(planner->plan->pieces, planner->plan->piece_count) = piece;
}

/* Adds the gather of the pieces from `first_piece` on, and returns the slot that it fills. */
static int64_t add_gather(struct planner *planner, int64_t first_piece)
{
    struct plan *plan = planner->plan;
    int64_t bytes = 0;
    for (int64_t p = first_piece; p < plan->piece_count; p++)
        bytes += plan->pieces[p].address.range.bytes;
    struct use result = {.slot = add_slot(plan, (struct slot){.stream = -1, .bytes = bytes}),
                         .mode = USE_WRITE};
    struct step step = {.kind = STEP_GATHER,
                        .use_count = 1,
                        .first_piece = first_piece,
                        .piece_count = plan->piece_count - first_piece};
    add_step(planner, step, &result);
    return result.slot;
}

/* Tasks that read the same single region share its gather. */
static int64_t gather_regions(struct planner *planner, int number, const weir_region *regions,
                              int64_t count)
{
    struct plan *plan = planner->plan;
    struct key key = {number, regions[0].first_row, regions[0].rows};
    int64_t slot = count == 1 ? map_find(&plan->slot_index, key) : -1;
    if (slot >= 0)
        return slot;

    const struct graph_stream *stream = &planner->graph->streams[number];
    const weir_layout *layout = stream->description.layout;
    int64_t first_piece = plan->piece_count;
    for (int64_t r = 0; r < count; r++) {
        for (weir_region rest = regions[r], part; rest.rows > 0;) {
            int64_t block = layout_take(layout, &rest, &part);
            struct byte_range range = {part.first_row * stream->row_bytes,
                                       part.rows * stream->row_bytes};
            bool local = layout_is_local(layout, block, planner->rank);
            add_piece(planner, local ? planner->rank : layout->homes[block],
                      (struct address){number, block, range});
        }
    }
    slot = add_gather(planner, first_piece);
    if (count == 1)
        map_add(&plan->slot_index, key, slot);
    return slot;
}

/* An operand's regions for the task in hand. */
struct reach {
    int64_t first_region, region_count;
    int64_t block;    /* the one that holds them all, or -1 */
    weir_region part; /* then, their place in it */
};

static struct reach find_reach(struct planner *planner, const struct operand *operand,
                               int64_t index, struct use *use)
{
    const weir_graph *graph = planner->graph;
    const struct node *node = &graph->nodes[operand->node];
    struct reach reach = {.first_region = planner->regions.count, .block = -1};
    weir_status status = node_regions(graph, node, operand->connection, index, &planner->regions);
    if (status != WEIR_OK)
        planner->status =
            weir_fail(status, "filter '%s': %s", node->filter->name, weir_error_message());
    reach.region_count = planner->regions.count - reach.first_region;

    *use = (struct use){.slot = NO_SLOT, .mode = operand->writes ? USE_WRITE : USE_READ};
    for (int64_t r = planner->regions.count - 1; r >= reach.first_region; r--) {
        use->rows.first_row = planner->regions.items[r].first_row;
        use->rows.rows += planner->regions.items[r].rows;
    }
    if (reach.region_count == 1) {
        weir_region rest = use->rows;
        int64_t block =
            layout_take(graph->streams[operand->stream].description.layout, &rest, &reach.part);
        reach.block = rest.rows == 0 ? block : -1;
    }
    return reach;
}

static void refuse_route(struct planner *planner, const struct operand *operand, int64_t index,
                         const char *rule)
{
    planner->status =
        weir_fail(WEIR_BAD_INPUT, "filter '%s': task %" PRId64 " must route port '%s' to %s",
                  planner->graph->nodes[operand->node].filter->name, index,
                  operand_port(planner->graph, operand)->name, rule);
}

static void bind_output(struct planner *planner, const struct operand *operand, int64_t index,
                        struct reach reach, struct use *use)
{
    const struct graph_stream *stream = &planner->graph->streams[operand->stream];
    if (operand->access == WEIR_REDUCE) {
        use->mode = USE_REDUCE;
        use->slot = planner_slot(planner, operand->stream, 0);
    } else if (operand->access != WEIR_ACCUMULATE) {
        use->slot = planner_slot(planner, operand->stream, index);
    } else if (reach.block >= 0) {
        use->slot = planner_slot(planner, operand->stream, reach.block);
        use->offset = reach.part.first_row * stream->row_bytes;
        const struct slot *slot = &planner->plan->slots[use->slot];
        if (stream->port->sets_first && slot->parts == 0 &&
            reach.part.rows * stream->row_bytes < slot->bytes)
            refuse_route(planner, operand, index,
                         "the whole block, as it is the first to add to it");
    } else if (reach.region_count > 0) {
        refuse_route(planner, operand, index, "one region of one block");
    }
}

/* Reading in place saves a copy, but holds the whole block; `spare` is the room left for that. */
static void bind_input(struct planner *planner, const struct operand *operand, struct reach reach,
                       int64_t *spare, struct use *use)
{
    const struct graph_stream *stream = &planner->graph->streams[operand->stream];
    if (reach.block >= 0 &&
        layout_is_local(stream->description.layout, reach.block, planner->rank)) {
        int64_t extra = pool_size(block_bytes(stream, reach.block)) -
                        pool_size(reach.part.rows * stream->row_bytes);
        if (extra <= *spare) {
            *spare -= extra;
            use->slot = planner_slot(planner, operand->stream, reach.block);
            use->offset = reach.part.first_row * stream->row_bytes;
            return;
        }
    }
    if (reach.region_count > 0)
        use->slot = gather_regions(planner, operand->stream,
                                   &planner->regions.items[reach.first_region], reach.region_count);
}

void planner_add_task(struct planner *planner, int64_t index)
{
    const weir_graph *graph = planner->graph;
    const struct stage *stage = &planner->plan->stages[planner->stage];
    struct use *uses = weir_allocate(stage->operand_count, sizeof *uses);
    struct reach *reaches = weir_allocate(stage->operand_count, sizeof *reaches);
    struct step step = {.kind = STEP_TASK,
                        .index = index,
                        .rows = weir_layout_block(graph->nodes[stage->first_node].tasks, index),
                        .use_count = stage->operand_count};

    int64_t spare = planner->limits.room / 2 - stage->lane_bytes - stage->partial_bytes;
    planner->regions.count = 0;
    for (int o = 0; o < stage->operand_count; o++) {
        const struct operand *operand = &stage->operands[o];
        const struct graph_stream *stream = &graph->streams[operand->stream];
        reaches[o] = find_reach(planner, operand, index, &uses[o]);
        bool whole = operand->writes && reaches[o].block >= 0;
        spare -= pool_size(whole ? block_bytes(stream, reaches[o].block)
                                 : uses[o].rows.rows * stream->row_bytes);
        if (operand->access == WEIR_ACCUMULATE && stage->divisible)
            step.rows = uses[o].rows;
    }
    spare = weir_max(spare, 0);
    for (int o = 0; o < stage->operand_count; o++) {
        const struct operand *operand = &stage->operands[o];
        if (!operand->writes)
            bind_input(planner, operand, reaches[o], &spare, &uses[o]);
        else if (!operand->fused)
            bind_output(planner, operand, index, reaches[o], &uses[o]);
    }
    add_step(planner, step, uses);
    free(uses);
    free(reaches);
}

void planner_add_merge(struct planner *planner, int stream, int64_t block, int peer)
{
    struct use uses[2] = {{.slot = planner_slot(planner, stream, block), .mode = USE_WRITE}};
    struct step step = {.kind = STEP_MERGE, .index = block, .use_count = 1};
    if (peer != planner->rank) {
        struct byte_range whole = {0, planner->plan->slots[uses[0].slot].bytes};
        add_piece(planner, peer, (struct address){stream, block, whole});
        uses[step.use_count++] =
            (struct use){.slot = add_gather(planner, planner->plan->piece_count - 1)};
    }
    add_step(planner, step, uses);
}
