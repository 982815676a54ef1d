/* One buffer for each of the disk's threads, claimed by a bit. */
#include "dataservice/bounce.h"

#include "dataservice/service.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    NAP_MICROSECONDS = 50
};

int bounces_create(struct bounces *bounces, int64_t total_bytes)
{
    bounces->bytes = weir_round_up(total_bytes / DISK_THREADS, PAGE_BYTES);
    size_t size = (size_t)bounces->bytes * DISK_THREADS;
    size_t alignment = size >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : PAGE_BYTES;
    int error = posix_memalign((void **)&bounces->memory, alignment, size);
    if (!error && size >= HUGE_PAGE_BYTES)
        madvise(bounces->memory, size, MADV_HUGEPAGE);
    return error;
}

void bounces_destroy(struct bounces *bounces)
{
    free(bounces->memory);
}

char *bounce_take(struct bounces *bounces)
{
    for (;; usleep(NAP_MICROSECONDS))
        for (int number = 0; number < DISK_THREADS; number++)
            if (!(atomic_fetch_or(&bounces->taken, 1U << number) & 1U << number))
                return bounces->memory + number * bounces->bytes;
}

void bounce_give(struct bounces *bounces, const char *buffer)
{
    bounces->taken &= ~(1U << (buffer - bounces->memory) / bounces->bytes);
}
