#include "scenarios/engine/census.h"

#include <stdlib.h>

/* Sixteen buckets to each doubling, so a bucket's bound is within 1/16 of its values. */
enum {
    SUB_BITS = 4,
    SUB_BUCKETS = 1 << SUB_BITS,
    DOUBLINGS = 64 - SUB_BITS
};

/* In the current interval. */
typedef struct port_census {
    int64_t calls;
    rpc_server_load peak;
    rpc_server_load latest; /* the next interval starts from it, as it may see no step at all */
} port_census;

/* Of times, in microseconds. */
typedef struct histogram {
    int64_t interval_max_us;
    int64_t *counts[DOUBLINGS]; /* SUB_BUCKETS each; NULL until a time falls in one */
} histogram;

typedef struct master_census {
    port_census ports[NODE_MAX_PORTS]; /* in the order of their first calls */
    size_t port_count;
    bool is_watching; /* it has begun to watch workers, as a standby ResourceManager has not */
    int64_t (*workers)[WORKER_STATE_COUNT]; /* by group */
} master_census;

typedef struct group_census {
    /* Of masters. */
    master_census *masters;
    const node *last_active;
    int64_t failovers;
    /* Of workers. */
    int64_t heartbeats, earlier_heartbeats;
    int64_t false_deaths;
    histogram *latencies, *gaps;
    int64_t *answered_us; /* when each worker last was, or 0 */
} group_census;

struct census {
    rpc_heap *heap;
    const node_cluster *cluster;
    store *results;
    const node_group **sampled; /* the groups of masters and of workers; NULL ends them */
    group_census groups[];
};

census *census_create(rpc_heap *heap, const node_cluster *cluster, store *results)
{
    const node_layout *layout = cluster->layout;
    census *counts = rpc_alloc(heap, sizeof *counts + layout->group_count * sizeof(group_census));
    counts->heap = heap;
    counts->cluster = cluster;
    counts->results = results;
    const node_group **sampled = counts->sampled =
        (const node_group **)rpc_alloc(heap, (layout->group_count + 1) * sizeof *sampled);
    for (const node_group *group = layout->groups; group; group = group->next) {
        if (group->role->traits & (ROLE_MASTER | ROLE_WORKER))
            *sampled++ = group;
        group_census *tally = &counts->groups[group->index];
        if (group->role->traits & ROLE_WORKER) {
            tally->latencies = RPC_NEW(heap, histogram);
            tally->gaps = RPC_NEW(heap, histogram);
            tally->answered_us = rpc_alloc(heap, group->count * sizeof(int64_t));
        }
        if (!(group->role->traits & ROLE_MASTER))
            continue;
        tally->masters = rpc_alloc(heap, group->count * sizeof(master_census));
        for (uint32_t i = 0; i < group->count; i++)
            tally->masters[i].workers =
                rpc_alloc(heap, layout->group_count * sizeof *tally->masters->workers);
    }
    return counts;
}

/* NULL if the node is not a master. */
static master_census *of_master(const census *counts, const node *master)
{
    master_census *masters = counts->groups[master->group->index].masters;
    return masters ? &masters[master->index] : NULL;
}

void census_role_changed(census *counts, const node *master)
{
    group_census *tally = &counts->groups[master->group->index];
    master_census *own = of_master(counts, master);
    for (size_t i = 0; own && !master->state && i < own->port_count; i++)
        own->ports[i].latest = (rpc_server_load){.port = own->ports[i].peak.port};
    if (!master->active)
        return;
    tally->failovers += tally->last_active && tally->last_active != master;
    tally->last_active = master;
}

void census_forget_workers(census *counts, const node *master)
{
    master_census *tally = of_master(counts, master);
    tally->is_watching = true;
    memset(tally->workers, 0, counts->cluster->layout->group_count * sizeof *tally->workers);
}

const node *census_worker_changed(census *counts, const node *master, const char *name,
                                  worker_state from, worker_state to)
{
    const node *worker = node_named(master, name);
    if (!worker || worker->group->role->needs != master->group->role)
        return NULL;
    int64_t *states = of_master(counts, master)->workers[worker->group->index];
    states[from]--;
    states[to]++;
    counts->groups[worker->group->index].false_deaths +=
        to == WORKER_DEAD && master->active && worker->state;
    return worker;
}

