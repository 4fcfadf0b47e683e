/* When ops fall due, how they are recorded and measured, and what the seed decides. */
#include "tests/support/running.h"

#define DUE_MS "SELECT start_us / 1000 FROM ops ORDER BY 1"
#define OUTCOMES "SELECT start_us / 1000000, outcome FROM ops ORDER BY 1"
#define EVERY_SECOND "workload: [{op: rename, every: 1s}]"

/* For 5 s, on a network that takes no time, against a NameNode that takes 100 ms a call. */
static void run_client(const char *client, const char *faults, const char *expect)
{
    run_sim("duration: 5s\nnetwork: {latency: 0s}\nfaults: [%s]\nexpect: [%s]\nnodes:\n"
            "  nn: {role: namenode, service_time: 100ms}\n  app: {role: client, %s}",
            faults, expect, client);
}

static void every_op_succeeds_on_a_healthy_cluster(void **state)
{
    run_on(
        transport_of(state),
        "duration: 1500ms\nnodes:\n  nn: {role: namenode, count: 2}\n"
        "  rm: {role: resourcemanager, count: 2}\n"
        "  app: {role: client, count: 2, threads: 2, workload: [{every: 10ms, until: 30ms,\n"
        "    steps: [mkdirs, create, complete, getFileInfo, getListing, rename, rename2, delete,\n"
        "      msync, {op: setSafeMode, action: get}, getNewApplication, submitApplication]}]}\n"
        "expect: [ops.ok == 144, ops.count == 144, marks.not_found == 0]");
}

static void each_pace_has_its_own_due_times(void **state)
{
    run_client("workload: [{op: msync, at: 2s}]", "", "");
    assert_rows(DUE_MS, "2000");
    run_client("workload: [{op: msync, every: 500ms, from: 1s, until: 2500ms}]", "", "");
    assert_rows(DUE_MS, "1000, 1500, 2000");
    run_client("workload: [{op: msync, think: 500ms, from: 1s, until: 2500ms}]", "", "");
    assert_rows(DUE_MS, "1000, 1600, 2200");
}

static void an_op_that_waits_its_turn_counts_from_when_it_was_due(void **state)
{
    run_client("workload: [{op: msync, every: 40ms, until: 120ms}]", "",
               "ops.max == 220ms, ops.p50 == 160ms, app.ops.msync.p1 == 100ms");
    assert_rows("SELECT wait_us / 1000, service_us / 1000 FROM ops", "0 100, 60 100, 120 100");
}

static void threads_share_a_client_and_fresh_rounds_do_not(void **state)
{
    run_client("threads: 3, workload: [{op: msync, at: 1s}]", "", "ops.max == 100ms");
    assert_rows("SELECT count(DISTINCT call_id) FROM attempts", "3");
    run_sim("duration: 5s\nnodes: {nn: {role: namenode}, app: {role: client, workload: [\n"
            "  {op: msync, every: 1s}, {op: mkdirs, every: 1s, from: 10ms, fresh: true}]}}");
    assert_rows("SELECT op, sum(connect_us > 0) FROM ops GROUP BY op", "mkdirs 5, msync 1");
}

static void a_failed_step_ends_its_round(void **state)
{
    run_client("workload: [{steps: [msync, {op: delete, path: /none}, mkdirs], at: 1s}]", "", "");
    assert_rows("SELECT op, start_us / 1000, outcome FROM ops",
                "msync 1000 ok, delete 1100 failed");
}

static void open_and_waiting_ops_are_pending_at_their_age(void **state)
{
    run_client(EVERY_SECOND, "{when: {method: rename, nth: 3}, do: hang}",
               "ops.pending == 3, ops.max == 3s");
    assert_rows("SELECT attempts, end_us FROM ops WHERE outcome = 'pending' ORDER BY start_us",
                "1 5000000, 0 5000000, 0 5000000");
}

static void ops_that_never_began_are_numbered_in_the_order_of_their_clients(void **state)
{
    run_client("count: 2, workload: [{op: rename, every: 1s, from: 3s}]",
               "{at: 1s, do: pause, node: nn}", "ops.pending == 4");
    assert_rows("SELECT op_id, client FROM ops WHERE attempts = 0 ORDER BY 1", "3 app1, 4 app2");
}

