/* --trace and --pcap: follows a run's connections, and keeps what they carry. */
#ifndef SCENARIOS_ENGINE_TRAFFIC_TRAFFIC_H
#define SCENARIOS_ENGINE_TRAFFIC_TRAFFIC_H

#include "reports/store.h"
#include "sim/network.h"

typedef struct traffic traffic;

/* It lives on `heap`, and must outlive the network, whose hosts must be nodes. Messages go to
 * `results` and packets to `capture_path`; either may be NULL. NULL if the file cannot be made. */
traffic *traffic_watch(rpc_heap *heap, sim_network *network, store *results,
                       const char *capture_path, rpc_problem *problem);
/* Closes the capture. It sets the problem if that could not be written. NULL is allowed. */
void traffic_finish(traffic *self, rpc_problem *problem);

#endif
