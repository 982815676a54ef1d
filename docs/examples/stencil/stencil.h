/* A five-point stencil. Both devices share its arithmetic, so they agree bit for bit. */
#include <weir/filter.h>

WEIR_CUDA_FUNCTION(stencil_cuda);

WEIR_INLINE void stencil_row(weir_view in, weir_view out, int64_t y, int64_t first, int64_t step)
{
    const float *above = (const float *)weir_halo_row(&in, out.first_row + y - 1);
    const float *row = (const float *)weir_halo_row(&in, out.first_row + y);
    const float *below = (const float *)weir_halo_row(&in, out.first_row + y + 1);
    float *to = (float *)weir_row(&out, y);
    for (int64_t x = first; x < in.cols; x += step) {
        float sides = row[weir_max(x - 1, 0)] + row[weir_min(x + 1, in.cols - 1)];
        to[x] = (above[x] + below[x] + sides + row[x]) * 0.2F;
    }
}
