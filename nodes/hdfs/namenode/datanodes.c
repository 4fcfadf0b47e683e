/* DatanodeProtocol and the lifeline, which a standby serves just as the active does. */
#include <inttypes.h>
#include <stdio.h>

#include "nodes/hdfs/blocks/counted.h"
#include "nodes/hdfs/fs/file_ops.h"
#include "nodes/hdfs/initial_image.h"
#include "nodes/hdfs/namenode/namenode.h"
#include "proto/datanode_lifeline.pb-c.h"
#include "rpc/message.h"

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

static void count_space(known_datanode *datanode, Hdfs__StorageReport **reports, size_t count)
{
    datanode->capacity_bytes = datanode->used_bytes = datanode->remaining_bytes =
        datanode->pool_used_bytes = datanode->non_dfs_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        datanode->capacity_bytes += reports[i]->capacity;
        datanode->used_bytes += reports[i]->dfs_used;
        datanode->remaining_bytes += reports[i]->remaining;
        datanode->pool_used_bytes += reports[i]->block_pool_used;
        datanode->non_dfs_bytes += reports[i]->non_dfs_used;
    }
    datanode->presumed = NULL;
}

static void on_death(void *context, worker *dead)
{
    namenode *nn = context;
    known_datanode *datanode = (known_datanode *)dead;
    count_space(datanode, NULL, 0);
    datanode->is_report_presumed = false;
    report_leases_end(&nn->report_leases, datanode);
    counted_forget(nn->blocks.counted, datanode);
    for (known_storage *storage = datanode->storages; storage; storage = storage->next)
        block_map_replace(&nn->blocks, storage, NULL, 0);
}

void namenode_end_presumptions(namenode *nn)
{
    if (nn->has_ended_presumptions ||
        rpc_now_ns(&nn->self->host) < nn->datanodes.liveness.rules.dead_ns)
        return;
    nn->has_ended_presumptions = true;
    for (known_datanode *datanode = rpc_map_first(&nn->datanodes.liveness.workers); datanode;
         datanode = rpc_map_next(datanode)) {
        if (datanode->worker.state != WORKER_UNKNOWN)
            continue;
        const node *peer = datanode->presumed;
        on_death(nn, &datanode->worker);
        datanode->presumed = peer;
    }
}

typedef struct presumption {
    block_map *blocks;
    known_storage *storage;
} presumption;

static void presume_replica(void *context, const initial_replica *held)
{
    const presumption *on = context;
    block_map_add(
        on->blocks, on->storage,
        &(reported_replica){held->block_id, held->generation_stamp, held->size_bytes, true});
}

static void presume_datanodes(namenode *nn, const node_group *group)
{
    for (uint32_t i = 0; i < group->count; i++) {
        node *peer = node_at(nn->self, group, i);
        initial_identity identity = initial_image_identity(peer);
        known_datanode *datanode =
            roster_enter(&nn->datanodes, identity.uuid.text, peer->host.name);
        datanode->presumed = peer;
        datanode->is_report_presumed = true;
        if (nn->blocks.counted)
            counted_note(nn->blocks.counted, datanode, 0);
        datanode->reported_ns = rpc_now_ns(&nn->self->host);
        presumption on = {&nn->blocks,
                          roster_storage(&nn->datanodes, datanode, identity.storage_uuid)};
        initial_image_replicas(peer, presume_replica, &on);
    }
}

