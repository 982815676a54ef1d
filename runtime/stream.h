/* The stream handle. The data service hangs the blocks on it once they exist. */
#ifndef WEIR_RUNTIME_STREAM_H
#define WEIR_RUNTIME_STREAM_H

#include "runtime/layout.h"

#include <weir/stream.h>

struct array;

/* Rows of one partition that lie together in one block. */
struct group {
    int64_t first_row;
    int32_t rows, partition;
};

/* The groups of a labelled stream, in the order of its rows. Every rank has them all. */
struct directory {
    int64_t partitions; /* 0 if the stream is not labelled */
    struct group *groups;
    int64_t first, count; /* the groups before `first` are forgotten */
};

struct weir_stream {
    int64_t references;
    weir_description description; /* owns a reference to the layout */
    struct directory directory;
    int number;          /* its place in the last graph that met it */
    bool is_array;       /* its blocks exist */
    bool is_guess;       /* a rehearsal's stand-in whose type or columns may turn out otherwise */
    bool is_span;        /* of a file, from which any rank reads any block */
    bool has_skew;       /* its blocks may take a page more, to lie as they do in their file */
    struct array *array; /* this rank's blocks, or NULL */
    void (*destroy_array)(struct array *array);
};

/* Retains the layout, and takes the rows from it. */
weir_stream *stream_create(weir_description description);

void directory_forget(struct directory *directory, int64_t first);

/* Takes over a reference to `layout`. */
void stream_replace_layout(weir_stream *stream, weir_layout *layout);

static inline int64_t description_row_bytes(const weir_description *description)
{
    return description->cols * weir_type_bytes(description->type);
}

static inline bool description_contains(const weir_description *description, weir_region region)
{
    return region.first_row >= 0 && region.rows >= 0 &&
           region.rows <= description->layout->rows - region.first_row;
}

#endif
