/* Which faults a call sets off. Faults that watch the same methods on the same nodes share one
 * count of arrivals, so a call meets only those that want it or have just stopped wanting calls. */
#include <stdlib.h>

#include "rpc/map.h"
#include "sim/injector_internal.h"

typedef struct trigger trigger;
typedef LIST_HEAD(, trigger) trigger_list;

typedef struct watch {
    rpc_map_entry entry;
    const fault *pattern; /* the first of its faults, for their nodes and methods */
    uint64_t arrivals;
    trigger_list open; /* without `nth`, from their time until they are spent */
    rpc_map awaited;   /* with `nth` */
} watch;

typedef struct awaited_arrival {
    rpc_map_entry entry;
    trigger_list triggers;
} awaited_arrival;

struct trigger {
    fault_state *state;
    watch *watch;
    size_t rank;               /* among all, in the order that they were added */
    uint64_t earlier_arrivals; /* at its watch, before it was added */
    int64_t closes_ns;         /* calls from here on are spared */
    LIST_ENTRY(trigger) link;
};

struct sim_triggers {
    sim_injector *injector;
    rpc_heap heap;
    size_t count;
    rpc_map watches;
    rpc_buffer *watches_at; /* by node, sim/pointers.h; NULL until the first */
    /* Not the loop's queue: a call at the very instant of `at` must find the fault armed. */
    rpc_timer_queue unarmed;
    rpc_buffer armed; /* sim/pointers.h: since the last healing */
};

sim_triggers *sim_triggers_create(sim_injector *injector)
{
    sim_triggers *self = RPC_NEW(&injector->heap, sim_triggers);
    self->injector = injector;
    return self;
}

void sim_triggers_destroy(sim_triggers *self)
{
    rpc_heap_sweep(&self->unarmed.memory);
    rpc_heap_sweep(&self->heap);
    rpc_free(self);
}

static int64_t now_ns(const sim_triggers *self)
{
    return self->injector->network->loop->now_ns;
}

static void post_at_nodes(sim_triggers *self, watch *posted)
{
    if (!self->watches_at)
        self->watches_at =
            rpc_alloc(&self->heap, self->injector->network->links.host_count * sizeof(rpc_buffer));
    const fault_targets *targets = &posted->pattern->node;
    for (size_t i = 0; i < targets->range_count; i++) {
        for (uint32_t offset = 0; offset < targets->ranges[i].count; offset++) {
            rpc_buffer *here = &self->watches_at[targets->ranges[i].first + offset];
            size_t count = sim_pointers_count(here);
            if (!count || sim_pointers_at(here, count - 1) != posted) /* ranges may overlap */
                sim_pointers_add(here, &self->heap, posted);
        }
    }
}

static watch *watch_for(sim_triggers *self, const fault *spec)
{
    rpc_buffer key = {0};
    rpc_buffer_append(&key, &self->heap, &spec->method_count, sizeof spec->method_count);
    rpc_buffer_append(&key, &self->heap, spec->methods, spec->method_count * sizeof(void *));
    for (size_t i = 0; i < spec->node.range_count; i++) {
        const fault_range *range = &spec->node.ranges[i];
        uint32_t unpadded[] = {range->first, range->count, range->active_only};
        rpc_buffer_append(&key, &self->heap, unpadded, sizeof unpadded);
    }
    watch *found = rpc_map_obtain(&self->watches, &self->heap, sizeof *found, key.bytes, key.size);
    rpc_buffer_free(&key);
    if (!found->pattern) {
        found->pattern = spec;
        post_at_nodes(self, found);
    }
    return found;
}

/* For how long calls set the fault off. `for` says so only for actions on calls: for the others it
 * is the length of each strike, and a mixed list that counts its calls needs no window. */
static int64_t window_ns(const fault *spec)
{
    size_t on_calls = 0;
    for (size_t i = 0; i < spec->action_count; i++)
        on_calls += fault_is_on_call(spec->actions[i]);
    bool is_counted = spec->nth || spec->first || spec->next;
    return on_calls == spec->action_count || (on_calls && !is_counted) ? spec->for_ns : RPC_NEVER;
}

