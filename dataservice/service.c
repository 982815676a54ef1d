/* The data service's life, its failure state, and the loop that drives disk and network. */
#include "dataservice/service.h"

#include "dataservice/device_timer.h"
#include "dataservice/disk.h"
#include "dataservice/protocol.h"
#include "dataservice/scratch.h"
#include "runtime/transport.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

/* MPI has nothing to sleep on, so a rank that expects a message spins this long before it naps. */
static const double spin_seconds = 2e-3;
static const double spin_round_seconds = 0.5e-6;
static const double shortest_nap = 20e-6;
static const double longest_nap = 1e-3;

/* A thread that tests a checksum has no request at the disk, so libuv's four would leave gaps. */
void data_prepare_process(void)
{
    char count[8];
    snprintf(count, sizeof count, "%d", DISK_THREADS);
    setenv("UV_THREADPOOL_SIZE", count, 0);
}

weir_status data_create(weir_session *session)
{
    struct data_service *data = weir_allocate(1, sizeof *data);
    session->data = data;
    data->session = session;
    const weir_resources *resources = &session->resources;
    data->shares_cores = resources->threads * resources->node_ranks > resources->node_cores;
    data_set_host_limit(data);
    data->scratch = scratch_create(session);
    data->protocol = protocol_create(data);
    weir_status status = disk_create(data, &data->disk);
    if (status == WEIR_OK &&
        bounces_create(&data->bounces, data->piece_bytes * RESERVE_PIECES) != 0)
        return weir_fail(WEIR_FAILED, "the system has no memory left");
    return status;
}

void data_destroy(struct data_service *data)
{
    if (!data)
        return;
    disk_destroy(data->disk);
    protocol_destroy(data->protocol);
    scratch_destroy(data->scratch);
    device_timer_stop(data->device);
    recorder_destroy(data->recorder);
    if (data->device)
        data->device->destroy(data->device);
    pool_destroy(&data->pool);
    bounces_destroy(&data->bounces);
    for (int tier = 0; tier < TIERS; tier++)
        free(data->tiers[tier].victims);
    free(data);
}

void data_attach_device(struct data_service *data, struct device *device)
{
    data->device = device;
    data->tiers[TIER_DEVICE].limit = data->session->resources.gpu_memory;
    if (data->recorder)
        device_timer_start(device, data->recorder);
}

bool data_fail(struct data_service *data, weir_status status)
{
    if (status != WEIR_OK && data->failure == WEIR_OK) {
        data->failure = status;
        data->failure_is_ours = true;
        snprintf(data->message, sizeof data->message, "%s", weir_error_message());
    }
    return status != WEIR_OK;
}

weir_status data_failure(const struct data_service *data)
{
    return data->failure == WEIR_OK ? WEIR_OK : weir_fail(data->failure, "%s", data->message);
}

bool data_poll(struct data_service *data)
{
    bool moved = disk_poll(data->disk);
    if (data->session->resources.ranks > 1)
        moved |= protocol_poll(data->protocol);
    return moved;
}

enum activity data_activity(const struct data_service *data)
{
    bool disk = disk_busy(data->disk);
    if (data->session->resources.ranks == 1)
        return disk ? ACTIVITY_DISK : ACTIVITY_NONE;
    /* libuv's pool may need the very core that would spin. */
    return transport_pending(data->session->transport) > 0 && !disk ? ACTIVITY_MESSAGES
                                                                    : ACTIVITY_LISTENING;
}

void data_spin(const struct data_service *data)
{
    /* Yielding to an unrelated process costs a whole time slice, so it is only for ranks and
     * workers that share their cores with each other. */
    if (data->shares_cores)
        sched_yield();
    else
        for (double until = weir_now() + spin_round_seconds; weir_now() < until;)
            continue;
}

void data_rest(struct data_service *data, enum activity activity, double idle_seconds)
{
    if (activity == ACTIVITY_MESSAGES && idle_seconds < spin_seconds)
        data_spin(data);
    else if (activity == ACTIVITY_DISK)
        disk_wait(data->disk, 1.0);
    else
        disk_wait(data->disk, fmin(fmax(idle_seconds / 16, shortest_nap), longest_nap));
}

void data_rouse(struct data_service *data)
{
    disk_rouse(data->disk);
}

void data_wait(struct data_service *data, double *idle_since)
{
    if (data_poll(data)) {
        *idle_since = 0;
        return;
    }
    double now = weir_now();
    if (*idle_since == 0)
        *idle_since = now;
    data_rest(data, data_activity(data), now - *idle_since);
}

weir_status data_allocate(struct data_service *data, enum tier tier, int64_t size, void **buffer)
{
    if (tier == TIER_DEVICE)
        return data->device->allocate(data->device, size, buffer);
    return pool_allocate(&data->pool, size, buffer);
}

void data_release(struct data_service *data, enum tier tier, void *buffer, int64_t size)
{
    if (buffer && tier == TIER_DEVICE)
        data->device->release(data->device, buffer, size);
    else if (buffer)
        pool_release(&data->pool, buffer, size);
}
