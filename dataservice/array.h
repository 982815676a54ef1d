/* The blocks behind a stream that outlives a run. */
#ifndef WEIR_DATASERVICE_ARRAY_H
#define WEIR_DATASERVICE_ARRAY_H

#include "dataservice/block.h"
#include "runtime/stream.h"

struct array {
    int64_t count;
    struct block *blocks[]; /* references; NULL for those of other ranks */
};

/* Makes the stream an array, whose blocks the caller then sets. */
struct array *array_attach(weir_stream *stream);

/* Collective. Replaces the layout of an array whose blocks have shrunk by one of their true rows.
 */
weir_status array_measure(weir_session *session, weir_stream *stream);

#endif