/* What formatting would have chosen, which is the same for the whole group. */
static void name_cluster(namenode *nn)
{
    const rpc_loop *loop = nn->self->host.loop;
    rpc_random identity = rpc_random_stream(loop->seed, "format", nn->self->group->name);
    nn->namespace_id = (uint32_t)rpc_random_below(&identity, INT32_MAX);
    nn->cluster_uuid = rpc_random_uuid_text(&identity);
    snprintf(nn->pool_id, sizeof nn->pool_id, "BP-%" PRIu32 "-127.0.0.1-%" PRIu64, nn->namespace_id,
             (uint64_t)loop->epoch_ms);
    nn->blocks.cluster.pool_id = nn->pool_id;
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
        .died = on_death,
        .context = nn,
    };
    roster_start(&nn->datanodes, nn->self, &rules);
    block_map_start(&nn->blocks, &nn->datanodes);
    block_map_follow(&nn->blocks, nn->tree->contents);
    name_cluster(nn);
    nn->report_leases.namenode = nn->self;
    for (const node_group *group = nn->self->cluster->layout->groups; group; group = group->next)
        if (nn->self->boots == 1 && group->role == &datanode_role && !group->addresses)
            presume_datanodes(nn, group);
    namenode_watch_redundancy(nn);
}

static Hdfs__NNHAStatusHeartbeat__State state_of(const namenode *nn)
{
    return nn->self->active ? HDFS__NNHASTATUS_HEARTBEAT__STATE__ACTIVE
                            : HDFS__NNHASTATUS_HEARTBEAT__STATE__STANDBY;
}

Hdfs__StorageInfo *namenode_storage_info(const namenode *nn)
{
    const rpc_host *host = &nn->self->host;
    Hdfs__StorageInfo *storage =
        rpc_message_new(rpc_scratch(host), &hdfs__storage_info__descriptor);
    storage->layout_version = (uint32_t)NAMENODE_LAYOUT_VERSION;
    storage->namespace_id = nn->namespace_id;
    storage->cluster_id = rpc_arena_format(rpc_scratch(host), "CID-%s", nn->cluster_uuid.text);
    storage->creation_time = (uint64_t)host->loop->epoch_ms;
    return storage;
}

void namenode_version_request(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    namenode *nn = context;
    Hdfs__NamespaceInfo info = HDFS__NAMESPACE_INFO__INIT;
    info.build_version = "rpcsim";
    info.block_pool_id = nn->pool_id;
    info.storage_info = namenode_storage_info(nn);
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
    uint32_t ip;
    if (!rpc_ip_parse(id->ip_addr, &ip)) {
        rpc_throw(call, RPC_IO_EXCEPTION, "%s gave the address %s, which is not IPv4",
                  id->host_name, id->ip_addr);
        return;
    }
    known_datanode *datanode = roster_enter(&nn->datanodes, id->datanode_uuid, id->host_name);
    datanode->ip = ip;
    datanode->transfer_port = (uint16_t)id->xfer_port;
    datanode->info_port = (uint16_t)id->info_port;
    datanode->ipc_port = (uint16_t)id->ipc_port;
    liveness_heard(&nn->datanodes.liveness, &datanode->worker);
    namenode_check_safe_mode(nn);
    rpc_reply(call, &response);
}

known_datanode *namenode_find_registered(const namenode *nn, const Hdfs__DatanodeID *id)
{
    known_datanode *datanode = roster_find(&nn->datanodes, id->datanode_uuid);
    return datanode && worker_is_registered(&datanode->worker) ? datanode : NULL;
}

static void count_heartbeat(namenode *nn, known_datanode *datanode,
                            const Hdfs__HeartbeatRequest *request)
{
    liveness_heard(&nn->datanodes.liveness, &datanode->worker);
    count_space(datanode, request->reports, request->n_reports);
    datanode->transfer_count = request->xceiver_count;
    if (!datanode->storages && request->n_reports)
        roster_storage(&nn->datanodes, datanode, request->reports[0]->storage_uuid);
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
    Hdfs__DatanodeCommand *commands[NAMENODE_MOST_COMMANDS] = {&command};
    response.commands = commands;
    known_datanode *datanode = namenode_find_registered(nn, request->registration->datanode_id);
    if (datanode) {
        namenode_add_commands(nn, datanode, request->xmits_in_progress, &response);
        if (response.n_commands)
            edit_log_sync(nn->log, call);
        count_heartbeat(nn, datanode, request);
        if (request->request_full_block_report_lease)
            response.full_block_report_lease_id =
                report_leases_request(&nn->report_leases, datanode);
    } else {
        command.type = HDFS__DATANODE_COMMAND__TYPE__REGISTER;
        command.register_command = &register_command;
        response.n_commands = 1;
    }
    rpc_reply(call, &response);
}

