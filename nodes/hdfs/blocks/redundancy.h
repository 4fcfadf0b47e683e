/* Keeps each complete block at its replication: copies those that have too few replicas, and
 * condemns the excess. After BlockManager's RedundancyMonitor, LowRedundancyBlocks and
 * PendingReconstructionBlocks. It keeps nothing for a block that is as it should be. */
#ifndef NODES_HDFS_BLOCKS_REDUNDANCY_H
#define NODES_HDFS_BLOCKS_REDUNDANCY_H

#include "nodes/hdfs/blocks/block_map.h"
#include "proto/datanode.pb-c.h"

typedef enum repair_queue {
    REPAIR_LAST_COPY,
    REPAIR_LOW,
    REPAIR_PENDING, /* enough copies are on their way; in the order that they time out */
    REPAIR_EXCESS,
    REPAIR_POSTPONED, /* excess, but a holder has not reported since this NameNode took over */
    REPAIR_QUEUE_COUNT
} repair_queue;

typedef struct redundancy {
    block_map *blocks;
    rpc_map repairs; /* by block id */
    TAILQ_HEAD(, repair) queues[REPAIR_QUEUE_COUNT];
    size_t lengths[REPAIR_QUEUE_COUNT];
    bool has_new_report; /* set by the owner when a full report has come */
} redundancy;

void redundancy_start(redundancy *self, block_map *blocks);
void redundancy_stop(redundancy *self);
/* For a NameNode that stands by: drops the copies, deletions and recoveries it decided on. */
void redundancy_forget_decisions(redundancy *self);

/* One round, which looks at up to `limit` blocks that need copies. Returns how many. */
size_t redundancy_run(redundancy *self, size_t limit);
/* Up to `limit` of the copies that `source` is to make, or NULL. */
Hdfs__BlockCommand *redundancy_take_copies(redundancy *self, known_datanode *source, size_t limit,
                                           rpc_arena *arena);

#endif
