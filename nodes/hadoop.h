/* The built-in roles, protocols and marks. */
#ifndef NODES_HADOOP_H
#define NODES_HADOOP_H

#include "nodes/node.h"

extern const node_role namenode_role, datanode_role, journal_role, disk_role;
extern const node_role resourcemanager_role, nodemanager_role;
extern const node_role zk_role, zkfc_role, haadmin_role;
extern const node_role client_role;

extern const rpc_protocol hdfs_client_protocol, datanode_protocol, journal_protocol;
extern const rpc_protocol datanode_lifeline_protocol, refresh_call_queue_protocol;
extern const rpc_protocol client_datanode_protocol, inter_datanode_protocol, namenode_protocol;
extern const rpc_protocol application_master_protocol, container_management_protocol;
extern const rpc_protocol localization_protocol, mr_client_protocol;
extern const rpc_protocol yarn_client_protocol, resource_tracker_protocol;
extern const rpc_protocol ha_service_protocol, zkfc_protocol, zk_protocol;

/* Indexes into the ResourceManager's ports. */
enum {
    RM_CLIENT_PORT,
    RM_TRACKER_PORT,
    RM_ADMIN_PORT,
    RM_SCHEDULER_PORT
};

/* Into the NameNode's. It has the last two only where their addresses are set. */
enum {
    NAMENODE_CLIENT_PORT,
    NAMENODE_SERVICE_PORT,
    NAMENODE_LIFELINE_PORT,
    NAMENODE_PORT_COUNT
};

/* Where the cluster's own daemons call a NameNode. */
static inline size_t namenode_service_port(const node *master)
{
    return master->addresses[NAMENODE_SERVICE_PORT].port ? NAMENODE_SERVICE_PORT
                                                         : NAMENODE_CLIENT_PORT;
}

/* And into the DataNode's. Every other role has one port. */
enum {
    DATANODE_TRANSFER_PORT,
    DATANODE_IPC_PORT
};

#define MARK_BLOCK_REPORT "block_report"
#define MARK_REPORT_DEFERRED "report_deferred"
#define MARK_REPORT_REFUSED "report_refused"
#define MARK_BLOCK_COPY "block_copy"
#define MARK_COPY_TIMED_OUT "copy_timed_out"
#define MARK_EXCESS_REPLICA "excess_replica"
#define MARK_LOG_ROLL "log_roll"
#define MARK_LOG_ROLL_FAILED "log_roll_failed"
#define MARK_REREGISTER "reregister"
#define MARK_SAFE_MODE_ENTERED "safe_mode_entered"
#define MARK_SAFE_MODE_LEFT "safe_mode_left"
#define MARK_SAFE_MODE_REFUSAL "safe_mode_refusal"
#define MARK_LEASE_EXPIRED "lease_expired"
#define MARK_BLOCK_RECOVERY "block_recovery"
#define MARK_CHECKPOINT "checkpoint"
#define MARK_JOURNAL_ABORT "journal_abort"
#define MARK_NOT_FOUND "not_found"
#define MARK_PIPELINE_RECOVERY "pipeline_recovery"
#define MARK_REPLICA_FAILED "replica_failed"
#define MARK_RESUBMIT "resubmit"
#define MARK_RESYNC "resync"
#define MARK_APPLICATION_SUBMITTED "application_submitted"
#define MARK_APPLICATION_RECOVERED "application_recovered"
#define MARK_APPLICATION_FINISHED "application_finished"
#define MARK_APPLICATION_FAILED "application_failed"
#define MARK_APPLICATION_KILLED "application_killed"
#define MARK_APPLICATION_REJECTED "application_rejected"
#define MARK_MASTER_STARTED "master_started"
#define MARK_MASTER_RESYNC "master_resync"
#define MARK_MASTER_EXPIRED "master_expired"
#define MARK_ATTEMPT_FAILED "attempt_failed"
#define MARK_ALLOCATE_REPLAYED "allocate_replayed"
#define MARK_CONTAINER_ALLOCATED "container_allocated"
#define MARK_CONTAINER_STARTED "container_started"
#define MARK_CONTAINER_FINISHED "container_finished"
#define MARK_CONTAINER_RECOVERED "container_recovered"
#define MARK_CONTAINER_LOST "container_lost"
#define MARK_CONTAINER_SURPLUS "container_surplus"
#define MARK_SESSION_EXPIRED "session_expired"
#define MARK_FENCING "fencing"

/* The `imply` and `transition` of Hadoop's masters. */
void hadoop_imply(node_layout *layout, rpc_heap *heap, node_group *masters);
void hadoop_transition(node *master, master_transition change, rpc_callback *done, void *context);

/* A master group of two or more. */
static inline bool group_is_ha(const node_group *group)
{
    return (group->role->traits & ROLE_MASTER) && group->count > 1;
}

static inline bool group_is_elected(const node_group *group)
{
    return group_is_ha(group) && group->failover == FAILOVER_AUTOMATIC && !group->addresses;
}

/* Whether these ResourceManagers keep their applications in `zk`. */
static inline bool group_recovers(const node_group *group)
{
    return conf_get_or(group->conf, CONF_YARN_RECOVERY, group_is_ha(group));
}

#endif
