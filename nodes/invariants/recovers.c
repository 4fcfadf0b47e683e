/* Judged when the run ends, if the faults have been healed for as long as the settings may take. */
#include "nodes/hadoop.h"
#include "nodes/invariants/invariants.h"

/* TCP's timer doubles up to this, so bytes can be that late after a partition has healed. */
#define MAX_RETRANSMISSION_NS (120 * RPC_SECOND)

typedef struct open_op {
    rpc_map_entry entry;
    int64_t op_id;
    const char *name;
    const node *client;
    int64_t began_ns;
    /* RPC_NEVER while a `hang` holds it: that fault does not heal for a call that it has struck,
     * and Hadoop's rpc timeout does not fire while other calls on the connection are answered. */
    int64_t free_since_ns;
} open_op;

typedef struct recovery {
    bool had_fault;
    int64_t quiet_since_ns;
    rpc_map ops;       /* oldest first */
    uint64_t *live_at; /* by node: the masters that count this worker as live */
    bool *is_watching; /* by group: its masters keep track of workers */
} recovery;

static void forget_workers(invariant_watch *watch, const node *master)
{
    recovery *self = watch->state;
    const node_layout *layout = watch->cluster->layout;
    if (!self->live_at) {
        self->live_at = rpc_alloc(watch->heap, layout->node_count * sizeof *self->live_at);
        self->is_watching = rpc_alloc(watch->heap, layout->group_count * sizeof(bool));
    }
    self->is_watching[master->group->index] = true;
    for (const node_group *group = layout->groups; group; group = group->next)
        for (uint32_t i = 0; group->role->needs == master->group->role && i < group->count; i++)
            self->live_at[group->first_node + i] &= ~master_bit(master);
}

/* An application may run for any time, so an op that waits for one proves nothing. */
static bool awaits_job(const char *op_name)
{
    for (const workload_op *const *op = hadoop_catalog.ops; *op; op++)
        if ((*op)->traits & OP_AWAITS_JOB && strcmp((*op)->name, op_name) == 0)
            return true;
    return false;
}

static void hear(invariant_watch *watch, const node_event *event)
{
    recovery *self = watch->state;
    open_op *op;
    switch (event->kind) {
    case EVENT_FAULT_ENDED:
        self->had_fault = true;
        self->quiet_since_ns = RPC_MAX(self->quiet_since_ns, event->number);
        break;
    case EVENT_NODE_DIED:
        self->quiet_since_ns = RPC_MAX(self->quiet_since_ns, watch->loop->now_ns);
        break;
    case EVENT_OP_BEGAN:
        op = RPC_NEW(watch->heap, open_op);
        *op = (open_op){.op_id = event->op_id,
                        .name = event->name,
                        .client = event->node,
                        .began_ns = watch->loop->now_ns,
                        .free_since_ns = watch->loop->now_ns};
        rpc_map_add(&self->ops, watch->heap, op, &op->op_id, sizeof op->op_id);
        break;
    case EVENT_OP_ENDED:
        op = rpc_map_find(&self->ops, &event->op_id, sizeof event->op_id);
        if (op)
            rpc_map_remove(&self->ops, op);
        rpc_free(op);
        break;
    case EVENT_OP_HUNG:
    case EVENT_OP_UNHUNG:
        op = rpc_map_find(&self->ops, &event->op_id, sizeof event->op_id);
        op->free_since_ns = event->kind == EVENT_OP_HUNG ? RPC_NEVER : watch->loop->now_ns;
        break;
    case EVENT_WORKERS_FORGOTTEN:
        if (is_judged_master(event->node))
            forget_workers(watch, event->node);
        break;
    default:
        if (self->live_at && is_judged_master(event->node)) {
            uint64_t *masters = &self->live_at[event->worker->host.id];
            *masters &= ~master_bit(event->node);
            *masters |= event->succeeded ? master_bit(event->node) : 0;
        }
    }
}

/* One after another: a stuck call gives up, a master starts and is elected, a worker's heartbeat
 * finds it, it leaves safe mode, and a caller sleeps between trying the masters. */
