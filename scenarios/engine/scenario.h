/* A scenario file, loaded and checked. Everything in it is resolved: running it needs no names. */
#ifndef SCENARIOS_ENGINE_SCENARIO_H
#define SCENARIOS_ENGINE_SCENARIO_H

#include "nodes/layout.h"
#include "sim/fault.h"

typedef enum metric_kind {
    METRIC_OPS_COUNT,
    METRIC_OPS_OK,
    METRIC_OPS_FAILED,
    METRIC_OPS_PENDING,
    METRIC_OPS_RETRIES,
    METRIC_OPS_LATENCY, /* a percentile; `max` is the 100th */
    METRIC_FAILOVERS,
    METRIC_WORKERS_LIVE,
    METRIC_WORKERS_STALE,
    METRIC_WORKERS_DEAD,
    METRIC_WORKERS_FALSE_DEATHS,
    METRIC_STALE_READS,
    METRIC_MARK,
    METRIC_VIOLATIONS,
    METRIC_SQL,
    METRIC_SQL_TIME, /* a query of our own, which gives microseconds */
} metric_kind;

typedef enum comparison {
    COMPARE_EQUAL,
    COMPARE_NOT_EQUAL,
    COMPARE_LESS,
    COMPARE_AT_MOST,
    COMPARE_GREATER,
    COMPARE_AT_LEAST,
} comparison;

bool comparison_holds(comparison how, double measured, double value);

typedef struct expectation {
    const char *text;  /* as written, with single spaces: "ops.failed == 0" */
    const char *place; /* "file:line:column" */
    metric_kind metric;
    const node_group *group; /* NULL: ops of every group */
    const char *subject;     /* the op (NULL for all), the mark, the invariant, or the query */
    int64_t rank_ppm;        /* p99 is 990000 */
    comparison comparison;
    double value; /* microseconds for a latency */
} expectation;

typedef struct written_setting {
    const char *key;
    const char *value;
} written_setting;

typedef struct scenario {
    struct scenario *next_variant;
    const char *name;     /* `name` or else the file's stem; for a variant, "NAME/VARIANT" */
    const char *resolved; /* YAML with the variant and --set applied: loads to the same scenario */
    uint64_t seed;
    int64_t duration_ns;         /* RPC_NEVER if it is for serving and has none */
    int64_t latency_ns;          /* one way; -1 if not stated */
    int64_t jitter_ns;           /* -1 if not stated */
    const node_catalog *catalog; /* the source's */
    node_layout layout;
    const written_setting *settings; /* all of the top-level `conf`, modelled or not */
    size_t setting_count;
    const fault *faults;
    size_t fault_count;
    const expectation *expectations;
    size_t expectation_count;
    bool has_audit_log;
    /* "file:line:column" of the first `address`, which only TCP can reach; or NULL. */
    const char *outside_place;
    /* Why it may only be simulated, starting with a place; or NULL. */
    const char *why_not_over_tcp;
    /* One line for each Hadoop key that is not modelled, with its place. */
    const char *const *ignored_keys;
    size_t ignored_key_count;
    const char *path;      /* as given */
    const char *full_path; /* the same from the root */
    /* For scenario_reseed. */
    const struct tree *written;
    const char *variant;
} scenario;

typedef struct scenario_source {
    const char *path;
    const char *text;             /* read from `path` if NULL */
    const char *const *overrides; /* KEY=VALUE, as given to --set; these win over variants */
    size_t override_count;
    const node_catalog *catalog;
    bool is_for_serving; /* `duration` and `nodes` are then optional */
    size_t varied_count; /* how many of the last overrides are from --vary */
} scenario_source;

/* Returns the scenario, with its variants chained behind it, or NULL and a problem that starts
 * with "file:line:column: ". Either way, what it allocates lives until `heap` is swept. */
scenario *scenario_load(const scenario_source *source, rpc_heap *heap, rpc_problem *problem);

/* The same scenario, without its variants, as if loaded with another seed. It borrows from `plan`.
 */
scenario *scenario_reseed(const scenario *plan, uint64_t seed, rpc_heap *heap,
                          rpc_problem *problem);

/* A time as scenarios write it. A problem starts with `option`. */
bool scenario_read_time(const char *option, const char *text, int64_t *time_ns, rpc_heap *heap,
                        rpc_problem *problem);

/* One more fault for a scenario that is running, as an item of `faults` whose `at` is optional.
 * It lives on `heap`. */
const fault *scenario_load_fault(const scenario *plan, const node_catalog *catalog,
                                 const char *text, rpc_heap *heap, rpc_problem *problem);
/* One more expectation, as an item of `expect`. It lives on `heap`. */
const expectation *scenario_load_expectation(const scenario *plan, const char *text, rpc_heap *heap,
                                             rpc_problem *problem);

#endif
