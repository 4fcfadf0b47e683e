#include "scenarios/engine/watchers.h"

enum {
    MAX_PROOF_STEPS = 16
};

void watchers_start(watchers *self, const node_invariant *const *invariants, invariant_watch blank)
{
    *self = (watchers){.invariants = invariants};
    if (!invariants)
        return;
    while (invariants[self->count])
        self->count++;
    self->watches = rpc_alloc(blank.heap, self->count * sizeof blank);
    for (size_t i = 0; i < self->count; i++) {
        self->watches[i] = blank;
        self->watches[i].state = rpc_alloc(blank.heap, invariants[i]->state_size);
    }
}

static bool hears(const node_invariant *invariant, node_event_kind kind,
                  const rpc_protocol *protocol)
{
    return (invariant->hears & kind) &&
           (!protocol || !invariant->protocol || invariant->protocol == protocol);
}

bool watchers_hear_answers_of(const watchers *self, const rpc_protocol *protocol)
{
    for (size_t i = 0; i < self->count; i++)
        if (hears(self->invariants[i], EVENT_CALL_ANSWERED, protocol))
            return true;
    return false;
}

void watchers_tell(watchers *self, const node_event *event, const rpc_protocol *protocol)
{
    for (size_t i = 0; i < self->count; i++)
        if (hears(self->invariants[i], event->kind, protocol))
            self->invariants[i]->hear(&self->watches[i], event);
}

static const char *describe(const invariant_watch *watch)
{
    if (!watch->violations)
        return watch->abstains ? "0 (not judged)" : "0";
    return rpc_format(watch->heap, "%lld%s %s", (long long)watch->violations,
                      watch->violations > 1 ? ", the first:" : ":", watch->evidence);
}

static store_check prove(store *results, const invariant_watch *watch, const char *name,
                         bool passed)
{
    const invariant_step *steps = (const void *)watch->proof.bytes;
    for (size_t i = 0; !passed && i < RPC_MIN(watch->proof.size / sizeof *steps, MAX_PROOF_STEPS);
         i++)
        store_add_proof(results, &(store_proof){name, steps[i].op_id, steps[i].at_ns / RPC_US,
                                                steps[i].node ? steps[i].node->host.name : NULL,
                                                steps[i].text});
    return (store_check){name, describe(watch), passed};
}

void watchers_judge(watchers *self, const scenario *plan, store *results,
                    watchers_check_visitor *visit, void *context)
{
    for (size_t i = 0; i < self->count; i++) {
        const node_invariant *invariant = self->invariants[i];
        invariant_watch *watch = &self->watches[i];
        if (invariant->finish)
            invariant->finish(watch);
        const char *name = rpc_format(watch->heap, "violations.%s", invariant->name);
        if (!watch->abstains)
            store_add_total(results, &(store_total){name, watch->violations});
        bool is_expected = false;
        for (size_t at = 0; at < plan->expectation_count; at++) {
            const expectation *expected = &plan->expectations[at];
            if (expected->metric != METRIC_VIOLATIONS ||
                strcmp(expected->subject, invariant->name) != 0)
                continue;
            is_expected = true;
            visit(context, prove(results, watch, expected->text,
                                 comparison_holds(expected->comparison, (double)watch->violations,
                                                  expected->value)));
        }
        if (watch->violations && !is_expected)
            visit(context, prove(results, watch, name, false));
    }
    self->count = 0;
}
