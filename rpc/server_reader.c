/* Turns a connection's bytes into calls, and answers bad input as Hadoop's Server.Connection does.
 * Whatever a peer sends, the worst that follows is that its own connection closes. */
#include <arpa/inet.h>
#include <string.h>

#include "rpc/frame.h"
#include "rpc/server_login.h"

/* Hadoop queues replies without limit. Here a peer with this much unread is not read from. */
#define MAX_UNSENT_BYTES ((size_t)16 << 20)
#define DRAIN_CHECK_NS (50 * RPC_MS)

static const rpc_call_identity unknown_call = {{NULL, 0}, RPC_CALL_ID_UNKNOWN, RPC_NO_RETRY_COUNT};

static rpc_loop *loop_of(const server_connection *connection)
{
    return connection->server->host->loop;
}

/* Errors raised before queueing carry no client id. */
static void refuse(server_connection *connection, rpc_call_identity call, Ipc__ErrorCode code,
                   const char *class_name, const char *message)
{
    call.client_id = (rpc_bytes){NULL, 0};
    rpc_log(connection->server->host, RPC_LOG_WARN, "closing a connection: %s", message);
    rpc_server_respond(connection, &call,
                       &(call_failure){IPC__STATUS__FATAL, code, class_name, message},
                       (rpc_bytes){NULL, 0});
}

static void refuse_if(server_connection *connection, rpc_call_identity call,
                      const call_failure *failure)
{
    if (failure)
        refuse(connection, call, failure->code, failure->class_name, failure->message);
}

static void refuse_header(server_connection *connection, rpc_call_identity call,
                          const char *message)
{
    refuse(connection, call, IPC__ERROR_CODE__FATAL_INVALID_RPC_HEADER, RPC_SERVER_EXCEPTION,
           message);
}

static void refuse_bytes(server_connection *connection, rpc_call_identity call, const char *message)
{
    refuse(connection, call, IPC__ERROR_CODE__FATAL_DESERIALIZING_REQUEST, RPC_SERVER_EXCEPTION,
           message);
}

static void write_text(server_connection *connection, const char *text)
{
    rpc_server_write(connection, (rpc_bytes){(const uint8_t *)text, strlen(text)});
}

static void write_int32(server_connection *connection, int32_t value)
{
    uint32_t big_endian = htonl((uint32_t)value);
    rpc_server_write(connection, (rpc_bytes){(const uint8_t *)&big_endian, sizeof big_endian});
}

/* Each old client gets the error in the layout that it can read. */
static void refuse_version(server_connection *connection, int version)
{
    const char *message = rpc_arena_format(
        &loop_of(connection)->arena,
        "Server IPC version %d cannot communicate with client version %d", RPC_VERSION, version);
    if (version >= RPC_VERSION) {
        refuse(connection, unknown_call, IPC__ERROR_CODE__FATAL_VERSION_MISMATCH,
               RPC_VERSION_MISMATCH, message);
        return;
    }
    if (version >= 3) {
        write_int32(connection, -1);
        write_int32(connection, -1);
    } else if (version == 2) {
        write_int32(connection, 0);
        write_text(connection, "\1");
    }
    const char *texts[] = {RPC_VERSION_MISMATCH, message};
    for (size_t i = 0; version >= 2 && i < RPC_COUNT(texts); i++) {
        write_int32(connection, (int32_t)strlen(texts[i]));
        write_text(connection, texts[i]);
    }
    rpc_server_close_connection(connection);
}

static void read_preamble(server_connection *connection, const uint8_t *preamble)
{
    int version = preamble[4] < 0x80 ? preamble[4] : preamble[4] - 0x100;
    uint8_t authentication = preamble[6];
    if (memcmp(preamble, "GET ", 4) == 0) {
        write_text(connection, "HTTP/1.1 404 Not Found\r\nContent-type: text/plain\r\n\r\n"
                               "This port speaks Hadoop IPC, and you sent it an HTTP request.\r\n");
        rpc_server_close_connection(connection);
    } else if (memcmp(preamble, RPC_MAGIC, 4) != 0 || version != RPC_VERSION) {
        refuse_version(connection, version);
    } else if (authentication == RPC_AUTH_NONE) {
        connection->state = EXPECT_CONTEXT;
        refuse_if(connection, unknown_call, rpc_login_without_sasl(connection));
    } else if (authentication == RPC_AUTH_SASL) {
        connection->state = EXPECT_SASL;
    } else {
        refuse(connection, unknown_call, IPC__ERROR_CODE__FATAL_UNAUTHORIZED,
               RPC_HADOOP "ipc.IpcException", "Unknown auth protocol");
    }
}

