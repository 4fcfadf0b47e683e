#include "rpc/frame.h"

#include <arpa/inet.h>
#include <assert.h>
#include <string.h>

enum {
    VARINT_MAX_BYTES = 5,
    SHORT_MAX_BYTES = 0x7f
};

void rpc_frame_begin(rpc_loop *loop)
{
    loop->frame.size = 0;
    rpc_buffer_extend(&loop->frame, &loop->heap, RPC_LENGTH_BYTES);
}

/* Writes a part's length and returns the room for its bytes. */
static uint8_t *add_part(rpc_loop *loop, size_t size)
{
    uint8_t *next = rpc_buffer_extend(&loop->frame, &loop->heap, VARINT_MAX_BYTES + size);
    size_t rest = size;
    for (; rest >= 0x80; rest >>= 7)
        *next++ = (uint8_t)(rest | 0x80);
    *next++ = (uint8_t)rest;
    loop->frame.size = (size_t)(next - loop->frame.bytes) + size;
    return next;
}

void rpc_frame_add_message(rpc_loop *loop, const void *message)
{
    protobuf_c_message_pack(message, add_part(loop, protobuf_c_message_get_packed_size(message)));
}

void rpc_frame_add_short_message(rpc_loop *loop, const void *message)
{
    uint8_t *part = rpc_buffer_extend(&loop->frame, &loop->heap, 1 + SHORT_MAX_BYTES);
    size_t size = protobuf_c_message_pack(message, part + 1);
    assert(size <= SHORT_MAX_BYTES);
    *part = (uint8_t)size;
    loop->frame.size -= SHORT_MAX_BYTES - size;
}

void rpc_frame_add_encoded(rpc_loop *loop, rpc_bytes encoded)
{
    uint8_t *room = add_part(loop, encoded.size);
    if (encoded.size)
        memcpy(room, encoded.bytes, encoded.size);
}

void rpc_frame_add_bytes(rpc_loop *loop, rpc_bytes bytes, bool delimited)
{
    if (delimited)
        rpc_frame_add_encoded(loop, bytes);
    else if (bytes.size)
        rpc_buffer_append(&loop->frame, &loop->heap, bytes.bytes, bytes.size);
}

rpc_bytes rpc_frame_end(rpc_loop *loop)
{
    uint32_t length = htonl((uint32_t)(loop->frame.size - RPC_LENGTH_BYTES));
    memcpy(loop->frame.bytes, &length, sizeof length);
    return rpc_buffer_bytes(&loop->frame);
}

rpc_frame_status rpc_frame_take(rpc_bytes *input, size_t max_bytes, rpc_bytes *frame)
{
    uint32_t length;
    if (input->size < sizeof length)
        return RPC_FRAME_PARTIAL;
    memcpy(&length, input->bytes, sizeof length);
    length = ntohl(length);
    if (length > INT32_MAX || length > max_bytes)
        return RPC_FRAME_BAD_LENGTH;
    if (input->size - sizeof length < length)
        return RPC_FRAME_PARTIAL;
    *frame = (rpc_bytes){input->bytes + sizeof length, length};
    *input = rpc_bytes_after(*input, sizeof length + length);
    return RPC_FRAME_WHOLE;
}

bool rpc_frame_take_part(rpc_bytes *frame, rpc_bytes *part)
{
    uint64_t size = 0;
    for (size_t i = 0; i < RPC_MIN(frame->size, VARINT_MAX_BYTES); i++) {
        size |= (uint64_t)(frame->bytes[i] & 0x7f) << (7 * i);
        if (frame->bytes[i] & 0x80)
            continue;
        if (size > frame->size - i - 1)
            return false;
        *part = (rpc_bytes){frame->bytes + i + 1, size};
        *frame = rpc_bytes_after(*frame, i + 1 + size);
        return true;
    }
    return false;
}

void *rpc_frame_take_message(rpc_loop *loop, rpc_bytes *frame,
                             const ProtobufCMessageDescriptor *type)
{
    rpc_bytes part;
    return rpc_frame_take_part(frame, &part) ? rpc_message_decode(&loop->arena, type, part) : NULL;
}
