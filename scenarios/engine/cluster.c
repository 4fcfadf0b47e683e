#include "scenarios/engine/cluster.h"

#include <stdlib.h>

static live_cluster *of_levers(sim_cluster *levers)
{
    return RPC_OWNER(levers, live_cluster, levers);
}

static node *node_of(sim_cluster *levers, uint32_t id)
{
    return &of_levers(levers)->nodes.nodes[id];
}

static void stop(sim_cluster *levers, uint32_t id, rpc_death death)
{
    node_crash(node_of(levers, id), death);
}

static void start(sim_cluster *levers, uint32_t id)
{
    node_restart(node_of(levers, id));
}

static void revive(sim_cluster *levers, uint32_t id)
{
    node *member = node_of(levers, id);
    if (!member->state && !member->group->addresses &&
        !rpc_timers_find(&member->host.loop->timers, member->fate))
        node_restart(member);
}

static bool is_running(sim_cluster *levers, uint32_t id)
{
    return node_of(levers, id)->state != NULL;
}

static uint32_t active_peer(sim_cluster *levers, uint32_t id)
{
    const node *master = node_of(levers, id);
    const node *active = node_active_in(master, master->group);
    return active ? active->host.id : FAULT_ANY_NODE;
}

static bool is_active(sim_cluster *levers, uint32_t id)
{
    uint32_t master = node_of(levers, id)->host.machine;
    return active_peer(levers, master) == master;
}

/* The first master after the active one that is running and is no observer, or at least the one
 * right after it. */
static node *successor(const node *member)
{
    const node_group *group = member->group;
    const node *active = node_active_in(member, group);
    uint32_t next = active ? active->index + 1 : 0;
    for (uint32_t i = 0; i < group->count; i++) {
        node *candidate = node_at(member, group, (next + i) % group->count);
        if (candidate != active && !candidate->observer && (candidate->state || group->addresses))
            return candidate;
    }
    return node_at(member, group, next < group->count ? next : 0);
}

static void transition(sim_cluster *levers, sim_transition change, rpc_callback *done,
                       void *context)
{
    node *master = node_of(levers, change.node);
    master_transition asked = change.kind == FAULT_ACTIVE     ? TRANSITION_ACTIVE
                              : change.kind == FAULT_OBSERVER ? TRANSITION_OBSERVER
                                                              : TRANSITION_STANDBY;
    if (change.kind == FAULT_FAILOVER) {
        asked = TRANSITION_TAKE_OVER;
        master = change.to == FAULT_ANY_NODE ? successor(master) : node_of(levers, change.to);
    }
    master->group->role->transition(master, asked, done, context);
}

static void record(sim_cluster *levers, const sim_strike *strike)
{
    recording_add_strike(of_levers(levers)->recording, strike);
}

static void configure(sim_cluster *levers, uint32_t id, const void *edit)
{
    node_edit_files(node_of(levers, id), edit);
}

static bool can_reach(node_cluster *nodes, const node *from, const node *to)
{
    const sim_links *links = &RPC_OWNER(nodes, live_cluster, nodes)->network->links;
    return !sim_links_have(links, FAULT_PARTITION, &from->host, &to->host) &&
           !sim_links_have(links, FAULT_PARTITION, &to->host, &from->host);
}

static int64_t carry_ns(node_cluster *nodes, const node *from, const node *to, size_t size)
{
    sim_network *network = RPC_OWNER(nodes, live_cluster, nodes)->network;
    int64_t transit_ns = 0;
    /* In pieces whose times cannot overflow. Each queues behind the one before. */
    for (size_t piece; (piece = RPC_MIN(size, UINT32_MAX)); size -= piece)
        transit_ns = sim_links_transit_ns(&network->links, &from->host, &to->host, piece,
                                          SIM_RTO_MIN_NS, &network->members[from->host.id].jitter);
    return transit_ns;
}

