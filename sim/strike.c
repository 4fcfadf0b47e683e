/* What each action does to nodes and links, and how it heals. Strikes that overlap heal
 * independently: each undoes only its own part. */
#include <string.h>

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

static rpc_host *host_at(const sim_injector *injector, uint32_t node)
{
    return injector->network->members[node].host;
}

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

static void finish(strike *self)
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

/* Multiplied afresh, because dividing a factor back out would round. */
static void update_speed(strike *self, uint32_t node)
{
    sim_injector *injector = self->injector;
    if (!injector->slowdowns)
        injector->slowdowns =
            rpc_alloc(&injector->heap, injector->network->host_count * sizeof(rpc_buffer));
    rpc_buffer *slowdowns = &injector->slowdowns[node];
    if (self->healing)
        sim_pointers_remove(slowdowns, self);
    else
        sim_pointers_add(slowdowns, &injector->heap, self);
    rpc_host *host = host_at(injector, node);
    host->work_ppm = RPC_PPM;
    for (size_t i = 0; i < sim_pointers_count(slowdowns); i++) {
        const strike *each = sim_pointers_at(slowdowns, i);
        host->work_ppm = rpc_scale(host->work_ppm, each->record.fault->factor_ppm);
    }
}

static void afflict(strike *self, victim *one)
{
    sim_injector *injector = self->injector;
    rpc_host *host = host_at(injector, one->node);
    fault_kind kind = self->record.kind;
    if (kind == FAULT_CRASH || kind == FAULT_POWEROFF) {
        injector->holds_down[one->node]++;
        injector->cluster->stop(injector->cluster, one->node,
                                kind == FAULT_CRASH ? RPC_DEATH_PROCESS : RPC_DEATH_POWER);
    } else if (kind == FAULT_PAUSE && injector->cluster->is_running(injector->cluster, one->node)) {
        rpc_host_freeze(host);
    } else if (kind == FAULT_PAUSE) {
        one->incarnation--; /* there is no process to freeze, and the next must not be thawed */
    } else if (kind == FAULT_SLOW) {
        update_speed(self, one->node);
    } else if (kind == FAULT_SKEW) {
        host->skew_ns += self->record.fault->by_ns;
    } else if (kind == FAULT_CONFIGURE) {
        injector->cluster->configure(injector->cluster, one->node, self->record.fault->edit);
    }
}

static void relieve(strike *self, const victim *one)
{
    sim_injector *injector = self->injector;
    rpc_host *host = host_at(injector, one->node);
    fault_kind kind = self->record.kind;
    if ((kind == FAULT_CRASH || kind == FAULT_POWEROFF) && --injector->holds_down[one->node] == 0)
        injector->cluster->start(injector->cluster, one->node);
    else if (kind == FAULT_PAUSE && host->incarnation == one->incarnation)
        rpc_host_thaw(host);
    else if (kind == FAULT_SLOW)
        update_speed(self, one->node);
    else if (kind == FAULT_SKEW)
        host->skew_ns -= self->record.fault->by_ns;
}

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

static void heal(void *context);

static void schedule_heal(strike *self)
{
    int64_t for_ns = self->record.fault->for_ns;
    if (for_ns != RPC_NEVER)
        self->heal =
            rpc_loop_at(self->injector->network->loop, self->record.start_ns + for_ns, heal, self);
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
        finish(self);
    else
        schedule_heal(self);
    if (done)
        done(context);
}

static void heal(void *context)
{
    strike *self = context;
    self->record.end_ns = self->injector->network->loop->now_ns;
    self->healing = true;
    if (fault_is_transition(self->record.kind)) {
        self->next_victim = 0;
        continue_transitions(self);
        return;
    }
    lift_rule(self);
    for (size_t i = 0; i < self->victim_count; i++)
        relieve(self, &self->victims[i]);
    finish(self);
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
    schedule_heal(self);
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
        self->victims[i] = (victim){each->host, host_at(injector, each->host)->incarnation};
        each->side |= SIM_SIDE_B; /* machines that are off do not reach each other either */
    }
    sides.others = SIM_SIDE_B;
    if (kind == FAULT_POWEROFF)
        impose_rule(self, FAULT_PARTITION, sides, false);
    else
        rpc_free(sides.named);
    return self;
}

static void begin_transitions(strike *self, rpc_callback *done, void *context)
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

/* A transition makes calls of its own, and these must not set its fault off again without end. */
static bool is_in_transition(const fault_state *state)
{
    for (size_t i = 0; i < sim_pointers_count(&state->strikes); i++) {
        const strike *other = sim_pointers_at(&state->strikes, i);
        if (fault_is_transition(other->record.kind) && (other->healing || !other->heal))
            return true;
    }
    return false;
}

void sim_strike_nodes(fault_state *state, fault_kind kind, fault_origin origin, rpc_callback *done,
                      void *context)
{
    if (origin.trigger &&
        (fault_is_transition(kind) ? is_in_transition(state) : is_in_force(state, kind, origin))) {
        done(context);
        return;
    }
    strike *self = NULL;
    if (fault_is_on_network(kind))
        strike_links(state, kind, origin);
    else
        self = choose_victims(state, kind, origin);
    if (self && fault_is_transition(kind)) {
        begin_transitions(self, done, context);
        return;
    }
    if (self) {
        for (size_t i = 0; i < self->victim_count; i++)
            afflict(self, &self->victims[i]);
        if (kind == FAULT_CONFIGURE) {
            self->record.end_ns = self->record.start_ns;
            finish(self);
        } else {
            schedule_heal(self);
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
            new_strike(state, kind, origin, host_at(state->injector, origin.node)->name);
    if (strcmp(self->record.target, host_at(state->injector, origin.node)->name) != 0) {
        rpc_free((char *)self->record.target);
        self->record.target = rpc_copy_text(&state->injector->heap, state->fault->node.text);
    }
    self->record.end_ns = state->injector->network->loop->now_ns;
}

void sim_strike_note(fault_state *state, fault_kind kind, const char *target)
{
    strike *self = new_strike(state, kind, (fault_origin){.node = FAULT_ANY_NODE}, target);
    self->record.end_ns = self->record.start_ns;
    finish(self);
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
        finish(TAILQ_FIRST(&injector->strikes));
}
