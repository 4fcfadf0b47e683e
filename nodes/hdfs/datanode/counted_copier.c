/* Orders about counted blocks. Sources and targets are spread alike, so a DataNode keeps the copies
 * that it is told to make, once their bytes would have reached a peer. */
#include "nodes/hdfs/datanode/datanode.h"

typedef struct counted_copier {
    datanode_job job;
    rpc_timer timer;
} counted_copier;

static void set_copies(datanode *dn, uint64_t copies)
{
    datanode_own_store(dn)->counted_copies = copies;
    datanode_announce(dn, &(replica){.id = COUNTED_BLOCK_ID, .size_bytes = copies},
                      BLOCK_STATUS(RECEIVED));
}

static void end(void *owner)
{
    counted_copier *self = owner;
    rpc_timer_stop(datanode_host(self->job.datanode), &self->timer);
    datanode_job_free(&self->job);
}

static void on_arrived(void *context)
{
    counted_copier *self = context;
    set_copies(self->job.datanode,
               datanode_store(self->job.datanode)->counted_copies + self->job.copy_count);
    end(self);
}

static void start(datanode *dn, uint32_t count)
{
    node *from = dn->self;
    uint32_t members = from->group->count;
    uint32_t step = 1 + (uint32_t)rpc_random_below(&from->host.random, members - 1);
    const node *to = node_at(from, from->group, (from->index + step) % members);
    size_t size = count * (size_t)RPC_MIN(node_conf(from, CONF_DFS_BLOCK_SIZE), UINT32_MAX);
    counted_copier *self = datanode_job_new(dn, sizeof *self, end);
    self->job.copy_count = count;
    rpc_timer_start(&from->host, &self->timer,
                    from->cluster->carry_ns(from->cluster, from, to, size), on_arrived, self);
}

void counted_obey(datanode *dn, Hdfs__BlockCommand__Action action, uint64_t count)
{
    uint64_t copies = datanode_store(dn)->counted_copies;
    if (action == HDFS__BLOCK_COMMAND__ACTION__TRANSFER)
        start(dn, (uint32_t)count);
    else
        set_copies(dn, copies - RPC_MIN(copies, count));
}
