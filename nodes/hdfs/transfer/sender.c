#include "nodes/hdfs/transfer/sender.h"

enum {
    BATCH_BYTES = 256 << 10
};

size_t packet_data_size(chunk_checksum checksum)
{
    return RPC_MAX(PACKET_DATA_BYTES / checksum.chunk_bytes, 1) * (size_t)checksum.chunk_bytes;
}

void sender_send_batch(packet_sender *self, channel *to, packet_source *source, void *context)
{
    uint64_t batch_end = RPC_MIN(self->end, self->offset + BATCH_BYTES);
    while (self->offset < batch_end) {
        size_t size = RPC_MIN(self->end - self->offset, packet_data_size(self->checksum));
        channel_send_packet(to, self->checksum,
                            &(packet){.offset = (int64_t)self->offset,
                                      .seqno = self->seqno++,
                                      .data = {source(context, self->offset, size), size}});
        self->offset += size;
    }
}

void sender_send_last(packet_sender *self, channel *to)
{
    channel_send_packet(
        to, self->checksum,
        &(packet){.offset = (int64_t)self->end, .seqno = self->seqno++, .is_last = true});
}
