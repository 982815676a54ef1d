/* What ranks say to each other.
 *
 *   request  a batch of pieces wanted from the receiver's blocks, each with a tag for the reply
 *   data     one piece, sent once its block is sealed; empty if the sender has failed
 *   fail     the sender has failed, so stop and drain
 *   tidings  how far the sender has got, for rank 0 to show
 *
 * A rank asks only for what it has room for, and has a fixed number of credits with each peer, so
 * no message ever waits for memory. Every request is answered, in a failed run too. An agreement
 * ends an epoch, and no message outlives its epoch. */
#ifndef WEIR_DATASERVICE_PROTOCOL_H
#define WEIR_DATASERVICE_PROTOCOL_H

#include "dataservice/block.h"

struct protocol;

/* A range of bytes in a block, as all ranks name it during a run. */
struct address {
    int64_t stream, block;
    struct byte_range range;
};

/* How the protocol finds this rank's blocks during a run. */
struct catalogue {
    struct block *(*find)(void *context, struct address address);
    void (*served)(void *context, struct address address);
    void *context;
};

struct protocol *protocol_create(struct data_service *data);
void protocol_destroy(struct protocol *protocol);

/* Starts answering from a catalogue, until the next agreement. */
void protocol_publish(struct protocol *protocol, struct catalogue catalogue);

/* Copies a range from a peer. Requests to one peer are made in the order of these calls. */
void protocol_fetch(struct protocol *protocol, int peer, struct address address, void *to,
                    struct completion done);

/* Sends the requests that have been batched. */
void protocol_flush(struct protocol *protocol);

bool protocol_poll(struct protocol *protocol);

/* Collective. Drains this rank's transfers, and serves peers until all have come. Returns the job's
 * failure, if any. Ranks that pass different `subject`s have diverged, which is a failure. */
weir_status protocol_agree(struct protocol *protocol, uint64_t subject);

/* Replaces the outcome of the last agreement, alike on all ranks. With WEIR_OK, collective calls
 * work again after a failure, although no graph may run. */
void protocol_settle(struct protocol *protocol, weir_status status, const char *message);

/* A rank's count of its tasks. */
struct tidings {
    int64_t graph;
    int64_t done, total;
    int64_t earlier; /* done in the graphs before */
    double seconds;  /* since the graph began */
};

struct listener {
    void (*hear)(void *context, int rank, struct tidings tidings);
    void *context;
};

/* Sends tidings to rank 0, whose listener hears them in a later poll. They may be dropped. */
void protocol_tell(struct protocol *protocol, struct tidings tidings);
void protocol_listen(struct protocol *protocol, struct listener listener);

#define DIVERGED_MESSAGE "the ranks are not making the same calls; give them all the same input"

/* The serving side, for protocol.c. */
struct request {
    struct address address;
    int64_t tag;
};

struct server {
    struct data_service *data;
    struct catalogue catalogue;
    void *stages[RESERVE_PIECES]; /* for pieces that are not in host memory */
    bool stage_taken[RESERVE_PIECES];
    struct queue stageless; /* replies that wait for a stage */
    int64_t replies;        /* under way */
};

void server_answer(struct server *server, int peer, struct request request);

#endif