static int64_t waiting_time_ns(const node_group *group, int64_t master_count)
{
    const conf *settings = group->conf;
    int64_t timeout_ns = conf_get(settings, CONF_IPC_RPC_TIMEOUT);
    if (timeout_ns <= 0 && conf_get(settings, CONF_IPC_PING))
        return RPC_NEVER;
    timeout_ns = timeout_ns > 0 ? timeout_ns : conf_get(settings, CONF_IPC_PING_INTERVAL);
    int64_t stuck_ns = RPC_MAX(RPC_MAX(timeout_ns, MAX_RETRANSMISSION_NS),
                               RPC_MAX(conf_get(settings, CONF_HA_CHECK_TIMEOUT) +
                                           conf_get(settings, CONF_HA_THREAD_DUMP_TIMEOUT),
                                       conf_get(settings, CONF_DFS_JOURNAL_EPOCH_TIMEOUT)));
    int64_t election_ns = RPC_MAX(conf_get(settings, CONF_HA_SESSION_TIMEOUT),
                                  conf_get(settings, CONF_ZK_SESSION_TIMEOUT)) +
                          conf_get(settings, CONF_HA_GRACEFUL_TIMEOUT);
    int64_t heartbeat_ns = RPC_MAX(conf_get(settings, CONF_DFS_HEARTBEAT_INTERVAL),
                                   conf_get(settings, CONF_YARN_HEARTBEAT_INTERVAL));
    int64_t interval_ns = conf_get(settings, CONF_YARN_CONNECT_RETRY_INTERVAL);
    interval_ns =
        RPC_MAX(interval_ns, conf_get_or(settings, CONF_YARN_NM_CONNECT_RETRY_INTERVAL, 0));
    int64_t hdfs_ns = conf_get(settings, CONF_DFS_SAFE_MODE_EXTENSION) +
                      master_count * conf_get(settings, CONF_DFS_FAILOVER_SLEEP_MAX) * 3 / 2;
    int64_t yarn_ns =
        master_count * conf_get_or(settings, CONF_YARN_FAILOVER_SLEEP_MAX, interval_ns) * 3 / 2;
    return stuck_ns + group->startup_ns + election_ns + heartbeat_ns + RPC_MAX(hdfs_ns, yarn_ns);
}

/* Nothing restarts a process, or chooses among manual masters, but an administrator. */
static bool needs_administrator(const node_cluster *cluster, const node_group *group)
{
    if (group->role->traits & (ROLE_WORKER | ROLE_CLIENT))
        return false;
    uint32_t running = 0;
    for (uint32_t i = 0; i < group->count; i++)
        running += cluster->nodes[group->first_node + i].state &&
                   !cluster->nodes[group->first_node + i].observer;
    if (!(group->role->traits & ROLE_MASTER))
        return running < group->count;
    return !running || group->count > JUDGED_MASTERS ||
           (group_is_ha(group) && !group_is_elected(group));
}

/* RPC_NEVER if no time is long enough. */
static int64_t longest_wait_ns(const node_cluster *cluster)
{
    int64_t master_count = 1, wait_ns = 0;
    for (const node_group *group = cluster->layout->groups; group; group = group->next) {
        if (needs_administrator(cluster, group))
            return RPC_NEVER;
        if (group->role->traits & ROLE_MASTER)
            master_count = RPC_MAX(master_count, (int64_t)group->count);
    }
    for (const node_group *group = cluster->layout->groups; group; group = group->next)
        wait_ns = RPC_MAX(wait_ns, waiting_time_ns(group, master_count));
    return wait_ns;
}

static void check_masters(invariant_watch *watch, const node_group *masters, const char *quiet)
{
    const recovery *self = watch->state;
    const node *nodes = watch->cluster->nodes, *active = node_active_in(nodes, masters);
    if (!active) {
        invariant_violated(watch, "%s no master of %s is active", quiet, masters->name);
        return;
    }
    if (!self->live_at || !self->is_watching[masters->index])
        return;
    for (const node *worker = nodes; worker < nodes + watch->cluster->layout->node_count; worker++)
        if ((worker->group->role->traits & ROLE_WORKER) && worker->state &&
            worker->group->role->needs == masters->role &&
            !(self->live_at[worker->host.id] & master_bit(active)))
            invariant_violated(watch, "%s %s is not registered and live at %s, active since %s",
                               quiet, worker->host.name, active->host.name,
                               invariant_time(watch, active->active_since_ns));
}

static void finish(invariant_watch *watch)
{
    const recovery *self = watch->state;
    int64_t now_ns = watch->loop->now_ns, wait_ns = longest_wait_ns(watch->cluster);
    watch->abstains = !self->had_fault || now_ns - self->quiet_since_ns < wait_ns;
    if (watch->abstains)
        return;
    const char *quiet =
        rpc_format(watch->heap, "all has been quiet since %s, but at %s",
                   invariant_time(watch, self->quiet_since_ns), invariant_time(watch, now_ns));
    for (const node_group *group = watch->cluster->layout->groups; group; group = group->next)
        if (group->role->traits & ROLE_MASTER)
            check_masters(watch, group, quiet);
    for (const open_op *op = rpc_map_first(&self->ops); op; op = rpc_map_next(op))
        if (now_ns - op->free_since_ns >= wait_ns && !awaits_job(op->name)) {
            invariant_violated(watch, "%s the %s (op %lld) that %s began at %s has not ended",
                               quiet, op->name, (long long)op->op_id, op->client->host.name,
                               invariant_time(watch, op->began_ns));
            invariant_cite_op(watch, op->op_id);
        }
}

const node_invariant recovers_invariant = {
    .name = "recovers",
    .state_size = sizeof(recovery),
    .hears = EVENT_FAULT_ENDED | EVENT_NODE_DIED | EVENT_OP_BEGAN | EVENT_OP_ENDED | EVENT_OP_HUNG |
             EVENT_OP_UNHUNG | EVENT_WORKERS_FORGOTTEN | EVENT_WORKER_CHANGED,
    .hear = hear,
    .finish = finish,
};
