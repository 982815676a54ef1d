/* The kernels on dense vectors against naive loops. */
#include "tests/unit/kernels/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double TOLERANCE = 1e-10;

/* The width of the blocks is 0 for a mix. */
static const struct shape {
    int64_t rows;
    int count, width;
} shapes[] = {{0, 2, 0},    {1, 3, 0},   {700, 0, 0}, {2501, 5, 0}, {67, 300, 0},
              {1030, 9, 4}, {515, 7, 2}, {300, 3, 8}, {99, 150, 1}, {20011, 1, 3}};

enum {
    SHAPE_COUNT = sizeof shapes / sizeof shapes[0]
};

typedef struct basis {
    weir_columns *blocks; /* their data is on the back end */
    double *joined;       /* row-major, on the host */
    int64_t columns;
} basis;

static basis make_basis(struct shape shape)
{
    basis v = {.blocks = allocate(shape.count * (int64_t)sizeof(weir_columns))};
    for (int i = 0; i < shape.count; i++) {
        v.blocks[i].width = shape.width ? shape.width : 1 + (int)random_below(WEIR_MAX_WIDTH);
        v.columns += v.blocks[i].width;
    }
    v.joined = random_values(shape.rows * v.columns);
    int64_t first = 0;
    for (int i = 0; i < shape.count; i++) {
        int width = v.blocks[i].width;
        double *block = allocate(shape.rows * width * (int64_t)sizeof *block);
        for (int64_t k = 0; k < shape.rows * width; k++)
            block[k] = v.joined[k / width * v.columns + first + k % width];
        v.blocks[i].data = upload_values(block, shape.rows * width);
        first += width;
    }
    return v;
}

static void *make_scratch(int64_t values)
{
    int64_t bytes = weir_kernel_reduce_scratch(values);
    return upload(allocate(bytes), bytes);
}

START_TEST(gram_matches_and_repeats)
{
    void *stream = begin_test(_i / SHAPE_COUNT);
    struct shape shape = shapes[_i % SHAPE_COUNT];
    basis v = make_basis(shape);
    for (int width = 1; width <= WEIR_MAX_WIDTH; width++) {
        int64_t values = v.columns * width;
        double *w = random_values(shape.rows * width);
        double *expected = random_values(values);
        double *again = upload_values(expected, values);
        weir_gram gram = {
            .rows = shape.rows,
            .v = v.blocks,
            .count = shape.count,
            .w = {upload_values(w, shape.rows * width), width},
            .result = upload_values(expected, values),
            .scratch = make_scratch(values),
        };
        for (int64_t k = 0; k < values; k++) {
            for (int64_t row = 0; row < shape.rows; row++)
                expected[k] += v.joined[row * v.columns + k / width] * w[row * width + k % width];
        }
        weir_kernel_gram(&gram, stream);
        expect_values(gram.result, expected, values, TOLERANCE);
        expected = download_values(gram.result, values);
        gram.result = again;
        weir_kernel_gram(&gram, stream);
        expect_values(again, expected, values, 0.0);
    }
}
END_TEST

static void check_gemm(struct shape shape, basis v, int width, void *stream)
{
    int64_t count = shape.rows * width;
    double *c = random_values(v.columns * width);
    double *expected = random_values(count);
    weir_gemm gemm = {
        .rows = shape.rows,
        .v = v.blocks,
        .count = shape.count,
        .c = upload_values(c, v.columns * width),
        .alpha = -0.7,
        .width = width,
        .w = upload_values(expected, count),
        .y = upload_values(allocate(count * (int64_t)sizeof(double)), count),
    };
    int64_t kind = random_below(3);
    if (kind == 0)
        gemm.w = NULL;
    if (kind == 1)
        gemm.w = gemm.y = upload_values(expected, count);
    for (int64_t k = 0; k < count; k++) {
        double sum = 0.0;
        for (int64_t i = 0; i < v.columns; i++)
            sum += v.joined[k / width * v.columns + i] * c[i * width + k % width];
        expected[k] = (gemm.w ? expected[k] : 0.0) + gemm.alpha * sum;
    }
    weir_kernel_gemm(&gemm, stream);
    expect_values(gemm.y, expected, count, TOLERANCE);
}

START_TEST(gemm_matches)
{
    void *stream = begin_test(_i / SHAPE_COUNT);
    struct shape shape = shapes[_i % SHAPE_COUNT];
    basis v = make_basis(shape);
    for (int width = 1; width <= WEIR_MAX_WIDTH; width++)
        check_gemm(shape, v, width, stream);
}
END_TEST

/* An operation with x and y on the back end, and their copies on the host. */
typedef struct operands {
    weir_columnwise operation;
    double *x, *y;
    int64_t count;
} operands;

static operands make_operands(int64_t rows, int width)
{
    operands made = {.operation = {.rows = rows, .width = width}, .count = rows * width};
    made.x = random_values(made.count);
    made.y = random_values(made.count);
    made.operation.out = upload_values(made.x, made.count);
    made.operation.x = random_below(2) ? made.operation.out : upload_values(made.x, made.count);
    made.operation.y = upload_values(made.y, made.count);
    for (int c = 0; c < width; c++) {
        made.operation.a[c] = random_value();
        made.operation.b[c] = 0.2 + 0.1 * random_value();
    }
    return made;
}

