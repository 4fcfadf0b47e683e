/* A replica as a NameNode knows it. block_map.c keeps these; others only read them. */
#ifndef NODES_HDFS_BLOCKS_KNOWN_REPLICA_H
#define NODES_HDFS_BLOCKS_KNOWN_REPLICA_H

#include "nodes/hdfs/blocks/block_map.h"

typedef struct known_replica {
    struct replica_set *set;
    known_storage *storage;
    LIST_ENTRY(known_replica) of_block, on_storage, among_useless;
    uint64_t generation_stamp;
    uint64_t size_bytes;
    int64_t deletion_deadline_ns; /* 0 until its deletion is ordered */
    bool is_finalized;
    bool is_corrupt;
    bool is_condemned; /* to be deleted, as long as the block can do without it */
    bool is_listed_useless;
    bool is_unconfirmed; /* while a full report is read */
} known_replica;

typedef struct replica_set {
    rpc_map_entry entry;
    uint64_t block_id;
    LIST_HEAD(, known_replica) replicas;
} replica_set;

/* NULL if the block has none. */
known_replica *block_map_first_replica(const block_map *self, uint64_t block_id);
/* NULL if that DataNode has none. */
known_replica *block_map_find(const block_map *self, const known_datanode *datanode,
                              uint64_t block_id);
/* Whether it counts towards the block's replication. */
bool block_map_is_live(const block_map *self, const known_replica *replica, const fs_block *block);
void block_map_condemn(known_replica *replica);

#define EACH_REPLICA(replica, self, block_id)                                                      \
    for (known_replica * (replica) = block_map_first_replica(self, block_id); (replica);           \
         (replica) = LIST_NEXT(replica, of_block))

#endif
