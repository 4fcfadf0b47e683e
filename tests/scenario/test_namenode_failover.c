/* How long a NameNode failover takes, and what survives it. */
#include "tests/support/running.h"

#define ROLES "SELECT node, state FROM transitions WHERE at_us > 0"
#define TAKEOVER_MS                                                                                \
    "SELECT min(at_us) / 1000 - 10000 FROM transitions WHERE at_us > 0 AND state = 'active'"
#define MARKS(name) "SELECT count(*) FROM events WHERE kind = '" name "'"
#define FAILURES "SELECT op, short(error) FROM ops WHERE outcome != 'ok'"
#define AT_10S(action) "{at: 10s, do: " action "}"
#define PAIR "count: 2"

/* Faults come at 10 s. A rename fails if the one before it was lost, or ran twice. */
static void run_pair(const char *namenodes, const char *faults)
{
    run_sim("duration: 200s\nconf: {dfs.client.failover.random.order: false}\nfaults: [%s]\n"
            "nodes:\n  nn: {role: namenode, %s}\n"
            "  app: {role: client, workload: [{op: rename, every: 2s, until: 60s}]}",
            faults, namenodes);
}

/* The next health check finds its connection closed; the fencer repeats its connect after 1 s. */
static void a_crash_is_noticed_by_the_next_health_check(void **state)
{
    run_pair(PAIR, AT_10S("crash, node: nn1"));
    assert_rows(ROLES, "nn1 down, nn2 active");
    assert_between(TAKEOVER_MS, 1000, 2100);
    assert_rows(FAILURES, "");
}

/* The session lasts 10 s from its last renewal; then two 20 s connects ask the old active. */
static void a_poweroff_waits_for_the_session_and_the_graceful_fence(void **state)
{
    run_pair(PAIR, AT_10S("poweroff, node: nn1"));
    assert_rows(ROLES, "nn1 down, nn2 active");
    assert_between(TAKEOVER_MS, 46600, 52100);
    assert_rows(MARKS("session_expired"), "1");
    assert_rows(FAILURES, "");
}

/* 45 s for the health check, 20 s for the thread dump, and 5 s for the request to stand by. */
static void a_freeze_waits_for_the_health_check_and_fence_timeouts(void **state)
{
    run_pair(PAIR, AT_10S("pause, node: nn1, for: 100s"));
    assert_rows(ROLES, "nn2 active, nn1 down");
    assert_between(TAKEOVER_MS, 70000, 71100);
    assert_rows(MARKS("journal_abort"), "1");
    run_pair(PAIR, AT_10S("pause, node: nn1, for: 40s"));
    assert_rows(ROLES, "");
}

static void the_wait_for_a_thread_dump_ends_with_the_freeze_or_can_be_turned_off(void **state)
{
    run_pair(PAIR, AT_10S("pause, node: nn1, for: 55s"));
    assert_rows(ROLES, "nn1 standby, nn2 active");
    assert_between(TAKEOVER_MS, 55000, 55500);
    run_pair(PAIR ", conf: {dfs.ha.zkfc.nn.http.timeout.ms: 0}", AT_10S("pause, node: nn1"));
    assert_between(TAKEOVER_MS, 50000, 51100);
}

static void losing_the_controller_or_zk_hands_over_gracefully(void **state)
{
    static const char *const faults[] = {AT_10S("crash, node: nn1.zkfc"),
                                         AT_10S("partition, between: [nn1, zk]")};
    for (size_t i = 0; i < RPC_COUNT(faults); i++) {
        run_pair(PAIR, faults[i]);
        assert_rows(ROLES, "nn1 standby, nn2 active");
        assert_between(TAKEOVER_MS, 6600, 12100);
        assert_rows(MARKS("fencing"), "0");
        assert_rows(FAILURES, "");
    }
}