/* The file can be read as soon as it is closed, before its DataNodes have reported. */
static void commit_block_synchronization(void *context, rpc_incoming *call, const void *message)
{
    namenode *nn = context;
    const Hdfs__CommitBlockSynchronizationRequest *request = message;
    const fs_block *named = fs_block_find(nn->tree->contents, request->block->block_id);
    const fs_block *last = named && named->file ? fs_file_block_from_end(named->file, 0) : NULL;
    uint64_t id = last && last->state == FS_BLOCK_RECOVERING ? last->id : 0;
    namenode_serve_write(nn, call, request);
    const fs_block *block = fs_block_find(nn->tree->contents, id);
    if (!block || block->state != FS_BLOCK_COMPLETE)
        return;
    for (size_t i = 0; i < RPC_MIN(request->n_new_targets, request->n_new_target_storages); i++) {
        known_datanode *datanode = namenode_find_registered(nn, request->new_targets[i]);
        if (datanode)
            block_map_add(
                &nn->blocks,
                roster_storage(&nn->datanodes, datanode, request->new_target_storages[i]),
                &(reported_replica){id, block->generation_stamp, block->size_bytes, true});
    }
}

static const rpc_method methods[] = {
    {"versionRequest", namenode_version_request, RPC_IDEMPOTENT, RPC_LOCK_READ, 20 * RPC_US, NULL},
    {"registerDatanode", register_datanode, RPC_IDEMPOTENT, RPC_LOCK_WRITE, 20 * RPC_US, NULL},
    {"sendHeartbeat", send_heartbeat, RPC_IDEMPOTENT, RPC_LOCK_READ, 23 * RPC_US, NULL},
    {"blockReport", namenode_block_report, RPC_IDEMPOTENT, RPC_LOCK_WRITE, 20 * RPC_US, NULL},
    {"blockReceivedAndDeleted", namenode_block_changes, RPC_IDEMPOTENT, RPC_LOCK_WRITE, 20 * RPC_US,
     NULL},
    {"reportBadBlocks", namenode_report_bad_blocks, RPC_IDEMPOTENT, RPC_LOCK_WRITE, 50 * RPC_US,
     NULL},
    {"commitBlockSynchronization", commit_block_synchronization, RPC_IDEMPOTENT, RPC_LOCK_WRITE,
     100 * RPC_US, (void (*)(void))fs_commit_block_synchronization},
};

const rpc_protocol datanode_protocol = {RPC_HADOOP "hdfs.server.protocol.DatanodeProtocol",
                                        1,
                                        &hdfs__datanode_protocol_service__descriptor,
                                        methods,
                                        RPC_COUNT(methods),
                                        NULL};

/* It takes no lock, and cannot bring back a DataNode that has been declared dead. */
static void send_lifeline(void *context, rpc_incoming *call, const void *message)
{
    const Hdfs__HeartbeatRequest *request = message;
    known_datanode *datanode =
        namenode_find_registered(context, request->registration->datanode_id);
    if (datanode)
        count_heartbeat(context, datanode, request);
    rpc_reply_empty(call);
}

static const rpc_method lifeline_methods[] = {
    {.name = "sendLifeline",
     .handler = send_lifeline,
     .marking = RPC_IDEMPOTENT,
     .service_ns = 20 * RPC_US},
};

const rpc_protocol datanode_lifeline_protocol = {
    .name = RPC_HADOOP "hdfs.server.protocol.DatanodeLifelineProtocol",
    .version = 1,
    .service = &hdfs__datanode_lifeline_protocol_service__descriptor,
    .methods = lifeline_methods,
    .method_count = RPC_COUNT(lifeline_methods),
};
