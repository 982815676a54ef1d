/* The engine gets addresses in a range that nobody may touch. Every operation translates them to
 * a second range, which holds the bytes. */
#include "tests/unit/engine/simulated_device.h"

#include "runtime/task.h"

#include <check.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    POISON = 0xff, /* as a double, a NaN */
    ARENA_BYTES = 1 << 30,
    MOST_VIEWS = 512,
};

struct buffer {
    int64_t offset, bytes;
    bool live;
};

struct simulator {
    struct device device;
    int64_t capacity, live_bytes, end;
    char *sealed, *open;
    struct buffer *buffers;
    int64_t buffer_count;
};

static void *translate(struct device *device, const void *address)
{
    struct simulator *simulator = (struct simulator *)device;
    if (!address)
        return NULL;
    uintptr_t offset = (uintptr_t)address - (uintptr_t)simulator->sealed;
    if (offset > (uintptr_t)simulator->end)
        ck_abort_msg("a host pointer was given to the device");
    return simulator->open + offset;
}

static weir_status allocate(struct device *device, int64_t bytes, void **data)
{
    struct simulator *simulator = (struct simulator *)device;
    struct buffer *buffer = NULL;
    for (int64_t b = 0; b < simulator->buffer_count && !buffer; b++)
        if (!simulator->buffers[b].live && simulator->buffers[b].bytes == bytes)
            buffer = &simulator->buffers[b];
    if (!buffer) {
        buffer = WEIR_APPEND(simulator->buffers, simulator->buffer_count);
        *buffer = (struct buffer){simulator->end, bytes};
        simulator->end += bytes;
    }
    simulator->live_bytes += bytes;
    if (simulator->live_bytes > simulator->capacity || simulator->end > ARENA_BYTES)
        return weir_fail(WEIR_FAILED, "the simulated device is over its capacity");
    buffer->live = true;
    memset(simulator->open + buffer->offset, POISON, (size_t)bytes);
    *data = simulator->sealed + buffer->offset;
    return WEIR_OK;
}

static void release(struct device *device, void *data, int64_t bytes)
{
    struct simulator *simulator = (struct simulator *)device;
    for (int64_t b = 0; b < simulator->buffer_count; b++) {
        struct buffer *buffer = &simulator->buffers[b];
        if (simulator->sealed + buffer->offset == data && buffer->live && buffer->bytes == bytes) {
            memset(simulator->open + buffer->offset, POISON, (size_t)bytes);
            buffer->live = false;
            simulator->live_bytes -= bytes;
            return;
        }
    }
    ck_abort_msg("a buffer that the device does not hold was released");
}

static weir_status zero(struct device *device, void *data, int64_t bytes)
{
    memset(translate(device, data), 0, (size_t)bytes);
    return WEIR_OK;
}

static weir_status copy(struct device *device, void *to, const void *from, int64_t bytes)
{
    memcpy(translate(device, to), translate(device, from), (size_t)bytes);
    return WEIR_OK;
}

static weir_status upload(struct device *device, void *to, const void *from, int64_t bytes)
{
    memcpy(translate(device, to), from, (size_t)bytes);
    return WEIR_OK;
}

static weir_status download(struct device *device, void *to, const void *from, int64_t bytes)
{
    memcpy(to, translate(device, from), (size_t)bytes);
    return WEIR_OK;
}

static weir_status launch(struct device *device, const weir_filter *filter, weir_task *task)
{
    weir_view views[MOST_VIEWS];
    int count = 0;
    for (int input = 0; input < task->input_count; input++)
        views[count++] = task->inputs[input];
    for (int output = 0; output < WEIR_MAX_PORTS && filter->outputs[output].name; output++)
        views[count++] = task->outputs[output];
    for (int v = 0; v < count; v++)
        views[v].data = translate(device, views[v].data);
    weir_task inside = *task;
    inside.inputs = views;
    inside.outputs = views + task->input_count;
    inside.scratch = translate(device, task->scratch);
    return filter->cpu(&inside);
}

static weir_status finish(struct device *device)
{
    (void)device;
    return WEIR_OK;
}

static void destroy(struct device *device)
{
    struct simulator *simulator = (struct simulator *)device;
    int64_t leaked = simulator->live_bytes;
    munmap(simulator->sealed, ARENA_BYTES);
    munmap(simulator->open, ARENA_BYTES);
    free(simulator->buffers);
    free(simulator);
    ck_assert_int_eq(leaked, 0);
}

static char *reserve_addresses(int protection)
{
    void *start =
        mmap(NULL, ARENA_BYTES, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ck_assert_ptr_ne(start, MAP_FAILED);
    return start;
}

struct device *simulated_device_create(int64_t capacity)
{
    struct simulator *simulator = weir_allocate(1, sizeof *simulator);
    simulator->device = (struct device){
        .name = "simulated",
        .free_bytes = INT64_MAX / 32, /* so that the session's budget is the only limit */
        .allocate = allocate,
        .release = release,
        .zero = zero,
        .copy = copy,
        .upload = upload,
        .download = download,
        .launch = launch,
        .finish = finish,
        .destroy = destroy,
    };
    simulator->capacity = capacity;
    simulator->sealed = reserve_addresses(PROT_NONE);
    simulator->open = reserve_addresses(PROT_READ | PROT_WRITE);
    return &simulator->device;
}
