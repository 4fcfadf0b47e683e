/* NamenodeProtocol, for standbys, checkpointers and balancers. */
#include "nodes/hdfs/blocks/block_list.h"
#include "nodes/hdfs/blocks/known_replica.h"
#include "nodes/hdfs/fs/exception.h"
#include "nodes/hdfs/namenode/namenode.h"
#include "proto/hdfs_client.pb-c.h"
#include "proto/namenode.pb-c.h"
#include "rpc/message.h"

enum {
    ACTION_CHECKPOINT = 51,
    ACTION_SHUT_DOWN = 50
};

static bool admit(void *context, rpc_incoming *call)
{
    return rpc_incoming_method(call)->handler == namenode_version_request ||
           namenode_is_superuser_or_throw(context, call);
}

/* Holds the call's answer until the new segment is durable. */
static Hdfs__CheckpointSignature *roll(namenode *nn, rpc_incoming *call)
{
    rpc_arena *arena = rpc_scratch(&nn->self->host);
    Hdfs__CheckpointSignature *signature =
        rpc_message_new(arena, &hdfs__checkpoint_signature__descriptor);
    signature->segment_txid = edit_log_roll(nn->log);
    signature->checkpoint_txid = edit_log_checkpoint_txid(nn->log);
    signature->block_pool_id = nn->pool_id;
    signature->storage_info = namenode_storage_info(nn);
    edit_log_sync(nn->log, call);
    rpc_mark(&nn->self->host, MARK_LOG_ROLL);
    return signature;
}

static void roll_edit_log(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    if (!namenode_may_write_or_throw(context, call))
        return;
    Hdfs__RollEditLogResponse response = HDFS__ROLL_EDIT_LOG_RESPONSE__INIT;
    response.signature = roll(context, call);
    rpc_reply(call, &response);
}

void namenode_roll_edits(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    if (!namenode_is_superuser_or_throw(context, call) ||
        !namenode_may_write_or_throw(context, call))
        return;
    Hdfs__RollEditsResponse response = HDFS__ROLL_EDITS_RESPONSE__INIT;
    response.new_segment_txid = roll(context, call)->segment_txid;
    rpc_reply(call, &response);
}

static bool is_own_storage(namenode *nn, const Hdfs__StorageInfo *given)
{
    const Hdfs__StorageInfo *own = namenode_storage_info(nn);
    return given->namespace_id == own->namespace_id && given->creation_time == own->creation_time &&
           strcmp(given->cluster_id, own->cluster_id) == 0;
}

static void start_checkpoint(void *context, rpc_incoming *call, const void *request)
{
    namenode *nn = context;
    const Hdfs__NamenodeRegistration *asker =
        ((const Hdfs__StartCheckpointRequest *)request)->registration;
    if (!is_own_storage(nn, asker->storage_info)) {
        rpc_throw(call, RPC_HADOOP "hdfs.protocol.UnregisteredNodeException",
                  "%s belongs to another namespace", asker->rpc_address);
        return;
    }
    if (!rpc_retry_cache_admit(nn->retry_cache, call) || !namenode_may_write_or_throw(nn, call))
        return;
    Hdfs__CheckpointCommand checkpoint = HDFS__CHECKPOINT_COMMAND__INIT;
    Hdfs__NamenodeCommand command = HDFS__NAMENODE_COMMAND__INIT;
    command.action = ACTION_SHUT_DOWN;
    /* Layout versions count down. */
    if (asker->role != HDFS__NAMENODE_REGISTRATION__NAMENODE_ROLE__NAMENODE &&
        (int32_t)asker->storage_info->layout_version >=
            (int32_t)namenode_storage_info(nn)->layout_version) {
        checkpoint.signature = roll(nn, call);
        checkpoint.need_to_return_image = true;
        command.action = ACTION_CHECKPOINT;
        command.type = HDFS__NAMENODE_COMMAND__TYPE__CHECKPOINT;
        command.checkpoint = &checkpoint;
    }
    Hdfs__StartCheckpointResponse response = HDFS__START_CHECKPOINT_RESPONSE__INIT;
    response.command = &command;
    rpc_reply(call, &response);
}

