/* MPI, behind callbacks. It is started only under a launcher, and finalised when the process exits.
 */
#include "runtime/transport.h"

#include <mpi.h>
#include <stdlib.h>

struct transport {
    MPI_Comm all, node; /* MPI_COMM_NULL for a single process */
    int ranks;
    int node_rank;
    MPI_Request *requests; /* parallel to `messages` */
    struct message *messages;
    int pending;
};

static void finalise(void)
{
    MPI_Finalize();
}

static bool launched_with_peers(void)
{
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    if (!size)
        size = getenv("PMI_SIZE");
    return size ? strtol(size, NULL, 10) > 1 : getenv("PMIX_RANK") != NULL;
}

static bool use_mpi(void)
{
    int started = 0;
    MPI_Initialized(&started);
    if (!started && launched_with_peers()) {
        int provided = 0;
        MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
        atexit(finalise);
        started = 1;
    }
    return started;
}

int transport_process_rank(void)
{
    int rank = 0;
    if (use_mpi())
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

void transport_process_barrier(void)
{
    if (use_mpi())
        MPI_Barrier(MPI_COMM_WORLD);
}

/* Ranks outside the caller's communicator need their share of the node's memory and GPUs too. No
 * MPI call can count them without their taking part, but the launcher tells. */
static void count_outsiders(struct transport *transport, weir_resources *resources)
{
    const char *count = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    const char *rank = getenv("OMPI_COMM_WORLD_LOCAL_RANK");
    if (count && rank && strtol(count, NULL, 10) > resources->node_ranks) {
        resources->node_ranks = (int)strtol(count, NULL, 10);
        transport->node_rank = (int)strtol(rank, NULL, 10);
    }
}

struct transport *transport_open(const void *communicator, weir_resources *resources)
{
    struct transport *transport = weir_allocate(1, sizeof *transport);
    transport->all = MPI_COMM_NULL;
    transport->node = MPI_COMM_NULL;
    resources->rank = 0;
    resources->ranks = 1;
    resources->nodes = 1;
    resources->node_ranks = 1;
    if (use_mpi()) {
        MPI_Comm_dup(communicator ? *(const MPI_Comm *)communicator : MPI_COMM_WORLD,
                     &transport->all);
        MPI_Comm_set_errhandler(transport->all, MPI_ERRORS_ARE_FATAL); /* not the caller's choice */
        MPI_Comm_rank(transport->all, &resources->rank);
        MPI_Comm_size(transport->all, &resources->ranks);
        MPI_Comm_split_type(transport->all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                            &transport->node);
        MPI_Comm_rank(transport->node, &transport->node_rank);
        MPI_Comm_size(transport->node, &resources->node_ranks);
        int leads = transport->node_rank == 0;
        MPI_Allreduce(&leads, &resources->nodes, 1, MPI_INT, MPI_SUM, transport->all);
    }
    if (communicator)
        count_outsiders(transport, resources);
    transport->ranks = resources->ranks;
    return transport;
}

void transport_close(struct transport *transport)
{
    if (transport->all != MPI_COMM_NULL) {
        MPI_Comm_free(&transport->node);
        MPI_Comm_free(&transport->all);
    }
    free(transport->requests);
    free(transport->messages);
    free(transport);
}

int transport_node_rank(const struct transport *transport)
{
    return transport->node_rank;
}

bool transport_allows_threads(const struct transport *transport)
{
    int level = MPI_THREAD_SERIALIZED;
    if (transport->ranks > 1)
        MPI_Query_thread(&level);
    return level >= MPI_THREAD_SERIALIZED;
}

static MPI_Request *track(struct transport *transport, struct message message)
{
    int slot = transport->pending++;
    transport->messages = weir_grow(transport->messages, slot, sizeof(struct message));
    transport->requests = weir_grow(transport->requests, slot, sizeof(MPI_Request));
    transport->messages[slot] = message;
    return &transport->requests[slot];
}

void transport_send(struct transport *transport, struct message message)
{
    MPI_Isend(message.data, (int)message.bytes, MPI_BYTE, message.peer, message.tag, transport->all,
              track(transport, message));
}

void transport_deliver(struct transport *transport, struct message message)
{
    MPI_Issend(message.data, (int)message.bytes, MPI_BYTE, message.peer, message.tag,
               transport->all, track(transport, message));
}

void transport_receive(struct transport *transport, struct message message)
{
    MPI_Request *request = track(transport, message);
    transport->messages[transport->pending - 1].bytes = -1; /* to be read from the status */
    MPI_Irecv(message.data, (int)message.bytes, MPI_BYTE, message.peer, message.tag, transport->all,
              request);
}

void transport_start_maximum(struct transport *transport, struct message message)
{
    MPI_Iallreduce(MPI_IN_PLACE, message.data, (int)(message.bytes / (int64_t)sizeof(int64_t)),
                   MPI_INT64_T, MPI_MAX, transport->all, track(transport, message));
}

static int64_t received_bytes(const MPI_Status *status)
{
    int bytes = 0;
    MPI_Get_count(status, MPI_BYTE, &bytes);
    return bytes;
}

bool transport_take(struct transport *transport, int tag, struct message *message)
{
    int waiting = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, tag, transport->all, &waiting, &status);
    if (!waiting)
        return false;
    *message = (struct message){.peer = status.MPI_SOURCE, .bytes = received_bytes(&status)};
    message->data = weir_allocate(message->bytes, 1);
    MPI_Recv(message->data, (int)message->bytes, MPI_BYTE, message->peer, tag, transport->all,
             MPI_STATUS_IGNORE);
    return true;
}

