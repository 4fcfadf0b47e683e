/* Hadoop's CallQueueManager: asks the scheduler, offers each call to the queue, and blocks its
 * reader or backs off when there is no room. A queue that is replaced takes no new calls, and
 * handlers empty it before they turn to the next. */
#include <assert.h>

#include "rpc/marks.h"
#include "rpc/server_internal.h"

struct server_queue {
    server_queue *newer;
    rpc_call_queue *calls;
    uint64_t count;
    struct call_list blocked; /* refused by it, and holding up their readers */
};

static void drop_oldest_queue(rpc_server *server)
{
    server_queue *oldest = server->oldest_queue;
    server->oldest_queue = oldest->newer;
    oldest->calls->destroy(oldest->calls);
    rpc_free(oldest);
}

static void drop_emptied_queues(rpc_server *server)
{
    while (server->oldest_queue->newer && !server->oldest_queue->count)
        drop_oldest_queue(server);
}

static void replace_scheduler(rpc_server *server, rpc_scheduler *scheduler)
{
    if (server->scheduler)
        server->scheduler->destroy(server->scheduler);
    server->scheduler = scheduler;
}

void rpc_server_set_queueing(rpc_server *server, const rpc_queueing *queueing)
{
    server_queue *queue = RPC_NEW(&server->host->heap, server_queue);
    queue->calls = queueing->queue->create(server->host, &queueing->settings);
    TAILQ_INIT(&queue->blocked);
    *(server->queue ? &server->queue->newer : &server->oldest_queue) = queue;
    server->queue = queue;
    drop_emptied_queues(server);
    replace_scheduler(server, queueing->scheduler->create(server->host, &queueing->settings));
    server->options.backoff = queueing->backoff;
    server->options.backoff_fails_over = queueing->backoff_fails_over;
}

void rpc_server_start_queue(rpc_server *server)
{
    const rpc_server_options *options = &server->options;
    uint64_t capacity = (uint64_t)options->handlers * options->queue_per_handler;
    rpc_server_set_queueing(server, &(rpc_queueing){&rpc_fifo_queue, &rpc_default_scheduler,
                                                    rpc_queue_defaults(capacity, 1),
                                                    options->backoff, options->backoff_fails_over});
}

void rpc_server_end_queue(rpc_server *server)
{
    while (server->oldest_queue)
        drop_oldest_queue(server);
    replace_scheduler(server, NULL);
}

static rpc_offer_outcome offer(rpc_server *server, server_queue *queue, rpc_incoming *call)
{
    rpc_offer_outcome outcome = queue->calls->offer(queue->calls, &call->queued);
    assert((outcome == RPC_OFFER_QUEUED || queue->count) && "an empty queue must accept a call");
    if (outcome == RPC_OFFER_QUEUED) {
        call->queued_at_ns = rpc_now_ns(server->host);
        queue->count++;
        server->load.queued_calls++;
    }
    return outcome;
}

/* A fatal refusal fails every call on the connection with this one. */
static void back_off(rpc_server *server, rpc_incoming *call, rpc_offer_outcome why)
{
    call_failure busy = {IPC__STATUS__FATAL, IPC__ERROR_CODE__ERROR_RPC_SERVER,
                         RPC_RETRIABLE_EXCEPTION, "Server too busy - disconnecting"};
    if (server->options.backoff_fails_over) {
        busy.class_name = RPC_STANDBY_EXCEPTION;
        busy.message = "Server too busy - disconnect and failover";
    } else if (why == RPC_OFFER_TRY_LATER) {
        busy.status = IPC__STATUS__ERROR;
        busy.message = "Server too busy";
    }
    rpc_mark(server->host, RPC_MARK_BACKOFF);
    call->identity.client_id.size = 0;
    rpc_server_respond(call->connection, &call->identity, &busy, (rpc_bytes){NULL, 0});
    rpc_server_free_call(call);
}

static bool schedule(rpc_server *server, rpc_queued_call *call)
{
    rpc_scheduler *scheduler = server->scheduler;
    if (!scheduler)
        return true;
    call->level = scheduler->level(scheduler, call);
    return !(server->options.backoff && scheduler->backs_off &&
             scheduler->backs_off(scheduler, call));
}

bool rpc_server_put_call(rpc_server *server, rpc_incoming *call)
{
    call->queued = (rpc_queued_call){.user = rpc_incoming_user(call),
                                     .method = call->method ? rpc_incoming_method(call) : NULL};
    rpc_offer_outcome outcome =
        schedule(server, &call->queued) ? offer(server, server->queue, call) : RPC_OFFER_FULL;
    if (outcome == RPC_OFFER_QUEUED)
        return true;
    if (server->options.backoff) {
        back_off(server, call, outcome);
        return false;
    }
    rpc_mark(server->host, RPC_MARK_READER_BLOCKED);
    call->queued.was_refused = true;
    TAILQ_INSERT_TAIL(&server->queue->blocked, call, link);
    rpc_server_reader_of(call->connection)->blocked_calls++;
    return true;
}

static void unblock_readers(rpc_server *server, server_queue *queue)
{
    rpc_incoming *call;
    while ((call = TAILQ_FIRST(&queue->blocked)) &&
           offer(server, queue, call) == RPC_OFFER_QUEUED) {
        TAILQ_REMOVE(&queue->blocked, call, link);
        rpc_server_reader_of(call->connection)->blocked_calls--;
        rpc_server_wake_reader(rpc_server_reader_of(call->connection));
    }
}

rpc_incoming *rpc_server_take_call(rpc_server *server)
{
    server_queue *queue = server->oldest_queue;
    rpc_incoming *call = RPC_OWNER(queue->calls->take(queue->calls), rpc_incoming, queued);
    call->taken_at_ns = rpc_now_ns(server->host);
    queue->count--;
    server->load.queued_calls--;
    unblock_readers(server, queue);
    drop_emptied_queues(server);
    return call;
}

void rpc_server_count_handled(rpc_server *server, const rpc_incoming *call)
{
    rpc_scheduler *scheduler = server->scheduler;
    if (!scheduler->handled)
        return;
    bool was_served = call->work.host != NULL;
    scheduler->handled(
        scheduler, &call->queued,
        (rpc_call_times){call->taken_at_ns - call->queued_at_ns,
                         rpc_now_ns(server->host) - call->taken_at_ns,
                         was_served ? rpc_work_ns(server->host, call->service_ns) : 0});
}
