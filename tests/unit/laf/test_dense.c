/* LAF's dense calls against plain loops. Entries are small integers, so every sum is exact. */
#include "tests/unit/engine/harness.h"

#include <weir/basic.h>
#include <weir/collective.h>
#include <weir/io.h>
#include <weir/laf.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const weir_options settings[] = {
    {.threads = 2},
    {.threads = 1, .memory = 400 << 10},
    {.threads = 3, .memory = 1 << 20, .block_bytes = 9000},
    {.threads = 2, .memory = 1 << 20, .gpu_memory = 500 << 10},
    {.device = WEIR_DEVICE_GPU},
    {.device = WEIR_DEVICE_GPU, .memory = 1 << 20, .gpu_memory = 500 << 10},
};

struct sizes {
    int64_t rows, inner, cols;
};

static const struct sizes shapes[] = {
    {1, 1, 1},    {7, 5, 3},     {131, 157, 173}, {3001, 9, 5},  {3, 11, 2003}, {2, 3001, 7},
    {1, 300, 90}, {260, 300, 1}, {1, 2500, 1},    {150, 1, 140}, {0, 4, 3},
};

struct subject {
    weir_session *session;
    weir_laf *laf;
};

static struct subject open_subject(weir_options options, int64_t rows)
{
    struct subject subject = {open_session(options)};
    assert_ok(weir_laf_create_dense(subject.session, rows, (weir_laf_demand){2, 8}, &subject.laf));
    return subject;
}

static weir_status close_subject(struct subject subject)
{
    weir_laf_destroy(subject.laf);
    return weir_session_close(subject.session, WEIR_OK);
}

struct pattern {
    uint64_t seed;
    bool transposed;
};

static double pattern_entry(int64_t row, int64_t col, void *context)
{
    const struct pattern *pattern = context;
    int64_t place = pattern->transposed ? col * 100003 + row : row * 100003 + col;
    return (double)(scramble(scramble(pattern->seed) + (uint64_t)place) % 9) - 4;
}

static double *plain_matrix(uint64_t seed, int64_t rows, int64_t cols)
{
    double *values = weir_allocate(rows * cols, sizeof *values);
    for (int64_t i = 0; i < rows * cols; i++)
        values[i] = pattern_entry(i / cols, i % cols, &(struct pattern){seed});
    return values;
}

/* The matrix, or its transpose. */
static weir_dense *stored(weir_laf *laf, struct pattern pattern, int64_t rows, int64_t cols,
                          weir_type type)
{
    weir_dense *x = weir_laf_generate(laf, pattern.transposed ? cols : rows,
                                      pattern.transposed ? rows : cols, pattern_entry, &pattern);
    weir_laf_assign(&x, weir_laf_cast(laf, x, type));
    return x;
}

static double *plain_product(struct sizes sizes)
{
    double *a = plain_matrix(1, sizes.rows, sizes.inner);
    double *b = plain_matrix(2, sizes.inner, sizes.cols);
    double *c = weir_allocate(sizes.rows * sizes.cols, sizeof *c);
    for (int64_t row = 0; row < sizes.rows; row++)
        for (int64_t k = 0; k < sizes.inner; k++)
            for (int64_t col = 0; col < sizes.cols; col++)
                c[row * sizes.cols + col] += a[row * sizes.inner + k] * b[k * sizes.cols + col];
    free(a);
    free(b);
    return c;
}

/* Releases x. */
static int64_t count_wrong(weir_laf *laf, weir_dense *x, const double *expected, int64_t count)
{
    double *found = weir_allocate(count, sizeof *found);
    ck_assert_msg(x, "%s", weir_error_message());
    ck_assert_int_eq(weir_stream_description(x)->rows * weir_stream_description(x)->cols, count);
    assert_ok(weir_laf_read(laf, x, found));
    int64_t wrong = 0;
    for (int64_t i = 0; i < count; i++)
        wrong += found[i] != expected[i] && !(isnan(found[i]) && isnan(expected[i]));
    weir_stream_release(x);
    free(found);
    return wrong;
}

static void check_products(weir_laf *laf, struct sizes sizes)
{
    double *expected = plain_product(sizes);
    for (int variant = 0; variant < 8; variant++) {
        struct pattern left = {1, variant & 1};
        struct pattern right = {2, variant & 2};
        weir_type type = variant & 4 ? WEIR_F32 : WEIR_F64;
        if (sizes.rows == 0 && left.transposed)
            continue;
        weir_dense *a = stored(laf, left, sizes.rows, sizes.inner, type);
        weir_dense *b = stored(laf, right, sizes.inner, sizes.cols, type);
        weir_dense *c = weir_laf_matmul_transposed(laf, a, left.transposed, b, right.transposed);
        weir_stream_release(a);
        weir_stream_release(b);
        ck_assert(!c || weir_stream_description(c)->type == type);
        ck_assert_msg(count_wrong(laf, c, expected, sizes.rows * sizes.cols) == 0,
                      "variant %d of %d x %d x %d is wrong", variant, (int)sizes.rows,
                      (int)sizes.inner, (int)sizes.cols);
    }
    free(expected);
}