static bool give_addresses(live_cluster *cluster, node *member, rpc_problem *problem)
{
    const node_group *group = member->group;
    const node_addresses *given = group->addresses ? group->addresses : group->fixed_addresses;
    for (size_t i = 0; i < NODE_MAX_PORTS; i++) {
        bool is_given = given && given[member->index].of[i].port;
        uint16_t port = group->addresses ? 0 : node_port(member, i);
        if (!is_given && !port)
            continue;
        member->addresses[i] = is_given ? given[member->index].of[i] : (rpc_address){0, port};
        if (!sim_network_address(cluster->network, &member->host, &member->addresses[i], problem))
            return false;
    }
    return true;
}

static int by_address(const void *left, const void *right)
{
    uint64_t a = rpc_address_key(*(const rpc_address *)left);
    uint64_t b = rpc_address_key(*(const rpc_address *)right);
    return (a > b) - (a < b);
}

/* Some clients sort the masters' addresses, and should then find nn1 first, like the others. */
static void order_first_ports(live_cluster *cluster, rpc_heap *heap, node *masters,
                              rpc_problem *problem)
{
    uint32_t count = masters->group->count;
    rpc_address *sorted = rpc_alloc(heap, count * sizeof *sorted);
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = masters[i].addresses[0];
    qsort(sorted, count, sizeof *sorted, by_address);
    for (uint32_t i = 0; i < count; i++) {
        masters[i].addresses[0] = sorted[i];
        sim_network_address(cluster->network, &masters[i].host, &masters[i].addresses[0], problem);
    }
    rpc_free(sorted);
}

/* The nodes' names, one after another in one block. */
static const char *name_all(rpc_heap *heap, const node_layout *layout)
{
    rpc_buffer names = {0};
    for (const node_group *group = layout->groups; group; group = group->next) {
        for (uint32_t i = 0; i < group->count; i++) {
            char *name = layout_node_name(heap, group, i);
            rpc_buffer_append(&names, heap, name, strlen(name) + 1);
            rpc_free(name);
        }
    }
    return (const char *)names.bytes;
}

bool cluster_build(live_cluster *cluster, rpc_heap *heap, const node_layout *layout,
                   sim_network *network, rpc_problem *problem)
{
    *cluster = (live_cluster){
        .nodes = {.layout = layout,
                  .nodes = rpc_alloc(heap, layout->node_count * sizeof(node)),
                  .can_reach = can_reach,
                  .carry_ns = carry_ns},
        .levers = {stop, start, revive, is_running, is_active, active_peer, transition, record,
                   configure},
        .network = network,
    };
    node *member = cluster->nodes.nodes;
    const char *name = name_all(heap, layout);
    for (const node_group *group = layout->groups; group; group = group->next) {
        for (uint32_t i = 0; i < group->count; i++, member++) {
            *member = (node){.cluster = &cluster->nodes, .group = group, .index = i};
            sim_network_join(network, &member->host, name);
            name += strlen(name) + 1;
            if (group->owner)
                member->host.machine = group->owner->first_node + i;
            if (!give_addresses(cluster, member, problem))
                return false;
        }
        if ((group->role->traits & ROLE_MASTER) && !group->addresses && !group->fixed_addresses)
            order_first_ports(cluster, heap, member - group->count, problem);
    }
    return true;
}

void cluster_start(live_cluster *cluster, bool clients)
{
    for (node *member = cluster->nodes.nodes;
         member < cluster->nodes.nodes + cluster->nodes.layout->node_count; member++)
        if (((member->group->role->traits & ROLE_CLIENT) != 0) == clients)
            node_start(member);
}

const node *cluster_shut_down(live_cluster *cluster)
{
    const node *leaker = NULL;
    cluster->network->has_ended = true;
    for (uint32_t i = 0; i < cluster->nodes.layout->node_count; i++)
        if (node_shut_down(&cluster->nodes.nodes[i]) && !leaker)
            leaker = &cluster->nodes.nodes[i];
    return leaker;
}
