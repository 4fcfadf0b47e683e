/* Copies a replica to other DataNodes (Hadoop's DataTransfer): for a client that adds a node to
 * its pipeline, or for a NameNode that wants more replicas. */
#include "nodes/hdfs/datanode/datanode.h"

typedef struct copier {
    datanode_job job;
    channel *client; /* or NULL */
    channel *target;
    replica_sender sender;
} copier;

static void end(void *owner)
{
    copier *self = owner;
    channel_close(self->client);
    channel_close(self->target);
    rpc_buffer_free(&self->sender.spare);
    datanode_job_free(&self->job);
}

static void on_failed(void *context, const rpc_exception *error)
{
    copier *self = context;
    rpc_log(datanode_host(self->job.datanode), RPC_LOG_WARN, "failed to copy a block: %s",
            error->message);
    end(self);
}

static void on_answer(void *context, const void *message)
{
    copier *self = context;
    if (((const Hdfs__BlockOpResponse *)message)->status == HDFS__STATUS__SUCCESS)
        channel_send_message(self->client, message);
    end(self);
}

static void send_more(void *context)
{
    copier *self = context;
    if (self->sender.is_done ? !self->client
                             : !replica_sender_continue(&self->sender, self->target))
        end(self);
}

static copier *start(datanode *dn, const replica *source, Hdfs__ClientOperationHeader *header,
                     Hdfs__OpWriteBlock__BlockConstructionStage stage, Hdfs__DatanodeInfo **targets,
                     size_t target_count)
{
    rpc_host *host = datanode_host(dn);
    Hdfs__ExtendedBlock block = *header->base_header->block;
    block.generation_stamp = source->stamp;
    block.has_num_bytes = true;
    block.num_bytes = (uint64_t)replica_visible_bytes(source);
    Hdfs__OpWriteBlock *request = transfer_write_request(
        host, transfer_header(host, &block, header->base_header->token, header->client_name),
        targets, target_count, source->checksum);
    request->stage = stage;
    copier *self = datanode_job_new(dn, sizeof *self, end);
    self->job.copy_count = 1;
    self->sender = replica_sender_for(dn, source, 0, block.num_bytes);
    self->target = channel_open(host, targets[0]->id, OP_WRITE_BLOCK, request, on_failed, self);
    channel_set_timeout(self->target, transfer_timeout_ns(dn->self, target_count));
    channel_watch_drain(self->target, send_more);
    return self;
}

void copier_start_for_client(datanode *dn, channel *client, const Hdfs__OpTransferBlock *request)
{
    const Hdfs__ExtendedBlock *block = request->header->base_header->block;
    const replica *source = datanode_find(dn, block);
    if (!source || source->stamp < block->generation_stamp ||
        replica_state(source) > REPLICA_STATE(RBW) || !request->n_targets) {
        channel_close(client);
        return;
    }
    copier *self = start(dn, source, request->header,
                         source->state == REPLICA_STATE(RBW) ? WRITE_STAGE(TRANSFER_RBW)
                                                             : WRITE_STAGE(TRANSFER_FINALIZED),
                         request->targets, request->n_targets);
    self->client = client;
    channel_take_over(client, on_failed, self);
    channel_pause(client);
    channel_expect_messages(self->target, &hdfs__block_op_response__descriptor, on_answer);
}

void copier_start(datanode *dn, const Hdfs__Block *block, const Hdfs__DatanodeInfos *targets)
{
    const replica *source = replica_find(datanode_store(dn), block->block_id);
    if (!source || replica_state(source) != REPLICA_STATE(FINALIZED) ||
        source->stamp < block->gen_stamp || source->size_bytes < block->num_bytes ||
        !targets->n_datanodes)
        return;
    Hdfs__ExtendedBlock named = HDFS__EXTENDED_BLOCK__INIT;
    named.pool_id = datanode_pool_id(dn);
    named.block_id = block->block_id;
    start(dn, source, transfer_header(datanode_host(dn), &named, NULL, ""),
          WRITE_STAGE(PIPELINE_SETUP_CREATE), targets->datanodes, targets->n_datanodes);
}
