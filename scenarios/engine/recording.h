/* Listens to the RPC stack and the nodes during a run, and passes what it hears to the store. */
#ifndef SCENARIOS_ENGINE_RECORDING_H
#define SCENARIOS_ENGINE_RECORDING_H

#include <stdio.h>

#include "nodes/node.h"
#include "reports/store.h"
#include "scenarios/engine/outside/outside.h"
#include "scenarios/engine/watchers.h"
#include "sim/injector.h"

typedef struct recording recording;

/* It lives on `heap`, and sets itself as the loop's recorder and the cluster's observer. */
recording *recording_start(rpc_heap *heap, rpc_loop *loop, node_cluster *cluster, store *results,
                           FILE *log);
/* Over TCP: also records the clients that are not the cluster's own. */
outside *recording_watch_outside(recording *self, sim_network *network,
                                 const node_cluster *cluster);
watchers *recording_watchers(recording *self);
const struct census *recording_census(const recording *self);
void recording_add_strike(recording *self, const sim_strike *strike);
/* Closes the interval of the time series that began at `began_ns`. */
void recording_sample(recording *self, int64_t began_ns);
/* Writes the totals; call it while the nodes still run. */
void recording_write_totals(recording *self);
/* Writes the ops that never ended; call it after the nodes have shut down. */
void recording_finish(recording *self);

#endif
