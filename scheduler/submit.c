/* A unit of work from start to end: finds the plan or makes it round by round, checks it against
 * the budget, runs it, and agrees on the outcome. */
#include "dataservice/array.h"
#include "runtime/suspect.h"
#include "scheduler/course.h"
#include "scheduler/observe.h"
#include "scheduler/workers.h"

#include <stdlib.h>

struct unit {
    weir_graph *graph;
    weir_session *session;
    struct plan_limits limits;
    struct plan *plan;
    struct course *course; /* NULL if the plan comes from the cache */
    int64_t charged;
};

static struct plan_limits find_limits(const weir_session *session)
{
    const struct data_service *data = session->data;
    const struct scheduler *scheduler = session->scheduler;
    int64_t room = data->tiers[TIER_HOST].limit;
    if (data->device)
        room = weir_min(room, data->tiers[TIER_DEVICE].limit);
    int64_t plan_bytes = scheduler->plans.limit > 0 ? scheduler->plans.limit : PLAN_CACHE_BYTES;
    return (struct plan_limits){room, scheduler->cache_bytes, plan_bytes,
                                !scheduler->options.no_fusion};
}

static uint64_t plan_hash(const weir_graph *graph, int64_t room)
{
    uint64_t hash = weir_hash(&room, sizeof room, graph->hash);
    for (int s = 0; s < graph->stream_count; s++)
        if (graph_keeps(graph, s))
            hash = weir_hash(&s, sizeof s, hash);
    return hash;
}

/* How many more blocks will come is not known, so no size can be promised. */
static weir_status refuse_records(const struct unit *unit)
{
    return weir_fail(WEIR_BAD_INPUT,
                     "a budget of %s cannot keep track of so many small blocks; emit more rows in "
                     "each call, use fewer partitions or a larger --block, or raise --memory",
                     weir_size(unit->session->resources.memory).text);
}

static weir_status charge_records(struct unit *unit)
{
    int64_t bytes = unit->plan->bytes + (unit->course ? course_bytes(unit->course) : 0);
    int64_t more = weir_max(bytes - PLAN_CACHE_BYTES, 0) - unit->charged;
    weir_status status = WEIR_OK;
    if (more > 0)
        status = weir_budget_charge(unit->session, more, "the plan");
    else if (more < 0)
        weir_budget_refund(unit->session, -more);
    unit->charged += status == WEIR_OK ? more : 0;
    return status == WEIR_BAD_INPUT ? refuse_records(unit) : status;
}

static weir_status check_room(const struct unit *unit)
{
    const struct plan *plan = unit->plan;
    int64_t needed = plan->least_room;
    if (needed <= weir_budget_usable(unit->session))
        return WEIR_OK;
    if (needed <= weir_budget_usable(unit->session) + unit->charged)
        return refuse_records(unit);
    for (int s = 0; unit->course && !unit->course->fits && s < plan->stage_count; s++)
        needed = weir_max(needed, stage_most_bytes(&plan->stages[s], unit->graph));

    /* Blocks that were derived from the budget will grow with it. */
    const struct node *node = &unit->graph->nodes[plan->stages[plan->hungriest_stage].first_node];
    bool asked_for_blocks = unit->session->resources.block_bytes > 0;
    if (!asked_for_blocks && (node->tasks->rule == HOMES_CYCLE || node->tasks->capacity > 0))
        needed *= 2;
    char *what = weir_format(
        "%s of '%s'", node->routing == WEIR_BY_PARTITION ? "a partition" : "a task", node->name);
    weir_status status = weir_budget_require(unit->session, needed, what);
    free(what);
    return asked_for_blocks
               ? weir_fail(status, "%s, and so may a smaller --block", weir_error_message())
               : status;
}

