/* The bytes of a tile and the words of a directory, for C and CUDA. Tiles live in users' stores, so
 * nothing about them may change: a new layout takes a new value of `flags`. See docs/tiles.md.
 *
 * A tile is segments end to end, then zeros up to a multiple of WEIR_TILE_ALIGN. A segment holds
 * entries of one group of rows in one band of columns. Little-endian, without gaps:
 *
 *     weir_segment_header
 *     f64 values[entries], f32 values[entries] or f64 table[table_size], as `flags` says
 *     u16 columns[entries]   counted from the band's first
 *     u16 ends[rows]         listed row i has entries ends[i - 1] (or 0) up to ends[i] - 1
 *     u8  row_ids[rows]      counted from the group's first
 *     u8  codes[entries]     only with a table: the value's place in it
 *     zeros up to a multiple of 8 bytes
 *
 * Rows are listed once each, none empty, the longest first, so that neighbours loop alike. */
#ifndef WEIR_KERNELS_TILES_FORMAT_H
#define WEIR_KERNELS_TILES_FORMAT_H

#include "kernels/shared.h"

#include <weir/tiles.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "tiles are read in place, which needs a little-endian machine"
#endif

enum {
    WEIR_SEGMENT_ALIGN = 8,
    WEIR_TABLE_MAX_SIZE = 256,
};

typedef enum weir_encoding {
    WEIR_ENCODING_DOUBLE = 0,
    WEIR_ENCODING_FLOAT = 1,
    WEIR_ENCODING_TABLE = 2,
} weir_encoding;

typedef struct __attribute__((aligned(WEIR_SEGMENT_ALIGN))) weir_segment_header {
    uint16_t entries; /* 0 starts the zeros at the end of a tile */
    uint16_t rows;
    uint8_t lowest_row, highest_row;
    uint16_t flags; /* a weir_encoding; other values are reserved */
    uint32_t group;
    uint16_t band;
    uint16_t table_size;
} weir_segment_header;

/* Where a segment's arrays start, in bytes from its header, and where the next segment does. */
typedef struct weir_segment_layout {
    int values, columns, ends, row_ids, codes, bytes;
} weir_segment_layout;

WEIR_SHARED weir_segment_layout weir_segment_lay_out(weir_segment_header header)
{
    int value_bytes = header.flags == WEIR_ENCODING_DOUBLE  ? 8 * header.entries
                      : header.flags == WEIR_ENCODING_FLOAT ? 4 * header.entries
                                                            : 8 * header.table_size;
    weir_segment_layout layout;
    layout.values = (int)sizeof header;
    layout.columns = layout.values + value_bytes;
    layout.ends = layout.columns + 2 * header.entries;
    layout.row_ids = layout.ends + 2 * header.rows;
    layout.codes = layout.row_ids + header.rows;
    int end = layout.codes + (header.flags == WEIR_ENCODING_TABLE ? header.entries : 0);
    layout.bytes = (end + WEIR_SEGMENT_ALIGN - 1) & -WEIR_SEGMENT_ALIGN;
    return layout;
}

/* A segment opened for reading. */
typedef struct weir_segment {
    weir_segment_header header;
    const void *values;
    const uint16_t *columns, *ends;
    const uint8_t *row_ids, *codes;
} weir_segment;

WEIR_SHARED const weir_segment_header *weir_segment_at(const void *block, int64_t offset)
{
    return (const weir_segment_header *)((const uint8_t *)block + offset);
}

WEIR_SHARED weir_segment weir_segment_open(const weir_segment_header *header)
{
    const uint8_t *bytes = (const uint8_t *)header;
    weir_segment segment;
    segment.header = *header;
    weir_segment_layout layout = weir_segment_lay_out(segment.header);
    segment.values = bytes + layout.values;
    segment.columns = (const uint16_t *)(bytes + layout.columns);
    segment.ends = (const uint16_t *)(bytes + layout.ends);
    segment.row_ids = bytes + layout.row_ids;
    segment.codes = bytes + layout.codes;
    return segment;
}

WEIR_SHARED int weir_segment_row_start(const weir_segment *segment, int listed)
{
    return listed ? segment->ends[listed - 1] : 0;
}

WEIR_SHARED int weir_segment_row_length(const weir_segment *segment, int listed)
{
    return segment->ends[listed] - weir_segment_row_start(segment, listed);
}

/* `encoding` is the segment's own, passed apart so that a loop can be compiled for each. */
WEIR_SHARED double weir_segment_value(const weir_segment *segment, weir_encoding encoding,
                                      int64_t entry)
{
    if (encoding == WEIR_ENCODING_FLOAT)
        return ((const float *)segment->values)[entry];
    if (encoding == WEIR_ENCODING_TABLE)
        entry = segment->codes[entry];
    return ((const double *)segment->values)[entry];
}

/* A directory is these words, then starts[groups + 1], then the byte offset of each segment in its
 * block, group by group. A start is the word at which a group's offsets begin. */
enum {
    WEIR_DIRECTORY_FIRST_GROUP,
    WEIR_DIRECTORY_GROUPS,
    WEIR_DIRECTORY_STARTS,
};

typedef struct weir_segment_list {
    const uint32_t *offsets;
    int count;
} weir_segment_list;

/* The segments of any group of the matrix: none, outside the directory's window. */
WEIR_SHARED weir_segment_list weir_directory_find(const uint32_t *directory, int64_t group)
{
    weir_segment_list list = {directory, 0};
    int64_t index = group - directory[WEIR_DIRECTORY_FIRST_GROUP];
    if (index >= 0 && index < directory[WEIR_DIRECTORY_GROUPS]) {
        const uint32_t *start = directory + WEIR_DIRECTORY_STARTS + index;
        list.offsets = directory + start[0];
        list.count = (int)(start[1] - start[0]);
    }
    return list;
}

#endif
