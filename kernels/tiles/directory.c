/* Builds a block's directory. This is the only check between a file's bytes and the products, which
 * trust every segment that a directory lists. The loops over entries have no early exit, so that
 * they are vectorised. */
#include "kernels/tiles/format.h"

#include <string.h>

#define BLOCK_MAX_BYTES ((int64_t)1 << 31)

static int64_t groups_in(int64_t rows)
{
    return (rows + WEIR_GROUP_ROWS - 1) / WEIR_GROUP_ROWS;
}

int64_t weir_directory_words(int64_t rows, int64_t segments)
{
    return WEIR_DIRECTORY_STARTS + groups_in(rows) + 1 + segments;
}

static bool all_zero(const uint8_t *bytes, int64_t count)
{
    uint8_t seen = 0;
    for (int64_t i = 0; i < count; i++)
        seen |= bytes[i];
    return !seen;
}

/* Adding 1 to an exponent of all ones, and to no other, carries into the sign bit. */
static bool doubles_are_finite(const uint64_t *bits, int count)
{
    uint64_t carries = 0;
    for (int i = 0; i < count; i++)
        carries |= (bits[i] & 0x7FF0000000000000U) + 0x0010000000000000U;
    return !(carries >> 63);
}

static bool floats_are_finite(const uint32_t *bits, int count)
{
    uint32_t carries = 0;
    for (int i = 0; i < count; i++)
        carries |= (bits[i] & 0x7F800000U) + 0x00800000U;
    return !(carries >> 31);
}

static bool values_are_sound(const weir_segment *segment)
{
    weir_segment_header header = segment->header;
    if (header.flags == WEIR_ENCODING_DOUBLE)
        return doubles_are_finite(segment->values, header.entries);
    if (header.flags == WEIR_ENCODING_FLOAT)
        return floats_are_finite(segment->values, header.entries);
    uint8_t highest = 0;
    for (int i = 0; i < header.entries; i++)
        highest = segment->codes[i] > highest ? segment->codes[i] : highest;
    return highest < header.table_size && doubles_are_finite(segment->values, header.table_size);
}

static bool columns_are_inside(const weir_segment *segment, weir_window window)
{
    int64_t band_start = (int64_t)segment->header.band * WEIR_BAND_COLS;
    if (band_start >= window.first_col && band_start + WEIR_BAND_COLS <= window.end_col)
        return true;
    uint16_t lowest = UINT16_MAX;
    uint16_t highest = 0;
    for (int i = 0; i < segment->header.entries; i++) {
        uint16_t column = segment->columns[i];
        lowest = column < lowest ? column : lowest;
        highest = column > highest ? column : highest;
    }
    return band_start + lowest >= window.first_col && band_start + highest < window.end_col;
}

static bool rows_are_sound(const weir_segment *segment, weir_window window)
{
    weir_segment_header header = segment->header;
    bool listed[WEIR_GROUP_ROWS] = {false};
    int start = 0;
    int previous_length = header.entries;
    for (int i = 0; i < header.rows; i++) {
        int row = segment->row_ids[i];
        int length = segment->ends[i] - start;
        if (length <= 0 || length > previous_length || listed[row] || row < header.lowest_row ||
            row > header.highest_row)
            return false;
        listed[row] = true;
        start += length;
        previous_length = length;
    }
    return start == header.entries && listed[header.lowest_row] && listed[header.highest_row] &&
           (int64_t)header.group * WEIR_GROUP_ROWS + header.highest_row < window.end_row;
}

static bool header_is_sound(const weir_segment_header *header, int64_t bytes_left)
{
    if (bytes_left < (int64_t)sizeof *header || header->flags > WEIR_ENCODING_TABLE)
        return false;
    int table_limit = header->flags == WEIR_ENCODING_TABLE ? WEIR_TABLE_MAX_SIZE : 0;
    return header->table_size <= table_limit && header->rows <= WEIR_GROUP_ROWS &&
           weir_segment_lay_out(*header).bytes <= bytes_left;
}

/* The bytes from a segment to the next, or from the start of padding to its end. */
static int64_t step_at(const void *block, int64_t offset)
{
    const weir_segment_header *header = weir_segment_at(block, offset);
    return header->entries ? weir_segment_lay_out(*header).bytes
                           : WEIR_TILE_ALIGN - offset % WEIR_TILE_ALIGN;
}

/* The start of the group of the segment at `header`; NULL for padding, or outside the window. */
static uint32_t *start_of(uint32_t *directory, const weir_segment_header *header)
{
    if (!header->entries)
        return NULL;
    int64_t index = (int64_t)header->group - directory[WEIR_DIRECTORY_FIRST_GROUP];
    if (index < 0 || index >= directory[WEIR_DIRECTORY_GROUPS])
        return NULL;
    return directory + WEIR_DIRECTORY_STARTS + index;
}

/* Leaves the number of each group's segments in the word after its start. */
static bool check_and_count(const uint8_t *block, int64_t bytes, weir_window window,
                            uint32_t *directory)
{
    for (int64_t offset = 0; offset < bytes; offset += step_at(block, offset)) {
        const weir_segment_header *header = weir_segment_at(block, offset);
        if (header->entries ? !header_is_sound(header, bytes - offset)
                            : !all_zero(block + offset, step_at(block, offset)))
            return false;
        uint32_t *start = start_of(directory, header);
        if (!start)
            continue;
        weir_segment segment = weir_segment_open(header);
        if (!values_are_sound(&segment) || !columns_are_inside(&segment, window) ||
            !rows_are_sound(&segment, window))
            return false;
        start[1]++;
    }
    return true;
}

bool weir_directory_build(const void *block, int64_t bytes, weir_window window, uint32_t *directory,
                          int64_t words)
{
    int64_t rows = window.end_row - window.first_row;
    int64_t used = weir_directory_words(rows, 0);
    if (bytes < 0 || bytes > BLOCK_MAX_BYTES || bytes % WEIR_TILE_ALIGN || rows < 0 ||
        window.first_row % WEIR_GROUP_ROWS || used > words)
        return false;
    memset(directory, 0, (size_t)words * sizeof *directory);
    directory[WEIR_DIRECTORY_FIRST_GROUP] = (uint32_t)(window.first_row / WEIR_GROUP_ROWS);
    directory[WEIR_DIRECTORY_GROUPS] = (uint32_t)groups_in(rows);
    if (!check_and_count(block, bytes, window, directory))
        return false;

    /* The word after a group's start is its cursor, and so ends up as the next group's start. */
    uint32_t *starts = directory + WEIR_DIRECTORY_STARTS;
    starts[0] = (uint32_t)used;
    for (int64_t group = 0; group < groups_in(rows); group++) {
        uint32_t count = starts[group + 1];
        starts[group + 1] = (uint32_t)used;
        used += count;
    }
    if (used > words)
        return false;
    for (int64_t offset = 0; offset < bytes; offset += step_at(block, offset)) {
        uint32_t *start = start_of(directory, weir_segment_at(block, offset));
        if (start)
            directory[start[1]++] = (uint32_t)offset;
    }
    return true;
}
