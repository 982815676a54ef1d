/* Sums by column. A strip of lanes, which stays in the L1 cache, takes four rows at a time. Narrow
 * rows are joined to fill vectors. The order of the additions is the same on every processor. */
#include <weir/sample_kernels.h>

#include <string.h>

enum {
    LANES = 512,
    JOINED_BYTES = 128,   /* longer joined rows, taken four at a time, confuse the prefetcher */
    BATCH_ROWS = 1 << 20, /* far too few to overflow a lane */
};

struct strip {
    int64_t first; /* sample */
    int64_t rows, stride, lanes;
    int64_t first_col, cols; /* lane i adds to column (first_col + i) % cols */
};

typedef void strip_adder(void *sums, const void *samples, struct strip strip);

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static void add_strips(strip_adder *add, void *sums, const void *samples, int64_t count,
                       int64_t cols, int64_t sample_bytes)
{
    int64_t stride = (JOINED_BYTES / sample_bytes + cols - 1) / cols * cols;
    int64_t rows = count / stride;
    for (int64_t row = 0; row < rows; row += BATCH_ROWS)
        for (int64_t col = 0; col < stride; col += LANES)
            add(sums, samples,
                (struct strip){row * stride + col, least(rows - row, BATCH_ROWS), stride,
                               least(stride - col, LANES), col, cols});
    if (count % stride > 0)
        add(sums, samples, (struct strip){rows * stride, 1, 0, count % stride, 0, cols});
}

/* Adds `TERM(sample)`, times `scale`. Four terms fit `quad_type`, and a batch fits `lane_type`. */
#define STRIP_ADDER(name, sample_type, TERM, quad_type, lane_type, sum_type, scale)                \
    static void name(void *sums, const void *samples, struct strip strip)                          \
    {                                                                                              \
        lane_type lanes[LANES];                                                                    \
        memset(lanes, 0, (size_t)strip.lanes * sizeof *lanes);                                     \
        const sample_type *at = (const sample_type *)samples + strip.first;                        \
        int64_t row = 0, step = strip.stride;                                                      \
        for (; row + 4 <= strip.rows; row += 4, at += 4 * step)                                    \
            for (int64_t i = 0; i < strip.lanes; i++)                                              \
                lanes[i] += (quad_type)(((quad_type)TERM(at[i]) + (quad_type)TERM(at[i + step])) + \
                                        ((quad_type)TERM(at[i + 2 * step]) +                       \
                                         (quad_type)TERM(at[i + 3 * step])));                      \
        for (; row < strip.rows; row++, at += step)                                                \
            for (int64_t i = 0; i < strip.lanes; i++)                                              \
                lanes[i] += (quad_type)TERM(at[i]);                                                \
        for (int64_t i = 0, col = strip.first_col; i < strip.lanes; i++) {                         \
            ((sum_type *)sums)[col] += (sum_type)lanes[i] * (scale);                               \
            col = col + 1 < strip.cols ? col + 1 : 0;                                              \
        }                                                                                          \
    }

#define WHOLE(sample) (sample)
#define LOW_HALF(sample) ((sample)&0xffffffff)
#define HIGH_HALF(sample) ((sample) >> 32)

#define SUM_KERNEL(suffix, sample_type, quad_type, lane_type, sum_type)                            \
    STRIP_ADDER(add_##suffix, sample_type, WHOLE, quad_type, lane_type, sum_type, 1)               \
    void weir_kernel_sum_##suffix(void *sums, const void *samples, int64_t count, int64_t cols)    \
    {                                                                                              \
        add_strips(add_##suffix, sums, samples, count, cols, sizeof(sample_type));                 \
    }

/* 64-bit samples are added in halves, as no vector has wider lanes. */
#define SPLIT_SUM_KERNEL(suffix, sample_type)                                                      \
    STRIP_ADDER(add_low_##suffix, sample_type, LOW_HALF, int64_t, int64_t, weir_wide, 1)           \
    STRIP_ADDER(add_high_##suffix, sample_type, HIGH_HALF, int64_t, int64_t, weir_wide,            \
                INT64_C(1) << 32)                                                                  \
    void weir_kernel_sum_##suffix(void *sums, const void *samples, int64_t count, int64_t cols)    \
    {                                                                                              \
        add_strips(add_low_##suffix, sums, samples, count, cols, sizeof(sample_type));             \
        add_strips(add_high_##suffix, sums, samples, count, cols, sizeof(sample_type));            \
    }

SUM_KERNEL(u8, uint8_t, uint16_t, uint32_t, weir_wide)
SUM_KERNEL(i8, int8_t, int16_t, int32_t, weir_wide)
SUM_KERNEL(u16, uint16_t, uint32_t, uint64_t, weir_wide)
SUM_KERNEL(i16, int16_t, int32_t, int64_t, weir_wide)
SUM_KERNEL(u32, uint32_t, uint64_t, uint64_t, weir_wide)
SUM_KERNEL(i32, int32_t, int64_t, int64_t, weir_wide)
SUM_KERNEL(f32, float, double, double, double)
SUM_KERNEL(f64, double, double, double, double)
SPLIT_SUM_KERNEL(u64, uint64_t)
SPLIT_SUM_KERNEL(i64, int64_t)
