/* Makes an old active harmless, as Hadoop's FailoverController and NodeFencer do: first by asking
 * it to stand by, then by each fencing method in turn. No command is ever executed. */
#ifndef NODES_HA_FENCER_H
#define NODES_HA_FENCER_H

#include "nodes/ha/ha_target.h"

/* A zeroed fencer is idle. */
typedef struct fencer {
    node *self, *target;
    rpc_proxy *proxy;
    rpc_timer timer;
    size_t next_method;
    ha_done *done;
    void *context;
} fencer;

/* `done` runs later, unless a method hangs: Hadoop sets no deadline for one. */
void fencer_start(fencer *fencing, node *self, rpc_client *client, node *target,
                  Ha__HARequestSource source, ha_done *done, void *context);
void fencer_stop(fencer *fencing);

#endif
