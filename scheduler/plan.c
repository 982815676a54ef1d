/* Lists a rank's steps in the order that all ranks share, and tells each peer what this rank will
 * bring it and ask of it. No rank expands another's tasks. */
#include "dataservice/array.h"
#include "runtime/transport.h"
#include "scheduler/planner.h"

#include <stdlib.h>

enum {
    NOTE_WORDS = 4
};

/* A line for a peer. Once exchanged, `rank` is its sender. */
struct note {
    int rank;
    int64_t words[NOTE_WORDS];
};

struct notes {
    struct note *items;
    int64_t count;
};

/* Collective. Sends the notes and frees them. Returns those received, by sender. */
static struct notes exchange(const struct planner *planner, struct notes notes)
{
    int *counts = weir_allocate(planner->ranks, sizeof *counts);
    int64_t *cursors = weir_allocate(planner->ranks, sizeof *cursors);
    int64_t *words = weir_allocate(notes.count * NOTE_WORDS, sizeof *words);
    for (int64_t n = 0; n < notes.count; n++)
        counts[notes.items[n].rank] += NOTE_WORDS;
    for (int rank = 1; rank < planner->ranks; rank++)
        cursors[rank] = cursors[rank - 1] + counts[rank - 1];
    for (int64_t n = 0; n < notes.count; n++)
        for (int w = 0; w < NOTE_WORDS; w++)
            words[cursors[notes.items[n].rank]++] = notes.items[n].words[w];

    int64_t *received = transport_exchange(planner->graph->session->transport, words, counts);
    struct notes incoming = {0};
    for (int rank = 0, at = 0; rank < planner->ranks; rank++) {
        for (int end = at + counts[rank]; at < end;) {
            struct note *note = WEIR_APPEND(incoming.items, incoming.count);
            note->rank = rank;
            for (int w = 0; w < NOTE_WORDS; w++)
                note->words[w] = received[at++];
        }
    }
    free(received);
    free(words);
    free(cursors);
    free(counts);
    free(notes.items);
    return incoming;
}

static bool has_partial(const struct planner *planner, int stream, int64_t block)
{
    return map_find(&planner->plan->slot_index, slot_key(stream, block)) >= 0 ||
           table_find(stream_blocks(planner->graph->streams[stream].handle), block);
}

/* Each rank has added to a partial of its own. The homes now take those in. */
static void close_accumulation(struct planner *planner, int stream)
{
    const weir_layout *layout = planner->graph->streams[stream].description.layout;
    struct notes partials = {0};
    for (int64_t block = 0; block < layout->blocks; block++)
        if (!layout_is_local(layout, block, planner->rank) && has_partial(planner, stream, block))
            *WEIR_APPEND(partials.items, partials.count) =
                (struct note){layout_home(layout, block), {block}};
    partials = exchange(planner, partials);
    for (int64_t p = 0; p < partials.count; p++)
        if (weir_layout_block(layout, partials.items[p].words[0]).rows > 0)
            planner_add_merge(planner, stream, partials.items[p].words[0], partials.items[p].rank);
    free(partials.items);

    for (int64_t block = 0; block < layout->blocks; block++)
        if (layout_is_local(layout, block, planner->rank) && !has_partial(planner, stream, block))
            planner_add_merge(planner, stream, block, planner->rank);
}

static void expand_stage(struct planner *planner, struct leg leg, int64_t index)
{
    const struct stage *stage = &planner->plan->stages[planner->stage];
    const struct node *node = &planner->graph->nodes[stage->first_node];
    if (leg.kind == LEG_TASKS)
        planner_add_task(planner, index);
    else if (node->filter->finish && index < node->copies &&
             node_copy_home(node, index) == planner->rank)
        planner_add_finish(planner, index);
}

static void expand_leg(struct planner *planner, struct leg leg)
{
    const struct band *band = leg.band;
    for (int64_t index = leg.first; index < leg.end && planner->status == WEIR_OK; index++) {
        if (leg.kind == LEG_TASKS && layout_home(band->tasks, index) != planner->rank)
            continue;
        for (planner->stage = band->first_stage; planner->stage < band->end_stage; planner->stage++)
            expand_stage(planner, leg, index);
    }
    if (leg.kind != LEG_MERGES)
        return;
    for (planner->stage = band->first_stage; planner->stage < band->end_stage; planner->stage++) {
        const struct stage *stage = &planner->plan->stages[planner->stage];
        for (int o = 0; o < stage->operand_count; o++)
            if (access_merges(stage->operands[o].access))
                close_accumulation(planner, stage->operands[o].stream);
    }
}

/* Tells each home how much of which block will be asked for, so that it knows when to let go. */
static void subscribe(struct planner *planner, const struct course *course, const int64_t *leg_ends)
{
    struct plan *plan = planner->plan;
    struct notes reads = {0};
    for (int64_t s = 0, leg = 0; s < plan->step_count; s++) {
        const struct step *step = &plan->steps[s];
        while (leg_ends[leg] <= s)
            leg++;
        for (int64_t p = step->first_piece; p < step->first_piece + step->piece_count; p++) {
            const struct address *address = &plan->pieces[p].address;
            if (plan->pieces[p].slot == NO_SLOT)
                *WEIR_APPEND(reads.items, reads.count) =
                    (struct note){plan->pieces[p].rank,
                                  {address->stream, address->block, address->range.bytes, leg}};
        }
    }
    reads = exchange(planner, reads);
    for (int64_t r = 0; r < reads.count; r++) {
        const int64_t *words = reads.items[r].words;
        int64_t number = planner_slot(planner, (int)words[0], words[1]);
        struct slot *slot = &plan->slots[number];
        slot->remote_bytes += words[2];
        slot->remote_use = weir_max(slot->remote_use, leg_ends[words[3]]);
        slot->is_owed |= slot->parts == 1 && course->legs[words[3]].band->interleaves;
    }
    free(reads.items);
}

