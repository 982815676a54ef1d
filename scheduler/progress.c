/* A graph ends when its slowest rank does, so each rank's count has a pace of its own. */
#include "scheduler/progress.h"

#include "dataservice/protocol.h"
#include "scheduler/pace.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    TICK_NANOSECONDS = 100 * 1000 * 1000,
    NAME_BYTES = 128,
    RANKS_AT_FULL_RATE = 32, /* more than these speak less often, to spare rank 0 */
};

static const double tidings_seconds = 0.2;      /* between a rank's messages */
static const double urgent_seconds = 0.02;      /* the same, before a graph's first */
static const double short_graph_seconds = 0.25; /* until then, a graph may be one of very many */
static const double settling_seconds = 0.5;     /* no time left is given any sooner */

struct rank_count {
    struct tidings latest;
    struct pace pace; /* in seconds since its graph began */
};

struct progress {
    weir_session *session;
    void (*report)(const weir_progress *);
    double opened_at;
    struct tidings own;
    double told_at;
    int64_t told_graph;

    pthread_t ticker;
    bool has_ticker;
    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t closed;
    bool closing;

    int64_t graph; /* the latest, counted from 1 */
    bool in_graph;
    double graph_began;
    struct rank_count *ranks;
    struct pace all_tasks;

    weir_phase phase; /* its texts point below */
    char name[NAME_BYTES], unit[NAME_BYTES];
    int64_t phase_graph; /* the one that `ahead` speaks of */
    struct pace phase_pace;
};

static void hear(void *context, int rank, struct tidings tidings)
{
    struct progress *progress = context;
    struct rank_count *count = &progress->ranks[rank];
    struct milestone now = {tidings.seconds, (double)tidings.done};
    pthread_mutex_lock(&progress->lock);
    if (tidings.graph != count->latest.graph || tidings.done < count->latest.done)
        count->pace = pace_start(tidings.done == 0 ? now : (struct milestone){0});
    pace_note(&count->pace, now);
    count->latest = tidings;
    pthread_mutex_unlock(&progress->lock);
}

/* The ranks that have not spoken of this graph were done with it too soon to matter. */
static weir_progress view_graph(const struct progress *progress, double now)
{
    weir_progress view = {.unit = "tasks"};
    double age = now - progress->graph_began;
    bool has_total = true;
    bool has_finish = age >= settling_seconds;
    double finish = 0;
    for (int rank = 0; rank < progress->session->resources.ranks; rank++) {
        const struct rank_count *count = &progress->ranks[rank];
        if (count->latest.graph != progress->graph)
            continue;
        view.done += (double)count->latest.done;
        view.total += (double)count->latest.total;
        has_total = has_total && count->latest.total != WEIR_UNKNOWN;
        if (count->latest.done == count->latest.total)
            continue;
        /* Silence from a peer may only mean that this rank is too busy to listen. */
        double known_until = rank == 0 ? age : count->latest.seconds;
        double own_finish = pace_finish(&count->pace, (double)count->latest.total, known_until);
        view.rate += pace_rate(&count->pace, known_until);
        has_finish = has_finish && own_finish >= 0;
        finish = fmax(finish, own_finish);
    }
    view.total = has_total ? view.total : 0;
    view.seconds_left = has_total && has_finish ? finish - age : -1;
    return view;
}

static weir_progress view_all_tasks(struct progress *progress, double now)
{
    double done = 0;
    for (int rank = 0; rank < progress->session->resources.ranks; rank++)
        done += (double)(progress->ranks[rank].latest.earlier + progress->ranks[rank].latest.done);
    pace_note(&progress->all_tasks, (struct milestone){now, done});
    return (weir_progress){.unit = "tasks",
                           .done = done,
                           .rate = pace_rate(&progress->all_tasks, now),
                           .seconds_left = -1};
}

static weir_progress view_phase(struct progress *progress, double now)
{
    weir_phase phase = progress->phase;
    struct pace *pace = &progress->phase_pace;
    if (progress->graph == progress->phase_graph && progress->in_graph) {
        weir_progress graph = view_graph(progress, now);
        phase.done += graph.total > 0 ? phase.ahead * graph.done / graph.total : 0;
    } else if (progress->graph >= progress->phase_graph) {
        phase.done += phase.ahead;
    }
    pace_note(pace, (struct milestone){now, phase.done});
    bool foretells = phase.total > 0 && now - pace->first.time >= settling_seconds;
    return (weir_progress){
        .name = phase.name,
        .unit = phase.unit,
        .done = phase.total > 0 ? fmin(pace->last.done, phase.total) : pace->last.done,
        .total = phase.total,
        .rate = pace_rate(pace, now),
        .seconds_left = foretells ? pace_finish(pace, phase.total, now) - now : -1,
    };
}

