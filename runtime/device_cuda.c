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

#include "runtime/plugin.h"
#include "runtime/suspects.h"
#include "runtime/task.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <string.h>

enum {
    STAGES = 4,
    STAGE_BYTES = 1 << 20,
    INLINE_BYTES = 32 << 10, /* the driver queues an upload this small together with its bytes */
    MARK_EVENTS = DEVICE_MARKS + 1, /* the last one read is kept, to measure the next from */
};

struct card {
    struct device device;
    int number;
    struct cudaDeviceProp properties;
    cudaStream_t stream;
    char *staging;
    cudaEvent_t stage_free[STAGES];
    int64_t stage_launches[STAGES]; /* that were queued before each of those events */
    int next_stage;

    struct suspects suspects;
    bool launches_wait; /* CUDA_LAUNCH_BLOCKING is set */

    cudaEvent_t marks[MARK_EVENTS]; /* a ring, made as they are needed */
    int64_t marks_made, marks_read;
    double last_mark_time;
};

static weir_status blame_launches(const struct card *card, cudaError_t error, const char *ending)
{
    char *suspects = suspects_describe(&card->suspects);
    bool several = card->suspects.launched - card->suspects.cleared > 1;
    weir_error_set("the GPU failed: %s%s%s%s%s", cudaGetErrorString(error), suspects ? " in " : "",
                   suspects ? suspects : "",
                   several ? "; set CUDA_LAUNCH_BLOCKING=1 to tell which" : "", ending);
    free(suspects);
    return WEIR_FAILED;
}

static weir_status check(const struct card *card, cudaError_t error)
{
    if (error == cudaSuccess)
        return WEIR_OK;
    if (error == cudaErrorMemoryAllocation)
        return weir_fail(WEIR_FAILED, "the GPU is out of memory; lower --gpu-memory");
    return blame_launches(card, error, "");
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
    struct card *card = enter(device);
    return check(card, cudaMallocAsync(data, (size_t)bytes, card->stream));
}

static void card_release(struct device *device, void *data, int64_t bytes)
{
    (void)bytes;
    cudaFreeAsync(data, enter(device)->stream);
}

static weir_status card_zero(struct device *device, void *data, int64_t bytes)
{
    struct card *card = enter(device);
    return check(card, cudaMemsetAsync(data, 0, (size_t)bytes, card->stream));
}

static weir_status card_copy(struct device *device, void *to, const void *from, int64_t bytes)
{
    struct card *card = enter(device);
    return check(card,
                 cudaMemcpyAsync(to, from, (size_t)bytes, cudaMemcpyDeviceToDevice, card->stream));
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
            card, cudaMemcpyAsync(to, from, (size_t)bytes, cudaMemcpyHostToDevice, card->stream));

    cudaError_t error = cudaSuccess;
    for (int64_t piece = 0; piece * STAGE_BYTES < bytes && error == cudaSuccess; piece++) {
        int stage = card->next_stage;
        card->next_stage = (stage + 1) % STAGES;
        error = cudaEventSynchronize(card->stage_free[stage]);
        if (error != cudaSuccess)
            break;
        suspects_clear(&card->suspects, card->stage_launches[stage]);
        card->stage_launches[stage] = card->suspects.launched;
        memcpy(stage_memory(card, stage), (const char *)from + piece * STAGE_BYTES,
               piece_bytes(piece, bytes));
        error = cudaMemcpyAsync((char *)to + piece * STAGE_BYTES, stage_memory(card, stage),
                                piece_bytes(piece, bytes), cudaMemcpyHostToDevice, card->stream);
        cudaEventRecord(card->stage_free[stage], card->stream);
    }
    return check(card, error);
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
    if (error == cudaSuccess && pieces > 0)
        suspects_clear(&card->suspects, card->suspects.launched);
    return check(card, error);
}

static weir_status card_launch(struct device *device, const weir_filter *filter, weir_task *task)
{
    struct card *card = enter(device);
    task->stream = card->stream;
    suspects_add(&card->suspects, filter->name, task->index);
    weir_status status = filter->cuda(task);
    if (status == WEIR_OK)
        status = plugins_check_launch();
    cudaError_t error = cudaGetLastError();
    if (status == WEIR_OK && error == cudaSuccess) {
        if (card->launches_wait)
            suspects_clear(&card->suspects, card->suspects.launched);
        return WEIR_OK;
    }
    /* A fault spoils every later call. Any other failure is this launch's, which the caller names.
     */
    cudaError_t fault = cudaStreamSynchronize(card->stream);
    if (fault != cudaSuccess && card->suspects.launched - card->suspects.cleared > 1)
        return blame_launches(card, fault, "; it showed at the last launch");
    suspects_clear(&card->suspects, card->suspects.launched);
    return fault == cudaSuccess && status != WEIR_OK ? status : check(card, fault ? fault : error);
}

static cudaEvent_t record_mark(struct card *card)
{
    cudaEvent_t *event = &card->marks[card->marks_made++ % MARK_EVENTS];
    if (!*event)
        cudaEventCreate(event);
    cudaEventRecord(*event, card->stream);
    return *event;
}

static void card_mark(struct device *device)
{
    struct card *card = enter(device);
    if (card->marks_made == 0) {
        cudaEventSynchronize(record_mark(card)); /* ties the card's clock to the host's */
        card->last_mark_time = weir_now();
        card->marks_read = 1;
    }
    record_mark(card);
}

/* Each mark is measured from the one before, as a float would lose the microseconds of a long run.
 */
static bool card_read_mark(struct device *device, double *time)
{
    struct card *card = enter(device);
    cudaEvent_t last = card->marks[(card->marks_read - 1) % MARK_EVENTS];
    cudaEvent_t next = card->marks[card->marks_read % MARK_EVENTS];
    float milliseconds = 0;
    if (cudaEventQuery(next) != cudaSuccess ||
        cudaEventElapsedTime(&milliseconds, last, next) != cudaSuccess)
        return false;
    card->marks_read++;
    card->last_mark_time += 1e-3 * milliseconds;
    *time = card->last_mark_time;
    return true;
}

static weir_status card_finish(struct device *device)
{
    struct card *card = enter(device);
    cudaError_t error = cudaStreamSynchronize(card->stream);
    if (error == cudaSuccess)
        suspects_clear(&card->suspects, card->suspects.launched);
    return check(card, error);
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
    for (int mark = 0; mark < MARK_EVENTS && card->marks[mark]; mark++)
        cudaEventDestroy(card->marks[mark]);
    energy_close(card->device.meter);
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

static struct energy_meter *open_meter(const struct card *card)
{
    char address[32];
    bool known = cudaDeviceGetPCIBusId(address, sizeof address, card->number) == cudaSuccess;
    return known ? energy_open(address) : NULL;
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
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    card->launches_wait = blocking && strcmp(blocking, "1") == 0;
    size_t free_bytes = 0;
    weir_status status = check(card, card_start(card, &free_bytes));
    card->device = (struct device){
        .name = card->properties.name,
        .free_bytes = (int64_t)free_bytes / weir_divide_up(node_ranks, cards),
        .meter = status == WEIR_OK ? open_meter(card) : NULL,
        .allocate = card_allocate,
        .release = card_release,
        .zero = card_zero,
        .copy = card_copy,
        .upload = card_upload,
        .download = card_download,
        .launch = card_launch,
        .mark = card_mark,
        .read_mark = card_read_mark,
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
