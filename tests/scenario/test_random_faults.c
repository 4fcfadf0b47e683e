/* Faults of every kind on every process at random instants. Nothing may leak or assert, and once
 * all has healed the cluster serves again. RPCSIM_TEST_SEEDS=FIRST..LAST tries other seeds. */
#include <inttypes.h>
#include <string.h>

#include "rpc/random.h"
#include "tests/support/running.h"

enum {
    TROUBLE_MS = 60000,
    CALM_MS = 300000,
};

typedef struct draw {
    rpc_heap heap;
    rpc_random random;
    uint64_t seed;
    int64_t trouble_ms;
    int namenodes, resourcemanagers;
    const char *faults;
} draw;

static int64_t below(draw *self, int64_t limit)
{
    return rpc_random_below(&self->random, limit);
}

#define PICK(self, list) (list)[below(self, RPC_COUNT(list))]

static const char *any_node(draw *self)
{
    static const char *const always[] = {"nn1", "rm1", "nn", "rm",   "nn.active", "rm.active",
                                         "dn1", "nm1", "zk", "app1", "journal"};
    static const char *const with_ha[] = {"nn2", "nn1.zkfc", "nn2.zkfc", "haadmin"};
    return self->namenodes > 1 && below(self, 4) == 0 ? PICK(self, with_ha) : PICK(self, always);
}

/* Many of these are calls within a transition. */
static const char *any_call(draw *self)
{
    static const char *const methods[] = {"rename",
                                          "create",
                                          "submitApplication",
                                          "sendHeartbeat",
                                          "nodeHeartbeat",
                                          "getEdits",
                                          "journal",
                                          "newEpoch",
                                          "leaveBreadcrumb",
                                          "closeSession",
                                          "watch",
                                          "load",
                                          "getServiceStatus",
                                          "registerDatanode",
                                          "transitionToActive",
                                          "store",
                                          "transitionToStandby"};
    const char *method = PICK(self, methods);
    return rpc_format(&self->heap, "method: %s, nth: %" PRId64, method, 1 + below(self, 3));
}

static const char *any_fault(draw *self, int64_t at_us)
{
    static const char *const on_nodes[] = {
        "crash", "poweroff",         "pause",           "partition",     "crash",
        "reset", "slow, factor: 50", "loss, rate: 0.4", "skew, by: -1h", "partition, oneway: true"};
    static const char *const on_calls[] = {"hang", "drop-request", "drop-reply",
                                           "[pause, drop-reply]",
                                           "throw, exception: java.io.IOException"};
    static const char *const stages[] = {"received", "committed", "replied"};
    static const char *const transitions[] = {"failover", "standby", "active"};
    rpc_heap *heap = &self->heap;
    const char *action = PICK(self, on_nodes), *victim = any_node(self), *call = any_call(self);
    const char *trigger = rpc_format(heap, "at: %" PRId64 "us", at_us);
    switch (below(self, 8)) {
    case 0:
        return rpc_format(heap, "when: {%s}, do: %s", call, PICK(self, on_calls));
    case 1:
    case 2:
        return rpc_format(heap, "when: {%s, stage: %s}, do: %s", call, PICK(self, stages), action);
    case 3:
        if (self->namenodes > 1)
            return rpc_format(heap, "%s, do: %s, node: nn2", trigger, PICK(self, transitions));
        break;
    case 4:
        if (self->resourcemanagers > 1)
            return rpc_format(heap, "%s, do: failover, node: rm", trigger);
    }
    return rpc_format(heap, "%s, do: %s, node: %s", trigger, action, victim);
}

/* Half of the faults follow the one before within a few round trips. */
static void draw_faults(draw *self, uint64_t seed, int64_t trouble_ms)
{
    *self = (draw){.random = rpc_random_stream(seed, "faults", "test"),
                   .seed = seed,
                   .trouble_ms = trouble_ms,
                   .faults = ""};
    self->namenodes = 1 + (int)below(self, 3);
    self->resourcemanagers = 1 + (int)below(self, 3);
    int64_t at_us = 0;
    for (int64_t left = 1 + below(self, 12); left > 0; left--) {
        at_us = below(self, 2) ? at_us + below(self, 8000) : below(self, trouble_ms * 1000);
        int64_t for_us = 1 + below(self, below(self, 3) ? trouble_ms * 1000 : 5000);
        self->faults = rpc_format(&self->heap, "%s- {%s, for: %" PRId64 "us, optional: true}\n",
                                  self->faults, any_fault(self, at_us), for_us);
    }
}

