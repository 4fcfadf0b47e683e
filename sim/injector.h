/* Carries out a scenario's faults, by time and on calls, on either kind of network. Nodes are
 * numbered by their hosts' ids. */
#ifndef SIM_INJECTOR_H
#define SIM_INJECTOR_H

#include "sim/network.h"

/* One action of a fault, as it went. Its strings last for the call that lends it. */
typedef struct sim_strike {
    const fault *fault;
    fault_kind kind;
    const char *target;
    const char *trigger; /* "rename call 3", or NULL */
    int64_t start_ns;
    int64_t end_ns; /* start_ns if it has no length; RPC_NEVER if it did not heal */
    int64_t hits;
} sim_strike;

typedef struct sim_transition {
    fault_kind kind; /* standby, active or failover */
    uint32_t node;   /* for a failover, any node of the group */
    uint32_t to;     /* a failover's new active, or FAULT_ANY_NODE */
} sim_transition;

/* What only the owner of the nodes can do. Embed it in a struct of your own. */
typedef struct sim_cluster sim_cluster;
struct sim_cluster {
    /* Both do nothing if the node is already so. */
    void (*stop)(sim_cluster *self, uint32_t node, rpc_death death);
    void (*start)(sim_cluster *self, uint32_t node);
    /* Starts a node that is down, unless it is already starting. */
    void (*revive)(sim_cluster *self, uint32_t node);
    bool (*is_running)(sim_cluster *self, uint32_t node);
    /* Whether the master, or the master that this helper process belongs to, is active. */
    bool (*is_active)(sim_cluster *self, uint32_t node);
    /* The active master of this node's group, or FAULT_ANY_NODE. */
    uint32_t (*active_peer)(sim_cluster *self, uint32_t node);
    /* Calls `done` later, whether or not the transition worked. */
    void (*transition)(sim_cluster *self, sim_transition change, rpc_callback *done, void *context);
    /* Called once for each strike, when it heals or the injector is destroyed. */
    void (*record)(sim_cluster *self, const sim_strike *strike);
    void (*configure)(sim_cluster *self, uint32_t node, const void *edit);
};

typedef struct sim_injector sim_injector;
typedef struct fault_state fault_state;

/* Both are borrowed, and every host must have joined. */
sim_injector *sim_injector_create(sim_network *network, sim_cluster *cluster);
/* Records the strikes that are still in force. Only after the loop's last event. */
void sim_injector_destroy(sim_injector *injector);

/* Borrows a fault, whose times count from now. `done` may be NULL; it runs later, once the fault
 * has taken effect or, if it waits for a time or a call, is armed. */
const fault_state *sim_injector_add(sim_injector *injector, const fault *spec, rpc_callback *done,
                                    void *context);
/* Ends every fault that is in force or armed. Those whose time is yet to come stay. */
void sim_injector_heal(sim_injector *injector);
/* Restarts the nodes that stopped themselves or were fenced, as an administrator would. */
void sim_injector_revive(sim_injector *injector);

/* NULL if the fault has fired; else why it has not, lent until the loop's next event. */
const char *sim_fault_why_unfired(const fault_state *state);

typedef void sim_fault_visitor(void *context, const fault *spec, const char *why_unfired);
void sim_injector_each_fault(const sim_injector *injector, sim_fault_visitor *visit, void *context);

typedef void sim_strike_visitor(void *context, const sim_strike *strike);
/* Visits the strikes that are in force. */
void sim_injector_each_strike(const sim_injector *injector, sim_strike_visitor *visit,
                              void *context);

#endif
