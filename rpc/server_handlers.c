/* A call's way from the queue: a handler, the lock, the service time, and then the handler
 * function. */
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
    if (step != RPC_CALL_QUEUED)
        server->recorded_load = server->load;
    if (recorder)
        recorder->server_step(recorder, server->host, &call->identity, step, server->load);
}

void rpc_server_record_load(rpc_server *server)
{
    if (server->load.queued_calls == server->recorded_load.queued_calls &&
        server->load.busy_handlers == server->recorded_load.busy_handlers)
        return;
    server->recorded_load = server->load;
    rpc_recorder *recorder = server->host->loop->recorder;
    if (recorder && recorder->load_changed)
        recorder->load_changed(recorder, server->host, server->load);
}

static void unlock(rpc_incoming *call)
{
    server_lock *lock = server_of(call)->lock;
    if (call->has_lock && lock->is_written)
        lock->is_written = false;
    else if (call->has_lock)
        lock->readers--;
    call->has_lock = false;
}

static void give_back_handler(rpc_incoming *call)
{
    rpc_server *server = server_of(call);
    unlock(call);
    if (call->has_handler && server->scheduler)
        rpc_server_count_handled(server, call);
    server->load.busy_handlers -= call->has_handler;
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
        stub->engine->unpack_request(rpc_scratch(server_of(call)->host), stub, call->request);
    call->in_handler = true;
    call->keeps_handler = false;
    if (request)
        stub->method->handler(call->method->context, call, request);
    else
        rpc_throw(call, stub->engine->unpack_exception,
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
    call->service_ns = call->method->service_ns;
    if (call->service_ns == RPC_SERVICE_DRAWN) {
        const rpc_server_options *options = &server_of(call)->options;
        call->service_ns =
            options->draw_service_ns(options->service_context, rpc_incoming_method(call));
    }
    call->work = (rpc_work){host, &call->timer, call->service_ns, on_served, call};
    if (call->service_ns)
        rpc_work_start(&call->work);
    else
        run(call);
}

/* The lock is fair, as the NameNode's is: only the first in line may take it. */
static bool grant_lock(server_lock *lock)
{
    rpc_incoming *call = TAILQ_FIRST(&lock->waiters);
    if (!call || lock->is_written)
        return false;
    if (rpc_incoming_method(call)->lock == RPC_LOCK_READ)
        lock->readers++;
    else if (lock->readers)
        return false;
    else
        lock->is_written = true;
    TAILQ_REMOVE(&lock->waiters, call, link);
    call->has_lock = true;
    serve(call);
    return true;
}

static void lock_and_serve(rpc_incoming *call)
{
    if (rpc_incoming_method(call)->lock != RPC_LOCK_NONE)
        TAILQ_INSERT_TAIL(&server_of(call)->lock->waiters, call, link);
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

void rpc_incoming_run_again(rpc_incoming *call)
{
    rpc_server_wait_in_handler(call);
    rpc_server_run_again(call);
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
    if (!server->load.queued_calls || server->load.busy_handlers == server->options.handlers)
        return false;
    rpc_incoming *call = rpc_server_take_call(server);
    if (!call->connection->stream) {
        rpc_server_free_call(call);
        return true;
    }
    if (server->alignment && rpc_server_set_aside(call))
        return true;
    call->has_handler = true;
    server->load.busy_handlers++;
    rpc_server_record(call, RPC_CALL_TAKEN);
    if (is_admitted(call))
        lock_and_serve(call);
    else
        leave_handler(call);
    return true;
}

/* The lock may have gone to another server's call, which may have freed a handler there. */
static bool take_any_call(rpc_server *first)
{
    for (rpc_server *server = first; !take_call(server); server = server->next_sharer)
        if (server->next_sharer == first)
            return false;
    return true;
}

static void dispatch(void *context)
{
    rpc_server *server = context;
    while (!server->host->halted && (grant_lock(server->lock) || take_any_call(server)))
        continue;
    if (server->host->halted)
        return;
    rpc_server *sharer = server;
    do
        rpc_server_record_load(sharer);
    while ((sharer = sharer->next_sharer) != server);
}

void rpc_server_share_lock(rpc_server *server, rpc_server *owner)
{
    server->lock = owner->lock;
    server->next_sharer = owner->next_sharer;
    owner->next_sharer = server;
}

void rpc_server_enqueue(rpc_incoming *call)
{
    rpc_server *server = server_of(call);
    if (!rpc_server_put_call(server, call))
        return;
    rpc_server_record(call, RPC_CALL_QUEUED);
    dispatch(server);
}

void rpc_incoming_keep_handler(rpc_incoming *call)
{
    call->keeps_handler = true;
}
