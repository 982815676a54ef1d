/* The blocks behind a stream that outlives a run, or a round of one. */
#ifndef WEIR_DATASERVICE_ARRAY_H
#define WEIR_DATASERVICE_ARRAY_H

#include "dataservice/block_table.h"
#include "runtime/stream.h"

struct array {
    struct block_table blocks;
    weir_file *file; /* of a span: a reference */
    int64_t offset;
};

/* The stream's blocks on this rank, which start as none. */
struct block_table *stream_blocks(weir_stream *stream);

/* A new reference to one of them, or NULL. A span makes any block that it is asked for. */
struct block *stream_block(weir_stream *stream, int64_t index);

/* Collective. Replaces the layout of an array whose blocks have shrunk by one of their true rows.
 */
weir_status array_measure(weir_session *session, weir_stream *stream);

#endif
