#include "scenarios/engine/cluster.h"

#include "nodes/ha/haadmin.h"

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

/* The first master after the active one that is running, or at least the one right after it. */
static node *successor(const node *member)
{
    const node_group *group = member->group;
    const node *active = node_active_in(member, group);
    uint32_t next = active ? active->index + 1 : 0;
    for (uint32_t i = 0; i < group->count; i++) {
        node *candidate = node_at(member, group, (next + i) % group->count);
        if (candidate != active && (candidate->state || group->addresses))
            return candidate;
    }
    return node_at(member, group, next < group->count ? next : 0);
}

static void transition(sim_cluster *levers, sim_transition change, rpc_callback *done,
                       void *context)
{
    node *master = node_of(levers, change.node);
    node *admin = node_find(master, &haadmin_role);
    if (!admin->state)
        rpc_loop_at(admin->host.loop, rpc_now_ns(&admin->host), done, context);
    else if (change.kind != FAULT_FAILOVER)
        haadmin_transition(admin, master, change.kind == FAULT_ACTIVE, done, context);
    else
        haadmin_failover(
            admin, change.to == FAULT_ANY_NODE ? successor(master) : node_of(levers, change.to),
            done, context);
}

static void record(sim_cluster *levers, const sim_strike *strike)
{
    recording_add_strike(of_levers(levers)->recording, strike);
}

static bool can_reach(node_cluster *nodes, const node *from, const node *to)
{
    const sim_links *links = &RPC_OWNER(nodes, live_cluster, nodes)->network->links;
    return !sim_links_have(links, FAULT_PARTITION, &from->host, &to->host) &&
           !sim_links_have(links, FAULT_PARTITION, &to->host, &from->host);
}

/* An outside server has one address, which stands for all of its role's ports. */
static bool give_addresses(live_cluster *cluster, node *member, rpc_problem *problem)
{
    const node_group *group = member->group;
    for (size_t i = 0; i < NODE_MAX_PORTS && group->role->ports[i]; i++) {
        if (group->addresses)
            member->addresses[i] = group->addresses[member->index];
        else
            member->addresses[i] = (rpc_address){0, group->role->ports[i]};
        if (!sim_network_address(cluster->network, &member->host, &member->addresses[i], problem))
            return false;
    }
    return true;
}

bool cluster_build(live_cluster *cluster, rpc_heap *heap, const node_layout *layout,
                   sim_network *network, rpc_problem *problem)
{
    *cluster = (live_cluster){
        .nodes = {.layout = layout,
                  .nodes = rpc_alloc(heap, layout->node_count * sizeof(node)),
                  .can_reach = can_reach},
        .levers = {stop, start, is_running, is_active, active_peer, transition, record},
        .network = network,
    };
    node *member = cluster->nodes.nodes;
    for (const node_group *group = layout->groups; group; group = group->next) {
        for (uint32_t i = 0; i < group->count; i++, member++) {
            *member = (node){.cluster = &cluster->nodes, .group = group, .index = i};
            sim_network_join(network, &member->host, layout_node_name(heap, group, i));
            if (group->owner)
                member->host.machine = group->owner->first_node + i;
            if (!give_addresses(cluster, member, problem))
                return false;
        }
    }
    return true;
}

void cluster_start(live_cluster *cluster)
{
    for (uint32_t i = 0; i < cluster->nodes.layout->node_count; i++)
        node_start(&cluster->nodes.nodes[i]);
}

const node *cluster_shut_down(live_cluster *cluster)
{
    const node *leaker = NULL;
    for (uint32_t i = 0; i < cluster->nodes.layout->node_count; i++)
        if (node_shut_down(&cluster->nodes.nodes[i]) && !leaker)
            leaker = &cluster->nodes.nodes[i];
    return leaker;
}
