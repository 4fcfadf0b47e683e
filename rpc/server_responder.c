/* A call's answer, from the handler to the wire, and the stages where a fault can step in. */
#include <assert.h>

#include "rpc/frame.h"
#include "rpc/server_login.h"

static rpc_host *host_of(const rpc_incoming *call)
{
    return call->connection->server->host;
}

void rpc_server_write(server_connection *connection, rpc_bytes bytes)
{
    if (connection->login) {
        connection->written_bytes +=
            rpc_channel_write(&connection->login->channel, connection->stream, bytes);
        return;
    }
    connection->written_bytes += bytes.size;
    rpc_stream_write(connection->stream, bytes);
}

static void respond(server_connection *connection, const rpc_call_identity *identity,
                    const call_failure *failure, rpc_bytes result, bool delimited)
{
    if (!connection->stream)
        return;
    Ipc__RpcResponseHeader header = IPC__RPC_RESPONSE_HEADER__INIT;
    header.has_server_version = header.has_client_id = header.has_retry_count = true;
    header.call_id = (uint32_t)identity->call_id;
    header.server_version = RPC_VERSION;
    header.client_id = (ProtobufCBinaryData){
        identity->client_id.size,
        identity->client_id.size ? (uint8_t *)identity->client_id.bytes : (uint8_t *)""};
    header.retry_count = identity->retry_count;
    rpc_alignment *alignment = connection->server->alignment;
    if (alignment) {
        header.has_state_id = true;
        header.state_id = alignment->state_id(alignment);
    }
    if (failure) {
        header.status = failure->status;
        header.exception_class = (char *)failure->class_name;
        header.error_message = (char *)failure->message;
        header.has_error_code = true;
        header.error_code = failure->code;
    }
    rpc_loop *loop = connection->server->host->loop;
    rpc_frame_begin(loop);
    if (failure || header.client_id.len > RPC_CLIENT_ID_BYTES)
        rpc_frame_add_message(loop, &header);
    else
        rpc_frame_add_short_message(loop, &header);
    if (!failure)
        rpc_frame_add_bytes(loop, result, delimited);
    rpc_server_write(connection, rpc_frame_end(loop));
    if (header.status == IPC__STATUS__FATAL)
        rpc_server_close_connection(connection);
}

void rpc_server_respond(server_connection *connection, const rpc_call_identity *identity,
                        const call_failure *failure, rpc_bytes result)
{
    respond(connection, identity, failure, result, true);
}

static void send_answer(rpc_incoming *call)
{
    rpc_server_record(call, RPC_CALL_ANSWERED);
    rpc_recorder *recorder = host_of(call)->loop->recorder;
    if (recorder && recorder->call_answered && call->connection->stream &&
        !call->failure.class_name)
        recorder->call_answered(recorder, host_of(call),
                                &(rpc_answer){call->method->stub->protocol,
                                              call->method->stub->method, &call->identity,
                                              call->request, rpc_buffer_bytes(&call->result)});
    const call_failure *failure = call->failure.class_name ? &call->failure : NULL;
    respond(call->connection, &call->identity, failure, rpc_buffer_bytes(&call->result),
            !failure && call->method->stub->engine->delimits);
}

static bool is_intercepted(rpc_incoming *call, rpc_stage stage)
{
    rpc_host *host = host_of(call);
    rpc_interceptor *interceptor = host->loop->interceptor;
    bool offered =
        stage == RPC_STAGE_RECEIVED ||
        (call->interceptor_note && (stage == RPC_STAGE_REPLIED || !call->failure.class_name));
    call->stage = stage;
    return interceptor && offered &&
           interceptor->intercept(interceptor, host, call, stage, &call->interceptor_note);
}

void rpc_server_reach(rpc_incoming *call, rpc_stage stage)
{
    if (is_intercepted(call, stage))
        return;
    if (stage == RPC_STAGE_RECEIVED) {
        rpc_server_enqueue(call);
        return;
    }
    if (stage == RPC_STAGE_COMMITTED) {
        send_answer(call);
        if (is_intercepted(call, RPC_STAGE_REPLIED))
            return;
    }
    rpc_server_free_call(call);
}

void rpc_server_settle(rpc_incoming *call)
{
    if (!call->answered || call->holds || call->in_handler)
        return;
    if (call->has_handler)
        rpc_server_release_handler(call);
    if (call->cache_entry)
        rpc_retry_cache_complete(call);
    rpc_server_reach(call, RPC_STAGE_COMMITTED);
}

void rpc_reply(rpc_incoming *call, const void *response)
{
    assert(!call->answered);
    const rpc_stub *stub = call->method->stub;
    size_t size = stub->engine->pack_response(stub, response, NULL);
    if (size == RPC_UNENCODABLE)
        rpc_server_set_failure(call, IPC__ERROR_CODE__ERROR_SERIALIZING_RESPONSE, RPC_IO_EXCEPTION,
                               "The response cannot be written as its declared type");
    else
        stub->engine->pack_response(stub, response,
                                    rpc_buffer_extend(&call->result, &host_of(call)->heap, size));
    call->answered = true;
    rpc_server_settle(call);
}

void rpc_reply_empty(rpc_incoming *call)
{
    const rpc_stub *stub = call->method->stub;
    rpc_reply(call, stub->engine->empty_response(rpc_scratch(host_of(call)), stub));
}

void rpc_server_set_failure(rpc_incoming *call, Ipc__ErrorCode code, const char *class_name,
                            const char *message)
{
    assert(!call->answered);
    rpc_heap *heap = &host_of(call)->heap;
    call->failure = (call_failure){IPC__STATUS__ERROR, code, rpc_copy_text(heap, class_name),
                                   rpc_copy_text(heap, message)};
    call->answered = true;
}

void rpc_throw(rpc_incoming *call, const char *class_name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = rpc_arena_vformat(rpc_scratch(host_of(call)), format, arguments);
    va_end(arguments);
    rpc_server_set_failure(call, IPC__ERROR_CODE__ERROR_APPLICATION, class_name, message);
    rpc_server_settle(call);
}

void rpc_incoming_hold(rpc_incoming *call)
{
    call->holds++;
}

void rpc_incoming_release(rpc_incoming *call)
{
    assert(call->holds > 0);
    call->holds--;
    rpc_server_settle(call);
}

bool rpc_incoming_commit_is_watched(const rpc_incoming *call)
{
    const rpc_interceptor *interceptor = host_of(call)->loop->interceptor;
    return call->interceptor_note &&
           interceptor->awaits(call->interceptor_note, RPC_STAGE_COMMITTED);
}

static void offer_again(void *context)
{
    rpc_incoming *call = context;
    rpc_server_reach(call, call->stage);
}

void rpc_incoming_continue(rpc_incoming *call, int64_t delay_ns)
{
    rpc_timer_start(host_of(call), &call->timer, delay_ns, offer_again, call);
}

void rpc_incoming_forget(rpc_incoming *call)
{
    rpc_server_record(call, RPC_CALL_FORGOTTEN);
    call->connection->has_forgotten_call = true;
    rpc_server_free_call(call);
}

void rpc_incoming_disconnect(rpc_incoming *call)
{
    rpc_server_close_connection(call->connection);
    rpc_server_free_call(call);
}
