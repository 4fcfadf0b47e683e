/* What the active tells a DataNode to do, after DatanodeManager.handleHeartbeat. */
#include "nodes/hdfs/namenode.h"
#include "rpc/message.h"

enum {
    MAX_DELETIONS = 1000 /* dfs.block.invalidate.limit */
};

static Hdfs__Block *new_block(rpc_arena *arena, uint64_t id, uint64_t stamp, uint64_t size_bytes)
{
    Hdfs__Block *block = rpc_message_new(arena, &hdfs__block__descriptor);
    block->block_id = id;
    block->gen_stamp = stamp;
    block->has_num_bytes = true;
    block->num_bytes = size_bytes;
    return block;
}

/* Stale DataNodes are left out, unless that leaves fewer than two. */
static Hdfs__LocatedBlock *locate_for_recovery(namenode *nn, const fs_block *block,
                                               rpc_arena *arena)
{
    fs_cluster *cluster = &nn->blocks.cluster;
    const fs_block *named = block->source ? block->source : block;
    Hdfs__LocatedBlock *all = fs_located_new(arena, cluster->pool_id, named, UINT64_MAX);
    Hdfs__LocatedBlock *fresh = fs_located_new(arena, cluster->pool_id, named, UINT64_MAX);
    cluster->locate(cluster, block, arena, all);
    for (size_t i = 0; i < all->n_locs; i++)
        if (roster_is_fresh(&nn->datanodes,
                            roster_find(&nn->datanodes, all->locs[i]->id->datanode_uuid)))
            fs_located_add(fresh, arena, all->locs[i], all->storage_ids[i]);
    return fresh->n_locs > 1 ? fresh : all;
}

static Hdfs__BlockRecoveryCommand *take_recoveries(namenode *nn, known_datanode *datanode,
                                                   rpc_arena *arena)
{
    const uint64_t *ids = (const void *)datanode->recoveries->bytes;
    size_t count = datanode->recoveries->size / sizeof *ids;
    Hdfs__BlockRecoveryCommand *command =
        rpc_message_new(arena, &hdfs__block_recovery_command__descriptor);
    command->blocks = rpc_arena_alloc(arena, count * sizeof *command->blocks);
    for (size_t i = 0; i < count; i++) {
        const fs_block *block = fs_block_find(nn->blocks.contents, ids[i]);
        if (!block || !block->file || block->state != FS_BLOCK_RECOVERING)
            continue;
        Hdfs__RecoveringBlock *item = rpc_message_new(arena, &hdfs__recovering_block__descriptor);
        item->new_gen_stamp = block->recovery_stamp;
        item->block = locate_for_recovery(nn, block, arena);
        if (block->is_truncating)
            item->truncate_block =
                new_block(arena, block->id, block->recovery_stamp, block->size_bytes);
        command->blocks[command->n_blocks++] = item;
        rpc_mark(&nn->self->host, MARK_BLOCK_RECOVERY);
    }
    rpc_buffer_free(datanode->recoveries);
    rpc_free(datanode->recoveries);
    datanode->recoveries = NULL;
    return command->n_blocks ? command : NULL;
}

static Hdfs__BlockCommand *take_deletions(namenode *nn, known_datanode *datanode, rpc_arena *arena)
{
    Hdfs__BlockCommand *command = rpc_message_new(arena, &hdfs__block_command__descriptor);
    command->action = HDFS__BLOCK_COMMAND__ACTION__INVALIDATE;
    command->block_pool_id = (char *)nn->blocks.cluster.pool_id;
    command->blocks = rpc_arena_alloc(arena, MAX_DELETIONS * sizeof *command->blocks);
    reported_replica *useless = rpc_arena_alloc(arena, MAX_DELETIONS * sizeof *useless);
    command->n_blocks = block_map_take_useless(&nn->blocks, datanode, useless, MAX_DELETIONS);
    for (size_t i = 0; i < command->n_blocks; i++)
        command->blocks[i] = new_block(arena, useless[i].block_id, useless[i].generation_stamp,
                                       useless[i].size_bytes);
    return command->n_blocks ? command : NULL;
}

Hdfs__DatanodeCommand *namenode_next_command(namenode *nn, known_datanode *datanode)
{
    if (!nn->serves_clients || !nn->self->active || nn->safe_mode != SAFE_MODE_OFF)
        return NULL;
    rpc_arena *arena = rpc_scratch(&nn->self->host);
    Hdfs__DatanodeCommand *command = rpc_message_new(arena, &hdfs__datanode_command__descriptor);
    command->type = HDFS__DATANODE_COMMAND__TYPE__BLOCK_RECOVERY;
    if (datanode->recoveries && (command->recovery_command = take_recoveries(nn, datanode, arena)))
        return command;
    command->type = HDFS__DATANODE_COMMAND__TYPE__BLOCK;
    if (datanode->worker.heard_ns >= nn->self->active_since_ns)
        command->block_command = take_deletions(nn, datanode, arena);
    return command->block_command ? command : NULL;
}
