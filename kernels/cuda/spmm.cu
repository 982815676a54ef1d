/* The sparse product. A thread block sums a slice of one group's rows in shared memory, segment by
 * segment, and then writes y once. A long row takes a whole warp, and always the same one, so warps
 * need not wait for each other; short rows take a few threads each, between barriers. */
#include "kernels/arithmetic.h"
#include "kernels/cuda/launch.h"
#include "kernels/tiles/format.h"

enum {
    SHORT_ROW_MAX = 32, /* entries */
    LINE_BYTES = 128,
    TOGETHER = 4, /* entries whose loads a thread has in flight */
    RESIDENT_BLOCKS = 6,
    BLOCKS_PER_PROCESSOR = 8, /* enough to fill it */
};

/* How a launch is cut. An entry is shared by 2^lane_bits lanes, each with SPAN columns of x. */
typedef struct spmm_cut {
    int slice_rows;
    int lane_bits;
} spmm_cut;

/* One thread's view of the segment at hand. */
typedef struct segment_product {
    weir_segment segment;
    int first, end; /* the slice, as rows of the group */
    int width, lane_bits;
    bool has_columns; /* false for spare lanes, which only take part in shuffles */
    const double *x;  /* the thread's columns, at the band's first row */
    double *sums;     /* the thread's columns, at row `first` */
    weir_spmm_mode mode;
    int64_t diagonal; /* the band's column that meets the group's first row */
} segment_product;

static __device__ void prefetch(const void *start, int bytes)
{
    for (int offset = threadIdx.x * LINE_BYTES; offset < bytes; offset += THREADS * LINE_BYTES)
        asm volatile("prefetch.global.L2 [%0];" ::"l"((const char *)start + offset));
}

template <int SPAN> static __device__ void load_span(const double *from, double *to)
{
    if (SPAN == 1)
        to[0] = __ldg(from);
#pragma unroll
    for (int c = 0; c + 1 < SPAN; c += 2) {
        double2 both = __ldg((const double2 *)(from + c));
        to[c] = both.x;
        to[c + 1] = both.y;
    }
}

/* Adds up every `step`-th entry of a row. */
template <int SPAN, weir_encoding ENCODING>
static __device__ void sum_encoded(const segment_product *work, int row, int entry, int end,
                                   int step, double *sum)
{
#pragma unroll 1
    for (; entry < end; entry += TOGETHER * step) {
        int columns[TOGETHER];
        double values[TOGETHER];
        double x[TOGETHER][SPAN];
#pragma unroll
        for (int k = 0; k < TOGETHER; k++) {
            int at = min(entry + k * step, end - 1);
            columns[k] = work->segment.columns[at];
            values[k] = weir_segment_value(&work->segment, ENCODING, at);
        }
#pragma unroll
        for (int k = 0; k < TOGETHER; k++)
            load_span<SPAN>(work->x + columns[k] * work->width, x[k]);
#pragma unroll
        for (int k = 0; k < TOGETHER; k++) {
            bool on_diagonal = columns[k] == work->diagonal + row;
            double value = entry + k * step < end ? values[k] : 0.0;
#pragma unroll
            for (int c = 0; c < SPAN; c++)
                sum[c] += weir_spmm_term(work->mode, on_diagonal, value, x[k][c]);
        }
    }
}

template <int SPAN>
static __device__ void sum_row(const segment_product *work, int row, int listed, int offset,
                               int step, double *sum)
{
    int entry = weir_segment_row_start(&work->segment, listed) + offset;
    int end = work->has_columns ? work->segment.ends[listed] : 0;
    if (work->segment.header.flags == WEIR_ENCODING_DOUBLE)
        sum_encoded<SPAN, WEIR_ENCODING_DOUBLE>(work, row, entry, end, step, sum);
    else if (work->segment.header.flags == WEIR_ENCODING_FLOAT)
        sum_encoded<SPAN, WEIR_ENCODING_FLOAT>(work, row, entry, end, step, sum);
    else
        sum_encoded<SPAN, WEIR_ENCODING_TABLE>(work, row, entry, end, step, sum);
}

static __device__ bool is_wanted(const segment_product *work, int row)
{
    return row >= work->first && row < work->end;
}

static __device__ bool is_long(const weir_segment *segment, int listed)
{
    return weir_segment_row_length(segment, listed) > SHORT_ROW_MAX;
}

/* Takes the lowest lane out of a vote. */
static __device__ int next_lane(unsigned *vote)
{
    int lane = __ffs(*vote) - 1;
    *vote &= *vote - 1;
    return lane;
}

template <int SPAN>
static __device__ void multiply_long_row(const segment_product *work, int listed)
{
    int row = work->segment.row_ids[listed];
    int offset = threadIdx.x % WARP >> work->lane_bits;
    double sum[SPAN] = {};
    sum_row<SPAN>(work, row, listed, offset, WARP >> work->lane_bits, sum);
#pragma unroll
    for (int c = 0; c < SPAN; c++) {
        double total = sum_lanes(sum[c], 1 << work->lane_bits, WARP);
        if (offset == 0 && work->has_columns)
            work->sums[(row - work->first) * work->width + c] += total;
    }
}

/* Returns the number of long rows, which are listed first. */
template <int SPAN> static __device__ int multiply_long_rows(const segment_product *work)
{
    const weir_segment *segment = &work->segment;
    for (int first = 0;; first += WARP) {
        int listed = first + threadIdx.x % WARP;
        bool long_row = listed < segment->header.rows && is_long(segment, listed);
        int row = long_row ? segment->row_ids[listed] : -1;
        bool own = is_wanted(work, row) && row % WARPS == threadIdx.x / WARP;
        for (unsigned vote = __ballot_sync(ALL_LANES, own); vote;)
            multiply_long_row<SPAN>(work, first + next_lane(&vote));
        int found = __popc(__ballot_sync(ALL_LANES, long_row));
        if (found < WARP)
            return first + found;
    }
}

