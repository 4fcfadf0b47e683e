/* What outside clients did, by the rules in docs/conformance.md. */
#ifndef SCENARIOS_ENGINE_OUTSIDE_VERDICT_H
#define SCENARIOS_ENGINE_OUTSIDE_VERDICT_H

#include "rpc/heap.h"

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

bool verdict_has_failed(const verdict *given);
const char *verdict_rule_name(verdict_rule rule);
const char *verdict_result_name(verdict_result result);
/* A line for each rule. */
const char *verdict_text(const verdict *given, rpc_heap *heap);

#endif
