/* Reads both directions of outside clients' connections. What is not Hadoop RPC is ignored. */
#include "proto/ipc.pb-c.h"
#include "rpc/frame.h"
#include "scenarios/engine/outside/internal.h"
#include "scenarios/engine/remainder.h"

#define LOOK_INTERVAL_NS (20 * RPC_MS)
/* Longer than Hadoop's client can spend on refused connects between two tries that are seen. */
#define REST_NS (30 * RPC_MINUTE)
#define ABANDONED "rpcsim.ClientHungUp"

typedef void frame_reader(outside_connection *connection, rpc_bytes frame);

static rpc_loop *loop_of(const outside_connection *connection)
{
    return connection->watcher->network->loop;
}

static void read_context(outside_connection *connection, rpc_bytes frame)
{
    const Ipc__IpcConnectionContext *context = rpc_frame_take_message(
        loop_of(connection), &frame, &ipc__ipc_connection_context__descriptor);
    if (context && context->user && context->user->effective_user && !connection->user)
        connection->user = rpc_copy_text(connection->watcher->heap, context->user->effective_user);
}

static void read_request(outside_connection *connection, rpc_bytes frame)
{
    rpc_loop *loop = loop_of(connection);
    const Ipc__RpcRequestHeader *header =
        rpc_frame_take_message(loop, &frame, &ipc__rpc_request_header__descriptor);
    if (header && header->call_id == RPC_CALL_ID_CONTEXT)
        read_context(connection, frame);
    if (!header || header->call_id < 0)
        return;
    rpc_call_identity identity = {
        {header->client_id.data, header->client_id.len}, header->call_id, header->retry_count};
    calls_begin_try(connection, &identity, frame);
}

static void end_all(outside_connection *connection, try_end end, const char *error)
{
    for (outside_try *waiting; (waiting = rpc_map_first(&connection->tries));)
        calls_end_try(connection, waiting, end, error);
}

static try_end end_for(const char *class_name)
{
    const char *name = rpc_short_class_name(class_name);
    return strcmp(class_name, RPC_STANDBY_EXCEPTION) == 0     ? TRY_STANDBY
           : strcmp(class_name, RPC_RETRIABLE_EXCEPTION) == 0 ? TRY_RETRIABLE
           : strcmp(name, "SafeModeException") == 0           ? TRY_SAFE_MODE
                                                              : TRY_FINAL;
}

static void read_response(outside_connection *connection, rpc_bytes frame)
{
    const Ipc__RpcResponseHeader *header =
        rpc_frame_take_message(loop_of(connection), &frame, &ipc__rpc_response_header__descriptor);
    if (!header)
        return;
    const char *error = header->status == IPC__STATUS__SUCCESS ? NULL : header->exception_class;
    try_end end = error ? end_for(error) : TRY_OK;
    int64_t call_id = (int32_t)header->call_id;
    outside_try *answered = rpc_map_find(&connection->tries, &call_id, sizeof call_id);
    if (header->status == IPC__STATUS__FATAL)
        end_all(connection, end, error);
    else if (answered)
        calls_end_try(connection, answered, end, error);
}

static bool take_preamble(outside_connection *connection, rpc_bytes *input)
{
    if (connection->state == BEFORE_PREAMBLE && input->size >= RPC_PREAMBLE_BYTES) {
        connection->state = memcmp(input->bytes, RPC_MAGIC, 4) == 0 ? SPEAKS_RPC : IGNORED;
        *input = rpc_bytes_after(*input, RPC_PREAMBLE_BYTES);
    }
    return connection->state == SPEAKS_RPC;
}

static void read_frames(outside_connection *connection, rpc_buffer *held, rpc_bytes bytes,
                        size_t max_bytes, frame_reader *read)
{
    if (connection->state == IGNORED || connection->watcher->is_finished)
        return;
    rpc_heap *heap = connection->watcher->heap;
    rpc_bytes input = remainder_join(held, heap, bytes), frame;
    rpc_frame_status status = RPC_FRAME_PARTIAL;
    while (take_preamble(connection, &input) &&
           (status = rpc_frame_take(&input, max_bytes, &frame)) == RPC_FRAME_WHOLE)
        read(connection, frame);
    if (status == RPC_FRAME_BAD_LENGTH)
        connection->state = IGNORED;
    remainder_keep(held, heap, connection->state == IGNORED ? (rpc_bytes){0} : input);
}

