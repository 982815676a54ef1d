/* The sparse product, a group of rows at a time: y takes its other terms first, and then stays in
 * the nearest cache while each of the group's segments is added to it. */
#include "kernels/arithmetic.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/strip.h"
#include "kernels/tiles/format.h"

enum {
    CHAINS = 4,         /* independent sums in a long row, to hide the latency of adding */
    SHORT_ROW_MAX = 16, /* entries */
    STREAM_AHEAD = 256, /* entries by which a long row prefetches the matrix */
    GATHER_AHEAD = 32,  /* and x */
};

/* y += alpha A x for one segment, on the rows of its group in [first, end). */
typedef struct segment_product {
    weir_segment segment;
    int first, end;
    double alpha;
    int64_t stride;
    /* At the band's first column and the group's first row, which may lie outside the arrays. */
    const double *x;
    double *y;
} segment_product;

SPECIALISED void add_entry(int width, weir_encoding encoding, const segment_product *work,
                           int64_t entry, strip *sum)
{
    strip x = strip_load(width, work->x + work->segment.columns[entry] * work->stride);
    strip_add(width, sum, weir_segment_value(&work->segment, encoding, entry), &x);
}

SPECIALISED void finish_row(int width, const segment_product *work, int64_t listed,
                            const strip *sum)
{
    strip_add_to(width, work->y + work->segment.row_ids[listed] * work->stride, work->alpha, sum);
}

SPECIALISED void prefetch_in_row(int width, weir_encoding encoding, const segment_product *work,
                                 int64_t entry)
{
    const weir_segment *segment = &work->segment;
    __builtin_prefetch(segment->columns + entry + STREAM_AHEAD);
    if (encoding == WEIR_ENCODING_DOUBLE)
        __builtin_prefetch((const double *)segment->values + entry + STREAM_AHEAD);
    /* Fetching x early repays its extra loads only for wide strips. */
    if (width > 4 && entry + GATHER_AHEAD + CHAINS <= segment->header.entries) {
        UNROLLED
        for (int i = 0; i < CHAINS; i++) {
            const double *x = work->x + segment->columns[entry + GATHER_AHEAD + i] * work->stride;
            __builtin_prefetch(x);
            if (width > 8)
                __builtin_prefetch(x + 8);
        }
    }
}

SPECIALISED void multiply_row(int width, weir_encoding encoding, const segment_product *work,
                              int listed)
{
    int64_t entry = weir_segment_row_start(&work->segment, listed);
    int64_t end = work->segment.ends[listed];
    const int chains = width > 8 ? CHAINS / 2 : CHAINS; /* as many as stay in registers */
    strip sums[CHAINS] = {0};
    for (; entry + CHAINS <= end; entry += CHAINS) {
        prefetch_in_row(width, encoding, work, entry);
        UNROLLED
        for (int i = 0; i < CHAINS; i++)
            add_entry(width, encoding, work, entry + i, &sums[i % chains]);
    }
    for (; entry < end; entry++)
        add_entry(width, encoding, work, entry, &sums[0]);
    UNROLLED
    for (int i = 1; i < chains; i++)
        strip_add(width, &sums[0], 1.0, &sums[i]);
    finish_row(width, work, listed, &sums[0]);
}

/* The rows listed from `first` on. Their arrays end too soon for the hardware's prefetcher, so each
 * row fetches its share of what the next group is likely to need: the segment after this one, and
 * y and x one group further on. */
SPECIALISED void multiply_short_rows(int width, weir_encoding encoding, const segment_product *work,
                                     int first)
{
    const weir_segment *segment = &work->segment;
    int bytes = weir_segment_lay_out(segment->header).bytes;
    const char *next_segment = (const char *)segment->values + bytes;
    int64_t share = bytes / segment->header.rows + 1;
    int64_t entry = weir_segment_row_start(segment, first);
    for (int64_t listed = first; listed < segment->header.rows; listed++, next_segment += share) {
        int64_t end = segment->ends[listed];
        prefetch_far(next_segment);
        if (encoding != WEIR_ENCODING_TABLE)
            prefetch_far(next_segment + LINE_BYTES);
        prefetch_far(work->y + (listed + WEIR_GROUP_ROWS) * work->stride);
        prefetch_far(work->x + (segment->columns[end - 1] + WEIR_GROUP_ROWS) * work->stride);
        strip sum = {0};
        int64_t length = end - entry;
        UNROLLED
        for (int i = 0; i < SHORT_ROW_MAX; i++) {
            add_entry(width, encoding, work, entry + i, &sum);
            if (i + 1 == length)
                break;
        }
        finish_row(width, work, listed, &sum);
        entry = end;
    }
}

static inline bool is_wanted(const segment_product *work, int row)
{
    return row >= work->first && row < work->end;
}

