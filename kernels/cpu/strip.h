/* A strip is up to 16 neighbouring values of one row, held in registers. Its width must be a
 * constant where these functions are inlined; the parts that it does not need then vanish. No
 * vector type is wider than the target's registers, and nothing is touched past the width. */
#ifndef WEIR_KERNELS_CPU_STRIP_H
#define WEIR_KERNELS_CPU_STRIP_H

#if defined(__AVX512F__)
#define LANES 8
#elif defined(__AVX2__)
#define LANES 4
#else
#define LANES 2
#endif

/* For a function that is compiled anew for each set of constant arguments. Under a sanitizer one
 * general copy makes the same accesses, and compiles many times quicker. */
#if (defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)) && !defined(__clang__)
#define SPECIALISED static __attribute__((noinline, noclone, unused))
#define UNROLLED
#else
#define SPECIALISED static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#endif

#define VECTOR_OF(count) __attribute__((vector_size(8 * (count)), aligned(8), may_alias))

typedef double vector VECTOR_OF(LANES);
typedef double half_vector VECTOR_OF(LANES > 2 ? LANES / 2 : 2);
typedef double pair VECTOR_OF(2);

typedef struct strip {
    vector whole[16 / LANES];
    half_vector half;
    pair two;
    double last;
} strip;

/* Applies a macro to each width that has its own code. */
#define FOR_STRIP_WIDTHS(apply) apply(1) apply(2) apply(3) apply(4) apply(6) apply(8)

/* The widest such strip within `columns`. */
static inline int strip_width(int columns)
{
    if (columns >= 8)
        return 8;
    return columns > 4 ? columns & ~1 : columns;
}

#define HAS_HALF(width) (LANES > 2 && ((width)&LANES / 2))
#define HAS_TWO(width) (LANES > 4 && ((width)&2))
#define HALF_AT(width) ((width) & -LANES)
#define TWO_AT(width) ((width) & -4)

SPECIALISED int strip_registers(int width)
{
    return width / LANES + HAS_HALF(width) + HAS_TWO(width) + width % 2;
}

SPECIALISED strip strip_load(int width, const double *from)
{
    strip loaded = {0};
    UNROLLED
    for (int i = 0; i < width / LANES; i++)
        loaded.whole[i] = ((const vector *)from)[i];
    if (HAS_HALF(width))
        loaded.half = *(const half_vector *)(from + HALF_AT(width));
    if (HAS_TWO(width))
        loaded.two = *(const pair *)(from + TWO_AT(width));
    if (width % 2)
        loaded.last = from[width - 1];
    return loaded;
}

SPECIALISED void strip_store(int width, double *to, const strip *values)
{
    UNROLLED
    for (int i = 0; i < width / LANES; i++)
        ((vector *)to)[i] = values->whole[i];
    if (HAS_HALF(width))
        *(half_vector *)(to + HALF_AT(width)) = values->half;
    if (HAS_TWO(width))
        *(pair *)(to + TWO_AT(width)) = values->two;
    if (width % 2)
        to[width - 1] = values->last;
}

/* sum += factor term. */
SPECIALISED void strip_add(int width, strip *sum, double factor, const strip *term)
{
    UNROLLED
    for (int i = 0; i < width / LANES; i++)
        sum->whole[i] += factor * term->whole[i];
    if (HAS_HALF(width))
        sum->half += factor * term->half;
    if (HAS_TWO(width))
        sum->two += factor * term->two;
    if (width % 2)
        sum->last += factor * term->last;
}

/* The same, with the sum in memory. */
SPECIALISED void strip_add_to(int width, double *to, double factor, const strip *term)
{
    strip sum = strip_load(width, to);
    strip_add(width, &sum, factor, term);
    strip_store(width, to, &sum);
}

#endif
