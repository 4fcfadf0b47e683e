/* Turns a connection's bytes into replies, and gives each to its call. */
#include "rpc/client_internal.h"

static rpc_outgoing *find_call(connection *self, uint32_t call_id)
{
    rpc_outgoing *call = TAILQ_FIRST(&self->calls);
    if (!call || (uint32_t)call->call_id == call_id)
        return call;
    rpc_map *index = &self->client->calls_by_id;
    rpc_heap *heap = &rpc_connection_host(self)->heap;
    for (call = TAILQ_LAST(&self->calls, outgoing_list); call && !call->indexed;
         call = TAILQ_PREV(call, outgoing_list, link)) {
        indexed_call *added = call->indexed = RPC_NEW(heap, indexed_call);
        added->key = (call_key){self, (uint32_t)call->call_id};
        added->call = call;
        rpc_map_add(index, heap, added, &added->key, sizeof added->key);
    }
    const indexed_call *found = rpc_map_find(index, &(call_key){self, call_id}, sizeof(call_key));
    return found ? found->call : NULL;
}

static bool is_for_us(const connection *self, const Ipc__RpcResponseHeader *header)
{
    const ProtobufCBinaryData *id = &header->client_id;
    return id->len == 0 ||
           (id->len == RPC_CLIENT_ID_BYTES && memcmp(id->data, self->client->id, id->len) == 0);
}

static rpc_exception remote_error(const Ipc__RpcResponseHeader *header)
{
    return (rpc_exception){
        .class_name =
            header->exception_class ? header->exception_class : "ServerDidNotSetExceptionClassName",
        .message = header->error_message ? header->error_message : "ServerDidNotSetErrorMsg",
        .remote = true,
    };
}

/* False if it closed the connection. */
static bool read_reply(connection *self, rpc_bytes frame)
{
    rpc_loop *loop = rpc_connection_host(self)->loop;
    const Ipc__RpcResponseHeader *header =
        rpc_frame_take_message(loop, &frame, &ipc__rpc_response_header__descriptor);
    if (!header || !is_for_us(self, header)) {
        rpc_connection_fail(self, RPC_IO_EXCEPTION, "bad response header, or another client's id");
        return false;
    }
    bool succeeded = header->status == IPC__STATUS__SUCCESS;
    if (!succeeded && frame.size) {
        rpc_connection_fail(self, RPC_HADOOP "ipc.RpcClientException",
                            "bytes after an error response");
        return false;
    }
    rpc_exception error = remote_error(header);
    if (header->status == IPC__STATUS__FATAL) {
        loop->replies++;
        rpc_connection_close(self, &error);
        return false;
    }
    rpc_outgoing *call = find_call(self, header->call_id);
    if (!call) {
        rpc_connection_fail(self, RPC_IO_EXCEPTION, "a response to an unknown call id");
        return false;
    }
    loop->replies++;
    if (succeeded && call->state_id)
        *call->state_id = RPC_MAX(*call->state_id, header->state_id);
    /* Hadoop hands the rest of the frame to the caller, which ignores what follows the result. */
    const rpc_engine *engine = call->stub->engine;
    rpc_bytes result = frame;
    bool has_result = succeeded && (!engine->delimits || rpc_frame_take_part(&frame, &result));
    const void *response =
        has_result ? engine->unpack_response(&loop->arena, call->stub, result) : NULL;
    if (succeeded && !response)
        error =
            rpc_connection_error(self, engine->unpack_exception, "the response cannot be decoded");
    rpc_connection_answer(self, call, response, response ? NULL : &error);
    return true;
}

/* False if it closed the connection. */
static bool read_login(connection *self, rpc_bytes frame)
{
    rpc_exception error;
    rpc_sasl_status status =
        rpc_client_login_read(rpc_connection_login(self), self->stream, frame, &error);
    if (status == RPC_SASL_CONTINUES) {
        rpc_connection_restart_silence(self);
    } else if (status == RPC_SASL_COMPLETE) {
        rpc_connection_open(self);
    } else if (error.remote) {
        rpc_connection_close(self, &error);
    } else {
        rpc_connection_fail(self, error.class_name, error.message);
    }
    return status != RPC_SASL_FAILED;
}

static rpc_frame_status take_frame(connection *self, rpc_bytes *input, rpc_bytes *frame)
{
    size_t max_bytes =
        self->key.options->max_response_bytes ? self->key.options->max_response_bytes : SIZE_MAX;
    client_login *login = rpc_connection_login(self);
    return login ? rpc_channel_take(&login->channel, self->stream, input, max_bytes, frame)
                 : rpc_frame_take(input, max_bytes, frame);
}

static bool has_partial_reply(const connection *self, rpc_bytes input)
{
    const client_login *login = rpc_connection_login(self);
    return input.size || (login && login->channel.plain.size);
}

size_t rpc_connection_read(void *context, rpc_bytes input)
{
    connection *self = context;
    rpc_host *host = rpc_connection_host(self);
    size_t offered = input.size;
    rpc_bytes frame;
    rpc_frame_status status;
    while ((status = take_frame(self, &input, &frame)) == RPC_FRAME_WHOLE && frame.size) {
        if (!(self->state == LOGGING_IN ? read_login : read_reply)(self, frame) || host->halted)
            return offered;
        if (input.size)
            rpc_arena_reset(rpc_scratch(host));
    }
    if (status != RPC_FRAME_PARTIAL)
        rpc_connection_fail(
            self, RPC_HADOOP "ipc.RpcException",
            "the response's length is not positive or is too large, or it fails SASL's check");
    else if (has_partial_reply(self, input) && !TAILQ_EMPTY(&self->calls))
        rpc_connection_restart_silence(self);
    return offered - input.size;
}
