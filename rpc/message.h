/* The one door to protobuf-c. */
#ifndef RPC_MESSAGE_H
#define RPC_MESSAGE_H

#include <protobuf-c/protobuf-c.h>

#include "rpc/arena.h"

/* Borrows from `field`. */
static inline rpc_bytes rpc_binary_bytes(ProtobufCBinaryData field)
{
    return (rpc_bytes){field.data, field.len};
}

/* A message with its defaults, in `arena`. */
RPC_ALLOCATES void *rpc_message_new(rpc_arena *arena, const ProtobufCMessageDescriptor *type);

/* Decodes into `arena`. NULL if the bytes are not a message of `type`, or a required field is
 * missing, a string holds a NUL, or it would take over 32 times its size. As in Java, an enum
 * number that `type` does not list counts as an absent field. `type` must not contain itself: that
 * is what bounds the nesting. */
void *rpc_message_decode(rpc_arena *arena, const ProtobufCMessageDescriptor *type,
                         rpc_bytes encoded);

/* A deep copy of a decoded message, which lives until it is released. NULL may be released. */
RPC_ALLOCATES void *rpc_message_keep(rpc_heap *heap, const void *message);
void rpc_message_release(void *kept);

/* Appends the encoded message. */
void rpc_message_append(rpc_buffer *buffer, rpc_heap *heap, const void *message);

/* Encodes the fields from the `first` up to the `end`, counted from 0 in order of number. Such
 * parts join into the whole. */
rpc_bytes rpc_message_encode_fields(rpc_arena *arena, void *message, unsigned first, unsigned end);

typedef struct rpc_spliced {
    ProtobufCMessage message;
    ProtobufCMessageUnknownField all;
} rpc_spliced;

/* Stands in, within a message that is only to be encoded, for a part that was encoded earlier and
 * begins with a field numbered below 16. It borrows both arguments. */
void *rpc_message_splice(rpc_spliced *holder, rpc_bytes encoded);

#endif
