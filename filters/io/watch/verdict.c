/* A job is as slow as the rank that waits least for the others. The largest part of that rank's
 * time is the bottleneck, unless sharing its work out, or a saturated disk or link, explains more.
 */
#include "filters/io/watch/verdict.h"

#include <math.h>
#include <stdlib.h>

static const double serial_share = 0.3; /* of the filters' time: this much idling is the story */
static const double uneven_share = 0.2; /* of the job: what an even split must stand to gain */
static const double spill_share = 0.4;  /* of the disk's time: spilling is the avoidable part */
static const double saturated = 0.85;   /* a device this busy sets the pace... */
static const double waited_for = 0.15;  /* ...if workers also waited this much for it */
static const double slowest_link = 1e6; /* bytes a second; below it, the receivers were just late */
static const double leading_share = 0.5;  /* of the filters' time: one filter is named alone */
static const double starved_share = 0.25; /* of the job: waiting for cores is worth a warning... */
static const double famished_share = 0.5; /* ...or is what made messages and hand-overs slow */

static const char sharing_advice[] =
    "Use fewer ranks or --threads, or look for other jobs on the node.";

struct evidence {
    const watch_job *job;
    const weir_stats *stats;
    const watch_rank *rank;       /* the slowest */
    double seconds[WATCH_CAUSES]; /* its own, regrouped into what can be a bottleneck */
    double link_busy;             /* the most of any rank */
    double mean_waits;
    int idlest;
};

static double percent(const struct evidence *evidence, double seconds)
{
    return 100 * seconds / evidence->job->recording->seconds;
}

static const char *filter_name(const struct evidence *evidence, watch_share share)
{
    return share.filter < 0 ? "" : evidence->job->accounts->filters[share.filter].name;
}

static weir_size_text size_text(double bytes)
{
    return weir_amount(bytes, "bytes");
}

/* For each rank, as all may share one disk or card. */
static weir_size_text rate_text(const struct evidence *evidence, int64_t bytes, double seconds)
{
    return size_text((double)bytes / evidence->job->resources->ranks / fmax(seconds, 1e-9));
}

static watch_verdict verdict(const char *kind, char *sentence, const char *advice)
{
    return (watch_verdict){kind, sentence, weir_format("%s", advice)};
}

static watch_verdict blame_serial(const struct evidence *evidence)
{
    watch_share share = evidence->rank->most_serial;
    int threads = evidence->job->resources->threads;
    return verdict("serial",
                   weir_format("The bottleneck is '%s', which did not run in parallel: it took "
                               "%.0f%% of the run, with %.1f of %d workers busy.",
                               filter_name(evidence, share),
                               percent(evidence, share.working + share.serial),
                               threads * share.working / (share.working + share.serial), threads),
                   "If it has too few blocks, lower --block, or raise --memory so that more of its "
                   "tasks fit at once. If its rows are independent, mark it divisible. If it "
                   "carries state from block to block, move what you can into a filter that does "
                   "not. More threads will not help.");
}

static bool lacks_cores(const struct evidence *evidence)
{
    return evidence->rank->starved > starved_share * evidence->job->recording->seconds;
}

static const char *filter_advice(const struct evidence *evidence)
{
    double in_filters = 0;
    for (int f = 0; f < evidence->job->accounts->filter_count; f++)
        in_filters += evidence->job->accounts->filters[f].cpu_seconds;
    if (evidence->stats->core_seconds < in_filters / 2 && !lacks_cores(evidence))
        return "The workers used a core for under half of their time in filters, so a filter waits "
               "for something, such as a file or a lock. More --threads can hide that.";
    return "The workers were kept busy, so more cores, more ranks or a GPU should help, and so "
           "would a faster filter. More memory will not.";
}