static void run_drawn(const draw *self, run_transport transport, int64_t duration_us)
{
    run_on(transport,
           "seed: %" PRIu64 "\nduration: %" PRId64 "us\n"
           "conf: {dfs.namenode.checkpoint.txns: 10, dfs.ha.tail-edits.period: 20}\n"
           "nodes:\n"
           "  nn: {role: namenode, count: %d, startup: 2ms}\n"
           "  rm: {role: resourcemanager, count: %d}\n"
           "  zk: {role: zk}\n  journal: {role: journal}\n"
           "  dn: {role: datanode}\n  nm: {role: nodemanager}\n"
           "  app:\n    role: client\n    threads: 2\n    workload:\n"
           "    - {steps: [rename, create, complete], every: %" PRId64 "ms, until: 2m}\n"
           "    - {op: submitApplication, every: %" PRId64 "ms, until: 2m, fresh: true}\n"
           "  late:\n    role: client\n    workload:\n"
           "    - {steps: [mkdirs, submitApplication], from: 1ms, every: 450s, fresh: true}\n"
           "faults:\n%s",
           self->seed, duration_us, self->namenodes, self->resourcemanagers, self->trouble_ms / 20,
           self->trouble_ms / 5, self->faults);
}

#define LAST_ROLES "(SELECT node, node_group, state, max(seq) FROM transitions GROUP BY node)"

/* False if a call set off a fault so late that the end is not calm. */
static bool recovers(draw *self)
{
    const int64_t duration_us = 600000000;
    run_drawn(self, RUN_SIMULATED, duration_us);
    const char *aborted = query_text("SELECT node FROM " LAST_ROLES " WHERE state = 'down'");
    if (*aborted) {
        self->faults = rpc_format(&self->heap, "%s- {at: %dms, do: crash, node: [%s], for: 1ms}\n",
                                  self->faults, CALM_MS, aborted);
        run_drawn(self, RUN_SIMULATED, duration_us);
    }
    if (query_number("SELECT count(*) FROM faults WHERE start_us > 300e6 OR end_us > 301e6"))
        return false;
    const char *ending =
        query_text("SELECT node_group FROM " LAST_ROLES " WHERE state = 'active' UNION ALL "
                   "SELECT outcome FROM ops WHERE start_us > 450e6 ORDER BY 1");
    if (strcmp(ending, "nn, ok, ok, rm") != 0) {
        fputs(query_text("SELECT resolved FROM runs"), stderr);
        fail_msg("active groups and last ops: %s", ending);
    }
    assert_rows("SELECT name FROM faults WHERE end_us IS NULL", "");
    return true;
}

static void the_cluster_serves_again_once_all_has_healed(void **state)
{
    uint64_t first = 1, last = 15, judged = 0;
    choose_seeds(&first, &last);
    for (uint64_t seed = first; seed <= last; seed++) {
        draw drawn;
        draw_faults(&drawn, seed, TROUBLE_MS);
        judged += recovers(&drawn);
        rpc_heap_sweep(&drawn.heap);
    }
    assert_true(judged > (last - first) / 2);
}

static void a_run_may_end_at_any_instant(void **state)
{
    run_transport transport = transport_of(state);
    uint64_t first = 1, last = transport == RUN_SIMULATED ? 40 : 15;
    choose_seeds(&first, &last);
    for (uint64_t seed = first; seed <= last; seed++) {
        draw drawn;
        draw_faults(&drawn, seed, transport == RUN_SIMULATED && seed % 2 ? TROUBLE_MS : 60);
        run_drawn(&drawn, transport, 2000 + below(&drawn, drawn.trouble_ms * 1500));
        assert_rows("SELECT op_id FROM ops WHERE end_us - start_us != wait_us + connect_us + "
                    "backoff_us + queue_us + service_us + network_us OR min(wait_us, connect_us, "
                    "backoff_us, queue_us, service_us, network_us) < 0",
                    "");
        rpc_heap_sweep(&drawn.heap);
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
