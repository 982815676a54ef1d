/* Arrays: streams whose blocks exist outside a run. Call these alike on all ranks. Each function
 * that makes one returns a new reference, to release before the session closes. */
#ifndef WEIR_ARRAY_H
#define WEIR_ARRAY_H

#include <weir/file.h>
#include <weir/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Copies a small matrix, which every rank supplies and keeps. It is for BROADCAST and REGIONS
 * ports. The description's layout is ignored. */
weir_status weir_array_from_memory(weir_session *session, weir_description description,
                                   const void *data, weir_stream **array);

/* A run of bytes in a file. `checksum` is their weir_hash with seed 0, tested at every read, or 0
 * for no test. */
typedef struct weir_extent {
    int64_t offset;
    int64_t bytes;
    uint64_t checksum;
} weir_extent;

/* An array that is read from `file` on demand and never spilled. Block i is the extents
 * `first[i]` up to `first[i + 1]`, joined; they must add up to its size. Blocks may overlap in the
 * file. Only the extents of this rank's blocks are looked at, and they are copied. */
weir_stream *weir_array_from_file(weir_file *file, weir_description description,
                                  const weir_extent *extents, const int64_t *first);

/* The same for rows that lie end to end from `offset` on. Whichever rank needs a block reads it,
 * and nothing is kept for a block until then, so there may be any number. With no layout in the
 * description, its rows are dealt in blocks of weir_session_block_rows. */
weir_stream *weir_array_from_span(weir_file *file, weir_description description, int64_t offset);

/* The arrays, of one type and width, end to end. It shares their blocks. */
weir_stream *weir_array_join(weir_session *session, weir_stream *const *arrays, int64_t count);

/* Collective. Copies a region of the array to `data` on every rank. */
weir_status weir_array_read(weir_session *session, weir_stream *array, weir_region region,
                            void *data);

#ifdef __cplusplus
}
#endif

#endif
