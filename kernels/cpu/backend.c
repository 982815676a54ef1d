/* The table of one instruction set's kernels. */
#include "kernels/cpu/cpu.h"

#define QUOTE(word) #word
#define NAME_OF(isa) QUOTE(isa)

const weir_backend WEIR_PER_ISA(weir_backend) = {
    .name = NAME_OF(WEIR_ISA),
    .spmm = WEIR_PER_ISA(weir_spmm),
    .gram = WEIR_PER_ISA(weir_gram),
    .gemm = WEIR_PER_ISA(weir_gemm),
    .axpby = WEIR_PER_ISA(weir_axpby),
    .dot = WEIR_PER_ISA(weir_dot),
    .jacobi = WEIR_PER_ISA(weir_jacobi),
    .fill = WEIR_PER_ISA(weir_fill),
    .sort = WEIR_PER_ISA(weir_sort_rows),
    .classify = WEIR_PER_ISA(weir_classify),
    .scatter = WEIR_PER_ISA(weir_scatter),
};
