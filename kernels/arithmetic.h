/* The arithmetic on single values that the CPU and GPU kernels have in common. */
#ifndef WEIR_KERNELS_ARITHMETIC_H
#define WEIR_KERNELS_ARITHMETIC_H

#include "kernels/shared.h"

#include <math.h>
#include <weir/linalg_kernels.h>

/* What y[index] is before alpha A x is added to it. */
WEIR_SHARED double weir_spmm_base(const weir_spmm *product, int64_t index)
{
    double base = product->add ? product->y[index] : 0.0;
    if (product->u)
        base += product->beta * product->u[index];
    if (product->v)
        base += product->gamma * product->v[index];
    return base;
}

/* What an entry of A and a value of x add to A x. */
WEIR_SHARED double weir_spmm_term(weir_spmm_mode mode, bool on_diagonal, double entry, double x)
{
    if (mode == WEIR_SPMM_DIAGONAL && !on_diagonal)
        return 0.0;
    return mode == WEIR_SPMM_ABSOLUTE ? fabs(entry * x) : entry * x;
}

WEIR_SHARED double weir_axpby_value(double a, const double *x, double b, const double *y,
                                    int64_t index)
{
    return y ? a * x[index] + b * y[index] : a * x[index];
}

WEIR_SHARED double weir_jacobi_value(double x, double diagonal, double shift, double least)
{
    double distance = fabs(diagonal - shift);
    return x / (distance > least ? distance : least);
}

/* The output function of SplitMix64. */
WEIR_SHARED uint64_t weir_scramble(uint64_t bits)
{
    bits += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

WEIR_SHARED double weir_fill_value(weir_fill_kind kind, uint64_t seed, int64_t row, int column)
{
    if (kind == WEIR_FILL_ONES)
        return 1.0;
    if (kind == WEIR_FILL_UNIT)
        return (uint64_t)row == seed + (uint64_t)column ? 1.0 : 0.0;
    uint64_t place = (uint64_t)(row * WEIR_MAX_WIDTH + column);
    uint64_t bits = weir_scramble(weir_scramble(seed) + place * 0x9E3779B97F4A7C15U);
    /* An odd number below 2^53 makes each step exact, and the result never -1, 0 or 1. */
    return (double)(int64_t)(bits >> 11 | 1) * 0x1p-52 - 1.0;
}

#endif
