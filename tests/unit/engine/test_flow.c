/* What streams of unknown length, routing and long graphs promise beyond right results. */
#include "tests/unit/engine/toy_filters.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* What the filters of one process have seen. */
static struct {
    _Atomic int64_t tasks, made;
    int64_t most_lead, least_heap, most_heap;
    int slow_rank;
} seen;

static weir_graph *open_graph(weir_options options, weir_session **session)
{
    seen.tasks = seen.made = seen.most_lead = seen.least_heap = seen.most_heap = 0;
    seen.slow_rank = -1;
    *session = open_session(options);
    return weir_graph_create(*session);
}

static weir_stats close_graph(weir_graph *graph, weir_session *session)
{
    assert_ok(weir_graph_run(graph));
    weir_graph_destroy(graph);
    assert_budget_held(session);
    weir_stats stats = session_stats(session);
    assert_ok(weir_session_close(session, WEIR_OK));
    return stats;
}

/* Records a filter on a stream, which it releases. */
static weir_stream *place(weir_graph *graph, const weir_filter *filter, int64_t count,
                          weir_stream *input, weir_placement placement)
{
    weir_stream *output = NULL;
    weir_graph_add_placed(graph, filter, &count, &input, input != NULL, &output, &placement);
    weir_stream_release(input);
    return output;
}

/* Emits a full block in each of `count` calls; with a negative count, all of them in one call. */
static weir_status gush(weir_task *task)
{
    int64_t count = *(const int64_t *)weir_task_params(task);
    int64_t rows = weir_task_output(task, 0).rows;
    do {
        int64_t *block = weir_task_emit_groups(task, 0, 0, &rows, 1);
        for (int64_t r = 0; block && r < rows; r++)
            block[r] = seen.made * rows + r;
    } while (++seen.made < -count);
    if (seen.made == llabs(count))
        weir_task_end(task);
    return WEIR_OK;
}

static const weir_filter gusher = {"gush", .outputs = {{"out", WEIR_I64, WEIR_EMIT}},
                                   .params_size = sizeof(int64_t), .cpu = gush};

static void watch_heap(void)
{
    struct mallinfo2 heap = mallinfo2();
    int64_t bytes = (int64_t)(heap.uordblks + heap.hblkhd);
    seen.least_heap = seen.least_heap ? weir_min(seen.least_heap, bytes) : bytes;
    seen.most_heap = weir_max(seen.most_heap, bytes);
}

/* Checks that it gets 0, 1, 2, ... in order, and sleeps for its parameter's microseconds. */
static weir_status sip(weir_task *task)
{
    int64_t *next = weir_task_state(task);
    weir_view in = weir_task_input(task, 0);
    for (int64_t r = 0; r < in.rows; r++)
        if (*(int64_t *)weir_row(&in, r) != (*next)++)
            return weir_fail(WEIR_FAILED, "a row came out of order");
    seen.most_lead = weir_max(seen.most_lead, seen.made - seen.tasks);
    if (seen.tasks++ % 1000 == 0)
        watch_heap();
    int64_t nap = *(const int64_t *)weir_task_params(task);
    if (nap > 0)
        usleep((useconds_t)nap);
    return WEIR_OK;
}

static const weir_filter sipper = {"sip", .inputs = {{"in", WEIR_I64}},
                                   .params_size = sizeof(int64_t), .state_size = sizeof(int64_t),
                                   .cpu = sip};

static weir_status pass(weir_task *task)
{
    weir_view in = weir_task_input(task, 0);
    for (int64_t r = 0; r < in.rows; r++)
        ((int64_t *)weir_task_output(task, 0).data)[r] = ((int64_t *)in.data)[r];
    return WEIR_OK;
}

static const weir_filter passer = {"pass", .inputs = {{"in", WEIR_I64}},
                                   .outputs = {{"out", WEIR_I64}}, .cpu = pass};

static weir_status count_describe(weir_setup *setup)
{
    setup->outputs[0].rows = *(const int64_t *)setup->params;
    return WEIR_OK;
}

