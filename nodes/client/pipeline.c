#include "nodes/client/pipeline.h"

#include "nodes/hdfs/transfer/requests.h"
#include "rpc/message.h"

enum {
    COPY_TRIES = 3
};

static void recover(pipeline *self, size_t bad_index);

static rpc_host *host_of(const pipeline *self)
{
    return &self->caller->self->host;
}

static void hang_up(pipeline *self)
{
    channel_close(self->channel);
    self->channel = NULL;
}

static void finish(pipeline *self, pipeline_outcome outcome, const rpc_exception *error)
{
    hang_up(self);
    self->done(self->context, outcome, error);
}

static void fail(pipeline *self, const char *message)
{
    finish(self, PIPELINE_FAILED, &(rpc_exception){RPC_IO_EXCEPTION, message, false});
}

static void drop_node(pipeline *self, size_t index)
{
    Hdfs__LocatedBlock *located = self->located;
    hang_up(self);
    self->bad_nodes = rpc_resize(&host_of(self)->heap, self->bad_nodes,
                                 (self->bad_count + 1) * sizeof *self->bad_nodes);
    self->bad_nodes[self->bad_count++] = located->locs[index];
    rpc_log(host_of(self), RPC_LOG_WARN, "excludes the DataNode %s",
            located->locs[index]->id->host_name);
    memmove(located->locs + index, located->locs + index + 1,
            (--located->n_locs - index) * sizeof *located->locs);
    if (index < located->n_storage_ids) {
        rpc_free(located->storage_ids[index]);
        memmove(located->storage_ids + index, located->storage_ids + index + 1,
                (--located->n_storage_ids - index) * sizeof *located->storage_ids);
    }
}

static Hdfs__ClientOperationHeader *header_of(const pipeline *self)
{
    return transfer_header(host_of(self), self->located->b, self->located->block_token,
                           hdfs_client_name(self->caller));
}

static const uint8_t *pattern_at(void *context, uint64_t offset, size_t size)
{
    (void)size;
    const pipeline *self = context;
    return self->pattern + (self->file_offset + offset) % PIPELINE_PATTERN_PERIOD;
}

static void send_more(void *context)
{
    pipeline *self = context;
    sender_send_batch(&self->sender, self->channel, pattern_at, self);
    self->sent_bytes = RPC_MAX(self->sent_bytes, self->sender.offset);
}

static void on_ack(void *context, const void *message)
{
    pipeline *self = context;
    const Hdfs__PipelineAck *ack = message;
    Hdfs__ExtendedBlock *block = self->located->b;
    size_t failed = ack_failed_index(ack);
    if (failed < ack->n_reply || ack->seqno != self->next_ack++) {
        recover(self, failed < RPC_MIN(ack->n_reply, self->located->n_locs) ? failed : 0);
        return;
    }
    if (self->is_closing) {
        finish(self, PIPELINE_WRITTEN, NULL);
        return;
    }
    block->num_bytes =
        RPC_MIN(block->num_bytes + packet_data_size(self->sender.checksum), self->sender.end);
    self->is_closing = block->num_bytes == self->sender.end;
    if (self->is_closing)
        sender_send_last(&self->sender, self->channel);
}

static void stream(pipeline *self)
{
    self->sender.offset = self->located->b->num_bytes;
    self->sender.seqno = self->next_ack = 0;
    channel_expect_messages(self->channel, &hdfs__pipeline_ack__descriptor, on_ack);
    channel_watch_drain(self->channel, send_more);
    send_more(self);
}

static void on_pipeline_updated(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    pipeline *self = context;
    self->awaits_namenode = false;
    self->located->b->generation_stamp = self->new_stamp;
    if (error)
        finish(self, PIPELINE_FAILED, error);
    else if (self->is_closing)
        finish(self, PIPELINE_WRITTEN, NULL);
    else if (self->channel)
        stream(self);
    else
        recover(self, 0);
}

static void update_pipeline(pipeline *self)
{
    const Hdfs__LocatedBlock *located = self->located;
    Hdfs__ExtendedBlock renewed = *located->b;
    renewed.generation_stamp = self->new_stamp;
    Hdfs__UpdatePipelineRequest request = HDFS__UPDATE_PIPELINE_REQUEST__INIT;
    request.client_name = hdfs_client_name(self->caller);
    request.old_block = located->b;
    request.new_block = &renewed;
    request.new_nodes =
        rpc_arena_alloc(rpc_scratch(host_of(self)), located->n_locs * sizeof *request.new_nodes);
    for (; request.n_new_nodes < located->n_locs; request.n_new_nodes++)
        request.new_nodes[request.n_new_nodes] = located->locs[request.n_new_nodes]->id;
    request.storage_ids = located->storage_ids;
    request.n_storage_ids = located->n_storage_ids;
    self->awaits_namenode = true;
    channel_expect_nothing(self->channel);
    hdfs_call(self->caller, "updatePipeline", &request, on_pipeline_updated, self);
}