static void link_use(struct plan *plan, int64_t slot, int64_t step, int64_t *next_use)
{
    if (slot == NO_SLOT)
        return;
    *next_use = plan->slots[slot].first_use;
    plan->slots[slot].first_use = step;
}

/* Walks the steps backwards to give each use of a slot the step of the next one. */
static void link_uses(struct plan *plan)
{
    for (int64_t s = 0; s < plan->slot_count; s++)
        plan->slots[s].first_use = NO_USE;
    for (int64_t s = plan->step_count - 1; s >= 0; s--) {
        const struct step *step = &plan->steps[s];
        for (int64_t u = step->first_use + step->use_count - 1; u >= step->first_use; u--)
            link_use(plan, plan->uses[u].slot, s, &plan->uses[u].next_use);
        for (int64_t p = step->first_piece + step->piece_count - 1; p >= step->first_piece; p--)
            link_use(plan, plan->pieces[p].slot, s, &plan->pieces[p].next_use);
    }
}

static int64_t plan_bytes(const struct plan *plan)
{
    size_t bytes = (size_t)plan->slot_count * (sizeof(struct slot) + sizeof(struct block)) +
                   (size_t)plan->slot_index.capacity * sizeof(struct map_entry) +
                   (size_t)plan->use_count * sizeof(struct use) +
                   (size_t)plan->piece_count * sizeof(struct piece) +
                   (size_t)plan->step_count * sizeof(struct step);
    for (int s = 0; s < plan->stage_count; s++)
        bytes +=
            sizeof(struct stage) + (size_t)plan->stages[s].wiring_count * sizeof(struct operand);
    return (int64_t)bytes;
}

static void measure(const struct planner *planner)
{
    struct plan *plan = planner->plan;
    int64_t *sizes = weir_allocate(plan->stage_count + 1, sizeof *sizes);
    for (int64_t s = 0; s < plan->step_count; s++) {
        const struct step *step = &plan->steps[s];
        const struct stage *stage = &plan->stages[step->stage];
        int64_t scratch = step->kind == STEP_TASK ? stage->lane_bytes + stage->partial_bytes : 0;
        int64_t room = step->block_bytes + (scratch > 0 ? pool_size(scratch) : 0) +
                       (step->kind == STEP_TASK ? stage->emit_bytes : 0);
        sizes[step->stage] = weir_max(sizes[step->stage], room);
    }
    sizes[plan->stage_count] = plan_bytes(plan);
    transport_reduce(planner->graph->session->transport, TRANSPORT_MAXIMUM, sizes,
                     plan->stage_count + 1);
    for (int s = 0; s < plan->stage_count; s++) {
        if (sizes[s] > plan->least_room) {
            plan->least_room = sizes[s];
            plan->hungriest_stage = s;
        }
    }
    plan->bytes = sizes[plan->stage_count];
    free(sizes);
}

static void clear_steps(struct plan *plan)
{
    map_clear(&plan->slot_index);
    plan->slot_count = 0;
    plan->use_count = 0;
    plan->piece_count = 0;
    plan->step_count = 0;
    plan->least_room = 0;
}

weir_status plan_round(struct plan *plan, struct course *course, struct plan_limits limits)
{
    const weir_resources *resources = &course->graph->session->resources;
    struct planner planner = {plan, course->graph, limits, resources->rank, resources->ranks};
    int64_t most_operands = 0;
    for (int s = 0; s < plan->stage_count; s++)
        most_operands = weir_max(most_operands, plan->stages[s].operand_count);
    planner.uses = weir_allocate(most_operands, sizeof *planner.uses);
    planner.reaches = weir_allocate(most_operands, sizeof *planner.reaches);
    clear_steps(plan);

    planner.status = course_next_round(course);
    /* A peer reads in a leg at about the time that this rank is in the same one. */
    int64_t *leg_ends = weir_allocate(course->leg_count, sizeof *leg_ends);
    for (int64_t leg = 0; leg < course->leg_count; leg++) {
        expand_leg(&planner, course->legs[leg]);
        leg_ends[leg] = plan->step_count;
    }
    subscribe(&planner, course, leg_ends);
    link_uses(plan);
    measure(&planner);
    free(leg_ends);
    free(planner.regions.items);
    free(planner.uses);
    free(planner.reaches);
    return planner.status;
}

void plan_destroy(struct plan *plan)
{
    if (!plan)
        return;
    for (int s = 0; s < plan->stage_count; s++) {
        free(plan->stages[s].operands);
        free(plan->stages[s].wiring);
    }
    free(plan->stages);
    free(plan->slots);
    map_destroy(&plan->slot_index);
    free(plan->uses);
    free(plan->pieces);
    free(plan->steps);
    free(plan);
}