static watch_verdict blame_filters(const struct evidence *evidence)
{
    const double *seconds = evidence->rank->seconds;
    watch_share share = evidence->rank->most_working;
    if (seconds[WATCH_SERIAL] > serial_share * evidence->seconds[WATCH_FILTERS])
        return blame_serial(evidence);
    char *sentence =
        share.working > leading_share * seconds[WATCH_FILTERS]
            ? weir_format("The bottleneck is the filter '%s': the workers spent %.0f%% of the run "
                          "in it.",
                          filter_name(evidence, share), percent(evidence, share.working))
            : weir_format("The bottleneck is computing: the workers spent %.0f%% of the run in "
                          "filters, led by '%s' with %.0f%%.",
                          percent(evidence, seconds[WATCH_FILTERS]), filter_name(evidence, share),
                          percent(evidence, share.working));
    return verdict("filter", sentence, filter_advice(evidence));
}

static watch_verdict blame_disk(const struct evidence *evidence)
{
    const weir_stats *stats = evidence->stats;
    const watch_rank *rank = evidence->rank;
    double waited = rank->seconds[WATCH_DISK] + rank->seconds[WATCH_SPILL];
    if (rank->seconds[WATCH_SPILL] > spill_share * waited)
        return verdict("spill",
                       weir_format("The bottleneck is spilling: %s did not fit the budget of %s "
                                   "and went to scratch, and the workers waited %.0f%% of the run "
                                   "for the disk.",
                                   size_text((double)stats->spill_bytes).text,
                                   size_text((double)evidence->job->resources->memory).text,
                                   percent(evidence, waited)),
                       "Raise --memory, add nodes, or point --scratch at a faster disk.");
    int64_t bytes = stats->disk_read_bytes + stats->disk_write_bytes;
    return verdict("disk",
                   weir_format("The bottleneck is the disk: it was busy for %.0f%% of the run, "
                               "moving %s at %s/s%s.",
                               percent(evidence, rank->disk_busy), size_text((double)bytes).text,
                               rate_text(evidence, bytes, rank->disk_busy).text,
                               evidence->job->resources->ranks > 1 ? " for each rank" : ""),
                   "Use a faster disk, or more nodes with disks of their own. If the same data is "
                   "read again and again, raise --memory. More cores will not help.");
}

static watch_verdict blame_link(const struct evidence *evidence)
{
    return verdict(
        "link",
        weir_format("The bottleneck is the link between ranks: it was busy for %.0f%% "
                    "of the run, carrying %s.",
                    percent(evidence, evidence->link_busy),
                    size_text((double)evidence->stats->network_bytes).text),
        "Use fewer ranks with more threads each, and no more than one for each GPU. Keep filters "
        "on the ranks that hold their inputs, and check that MPI uses the fast network.");
}

static watch_verdict blame_turns(const struct evidence *evidence)
{
    return verdict("waiting",
                   weir_format("The bottleneck is waiting between ranks: each spent at least "
                               "%.0f%% of the run waiting for another.",
                               percent(evidence, evidence->seconds[WATCH_RANKS])),
                   "The ranks take turns, or meet too often for the work between meetings: a "
                   "serial filter, many small graphs, or more ranks than cores. Use fewer ranks.");
}

static watch_verdict blame_gpu(const struct evidence *evidence)
{
    watch_share share = evidence->rank->most_gpu;
    return verdict("gpu",
                   weir_format("The bottleneck is the GPU: its kernels took %.0f%% of the run, "
                               "led by '%s' with %.0f%%.",
                               percent(evidence, evidence->seconds[WATCH_GPU]),
                               filter_name(evidence, share), percent(evidence, share.gpu)),
                   "Use more GPUs, with a rank for each, or a faster kernel.");
}

static watch_verdict blame_gpu_copies(const struct evidence *evidence)
{
    int64_t bytes = evidence->stats->gpu_copy_bytes;
    return verdict(
        "gpu-copies",
        weir_format("The bottleneck is copying to and from the GPU: %s at %s/s took "
                    "%.0f%% of the run, and kernels %.0f%%.",
                    size_text((double)bytes).text,
                    rate_text(evidence, bytes, evidence->rank->gpu_copy_busy).text,
                    percent(evidence, evidence->rank->gpu_copy_busy),
                    percent(evidence, evidence->seconds[WATCH_GPU])),
        "Raise --gpu-memory so that data stays on the card, and give the neighbouring "
        "filters GPU functions. With little arithmetic for each byte, try --device cpu.");
}