static void blame(pipeline *self, size_t index)
{
    if (self->sent_bytes) {
        recover(self, index);
        return;
    }
    drop_node(self, index);
    finish(self, PIPELINE_NOT_SET_UP, NULL);
}

static void on_failed(void *context, const rpc_exception *error)
{
    (void)error;
    pipeline *self = context;
    if (self->awaits_namenode)
        hang_up(self);
    else
        blame(self, 0);
}

static size_t index_of_link(const pipeline *self, const char *name)
{
    for (size_t i = 0; name && i < self->located->n_locs; i++)
        if (strcmp(transfer_link_name(host_of(self), self->located->locs[i]->id), name) == 0)
            return i;
    return 0;
}

static void on_set_up(void *context, const void *message)
{
    pipeline *self = context;
    const Hdfs__BlockOpResponse *response = message;
    if (response->status != HDFS__STATUS__SUCCESS)
        blame(self, index_of_link(self, response->first_bad_link));
    else if (self->new_stamp)
        update_pipeline(self);
    else
        stream(self);
}

static void set_up(pipeline *self, Hdfs__OpWriteBlock__BlockConstructionStage stage)
{
    const Hdfs__LocatedBlock *located = self->located;
    Hdfs__OpWriteBlock *request = transfer_write_request(
        host_of(self), header_of(self), located->locs, located->n_locs, self->sender.checksum);
    request->stage = stage;
    request->min_bytes_rcvd = located->b->num_bytes;
    request->max_bytes_rcvd = self->sent_bytes;
    request->latest_generation_stamp = self->new_stamp;
    self->channel =
        channel_open(host_of(self), located->locs[0]->id, OP_WRITE_BLOCK, request, on_failed, self);
    channel_set_timeout(self->channel, transfer_timeout_ns(self->caller->self, located->n_locs));
    channel_expect_messages(self->channel, &hdfs__block_op_response__descriptor, on_set_up);
}

static void on_new_stamp(void *context, const void *message, const rpc_exception *error)
{
    pipeline *self = context;
    if (error) {
        finish(self, PIPELINE_FAILED, error);
        return;
    }
    const Hdfs__UpdateBlockForPipelineResponse *response = message;
    self->new_stamp = response->block->b->generation_stamp;
    set_up(self, self->is_closing ? WRITE_STAGE(PIPELINE_CLOSE_RECOVERY)
                                  : WRITE_STAGE(PIPELINE_SETUP_STREAMING_RECOVERY));
}

static void ask_for_new_stamp(pipeline *self)
{
    Hdfs__UpdateBlockForPipelineRequest request = HDFS__UPDATE_BLOCK_FOR_PIPELINE_REQUEST__INIT;
    request.block = self->located->b;
    request.client_name = hdfs_client_name(self->caller);
    hdfs_call(self->caller, "updateBlockForPipeline", &request, on_new_stamp, self);
}

static void on_copy_failed(void *context, const rpc_exception *error)
{
    pipeline *self = context;
    if (++self->failed_copies == COPY_TRIES)
        finish(self, PIPELINE_FAILED, error);
    else
        recover(self, self->added_index);
}

static void on_copied(void *context, const void *message)
{
    pipeline *self = context;
    if (((const Hdfs__BlockOpResponse *)message)->status != HDFS__STATUS__SUCCESS) {
        on_copy_failed(self, &(rpc_exception){RPC_IO_EXCEPTION, "Failed to add a datanode", false});
        return;
    }
    hang_up(self);
    self->failed_copies = 0;
    ask_for_new_stamp(self);
}

static bool has_node(const Hdfs__LocatedBlock *located, const Hdfs__DatanodeInfo *wanted)
{
    for (size_t i = 0; i < located->n_locs; i++)
        if (strcmp(located->locs[i]->id->datanode_uuid, wanted->id->datanode_uuid) == 0)
            return true;
    return false;
}

