/* One rank's data service: the budget of each tier, and the loop that moves bytes between tiers.
 *
 * It has no lock. During a run the scheduler calls it under its own; between runs only the driver
 * does. Completion callbacks run inside data_poll, or at once if there is nothing to wait for. */
#ifndef WEIR_DATASERVICE_SERVICE_H
#define WEIR_DATASERVICE_SERVICE_H

#include "dataservice/bounce.h"
#include "dataservice/pool.h"
#include "dataservice/recorder.h"
#include "runtime/device.h"
#include "runtime/session.h"

#include <stdatomic.h>

enum tier {
    TIER_HOST,
    TIER_DEVICE,
    TIERS
};

/* The reserve is this many pieces for peers, and as many for the disk's threads to share. */
enum {
    RESERVE_PIECES = 4,
    DISK_THREADS = 8,
};

struct tier_budget {
    int64_t limit, used, peak;
    int64_t leaving;        /* of `used`: on its way to scratch */
    int64_t evictable;      /* of `used`: in `victims` */
    struct block **victims; /* the unpinned copies: a heap, with the one needed last on top */
    int64_t victim_count, victim_capacity;
};

struct data_service {
    weir_session *session;
    struct device *device; /* owned; NULL while no GPU is in use */
    struct tier_budget tiers[TIERS];
    struct pool pool;
    int64_t piece_bytes; /* the most that one message or bounce buffer carries */
    int64_t charged;     /* by the driver, for its tables */
    int64_t kept;        /* the part of that which libraries keep */
    bool shares_cores;   /* the node has more workers than cores */
    int64_t peak_bytes;  /* of the whole host budget */

    struct bounces bounces;
    struct disk *disk;
    struct scratch *scratch;
    struct protocol *protocol;
    struct recorder *recorder; /* owned; NULL unless the session is being recorded */

    /* The first failure. Once it is set nothing new starts, and what is under way drains. */
    weir_status failure;
    bool failure_is_ours; /* rather than word of a peer's */
    char message[WEIR_MESSAGE_BYTES];

    _Atomic int64_t read_bytes, written_bytes;
    int64_t spilled_bytes, network_bytes, device_copy_bytes;
};

/* The end of a transfer, good or bad: a failure is in the service by then. */
struct completion {
    void (*call)(void *context);
    void *context;
};

/* Sets up what is global to the process. Call it before MPI or anything else starts threads. */
void data_prepare_process(void);

/* The session's resources and transport must be set. */
weir_status data_create(weir_session *session);
void data_destroy(struct data_service *data); /* takes NULL */

/* Takes over a device, whose budget is the session's gpu_memory. */
void data_attach_device(struct data_service *data, struct device *device);

/* Records a failure with this thread's message, unless one came first. Returns whether `status`
 * was a failure. */
bool data_fail(struct data_service *data, weir_status status);

/* Makes the recorded failure, if any, this thread's, and returns it. */
weir_status data_failure(const struct data_service *data);

/* Moves transfers along without waiting. Returns whether anything happened. */
bool data_poll(struct data_service *data);

/* What somebody has to keep polling for. */
enum activity {
    ACTIVITY_NONE,
    ACTIVITY_DISK,      /* its end wakes data_rest */
    ACTIVITY_LISTENING, /* a peer may ask for something, or the disk is busy too */
    ACTIVITY_MESSAGES,  /* all that is pending is between ranks */
};

enum activity data_activity(const struct data_service *data);

/* One round of a busy wait. Needs no lock. */
void data_spin(const struct data_service *data);

/* Waits a little between polls; the longer it has been idle, the longer. This call and data_rouse,
 * which ends it early, need no lock. */
void data_rest(struct data_service *data, enum activity activity, double idle_seconds);
void data_rouse(struct data_service *data);

/* One round of the driver's wait for a transfer. `idle_since` starts at 0. */
void data_wait(struct data_service *data, double *idle_since);

/* Counts bytes against a tier, or with a negative number gives them back. */
void data_use(struct data_service *data, enum tier tier, int64_t bytes);

/* Buffers of bytes that are already counted. Sizes are those of pool_size. */
weir_status data_allocate(struct data_service *data, enum tier tier, int64_t size, void **buffer);
void data_release(struct data_service *data, enum tier tier, void *buffer, int64_t size);

/* Whether `bytes` more fit in the tier now. If not, it has started the evictions that can help. */
bool data_make_room(struct data_service *data, enum tier tier, int64_t bytes);

/* For the driver: waits until `bytes`, at most the limit, fit in host memory. */
weir_status data_wait_for_room(struct data_service *data, int64_t bytes);

/* Sets the host tier's limit from the budget, the reserve and what is charged. */
void data_set_host_limit(struct data_service *data);

#endif