/* As in Hadoop, it only checks the signature: the image itself does not travel by RPC. */
static void end_checkpoint(void *context, rpc_incoming *call, const void *request)
{
    namenode *nn = context;
    const Hdfs__CheckpointSignature *signature =
        ((const Hdfs__EndCheckpointRequest *)request)->signature;
    if (!rpc_retry_cache_admit(nn->retry_cache, call) || !namenode_may_write_or_throw(nn, call))
        return;
    if (is_own_storage(nn, signature->storage_info) &&
        signature->storage_info->layout_version == namenode_storage_info(nn)->layout_version &&
        strcmp(signature->block_pool_id, nn->pool_id) == 0)
        rpc_reply_empty(call);
    else
        rpc_throw(call, RPC_IO_EXCEPTION, "The checkpoint's signature is of another namespace");
}

static void get_transaction_id(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    Hdfs__GetTransactionIdResponse response = HDFS__GET_TRANSACTION_ID_RESPONSE__INIT;
    response.txid = edit_log_txid(((namenode *)context)->log);
    rpc_reply(call, &response);
}

static void get_checkpoint_txid(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    Hdfs__GetMostRecentCheckpointTxIdResponse response =
        HDFS__GET_MOST_RECENT_CHECKPOINT_TX_ID_RESPONSE__INIT;
    response.txid = edit_log_checkpoint_txid(((namenode *)context)->log);
    rpc_reply(call, &response);
}

static Hdfs__BlockWithLocations *with_locations(namenode *nn, const fs_block *block,
                                                rpc_arena *arena)
{
    Hdfs__LocatedBlock *located = fs_located_new(arena, nn->pool_id, block, 0);
    nn->blocks.cluster.locate(&nn->blocks.cluster, block, arena, located);
    Hdfs__BlockWithLocations *item =
        rpc_message_new(arena, &hdfs__block_with_locations__descriptor);
    item->block = block_message(arena, block->id, block->generation_stamp, block->size_bytes);
    item->n_datanode_uuids = item->n_storage_uuids = item->n_storage_types = located->n_locs;
    item->storage_uuids = located->storage_ids;
    item->storage_types = located->storage_types;
    item->datanode_uuids = rpc_arena_alloc(arena, located->n_locs * sizeof *item->datanode_uuids);
    for (size_t i = 0; i < located->n_locs; i++)
        item->datanode_uuids[i] = located->locs[i]->id->datanode_uuid;
    return item;
}

/* It starts at a random one, so that a balancer that asks again sees others. */
static void list_blocks(namenode *nn, const known_datanode *datanode,
                        const Hdfs__GetBlocksRequest *request, Hdfs__BlocksWithLocations *list)
{
    rpc_arena *arena = rpc_scratch(&nn->self->host);
    rpc_buffer fitting = {0};
    for (const known_storage *storage = datanode->storages; storage; storage = storage->next) {
        for (const known_replica *replica = LIST_FIRST(&storage->replicas); replica;
             replica = LIST_NEXT(replica, on_storage)) {
            const fs_block *block = fs_block_find(nn->blocks.contents, replica->set->block_id);
            if (block && block->state == FS_BLOCK_COMPLETE &&
                block->size_bytes >= request->min_block_size &&
                block_map_is_live(&nn->blocks, replica, block))
                rpc_buffer_append(&fitting, &arena->overflow, &block, sizeof block);
        }
    }
    const fs_block *const *blocks = (const void *)fitting.bytes;
    size_t count = fitting.size / sizeof *blocks;
    size_t first = (size_t)rpc_random_below(&nn->self->host.random, (int64_t)count);
    list->blocks = rpc_arena_alloc(arena, count * sizeof *list->blocks);
    for (uint64_t bytes = 0; list->n_blocks < count && bytes < request->size; list->n_blocks++) {
        const fs_block *block = blocks[(first + list->n_blocks) % count];
        list->blocks[list->n_blocks] = with_locations(nn, block, arena);
        bytes += block->size_bytes;
    }
}