static void copy_to_added(pipeline *self)
{
    const Hdfs__LocatedBlock *located = self->located;
    size_t source = self->failed_copies % (located->n_locs - 1);
    source += source >= self->added_index;
    Hdfs__OpTransferBlock request = HDFS__OP_TRANSFER_BLOCK__INIT;
    request.header = header_of(self);
    request.targets = located->locs + self->added_index;
    request.n_targets = request.n_target_storage_types = 1;
    request.target_storage_types = transfer_disks(host_of(self), 1);
    self->channel = channel_open(host_of(self), located->locs[source]->id, OP_TRANSFER_BLOCK,
                                 &request, on_copy_failed, self);
    channel_set_timeout(self->channel, transfer_timeout_ns(self->caller->self, 2));
    channel_expect_messages(self->channel, &hdfs__block_op_response__descriptor, on_copied);
}

static void adopt(pipeline *self, const Hdfs__LocatedBlock *located, uint64_t acked_bytes)
{
    rpc_message_release(self->located);
    self->located = rpc_message_keep(&host_of(self)->heap, located);
    self->located->b->has_num_bytes = true;
    self->located->b->num_bytes = acked_bytes;
}

static void on_node_added(void *context, const void *message, const rpc_exception *error)
{
    pipeline *self = context;
    if (error) {
        finish(self, PIPELINE_FAILED, error);
        return;
    }
    const Hdfs__LocatedBlock *wider = ((const Hdfs__GetAdditionalDatanodeResponse *)message)->block;
    size_t added = 0;
    while (added < wider->n_locs && has_node(self->located, wider->locs[added]))
        added++;
    if (wider->n_locs != self->located->n_locs + 1 || added == wider->n_locs) {
        fail(self, "Failed to replace a bad datanode on the existing pipeline due to no more good "
                   "datanodes being available to try");
        return;
    }
    self->added_index = added;
    adopt(self, wider, self->located->b->num_bytes);
    copy_to_added(self);
}

static void ask_for_another_node(pipeline *self)
{
    Hdfs__GetAdditionalDatanodeRequest request = HDFS__GET_ADDITIONAL_DATANODE_REQUEST__INIT;
    request.src = self->path;
    request.blk = self->located->b;
    request.existings = self->located->locs;
    request.n_existings = self->located->n_locs;
    request.existing_storage_uuids = self->located->storage_ids;
    request.n_existing_storage_uuids = self->located->n_storage_ids;
    request.excludes = self->bad_nodes;
    request.n_excludes = self->bad_count;
    request.num_additional_nodes = 1;
    request.client_name = hdfs_client_name(self->caller);
    request.has_file_id = true;
    request.file_id = self->file_id;
    hdfs_call(self->caller, "getAdditionalDatanode", &request, on_node_added, self);
}

/* Hadoop's default policy replaces a node once half of three or more are gone. */
static void recover(pipeline *self, size_t bad_index)
{
    size_t replication = (size_t)node_conf(self->caller->self, CONF_DFS_REPLICATION);
    rpc_mark(host_of(self), MARK_PIPELINE_RECOVERY);
    drop_node(self, bad_index);
    if (!self->located->n_locs)
        fail(self, "All datanodes are bad");
    else if (replication >= 3 && self->located->n_locs <= replication / 2 && !self->is_closing)
        ask_for_another_node(self);
    else
        ask_for_new_stamp(self);
}

void pipeline_write(pipeline *self, const Hdfs__LocatedBlock *block, uint64_t file_offset,
                    uint64_t size_bytes)
{
    adopt(self, block, 0);
    self->sender = (packet_sender){
        .checksum = checksum_configured(node_settings(self->caller->self)), .end = size_bytes};
    self->file_offset = file_offset;
    self->sent_bytes = self->new_stamp = 0;
    self->is_closing = false;
    /* No later block is larger than the first. */
    if (!self->pattern) {
        size_t size =
            RPC_MIN(packet_data_size(self->sender.checksum), size_bytes) + PIPELINE_PATTERN_PERIOD;
        self->pattern = rpc_resize(&host_of(self)->heap, NULL, size);
        for (size_t i = 0; i < size; i++)
            self->pattern[i] = (uint8_t)(i % PIPELINE_PATTERN_PERIOD);
    }
    if (block->n_locs)
        set_up(self, WRITE_STAGE(PIPELINE_SETUP_CREATE));
    else
        fail(self, "the NameNode named no DataNode");
}

void pipeline_release(pipeline *self)
{
    hang_up(self);
    for (size_t i = 0; i < self->bad_count; i++)
        rpc_message_release(self->bad_nodes[i]);
    rpc_free(self->bad_nodes);
    rpc_message_release(self->located);
    rpc_free(self->pattern);
}
