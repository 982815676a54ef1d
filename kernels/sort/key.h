/* Turns a sample's bits into a key: an unsigned number, as wide as the sample, that ascends in the
 * order of the sort. */
#ifndef WEIR_KERNELS_SORT_KEY_H
#define WEIR_KERNELS_SORT_KEY_H

#include "kernels/shared.h"

#include <weir/sort_kernels.h>

typedef struct key_coding {
    uint64_t sign;     /* the top bit */
    uint64_t flip;     /* the bits to invert first */
    uint64_t infinity; /* its bits, or 0 for integers */
} key_coding;

WEIR_SHARED key_coding key_coding_of(const weir_sort_order *order)
{
    uint64_t sign = (uint64_t)1 << (8 * order->sample_bytes - 1);
    key_coding coding = {sign, 0, 0};
    if (order->kind == WEIR_KEY_FLOAT) {
        coding.flip = order->descending ? sign : 0;
        coding.infinity = order->sample_bytes == 4 ? 0x7F800000 : 0x7FF0000000000000;
        return coding;
    }
    coding.flip = order->kind == WEIR_KEY_SIGNED ? sign : 0;
    if (order->descending)
        coding.flip ^= sign | (sign - 1);
    return coding;
}

/* Both zeros get the key `sign`, and all NaNs the largest key. */
WEIR_SHARED uint64_t key_of_float(key_coding coding, uint64_t bits)
{
    uint64_t magnitude = bits & (coding.sign - 1);
    uint64_t negative = (bits ^ coding.flip) & coding.sign ? ~(uint64_t)0 : 0;
    uint64_t key = coding.sign + ((magnitude ^ negative) - negative);
    return magnitude > coding.infinity ? coding.sign | (coding.sign - 1) : key;
}

/* The inverse, for all but zeros and NaNs. */
WEIR_SHARED uint64_t float_of_key(key_coding coding, uint64_t key)
{
    uint64_t negative = key & coding.sign ? 0 : ~(uint64_t)0;
    uint64_t magnitude = ((key - coding.sign) ^ negative) - negative;
    return (magnitude | (negative & coding.sign)) ^ coding.flip;
}

WEIR_SHARED uint64_t key_of_bits(key_coding coding, uint64_t bits)
{
    return coding.infinity ? key_of_float(coding, bits) : bits ^ coding.flip;
}

WEIR_SHARED uint64_t sample_bits(const void *samples, int64_t index, int sample_bytes)
{
    switch (sample_bytes) {
    case 1:
        return ((const uint8_t *)samples)[index];
    case 2:
        return ((const uint16_t *)samples)[index];
    case 4:
        return ((const uint32_t *)samples)[index];
    default:
        return ((const uint64_t *)samples)[index];
    }
}

WEIR_SHARED uint64_t key_of_row(const weir_sort_order *order, key_coding coding, const void *rows,
                                int64_t row)
{
    int64_t index = row * order->cols + order->key_col;
    return key_of_bits(coding, sample_bits(rows, index, order->sample_bytes));
}

#endif
