/* Shared by injector.c (what triggers a fault, and its actions in order), targets.c (whom it
 * strikes) and strike.c (what each action does, and how it heals). */
#ifndef SIM_INJECTOR_INTERNAL_H
#define SIM_INJECTOR_INTERNAL_H

#include "rpc/interceptor.h"
#include "sim/injector.h"
#include "sim/pointers.h"

typedef struct fault_state {
    sim_injector *injector;
    const fault *fault;
    int64_t opens_ns; /* its `at`, on the loop's clock */
    uint64_t arrivals;
    uint64_t matches;
    bool fired;
    bool is_disarmed;  /* by healing: calls that it has matched are spared too */
    int64_t closes_ns; /* calls from here on are spared */
    struct strike *on_calls[FAULT_KIND_COUNT]; /* one strike counts all the calls that it hits */
    rpc_buffer strikes;                        /* sim/pointers.h: those that are not finished */
    STAILQ_ENTRY(fault_state) link;
    TAILQ_ENTRY(fault_state) watching_link;
} fault_state;

struct sim_injector {
    rpc_interceptor interceptor;
    rpc_heap heap;
    sim_network *network;
    sim_cluster *cluster;
    uint32_t *holds_down;  /* by node: how many faults keep it from restarting */
    rpc_buffer *slowdowns; /* by node, the `slow` strikes on it; NULL until the first */
    rpc_buffer lodgers;    /* the hosts that run on another's machine */
    TAILQ_HEAD(, strike) strikes;
    STAILQ_HEAD(, fault_state) faults;
    TAILQ_HEAD(, fault_state) watching_calls; /* until they are spent */
};

/* Where a fault was set off: the node that received the call, or FAULT_ANY_NODE by time. */
typedef struct fault_origin {
    uint32_t node;
    const char *trigger; /* or NULL */
} fault_origin;

bool sim_targets_include(sim_injector *injector, const fault_targets *targets, uint32_t node);
/* A fault that a call sets off strikes the node that received it, not all that were watched. */
bool sim_targets_mean_origin(const fault *spec, const fault_targets *targets);
/* Puts the targets on `side`. Returns the node's name if there is just one, as for `nn.active`,
 * and else the text as written. */
const char *sim_targets_mark(const fault_state *state, const fault_targets *targets,
                             fault_origin origin, sim_sides *sides, uint32_t side);
/* Processes that were not named go with their machine's main process. */
void sim_targets_spread(sim_injector *injector, sim_sides *sides);

/* Carries out an action that is not on a call, and calls `done` when it has taken effect, which
 * may be before this returns. */
void sim_strike_nodes(fault_state *state, fault_kind kind, fault_origin origin, rpc_callback *done,
                      void *context);
void sim_strike_count_call(fault_state *state, fault_kind kind, fault_origin origin);
/* Records an action that has no victim and no length. */
void sim_strike_note(fault_state *state, fault_kind kind, const char *target);
void sim_strikes_heal(sim_injector *injector);
void sim_strikes_finish(sim_injector *injector);

#endif
