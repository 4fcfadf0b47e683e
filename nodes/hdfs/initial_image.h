/* What HDFS holds at time 0: the layout's files and the paths that roles list, and which DataNodes
 * have their blocks. It is the same for every node, in every incarnation. */
#ifndef NODES_HDFS_INITIAL_IMAGE_H
#define NODES_HDFS_INITIAL_IMAGE_H

#include "nodes/node.h"

/* Visits every file and directory, with its owner, replication and block size filled in. Blocks are
 * numbered in this order. */
void initial_image_files(const node *self, node_path_visitor *visit, void *context);

#define INITIAL_STORAGE_UUID_BYTES (sizeof "DS-" - 1 + sizeof(rpc_uuid_text))

/* What a DataNode's disk was formatted with. */
typedef struct initial_identity {
    rpc_uuid_text uuid;
    char storage_uuid[INITIAL_STORAGE_UUID_BYTES];
} initial_identity;

initial_identity initial_image_identity(const node *datanode);

typedef struct initial_replica {
    uint64_t block_id;
    uint64_t generation_stamp;
    uint64_t size_bytes;
    const uint8_t *content; /* `size_bytes` of it, which last as long as the run; NULL for zeroes */
} initial_replica;

typedef void initial_replica_visitor(void *context, const initial_replica *replica);

/* Visits the finalized replicas that a DataNode holds at time 0, in the order of their ids. */
void initial_image_replicas(node *datanode, initial_replica_visitor *visit, void *context);

#endif
