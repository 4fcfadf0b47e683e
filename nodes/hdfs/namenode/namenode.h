/* Shared by the NameNode's parts. namenode.c has its life and roles. */
#ifndef NODES_HDFS_NAMENODE_NAMENODE_H
#define NODES_HDFS_NAMENODE_NAMENODE_H

#include "nodes/ha/ha_target.h"
#include "nodes/hdfs/blocks/block_map.h"
#include "nodes/hdfs/blocks/redundancy.h"
#include "nodes/hdfs/blocks/report_leases.h"
#include "nodes/hdfs/namenode/edit_log.h"
#include "nodes/hdfs/namenode/security.h"
#include "nodes/hdfs/namespace.h"
#include "proto/datanode.pb-c.h"
#include "rpc/alignment.h"
#include "rpc/retry_cache.h"

typedef enum safe_mode {
    SAFE_MODE_OFF,
    SAFE_MODE_STARTUP, /* until enough DataNodes and blocks have been reported */
    SAFE_MODE_MANUAL,
} safe_mode;

typedef struct startup_watch {
    rpc_timer timer;
    int64_t leave_ns; /* RPC_NEVER until the thresholds are first met */
    block_census census;
    uint64_t counted_version; /* the census is taken again only if something has changed */
} startup_watch;

typedef struct namenode {
    ha_target ha;
    node *self;
    rpc_server *servers[NAMENODE_PORT_COUNT]; /* NULL for a port that it lacks */
    /* Changes when a transition begins. Calls that come in during one wait for its lock. */
    bool serves_clients;
    safe_mode safe_mode;
    fs_namespace *tree;
    edit_log *log;
    rpc_alignment alignment;
    rpc_retry_cache *retry_cache; /* NULL if it is turned off */
    roster datanodes;
    block_map blocks;
    startup_watch startup;
    rpc_timer lease_timer;
    delegation_tokens tokens;
    refresh_registry refreshers;
    span_receivers receivers;
    uint32_t namespace_id;
    rpc_uuid_text cluster_uuid;
    char pool_id[sizeof "BP-4294967295-127.0.0.1-18446744073709551615"];
    report_leases report_leases;
    redundancy redundancy;
    rpc_timer redundancy_timer;
    bool has_ended_presumptions;
    /* The full report that has the lock. */
    struct {
        rpc_incoming *call;
        rpc_work work;
        rpc_timer timer;
    } reading;
} namenode;

/* edits.c. The handlers run the fs_operation that is their method's `operation`. */
rpc_handler namenode_serve_read, namenode_serve_write;
bool namenode_is_out_of_safe_mode_or_throw(const namenode *nn, rpc_incoming *call);
/* What an operation needs to run for `user` just now. */
fs_call namenode_new_call(namenode *nn, const char *user);
/* Answers with the response, or else with the operation's exception. */
void namenode_finish_read(namenode *nn, rpc_incoming *call, const fs_call *operation,
                          const void *response);
void namenode_expire_lease(namenode *nn, uint64_t inode_id);
/* Runs a journalled write again. */
bool namenode_replay(void *context, const Journal__Edit *edit);

/* ports.c */
uint16_t namenode_choose_port(const conf *settings, const char *node_name, size_t port_index);
void namenode_create_servers(namenode *nn);
/* On the client port and the service port. */
void namenode_serve(namenode *nn, const rpc_protocol *protocol, void *context);
void namenode_listen(namenode *nn);
void namenode_destroy_servers(namenode *nn);

/* roles.c */
bool namenode_is_active_or_throw(const namenode *nn, rpc_incoming *call);
/* Active, and out of safe mode. */
bool namenode_may_write_or_throw(const namenode *nn, rpc_incoming *call);
bool namenode_may_read_or_throw(const namenode *nn, rpc_incoming *call);
/* An observer may know of a block before it knows where that is, and then leaves it to the active.
 */
bool namenode_may_answer_or_throw(const namenode *nn, rpc_incoming *call, const void *response);
bool namenode_lacks_locations(const Hdfs__LocatedBlocks *located); /* NULL is allowed */
bool namenode_starts_observing(const node *self);
/* Turns on state ids, if the settings say so. */
void namenode_align(namenode *nn);
rpc_callback namenode_state_advanced;
/* For its ha_target_ops. */
const char *namenode_why_not_ready(ha_target *target);
const char *namenode_why_unhealthy(ha_target *target);
bool namenode_authorize_ha(ha_target *target, rpc_incoming *call);

/* audit.c */
void namenode_log_caller_context(const namenode *nn, const rpc_incoming *call);

/* admin.c */
rpc_handler namenode_get_fs_stats, namenode_get_datanode_report, namenode_report_bad_blocks;
bool namenode_is_superuser_or_throw(namenode *nn, rpc_incoming *call);
rpc_handler namenode_get_replicated_stats, namenode_get_ec_stats, namenode_get_slow_datanodes;

/* datanodes.c */
void namenode_watch_datanodes(namenode *nn);
/* Once their time is up, forgets the replicas of DataNodes that have not been heard in this run. */
void namenode_end_presumptions(namenode *nn);
/* In scratch memory. */
Hdfs__StorageInfo *namenode_storage_info(const namenode *nn);
rpc_handler namenode_version_request;
/* NULL if it is dead or has not registered. */
known_datanode *namenode_find_registered(const namenode *nn, const Hdfs__DatanodeID *id);

/* reports.c */
rpc_handler namenode_block_report, namenode_block_changes;

/* peers.c */
rpc_handler namenode_roll_edits;

/* commands.c */
enum {
    NAMENODE_MOST_COMMANDS = 3
};
/* `response` has room for them. To be called before the heartbeat is counted. They may rest on
 * edits that are not yet durable, and must not leave until those are. */
void namenode_add_commands(namenode *nn, known_datanode *datanode, uint32_t copies_under_way,
                           Hdfs__HeartbeatResponse *response);
/* Until `redundancy_timer` is stopped. */
void namenode_watch_redundancy(namenode *nn);

/* leases.c: renews every lease, and expires leases until `lease_timer` is stopped. */
void namenode_watch_leases(namenode *nn);

/* safe_mode.c. The first is for when the journal has been read, and the second for when a
 * DataNode has registered. */
void namenode_await_blocks(namenode *nn);
void namenode_check_safe_mode(namenode *nn);
void namenode_set_safe_mode(namenode *nn, safe_mode mode);

#endif