static void read_sasl(server_connection *connection, rpc_call_identity call, rpc_bytes frame)
{
    const Ipc__RpcSasl *message =
        rpc_frame_take_message(loop_of(connection), &frame, &ipc__rpc_sasl__descriptor);
    refuse_if(connection, call, rpc_login_read_sasl(connection, message));
}

static void read_context(server_connection *connection, rpc_call_identity call, rpc_bytes frame)
{
    if (connection->state != EXPECT_CONTEXT) {
        refuse_header(connection, call,
                      connection->state == EXPECT_SASL
                          ? "Connection header sent during SASL negotiation"
                          : "Connection context already processed");
        return;
    }
    const Ipc__IpcConnectionContext *context = rpc_frame_take_message(
        loop_of(connection), &frame, &ipc__ipc_connection_context__descriptor);
    if (!context) {
        refuse_bytes(connection, call, "Error decoding the connection context");
        return;
    }
    connection->state = EXPECT_CALLS;
    refuse_if(connection, call, rpc_login_read_context(connection, context));
}

static rpc_incoming *new_call(server_connection *connection, rpc_call_identity identity,
                              rpc_bytes request)
{
    rpc_server *server = connection->server;
    size_t id_size = identity.client_id.size;
    rpc_incoming *call =
        rpc_resize(&server->host->heap, NULL, sizeof *call + id_size + request.size);
    *call = (rpc_incoming){.connection = connection,
                           .identity = identity,
                           .request = {call->bytes + id_size, request.size}};
    call->identity.client_id.bytes = call->bytes;
    if (id_size)
        memcpy(call->bytes, identity.client_id.bytes, id_size);
    memcpy(call->bytes + id_size, request.bytes, request.size);
    connection->references++;
    LIST_INSERT_HEAD(&server->calls, call, all_link);
    return call;
}

static rpc_caller_context *keep_caller(rpc_heap *heap, const Ipc__RPCCallerContext *sent)
{
    size_t text_size = strlen(sent->context) + 1;
    rpc_caller_context *caller = rpc_alloc(heap, sizeof *caller + text_size + sent->signature.len);
    uint8_t *room = (uint8_t *)(caller + 1);
    caller->text = memcpy(room, sent->context, text_size);
    if (sent->signature.len)
        caller->signature =
            (rpc_bytes){memcpy(room + text_size, sent->signature.data, sent->signature.len),
                        sent->signature.len};
    return caller;
}

static void read_call(server_connection *connection, const Ipc__RpcRequestHeader *header,
                      rpc_call_identity identity, rpc_bytes frame)
{
    call_target target = {0};
    const call_failure *failure = &target.failure;
    if (!rpc_engines[header->kind]->resolve(connection, frame, &target))
        return;
    if (failure->status == IPC__STATUS__FATAL) {
        refuse(connection, identity, failure->code, failure->class_name, failure->message);
        return;
    }
    rpc_incoming *call = new_call(connection, identity, target.request);
    call->method = target.method;
    if (header->caller_context && header->caller_context->context[0])
        call->caller = keep_caller(&connection->server->host->heap, header->caller_context);
    if (failure->class_name)
        rpc_server_set_failure(call, failure->code, failure->class_name, failure->message);
    if (call->answered)
        rpc_server_enqueue(call);
    else if (!connection->server->alignment || rpc_server_receive_state(call, header))
        rpc_server_reach(call, RPC_STAGE_RECEIVED);
}

