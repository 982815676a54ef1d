/* What a session has used, over all ranks. */
#include "scheduler/scheduler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static int64_t microseconds(struct timeval time)
{
    return time.tv_sec * 1000000 + time.tv_usec;
}

/* rusage's figure includes the peak of whatever this process was before exec, so it comes second.
 */
static int64_t peak_resident_bytes(const struct rusage *usage)
{
    static const char label[] = "VmHWM:";
    int64_t kibibytes = usage->ru_maxrss;
    FILE *status = fopen("/proc/self/status", "re");
    char line[256];
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, label, strlen(label)) == 0)
            kibibytes = strtoll(line + strlen(label), NULL, 10);
    if (status)
        fclose(status);
    return kibibytes * WEIR_KIB;
}

static weir_status combine(weir_session *session,
                           weir_status (*operation)(weir_session *, int64_t *, int64_t),
                           int64_t *const *fields)
{
    weir_status status = WEIR_OK;
    for (; *fields && status == WEIR_OK; fields++)
        status = operation(session, *fields, 1);
    return status;
}

static int compare_cards(const void *one, const void *other)
{
    const struct energy_reading *a = one;
    const struct energy_reading *b = other;
    return (a->card > b->card) - (a->card < b->card);
}

/* Ranks that share a card read the same counter. */
static weir_status add_up_energy(weir_session *session, double *joules)
{
    int ranks = session->resources.ranks;
    struct energy_reading *readings = weir_allocate(ranks, sizeof *readings);
    readings[session->resources.rank] = energy_read(session->data->device->meter);
    weir_status status = weir_sum(session, (int64_t *)readings, 2 * (int64_t)ranks);
    qsort(readings, (size_t)ranks, sizeof *readings, compare_cards);
    int64_t sum = 0;
    for (int r = 0; r < ranks; r++) {
        if (r + 1 < ranks && readings[r + 1].card == readings[r].card)
            readings[r + 1].millijoules =
                weir_max(readings[r + 1].millijoules, readings[r].millijoules);
        else
            sum += readings[r].millijoules;
    }
    if (readings[0].card != 0)
        *joules = 1e-3 * (double)sum;
    free(readings);
    return status;
}

weir_status weir_session_stats(weir_session *session, weir_stats *stats)
{
    const struct scheduler *scheduler = session->scheduler;
    const struct data_service *data = session->data;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    int64_t wall = (int64_t)(1e6 * (weir_now() - scheduler->opened_at));
    int64_t core = microseconds(usage.ru_utime) + microseconds(usage.ru_stime);
    int64_t compute = (int64_t)(1e6 * scheduler->compute_seconds) / session->resources.threads;
    *stats = (weir_stats){
        .peak_rss_bytes = peak_resident_bytes(&usage),
        .peak_budget_bytes = data->peak_bytes,
        .peak_gpu_bytes = data->tiers[TIER_DEVICE].peak,
        .disk_read_bytes = data->read_bytes,
        .disk_write_bytes = data->written_bytes,
        .spill_bytes = data->spilled_bytes,
        .network_bytes = data->network_bytes,
        .gpu_copy_bytes = data->device_copy_bytes,
        .cpu_tasks = scheduler->tasks[TIER_HOST],
        .gpu_tasks = scheduler->tasks[TIER_DEVICE],
        .plans = scheduler->plans_made,
        .gpu_joules = -1,
    };
    int64_t *const sums[] = {&core,
                             &stats->disk_read_bytes,
                             &stats->disk_write_bytes,
                             &stats->spill_bytes,
                             &stats->network_bytes,
                             &stats->gpu_copy_bytes,
                             &stats->cpu_tasks,
                             &stats->gpu_tasks,
                             NULL};
    int64_t *const maxima[] = {&wall,
                               &compute,
                               &stats->peak_rss_bytes,
                               &stats->peak_budget_bytes,
                               &stats->peak_gpu_bytes,
                               &stats->plans,
                               NULL};
    weir_status status = combine(session, weir_sum, sums);
    if (status == WEIR_OK)
        status = combine(session, weir_maximum, maxima);
    if (status == WEIR_OK && data->device)
        status = add_up_energy(session, &stats->gpu_joules);
    stats->seconds = 1e-6 * (double)wall;
    stats->core_seconds = 1e-6 * (double)core;
    stats->compute_seconds = 1e-6 * (double)compute;
    return status;
}
