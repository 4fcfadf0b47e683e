/* A standby's requests that the active start a new segment of its log, after EditLogTailer. */
#ifndef NODES_HDFS_NAMENODE_LOG_ROLLER_H
#define NODES_HDFS_NAMENODE_LOG_ROLLER_H

#include "nodes/node.h"

typedef struct log_roller {
    node *self;
    rpc_client *client;
    rpc_proxy *proxy; /* to the NameNode that is being asked, or that last agreed; or NULL */
    uint32_t turn;    /* of that one, among the others */
    int64_t tries_left;
    int64_t rolled_ns;
    uint64_t asked_txid, rolled_txid; /* how far the standby had read at the time */
    bool has_rolled;
    rpc_timer deadline, retry;
    rpc_callback *done;
    void *context;
} log_roller;

/* Both are borrowed. */
void log_roller_start(log_roller *roller, node *self, rpc_client *client);
/* No callback follows. It can be run again, and counts its period from now. */
void log_roller_stop(log_roller *roller);
/* If a roll is due for a standby that has read up to `txid`, asks for one, and calls `done` later
 * whatever comes of it. Otherwise it returns false. */
bool log_roller_run(log_roller *roller, uint64_t txid, rpc_callback *done, void *context);

#endif
