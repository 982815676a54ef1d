/* How large the sort's pieces are, and how many passes make them. */
#ifndef WEIR_FILTERS_SORT_SIZING_H
#define WEIR_FILTERS_SORT_SIZING_H

#include <weir/error.h>
#include <weir/session.h>
#include <weir/sort_kernels.h>

typedef struct sort_sizes {
    int64_t row_bytes;
    int64_t task_rows;    /* of a block to scatter, and the aim for a partition */
    int64_t most_rows;    /* of a partition that need not be cut again */
    int64_t fan_out;      /* the ranges that one pass should cut a partition into, at most */
    int64_t oversampling; /* keys sampled for each range */
} sort_sizes;

/* Refuses a budget that is too small. The same on all ranks. */
weir_status sort_sizes_for(weir_session *session, const weir_sort_order *order, int64_t rows,
                           sort_sizes *sizes);

/* The passes that bring a partition of `rows` down to the aim, and the ranges of the first. */
int sort_passes(const sort_sizes *sizes, int64_t rows);
int64_t sort_ways(const sort_sizes *sizes, int64_t rows);

#endif
