/* LAF against plain loops on the 7-point stencil, however its data is cut and wherever it lives. */
#include "tests/unit/engine/harness.h"

#include <weir/laf.h>

#include <math.h>
#include <stdlib.h>

enum {
    WIDTH = 3,
    OTHER_WIDTH = 4,
    BASIS_COLUMNS = WIDTH + OTHER_WIDTH,
    COLUMNS = 40,
};

struct setting {
    int64_t grid[3];
    weir_options options;
    bool least_memory;
};

static const struct setting settings[] = {
    {{1, 1, 1}, {0}},
    {{9, 8, 7}, {.threads = 3}},
    {{20, 19, 18}, {0}, .least_memory = true},
    {{20, 19, 18}, {.block_bytes = 20000, .gpu_memory = 600 << 10}},
    {{60, 55, 50}, {.threads = 2}},
    {{60, 55, 50}, {.memory = 6 << 20}},
    {{300, 260, 3}, {.memory = 12 << 20, .gpu_memory = 9 << 20}},
    {{60, 55, 50}, {.device = WEIR_DEVICE_GPU}},
    {{300, 260, 3}, {.device = WEIR_DEVICE_GPU, .memory = 12 << 20, .gpu_memory = 9 << 20}},
};

struct subject {
    weir_session *session;
    weir_laf *laf;
    const int64_t *grid;
    int64_t rows;
};

static struct subject open_subject(const struct setting *setting)
{
    const weir_laf_demand demand = {OTHER_WIDTH, COLUMNS};
    struct subject subject = {.grid = setting->grid};
    subject.rows = setting->grid[0] * setting->grid[1] * setting->grid[2];
    weir_options options = setting->options;
    if (setting->least_memory) {
        weir_matrix_facts facts = {.rows = subject.rows, .nonzeros = 7 * subject.rows};
        weir_session *probe = open_session((weir_options){.memory = 1});
        weir_session_close(probe,
                           weir_budget_require(probe, weir_laf_least_memory(&facts, demand), "it"));
        options.memory = suggested_budget(weir_error_message());
        ck_assert_int_gt(options.memory, 0);
    }
    subject.session = open_session(options);
    weir_matrix *matrix = NULL;
    assert_ok(weir_matrix_laplace(subject.session, setting->grid, &matrix));
    assert_ok(weir_laf_create(subject.session, matrix, demand, &subject.laf));
    return subject;
}

static double *values_of(const struct subject *subject, weir_stream *stream)
{
    assert_ok(weir_laf_run(subject->laf));
    const weir_description *shape = weir_stream_description(stream);
    double *values = weir_allocate(shape->rows * shape->cols, sizeof *values);
    assert_ok(weir_laf_read(subject->laf, stream, values));
    return values;
}

/* Compares a result with what was expected, and lets go of both. */
static void expect(const struct subject *subject, weir_stream *stream, double *expected,
                   const char *what)
{
    double *found = values_of(subject, stream);
    const weir_description *shape = weir_stream_description(stream);
    int64_t wrong = 0;
    for (int64_t i = 0; i < shape->rows * shape->cols; i++)
        wrong += !(fabs(found[i] - expected[i]) <= 1e-10 * (1 + fabs(expected[i])));
    ck_assert_msg(wrong == 0, "%s has %d wrong values", what, (int)wrong);
    weir_stream_release(stream);
    free(found);
    free(expected);
}

/* centre x + neighbour (the sum of x's neighbours) + gamma z */
static double *stencil(const struct subject *subject, const double *x, double centre,
                       double neighbour, double gamma, const double *z)
{
    double *y = weir_allocate(subject->rows * WIDTH, sizeof *y);
    for (int64_t i = 0; i < subject->rows * WIDTH; i++) {
        y[i] = centre * x[i] + (z ? gamma * z[i] : 0);
        for (int64_t axis = 0, stride = WIDTH; axis < 3; stride *= subject->grid[axis++]) {
            int64_t place = i / stride % subject->grid[axis];
            y[i] += place > 0 ? neighbour * x[i - stride] : 0;
            y[i] += place + 1 < subject->grid[axis] ? neighbour * x[i + stride] : 0;
        }
    }
    return y;
}

/* Only the last term is held, so the others are overwritten in place. */
static void check_recurrence(const struct subject *subject)
{
    weir_vectors *older = weir_laf_random(subject->laf, WIDTH, 1);
    weir_vectors *newer = weir_laf_random(subject->laf, WIDTH, 2);
    double *plain_older = values_of(subject, older);
    double *plain_newer = values_of(subject, newer);
    ck_assert(plain_older[0] != plain_newer[0]);
    for (int step = 0; step < 5; step++) {
        weir_vectors *next = weir_laf_spmm(subject->laf, 0.3, newer, -2, -1, older);
        double *plain_next = stencil(subject, plain_newer, 0.3 * 6 - 2, -0.3, -1, plain_older);
        weir_stream_release(older);
        free(plain_older);
        older = newer;
        newer = next;
        plain_older = plain_newer;
        plain_newer = plain_next;
    }
    weir_stream_release(older);
    free(plain_older);
    expect(subject, newer, plain_newer, "the recurrence");
    ck_assert_int_eq(weir_laf_passes(subject->laf), 5);
}

