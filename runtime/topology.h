/* What the machine, the cgroup and Slurm allow this process. */
#ifndef WEIR_RUNTIME_TOPOLOGY_H
#define WEIR_RUNTIME_TOPOLOGY_H

#include "runtime/transport.h"

#include <weir/error.h>

struct topology {
    int node_cores;      /* hardware threads that the job may use on this node */
    int bound_cores;     /* those that the node's ranks are bound to, together */
    int own_cores;       /* this rank's CPU set, less the share of the ranks that overlap it */
    int64_t node_memory; /* the least of the node's memory, the cgroup's limit and Slurm's */
    int64_t cache_bytes; /* one core's L2 */
};

/* Collective. */
struct topology topology_discover(struct transport *transport);

/* Checks the folder that the user named, or with NULL picks a disk-backed one. Borrowed. */
weir_status topology_choose_scratch(const char *asked, const char **folder);

#endif
