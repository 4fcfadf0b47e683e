/* ResourceManager roles and recovery, and NodeManagers. */
#include "tests/support/running.h"

#define ROLES "SELECT node, state FROM transitions WHERE at_us > 0"
#define NOTED(text) "SELECT at_us / 1000 FROM events WHERE text LIKE '%" text "%'"
#define PAIR "rm: {role: resourcemanager, count: 2, application_time: 30s"
#define ALONE "rm: {role: resourcemanager"
#define CRASH "{at: 10s, do: crash, node: rm1}"

/* Applications are submitted at 5 and 15 s. `masters` is left open, for more keys. */
static void run_yarn(const char *duration, const char *masters, const char *faults,
                     const char *expect)
{
    run_sim("duration: %s\nfaults: [%s]\nexpect: [%s]\nnodes: {%s},\n"
            "  nm: {role: nodemanager, count: 2}, app: {role: client, workload: [\n"
            "    {op: submitApplication, from: 5s, every: 10s, until: 16s}]}}",
            duration, faults, expect, masters);
}

static void the_standby_takes_over_when_the_session_expires(void **state)
{
    run_yarn("200s", PAIR, CRASH,
             "ops.ok == 2, marks.application_recovered == 1, marks.application_finished == 2, "
             "marks.resync == 2, workers.nm.live == 2");
    assert_rows(ROLES, "rm1 down, rm2 active");
    assert_between("SELECT max(at_us) / 1000 FROM transitions", 16600, 22100);
    assert_rows("SELECT DISTINCT short(error) FROM attempts WHERE server = 'rm2' AND error NOTNULL",
                "ConnectException");
}

static void without_recovery_running_applications_are_forgotten(void **state)
{
    run_yarn("200s", PAIR ", conf: {yarn.resourcemanager.recovery.enabled: false}", CRASH,
             "ops.ok == 2, marks.application_recovered == 0, marks.application_finished == 1, "
             "violations.one-application == 1");
}

static void a_lone_resourcemanager_recovers_only_if_told_to(void **state)
{
    const char *restart = "{at: 10s, do: crash, node: rm1, for: 1s}";
    run_yarn(
        "100s", ALONE, restart,
        "marks.application_recovered == 0, marks.resync == 2, violations.one-application == 1");
    run_yarn("100s", ALONE ", conf: {yarn.resourcemanager.recovery.enabled: true}", restart,
             "marks.application_recovered == 1, marks.application_finished == 2");
}

static void the_store_fences_a_deposed_active(void **state)
{
    run_yarn("100s", PAIR ", failover: manual", "{at: 10s, do: active, node: rm2}",
             "ops.ok == 2, marks.resubmit == 1");
    assert_rows(ROLES, "rm2 active, rm1 standby");
    assert_between(NOTED("took the state store"), 15000, 15100);
}

static void an_active_cut_off_from_zk_stands_by(void **state)
{
    run_yarn("200s", PAIR, "{at: 20s, do: partition, between: [rm1, zk]}",
             "marks.application_finished == 2");
    assert_rows(ROLES, "rm2 active, rm1 standby");
}

static void losing_zk_in_the_middle_of_activating_does_not_leave_both_standby(void **state)
{
    run_yarn("100s", PAIR "}, zk: {role: zk",
             CRASH ", {when: {method: load, nth: 1}, do: crash, for: 15s}", "failovers.rm == 1");
    assert_rows("SELECT node, state FROM transitions ORDER BY seq DESC LIMIT 1", "rm2 active");
}

static void a_winner_whose_write_to_zk_is_never_answered_stands_again(void **state)
{
    run_yarn("60s", PAIR, CRASH ", {when: {method: leaveBreadcrumb, nth: 1}, do: hang}", "");
    assert_rows(ROLES, "rm1 down, rm2 active");
}

static void a_silent_node_expires_at_the_first_scan_after_600_s(void **state)
{
    run_yarn("900s", ALONE, "{at: 20s, do: pause, node: nm1, for: 850s}",
             "workers.nm.false_deaths == 1, marks.resync == 1, workers.nm.live == 2");
    assert_between(NOTED("declared nm1 dead"), 619000, 820000);
}

static void a_lost_heartbeat_reply_is_replayed_without_a_resync(void **state)
{
    run_yarn("100s", ALONE, "{when: {method: nodeHeartbeat, nth: 9}, do: drop-reply}",
             "marks.resync == 0, workers.nm.live == 2");
}

static void nodemanagers_give_up_after_the_longest_wait(void **state)
{
    run_yarn("1000s", ALONE, "{at: 20s, do: crash, node: rm1, for: 800s}",
             "workers.nm.live == 2, violations.one-application == 2");
    run_yarn("30m", ALONE, "{at: 20s, do: crash, node: rm1, for: 25m}",
             "workers.nm.live == 0, violations.one-application == 2");
    assert_rows("SELECT count(*) FROM events WHERE text LIKE '%gave up%' AND at_us > 920e6", "2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_standby_takes_over_when_the_session_expires),
        cmocka_unit_test(without_recovery_running_applications_are_forgotten),
        cmocka_unit_test(a_lone_resourcemanager_recovers_only_if_told_to),
        cmocka_unit_test(the_store_fences_a_deposed_active),
        cmocka_unit_test(an_active_cut_off_from_zk_stands_by),
        cmocka_unit_test(losing_zk_in_the_middle_of_activating_does_not_leave_both_standby),
        cmocka_unit_test(a_winner_whose_write_to_zk_is_never_answered_stands_again),
        cmocka_unit_test(a_silent_node_expires_at_the_first_scan_after_600_s),
        cmocka_unit_test(a_lost_heartbeat_reply_is_replayed_without_a_resync),
        cmocka_unit_test(nodemanagers_give_up_after_the_longest_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
