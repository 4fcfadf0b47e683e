/* ClientDatanodeProtocol's methods for administrators. */
#include "nodes/hdfs/datanode/datanode.h"
#include "nodes/security/login.h"

/* Time for the answer to leave, and for writers to hear of the shutdown. */
#define SHUTDOWN_DELAY_NS RPC_SECOND

static bool is_superuser(node *self, const char *user)
{
    if (!node_conf(self, CONF_DFS_PERMISSIONS) || strcmp(user, login_daemon_user(self)) == 0)
        return true;
    node_files files = node_files_now(self);
    const char *supergroup = conf_text(node_settings(self), CONF_DFS_SUPERGROUP);
    const cluster_user *known = node_files_user(&files, user);
    for (size_t i = 0; known && i < known->group_count; i++)
        if (strcmp(known->groups[i], supergroup) == 0)
            return true;
    return false;
}

static bool is_superuser_or_throw(const datanode *dn, rpc_incoming *call)
{
    if (is_superuser(dn->self, rpc_incoming_user(call)))
        return true;
    rpc_throw(call, RPC_ACCESS_CONTROL_EXCEPTION, "%s is not a superuser", rpc_incoming_user(call));
    return false;
}

void datanode_get_info(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    const datanode *dn = context;
    Hdfs__DatanodeLocalInfo info = HDFS__DATANODE_LOCAL_INFO__INIT;
    info.software_version = HADOOP_VERSION;
    info.config_version = "core-3.0.0,hdfs-1";
    info.uptime = (uint64_t)((rpc_now_ns(datanode_host(dn)) - dn->started_ns) / RPC_SECOND);
    Hdfs__GetDatanodeInfoResponse response = HDFS__GET_DATANODE_INFO_RESPONSE__INIT;
    response.local_info = &info;
    rpc_reply(call, &response);
}

void datanode_get_volume_report(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    datanode *dn = context;
    if (!is_superuser_or_throw(dn, call))
        return;
    Hdfs__DatanodeVolumeInfo volume = HDFS__DATANODE_VOLUME_INFO__INIT;
    volume.path = dn->storage_uuid;
    volume.used_space = datanode_store(dn)->used_bytes;
    volume.free_space = datanode_free_bytes(dn);
    volume.num_blocks =
        rpc_map_count(&datanode_store(dn)->replicas) + datanode_counted_replicas(dn);
    Hdfs__GetVolumeReportResponse response = HDFS__GET_VOLUME_REPORT_RESPONSE__INIT;
    response.volumes = (Hdfs__DatanodeVolumeInfo *[]){&volume};
    response.n_volumes = 1;
    rpc_reply(call, &response);
}

static bool is_named(const node *namenode, const char *address, rpc_arena *arena)
{
    for (size_t i = 0; i < NODE_MAX_PORTS; i++) {
        rpc_address own = namenode->addresses[i];
        const char *hosts[] = {namenode->host.name, "localhost",
                               rpc_arena_format(arena, "%s", rpc_ip_text(own.ip).text)};
        for (size_t j = 0; own.port && j < RPC_COUNT(hosts); j++)
            if (strcmp(address, rpc_arena_format(arena, "%s:%u", hosts[j], own.port)) == 0)
                return true;
    }
    return false;
}

/* Changes are reported as they happen, so an incremental report has nothing to add. */
void datanode_trigger_report(void *context, rpc_incoming *call, const void *message)
{
    datanode *dn = context;
    const Hdfs__TriggerBlockReportRequest *request = message;
    if (!is_superuser_or_throw(dn, call))
        return;
    const node_group *namenodes = node_find(dn->self, &namenode_role)->group;
    for (uint32_t i = 0; !request->incremental && i < dn->actor_count; i++)
        if (!request->namenode_address ||
            is_named(node_at(dn->self, namenodes, i), request->namenode_address,
                     rpc_scratch(datanode_host(dn))))
            actor_force_report(&dn->actors[i]);
    rpc_reply_empty(call);
}

void datanode_evict_writers(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    datanode *dn = context;
    if (!is_superuser_or_throw(dn, call))
        return;
    for (replica *held = rpc_map_first(&datanode_store(dn)->replicas), *next; held; held = next) {
        next = rpc_map_next(held);
        /* Nothing can finish a copy that was cut off. */
        if (held->state == REPLICA_STATE(TEMPORARY))
            datanode_delete(dn, held);
        else
            datanode_stop_writer(held);
    }
    rpc_reply_empty(call);
}

static void shut_down(void *context)
{
    datanode *dn = context;
    node_note(dn->self, "shut down on request");
    node_exit(dn->self);
}

void datanode_shut_down(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    datanode *dn = context;
    if (!is_superuser_or_throw(dn, call))
        return;
    if (rpc_timer_running(datanode_host(dn), dn->ipc->shutdown_timer)) {
        rpc_throw(call, RPC_IO_EXCEPTION, "Shutdown already in progress.");
        return;
    }
    rpc_timer_start(datanode_host(dn), &dn->ipc->shutdown_timer, SHUTDOWN_DELAY_NS, shut_down, dn);
    rpc_reply_empty(call);
}
