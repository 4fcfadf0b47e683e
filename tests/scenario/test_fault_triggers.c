/* What sets a fault off, whom it selects, and the order of its actions. */
#include "tests/support/running.h"

#define THROW "do: throw, exception: a.Trouble"
#define FAILED_AT_S "SELECT start_us / 1000000 FROM ops WHERE outcome = 'failed'"
#define TRIES "SELECT server, short(error) FROM attempts WHERE op_id = 1"
#define STRIKES "SELECT action, target FROM faults ORDER BY start_us, seq"
#define STRUCK_AT_S "SELECT start_us / 1000000 FROM faults ORDER BY 1"
#define ROLES "SELECT node, state FROM transitions WHERE seq > 2"

/* One client renames at 1, 2 ... 9 s. */
static const run_result *try_renames(const char *namenodes, const char *faults)
{
    return try_run(RUN_SIMULATED,
                   "duration: 10s\nconf: {dfs.client.failover.random.order: false}\n"
                   "faults: [%s]\nnodes:\n  nn: {role: namenode, %s}\n"
                   "  app: {role: client, workload: [{op: rename, from: 1s, every: 1s}]}",
                   faults, namenodes);
}

#define ALONE(faults) assert_passed(try_renames("count: 1", faults))
#define MANUAL(faults) assert_passed(try_renames("count: 2, failover: manual", faults))
#define ELECTED(faults) assert_passed(try_renames("count: 2", faults))

static void nth_and_first_count_arrivals_from_time_0(void **state)
{
    ALONE("{when: {method: [mkdirs, rename], nth: 3}, " THROW "}");
    assert_rows(FAILED_AT_S, "3");
    ALONE("{when: {method: rename, first: 2}, " THROW "}");
    assert_rows(FAILED_AT_S, "1, 2");
    assert_rows("SELECT hits FROM faults", "2");
    ALONE("{at: 2500ms, when: {method: rename, first: 4}, " THROW "}");
    assert_rows(FAILED_AT_S, "3, 4");
}

static void retries_count_as_arrivals_over_all_selected_nodes(void **state)
{
    MANUAL("{when: {method: rename, first: 2}, node: nn, do: drop-request}");
    assert_rows(TRIES, "nn1 EOFException, nn2 EOFException, nn1 -");
    assert_rows("SELECT target, hits FROM faults", "nn 2");
}

static void for_on_calls_runs_from_at_or_else_from_the_first_match(void **state)
{
    ALONE("{at: 2500ms, for: 2s, node: nn, " THROW "}");
    assert_rows(FAILED_AT_S, "3, 4");
    ALONE("{at: 0s, for: 2500ms, node: nn, " THROW "}");
    assert_rows(FAILED_AT_S, "1, 2");
    ALONE("{when: {method: rename}, for: 2500ms, " THROW "}");
    assert_rows(FAILED_AT_S, "1, 2, 3");
}

static void for_on_nodes_is_the_length_of_each_strike(void **state)
{
    ALONE("{when: {method: rename, first: 3}, do: crash, for: 100ms}");
    assert_rows(STRUCK_AT_S, "1, 2, 3");
    ALONE("{at: 1500ms, when: {method: rename, nth: 5}, do: crash, for: 100ms}");
    assert_rows(STRUCK_AT_S, "5");
    ALONE("{when: {method: rename, first: 2}, do: [pause, drop-reply], for: 100ms}");
    assert_rows("SELECT start_us / 1000000 FROM faults WHERE action = 'pause'", "1, 2");
}

static void a_fault_in_force_is_not_piled_on_by_later_calls(void **state)
{
    ALONE("{when: {method: rename}, do: delay, by: 100ms}");
    assert_rows(STRUCK_AT_S, "1");
    assert_between("SELECT max(end_us - start_us) / 1000 FROM ops", 200, 210);
    ALONE("{when: {method: rename}, do: slow, factor: 2, for: 3500ms}");
    assert_rows(STRUCK_AT_S, "1, 5, 9");
}

static void each_stage_leaves_the_call_further_on(void **state)
{
    static const char *const stages[][2] = {
        {"received", "failed -, ok -"},
        {"committed", "failed -, ok not_found"},
        {"replied", "ok -, ok not_found"},
    };
    for (size_t i = 0; i < RPC_COUNT(stages); i++) {
        run_on(transport_of(state),
               "duration: 700ms\n"
               "faults: [{when: {method: rename, stage: %s}, do: crash, for: 1ms}]\n"
               "nodes: {nn: {role: namenode}, app: {role: client, workload: [\n"
               "  {steps: [{op: mkdirs, path: /a}, {op: rename, path: /a, to: /b}], at: 0s},\n"
               "  {op: getFileInfo, path: /a, at: 400ms, fresh: true}]}}",
               stages[i][0]);
        assert_rows("SELECT outcome, kind FROM ops LEFT JOIN events ON op = 'getFileInfo' AND "
                    "kind = 'not_found' WHERE op != 'mkdirs' ORDER BY op_id",
                    stages[i][1]);
    }
}

