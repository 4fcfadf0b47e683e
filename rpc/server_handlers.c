/* A call's way through the server: the bounded queue, a handler, the lock, the service time, and
 * then the handler function. */
#include "rpc/marks.h"
#include "rpc/message.h"
#include "rpc/server_internal.h"

static void dispatch(void *context);

static rpc_server *server_of(const rpc_incoming *call)
{
    return call->connection->server;
}

void rpc_server_record(rpc_incoming *call, rpc_server_step step)
{
    rpc_server *server = server_of(call);
    rpc_recorder *recorder = server->host->loop->recorder;
    if (recorder)
        recorder->server_step(recorder, server->host, &call->identity, step, server->load);
}

static void unlock(rpc_incoming *call)
{
    rpc_server *server = server_of(call);
    if (call->has_lock && server->lock_written)
        server->lock_written = false;
    else if (call->has_lock)
        server->lock_readers--;
    call->has_lock = false;
}

static void give_back_handler(rpc_incoming *call)
{
    unlock(call);
    server_of(call)->load.busy_handlers -= call->has_handler;
    call->has_handler = false;
}

/* This can come from anywhere in a node, so other handlers must not start inside it. */
void rpc_server_release_handler(rpc_incoming *call)
{
    rpc_server *server = server_of(call);
    give_back_handler(call);
    rpc_timer_start(server->host, &server->dispatch, 0, dispatch, server);
}

static void leave_handler(rpc_incoming *call)
{
    call->in_handler = false;
    if (call->answered || !call->keeps_handler)
        give_back_handler(call);
    rpc_server_settle(call);
}

static void run(rpc_incoming *call)
{
    const rpc_stub *stub = call->method->stub;
    if (call->dropped) {
        give_back_handler(call);
        rpc_server_free_call(call);
        return;
    }
    const void *request =
        rpc_message_decode(rpc_scratch(server_of(call)->host), stub->types->input, call->request);
    call->in_handler = true;
    call->keeps_handler = false;
    if (request)
        stub->method->handler(call->method->context, call, request);
    else
        rpc_throw(call, RPC_BAD_MESSAGE_EXCEPTION,
                  "The request of %s is malformed or lacks a required field", stub->method->name);
    leave_handler(call);
}

static void on_served(void *context)
{
    rpc_server *server = server_of(context);
    run(context);
    dispatch(server);
}

static void serve(rpc_incoming *call)
{
    rpc_host *host = server_of(call)->host;
    call->work = (rpc_work){host, &call->timer, call->method->service_ns, on_served, call};
    if (call->method->service_ns)
        rpc_work_start(&call->work);
    else
        run(call);
}

/* The lock is fair, as the NameNode's is: only the first in line may take it. */
static bool grant_lock(rpc_server *server)
{
    rpc_incoming *call = TAILQ_FIRST(&server->lock_waiters);
    if (!call || server->lock_written)
        return false;
    if (rpc_incoming_method(call)->lock == RPC_LOCK_READ)
        server->lock_readers++;
    else if (server->lock_readers)
        return false;
    else
        server->lock_written = true;
    TAILQ_REMOVE(&server->lock_waiters, call, link);
    call->has_lock = true;
    serve(call);
    return true;
}

static void lock_and_serve(rpc_incoming *call)
{
    if (rpc_incoming_method(call)->lock != RPC_LOCK_NONE)
        TAILQ_INSERT_TAIL(&server_of(call)->lock_waiters, call, link);
    else
        serve(call);
}

void rpc_server_wait_in_handler(rpc_incoming *call)
{
    unlock(call);
    rpc_incoming_keep_handler(call);
}

static void start_again(void *call)
{
    rpc_server *server = server_of(call);
    lock_and_serve(call);
    dispatch(server);
}

void rpc_server_run_again(rpc_incoming *call)
{
    rpc_timer_start(server_of(call)->host, &call->timer, 0, start_again, call);
}

static void add_to_queue(rpc_server *server, rpc_incoming *call)
{
    TAILQ_INSERT_TAIL(&server->queue, call, link);
    server->load.queued_calls++;
}

static void unblock_reader(rpc_server *server)
{
    rpc_incoming *call = TAILQ_FIRST(&server->blocked);
    if (!call)
        return;
    TAILQ_REMOVE(&server->blocked, call, link);
    add_to_queue(server, call);
    call->connection->reader->blocked_calls--;
    rpc_server_wake_reader(call->connection->reader);
}

static bool is_admitted(rpc_incoming *call)
{
    if (call->answered)
        return false;
    const rpc_protocol *protocol = call->method->stub->protocol;
    call->in_handler = true;
    return !protocol->admit || protocol->admit(call->method->context, call);
}

static bool take_call(rpc_server *server)
{
    rpc_incoming *call = TAILQ_FIRST(&server->queue);
    if (!call || server->load.busy_handlers == server->options.handlers)
        return false;
    TAILQ_REMOVE(&server->queue, call, link);
    server->load.queued_calls--;
    unblock_reader(server);
    if (!call->connection->stream) {
        rpc_server_free_call(call);
        return true;
    }
    call->has_handler = true;
    server->load.busy_handlers++;
    rpc_server_record(call, RPC_CALL_TAKEN);
    if (is_admitted(call))
        lock_and_serve(call);
    else
        leave_handler(call);
    return true;
}

static void dispatch(void *context)
{
    rpc_server *server = context;
    while (!server->host->halted && (grant_lock(server) || take_call(server)))
        continue;
}

/* Hadoop's default refusal is fatal, so every call on the connection fails with this one. */
static void back_off(rpc_incoming *call)
{
    rpc_server *server = server_of(call);
    call_failure busy = {IPC__STATUS__FATAL, IPC__ERROR_CODE__ERROR_RPC_SERVER,
                         RPC_RETRIABLE_EXCEPTION, "Server too busy - disconnecting"};
    if (server->options.backoff_fails_over) {
        busy.class_name = RPC_STANDBY_EXCEPTION;
        busy.message = "Server too busy - disconnect and failover";
    }
    rpc_mark(server->host, RPC_MARK_BACKOFF);
    call->identity.client_id.size = 0;
    rpc_server_respond(call->connection, &call->identity, &busy, (rpc_bytes){NULL, 0});
    rpc_server_free_call(call);
}

void rpc_server_enqueue(rpc_incoming *call)
{
    rpc_server *server = server_of(call);
    const rpc_server_options *options = &server->options;
    if (server->load.queued_calls < (uint64_t)options->handlers * options->queue_per_handler) {
        add_to_queue(server, call);
    } else if (options->backoff) {
        back_off(call);
        return;
    } else {
        rpc_mark(server->host, RPC_MARK_READER_BLOCKED);
        TAILQ_INSERT_TAIL(&server->blocked, call, link);
        call->connection->reader->blocked_calls++;
    }
    rpc_server_record(call, RPC_CALL_QUEUED);
    dispatch(server);
}

void rpc_incoming_keep_handler(rpc_incoming *call)
{
    call->keeps_handler = true;
}
