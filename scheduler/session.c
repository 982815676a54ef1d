/* Opens and closes a session: settles the resources that all ranks will assume, starts the GPU when
 * it is wanted, and adds up what was used. */
#include "runtime/topology.h"
#include "scheduler/progress.h"
#include "scheduler/workers.h"

#include <stdlib.h>

enum {
    MOST_THREADS = 4096,
    FIXED_FOOTPRINT = 64 << 20, /* of a process, beside its budget */
};

/* Starting CUDA takes a few tenths of a second, which a shorter job would not win back. */
static const double gpu_worthy_seconds = 0.3;

/* A session that opens this soon after MPI has started counts that as part of its own start. */
static const double launch_gap_seconds = 0.1;

static struct {
    double start, end;
} launch;

int weir_process_rank(void)
{
    data_prepare_process();
    if (launch.end > 0)
        return transport_process_rank();
    launch.start = weir_now();
    int rank = transport_process_rank();
    launch.end = weir_now();
    return rank;
}

void weir_process_barrier(void)
{
    transport_process_barrier();
}

/* Takes over the text. */
static void notify(const struct scheduler *scheduler, char *text)
{
    if (scheduler->options.notice && scheduler->session->resources.rank == 0)
        scheduler->options.notice(text);
    free(text);
}

void scheduler_note_cpu_filter(struct scheduler *scheduler, const weir_filter *filter,
                               bool too_large)
{
    struct key key = {(int64_t)(intptr_t)filter, too_large};
    if (map_find(&scheduler->noted, key) >= 0)
        return;
    map_add(&scheduler->noted, key, 0);
    char *names = scheduler->cpu_filters[too_large];
    scheduler->cpu_filters[too_large] =
        weir_format("%s%s%s", names ? names : "", names ? ", " : "", filter->name);
    free(names);
}

static void name_cpu_filters(const struct scheduler *scheduler)
{
    static const char *const reasons[] = {"they have no GPU function",
                                          "their tasks are larger than --gpu-memory"};
    for (int reason = 0; reason < 2; reason++)
        if (scheduler->cpu_filters[reason])
            notify(scheduler, weir_format("these steps stayed on the CPU, as %s: %s",
                                          reasons[reason], scheduler->cpu_filters[reason]));
}

static int64_t least_of_ranks(weir_session *session, int64_t value)
{
    value = -value;
    transport_reduce(session->transport, TRANSPORT_MAXIMUM, &value, 1);
    return -value;
}

static void settle_resources(struct scheduler *scheduler)
{
    weir_session *session = scheduler->session;
    weir_resources *resources = &session->resources;
    const weir_options *options = &scheduler->options;
    struct topology topology = topology_discover(session->transport);

    int64_t share = topology.node_memory / resources->node_ranks;
    int64_t safe = weir_max(weir_min(share / 2, share - 2 * (int64_t)FIXED_FOOTPRINT), share / 8);
    int64_t memory = options->memory > 0 ? options->memory : safe / WEIR_MIB * WEIR_MIB;
    int64_t threads = options->threads > 0 ? options->threads : topology.own_cores;
    if (!transport_allows_threads(session->transport))
        threads = 1;
    resources->memory = least_of_ranks(session, memory);
    resources->threads = (int)least_of_ranks(session, weir_min(threads, MOST_THREADS));
    resources->block_bytes = least_of_ranks(session, weir_max(options->block_bytes, 0));
    resources->node_cores = topology.node_cores;
    resources->node_memory = topology.node_memory;
    scheduler->cache_bytes = topology.cache_bytes;

    if (resources->ranks > 1 && topology.bound_cores * 2 < topology.node_cores)
        notify(scheduler, weir_format("the launcher bound this node's ranks to %d of its %d cores; "
                                      "to use them all, give mpirun --bind-to none",
                                      topology.bound_cores, topology.node_cores));
}

weir_status scheduler_adopt_device(weir_session *session, struct device *device)
{
    int64_t asked = session->scheduler->options.gpu_memory;
    int64_t safe = device ? device->free_bytes / 10 * 8 : 0;
    int64_t most = device ? device->free_bytes / 20 * 19 : 0;
    int64_t least = -(asked > 0 ? weir_min(asked, most) : safe);
    weir_status status = weir_maximum(session, &least, 1);
    if (device && status == WEIR_OK && least < 0) {
        session->resources.gpu_memory = -least;
        session->resources.gpu_name = device->name;
        data_attach_device(session->data, device);
    } else if (device) {
        device->destroy(device);
    }
    return status;
}

