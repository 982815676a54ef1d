/* Writes a stream of bytes to a shared output, each block from its own rank. */
#ifndef WEIR_FILTERS_IO_WRITE_BYTES_H
#define WEIR_FILTERS_IO_WRITE_BYTES_H

#include <weir/engine.h>

/* Collective. Puts the array's first byte at `offset`. */
weir_status write_bytes(weir_session *session, weir_stream *bytes, weir_output *output,
                        int64_t offset);

#endif
