/* Cuts a range of a block into packets, a batch at a time, so that a slow peer holds back the
 * sender and costs no memory. Its owner sends the next batch when the channel has drained. */
#ifndef NODES_HDFS_TRANSFER_SENDER_H
#define NODES_HDFS_TRANSFER_SENDER_H

#include "nodes/hdfs/transfer/channel.h"

enum {
    PACKET_DATA_BYTES = 64 << 10
};

/* Lends `size` bytes of the block until its next call. */
typedef const uint8_t *packet_source(void *context, uint64_t offset, size_t size);

typedef struct packet_sender {
    chunk_checksum checksum;
    uint64_t offset, end; /* of what is left; `offset` starts a chunk */
    int64_t seqno;        /* of the next packet */
} packet_sender;

/* The data in a full packet: whole chunks, and at least one. */
size_t packet_data_size(chunk_checksum checksum);

void sender_send_batch(packet_sender *self, channel *to, packet_source *source, void *context);
/* The empty packet that ends a block. */
void sender_send_last(packet_sender *self, channel *to);

#endif