static watch_verdict blame_engine(const struct evidence *evidence)
{
    const watch_rank *rank = evidence->rank;
    double busy =
        rank->seconds[WATCH_FILTERS] * evidence->job->resources->threads + rank->seconds[WATCH_GPU];
    return verdict("overhead",
                   weir_format("The bottleneck is Weir's own work of planning and handing out "
                               "tasks: it took %.0f%% of the run, and a filter's call only %s on "
                               "average.",
                               percent(evidence, evidence->seconds[WATCH_ENGINE]),
                               weir_amount(busy / fmax((double)rank->calls, 1), "seconds").text),
                   "Make the tasks larger: raise --block, or --memory if it limits the blocks.");
}

static watch_verdict blame_driver(const struct evidence *evidence)
{
    return verdict("driver",
                   weir_format("The bottleneck is the sequential code between graphs: it took "
                               "%.0f%% of the run, with every worker idle.",
                               percent(evidence, evidence->seconds[WATCH_DRIVER])),
                   "Move that work into filters, or profile it with perf. The driver's row of the "
                   "timeline shows when it ran. More cores will not help.");
}

static watch_verdict blame_start(const struct evidence *evidence)
{
    const weir_resources *resources = evidence->job->resources;
    double seconds = evidence->seconds[WATCH_STARTING];
    return verdict("start-up",
                   weir_format("The bottleneck is start-up: it took %s, %.0f%% of the run.",
                               weir_amount(seconds, "seconds").text, percent(evidence, seconds)),
                   resources->gpu_name ? "Starting the GPU costs this much whatever the job. Do "
                                         "more in one run, or compare with --device cpu."
                   : resources->ranks > 1
                       ? "Starting MPI costs this much whatever the job. Do more in one run, or "
                         "compare with a run that has no launcher."
                       : "The job is too small to be worth tuning.");
}

static watch_verdict blame_rank(const struct evidence *evidence, watch_cause cause)
{
    const watch_accounts *accounts = evidence->job->accounts;
    const watch_rank *rank = evidence->rank;
    const watch_rank *idlest = &accounts->ranks[evidence->idlest];
    watch_share share = cause == WATCH_GPU ? rank->most_gpu : rank->most_working;
    char *doing = cause == WATCH_DISK ? weir_format("at its disk")
                  : cause == WATCH_GPU_COPIES
                      ? weir_format("copying to and from its GPU")
                      : weir_format("in '%s'", filter_name(evidence, share));
    char *other = idlest->calls == 0 ? weir_format("had nothing to do")
                                     : weir_format("waited for %.0f%%",
                                                   percent(evidence, watch_rank_waits(idlest)));
    char *sentence =
        weir_format("The bottleneck is rank %d: it was busy for %.0f%% of the run, mostly %s, "
                    "while rank %d %s.",
                    accounts->slowest,
                    100 - percent(evidence, watch_rank_waits(rank) + rank->seconds[WATCH_STARTING]),
                    doing, evidence->idlest, other);
    free(doing);
    free(other);
    if (4 * idlest->calls < 3 * rank->calls)
        return verdict("uneven", sentence,
                       "The work is shared unevenly. Lower --block so that every rank gets blocks, "
                       "route by round-robin or demand, check for pinned filters and crowded "
                       "labels, or use fewer ranks.");
    return verdict("slow-rank", sentence,
                   "It had no more tasks than the others, but they took longer. Check its node for "
                   "other jobs and a narrow CPU binding. If its blocks are harder, route by "
                   "round-robin or demand.");
}

static watch_verdict blame_cores(const struct evidence *evidence)
{
    return verdict("cores",
                   weir_format("The bottleneck is a shortage of cores: the workers waited for one "
                               "for %.0f%% of the run, which held up %s.",
                               percent(evidence, evidence->rank->starved),
                               evidence->job->resources->ranks > 1 ? "the link between ranks"
                                                                   : "the handing out of tasks"),
                   sharing_advice);
}

