/* Gets the entries back out of a tile, on the CPU. Safe on any thread. */
#ifndef WEIR_UNPACK_H
#define WEIR_UNPACK_H

#include <weir/tiles.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The scratch that unpacking the tile needs, aligned to 4 bytes. */
int64_t weir_unpack_scratch_bytes(const weir_tile *tile);

/* Writes `count` of the tile's entries, starting at number `first`. Returns false if the bytes are
 * not the well-formed tile that `tile` describes. */
bool weir_unpack(const weir_tile *tile, const void *bytes, int64_t first, int64_t count,
                 void *scratch, weir_entry *entries);

#ifdef __cplusplus
}
#endif

#endif
