/* The packed form of a sparse matrix, the same on disk, in memory and on a GPU.
 *
 * A tile is a self-contained run of bytes that holds some entries of one band of columns. Any
 * tiles may be laid end to end to form a block. A directory, built once for a block, finds the
 * entries of each group of rows in it. Both triangles of a symmetric matrix are stored. */
#ifndef WEIR_TILES_H
#define WEIR_TILES_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    WEIR_GROUP_ROWS = 256,
    WEIR_BAND_COLS = 65536,
    WEIR_TILE_ALIGN = 4096,           /* a tile's size is a multiple of this */
    WEIR_TILE_MAX_BYTES = 128 * 1024, /* and at most this */
};

typedef struct weir_entry {
    uint32_t row;
    uint32_t col;
    double value;
} weir_entry;

/* One row of a matrix's tile table. The ranges are tight around the tile's entries. */
typedef struct weir_tile {
    int64_t bytes;
    int64_t entries;
    int64_t segments; /* sizes the directory */
    int64_t first_row, end_row;
    int64_t first_col, end_col;
    uint64_t checksum; /* left 0 by the packer */
} weir_tile;

/* Limits on what weir_tiles_pack needs for `entries` entries that lie within `rows` consecutive
 * rows of a matrix with `cols` columns. */
typedef struct weir_pack_limits {
    int64_t bytes;
    int64_t tiles;
    int64_t scratch_bytes;
} weir_pack_limits;

weir_pack_limits weir_tiles_limits(int64_t entries, int64_t rows, int64_t cols);

/* Packs entries, sorted by row and then column with no repeats, into tiles laid end to end in
 * `packed`, and describes them in `tiles`. Returns their number. Every byte of a tile is set. */
int64_t weir_tiles_pack(const weir_entry *entries, int64_t count, void *scratch, void *packed,
                        weir_tile *tiles);

/* The rows that a directory covers, and the columns that the product will be given. */
typedef struct weir_window {
    int64_t first_row, end_row; /* first_row is a multiple of WEIR_GROUP_ROWS */
    int64_t first_col, end_col;
} weir_window;

/* The 32-bit words in the directory of `rows` rows, for tiles with `segments` in total. */
int64_t weir_directory_words(int64_t rows, int64_t segments);

/* Fills the directory of a block of at most 2 GiB, leaving out the groups of rows that are outside
 * the window. Returns false if the bytes are not well-formed tiles, need more than `words`, or
 * hold an entry that is not finite or lies past the window's last row or outside its columns. A
 * block that passes is safe to multiply. */
bool weir_directory_build(const void *block, int64_t bytes, weir_window window, uint32_t *directory,
                          int64_t words);

#ifdef __cplusplus
}
#endif

#endif
