/* What the active tells a DataNode to do, after DatanodeManager.handleHeartbeat. */
#include "nodes/hdfs/blocks/block_list.h"
#include "nodes/hdfs/blocks/counted.h"
#include "nodes/hdfs/namenode/namenode.h"
#include "rpc/message.h"

enum {
    MAX_DELETIONS = 1000 /* dfs.block.invalidate.limit */
};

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
                block_message(arena, block->id, block->recovery_stamp, block->size_bytes);
        command->blocks[command->n_blocks++] = item;
        rpc_mark(&nn->self->host, MARK_BLOCK_RECOVERY);
    }
    roster_drop_recoveries(datanode);
    return command->n_blocks ? command : NULL;
}

static Hdfs__BlockCommand *take_deletions(namenode *nn, known_datanode *datanode, rpc_arena *arena)
{
    Hdfs__BlockCommand *command =
        block_command(arena, HDFS__BLOCK_COMMAND__ACTION__INVALIDATE, &nn->blocks, MAX_DELETIONS);
    reported_replica *useless = rpc_arena_alloc(arena, MAX_DELETIONS * sizeof *useless);
    command->n_blocks = block_map_take_useless(&nn->blocks, datanode, useless, MAX_DELETIONS);
    for (size_t i = 0; i < command->n_blocks; i++)
        command->blocks[i] = block_message(arena, useless[i].block_id, useless[i].generation_stamp,
                                           useless[i].size_bytes);
    return command->n_blocks ? command : NULL;
}

static bool gives_orders(const namenode *nn)
{
    return nn->serves_clients && nn->self->active && nn->safe_mode == SAFE_MODE_OFF;
}

static Hdfs__DatanodeCommand *add_command(Hdfs__HeartbeatResponse *response, rpc_arena *arena,
                                          Hdfs__DatanodeCommand__Type type)
{
    Hdfs__DatanodeCommand *command = rpc_message_new(arena, &hdfs__datanode_command__descriptor);
    command->type = type;
    return response->commands[response->n_commands++] = command;
}

static void add_block_command(Hdfs__HeartbeatResponse *response, rpc_arena *arena,
                              Hdfs__BlockCommand *order)
{
    if (order)
        add_command(response, arena, HDFS__DATANODE_COMMAND__TYPE__BLOCK)->block_command = order;
}

static Hdfs__BlockCommand *take_counted(namenode *nn, const known_datanode *datanode,
                                        size_t streams, rpc_arena *arena)
{
    uint64_t copies = counted_take_copies(nn->blocks.counted, datanode, streams);
    uint64_t count =
        copies ? copies : counted_take_deletions(nn->blocks.counted, datanode, MAX_DELETIONS);
    if (!count)
        return NULL;
    Hdfs__BlockCommand *command = block_command(arena,
                                                copies ? HDFS__BLOCK_COMMAND__ACTION__TRANSFER
                                                       : HDFS__BLOCK_COMMAND__ACTION__INVALIDATE,
                                                &nn->blocks, 1);
    command->blocks[command->n_blocks++] = block_message(arena, COUNTED_BLOCK_ID, 0, count);
    while (count--)
        rpc_mark(&nn->self->host, copies ? MARK_BLOCK_COPY : MARK_EXCESS_REPLICA);
    return command;
}

void namenode_add_commands(namenode *nn, known_datanode *datanode, uint32_t copies_under_way,
                           Hdfs__HeartbeatResponse *response)
{
    if (!gives_orders(nn))
        return;
    rpc_arena *arena = rpc_scratch(&nn->self->host);
    Hdfs__BlockRecoveryCommand *recovery =
        datanode->recoveries ? take_recoveries(nn, datanode, arena) : NULL;
    if (recovery) {
        add_command(response, arena, HDFS__DATANODE_COMMAND__TYPE__BLOCK_RECOVERY)
            ->recovery_command = recovery;
        return;
    }
    size_t streams =
        (size_t)RPC_MAX(node_conf(nn->self, CONF_DFS_MAX_STREAMS) - copies_under_way, 0);
    Hdfs__BlockCommand *copies =
        datanode->copy_orders ? redundancy_take_copies(&nn->redundancy, datanode, streams, arena)
                              : NULL;
    add_block_command(response, arena, copies);
    if (nn->blocks.counted)
        add_block_command(
            response, arena,
            take_counted(nn, datanode, streams - (copies ? copies->n_blocks : 0), arena));
    if (!LIST_EMPTY(&datanode->useless) && datanode->worker.heard_ns >= nn->self->active_since_ns)
        add_block_command(response, arena, take_deletions(nn, datanode, arena));
}

static void check_redundancy(void *context)
{
    namenode *nn = context;
    namenode_end_presumptions(nn);
    if (gives_orders(nn)) {
        size_t limit = nn->datanodes.liveness.live_count *
                       (size_t)node_conf(nn->self, CONF_DFS_WORK_MULTIPLIER);
        limit -= redundancy_run(&nn->redundancy, limit);
        if (nn->blocks.counted)
            counted_plan_round(nn->blocks.counted, limit);
    }
    rpc_timer_start(&nn->self->host, &nn->redundancy_timer,
                    node_conf(nn->self, CONF_DFS_REDUNDANCY_INTERVAL), check_redundancy, nn);
}

void namenode_watch_redundancy(namenode *nn)
{
    redundancy_start(&nn->redundancy, &nn->blocks);
    check_redundancy(nn);
}
