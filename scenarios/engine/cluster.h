/* A layout brought to life on a network: its nodes, and the levers that faults pull on them. */
#ifndef SCENARIOS_ENGINE_CLUSTER_H
#define SCENARIOS_ENGINE_CLUSTER_H

#include "scenarios/engine/recording.h"

typedef struct live_cluster {
    node_cluster nodes;
    sim_cluster levers;
    sim_network *network;
    recording *recording; /* set this before the nodes start */
} live_cluster;

/* Gives every node a host and its addresses, on `heap`. Fails only if a port cannot be had. */
bool cluster_build(live_cluster *cluster, rpc_heap *heap, const node_layout *layout,
                   sim_network *network, rpc_problem *problem);
/* Starts either the clients or all the rest. */
void cluster_start(live_cluster *cluster, bool clients);
/* Returns the first node whose role failed to give back all that it held, or NULL. */
const node *cluster_shut_down(live_cluster *cluster);

#endif
