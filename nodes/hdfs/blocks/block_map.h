/* Where replicas are, after BlockManager. It holds what DataNodes have said, whether or not the
 * tree knows the block yet, and judges each replica against the tree only when asked. So a standby
 * needs no queue of reports that came before their edits. */
#ifndef NODES_HDFS_BLOCKS_BLOCK_MAP_H
#define NODES_HDFS_BLOCKS_BLOCK_MAP_H

#include "nodes/hdfs/blocks/roster.h"

typedef struct reported_replica {
    uint64_t block_id;
    uint64_t generation_stamp;
    uint64_t size_bytes;
    bool is_finalized;
} reported_replica;

typedef struct block_map {
    fs_cluster cluster; /* the tree's view of it; the owner sets `pool_id` */
    roster *datanodes;
    fs_contents *contents;
    rpc_map blocks;
    struct counted_blocks *counted; /* NULL without `data` */
    uint64_t change_count;
    /* Optional. Told of a block whose replicas, or need of them, may have changed. */
    void (*on_changed)(void *context, uint64_t block_id);
    void *context;
} block_map;

void block_map_start(block_map *self, roster *datanodes);
void block_map_stop(block_map *self);
/* Judges replicas by these contents from now on. NULL lets go of the last ones. */
void block_map_follow(block_map *self, fs_contents *contents);
/* Pardons the condemned replicas, and judges all afresh. */
void block_map_review_all(block_map *self);

void block_map_add(block_map *self, known_storage *storage, const reported_replica *reported);
void block_map_remove(block_map *self, const known_datanode *datanode, uint64_t block_id);
/* A full report: the storage has these and no others. */
void block_map_replace(block_map *self, known_storage *storage, const reported_replica *reported,
                       size_t count);
void block_map_mark_corrupt(block_map *self, const known_datanode *datanode,
                            const Hdfs__ExtendedBlock *block);
/* Gives up to `limit` replicas that are of a deleted block, were left behind by a later generation,
 * or are condemned. An order can be lost, so one whose deletion is not reported is given again
 * after a while. Returns how many. */
size_t block_map_take_useless(block_map *self, known_datanode *datanode, reported_replica *taken,
                              size_t limit);

/* How many replicas wait for that order, on DataNodes that are alive. */
uint64_t block_map_count_useless(const block_map *self);

/* Counts of complete blocks. It takes time in proportion to them. */
typedef struct block_census {
    uint64_t total, missing, missing_with_one_copy, corrupt, under_replicated;
} block_census;

block_census block_map_census(block_map *self);

#endif
