/* The asking side of the protocol, word of failure, and the agreement that ends an epoch. */
#include "dataservice/protocol.h"

#include "dataservice/disk.h"
#include "runtime/transport.h"

#include <stdio.h>
#include <stdlib.h>

/* A peer can be at most one epoch ahead, so two tags keep its requests apart from this epoch's.
 * Each credit has a tag of its own for the reply. */
enum {
    EPOCH_TAGS = 2,
    CREDITS = 32,
    MOST_TIDINGS = 4, /* on their way at once */
};

/* Tidings are told from requests by their size, with a byte to spare. */
struct letter {
    struct tidings tidings;
    char spare;
    struct protocol *protocol;
};

enum {
    LETTER_BYTES = sizeof(struct tidings) + 1
};

struct fetch {
    struct link link;
    struct protocol *protocol;
    int peer;
    struct address rest; /* not yet asked for */
    char *to;
    int64_t bytes;
    int64_t pieces; /* asked for, and not yet here */
    struct completion done;
};

struct piece {
    struct fetch *fetch;
    int credit;
    int64_t bytes;
};

struct peer {
    struct link link; /* in `eager`, while `is_eager` */
    bool is_eager;
    struct queue fetches;
    uint32_t credits_out;
};

struct protocol {
    struct data_service *data;
    struct transport *transport;
    struct server server;
    struct peer *peers;
    struct queue eager; /* peers that may have both a fetch and a credit */
    int64_t fetches;    /* unfinished */
    int64_t notices;    /* of our failure, not yet taken */
    int64_t letters;    /* of tidings, not yet taken */
    struct listener listener;
    int epoch;
    bool quiet;   /* a failure needs no notice: one has gone round, or we have voted */
    bool settled; /* all ranks know the failure, so there is nothing left to agree on */
};

struct protocol *protocol_create(struct data_service *data)
{
    struct protocol *protocol = weir_allocate(1, sizeof *protocol);
    protocol->data = data;
    protocol->transport = data->session->transport;
    protocol->server.data = data;
    protocol->peers = weir_allocate(data->session->resources.ranks, sizeof *protocol->peers);
    return protocol;
}

void protocol_destroy(struct protocol *protocol)
{
    for (int stage = 0; stage < RESERVE_PIECES; stage++)
        free(protocol->server.stages[stage]);
    free(protocol->peers);
    free(protocol);
}

void protocol_publish(struct protocol *protocol, struct catalogue catalogue)
{
    protocol->server.catalogue = catalogue;
}

static void hear_of_failure(struct data_service *data)
{
    if (data->failure == WEIR_OK)
        data->failure = WEIR_FAILED;
}

static void make_eager(struct protocol *protocol, struct peer *peer)
{
    if (!peer->is_eager && peer->fetches.head) {
        peer->is_eager = true;
        queue_push(&protocol->eager, &peer->link);
    }
}

static void finish_if_whole(struct fetch *fetch)
{
    if (fetch->pieces > 0 || fetch->rest.range.bytes > 0)
        return;
    fetch->protocol->fetches--;
    recorder_end(fetch->protocol->data->recorder, WEIR_TRACK_WAIT, "wait for data", fetch->bytes);
    fetch->done.call(fetch->done.context);
    free(fetch);
}

static void piece_arrived(void *context, int64_t bytes)
{
    struct piece *piece = context;
    struct fetch *fetch = piece->fetch;
    struct peer *peer = &fetch->protocol->peers[fetch->peer];
    if (bytes != piece->bytes)
        hear_of_failure(fetch->protocol->data);
    peer->credits_out &= ~(1U << piece->credit);
    make_eager(fetch->protocol, peer);
    fetch->pieces--;
    finish_if_whole(fetch);
    free(piece);
}

