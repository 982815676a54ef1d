/* Puts a mark in the device's queue on each side of a piece of work, and remembers what lies
 * between them until both have been reached. */
#include "dataservice/device_timer.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_PENDING = DEVICE_MARKS / 2,
    READ_EVERY = 32, /* pieces of work: asking for a mark that is not reached yet is wasted time */
};

struct pending {
    char name[sizeof((weir_tally *)0)->name];
    int track;
    int64_t amount;
    double times[2];
};

struct device_timer {
    struct recorder *recorder;
    struct device plain; /* with the device's own functions */
    struct pending ring[MOST_PENDING];
    int64_t marked, known; /* marks, two for each piece of work */
    bool skips;            /* the ring was full, so the present piece is not timed */
};

static struct pending *pending_at(struct device_timer *timer, int64_t mark)
{
    return &timer->ring[mark / 2 % MOST_PENDING];
}

static void read_marks(struct device *device)
{
    struct device_timer *timer = device->timer;
    for (; timer->known < timer->marked; timer->known++) {
        struct pending *work = pending_at(timer, timer->known);
        if (device->read_mark && !device->read_mark(device, &work->times[timer->known % 2]))
            break;
        if (timer->known % 2 == 1)
            recorder_add(timer->recorder, work->track,
                         (struct event){work->name, work->times[0], work->times[1], work->amount});
    }
}

static void mark(struct device *device)
{
    struct device_timer *timer = device->timer;
    if (device->mark)
        device->mark(device);
    else
        pending_at(timer, timer->marked)->times[timer->marked % 2] = weir_now();
    timer->marked++;
}

void device_timer_begin(struct device *device, int track, const char *name, int64_t amount)
{
    struct device_timer *timer = device->timer;
    if (timer->skips || timer->marked / 2 % READ_EVERY == 0)
        read_marks(device);
    timer->skips = timer->marked / 2 - timer->known / 2 == MOST_PENDING;
    if (timer->skips)
        return;
    struct pending *work = pending_at(timer, timer->marked);
    snprintf(work->name, sizeof work->name, "%s", name);
    work->track = track;
    work->amount = amount;
    mark(device);
}

void device_timer_end(struct device *device)
{
    if (!device->timer->skips)
        mark(device);
}

static weir_status timed_upload(struct device *device, void *to, const void *from, int64_t bytes)
{
    device_timer_begin(device, WEIR_TRACK_GPU_COPY, "to the GPU", bytes);
    weir_status status = device->timer->plain.upload(device, to, from, bytes);
    device_timer_end(device);
    return status;
}

static weir_status timed_download(struct device *device, void *to, const void *from, int64_t bytes)
{
    device_timer_begin(device, WEIR_TRACK_GPU_COPY, "from the GPU", bytes);
    weir_status status = device->timer->plain.download(device, to, from, bytes);
    device_timer_end(device);
    return status;
}

void device_timer_start(struct device *device, struct recorder *recorder)
{
    struct device_timer *timer = weir_allocate(1, sizeof *timer);
    timer->recorder = recorder;
    timer->plain = *device;
    device->timer = timer;
    device->upload = timed_upload;
    device->download = timed_download;
}

void device_timer_stop(struct device *device)
{
    if (!device || !device->timer)
        return;
    read_marks(device);
    device->upload = device->timer->plain.upload;
    device->download = device->timer->plain.download;
    free(device->timer);
    device->timer = NULL;
}
