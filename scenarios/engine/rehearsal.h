/* The deliveries of one simulated run, kept so that a second run can be held against them. */
#ifndef SCENARIOS_ENGINE_REHEARSAL_H
#define SCENARIOS_ENGINE_REHEARSAL_H

#include "sim/network.h"

typedef struct rehearsal rehearsal;

/* It lives on `heap`. */
rehearsal *rehearsal_create(rpc_heap *heap);
/* The first network is recorded and the second compared. The rehearsal must outlive both. */
void rehearsal_watch(rehearsal *self, sim_network *network);
/* After the second run: the first event that differs, in words; or NULL. */
const char *rehearsal_difference(rehearsal *self);

#endif
