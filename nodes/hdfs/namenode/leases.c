/* The hard limit of leases, after LeaseManager.Monitor. */
#include "nodes/hdfs/namenode/namenode.h"

static void expire_leases(namenode *nn)
{
    rpc_host *host = &nn->self->host;
    int64_t limit_ns =
        rpc_now_ns(host) - node_conf(nn->self, CONF_DFS_LEASE_HARD_LIMIT) * RPC_SECOND;
    /* Expiry changes the lists, so it waits until they have been read. */
    rpc_buffer expired = {0};
    for (const fs_lease *lease = TAILQ_FIRST(&nn->blocks.contents->leases_by_age);
         lease && lease->renewed_ns < limit_ns; lease = TAILQ_NEXT(lease, by_age))
        for (const fs_file *file = TAILQ_FIRST(&lease->files); file;
             file = TAILQ_NEXT(file, in_lease))
            rpc_buffer_append(&expired, &host->heap, &file->inode_id, sizeof file->inode_id);
    const uint64_t *inode_ids = (const void *)expired.bytes;
    for (size_t i = 0; i < expired.size / sizeof *inode_ids; i++)
        namenode_expire_lease(nn, inode_ids[i]);
    rpc_buffer_free(&expired);
}

static void check_leases(void *context)
{
    namenode *nn = context;
    if (nn->safe_mode == SAFE_MODE_OFF)
        expire_leases(nn);
    rpc_timer_start(&nn->self->host, &nn->lease_timer,
                    node_conf(nn->self, CONF_DFS_LEASE_RECHECK_INTERVAL), check_leases, nn);
}

void namenode_watch_leases(namenode *nn)
{
    for (fs_lease *lease = TAILQ_FIRST(&nn->blocks.contents->leases_by_age); lease;
         lease = TAILQ_NEXT(lease, by_age))
        lease->renewed_ns = rpc_now_ns(&nn->self->host);
    check_leases(nn);
}
