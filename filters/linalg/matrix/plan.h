/* How large the tasks that build a matrix may be. A plan is the same on all ranks, and fixed for
 * one matrix. */
#ifndef WEIR_FILTERS_MATRIX_PLAN_H
#define WEIR_FILTERS_MATRIX_PLAN_H

#include <weir/matrix.h>

enum {
    MATRIX_PAGE = 4096, /* the budget counts each buffer in these */
    MATRIX_ENTRY_BYTES = sizeof(weir_entry),
};

typedef struct matrix_plan {
    int64_t rows;          /* of the matrix */
    int64_t piece_entries; /* the most that one task sorts and packs */
    int64_t output_bytes;  /* the most that such a task may reserve for its tiles */
    int64_t task_bytes;    /* the working set that any one task may have */
    int64_t stage_bytes;   /* what a rank should make at a time, to find it in memory next */
    int bins;              /* the fan-out of one step of the sort */
} matrix_plan;

/* What is known of a matrix before it is built. */
typedef struct matrix_size {
    int64_t rows;
    int64_t entries; /* at most, with both triangles and all duplicates */
    int64_t bands; /* how many bands of columns to expect a piece to touch, if there are as many */
} matrix_size;

/* The least usable budget that builds it. */
int64_t matrix_least_memory(matrix_size size);

/* The usable budget that a driver's tables of this size take. */
int64_t matrix_table_memory(int64_t bytes);

/* Refuses a budget below the least, naming the matrix. */
weir_status matrix_plan_make(weir_session *session, const char *name, matrix_size size,
                             matrix_plan *plan);

/* Whether one task can pack that many entries, spread over that many rows. It always can pack
 * `piece_entries` in WEIR_BAND_COLS rows. */
bool matrix_plan_fits(const matrix_plan *plan, int64_t entries, int64_t rows);

/* A packing task's scratch: room for its entries, then for sorting or packing them. */
int64_t matrix_plan_scratch(int64_t entries, int64_t matrix_rows);

#endif
