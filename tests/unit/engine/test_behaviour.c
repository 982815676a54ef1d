/* What the engine promises beyond right results, shown by counts of bytes, tasks and plans. */
#include "tests/unit/engine/toy_filters.h"

enum {
    BLOCK_ROWS = 16384,
    BLOCK_BYTES = BLOCK_ROWS * 8,
};

struct bench {
    weir_session *session;
    weir_graph *graph;
    int ranks;
    struct toy toy;
};

static struct bench open_bench(weir_options options, int64_t blocks_per_rank)
{
    struct bench bench = {.session = open_session(options)};
    bench.graph = weir_graph_create(bench.session);
    bench.ranks = weir_session_resources(bench.session)->ranks;
    bench.toy.cols = 1;
    bench.toy.layout =
        weir_layout_even(blocks_per_rank * bench.ranks * BLOCK_ROWS, BLOCK_ROWS, bench.ranks);
    return bench;
}

static void close_bench(struct bench *bench)
{
    assert_budget_held(bench->session);
    weir_graph_destroy(bench->graph);
    weir_layout_release(bench->toy.layout);
    assert_ok(weir_session_close(bench->session, WEIR_OK));
}

static weir_stream *then(struct bench *bench, const weir_filter *filter, weir_stream *input)
{
    return toy_chain(bench->graph, filter, bench->toy, input, NULL);
}

/* Runs the graph to the total of a stream, which it releases. */
static uint64_t total_of(struct bench *bench, weir_stream *stream)
{
    weir_stream *total = then(bench, &toy_total, stream);
    uint64_t value = 0;
    assert_ok(weir_graph_run(bench->graph));
    assert_ok(weir_array_read(bench->session, total, (weir_region){0, 1}, &value));
    weir_stream_release(total);
    return value;
}

static uint64_t expected_total(const struct bench *bench, int maps)
{
    uint64_t total = 0;
    for (int64_t row = 0; row < weir_layout_rows(bench->toy.layout); row++) {
        uint64_t value = source_value(bench->toy.seed, row, 0);
        for (int m = 0; m < maps; m++)
            value = scramble(value + bench->toy.seed);
        total += (uint64_t)(row + 1) * value;
    }
    return total;
}

static uint64_t total_after_maps(struct bench *bench, const weir_filter *map, int maps)
{
    weir_stream *stream = then(bench, &toy_source, NULL);
    for (int m = 0; m < maps; m++)
        stream = then(bench, map, stream);
    return total_of(bench, stream);
}

START_TEST(a_plan_serves_any_parameters)
{
    struct bench bench = open_bench((weir_options){0}, 2);
    for (bench.toy.seed = 0; bench.toy.seed < 5; bench.toy.seed++)
        ck_assert_uint_eq(total_after_maps(&bench, &toy_map, 2), expected_total(&bench, 2));
    ck_assert_int_eq(session_stats(bench.session).plans, 1);
    close_bench(&bench);
}
END_TEST

START_TEST(a_fused_chain_stores_no_block)
{
    struct bench bench = open_bench((weir_options){.threads = 2}, 1);
    int64_t huge_rows = 64 * (int64_t)BLOCK_ROWS;
    weir_layout_release(bench.toy.layout);
    bench.toy.layout = weir_layout_even(huge_rows, huge_rows, bench.ranks);
    int64_t before = session_stats(bench.session).peak_budget_bytes;
    ck_assert_uint_eq(total_after_maps(&bench, &toy_map, 4), expected_total(&bench, 4));
    ck_assert_int_lt(session_stats(bench.session).peak_budget_bytes - before, huge_rows * 8);
    close_bench(&bench);
}
END_TEST

START_TEST(a_chain_by_index_streams_without_spilling)
{
    struct bench bench =
        open_bench((weir_options){.memory = 12 * (int64_t)BLOCK_BYTES, .threads = 2}, 60);
    ck_assert_uint_eq(total_after_maps(&bench, &toy_host_map, 3), expected_total(&bench, 3));
    weir_stats stats = session_stats(bench.session);
    ck_assert_int_eq(stats.spill_bytes, 0);
    ck_assert_int_eq(stats.network_bytes, 8 * (int64_t)(bench.ranks - 1)); /* the partial totals */
    close_bench(&bench);
}
END_TEST

START_TEST(repeated_sweeps_keep_a_budget_resident)
{
    const int64_t blocks = 128;
    const int sweeps = 6;
    struct bench bench =
        open_bench((weir_options){.memory = blocks / 2 * BLOCK_BYTES, .threads = 1}, blocks);
    weir_stream *array = then(&bench, &toy_source, NULL);
    uint64_t expected = expected_total(&bench, 0);
    ck_assert_uint_eq(total_of(&bench, weir_stream_retain(array)), expected);
    int64_t before = session_stats(bench.session).disk_read_bytes;
    for (int sweep = 0; sweep < sweeps; sweep++)
        ck_assert_uint_eq(total_of(&bench, weir_stream_retain(array)), expected);

    weir_stats stats = session_stats(bench.session);
    int64_t all = blocks * BLOCK_BYTES * bench.ranks;
    ck_assert_int_lt((stats.disk_read_bytes - before) / sweeps, all * 3 / 4); /* LRU reads all */
    ck_assert_int_le(stats.spill_bytes, all); /* a clean copy is dropped for free */
    weir_stream_release(array);
    close_bench(&bench);
}
END_TEST

START_TEST(only_the_halo_crosses_between_ranks)
{
    struct bench bench = open_bench((weir_options){0}, 3);
    bench.toy.halo = 5;
    weir_stream *smooth = then(&bench, &toy_stencil, then(&bench, &toy_source, NULL));
    assert_ok(weir_graph_run(bench.graph));
    ck_assert_int_eq(session_stats(bench.session).network_bytes,
                     2 * bench.toy.halo * 8 * (bench.ranks - 1));
    weir_stream_release(smooth);
    close_bench(&bench);
}
END_TEST

