/* The `write` op, as DFSOutputStream does it: create, then addBlock and a pipeline for each block,
 * then complete, with the lease renewed meanwhile. */
#include "nodes/client/ops.h"
#include "nodes/client/pipeline.h"
#include "rpc/message.h"

#define LEASE_RENEWAL_NS (30 * RPC_SECOND)
#define NOT_REPLICATED_YET RPC_HADOOP "hdfs.server.namenode.NotReplicatedYetException"

typedef struct file_write {
    pipeline pipeline;
    Hdfs__ExtendedBlock *previous; /* the last block written, or NULL */
    uint64_t written_bytes;
    int64_t waits; /* for the NameNode to hear of the last block */
    int64_t abandoned_blocks;
    rpc_timer renewal;
} file_write;

static void add_block(void *context);
static void complete(void *context);

static node *node_of(const file_write *self)
{
    return self->pipeline.caller->self;
}

static void release(void *task)
{
    file_write *self = task;
    rpc_timer_stop(&node_of(self)->host, &self->renewal);
    pipeline_release(&self->pipeline);
    rpc_message_release(self->previous);
    rpc_free(self->pipeline.path);
    rpc_free(self);
}

static void finish(file_write *self, const rpc_exception *error)
{
    caller_finish(self->pipeline.caller, error);
}

static void renew_lease(void *context)
{
    file_write *self = context;
    Hdfs__RenewLeaseRequest request = HDFS__RENEW_LEASE_REQUEST__INIT;
    request.client_name = hdfs_client_name(self->pipeline.caller);
    rpc_call(hdfs_proxy(self->pipeline.caller), "renewLease", &request, rpc_ignore_reply, NULL);
    rpc_timer_start(&node_of(self)->host, &self->renewal, LEASE_RENEWAL_NS, renew_lease, self);
}

static void wait_or_fail(file_write *self, rpc_callback *again, const rpc_exception *error)
{
    node *owner = node_of(self);
    if (self->waits == node_conf(owner, CONF_DFS_FOLLOWING_BLOCK_RETRIES)) {
        finish(self, error);
        return;
    }
    int64_t sleep_ns = node_conf(owner, CONF_DFS_FOLLOWING_BLOCK_DELAY);
    int64_t longest_ns = node_conf(owner, CONF_DFS_FOLLOWING_BLOCK_MAX_DELAY);
    for (int64_t i = 0; i < self->waits && sleep_ns < longest_ns; i++)
        sleep_ns = RPC_MIN(2 * sleep_ns, longest_ns);
    self->waits++;
    caller_sleep(self->pipeline.caller, sleep_ns, again, self);
}

static void on_completed(void *context, const void *response, const rpc_exception *error)
{
    static const rpc_exception too_few = {
        RPC_IO_EXCEPTION,
        "Unable to close file because the last block does not have enough number of replicas",
        false};
    if (error || ((const Hdfs__CompleteResponse *)response)->result)
        finish(context, error);
    else
        wait_or_fail(context, complete, &too_few);
}

static void complete(void *context)
{
    file_write *self = context;
    Hdfs__CompleteRequest request = HDFS__COMPLETE_REQUEST__INIT;
    request.src = self->pipeline.path;
    request.client_name = hdfs_client_name(self->pipeline.caller);
    request.last = self->previous;
    request.has_file_id = true;
    request.file_id = self->pipeline.file_id;
    hdfs_call(self->pipeline.caller, "complete", &request, on_completed, self);
}

static uint64_t bytes_left(const file_write *self)
{
    return self->pipeline.caller->step->size_bytes - self->written_bytes;
}

static void carry_on(file_write *self)
{
    self->waits = 0;
    (bytes_left(self) ? add_block : complete)(self);
}

static void on_abandoned(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    file_write *self = context;
    if (error)
        finish(self, error);
    else if (self->abandoned_blocks++ == node_conf(node_of(self), CONF_DFS_BLOCK_WRITE_RETRIES))
        finish(self, &(rpc_exception){RPC_IO_EXCEPTION, "Unable to create new block", false});
    else
        carry_on(self);
}

static void abandon_block(file_write *self)
{
    Hdfs__AbandonBlockRequest request = HDFS__ABANDON_BLOCK_REQUEST__INIT;
    request.b = self->pipeline.located->b;
    request.src = self->pipeline.path;
    request.holder = hdfs_client_name(self->pipeline.caller);
    request.has_file_id = true;
    request.file_id = self->pipeline.file_id;
    hdfs_call(self->pipeline.caller, "abandonBlock", &request, on_abandoned, self);
}

static void on_block_done(void *context, pipeline_outcome outcome, const rpc_exception *error)
{
    file_write *self = context;
    if (outcome == PIPELINE_FAILED) {
        finish(self, error);
    } else if (outcome == PIPELINE_NOT_SET_UP) {
        abandon_block(self);
    } else {
        rpc_message_release(self->previous);
        self->previous = rpc_message_keep(&node_of(self)->host.heap, self->pipeline.located->b);
        self->written_bytes += self->previous->num_bytes;
        self->abandoned_blocks = 0;
        carry_on(self);
    }
}

static void on_block_added(void *context, const void *response, const rpc_exception *error)
{
    file_write *self = context;
    uint64_t block_bytes = (uint64_t)node_conf(node_of(self), CONF_DFS_BLOCK_SIZE);
    if (!error)
        pipeline_write(&self->pipeline, ((const Hdfs__AddBlockResponse *)response)->block,
                       self->written_bytes, RPC_MIN(bytes_left(self), block_bytes));
    else if (strcmp(error->class_name, NOT_REPLICATED_YET) == 0)
        wait_or_fail(self, add_block, error);
    else
        finish(self, error);
}

static void add_block(void *context)
{
    file_write *self = context;
    Hdfs__AddBlockRequest request = HDFS__ADD_BLOCK_REQUEST__INIT;
    request.src = self->pipeline.path;
    request.client_name = hdfs_client_name(self->pipeline.caller);
    request.previous = self->previous;
    request.exclude_nodes = self->pipeline.bad_nodes;
    request.n_exclude_nodes = self->pipeline.bad_count;
    request.has_file_id = true;
    request.file_id = self->pipeline.file_id;
    hdfs_call(self->pipeline.caller, "addBlock", &request, on_block_added, self);
}

static void on_created(void *context, const void *response, const rpc_exception *error)
{
    file_write *self = context;
    if (error) {
        finish(self, error);
        return;
    }
    const Hdfs__HdfsFileStatus *status = ((const Hdfs__CreateResponse *)response)->fs;
    self->pipeline.file_id = status ? status->file_id : 0;
    rpc_timer_start(&node_of(self)->host, &self->renewal, LEASE_RENEWAL_NS, renew_lease, self);
    carry_on(self);
}

static void start_write(caller *owner, const workload_step *step)
{
    rpc_heap *heap = &owner->self->host.heap;
    char *path = hdfs_path_or_numbered(owner, "written", owner->progress->writes += !step->path);
    file_write *self = RPC_NEW(heap, file_write);
    self->pipeline = (pipeline){
        .caller = owner, .path = rpc_copy_text(heap, path), .done = on_block_done, .context = self};
    owner->task = self;
    owner->release_task = release;
    hdfs_create(owner, path, HDFS__CREATE_FLAG__CREATE | HDFS__CREATE_FLAG__OVERWRITE, on_created,
                self);
}

const workload_op op_write = {"write", OP_TAKES_PATH | OP_TAKES_SIZE, &datanode_role, start_write};
