/* The last step of the sort: a bucket is a span of bins that one task sorts, sums and packs. */
#ifndef WEIR_FILTERS_MATRIX_BUCKET_H
#define WEIR_FILTERS_MATRIX_BUCKET_H

#include "filters/linalg/matrix/bins.h"
#include "filters/linalg/matrix/builder.h"

typedef struct matrix_buckets {
    matrix_batch batch;
    const matrix_bins *bins;
    const matrix_span *spans; /* one for each piece */
    bool one_triangle;        /* the input gives each pair of entries once */
} matrix_buckets;

/* A packing filter that reads the bins' entries. It reports its first flawed row. */
extern const weir_filter matrix_bucket_filter;

/* Whether rounding explains the difference, in a row with that largest magnitude. */
bool matrix_flaw_is_rounding(matrix_flaw flaw, double largest);

#endif
