/* The property test: random graphs give the interpreter's result, end, and hold their budgets, from
 * the smallest that the engine accepts upwards, with and without a device.
 * WEIR_TEST_SEEDS sets how many programs run. */
#include "scheduler/scheduler.h"
#include "tests/unit/engine/program.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_SEEDS = 100,
    MOST_REFUSALS = 30,
};

static weir_stats totals;

/* Runs a program, twice if it goes through, so that the second time reuses plans. Returns 0, or the
 * budget that its refusal named. */
static int64_t attempt(uint64_t seed, weir_options options)
{
    weir_session *session = open_session(options);
    /* Half of the programs take several rounds for graphs of a few tasks. */
    if (seed % 2)
        session->scheduler->plans.limit = 1 + (int64_t)(scramble(seed) % 20000);
    weir_status status = run_program(session, seed);
    if (status == WEIR_OK)
        status = run_program(session, seed);
    if (status == WEIR_OK) {
        assert_budget_held(session);
        weir_stats stats = session_stats(session);
        totals.spill_bytes += stats.spill_bytes;
        totals.gpu_tasks += stats.gpu_tasks;
    }
    if (weir_session_close(session, status) == WEIR_OK)
        return 0;
    int64_t enough = suggested_budget(weir_error_message());
    if (strstr(weir_error_message(), ", or raise --memory")) /* for what it cannot foresee */
        enough = 2 * options.memory;
    ck_assert_msg(enough > options.memory, "seed %d: %s", (int)seed, weir_error_message());
    return enough;
}

static void try_seed(uint64_t seed)
{
    uint64_t state = scramble(~seed);
    weir_options options = {
        .memory = 1, .threads = (int)random_between(&state, 1, 4), .no_fusion = seed % 7 == 0};
    int refusals = 0;
    /* Each of a program's graphs may ask for more than the ones before it. */
    for (int64_t enough = attempt(seed, options); enough > 0; enough = attempt(seed, options)) {
        options.memory = enough;
        ck_assert_int_lt(refusals++, MOST_REFUSALS);
    }
    int64_t least = options.memory;

    options.gpu_memory = random_between(&state, 1024, 2 * least);
    ck_assert_int_eq(attempt(seed, options), 0);

    options.memory = least + random_between(&state, 0, 6 * least);
    options.gpu_memory = random_between(&state, 0, 1) * random_between(&state, 1024, 8 * least);
    ck_assert_int_eq(attempt(seed, options), 0);
}

START_TEST(random_graphs_match_the_interpreter)
{
    const char *asked = getenv("WEIR_TEST_SEEDS");
    uint64_t seeds = asked ? strtoull(asked, NULL, 10) : DEFAULT_SEEDS;
    for (uint64_t seed = 0; seed < seeds; seed++)
        try_seed(seed);
    ck_assert_int_gt(totals.spill_bytes, 0);
    ck_assert_int_gt(totals.gpu_tasks, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("engine graphs");
    TCase *cases = tcase_create("random");
    tcase_add_test(cases, random_graphs_match_the_interpreter);
    suite_add_tcase(suite, cases);
    return suite;
}
