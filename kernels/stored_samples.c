/* Undoes what files do to samples. Constant widths let the compiler vectorise the loops. */
#include <weir/sample_kernels.h>

#include <string.h>

void weir_kernel_swap_bytes(void *to, const void *from, int64_t count, int64_t width)
{
    if (width == 2)
        for (int64_t i = 0; i < count; i++)
            ((uint16_t *)to)[i] = __builtin_bswap16(((const uint16_t *)from)[i]);
    else if (width == 4)
        for (int64_t i = 0; i < count; i++)
            ((uint32_t *)to)[i] = __builtin_bswap32(((const uint32_t *)from)[i]);
    else
        for (int64_t i = 0; i < count; i++)
            ((uint64_t *)to)[i] = __builtin_bswap64(((const uint64_t *)from)[i]);
}

typedef union float_bits {
    uint32_t bits;
    float value;
} float_bits;

/* The product corrects the exponent's bias, for subnormal values too. */
static inline float widen_half(uint32_t half)
{
    float_bits wide = {(half & 0x7fff) << 13};
    wide.value *= 0x1p112F;
    wide.bits |= (half & 0x7c00) == 0x7c00 ? 0x7f800000 : 0;
    wide.bits |= (half & 0x8000) << 16;
    return wide.value;
}

void weir_kernel_widen_halves(float *to, const uint16_t *from, int64_t count, bool is_swapped)
{
    for (int64_t i = 0; i < count; i++)
        to[i] = widen_half(is_swapped ? __builtin_bswap16(from[i]) : from[i]);
}

static inline void interleave(uint8_t *restrict to, const uint8_t *restrict from, int64_t count,
                              int64_t width)
{
    for (int64_t i = 0; i < count; i++)
        for (int64_t byte = 0; byte < width; byte++)
            to[i * width + byte] = from[byte * count + i];
}

void weir_kernel_unshuffle(void *to, const void *from, int64_t bytes, int64_t width)
{
    int64_t count = bytes / width;
    if (width == 2)
        interleave(to, from, count, 2);
    else if (width == 4)
        interleave(to, from, count, 4);
    else if (width == 8)
        interleave(to, from, count, 8);
    else
        count = 0;
    int64_t done = count * width;
    memcpy((char *)to + done, (const char *)from + done, (size_t)(bytes - done));
}

/* Modulo 65535, where a multiple other than zero stays 65535. */
static uint64_t fold(uint64_t sum)
{
    return sum == 0 ? 0 : (sum - 1) % 0xffff + 1;
}

uint32_t weir_kernel_fletcher32(const void *data, int64_t bytes)
{
    const uint8_t *at = data;
    uint64_t low = 0, high = 0;
    for (int64_t words = bytes / 2; words > 0; low = fold(low), high = fold(high)) {
        int64_t batch = words < 1 << 20 ? words : 1 << 20;
        for (words -= batch; batch > 0; batch--, at += 2) {
            low += (uint64_t)at[0] << 8 | at[1];
            high += low;
        }
    }
    if (bytes % 2) {
        low += (uint64_t)at[0] << 8;
        high += low;
    }
    return (uint32_t)(fold(high) << 16 | fold(low));
}
