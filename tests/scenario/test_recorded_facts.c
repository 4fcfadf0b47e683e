/* What a run stores for its report, beyond ops and roles. */
#include "tests/support/running.h"

static void sleeps_add_up_to_an_ops_backoff(void **state)
{
    (void)state;
    run_sim("duration: 30s\nnodes: {nn: {role: namenode, count: 2},\n"
            "  app: {role: client, workload: [{op: getFileInfo, every: 1s, until: 20s}]}}\n"
            "faults: [{at: 5s, do: crash, node: nn1}]");
    assert_at_least("SELECT count(*) FROM attempts WHERE sleep_us > 100000", 1);
    assert_rows("SELECT count(*) FROM ops WHERE backoff_us != (SELECT sum(sleep_us) FROM attempts "
                "WHERE op_id = ops.op_id)",
                "0");
    assert_rows("SELECT count(*) FROM attempts AS a JOIN attempts AS b USING (run_id, op_id) "
                "WHERE b.n = a.n + 1 AND b.sleep_us != b.start_us - a.end_us",
                "0");
}

static void service_times_say_where_they_came_from(void **state)
{
    (void)state;
    run_sim("duration: 1s\nnodes: {nn: {role: namenode, service_time: {rename: 3ms, delete: "
            "exponential 2ms}}}\n"
            "variants: {other: {set: {seed: 2}}}");
    assert_rows(
        "SELECT method, distribution, mean_ns FROM service_times WHERE NOT is_default ORDER BY 1",
        "delete exponential 2ms 2000000, rename constant 3000000");
    assert_rows(
        "SELECT node_group, is_default, mean_ns > 0 FROM service_times WHERE method = 'mkdirs'",
        "nn 1 1");
    assert_rows("SELECT variant FROM runs", "other");
}

static void load_is_sampled_by_port_and_gaps_by_group(void **state)
{
    (void)state;
    run_sim("duration: 40s\nconf: {dfs.namenode.servicerpc-address: 'localhost:8022', "
            "dfs.namenode.handler.count: 2}\n"
            "nodes: {nn: {role: namenode, service_time: {getFileInfo: 10ms}}, dn: {role: datanode, "
            "count: 2},\n"
            "  app: {role: client, count: 5, workload: [{op: getFileInfo, at: 5s}]}}\n"
            "faults: [{at: 10s, do: pause, node: dn1, for: 20s}]");
    assert_rows("SELECT subject, name, value FROM samples WHERE at_us = 5000000 AND subject LIKE "
                "'nn1%' ORDER BY 1, 2",
                "nn1 busy_handlers 2, nn1 calls 6, nn1 queue_depth 3, "
                "nn1:8020 busy_handlers 2, nn1:8020 calls 5, nn1:8020 queue_depth 3, "
                "nn1:8022 busy_handlers 1, nn1:8022 calls 1");
    assert_between("SELECT max(value) FROM samples WHERE name = 'heartbeat_gap_max'", 20000000,
                   23100000);
    assert_rows(
        "SELECT sum(count) FROM buckets WHERE name = 'heartbeat_gap' AND upper_us > 4000000", "1");
}

/* Its first and last interval in ms, how many intervals have it, and its peak. */
#define LEVELS(name)                                                                               \
    "SELECT min(at_us) / 1000, max(at_us) / 1000, count(*), max(value) FROM samples "              \
    "WHERE subject = 'nn1' AND name = '" name "'"

static void run_slow_calls(const char *faults)
{
    run_sim("duration: 12s\nconf: {dfs.namenode.handler.count: 1}\n"
            "nodes: {nn: {role: namenode, service_time: {getFileInfo: 3s}},\n"
            "  app: {role: client, count: 2, workload: [{op: getFileInfo, at: 1500ms}]}}\n"
            "faults: [%s]",
            faults);
}

static void a_load_is_sampled_for_as_long_as_it_lasts(void **state)
{
    (void)state;
    run_slow_calls("");
    assert_rows(LEVELS("queue_depth"), "1500 4500 31 1");
    assert_rows(LEVELS("busy_handlers"), "1500 7500 61 1");
    run_slow_calls("{at: 2550ms, do: crash, node: nn1}");
    assert_rows(LEVELS("queue_depth"), "1500 2500 11 1");
    assert_rows(LEVELS("busy_handlers"), "1500 2500 11 1");
    /* The queued call of a client that has gone is dropped unanswered. */
    run_slow_calls("{at: 2550ms, do: crash, node: app}");
    assert_rows(LEVELS("queue_depth"), "1500 4500 31 1");
    assert_rows(LEVELS("busy_handlers"), "1500 4500 31 1");
}

static void a_violation_is_proved_by_its_op_and_moments(void **state)
{
    (void)state;
    try_run(RUN_SIMULATED,
            "duration: 60s\nconf: {dfs.namenode.enable.retrycache: false}\n"
            "nodes: {nn: {role: namenode, count: 2},\n"
            "  app: {role: client, workload: [{op: getFileInfo, at: 0s}, {op: rename, at: 1s}]}}\n"
            "faults: [{when: {method: rename, nth: 1}, node: nn1, do: delay-reply, by: 30s},\n"
            "  {at: 5s, do: crash, node: nn1}]");
    assert_rows("SELECT check_name, op_id, node, text, at_us / 5000000 > 0 FROM proofs",
                "violations.ran-once 2 - - -, violations.ran-once - nn1 ran rename 0, "
                "violations.ran-once - nn2 ran rename again 1");
}

static void a_failed_expectation_names_an_op(void **state)
{
    (void)state;
    try_run(RUN_SIMULATED,
            "duration: 10s\nnodes: {nn: {role: namenode},\n"
            "  app: {role: client, workload: [{op: getFileInfo, every: 1s, until: 5s}]}}\n"
            "faults: [{when: {method: getFileInfo, nth: 2}, node: nn1, do: throw, exception: "
            "java.io.FileNotFoundException},\n"
            "  {when: {method: getFileInfo, nth: 4}, node: nn1, do: delay-reply, by: 500ms}]\n"
            "expect: [ops.failed == 0, ops.max < 100ms, ops.failed < 5, ops.count == 0]");
    assert_rows("SELECT check_name, op_id FROM proofs", "ops.failed == 0 2, ops.max < 100ms 4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sleeps_add_up_to_an_ops_backoff),
        cmocka_unit_test(service_times_say_where_they_came_from),
        cmocka_unit_test(load_is_sampled_by_port_and_gaps_by_group),
        cmocka_unit_test(a_load_is_sampled_for_as_long_as_it_lasts),
        cmocka_unit_test(a_violation_is_proved_by_its_op_and_moments),
        cmocka_unit_test(a_failed_expectation_names_an_op),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
