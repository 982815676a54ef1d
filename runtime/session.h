/* The session as the layers share it. Each layer touches its own member and those below. */
#ifndef WEIR_RUNTIME_SESSION_H
#define WEIR_RUNTIME_SESSION_H

#include <weir/session.h>

struct weir_session {
    weir_resources resources;
    struct transport *transport;
    struct data_service *data;
    struct scheduler *scheduler;
};

#endif
