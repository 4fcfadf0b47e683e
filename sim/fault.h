/* Faults as a scenario states them. sim/injector.h carries them out. */
#ifndef SIM_FAULT_H
#define SIM_FAULT_H

#include "rpc/interceptor.h"

typedef enum fault_kind {
    /* On a process or its machine. */
    FAULT_CRASH,
    FAULT_POWEROFF,
    FAULT_PAUSE,
    FAULT_SLOW,
    FAULT_SKEW,
    FAULT_CONFIGURE,
    /* An administrator's transitions. */
    FAULT_STANDBY,
    FAULT_ACTIVE,
    FAULT_OBSERVER,
    FAULT_FAILOVER,
    /* On the network. */
    FAULT_PARTITION,
    FAULT_DELAY,
    FAULT_LOSS,
    FAULT_THROTTLE,
    FAULT_RESET,
    /* Ends the others, and restarts nodes that are down. */
    FAULT_HEAL,
    /* On one call. */
    FAULT_THROW,
    FAULT_HANG,
    FAULT_DROP_REQUEST,
    FAULT_DROP_REPLY,
    FAULT_DELAY_REPLY,
    FAULT_KIND_COUNT
} fault_kind;

/* As scenarios spell it, such as "drop-reply". */
const char *fault_kind_name(fault_kind kind);

static inline bool fault_is_transition(fault_kind kind)
{
    return kind >= FAULT_STANDBY && kind <= FAULT_FAILOVER;
}

static inline bool fault_is_on_network(fault_kind kind)
{
    return kind >= FAULT_PARTITION && kind <= FAULT_RESET;
}

static inline bool fault_is_on_call(fault_kind kind)
{
    return kind >= FAULT_THROW;
}

/* Nodes `first` to `first + count - 1`, or whichever of them is active when the fault fires. */
typedef struct fault_range {
    uint32_t first;
    uint32_t count;
    bool active_only;
} fault_range;

typedef struct fault_targets {
    const fault_range *ranges;
    size_t range_count;
    bool rest;        /* in `between`: everything that is not on the other side */
    const char *text; /* as written, for the results */
} fault_targets;

#define FAULT_ANY_NODE UINT32_MAX

typedef struct fault {
    const char *name; /* as written, or else like "crash nn1"; unique in its scenario */
    const fault_kind *actions;
    size_t action_count;
    bool optional;

    /* Whom it strikes, and whose calls `when` watches. Without `node`, the servers of the
     * methods in `when`. */
    fault_targets node;
    /* The two sides of a network fault. Without `between`, `node` and the rest. */
    fault_targets between[2];
    bool oneway;

    bool has_at;
    int64_t at_ns;  /* 0 if only `when` is given */
    int64_t for_ns; /* RPC_NEVER without `for` */

    /* Set by `when`, and by any action on a call: calls trigger it from `at_ns` on. */
    bool on_calls;
    const rpc_method *const *methods; /* none: every method */
    size_t method_count;
    uint64_t nth;   /* 0 if not given */
    uint64_t first; /* 0 if not given */
    uint64_t next;  /* 0 if not given */
    rpc_stage stage;

    int64_t by_ns;         /* skew (may be negative), delay, delay-reply */
    int64_t factor_ppm;    /* slow */
    int64_t rate_ppm;      /* loss; below RPC_PPM */
    int64_t bytes_per_s;   /* throttle */
    uint32_t to;           /* failover: a node, or FAULT_ANY_NODE */
    const char *exception; /* throw */
    const void *edit;      /* configure: only the cluster reads it */
} fault;

#endif
