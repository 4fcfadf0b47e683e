/* Chaos on clusters of several shapes. Nothing may leak or assert, and once all has healed the
 * cluster serves again. RPCSIM_TEST_SEEDS=FIRST..LAST tries other seeds. */
#include <inttypes.h>

#include "rpc/random.h"
#include "tests/support/running.h"

enum {
    TROUBLE_MS = 60000
};

/* Forcing an elected ResourceManager can leave none active, so that is only drawn for NameNodes. */
#define UNFORCED                                                                                   \
    ", kinds: [crash, poweroff, pause, slow, skew, failover, partition, delay, loss, throttle, "   \
    "reset, throw, hang, drop-request, drop-reply, delay-reply]}"
/* A lone one has recovery off, and so forgets its applications when it restarts. */
#define FORGETFUL "}\nexpect: violations.one-application >= 0"

/* The scenario with its faults drawn, which can then be cut short. */
static const char *draw_scenario(rpc_heap *heap, uint64_t seed, int trouble_ms)
{
    int namenodes = 1 + (int)(seed % 3), resourcemanagers = 1 + (int)(seed / 3 % 3);
    const char *text = rpc_format(
        heap,
        "seed: %" PRIu64 "\nduration: 10m\n"
        "conf: {dfs.namenode.checkpoint.txns: 10, dfs.ha.tail-edits.period: 20}\n"
        "nodes:\n"
        "  nn: {role: namenode, count: %d, startup: 2ms}\n"
        "  rm: {role: resourcemanager, count: %d}\n"
        "  zk: {role: zk}\n  journal: {role: journal}\n"
        "  dn: {role: datanode}\n  nm: {role: nodemanager}\n"
        "  app:\n    role: client\n    threads: 2\n    workload:\n"
        "    - {steps: [rename, create, complete], every: %dms, until: 2m}\n"
        "    - {op: submitApplication, every: %dms, until: 2m, fresh: true}\n"
        "  late:\n    role: client\n    workload:\n"
        "    - {steps: [mkdirs, submitApplication], from: 1ms, every: 450s, fresh: true}\n"
        "chaos: {faults: 12, until: %dms%s\n",
        seed, namenodes, resourcemanagers, trouble_ms / 20, trouble_ms / 5, trouble_ms,
        resourcemanagers > 1 ? UNFORCED : FORGETFUL);
    scenario_source source = {.path = "random.yaml", .text = text, .catalog = &hadoop_catalog};
    rpc_problem problem;
    const scenario *plan = scenario_load(&source, heap, &problem);
    assert_string_equal(plan ? "" : problem.text, "");
    return plan ? plan->resolved : "";
}

static void the_cluster_serves_again_once_all_has_healed(void **state)
{
    uint64_t first = 1, last = 15;
    choose_seeds(&first, &last);
    for (uint64_t seed = first; seed <= last; seed++) {
        rpc_heap heap = {0};
        run_sim("%s", draw_scenario(&heap, seed, TROUBLE_MS));
        assert_rows("SELECT node_group FROM (SELECT node_group, state, max(seq) FROM transitions "
                    "GROUP BY node) WHERE state = 'active' UNION ALL "
                    "SELECT outcome FROM ops WHERE start_us > 450e6 ORDER BY 1",
                    "nn, ok, ok, rm");
        assert_rows("SELECT name FROM faults WHERE end_us IS NULL", "");
        rpc_heap_sweep(&heap);
    }
}

static void a_run_may_end_at_any_instant(void **state)
{
    run_transport transport = transport_of(state);
    uint64_t first = 1, last = transport == RUN_SIMULATED ? 40 : 15;
    choose_seeds(&first, &last);
    for (uint64_t seed = first; seed <= last; seed++) {
        rpc_heap heap = {0};
        int trouble_ms = transport == RUN_SIMULATED && seed % 2 ? TROUBLE_MS : 60;
        rpc_random random = rpc_random_stream(seed, "duration", "test");
        const char *cuts[] = {
            rpc_format(&heap, "duration=%" PRId64 "us",
                       2000 + rpc_random_below(&random, trouble_ms * INT64_C(1500))),
            "faults.13.optional=true" /* the heal */};
        scenario_source source = {.path = "random.yaml",
                                  .text = draw_scenario(&heap, seed, trouble_ms),
                                  .overrides = cuts,
                                  .override_count = RPC_COUNT(cuts)};
        assert_passed(try_run_source(transport, source));
        assert_rows("SELECT op_id FROM ops WHERE end_us - start_us != wait_us + connect_us + "
                    "backoff_us + queue_us + service_us + network_us OR min(wait_us, connect_us, "
                    "backoff_us, queue_us, service_us, network_us) < 0",
                    "");
        rpc_heap_sweep(&heap);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cluster_serves_again_once_all_has_healed),
        ON_BOTH_TRANSPORTS(a_run_may_end_at_any_instant),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
