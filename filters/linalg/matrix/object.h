/* The inside of a matrix, for the code that builds, reads and writes one. */
#ifndef WEIR_FILTERS_MATRIX_OBJECT_H
#define WEIR_FILTERS_MATRIX_OBJECT_H

#include <weir/matrix.h>

/* The 64-bit words of a struct that travels as one row of a WEIR_I64 stream or table. */
#define MATRIX_WORDS(type) ((int64_t)(sizeof(type) / sizeof(int64_t)))

struct weir_matrix {
    weir_session *session;
    char *name;
    weir_matrix_facts facts;
    int64_t diagonal_nonzeros;

    weir_tile *tiles;
    int64_t *offsets; /* where each tile starts among the stored bytes */
    int64_t tile_count;
    int64_t charged; /* for those two tables */

    /* The stored bytes are in one of these. */
    weir_stream *packed;
    weir_store *store;
    int64_t store_offset;
};

/* A matrix with no tiles yet. `format` is static text; `name` is copied. */
weir_matrix *matrix_create(weir_session *session, const char *name, const char *format,
                           int64_t rows);

/* What the tables of that many tiles take. */
int64_t matrix_table_bytes(int64_t tiles);

/* Makes room for `count` more tiles. Fill them in, then call matrix_count_tiles. */
weir_status matrix_reserve_tiles(weir_matrix *matrix, int64_t count);
void matrix_count_tiles(weir_matrix *matrix, int64_t count);

/* Collective. weir_matrix_group into `count` blocks, of which each rank gets a consecutive share.
 */
weir_status matrix_deal_tiles(weir_matrix *matrix, int64_t count, const int64_t *chosen,
                              const int64_t *first, weir_stream **blocks);

/* A stream with that layout. */
static inline weir_description matrix_blocks(weir_type type, int64_t cols, weir_layout *layout)
{
    return (weir_description){type, weir_layout_rows(layout), cols, layout};
}

/* An output to which each task gives one row of 64-bit words. */
static inline weir_description matrix_reports(int64_t words)
{
    return (weir_description){.type = WEIR_I64, .rows = 1, .cols = words};
}

/* Collective. Copies all of an array to every rank. */
weir_status matrix_read_all(weir_session *session, weir_stream *array, void *data);

#endif
