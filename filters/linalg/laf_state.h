/* The inside of a LAF, for the files that hold its calls. */
#ifndef WEIR_LINALG_LAF_STATE_H
#define WEIR_LINALG_LAF_STATE_H

#include "filters/linalg/laf_filters.h"

struct weir_laf {
    weir_session *session;
    weir_graph *graph;
    struct partition partition;       /* with no sparse matrix, only the panels */
    weir_stream *tiles, *directories; /* NULL then */
    int64_t passes;
    int64_t tasks;            /* counted by laf_count_tasks, and not yet run */
    double pass_core_seconds; /* modelled, so that all ranks have the same figure */
};

/* Call before recording that many tasks. It runs what is recorded, if the plan would grow large. */
void laf_count_tasks(weir_laf *laf, int64_t tasks);

#endif
