/* Unpacks a tile through its directory, so that only segments which passed the checks are read. */
#include "kernels/tiles/format.h"

#include <weir/unpack.h>

typedef struct unpacker {
    int64_t first, end; /* the entries that are wanted */
    int64_t seen;
    weir_entry *entries;
} unpacker;

static weir_window window_of(const weir_tile *tile)
{
    return (weir_window){tile->first_row / WEIR_GROUP_ROWS * WEIR_GROUP_ROWS, tile->end_row,
                         tile->first_col, tile->end_col};
}

static int64_t directory_words(const weir_tile *tile)
{
    weir_window window = window_of(tile);
    return weir_directory_words(window.end_row - window.first_row, tile->segments);
}

int64_t weir_unpack_scratch_bytes(const weir_tile *tile)
{
    return directory_words(tile) * (int64_t)sizeof(uint32_t);
}

static void unpack_row(unpacker *state, const weir_segment *segment, int listed)
{
    uint32_t row = segment->header.group * WEIR_GROUP_ROWS + segment->row_ids[listed];
    uint32_t band_start = (uint32_t)segment->header.band * WEIR_BAND_COLS;
    for (int i = weir_segment_row_start(segment, listed); i < segment->ends[listed]; i++) {
        if (state->seen >= state->first && state->seen < state->end)
            *state->entries++ =
                (weir_entry){row, band_start + segment->columns[i],
                             weir_segment_value(segment, (weir_encoding)segment->header.flags, i)};
        state->seen++;
    }
}

/* A segment lists its longest rows first; they come out in ascending order. */
static void unpack_segment(unpacker *state, const weir_segment_header *header)
{
    if (state->seen + header->entries <= state->first || state->seen >= state->end) {
        state->seen += header->entries;
        return;
    }
    weir_segment segment = weir_segment_open(header);
    int16_t place[WEIR_GROUP_ROWS] = {0}; /* in the list, from 1 */
    for (int listed = 0; listed < header->rows; listed++)
        place[segment.row_ids[listed]] = (int16_t)(listed + 1);
    for (int row = header->lowest_row; row <= header->highest_row; row++)
        if (place[row])
            unpack_row(state, &segment, place[row] - 1);
}

bool weir_unpack(const weir_tile *tile, const void *bytes, int64_t first, int64_t count,
                 void *scratch, weir_entry *entries)
{
    weir_window window = window_of(tile);
    if (!weir_directory_build(bytes, tile->bytes, window, scratch, directory_words(tile)))
        return false;

    unpacker state = {first, first + count, 0, entries};
    for (int64_t row = window.first_row; row < window.end_row; row += WEIR_GROUP_ROWS) {
        weir_segment_list list = weir_directory_find(scratch, row / WEIR_GROUP_ROWS);
        for (int i = 0; i < list.count; i++)
            unpack_segment(&state, weir_segment_at(bytes, list.offsets[i]));
    }
    return state.seen == tile->entries;
}
