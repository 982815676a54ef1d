/* The sparse product against a loop over the entries that were packed. */
#include "tests/unit/kernels/sample.h"

#include <math.h>

static const double TOLERANCE = 1e-10;

/* Which terms a product has; every combination is legal. */
enum {
    WITH_U = 1,
    WITH_V = 2,
    WITH_ADD = 4,
    V_IS_Y = 8,
    TERM_COMBINATIONS = 16,
};

static void add_naive_product(const sample *matrix, weir_window window, const weir_spmm *product,
                              const double *x, double *y)
{
    for (int64_t i = 0; i < matrix->count; i++) {
        weir_entry entry = matrix->entries[i];
        int64_t row = entry.row - product->first_row;
        if (entry.row < window.first_row || entry.row >= window.end_row || row < 0 ||
            row >= product->rows || (product->mode == WEIR_SPMM_DIAGONAL && entry.row != entry.col))
            continue;
        for (int c = 0; c < product->width; c++) {
            double term = entry.value * x[(entry.col - window.first_col) * product->width + c];
            y[row * product->width + c] +=
                product->alpha * (product->mode == WEIR_SPMM_ABSOLUTE ? fabs(term) : term);
        }
    }
}

/* Gives the product its u, v and y, and returns what y would be if A were zero. */
static double *set_terms(weir_spmm *product, int terms)
{
    int64_t count = product->rows * product->width;
    double *u = random_values(count);
    double *v = random_values(count);
    bool reads_y = terms & (WITH_ADD | V_IS_Y);
    double *y = reads_y ? random_values(count) : allocate(count * (int64_t)sizeof *y);
    product->alpha = -1.5;
    product->beta = 0.75;
    product->gamma = -0.3;
    product->add = terms & WITH_ADD;
    product->y = upload_values(y, count);
    product->u = terms & WITH_U ? upload_values(u, count) : NULL;
    product->v = terms & WITH_V ? upload_values(v, count) : NULL;
    if (terms & V_IS_Y) {
        product->v = product->y;
        v = y;
    }
    for (int64_t i = 0; i < count; i++) {
        y[i] = (product->add ? y[i] : 0.0) + (product->u ? product->beta * u[i] : 0.0) +
               (product->v ? product->gamma * v[i] : 0.0);
    }
    return y;
}

/* `product` has its mode, width and rows. */
static void check_product(const sample *matrix, weir_window window, weir_spmm product, int terms,
                          void *stream)
{
    int64_t words = 0;
    uint32_t *directory = sample_directory(matrix, window, &words);
    ck_assert_ptr_nonnull(directory);
    int64_t x_count = (window.end_col - window.first_col) * product.width;
    double *x = random_values(x_count);
    product.block = upload(matrix->packed, matrix->bytes);
    product.directory = upload(directory, words * (int64_t)sizeof *directory);
    product.x = upload_values(x, x_count);
    product.x_first_row = window.first_col;
    double *expected = set_terms(&product, terms);
    add_naive_product(matrix, window, &product, x, expected);
    weir_kernel_spmm(&product, stream);
    expect_values(product.y, expected, product.rows * product.width, TOLERANCE);
}

static weir_spmm over_window(weir_window window, int width)
{
    return (weir_spmm){
        .width = width, .first_row = window.first_row, .rows = window.end_row - window.first_row};
}

START_TEST(every_width_matches)
{
    void *stream = begin_test(_i / SAMPLE_COUNT);
    for (int width = 1; width <= WEIR_MAX_WIDTH; width++) {
        sample matrix = sample_make(_i % SAMPLE_COUNT);
        weir_spmm product = over_window(matrix.window, width);
        if (product.rows > 200000 && width > 4 && width < WEIR_MAX_WIDTH)
            product.rows = 5000;
        check_product(&matrix, matrix.window, product, (width + _i) % TERM_COMBINATIONS, stream);
        release_all();
    }
}
END_TEST

START_TEST(every_mode_matches)
{
    void *stream = begin_test(_i / SAMPLE_COUNT);
    sample matrix = sample_make(_i % SAMPLE_COUNT);
    for (int width = 1; width <= 3; width++) {
        weir_spmm product = over_window(matrix.window, width);
        product.mode = WEIR_SPMM_ABSOLUTE;
        check_product(&matrix, matrix.window, product, width, stream);
        product.mode = WEIR_SPMM_DIAGONAL;
        check_product(&matrix, matrix.window, product, WITH_ADD, stream);
    }
}
END_TEST

START_TEST(slices_and_windows_match)
{
    void *stream = begin_test(_i / SAMPLE_COUNT);
    sample matrix = sample_make(_i % SAMPLE_COUNT);
    int64_t rows = matrix.window.end_row - matrix.window.first_row;
    for (int terms = 0; terms < TERM_COMBINATIONS; terms++) {
        weir_window window = matrix.window;
        if (terms % 3 == 0 && rows > (int64_t)2 * WEIR_GROUP_ROWS) {
            window.first_row += WEIR_GROUP_ROWS;
            window.end_row = (window.end_row - 1) / WEIR_GROUP_ROWS * WEIR_GROUP_ROWS;
        }
        weir_spmm product = {
            .mode = terms % 5 ? WEIR_SPMM_PLAIN : WEIR_SPMM_ABSOLUTE,
            .width = 1 + (int)random_below(4),
            .first_row = matrix.window.first_row + random_below(rows),
            .rows = 1 + random_below(terms % 2 ? 20 : 1200),
        };
        check_product(&matrix, window, product, terms, stream);
    }
}
END_TEST

START_TEST(an_empty_block_is_zero)
{
    void *stream = begin_test(_i);
    sample matrix = {.window = {256, 700, 0, 0}};
    for (int terms = 0; terms < TERM_COMBINATIONS; terms++)
        check_product(&matrix, matrix.window, over_window(matrix.window, 3), terms, stream);
}
END_TEST

TCase *spmm_case(void)
{
    TCase *tests = tcase_create("spmm");
    tcase_add_loop_test(tests, every_width_matches, 0, backend_count() * SAMPLE_COUNT);
    tcase_add_loop_test(tests, every_mode_matches, 0, backend_count() * SAMPLE_COUNT);
    tcase_add_loop_test(tests, slices_and_windows_match, 0, backend_count() * SAMPLE_COUNT);
    tcase_add_loop_test(tests, an_empty_block_is_zero, 0, backend_count());
    return tests;
}
