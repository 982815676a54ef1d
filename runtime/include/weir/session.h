/* A session is one rank's engine: its budget, workers, device and link to the other ranks.
 * It belongs to the thread that opened it, the driver. <weir/engine.h> opens and closes it. */
#ifndef WEIR_SESSION_H
#define WEIR_SESSION_H

#include <weir/support.h>

typedef struct weir_session weir_session;

/* What a session has to work with. The fields down to `block_bytes` are equal on all ranks, so
 * they may shape a graph. */
typedef struct weir_resources {
    int ranks;
    int nodes;
    int threads;         /* workers on each rank, the driver included */
    int64_t memory;      /* the host budget of each rank */
    int64_t gpu_memory;  /* its device budget; 0 while no GPU is in use */
    int64_t block_bytes; /* the block size that the user asked for; 0 to derive it */

    int rank;
    int node_ranks;      /* ranks on this node */
    int node_cores;      /* cores that this node offers the job */
    int64_t node_memory; /* what the cgroup, Slurm or the node allows */
    const char *scratch;
    const char *gpu_name; /* NULL while no GPU is in use */
} weir_resources;

const weir_resources *weir_session_resources(const weir_session *session);

#endif
