/* The stream handle. The data service hangs the blocks on it once they exist. */
#ifndef WEIR_RUNTIME_STREAM_H
#define WEIR_RUNTIME_STREAM_H

#include <weir/stream.h>

#include <stdbool.h>

struct array;

struct weir_stream {
    int64_t references;
    weir_description description; /* owns a reference to the layout */
    int number;                   /* its place in the last graph that met it */
    struct array *array;          /* NULL until the blocks exist */
    void (*destroy_array)(struct array *array);
};

/* Retains the layout, and takes the rows from it. */
weir_stream *stream_create(weir_description description);

/* Takes over a reference to `layout`. */
void stream_replace_layout(weir_stream *stream, weir_layout *layout);

static inline int64_t description_row_bytes(const weir_description *description)
{
    return description->cols * weir_type_bytes(description->type);
}

static inline bool description_contains(const weir_description *description, weir_region region)
{
    return region.first_row >= 0 && region.rows >= 0 &&
           region.rows <= description->rows - region.first_row;
}

#endif
