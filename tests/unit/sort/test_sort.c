/* The composite sort against a plain sort, in memory and far out of it. */
#include "tests/unit/engine/harness.h"
#include "tests/unit/sort/reference.h"

#include <stdlib.h>
#include <string.h>
#include <weir/sort.h>

static const struct {
    weir_type type;
    weir_key_kind kind;
} types[] = {
    {WEIR_U8, WEIR_KEY_UNSIGNED},  {WEIR_I8, WEIR_KEY_SIGNED},    {WEIR_U16, WEIR_KEY_UNSIGNED},
    {WEIR_I16, WEIR_KEY_SIGNED},   {WEIR_U32, WEIR_KEY_UNSIGNED}, {WEIR_I32, WEIR_KEY_SIGNED},
    {WEIR_U64, WEIR_KEY_UNSIGNED}, {WEIR_I64, WEIR_KEY_SIGNED},   {WEIR_F32, WEIR_KEY_FLOAT},
    {WEIR_F64, WEIR_KEY_FLOAT},
};

enum {
    TYPES = sizeof types / sizeof types[0],
    SOURCE_BLOCK_BYTES = 10000,
};

typedef struct source_params {
    weir_type type;
    sort_problem problem;
} source_params;

static source_params source_of(weir_type type, key_pattern pattern, int64_t rows, int64_t cols)
{
    int known = 0;
    while (types[known].type != type)
        known++;
    weir_sort_order order = {types[known].kind, (int)weir_type_bytes(type), cols, cols / 2};
    return (source_params){type, {order, pattern, rows}};
}

static int64_t block_rows(const sort_problem *problem)
{
    return weir_divide_up(SOURCE_BLOCK_BYTES, problem_row_bytes(problem));
}

/* A source of unknown length. */
static weir_status describe_source(weir_setup *setup)
{
    const source_params *params = setup->params;
    setup->outputs[0].type = params->type;
    setup->outputs[0].cols = params->problem.order.cols;
    setup->outputs[0].rows = block_rows(&params->problem);
    return WEIR_OK;
}

static weir_status emit_rows(weir_task *task)
{
    const sort_problem *problem = &((const source_params *)weir_task_params(task))->problem;
    int64_t first = weir_task_index(task) * block_rows(problem);
    int64_t count = weir_min(block_rows(problem), problem->rows - first);
    if (first + count == problem->rows)
        weir_task_end(task);
    if (count == 0)
        return WEIR_OK;
    void *rows = weir_task_emit_groups(task, 0, 0, &count, 1);
    if (rows)
        problem_fill(problem, first, count, rows);
    return rows ? WEIR_OK : WEIR_FAILED;
}

static const weir_filter source_filter = {
    .name = "source",
    .outputs = {{"out", WEIR_ANY, WEIR_EMIT}},
    .params_size = sizeof(source_params),
    .describe = describe_source,
    .cpu = emit_rows,
};

/* Sorts and, if that succeeds, checks the result. */
static weir_status try_sort(weir_session *session, const source_params *source)
{
    const sort_problem *problem = &source->problem;
    weir_graph *graph = weir_graph_create(session);
    weir_stream *rows = NULL;
    weir_stream *sorted = NULL;
    weir_graph_add(graph, &source_filter, source, NULL, 0, &rows);
    weir_sort_params params = {problem->order.key_col, problem->order.descending};
    weir_graph_add(graph, &weir_sort_filter, &params, &rows, 1, &sorted);
    weir_stream_release(rows);
    weir_status status = weir_graph_run(graph);
    if (status == WEIR_OK) {
        const weir_description *description = weir_stream_description(sorted);
        ck_assert_int_eq(description->type, source->type);
        ck_assert_int_eq(description->rows, problem->rows);
        ck_assert_int_eq(description->cols, problem->order.cols);
        void *result = weir_allocate(problem->rows * problem_row_bytes(problem), 1);
        assert_ok(weir_array_read(session, sorted, (weir_region){0, problem->rows}, result));
        if (weir_process_rank() == 0)
            expect_sorted(problem, result);
        free(result);
    }
    weir_stream_release(sorted);
    weir_graph_destroy(graph);
    return status;
}

static weir_stats check_sort(weir_options options, source_params source)
{
    weir_session *session = open_session(options);
    assert_ok(try_sort(session, &source));
    assert_budget_held(session);
    weir_stats stats = session_stats(session);
    assert_ok(weir_session_close(session, WEIR_OK));
    return stats;
}