static size_t bucket_of(uint64_t value)
{
    if (value < SUB_BUCKETS)
        return value;
    int shift = 63 - __builtin_clzll(value) - SUB_BITS;
    return (size_t)shift * SUB_BUCKETS + (value >> shift);
}

static int64_t upper_bound_of(size_t bucket)
{
    size_t shift = bucket < SUB_BUCKETS ? 0 : bucket / SUB_BUCKETS - 1;
    return (int64_t)(((bucket - shift * SUB_BUCKETS + 1) << shift) - 1);
}

static void histogram_add(histogram *times, rpc_heap *heap, int64_t time_us)
{
    size_t bucket = bucket_of((uint64_t)time_us);
    int64_t **doubling = &times->counts[bucket / SUB_BUCKETS];
    if (!*doubling)
        *doubling = rpc_alloc(heap, SUB_BUCKETS * sizeof(int64_t));
    (*doubling)[bucket % SUB_BUCKETS]++;
    times->interval_max_us = RPC_MAX(times->interval_max_us, time_us);
}

void census_heartbeat(census *counts, const node *worker, int64_t latency_ns)
{
    group_census *tally = &counts->groups[worker->group->index];
    tally->heartbeats++;
    histogram_add(tally->latencies, counts->heap, latency_ns / RPC_US);
    int64_t now_us = worker->host.loop->now_ns / RPC_US,
            *answered_us = &tally->answered_us[worker->index];
    if (*answered_us)
        histogram_add(tally->gaps, counts->heap, now_us - *answered_us);
    *answered_us = now_us;
}

static port_census *of_port(master_census *master, uint16_t port)
{
    for (size_t i = 0; i < master->port_count; i++)
        if (master->ports[i].peak.port == port)
            return &master->ports[i];
    master->port_count = RPC_MIN(master->port_count + 1, NODE_MAX_PORTS);
    master->ports[master->port_count - 1].peak.port = port;
    return &master->ports[master->port_count - 1];
}

static void add_load(port_census *to, int64_t calls, rpc_server_load load)
{
    to->calls += calls;
    to->peak.queued_calls = RPC_MAX(to->peak.queued_calls, load.queued_calls);
    to->peak.busy_handlers = RPC_MAX(to->peak.busy_handlers, load.busy_handlers);
}

static void note_load(census *counts, const node *server, int64_t calls, rpc_server_load load)
{
    master_census *tally = of_master(counts, server);
    if (!tally)
        return;
    port_census *port = of_port(tally, load.port);
    add_load(port, calls, load);
    port->latest = load;
}

void census_server_step(census *counts, const node *server, rpc_server_step step,
                        rpc_server_load load)
{
    /* A call that finds a free handler passes through the queue without waiting. */
    if (step != RPC_CALL_QUEUED)
        note_load(counts, server, step == RPC_CALL_ANSWERED, load);
}

void census_load_changed(census *counts, const node *server, rpc_server_load load)
{
    note_load(counts, server, 0, load);
}

int64_t census_count_workers(const census *counts, const node_group *workers, worker_state state)
{
    const node_group *masters = layout_find_role(counts->cluster->layout, workers->role->needs);
    const node *judge = node_active_in(counts->cluster->nodes, masters);
    judge = judge ? judge : counts->groups[masters->index].last_active;
    const int64_t *states =
        of_master(counts, judge ? judge : node_at(counts->cluster->nodes, masters, 0))
            ->workers[workers->index];
    return states[state] + (state == WORKER_LIVE ? states[WORKER_STALE] : 0);
}

bool census_workers_are_in(const census *counts)
{
    const node_layout *layout = counts->cluster->layout;
    for (const node_group *workers = layout->groups; workers; workers = workers->next) {
        if (!(workers->role->traits & ROLE_WORKER))
            continue;
        const node_group *masters = layout_find_role(layout, workers->role->needs);
        int64_t expected = 0;
        for (uint32_t i = 0; i < masters->count && !masters->addresses; i++) {
            const node *master = node_at(counts->cluster->nodes, masters, i);
            const master_census *view = of_master(counts, master);
            if (view->is_watching && view->workers[workers->index][WORKER_LIVE] < workers->count)
                return false;
            expected += view->is_watching ? workers->count : 0;
        }
        if (counts->groups[workers->index].heartbeats < expected)
            return false;
    }
    return true;
}

