/* An administrator's transitions, which take time and go one node after another. */
#include "sim/strike.h"

/* What to ask of one victim now. False if nothing: healing only undoes what the strike changed. */
static bool next_transition(const strike *self, uint32_t node, sim_transition *change)
{
    fault_kind kind = self->record.kind;
    if (!self->healing) {
        *change = (sim_transition){kind, node, self->record.fault->to};
        return true;
    }
    /* A successor must give the role back, or there would be two actives. */
    sim_cluster *cluster = self->injector->cluster;
    bool is_vacant = cluster->active_peer(cluster, node) == FAULT_ANY_NODE;
    *change = (sim_transition){kind == FAULT_ACTIVE || kind == FAULT_OBSERVER ? FAULT_STANDBY
                               : kind == FAULT_STANDBY && is_vacant           ? FAULT_ACTIVE
                                                                              : FAULT_FAILOVER,
                               node, self->was_active};
    return kind == FAULT_FAILOVER ? self->was_active != FAULT_ANY_NODE
                                  : (node == self->was_active) == (kind == FAULT_STANDBY);
}

static void continue_transitions(void *context)
{
    strike *self = context;
    sim_cluster *cluster = self->injector->cluster;
    while (self->next_victim < self->victim_count) {
        sim_transition change;
        if (next_transition(self, self->victims[self->next_victim++].node, &change)) {
            cluster->transition(cluster, change, continue_transitions, self);
            return;
        }
    }
    rpc_callback *done = self->healing ? NULL : self->done;
    context = self->context;
    if (self->healing || self->record.end_ns != RPC_NEVER)
        sim_strike_finish(self);
    else
        sim_strike_schedule_heal(self);
    if (done)
        done(context);
}

void sim_transitions_begin(strike *self, rpc_callback *done, void *context)
{
    sim_cluster *cluster = self->injector->cluster;
    self->was_active = cluster->active_peer(cluster, self->victims[0].node);
    self->done = done;
    self->context = context;
    if (self->record.kind == FAULT_FAILOVER)
        self->victim_count = 1;
    if (self->record.fault->for_ns == RPC_NEVER)
        self->record.end_ns = self->record.start_ns;
    continue_transitions(self);
}

void sim_transitions_undo(strike *self)
{
    self->next_victim = 0;
    continue_transitions(self);
}

/* A transition makes calls of its own, and these must not set its fault off again without end. */
bool sim_transitions_are_under_way(const fault_state *state)
{
    for (size_t i = 0; i < sim_pointers_count(&state->strikes); i++) {
        const strike *other = sim_pointers_at(&state->strikes, i);
        if (fault_is_transition(other->record.kind) && (other->healing || !other->heal))
            return true;
    }
    return false;
}
