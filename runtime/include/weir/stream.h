/* A stream is a matrix of samples, row-major, cut by a layout into write-once blocks.
 *
 * The handle is reference-counted. A stream that the caller still holds when its graph runs
 * becomes an array: its blocks outlive the run, in whatever tier has room, and later graphs read
 * them. The blocks of a stream that nobody holds go as soon as their last reader is done, or are
 * never stored. All ranks retain and release alike, on the driver's thread. */
#ifndef WEIR_STREAM_H
#define WEIR_STREAM_H

#include <weir/layout.h>

typedef enum weir_type {
    WEIR_ANY, /* for ports: takes every type */
    WEIR_U8,
    WEIR_U16,
    WEIR_I16,
    WEIR_I32,
    WEIR_I64,
    WEIR_F32,
    WEIR_F64,
} weir_type;

int64_t weir_type_bytes(weir_type type);
const char *weir_type_name(weir_type type);

typedef struct weir_description {
    weir_type type;
    int64_t rows;
    int64_t cols;
    weir_layout *layout; /* borrowed */
} weir_description;

typedef struct weir_stream weir_stream;

weir_stream *weir_stream_retain(weir_stream *stream); /* takes NULL */
void weir_stream_release(weir_stream *stream);        /* takes NULL */

/* Valid while the stream is. A run replaces the rows and layout of an output that `shrinks`. */
const weir_description *weir_stream_description(const weir_stream *stream);

#endif
