/* The device interface on CUDA. Copies pass through a small ring of pinned buffers, because pinning
 * the whole budget would cost more than most runs take. */
#include "runtime/device.h"

#ifndef WEIR_HAVE_CUDA

weir_status device_open_cuda(int node_rank, int node_ranks, struct device **device)
{
    (void)node_rank;
    (void)node_ranks;
    *device = NULL;
    return weir_fail(WEIR_BAD_INPUT, "this build of Weir was made without the CUDA toolkit");
}

#else

#include "runtime/task.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <string.h>

enum {
    STAGES = 4,
    STAGE_BYTES = 1 << 20,
    INLINE_BYTES = 32 << 10, /* the driver queues an upload this small together with its bytes */
};

struct card {
    struct device device;
    int number;
    struct cudaDeviceProp properties;
    cudaStream_t stream;
    char *staging;
    cudaEvent_t stage_free[STAGES];
    int next_stage;
};

static weir_status check(cudaError_t error)
{
    if (error == cudaSuccess)
        return WEIR_OK;
    if (error == cudaErrorMemoryAllocation)
        return weir_fail(WEIR_FAILED, "the GPU is out of memory; lower --gpu-memory");
    return weir_fail(WEIR_FAILED, "the GPU failed: %s", cudaGetErrorString(error));
}

/* CUDA's current device is a setting of each thread, and any worker may be the caller. */
static struct card *enter(struct device *device)
{
    static _Thread_local int current = -1;
    struct card *card = (struct card *)device;
    if (current != card->number && cudaSetDevice(card->number) == cudaSuccess)
        current = card->number;
    return card;
}

static weir_status card_allocate(struct device *device, int64_t bytes, void **data)
{
    return check(cudaMallocAsync(data, (size_t)bytes, enter(device)->stream));
}

static void card_release(struct device *device, void *data, int64_t bytes)
{
    (void)bytes;
    cudaFreeAsync(data, enter(device)->stream);
}

static weir_status card_zero(struct device *device, void *data, int64_t bytes)
{
    return check(cudaMemsetAsync(data, 0, (size_t)bytes, enter(device)->stream));
}

static weir_status card_copy(struct device *device, void *to, const void *from, int64_t bytes)
{
    return check(
        cudaMemcpyAsync(to, from, (size_t)bytes, cudaMemcpyDeviceToDevice, enter(device)->stream));
}

static char *stage_memory(const struct card *card, int64_t stage)
{
    return card->staging + stage % STAGES * STAGE_BYTES;
}

static size_t piece_bytes(int64_t piece, int64_t bytes)
{
    return (size_t)weir_min(STAGE_BYTES, bytes - piece * STAGE_BYTES);
}

static weir_status card_upload(struct device *device, void *to, const void *from, int64_t bytes)
{
    struct card *card = enter(device);
    if (bytes <= INLINE_BYTES)
        return check(
            cudaMemcpyAsync(to, from, (size_t)bytes, cudaMemcpyHostToDevice, card->stream));

    cudaError_t error = cudaSuccess;
    for (int64_t piece = 0; piece * STAGE_BYTES < bytes && error == cudaSuccess; piece++) {
        int stage = card->next_stage;
        card->next_stage = (stage + 1) % STAGES;
        error = cudaEventSynchronize(card->stage_free[stage]);
        if (error != cudaSuccess)
            break;
        memcpy(stage_memory(card, stage), (const char *)from + piece * STAGE_BYTES,
               piece_bytes(piece, bytes));
        error = cudaMemcpyAsync((char *)to + piece * STAGE_BYTES, stage_memory(card, stage),
                                piece_bytes(piece, bytes), cudaMemcpyHostToDevice, card->stream);
        cudaEventRecord(card->stage_free[stage], card->stream);
    }
    return check(error);
}

