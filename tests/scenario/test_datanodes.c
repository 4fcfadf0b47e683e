/* The NameNode's view of its DataNodes, and safe mode. */
#include "tests/support/running.h"

static void run_with_silent_datanode(const char *duration, const char *action, const char *expect)
{
    run_sim("duration: %s\nnodes: {nn: {role: namenode}, dn: {role: datanode, count: 3}}\n"
            "faults: [{at: 10s, node: dn1, do: %s}]\nexpect: [%s]",
            duration, action, expect);
}

static void a_silent_datanode_is_stale_after_30_s(void **state)
{
    run_with_silent_datanode("36s", "crash", "workers.dn.stale == 0");
    run_with_silent_datanode("41s", "crash", "workers.dn.stale == 1, workers.dn.live == 3");
    run_with_silent_datanode("60s", "pause, for: 45s", "workers.dn.stale == 0");
}

static void it_is_dead_at_the_first_scan_after_630_s(void **state)
{
    run_with_silent_datanode("636s", "crash", "workers.dn.dead == 0");
    run_with_silent_datanode(
        "941s", "crash",
        "workers.dn.dead == 1, workers.dn.live == 2, workers.dn.false_deaths == 0");
    run_sim("duration: 22m\nnodes: {nn: {role: namenode}, dn: {role: datanode, count: 4}}\n"
            "faults: [{at: 10s, node: dn, do: crash, rolling: {gap: 110s}}]");
    assert_rows("SELECT max(at_us) - min(at_us) FROM events WHERE text LIKE 'declared % dead'",
                "300000000");
}

static void a_datanode_that_was_wrongly_declared_dead_registers_again(void **state)
{
    run_with_silent_datanode(
        "970s", "pause, for: 940s",
        "workers.dn.false_deaths == 1, workers.dn.live == 3, "
        "workers.dn.dead == 0, marks.reregister == 1, marks.block_report >= 4");
}

static void a_restarted_datanode_is_the_same_one(void **state)
{
    run_with_silent_datanode(
        "60s", "crash, for: 40s",
        "workers.dn.live == 3, workers.dn.stale == 0, marks.block_report >= 4");
}

static void datanodes_register_with_a_restarted_namenode(void **state)
{
    run_sim("duration: 60s\nnodes: {nn: {role: namenode}, dn: {role: datanode, count: 3}}\n"
            "faults: [{at: 10s, node: nn, do: crash, for: 10s}]\n"
            "expect: [marks.reregister == 3, workers.dn.live == 3]");
}

static void manual_safe_mode_refuses_writes_and_serves_reads(void **state)
{
    run_on(transport_of(state),
           "duration: 500ms\nnodes:\n  nn: {role: namenode}\n"
           "  app: {role: client, user: hdfs, workload: [\n"
           "  {steps: [{op: setSafeMode, action: enter}, getFileInfo, mkdirs], at: 0s},\n"
           "  {steps: [{op: setSafeMode, action: leave}, mkdirs], at: 250ms}]}");
    assert_rows("SELECT op, short(error) FROM ops WHERE op != 'setSafeMode'",
                "getFileInfo -, mkdirs SafeModeException, mkdirs -");
}

static void only_the_superuser_changes_safe_mode(void **state)
{
    run_sim(
        "duration: 1s\nnodes:\n  nn: {role: namenode}\n"
        "  app: {role: client, user: alice, workload: [{op: setSafeMode, action: get, at: 0s},\n"
        "  {op: setSafeMode, action: enter, at: 250ms}]}");
    assert_rows("SELECT short(error) FROM ops", "-, AccessControlException");
}

static void write_in_startup_safe_mode(int namenodes)
{
    run_sim("duration: 90s\nconf: {dfs.namenode.safemode.min.datanodes: 2}\nnodes:\n"
            "  nn: {role: namenode, count: %d}\n  dn: {role: datanode, count: 2}\n"
            "  app: {role: client, workload: [{op: mkdirs, from: 30s, every: 30s}]}\nfaults:\n"
            "- {at: 5s, do: crash, node: nn, for: 1s}\n- {at: 5s, do: crash, node: dn1, for: 35s}",
            namenodes);
}

static void startup_safe_mode_lasts_until_enough_datanodes_register(void **state)
{
    write_in_startup_safe_mode(1);
    assert_rows("SELECT short(error) FROM ops", "SafeModeException, -");
    write_in_startup_safe_mode(2);
    assert_rows("SELECT outcome, end_us > 40e6 FROM ops", "ok 1, ok 1");
    assert_at_least("SELECT count(*) FROM attempts WHERE short(error) = 'RetriableException'", 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_silent_datanode_is_stale_after_30_s),
        cmocka_unit_test(it_is_dead_at_the_first_scan_after_630_s),
        cmocka_unit_test(a_datanode_that_was_wrongly_declared_dead_registers_again),
        cmocka_unit_test(a_restarted_datanode_is_the_same_one),
        cmocka_unit_test(datanodes_register_with_a_restarted_namenode),
        ON_BOTH_TRANSPORTS(manual_safe_mode_refuses_writes_and_serves_reads),
        cmocka_unit_test(only_the_superuser_changes_safe_mode),
        cmocka_unit_test(startup_safe_mode_lasts_until_enough_datanodes_register),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
