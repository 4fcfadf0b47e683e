/* One fault while it is being loaded. */
#ifndef SCENARIOS_ENGINE_LOAD_DRAFT_H
#define SCENARIOS_ENGINE_LOAD_DRAFT_H

#include "scenarios/engine/load/keys.h"

/* Sets of actions. */
#define ACTION(kind) (1U << FAULT_##kind)
#define ACTIONS_ON_PROCESS                                                                         \
    (ACTION(CRASH) | ACTION(POWEROFF) | ACTION(PAUSE) | ACTION(SLOW) | ACTION(SKEW))
#define ACTIONS_TRANSITION (ACTION(STANDBY) | ACTION(ACTIVE) | ACTION(OBSERVER) | ACTION(FAILOVER))
#define ACTIONS_ON_NETWORK                                                                         \
    (ACTION(PARTITION) | ACTION(DELAY) | ACTION(LOSS) | ACTION(THROTTLE) | ACTION(RESET))
#define ACTIONS_ON_REQUEST (ACTION(THROW) | ACTION(HANG) | ACTION(DROP_REQUEST))
#define ACTIONS_ON_REPLY (ACTION(DROP_REPLY) | ACTION(DELAY_REPLY))
#define ACTIONS_ON_CALL (ACTIONS_ON_REQUEST | ACTIONS_ON_REPLY)

typedef struct fault_draft {
    fault *fault;
    fields given;
    fields when; /* empty without `when` */
    unsigned actions;
} fault_draft;

/* The name of the first of the fault's actions that is in the set, or NULL. */
static inline const char *draft_action(const fault_draft *draft, unsigned set)
{
    for (size_t i = 0; i < draft->fault->action_count; i++)
        if (set >> draft->fault->actions[i] & 1)
            return fault_kind_name(draft->fault->actions[i]);
    return NULL;
}

name_list load_action_names(loader *self, unsigned set);
/* The actions that take the key; none if it is not a parameter of an action. */
unsigned load_parameter_users(key_id key);

/* Fills in whom the fault strikes: `node`, `between`, the methods and `to`. */
void load_fault_targets(loader *self, const fault_draft *draft);
/* Fills in what `configure` changes. */
void load_fault_edit(loader *self, const fault_draft *draft);

/* Appends a fault for each batch. `taken` holds the names of faults. */
void load_rolling(loader *self, const fault_draft *draft, rpc_buffer *faults, rpc_map *taken);

#endif
