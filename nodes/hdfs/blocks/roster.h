/* The DataNodes that a NameNode knows: where they are, and how full. After DatanodeManager. */
#ifndef NODES_HDFS_BLOCKS_ROSTER_H
#define NODES_HDFS_BLOCKS_ROSTER_H

#include "nodes/hdfs/fs/block_cluster.h"
#include "nodes/liveness.h"

typedef struct known_datanode known_datanode;

/* One of a DataNode's disks. */
typedef struct known_storage {
    struct known_storage *next;
    known_datanode *datanode;
    LIST_HEAD(, known_replica) replicas;
    char uuid[];
} known_storage;

struct known_datanode {
    worker worker;
    known_storage *storages;
    LIST_HEAD(, known_replica) useless; /* replicas that it may be told to delete */
    /* As in Hadoop, these two outlast its being declared dead. */
    rpc_buffer *recoveries;          /* ids of the blocks that it is to recover; or NULL */
    struct copy_order *copy_orders;  /* the copies that it is to make, in order */
    struct counted_holding *counted; /* or NULL */
    /* A run begins with the cluster up, so a DataNode is known by its node until it is heard. */
    const node *presumed;
    uint64_t capacity_bytes, used_bytes, remaining_bytes, pool_used_bytes, non_dfs_bytes;
    int64_t reported_ns; /* its last full report */
    uint32_t transfer_count, replica_count;
    uint32_t rack; /* from 1; 0 is the default rack */
    uint32_t ip;
    uint16_t transfer_port, info_port, ipc_port;
    /* Its first report only repeats what the run began with, so it need not wait its turn. */
    bool is_report_presumed;
};

typedef struct roster {
    liveness liveness;
    rpc_buffer all;    /* a known_datanode pointer for each, to draw from */
    rpc_buffer racks;  /* an rpc_buffer like that for each rack, from 1 */
    size_t rack_count; /* those that a DataNode has ever been on */
} roster;

void roster_start(roster *self, node *namenode, const liveness_rules *rules);
/* Only once no replica is left on its storages. */
void roster_stop(roster *self);

/* NULL if there is no such DataNode, not even a dead one. */
known_datanode *roster_find(const roster *self, const char *uuid);
/* These find it or make it. */
known_datanode *roster_enter(roster *self, const char *uuid, const char *host_name);
known_storage *roster_storage(roster *self, known_datanode *datanode, const char *uuid);

void roster_drop_recoveries(known_datanode *datanode);

/* Whether clients may be sent to it; and whether it is not stale either. */
bool roster_is_alive(const roster *self, const known_datanode *datanode);
bool roster_is_fresh(const roster *self, const known_datanode *datanode);

/* A known_datanode pointer for each one on the rack; for the default rack, for all. */
const rpc_buffer *roster_rack(const roster *self, uint32_t rack);
size_t roster_live_racks(const roster *self);
bool roster_is_among(const known_datanode *datanode, Hdfs__DatanodeInfo **others, size_t count);

Hdfs__DatanodeInfo *roster_describe(const roster *self, const known_datanode *datanode,
                                    rpc_arena *arena);
/* Adds it to the locations unless it is there. `storage` may be NULL, for any. */
void roster_add_location(const roster *self, const known_datanode *datanode,
                         const known_storage *storage, rpc_arena *arena,
                         Hdfs__LocatedBlock *located);

/* placement.c: adds to the locations, the first of which is the source if it is for a copy. */
void roster_place(const roster *self, const fs_placement *wanted, rpc_arena *arena,
                  Hdfs__LocatedBlock *located);

#endif
