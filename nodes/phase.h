/* A run begins in a cluster that has long been up, so its periodic work is anywhere in its cycle.
 */
#ifndef NODES_PHASE_H
#define NODES_PHASE_H

#include "nodes/node.h"

/* How long after time 0 the node's `cycle` next comes round: uniform in (0, period] over seeds. */
static inline int64_t node_phase_ns(const node *self, const char *cycle, int64_t period_ns)
{
    rpc_random random = rpc_random_stream(self->host.loop->seed, cycle, self->host.name);
    return period_ns - rpc_random_below(&random, period_ns);
}

#endif
