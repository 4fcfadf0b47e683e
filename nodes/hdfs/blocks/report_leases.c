#include "nodes/hdfs/blocks/report_leases.h"

#include "nodes/hadoop.h"

typedef struct report_lease {
    rpc_map_entry entry;
    const known_datanode *holder;
    uint64_t id;
    int64_t granted_ns;
} report_lease;

static report_lease *find(const report_leases *self, const known_datanode *datanode)
{
    return rpc_map_find(&self->held, &datanode, sizeof datanode);
}

void report_leases_end(report_leases *self, const known_datanode *datanode)
{
    report_lease *lease = find(self, datanode);
    if (lease)
        rpc_map_remove(&self->held, lease);
    rpc_free(lease);
}

static void expire(report_leases *self)
{
    int64_t limit_ns =
        rpc_now_ns(&self->namenode->host) - node_conf(self->namenode, CONF_DFS_REPORT_LEASE_LENGTH);
    for (report_lease *oldest;
         (oldest = rpc_map_first(&self->held)) && oldest->granted_ns <= limit_ns;)
        report_leases_end(self, oldest->holder);
}

uint64_t report_leases_request(report_leases *self, const known_datanode *datanode)
{
    rpc_host *host = &self->namenode->host;
    report_leases_end(self, datanode);
    expire(self);
    if (!datanode->is_report_presumed &&
        rpc_map_count(&self->held) >= (size_t)node_conf(self->namenode, CONF_DFS_REPORT_LEASES)) {
        rpc_mark(host, MARK_REPORT_DEFERRED);
        return 0;
    }
    /* No lease of an earlier incarnation may pass for one of these. */
    uint64_t id = ((uint64_t)(self->namenode->boots - 1) << 32) + ++self->last_id;
    report_lease *lease = RPC_NEW(&host->heap, report_lease);
    *lease = (report_lease){.holder = datanode, .id = id, .granted_ns = rpc_now_ns(host)};
    rpc_map_add(&self->held, &host->heap, lease, &lease->holder, sizeof datanode);
    return id;
}

bool report_leases_allow(report_leases *self, const known_datanode *datanode, uint64_t id)
{
    expire(self);
    const report_lease *lease = find(self, datanode);
    return !id || (lease && lease->id == id);
}

void report_leases_stop(report_leases *self)
{
    rpc_map_clear(&self->held, rpc_free);
}
