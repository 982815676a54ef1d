/* The filters behind LAF's operations. Each has one function for both devices: the kernels take the
 * task's stream, which is NULL on the CPU. */
#ifndef WEIR_LINALG_LAF_FILTERS_H
#define WEIR_LINALG_LAF_FILTERS_H

#include "filters/linalg/partition.h"

enum {
    VECTOR_GRAIN = 32 /* rows; keeps slices on cache lines, and the kernels' loops full */
};

/* matrix blocks -> their directories */
struct index_params {
    const struct partition *partition;
    const char *matrix_name;
};
extern const weir_filter index_filter;

/* matrix blocks, directories -> nothing; as a GPU task, it has the engine bring them there */
extern const weir_filter preload_filter;

/* matrix blocks, directories, x, u, v -> alpha A x + beta u + gamma v.
 * A term whose factor is 0 is not read, so any vectors may stand in for it. */
struct spmm_params {
    const struct partition *partition;
    weir_spmm_mode mode;
    double alpha, beta, gamma;
};
extern const weir_filter spmm_filter;

/* -> vectors */
struct fill_params {
    weir_layout *panels;
    weir_fill_kind kind;
    uint64_t seed;
    int width;
};
extern const weir_filter fill_filter;

/* w, V... -> V' w */
extern const weir_filter gram_filter;

/* c, V... -> alpha V c; and c, w, V... -> w + alpha V c */
struct gemm_params {
    double alpha;
    bool adds;
};
extern const weir_filter gemm_filter, gemm_add_filter;

/* x, and for some y -> vectors, or one row for dot */
struct column_params {
    double a[WEIR_MAX_WIDTH], b[WEIR_MAX_WIDTH];
};
extern const weir_filter axpby_filter, jacobi_filter, dot_filter;

/* -> a matrix, from `entry` if there is one, or else from `values` */
struct source_params {
    weir_description description;
    const void *values;
    weir_laf_entry *entry;
    void *context;
};
extern const weir_filter source_filter;

/* x -> alpha x; and x, y -> alpha x + y */
struct combine_params {
    double alpha;
    weir_layout *tasks; /* NULL to follow x's blocks */
};
extern const weir_filter scale_filter, axpy_filter;

/* V... -> a file */
struct write_params {
    weir_layout *panels;
    weir_output *output;
    int64_t offset;
};
extern const weir_filter write_vectors_filter;

#endif
