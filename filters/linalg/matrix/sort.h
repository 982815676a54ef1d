/* Turns entries in any order into a matrix, within the budget: a distribution sort. */
#ifndef WEIR_FILTERS_MATRIX_SORT_H
#define WEIR_FILTERS_MATRIX_SORT_H

#include "filters/linalg/matrix/bins.h"
#include "filters/linalg/matrix/builder.h"

/* Bins over the whole matrix, for a reader to record its entries into. */
matrix_bins *matrix_sort_begin(const matrix_builder *builder);

/* Collective. Seals the bins and packs their entries into the builder. With `one_triangle` the
 * input must give each pair of entries once; without, twice, and equal but for rounding. */
weir_status matrix_sort(matrix_builder *builder, matrix_bins *bins, bool one_triangle);

#endif
