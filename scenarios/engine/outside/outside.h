/* Watches the clients that are not the cluster's own: records their calls as ops and attempts, and
 * judges them by the rules in docs/conformance.md. */
#ifndef SCENARIOS_ENGINE_OUTSIDE_OUTSIDE_H
#define SCENARIOS_ENGINE_OUTSIDE_OUTSIDE_H

#include "nodes/node.h"
#include "reports/store.h"
#include "sim/network.h"

typedef struct outside outside;

/* It lives on `heap`, and sets itself as the network's tap. It numbers ops from `*last_op_id`. */
outside *outside_watch(rpc_heap *heap, sim_network *network, const node_cluster *cluster,
                       store *results, int64_t *last_op_id);
/* A handler of `server` has taken a call, which may be anyone's. */
void outside_call_taken(outside *self, const node *server, const rpc_call_identity *call);
/* The served command has ended by itself. `is_known_good`: it passes on a healthy cluster. */
void outside_command_ended(outside *self, bool failed, bool is_known_good);
/* Writes the ops that are still open, and stops watching. Call it while the nodes still run. */
void outside_finish(outside *self);

typedef enum verdict_rule {
    RULE_REPLAY,
    RULE_FAILOVER,
    RULE_BACKOFF,
    RULE_TIMEOUT,
    RULE_COUNT
} verdict_rule;

/* Of two findings on one rule, the later in this list stands. */
typedef enum verdict_result {
    VERDICT_INCONCLUSIVE,
    VERDICT_PASSED,
    VERDICT_FAILED,
} verdict_result;

typedef struct verdict_finding {
    verdict_result result;
    int64_t offences;
    int64_t op_id;       /* the op that the evidence is about, or 0 */
    char evidence[1024]; /* for the first offence; or why it is inconclusive; or empty */
} verdict_finding;

typedef struct verdict {
    int64_t calls;
    /* Tries that were turned away or cut off, and idle connections closed before a later call. */
    int64_t setbacks;
    verdict_finding findings[RULE_COUNT];
} verdict;

/* As things stand; the calls that are open stay so. */
verdict outside_verdict(outside *self);

bool verdict_has_failed(const verdict *given);
const char *verdict_rule_name(verdict_rule rule);
const char *verdict_result_name(verdict_result result);
/* A line for each rule. */
const char *verdict_text(const verdict *given, rpc_heap *heap);

#endif
