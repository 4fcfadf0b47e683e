/* What to do after a failed try: Hadoop's RetryPolicies and RetryUtils. */
#ifndef RPC_RETRY_POLICY_H
#define RPC_RETRY_POLICY_H

#include "rpc/exception.h"
#include "rpc/protocol.h"
#include "rpc/random.h"

typedef enum rpc_retry_kind {
    RPC_RETRY_NEVER,    /* TryOnceThenFail */
    RPC_RETRY_FIXED,    /* `max_retries` times, `sleep_ns` apart */
    RPC_RETRY_STEPS,    /* MultipleLinearRandomRetry over `steps` */
    RPC_RETRY_FAILOVER, /* FailoverOnNetworkExceptionRetry */
} rpc_retry_kind;

typedef struct rpc_retry_step {
    int64_t sleep_ns;
    int64_t count;
} rpc_retry_step;

/* A zeroed policy never retries. Its pointers are borrowed. */
typedef struct rpc_retry_policy {
    rpc_retry_kind kind;
    /* YARN's stubs turn a remote exception into its local class before the policy sees it. */
    bool unwraps_remote;
    int32_t max_retries;
    int32_t max_failovers;
    int64_t sleep_ns;
    int64_t max_sleep_ns;
    const rpc_retry_step *steps;
    size_t step_count;
    /* Ends with NULL. FIXED retries only these local classes, or if NULL, anything. STEPS retries
     * these remote classes, beside RetriableException and anything local. */
    const char *const *classes;
} rpc_retry_policy;

/* Both count per call, from 0; `retries` includes the failovers. */
typedef struct rpc_retry_counts {
    int32_t retries;
    int32_t failovers;
} rpc_retry_counts;

typedef struct rpc_retry_action {
    enum {
        RPC_ACTION_FAIL,
        RPC_ACTION_RETRY,
        RPC_ACTION_FAIL_OVER,
    } decision;
    int64_t delay_ns;
} rpc_retry_action;

rpc_retry_action rpc_retry_decide(const rpc_retry_policy *policy, const rpc_exception *error,
                                  rpc_retry_counts counts, rpc_marking marking, rpc_random *random);

#endif
