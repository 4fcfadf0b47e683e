/* The IPC port: ClientDatanodeProtocol, and a replica's side of block recovery. */
#include "nodes/hdfs/datanode/datanode.h"

static void refuse(datanode *dn, rpc_incoming *call, const char *class_name, const char *why,
                   const Hdfs__ExtendedBlock *block)
{
    rpc_throw(call, class_name, "%s, block=%s", why, datanode_block_name(dn, block));
}

static void get_visible_length(void *context, rpc_incoming *call, const void *message)
{
    const Hdfs__ExtendedBlock *block =
        ((const Hdfs__GetReplicaVisibleLengthRequest *)message)->block;
    const replica *held = datanode_find(context, block);
    if (!held) {
        refuse(context, call, REPLICA_NOT_FOUND, "Replica not found", block);
    } else if (held->stamp < block->generation_stamp) {
        refuse(context, call, RPC_IO_EXCEPTION, "the replica is older than the block", block);
    } else {
        Hdfs__GetReplicaVisibleLengthResponse response =
            HDFS__GET_REPLICA_VISIBLE_LENGTH_RESPONSE__INIT;
        response.length = (uint64_t)replica_visible_bytes(held);
        rpc_reply(call, &response);
    }
}

static void describe_for_recovery(rpc_incoming *call, const replica *held)
{
    Hdfs__Block block = HDFS__BLOCK__INIT;
    block.block_id = held->id;
    block.gen_stamp = held->stamp;
    block.has_num_bytes = true;
    block.num_bytes = held->size_bytes;
    Hdfs__InitReplicaRecoveryResponse response = HDFS__INIT_REPLICA_RECOVERY_RESPONSE__INIT;
    response.replica_found = response.has_state = true;
    response.state = held->state;
    response.block = &block;
    rpc_reply(call, &response);
}

static void init_recovery(void *context, rpc_incoming *call, const void *message)
{
    const Hdfs__RecoveringBlock *order = ((const Hdfs__InitReplicaRecoveryRequest *)message)->block;
    const Hdfs__ExtendedBlock *block = order->block->b;
    replica *held = datanode_find(context, block);
    if (held && held->state == REPLICA_STATE(TEMPORARY)) {
        datanode_delete(context, held);
        held = NULL;
    }
    if (!held) {
        rpc_reply_empty(call);
        return;
    }
    datanode_stop_writer(held);
    if (held->stamp < block->generation_stamp) {
        refuse(context, call, RPC_IO_EXCEPTION, "the replica is older than the block", block);
    } else if (held->stamp >= order->new_gen_stamp) {
        refuse(context, call, RPC_IO_EXCEPTION, "the replica is newer than the recovery", block);
    } else if (held->recovery_id >= order->new_gen_stamp) {
        refuse(context, call, RECOVERY_IN_PROGRESS, "a later recovery has begun", block);
    } else {
        held->recovery_id = order->new_gen_stamp;
        describe_for_recovery(call, held);
    }
}

/* A snapshot may still need the old block whole. Then the cut goes into a new one. */
static bool cuts_into_copy(const Hdfs__UpdateReplicaUnderRecoveryRequest *request)
{
    return request->new_block_id && request->new_block_id != request->block->block_id;
}

static const char *check_update(const datanode *dn, const replica *held,
                                const Hdfs__UpdateReplicaUnderRecoveryRequest *request)
{
    if (!held->recovery_id || held->recovery_id != request->recovery_id)
        return "the replica is not under that recovery";
    if (held->size_bytes != request->block->num_bytes || held->size_bytes < request->new_length)
        return "the replica has an unexpected length";
    if (cuts_into_copy(request) && request->new_length > datanode_free_bytes(dn))
        return "out of space";
    return NULL;
}

static void update_recovered(void *context, rpc_incoming *call, const void *message)
{
    datanode *dn = context;
    const Hdfs__UpdateReplicaUnderRecoveryRequest *request = message;
    replica *held = datanode_find(dn, request->block);
    const char *refusal = held ? check_update(dn, held, request) : "Replica not found";
    if (refusal) {
        refuse(dn, call, held ? RPC_IO_EXCEPTION : REPLICA_NOT_FOUND, refusal, request->block);
        return;
    }
    held->recovery_id = 0;
    held->state = REPLICA_STATE(FINALIZED);
    replica *result = held;
    if (cuts_into_copy(request)) {
        replica *earlier = replica_find(datanode_store(dn), request->new_block_id);
        if (earlier)
            datanode_delete(dn, earlier);
        result = replica_create(datanode_own_store(dn), request->new_block_id, request->recovery_id,
                                REPLICA_STATE(FINALIZED), held->checksum);
        replica_copy(datanode_own_store(dn), result, held, request->new_length);
    } else {
        held->stamp = request->recovery_id;
        replica_truncate(datanode_own_store(dn), held, request->new_length);
    }
    datanode_announce(dn, result, BLOCK_STATUS(RECEIVED));
    Hdfs__UpdateReplicaUnderRecoveryResponse response =
        HDFS__UPDATE_REPLICA_UNDER_RECOVERY_RESPONSE__INIT;
    response.storage_uuid = dn->storage_uuid;
    rpc_reply(call, &response);
}

static const rpc_method client_methods[] = {
    {.name = "getReplicaVisibleLength", .handler = get_visible_length},
    {.name = "getDatanodeInfo", .handler = datanode_get_info},
    {.name = "getVolumeReport", .handler = datanode_get_volume_report},
    {.name = "triggerBlockReport", .handler = datanode_trigger_report},
    {.name = "evictWriters", .handler = datanode_evict_writers},
    {.name = "shutdownDatanode", .handler = datanode_shut_down},
};

const rpc_protocol client_datanode_protocol = {
    .name = RPC_HADOOP "hdfs.protocol.ClientDatanodeProtocol",
    .version = 1,
    .service = &hdfs__client_datanode_protocol_service__descriptor,
    .methods = client_methods,
    .method_count = RPC_COUNT(client_methods),
};

static const rpc_method peer_methods[] = {
    {.name = "initReplicaRecovery", .handler = init_recovery},
    {.name = "updateReplicaUnderRecovery", .handler = update_recovered},
};

const rpc_protocol inter_datanode_protocol = {
    .name = RPC_HADOOP "hdfs.server.protocol.InterDatanodeProtocol",
    .version = 1,
    .service = &hdfs__inter_datanode_protocol_service__descriptor,
    .methods = peer_methods,
    .method_count = RPC_COUNT(peer_methods),
};

void datanode_ipc_accept(void *context, rpc_stream *stream)
{
    datanode *dn = context;
    if (!dn->ipc) {
        dn->ipc = RPC_NEW(&datanode_host(dn)->heap, datanode_ipc);
        dn->ipc->server = node_create_server(dn->self, DATANODE_IPC_PORT,
                                             node_conf(dn->self, CONF_DFS_DATANODE_HANDLERS));
        rpc_server_add(dn->ipc->server, &client_datanode_protocol, dn);
        rpc_server_add(dn->ipc->server, &inter_datanode_protocol, dn);
    }
    rpc_server_adopt(dn->ipc->server, stream);
}
