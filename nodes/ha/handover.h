/* A graceful failover in a group that elects: every other candidate is told to cede, the old active
 * last, and once the heir has won they are all told to stand again. */
#ifndef NODES_HA_HANDOVER_H
#define NODES_HA_HANDOVER_H

#include "nodes/ha/ha_target.h"

/* `failure` is NULL on success, and otherwise a string constant. */
typedef void handover_done(void *context, const char *failure);

/* The caller fills the first part. Zeroed, it is idle. */
typedef struct handover {
    node *self, *heir;
    rpc_client *client;
    /* Whether it fails if a candidate cannot be told, or waits for that one's session to expire. */
    bool needs_every_candidate;
    handover_done *done;
    void *context;

    rpc_proxy *to_heir, *to_candidate;
    rpc_timer timer;
    uint32_t next_candidate;
    int32_t cede_ms;
    int64_t deadline_ns;
    const char *failure;
} handover;

/* `done` runs later. */
void handover_start(handover *self);
void handover_stop(handover *self);

#endif