static watch_verdict warn_of_cores(const struct evidence *evidence, watch_verdict plain)
{
    if (!lacks_cores(evidence))
        return plain;
    char *advice =
        weir_format("The cores were shared: workers waited for one for %.0f%% of the run. %s %s",
                    percent(evidence, evidence->rank->starved), sharing_advice, plain.advice);
    free(plain.advice);
    plain.advice = advice;
    return plain;
}

/* Faster filters gain nothing from a device that is nearly always busy. */
static double device_seconds(const struct evidence *evidence, double waited, double busy)
{
    const double *seconds = evidence->rank->seconds;
    double in_graphs =
        evidence->job->recording->seconds - seconds[WATCH_STARTING] - seconds[WATCH_DRIVER];
    return busy > saturated * in_graphs && waited > waited_for * in_graphs ? fmax(busy, waited)
                                                                           : waited;
}

static struct evidence weigh(const watch_job *job)
{
    const watch_accounts *accounts = job->accounts;
    const watch_rank *slowest = &accounts->ranks[accounts->slowest];
    struct evidence evidence = {job, &job->recording->stats, slowest};
    double link = 0;
    for (int r = 0; r < accounts->rank_count; r++) {
        const watch_rank *rank = &accounts->ranks[r];
        evidence.mean_waits += watch_rank_waits(rank) / accounts->rank_count;
        evidence.link_busy = fmax(evidence.link_busy, rank->link_busy);
        link = fmax(link, rank->seconds[WATCH_LINK]);
        if (watch_rank_waits(rank) > watch_rank_waits(&accounts->ranks[evidence.idlest]))
            evidence.idlest = r;
    }
    /* Only a sender sees the link busy. Its receiver just waits. */
    bool link_moves = (double)evidence.stats->network_bytes > slowest_link * evidence.link_busy;
    link = link_moves ? fmin(link, watch_rank_waits(slowest)) : 0;

    const double *own = slowest->seconds;
    double *seconds = evidence.seconds;
    for (int cause = 0; cause < WATCH_CAUSES; cause++)
        seconds[cause] = own[cause];
    seconds[WATCH_FILTERS] += own[WATCH_SERIAL];
    seconds[WATCH_DISK] =
        device_seconds(&evidence, own[WATCH_DISK] + own[WATCH_SPILL], slowest->disk_busy);
    seconds[WATCH_LINK] = device_seconds(&evidence, link, evidence.link_busy);
    seconds[WATCH_RANKS] = watch_rank_waits(slowest) - link;
    seconds[WATCH_ENGINE] += own[WATCH_PLANNING];
    seconds[WATCH_SERIAL] = seconds[WATCH_SPILL] = seconds[WATCH_PLANNING] = -1;
    return evidence;
}

watch_verdict watch_judge(const watch_job *job)
{
    static watch_verdict (*const blames[WATCH_CAUSES])(const struct evidence *) = {
        [WATCH_FILTERS] = blame_filters,
        [WATCH_GPU] = blame_gpu,
        [WATCH_GPU_COPIES] = blame_gpu_copies,
        [WATCH_DISK] = blame_disk,
        [WATCH_LINK] = blame_link,
        [WATCH_RANKS] = blame_turns,
        [WATCH_ENGINE] = blame_engine,
        [WATCH_DRIVER] = blame_driver,
        [WATCH_STARTING] = blame_start,
    };
    struct evidence evidence = weigh(job);
    watch_cause largest = WATCH_FILTERS;
    for (watch_cause cause = 0; cause < WATCH_CAUSES; cause++)
        if (evidence.seconds[cause] > evidence.seconds[largest])
            largest = cause;
    bool can_be_shared = largest <= WATCH_DISK;
    double unevenness = evidence.mean_waits - watch_rank_waits(evidence.rank);
    if (can_be_shared && unevenness > uneven_share * job->recording->seconds)
        return warn_of_cores(&evidence, blame_rank(&evidence, largest));
    bool is_latency = largest == WATCH_LINK || largest == WATCH_RANKS || largest == WATCH_ENGINE;
    if (is_latency && evidence.rank->starved > famished_share * job->recording->seconds)
        return blame_cores(&evidence);
    return warn_of_cores(&evidence, blames[largest](&evidence));
}
