/* The conversion of one sample, for the CPU and the GPU. Given constant types, it folds to the few
 * instructions that those need. */
#ifndef WEIR_KERNELS_CAST_SAMPLE_H
#define WEIR_KERNELS_CAST_SAMPLE_H

#include "kernels/shared.h"

#include <weir/cast.h>

#include <math.h>
#include <stdbool.h>

#define FOLDED WEIR_SHARED __attribute__((always_inline))

#define NUMBER(NAME, type, least, most) CAST_##NAME,
enum {
    CAST_NONE,
    WEIR_SAMPLE_TYPES(NUMBER)
};
#undef NUMBER

/* A sample in each of the forms that an output is made from. */
typedef struct sample {
    bool is_real, is_negative;
    float narrow;
    double wide;
    uint64_t bits; /* of an integer, sign-extended */
} sample;

FOLDED sample load_sample(const void *from, int from_type, int64_t i)
{
    sample value = {false, false, 0, 0, 0};
    switch (from_type) {
#define LOAD(NAME, type, least, most)                                                              \
    case CAST_##NAME:                                                                              \
        value.is_real = (most) == 0;                                                               \
        value.narrow = (float)((const type *)from)[i];                                             \
        value.wide = (double)((const type *)from)[i];                                              \
        value.bits = value.is_real ? 0 : (uint64_t)((const type *)from)[i];                        \
        value.is_negative = (least) != 0 && (int64_t)value.bits < 0;                               \
        break;
        WEIR_SAMPLE_TYPES(LOAD)
#undef LOAD
    default:
        break;
    }
    return value;
}

/* Returns the bits of the nearest integer in the range. */
FOLDED uint64_t saturate(sample value, int64_t least, uint64_t most)
{
    if (!value.is_real && value.is_negative)
        return (int64_t)value.bits < least ? (uint64_t)least : value.bits;
    if (!value.is_real)
        return value.bits > most ? most : value.bits;
    if (value.wide >= (double)most)
        return most;
    if (!(value.wide > (double)least))
        return isnan(value.wide) ? 0 : (uint64_t)least;
    double whole = rint(value.wide);
    return most > INT64_MAX ? (uint64_t)whole : (uint64_t)(int64_t)whole;
}

FOLDED void cast_sample(void *to, int to_type, const void *from, int from_type, int64_t i)
{
    sample value = load_sample(from, from_type, i);
    switch (to_type) {
#define STORE(NAME, type, least, most)                                                             \
    case CAST_##NAME:                                                                              \
        if ((most) != 0)                                                                           \
            ((type *)to)[i] = (type)saturate(value, least, most);                                  \
        else                                                                                       \
            ((type *)to)[i] =                                                                      \
                sizeof(type) == sizeof(float) ? (type)value.narrow : (type)value.wide;             \
        break;
        WEIR_SAMPLE_TYPES(STORE)
#undef STORE
    default:
        break;
    }
}

#ifdef __cplusplus
extern "C" {
#endif

void weir_cuda_cast(const weir_cast *cast, void *stream);

#ifdef __cplusplus
}
#endif

#endif
