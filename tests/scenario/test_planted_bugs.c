/* The invariants can fail: chaos finds each planted bug, and it shrinks to a few faults. Bugs that
 * are not Hadoop settings are planted with the linker's --wrap (tests/CMakeLists.txt). */
#include <string.h>

#include "nodes/client/caller.h"
#include "nodes/hdfs/namenode/namenode.h"
#include "nodes/yarn/records.h"
#include "scenarios/engine/shrink/shrink.h"
#include "tests/support/running.h"

enum {
    MOST_SEEDS = 1000,
    MOST_FAULTS = 3
};

typedef enum flaw {
    FLAW_NONE,
    FLAW_NO_EPOCH_CHECK,
    FLAW_EARLY_ACKNOWLEDGEMENT,
    FLAW_NO_CATCHING_UP,
    FLAW_NEW_CALL_IDS,
    FLAW_NO_RESUBMIT,
    FLAW_NO_REREGISTRATION,
} flaw;

typedef struct planted_bug {
    const char *name;
    const char *check;
    const char *cluster;
    flaw flaw;
    const char *setting;
} planted_bug;

static flaw planted;

/* The labels give each pair the names that --wrap looks for. */
#define WRAP(type, function, ...)                                                                  \
    type real_##function(__VA_ARGS__) __asm__("__real_" #function);                                \
    type flawed_##function(__VA_ARGS__) __asm__("__wrap_" #function);                              \
    type flawed_##function(__VA_ARGS__)

WRAP(RPC_PRINTF(3, 4) void, rpc_throw, rpc_incoming *call, const char *class_name,
     const char *format, ...)
{
    if (planted == FLAW_NO_EPOCH_CHECK && strstr(format, "newer writer")) {
        rpc_reply_empty(call);
        return;
    }
    rpc_heap heap = {0};
    va_list arguments;
    va_start(arguments, format);
    real_rpc_throw(call, class_name, "%s", rpc_vformat(&heap, format, arguments));
    va_end(arguments);
    rpc_heap_sweep(&heap);
}

WRAP(void, edit_log_sync, edit_log *log, rpc_incoming *call)
{
    if (planted != FLAW_EARLY_ACKNOWLEDGEMENT)
        real_edit_log_sync(log, call);
}

WRAP(bool, namenode_replay, void *context, const Journal__Edit *edit)
{
    bool is_taking_over = ((namenode *)context)->serves_clients;
    return (planted == FLAW_NO_CATCHING_UP && is_taking_over) ||
           real_namenode_replay(context, edit);
}

WRAP(rpc_proxy *, node_proxy_to_group, node *self, rpc_client *client, rpc_proxy_options options,
     const node_group *servers, size_t port_index)
{
    options.renumbers_retries |= planted == FLAW_NEW_CALL_IDS;
    return real_node_proxy_to_group(self, client, options, servers, port_index);
}

static rpc_done *take_report;

static void shrug_at_not_found(void *context, const void *response, const rpc_exception *error)
{
    if (error && strcmp(error->class_name, YARN_NOT_FOUND_EXCEPTION) == 0)
        caller_finish(context, NULL);
    else
        take_report(context, response, error);
}

WRAP(void, rpc_call_for, rpc_op *op, rpc_proxy *proxy, const char *method, const void *request,
     rpc_done *done, void *context)
{
    if (planted == FLAW_NO_RESUBMIT && strcmp(method, "getApplicationReport") == 0) {
        take_report = done;
        done = shrug_at_not_found;
    }
    real_rpc_call_for(op, proxy, method, request, done, context);
}

static bool ignores_next_call;

WRAP(void, rpc_mark, rpc_host *host, const char *name)
{
    ignores_next_call = planted == FLAW_NO_REREGISTRATION && strcmp(name, MARK_RESYNC) == 0;
    real_rpc_mark(host, name);
}

WRAP(void, rpc_call, rpc_proxy *proxy, const char *method, const void *request, rpc_done *done,
     void *context)
{
    if (!ignores_next_call)
        real_rpc_call(proxy, method, request, done, context);
    ignores_next_call = false;
}