bool transport_poll(struct transport *transport)
{
    bool any = false;
    while (transport->pending > 0) {
        int slot = 0;
        int ended = 0;
        MPI_Status status;
        MPI_Testany(transport->pending, transport->requests, &slot, &ended, &status);
        if (!ended)
            break;
        struct message message = transport->messages[slot];
        int last = --transport->pending;
        transport->messages[slot] = transport->messages[last];
        transport->requests[slot] = transport->requests[last];
        if (message.done)
            message.done(message.context, message.bytes < 0 ? received_bytes(&status) : 0);
        any = true;
    }
    return any;
}

int transport_pending(const struct transport *transport)
{
    return transport->pending;
}

void transport_broadcast(struct transport *transport, int root, void *data, int64_t bytes)
{
    for (int64_t done = 0; transport->ranks > 1 && done < bytes; done += WEIR_GIB)
        MPI_Bcast((char *)data + done, (int)weir_min(bytes - done, WEIR_GIB), MPI_BYTE, root,
                  transport->all);
}

void transport_reduce(struct transport *transport, enum transport_operation operation,
                      int64_t *values, int64_t count)
{
    for (int64_t done = 0; transport->ranks > 1 && done < count; done += WEIR_MIB)
        MPI_Allreduce(MPI_IN_PLACE, values + done, (int)weir_min(count - done, WEIR_MIB),
                      MPI_INT64_T, operation == TRANSPORT_SUM ? MPI_SUM : MPI_MAX, transport->all);
}

void transport_sum_on_node(struct transport *transport, int64_t *values, int count)
{
    if (transport->ranks > 1)
        MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_SUM, transport->node);
}

/* Where each rank's words start, followed by their total. */
static int *starts_of(const int *counts, int ranks)
{
    int *starts = weir_allocate(ranks + 1, sizeof *starts);
    for (int rank = 0; rank < ranks; rank++)
        starts[rank + 1] = starts[rank] + counts[rank];
    return starts;
}

int64_t *transport_gather(struct transport *transport, const int64_t *words, int count,
                          int **starts)
{
    int ranks = transport->ranks;
    if (ranks == 1) {
        *starts = starts_of(&count, 1);
        return weir_duplicate(words, count, sizeof *words);
    }
    int *counts = weir_allocate(ranks, sizeof *counts);
    MPI_Allgather(&count, 1, MPI_INT, counts, 1, MPI_INT, transport->all);
    *starts = starts_of(counts, ranks);
    int64_t *all = weir_allocate((*starts)[ranks], sizeof *all);
    MPI_Allgatherv(words, count, MPI_INT64_T, all, counts, *starts, MPI_INT64_T, transport->all);
    free(counts);
    return all;
}

int64_t *transport_exchange(struct transport *transport, const int64_t *words, int *counts)
{
    int ranks = transport->ranks;
    if (ranks == 1)
        return weir_duplicate(words, counts[0], sizeof *words);
    int *sent = weir_duplicate(counts, ranks, sizeof *counts);
    MPI_Alltoall(sent, 1, MPI_INT, counts, 1, MPI_INT, transport->all);
    int *sent_starts = starts_of(sent, ranks);
    int *starts = starts_of(counts, ranks);
    int64_t *received = weir_allocate(starts[ranks], sizeof *received);
    MPI_Alltoallv(words, sent, sent_starts, MPI_INT64_T, received, counts, starts, MPI_INT64_T,
                  transport->all);
    free(sent);
    free(sent_starts);
    free(starts);
    return received;
}
