/* The sorting kernels against plain loops, on the CPU and on the GPU if there is one. */
#include "tests/unit/kernels/support.h"
#include "tests/unit/sort/reference.h"
#include "tests/unit/suite.h"

#include <stdlib.h>
#include <string.h>
#include <weir/support.h>

static const weir_sort_order types[] = {
    {WEIR_KEY_UNSIGNED, 1}, {WEIR_KEY_SIGNED, 1}, {WEIR_KEY_UNSIGNED, 2}, {WEIR_KEY_SIGNED, 2},
    {WEIR_KEY_UNSIGNED, 4}, {WEIR_KEY_SIGNED, 4}, {WEIR_KEY_FLOAT, 4},    {WEIR_KEY_UNSIGNED, 8},
    {WEIR_KEY_SIGNED, 8},   {WEIR_KEY_FLOAT, 8},
};

enum {
    TYPES = sizeof types / sizeof types[0]
};

static sort_problem random_problem(int type, key_pattern pattern, int64_t rows, int64_t cols)
{
    sort_problem problem = {types[type], pattern, rows};
    problem.order.cols = cols;
    problem.order.key_col = random_below(cols);
    problem.order.descending = random_below(2);
    return problem;
}

static void check_sort(const sort_problem *problem, void *stream)
{
    int64_t bytes = weir_round_up(problem->rows * problem_row_bytes(problem), 8);
    int64_t scratch_bytes = stream ? weir_kernel_sort_gpu_scratch(problem->rows)
                                   : weir_kernel_sort_scratch(&problem->order, problem->rows);
    void *rows = allocate(bytes);
    void *blank = allocate(bytes);
    problem_fill(problem, 0, problem->rows, rows);
    void *in = upload(rows, bytes);
    bool in_place = problem->order.cols == 1 && random_below(2);
    weir_sort sort = {
        .order = problem->order,
        .rows = problem->rows,
        .in = in,
        .out = in_place ? in : upload(blank, bytes),
        .scratch = upload(allocate(scratch_bytes), scratch_bytes),
    };
    ck_assert(weir_kernel_sort(&sort, stream));
    expect_sorted(problem, download_values(sort.out, bytes / 8));
    release_all();
}

START_TEST(sorts_every_type_and_pattern)
{
    void *stream = begin_test(_i);
    static const int64_t sizes[] = {0, 1, 2, 3, 4, 17, 100, 2500, 14000};
    for (int type = 0; type < TYPES; type++) {
        for (key_pattern pattern = 0; pattern < KEY_PATTERNS; pattern++) {
            for (size_t size = 0; size < sizeof sizes / sizeof sizes[0]; size++) {
                sort_problem column = random_problem(type, pattern, sizes[size], 1);
                check_sort(&column, stream);
                sort_problem rows =
                    random_problem(type, pattern, sizes[size] / 2, 2 + random_below(4));
                check_sort(&rows, stream);
            }
        }
    }
}
END_TEST

START_TEST(sorts_runs_far_beyond_the_cache_step)
{
    void *stream = begin_test(_i);
    static const key_pattern patterns[] = {KEYS_RANDOM, KEYS_SKEWED, KEYS_CLUSTERED};
    for (int i = 0; i < 6; i++) {
        sort_problem problem =
            random_problem(TYPES - 1 - i % 3, patterns[i / 2], 150000, 1 + i % 2);
        check_sort(&problem, stream);
    }
}
END_TEST

static int compare_splitters(const void *left, const void *right)
{
    const weir_splitter *a = left;
    const weir_splitter *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

/* Keys of the rows, at positions before, among and after theirs. */
static weir_splitter *random_splitters(const weir_split *split, int64_t row_bytes)
{
    weir_splitter *splitters = allocate((split->ways - 1) * (int64_t)sizeof *splitters);
    for (int64_t i = 0; i < split->ways - 1; i++) {
        const char *row = (const char *)split->in + random_below(split->rows) * row_bytes;
        splitters[i].key = weir_sort_key(&split->order, row);
        splitters[i].position = random_below(3 * split->rows);
    }
    qsort(splitters, (size_t)split->ways - 1, sizeof *splitters, compare_splitters);
    return splitters;
}

static int64_t range_of(const weir_split *split, int64_t row, int64_t row_bytes)
{
    weir_splitter own = {weir_sort_key(&split->order, (const char *)split->in + row * row_bytes),
                         split->first_position + row};
    int64_t range = 0;
    while (range < split->ways - 1 && compare_splitters(&split->splitters[range], &own) <= 0)
        range++;
    return range;
}

static void check_split(const sort_problem *problem, int64_t ways)
{
    int64_t row_bytes = problem_row_bytes(problem);
    char *in = allocate(problem->rows * row_bytes);
    char *out = allocate(problem->rows * row_bytes);
    problem_fill(problem, 0, problem->rows, in);
    weir_split split = {problem->order, problem->rows, problem->rows, in, ways};
    split.splitters = random_splitters(&split, row_bytes);
    split.scratch = allocate(weir_kernel_split_scratch(problem->rows));
    int64_t counts[WEIR_SORT_MOST_WAYS];
    weir_kernel_classify(&split, counts);
    weir_kernel_scatter(&split, counts, out);

    int64_t next[WEIR_SORT_MOST_WAYS + 1] = {0};
    for (int64_t way = 0; way < ways; way++)
        next[way + 1] = next[way] + counts[way];
    ck_assert_int_eq(next[ways], problem->rows);
    for (int64_t row = 0; row < problem->rows; row++) {
        int64_t range = range_of(&split, row, row_bytes);
        if (counts[range]-- == 0 ||
            memcmp(out + next[range]++ * row_bytes, in + row * row_bytes, (size_t)row_bytes) != 0)
            ck_abort_msg("row %ld is not in range %ld of %ld", (long)row, (long)range, (long)ways);
    }
    release_all();
}

START_TEST(cuts_rows_by_key_and_position)
{
    begin_test(0);
    static const int64_t ways[] = {1, 2, 3, 40, WEIR_SORT_MOST_WAYS};
    for (int type = 0; type < TYPES; type++) {
        for (key_pattern pattern = 0; pattern < KEY_PATTERNS; pattern++) {
            for (size_t i = 0; i < sizeof ways / sizeof ways[0]; i++) {
                int64_t rows = 1 + random_below(ways[i] > 100 ? 300 : 5000);
                sort_problem problem = random_problem(type, pattern, rows, 1 + random_below(3));
                check_split(&problem, ways[i]);
            }
        }
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("sort_kernels");
    TCase *cases = tcase_create("sort_kernels");
    tcase_add_loop_test(cases, sorts_every_type_and_pattern, 0, backend_count());
    tcase_add_loop_test(cases, sorts_runs_far_beyond_the_cache_step, 0, backend_count());
    tcase_add_test(cases, cuts_rows_by_key_and_position);
    suite_add_tcase(suite, cases);
    return suite;
}
