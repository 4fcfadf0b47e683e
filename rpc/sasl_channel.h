/* SASL messages on a stream. Under integrity or privacy the usual frames form a second stream,
 * which is cut anywhere into the tokens of WRAP messages. */
#ifndef RPC_SASL_CHANNEL_H
#define RPC_SASL_CHANNEL_H

#include "proto/ipc.pb-c.h"
#include "rpc/frame.h"
#include "rpc/message.h"
#include "rpc/sasl.h"
#include "rpc/stream.h"

/* It starts zeroed but for `host` and `is_server`. */
typedef struct rpc_sasl_channel {
    rpc_host *host;
    rpc_sasl *sasl; /* during the login, and afterwards only if it wraps */
    bool is_server;
    bool wraps;
    bool has_unwrapped; /* the WRAP message at the front of the input */
    rpc_buffer plain;
    size_t plain_used;
} rpc_sasl_channel;

/* Ends the login, and returns the protection that it agreed. */
rpc_protection rpc_channel_establish(rpc_sasl_channel *channel);
void rpc_channel_finish(rpc_sasl_channel *channel);

/* These return how many bytes they wrote. */
size_t rpc_channel_send(rpc_sasl_channel *channel, rpc_stream *stream, const Ipc__RpcSasl *message);
size_t rpc_channel_write(rpc_sasl_channel *channel, rpc_stream *stream, rpc_bytes plain);

/* As rpc_frame_take, with RPC_FRAME_BAD_LENGTH for whatever cannot be unwrapped. A WRAP message
 * stays in `input` until its last whole frame is taken, so a reader may pause between frames. */
rpc_frame_status rpc_channel_take(rpc_sasl_channel *channel, rpc_stream *stream, rpc_bytes *input,
                                  size_t max_bytes, rpc_bytes *frame);

#define RPC_EMPTY_TOKEN ((rpc_bytes){(const uint8_t *)"", 0})

/* A message with a token, unless its bytes are NULL. */
Ipc__RpcSasl rpc_sasl_message(Ipc__RpcSasl__State state, rpc_bytes token);

#endif
