/* Lists of blocks on the wire: commands, and the two encodings of a full block report, after
 * BlockListAsLongs; see proto/datanode.proto. */
#ifndef NODES_HDFS_BLOCKS_BLOCK_LIST_H
#define NODES_HDFS_BLOCKS_BLOCK_LIST_H

#include "nodes/hdfs/blocks/block_map.h"
#include "proto/datanode.pb-c.h"

/* The replicas live in `arena`. NULL if the list is malformed. */
reported_replica *block_list_decode(const Hdfs__StorageBlockReport *report, rpc_arena *arena,
                                    size_t *count);

Hdfs__Block *block_message(rpc_arena *arena, uint64_t id, uint64_t stamp, uint64_t size_bytes);
/* With no blocks yet, and room for `room` of them. */
Hdfs__BlockCommand *block_command(rpc_arena *arena, Hdfs__BlockCommand__Action action,
                                  const block_map *blocks, size_t room);

#endif