/* Spends a credit on the next piece of a fetch, and gets ready to receive it. */
static struct request ask(struct protocol *protocol, struct peer *peer, struct fetch *fetch)
{
    struct piece *piece = weir_allocate(1, sizeof *piece);
    piece->fetch = fetch;
    piece->credit = __builtin_ctz(~peer->credits_out);
    piece->bytes = weir_min(fetch->rest.range.bytes, protocol->data->piece_bytes);
    peer->credits_out |= 1U << piece->credit;

    struct request request = {fetch->rest, EPOCH_TAGS + piece->credit};
    request.address.range.bytes = piece->bytes;
    transport_receive(protocol->transport,
                      (struct message){fetch->peer, (int)request.tag, fetch->to, piece->bytes,
                                       piece_arrived, piece});
    fetch->pieces++;
    fetch->to += piece->bytes;
    fetch->rest.range.offset += piece->bytes;
    fetch->rest.range.bytes -= piece->bytes;
    return request;
}

static void free_batch(void *batch, int64_t bytes)
{
    (void)bytes;
    free(batch);
}

static void flush_peer(struct protocol *protocol, struct peer *peer)
{
    struct request batch[CREDITS];
    int64_t count = 0;
    while (peer->fetches.head && peer->credits_out != UINT32_MAX) {
        struct fetch *fetch = (struct fetch *)peer->fetches.head;
        if (protocol->data->failure == WEIR_OK)
            batch[count++] = ask(protocol, peer, fetch);
        else
            fetch->rest.range.bytes = 0;
        if (fetch->rest.range.bytes == 0)
            finish_if_whole(queue_pop(&peer->fetches));
    }
    if (count == 0)
        return;
    void *copy = weir_duplicate(batch, count, sizeof *batch);
    transport_send(protocol->transport,
                   (struct message){(int)(peer - protocol->peers), protocol->epoch, copy,
                                    count * (int64_t)sizeof *batch, free_batch, copy});
}

void protocol_flush(struct protocol *protocol)
{
    for (struct peer *peer = queue_pop(&protocol->eager); peer;
         peer = queue_pop(&protocol->eager)) {
        peer->is_eager = false;
        flush_peer(protocol, peer);
    }
}

void protocol_fetch(struct protocol *protocol, int peer, struct address address, void *to,
                    struct completion done)
{
    struct fetch *fetch = weir_allocate(1, sizeof *fetch);
    *fetch =
        (struct fetch){.protocol = protocol, .peer = peer, .rest = address, .to = to, .done = done};
    fetch->bytes = address.range.bytes;
    protocol->fetches++;
    recorder_begin(protocol->data->recorder, WEIR_TRACK_WAIT);
    queue_push(&protocol->peers[peer].fetches, &fetch->link);
    make_eager(protocol, &protocol->peers[peer]);
}

static void count_down(void *counter, int64_t bytes)
{
    (void)bytes;
    --*(int64_t *)counter;
}

static void announce_failure(struct protocol *protocol)
{
    const weir_resources *resources = &protocol->data->session->resources;
    if (protocol->data->failure == WEIR_OK || protocol->quiet)
        return;
    protocol->quiet = true;
    for (int peer = 0; peer < resources->ranks; peer++) {
        if (peer == resources->rank)
            continue;
        protocol->notices++;
        transport_deliver(protocol->transport, (struct message){peer, protocol->epoch, NULL, 0,
                                                                count_down, &protocol->notices});
    }
}

static void letter_taken(void *context, int64_t bytes)
{
    (void)bytes;
    struct letter *letter = context;
    letter->protocol->letters--;
    free(letter);
}

void protocol_tell(struct protocol *protocol, struct tidings tidings)
{
    if (protocol->data->failure != WEIR_OK || protocol->letters == MOST_TIDINGS)
        return;
    struct letter *letter = weir_allocate(1, sizeof *letter);
    *letter = (struct letter){.tidings = tidings, .protocol = protocol};
    protocol->letters++;
    transport_deliver(protocol->transport, (struct message){0, protocol->epoch, letter,
                                                            LETTER_BYTES, letter_taken, letter});
}

void protocol_listen(struct protocol *protocol, struct listener listener)
{
    protocol->listener = listener;
}

