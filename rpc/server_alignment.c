/* Hadoop's handlers put a call that is ahead of the server back in the queue, over and over. Here
 * it waits beside the queue, and is put back once. */
#include "rpc/marks.h"
#include "rpc/server_internal.h"

void rpc_server_align(rpc_server *server, rpc_alignment *alignment)
{
    server->alignment = alignment;
    TAILQ_INIT(&server->ahead);
}

bool rpc_server_receive_state(rpc_incoming *call, const Ipc__RpcRequestHeader *header)
{
    rpc_alignment *alignment = call->connection->server->alignment;
    const rpc_stub *stub = call->method->stub;
    call->awaited_state_id = header->has_state_id ? header->state_id : RPC_NO_STATE_ID;
    const rpc_exception *refusal =
        alignment->receive(alignment, stub->protocol, stub->method, &call->awaited_state_id);
    if (!refusal)
        return true;
    call->identity.client_id.size = 0;
    rpc_server_respond(call->connection, &call->identity,
                       &(call_failure){IPC__STATUS__ERROR, IPC__ERROR_CODE__ERROR_RPC_SERVER,
                                       refusal->class_name, refusal->message},
                       (rpc_bytes){NULL, 0});
    rpc_server_free_call(call);
    return false;
}

static bool is_ahead(const rpc_incoming *call)
{
    rpc_alignment *alignment = call->connection->server->alignment;
    return !call->answered && call->awaited_state_id > alignment->state_id(alignment);
}

bool rpc_server_set_aside(rpc_incoming *call)
{
    rpc_server *server = call->connection->server;
    if (!is_ahead(call))
        return false;
    rpc_mark(server->host, RPC_MARK_REQUEUED);
    TAILQ_INSERT_TAIL(&server->ahead, call, link);
    return true;
}

static void requeue(void *context)
{
    rpc_server *server = context;
    struct call_list ready = TAILQ_HEAD_INITIALIZER(ready);
    for (rpc_incoming *call = TAILQ_FIRST(&server->ahead), *next; call; call = next) {
        next = TAILQ_NEXT(call, link);
        if (call->connection->stream && is_ahead(call))
            continue;
        TAILQ_REMOVE(&server->ahead, call, link);
        TAILQ_INSERT_TAIL(&ready, call, link);
    }
    for (rpc_incoming *call; !server->host->halted && (call = TAILQ_FIRST(&ready));) {
        TAILQ_REMOVE(&ready, call, link);
        if (call->connection->stream)
            rpc_server_enqueue(call);
        else
            rpc_server_free_call(call);
    }
}

void rpc_server_state_advanced(rpc_server *server)
{
    if (!TAILQ_EMPTY(&server->ahead))
        rpc_timer_start(server->host, &server->requeue, 0, requeue, server);
}
