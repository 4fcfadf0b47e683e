/* A fault's actions, in order. A call that matches is taken from its server
 * at the fault's stage, and the actions run from the loop, so that one may crash that server. */
#include "sim/injector_internal.h"

#define REVIVE_INTERVAL_NS RPC_SECOND

typedef struct firing {
    fault_state *state;
    size_t next_action;
    fault_origin origin;
    rpc_incoming *call; /* NULL if there is none, or an action has ended it */
    uint32_t incarnation;
    int64_t delay_ns;
    rpc_callback *done; /* or NULL */
    void *context;
} firing;

static rpc_loop *loop_of(const fault_state *state)
{
    return state->injector->network->loop;
}

static rpc_incoming *live_call(const firing *self)
{
    if (!self->call)
        return NULL;
    const rpc_host *host = self->state->injector->network->members[self->origin.node].host;
    return host->incarnation == self->incarnation ? self->call : NULL;
}

static void act_on_call(firing *self, fault_kind kind)
{
    const fault *spec = self->state->fault;
    rpc_incoming *call = live_call(self);
    if (!call)
        return;
    sim_strike_count_call(self->state, kind, self->origin);
    if (kind == FAULT_DELAY_REPLY) {
        self->delay_ns = spec->by_ns;
        return;
    }
    self->call = NULL;
    if (kind == FAULT_THROW)
        rpc_throw(call, spec->exception, "Injected by the fault \"%s\"", spec->name);
    else if (kind == FAULT_HANG)
        rpc_incoming_forget(call);
    else
        rpc_incoming_disconnect(call);
}

/* A deposed master may only find out, and stop, long after the faults have ended. */
static void keep_reviving(void *context)
{
    fault_state *state = context;
    sim_injector_revive(state->injector);
    int64_t next_ns = loop_of(state)->now_ns + REVIVE_INTERVAL_NS;
    if (next_ns - state->opens_ns <= state->fault->for_ns)
        rpc_loop_at(loop_of(state), next_ns, keep_reviving, state);
}

static void heal_cluster(fault_state *state)
{
    sim_injector_heal(state->injector);
    sim_strike_note(state, FAULT_HEAL, "every node");
    rpc_loop_at(loop_of(state), loop_of(state)->now_ns, keep_reviving, state);
}

static void next_action(void *context)
{
    firing *self = context;
    const fault *spec = self->state->fault;
    while (self->next_action < spec->action_count && !self->state->is_disarmed) {
        fault_kind kind = spec->actions[self->next_action++];
        if (kind == FAULT_HEAL) {
            heal_cluster(self->state);
        } else if (fault_is_on_call(kind)) {
            act_on_call(self, kind);
        } else {
            sim_strike_nodes(self->state, kind, self->origin, next_action, self);
            return;
        }
    }
    if (live_call(self))
        rpc_incoming_continue(self->call, self->delay_ns);
    if (self->done)
        self->done(self->context);
    rpc_free((char *)self->origin.trigger);
    rpc_free(self);
}

static firing *fire_at(fault_state *state, int64_t due_ns)
{
    firing *self = RPC_NEW(&state->injector->heap, firing);
    *self = (firing){.state = state, .origin.node = FAULT_ANY_NODE};
    rpc_loop_at(loop_of(state), due_ns, next_action, self);
    return self;
}

static call_match *match_at(const call_note *note, rpc_stage stage)
{
    for (size_t i = 0; note && i < note->count; i++)
        if (note->matches[i].state && note->matches[i].state->fault->stage == stage)
            return (call_match *)&note->matches[i];
    return NULL;
}

static bool awaits(const void *note, rpc_stage stage)
{
    return match_at(note, stage) != NULL;
}

static bool intercept(rpc_interceptor *interceptor, rpc_host *host, rpc_incoming *call,
                      rpc_stage stage, void **note)
{
    sim_injector *injector = (sim_injector *)interceptor;
    if (!*note)
        *note = sim_triggers_match(injector->triggers, host, rpc_incoming_method(call));
    call_match *match = match_at(*note, stage);
    if (!match)
        return false;
    firing *self = fire_at(match->state, rpc_now_ns(host));
    self->origin = (fault_origin){host->id, rpc_format(&injector->heap, "%s call %llu",
                                                       rpc_incoming_method(call)->name,
                                                       (unsigned long long)match->arrival)};
    self->call = call;
    self->incarnation = host->incarnation;
    match->state = NULL;
    return true;
}

sim_injector *sim_injector_create(sim_network *network, sim_cluster *cluster)
{
    sim_injector *injector = RPC_NEW(&network->loop->heap, sim_injector);
    injector->interceptor = (rpc_interceptor){intercept, awaits};
    injector->network = network;
    injector->cluster = cluster;
    injector->holds_down = rpc_alloc(&injector->heap, network->host_count * sizeof(uint32_t));
    for (uint32_t node = 0; node < network->host_count; node++)
        if (network->members[node].host->machine != node)
            sim_pointers_add(&injector->lodgers, &injector->heap, network->members[node].host);
    TAILQ_INIT(&injector->strikes);
    STAILQ_INIT(&injector->faults);
    injector->triggers = sim_triggers_create(injector);
    return injector;
}

const fault_state *sim_injector_add(sim_injector *injector, const fault *spec, rpc_callback *done,
                                    void *context)
{
    rpc_loop *loop = injector->network->loop;
    fault_state *state = RPC_NEW(&injector->heap, fault_state);
    *state =
        (fault_state){.injector = injector, .fault = spec, .opens_ns = loop->now_ns + spec->at_ns};
    STAILQ_INSERT_TAIL(&injector->faults, state, link);
    firing *timed = spec->on_calls ? NULL : fire_at(state, state->opens_ns);
    if (!timed) {
        sim_triggers_add(injector->triggers, state);
        loop->interceptor = &injector->interceptor;
    }
    if (timed && !spec->at_ns) {
        timed->done = done;
        timed->context = context;
    } else if (done) {
        rpc_loop_at(loop, loop->now_ns, done, context);
    }
    return state;
}

void sim_injector_heal(sim_injector *injector)
{
    sim_triggers_disarm(injector->triggers);
    sim_strikes_heal(injector);
}

void sim_injector_revive(sim_injector *injector)
{
    for (uint32_t node = 0; node < injector->network->host_count; node++)
        if (!injector->holds_down[node])
            injector->cluster->revive(injector->cluster, node);
}

void sim_injector_destroy(sim_injector *injector)
{
    injector->network->loop->interceptor = NULL;
    sim_strikes_finish(injector);
    sim_triggers_destroy(injector->triggers);
    rpc_heap_sweep(&injector->heap);
    rpc_free(injector);
}

const char *sim_fault_why_unfired(const fault_state *state)
{
    rpc_loop *loop = loop_of(state);
    if (state->fired)
        return NULL;
    if (state->opens_ns > loop->now_ns)
        return "the run ended before its time";
    if (!state->fault->on_calls)
        return "it selected no node at its time";
    if (state->matches)
        return "no call that it matched reached its stage";
    return rpc_arena_format(&loop->arena, "none of the %llu calls that arrived matched",
                            (unsigned long long)sim_triggers_arrivals(state));
}

void sim_injector_each_fault(const sim_injector *injector, sim_fault_visitor *visit, void *context)
{
    const fault_state *state;
    STAILQ_FOREACH(state, &injector->faults, link)
        visit(context, state->fault, sim_fault_why_unfired(state));
}