static void a_do_list_takes_effect_in_order(void **state)
{
    MANUAL("{when: {method: rename, nth: 1}, do: [failover, drop-reply]}");
    assert_rows(TRIES, "nn1 EOFException, nn2 -");
    MANUAL("{when: {method: rename, nth: 1}, do: [drop-reply, failover]}");
    assert_rows(TRIES, "nn1 EOFException, nn2 StandbyException, nn1 StandbyException, nn2 -");
}

static void two_faults_may_match_one_call(void **state)
{
    ALONE("{when: {method: rename, nth: 2}, do: delay-reply, by: 100ms},"
          "{when: {method: rename, nth: 2}, do: delay-reply, by: 200ms}");
    assert_rows("SELECT (end_us - start_us) / 100000 FROM ops WHERE op_id <= 3", "0, 3, 0");
}

static void the_first_written_fault_takes_a_call_whatever_each_watches(void **state)
{
    static const char *const triggers[] = {
        "when: {method: rename, nth: 1}", "when: {method: rename, first: 1}",
        "when: {method: [mkdirs, rename], nth: 1}", "at: 500ms, for: 1s, node: nn1",
        "at: 100ms, when: {method: rename, next: 1}, node: nn.active"};
    for (size_t first = 0; first < RPC_COUNT(triggers); first++) {
        for (size_t second = 0; second < RPC_COUNT(triggers); second++) {
            char faults[512];
            snprintf(faults, sizeof faults,
                     "{name: one, %s, " THROW "}, {%s, optional: true, " THROW "}", triggers[first],
                     triggers[second]);
            ALONE(faults);
            assert_rows("SELECT name, hits FROM faults", "one 1");
        }
    }
}

static void faults_count_only_the_calls_that_they_watch(void **state)
{
    ALONE("{when: {method: rename, nth: 2}, node: [nn, nn1], " THROW "},"
          "{when: {method: mkdirs, nth: 3}, optional: true, " THROW "},"
          "{when: {method: rename, nth: 4}, " THROW "},"
          "{at: 5500ms, when: {method: rename, nth: 5}, optional: true, " THROW "},"
          "{at: 5500ms, when: {method: rename, next: 1}, " THROW "}");
    assert_rows(FAILED_AT_S, "2, 4, 6");
    MANUAL("{when: {method: rename, nth: 1}, node: nn2, optional: true, " THROW "},"
           "{when: {method: rename, nth: 2}, node: nn1, " THROW "}");
    assert_rows(FAILED_AT_S, "2");
}

static void healing_disarms_only_the_faults_whose_time_has_come(void **state)
{
    ALONE("{at: 2200ms, when: {method: rename}, optional: true, " THROW "},"
          "{when: {method: rename, nth: 4}, optional: true, " THROW "}, {at: 2500ms, do: heal},"
          "{at: 2600ms, when: {method: rename}, " THROW "}, {at: 3500ms, do: heal}");
    assert_rows(FAILED_AT_S, "3");
}

static void a_call_sets_a_fault_off_only_where_it_arrived(void **state)
{
    MANUAL("{when: {method: rename, nth: 1}, node: nn, do: crash}");
    assert_rows(ROLES, "nn1 down");
}

static void selectors_are_resolved_when_the_fault_fires(void **state)
{
    ELECTED("{at: 1s, do: failover, node: nn}, {at: 5s, do: pause, node: nn.active, for: 1ms},"
            "{at: 6s, do: pause, node: nn.active.zkfc, for: 1ms},"
            "{at: 7s, do: partition, between: [nn1.zkfc, rest]}");
    assert_rows(STRIKES, "failover nn, pause nn2, pause nn2.zkfc, partition nn1.zkfc | rest");
}

static void transitions_are_undone_after_for(void **state)
{
    MANUAL("{at: 1500ms, do: standby, node: nn.active, for: 1s}");
    assert_rows(ROLES, "nn1 standby, nn1 active");
    ELECTED("{at: 1500ms, do: failover, node: nn, for: 3s}");
    assert_rows(ROLES, "nn1 standby, nn2 active, nn2 standby, nn1 active");
    assert_passed(try_renames("count: 2, failover: manual, active: none",
                              "{at: 1500ms, do: active, node: nn2, for: 1s}"));
    assert_rows(ROLES, "nn2 active, nn2 standby");
}

