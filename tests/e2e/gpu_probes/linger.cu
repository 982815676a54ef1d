/* A kernel that takes as long as it is told to, and then may fault. */
#include <weir/filter.h>

static __global__ void linger(uint64_t nanoseconds, int *nowhere, bool faults)
{
    uint64_t start = 0;
    uint64_t now = 0;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < nanoseconds);
    if (faults)
        *nowhere = 1;
}

extern "C" weir_status linger_on_gpu(weir_task *task, int micros, bool faults)
{
    linger<<<1, 1, 0, (cudaStream_t)weir_task_stream(task)>>>(1000 * (uint64_t)micros, NULL,
                                                              faults);
    return WEIR_OK;
}
