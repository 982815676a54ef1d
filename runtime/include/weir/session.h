/* A session is one rank's engine: its budget, workers, device and link to the other ranks.
 * It belongs to the thread that opened it, the driver. <weir/engine.h> opens and closes it. */
#ifndef WEIR_SESSION_H
#define WEIR_SESSION_H

#include <weir/stream.h>
#include <weir/support.h>

#ifdef __cplusplus
extern "C" {
#endif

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

/* The rows that a block of such a stream should have: what `block_bytes` asks for, or else a power
 * of two that suits the budget and the workers. The description's rows may be WEIR_UNKNOWN, and its
 * layout is ignored. The same on all ranks. */
int64_t weir_session_block_rows(const weir_session *session, weir_description description);

typedef enum weir_device_choice {
    WEIR_DEVICE_AUTO, /* a GPU if there is one, once weir_session_expect says that it pays */
    WEIR_DEVICE_CPU,
    WEIR_DEVICE_GPU, /* fails without one */
} weir_device_choice;

#ifdef __cplusplus
}
#endif

#endif
