/* Counts what is too frequent for rows of its own: heartbeats, servers' load, and the state of
 * workers in each master's eyes. It writes them as series, histograms and totals. */
#ifndef SCENARIOS_ENGINE_CENSUS_H
#define SCENARIOS_ENGINE_CENSUS_H

#include "nodes/node.h"
#include "reports/store.h"

typedef struct census census;

/* It lives on `heap`. */
census *census_create(rpc_heap *heap, const node_cluster *cluster, store *results);

void census_role_changed(census *counts, const node *master);
void census_forget_workers(census *counts, const node *master);
/* Returns the worker, or NULL for an outsider. */
const node *census_worker_changed(census *counts, const node *master, const char *name,
                                  worker_state from, worker_state to);
void census_heartbeat(census *counts, const node *worker, int64_t latency_ns);
void census_server_step(census *counts, const node *server, rpc_server_step step,
                        rpc_server_load load);
void census_load_changed(census *counts, const node *server, rpc_server_load load);

/* How many of a group are in `state`, as the active master sees them or the last one did. */
int64_t census_count_workers(const census *counts, const node_group *workers, worker_state state);
/* Whether each worker has registered with, and been answered by, every master that listens. */
bool census_workers_are_in(const census *counts);

/* Writes one point of each series, for the interval that began at `began_ns`. */
void census_sample(census *counts, int64_t began_ns);
void census_write_totals(census *counts);

#endif
