/* Turns the rows of one group in one band into a segment, in the smallest exact encoding. */
#ifndef WEIR_KERNELS_TILES_ENCODE_H
#define WEIR_KERNELS_TILES_ENCODE_H

#include "kernels/tiles/format.h"

enum {
    WEIR_TABLE_SLOT_BITS = 10,
};

/* Consecutive entries of one row. */
typedef struct weir_piece {
    const weir_entry *entries;
    int count;
} weir_piece;

/* The distinct values of a segment, as bit patterns, with a hash table over them. */
typedef struct weir_value_table {
    uint64_t values[WEIR_TABLE_MAX_SIZE];
    int size;
    uint16_t slots[1 << WEIR_TABLE_SLOT_BITS]; /* a value's code plus 1, or 0 */
} weir_value_table;

typedef struct weir_draft {
    weir_piece pieces[WEIR_GROUP_ROWS]; /* filled by the caller, in ascending rows */
    int rows, entries;                  /* likewise */
    weir_segment_header header;
    weir_value_table table;
} weir_draft;

/* Reorders the pieces, sets the header and the table, and returns the segment's bytes. */
int weir_draft_plan(weir_draft *draft);

/* Sets every byte of a planned segment. */
void weir_draft_write(weir_draft *draft, uint8_t *segment);

#endif
