/* A graph records filters and the streams between them, for weir_graph_run to execute.
 * Every rank records the same graph, on the driver's thread. */
#ifndef WEIR_GRAPH_H
#define WEIR_GRAPH_H

#include <weir/filter.h>
#include <weir/session.h>

typedef struct weir_graph weir_graph;

weir_graph *weir_graph_create(weir_session *session);
void weir_graph_destroy(weir_graph *graph); /* takes NULL; drops what has not run */

/* Records `filter` reading `inputs`, which are arrays or outputs of this graph, and stores a new
 * reference to each of its output streams in `outputs`.
 *
 * Recording needs no checks: the first mistake is kept and is returned by weir_graph_run. From
 * then on the outputs are NULL. */
void weir_graph_add(weir_graph *graph, const weir_filter *filter, const void *params,
                    weir_stream *const *inputs, int input_count, weir_stream **outputs);

/* Keeps a failure, with this thread's message, as if recording had met it. Ignores WEIR_OK. */
void weir_graph_note(weir_graph *graph, weir_status status);

#endif
