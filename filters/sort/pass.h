/* One pass of the sort cuts each partition of a stream, a parent, into ranges of keys, which are
 * the partitions of the next stream. The sort's input counts as a single parent. */
#ifndef WEIR_FILTERS_SORT_PASS_H
#define WEIR_FILTERS_SORT_PASS_H

#include "filters/sort/sizing.h"

#include <weir/engine.h>

typedef struct sort_pass {
    weir_sort_order order;
    sort_sizes sizes;
    int number;
    int64_t parents;
    const int64_t *rows;      /* of each parent */
    int64_t *first;           /* each parent's first range, and then the number of ranges */
    weir_splitter *splitters; /* parent by parent: one for each of its ranges but the first */
} sort_pass;

/* The parameters of a pass's filters. */
typedef struct sort_pass_params {
    const sort_pass *pass;
    weir_layout *tasks; /* for a filter that reads the sort's input */
} sort_pass_params;

static inline int64_t sort_pass_ways(const sort_pass *pass, int64_t parent)
{
    return pass->first[parent + 1] - pass->first[parent];
}

static inline int64_t sort_pass_parent(const sort_pass *pass, const weir_task *task)
{
    return pass->parents > 1 ? weir_task_partition(task) : 0;
}

/* Collective. Samples the stream, runs the graph and fills in the splitters. */
weir_status sort_find_splitters(weir_build *build, sort_pass *pass, weir_stream *stream);

/* Collective. Runs the graph, and makes a labelled array with a partition for each range. */
weir_status sort_scatter(weir_build *build, const sort_pass *pass, weir_stream *stream,
                         weir_stream **scattered);

#endif
