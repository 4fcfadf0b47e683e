/* One action of a fault while it is in force. Shared by strike.c, strike_process.c and
 * strike_transitions.c. */
#ifndef SIM_STRIKE_H
#define SIM_STRIKE_H

#include "sim/injector_internal.h"

typedef struct victim {
    uint32_t node;
    uint32_t incarnation;
} victim;

typedef struct strike {
    sim_strike record;
    sim_injector *injector;
    fault_state *state;
    uint32_t origin;
    victim *victims;
    size_t victim_count;
    sim_rule rule;
    bool has_rule;
    rpc_timer heal;

    /* An administrator's transitions go one node at a time. */
    size_t next_victim;
    bool healing;
    uint32_t was_active;
    rpc_callback *done;
    void *context;
    TAILQ_ENTRY(strike) link;
} strike;

static inline rpc_host *sim_host_at(const sim_injector *injector, uint32_t node)
{
    return injector->network->members[node].host;
}

/* strike.c */

/* Does nothing for a fault without `for`. */
void sim_strike_schedule_heal(strike *self);
/* Records the strike, and frees it. */
void sim_strike_finish(strike *self);

/* strike_process.c */

void sim_process_afflict(strike *self, victim *one);
void sim_process_relieve(strike *self, const victim *one);

/* strike_transitions.c. The first two may finish the strike before they return. */

void sim_transitions_begin(strike *self, rpc_callback *done, void *context);
void sim_transitions_undo(strike *self);
bool sim_transitions_are_under_way(const fault_state *state);

#endif
