/* All workers run one loop: move the run along, take a chunk, execute it. One with no chunk becomes
 * the watcher of the disk and the network, if there is none yet, and otherwise sleeps. So no core
 * is set aside for I/O, and none is taken from a worker by a thread that spins on MPI. */
#include "scheduler/workers.h"

#include "dataservice/disk.h"
#include "scheduler/crash.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    NAP_MICROSECONDS = 200
};

/* Most waits for a chunk are shorter than going to sleep and waking again. */
static const double spin_seconds = 200e-6;

struct workers {
    struct data_service *data;
    pthread_t *threads;
    int count, started; /* besides the driver */

    /* Guards what follows, the run, and during a run the data service. */
    pthread_mutex_t lock;
    pthread_cond_t called;
    _Atomic uint64_t calls; /* also read without the lock, by those who spin */
    struct run *run;
    int sleepers, busy;
    int numbered; /* threads that have taken their number */
    bool has_watcher;
    bool closing;
};

static void *worker_main(void *context);

struct workers *workers_create(struct data_service *data, int count)
{
    struct workers *workers = weir_allocate(1, sizeof *workers);
    workers->data = data;
    workers->count = count - 1;
    workers->threads = weir_allocate(workers->count, sizeof *workers->threads);
    pthread_mutexattr_t spins_first;
    pthread_mutexattr_init(&spins_first);
    pthread_mutexattr_settype(&spins_first, PTHREAD_MUTEX_ADAPTIVE_NP);
    pthread_mutex_init(&workers->lock, &spins_first);
    pthread_mutexattr_destroy(&spins_first);
    pthread_cond_init(&workers->called, NULL);
    crash_watch();
    crash_then_call(data->session->scheduler->options.crashed);
    return workers;
}

static void wake(struct workers *workers, int64_t wanted)
{
    workers->calls++;
    if (wanted >= workers->sleepers)
        pthread_cond_broadcast(&workers->called);
    else
        while (wanted-- > 0)
            pthread_cond_signal(&workers->called);
    if (workers->has_watcher)
        data_rouse(workers->data);
}

/* Before a worker leaves for a chunk, it calls others to the remaining ones and to the watch. */
static void recruit(struct workers *workers, struct run *run)
{
    int64_t wanted = weir_max(run->offered - 1, 0);
    run->offered = 0;
    if (workers->count == 0)
        return;
    wanted += !workers->has_watcher && data_activity(workers->data) != ACTIVITY_NONE;
    if (wanted == 0)
        return;
    while (workers->started < workers->count) {
        if (pthread_create(&workers->threads[workers->started], NULL, worker_main, workers) == 0)
            workers->started++;
        else
            workers->count = workers->started; /* fewer workers are only slower */
    }
    wake(workers, wanted);
}

static void watch(struct workers *workers, enum activity activity, double idle_seconds)
{
    workers->has_watcher = true;
    pthread_mutex_unlock(&workers->lock);
    data_rest(workers->data, activity, idle_seconds);
    pthread_mutex_lock(&workers->lock);
    workers->has_watcher = false;
}

static void wait_for_call(struct workers *workers)
{
    uint64_t calls = workers->calls;
    /* Between runs the data service is the driver's alone. In one, the disk's threads need cores.
     */
    bool spins = !workers->data->shares_cores && (!workers->run || !disk_busy(workers->data->disk));
    pthread_mutex_unlock(&workers->lock);
    double until = weir_now() + spin_seconds;
    while (spins && workers->calls == calls && weir_now() < until)
        data_spin(workers->data);
    pthread_mutex_lock(&workers->lock);
    workers->sleepers++;
    while (workers->calls == calls)
        pthread_cond_wait(&workers->called, &workers->lock);
    workers->sleepers--;
}

static void work_on(struct workers *workers, struct run *run, struct batch *batch)
{
    recruit(workers, run);
    workers->busy++;
    pthread_mutex_unlock(&workers->lock);
    weir_status status = WEIR_OK;
    batch->start = weir_now();
    for (int c = 0; c < batch->count && status == WEIR_OK; c++)
        status = chunk_execute(&batch->chunks[c], batch->worker);
    batch->end = weir_now();
    pthread_mutex_lock(&workers->lock);
    workers->busy--;
    run_finish_batch(run, batch, status);
}

/* Ends the run for all workers, and calls the driver back if it is waiting. */
static void end_run(struct workers *workers, bool is_driver)
{
    workers->run = NULL;
    if (!is_driver)
        wake(workers, workers->sleepers);
}

/* Called, and returns, with the lock held. */
static void work(struct workers *workers, int worker)
{
    bool is_driver = worker == 0;
    struct batch batch = {.worker = worker};
    double idle_since = 0;
    while (is_driver ? workers->run != NULL : !workers->closing) {
        struct run *run = workers->run;
        if (run && run_advance(run))
            idle_since = 0;
        if (run && run_is_over(run)) {
            run_observe(run, weir_now());
            end_run(workers, is_driver);
        } else if (run && run_take_batch(run, &batch)) {
            work_on(workers, run, &batch);
            idle_since = 0;
        } else if (run && !workers->has_watcher && data_activity(workers->data) != ACTIVITY_NONE) {
            double now = weir_now();
            run_observe(run, now);
            idle_since = idle_since == 0 ? now : idle_since;
            watch(workers, data_activity(workers->data), now - idle_since);
        } else {
            wait_for_call(workers);
        }
    }
}

static void *worker_main(void *context)
{
    struct workers *workers = context;
    crash_watch();
    pthread_mutex_lock(&workers->lock);
    work(workers, ++workers->numbered);
    pthread_mutex_unlock(&workers->lock);
    crash_unwatch();
    return NULL;
}

void workers_run(struct workers *workers, struct run *run)
{
    pthread_mutex_lock(&workers->lock);
    workers->run = run;
    if (workers->has_watcher)
        data_rouse(workers->data); /* it is still resting from the last run */
    run_observe(run, weir_now());
    work(workers, 0);
    pthread_mutex_unlock(&workers->lock);
}

void workers_enter(struct workers *workers)
{
    pthread_mutex_lock(&workers->lock);
}

/* Transfers may have ended meanwhile, and nobody else would hear of that. */
void workers_leave(struct workers *workers, struct run *run)
{
    run->changed = true;
    wake(workers, 1);
    pthread_mutex_unlock(&workers->lock);
}

bool workers_wait_for_others(struct workers *workers, struct run *run)
{
    bool others_work = workers->busy > run->cramped + 1;
    bool others_can = workers->busy <= workers->started && run_has_work_coming(run);
    if (workers->data->failure != WEIR_OK || !(others_work || others_can))
        return false;
    run->cramped++;
    workers_leave(workers, run);
    usleep(NAP_MICROSECONDS);
    workers_enter(workers);
    run->cramped--;
    return true;
}

void workers_destroy(struct workers *workers)
{
    if (!workers)
        return;
    pthread_mutex_lock(&workers->lock);
    workers->closing = true;
    wake(workers, workers->sleepers);
    pthread_mutex_unlock(&workers->lock);
    for (int w = 0; w < workers->started; w++)
        pthread_join(workers->threads[w], NULL);
    crash_unwatch();
    pthread_cond_destroy(&workers->called);
    pthread_mutex_destroy(&workers->lock);
    free(workers->threads);
    free(workers);
}
