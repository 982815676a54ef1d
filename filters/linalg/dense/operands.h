/* What the dense products share: the type that they work in, and how shapes read in messages. */
#ifndef WEIR_LINALG_DENSE_OPERANDS_H
#define WEIR_LINALG_DENSE_OPERANDS_H

#include <weir/blas.h>
#include <weir/engine.h>

/* WEIR_F32 or WEIR_F64. */
weir_type product_type(weir_type a, weir_type b);

/* A new reference to the stream itself if it has that type or is NULL, or else to a cast of it. */
weir_stream *stream_as_type(weir_graph *graph, weir_stream *stream, weir_type type);

/* Records `filter` on the composite's two inputs, cast to their product's type, to give the
 * composite's output. With `swap`, the second input comes first. */
weir_status add_product(weir_build *build, const weir_filter *filter, const void *params,
                        bool swap);

/* "3 x 4", or "a vector of 3". Use as `shape_text(description).text`. */
struct shape_text {
    char text[192];
};
struct shape_text shape_text(const weir_description *description);

/* Refuses two streams whose rows or columns differ. Rows that are unknown match any. */
weir_status require_one_shape(const weir_description *x, const weir_description *y);

/* A call on the task's device, in the type of its first input. */
weir_blas_call blas_call(const weir_task *task, int64_t workspace_bytes);

/* The status for what a BLAS kernel returned. */
weir_status blas_status(const char *problem);

#endif