SPECIALISED void multiply_rows(int width, weir_encoding encoding, segment_product work)
{
    const weir_segment *segment = &work.segment;
    bool whole = is_wanted(&work, segment->header.lowest_row) &&
                 is_wanted(&work, segment->header.highest_row);
    int listed = 0;
    for (; listed < segment->header.rows; listed++) {
        if (whole && weir_segment_row_length(segment, listed) <= SHORT_ROW_MAX)
            break;
        if (is_wanted(&work, segment->row_ids[listed]))
            multiply_row(width, encoding, &work, listed);
    }
    /* The usual widths get a copy in which the stride is a constant. */
    if ((width == 2 || width == 4) && work.stride == width) {
        work.stride = width;
        multiply_short_rows(width, encoding, &work, listed);
    } else {
        multiply_short_rows(width, encoding, &work, listed);
    }
}

SPECIALISED void multiply_strip(int width, const segment_product *work)
{
    if (work->segment.header.flags == WEIR_ENCODING_DOUBLE)
        multiply_rows(width, WEIR_ENCODING_DOUBLE, *work);
    else if (work->segment.header.flags == WEIR_ENCODING_FLOAT)
        multiply_rows(width, WEIR_ENCODING_FLOAT, *work);
    else
        multiply_rows(width, WEIR_ENCODING_TABLE, *work);
}

#define DEFINE_STRIP(width)                                                                        \
    static void multiply_strip_##width(const segment_product *work)                                \
    {                                                                                              \
        multiply_strip(width, work);                                                               \
    }
/* A second pass over a segment would fetch the rows of x again, so the widest blocks are whole. */
#define FOR_PRODUCT_WIDTHS(apply) FOR_STRIP_WIDTHS(apply) apply(12) apply(16)
FOR_PRODUCT_WIDTHS(DEFINE_STRIP)

static void multiply_plain(segment_product *work)
{
#define LIST_STRIP(width) [width] = multiply_strip_##width,
    static void (*const strips[])(const segment_product *) = {FOR_PRODUCT_WIDTHS(LIST_STRIP)};
    for (int left = (int)work->stride; left > 0;) {
        int width = left >= 12 ? left & ~3 : strip_width(left);
        strips[width](work);
        work->x += width;
        work->y += width;
        left -= width;
    }
}

/* The other modes run once in a solve, and share a plain loop. */
static void multiply_in_mode(const segment_product *work, weir_spmm_mode mode)
{
    const weir_segment *segment = &work->segment;
    weir_encoding encoding = (weir_encoding)segment->header.flags;
    int64_t diagonal = (int64_t)segment->header.group * WEIR_GROUP_ROWS -
                       (int64_t)segment->header.band * WEIR_BAND_COLS;
    for (int listed = 0; listed < segment->header.rows; listed++) {
        int row = segment->row_ids[listed];
        for (int64_t c = 0; c < work->stride && is_wanted(work, row); c++) {
            double sum = 0.0;
            for (int i = weir_segment_row_start(segment, listed); i < segment->ends[listed]; i++) {
                int64_t column = segment->columns[i];
                sum += weir_spmm_term(mode, column == diagonal + row,
                                      weir_segment_value(segment, encoding, i),
                                      work->x[column * work->stride + c]);
            }
            work->y[row * work->stride + c] += work->alpha * sum;
        }
    }
}

/* The product is a copy, which stores to y cannot change. */
static void set_base(weir_spmm product, int64_t start, int64_t end)
{
    if (product.add && !product.u && !product.v)
        return;
#pragma omp simd
    for (int64_t i = start; i < end; i++)
        product.y[i] = weir_spmm_base(&product, i);
}

/* Rows [first_row, end_row) are all in one group. */
static void multiply_group(const weir_spmm *product, int64_t first_row, int64_t end_row)
{
    int64_t width = product->width;
    int64_t start = (first_row - product->first_row) * width;
    set_base(*product, start, start + (end_row - first_row) * width);

    int first = (int)(first_row % WEIR_GROUP_ROWS);
    int end = first + (int)(end_row - first_row);
    weir_segment_list list = weir_directory_find(product->directory, first_row / WEIR_GROUP_ROWS);
    for (int i = 0; i < list.count; i++) {
        const weir_segment_header *header = weir_segment_at(product->block, list.offsets[i]);
        if (header->highest_row < first || header->lowest_row >= end)
            continue;
        segment_product work = {
            .segment = weir_segment_open(header),
            .first = first,
            .end = end,
            .alpha = product->alpha,
            .stride = width,
            .x = product->x +
                 ((int64_t)header->band * WEIR_BAND_COLS - product->x_first_row) * width,
            .y = product->y + start - first * width,
        };
        if (product->mode == WEIR_SPMM_PLAIN)
            multiply_plain(&work);
        else
            multiply_in_mode(&work, product->mode);
    }
}

void WEIR_PER_ISA(weir_spmm)(const weir_spmm *product, void *stream)
{
    (void)stream;
    int64_t end_row = product->first_row + product->rows;
    for (int64_t row = product->first_row; row < end_row;) {
        int64_t group_end = (row / WEIR_GROUP_ROWS + 1) * WEIR_GROUP_ROWS;
        multiply_group(product, row, group_end < end_row ? group_end : end_row);
        row = group_end;
    }
}
