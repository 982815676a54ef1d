/* Builds a matrix from pieces, in the order of their rows. Each piece is one task of a packing
 * filter, which makes sorted entries in its own way and hands them to matrix_pack. */
#ifndef WEIR_FILTERS_MATRIX_BUILDER_H
#define WEIR_FILTERS_MATRIX_BUILDER_H

#include "filters/linalg/matrix/object.h"
#include "filters/linalg/matrix/plan.h"

/* At most `entries` entries in those rows; matrix_plan_fits must allow it. */
typedef struct matrix_piece {
    int64_t first_row, rows;
    int64_t entries;
} matrix_piece;

typedef enum matrix_flaw_kind {
    MATRIX_SOUND,
    MATRIX_OVERFLOW,     /* duplicates sum to infinity */
    MATRIX_LISTED_TWICE, /* one triangle was promised, and both are given */
    MATRIX_UNSYMMETRIC,
} matrix_flaw_kind;

typedef struct matrix_flaw {
    int64_t kind;
    int64_t row, col;
    double value, mirror_value;
} matrix_flaw;

/* What a packing task tells the driver. */
typedef struct matrix_summary {
    double largest;
    int64_t exponents; /* the sum of the values' binary exponents */
    int64_t diagonal_nonzeros;
    matrix_flaw flaw;
} matrix_summary;

/* The pieces of one graph. A packing filter's parameters start with this. */
typedef struct matrix_batch {
    const matrix_piece *pieces;
    int64_t count;

    /* Set by matrix_builder_run. */
    weir_layout *bytes, *tiles;
    int64_t scratch_bytes;
} matrix_batch;

#define MATRIX_PACK_OUTPUTS                                                                        \
    {                                                                                              \
        {"bytes", WEIR_U8, WEIR_BLOCK, .shrinks = true},                                           \
            {"tiles", WEIR_I64, WEIR_BLOCK, .shrinks = true}, {"summary", WEIR_I64, WEIR_BLOCK},   \
    }

/* The `describe` of a packing filter. */
weir_status matrix_pack_describe(weir_setup *setup);

/* A packing task's piece, and two buffers that each hold its entries. */
typedef struct matrix_bench {
    matrix_piece piece;
    weir_entry *entries;
    weir_entry *spare;
} matrix_bench;

matrix_bench matrix_pack_bench(const weir_task *task);

/* Fills the task's outputs from the first `count` of the bench's entries. */
void matrix_pack(weir_task *task, int64_t count, matrix_flaw flaw);

typedef struct matrix_builder {
    weir_matrix *matrix;
    matrix_plan plan;
    int64_t batch_pieces; /* the most that one graph should have */
    int64_t pieces;       /* so far */
    int64_t exponents;    /* of their summaries */
    weir_stream **batches;
    int64_t batch_count;
} matrix_builder;

/* Plans for a matrix of that size. Call matrix_builder_finish in any case. */
weir_status matrix_builder_start(matrix_builder *builder, weir_session *session, const char *name,
                                 const char *format, matrix_size size);

/* Collective. Runs a packing filter, which reads `input` unless that is NULL, and appends its
 * tiles. `summaries` gets one for each piece. */
weir_status matrix_builder_run(matrix_builder *builder, const weir_filter *filter,
                               matrix_batch *batch, weir_stream *input, matrix_summary *summaries);

/* Releases the builder and returns `status`. Hands over the matrix if that is WEIR_OK. */
weir_status matrix_builder_finish(matrix_builder *builder, weir_status status,
                                  weir_matrix **matrix);

#endif
