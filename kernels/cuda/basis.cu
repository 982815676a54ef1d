/* Gram matrices and products with a tall basis. The basis is passed by value as a list of single
 * columns, so blocks of any widths look alike. A warp reads a few neighbouring columns in a few
 * neighbouring rows, which is whole sectors of memory, and each thread keeps its sums against a
 * strip of the other vectors in registers. */
#include "kernels/cuda/launch.h"

enum {
    BATCH_COLUMNS = 128, /* in one launch */

    GRAM_STRIP_MAX = 4,
    GRAM_TOGETHER = 4, /* rows whose loads a thread has in flight */
    GRAM_COLUMN_LANES = 4,
    GRAM_THREAD_COLUMNS = 4,
    GRAM_BLOCK_COLUMNS = GRAM_COLUMN_LANES * GRAM_THREAD_COLUMNS,
    GRAM_BLOCK_ROWS = THREADS / GRAM_COLUMN_LANES,
    GRAM_RESIDENT_BLOCKS = 2,

    GEMM_STRIP_MAX = 8,
    GEMM_COLUMN_LANES = 4,
    GEMM_THREAD_ROWS = 4,
    GEMM_ROW_STEP = THREADS / GEMM_COLUMN_LANES,
    GEMM_BLOCK_ROWS = GEMM_ROW_STEP * GEMM_THREAD_ROWS,
};

typedef struct batch {
    const double *columns[BATCH_COLUMNS];
    uint8_t strides[BATCH_COLUMNS];
    int count;
} batch;

typedef struct basis_cursor {
    const weir_columns *block;
    int blocks_left;
    int column;
} basis_cursor;

static batch next_batch(basis_cursor *cursor)
{
    batch taken = {};
    for (; cursor->blocks_left > 0 && taken.count < BATCH_COLUMNS; taken.count++) {
        taken.columns[taken.count] = cursor->block->data + cursor->column;
        taken.strides[taken.count] = (uint8_t)cursor->block->width;
        if (++cursor->column == cursor->block->width) {
            cursor->block++;
            cursor->blocks_left--;
            cursor->column = 0;
        }
    }
    return taken;
}

/* Sums a thread block's rows into `partial`, whose rows have `width` values. */
template <int STRIP>
static __device__ void gram_store(double sums[][STRIP], int columns, int width, double *partial)
{
    __shared__ double warp_sums[WARPS][STRIP][GRAM_BLOCK_COLUMNS];
#pragma unroll
    for (int i = 0; i < GRAM_THREAD_COLUMNS; i++) {
#pragma unroll
        for (int j = 0; j < STRIP; j++) {
            double sum = sum_lanes(sums[i][j], GRAM_COLUMN_LANES, WARP);
            int lane = threadIdx.x % WARP;
            if (lane < GRAM_COLUMN_LANES)
                warp_sums[threadIdx.x / WARP][j][i * GRAM_COLUMN_LANES + lane] = sum;
        }
    }
    __syncthreads();
    int column = threadIdx.x % GRAM_BLOCK_COLUMNS;
    int j = threadIdx.x / GRAM_BLOCK_COLUMNS;
    if (column >= columns || j >= STRIP || blockIdx.y * STRIP + j >= width)
        return;
    double sum = 0.0;
    for (int warp = 0; warp < WARPS; warp++)
        sum += warp_sums[warp][j][column];
    partial[column * width + blockIdx.y * STRIP + j] = sum;
}

/* The grid is columns of the basis, by strips of w, by parts. A thread with no column of its own
 * repeats the last one, which keeps branches out of the loop. */
template <int STRIP>
static __global__ void __launch_bounds__(THREADS, GRAM_RESIDENT_BLOCKS)
    gram_parts(const __grid_constant__ batch basis, int64_t rows, weir_columns w, double *partials)
{
    int first_column = blockIdx.x * GRAM_BLOCK_COLUMNS;
    const double *columns[GRAM_THREAD_COLUMNS];
    int strides[GRAM_THREAD_COLUMNS];
#pragma unroll
    for (int i = 0; i < GRAM_THREAD_COLUMNS; i++) {
        int column = first_column + i * GRAM_COLUMN_LANES + threadIdx.x % GRAM_COLUMN_LANES;
        columns[i] = basis.columns[min(column, basis.count - 1)];
        strides[i] = basis.strides[min(column, basis.count - 1)];
    }
    const double *strip = w.data + blockIdx.y * STRIP;
    int strip_width = w.width - blockIdx.y * STRIP;
    double sums[GRAM_THREAD_COLUMNS][STRIP] = {};
    int64_t row = blockIdx.z * GRAM_BLOCK_ROWS + threadIdx.x / GRAM_COLUMN_LANES;
    for (int step = gridDim.z * GRAM_BLOCK_ROWS; row < rows; row += GRAM_TOGETHER * step) {
        double v[GRAM_TOGETHER][GRAM_THREAD_COLUMNS];
        double other[GRAM_TOGETHER][STRIP];
#pragma unroll
        for (int k = 0; k < GRAM_TOGETHER; k++) {
            int64_t at = row + k * step;
#pragma unroll
            for (int i = 0; i < GRAM_THREAD_COLUMNS; i++)
                v[k][i] = at < rows ? __ldg(columns[i] + at * strides[i]) : 0.0;
#pragma unroll
            for (int j = 0; j < STRIP; j++)
                other[k][j] = at < rows && j < strip_width ? __ldg(strip + at * w.width + j) : 0.0;
        }
#pragma unroll
        for (int k = 0; k < GRAM_TOGETHER; k++) {
#pragma unroll
            for (int n = 0; n < GRAM_THREAD_COLUMNS * STRIP; n++)
                sums[n / STRIP][n % STRIP] += v[k][n / STRIP] * other[k][n % STRIP];
        }
    }
    gram_store<STRIP>(sums, basis.count - first_column, w.width,
                      partials + (blockIdx.z * basis.count + first_column) * w.width);
}