static void undoing_standby_takes_the_role_back_from_a_successor(void **state)
{
    ELECTED("{at: 500ms, do: standby, node: nn1, for: 6s}");
    assert_rows(ROLES, "nn1 standby, nn2 active, nn2 standby, nn1 active");
}

static void transitions_work_through_the_protocol(void **state)
{
    run_on(
        transport_of(state),
        "duration: 1s\nnodes: {nn: {role: namenode, count: 2, failover: manual}}\nfaults:\n"
        "- {at: 0s, do: standby, node: nn1}\n"
        "- {when: {method: transitionToStandby, nth: 1, stage: replied}, do: failover, to: nn2}\n"
        "- {at: 600ms, do: active, node: nn1}");
    assert_rows(ROLES, "nn1 standby, nn2 active, nn1 active");
}

static void a_transition_does_not_set_its_own_fault_off(void **state)
{
    MANUAL("{at: 1500ms, do: standby, node: nn1},"
           "{when: {method: transitionToStandby}, do: standby}");
    assert_rows(STRIKES, "standby nn1, standby nn1");
    MANUAL("{at: 1500ms, do: active, node: nn1},"
           "{when: {method: [transitionToStandby, transitionToActive]}, do: failover}");
    assert_rows(STRIKES, "active nn1, failover nn1");
}

static void a_do_list_goes_on_if_the_administrator_dies_midway(void **state)
{
    MANUAL("{when: {method: rename, nth: 1}, do: [failover, drop-reply]},"
           "{at: 900ms, do: partition, node: haadmin}, {at: 2s, do: crash, node: haadmin}");
    assert_rows(TRIES, "nn1 EOFException, nn2 StandbyException, nn1 -");
}

static void a_fault_that_never_fires_fails_the_run_unless_optional(void **state)
{
    static const char *const cases[][2] = {
        {"{when: {method: rename, nth: 10}, do: hang}", "none of the 9 calls"},
        {"{at: 5500ms, when: {method: rename, first: 2}, do: hang}", "none of the 9 calls"},
        {"{at: 1s, do: crash, node: nn}, {at: 2s, do: pause, node: nn.active}", "selected no node"},
        {"{when: {method: rename}, " THROW "}, {when: {method: rename}, do: drop-reply}",
         "reached its stage"},
    };
    for (size_t i = 0; i < RPC_COUNT(cases); i++) {
        const run_result *result = try_renames("count: 1", cases[i][0]);
        assert_false(result->row.passed);
        assert_contains(result->failures->measured, cases[i][1]);
        assert_null(result->failures->next);
    }
    ALONE("{when: {method: rename, nth: 10}, do: hang, optional: true}");
    assert_rows(STRIKES, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nth_and_first_count_arrivals_from_time_0),
        cmocka_unit_test(retries_count_as_arrivals_over_all_selected_nodes),
        cmocka_unit_test(for_on_calls_runs_from_at_or_else_from_the_first_match),
        cmocka_unit_test(for_on_nodes_is_the_length_of_each_strike),
        cmocka_unit_test(a_fault_in_force_is_not_piled_on_by_later_calls),
        ON_BOTH_TRANSPORTS(each_stage_leaves_the_call_further_on),
        cmocka_unit_test(a_do_list_takes_effect_in_order),
        cmocka_unit_test(two_faults_may_match_one_call),
        cmocka_unit_test(the_first_written_fault_takes_a_call_whatever_each_watches),
        cmocka_unit_test(faults_count_only_the_calls_that_they_watch),
        cmocka_unit_test(healing_disarms_only_the_faults_whose_time_has_come),
        cmocka_unit_test(a_call_sets_a_fault_off_only_where_it_arrived),
        cmocka_unit_test(selectors_are_resolved_when_the_fault_fires),
        cmocka_unit_test(transitions_are_undone_after_for),
        cmocka_unit_test(undoing_standby_takes_the_role_back_from_a_successor),
        ON_BOTH_TRANSPORTS(transitions_work_through_the_protocol),
        cmocka_unit_test(a_transition_does_not_set_its_own_fault_off),
        cmocka_unit_test(a_do_list_goes_on_if_the_administrator_dies_midway),
        cmocka_unit_test(a_fault_that_never_fires_fails_the_run_unless_optional),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
