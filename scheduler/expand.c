/* Turns one task into steps: finds the blocks behind each operand, and puts a gather before it for
 * rows that are not one run of one local block. */
#include "scheduler/planner.h"

#include "dataservice/array.h"

#include <inttypes.h>

/* Yields the next item of one of the plan's lists, which keep their memory from round to round. */
#define NEXT(items, count, room)                                                                   \
    ((count) == (room) ? (void)((items) = weir_grow((items), (room)++, sizeof *(items)))           \
                       : (void)0,                                                                  \
     &(items)[(count)++])

static int64_t add_slot(struct plan *plan, struct slot slot)
{
    slot.last_write = NO_USE;
    *NEXT(plan->slots, plan->slot_count, plan->slot_room) = slot;
    return plan->slot_count - 1;
}

static int64_t block_bytes(const struct graph_stream *stream, int64_t block)
{
    return weir_layout_block(stream->description.layout, block).rows * stream->row_bytes;
}

static bool is_local(const struct planner *planner, const struct graph_stream *stream,
                     int64_t block)
{
    return stream->is_span || layout_is_local(stream->description.layout, block, planner->rank);
}

int64_t planner_slot(struct planner *planner, int stream, int64_t block)
{
    struct plan *plan = planner->plan;
    int64_t number = map_find(&plan->slot_index, slot_key(stream, block));
    if (number >= 0)
        return number;

    const struct graph_stream *source = &planner->graph->streams[stream];
    struct slot slot = {.stream = stream, .block = block, .bytes = block_bytes(source, block)};
    if (source->has_skew && slot.bytes >= PAGE_BYTES)
        slot.bytes += PAGE_BYTES;
    /* An earlier round may have begun a state or a sum. */
    bool adds_up =
        source->port && (source->port == &state_port || access_merges(source->port->access));
    const struct block *begun = adds_up ? table_find(stream_blocks(source->handle), block) : NULL;
    if (begun) {
        slot.bytes = begun->bytes;
        slot.parts = begun->parts;
    }
    number = add_slot(plan, slot);
    map_add(&plan->slot_index, slot_key(stream, block), number);
    return number;
}

/* Appends a step, and counts its reads and writes. */
static void add_step(struct planner *planner, struct step step, const struct use *uses)
{
    struct plan *plan = planner->plan;
    step.stage = planner->stage;
    step.first_use = plan->use_count;
    for (int64_t u = 0; u < step.use_count; u++) {
        struct use *use = NEXT(plan->uses, plan->use_count, plan->use_room);
        *use = uses[u];
        if (use->slot == NO_SLOT)
            continue;
        struct slot *slot = &plan->slots[use->slot];
        use->after = slot->last_write;
        if (use->mode == USE_READ) {
            slot->reads++;
        } else {
            use->part = slot->parts++;
            slot->last_write = plan->step_count;
        }
        step.block_bytes += pool_size(slot->bytes);
    }
    *NEXT(plan->steps, plan->step_count, plan->step_room) = step;
}

static void add_piece(struct planner *planner, int rank, struct address address)
{
    struct plan *plan = planner->plan;
    struct piece piece = {.rank = rank, .slot = NO_SLOT, .address = address};
    if (rank == planner->rank) {
        piece.slot = planner_slot(planner, (int)address.stream, address.block);
        plan->slots[piece.slot].reads++;
    }
    *NEXT(plan->pieces, plan->piece_count, plan->piece_room) = piece;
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
            add_piece(planner,
                      is_local(planner, stream, block) ? planner->rank : layout_home(layout, block),
                      (struct address){number, block, range});
        }
    }
    slot = add_gather(planner, first_piece);
    if (count == 1)
        map_add(&plan->slot_index, key, slot);
    return slot;
}

/* An operand's regions for the task in hand. */
static struct reach find_reach(struct planner *planner, const struct operand *operand,
                               int64_t index, struct use *use)
{
    const weir_graph *graph = planner->graph;
    const struct node *node = &graph->nodes[operand->node];
    struct reach reach = {.first_region = planner->regions.count, .block = -1};
    weir_status status = node_regions(graph, node, operand->connection, index, &planner->regions);
    if (status != WEIR_OK)
        planner->status = weir_fail(status, "%s: %s", node_title(node).text, weir_error_message());
    reach.region_count = planner->regions.count - reach.first_region;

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
    planner->status = weir_fail(WEIR_BAD_INPUT, "%s: task %" PRId64 " must route port '%s' to %s",
                                node_title(&planner->graph->nodes[operand->node]).text, index,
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
    if (reach.block >= 0 && is_local(planner, stream, reach.block)) {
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

/* Emitted blocks are not planned, and a finish has no rows. */
static bool has_regions(const struct operand *operand, const struct step *step)
{
    if (step->finishes)
        return operand->access == WEIR_BROADCAST || operand->access == WEIR_REDUCE;
    return !access_emits(operand->access);
}

static void add_call(struct planner *planner, struct step step)
{
    const weir_graph *graph = planner->graph;
    const struct stage *stage = &planner->plan->stages[planner->stage];
    struct use *uses = planner->uses;
    struct reach *reaches = planner->reaches;
    int64_t spare =
        planner->limits.room / 2 - stage->lane_bytes - stage->partial_bytes - stage->emit_bytes;
    planner->regions.count = 0;
    for (int o = 0; o < stage->operand_count; o++) {
        const struct operand *operand = &stage->operands[o];
        const struct graph_stream *stream = &graph->streams[operand->stream];
        uses[o] = (struct use){.slot = NO_SLOT, .mode = operand->writes ? USE_WRITE : USE_READ};
        if (o == stage->state || !has_regions(operand, &step))
            continue;
        reaches[o] = find_reach(planner, operand, step.index, &uses[o]);
        bool whole = operand->writes && reaches[o].block >= 0;
        spare -= pool_size(whole ? block_bytes(stream, reaches[o].block)
                                 : uses[o].rows.rows * stream->row_bytes);
        if (operand->access == WEIR_ACCUMULATE && stage->divisible)
            step.rows = uses[o].rows;
        else if (operand->access == WEIR_SAME)
            uses[o].rows.first_row = step.rows.first_row; /* also if it is regrouped, or empty */
    }
    spare = weir_max(spare, 0);
    for (int o = 0; o < stage->operand_count; o++) {
        const struct operand *operand = &stage->operands[o];
        if (o == stage->state)
            uses[o].slot = planner_slot(planner, operand->stream, step.copy);
        else if (!operand->writes && has_regions(operand, &step))
            bind_input(planner, operand, reaches[o], &spare, &uses[o]);
        else if (!operand->fused && has_regions(operand, &step))
            bind_output(planner, operand, step.index, reaches[o], &uses[o]);
    }
    step.kind = STEP_TASK;
    step.use_count = stage->operand_count;
    add_step(planner, step, uses);
}

static const struct node *first_node(const struct planner *planner)
{
    return &planner->graph->nodes[planner->plan->stages[planner->stage].first_node];
}

void planner_add_task(struct planner *planner, int64_t index)
{
    const struct node *node = first_node(planner);
    add_call(planner, (struct step){.index = index,
                                    .copy = node_copy(node, index),
                                    .rows = weir_layout_block(node->tasks, index)});
}

void planner_add_finish(struct planner *planner, int64_t copy)
{
    const weir_layout *tasks = first_node(planner)->tasks;
    add_call(planner, (struct step){.finishes = true,
                                    .index = tasks->blocks + copy,
                                    .copy = copy,
                                    .rows = {tasks->rows, 0}});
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