#define HDFS                                                                                       \
    "duration: 90s\nchaos: {until: 1m}\nconf: {ha.health-monitor.check-interval.ms: 5000}\n"       \
    "nodes: {nn: {role: namenode, count: 2}, app: {role: client, threads: 2, workload: [\n"        \
    "  {steps: [create, rename], every: 3s, until: 70s, fresh: true}]}}"
#define YARN                                                                                       \
    "duration: 5m\nchaos: {until: 1m, kinds: [crash, pause, partition, failover, drop-reply]}\n"   \
    "conf: {yarn.resourcemanager.nodemanagers.heartbeat-interval-ms: 10000}\n"                     \
    "nodes: {rm: {role: resourcemanager, count: 2}, nm: {role: nodemanager},\n"                    \
    "  app: {role: client, workload: [{op: submitApplication, every: 6s, until: 70s}]}}"

static const planted_bug bugs[] = {
    {"retry cache off", "violations.ran-once", HDFS, FLAW_NONE,
     "dfs.namenode.enable.retrycache=false"},
    {"retry cache expires at once", "violations.ran-once", HDFS, FLAW_NONE,
     "dfs.namenode.retrycache.expirytime.millis=1"},
    {"new call ids on retry", "violations.ran-once", HDFS, FLAW_NEW_CALL_IDS, NULL},
    {"no epoch check", "violations.one-active", HDFS, FLAW_NO_EPOCH_CHECK, NULL},
    {"acknowledge before commit", "violations.no-lost-write", HDFS, FLAW_EARLY_ACKNOWLEDGEMENT,
     NULL},
    {"standby does not catch up", "violations.no-lost-write", HDFS, FLAW_NO_CATCHING_UP, NULL},
    {"recovery off", "violations.one-application", YARN, FLAW_NONE,
     "yarn.resourcemanager.recovery.enabled=false"},
    {"no resubmit", "violations.one-application", YARN, FLAW_NO_RESUBMIT, NULL},
    {"no re-registration", "violations.recovers", YARN, FLAW_NO_REREGISTRATION, NULL},
};

static bool fails(const run_result *result, const char *check)
{
    for (const run_failure *failure = result->failures; failure; failure = failure->next)
        if (strcmp(failure->name, check) == 0)
            return true;
    return false;
}

static void is_found_and_shrunk(void **state)
{
    const planted_bug *bug = *state;
    char seed[32];
    const char *overrides[] = {seed, bug->setting};
    scenario_source source = {.path = "planted.yaml",
                              .text = bug->cluster,
                              .overrides = overrides,
                              .override_count = bug->setting ? 2 : 1,
                              .catalog = &hadoop_catalog};
    planted = bug->flaw;
    int tried = 0;
    do {
        assert_in_range(++tried, 1, MOST_SEEDS);
        snprintf(seed, sizeof seed, "seed=%d", tried);
    } while (!fails(try_run_source(RUN_SIMULATED, source), bug->check));

    rpc_heap heap = {0};
    rpc_problem problem;
    shrink_result small;
    shrink_options options = {.catalog = source.catalog, .path = source.path, .check = bug->check};
    const scenario *plan = scenario_load(&source, &heap, &problem);
    assert_true(shrink_scenario(plan, &options, &heap, &small, &problem));
    print_message("%s, %zu of %zu faults: %s\n", seed, small.after.faults, small.before.faults,
                  small.measured);
    assert_in_range(small.after.faults, 1, MOST_FAULTS);
    assert_true(fails(try_run(RUN_SIMULATED, "%s", small.text), bug->check));
    rpc_heap_sweep(&heap);

    /* The bug is the cause: without it, the same seed passes. */
    planted = FLAW_NONE;
    source.override_count = 1;
    assert_passed(try_run_source(RUN_SIMULATED, source));
}

int main(void)
{
    struct CMUnitTest tests[RPC_COUNT(bugs)];
    for (size_t i = 0; i < RPC_COUNT(bugs); i++)
        tests[i] =
            (struct CMUnitTest){bugs[i].name, is_found_and_shrunk, NULL, NULL, (void *)&bugs[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
