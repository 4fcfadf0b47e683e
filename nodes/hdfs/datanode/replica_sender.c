/* Sends part of a replica, which may be cut or deleted between one batch and the next. */
#include "nodes/hdfs/datanode/datanode.h"

replica_sender replica_sender_for(datanode *dn, const replica *source, uint64_t offset,
                                  uint64_t size)
{
    uint64_t chunk_bytes = source->checksum.chunk_bytes;
    uint64_t end = (offset + size + chunk_bytes - 1) / chunk_bytes * chunk_bytes;
    return (replica_sender){.packets = {.checksum = source->checksum,
                                        .offset = offset - offset % chunk_bytes,
                                        .end = RPC_MIN(end, source->size_bytes)},
                            .datanode = dn,
                            .block_id = source->id};
}

static const uint8_t *read_bytes(void *context, uint64_t offset, size_t size)
{
    replica_sender *self = context;
    return replica_read(replica_find(datanode_store(self->datanode), self->block_id), offset, size,
                        &self->spare, &datanode_host(self->datanode)->heap);
}

bool replica_sender_continue(replica_sender *self, channel *to)
{
    const replica *source = replica_find(datanode_store(self->datanode), self->block_id);
    if (!source || source->size_bytes < self->packets.end)
        return false;
    sender_send_batch(&self->packets, to, read_bytes, self);
    self->is_done = self->packets.offset == self->packets.end;
    if (self->is_done) {
        sender_send_last(&self->packets, to);
        rpc_buffer_free(&self->spare);
    }
    return true;
}