static weir_status card_download(struct device *device, void *to, const void *from, int64_t bytes)
{
    struct card *card = enter(device);
    int64_t pieces = weir_divide_up(bytes, STAGE_BYTES);
    int64_t queued = 0;
    cudaError_t error = cudaSuccess;
    for (int64_t piece = 0; piece < pieces && error == cudaSuccess; piece++) {
        for (; queued < weir_min(pieces, piece + STAGES) && error == cudaSuccess; queued++) {
            error = cudaMemcpyAsync(
                stage_memory(card, queued), (const char *)from + queued * STAGE_BYTES,
                piece_bytes(queued, bytes), cudaMemcpyDeviceToHost, card->stream);
            cudaEventRecord(card->stage_free[queued % STAGES], card->stream);
        }
        if (error == cudaSuccess)
            error = cudaEventSynchronize(card->stage_free[piece % STAGES]);
        if (error == cudaSuccess)
            memcpy((char *)to + piece * STAGE_BYTES, stage_memory(card, piece),
                   piece_bytes(piece, bytes));
    }
    return check(error);
}

static weir_status card_launch(struct device *device, const weir_filter *filter, weir_task *task)
{
    task->stream = enter(device)->stream;
    weir_status status = filter->cuda(task);
    return status == WEIR_OK ? check(cudaGetLastError()) : status;
}

static weir_status card_finish(struct device *device)
{
    return check(cudaStreamSynchronize(enter(device)->stream));
}

static void card_destroy(struct device *device)
{
    struct card *card = enter(device);
    if (card->stream) {
        cudaStreamSynchronize(card->stream);
        cudaStreamDestroy(card->stream);
    }
    for (int stage = 0; stage < STAGES; stage++)
        if (card->stage_free[stage])
            cudaEventDestroy(card->stage_free[stage]);
    cudaFreeHost(card->staging);
    free(card);
}

static cudaError_t card_start(struct card *card, size_t *free_bytes)
{
    cudaMemPool_t pool = NULL;
    uint64_t keep_all = UINT64_MAX; /* or the pool gives its memory back at every wait */
    size_t total_bytes = 0;
    cudaError_t error = cudaSetDevice(card->number);
    if (error == cudaSuccess)
        error = cudaGetDeviceProperties(&card->properties, card->number);
    if (error == cudaSuccess)
        error = cudaStreamCreateWithFlags(&card->stream, cudaStreamNonBlocking);
    if (error == cudaSuccess)
        error = cudaDeviceGetDefaultMemPool(&pool, card->number);
    if (error == cudaSuccess)
        error = cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all);
    if (error == cudaSuccess)
        error = cudaMallocHost((void **)&card->staging, (size_t)STAGES * STAGE_BYTES);
    for (int stage = 0; stage < STAGES && error == cudaSuccess; stage++)
        error = cudaEventCreateWithFlags(&card->stage_free[stage], cudaEventDisableTiming);
    return error == cudaSuccess ? cudaMemGetInfo(free_bytes, &total_bytes) : error;
}

weir_status device_open_cuda(int node_rank, int node_ranks, struct device **device)
{
    *device = NULL;
    int cards = 0;
    cudaError_t error = cudaGetDeviceCount(&cards);
    if (error == cudaErrorInsufficientDriver)
        return weir_fail(WEIR_BAD_INPUT, "the NVIDIA driver is missing or too old");
    if (error != cudaSuccess || cards == 0)
        return weir_fail(WEIR_BAD_INPUT, "%s",
                         cudaGetErrorString(error ? error : cudaErrorNoDevice));

    struct card *card = weir_allocate(1, sizeof *card);
    card->number = node_rank % cards;
    size_t free_bytes = 0;
    weir_status status = check(card_start(card, &free_bytes));
    card->device = (struct device){
        .name = card->properties.name,
        .free_bytes = (int64_t)free_bytes / weir_divide_up(node_ranks, cards),
        .allocate = card_allocate,
        .release = card_release,
        .zero = card_zero,
        .copy = card_copy,
        .upload = card_upload,
        .download = card_download,
        .launch = card_launch,
        .finish = card_finish,
        .destroy = card_destroy,
    };
    if (status == WEIR_OK)
        *device = &card->device;
    else
        card_destroy(&card->device);
    return status;
}

#endif
