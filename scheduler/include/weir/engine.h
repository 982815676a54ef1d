/* The engine as a driver uses it: open a session, run graphs, close it.
 * This header brings in the rest of the public API below the stock filters. */
#ifndef WEIR_ENGINE_H
#define WEIR_ENGINE_H

#include <weir/array.h>
#include <weir/budget.h>
#include <weir/collective.h>
#include <weir/graph.h>
#include <weir/progress.h>
#include <weir/store.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A zero or NULL field takes its default. */
typedef struct weir_options {
    int64_t memory;
    int64_t gpu_memory;
    int64_t block_bytes;
    int threads;
    weir_device_choice device;
    const char *scratch;

    /* Called on rank 0 with advice for the user: at the start, of a binding that leaves cores idle,
     * and at the end, of filters that stayed on the CPU under WEIR_DEVICE_GPU. */
    void (*notice)(const char *text);

    bool no_fusion; /* runs every filter as tasks of its own, to measure or to debug */

    /* When a filter crashes, its name, block and rank go to standard error, and unfinished outputs
     * are removed. This is then called, in the signal's handler; if it returns, the signal ends the
     * process. */
    void (*crashed)(void);

    const void *communicator; /* set by weir_session_open_on, in <weir/mpi.h> */

    /* Called on rank 0 about ten times a second, on a thread of its own, and a last time as the
     * session closes. It may call nothing that takes the session. */
    void (*progress)(const weir_progress *progress);
} weir_options;

/* This process's rank, valid with or without a session. Under a launcher the first call, or the
 * first session, starts MPI, which then stays up until the process exits. Without a launcher MPI
 * is never started. */
int weir_process_rank(void);

/* Returns once all ranks have called it. Flush output first: when one rank exits with a failure,
 * the launcher kills the others. */
void weir_process_barrier(void);

/* Collective. On failure there is no session, and all ranks have the same message. */
weir_status weir_session_open(const weir_options *options, weir_session **opened);

/* Collective. Takes this rank's outcome and returns the job's, with the same message on all
 * ranks. Release streams, graphs, files and stores first. */
weir_status weir_session_close(weir_session *session, weir_status status);

/* Collective. Announces work of about `core_seconds` on one core, which a GPU could take. Under
 * WEIR_DEVICE_AUTO, the GPU starts if that repays it. Best called before sizing blocks. */
weir_status weir_session_expect(weir_session *session, double core_seconds);

/* Collective. Runs what the graph has recorded, as one unit of work, and leaves the graph empty
 * for more. A graph with the structure and shapes of an earlier one reuses its plan, whatever its
 * parameters and arrays. GPU work may still be queued on return; reading a result waits for it. */
weir_status weir_graph_run(weir_graph *graph);

/* Totals since the session opened, summed over the ranks unless noted. */
typedef struct weir_stats {
    double seconds;
    double core_seconds;       /* CPU time, user and system */
    double compute_seconds;    /* time in CPU filters for each worker; the largest rank */
    int64_t peak_rss_bytes;    /* the largest rank */
    int64_t peak_budget_bytes; /* the most of the host budget in use; the largest rank */
    int64_t peak_gpu_bytes;    /* the same for the device budget */
    int64_t disk_read_bytes;   /* inputs and scratch */
    int64_t disk_write_bytes;  /* outputs and scratch */
    int64_t spill_bytes;       /* the part of disk_write_bytes that went to scratch */
    int64_t network_bytes;
    int64_t gpu_copy_bytes; /* to and from the device */
    int64_t cpu_tasks;
    int64_t gpu_tasks;
    int64_t plans;     /* graphs that had to be planned; the largest rank */
    double gpu_joules; /* of the cards in use, each counted once and whole; negative if not known */
} weir_stats;

/* Collective. */
weir_status weir_session_stats(weir_session *session, weir_stats *stats);

#ifdef __cplusplus
}
#endif

#endif
