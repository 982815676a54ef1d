/* Small filters for any array. Each is known to graph files by the name in quotes. */
#ifndef WEIR_BASIC_H
#define WEIR_BASIC_H

#include <weir/filter.h>

#ifdef __cplusplus
extern "C" {
#endif

/* "range": the numbers from `start` on, row by row. */
typedef struct weir_range_params {
    int64_t rows, cols;
    int64_t start;
    weir_type type; /* WEIR_ANY gives i64. Floats round; an integer type must hold them all */
} weir_range_params;

extern const weir_filter weir_range_filter;

/* "random": uniform in [0, 1), or over all values of an integer type. A sample depends only on the
 * seed, the type and its position. */
typedef struct weir_random_params {
    int64_t rows, cols;
    uint64_t seed;
    weir_type type; /* WEIR_ANY gives f64 */
} weir_random_params;

extern const weir_filter weir_random_filter;

/* "sum": one row, of f64 for floats, i64 for signed integers and u64 for unsigned ones. Integer
 * sums are exact, and one that does not fit its type is a failure. */
typedef struct weir_sum_params {
    bool per_column; /* rather than one total */
} weir_sum_params;

extern const weir_filter weir_sum_filter;

/* "partition": the same rows, each labelled by its value in one column. */
typedef struct weir_partition_params {
    int64_t column;
} weir_partition_params;

extern const weir_filter weir_partition_filter;

#ifdef __cplusplus
}
#endif

#endif