void sim_triggers_add(sim_triggers *self, fault_state *state)
{
    const fault *spec = state->fault;
    trigger *added = state->trigger = RPC_NEW(&self->heap, trigger);
    *added = (trigger){.state = state, .watch = watch_for(self, spec), .rank = self->count++};
    added->earlier_arrivals = added->watch->arrivals;
    /* The window opens at `at`, or else with the first call that matches. */
    added->closes_ns =
        spec->has_at ? RPC_MIN(state->opens_ns + window_ns(spec), RPC_NEVER) : RPC_NEVER;
    rpc_timers_add(&self->unarmed, now_ns(self), state->opens_ns, NULL, NULL, added);
}

uint64_t sim_triggers_arrivals(const fault_state *state)
{
    return state->trigger->watch->arrivals - state->trigger->earlier_arrivals;
}

static void arm(sim_triggers *self, trigger *armed)
{
    uint64_t nth = armed->state->fault->nth;
    trigger_list *list = &armed->watch->open;
    if (nth) {
        uint64_t arrival = armed->earlier_arrivals + nth;
        awaited_arrival *awaited = rpc_map_obtain(&armed->watch->awaited, &self->heap,
                                                  sizeof *awaited, &arrival, sizeof arrival);
        list = &awaited->triggers;
    }
    LIST_INSERT_HEAD(list, armed, link);
    sim_pointers_add(&self->armed, &self->heap, armed);
}

static void arm_those_due(sim_triggers *self)
{
    rpc_timer_entry due;
    while (self->unarmed.queued && rpc_timers_pop(&self->unarmed, now_ns(self), &due)) {
        rpc_timer_slot *slot = rpc_timers_find(&self->unarmed, due.timer);
        arm(self, slot->context);
        rpc_timers_release(&self->unarmed, slot);
    }
}

void sim_triggers_disarm(sim_triggers *self)
{
    arm_those_due(self);
    for (size_t i = 0; i < sim_pointers_count(&self->armed); i++) {
        const trigger *each = sim_pointers_at(&self->armed, i);
        each->state->is_disarmed = true;
    }
    rpc_buffer_free(&self->armed);
}

static bool is_spent(const trigger *self, int64_t at_ns)
{
    const fault_state *state = self->state;
    const fault *spec = state->fault;
    return state->is_disarmed || at_ns >= self->closes_ns ||
           (spec->first && sim_triggers_arrivals(state) > spec->first) ||
           (spec->next && state->matches == spec->next);
}

/* Adds the list's faults to the note, but drops those that are spent. */
static call_note *note_matches(call_note *note, rpc_host *host, trigger_list *list)
{
    for (trigger *each = LIST_FIRST(list), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        if (is_spent(each, rpc_now_ns(host))) {
            LIST_REMOVE(each, link);
            continue;
        }
        fault_state *state = each->state;
        state->matches++;
        each->closes_ns = RPC_MIN(each->closes_ns, rpc_now_ns(host) + window_ns(state->fault));
        size_t count = note ? note->count : 0;
        note = rpc_resize(&host->heap, note, sizeof *note + (count + 1) * sizeof(call_match));
        note->matches[count] = (call_match){state, sim_triggers_arrivals(state)};
        note->count = count + 1;
    }
    return note;
}

static bool watches_method(const fault *spec, const rpc_method *method)
{
    for (size_t i = 0; i < spec->method_count; i++)
        if (spec->methods[i] == method)
            return true;
    return spec->method_count == 0;
}

static int by_rank(const void *left, const void *right)
{
    size_t a = ((const call_match *)left)->state->trigger->rank;
    size_t b = ((const call_match *)right)->state->trigger->rank;
    return (a > b) - (a < b);
}

call_note *sim_triggers_match(sim_triggers *self, rpc_host *host, const rpc_method *method)
{
    arm_those_due(self);
    call_note *note = NULL;
    const rpc_buffer *here = &self->watches_at[host->id];
    for (size_t i = 0; i < sim_pointers_count(here); i++) {
        watch *each = sim_pointers_at(here, i);
        if (!watches_method(each->pattern, method) ||
            !sim_targets_include(self->injector, &each->pattern->node, host->id))
            continue;
        each->arrivals++;
        note = note_matches(note, host, &each->open);
        awaited_arrival *awaited =
            rpc_map_find(&each->awaited, &each->arrivals, sizeof each->arrivals);
        if (awaited)
            note = note_matches(note, host, &awaited->triggers);
    }
    if (note)
        qsort(note->matches, note->count, sizeof *note->matches, by_rank);
    return note;
}
