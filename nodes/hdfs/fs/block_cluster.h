/* What operations ask about DataNodes. The answers are not in the tree, so a write passes each one
 * through fs_decide or fs_decide_locations: its edit then carries them, and a replay gets the same.
 */
#ifndef NODES_HDFS_FS_BLOCK_CLUSTER_H
#define NODES_HDFS_FS_BLOCK_CLUSTER_H

#include "nodes/hdfs/fs/block.h"

typedef struct fs_placement {
    size_t count;
    uint64_t block_bytes;
    Hdfs__DatanodeInfo **excluded;
    size_t excluded_count;
} fs_placement;

/* Embed this in a struct of your own. What is added to a LocatedBlock lives in `arena`. */
struct fs_cluster {
    const char *pool_id;
    /* Those that are finalized, sound, and of the block's size and generation. */
    size_t (*count_replicas)(fs_cluster *self, const fs_block *block);
    /* Adds the DataNodes that have the block or, if it is not complete, are meant to. */
    void (*locate)(fs_cluster *self, const fs_block *block, rpc_arena *arena,
                   Hdfs__LocatedBlock *located);
    /* Adds as many DataNodes as it can of those wanted, and none that is there already. */
    void (*place)(fs_cluster *self, const fs_placement *wanted, rpc_arena *arena,
                  Hdfs__LocatedBlock *located);
    /* Has one of the block's DataNodes recover it. */
    void (*recover)(fs_cluster *self, const fs_block *block);
    int64_t recovery_timeout_ns; /* until then, a recovery is not begun again */
};

/* Gives `answer`, or in a replay what it was the first time. */
bool fs_decide(fs_call *call, bool answer);
Hdfs__LocatedBlock *fs_decide_locations(fs_call *call, Hdfs__LocatedBlock *answer);

/* Completes a committed block if a DataNode has finished it. Gives whether it is complete. */
bool fs_settle_block(fs_call *call, fs_block *block);
/* Makes the DataNodes of `pipeline` the block's targets. */
void fs_set_targets(fs_call *call, fs_block *block, const Hdfs__LocatedBlock *pipeline);

/* With no locations yet. */
Hdfs__LocatedBlock *fs_located_new(rpc_arena *arena, const char *pool_id, const fs_block *block,
                                   uint64_t offset);
Hdfs__LocatedBlock *fs_locate(fs_call *call, const fs_block *block, uint64_t offset);
/* Borrows its arguments. */
void fs_located_add(Hdfs__LocatedBlock *located, rpc_arena *arena, Hdfs__DatanodeInfo *datanode,
                    const char *storage_id);

#endif