static void a_crash_fails_the_ops_that_were_due_and_skips_those_while_down(void **state)
{
    run_client(EVERY_SECOND,
               "{when: {method: rename, nth: 2}, do: hang},"
               "{at: 2500ms, do: crash, node: app, for: 1s}",
               "marks.retry_cache_hit == 0");
    assert_rows(OUTCOMES, "0 ok, 1 failed, 2 failed, 4 ok");
    assert_rows("SELECT DISTINCT error, end_us FROM ops WHERE outcome = 'failed'",
                "rpcsim.ClientDied 2500000");
}

static void a_latency_with_no_samples_fails(void **state)
{
    const run_result *result =
        try_run(RUN_SIMULATED, "duration: 1s\nexpect: [ops.max < 1s]\nnodes: {nn: {role: namenode},"
                               " app: {role: client, workload: [{op: msync, at: 500ms}]}}\n"
                               "faults: [{at: 0s, do: crash, node: app}]");
    assert_false(result->row.passed);
    assert_string_equal(result->failures->measured, "no samples");
}

static void time_is_split_by_where_the_op_waited(void **state)
{
    run_sim("duration: 5s\nnetwork: {latency: 10ms}\nnodes:\n"
            "  nn: {role: namenode, service_time: 100ms, conf: {dfs.namenode.handler.count: 1}}\n"
            "  app: {role: client, threads: 2, workload: [{op: msync, at: 1s}]}");
    assert_rows("SELECT connect_us, queue_us, service_us, network_us, end_us - start_us FROM ops",
                "20000 0 100000 20000 140000, 20000 100000 100000 20000 240000");
}

/* The text is kept on `heap`. */
static const char *after_outage(rpc_heap *heap, int seed, const char *more_faults, const char *sql)
{
    run_sim("seed: %d\nduration: 60s\nnodes: {nn: {role: namenode, count: 2},\n"
            "  rm: {role: resourcemanager}, nm: {role: nodemanager, count: 2},\n"
            "  app: {role: client, count: 3, " EVERY_SECOND "}}\nfaults: [%s\n"
            "  {at: 1s, do: loss, rate: 0.1, node: app}, {at: 5s, do: crash, node: nn1}]",
            seed, more_faults);
    return rpc_copy_text(heap, query_text(sql));
}

static void the_seed_alone_decides_a_run(void **state)
{
    rpc_heap heap = {0};
    const char *sql = "SELECT digest FROM runs", *digest = after_outage(&heap, 1, "", sql);
    assert_string_equal(after_outage(&heap, 1, "", sql), digest);
    assert_string_not_equal(after_outage(&heap, 2, "", sql), digest);
    rpc_heap_sweep(&heap);
}

static void an_unrelated_fault_leaves_other_draws_alone(void **state)
{
    rpc_heap heap = {0};
    const char *sql = "SELECT server, start_us, end_us FROM attempts";
    const char *others = "{at: 0s, do: loss, rate: 0.3, between: [nm, rm]},"
                         "{at: 2s, do: crash, node: nm1, for: 1s},";
    assert_string_equal(after_outage(&heap, 1, others, sql), after_outage(&heap, 1, "", sql));
    rpc_heap_sweep(&heap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_TRANSPORTS(every_op_succeeds_on_a_healthy_cluster),
        cmocka_unit_test(each_pace_has_its_own_due_times),
        cmocka_unit_test(an_op_that_waits_its_turn_counts_from_when_it_was_due),
        cmocka_unit_test(threads_share_a_client_and_fresh_rounds_do_not),
        cmocka_unit_test(a_failed_step_ends_its_round),
        cmocka_unit_test(open_and_waiting_ops_are_pending_at_their_age),
        cmocka_unit_test(ops_that_never_began_are_numbered_in_the_order_of_their_clients),
        cmocka_unit_test(a_crash_fails_the_ops_that_were_due_and_skips_those_while_down),
        cmocka_unit_test(a_latency_with_no_samples_fails),
        cmocka_unit_test(time_is_split_by_where_the_op_waited),
        cmocka_unit_test(the_seed_alone_decides_a_run),
        cmocka_unit_test(an_unrelated_fault_leaves_other_draws_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
