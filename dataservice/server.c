/* Answers peers' requests. A piece in host memory is sent from where it is. Any other is staged in
 * the reserve, so an answer never needs room in the budget. */
#include "dataservice/protocol.h"
#include "runtime/transport.h"

#include <stdlib.h>

struct reply {
    struct waiter waiter;
    struct server *server;
    int peer;
    struct request request;
    struct block *block;
    bool pinned;
    int stage; /* or -1 */
};

static void start_reply(struct waiter *waiter);

static void sent(void *context, int64_t bytes)
{
    (void)bytes;
    struct reply *reply = context;
    struct server *server = reply->server;
    recorder_end(server->data->recorder, WEIR_TRACK_SEND, "send",
                 reply->request.address.range.bytes);
    if (reply->pinned)
        block_unpin(reply->block, TIER_HOST);
    if (reply->block) {
        block_release(reply->block);
        server->catalogue.served(server->catalogue.context, reply->request.address);
    }
    if (reply->stage >= 0) {
        server->stage_taken[reply->stage] = false;
        while (server->stageless.head && !server->stage_taken[reply->stage])
            start_reply(queue_pop(&server->stageless));
    }
    server->replies--;
    free(reply);
}

static void send_piece(struct reply *reply, void *piece)
{
    struct data_service *data = reply->server->data;
    int64_t bytes = data->failure == WEIR_OK ? reply->request.address.range.bytes : 0;
    data->network_bytes += bytes;
    recorder_begin(data->recorder, WEIR_TRACK_SEND);
    transport_send(data->session->transport, (struct message){reply->peer, (int)reply->request.tag,
                                                              piece, bytes, sent, reply});
}

static void staged(void *context)
{
    struct reply *reply = context;
    send_piece(reply, reply->server->stages[reply->stage]);
}

static bool take_stage(struct reply *reply)
{
    struct server *server = reply->server;
    for (int stage = 0; stage < RESERVE_PIECES; stage++) {
        if (server->stage_taken[stage])
            continue;
        if (!server->stages[stage])
            server->stages[stage] = weir_allocate(server->data->piece_bytes, 1);
        server->stage_taken[stage] = true;
        reply->stage = stage;
        return true;
    }
    return false;
}

static void start_reply(struct waiter *waiter)
{
    struct reply *reply = (struct reply *)waiter;
    struct server *server = reply->server;
    struct byte_range range = reply->request.address.range;
    if (server->data->failure != WEIR_OK) {
        send_piece(reply, NULL);
    } else if (reply->block->copies[TIER_HOST].valid) {
        block_pin(reply->block, TIER_HOST);
        reply->pinned = true;
        send_piece(reply, (char *)reply->block->copies[TIER_HOST].data + range.offset);
    } else if (take_stage(reply)) {
        block_fetch(reply->block, range, server->stages[reply->stage],
                    (struct completion){staged, reply});
    } else {
        queue_push(&server->stageless, &reply->waiter.link);
    }
}

void server_answer(struct server *server, int peer, struct request request)
{
    struct reply *reply = weir_allocate(1, sizeof *reply);
    *reply = (struct reply){.waiter.wake = start_reply,
                            .server = server,
                            .peer = peer,
                            .request = request,
                            .stage = -1};
    server->replies++;

    struct catalogue *catalogue = &server->catalogue;
    struct block *block =
        catalogue->find ? catalogue->find(catalogue->context, request.address) : NULL;
    if (block) {
        reply->block = block_retain(block);
        block_await(block, &reply->waiter);
    } else {
        data_fail(server->data, weir_fail(WEIR_FAILED, DIVERGED_MESSAGE));
        send_piece(reply, NULL);
    }
}