static bool is_unavailable(weir_options options)
{
    return options.device == WEIR_DEVICE_GPU && !has_gpu();
}

START_TEST(products_match_plain_loops)
{
    if (is_unavailable(settings[_i]))
        return;
    struct subject subject = open_subject(settings[_i], 0);
    for (size_t shape = 0; shape < sizeof shapes / sizeof *shapes; shape++)
        check_products(subject.laf, shapes[shape]);
    assert_budget_held(subject.session);
    ck_assert_int_eq(session_stats(subject.session).gpu_tasks > 0,
                     weir_session_resources(subject.session)->gpu_memory > 0);
    assert_ok(close_subject(subject));
}
END_TEST

START_TEST(an_empty_sum_is_zero)
{
    struct subject subject = open_subject(settings[1], 0);
    static const int64_t sides[] = {3, 200};
    int64_t side = sides[_i];
    weir_dense *none = weir_laf_copy(subject.laf, WEIR_F64, 0, side, NULL);
    double *zeros = weir_allocate(side * side, sizeof *zeros);
    weir_dense *product = weir_laf_matmul_transposed(subject.laf, none, true, none, false);
    ck_assert_int_eq(count_wrong(subject.laf, product, zeros, side * side), 0);
    double norm = 1;
    assert_ok(weir_laf_norm(subject.laf, none, &norm));
    ck_assert_double_eq(norm, 0);
    free(zeros);
    weir_stream_release(none);
    assert_ok(close_subject(subject));
}
END_TEST

/* x and y come in other types and cuts. */
static void check_scalar_calls(weir_laf *laf, int64_t rows, int64_t cols)
{
    int64_t count = rows * cols;
    double *plain_x = plain_matrix(3, rows, cols);
    double *plain_y = plain_matrix(4, rows, cols);
    double *sums = weir_allocate(count, sizeof *sums);
    int16_t *shorts = weir_allocate(count, sizeof *shorts);
    double inner = 0;
    double squares = 0;
    for (int64_t i = 0; i < count; i++) {
        shorts[i] = (int16_t)plain_y[i];
        sums[i] = -3 * (0.5 * plain_x[i] + plain_y[i]);
        inner += plain_x[i] * plain_y[i];
        squares += plain_x[i] * plain_x[i];
    }
    weir_dense *x = weir_laf_copy(laf, WEIR_F64, rows, cols, plain_x);
    weir_dense *y = weir_laf_copy(laf, WEIR_I16, rows, cols, shorts);
    weir_dense *z = weir_laf_axpy(laf, 0.5, x, y);
    weir_laf_assign(&z, weir_laf_scale(laf, -3, z));
    ck_assert_int_eq(count_wrong(laf, z, sums, count), 0);
    for (int pass = 0; pass < 2; pass++) {
        double found = 0;
        assert_ok(weir_laf_inner(laf, x, y, &found));
        ck_assert_double_eq(found, inner);
        assert_ok(weir_laf_norm(laf, x, &found));
        ck_assert_double_eq(found, sqrt(squares));
        weir_laf_assign(&x, weir_laf_cast(laf, x, WEIR_F32));
    }
    assert_ok(weir_laf_read_rows(laf, x, (weir_region){rows / 2, 2}, sums));
    ck_assert_mem_eq(sums, plain_x + rows / 2 * cols, (size_t)(2 * cols) * sizeof *sums);
    ck_assert_int_eq(count_wrong(laf, y, plain_y, count), 0);
    weir_stream_release(x);
    free(plain_x);
    free(plain_y);
    free(sums);
    free(shorts);
}

START_TEST(scalar_calls_match_plain_loops)
{
    if (is_unavailable(settings[_i]))
        return;
    struct subject subject = open_subject(settings[_i], 20011);
    check_scalar_calls(subject.laf, 20011, 2);
    check_scalar_calls(subject.laf, 301, 403);
    assert_budget_held(subject.session);
    assert_ok(close_subject(subject));
}
END_TEST

START_TEST(norms_survive_extreme_scales)
{
    static const double scales[] = {1e-200, 1e200, 1e-30, 1e30};
    struct subject subject = open_subject(settings[0], 900);
    weir_dense *x = weir_laf_constant(subject.laf, 1, scales[_i]);
    weir_laf_assign(&x, weir_laf_cast(subject.laf, x, _i < 2 ? WEIR_F64 : WEIR_F32));
    double norm = 0;
    assert_ok(weir_laf_norm(subject.laf, x, &norm));
    ck_assert_double_eq_tol(norm / scales[_i], 30, 1e-5);
    weir_stream_release(x);
    assert_ok(close_subject(subject));
}
END_TEST

