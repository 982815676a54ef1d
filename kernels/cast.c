/* One loop for each pair of sample types. */
#include "kernels/cast_sample.h"

FOLDED void cast_all(const weir_cast *cast, int to_type, int from_type)
{
    void *to = cast->to;
    const void *from = cast->from;
    int64_t count = cast->count;
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        cast_sample(to, to_type, from, from_type, i);
}

FOLDED void cast_from(const weir_cast *cast, int from_type)
{
#define TO(NAME, type, least, most)                                                                \
    if (cast->to_type == CAST_##NAME)                                                              \
        cast_all(cast, CAST_##NAME, from_type);
    WEIR_SAMPLE_TYPES(TO)
}

void weir_kernel_cast(const weir_cast *cast, void *stream)
{
#ifdef WEIR_HAVE_CUDA
    if (stream) {
        weir_cuda_cast(cast, stream);
        return;
    }
#endif
    (void)stream;
#define FROM(NAME, type, least, most)                                                              \
    if (cast->from_type == CAST_##NAME)                                                            \
        cast_from(cast, CAST_##NAME);
    WEIR_SAMPLE_TYPES(FROM)
}
