/* The filters that carry out a dense product, one for each method. All take a and b, and give c. */
#ifndef WEIR_LINALG_DENSE_MULTIPLY_H
#define WEIR_LINALG_DENSE_MULTIPLY_H

#include "filters/linalg/dense/tiling.h"

struct multiply_params {
    struct tiling tiling;
    weir_layout *tasks;  /* NULL to follow a's blocks */
    weir_layout *blocks; /* of c, in a sweep */
    weir_shape shape;    /* of c */
    int64_t cpu_workspace, gpu_workspace;
};

const weir_filter *multiply_filter(enum product_method method, weir_type type);

#endif
