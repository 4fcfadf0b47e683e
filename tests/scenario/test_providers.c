/* Hedged requests and reads from observers, as the results record them. */
#include "tests/support/running.h"

#define TRIES "SELECT call, server, method, short(error) FROM attempts "
#define READ_AT "SELECT server FROM attempts WHERE method = 'getFileInfo' AND outcome = 'ok'"
#define UNSPLIT_OPS                                                                                \
    "SELECT count(*) FROM ops WHERE end_us - start_us != "                                         \
    "wait_us + connect_us + backoff_us + queue_us + service_us + network_us"
#define HEDGING "dfs.client.failover.proxy.provider.any: RequestHedgingProxyProvider"
#define OBSERVING "dfs.client.failover.proxy.provider: ObserverReadProxyProvider"
#define THREE "count: 3, observers: [nn3]"
#define READS(times) "{op: getFileInfo, every: 2s, from: 1s, until: " #times "s}"

static void run_clients(const char *settings, const char *namenodes, const char *workload,
                        const char *faults)
{
    run_sim("duration: 30s\nconf: {dfs.client.failover.random.order: false, %s}\nfaults: [%s]\n"
            "nodes:\n  nn: {role: namenode, failover: manual, %s}\n  dn: {role: datanode}\n"
            "  app: {role: client, workload: [%s]}",
            settings, faults, namenodes, workload);
    assert_rows(UNSPLIT_OPS, "0");
}

static void a_hedged_op_spends_its_time_as_the_winning_attempt_did(void **state)
{
    run_clients(HEDGING, "count: 3, active: nn2, service_time: {getFileInfo: 7ms}", READS(4),
                "{at: 0s, do: poweroff, node: nn1}");
    assert_rows(TRIES "ORDER BY op_id, n", "1 nn1 getFileInfo InterruptedIOException, "
                                           "1 nn2 getFileInfo -, "
                                           "1 nn3 getFileInfo StandbyException, "
                                           "1 nn2 getFileInfo -");
    assert_rows("SELECT count(DISTINCT start_us), count(DISTINCT call_id) FROM attempts "
                "WHERE op_id = 1",
                "1 1");
    assert_rows("SELECT attempts, calls FROM ops ORDER BY op_id", "3 3, 1 1");
    assert_rows("SELECT service_us, backoff_us, connect_us > 0 FROM ops", "7000 0 1, 7000 0 0");
}

static void a_failover_hedges_over_the_others(void **state)
{
    run_clients(HEDGING, "count: 3", READS(4), "{at: 2s, do: failover, node: nn, to: nn3}");
    assert_rows("SELECT server, retry_count FROM attempts WHERE op_id = 2 ORDER BY n",
                "nn1 0, nn2 1, nn3 1");
    assert_rows("SELECT attempts - calls FROM ops ORDER BY op_id", "0, 1");
    assert_rows(READ_AT, "nn1, nn3");
}

static void callers_wait_for_one_hedge_which_may_never_end(void **state)
{
    run_clients(HEDGING, "count: 2", READS(2) "," READS(2), "");
    assert_rows("SELECT attempts FROM ops ORDER BY op_id", "2, 1");
    run_clients(HEDGING ", ipc.client.rpc-timeout.ms: 0", "count: 2", READS(2) "," READS(2),
                "{at: 0s, do: pause, node: nn}");
    assert_rows("SELECT outcome FROM attempts", "pending, pending");
    assert_rows("SELECT attempts, network_us > 28e6 FROM ops ORDER BY op_id", "2 1, 0 0");
}

static void a_hedge_that_fails_everywhere_is_retried(void **state)
{
    run_clients(HEDGING, "count: 3, active: none", READS(2), "{at: 9s, do: active, node: nn1}");
    assert_rows(READ_AT, "nn1");
    assert_rows("SELECT max(call) FROM attempts", "1");
}

static void the_first_read_syncs_and_probes(void **state)
{
    run_clients(OBSERVING, THREE, READS(4), "");
    assert_rows(TRIES "ORDER BY op_id, n",
                "1 nn1 msync -, 2 nn1 getHAServiceState -, 3 nn2 getHAServiceState -, "
                "4 nn3 getHAServiceState -, 5 nn3 getFileInfo -, 1 nn3 getFileInfo -");
}

static void reads_sync_at_the_period(void **state)
{
    run_clients(OBSERVING ", dfs.client.failover.observer.auto-msync-period.any: 3s", THREE,
                READS(10), "");
    assert_rows("SELECT op_id FROM attempts WHERE method = 'msync'", "1, 3, 5");
}

static void a_read_leaves_a_failed_observer_and_is_still_one_call(void **state)
{
    run_clients(OBSERVING, "count: 3, observers: [nn2, nn3]", READS(6),
                "{at: 2s, do: crash, node: nn2}, {at: 4s, do: standby, node: nn3}");
    assert_rows(READ_AT, "nn2, nn3, nn1");
    assert_rows(TRIES "WHERE op_id = 2 ORDER BY n", "1 nn2 getFileInfo EOFException, "
                                                    "2 nn3 getHAServiceState -, "
                                                    "1 nn3 getFileInfo -");
}

