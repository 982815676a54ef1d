/* Matrix Market input: what the header, the line parser and the driver share. */
#ifndef WEIR_FILTERS_IO_MARKET_H
#define WEIR_FILTERS_IO_MARKET_H

#include "filters/io/decimal.h"
#include "filters/io/text.h"

#include <weir/matrix.h>

typedef struct market_header {
    int64_t rows;
    int64_t entries;   /* the lines of data that it announces */
    int64_t size_line; /* the number of its last line */
    bool array;        /* values only, column by column */
    bool pattern;      /* positions only */
    bool symmetric;    /* one triangle */
} market_header;

static inline int market_fields(const market_header *header)
{
    return header->array ? 1 : header->pattern ? 2 : 3;
}

/* The most entries in that many bytes: a field takes a digit and what ends it. */
static inline int64_t market_most_entries(const market_header *header, int64_t bytes)
{
    return weir_divide_up(bytes, 2 * market_fields(header));
}

/* Collective. Reads and checks the header, and starts the body. */
weir_status market_read_header(weir_session *session, const char *path, text_source *text,
                               market_header *header);

/* What parsing a chunk tells the driver. */
typedef struct market_report {
    int64_t lines;   /* up to and including a bad one */
    char cause[248]; /* what is wrong with that line; empty if nothing is */
} market_report;

/* Returns the number of entries. Those of an array have no positions yet. */
int64_t market_parse_chunk(const market_header *header, const decimal_table *table,
                           text_chunk chunk, weir_entry *entries, market_report *report);

/* Whether a last line without a line break holds a shorter number than all those before it. */
bool market_looks_cut(const text_tail *tail);

/* Collective. Reads the header's facts, and the matrix too unless `matrix` is NULL. */
weir_status market_read(weir_session *session, weir_file *file, weir_matrix_facts *facts,
                        weir_matrix **matrix);

#endif
