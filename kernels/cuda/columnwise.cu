/* Operations on each column alone. A thread block is as wide as the vectors, so a thread keeps one
 * column while neighbouring threads touch neighbouring memory. */
#include "kernels/arithmetic.h"
#include "kernels/cuda/launch.h"

enum {
    ROWS_PER_THREAD = 4 /* at least */
};

static dim3 block_for(int width)
{
    return dim3(width, THREADS / width);
}

static unsigned grid_for(int64_t rows, int width)
{
    int64_t blocks = divide_up(rows, THREADS / width * ROWS_PER_THREAD);
    int64_t resident = (int64_t)weir_cuda_processors() * 8;
    return (unsigned)(blocks < resident ? blocks : resident);
}

static __device__ int64_t first_row(void)
{
    return (int64_t)blockIdx.x * blockDim.y + threadIdx.y;
}

static __device__ int64_t row_step(void)
{
    return (int64_t)gridDim.x * blockDim.y;
}

static __global__ void axpby(const __grid_constant__ weir_columnwise operation)
{
    double a = operation.a[threadIdx.x];
    double b = operation.b[threadIdx.x];
    for (int64_t row = first_row(); row < operation.rows; row += row_step()) {
        int64_t i = row * operation.width + threadIdx.x;
        operation.out[i] = weir_axpby_value(a, operation.x, b, operation.y, i);
    }
}

static __global__ void jacobi(const __grid_constant__ weir_columnwise operation)
{
    double shift = operation.a[threadIdx.x];
    double least = operation.b[threadIdx.x];
    for (int64_t row = first_row(); row < operation.rows; row += row_step()) {
        int64_t i = row * operation.width + threadIdx.x;
        operation.out[i] = weir_jacobi_value(operation.x[i], operation.y[row], shift, least);
    }
}

static __global__ void fill_rows(weir_fill fill)
{
    for (int64_t row = first_row(); row < fill.rows; row += row_step()) {
        fill.out[row * fill.width + threadIdx.x] =
            weir_fill_value(fill.kind, fill.seed, fill.first_row + row, threadIdx.x);
    }
}

static __global__ void dot_parts(int64_t rows, const double *x, const double *y, double *partials)
{
    __shared__ double sums[THREADS];
    int width = blockDim.x;
    double sum = 0.0;
#pragma unroll 8
    for (int64_t row = first_row(); row < rows; row += row_step())
        sum += x[row * width + threadIdx.x] * y[row * width + threadIdx.x];
    double *own = &sums[threadIdx.y * width + threadIdx.x];
    *own = sum;
    for (int half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.y < half && threadIdx.y + half < blockDim.y)
            *own += own[half * width];
    }
    if (threadIdx.y == 0)
        partials[blockIdx.x * width + threadIdx.x] = *own;
}

void weir_cuda_axpby(const weir_columnwise *operation, void *stream)
{
    unsigned grid = grid_for(operation->rows, operation->width);
    axpby<<<grid, block_for(operation->width), 0, (cudaStream_t)stream>>>(*operation);
}

void weir_cuda_jacobi(const weir_columnwise *operation, void *stream)
{
    unsigned grid = grid_for(operation->rows, operation->width);
    jacobi<<<grid, block_for(operation->width), 0, (cudaStream_t)stream>>>(*operation);
}

void weir_cuda_fill(const weir_fill *fill, void *stream)
{
    unsigned grid = grid_for(fill->rows, fill->width);
    fill_rows<<<grid, block_for(fill->width), 0, (cudaStream_t)stream>>>(*fill);
}

void weir_cuda_dot(const weir_columnwise *operation, void *stream)
{
    int width = operation->width;
    int parts = weir_cuda_parts(grid_for(operation->rows, width), width);
    double *partials = (double *)operation->scratch;
    dot_parts<<<parts, block_for(width), 0, (cudaStream_t)stream>>>(operation->rows, operation->x,
                                                                    operation->y, partials);
    weir_cuda_add_parts(partials, parts, width, operation->out, stream);
}
