/* Cuts sorted entries into segments and tiles, ordered by run of rows, then band, then row. A band
 * far from the diagonal thus fills a few large tiles, and no tile spans more than one run. */
#include "kernels/tiles/encode.h"

#include <string.h>

enum {
    RUN_ROWS = 65536,
    /* The most that a segment takes for itself, for a listed row and for an entry. */
    SEGMENT_BYTES = sizeof(weir_segment_header) + WEIR_SEGMENT_ALIGN - 1,
    ROW_BYTES = 3,
    ENTRY_BYTES = 10,
    SEGMENT_MAX_ENTRIES =
        (WEIR_TILE_MAX_BYTES - SEGMENT_BYTES - WEIR_GROUP_ROWS * ROW_BYTES) / ENTRY_BYTES,
};

typedef struct packer {
    uint8_t *tile_start;
    weir_tile *tiles;
    int64_t tile_count;
    weir_tile tile; /* the open one */
    weir_draft draft;
} packer;

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* The most aligned spans that `rows` consecutive rows can touch. */
static int64_t spans_touched(int64_t rows, int64_t span)
{
    return (rows + span - 2) / span + 1;
}

/* A segment or tile is closed early only when the next would overfill it, so those two together
 * hold more than one could: hence the factors of 2. */
weir_pack_limits weir_tiles_limits(int64_t entries, int64_t rows, int64_t cols)
{
    int64_t bands = (cols + WEIR_BAND_COLS - 1) / WEIR_BAND_COLS;
    int64_t pieces = smaller(entries, rows * bands);
    int64_t cuts = 2 * (entries / SEGMENT_MAX_ENTRIES);
    int64_t segments = smaller(entries, spans_touched(rows, WEIR_GROUP_ROWS) * bands) + cuts;
    int64_t payload =
        segments * SEGMENT_BYTES + (pieces + cuts) * ROW_BYTES + entries * ENTRY_BYTES;
    int64_t tiles =
        smaller(entries, spans_touched(rows, RUN_ROWS) * bands) + 2 * payload / WEIR_TILE_MAX_BYTES;
    return (weir_pack_limits){
        .bytes = (payload / WEIR_TILE_ALIGN + tiles) * WEIR_TILE_ALIGN,
        .tiles = tiles,
        .scratch_bytes = (pieces + bands + 1) * (int64_t)sizeof(int64_t),
    };
}

static void close_tile(packer *state)
{
    int64_t padding = -state->tile.bytes & (WEIR_TILE_ALIGN - 1);
    memset(state->tile_start + state->tile.bytes, 0, (size_t)padding);
    state->tile.bytes += padding;
    state->tile_start += state->tile.bytes;
    state->tiles[state->tile_count++] = state->tile;
    state->tile = (weir_tile){0};
}

static void widen_tile(weir_tile *tile, weir_piece piece)
{
    const weir_entry *first = piece.entries;
    tile->first_row = tile->entries ? smaller(tile->first_row, first->row) : first->row;
    tile->first_col = tile->entries ? smaller(tile->first_col, first->col) : first->col;
    tile->end_row = larger(tile->end_row, (int64_t)first->row + 1);
    tile->end_col = larger(tile->end_col, (int64_t)first[piece.count - 1].col + 1);
    tile->entries += piece.count;
}

static void close_segment(packer *state)
{
    weir_draft *draft = &state->draft;
    int bytes = weir_draft_plan(draft);
    if (state->tile.bytes + bytes > WEIR_TILE_MAX_BYTES)
        close_tile(state);
    weir_draft_write(draft, state->tile_start + state->tile.bytes);
    state->tile.bytes += bytes;
    state->tile.segments++;
    for (int row = 0; row < draft->rows; row++)
        widen_tile(&state->tile, draft->pieces[row]);
    draft->rows = 0;
    draft->entries = 0;
}

/* Adds a row's entries in one band. They are split only if no segment could hold them all. */
static void add_row(packer *state, const weir_entry *entries, int64_t count)
{
    weir_draft *draft = &state->draft;
    while (count > 0) {
        if (draft->rows &&
            (draft->entries + count > SEGMENT_MAX_ENTRIES ||
             entries->row / WEIR_GROUP_ROWS != draft->pieces[0].entries->row / WEIR_GROUP_ROWS))
            close_segment(state);
        int taken = (int)smaller(count, SEGMENT_MAX_ENTRIES);
        draft->pieces[draft->rows++] = (weir_piece){entries, taken};
        draft->entries += taken;
        entries += taken;
        count -= taken;
    }
}

/* The end of the entries that share a row and a band with entry `first`. */
static int64_t piece_end(const weir_entry *entries, int64_t count, int64_t first)
{
    int64_t end = first + 1;
    while (end < count && entries[end].row == entries[first].row &&
           entries[end].col / WEIR_BAND_COLS == entries[first].col / WEIR_BAND_COLS)
        end++;
    return end;
}

/* A counting sort. It lists the first entry of each piece, band by band, in `firsts`, and leaves
 * the end of each band's part of that list in `ends`. */
static void sort_by_band(const weir_entry *entries, int64_t count, int64_t bands, int64_t *ends,
                         int64_t *firsts)
{
    memset(ends, 0, (size_t)(bands + 1) * sizeof *ends);
    for (int64_t i = 0; i < count; i = piece_end(entries, count, i))
        ends[entries[i].col / WEIR_BAND_COLS + 1]++;
    for (int64_t band = 1; band < bands; band++)
        ends[band] += ends[band - 1];
    for (int64_t i = 0; i < count; i = piece_end(entries, count, i))
        firsts[ends[entries[i].col / WEIR_BAND_COLS]++] = i;
}

/* Packs the entries in the first one's run of rows, and returns their number. */
static int64_t pack_run(packer *state, const weir_entry *entries, int64_t available,
                        int64_t *scratch)
{
    int64_t count = 0;
    int64_t bands = 0;
    for (; count < available && entries[count].row / RUN_ROWS == entries->row / RUN_ROWS; count++)
        bands = larger(bands, entries[count].col / WEIR_BAND_COLS + 1);
    int64_t *ends = scratch;
    int64_t *firsts = scratch + bands + 1;
    sort_by_band(entries, count, bands, ends, firsts);

    int64_t piece = 0;
    for (int64_t band = 0; band < bands; band++) {
        if (piece == ends[band])
            continue;
        for (; piece < ends[band]; piece++) {
            int64_t first = firsts[piece];
            add_row(state, entries + first, piece_end(entries, count, first) - first);
        }
        close_segment(state);
        close_tile(state);
    }
    return count;
}

int64_t weir_tiles_pack(const weir_entry *entries, int64_t count, void *scratch, void *packed,
                        weir_tile *tiles)
{
    packer state = {.tile_start = packed, .tiles = tiles};
    for (int64_t done = 0; done < count;)
        done += pack_run(&state, entries + done, count - done, scratch);
    return state.tile_count;
}
