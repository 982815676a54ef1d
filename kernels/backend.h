/* The linear algebra and sorting kernels of one instruction set or device. */
#ifndef WEIR_KERNELS_BACKEND_H
#define WEIR_KERNELS_BACKEND_H

#include <weir/linalg_kernels.h>
#include <weir/sort_kernels.h>

/* The calls are given at least one row. The CPU's ignore the stream. */
typedef struct weir_backend {
    const char *name;
    void (*spmm)(const weir_spmm *product, void *stream);
    void (*gram)(const weir_gram *gram, void *stream);
    void (*gemm)(const weir_gemm *gemm, void *stream);
    void (*axpby)(const weir_columnwise *operation, void *stream);
    void (*dot)(const weir_columnwise *operation, void *stream);
    void (*jacobi)(const weir_columnwise *operation, void *stream);
    void (*fill)(const weir_fill *fill, void *stream);
    bool (*sort)(const weir_sort *sort, void *stream);
    void (*classify)(const weir_split *split, int64_t *counts); /* CPU only, as is scatter */
    void (*scatter)(const weir_split *split, const int64_t *counts, void *out);
} weir_backend;

enum {
    WEIR_REDUCE_MAX_PARTS = 512,
    WEIR_REDUCE_MAX_DOUBLES = 32 * 1024,
};

/* The scratch that a reduction on the GPU has for its partial results. */
static inline int64_t weir_reduce_doubles(int64_t values)
{
    int64_t doubles = values * WEIR_REDUCE_MAX_PARTS;
    return doubles < WEIR_REDUCE_MAX_DOUBLES ? doubles : WEIR_REDUCE_MAX_DOUBLES;
}

#ifdef __cplusplus
extern "C" {
#endif

extern const weir_backend weir_backend_baseline, weir_backend_avx2, weir_backend_avx512;
extern const weir_backend weir_backend_cuda;

#ifdef __cplusplus
}
#endif

#endif
