/* The replicas on a DataNode's disk. Checksums are not stored: they are verified on the way in,
 * and computed again on the way out. */
#ifndef NODES_HDFS_DATANODE_REPLICA_H
#define NODES_HDFS_DATANODE_REPLICA_H

#include "nodes/hdfs/transfer/checksum.h"
#include "proto/datanode_ipc.pb-c.h"
#include "rpc/loop.h"

#define REPLICA_STATE(name) HDFS__REPLICA_STATE__##name

typedef struct replica {
    rpc_map_entry entry;
    uint64_t id, stamp;
    uint64_t size_bytes;
    uint64_t acked_bytes; /* while being written: what every node downstream has too */
    uint64_t recovery_id; /* 0 unless under recovery, which leaves `state` as it was */
    Hdfs__ReplicaState state;
    chunk_checksum checksum;
    struct datanode_job *writer; /* or NULL */
    rpc_buffer pages;            /* of rpc_buffer; bytes that no page holds are zeroes */
} replica;

typedef struct replica_store {
    rpc_heap *disk;
    rpc_loop *loop;
    rpc_map replicas;
    uint64_t used_bytes;
    uint64_t counted_copies; /* beyond its share; see counted.h */
} replica_store;

/* NULL if there is none. */
replica *replica_find(const replica_store *store, uint64_t id);
/* An empty one. The id must be new. */
replica *replica_create(replica_store *store, uint64_t id, uint64_t stamp, Hdfs__ReplicaState state,
                        chunk_checksum checksum);
void replica_delete(replica_store *store, replica *self);
/* Leaves what a process that starts finds on the disk. */
void replicas_reload(replica_store *store);

/* If `data.bytes` is NULL it adds zeroes, which take no memory. */
void replica_append(replica_store *store, replica *self, rpc_bytes data);
void replica_truncate(replica_store *store, replica *self, uint64_t size_bytes);
/* Gives the empty `self` the first `size_bytes` of `from`. */
void replica_copy(replica_store *store, replica *self, const replica *from, uint64_t size_bytes);
/* Lends bytes until the replica or `spare` changes. `spare` grows on `heap` if a copy is needed. */
const uint8_t *replica_read(const replica *self, uint64_t offset, size_t size, rpc_buffer *spare,
                            rpc_heap *heap);

/* How much a reader may see; -1 if nothing at all. */
int64_t replica_visible_bytes(const replica *self);

/* Its state as Hadoop's checks see it. */
static inline Hdfs__ReplicaState replica_state(const replica *self)
{
    return self->recovery_id ? REPLICA_STATE(RUR) : self->state;
}

#endif
