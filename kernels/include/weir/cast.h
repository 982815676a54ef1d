/* Converts samples from one type to another. */
#ifndef WEIR_CAST_H
#define WEIR_CAST_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* X(NAME, type, least, most), in the order of weir_type. */
#define WEIR_SAMPLE_TYPES(X)                                                                       \
    X(U8, uint8_t, 0, UINT8_MAX)                                                                   \
    X(U16, uint16_t, 0, UINT16_MAX)                                                                \
    X(I16, int16_t, INT16_MIN, INT16_MAX)                                                          \
    X(I32, int32_t, INT32_MIN, INT32_MAX)                                                          \
    X(I64, int64_t, INT64_MIN, INT64_MAX)                                                          \
    X(F32, float, 0, 0)                                                                            \
    X(F64, double, 0, 0)                                                                           \
    X(I8, int8_t, INT8_MIN, INT8_MAX)                                                              \
    X(U32, uint32_t, 0, UINT32_MAX)                                                                \
    X(U64, uint64_t, 0, UINT64_MAX)

typedef struct weir_cast {
    void *to;
    const void *from;
    int to_type, from_type; /* as weir_type numbers them */
    int64_t count;
} weir_cast;

/* Integers round to nearest, with ties to even, and saturate; NaN becomes 0. With a stream, the
 * pointers are the device's and the call only launches. */
void weir_kernel_cast(const weir_cast *cast, void *stream);

#ifdef __cplusplus
}
#endif

#endif