static weir_status count_up(weir_task *task)
{
    weir_view out = weir_task_output(task, 0);
    for (int64_t r = 0; r < out.rows; r++)
        *(int64_t *)weir_row(&out, r) = out.first_row + r;
    return WEIR_OK;
}

static const weir_filter counter = {"count", .outputs = {{"out", WEIR_I64}},
                                    .params_size = sizeof(int64_t), .describe = count_describe,
                                    .cpu = count_up};

static weir_status tally(weir_task *task)
{
    seen.tasks++;
    usleep(weir_task_rank(task) == seen.slow_rank ? 10000 : 100);
    return WEIR_OK;
}

static weir_status note(weir_task *task)
{
    (void)task;
    seen.tasks++;
    return WEIR_OK;
}

static const weir_filter tallier = {"tally", .inputs = {{"in", WEIR_I64}}, .cpu = tally};

START_TEST(a_fast_source_waits_for_a_slow_sink)
{
    enum {
        BLOCKS = 600,
        BLOCKS_IN_BUDGET = 32
    };
    weir_session *session = NULL;
    weir_graph *graph = open_graph((weir_options){.memory = WEIR_MIB,
                                                  .block_bytes = WEIR_MIB / BLOCKS_IN_BUDGET,
                                                  .threads = 2},
                                   &session);
    int rank = weir_session_resources(session)->rank;
    weir_stream *stream = place(graph, &gusher, BLOCKS, NULL, (weir_placement){0});
    stream = place(graph, &passer, 0, stream, (weir_placement){.routing = (weir_routing)_i});
    place(graph, &sipper, 200, stream, (weir_placement){0});
    ck_assert_int_eq(close_graph(graph, session).spill_bytes, 0);
    ck_assert_int_eq(seen.tasks, rank == 0 ? BLOCKS : 0);
    ck_assert_int_lt(seen.most_lead, BLOCKS_IN_BUDGET);
}
END_TEST

START_TEST(a_source_of_known_length_waits_for_a_sink_on_another_rank)
{
    weir_session *session = NULL;
    weir_graph *graph = open_graph(
        (weir_options){.memory = WEIR_MIB, .block_bytes = 32 * WEIR_KIB, .threads = 2}, &session);
    int last = weir_session_resources(session)->ranks - 1;
    weir_stream *stream = place(graph, &counter, 2 * WEIR_MIB, NULL,
                                (weir_placement){.ranks = &(int){0}, .rank_count = _i});
    place(graph, &sipper, 200, stream, (weir_placement){.ranks = &last, .rank_count = 1});
    ck_assert_int_eq(close_graph(graph, session).spill_bytes, 0);
}
END_TEST

START_TEST(one_call_may_emit_more_than_the_budget)
{
    weir_session *session = NULL;
    weir_graph *graph =
        open_graph((weir_options){.memory = WEIR_MIB, .block_bytes = 128 * WEIR_KIB}, &session);
    int rank = weir_session_resources(session)->rank;
    place(graph, &sipper, 0, place(graph, &gusher, -50, NULL, (weir_placement){0}),
          (weir_placement){0});
    ck_assert_int_gt(close_graph(graph, session).spill_bytes, 5 * WEIR_MIB);
    ck_assert_int_eq(seen.tasks, rank == 0 ? 50 : 0);
}
END_TEST

/* A record of 60 bytes for each task would pass the bound. Sanitizers report no heap at all. */
START_TEST(the_heap_does_not_grow_with_the_tasks)
{
    enum {
        TASKS = 150000
    };
    weir_session *session = NULL;
    weir_graph *graph = open_graph((weir_options){.memory = WEIR_MIB, .block_bytes = 8}, &session);
    int rank = weir_session_resources(session)->rank;
    weir_stream *stream = place(graph, _i ? &gusher : &counter, TASKS, NULL, (weir_placement){0});
    place(graph, &sipper, 0, place(graph, &passer, 0, stream, (weir_placement){0}),
          (weir_placement){0});
    weir_stats stats = close_graph(graph, session);
    ck_assert_int_eq(stats.cpu_tasks, 3L * TASKS);
    ck_assert_int_eq(stats.spill_bytes, 0);
    ck_assert_int_eq(seen.tasks, rank == 0 ? TASKS : 0);
    ck_assert_int_lt(seen.most_heap - seen.least_heap, 8 * WEIR_MIB);
}
END_TEST

