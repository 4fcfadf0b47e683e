/* When `recovers` judges, and violations that need no planted bug. */
#include "tests/support/running.h"

#define JUDGED "SELECT count(*) FROM totals WHERE name = 'violations.recovers'"
#define CRASH "{at: 1s, do: crash, node: nn1, for: 1s}"

static int64_t is_judged(const char *duration, const char *keys, const char *faults)
{
    run_sim("duration: %s\nnodes: {nn: {role: namenode, count: 2%s}}\nfaults: [%s]", duration, keys,
            faults);
    return query_number(JUDGED);
}

static void recovery_is_judged_after_the_time_that_the_settings_need(void **state)
{
    assert_true(is_judged("230s", "", CRASH));
    assert_false(is_judged("229s", "", CRASH));
    assert_false(is_judged("230s", ", conf: {ipc.client.rpc-timeout.ms: 121000}", CRASH));
}

static void recovery_is_not_judged_if_nothing_would_bring_it_about(void **state)
{
    assert_false(is_judged("5m", "", "{at: 1s, do: pause, node: nn1}"));
    assert_false(is_judged("5m", ", failover: manual", CRASH));
    assert_false(is_judged("5m", ", conf: {ipc.client.rpc-timeout.ms: 0}", CRASH));
}

static void an_op_that_never_ends_is_stuck(void **state)
{
    const run_result *result =
        try_run(RUN_SIMULATED,
                "duration: 5m\nconf: {yarn.client.application-client-protocol.poll-interval-ms: "
                "3600000}\nnodes: {rm: {role: resourcemanager}, nm: {role: nodemanager},\n"
                "  app: {role: client, workload: [{op: submitApplication, at: 3s}]}}\n"
                "faults: [{at: 1s, do: pause, node: nm1, for: 1s}]");
    assert_non_null(result->failures);
    assert_string_equal(result->failures->name, "violations.recovers");
    assert_string_equal(result->failures->measured,
                        "1: all has been quiet since 2.000000s, but at 300.000000s the "
                        "submitApplication (op 1) that app1 began at 3.000000s has not ended");
}

static void a_checkpoint_keeps_a_write_but_not_its_cached_reply(void **state)
{
    run_sim("duration: 60s\nconf: {dfs.namenode.checkpoint.txns: 1, dfs.ha.tail-edits.period: 1}\n"
            "nodes: {nn: {role: namenode, count: 2},\n"
            "  app: {role: client, workload: [{op: rename, at: 1s}]}}\n"
            "faults: [{when: {method: rename, nth: 1}, node: nn1, do: delay-reply, by: 30s},\n"
            "  {at: 5s, do: crash, node: nn, for: 1s}]\n"
            "expect: [violations.ran-once == 1, marks.checkpoint > 0]");
}

static void work_begun_while_slow_speeds_up_after_the_heal(void **state)
{
    run_sim("duration: 5m\nnodes: {nn: {role: namenode, service_time: {mkdirs: 1s}},\n"
            "  app: {role: client, workload: [{op: mkdirs, at: 2s}]}}\n"
            "faults: [{at: 1s, do: slow, node: nn1, factor: 1000, for: 11s}]\n"
            "expect: [ops.ok == 1, ops.max > 10.9s, ops.max < 11.1s]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recovery_is_judged_after_the_time_that_the_settings_need),
        cmocka_unit_test(recovery_is_not_judged_if_nothing_would_bring_it_about),
        cmocka_unit_test(an_op_that_never_ends_is_stuck),
        cmocka_unit_test(a_checkpoint_keeps_a_write_but_not_its_cached_reply),
        cmocka_unit_test(work_begun_while_slow_speeds_up_after_the_heal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