/* A dense product is cut unlike the LAF's vectors, and must still combine with them. */
START_TEST(a_product_serves_as_vectors)
{
    const struct sizes sizes = {3001, 40, 2};
    struct subject subject = open_subject(settings[1], sizes.rows);
    weir_laf *laf = subject.laf;
    weir_dense *a = stored(laf, (struct pattern){1}, sizes.rows, sizes.inner, WEIR_F64);
    weir_dense *b = stored(laf, (struct pattern){2}, sizes.inner, sizes.cols, WEIR_F64);
    weir_vectors *c = weir_laf_matmul(laf, a, b);
    weir_vectors *twos = weir_laf_constant(laf, 1, 2);
    double *plain = plain_product(sizes);
    double sums[2] = {0};
    for (int64_t i = 0; i < sizes.rows * sizes.cols; i++)
        sums[i % 2] += 2 * plain[i];
    ck_assert_int_eq(count_wrong(laf, weir_laf_gram(laf, (weir_basis){&twos, 1}, c), sums, 2), 0);
    free(plain);
    weir_stream_release(a);
    weir_stream_release(b);
    weir_stream_release(c);
    weir_stream_release(twos);
    assert_ok(close_subject(subject));
}
END_TEST

START_TEST(any_filter_gives_a_value_that_can_be_saved)
{
    struct subject subject = open_subject(settings[0], 0);
    char folder[] = "/tmp/weir-test-XXXXXX";
    bool is_first = weir_session_resources(subject.session)->rank == 0;
    ck_assert(!is_first || mkdtemp(folder));
    assert_ok(weir_broadcast(subject.session, folder, sizeof folder));
    char *path = weir_format("%s/x.npy", folder);

    weir_dense *x = NULL;
    weir_graph_add(weir_laf_graph(subject.laf), &weir_range_filter,
                   &(weir_range_params){.rows = 3, .cols = 2, .start = 5}, NULL, 0, &x);
    assert_ok(weir_laf_run(subject.laf));
    assert_ok(weir_array_save(subject.session, x, &(weir_write_params){path}));
    weir_stream_release(x);
    x = weir_laf_load(subject.laf, path, NULL);
    ck_assert_int_eq(count_wrong(subject.laf, x, (double[]){5, 6, 7, 8, 9, 10}, 6), 0);
    assert_ok(close_subject(subject));
    ck_assert(!is_first || (unlink(path) == 0 && rmdir(folder) == 0));
    free(path);
}
END_TEST

static weir_dense *make_mistake(weir_laf *laf, weir_dense *x, weir_dense *y, int mistake)
{
    switch (mistake) {
    case 0:
        return weir_laf_matmul(laf, x, y);
    case 1:
        return weir_laf_axpy(laf, 1, x, y);
    case 2:
        return weir_laf_apply(laf, x);
    case 3:
        return weir_laf_copy(laf, WEIR_F64, -1, 2, NULL);
    default:
        return weir_laf_load(laf, "no-such-file.npy", NULL);
    }
}

START_TEST(a_mistake_is_kept_and_named)
{
    static const char *const messages[] = {
        "a is 3 x 2 and b is 4 x 2, but the columns of a must be as many as the rows of b",
        "x is 3 x 2 and y is 4 x 2, but they must have the same shape",
        "this LAF has no sparse matrix", "this one is -1 x 2", "no-such-file.npy"};
    struct subject subject = open_subject(settings[0], 3);
    weir_dense *x = stored(subject.laf, (struct pattern){1}, 3, 2, WEIR_F64);
    weir_dense *y = stored(subject.laf, (struct pattern){2}, 4, 2, WEIR_F64);
    weir_dense *wrong = make_mistake(subject.laf, x, y, _i);
    ck_assert_ptr_null(wrong);
    ck_assert_ptr_null(weir_laf_matmul(subject.laf, wrong, weir_laf_scale(subject.laf, 2, wrong)));
    double norm = 0;
    ck_assert_int_eq(weir_laf_norm(subject.laf, wrong, &norm), WEIR_BAD_INPUT);
    ck_assert_msg(strstr(weir_error_message(), messages[_i]), "%s", weir_error_message());
    weir_stream_release(x);
    weir_stream_release(y);
    ck_assert_int_eq(close_subject(subject), WEIR_BAD_INPUT);
}
END_TEST

Suite *test_suite(void)
{
    const int setting_count = sizeof settings / sizeof *settings;
    Suite *suite = suite_create("LAF on dense matrices");
    TCase *cases = tcase_create("operations");
    tcase_add_loop_test(cases, products_match_plain_loops, 0, setting_count);
    tcase_add_loop_test(cases, scalar_calls_match_plain_loops, 0, setting_count);
    tcase_add_loop_test(cases, an_empty_sum_is_zero, 0, 2);
    tcase_add_loop_test(cases, norms_survive_extreme_scales, 0, 4);
    tcase_add_test(cases, a_product_serves_as_vectors);
    tcase_add_test(cases, any_filter_gives_a_value_that_can_be_saved);
    tcase_add_loop_test(cases, a_mistake_is_kept_and_named, 0, 5);
    suite_add_tcase(suite, cases);
    return suite;
}
