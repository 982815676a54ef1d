/* Rows to sort, and a plain sort by C's own comparisons to check against. */
#ifndef WEIR_TESTS_SORT_REFERENCE_H
#define WEIR_TESTS_SORT_REFERENCE_H

#include <weir/sort_kernels.h>

typedef enum key_pattern {
    KEYS_RANDOM, /* any bits, so floats include NaNs and subnormals */
    KEYS_ASCENDING,
    KEYS_DESCENDING,
    KEYS_EQUAL,
    KEYS_FEW,
    KEYS_SKEWED,
    KEYS_CLUSTERED,
    KEYS_EXTREME, /* both ends of every type, both zeros, infinities and NaNs */
    KEYS_PERIODIC,
    KEY_PATTERNS
} key_pattern;

typedef struct sort_problem {
    weir_sort_order order;
    key_pattern pattern;
    int64_t rows;
} sort_problem;

int64_t problem_row_bytes(const sort_problem *problem);

/* Writes `count` rows from `first` on. The columns beside the key tell rows apart. */
void problem_fill(const sort_problem *problem, int64_t first, int64_t count, void *rows);

/* Checks every bit of a result. */
void expect_sorted(const sort_problem *problem, const void *result);

#endif
