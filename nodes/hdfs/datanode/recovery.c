/* Block recovery as the primary (Hadoop's BlockRecoveryWorker): ask each holder about its replica,
 * choose a length, have the best replicas cut to it, and tell the active NameNode. If it fails,
 * the NameNode orders another. */
#include "nodes/hdfs/datanode/datanode.h"
#include "nodes/security/login.h"
#include "rpc/message.h"

typedef struct holder {
    rpc_proxy *proxy; /* NULL if its address is no use */
    bool takes_part;
    Hdfs__ReplicaState state;
    uint64_t stamp, size_bytes;
    char *storage_uuid; /* set once it has updated its replica */
} holder;

typedef struct recovery {
    datanode_job job;
    Hdfs__RecoveringBlock *command;
    rpc_client *client;
    rpc_timer timer;
    uint64_t new_size_bytes;
    size_t next, answer_count, holder_count;
    holder holders[];
} recovery;

static void ask_next(recovery *self);
static void update_next(recovery *self);

static rpc_host *host_of(const recovery *self)
{
    return datanode_host(self->job.datanode);
}

static void end(void *owner)
{
    recovery *self = owner;
    for (size_t i = 0; i < self->holder_count; i++) {
        rpc_proxy_destroy(self->holders[i].proxy);
        rpc_free(self->holders[i].storage_uuid);
    }
    rpc_client_destroy(self->client);
    rpc_timer_stop(host_of(self), &self->timer);
    rpc_message_release(self->command);
    datanode_job_free(&self->job);
}

/* A client cannot be destroyed from inside its own callback. */
static void finish(recovery *self, const char *failure)
{
    if (failure)
        rpc_log(host_of(self), RPC_LOG_WARN, "cannot recover %s: %s",
                datanode_block_name(self->job.datanode, self->command->block->b), failure);
    rpc_timer_start(host_of(self), &self->timer, 0, end, self);
}

static void commit(recovery *self, bool deletes_block)
{
    const datanode_actor *active = actor_for_active(self->job.datanode);
    Hdfs__CommitBlockSynchronizationRequest request =
        HDFS__COMMIT_BLOCK_SYNCHRONIZATION_REQUEST__INIT;
    request.block = self->command->block->b;
    request.new_gen_stamp = self->command->new_gen_stamp;
    request.new_length = self->new_size_bytes;
    request.close_file = true;
    request.delete_block = deletes_block;
    rpc_arena *scratch = rpc_scratch(host_of(self));
    request.new_targets = rpc_arena_alloc(scratch, self->holder_count * sizeof(void *));
    request.new_target_storages = rpc_arena_alloc(scratch, self->holder_count * sizeof(char *));
    for (size_t i = 0; i < self->holder_count; i++) {
        if (!self->holders[i].storage_uuid)
            continue;
        request.new_targets[request.n_new_targets++] = self->command->block->locs[i]->id;
        request.new_target_storages[request.n_new_target_storages++] =
            self->holders[i].storage_uuid;
    }
    if (!deletes_block && !request.n_new_targets) {
        finish(self, "no replica could be updated");
    } else if (!active) {
        finish(self, "no NameNode is active");
    } else {
        rpc_call(active->proxy, "commitBlockSynchronization", &request, rpc_ignore_reply, NULL);
        finish(self, NULL);
    }
}

static void on_updated(void *context, const void *message, const rpc_exception *error)
{
    recovery *self = context;
    const Hdfs__UpdateReplicaUnderRecoveryResponse *response = message;
    if (!error)
        self->holders[self->next].storage_uuid = rpc_copy_text(
            &host_of(self)->heap, response->storage_uuid ? response->storage_uuid : "");
    self->next++;
    update_next(self);
}

static void update_next(recovery *self)
{
    while (self->next < self->holder_count && !self->holders[self->next].takes_part)
        self->next++;
    if (self->next == self->holder_count) {
        commit(self, false);
        return;
    }
    const holder *next = &self->holders[self->next];
    const Hdfs__Block *cut = self->command->truncate_block;
    Hdfs__ExtendedBlock block = *self->command->block->b;
    block.generation_stamp = next->stamp;
    block.has_num_bytes = true;
    block.num_bytes = next->size_bytes;
    Hdfs__UpdateReplicaUnderRecoveryRequest request =
        HDFS__UPDATE_REPLICA_UNDER_RECOVERY_REQUEST__INIT;
    request.block = &block;
    request.recovery_id = self->command->new_gen_stamp;
    request.new_length = self->new_size_bytes;
    request.has_new_block_id = true;
    request.new_block_id = cut ? cut->block_id : block.block_id;
    rpc_call(next->proxy, "updateReplicaUnderRecovery", &request, on_updated, self);
}

