/* The thin wrapper of MPI. One thread at a time may use a transport. With a single process every
 * call works, and none reaches MPI. An MPI error ends the job, as MPI's default has it. */
#ifndef WEIR_RUNTIME_TRANSPORT_H
#define WEIR_RUNTIME_TRANSPORT_H

#include <weir/session.h>

struct transport;

enum transport_operation {
    TRANSPORT_SUM,
    TRANSPORT_MAXIMUM,
};

/* Called from transport_poll when an operation has ended. `bytes` is what a receive got. */
typedef void transport_done(void *context, int64_t bytes);

/* A message to or from a peer. Its data must stay in place until `done`. */
struct message {
    int peer;
    int tag;
    void *data;
    int64_t bytes;
    transport_done *done;
    void *context;
};

int transport_process_rank(void);
void transport_process_barrier(void);

/* Collective. Sets the rank, ranks, nodes and node_ranks of `resources`. `communicator` points to
 * the caller's MPI_Comm, or is NULL for all the ranks of the job. */
struct transport *transport_open(const void *communicator, weir_resources *resources);
void transport_close(struct transport *transport);

int transport_node_rank(const struct transport *transport);

/* Whether threads other than the first may take turns at it. */
bool transport_allows_threads(const struct transport *transport);

void transport_send(struct transport *transport, struct message message);
void transport_receive(struct transport *transport, struct message message);

/* Like transport_send, but done only once the peer has taken the message. */
void transport_deliver(struct transport *transport, struct message message);

/* Takes a waiting message with this tag, of any size, from any peer. The caller frees its data. */
bool transport_take(struct transport *transport, int tag, struct message *message);

/* Starts a maximum over all ranks of the int64_t values in the message's data. */
void transport_start_maximum(struct transport *transport, struct message message);

/* Makes progress and calls the `done` of what has ended. Returns whether anything had. */
bool transport_poll(struct transport *transport);
int transport_pending(const struct transport *transport);

/* These block, so all ranks must be known to be coming. */
void transport_broadcast(struct transport *transport, int root, void *data, int64_t bytes);
void transport_reduce(struct transport *transport, enum transport_operation operation,
                      int64_t *values, int64_t count);
void transport_sum_on_node(struct transport *transport, int64_t *values, int count);

/* Gives every rank the words of all, in the order of their senders, for the caller to free. Rank
 * r's start at `starts[r]` and end at `starts[r + 1]`. */
int64_t *transport_gather(struct transport *transport, const int64_t *words, int count,
                          int **starts);

/* Sends `counts[r]` words to each rank r, taken in turn from `words`. Returns the words received,
 * in the order of their senders, for the caller to free; `counts` then tells how many each sent. */
int64_t *transport_exchange(struct transport *transport, const int64_t *words, int *counts);

#endif
