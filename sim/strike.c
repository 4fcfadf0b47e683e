/* The life of a strike: whom it takes, when it heals, and its record. Strikes that overlap heal
 * independently: each undoes only its own part. */
#include "sim/strike.h"

#include <string.h>

static strike *new_strike(fault_state *state, fault_kind kind, fault_origin origin,
                          const char *target)
{
    sim_injector *injector = state->injector;
    strike *self = RPC_NEW(&injector->heap, strike);
    self->injector = injector;
    self->state = state;
    self->origin = origin.node;
    self->record = (sim_strike){
        .fault = state->fault,
        .kind = kind,
        .target = rpc_copy_text(&injector->heap, target),
        .trigger = origin.trigger ? rpc_copy_text(&injector->heap, origin.trigger) : NULL,
        .start_ns = injector->network->loop->now_ns,
        .end_ns = RPC_NEVER,
        .hits = 1,
    };
    TAILQ_INSERT_TAIL(&injector->strikes, self, link);
    sim_pointers_add(&state->strikes, &injector->heap, self);
    state->fired = true;
    return self;
}

static void lift_rule(strike *self)
{
    if (!self->has_rule)
        return;
    sim_links_lift(&self->injector->network->links, &self->rule);
    sim_network_rules_changed(self->injector->network);
    rpc_free(self->rule.sides.named);
    self->has_rule = false;
}

void sim_strike_finish(strike *self)
{
    sim_injector *injector = self->injector;
    injector->cluster->record(injector->cluster, &self->record);
    lift_rule(self);
    rpc_loop_cancel(injector->network->loop, &self->heal);
    TAILQ_REMOVE(&injector->strikes, self, link);
    sim_pointers_remove(&self->state->strikes, self);
    rpc_free((char *)self->record.target);
    rpc_free((char *)self->record.trigger);
    rpc_free(self->victims);
    rpc_free(self);
}

static void impose_rule(strike *self, fault_kind kind, sim_sides sides, bool oneway)
{
    const fault *spec = self->record.fault;
    self->rule = (sim_rule){
        .kind = kind,
        .sides = sides,
        .oneway = oneway,
        .amount = kind == FAULT_DELAY  ? spec->by_ns
                  : kind == FAULT_LOSS ? spec->rate_ppm
                                       : spec->bytes_per_s,
        .random = rpc_random_stream(self->injector->network->loop->seed, "loss", spec->name),
    };
    self->has_rule = true;
    sim_network *network = self->injector->network;
    sim_links_impose(&network->links, &network->loop->heap, &self->rule);
    sim_network_rules_changed(self->injector->network);
}

static void heal(void *context);

void sim_strike_schedule_heal(strike *self)
{
    int64_t for_ns = self->record.fault->for_ns;
    if (for_ns != RPC_NEVER)
        self->heal =
            rpc_loop_at(self->injector->network->loop, self->record.start_ns + for_ns, heal, self);
}

static void heal(void *context)
{
    strike *self = context;
    self->record.end_ns = self->injector->network->loop->now_ns;
    self->healing = true;
    if (fault_is_transition(self->record.kind)) {
        sim_transitions_undo(self);
        return;
    }
    lift_rule(self);
    for (size_t i = 0; i < self->victim_count; i++)
        sim_process_relieve(self, &self->victims[i]);
    sim_strike_finish(self);
}

static bool has_both_sides(const sim_links *links, const sim_sides *sides)
{
    uint32_t taken = sides->count < links->host_count ? sides->others : 0;
    for (size_t i = 0; i < sides->count; i++)
        taken |= sides->named[i].side;
    return taken == (SIM_SIDE_A | SIM_SIDE_B);
}

static void strike_links(fault_state *state, fault_kind kind, fault_origin origin)
{
    sim_injector *injector = state->injector;
    const fault *spec = state->fault;
    const fault_targets *a = &spec->between[0], *b = &spec->between[1];
    sim_sides sides = {0};
    const char *a_text = sim_targets_mark(state, a, origin, &sides, SIM_SIDE_A);
    const char *b_text = sim_targets_mark(state, b, origin, &sides, SIM_SIDE_B);
    const char *target = a->rest && b->rest
                             ? "every link"
                             : rpc_arena_format(&injector->network->loop->arena, "%s %s %s", a_text,
                                                spec->oneway ? "->" : "|", b_text);
    sim_targets_spread(injector, &sides);
    sides.others = (a->rest ? SIM_SIDE_A : 0) | (b->rest ? SIM_SIDE_B : 0);
    if (!has_both_sides(&injector->network->links, &sides)) {
        rpc_free(sides.named);
        return;
    }
    strike *self = new_strike(state, kind, origin, target);
    impose_rule(self, kind, sides, spec->oneway && kind != FAULT_RESET);
    sim_strike_schedule_heal(self);
    if (kind != FAULT_RESET)
        return;
    sim_network_reset(injector->network, &self->rule);
    if (spec->for_ns == RPC_NEVER)
        heal(self);
}