static void an_outage_of_zk_changes_no_role(void **state)
{
    run_pair(PAIR, AT_10S("crash, node: zk, for: 60s"));
    assert_rows(ROLES, "");
    assert_rows(FAILURES, "");
}

static void an_active_cut_off_from_the_journal_aborts(void **state)
{
    run_pair(PAIR, AT_10S("partition, between: [nn1, journal]"));
    assert_rows(ROLES, "nn1 down, nn2 active");
    assert_between(TAKEOVER_MS, 21000, 22100);
    assert_rows(FAILURES, "");
}

static void sshfence_kills_only_a_node_that_it_can_reach(void **state)
{
    run_pair(PAIR ", fencing: sshfence", AT_10S("pause, node: nn1"));
    assert_rows(ROLES, "nn1 down, nn2 active");
    run_pair(PAIR ", fencing: sshfence", AT_10S("poweroff, node: nn1"));
    assert_rows(ROLES, "nn1 down");
    run_pair(PAIR ", fencing: [sshfence, shell]", AT_10S("poweroff, node: nn1"));
    assert_between(TAKEOVER_MS, 76600, 82100);
}

static void without_a_fence_that_works_nobody_takes_over(void **state)
{
    run_pair(PAIR ", fencing: fail", AT_10S("crash, node: nn1"));
    assert_rows(ROLES, "nn1 down");
}

static void three_namenodes_survive_two_crashes(void **state)
{
    run_pair("count: 3",
             AT_10S("crash, node: nn.active") ", {at: 30s, do: crash, node: nn.active}");
    assert_rows("SELECT state FROM transitions WHERE at_us > 0", "down, active, down, active");
    assert_rows(FAILURES, "");
    run_pair("count: 3", AT_10S("failover, node: nn, to: nn3"));
    assert_rows(ROLES, "nn1 standby, nn3 active");
}

static void manual_failover_waits_for_the_administrator(void **state)
{
    run_pair(PAIR ", failover: manual",
             AT_10S("crash, node: nn1") ", {at: 40s, do: failover, node: nn}");
    assert_rows(ROLES, "nn1 down, nn2 active");
    /* The old active is asked to stand by though it is down: two refused connects, 1 s apart. */
    assert_between(TAKEOVER_MS, 31000, 31100);
    /* Or two connects that time out. */
    run_pair(PAIR ", failover: manual",
             AT_10S("poweroff, node: nn1") ", {at: 40s, do: failover, node: nn}");
    assert_between(TAKEOVER_MS, 70000, 70100);
}

static void a_restarted_namenode_stands_by_and_can_take_over_again(void **state)
{
    run_pair(PAIR ", startup: 5s",
             AT_10S("crash, node: nn1, for: 10s") ", {at: 40s, do: crash, node: nn2}");
    assert_rows(ROLES, "nn1 down, nn2 active, nn1 standby, nn2 down, nn1 active");
    assert_rows("SELECT at_us FROM transitions WHERE at_us > 0 AND state = 'standby'", "25000000");
    assert_rows(FAILURES, "");
}

static void the_retry_cache_answers_a_lost_reply_after_a_failover(void **state)
{
    const char *lost = "{when: {method: rename, nth: 30}, do: [failover, drop-reply]}";
    run_pair(PAIR, lost);
    assert_rows(MARKS("retry_cache_hit"), "1");
    assert_rows(FAILURES, "");
    run_sim("duration: 100s\nconf: {dfs.namenode.enable.retrycache: false}\nfaults: [%s]\n"
            "nodes: {nn: {role: namenode, count: 2},\n"
            "  app: {role: client, workload: [{op: rename, every: 2s, until: 59s}]}}\n"
            "expect: [violations.ran-once == 1]",
            lost);
    assert_rows(FAILURES, "rename PathIOException");
}

