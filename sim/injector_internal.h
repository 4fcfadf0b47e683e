/* Shared by injector.c (a fault's actions in order), triggers.c (which calls set it off), targets.c
 * (whom it strikes) and strike.c (what each action does, and how it heals). */
#ifndef SIM_INJECTOR_INTERNAL_H
#define SIM_INJECTOR_INTERNAL_H

#include "rpc/interceptor.h"
#include "sim/injector.h"
#include "sim/pointers.h"

typedef struct sim_triggers sim_triggers;

typedef struct fault_state {
    sim_injector *injector;
    const fault *fault;
    int64_t opens_ns;        /* its `at`, on the loop's clock */
    struct trigger *trigger; /* NULL unless calls set it off */
    uint64_t matches;
    bool fired;
    bool is_disarmed; /* by healing: calls that it has matched are spared too */
    struct strike *on_calls[FAULT_KIND_COUNT]; /* one strike counts all the calls that it hits */
    rpc_buffer strikes;                        /* sim/pointers.h: those that are not finished */
    STAILQ_ENTRY(fault_state) link;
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
    sim_triggers *triggers;
};

/* Where a fault was set off: the node that received the call, or FAULT_ANY_NODE by time. */
typedef struct fault_origin {
    uint32_t node;
    const char *trigger; /* or NULL */
} fault_origin;

typedef struct call_match {
    fault_state *state; /* NULL once it has fired on the call */
    uint64_t arrival;
} call_match;

/* The faults that a call has matched, in the order that they were added. */
typedef struct call_note {
    size_t count;
    call_match matches[];
} call_note;

sim_triggers *sim_triggers_create(sim_injector *injector);
void sim_triggers_destroy(sim_triggers *self);
void sim_triggers_add(sim_triggers *self, fault_state *state);
/* Counts a call's arrival. The note is on the host's heap; NULL if no fault wants the call. */
call_note *sim_triggers_match(sim_triggers *self, rpc_host *host, const rpc_method *method);
/* How many calls of its methods have come to its nodes since the fault was added. */
uint64_t sim_triggers_arrivals(const fault_state *state);
/* Disarms the faults whose time has come. */
void sim_triggers_disarm(sim_triggers *self);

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