static void read_frame(server_connection *connection, rpc_bytes frame)
{
    const Ipc__RpcRequestHeader *header =
        rpc_frame_take_message(loop_of(connection), &frame, &ipc__rpc_request_header__descriptor);
    if (!header) {
        refuse_bytes(connection, unknown_call, "Error decoding the request header");
        return;
    }
    rpc_call_identity call = {
        {header->client_id.data, header->client_id.len}, header->call_id, header->retry_count};
    if (!header->has_operation || header->operation != IPC__OPERATION__RPC_FINAL_PACKET ||
        !header->has_kind)
        refuse_header(connection, call,
                      "The request header needs an rpc kind, and RPC_FINAL_PACKET as its op");
    else if (call.call_id == RPC_CALL_ID_CONTEXT)
        read_context(connection, call, frame);
    else if (call.call_id == RPC_CALL_ID_SASL)
        read_sasl(connection, call, frame);
    else if (call.call_id == RPC_CALL_ID_PING)
        return;
    else if (call.call_id < 0)
        refuse_header(connection, call, "Unknown out of band call");
    else if (connection->state != EXPECT_CALLS)
        refuse_header(connection, call, "Connection context not established");
    else
        read_call(connection, header, call, frame);
}

/* False if it needs more bytes. */
static bool read_next(server_connection *connection, rpc_bytes *input)
{
    if (connection->state == EXPECT_PREAMBLE) {
        if (input->size < RPC_PREAMBLE_BYTES)
            return false;
        read_preamble(connection, input->bytes);
        *input = rpc_bytes_after(*input, RPC_PREAMBLE_BYTES);
        return true;
    }
    rpc_bytes frame;
    size_t max_bytes = connection->server->options.max_request_bytes;
    rpc_frame_status status = connection->login
                                  ? rpc_channel_take(&connection->login->channel,
                                                     connection->stream, input, max_bytes, &frame)
                                  : rpc_frame_take(input, max_bytes, &frame);
    if (status == RPC_FRAME_WHOLE) {
        read_frame(connection, frame);
    } else if (status == RPC_FRAME_BAD_LENGTH) {
        rpc_log(connection->server->host, RPC_LOG_WARN,
                "closing a connection: a frame is longer than %zu bytes%s", max_bytes,
                connection->login ? ", or cannot be unwrapped" : "");
        rpc_server_close_connection(connection);
    }
    return status != RPC_FRAME_PARTIAL;
}

/* One at a time: each woken connection wakes the next, unless it blocks the reader again. */
void rpc_server_wake_reader(server_reader *reader)
{
    server_connection *connection = TAILQ_FIRST(&reader->paused);
    if (!connection || reader->blocked_calls)
        return;
    TAILQ_REMOVE(&reader->paused, connection, paused_link);
    connection->paused = false;
    connection->drain_check = 0;
    rpc_stream_resume(connection->stream);
}

static void read_again(void *context)
{
    server_connection *connection = context;
    rpc_stream_resume(connection->stream);
}

static size_t on_data(void *context, rpc_bytes input)
{
    server_connection *connection = context;
    server_reader *reader = rpc_server_reader_of(connection);
    rpc_host *host = connection->server->host;
    size_t offered = input.size;
    connection->references++;
    while (input.size && connection->stream && !host->halted) {
        if (reader->blocked_calls) {
            rpc_stream_pause(connection->stream);
            connection->paused = true;
            TAILQ_INSERT_TAIL(&reader->paused, connection, paused_link);
            break;
        }
        if (rpc_stream_unsent(connection->stream) > MAX_UNSENT_BYTES) {
            rpc_stream_pause(connection->stream);
            rpc_timer_start(host, &connection->drain_check, DRAIN_CHECK_NS, read_again, connection);
            break;
        }
        connection->last_contact_ns = rpc_now_ns(host);
        if (!read_next(connection, &input))
            break;
        if (input.size)
            rpc_arena_reset(rpc_scratch(host));
    }
    rpc_server_unreference(connection);
    rpc_server_wake_reader(reader);
    return offered - input.size;
}

static void on_ended(void *connection, rpc_stream_end why)
{
    (void)why;
    rpc_server_close_connection(connection);
}

const rpc_stream_handler rpc_server_stream_handler = {.data = on_data, .ended = on_ended};