static const char *const state_names[] = {
    [WORKER_LIVE] = "live", [WORKER_STALE] = "stale", [WORKER_DEAD] = "dead"};

static void add_sample(census *counts, int64_t at_ns, const char *subject, const char *name,
                       int64_t value)
{
    if (value)
        store_add_sample(counts->results, &(store_sample){at_ns / RPC_US, subject, name, value});
}

static void sample_load(census *counts, int64_t at_ns, const char *subject, const port_census *load)
{
    add_sample(counts, at_ns, subject, "calls", load->calls);
    add_sample(counts, at_ns, subject, "queue_depth", load->peak.queued_calls);
    add_sample(counts, at_ns, subject, "busy_handlers", load->peak.busy_handlers);
}

static void sample_master(census *counts, int64_t at_ns, const node *master)
{
    master_census *tally = of_master(counts, master);
    port_census all = {0};
    for (port_census *each = tally->ports; each < tally->ports + tally->port_count; each++) {
        add_load(&all, each->calls, each->peak);
        if (tally->port_count > 1)
            sample_load(counts, at_ns,
                        rpc_arena_format(&master->host.loop->arena, "%s:%u", master->host.name,
                                         each->peak.port),
                        each);
        each->calls = 0;
        each->peak = each->latest;
    }
    sample_load(counts, at_ns, master->host.name, &all);
}

void census_sample(census *counts, int64_t began_ns)
{
    for (const node_group **each = counts->sampled; *each; each++) {
        const node_group *group = *each;
        group_census *tally = &counts->groups[group->index];
        for (uint32_t i = 0; tally->masters && i < group->count; i++)
            sample_master(counts, began_ns, node_at(counts->cluster->nodes, group, i));
        if (!tally->latencies)
            continue;
        add_sample(counts, began_ns, group->name, "heartbeats",
                   tally->heartbeats - tally->earlier_heartbeats);
        tally->earlier_heartbeats = tally->heartbeats;
        add_sample(counts, began_ns, group->name, "heartbeat_latency_max",
                   tally->latencies->interval_max_us);
        add_sample(counts, began_ns, group->name, "heartbeat_gap_max",
                   tally->gaps->interval_max_us);
        tally->latencies->interval_max_us = tally->gaps->interval_max_us = 0;
        for (worker_state state = WORKER_LIVE; state < WORKER_STATE_COUNT; state++)
            add_sample(counts, began_ns, group->name, state_names[state],
                       census_count_workers(counts, group, state));
    }
}

static void write_buckets(census *counts, const char *subject, const char *name,
                          const histogram *times)
{
    for (size_t doubling = 0; doubling < DOUBLINGS; doubling++)
        for (size_t i = 0; times->counts[doubling] && i < SUB_BUCKETS; i++)
            if (times->counts[doubling][i])
                store_add_bucket(counts->results,
                                 &(store_bucket){subject, name,
                                                 upper_bound_of(doubling * SUB_BUCKETS + i),
                                                 times->counts[doubling][i]});
}

void census_write_totals(census *counts)
{
    rpc_heap names = {0};
    for (const node_group *group = counts->cluster->layout->groups; group; group = group->next) {
        const group_census *tally = &counts->groups[group->index];
        if (tally->masters)
            store_add_total(
                counts->results,
                &(store_total){rpc_format(&names, "failovers.%s", group->name), tally->failovers});
        if (!tally->latencies)
            continue;
        store_add_total(
            counts->results,
            &(store_total){rpc_format(&names, "heartbeats.%s", group->name), tally->heartbeats});
        store_add_total(counts->results,
                        &(store_total){rpc_format(&names, "workers.%s.false_deaths", group->name),
                                       tally->false_deaths});
        for (worker_state state = WORKER_LIVE; state < WORKER_STATE_COUNT; state++)
            store_add_total(
                counts->results,
                &(store_total){rpc_format(&names, "workers.%s.%s", group->name, state_names[state]),
                               census_count_workers(counts, group, state)});
        write_buckets(counts, group->name, "heartbeat_latency", tally->latencies);
        write_buckets(counts, group->name, "heartbeat_gap", tally->gaps);
    }
    rpc_heap_sweep(&names);
}
