/* The blocks of a scenario's `data`, which exist only as counts. Every DataNode holds an equal
 * share of their replicas, and whatever copies it has made since. From which shares it has been
 * told of, a NameNode works out how many blocks the default placement would leave short. */
#ifndef NODES_HDFS_BLOCKS_COUNTED_H
#define NODES_HDFS_BLOCKS_COUNTED_H

#include "nodes/hdfs/blocks/block_map.h"

/* On the wire one block of this id stands for them, and its size is a count: in a full report, of
 * the replicas on that storage, with the DataNode's copies as its generation stamp; in an
 * incremental report, of those copies; in a command, of the copies to make or delete. */
enum {
    COUNTED_BLOCK_ID = 1,
    COUNTED_REPORT_BYTES = 14 /* what a replica's four varints take in a real report */
};

/* The replicas that each DataNode holds at time 0. */
uint64_t counted_share(const node_layout *layout);

typedef struct counted_holding {
    uint64_t copies;
    size_t storages_read; /* of the report that is being read */
    bool is_known;        /* it has reported, and has not died since */
} counted_holding;

typedef struct counted_blocks counted_blocks;

/* NULL if the layout has none. No DataNode is known yet. */
counted_blocks *counted_create(block_map *blocks);
/* NULL is allowed. */
void counted_destroy(counted_blocks *self);

counted_holding *counted_holding_of(counted_blocks *self, known_datanode *datanode);
/* It has its share, and that many copies. */
void counted_note(counted_blocks *self, known_datanode *datanode, uint64_t copies);
/* `self` may be NULL in these two. */
void counted_forget(counted_blocks *self, known_datanode *datanode);
uint64_t counted_replicas_on(const counted_blocks *self, const known_datanode *datanode);
void counted_add_to_census(const counted_blocks *self, block_census *census);

/* Decides how many to copy, at most `limit`, or to delete until the next round. */
void counted_plan_round(counted_blocks *self, uint64_t limit);
uint64_t counted_planned_deletions(const counted_blocks *self);
/* These give a DataNode its part of that. */
uint64_t counted_take_copies(counted_blocks *self, const known_datanode *datanode, uint64_t limit);
uint64_t counted_take_deletions(counted_blocks *self, const known_datanode *datanode,
                                uint64_t limit);

#endif
