/* Block reports, full and incremental. */
#include <inttypes.h>

#include "nodes/hdfs/blocks/block_list.h"
#include "nodes/hdfs/blocks/counted.h"
#include "nodes/hdfs/namenode/namenode.h"

typedef struct storage_list {
    const reported_replica *replicas;
    size_t count;
    const reported_replica *counted; /* or NULL */
} storage_list;

static known_datanode *find_reporter_or_throw(const namenode *nn, rpc_incoming *call,
                                              const Hdfs__DatanodeID *id)
{
    known_datanode *datanode = namenode_find_registered(nn, id);
    if (!datanode)
        rpc_throw(call, RPC_IO_EXCEPTION,
                  "A block report came from %s, which is dead or not registered", id->host_name);
    return datanode;
}

/* An item for each storage, in scratch memory; or NULL. */
static storage_list *decode_or_throw(namenode *nn, rpc_incoming *call,
                                     const Hdfs__BlockReportRequest *request)
{
    rpc_arena *arena = rpc_scratch(&nn->self->host);
    storage_list *lists = rpc_arena_alloc(arena, (request->n_reports + 1) * sizeof *lists);
    uint64_t counted = 0;
    for (size_t i = 0; i < request->n_reports; i++) {
        storage_list *list = &lists[i];
        list->replicas = block_list_decode(request->reports[i], arena, &list->count);
        if (!list->replicas) {
            rpc_throw(call, RPC_IO_EXCEPTION, "The list of the blocks on %s is malformed",
                      request->reports[i]->storage->storage_uuid);
            return NULL;
        }
        if (nn->blocks.counted && list->count && list->replicas->block_id == COUNTED_BLOCK_ID) {
            list->counted = list->replicas++;
            list->count--;
            counted += RPC_MIN(list->counted->size_bytes, UINT32_MAX);
        }
    }
    int64_t most_bytes = node_conf(nn->self, CONF_IPC_MAX_REQUEST_BYTES);
    if (counted * COUNTED_REPORT_BYTES <= (uint64_t)most_bytes)
        return lists;
    rpc_mark(&nn->self->host, MARK_REPORT_REFUSED);
    rpc_throw(call, RPC_IO_EXCEPTION,
              "A report of %" PRIu64 " blocks is longer than ipc.maximum.data.length", counted);
    return NULL;
}

static void on_storage_read(void *context)
{
    namenode *nn = context;
    rpc_incoming_run_again(nn->reading.call);
}

/* Holds the lock for the time that the next storage's counted blocks would take, and then has the
 * call served again. False once there is none left. In start-up safe mode, Hadoop discards any
 * report but a DataNode's first. */
static bool reads_next_storage(namenode *nn, rpc_incoming *call, known_datanode *datanode,
                               const storage_list *lists, size_t count)
{
    counted_holding *holding = counted_holding_of(nn->blocks.counted, datanode);
    if (holding->storages_read >= count || !lists[holding->storages_read].counted ||
        datanode->is_report_presumed || (nn->safe_mode == SAFE_MODE_STARTUP && holding->is_known)) {
        holding->storages_read = 0;
        return false;
    }
    int64_t replicas = (int64_t)lists[holding->storages_read++].counted->size_bytes;
    nn->reading.call = call;
    nn->reading.work =
        (rpc_work){&nn->self->host, &nn->reading.timer,
                   rpc_scale(node_conf(nn->self, CONF_REPORT_TIME_PER_MILLION), replicas),
                   on_storage_read, nn};
    rpc_incoming_keep_handler(call);
    rpc_work_start(&nn->reading.work);
    return true;
}

static bool has_lease_or_throw(namenode *nn, rpc_incoming *call, const known_datanode *datanode,
                               const Hdfs__BlockReportContext *part)
{
    bool has_begun = datanode->counted && datanode->counted->storages_read;
    if (!part || has_begun || report_leases_allow(&nn->report_leases, datanode, part->lease_id))
        return true;
    rpc_mark(&nn->self->host, MARK_REPORT_REFUSED);
    rpc_throw(call, RPC_HADOOP "hdfs.server.protocol.InvalidBlockReportLeaseException",
              "The block report of %s has the lease 0x%" PRIx64 ", which is not valid",
              datanode->worker.name, part->lease_id);
    return false;
}

void namenode_block_report(void *context, rpc_incoming *call, const void *message)
{
    namenode *nn = context;
    const Hdfs__BlockReportRequest *request = message;
    const Hdfs__BlockReportContext *part = request->context;
    known_datanode *datanode = find_reporter_or_throw(nn, call, request->registration->datanode_id);
    if (!datanode || !has_lease_or_throw(nn, call, datanode, part))
        return;
    const storage_list *lists = decode_or_throw(nn, call, request);
    if (!lists ||
        (nn->blocks.counted && reads_next_storage(nn, call, datanode, lists, request->n_reports)))
        return;
    for (size_t i = 0; i < request->n_reports; i++)
        block_map_replace(
            &nn->blocks,
            roster_storage(&nn->datanodes, datanode, request->reports[i]->storage->storage_uuid),
            lists[i].replicas, lists[i].count);
    if (!part || part->current_rpc == (int64_t)part->total_rpcs - 1) {
        if (lists->counted)
            counted_note(nn->blocks.counted, datanode, lists->counted->generation_stamp);
        report_leases_end(&nn->report_leases, datanode);
        datanode->reported_ns = rpc_now_ns(&nn->self->host);
        datanode->is_report_presumed = false;
        nn->redundancy.has_new_report = true;
        rpc_mark(&nn->self->host, MARK_BLOCK_REPORT);
    }
    rpc_reply_empty(call);
}

static void note_change(namenode *nn, known_storage *storage,
                        const Hdfs__ReceivedDeletedBlockInfo *change)
{
    const Hdfs__Block *block = change->block;
    bool is_finalized = change->status == HDFS__RECEIVED_DELETED_BLOCK_INFO__BLOCK_STATUS__RECEIVED;
    if (nn->blocks.counted && block->block_id == COUNTED_BLOCK_ID) {
        if (counted_replicas_on(nn->blocks.counted, storage->datanode))
            counted_note(nn->blocks.counted, storage->datanode, block->num_bytes);
    } else if (change->status == HDFS__RECEIVED_DELETED_BLOCK_INFO__BLOCK_STATUS__DELETED) {
        block_map_remove(&nn->blocks, storage->datanode, block->block_id);
    } else {
        block_map_add(
            &nn->blocks, storage,
            &(reported_replica){block->block_id, block->gen_stamp, block->num_bytes, is_finalized});
    }
}

void namenode_block_changes(void *context, rpc_incoming *call, const void *message)
{
    namenode *nn = context;
    const Hdfs__BlockReceivedAndDeletedRequest *request = message;
    known_datanode *datanode = find_reporter_or_throw(nn, call, request->registration->datanode_id);
    if (!datanode)
        return;
    for (size_t i = 0; i < request->n_blocks; i++) {
        const Hdfs__StorageReceivedDeletedBlocks *changes = request->blocks[i];
        known_storage *storage = roster_storage(&nn->datanodes, datanode, changes->storage_uuid);
        for (size_t j = 0; j < changes->n_blocks; j++)
            note_change(nn, storage, changes->blocks[j]);
    }
    rpc_reply_empty(call);
}
