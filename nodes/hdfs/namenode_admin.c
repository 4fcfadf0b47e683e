/* ClientProtocol's methods about the cluster rather than the tree. */
#include "nodes/hdfs/fs/access.h"
#include "nodes/hdfs/namenode.h"
#include "proto/hdfs_blocks.pb-c.h"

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
    response.has_missing_repl_one_blocks = true;
    response.missing_repl_one_blocks = census.missing_with_one_copy;
    rpc_reply(call, &response);
}

/* No DataNode is ever decommissioned or in maintenance. */
void namenode_get_datanode_report(void *context, rpc_incoming *call, const void *request)
{
    namenode *nn = context;
    Hdfs__DatanodeReportType type = ((const Hdfs__GetDatanodeReportRequest *)request)->type;
    fs_call check = namenode_new_call(nn, rpc_incoming_user(call));
    if (!fs_check_superuser(&check)) {
        rpc_throw(call, check.exception.class_name, "%s", check.exception.message);
        return;
    }
    rpc_arena *arena = check.arena;
    const rpc_map *all = &nn->datanodes.liveness.workers;
    Hdfs__GetDatanodeReportResponse response = HDFS__GET_DATANODE_REPORT_RESPONSE__INIT;
    response.di = rpc_arena_alloc(arena, rpc_map_count(all) * sizeof *response.di);
    for (const known_datanode *datanode = rpc_map_first(all); datanode;
         datanode = rpc_map_next(datanode)) {
        Hdfs__DatanodeReportType own = roster_is_alive(&nn->datanodes, datanode)
                                           ? HDFS__DATANODE_REPORT_TYPE__LIVE
                                           : HDFS__DATANODE_REPORT_TYPE__DEAD;
        if (type == own || type == HDFS__DATANODE_REPORT_TYPE__ALL)
            response.di[response.n_di++] = roster_describe(&nn->datanodes, datanode, arena);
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
