/* Rows to sort, and a plain sort by C's own comparisons to check against. */
#include "tests/unit/sort/reference.h"

#include <check.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <weir/support.h>

typedef union sample {
    uint64_t u64;
    int64_t i64;
    int32_t i32;
    int16_t i16;
    int8_t i8;
    float f32;
    double f64;
} sample;

typedef struct entry {
    long double value; /* holds every 64-bit integer */
    int64_t row;
} entry;

int64_t problem_row_bytes(const sort_problem *problem)
{
    return problem->order.cols * problem->order.sample_bytes;
}

static uint64_t extreme_bits(int sample_bytes, uint64_t random)
{
    uint64_t sign = (uint64_t)1 << (8 * sample_bytes - 1);
    uint64_t infinity = sample_bytes == 4 ? 0x7F800000 : 0x7FF0000000000000;
    uint64_t magnitudes[] = {0, 0, 1, sign - 1, sign - 2, infinity, infinity + 1, infinity - 1};
    return magnitudes[random % 8] | (random & 8 ? sign : 0);
}

static uint64_t key_bits(const sort_problem *problem, int64_t row)
{
    uint64_t random = weir_hash(&row, sizeof row, 1);
    switch (problem->pattern) {
    case KEYS_ASCENDING:
        return (uint64_t)row / 2;
    case KEYS_DESCENDING:
        return (uint64_t)(problem->rows - row);
    case KEYS_EQUAL:
        return 7;
    case KEYS_FEW:
        return random % 3 * 0x6789ABCDEF012345;
    case KEYS_SKEWED:
        return random % 3 ? 0 : random >> (random / 3 % 64);
    case KEYS_CLUSTERED:
        return random % 5 * 0x3456789ABCDEF012 + random / 5 % 3000;
    case KEYS_EXTREME:
        return extreme_bits(problem->order.sample_bytes, random);
    case KEYS_PERIODIC:
        return (uint64_t)row % 64 << 3;
    default:
        return random;
    }
}

void problem_fill(const sort_problem *problem, int64_t first, int64_t count, void *rows)
{
    size_t bytes = (size_t)problem->order.sample_bytes;
    char *to = rows;
    for (int64_t row = first; row < first + count; row++) {
        for (int64_t col = 0; col < problem->order.cols; col++, to += bytes) {
            uint64_t bits =
                col == problem->order.key_col ? key_bits(problem, row) : (uint64_t)(row + col);
            memcpy(to, &bits, bytes);
        }
    }
}

static long double key_value(const sort_problem *problem, int64_t row)
{
    int bytes = problem->order.sample_bytes;
    sample key = {.u64 = key_bits(problem, row) & (UINT64_MAX >> (64 - 8 * bytes))};
    if (problem->order.kind == WEIR_KEY_UNSIGNED)
        return key.u64;
    if (problem->order.kind == WEIR_KEY_FLOAT)
        return bytes == 4 ? key.f32 : key.f64;
    return bytes == 1 ? key.i8 : bytes == 2 ? key.i16 : bytes == 4 ? key.i32 : key.i64;
}

static int compare(const void *left, const void *right)
{
    const entry *a = left;
    const entry *b = right;
    if (a->value < b->value || (isnan(b->value) && !isnan(a->value)))
        return -1;
    if (a->value > b->value || (isnan(a->value) && !isnan(b->value)))
        return 1;
    return a->row < b->row ? -1 : 1;
}

void expect_sorted(const sort_problem *problem, const void *result)
{
    entry *entries = weir_allocate(problem->rows, sizeof *entries);
    for (int64_t row = 0; row < problem->rows; row++) {
        long double value = key_value(problem, row);
        entries[row] = (entry){problem->order.descending ? -value : value, row};
    }
    qsort(entries, (size_t)problem->rows, sizeof *entries, compare);

    int64_t row_bytes = problem_row_bytes(problem);
    char *expected = weir_allocate(row_bytes, 1);
    int64_t row = 0;
    for (; row < problem->rows; row++) {
        problem_fill(problem, entries[row].row, 1, expected);
        if (memcmp((const char *)result + row * row_bytes, expected, (size_t)row_bytes) != 0)
            break;
    }
    free(expected);
    free(entries);
    const weir_sort_order *order = &problem->order;
    ck_assert_msg(row == problem->rows,
                  "row %ld of %ld is wrong: pattern %d, kind %d, %ld columns of %d bytes%s",
                  (long)row, (long)problem->rows, problem->pattern, order->kind, (long)order->cols,
                  order->sample_bytes, order->descending ? ", descending" : "");
}