static void harvest(const struct unit *unit, const struct run *run, double seconds)
{
    struct course *course = unit->course;
    struct effort *efforts = weir_allocate(course->band_count, sizeof *efforts);
    for (int b = 0; b < course->band_count; b++) {
        const struct band *band = &course->bands[b];
        efforts[b].tasks = run->stages[band->first_stage].tasks;
        for (int s = band->first_stage; s < band->end_stage; s++)
            efforts[b].microseconds += (int64_t)(1e6 * run->stages[s].seconds);
    }
    course_harvest(course, efforts, seconds);
    free(efforts);
}

static weir_status run_round(struct unit *unit)
{
    weir_session *session = unit->session;
    weir_status status = charge_records(unit);
    if (status == WEIR_OK)
        status = check_room(unit);
    data_fail(session->data, status);

    double start = weir_now();
    struct run *run = run_create(unit->graph, unit->plan, unit->course);
    observe_run(session->scheduler, OBSERVED_RUNNING);
    workers_run(session->scheduler->workers, run);
    status = protocol_agree(session->data->protocol, unit->plan->hash);
    if (status == WEIR_OK && unit->course && unit->course->is_open)
        harvest(unit, run, weir_now() - start);
    run_destroy(run);
    return status;
}

static weir_status run_course(struct unit *unit, uint64_t hash)
{
    weir_session *session = unit->session;
    weir_status status = protocol_agree(session->data->protocol, ~hash);
    if (status != WEIR_OK)
        return status;
    unit->plan = weir_allocate(1, sizeof *unit->plan);
    unit->plan->hash = hash;
    plan_stages(unit->plan, unit->graph, unit->limits);
    unit->course = course_create(unit->graph, unit->plan, unit->limits);
    session->scheduler->plans_made++;
    while (status == WEIR_OK && !unit->course->over) {
        observe_run(session->scheduler, OBSERVED_PLANNING);
        status = weir_agree(session, plan_round(unit->plan, unit->course, unit->limits));
        if (status == WEIR_OK)
            status = run_round(unit);
    }
    return status == WEIR_OK ? course_check_lengths(unit->course) : status;
}

static weir_status make_arrays(const weir_graph *graph)
{
    weir_status status = WEIR_OK;
    for (int s = 0; s < graph->stream_count && status == WEIR_OK; s++) {
        weir_stream *stream = graph->streams[s].handle;
        if (!graph_keeps(graph, s))
            continue;
        stream->is_array = true;
        stream->description.rows = stream->description.layout->rows;
        if (graph->streams[s].port->shrinks)
            status = array_measure(graph->session, stream);
    }
    return status;
}

static weir_status run_unit(weir_graph *graph)
{
    weir_session *session = graph->session;
    struct plan_cache *plans = &session->scheduler->plans;
    struct unit unit = {graph, session, find_limits(session)};
    uint64_t hash = plan_hash(graph, unit.limits.room);
    unit.plan = graph->plan_once ? NULL : plan_cache_take(plans, hash);
    weir_status status = unit.plan ? run_round(&unit) : run_course(&unit, hash);

    if (status == WEIR_OK && !graph->plan_once && (!unit.course || unit.course->fits))
        plan_cache_put(plans, unit.plan);
    else
        plan_destroy(unit.plan);
    course_destroy(unit.course);
    if (unit.charged > 0)
        weir_budget_refund(session, unit.charged);
    return status == WEIR_OK ? make_arrays(graph) : status;
}

weir_status weir_graph_run(weir_graph *graph)
{
    weir_session *session = graph->session;
    weir_status status = data_failure(session->data);
    if (status == WEIR_OK)
        status = weir_graph_status(graph);
    if (status == WEIR_OK && graph->rehearses)
        return weir_fail(WEIR_BAD_INPUT, "a rehearsal cannot run");
    observe_run(session->scheduler, OBSERVED_PLANNING);
    struct suspect caller = suspect;
    suspect.filter = NULL;
    if (status == WEIR_OK && graph->node_count > 0)
        status = run_unit(graph);
    suspect = caller;
    observe_run(session->scheduler, OBSERVED_OVER);
    status = graph_clear(graph, status == WEIR_OK ? WEIR_OK : weir_agree(session, status));
    return status == WEIR_OK ? WEIR_OK : weir_agree(session, status);
}
