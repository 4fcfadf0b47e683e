#include "rpc/retry_policy.h"

#include <string.h>

#include "rpc/auth.h"

static const rpc_retry_action fail = {RPC_ACTION_FAIL, 0};

static bool is_one_of(const rpc_exception *error, const char *const *classes)
{
    for (; classes && *classes; classes++)
        if (strcmp(error->class_name, *classes) == 0)
            return true;
    return false;
}

static bool is(const rpc_exception *error, const char *class_name)
{
    return strcmp(error->class_name, class_name) == 0;
}

static bool in_package(const rpc_exception *error, const char *package)
{
    return strncmp(error->class_name, package, strlen(package)) == 0;
}

/* Whether the policy sees an IOException that is not a RemoteException. With no class loader, a
 * remote class's ancestry is judged by its package. */
static bool is_local_io(const rpc_retry_policy *policy, const rpc_exception *error)
{
    if (!error->remote)
        return true;
    return policy->unwraps_remote &&
           (in_package(error, "java.io.") || in_package(error, "java.net.") ||
            (in_package(error, RPC_HADOOP) && !in_package(error, RPC_HADOOP "yarn.")));
}

/* Between half and one and a half times, in whole milliseconds. */
static int64_t jitter(int64_t sleep_ns, rpc_random *random)
{
    return (sleep_ns / 2 + rpc_random_below(random, sleep_ns)) / RPC_MS * RPC_MS;
}

static int64_t backoff(const rpc_retry_policy *policy, int32_t times, rpc_random *random)
{
    if (times == 0)
        return 0;
    int64_t sleep_ns = policy->sleep_ns;
    for (; times > 0 && sleep_ns > 0 && sleep_ns < policy->max_sleep_ns; times--)
        sleep_ns *= 2;
    return jitter(RPC_MIN(sleep_ns, policy->max_sleep_ns), random);
}

static rpc_retry_action decide_failover(const rpc_retry_policy *policy, const rpc_exception *error,
                                        rpc_retry_counts counts, rpc_marking marking,
                                        rpc_random *random)
{
    static const char *const never_ran[] = {
        RPC_CONNECT_EXCEPTION,  RPC_CONNECT_TIMEOUT_EXCEPTION, RPC_EOF_EXCEPTION,
        RPC_NO_ROUTE_EXCEPTION, RPC_UNKNOWN_HOST_EXCEPTION,    NULL};
    static const char *const wrong_server[] = {RPC_STANDBY_EXCEPTION, RPC_RETRY_ON_ACTIVE_EXCEPTION,
                                               NULL};
    static const char *const hopeless[] = {RPC_ACCESS_CONTROL_EXCEPTION,
                                           RPC_AUTHORIZATION_EXCEPTION, RPC_INVALID_TOKEN_EXCEPTION,
                                           RPC_SASL_EXCEPTION, NULL};

    if (counts.failovers >= policy->max_failovers ||
        counts.retries - counts.failovers > policy->max_retries || is_one_of(error, hopeless))
        return fail;
    bool local = is_local_io(policy, error);
    if (is_one_of(error, wrong_server) || (local && is_one_of(error, never_ran)))
        return (rpc_retry_action){RPC_ACTION_FAIL_OVER, backoff(policy, counts.failovers, random)};
    if (is(error, RPC_RETRIABLE_EXCEPTION))
        return (rpc_retry_action){RPC_ACTION_RETRY, backoff(policy, counts.retries, random)};
    if (local && marking != RPC_UNMARKED)
        return (rpc_retry_action){RPC_ACTION_FAIL_OVER, backoff(policy, counts.retries, random)};
    return fail;
}

static rpc_retry_action decide_steps(const rpc_retry_policy *policy, const rpc_exception *error,
                                     int64_t retries, rpc_random *random)
{
    if (error->remote && !is(error, RPC_RETRIABLE_EXCEPTION) && !is_one_of(error, policy->classes))
        return fail;
    /* "At most", not "below": Hadoop allows one more retry than the steps add up to. */
    for (size_t i = 0; i < policy->step_count; retries -= policy->steps[i++].count)
        if (retries <= policy->steps[i].count)
            return (rpc_retry_action){RPC_ACTION_RETRY, jitter(policy->steps[i].sleep_ns, random)};
    return fail;
}

rpc_retry_action rpc_retry_decide(const rpc_retry_policy *policy, const rpc_exception *error,
                                  rpc_retry_counts counts, rpc_marking marking, rpc_random *random)
{
    switch (policy->kind) {
    case RPC_RETRY_FIXED:
        if (counts.retries >= policy->max_retries ||
            (policy->classes && !(is_local_io(policy, error) && is_one_of(error, policy->classes))))
            return fail;
        return (rpc_retry_action){RPC_ACTION_RETRY, policy->sleep_ns};
    case RPC_RETRY_STEPS:
        return decide_steps(policy, error, counts.retries, random);
    case RPC_RETRY_FAILOVER:
        return decide_failover(policy, error, counts, marking, random);
    case RPC_RETRY_NEVER:
        break;
    }
    return fail;
}
