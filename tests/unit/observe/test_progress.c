/* The time left, and the words for it. */
#include "scheduler/pace.h"
#include "tests/unit/observe/suite.h"

#include <stdlib.h>

START_TEST(steady_work_ends_when_foretold)
{
    struct pace pace = pace_start((struct milestone){100, 0});
    ck_assert_double_lt(pace_finish(&pace, 50, 101), 0);
    for (int done = 1; done < 50; done++) {
        pace_note(&pace, (struct milestone){100 + 10.0 * done, done});
        ck_assert_double_eq_tol(pace_finish(&pace, 50, 109 + 10.0 * done), 600, 1e-9);
    }
}
END_TEST

START_TEST(a_fast_start_is_forgotten_and_a_stall_is_noticed)
{
    struct pace pace = pace_start((struct milestone){0, 0});
    for (int second = 1; second <= 100; second++)
        pace_note(&pace, (struct milestone){second, 500 + second});
    ck_assert_double_eq_tol(pace_finish(&pace, 1000, 100), 500, 1e-9);
    ck_assert_double_gt(pace_finish(&pace, 1000, 200), 1000);
}
END_TEST

static const struct {
    weir_progress progress;
    const char *text;
} wordings[] = {
    {{"reading", "bytes", 1 << 29, 1 << 30, .seconds_left = 13.2},
     "reading: 50%, 512 MiB of 1 GiB, about 14 s left"},
    {{"solving", NULL, 0.999, 1, .seconds_left = 7300}, "solving: 99%, about 2 h 2 min left"},
    {{"packing", "rows", 12345, 2e6, .seconds_left = 195},
     "packing: 0%, 12.3k of 2M rows, about 3 min 20 s left"},
    {{"running", "tasks", 900, 0, 45.5, .seconds_left = -1}, "running: 900 tasks, 45.5/s"},
    {{"a\n\033[2J", "tasks", .seconds_left = -1}, "a??[2J"},
};

START_TEST(progress_reads_well)
{
    char *text = weir_progress_text(&wordings[_i].progress);
    ck_assert_str_eq(text, wordings[_i].text);
    free(text);
}
END_TEST

TCase *progress_tests(void)
{
    TCase *tests = tcase_create("progress");
    tcase_add_test(tests, steady_work_ends_when_foretold);
    tcase_add_test(tests, a_fast_start_is_forgotten_and_a_stall_is_noticed);
    tcase_add_loop_test(tests, progress_reads_well, 0, sizeof wordings / sizeof *wordings);
    return tests;
}