bool protocol_poll(struct protocol *protocol)
{
    bool moved = false;
    struct message message;
    while (transport_take(protocol->transport, protocol->epoch, &message)) {
        const struct request *requests = message.data;
        if (message.bytes == 0) {
            hear_of_failure(protocol->data);
            protocol->quiet = true;
        }
        bool is_letter = message.bytes == LETTER_BYTES;
        if (is_letter && protocol->listener.hear)
            protocol->listener.hear(protocol->listener.context, message.peer,
                                    *(struct tidings *)message.data);
        for (int64_t r = 0; !is_letter && r < message.bytes / (int64_t)sizeof *requests; r++)
            server_answer(&protocol->server, message.peer, requests[r]);
        free(message.data);
        moved = true;
    }
    moved |= transport_poll(protocol->transport);
    announce_failure(protocol);
    protocol_flush(protocol);
    return moved;
}

/* Gives every rank the failure of the lowest rank that has one of its own. */
static void share_failure(struct protocol *protocol)
{
    struct data_service *data = protocol->data;
    const weir_resources *resources = &data->session->resources;
    int64_t claim = data->failure_is_ours ? resources->ranks - resources->rank : 0;
    transport_reduce(protocol->transport, TRANSPORT_MAXIMUM, &claim, 1);
    if (claim == 0) {
        data->failure = WEIR_FAILED;
        snprintf(data->message, sizeof data->message, DIVERGED_MESSAGE);
        return;
    }
    int origin = resources->ranks - (int)claim;
    transport_broadcast(protocol->transport, origin, &data->failure, sizeof data->failure);
    transport_broadcast(protocol->transport, origin, data->message, sizeof data->message);
    if (data->failure == WEIR_FAILED) {
        weir_error_set("rank %d: %s", origin, data->message);
        snprintf(data->message, sizeof data->message, "%s", weir_error_message());
    }
}

/* A rank votes only when all that it sent has been taken. So when the vote is in, nothing of this
 * epoch is left on the way. Returns whether all is well on all ranks. */
static bool vote(struct protocol *protocol, uint64_t subject)
{
    struct data_service *data = protocol->data;
    double idle_since = 0;
    announce_failure(protocol);
    recorder_begin(data->recorder, WEIR_TRACK_WAIT);
    while (protocol->fetches > 0 || protocol->notices > 0 || protocol->letters > 0 ||
           disk_busy(data->disk))
        data_wait(data, &idle_since);

    protocol->quiet = true;
    int64_t ballot[] = {data->failure != WEIR_OK, (int64_t)subject, ~(int64_t)subject};
    int64_t open = 1;
    transport_start_maximum(protocol->transport, (struct message){.data = ballot,
                                                                  .bytes = sizeof ballot,
                                                                  .done = count_down,
                                                                  .context = &open});
    while (open > 0 || protocol->server.replies > 0 || transport_pending(protocol->transport) > 0)
        data_wait(data, &idle_since);
    recorder_end(data->recorder, WEIR_TRACK_WAIT, "wait for the other ranks", 0);
    protocol->quiet = false;
    protocol->epoch = (protocol->epoch + 1) % EPOCH_TAGS;
    return !ballot[0] && ballot[1] == ~ballot[2];
}

void protocol_settle(struct protocol *protocol, weir_status status, const char *message)
{
    struct data_service *data = protocol->data;
    data->failure = status;
    data->failure_is_ours = false;
    snprintf(data->message, sizeof data->message, "%s", message);
    protocol->settled = status != WEIR_OK;
}

weir_status protocol_agree(struct protocol *protocol, uint64_t subject)
{
    struct data_service *data = protocol->data;
    if (data->session->resources.ranks == 1) {
        disk_drain(data->disk);
    } else if (!protocol->settled && !vote(protocol, subject)) {
        share_failure(protocol);
        protocol->settled = true;
    }
    protocol->server.catalogue = (struct catalogue){0};
    return data_failure(data);
}
