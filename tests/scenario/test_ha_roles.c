/* Groups of more than two NameNodes, observers among them, health, and fencing methods. */
#include "tests/support/running.h"

#define ROLES "SELECT node, state FROM transitions WHERE at_us > 0"
#define NOTES(text) "SELECT count(*) FROM events WHERE text LIKE '%" text "%'"

/* A rename fails if the one before it was lost, or ran twice. */
static void run_group(const char *namenodes, const char *faults)
{
    run_sim("duration: 100s\nconf: {dfs.ha.tail-edits.period: 5}\nfaults: [%s]\n"
            "nodes:\n  nn: {role: namenode, %s}\n"
            "  app: {role: client, workload: [{op: rename, every: 2s, until: 60s}]}\n"
            "expect: [ops.failed == 0]",
            faults, namenodes);
}

static void each_survivor_takes_over_in_turn(void **state)
{
    run_group("count: 4, fencing: sshfence", "{at: 10s, do: crash, node: nn.active},"
                                             "{at: 20s, do: crash, node: nn.active},"
                                             "{at: 30s, do: crash, node: nn.active}");
    assert_rows("SELECT count(DISTINCT node), count(*) FROM transitions WHERE state = 'active'",
                "4 4");
    assert_rows("SELECT count(*) FROM ops WHERE outcome = 'ok'", "30");
}

static void a_failover_reaches_the_one_that_is_named(void **state)
{
    run_group("count: 5", "{at: 10s, do: failover, node: nn, to: nn4}");
    assert_rows(ROLES, "nn1 standby, nn4 active");
}

static void standbys_find_the_active_to_roll_its_log(void **state)
{
    run_sim("duration: 30s\nconf: {dfs.ha.log-roll.period: 10, dfs.ha.tail-edits.period: 5}\n"
            "nodes: {nn: {role: namenode, count: 3, active: nn3, observers: nn1}}\n"
            "expect: [marks.log_roll >= 2, marks.log_roll_failed == 0]");
}

static void an_observer_is_never_chosen(void **state)
{
    run_group("count: 3, observers: nn2", "{at: 10s, do: failover, node: nn},"
                                          "{at: 20s, do: failover, node: nn, to: nn2},"
                                          "{at: 25s, do: active, node: nn2},"
                                          "{at: 30s, do: crash, node: nn3}");
    assert_rows(ROLES, "nn1 standby, nn3 active, nn3 down, nn1 active");
    assert_rows(NOTES("could not change the role of nn2"), "2");
}

static void an_observer_rejoins_the_election_as_a_standby(void **state)
{
    run_group("count: 2", "{at: 5s, do: observer, node: nn, for: 20s},"
                          "{at: 10s, do: crash, node: nn1}");
    assert_rows(ROLES, "nn2 observer, nn1 down, nn2 standby, nn2 active");
}

static void a_listed_observer_restarts_as_one(void **state)
{
    run_group("count: 3, observers: nn3", "{at: 5s, do: observer, node: nn2},"
                                          "{at: 10s, do: crash, node: [nn2, nn3], for: 5s}");
    assert_rows(ROLES " AND at_us > 10e6", "nn2 standby, nn3 observer");
}

static void fencing_methods_are_tried_in_order_until_one_succeeds_or_hangs(void **state)
{
    const char *crash = "{at: 10s, do: crash, node: nn1}";
    run_group("count: 2, fencing: [fail, succeed, hang]", crash);
    assert_rows(ROLES, "nn1 down, nn2 active");
    run_group("count: 3, fencing: [fail, hang, succeed]", crash);
    assert_rows(ROLES, "nn1 down");
    assert_rows(NOTES("hangs"), "1");
    run_group("count: 2, fencing: fail", crash);
    assert_rows(ROLES, "nn1 down");
    assert_at_least(NOTES("could not fence"), 10);
}

static void an_unhealthy_active_is_replaced(void **state)
{
    run_sim("duration: 20s\nconf: {dfs.ha.nn.not-become-active-in-safemode: true}\nnodes:\n"
            "  nn: {role: namenode, count: 2}\n"
            "  app: {role: client, user: hdfs, conf: {dfs.client.failover.random.order: false},\n"
            "        workload: [{op: setSafeMode, action: enter, at: 5s}]}");
    assert_rows(ROLES, "nn1 standby, nn2 active");
    assert_rows(NOTES("found nn1 unhealthy"), "1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_survivor_takes_over_in_turn),
        cmocka_unit_test(a_failover_reaches_the_one_that_is_named),
        cmocka_unit_test(standbys_find_the_active_to_roll_its_log),
        cmocka_unit_test(an_observer_is_never_chosen),
        cmocka_unit_test(an_observer_rejoins_the_election_as_a_standby),
        cmocka_unit_test(a_listed_observer_restarts_as_one),
        cmocka_unit_test(fencing_methods_are_tried_in_order_until_one_succeeds_or_hangs),
        cmocka_unit_test(an_unhealthy_active_is_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