START_TEST(sorts_every_type_both_ways)
{
    source_params source = source_of(types[_i / 2].type, KEYS_RANDOM, 60000, 1 + _i % 4 / 2);
    source.problem.order.descending = _i % 2;
    check_sort((weir_options){.memory = WEIR_MIB}, source);
}
END_TEST

START_TEST(sorts_tiny_inputs)
{
    static const int64_t sizes[] = {0, 1, 2, 5, 3000};
    weir_session *session = open_session((weir_options){0});
    for (size_t i = 0; i < sizeof sizes / sizeof sizes[0]; i++) {
        source_params source = source_of(WEIR_F32, KEYS_EXTREME, sizes[i], 1 + 2 * _i);
        assert_ok(try_sort(session, &source));
    }
    assert_ok(weir_session_close(session, WEIR_OK));
}
END_TEST

START_TEST(spills_nothing_when_it_fits)
{
    weir_options options = {.memory = 64 * WEIR_MIB};
    ck_assert_int_eq(check_sort(options, source_of(WEIR_I64, KEYS_RANDOM, 200000, 1)).spill_bytes,
                     0);
}
END_TEST

START_TEST(holds_the_budget_whatever_the_keys)
{
    source_params source = source_of(WEIR_F64, (key_pattern)(_i / 2), 100000, 1 + 2 * (_i % 2));
    source.problem.order.descending = _i % 3 == 0;
    check_sort((weir_options){.memory = 512 * WEIR_KIB}, source);
}
END_TEST

START_TEST(sorts_a_hundred_times_the_budget)
{
    static const key_pattern patterns[] = {KEYS_RANDOM, KEYS_SKEWED};
    source_params source = source_of(WEIR_U64, patterns[_i], 200000, 16);
    check_sort((weir_options){.memory = 256 * WEIR_KIB}, source);
}
END_TEST

START_TEST(names_a_budget_for_wide_rows)
{
    source_params source = source_of(WEIR_I32, KEYS_FEW, 100, 20000);
    weir_session *session = open_session((weir_options){.memory = 512 * WEIR_KIB});
    ck_assert_int_eq(weir_session_close(session, try_sort(session, &source)), WEIR_BAD_INPUT);
    int64_t budget = suggested_budget(weir_error_message());
    ck_assert_msg(budget > 0, "%s", weir_error_message());
    check_sort((weir_options){.memory = budget}, source);
}
END_TEST

START_TEST(refuses_a_key_outside_the_columns)
{
    source_params source = source_of(WEIR_U8, KEYS_RANDOM, 10, 3);
    source.problem.order.key_col = 3;
    weir_session *session = open_session((weir_options){0});
    ck_assert_int_eq(weir_session_close(session, try_sort(session, &source)), WEIR_BAD_INPUT);
    ck_assert_ptr_nonnull(strstr(weir_error_message(), "key 3 is not a column"));
}
END_TEST

/* The device is simulated, unless the machine has one. */
START_TEST(sorts_partitions_on_a_device)
{
    weir_options options = {.memory = 4 * WEIR_MIB, .gpu_memory = 2 * WEIR_MIB};
    if (has_gpu())
        options.device = WEIR_DEVICE_GPU;
    weir_stats stats = check_sort(options, source_of(WEIR_F64, KEYS_EXTREME, 200000, 1 + _i));
    ck_assert_int_gt(stats.gpu_tasks, 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("sort");
    TCase *cases = tcase_create("sort");
    tcase_add_loop_test(cases, sorts_every_type_both_ways, 0, 2 * TYPES);
    tcase_add_loop_test(cases, sorts_tiny_inputs, 0, 2);
    tcase_add_test(cases, spills_nothing_when_it_fits);
    tcase_add_loop_test(cases, holds_the_budget_whatever_the_keys, 0, 2 * KEY_PATTERNS);
    tcase_add_loop_test(cases, sorts_a_hundred_times_the_budget, 0, 2);
    tcase_add_test(cases, names_a_budget_for_wide_rows);
    tcase_add_test(cases, refuses_a_key_outside_the_columns);
    tcase_add_loop_test(cases, sorts_partitions_on_a_device, 0, 2);
    suite_add_tcase(suite, cases);
    return suite;
}