/* Called with the lock held, which it lets go of while it reports. */
static void tick(struct progress *progress)
{
    double now = weir_now();
    bool in_long_graph = progress->in_graph && now - progress->graph_began >= short_graph_seconds;
    bool has_counts = progress->phase.name && (progress->phase.total > 0 || progress->phase.unit);
    weir_progress view = has_counts      ? view_phase(progress, now)
                         : in_long_graph ? view_graph(progress, now)
                                         : view_all_tasks(progress, now);
    char name[NAME_BYTES];
    char unit[NAME_BYTES];
    snprintf(name, sizeof name, "%s", progress->phase.name ? progress->name : "running");
    snprintf(unit, sizeof unit, "%s", view.unit ? view.unit : "");
    view.name = name;
    view.unit = view.unit ? unit : NULL;
    view.seconds = now - progress->opened_at;
    pthread_mutex_unlock(&progress->lock);
    progress->report(&view);
    pthread_mutex_lock(&progress->lock);
}

static void *ticker_main(void *context)
{
    struct progress *progress = context;
    pthread_mutex_lock(&progress->lock);
    while (!progress->closing) {
        struct timespec next;
        clock_gettime(CLOCK_MONOTONIC, &next);
        next.tv_nsec += TICK_NANOSECONDS;
        next.tv_sec += next.tv_nsec / 1000000000;
        next.tv_nsec %= 1000000000;
        pthread_cond_timedwait(&progress->closed, &progress->lock, &next);
        if (!progress->closing)
            tick(progress);
    }
    pthread_mutex_unlock(&progress->lock);
    return NULL;
}

struct progress *progress_create(weir_session *session, void (*report)(const weir_progress *))
{
    struct progress *progress = weir_allocate(1, sizeof *progress);
    progress->session = session;
    progress->report = report;
    progress->opened_at = weir_now();
    progress->all_tasks = pace_start((struct milestone){progress->opened_at, 0});
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&progress->closed, &steady);
    pthread_condattr_destroy(&steady);
    pthread_mutex_init(&progress->lock, NULL);
    if (session->resources.rank == 0) {
        progress->ranks = weir_allocate(session->resources.ranks, sizeof *progress->ranks);
        protocol_listen(session->data->protocol, (struct listener){hear, progress});
        progress->has_ticker = pthread_create(&progress->ticker, NULL, ticker_main, progress) == 0;
    }
    return progress;
}

void progress_destroy(struct progress *progress)
{
    if (!progress)
        return;
    protocol_listen(progress->session->data->protocol, (struct listener){0});
    if (progress->has_ticker) {
        pthread_mutex_lock(&progress->lock);
        progress->closing = true;
        pthread_cond_signal(&progress->closed);
        pthread_mutex_unlock(&progress->lock);
        pthread_join(progress->ticker, NULL);
        progress->report(&(weir_progress){.is_last = true});
    }
    pthread_cond_destroy(&progress->closed);
    pthread_mutex_destroy(&progress->lock);
    free(progress->ranks);
    free(progress);
}

void progress_begin_graph(struct progress *progress)
{
    if (!progress || progress->in_graph)
        return;
    pthread_mutex_lock(&progress->lock);
    progress->graph++;
    progress->in_graph = true;
    progress->graph_began = weir_now();
    pthread_mutex_unlock(&progress->lock);
    progress->own = (struct tidings){.graph = progress->graph,
                                     .earlier = progress->own.earlier + progress->own.done};
}

void progress_end_graph(struct progress *progress)
{
    if (!progress)
        return;
    pthread_mutex_lock(&progress->lock);
    progress->in_graph = false;
    pthread_mutex_unlock(&progress->lock);
}

void progress_count(struct progress *progress, int64_t done, int64_t total)
{
    if (!progress)
        return;
    const weir_resources *resources = &progress->session->resources;
    double now = weir_now();
    bool has_ended = done == total && done != progress->own.done;
    progress->own.done = done;
    progress->own.total = total;
    progress->own.seconds = now - progress->graph_began;
    if (resources->rank == 0) {
        hear(progress, 0, progress->own);
        return;
    }
    bool was_told = progress->told_graph == progress->graph;
    double pause = !was_told ? urgent_seconds : has_ended ? 0 : tidings_seconds;
    if (now - progress->told_at <
        pause * (double)weir_divide_up(resources->ranks, RANKS_AT_FULL_RATE))
        return;
    protocol_tell(progress->session->data->protocol, progress->own);
    progress->told_at = now;
    progress->told_graph = progress->graph;
}

void progress_set_phase(struct progress *progress, weir_phase phase)
{
    if (!progress || !progress->has_ticker)
        return;
    pthread_mutex_lock(&progress->lock);
    bool goes_on = progress->phase.name && phase.name && phase.done >= progress->phase.done &&
                   strncmp(progress->name, phase.name, NAME_BYTES - 1) == 0;
    if (!goes_on)
        progress->phase_pace = pace_start((struct milestone){weir_now(), phase.done});
    snprintf(progress->name, NAME_BYTES, "%s", phase.name ? phase.name : "");
    snprintf(progress->unit, NAME_BYTES, "%s", phase.unit ? phase.unit : "");
    progress->phase = phase;
    progress->phase.name = phase.name ? progress->name : NULL;
    progress->phase.unit = phase.unit ? progress->unit : NULL;
    progress->phase_graph = progress->graph + 1;
    pthread_mutex_unlock(&progress->lock);
}
