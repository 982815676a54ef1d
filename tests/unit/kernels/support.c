/* Seeded numbers, and memory that lasts until the end of a test. */
#include "tests/unit/kernels/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifdef WEIR_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

enum {
    MAX_BUFFERS = 16384
};

static struct {
    void *memory;
    bool on_gpu;
} buffers[MAX_BUFFERS];
static int buffer_count;
static void *stream;
static unsigned short random_state[3];

#ifdef WEIR_HAVE_CUDA
static void expect_success(cudaError_t error)
{
    if (error != cudaSuccess)
        ck_abort_msg("CUDA: %s", cudaGetErrorString(error));
}
#endif

int backend_count(void)
{
#ifdef WEIR_HAVE_CUDA
    int devices = 0;
    if (cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0)
        return 2;
#endif
    return 1;
}

void *begin_test(int backend)
{
    random_state[0] = 1;
    random_state[1] = 2;
    random_state[2] = 3;
    stream = NULL;
#ifdef WEIR_HAVE_CUDA
    if (backend)
        stream = cudaStreamPerThread;
#endif
    (void)backend;
    return stream;
}

static void *keep(void *memory, bool on_gpu)
{
    if (!memory || buffer_count == MAX_BUFFERS)
        abort();
    buffers[buffer_count].memory = memory;
    buffers[buffer_count++].on_gpu = on_gpu;
    return memory;
}

void release_all(void)
{
    while (buffer_count > 0) {
        buffer_count--;
        if (!buffers[buffer_count].on_gpu)
            free(buffers[buffer_count].memory);
#ifdef WEIR_HAVE_CUDA
        else
            expect_success(cudaFree(buffers[buffer_count].memory));
#endif
    }
}

void *allocate(int64_t bytes)
{
    size_t size = bytes ? (size_t)bytes : 1;
    return memset(keep(malloc(size), false), 0xFF, size);
}

int64_t random_below(int64_t limit)
{
    return (int64_t)(erand48(random_state) * (double)limit);
}

double random_value(void)
{
    return 2.0 * erand48(random_state) - 1.0;
}

double *random_values(int64_t count)
{
    double *values = allocate(count * (int64_t)sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = random_value();
    return values;
}

static void *allocate_on_backend(int64_t bytes)
{
#ifdef WEIR_HAVE_CUDA
    if (stream) {
        void *memory = NULL;
        expect_success(cudaMalloc(&memory, (size_t)bytes));
        return keep(memory, true);
    }
#endif
    return allocate(bytes);
}

static void copy(void *to, const void *from, int64_t bytes)
{
#ifdef WEIR_HAVE_CUDA
    if (stream) {
        expect_success(cudaGetLastError());
        expect_success(cudaMemcpyAsync(to, from, (size_t)bytes, cudaMemcpyDefault, stream));
        expect_success(cudaStreamSynchronize(stream));
        return;
    }
#endif
    memcpy(to, from, (size_t)bytes);
}

void *upload(const void *host, int64_t bytes)
{
    if (!bytes)
        return NULL;
    int64_t shift = random_below(4) ? 0 : 8;
    char *memory = (char *)allocate_on_backend(shift + bytes) + shift;
    copy(memory, host, bytes);
    return memory;
}

double *upload_values(const double *host, int64_t count)
{
    return upload(host, count * (int64_t)sizeof *host);
}

double *download_values(const double *values, int64_t count)
{
    double *host = allocate(count * (int64_t)sizeof *host);
    if (values)
        copy(host, values, count * (int64_t)sizeof *host);
    return host;
}

void expect_values(const double *values, const double *expected, int64_t count, double tolerance)
{
    const double *found = download_values(values, count);
    for (int64_t i = 0; i < count; i++) {
        if (!(fabs(found[i] - expected[i]) <= tolerance))
            ck_abort_msg("value %ld of %ld is %.17g, not %.17g", (long)i, (long)count, found[i],
                         expected[i]);
    }
}
