/* The sort's last step: each task sorts its rows in memory, on the CPU or the GPU. */
#ifndef WEIR_FILTERS_SORT_FINISH_H
#define WEIR_FILTERS_SORT_FINISH_H

#include <weir/graph.h>
#include <weir/sort_kernels.h>

/* Each records that step and returns its output: one task for each partition of a labelled array,
 * or one for a whole stream of known length. */
weir_stream *sort_add_partitions(weir_graph *graph, const weir_sort_order *order,
                                 weir_stream *scattered);
weir_stream *sort_add_whole(weir_graph *graph, const weir_sort_order *order, weir_stream *stream);

#endif
