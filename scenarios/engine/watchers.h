/* Passes a run's events to the catalog's invariants, and turns what they find into checks. */
#ifndef SCENARIOS_ENGINE_WATCHERS_H
#define SCENARIOS_ENGINE_WATCHERS_H

#include "nodes/invariant.h"
#include "reports/store.h"
#include "scenarios/engine/scenario.h"

/* A zeroed one has no invariants. */
typedef struct watchers {
    const node_invariant *const *invariants;
    invariant_watch *watches;
    size_t count;
} watchers;

/* `invariants` ends with NULL, or is NULL. Each watch starts as a copy of `blank`. */
void watchers_start(watchers *self, const node_invariant *const *invariants, invariant_watch blank);
bool watchers_hear_answers_of(const watchers *self, const rpc_protocol *protocol);
/* `protocol` is NULL but for an answer. */
void watchers_tell(watchers *self, const node_event *event, const rpc_protocol *protocol);

typedef void watchers_check_visitor(void *context, store_check check);
/* Writes the totals, and visits the scenario's expectations of violations and every invariant that
 * was violated unexpectedly. Call it while the nodes still run. */
void watchers_judge(watchers *self, const scenario *plan, store *results,
                    watchers_check_visitor *visit, void *context);

#endif