START_TEST(stencils_follow_their_source_without_spilling)
{
    weir_session *session = NULL;
    weir_graph *graph = open_graph((weir_options){.memory = 2 * WEIR_MIB, .threads = 2}, &session);
    int ranks = weir_session_resources(session)->ranks;
    weir_layout *layout = (_i ? weir_layout_even : weir_layout_dealt)(ranks << 20, 4096, ranks);
    struct toy toy = {.layout = layout, .cols = 1, .halo = 1};
    weir_stream *stream = toy_chain(graph, &toy_source, toy, NULL, NULL);
    for (int stencils = 0; stencils < 2; stencils++)
        stream = toy_chain(graph, &toy_stencil, toy, stream, NULL);
    weir_stream_release(toy_chain(graph, &toy_total, toy, stream, NULL));
    weir_layout_release(layout);
    ck_assert_int_eq(close_graph(graph, session).spill_bytes, 0);
}
END_TEST

static weir_status widen_describe(weir_setup *setup)
{
    setup->outputs[0].cols = 200;
    return WEIR_OK;
}

static weir_status widen(weir_task *task)
{
    weir_view in = weir_task_input(task, 0);
    weir_view out = weir_task_output(task, 0);
    for (int64_t r = 0; r < in.rows; r++)
        *(int64_t *)weir_row(&out, r) = *(int64_t *)weir_row(&in, r);
    return WEIR_OK;
}

START_TEST(tasks_are_cut_finer_where_rows_grow_wide)
{
    static const weir_filter widener = {"widen", .inputs = {{"in", WEIR_I64}},
                                        .outputs = {{"out", WEIR_I64}}, .describe = widen_describe,
                                        .cpu = widen};
    weir_session *session = NULL;
    weir_graph *graph = open_graph((weir_options){.memory = WEIR_MIB, .threads = 2}, &session);
    weir_stream *stream = place(graph, &counter, 20000, NULL, (weir_placement){0});
    place(graph, &sipper, 0, place(graph, &widener, 0, stream, (weir_placement){0}),
          (weir_placement){0});
    ck_assert_int_lt(close_graph(graph, session).spill_bytes, 8 * WEIR_MIB); /* of 30 */
}
END_TEST

START_TEST(a_source_of_known_length_keeps_pace_with_one_that_flows)
{
    enum {
        BLOCKS = 400,
        BLOCK_ROWS = 2048
    };
    weir_session *session = NULL;
    weir_graph *graph = open_graph(
        (weir_options){.memory = WEIR_MIB, .block_bytes = 8L * BLOCK_ROWS, .threads = 2}, &session);
    weir_stream *inputs[2];
    weir_stream *outputs[2];
    inputs[_i] = place(graph, &counter, (int64_t)BLOCKS * BLOCK_ROWS, NULL, (weir_placement){0});
    inputs[1 - _i] = place(graph, &gusher, BLOCKS, NULL, (weir_placement){0});
    weir_graph_add(graph, &toy_mix, NULL, inputs, 2, outputs);
    for (int s = 0; s < 2; s++) {
        weir_stream_release(inputs[s]);
        weir_stream_release(outputs[s]);
    }
    ck_assert_int_eq(close_graph(graph, session).spill_bytes, 0);
}
END_TEST

/* Takes 6 MiB at once, which is far more than is reserved for it. */
static weir_status swell(weir_task *task)
{
    bool has_room = weir_task_state_bytes(task) > 0 || weir_task_replace_state(task, 6 * WEIR_MIB);
    return has_room ? tally(task) : WEIR_FAILED;
}

static weir_stream *label_numbers(weir_graph *graph, int64_t count, int64_t partitions)
{
    weir_stream *numbers = place(graph, &counter, count, NULL, (weir_placement){0});
    return toy_chain(graph, &toy_label, (struct toy){.cols = 1, .partitions = partitions}, numbers,
                     NULL);
}

