/* Watches the clients that are not the cluster's own: records their calls as ops and attempts, and
 * judges them by the rules in docs/conformance.md. */
#ifndef SCENARIOS_ENGINE_OUTSIDE_OUTSIDE_H
#define SCENARIOS_ENGINE_OUTSIDE_OUTSIDE_H

#include "nodes/node.h"
#include "reports/store.h"
#include "scenarios/engine/outside/verdict.h"
#include "sim/network.h"

typedef struct outside outside;

/* It lives on `heap`, and sets itself as the network's tap. It numbers ops from `*last_op_id`. */
outside *outside_watch(rpc_heap *heap, sim_network *network, const node_cluster *cluster,
                       store *results, int64_t *last_op_id);
/* A handler of `server` has taken a call, which may be anyone's. */
void outside_call_taken(outside *self, const node *server, const rpc_call_identity *call);
/* The served command has ended by itself. `is_known_good`: it passes on a healthy cluster. */
void outside_command_ended(outside *self, bool failed, bool is_known_good);
/* Writes the ops that are still open, and stops watching. Call it while the nodes still run. */
void outside_finish(outside *self);

/* As things stand; the calls that are open stay so. */
verdict outside_verdict(outside *self);

#endif
