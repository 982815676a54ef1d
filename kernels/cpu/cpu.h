/* The files in this folder are compiled once for each instruction set, which WEIR_ISA names. Their
 * external symbols carry that name. */
#ifndef WEIR_KERNELS_CPU_CPU_H
#define WEIR_KERNELS_CPU_CPU_H

#include "kernels/backend.h"

#ifndef WEIR_ISA
#define WEIR_ISA baseline
#endif

#define WEIR_PASTE(name, isa) name##_##isa
#define WEIR_WITH_SUFFIX(name, isa) WEIR_PASTE(name, isa)
#define WEIR_PER_ISA(name) WEIR_WITH_SUFFIX(name, WEIR_ISA)

enum {
    LINE_BYTES = 64
};

/* For data that is needed thousands of cycles from now. Any address is safe. */
static inline void prefetch_far(const void *address)
{
    __builtin_prefetch(address, 0, 2);
}

void WEIR_PER_ISA(weir_spmm)(const weir_spmm *product, void *stream);
void WEIR_PER_ISA(weir_gram)(const weir_gram *gram, void *stream);
void WEIR_PER_ISA(weir_gemm)(const weir_gemm *gemm, void *stream);
void WEIR_PER_ISA(weir_axpby)(const weir_columnwise *operation, void *stream);
void WEIR_PER_ISA(weir_dot)(const weir_columnwise *operation, void *stream);
void WEIR_PER_ISA(weir_jacobi)(const weir_columnwise *operation, void *stream);
void WEIR_PER_ISA(weir_fill)(const weir_fill *fill, void *stream);
bool WEIR_PER_ISA(weir_sort_rows)(const weir_sort *sort, void *stream);
void WEIR_PER_ISA(weir_classify)(const weir_split *split, int64_t *counts);
void WEIR_PER_ISA(weir_scatter)(const weir_split *split, const int64_t *counts, void *out);

#endif
