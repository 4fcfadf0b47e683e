/* ClientProtocol's methods about the cluster rather than the tree. */
#include "nodes/hdfs/blocks/counted.h"
#include "nodes/hdfs/fs/access.h"
#include "nodes/hdfs/namenode/namenode.h"
#include "proto/hdfs_blocks.pb-c.h"

bool namenode_is_superuser_or_throw(namenode *nn, rpc_incoming *call)
{
    fs_call check = namenode_new_call(nn, rpc_incoming_user(call));
    bool is_superuser = fs_check_superuser(&check);
    if (!is_superuser)
        rpc_throw(call, check.exception.class_name, "%s", check.exception.message);
    return is_superuser;
}

/* Only the active has deletions to order. */
static uint64_t count_pending_deletions(const namenode *nn)
{
    return nn->serves_clients ? block_map_count_useless(&nn->blocks) : 0;
}

void namenode_get_fs_stats(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    namenode *nn = context;
    if (!namenode_may_read_or_throw(nn, call))
        return;
    Hdfs__GetFsStatsResponse response = HDFS__GET_FS_STATS_RESPONSE__INIT;
    for (const known_datanode *datanode = rpc_map_first(&nn->datanodes.liveness.workers); datanode;
         datanode = rpc_map_next(datanode)) {
        response.capacity += datanode->capacity_bytes;
        response.used += datanode->used_bytes;
        response.remaining += datanode->remaining_bytes;
    }
    block_census census = block_map_census(&nn->blocks);
    response.under_replicated = census.under_replicated;
    response.corrupt_blocks = census.corrupt;
    response.missing_blocks = census.missing;
    response.has_missing_repl_one_blocks = response.has_pending_deletion_blocks = true;
    response.pending_deletion_blocks = count_pending_deletions(nn);
    response.missing_repl_one_blocks = census.missing_with_one_copy;
    rpc_reply(call, &response);
}

void namenode_get_replicated_stats(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    namenode *nn = context;
    if (!namenode_may_read_or_throw(nn, call))
        return;
    block_census census = block_map_census(&nn->blocks);
    Hdfs__GetFsReplicatedBlockStatsResponse response =
        HDFS__GET_FS_REPLICATED_BLOCK_STATS_RESPONSE__INIT;
    response.low_redundancy = census.under_replicated;
    response.pending_deletion_blocks = count_pending_deletions(nn);
    response.corrupt_blocks = census.corrupt;
    response.missing_blocks = census.missing;
    response.missing_repl_one_blocks = census.missing_with_one_copy;
    rpc_reply(call, &response);
}

/* No file is erasure coded, so every count is 0. */
void namenode_get_ec_stats(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    if (namenode_may_read_or_throw(context, call))
        rpc_reply_empty(call);
}

/* As by Hadoop's default, DataNodes do not report on their peers. */
void namenode_get_slow_datanodes(void *context, rpc_incoming *call, const void *request)
{
    (void)context, (void)request;
    rpc_reply_empty(call);
}

static Hdfs__DatanodeInfo *describe(const namenode *nn, const known_datanode *datanode,
                                    rpc_arena *arena)
{
    Hdfs__DatanodeInfo *info = roster_describe(&nn->datanodes, datanode, arena);
    info->has_num_blocks = true;
    info->num_blocks = (uint32_t)RPC_MIN(
        datanode->replica_count + counted_replicas_on(nn->blocks.counted, datanode), INT32_MAX);
    return info;
}

/* No DataNode is ever decommissioned or in maintenance. */
void namenode_get_datanode_report(void *context, rpc_incoming *call, const void *request)
{
    namenode *nn = context;
    Hdfs__DatanodeReportType type = ((const Hdfs__GetDatanodeReportRequest *)request)->type;
    if (!namenode_is_superuser_or_throw(nn, call))
        return;
    rpc_arena *arena = rpc_scratch(&nn->self->host);
    const rpc_map *all = &nn->datanodes.liveness.workers;
    Hdfs__GetDatanodeReportResponse response = HDFS__GET_DATANODE_REPORT_RESPONSE__INIT;
    response.di = rpc_arena_alloc(arena, rpc_map_count(all) * sizeof *response.di);
    for (const known_datanode *datanode = rpc_map_first(all); datanode;
         datanode = rpc_map_next(datanode)) {
        Hdfs__DatanodeReportType own = roster_is_alive(&nn->datanodes, datanode)
                                           ? HDFS__DATANODE_REPORT_TYPE__LIVE
                                           : HDFS__DATANODE_REPORT_TYPE__DEAD;
        if (type == own || type == HDFS__DATANODE_REPORT_TYPE__ALL)
            response.di[response.n_di++] = describe(nn, datanode, arena);
    }
    rpc_reply(call, &response);
}

void namenode_report_bad_blocks(void *context, rpc_incoming *call, const void *message)
{
    namenode *nn = context;
    const Hdfs__ReportBadBlocksRequest *request = message;
    if (!namenode_is_active_or_throw(nn, call))
        return;
    for (size_t i = 0; i < request->n_blocks; i++) {
        const Hdfs__LocatedBlock *bad = request->blocks[i];
        for (size_t j = 0; j < bad->n_locs; j++)
            block_map_mark_corrupt(
                &nn->blocks, roster_find(&nn->datanodes, bad->locs[j]->id->datanode_uuid), bad->b);
    }
    rpc_reply_empty(call);
}
