/* DatanodeProtocol, which a standby serves just as the active does. */
#include <inttypes.h>

#include "nodes/hdfs/namenode.h"
#include "proto/datanode.pb-c.h"

enum {
    NAMENODE_LAYOUT_VERSION = -67,
    CAPABILITY_STORAGE_BLOCK_REPORT_BUFFERS = 1
};

/* Hadoop's monitor wakes this often to see whether a scan is due. */
#define MONITOR_TICK_NS (5 * RPC_SECOND)

/* After a long pause the workers' silence may be the NameNode's own fault. */
static bool skips_scan(void *context, int64_t late_ns)
{
    const namenode *nn = context;
    return nn->safe_mode == SAFE_MODE_STARTUP ||
           late_ns > node_conf(nn->self, CONF_DFS_RECHECK_INTERVAL);
}

void namenode_watch_datanodes(namenode *nn)
{
    int64_t recheck_ns = node_conf(nn->self, CONF_DFS_RECHECK_INTERVAL);
    int64_t heartbeat_ns =
        node_conf(nn->self, CONF_DFS_HEARTBEAT_INTERVAL) / RPC_SECOND * RPC_SECOND;
    liveness_rules rules = {
        .stale_ns = RPC_MAX(node_conf(nn->self, CONF_DFS_STALE_INTERVAL), 3 * heartbeat_ns),
        .dead_ns = 2 * recheck_ns + 10 * heartbeat_ns,
        .scan_interval_ns = (recheck_ns + MONITOR_TICK_NS - 1) / MONITOR_TICK_NS * MONITOR_TICK_NS,
        .skips_scan = skips_scan,
        .context = nn,
    };
    liveness_start(&nn->datanodes, nn->self, &rules);
}

void namenode_check_safe_mode(namenode *nn)
{
    int64_t needed = node_conf(nn->self, CONF_DFS_SAFE_MODE_DATANODES);
    if (nn->safe_mode != SAFE_MODE_STARTUP || nn->datanodes.live_count < (size_t)needed)
        return;
    nn->safe_mode = SAFE_MODE_OFF;
    if (needed)
        node_note(nn->self, "left safe mode");
}

static Hdfs__NNHAStatusHeartbeat__State state_of(const namenode *nn)
{
    return nn->self->active ? HDFS__NNHASTATUS_HEARTBEAT__STATE__ACTIVE
                            : HDFS__NNHASTATUS_HEARTBEAT__STATE__STANDBY;
}

static void version_request(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    namenode *nn = context;
    const rpc_host *host = &nn->self->host;
    rpc_random identity = rpc_random_stream(host->loop->seed, "format", nn->self->group->name);
    uint32_t namespace_id = (uint32_t)rpc_random_below(&identity, INT32_MAX);

    Hdfs__StorageInfo storage = HDFS__STORAGE_INFO__INIT;
    storage.layout_version = (uint32_t)NAMENODE_LAYOUT_VERSION;
    storage.namespace_id = namespace_id;
    storage.cluster_id =
        rpc_arena_format(rpc_scratch(host), "CID-%s", rpc_random_uuid_text(&identity).text);
    storage.creation_time = (uint64_t)host->loop->epoch_ms;
    Hdfs__NamespaceInfo info = HDFS__NAMESPACE_INFO__INIT;
    info.build_version = "rpcsim";
    info.block_pool_id = rpc_arena_format(rpc_scratch(host), "BP-%" PRIu32 "-127.0.0.1-%" PRIu64,
                                          namespace_id, storage.creation_time);
    info.storage_info = &storage;
    info.software_version = HADOOP_VERSION;
    info.has_capabilities = info.has_state = true;
    info.capabilities = CAPABILITY_STORAGE_BLOCK_REPORT_BUFFERS;
    info.state = state_of(nn);
    Hdfs__VersionResponse response = HDFS__VERSION_RESPONSE__INIT;
    response.info = &info;
    rpc_reply(call, &response);
}

static void register_datanode(void *context, rpc_incoming *call, const void *message)
{
    namenode *nn = context;
    Hdfs__RegisterDatanodeResponse response = HDFS__REGISTER_DATANODE_RESPONSE__INIT;
    response.registration = ((const Hdfs__RegisterDatanodeRequest *)message)->registration;
    const Hdfs__DatanodeID *id = response.registration->datanode_id;
    liveness_heard(&nn->datanodes, liveness_enter(&nn->datanodes, id->datanode_uuid, id->host_name,
                                                  sizeof(worker)));
    namenode_check_safe_mode(nn);
    rpc_reply(call, &response);
}

static worker *find_registered(const namenode *nn, const Hdfs__DatanodeRegistration *registration)
{
    worker *datanode = liveness_find(&nn->datanodes, registration->datanode_id->datanode_uuid);
    return worker_is_registered(datanode) ? datanode : NULL;
}

static void send_heartbeat(void *context, rpc_incoming *call, const void *message)
{
    namenode *nn = context;
    const Hdfs__HeartbeatRequest *request = message;
    Hdfs__NNHAStatusHeartbeat status = HDFS__NNHASTATUS_HEARTBEAT__INIT;
    status.state = state_of(nn);
    status.txid = edit_log_txid(nn->log);
    Hdfs__HeartbeatResponse response = HDFS__HEARTBEAT_RESPONSE__INIT;
    response.ha_status = &status;
    response.has_full_block_report_lease_id = response.has_is_slow_node = true;

    Hdfs__RegisterCommand register_command = HDFS__REGISTER_COMMAND__INIT;
    Hdfs__DatanodeCommand command = HDFS__DATANODE_COMMAND__INIT;
    Hdfs__DatanodeCommand *commands[] = {&command};
    worker *datanode = find_registered(nn, request->registration);
    if (datanode) {
        liveness_heard(&nn->datanodes, datanode);
        if (request->request_full_block_report_lease)
            response.full_block_report_lease_id = ++nn->last_report_lease;
    } else {
        command.type = HDFS__DATANODE_COMMAND__TYPE__REGISTER;
        command.register_command = &register_command;
        response.commands = commands;
        response.n_commands = 1;
    }
    rpc_reply(call, &response);
}

static void block_report(void *context, rpc_incoming *call, const void *message)
{
    namenode *nn = context;
    const Hdfs__DatanodeRegistration *registration =
        ((const Hdfs__BlockReportRequest *)message)->registration;
    if (!find_registered(nn, registration)) {
        rpc_throw(call, RPC_IO_EXCEPTION,
                  "A block report came from %s, which is dead or not registered",
                  registration->datanode_id->host_name);
        return;
    }
    rpc_mark(&nn->self->host, MARK_BLOCK_REPORT);
    rpc_reply_empty(call);
}

static const rpc_method methods[] = {
    {"versionRequest", version_request, RPC_IDEMPOTENT, RPC_LOCK_READ, 20 * RPC_US, NULL},
    {"registerDatanode", register_datanode, RPC_IDEMPOTENT, RPC_LOCK_WRITE, 20 * RPC_US, NULL},
    {"sendHeartbeat", send_heartbeat, RPC_IDEMPOTENT, RPC_LOCK_READ, 20 * RPC_US, NULL},
    {"blockReport", block_report, RPC_IDEMPOTENT, RPC_LOCK_WRITE, 20 * RPC_US, NULL},
};

const rpc_protocol datanode_protocol = {RPC_HADOOP "hdfs.server.protocol.DatanodeProtocol",
                                        1,
                                        &hdfs__datanode_protocol_service__descriptor,
                                        methods,
                                        RPC_COUNT(methods),
                                        NULL};
