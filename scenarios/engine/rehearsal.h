/* The deliveries of one simulated run, kept so that a second run can be held against them. */
#ifndef SCENARIOS_ENGINE_TRACE_H
#define SCENARIOS_ENGINE_TRACE_H

#include "sim/network.h"

typedef struct trace trace;

/* It lives on `heap`. */
trace *trace_create(rpc_heap *heap);
/* The first network is recorded and the second compared. The trace must outlive both. */
void trace_watch(trace *self, sim_network *network);
/* After the second run: the first event that differs, in words; or NULL. */
const char *trace_difference(trace *self);

#endif
