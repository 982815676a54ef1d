/* Encodes one segment. Every encoding gives back each value bit for bit. */
#include "kernels/tiles/encode.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The value's code, which is new if the value is; -1 if the table has no room for it. */
static int table_code(weir_value_table *table, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t slot = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15U >> (64 - WEIR_TABLE_SLOT_BITS);
    for (; table->slots[slot]; slot = (slot + 1) % (1 << WEIR_TABLE_SLOT_BITS)) {
        if (table->values[table->slots[slot] - 1] == bits)
            return table->slots[slot] - 1;
    }
    if (table->size == WEIR_TABLE_MAX_SIZE)
        return -1;
    table->values[table->size] = bits;
    table->slots[slot] = (uint16_t)(table->size + 1);
    return table->size++;
}

static bool fits_table(weir_draft *draft)
{
    draft->table.size = 0;
    memset(draft->table.slots, 0, sizeof draft->table.slots);
    for (int row = 0; row < draft->rows; row++) {
        for (int i = 0; i < draft->pieces[row].count; i++) {
            if (table_code(&draft->table, draft->pieces[row].entries[i].value) < 0)
                return false;
        }
    }
    return true;
}

static bool fits_floats(const weir_draft *draft)
{
    for (int row = 0; row < draft->rows; row++) {
        for (int i = 0; i < draft->pieces[row].count; i++) {
            double value = draft->pieces[row].entries[i].value;
            if (fabs(value) > FLT_MAX || (double)(float)value != value)
                return false;
        }
    }
    return true;
}

/* An insertion sort: stable, needs no memory, and is quick on the usual rows of equal length. */
static void order_by_length(weir_piece *pieces, int count)
{
    for (int next = 1; next < count; next++) {
        weir_piece piece = pieces[next];
        int place = next;
        for (; place > 0 && pieces[place - 1].count < piece.count; place--)
            pieces[place] = pieces[place - 1];
        pieces[place] = piece;
    }
}

int weir_draft_plan(weir_draft *draft)
{
    const weir_entry *first = draft->pieces[0].entries;
    draft->header = (weir_segment_header){
        .entries = (uint16_t)draft->entries,
        .rows = (uint16_t)draft->rows,
        .lowest_row = (uint8_t)(first->row % WEIR_GROUP_ROWS),
        .highest_row = (uint8_t)(draft->pieces[draft->rows - 1].entries->row % WEIR_GROUP_ROWS),
        .flags = fits_floats(draft) ? WEIR_ENCODING_FLOAT : WEIR_ENCODING_DOUBLE,
        .group = first->row / WEIR_GROUP_ROWS,
        .band = (uint16_t)(first->col / WEIR_BAND_COLS),
    };
    order_by_length(draft->pieces, draft->rows);
    if (fits_table(draft)) {
        weir_segment_header coded = draft->header;
        coded.flags = WEIR_ENCODING_TABLE;
        coded.table_size = (uint16_t)draft->table.size;
        if (weir_segment_lay_out(coded).bytes < weir_segment_lay_out(draft->header).bytes)
            draft->header = coded;
    }
    return weir_segment_lay_out(draft->header).bytes;
}

void weir_draft_write(weir_draft *draft, uint8_t *segment)
{
    weir_segment_layout layout = weir_segment_lay_out(draft->header);
    void *values = segment + layout.values;
    uint16_t *columns = (uint16_t *)(segment + layout.columns);
    uint16_t *ends = (uint16_t *)(segment + layout.ends);
    memset(segment + layout.bytes - WEIR_SEGMENT_ALIGN, 0, WEIR_SEGMENT_ALIGN);
    memcpy(segment, &draft->header, sizeof draft->header);
    memcpy(values, draft->table.values, draft->header.table_size * sizeof(double));

    int written = 0;
    for (int row = 0; row < draft->rows; row++) {
        weir_piece piece = draft->pieces[row];
        for (int i = 0; i < piece.count; i++, written++) {
            double value = piece.entries[i].value;
            columns[written] = (uint16_t)(piece.entries[i].col % WEIR_BAND_COLS);
            if (draft->header.flags == WEIR_ENCODING_DOUBLE)
                ((double *)values)[written] = value;
            else if (draft->header.flags == WEIR_ENCODING_FLOAT)
                ((float *)values)[written] = (float)value;
            else
                segment[layout.codes + written] = (uint8_t)table_code(&draft->table, value);
        }
        ends[row] = (uint16_t)written;
        segment[layout.row_ids + row] = (uint8_t)(piece.entries->row % WEIR_GROUP_ROWS);
    }
}