static void check_columnwise(const struct subject *subject, weir_vectors *x, const double *plain)
{
    static const double a[WIDTH] = {1, 5.5, -2};
    static const double b[WIDTH] = {0.25, 3, 1};
    int64_t count = subject->rows * WIDTH;
    double *magnitudes = weir_allocate(count, sizeof(double));
    double *sums = weir_allocate(count, sizeof(double));
    double *quotients = weir_allocate(count, sizeof(double));
    double *squares = weir_allocate(WIDTH, sizeof(double));
    for (int64_t i = 0; i < count; i++) {
        magnitudes[i] = fabs(plain[i]);
        sums[i] = (a[i % WIDTH] + b[i % WIDTH]) * plain[i];
        quotients[i] = plain[i] / fmax(6 - a[i % WIDTH], b[i % WIDTH]);
        squares[i % WIDTH] += plain[i] * plain[i];
    }
    double norms[WIDTH];
    assert_ok(weir_laf_norms(subject->laf, x, norms));
    ck_assert_double_eq_tol(norms[1], sqrt(squares[1]), 1e-9);
    expect(subject, weir_laf_dot(subject->laf, x, x), squares, "dot");
    expect(subject, weir_laf_axpby(subject->laf, a, x, b, x), sums, "axpby");
    expect(subject, weir_laf_spmm_absolute(subject->laf, 2, x),
           stencil(subject, magnitudes, 12, 2, 0, NULL), "|A||x|");
    weir_vectors *diagonal = weir_laf_diagonal(subject->laf);
    expect(subject, weir_laf_jacobi(subject->laf, x, diagonal, a, b), quotients, "jacobi");
    weir_stream_release(diagonal);
    free(magnitudes);
}

/* w - V (V' w) / rows, with the Gram matrix never read before it is used. */
static void check_projection(const struct subject *subject, weir_vectors *w, const double *plain_w)
{
    weir_vectors *blocks[] = {weir_laf_random(subject->laf, WIDTH, 4),
                              weir_laf_random(subject->laf, OTHER_WIDTH, 5)};
    double *plain[] = {values_of(subject, blocks[0]), values_of(subject, blocks[1])};
    double *gram = weir_allocate((int64_t)BASIS_COLUMNS * WIDTH, sizeof *gram);
    double *rest = weir_duplicate(plain_w, subject->rows * WIDTH, sizeof *rest);
    double alpha = -1 / (double)subject->rows;
    for (int k = 0; k < BASIS_COLUMNS; k++) {
        const double *column = k < WIDTH ? plain[0] + k : plain[1] + k - WIDTH;
        int64_t stride = k < WIDTH ? WIDTH : OTHER_WIDTH;
        double *dots = gram + (int64_t)k * WIDTH;
        for (int64_t i = 0; i < subject->rows * WIDTH; i++)
            dots[i % WIDTH] += column[i / WIDTH * stride] * plain_w[i];
        for (int64_t i = 0; i < subject->rows * WIDTH; i++)
            rest[i] += alpha * column[i / WIDTH * stride] * dots[i % WIDTH];
    }
    weir_basis basis = {blocks, 2};
    weir_small *product = weir_laf_gram(subject->laf, basis, w);
    expect(subject, weir_laf_gemm(subject->laf, alpha, basis, product, w), rest, "the projection");
    expect(subject, product, gram, "gram");
    for (int b = 0; b < 2; b++) {
        weir_stream_release(blocks[b]);
        free(plain[b]);
    }
}

START_TEST(operations_match_plain_loops)
{
    const struct setting *setting = &settings[_i];
    if (setting->options.device == WEIR_DEVICE_GPU && !has_gpu())
        return;
    struct subject subject = open_subject(setting);
    check_recurrence(&subject);
    weir_vectors *x = weir_laf_random(subject.laf, WIDTH, 3);
    double *plain = values_of(&subject, x);
    check_columnwise(&subject, x, plain);
    check_projection(&subject, x, plain);
    weir_stream_release(x);
    free(plain);

    assert_budget_held(subject.session);
    weir_stats stats = session_stats(subject.session);
    ck_assert_int_eq(stats.gpu_tasks > 0, weir_session_resources(subject.session)->gpu_memory > 0);
    weir_laf_destroy(subject.laf);
    assert_ok(weir_session_close(subject.session, WEIR_OK));
}
END_TEST

START_TEST(a_mistake_surfaces_at_the_next_read)
{
    struct subject subject = open_subject(&settings[1]);
    weir_vectors *narrow = weir_laf_random(subject.laf, 1, 1);
    weir_vectors *wide = weir_laf_random(subject.laf, 2, 1);
    weir_vectors *wrong = weir_laf_spmm(subject.laf, 1, narrow, 0, 1, wide);
    double norms[WEIR_MAX_WIDTH];
    ck_assert_ptr_null(wrong);
    ck_assert_int_eq(weir_laf_norms(subject.laf, wrong, norms), WEIR_BAD_INPUT);
    ck_assert_str_eq(weir_error_message(),
                     "filter 'spmm': the vectors do not have the matrix's rows and one width");
    weir_stream_release(narrow);
    weir_stream_release(wide);
    weir_laf_destroy(subject.laf);
    ck_assert_int_eq(weir_session_close(subject.session, WEIR_OK), WEIR_BAD_INPUT);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("LAF");
    TCase *cases = tcase_create("operations");
    tcase_add_loop_test(cases, operations_match_plain_loops, 0, sizeof settings / sizeof *settings);
    tcase_add_test(cases, a_mistake_surfaces_at_the_next_read);
    suite_add_tcase(suite, cases);
    return suite;
}
