#include "rpc/sasl_channel.h"

#include "rpc/transport.h"

/* What a token and its envelope may add to the largest frame. */
#define ENVELOPE_BYTES 1024

rpc_protection rpc_channel_establish(rpc_sasl_channel *channel)
{
    rpc_protection protection =
        channel->sasl ? rpc_sasl_protection(channel->sasl) : RPC_PROTECT_AUTHENTICATION;
    channel->wraps = protection != RPC_PROTECT_AUTHENTICATION;
    if (!channel->wraps)
        rpc_channel_finish(channel);
    return protection;
}

void rpc_channel_finish(rpc_sasl_channel *channel)
{
    rpc_sasl_destroy(channel->sasl);
    rpc_buffer_free(&channel->plain);
    *channel = (rpc_sasl_channel){.host = channel->host, .is_server = channel->is_server};
}

Ipc__RpcSasl rpc_sasl_message(Ipc__RpcSasl__State state, rpc_bytes token)
{
    Ipc__RpcSasl message = IPC__RPC_SASL__INIT;
    message.state = state;
    message.has_token = token.bytes != NULL;
    message.token = (ProtobufCBinaryData){token.size, (uint8_t *)token.bytes};
    return message;
}

static void add_request_header(rpc_loop *loop)
{
    Ipc__RpcRequestHeader header = IPC__RPC_REQUEST_HEADER__INIT;
    header.has_kind = header.has_operation = header.has_retry_count = true;
    header.kind = IPC__RPC_KIND__RPC_PROTOCOL_BUFFER;
    header.call_id = RPC_CALL_ID_SASL;
    header.client_id.data = (uint8_t *)"";
    rpc_frame_add_message(loop, &header);
}

static void add_response_header(rpc_loop *loop, bool is_wrap)
{
    Ipc__RpcResponseHeader header = IPC__RPC_RESPONSE_HEADER__INIT;
    header.has_server_version = header.has_client_id = header.has_retry_count = !is_wrap;
    header.call_id = (uint32_t)RPC_CALL_ID_SASL;
    header.server_version = RPC_VERSION;
    header.client_id.data = (uint8_t *)"";
    rpc_frame_add_message(loop, &header);
}

size_t rpc_channel_send(rpc_sasl_channel *channel, rpc_stream *stream, const Ipc__RpcSasl *message)
{
    rpc_loop *loop = channel->host->loop;
    if (channel->sasl)
        stream->concealed = true;
    rpc_frame_begin(loop);
    if (channel->is_server)
        add_response_header(loop, message->state == IPC__RPC_SASL__STATE__WRAP);
    else
        add_request_header(loop);
    rpc_frame_add_message(loop, message);
    rpc_bytes frame = rpc_frame_end(loop);
    rpc_stream_write(stream, frame);
    return frame.size;
}

static void reveal(rpc_stream *stream, rpc_revealed kind, rpc_bytes plain)
{
    const rpc_transport *transport = stream->host->transport;
    if (stream->concealed && transport->reveal && !stream->host->halted)
        transport->reveal(stream, kind, plain);
}

size_t rpc_channel_write(rpc_sasl_channel *channel, rpc_stream *stream, rpc_bytes plain)
{
    reveal(stream, channel->wraps ? RPC_WRAPPED_OUT : RPC_PLAIN_OUT, plain);
    if (!channel->wraps) {
        rpc_stream_write(stream, plain);
        return plain.size;
    }
    /* `plain` may be the loop's frame, which each message overwrites. */
    uint8_t *copy = rpc_copy(&channel->host->heap, plain.bytes, plain.size);
    plain.bytes = copy;
    size_t written = 0;
    while (plain.size) {
        rpc_bytes token;
        if (!rpc_sasl_wrap(channel->sasl, &plain, &token)) {
            rpc_stream_on_end(stream, RPC_END_RESET);
            break;
        }
        Ipc__RpcSasl message = rpc_sasl_message(IPC__RPC_SASL__STATE__WRAP, token);
        written += rpc_channel_send(channel, stream, &message);
    }
    rpc_free(copy);
    return written;
}

static bool take_sasl_header(rpc_sasl_channel *channel, rpc_bytes *frame)
{
    rpc_loop *loop = channel->host->loop;
    if (channel->is_server) {
        const Ipc__RpcRequestHeader *header =
            rpc_frame_take_message(loop, frame, &ipc__rpc_request_header__descriptor);
        return header && header->call_id == RPC_CALL_ID_SASL;
    }
    const Ipc__RpcResponseHeader *header =
        rpc_frame_take_message(loop, frame, &ipc__rpc_response_header__descriptor);
    return header && header->call_id == (uint32_t)RPC_CALL_ID_SASL;
}

static bool unwrap(rpc_sasl_channel *channel, rpc_stream *stream, rpc_bytes frame)
{
    if (!take_sasl_header(channel, &frame))
        return false;
    const Ipc__RpcSasl *message =
        rpc_frame_take_message(channel->host->loop, &frame, &ipc__rpc_sasl__descriptor);
    size_t held = channel->plain.size;
    if (!message || message->state != IPC__RPC_SASL__STATE__WRAP ||
        !rpc_sasl_unwrap(channel->sasl, rpc_binary_bytes(message->token), &channel->plain))
        return false;
    if (channel->plain.size > held)
        reveal(stream, RPC_WRAPPED_IN, rpc_bytes_after(rpc_buffer_bytes(&channel->plain), held));
    return true;
}

static rpc_frame_status peek_plain(const rpc_sasl_channel *channel, size_t max_bytes,
                                   rpc_bytes *frame)
{
    if (!channel->plain.size)
        return RPC_FRAME_PARTIAL;
    rpc_bytes unread = rpc_bytes_after(rpc_buffer_bytes(&channel->plain), channel->plain_used);
    return rpc_frame_take(&unread, max_bytes, frame);
}

static void drop_used(rpc_sasl_channel *channel)
{
    rpc_buffer *plain = &channel->plain;
    plain->size -= channel->plain_used;
    if (!plain->size)
        rpc_buffer_free(plain);
    else if (channel->plain_used)
        memmove(plain->bytes, plain->bytes + channel->plain_used, plain->size);
    channel->plain_used = 0;
    channel->has_unwrapped = false;
}

rpc_frame_status rpc_channel_take(rpc_sasl_channel *channel, rpc_stream *stream, rpc_bytes *input,
                                  size_t max_bytes, rpc_bytes *frame)
{
    if (!channel->wraps)
        return rpc_frame_take(input, max_bytes, frame);
    rpc_frame_status status = RPC_FRAME_PARTIAL;
    while (status == RPC_FRAME_PARTIAL) {
        rpc_bytes rest = *input, outer, next;
        status = rpc_frame_take(&rest, RPC_MIN(max_bytes, INT32_MAX) + ENVELOPE_BYTES, &outer);
        if (status != RPC_FRAME_WHOLE)
            return status;
        if (!channel->has_unwrapped && !unwrap(channel, stream, outer))
            return RPC_FRAME_BAD_LENGTH;
        channel->has_unwrapped = true;
        status = peek_plain(channel, max_bytes, frame);
        if (status == RPC_FRAME_WHOLE) {
            channel->plain_used += RPC_LENGTH_BYTES + frame->size;
            frame->bytes = memcpy(rpc_arena_alloc(rpc_scratch(channel->host), frame->size + 1),
                                  frame->bytes, frame->size);
        }
        if (peek_plain(channel, max_bytes, &next) == RPC_FRAME_PARTIAL) {
            drop_used(channel);
            *input = rest;
        }
    }
    return status;
}
