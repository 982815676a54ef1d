/* A graph records filters and the streams between them, for weir_graph_run to execute.
 * Every rank records the same graph, on the driver's thread. */
#ifndef WEIR_GRAPH_H
#define WEIR_GRAPH_H

#include <weir/filter.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_graph weir_graph;

weir_graph *weir_graph_create(weir_session *session);
void weir_graph_destroy(weir_graph *graph); /* takes NULL; drops what has not run */

/* Records `filter` reading `inputs`, which are arrays or outputs of this graph, and stores a new
 * reference to each of its output streams in `outputs`. NULL `params` stands for the defaults.
 *
 * The call first runs what is recorded, and is then collective, if the filter needs the length of
 * an input that has none yet. A composite may run it too. Streams that are held then become arrays.
 *
 * Recording needs no checks: the first mistake is kept and is returned by weir_graph_run. From
 * then on the outputs are NULL. */
void weir_graph_add(weir_graph *graph, const weir_filter *filter, const void *params,
                    weir_stream *const *inputs, int input_count, weir_stream **outputs);

/* Where a filter runs. A zero or NULL field leaves the choice to the filter and the engine. The
 * filters of a composite take its name, ranks and device. */
typedef struct weir_placement {
    const char *name; /* of this use of the filter, for messages and traces; copied */
    weir_routing routing;
    weir_device_choice device; /* WEIR_DEVICE_GPU starts the GPU, or fails */
    const int *ranks;
    int rank_count;
    int64_t partitions; /* presets that of `describe` */
    int64_t copies;     /* the same */
} weir_placement;

void weir_graph_add_placed(weir_graph *graph, const weir_filter *filter, const void *params,
                           weir_stream *const *inputs, int input_count, weir_stream **outputs,
                           const weir_placement *placement);

/* Keeps a failure, with this thread's message, as if recording had met it. Ignores WEIR_OK. */
void weir_graph_note(weir_graph *graph, weir_status status);

/* The mistake that is kept, if any, which becomes this thread's message. */
weir_status weir_graph_status(const weir_graph *graph);

/* Has `call` made once, on the driver's thread, when what is now recorded has run or is dropped.
 * Given WEIR_OK, which all ranks then are, it may be collective, as committing an output is. Given
 * a failure it only cleans up. It returns `outcome`, or a failure of its own. */
typedef weir_status weir_deferred(void *context, weir_status outcome);
void weir_graph_defer(weir_graph *graph, weir_deferred *call, void *context);

/* Makes an empty graph one that checks what is added and never runs. Where adding would run it, the
 * outputs are stand-ins of unknown length. Ask for its status, and destroy it. */
void weir_graph_rehearse(weir_graph *graph);

#ifdef __cplusplus
}
#endif

#endif