/* `complete` and the second rename fail unless every write before them is still there. */
static void no_acknowledged_write_is_lost(void **state)
{
    for (int seed = 1; seed <= 5; seed++)
        run_sim("seed: %d\nduration: 200s\n"
                "conf: {dfs.namenode.checkpoint.txns: 50, dfs.ha.tail-edits.period: 3}\n"
                "nodes:\n  nn: {role: namenode, count: 2}\n"
                "  app: {role: client, count: 3, workload: [\n"
                "    {steps: [create, rename, delete, complete], every: 500ms, until: 100s}]}\n"
                "faults:\n- {at: 10s, do: failover, node: nn}\n"
                "- {when: {method: create, nth: 150, stage: replied}, do: crash, for: 5s}\n"
                "- {when: {method: rename, nth: 250, stage: replied}, do: crash, for: 5s}\n"
                "- {at: 80s, do: crash, node: nn, for: 1s}\n"
                "expect: [ops.failed == 0, ops.pending == 0, marks.checkpoint > 5,\n"
                "         failovers.nn >= 3, reads.stale == 0]",
                seed);
}

static void a_lone_namenode_keeps_its_files_over_a_restart(void **state)
{
    run_on(transport_of(state),
           "duration: 1s\nconf: {dfs.namenode.checkpoint.txns: 3}\n"
           "nodes:\n  nn: {role: namenode}\n  app: {role: client, workload: [\n"
           "    {steps: [{op: create, path: /a}, mkdirs, mkdirs, mkdirs, {op: create, path: /b},\n"
           "             msync], at: 0s},\n"
           "    {steps: [{op: delete, path: /a}, {op: delete, path: /b}], at: 600ms,\n"
           "     fresh: true}]}\n"
           "faults: [{when: {method: msync, stage: replied}, do: crash, for: 10ms}]\n"
           "expect: [ops.ok == 8, marks.checkpoint >= 1]");
}

static void a_crash_leads_to_a_failover_in_real_time_too(void **state)
{
    run_on(RUN_OVER_TCP,
           "duration: 2s\nconf: {ha.health-monitor.check-interval.ms: 20,\n"
           "  ipc.client.connect.retry.interval: 20, dfs.client.failover.sleep.base.millis: 20}\n"
           "nodes: {nn: {role: namenode, count: 2},\n"
           "  app: {role: client, workload: [{op: rename, every: 20ms, until: 200ms}]}}\n"
           "faults: [{when: {method: rename, nth: 5, stage: committed}, node: nn1, do: crash}]\n"
           "expect: [ops.ok == 10, marks.retry_cache_hit == 1, marks.fencing == 1]");
    assert_rows(ROLES, "nn1 down, nn2 active");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crash_is_noticed_by_the_next_health_check),
        cmocka_unit_test(a_poweroff_waits_for_the_session_and_the_graceful_fence),
        cmocka_unit_test(a_freeze_waits_for_the_health_check_and_fence_timeouts),
        cmocka_unit_test(the_wait_for_a_thread_dump_ends_with_the_freeze_or_can_be_turned_off),
        cmocka_unit_test(losing_the_controller_or_zk_hands_over_gracefully),
        cmocka_unit_test(an_outage_of_zk_changes_no_role),
        cmocka_unit_test(an_active_cut_off_from_the_journal_aborts),
        cmocka_unit_test(sshfence_kills_only_a_node_that_it_can_reach),
        cmocka_unit_test(without_a_fence_that_works_nobody_takes_over),
        cmocka_unit_test(three_namenodes_survive_two_crashes),
        cmocka_unit_test(manual_failover_waits_for_the_administrator),
        cmocka_unit_test(a_restarted_namenode_stands_by_and_can_take_over_again),
        cmocka_unit_test(the_retry_cache_answers_a_lost_reply_after_a_failover),
        cmocka_unit_test(no_acknowledged_write_is_lost),
        ON_BOTH_TRANSPORTS(a_lone_namenode_keeps_its_files_over_a_restart),
        cmocka_unit_test(a_crash_leads_to_a_failover_in_real_time_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
