/* One connection of the data transfer protocol, for DataNodes and clients alike. It carries:
 *   an op      the version in 2 bytes, a code in 1, and a message
 *   a message  its length as a varint, and its bytes
 *   a packet   a length in 4 bytes that counts itself, the checksums and the data; the header's
 *              length in 2; the header; the checksums; the data
 * Whatever a callback is given lasts until it returns, and any callback may close the channel. */
#ifndef NODES_HDFS_TRANSFER_CHANNEL_H
#define NODES_HDFS_TRANSFER_CHANNEL_H

#include "nodes/hdfs/transfer/checksum.h"
#include "rpc/exception.h"
#include "rpc/stream.h"

typedef struct channel channel;

typedef enum transfer_op {
    OP_WRITE_BLOCK = 80,
    OP_READ_BLOCK = 81,
    OP_BLOCK_CHECKSUM = 85,
    OP_TRANSFER_BLOCK = 86,
} transfer_op;

enum {
    HEARTBEAT_SEQNO = -1,
    UNKNOWN_SEQNO = -2, /* of an ack that only reports a failure */
};

typedef struct packet {
    int64_t offset, seqno;
    bool is_last;
    rpc_bytes sums, data;
    rpc_bytes whole; /* as it arrived */
} packet;

/* The connection ended, stayed silent for too long, or brought bad bytes. The channel says no
 * more, and must still be closed. */
typedef void channel_failed(void *context, const rpc_exception *error);
typedef void channel_got_op(void *context, transfer_op op, const void *request);
typedef void channel_got_message(void *context, const void *message);
typedef void channel_got_packet(void *context, const packet *received);

channel *channel_accept(rpc_host *host, rpc_stream *stream, channel_failed *failed, void *context);
/* Connects and sends an op. `request` is encoded at once. Send nothing more before an answer, or
 * before `drained`. */
channel *channel_open(rpc_host *host, const Hdfs__DatanodeID *to, transfer_op op,
                      const void *request, channel_failed *failed, void *context);
/* Gives it a new owner. */
void channel_take_over(channel *self, channel_failed *failed, void *context);
/* NULL is allowed. */
void channel_close(channel *self);

/* Each says what all further bytes are. While nothing is expected, they wait. */
void channel_expect_op(channel *self, channel_got_op *got);
void channel_expect_messages(channel *self, const ProtobufCMessageDescriptor *type,
                             channel_got_message *got);
void channel_expect_packets(channel *self, channel_got_packet *got);
void channel_expect_nothing(channel *self);
/* As that, but the stream's end waits too: a peer that has said all may close its half and listen.
 */
void channel_pause(channel *self);

/* From now on a clean end is no failure, and calls this instead: the peer may still be listening.
 * If it has gone altogether, only the timeout tells. NULL stops it. */
void channel_watch_half_close(channel *self, rpc_callback *half_closed);
/* Fails after this long, from now, in which nothing arrives and nothing drains. 0: never. */
void channel_set_timeout(channel *self, int64_t timeout_ns);

void channel_send_message(channel *self, const void *message);
/* Computes the checksums. */
void channel_send_packet(channel *self, chunk_checksum checksum, const packet *sent);
void channel_forward(channel *self, const packet *received);
/* As rpc_stream_watch_drain. */
void channel_watch_drain(channel *self, rpc_callback *drained);

#endif