template <int SPAN>
static __device__ void multiply_short_rows(const segment_product *work, int first)
{
    for (int listed = first + (threadIdx.x >> work->lane_bits); listed < work->segment.header.rows;
         listed += THREADS >> work->lane_bits) {
        int row = work->segment.row_ids[listed];
        if (!is_wanted(work, row) || !work->has_columns)
            continue;
        double sum[SPAN] = {};
        sum_row<SPAN>(work, row, listed, 0, 1, sum);
#pragma unroll
        for (int c = 0; c < SPAN; c++)
            work->sums[(row - work->first) * work->width + c] += sum[c];
    }
}

/* Every warp finds the same segments, so all threads reach the same barriers. */
template <int SPAN>
static __device__ void multiply_segments(const weir_spmm *product, int64_t group, int column,
                                         segment_product *work)
{
    weir_segment_list list = weir_directory_find(product->directory, group);
    bool must_wait = true;
    for (int first = 0; first < list.count; first += WARP) {
        int index = min(first + (int)(threadIdx.x % WARP), list.count - 1);
        uint32_t offset = list.offsets[index];
        weir_segment_header header = *weir_segment_at(product->block, offset);
        bool overlaps = index == first + threadIdx.x % WARP && header.highest_row >= work->first &&
                        header.lowest_row < work->end;
        for (unsigned vote = __ballot_sync(ALL_LANES, overlaps); vote;) {
            const weir_segment_header *start =
                weir_segment_at(product->block, __shfl_sync(ALL_LANES, offset, next_lane(&vote)));
            work->segment = weir_segment_open(start);
            header = work->segment.header;
            if (header.entries <= SHORT_ROW_MAX * header.rows)
                prefetch(start, weir_segment_lay_out(header).bytes);
            int64_t band_start = (int64_t)header.band * WEIR_BAND_COLS;
            work->x = product->x + (band_start - product->x_first_row) * work->width + column;
            work->diagonal = group * WEIR_GROUP_ROWS - band_start;
            bool has_short_rows = !is_long(&work->segment, header.rows - 1);
            if (must_wait || has_short_rows)
                __syncthreads();
            must_wait = has_short_rows;
            multiply_short_rows<SPAN>(work, multiply_long_rows<SPAN>(work));
        }
    }
}

/* PLAIN compiles the other modes out. */
template <int SPAN, bool PLAIN>
static __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    multiply_slice(const __grid_constant__ weir_spmm product, spmm_cut cut)
{
    extern __shared__ double sums[];
    int64_t slice_start =
        (product.first_row & -cut.slice_rows) + (int64_t)blockIdx.x * cut.slice_rows;
    int64_t first_row = max(slice_start, product.first_row);
    int rows =
        (int)(min(slice_start + cut.slice_rows, product.first_row + product.rows) - first_row);
    int values = rows * product.width;
    int64_t start = (first_row - product.first_row) * product.width;
    if (product.u)
        prefetch(product.u + start, values * (int)sizeof(double));
    if (product.v)
        prefetch(product.v + start, values * (int)sizeof(double));
    for (int i = threadIdx.x; i < values; i += THREADS)
        sums[i] = 0.0;

    int column = (threadIdx.x & ((1 << cut.lane_bits) - 1)) * SPAN;
    segment_product work = {};
    work.first = (int)(first_row % WEIR_GROUP_ROWS);
    work.end = work.first + rows;
    work.width = product.width;
    work.lane_bits = cut.lane_bits;
    work.has_columns = column < product.width;
    work.sums = sums + column;
    work.mode = PLAIN ? WEIR_SPMM_PLAIN : product.mode;
    multiply_segments<SPAN>(&product, first_row / WEIR_GROUP_ROWS, column, &work);
    __syncthreads();

    /* y may be v, so all loads come before any store, or they would wait for each other. */
#pragma unroll 4
    for (int i = threadIdx.x; i < values; i += THREADS)
        sums[i] = weir_spmm_base(&product, start + i) + product.alpha * sums[i];
    for (int i = threadIdx.x; i < values; i += THREADS)
        product.y[start + i] = sums[i];
}

/* The host cannot see how long the rows are. Few rows may still be much work, so groups are sliced
 * until there are blocks enough to fill the device, down to a row for each warp. */
void weir_cuda_spmm(const weir_spmm *product, void *stream)
{
    bool plain = product->mode == WEIR_SPMM_PLAIN;
    bool paired = plain && product->width % 2 == 0 && (uintptr_t)product->x % sizeof(double2) == 0;
    int span = paired ? 2 : 1;
    spmm_cut cut = {WEIR_GROUP_ROWS, 0};
    while (span << cut.lane_bits < product->width)
        cut.lane_bits++;
    int64_t enough = (int64_t)weir_cuda_processors() * BLOCKS_PER_PROCESSOR;
    while (cut.slice_rows > WARPS && product->rows / cut.slice_rows < enough)
        cut.slice_rows /= 2;

    unsigned slices =
        divide_up(product->first_row % cut.slice_rows + product->rows, cut.slice_rows);
    size_t shared_bytes = sizeof(double) * cut.slice_rows * product->width;
    void (*kernel)(weir_spmm, spmm_cut) = !plain      ? multiply_slice<1, false>
                                          : span == 2 ? multiply_slice<2, true>
                                                      : multiply_slice<1, true>;
    kernel<<<slices, THREADS, shared_bytes, (cudaStream_t)stream>>>(*product, cut);
}
