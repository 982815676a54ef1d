/* A stream is a matrix of samples, row-major, cut by a layout into write-once blocks.
 *
 * The handle is reference-counted. A stream that the caller still holds when its graph runs
 * becomes an array: its blocks outlive the run, in whatever tier has room, and later graphs read
 * them. The blocks of a stream that nobody holds go as soon as their last reader is done, or are
 * never stored. All ranks retain and release alike, on the driver's thread. */
#ifndef WEIR_STREAM_H
#define WEIR_STREAM_H

#include <weir/layout.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum weir_type {
    WEIR_ANY, /* for ports: takes every type */
    WEIR_U8,
    WEIR_U16,
    WEIR_I16,
    WEIR_I32,
    WEIR_I64,
    WEIR_F32,
    WEIR_F64,
    WEIR_I8,
    WEIR_U32,
    WEIR_U64,
    WEIR_TYPES /* their number */
} weir_type;

/* The `choices` of a parameter that is a weir_type. */
#define WEIR_TYPE_CHOICES "|u8|u16|i16|i32|i64|f32|f64|i8|u32|u64"

int64_t weir_type_bytes(weir_type type);
const char *weir_type_name(weir_type type);

enum {
    WEIR_MAX_AXES = 8
};

/* The array that a stream stands for. Its first axis is the rows, and the others fold into the
 * columns in C order. It passes from a filter's first input to each output with as many columns. */
typedef struct weir_shape {
    int axes;                         /* 0 means rows by columns; 1 needs a single column */
    int64_t sizes[WEIR_MAX_AXES - 1]; /* of the axes after the first */
} weir_shape;

typedef struct weir_description {
    weir_type type;
    int64_t rows; /* WEIR_UNKNOWN while the layout is open */
    int64_t cols;
    weir_layout *layout; /* borrowed */
    weir_shape shape;
} weir_description;

typedef struct weir_stream weir_stream;

weir_stream *weir_stream_retain(weir_stream *stream); /* takes NULL */
void weir_stream_release(weir_stream *stream);        /* takes NULL */

/* Valid while the stream is. A run settles the rows and layout of an output that `shrinks` or has
 * an unknown length. */
const weir_description *weir_stream_description(const weir_stream *stream);

/* The partitions of a labelled stream, or 0 for any other. */
int64_t weir_stream_partitions(const weir_stream *stream);

/* Sets the rows of each partition of a labelled array. */
void weir_stream_partition_rows(const weir_stream *stream, int64_t *rows);

#ifdef __cplusplus
}
#endif

#endif
