/* A unit of work from start to end: finds or makes the plan, checks it against the budget, runs it,
 * and agrees on the outcome. */
#include "dataservice/array.h"
#include "scheduler/workers.h"

#include <stdlib.h>

static struct plan_limits find_limits(const weir_session *session)
{
    const struct data_service *data = session->data;
    int64_t room = data->tiers[TIER_HOST].limit;
    if (data->device)
        room = weir_min(room, data->tiers[TIER_DEVICE].limit);
    return (struct plan_limits){room, session->scheduler->cache_bytes};
}

static uint64_t plan_hash(const weir_graph *graph, int64_t room)
{
    uint64_t hash = weir_hash(&room, sizeof room, graph->hash);
    for (int s = 0; s < graph->stream_count; s++)
        if (graph_keeps(graph, s))
            hash = weir_hash(&s, sizeof s, hash);
    return hash;
}

static int64_t plan_charge(int64_t bytes)
{
    return weir_max(bytes - PLAN_CACHE_BYTES, 0);
}

static weir_status charge_plan(weir_session *session, int64_t bytes)
{
    return weir_budget_charge(session, plan_charge(bytes), "the plan of so many small tasks");
}

static weir_status find_plan(const weir_graph *graph, struct plan **plan)
{
    weir_session *session = graph->session;
    struct plan_limits limits = find_limits(session);
    uint64_t hash = plan_hash(graph, limits.room);
    *plan = plan_cache_take(&session->scheduler->plans, hash);
    if (*plan)
        return WEIR_OK;

    int64_t expected = plan_expected_bytes(graph);
    data_fail(session->data, charge_plan(session, expected));
    weir_status status = protocol_agree(session->data->protocol, ~hash);
    if (status != WEIR_OK)
        return status;
    status = plan_create(graph, limits, plan);
    weir_budget_refund(session, plan_charge(expected));
    (*plan)->hash = hash;
    session->scheduler->plans_made++;
    return weir_agree(session, status);
}

static weir_status check_room(const weir_graph *graph, const struct plan *plan)
{
    if (plan->least_room <= weir_budget_usable(graph->session))
        return WEIR_OK;
    const struct node *node = &graph->nodes[plan->stages[plan->hungriest_stage].first_node];
    char *what = weir_format("a task of '%s'", node->filter->name);
    weir_status status = weir_budget_require(graph->session, plan->least_room, what);
    free(what);
    return status;
}

static weir_status execute(weir_graph *graph, const struct plan *plan)
{
    weir_session *session = graph->session;
    struct run *run = run_create(graph, plan);
    workers_run(session->scheduler->workers, run);
    weir_status status = protocol_agree(session->data->protocol, plan->hash);
    run_destroy(run);

    for (int s = 0; s < graph->stream_count && status == WEIR_OK; s++)
        if (graph_keeps(graph, s) && graph->streams[s].port->shrinks)
            status = array_measure(session, graph->streams[s].handle);
    return status;
}

static weir_status run_plan(weir_graph *graph, const struct plan *plan)
{
    weir_status status = charge_plan(graph->session, plan->bytes);
    if (status != WEIR_OK)
        return status;
    status = check_room(graph, plan);
    if (status == WEIR_OK)
        status = execute(graph, plan);
    weir_budget_refund(graph->session, plan_charge(plan->bytes));
    return status;
}

weir_status weir_graph_run(weir_graph *graph)
{
    weir_session *session = graph->session;
    weir_status status = data_failure(session->data);
    if (status == WEIR_OK && graph->status != WEIR_OK)
        status = weir_fail(graph->status, "%s", graph->message);

    struct plan *plan = NULL;
    if (status == WEIR_OK && graph->node_count > 0)
        status = find_plan(graph, &plan);
    if (status == WEIR_OK && plan)
        status = run_plan(graph, plan);
    if (status == WEIR_OK && plan && !graph->plan_once)
        plan_cache_put(&session->scheduler->plans, plan);
    else
        plan_destroy(plan);
    graph_clear(graph);
    return status == WEIR_OK ? WEIR_OK : weir_agree(session, status);
}
