/* Loops over plain samples: the ways files store them, and sums. For the CPU; any thread. */
#ifndef WEIR_SAMPLE_KERNELS_H
#define WEIR_SAMPLE_KERNELS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Reverses the bytes of `count` samples of 2, 4 or 8 bytes. `to` may be `from`. */
void weir_kernel_swap_bytes(void *to, const void *from, int64_t count, int64_t width);

/* IEEE 16-bit floats to 32-bit ones, exactly. */
void weir_kernel_widen_halves(float *to, const uint16_t *from, int64_t count, bool is_swapped);

/* Undoes HDF5's shuffle, which stores all first bytes, then all second bytes, and so on. */
void weir_kernel_unshuffle(void *to, const void *from, int64_t bytes, int64_t width);

/* HDF5's Fletcher checksum. */
uint32_t weir_kernel_fletcher32(const void *data, int64_t bytes);

/* An integer that no sum of an array overflows. Arrays of it need the alignment of int64_t. */
typedef __int128 weir_wide __attribute__((aligned(8)));

/* Adds sample i to sums[i % cols], for `count` samples, a multiple of `cols`. The sums are doubles
 * for floats, and weir_wide for integers. */
typedef void weir_sum_kernel(void *sums, const void *samples, int64_t count, int64_t cols);

weir_sum_kernel weir_kernel_sum_u8, weir_kernel_sum_u16, weir_kernel_sum_u32, weir_kernel_sum_u64,
    weir_kernel_sum_i8, weir_kernel_sum_i16, weir_kernel_sum_i32, weir_kernel_sum_i64,
    weir_kernel_sum_f32, weir_kernel_sum_f64;

#ifdef __cplusplus
}
#endif

#endif
