/* Shared by the NameNode's parts: namenode.c (its life and roles), namenode_clients.c
 * (ClientProtocol) and namenode_datanodes.c (DatanodeProtocol). */
#ifndef NODES_HDFS_NAMENODE_H
#define NODES_HDFS_NAMENODE_H

#include "nodes/ha/ha_target.h"
#include "nodes/hdfs/edit_log.h"
#include "nodes/hdfs/namespace.h"
#include "nodes/liveness.h"
#include "rpc/retry_cache.h"

typedef enum safe_mode {
    SAFE_MODE_OFF,
    SAFE_MODE_STARTUP, /* until enough DataNodes have registered */
    SAFE_MODE_MANUAL,
} safe_mode;

typedef struct namenode {
    ha_target ha;
    node *self;
    rpc_server *server;
    /* Changes when a transition begins. Calls that come in during one wait for its lock. */
    bool serves_clients;
    safe_mode safe_mode;
    fs_namespace *tree;
    edit_log *log;
    rpc_retry_cache *retry_cache; /* NULL if it is turned off */
    liveness datanodes;
    uint64_t last_report_lease;
} namenode;

/* namenode_clients.c: runs a journalled write again. */
bool namenode_replay(void *context, const Journal__Edit *edit);

/* namenode_datanodes.c */
void namenode_watch_datanodes(namenode *nn);
void namenode_check_safe_mode(namenode *nn);

#endif
