/* The distributed external sort. */
#ifndef WEIR_SORT_H
#define WEIR_SORT_H

#include <weir/filter.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct weir_sort_params {
    int64_t key; /* the column to sort by */
    bool descending;
} weir_sort_params;

/* "sort": orders the rows of a stream of any type by one column. Rows with equal keys keep their
 * order, the two zeros are equal, and NaN comes last in both directions.
 *
 * It is a composite: adding it is collective, and may run the graph. Its last step is left
 * recorded, so that what is added next takes each part of the result as it is sorted. */
extern const weir_filter weir_sort_filter;

#ifdef __cplusplus
}
#endif

#endif