void weir_cuda_gram(const weir_gram *gram, void *stream)
{
    int width = gram->w.width;
    void (*kernel)(batch, int64_t, weir_columns, double *) =
        width <= 2 ? gram_parts<2> : gram_parts<GRAM_STRIP_MAX>;
    int64_t resident = (int64_t)weir_cuda_processors() * GRAM_RESIDENT_BLOCKS;
    int64_t useful = divide_up(gram->rows, GRAM_TOGETHER * GRAM_BLOCK_ROWS);
    double *partials = (double *)gram->scratch;
    double *result = gram->result;
    for (basis_cursor cursor = {gram->v, gram->count, 0}; cursor.blocks_left > 0;) {
        batch basis = next_batch(&cursor);
        int values = basis.count * width;
        dim3 grid(divide_up(basis.count, GRAM_BLOCK_COLUMNS), divide_up(width, GRAM_STRIP_MAX));
        int64_t wanted = resident > grid.x * grid.y ? resident / (grid.x * grid.y) : 1;
        grid.z = weir_cuda_parts(wanted < useful ? wanted : useful, values);
        kernel<<<grid, THREADS, 0, (cudaStream_t)stream>>>(basis, gram->rows, gram->w, partials);
        weir_cuda_add_parts(partials, grid.z, values, result, stream);
        result += values;
    }
}

/* Sums a row over the lanes that share it, which then store a value each in turn. */
template <int STRIP>
static __device__ void gemm_store(const weir_gemm *gemm, int64_t row, const double *sums)
{
    int lane = threadIdx.x % GEMM_COLUMN_LANES;
#pragma unroll
    for (int first = 0; first < STRIP; first += GEMM_COLUMN_LANES) {
        double own = 0.0;
#pragma unroll
        for (int j = 0; j < GEMM_COLUMN_LANES && j < STRIP; j++) {
            double sum = sum_lanes(sums[first + j], 1, GEMM_COLUMN_LANES);
            own = j == lane ? sum : own;
        }
        int column = blockIdx.y * STRIP + first + lane;
        int64_t i = row * gemm->width + column;
        if (row < gemm->rows && column < gemm->width)
            gemm->y[i] = (gemm->w ? gemm->w[i] : 0.0) + gemm->alpha * own;
    }
}

/* The grid is rows by strips of y. */
template <int STRIP>
static __global__ void __launch_bounds__(THREADS)
    gemm_rows(const __grid_constant__ batch basis, const __grid_constant__ weir_gemm gemm)
{
    __shared__ const double *columns[BATCH_COLUMNS];
    __shared__ int strides[BATCH_COLUMNS];
    __shared__ double factors[STRIP][BATCH_COLUMNS];
    int64_t first_row = (int64_t)blockIdx.x * GEMM_BLOCK_ROWS;
    if (threadIdx.x < basis.count) {
        strides[threadIdx.x] = basis.strides[threadIdx.x];
        columns[threadIdx.x] = basis.columns[threadIdx.x] + first_row * strides[threadIdx.x];
    }
    for (int n = threadIdx.x; n < basis.count * STRIP; n += THREADS) {
        int j = blockIdx.y * STRIP + n % STRIP;
        factors[n % STRIP][n / STRIP] = j < gemm.width ? gemm.c[n / STRIP * gemm.width + j] : 0.0;
    }
    __syncthreads();

    int row = threadIdx.x / GEMM_COLUMN_LANES;
    int last_row = (int)min(gemm.rows - first_row, (int64_t)GEMM_BLOCK_ROWS) - 1;
    double sums[GEMM_THREAD_ROWS][STRIP] = {};
#pragma unroll 2
    for (int i = threadIdx.x % GEMM_COLUMN_LANES; i < basis.count; i += GEMM_COLUMN_LANES) {
#pragma unroll
        for (int k = 0; k < GEMM_THREAD_ROWS; k++) {
            double v = __ldg(columns[i] + min(row + k * GEMM_ROW_STEP, last_row) * strides[i]);
#pragma unroll
            for (int j = 0; j < STRIP; j++)
                sums[k][j] += v * factors[j][i];
        }
    }
#pragma unroll
    for (int k = 0; k < GEMM_THREAD_ROWS; k++)
        gemm_store<STRIP>(&gemm, first_row + row + k * GEMM_ROW_STEP, sums[k]);
}

void weir_cuda_gemm(const weir_gemm *gemm, void *stream)
{
    weir_gemm part = *gemm;
    void (*kernel)(batch, weir_gemm) = part.width <= 2   ? gemm_rows<2>
                                       : part.width <= 4 ? gemm_rows<4>
                                                         : gemm_rows<GEMM_STRIP_MAX>;
    dim3 grid(divide_up(part.rows, GEMM_BLOCK_ROWS), divide_up(part.width, GEMM_STRIP_MAX));
    basis_cursor cursor = {part.v, part.count, 0};
    do {
        batch basis = next_batch(&cursor);
        kernel<<<grid, THREADS, 0, (cudaStream_t)stream>>>(basis, part);
        part.c += basis.count * part.width;
        part.w = part.y;
    } while (cursor.blocks_left > 0);
}