START_TEST(a_state_waits_for_room_to_grow)
{
    static const weir_filter sweller = {"swell", .inputs = {{"in", WEIR_I64}},
                                        .routing = WEIR_BY_LABEL, .state_grows = true,
                                        .cpu = swell};
    weir_session *session = NULL;
    weir_graph *graph = open_graph(
        (weir_options){.memory = 12 * WEIR_MIB, .block_bytes = 8000, .threads = 1 + _i}, &session);
    place(graph, &sweller, 0, label_numbers(graph, 2000, 8), (weir_placement){0});
    close_graph(graph, session);
    ck_assert_int_gt(seen.tasks, 0);
}
END_TEST

START_TEST(many_partitions_finish_a_round_at_a_time)
{
    static const weir_filter finisher = {"finish", .inputs = {{"in", WEIR_I64}},
                                         .routing = WEIR_BY_LABEL, .cpu = note, .finish = note};
    weir_session *session = NULL;
    weir_graph *graph = open_graph((weir_options){.memory = 4 * WEIR_MIB, .threads = 1}, &session);
    place(graph, &finisher, 0, label_numbers(graph, 10, 100000), (weir_placement){0});
    ck_assert_int_eq(close_graph(graph, session).cpu_tasks, 2 + 10 + 100000);
}
END_TEST

START_TEST(round_robin_deals_to_the_pinned_ranks)
{
    weir_session *session = NULL;
    weir_graph *graph = open_graph((weir_options){.block_bytes = 8}, &session);
    weir_resources resources = *weir_session_resources(session);
    int pinned[] = {resources.ranks - 1, 0};
    int count = resources.ranks > 1 ? 2 : 1;
    weir_stream *stream = place(graph, _i ? &gusher : &counter, 41, NULL, (weir_placement){0});
    place(graph, &tallier, 0, stream,
          (weir_placement){.routing = WEIR_BY_ROUND_ROBIN, .ranks = pinned, .rank_count = count});
    close_graph(graph, session);
    int64_t expected = resources.rank == pinned[0] ? 21 : resources.rank == 0 ? 20 : 0;
    ck_assert_int_eq(seen.tasks, count == 1 ? 41 : expected);
}
END_TEST

/* The slow rank takes a hundred times as long for a task, and would get a third by turns. */
START_TEST(demand_spares_a_slow_rank)
{
    weir_session *session = NULL;
    weir_graph *graph = open_graph((weir_options){.block_bytes = 8, .threads = 1}, &session);
    weir_resources resources = *weir_session_resources(session);
    seen.slow_rank = resources.ranks > 1 ? 1 : -1;
    place(graph, &tallier, 0, place(graph, &counter, 600, NULL, (weir_placement){0}),
          (weir_placement){.routing = WEIR_BY_DEMAND});
    ck_assert_int_eq(close_graph(graph, session).cpu_tasks, 1200);
    if (resources.rank == seen.slow_rank)
        ck_assert_int_lt(seen.tasks, 150);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("engine flow");
    TCase *cases = tcase_create("flow");
    tcase_add_loop_test(cases, a_fast_source_waits_for_a_slow_sink, 0, WEIR_BY_DEMAND + 1);
    tcase_add_loop_test(cases, a_source_of_known_length_waits_for_a_sink_on_another_rank, 0, 2);
    tcase_add_test(cases, one_call_may_emit_more_than_the_budget);
    tcase_add_loop_test(cases, the_heap_does_not_grow_with_the_tasks, 0, 2);
    tcase_add_loop_test(cases, stencils_follow_their_source_without_spilling, 0, 2);
    tcase_add_test(cases, tasks_are_cut_finer_where_rows_grow_wide);
    tcase_add_loop_test(cases, a_source_of_known_length_keeps_pace_with_one_that_flows, 0, 2);
    tcase_add_loop_test(cases, a_state_waits_for_room_to_grow, 0, 3);
    tcase_add_test(cases, many_partitions_finish_a_round_at_a_time);
    tcase_add_loop_test(cases, round_robin_deals_to_the_pinned_ranks, 0, 2);
    tcase_add_test(cases, demand_spares_a_slow_rank);
    suite_add_tcase(suite, cases);
    return suite;
}
