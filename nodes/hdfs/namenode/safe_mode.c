/* Start-up safe mode, after BlockManagerSafeMode. */
#include "nodes/hdfs/namenode/namenode.h"

#define RECHECK_NS RPC_SECOND

static bool has_enough(namenode *nn)
{
    startup_watch *watch = &nn->startup;
    uint64_t version = nn->blocks.change_count + edit_log_txid(nn->log) + 1;
    if (watch->counted_version != version)
        watch->census = block_map_census(&nn->blocks);
    watch->counted_version = version;
    int64_t total = (int64_t)watch->census.total;
    return total - (int64_t)watch->census.missing >=
               rpc_scale(total, node_conf(nn->self, CONF_DFS_SAFE_MODE_THRESHOLD)) &&
           nn->datanodes.liveness.live_count >=
               (size_t)node_conf(nn->self, CONF_DFS_SAFE_MODE_DATANODES);
}

void namenode_set_safe_mode(namenode *nn, safe_mode mode)
{
    bool changes = !mode != !nn->safe_mode;
    nn->safe_mode = mode;
    if (!changes)
        return;
    rpc_mark(&nn->self->host, mode ? MARK_SAFE_MODE_ENTERED : MARK_SAFE_MODE_LEFT);
    node_note(nn->self, "%s safe mode", mode ? "entered" : "left");
}

static void recheck(void *context)
{
    namenode *nn = context;
    rpc_host *host = &nn->self->host;
    startup_watch *watch = &nn->startup;
    if (nn->safe_mode != SAFE_MODE_STARTUP)
        return;
    bool is_enough = has_enough(nn);
    if (is_enough && watch->leave_ns == RPC_NEVER)
        watch->leave_ns =
            rpc_now_ns(host) +
            (watch->census.total ? node_conf(nn->self, CONF_DFS_SAFE_MODE_EXTENSION) : 0);
    if (is_enough && rpc_now_ns(host) >= watch->leave_ns) {
        namenode_set_safe_mode(nn, SAFE_MODE_OFF);
    } else {
        rpc_timer_start(host, &watch->timer, RECHECK_NS, recheck, nn);
    }
}

void namenode_await_blocks(namenode *nn)
{
    nn->startup.leave_ns = RPC_NEVER;
    if (nn->safe_mode != SAFE_MODE_STARTUP)
        return;
    nn->safe_mode = SAFE_MODE_OFF;
    if (!has_enough(nn))
        namenode_set_safe_mode(nn, SAFE_MODE_STARTUP);
    recheck(nn);
}

void namenode_check_safe_mode(namenode *nn)
{
    if (!nn->startup.census.total)
        recheck(nn);
}
