/* The `read` op, as DFSInputStream does it: the first `size` bytes of a file, each block from the
 * first replica that works. When none does, it waits and asks the NameNode again. */
#include "nodes/client/hdfs_ops.h"
#include "nodes/client/ops.h"
#include "nodes/hdfs/transfer/channel.h"
#include "nodes/hdfs/transfer/requests.h"
#include "rpc/message.h"

enum {
    PREFETCH_BLOCKS = 10
};

typedef struct file_read {
    caller *caller;
    Hdfs__LocatedBlocks *locations;
    const Hdfs__LocatedBlock *block; /* being read from `source` */
    const Hdfs__DatanodeID *source;
    channel *channel;
    chunk_checksum checksum;
    uint64_t position, range_end; /* in the file */
    rpc_map dead_nodes;           /* a set of uuids */
    int64_t failures;             /* of all the replicas of this block */
} file_read;

static void read_next(file_read *self);
static void locate(void *context);

static rpc_host *host_of(const file_read *self)
{
    return &self->caller->self->host;
}

static void hang_up(file_read *self)
{
    channel_close(self->channel);
    self->channel = NULL;
}

static void release(void *task)
{
    file_read *self = task;
    hang_up(self);
    rpc_map_clear(&self->dead_nodes, rpc_free);
    rpc_message_release(self->locations);
    rpc_free(self);
}

static void try_another(file_read *self, const char *why)
{
    rpc_log(host_of(self), RPC_LOG_WARN, "cannot read from %s: %s", self->source->host_name, why);
    rpc_mark(host_of(self), MARK_REPLICA_FAILED);
    const char *uuid = self->source->datanode_uuid;
    rpc_set_add(&self->dead_nodes, &host_of(self)->heap, uuid, strlen(uuid));
    hang_up(self);
    read_next(self);
}

static void on_failed(void *context, const rpc_exception *error)
{
    try_another(context, error->message);
}

static void finish_block(file_read *self)
{
    Hdfs__ClientReadStatus status = HDFS__CLIENT_READ_STATUS__INIT;
    status.status = HDFS__STATUS__CHECKSUM_OK;
    channel_send_message(self->channel, &status);
    hang_up(self);
    self->failures = 0;
    read_next(self);
}

static void on_packet(void *context, const packet *received)
{
    file_read *self = context;
    uint64_t start = self->block->offset + (uint64_t)received->offset;
    if (!checksums_match(self->checksum, received->data, received->sums)) {
        try_another(self, "a checksum is wrong");
        return;
    }
    if (received->data.size && start <= self->position)
        self->position =
            RPC_MAX(self->position, RPC_MIN(start + received->data.size, self->range_end));
    if (received->is_last && self->position == self->range_end)
        finish_block(self);
    else if (received->is_last)
        try_another(self, "bytes are missing");
}

static void on_answer(void *context, const void *message)
{
    file_read *self = context;
    const Hdfs__BlockOpResponse *response = message;
    if (response->status == HDFS__STATUS__SUCCESS && response->read_op_checksum_info &&
        checksum_from_message(response->read_op_checksum_info->checksum, &self->checksum))
        channel_expect_packets(self->channel, on_packet);
    else
        try_another(self, response->message ? response->message : "it refused");
}

static void request_range(file_read *self, uint64_t end)
{
    const Hdfs__LocatedBlock *block = self->block;
    self->range_end = RPC_MIN(end, block->offset + block->b->num_bytes);
    Hdfs__OpReadBlock request = HDFS__OP_READ_BLOCK__INIT;
    request.header = transfer_header(host_of(self), block->b, block->block_token,
                                     hdfs_client_name(self->caller));
    request.offset = self->position - block->offset;
    request.len = self->range_end - self->position;
    self->channel =
        channel_open(host_of(self), self->source, OP_READ_BLOCK, &request, on_failed, self);
    channel_set_timeout(self->channel, transfer_timeout_ns(self->caller->self, 0));
    channel_expect_messages(self->channel, &hdfs__block_op_response__descriptor, on_answer);
}

static const Hdfs__LocatedBlock *block_at_position(const file_read *self)
{
    for (size_t i = 0; i < self->locations->n_blocks; i++) {
        const Hdfs__LocatedBlock *block = self->locations->blocks[i];
        if (self->position >= block->offset && self->position - block->offset < block->b->num_bytes)
            return block;
    }
    return NULL;
}

static const Hdfs__DatanodeID *choose_source(const file_read *self)
{
    for (size_t i = 0; i < self->block->n_locs; i++) {
        const Hdfs__DatanodeID *id = self->block->locs[i]->id;
        if (!rpc_map_find(&self->dead_nodes, id->datanode_uuid, strlen(id->datanode_uuid)))
            return id;
    }
    return NULL;
}

static void wait_and_locate(file_read *self)
{
    node *owner = self->caller->self;
    if (self->failures >= node_conf(owner, CONF_DFS_BLOCK_ACQUIRE_FAILURES)) {
        caller_finish(self->caller, &(rpc_exception){RPC_HADOOP "hdfs.BlockMissingException",
                                                     "Could not obtain block", false});
        return;
    }
    int64_t window_ns = node_conf(owner, CONF_DFS_RETRY_WINDOW);
    int64_t least_ns = rpc_scale(window_ns, self->failures++ * RPC_PPM);
    rpc_map_clear(&self->dead_nodes, rpc_free);
    caller_sleep(self->caller,
                 least_ns + rpc_random_below(&owner->host.random, least_ns + window_ns), locate,
                 self);
}

static uint64_t wanted_end(const file_read *self)
{
    return RPC_MIN(self->caller->step->size_bytes, self->locations->file_length);
}

static void read_next(file_read *self)
{
    if (self->position >= wanted_end(self))
        caller_finish(self->caller, NULL);
    else if (!(self->block = block_at_position(self)))
        locate(self);
    else if ((self->source = choose_source(self)))
        request_range(self, wanted_end(self));
    else
        wait_and_locate(self);
}

static void on_located(void *context, const void *message, const rpc_exception *error)
{
    static const rpc_exception no_block = {RPC_IO_EXCEPTION, "the NameNode named no block", false};
    file_read *self = context;
    const Hdfs__GetBlockLocationsResponse *response = message;
    if (error || !response->locations) {
        caller_finish(self->caller, error ? error : &no_block);
        return;
    }
    rpc_message_release(self->locations);
    self->locations = rpc_message_keep(&host_of(self)->heap, response->locations);
    if (self->position < wanted_end(self) && !block_at_position(self))
        caller_finish(self->caller, &no_block);
    else
        read_next(self);
}

static void locate(void *context)
{
    file_read *self = context;
    Hdfs__GetBlockLocationsRequest request = HDFS__GET_BLOCK_LOCATIONS_REQUEST__INIT;
    request.src = hdfs_path_or_own(self->caller, OWN_DATA_FILE);
    request.offset = self->position;
    request.length = (uint64_t)rpc_scale(node_conf(self->caller->self, CONF_DFS_BLOCK_SIZE),
                                         PREFETCH_BLOCKS * RPC_PPM);
    hdfs_call(self->caller, "getBlockLocations", &request, on_located, self);
}

static void start_read(caller *owner, const workload_step *step)
{
    (void)step;
    file_read *self = RPC_NEW(&owner->self->host.heap, file_read);
    self->caller = owner;
    owner->task = self;
    owner->release_task = release;
    locate(self);
}

const workload_op op_read = {"read", OP_TAKES_PATH | OP_TAKES_SIZE, &datanode_role, start_read};