static void read_requests(outside_connection *connection, rpc_buffer *held, rpc_bytes bytes)
{
    read_frames(connection, held, bytes,
                (size_t)node_conf(connection->server, CONF_IPC_MAX_REQUEST_BYTES), read_request);
}

static void client_sent(void *context, rpc_bytes bytes)
{
    outside_connection *connection = context;
    read_requests(connection, &connection->sent, bytes);
}

static void unwrapped(void *context, bool from_client, rpc_bytes bytes)
{
    outside_connection *connection = context;
    if (from_client)
        read_requests(connection, &connection->wrapped_sent, bytes);
    else
        read_frames(connection, &connection->wrapped_received, bytes, INT32_MAX, read_response);
}

static void client_received(void *context, rpc_bytes bytes)
{
    outside_connection *connection = context;
    if (connection->state != SPEAKS_RPC)
        return;
    rules_judge_wait(connection, false, &connection->watcher->settled);
    connection->heard_ns = outside_now_ns(connection->watcher);
    read_frames(connection, &connection->received, bytes, INT32_MAX, read_response);
}

static void closed(void *context, rpc_stream_end how)
{
    outside_connection *connection = context;
    outside *self = connection->watcher;
    rules_judge_wait(connection, how == RPC_END_NONE, &self->settled);
    self->idle_closes += how != RPC_END_NONE && connection->has_called && !connection->tries.first;
    if (how == RPC_END_NONE)
        end_all(connection, TRY_ABANDONED, ABANDONED);
    else
        end_all(connection, TRY_CUT_OFF,
                how == RPC_END_EOF ? RPC_EOF_EXCEPTION : RPC_SOCKET_EXCEPTION);
    LIST_REMOVE(connection, link);
    rpc_buffer_free(&connection->sent);
    rpc_buffer_free(&connection->received);
    rpc_buffer_free(&connection->wrapped_sent);
    rpc_buffer_free(&connection->wrapped_received);
    kinds_release(connection->kind);
    rpc_free(connection->user);
    rpc_free(connection);
}

static void *opened(sim_tap *tap, rpc_host *server)
{
    outside *self = RPC_OWNER(tap, outside, tap);
    outside_connection *connection = RPC_NEW(self->heap, outside_connection);
    *connection = (outside_connection){.watcher = self, .server = RPC_OWNER(server, node, host)};
    LIST_INSERT_HEAD(&self->connections, connection, link);
    return connection;
}

static void look(void *context)
{
    outside *self = context;
    int64_t now_ns = outside_now_ns(self);
    masters_look(self);
    calls_close_resting(self, now_ns - REST_NS);
    self->look = rpc_loop_at(self->network->loop, now_ns + LOOK_INTERVAL_NS, look, self);
}

outside *outside_watch(rpc_heap *heap, sim_network *network, const node_cluster *cluster,
                       store *results, int64_t *last_op_id)
{
    outside *self = RPC_NEW(heap, outside);
    *self = (outside){.tap = {opened, client_sent, client_received, closed, unwrapped},
                      .heap = heap,
                      .network = network,
                      .cluster = cluster,
                      .results = results};
    self->last_op_id = last_op_id;
    TAILQ_INIT(&self->resting);
    masters_init(self);
    network->tap = &self->tap;
    self->look = rpc_loop_at(network->loop, 0, look, self);
    return self;
}

void outside_finish(outside *self)
{
    outside_connection *connection;
    LIST_FOREACH(connection, &self->connections, link)
        end_all(connection, TRY_WAITING, NULL);
    calls_close_resting(self, RPC_NEVER);
    rpc_loop_cancel(self->network->loop, &self->look);
    self->is_finished = true;
}
