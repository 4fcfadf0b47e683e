/* The write and read ops against DataNodes that fail. */
#include "tests/support/running.h"

#define CLUSTER(datanodes)                                                                         \
    "nodes:\n  nn: {role: namenode}\n  dn: {role: datanode, count: " #datanodes "}\n"              \
    "  app: {role: client, workload: [%s]}\n"
#define WRITE_THEN_READ(size)                                                                      \
    "{steps: [{op: write, path: /f, size: " size "},"                                              \
    " {op: read, path: /f, size: " size "}], at: 5s}"
#define OPEN_TO_ALL "conf: {dfs.permissions.enabled: false}\n"
/* A batch of packets takes a trip, so 16 MiB take several seconds. */
#define SLOW_NETWORK "network: {latency: 50ms, jitter: 0ms}\n"

#define CALLS(method) "select count(*) from attempts where method = '" method "'"

static void writes_and_reads_blocks(void **state)
{
    run_on(transport_of(state),
           "duration: 3s\nconf: {dfs.blocksize: 1m, dfs.permissions.enabled: false}\n" CLUSTER(
               3) "expect: [ops.ok == 2, marks.replica_failed == 0, marks.pipeline_recovery == 0]",
           "{steps: [{op: write, path: /f, size: 2500001}, {op: read, path: /f, size: 9000000}],"
           " at: 500ms}");
    assert_rows("select method, count(*) from attempts where outcome = 'ok' and"
                " method in ('create', 'addBlock', 'getBlockLocations') group by 1 order by 1",
                "addBlock 3, create 1, getBlockLocations 1");
}

static void uses_own_files(void **state)
{
    run_sim("duration: 10s\n" CLUSTER(3) "expect: [ops.write.ok == 10, ops.read.ok == 5]",
            "{steps: [write, {op: write, size: 0}, read], every: 1s, from: 5s}");
}

static void excludes_a_dead_node_before_it_writes(void **state)
{
    for (int i = 1; i <= 3; i++) {
        run_sim(
            "duration: 20s\n" OPEN_TO_ALL CLUSTER(3) "expect: [ops.ok == 2]\n"
                                                     "faults: [{at: 4s, do: crash, node: dn%d}]",
            WRITE_THEN_READ("100000"), i);
        assert_rows(CALLS("abandonBlock"), "1");
    }
}

/* Each of the three is at another place in the pipeline. Blaming a healthy one would show as a
 * second recovery. */
static void recovers_from_the_loss_of_any_node(void **state)
{
    const char *faults[] = {"crash", "poweroff", "pause"};
    for (int i = 0; i < 9; i++) {
        run_sim("duration: 4m\n" OPEN_TO_ALL SLOW_NETWORK CLUSTER(
                    3) "faults: [{at: 7s, do: %s, node: dn%d}]\n"
                       "expect: [ops.ok == 2, marks.pipeline_recovery == 1]",
                WRITE_THEN_READ("16777216"), faults[i / 3], i % 3 + 1);
        assert_rows(CALLS("updatePipeline"), "1");
    }
}

static void replaces_a_node_when_one_is_left(void **state)
{
    int64_t replacements = 0;
    for (int i = 1; i <= 3; i++) {
        run_sim("duration: 1m\n" OPEN_TO_ALL SLOW_NETWORK CLUSTER(
                    4) "faults: [{at: 7s, do: crash, node: dn%d}, {at: 7s, do: crash, node: dn4}]\n"
                       "expect: [ops.ok == 2]",
                WRITE_THEN_READ("16777216"), i);
        replacements += query_number(CALLS("getAdditionalDatanode"));
    }
    assert_true(replacements > 0);
}

static void fails_when_every_node_is_full(void **state)
{
    run_sim("duration: 20s\nconf: {rpcsim.datanode.capacity: 3m, dfs.blocksize: 1m}\n" CLUSTER(3),
            "{op: write, every: 1s, from: 5s, until: 10s}");
    assert_rows("select outcome, count(*) from ops group by 1 order by 1", "failed 2, ok 3");
}

static void overwritten_files_do_not_fill_the_nodes(void **state)
{
    run_sim("duration: 15s\nconf: {rpcsim.datanode.capacity: 8m, dfs.blocksize: 1m}\n" CLUSTER(
                3) "expect: [ops.ok == 70]",
            "{op: write, path: /f, every: 100ms, from: 5s, until: 12s}");
}

static void room_is_freed_though_the_order_to_delete_was_lost(void **state)
{
    run_sim("duration: 1m\nconf: {rpcsim.datanode.capacity: 4m, dfs.blocksize: 1m}\n" CLUSTER(
                1) "expect: [ops.ok == 3]\n"
                   "faults: [{at: 10s, when: {method: sendHeartbeat}, do: drop-reply, for: 5s}]",
            "{op: write, path: /f, size: 4MiB, at: 5s}, {op: delete, path: /f, at: 10s},"
            " {op: write, path: /g, at: 50s}");
}

static void reads_what_survives_a_restart(void **state)
{
    run_sim("duration: 1m\n" OPEN_TO_ALL CLUSTER(
                3) "faults: [{at: 10s, do: crash, node: dn, for: 5s}]\n"
                   "expect: [ops.ok == 2, marks.replica_failed >= 3]",
            "{op: write, path: /f, at: 5s}, {op: read, path: /f, at: 12s}");
}

static void misses_a_block_that_no_node_serves(void **state)
{
    run_sim("duration: 1m\n" CLUSTER(3) "faults: [{at: 4s, do: crash, node: dn}]",
            "{op: read, at: 5s}");
    assert_rows("select short(error), attempts from ops", "BlockMissingException 4");
}

static void renews_its_lease_and_stops_cleanly_in_mid_block(void **state)
{
    run_sim("duration: 40s\nnetwork: {latency: 500ms}\n" CLUSTER(
                3) "expect: [ops.pending == 2]\n"
                   "faults: [{when: {method: renewLease}, node: nn, do: delay-reply, by: 1ms}]",
            "{op: write, size: 100000000, at: 6s}, {op: read, size: 100000000, at: 6s}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_TRANSPORTS(writes_and_reads_blocks),
        cmocka_unit_test(uses_own_files),
        cmocka_unit_test(excludes_a_dead_node_before_it_writes),
        cmocka_unit_test(recovers_from_the_loss_of_any_node),
        cmocka_unit_test(replaces_a_node_when_one_is_left),
        cmocka_unit_test(fails_when_every_node_is_full),
        cmocka_unit_test(overwritten_files_do_not_fill_the_nodes),
        cmocka_unit_test(room_is_freed_though_the_order_to_delete_was_lost),
        cmocka_unit_test(reads_what_survives_a_restart),
        cmocka_unit_test(misses_a_block_that_no_node_serves),
        cmocka_unit_test(renews_its_lease_and_stops_cleanly_in_mid_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
