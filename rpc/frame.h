/* Hadoop RPC framing: a big-endian length, then parts that each have a varint length. */
#ifndef RPC_FRAME_H
#define RPC_FRAME_H

#include "rpc/loop.h"
#include "rpc/message.h"

#define RPC_MAGIC "hrpc"

enum {
    RPC_VERSION = 9,
    RPC_PREAMBLE_BYTES = 7, /* magic, version, service class, authentication */
    RPC_AUTH_NONE = 0,
    RPC_AUTH_SASL = 0xdf,
    RPC_LENGTH_BYTES = 4,
    RPC_CLIENT_ID_BYTES = 16,

    RPC_CALL_ID_UNKNOWN = -1,
    RPC_CALL_ID_CONTEXT = -3,
    RPC_CALL_ID_PING = -4,
    RPC_CALL_ID_SASL = -33,
    RPC_NO_RETRY_COUNT = -1,
};

/* Writing. One frame at a time is built, in the loop's buffer. */
void rpc_frame_begin(rpc_loop *loop);
void rpc_frame_add_message(rpc_loop *loop, const void *message);
/* For one that cannot take over 127 bytes, and so need not be measured first. */
void rpc_frame_add_short_message(rpc_loop *loop, const void *message);
/* `encoded` is a message without its length. */
void rpc_frame_add_encoded(rpc_loop *loop, rpc_bytes encoded);
/* The same, with no length before it unless `delimited`. */
void rpc_frame_add_bytes(rpc_loop *loop, rpc_bytes bytes, bool delimited);
/* The bytes are valid until the next frame begins. */
rpc_bytes rpc_frame_end(rpc_loop *loop);

/* Reading. */
typedef enum rpc_frame_status {
    RPC_FRAME_WHOLE,
    RPC_FRAME_PARTIAL,
    RPC_FRAME_BAD_LENGTH,
} rpc_frame_status;

/* Takes a whole frame's contents off the front of `input`. */
rpc_frame_status rpc_frame_take(rpc_bytes *input, size_t max_bytes, rpc_bytes *frame);
/* Takes one part off the front of `frame`. False if it is cut short. */
bool rpc_frame_take_part(rpc_bytes *frame, rpc_bytes *part);
/* Takes one part and decodes it into the loop's arena. NULL if either step fails. */
void *rpc_frame_take_message(rpc_loop *loop, rpc_bytes *frame,
                             const ProtobufCMessageDescriptor *type);

#endif
