/* The catalog of what scenarios can name, and the nodes that Hadoop's masters imply. */
#include "nodes/hadoop.h"

#include "nodes/client/audit/replay.h"
#include "nodes/client/ops.h"
#include "nodes/ha/haadmin.h"
#include "nodes/invariants/invariants.h"
#include "rpc/marks.h"

const node_catalog hadoop_catalog = {
    .roles = (const node_role *const[]){&namenode_role, &datanode_role, &resourcemanager_role,
                                        &nodemanager_role, &client_role, &zk_role, &journal_role,
                                        &zkfc_role, &disk_role, &haadmin_role, NULL},
    .ops = (const workload_op *const[]){&op_mkdirs,
                                        &op_create,
                                        &op_complete,
                                        &op_get_file_info,
                                        &op_get_listing,
                                        &op_rename,
                                        &op_rename2,
                                        &op_delete,
                                        &op_msync,
                                        &op_set_safe_mode,
                                        &op_write,
                                        &op_read,
                                        &op_get_token,
                                        &op_renew_token,
                                        &op_cancel_token,
                                        &op_refresh_service_acl,
                                        &op_refresh_groups,
                                        &op_refresh_proxy_users,
                                        &op_refresh_call_queue,
                                        &op_get_new_application,
                                        &op_submit_application,
                                        &op_run_application,
                                        &op_get_job_report,
                                        &op_kill_job,
                                        NULL},
    .marks = (const char *const[]){RPC_MARKS,
                                   MARK_BLOCK_REPORT,
                                   MARK_REPORT_DEFERRED,
                                   MARK_REPORT_REFUSED,
                                   MARK_BLOCK_COPY,
                                   MARK_COPY_TIMED_OUT,
                                   MARK_EXCESS_REPLICA,
                                   MARK_LOG_ROLL,
                                   MARK_LOG_ROLL_FAILED,
                                   MARK_REREGISTER,
                                   MARK_SAFE_MODE_ENTERED,
                                   MARK_SAFE_MODE_LEFT,
                                   MARK_SAFE_MODE_REFUSAL,
                                   MARK_LEASE_EXPIRED,
                                   MARK_BLOCK_RECOVERY,
                                   MARK_CHECKPOINT,
                                   MARK_JOURNAL_ABORT,
                                   MARK_NOT_FOUND,
                                   AUDIT_MARKS,
                                   MARK_RESUBMIT,
                                   MARK_RESYNC,
                                   MARK_APPLICATION_SUBMITTED,
                                   MARK_APPLICATION_RECOVERED,
                                   MARK_APPLICATION_FINISHED,
                                   MARK_APPLICATION_FAILED,
                                   MARK_APPLICATION_KILLED,
                                   MARK_APPLICATION_REJECTED,
                                   MARK_MASTER_STARTED,
                                   MARK_MASTER_RESYNC,
                                   MARK_MASTER_EXPIRED,
                                   MARK_ATTEMPT_FAILED,
                                   MARK_ALLOCATE_REPLAYED,
                                   MARK_CONTAINER_ALLOCATED,
                                   MARK_CONTAINER_STARTED,
                                   MARK_CONTAINER_FINISHED,
                                   MARK_CONTAINER_RECOVERED,
                                   MARK_CONTAINER_LOST,
                                   MARK_CONTAINER_SURPLUS,
                                   MARK_SESSION_EXPIRED,
                                   MARK_FENCING,
                                   MARK_PIPELINE_RECOVERY,
                                   MARK_REPLICA_FAILED,
                                   NULL},
    .queues = (const rpc_queue_class *const[]){&rpc_fifo_queue, &rpc_fair_queue, NULL},
    .schedulers =
        (const rpc_scheduler_class *const[]){&rpc_default_scheduler, &rpc_decay_scheduler, NULL},
    .invariants =
        (const node_invariant *const[]){&one_active_invariant, &no_lost_write_invariant,
                                        &ran_once_invariant, &one_application_invariant,
                                        &started_once_invariant, &recovers_invariant, NULL},
};

static void imply(node_layout *layout, rpc_heap *heap, const node_role *role)
{
    if (!layout_find_role(layout, role))
        layout_add_group(layout, heap, role->name, role);
}

static void add_helpers(node_layout *layout, rpc_heap *heap, const node_group *owner,
                        const node_role *role)
{
    node_group *helpers = layout_add_group(layout, heap, role->name, role);
    helpers->owner = owner;
    helpers->count = owner->count;
    helpers->conf = owner->conf;
}

void hadoop_imply(node_layout *layout, rpc_heap *heap, node_group *masters)
{
    bool is_hdfs = masters->role == &namenode_role;
    if (masters->failover == FAILOVER_UNSTATED) {
        conf_key key = is_hdfs ? CONF_DFS_AUTOMATIC_FAILOVER : CONF_YARN_AUTOMATIC_FAILOVER;
        masters->failover =
            conf_get_or(masters->conf, key, true) ? FAILOVER_AUTOMATIC : FAILOVER_MANUAL;
    }
    if (group_is_ha(masters))
        imply(layout, heap, &haadmin_role);
    if (masters->addresses)
        return;
    if (group_is_elected(masters) || (!is_hdfs && group_recovers(masters)))
        imply(layout, heap, &zk_role);
    if (is_hdfs && group_is_elected(masters))
        add_helpers(layout, heap, masters, &zkfc_role);
    if (is_hdfs && group_is_ha(masters))
        imply(layout, heap, &journal_role);
    else if (is_hdfs && !layout_find_role(layout, &journal_role))
        add_helpers(layout, heap, masters, &disk_role);
}

void hadoop_transition(node *master, master_transition change, rpc_callback *done, void *context)
{
    static const Ha__HAServiceState states[] = {[TRANSITION_STANDBY] = HA__HASERVICE_STATE__STANDBY,
                                                [TRANSITION_ACTIVE] = HA__HASERVICE_STATE__ACTIVE,
                                                [TRANSITION_OBSERVER] =
                                                    HA__HASERVICE_STATE__OBSERVER};
    node *admin = node_find(master, &haadmin_role);
    if (!admin->state)
        rpc_loop_at(admin->host.loop, rpc_now_ns(&admin->host), done, context);
    else if (change == TRANSITION_TAKE_OVER)
        haadmin_failover(admin, master, done, context);
    else
        haadmin_transition(admin, master, states[change], done, context);
}