START_TEST(a_task_goes_to_most_of_its_bytes)
{
    struct bench bench = open_bench((weir_options){0}, 1);
    const int first = 0;
    const int last = bench.ranks - 1;
    const int64_t rows = 100;
    struct toy narrow = {.layout = weir_layout_create(1, &rows, &first), .cols = 1};
    struct toy wide = {.layout = weir_layout_create(1, &rows, &last), .cols = 4};
    weir_stream *inputs[] = {toy_chain(bench.graph, &toy_source, narrow, NULL, NULL),
                             toy_chain(bench.graph, &toy_source, wide, NULL, NULL)};
    weir_stream *outputs[2];
    weir_graph_add(bench.graph, &toy_mix, &narrow, inputs, 2, outputs);
    assert_ok(weir_graph_run(bench.graph));
    ck_assert_int_eq(weir_layout_home(weir_stream_description(outputs[0])->layout, 0), last);
    ck_assert_int_eq(session_stats(bench.session).network_bytes, last > 0 ? rows * 8 : 0);
    for (int s = 0; s < 2; s++) {
        weir_stream_release(inputs[s]);
        weir_stream_release(outputs[s]);
    }
    weir_layout_release(narrow.layout);
    weir_layout_release(wide.layout);
    close_bench(&bench);
}
END_TEST

START_TEST(a_chain_on_the_device_moves_only_its_result)
{
    struct bench bench = open_bench((weir_options){.gpu_memory = 64 * WEIR_MIB}, 4);
    ck_assert_uint_eq(total_after_maps(&bench, &toy_map, 5), expected_total(&bench, 5));
    weir_stats stats = session_stats(bench.session);
    ck_assert_int_eq(stats.cpu_tasks, 0);
    ck_assert_int_eq(stats.gpu_tasks, (int64_t)7 * 4 * bench.ranks);
    ck_assert_int_eq(stats.gpu_copy_bytes, 8 * (int64_t)bench.ranks);
    close_bench(&bench);
}
END_TEST

START_TEST(halos_are_joined_on_the_device)
{
    struct bench bench = open_bench((weir_options){.gpu_memory = 64 * WEIR_MIB}, 4);
    bench.toy.halo = 5;
    weir_stream *smooth = then(&bench, &toy_stencil, then(&bench, &toy_source, NULL));
    assert_ok(weir_graph_run(bench.graph));
    weir_stats stats = session_stats(bench.session);
    ck_assert_int_eq(stats.gpu_copy_bytes, 2 * stats.network_bytes); /* down there, and up here */
    weir_stream_release(smooth);
    close_bench(&bench);
}
END_TEST

START_TEST(a_task_that_is_mostly_scratch_runs_in_the_budget_named)
{
    weir_options options = {.memory = 1, .threads = 4};
    for (int attempt = 0; attempt < 2; attempt++) {
        struct bench bench = open_bench(options, 1);
        weir_layout_release(bench.toy.layout);
        bench.toy = (struct toy){
            .layout = weir_layout_even(256, 256, 1), .cols = 512, .scratch_bytes = 7 * WEIR_MIB};
        weir_stream *stored = then(&bench, &toy_host_map, then(&bench, &toy_source, NULL));
        weir_stream_release(then(&bench, &toy_total, stored));
        weir_status status = weir_graph_run(bench.graph);
        ck_assert_int_eq(status, attempt == 0 ? WEIR_BAD_INPUT : WEIR_OK);
        options.memory = suggested_budget(weir_error_message());
        weir_graph_destroy(bench.graph);
        weir_layout_release(bench.toy.layout);
        weir_session_close(bench.session, status);
    }
}
END_TEST

START_TEST(a_charge_spills_blocks_and_lowers_the_budget)
{
    struct bench bench = open_bench((weir_options){.memory = 8 * WEIR_MIB}, 40);
    weir_stream *array = then(&bench, &toy_source, NULL);
    assert_ok(weir_graph_run(bench.graph));
    int64_t usable = weir_budget_usable(bench.session);
    ck_assert_int_eq(session_stats(bench.session).spill_bytes, 0);

    assert_ok(weir_budget_charge(bench.session, 14 * WEIR_MIB, "a table"));
    ck_assert_int_eq(weir_budget_usable(bench.session), usable - 6 * WEIR_MIB);
    ck_assert_int_gt(session_stats(bench.session).spill_bytes, 0);
    ck_assert_uint_eq(total_of(&bench, array), expected_total(&bench, 0));
    weir_budget_refund(bench.session, 14 * WEIR_MIB);
    ck_assert_int_eq(weir_budget_usable(bench.session), usable);
    close_bench(&bench);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("engine behaviour");
    TCase *cases = tcase_create("counts");
    tcase_add_test(cases, a_plan_serves_any_parameters);
    tcase_add_test(cases, a_fused_chain_stores_no_block);
    tcase_add_test(cases, a_chain_by_index_streams_without_spilling);
    tcase_add_test(cases, repeated_sweeps_keep_a_budget_resident);
    tcase_add_test(cases, only_the_halo_crosses_between_ranks);
    tcase_add_test(cases, a_task_goes_to_most_of_its_bytes);
    tcase_add_test(cases, a_chain_on_the_device_moves_only_its_result);
    tcase_add_test(cases, halos_are_joined_on_the_device);
    tcase_add_test(cases, a_task_that_is_mostly_scratch_runs_in_the_budget_named);
    tcase_add_test(cases, a_charge_spills_blocks_and_lowers_the_budget);
    suite_add_tcase(suite, cases);
    return suite;
}