/* The shortest of the replicas in the best state, or NULL. */
static const holder *find_best(const recovery *self)
{
    const holder *best = NULL;
    for (const holder *each = self->holders; each < self->holders + self->holder_count; each++)
        if (each->takes_part &&
            (!best || each->state < best->state ||
             (each->state == best->state && each->size_bytes < best->size_bytes)))
            best = each;
    return best;
}

static void choose_length(recovery *self)
{
    const holder *best = find_best(self);
    if (!best) {
        commit(self, true);
        return;
    }
    if (best->state > REPLICA_STATE(RWR)) {
        finish(self, "no replica is in a state to be recovered");
        return;
    }
    for (holder *each = self->holders; each < self->holders + self->holder_count; each++) {
        bool is_as_long = each->size_bytes == best->size_bytes;
        if (each->takes_part && each->state == REPLICA_STATE(FINALIZED) && !is_as_long) {
            finish(self, "finalized replicas differ in size");
            return;
        }
        each->takes_part &=
            each->state == best->state || (each->state == REPLICA_STATE(RBW) && is_as_long);
    }
    const Hdfs__Block *cut = self->command->truncate_block;
    self->new_size_bytes = cut ? cut->num_bytes : best->size_bytes;
    self->next = 0;
    update_next(self);
}

static void on_asked(void *context, const void *message, const rpc_exception *error)
{
    recovery *self = context;
    const Hdfs__InitReplicaRecoveryResponse *response = message;
    if (error && strcmp(error->class_name, RECOVERY_IN_PROGRESS) == 0) {
        finish(self, "a later recovery has begun");
        return;
    }
    holder *asked = &self->holders[self->next++];
    self->answer_count += !error;
    if (!error && response->replica_found && response->block) {
        asked->state = response->state;
        asked->stamp = response->block->gen_stamp;
        asked->size_bytes = response->block->num_bytes;
        asked->takes_part =
            asked->size_bytes && asked->stamp >= self->command->block->b->generation_stamp;
    }
    ask_next(self);
}

static void ask_next(recovery *self)
{
    while (self->next < self->holder_count && !self->holders[self->next].proxy)
        self->next++;
    if (self->next < self->holder_count) {
        Hdfs__InitReplicaRecoveryRequest request = HDFS__INIT_REPLICA_RECOVERY_REQUEST__INIT;
        request.block = self->command;
        rpc_call(self->holders[self->next].proxy, "initReplicaRecovery", &request, on_asked, self);
    } else if (self->answer_count) {
        choose_length(self);
    } else {
        finish(self, "all DataNodes failed");
    }
}

static rpc_proxy *proxy_to(const recovery *self, const Hdfs__DatanodeID *id)
{
    node *owner = self->job.datanode->self;
    rpc_endpoint endpoint = {.name = id->host_name};
    if (!transfer_address(id->ip_addr, id->ipc_port, &endpoint.address))
        return NULL;
    rpc_proxy_options options = node_proxy_options(owner, &inter_datanode_protocol);
    login_apply(owner, owner, &options.connection); /* its peers are set up as it is */
    options.servers = &endpoint;
    options.server_count = 1;
    options.connection.rpc_timeout_ns = transfer_timeout_ns(owner, 0);
    return rpc_proxy_create(self->client, &options);
}

void recovery_start(datanode *dn, const Hdfs__RecoveringBlock *command)
{
    rpc_host *host = datanode_host(dn);
    size_t count = command->block->n_locs;
    recovery *self = datanode_job_new(dn, sizeof *self + count * sizeof(holder), end);
    self->command = rpc_message_keep(&host->heap, command);
    self->client = rpc_client_create(host);
    self->holder_count = count;
    for (size_t i = 0; i < count; i++)
        self->holders[i].proxy = proxy_to(self, self->command->block->locs[i]->id);
    ask_next(self);
}