static void a_search_in_vain_is_not_repeated_until_the_period_ends(void **state)
{
    run_clients(OBSERVING ", dfs.client.failover.observer.probe.retry.period: 5s", "count: 2",
                READS(8), "{at: 2s, do: observer, node: nn2}");
    assert_rows(READ_AT, "nn1, nn1, nn1, nn2");
}

static void a_probe_gives_up_on_a_frozen_namenode(void **state)
{
    run_clients(OBSERVING ", dfs.client.failover.namenode.ha-state.probe.timeout: 1s", THREE,
                READS(2), "{at: 0s, do: pause, node: nn2}");
    assert_rows(TRIES "WHERE server = 'nn2'", "3 nn2 getHAServiceState InterruptedIOException");
    assert_between("SELECT end_us - start_us FROM ops", 1000000, 1100000);
}

static void an_observer_turns_away_writes_and_clients_without_state_ids(void **state)
{
    const char *workload = "{op: getFileInfo, at: 1s, fresh: true}, {op: mkdirs, at: 2s}";
    const char *namenodes = "count: 2, active: nn2, observers: nn1";
    run_clients("", namenodes, workload, "");
    assert_rows(TRIES "WHERE server = 'nn1'",
                "1 nn1 getFileInfo StandbyException, 1 nn1 mkdirs ObserverRetryOnActiveException");
    run_clients("dfs.namenode.state.context.enabled: false", namenodes, workload, "");
    assert_rows(READ_AT, "nn1");
}

/* With an idle time under half a second, Hadoop reckons that it can catch up with nothing. */
static void an_observer_that_is_too_far_behind_refuses(void **state)
{
    run_clients(OBSERVING ", ipc.client.connection.maxidletime: 400, dfs.ha.tail-edits.period: 9",
                THREE, "{steps: [mkdirs, getFileInfo], at: 1s}", "");
    assert_rows("SELECT server, short(error) FROM attempts WHERE method = 'getFileInfo'",
                "nn3 RetriableException, nn1 -");
}

static void a_block_without_locations_is_left_to_the_active(void **state)
{
    run_clients(OBSERVING ", dfs.replication: 1", THREE,
                "{steps: [{op: write, path: /f}, {op: read, path: /f}], at: 2s}",
                "{at: 1s, do: partition, between: [dn, nn3]}");
    assert_rows("SELECT server, short(error) FROM attempts WHERE method = 'getBlockLocations'",
                "nn3 ObserverRetryOnActiveException, nn1 -");
}

static void tailing_follows_its_keys(void **state)
{
    static const struct {
        const char *settings;
        int64_t least_ms, most_ms;
    } cases[] = {
        {OBSERVING, 0, 20},
        {OBSERVING ", dfs.ha.tail-edits.period.backoff-max: 10s", 6000, 7000},
        {OBSERVING ", dfs.ha.tail-edits.in-progress: false, dfs.ha.log-roll.period: 25", 5000,
         5100},
    };
    for (size_t i = 0; i < RPC_COUNT(cases); i++) {
        run_clients(cases[i].settings, THREE, "{steps: [mkdirs, getFileInfo], at: 20s}", "");
        assert_between("SELECT (end_us - start_us) / 1000 FROM ops WHERE op = 'getFileInfo'",
                       cases[i].least_ms, cases[i].most_ms);
    }
}

/* Another client's writes, made while a read is under way, do not make it stale. */
static void reads_that_sync_are_never_stale(void **state)
{
    run_on(transport_of(state),
           "duration: 1s\nconf: {dfs.ha.tail-edits.period: 50ms}\nnodes:\n"
           "  nn: {role: namenode, " THREE "}\n"
           "  writer: {role: client, conf: {" HEDGING "},\n"
           "           workload: [{op: mkdirs, think: 1ms, until: 300ms}]}\n"
           "  reader: {role: client, threads: 3,\n"
           "           conf: {" OBSERVING ", dfs.client.failover.observer.auto-msync-period: 0,\n"
           "                  dfs.client.failover.random.order: false},\n"
           "           workload: [{op: getFileInfo, think: 1ms, until: 300ms}]}\n"
           "expect: [reads.stale == 0, ops.failed == 0, marks.hedged == 1]");
    assert_rows(UNSPLIT_OPS, "0");
    assert_rows(READ_AT " GROUP BY server", "nn3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hedged_op_spends_its_time_as_the_winning_attempt_did),
        cmocka_unit_test(a_failover_hedges_over_the_others),
        cmocka_unit_test(callers_wait_for_one_hedge_which_may_never_end),
        cmocka_unit_test(a_hedge_that_fails_everywhere_is_retried),
        cmocka_unit_test(the_first_read_syncs_and_probes),
        cmocka_unit_test(reads_sync_at_the_period),
        cmocka_unit_test(a_read_leaves_a_failed_observer_and_is_still_one_call),
        cmocka_unit_test(a_search_in_vain_is_not_repeated_until_the_period_ends),
        cmocka_unit_test(a_probe_gives_up_on_a_frozen_namenode),
        cmocka_unit_test(an_observer_turns_away_writes_and_clients_without_state_ids),
        cmocka_unit_test(an_observer_that_is_too_far_behind_refuses),
        cmocka_unit_test(a_block_without_locations_is_left_to_the_active),
        cmocka_unit_test(tailing_follows_its_keys),
        ON_BOTH_TRANSPORTS(reads_that_sync_are_never_stale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
