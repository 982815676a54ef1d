/* Filters for dense products of any size, known to graph files by the names in quotes. They work in
 * floats if one input is f32 and the other fits f32 exactly, and otherwise in doubles. */
#ifndef WEIR_PRODUCTS_H
#define WEIR_PRODUCTS_H

#include <weir/filter.h>

#ifdef __cplusplus
extern "C" {
#endif

/* "matmul": the matrix product of the inputs a and b, each of one or two axes, as NumPy's a @ b. */
typedef struct weir_matmul_params {
    bool transpose_a;
    bool transpose_b;
} weir_matmul_params;

extern const weir_filter weir_matmul_filter;

/* "dot": one double, the sum of the products of the samples of x and y, which have one shape. */
extern const weir_filter weir_dot_filter;

#ifdef __cplusplus
}
#endif

#endif
