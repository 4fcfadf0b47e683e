/* The two encodings of a full block report, after BlockListAsLongs; see proto/datanode.proto. */
#ifndef NODES_HDFS_BLOCK_LIST_H
#define NODES_HDFS_BLOCK_LIST_H

#include "nodes/hdfs/block_map.h"
#include "proto/datanode.pb-c.h"

/* The replicas live in `arena`. NULL if the list is malformed. */
reported_replica *block_list_decode(const Hdfs__StorageBlockReport *report, rpc_arena *arena,
                                    size_t *count);

#endif