static weir_status start_gpu(weir_session *session)
{
    struct scheduler *scheduler = session->scheduler;
    struct device *device = NULL;
    scheduler->tried_gpu = true;
    weir_status status = device_open_cuda(transport_node_rank(session->transport),
                                          session->resources.node_ranks, &device);
    if (status != WEIR_OK && scheduler->options.device == WEIR_DEVICE_GPU)
        return weir_fail(status, "no GPU can be used: %s; try --device cpu", weir_error_message());
    return scheduler_adopt_device(session, device);
}

static weir_status require_gpu(weir_session *session)
{
    const struct scheduler *scheduler = session->scheduler;
    if (scheduler->options.device == WEIR_DEVICE_CPU && !session->data->device)
        return weir_fail(WEIR_BAD_INPUT, "it is pinned to the GPU, but --device is cpu");
    weir_status status = session->data->device ? WEIR_OK : start_gpu(session);
    if (status == WEIR_OK && !session->data->device)
        return weir_fail(WEIR_BAD_INPUT, "it is pinned to the GPU, but %s has none to use",
                         session->resources.ranks > 1 ? "some rank" : "this machine");
    return status;
}

weir_status weir_session_expect(weir_session *session, double core_seconds)
{
    const struct scheduler *scheduler = session->scheduler;
    double cores = (double)session->resources.threads * session->resources.ranks;
    if (scheduler->options.device != WEIR_DEVICE_AUTO || scheduler->tried_gpu ||
        session->data->device || core_seconds / cores < gpu_worthy_seconds)
        return WEIR_OK;
    recorder_switch(session->data->recorder, WEIR_TRACK_DRIVER, WEIR_SPAN_STARTING_GPU);
    weir_status status = start_gpu(session);
    recorder_switch(session->data->recorder, WEIR_TRACK_DRIVER, NULL);
    return status;
}

static weir_status start_progress(weir_session *session)
{
    struct scheduler *scheduler = session->scheduler;
    int64_t wanted = session->resources.rank == 0 && scheduler->options.progress;
    weir_status status = weir_maximum(session, &wanted, 1);
    if (status == WEIR_OK && wanted)
        scheduler->progress = progress_create(session, scheduler->options.progress);
    return status;
}

weir_status weir_session_open(const weir_options *options, weir_session **opened)
{
    weir_session *session = weir_allocate(1, sizeof *session);
    struct scheduler *scheduler = weir_allocate(1, sizeof *scheduler);
    session->scheduler = scheduler;
    session->run_graph = weir_graph_run;
    session->require_gpu = require_gpu;
    scheduler->session = session;
    scheduler->options = *options;
    scheduler->opened_at = weir_now();
    bool follows_launch = scheduler->opened_at - launch.end < launch_gap_seconds;
    scheduler->launched_at = follows_launch ? launch.start : scheduler->opened_at;
    data_prepare_process();
    session->transport = transport_open(options->communicator, &session->resources);
    settle_resources(scheduler);

    const char *scratch = NULL;
    weir_status status = data_create(session);
    if (status == WEIR_OK)
        status = topology_choose_scratch(options->scratch, &scratch);
    if (status == WEIR_OK) {
        scheduler->scratch = weir_format("%s", scratch);
        session->resources.scratch = scheduler->scratch;
        scheduler->workers = workers_create(session->data, session->resources.threads);
    }
    if (status == WEIR_OK && options->device == WEIR_DEVICE_GPU)
        status = start_gpu(session);
    if (status == WEIR_OK)
        status = start_progress(session);
    status = weir_agree(session, status);
    scheduler->ready_at = weir_now();
    *opened = status == WEIR_OK ? session : NULL;
    return status == WEIR_OK ? WEIR_OK : weir_session_close(session, status);
}

weir_status weir_session_close(weir_session *session, weir_status status)
{
    struct scheduler *scheduler = session->scheduler;
    struct device *device = session->data->device;
    if (status == WEIR_OK && device)
        status = device->finish(device);
    status = weir_agree(session, status);
    progress_destroy(scheduler->progress);
    if (status == WEIR_OK && scheduler->options.device == WEIR_DEVICE_GPU)
        name_cpu_filters(scheduler);

    workers_destroy(scheduler->workers);
    plan_cache_destroy(&scheduler->plans);
    map_destroy(&scheduler->noted);
    free(scheduler->cpu_filters[0]);
    free(scheduler->cpu_filters[1]);
    data_destroy(session->data);
    transport_close(session->transport);
    free(scheduler->scratch);
    free(scheduler);
    free(session);
    return status;
}