static void check_axpby(operands in, bool with_y, void *stream)
{
    weir_columnwise operation = in.operation;
    if (!with_y)
        operation.y = NULL;
    for (int64_t k = 0; k < in.count; k++) {
        int64_t c = k % operation.width;
        in.x[k] = operation.a[c] * in.x[k] + (with_y ? operation.b[c] * in.y[k] : 0.0);
    }
    weir_kernel_axpby(&operation, stream);
    expect_values(operation.out, in.x, in.count, 1e-15);
}

static void check_dot(operands in, void *stream)
{
    weir_columnwise operation = in.operation;
    double *expected = random_values(operation.width);
    operation.out = upload_values(expected, operation.width);
    operation.scratch = make_scratch(operation.width);
    for (int64_t k = 0; k < in.count; k++)
        expected[k % operation.width] += in.x[k] * in.y[k];
    weir_kernel_dot(&operation, stream);
    expect_values(operation.out, expected, operation.width, TOLERANCE);
}

static void check_jacobi(operands in, void *stream)
{
    weir_columnwise operation = in.operation;
    for (int64_t k = 0; k < in.count; k++) {
        int64_t c = k % operation.width;
        in.x[k] /= fmax(fabs(in.y[k / operation.width] - operation.a[c]), operation.b[c]);
    }
    weir_kernel_jacobi(&operation, stream);
    expect_values(operation.out, in.x, in.count, 0.0);
}

START_TEST(columnwise_operations_match)
{
    void *stream = begin_test(_i / SHAPE_COUNT);
    int64_t rows = shapes[_i % SHAPE_COUNT].rows;
    for (int width = 1; width <= WEIR_MAX_WIDTH; width++) {
        check_axpby(make_operands(rows, width), true, stream);
        check_axpby(make_operands(rows, width), false, stream);
        check_dot(make_operands(rows, width), stream);
        check_jacobi(make_operands(rows, width), stream);
        release_all();
    }
}
END_TEST

static double *filled(weir_fill fill, void *stream)
{
    int64_t count = fill.rows * fill.width;
    fill.out = upload_values(allocate(count * (int64_t)sizeof(double)), count);
    weir_kernel_fill(&fill, stream);
    return download_values(fill.out, count);
}

START_TEST(fill_gives_ones_and_unit_vectors)
{
    void *stream = begin_test(_i);
    double *ones = filled((weir_fill){WEIR_FILL_ONES, 0, 5, 300, 3}, stream);
    double *unit = filled((weir_fill){WEIR_FILL_UNIT, 99, 100, 300, 3}, stream);
    for (int k = 0; k < 900; k++) {
        ck_assert_double_eq(ones[k], 1.0);
        ck_assert_double_eq(unit[k], k == 1 || k == 5 ? 1.0 : 0.0);
    }
}
END_TEST

START_TEST(random_fill_depends_on_seed_and_place_alone)
{
    enum {
        ROWS = 20000
    };
    void *stream = begin_test(_i);
    double *wide = filled((weir_fill){WEIR_FILL_RANDOM, 7, 0, ROWS, 5}, stream);
    double *other = filled((weir_fill){WEIR_FILL_RANDOM, 8, 0, ROWS, 5}, stream);
    double part[20];
    weir_kernel_fill(&(weir_fill){WEIR_FILL_RANDOM, 7, 1000, 10, 2, part}, NULL);
    for (int k = 0; k < 20; k++)
        ck_assert_double_eq(part[k], wide[(1000 + k / 2) * 5 + k % 2]);

    double largest = 0.0;
    double moments[4] = {0.0};
    for (int k = 1; k < 5 * ROWS; k++) {
        largest = fmax(largest, fabs(wide[k]));
        moments[0] += wide[k];
        moments[1] += wide[k] * wide[k] - 1.0 / 3.0;
        moments[2] += wide[k] * wide[k - 1];
        moments[3] += wide[k] * other[k];
    }
    ck_assert_double_lt(largest, 1.0);
    for (int i = 0; i < 4; i++)
        ck_assert_double_eq_tol(moments[i] / (5 * ROWS), 0.0, 0.01);
}
END_TEST

START_TEST(the_instruction_set_is_no_wider_than_asked)
{
    const char *names = "baseline avx2 avx512";
    const char *limit = getenv("WEIR_ISA");
    const char *used = strstr(names, weir_kernels_isa());
    ck_assert_ptr_nonnull(used);
    ck_assert(used <= strstr(names, limit ? limit : "avx512"));
}
END_TEST

TCase *vectors_case(void)
{
    TCase *tests = tcase_create("vectors");
    tcase_add_loop_test(tests, gram_matches_and_repeats, 0, backend_count() * SHAPE_COUNT);
    tcase_add_loop_test(tests, gemm_matches, 0, backend_count() * SHAPE_COUNT);
    tcase_add_loop_test(tests, columnwise_operations_match, 0, backend_count() * SHAPE_COUNT);
    tcase_add_loop_test(tests, fill_gives_ones_and_unit_vectors, 0, backend_count());
    tcase_add_loop_test(tests, random_fill_depends_on_seed_and_place_alone, 0, backend_count());
    tcase_add_test(tests, the_instruction_set_is_no_wider_than_asked);
    return tests;
}
