/* The session as the layers share it. Each layer touches its own member and those below. */
#ifndef WEIR_RUNTIME_SESSION_H
#define WEIR_RUNTIME_SESSION_H

#include <weir/graph.h>

struct weir_session {
    weir_resources resources;
    struct transport *transport;
    struct data_service *data;
    struct scheduler *scheduler;

    /* What recording a graph may need of the scheduler. Both are collective. */
    weir_status (*run_graph)(weir_graph *graph);
    weir_status (*require_gpu)(weir_session *session);
};

/* weir_session_block_rows, which assumes that the readers may widen the samples. */
int64_t stream_block_rows(const weir_session *session, weir_description description, bool widens);

#endif
