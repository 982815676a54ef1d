/* A GPU, or a stand-in for one. Everything is queued on one stream and happens in that order, so a
 * buffer may be released or reused while the work on it is still queued. One thread at a time. */
#ifndef WEIR_RUNTIME_DEVICE_H
#define WEIR_RUNTIME_DEVICE_H

#include "runtime/energy.h"

#include <weir/filter.h>

enum {
    DEVICE_MARKS = 4096
};

struct device {
    const char *name;
    int64_t free_bytes;         /* this rank's share of what was free at the start */
    struct energy_meter *meter; /* or NULL */
    struct device_timer *timer; /* of whoever records the session; or NULL */

    weir_status (*allocate)(struct device *device, int64_t bytes, void **data);
    void (*release)(struct device *device, void *data, int64_t bytes);
    weir_status (*zero)(struct device *device, void *data, int64_t bytes);
    weir_status (*copy)(struct device *device, void *to, const void *from, int64_t bytes);

    /* Both are done with the host's bytes when they return. Only a download waits for the queue. */
    weir_status (*upload)(struct device *device, void *to, const void *from, int64_t bytes);
    weir_status (*download)(struct device *device, void *to, const void *from, int64_t bytes);

    weir_status (*launch)(struct device *device, const weir_filter *filter, weir_task *task);

    /* NULL if each call is done when it returns. `mark` notes the present end of the queue; at most
     * DEVICE_MARKS may be unread. `read_mark` gives the time, as weir_now counts it, at which the
     * oldest was reached, or false if it has not been. Only the first mark waits. */
    void (*mark)(struct device *device);
    bool (*read_mark)(struct device *device, double *time);

    /* Waits for the queue, and returns any failure in it. */
    weir_status (*finish)(struct device *device);
    void (*destroy)(struct device *device);
};

/* Starts the card that falls to this rank among those visible on its node. */
weir_status device_open_cuda(int node_rank, int node_ranks, struct device **device);

#endif