/* NULL if the fault selects no node just now. */
static strike *choose_victims(fault_state *state, fault_kind kind, fault_origin origin)
{
    sim_injector *injector = state->injector;
    sim_sides sides = {0};
    const char *target = sim_targets_mark(state, &state->fault->node, origin, &sides, SIM_SIDE_A);
    if (kind == FAULT_POWEROFF || kind == FAULT_SKEW || kind == FAULT_CONFIGURE)
        sim_targets_spread(injector, &sides);
    if (!sides.count)
        return NULL;
    strike *self = new_strike(state, kind, origin, target);
    self->victims = rpc_alloc(&injector->heap, sides.count * sizeof(victim));
    self->victim_count = sides.count;
    for (size_t i = 0; i < sides.count; i++) {
        sim_named *each = &sides.named[i];
        self->victims[i] = (victim){each->host, sim_host_at(injector, each->host)->incarnation};
        each->side |= SIM_SIDE_B; /* machines that are off do not reach each other either */
    }
    sides.others = SIM_SIDE_B;
    if (kind == FAULT_POWEROFF)
        impose_rule(self, FAULT_PARTITION, sides, false);
    else
        rpc_free(sides.named);
    return self;
}

/* Further calls must not multiply a delay or a slowdown that their fault has already imposed. */
static bool is_in_force(const fault_state *state, fault_kind kind, fault_origin origin)
{
    const fault *spec = state->fault;
    bool is_by_origin =
        !fault_is_on_network(kind) || sim_targets_mean_origin(spec, &spec->between[0]);
    for (size_t i = 0; i < sim_pointers_count(&state->strikes); i++) {
        const strike *other = sim_pointers_at(&state->strikes, i);
        if (other->record.kind == kind && (!is_by_origin || other->origin == origin.node))
            return true;
    }
    return false;
}

void sim_strike_nodes(fault_state *state, fault_kind kind, fault_origin origin, rpc_callback *done,
                      void *context)
{
    if (origin.trigger && (fault_is_transition(kind) ? sim_transitions_are_under_way(state)
                                                     : is_in_force(state, kind, origin))) {
        done(context);
        return;
    }
    strike *self = NULL;
    if (fault_is_on_network(kind))
        strike_links(state, kind, origin);
    else
        self = choose_victims(state, kind, origin);
    if (self && fault_is_transition(kind)) {
        sim_transitions_begin(self, done, context);
        return;
    }
    if (self) {
        for (size_t i = 0; i < self->victim_count; i++)
            sim_process_afflict(self, &self->victims[i]);
        if (kind == FAULT_CONFIGURE) {
            self->record.end_ns = self->record.start_ns;
            sim_strike_finish(self);
        } else {
            sim_strike_schedule_heal(self);
        }
    }
    done(context);
}

void sim_strike_count_call(fault_state *state, fault_kind kind, fault_origin origin)
{
    strike *self = state->on_calls[kind];
    if (self)
        self->record.hits++;
    else
        self = state->on_calls[kind] =
            new_strike(state, kind, origin, sim_host_at(state->injector, origin.node)->name);
    if (strcmp(self->record.target, sim_host_at(state->injector, origin.node)->name) != 0) {
        rpc_free((char *)self->record.target);
        self->record.target = rpc_copy_text(&state->injector->heap, state->fault->node.text);
    }
    self->record.end_ns = state->injector->network->loop->now_ns;
}

void sim_strike_note(fault_state *state, fault_kind kind, const char *target)
{
    strike *self = new_strike(state, kind, (fault_origin){.node = FAULT_ANY_NODE}, target);
    self->record.end_ns = self->record.start_ns;
    sim_strike_finish(self);
}

static bool is_unhealed(const strike *self)
{
    return self->record.end_ns == RPC_NEVER && !self->healing;
}

/* A transition that is still under way has no healing scheduled yet, and is left to finish. */
void sim_strikes_heal(sim_injector *injector)
{
    rpc_loop *loop = injector->network->loop;
    strike *self;
    TAILQ_FOREACH(self, &injector->strikes, link) {
        if (!is_unhealed(self) || (fault_is_transition(self->record.kind) && !self->heal))
            continue;
        rpc_loop_cancel(loop, &self->heal);
        self->heal = rpc_loop_at(loop, loop->now_ns, heal, self);
    }
}

void sim_injector_each_strike(const sim_injector *injector, sim_strike_visitor *visit,
                              void *context)
{
    const strike *self;
    TAILQ_FOREACH(self, &injector->strikes, link)
        if (is_unhealed(self))
            visit(context, &self->record);
}

void sim_strikes_finish(sim_injector *injector)
{
    while (!TAILQ_EMPTY(&injector->strikes))
        sim_strike_finish(TAILQ_FIRST(&injector->strikes));
}