static void get_blocks(void *context, rpc_incoming *call, const void *message)
{
    namenode *nn = context;
    const Hdfs__GetBlocksRequest *request = message;
    if ((int64_t)request->size <= 0 || (int64_t)request->min_block_size < 0) {
        rpc_throw(call, FS_ILLEGAL_ARGUMENT, "A size is not positive");
        return;
    }
    if (!namenode_may_write_or_throw(nn, call))
        return;
    const known_datanode *datanode = roster_find(&nn->datanodes, request->datanode->datanode_uuid);
    if (!datanode) {
        rpc_throw(call, FS_BAD_ARGUMENT, "Datanode %s not found.", request->datanode->host_name);
        return;
    }
    Hdfs__BlocksWithLocations list = HDFS__BLOCKS_WITH_LOCATIONS__INIT;
    if (!request->has_storage_type || request->storage_type == HDFS__STORAGE_TYPE__DISK)
        list_blocks(nn, datanode, request, &list);
    Hdfs__GetBlocksResponse response = HDFS__GET_BLOCKS_RESPONSE__INIT;
    response.blocks = &list;
    rpc_reply(call, &response);
}

/* Block access tokens are off, which is what these keys say. */
static void get_block_keys(void *context, rpc_incoming *call, const void *request)
{
    (void)context, (void)request;
    Hdfs__BlockKey key = HDFS__BLOCK_KEY__INIT;
    Hdfs__ExportedBlockKeys keys = HDFS__EXPORTED_BLOCK_KEYS__INIT;
    keys.current_key = &key;
    Hdfs__GetBlockKeysResponse response = HDFS__GET_BLOCK_KEYS_RESPONSE__INIT;
    response.keys = &keys;
    rpc_reply(call, &response);
}

/* No upgrade can be begun, so none is ever under way. */
static void is_upgrade_finalized(void *context, rpc_incoming *call, const void *request)
{
    (void)context, (void)request;
    Hdfs__IsUpgradeFinalizedResponse response = HDFS__IS_UPGRADE_FINALIZED_RESPONSE__INIT;
    response.is_upgrade_finalized = true;
    rpc_reply(call, &response);
}

static void is_rolling_upgrade(void *context, rpc_incoming *call, const void *request)
{
    (void)context, (void)request;
    rpc_reply_empty(call);
}

#define METHOD(name_, handler_, marking_, lock_, service_us)                                       \
    {                                                                                              \
        .name = (name_), .handler = (handler_), .marking = RPC_##marking_,                         \
        .lock = RPC_LOCK_##lock_, .service_ns = (service_us)*RPC_US                                \
    }

static const rpc_method methods[] = {
    METHOD("versionRequest", namenode_version_request, IDEMPOTENT, READ, 20),
    METHOD("getBlocks", get_blocks, IDEMPOTENT, READ, 1000),
    METHOD("getBlockKeys", get_block_keys, IDEMPOTENT, NONE, 20),
    METHOD("getTransactionId", get_transaction_id, IDEMPOTENT, NONE, 20),
    METHOD("getMostRecentCheckpointTxId", get_checkpoint_txid, IDEMPOTENT, NONE, 20),
    METHOD("rollEditLog", roll_edit_log, IDEMPOTENT, WRITE, 100),
    METHOD("startCheckpoint", start_checkpoint, AT_MOST_ONCE, WRITE, 100),
    METHOD("endCheckpoint", end_checkpoint, AT_MOST_ONCE, READ, 20),
    METHOD("isUpgradeFinalized", is_upgrade_finalized, IDEMPOTENT, NONE, 20),
    METHOD("isRollingUpgrade", is_rolling_upgrade, IDEMPOTENT, NONE, 20),
};

const rpc_protocol namenode_protocol = {
    .name = RPC_HADOOP "hdfs.server.protocol.NamenodeProtocol",
    .version = 1,
    .service = &hdfs__namenode_protocol_service__descriptor,
    .methods = methods,
    .method_count = RPC_COUNT(methods),
    .admit = admit,
};
