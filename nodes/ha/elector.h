/* Hadoop's ActiveStandbyElector: keeps a session with `zk`, and makes its master active while it
 * holds the lock. A failover controller has one for its NameNode; a ResourceManager has its own. */
#ifndef NODES_HA_ELECTOR_H
#define NODES_HA_ELECTOR_H

#include "nodes/ha/ha_target.h"

/* It is the context of zkfc_protocol. */
typedef struct elector elector;

/* The first two are steps: each leads, later, to `done(step, succeeded)`, one at a time. */
typedef struct elector_ops {
    /* Optional. Makes sure that the last active, which did not resign, can do no harm. */
    void (*fence)(void *context, node *old_active, ha_done *done, void *step);
    void (*set_role)(void *context, bool active, ha_done *done, void *step);
    /* Optional. Whether `zk` can be heard has changed, so who leads may be unknown. */
    void (*contact_changed)(void *context, bool in_contact);
} elector_ops;

typedef enum elector_role {
    ELECTOR_NEUTRAL,
    ELECTOR_STANDBY,
    ELECTOR_ACTIVE,
} elector_role;

/* `self` runs it, for `master`. It starts as a candidate if the master starts active. */
elector *elector_create(node *self, node *master, rpc_client *client, const elector_ops *ops,
                        void *context);
/* NULL is allowed. */
void elector_destroy(elector *self);

/* Joins or leaves the election. Leaving keeps the breadcrumb, so the next winner fences. */
void elector_set_candidate(elector *self, bool is_candidate);
/* Gives up any lock, and stays out of the election for `pause_ns`. */
void elector_rejoin(elector *self, int64_t pause_ns);
/* The role that it last gave its master; neutral while it is unsure or in the middle of a step. */
elector_role elector_settled_role(const elector *self);

#endif
