/* Racks, counted blocks, rolling faults, and the standby's log rolls. */
#include "tests/support/block_calls.h"
#include "tests/support/running.h"

#define QUICK_DEATH "dfs.namenode.heartbeat.recheck-interval: 5000"
#define NOTE_TIME(text) "SELECT at_us / 1000000 FROM events WHERE text LIKE '" text "'"

static void start(const char *top, int datanodes, int racks)
{
    char yaml[500];
    snprintf(yaml, sizeof yaml,
             "conf: {" QUICK_DEATH "}\n%s\n"
             "nodes: {nn: {role: namenode}, client: {role: client, user: hdfs},\n"
             "        dn: {role: datanode, count: %d, racks: %d}}",
             top, datanodes, racks);
    stepping_start(yaml);
    stepping_wait(4 * RPC_SECOND);
}

static const void *call(const char *method, const void *request)
{
    return stepping_call("nn1", 0, &hdfs_client_protocol, method, request);
}

static const Hdfs__GetFsStatsResponse *stats(void)
{
    Hdfs__GetFsStatusRequest request = HDFS__GET_FS_STATUS_REQUEST__INIT;
    return call("getFsStats", &request);
}

static void crash(const char *name)
{
    node_crash(stepping_node(name), RPC_DEATH_PROCESS);
}

static void assert_three_on_two_racks(const Hdfs__LocatedBlock *located)
{
    assert_int_equal(located->n_locs, 3);
    int pairs = 0;
    for (size_t i = 0; i < 3; i++)
        pairs += strcmp(located->locs[i]->location, located->locs[(i + 1) % 3]->location) == 0;
    assert_int_equal(pairs, 1);
}

static const Hdfs__LocatedBlocks *blocks_of(char *path)
{
    Hdfs__GetBlockLocationsRequest request = HDFS__GET_BLOCK_LOCATIONS_REQUEST__INIT;
    request.src = path;
    request.length = INT32_MAX;
    return ((const Hdfs__GetBlockLocationsResponse *)call("getBlockLocations", &request))
        ->locations;
}

static void blocks_span_two_racks_before_and_after_a_death(void **state)
{
    start("files: [{path: /f, size: 40KiB, block_size: 1KiB}]", 12, 4);
    for (int round = 0; round < 2; round++) {
        const Hdfs__LocatedBlocks *all = blocks_of("/f");
        assert_int_equal(all->n_blocks, 40);
        for (size_t i = 0; i < all->n_blocks; i++)
            assert_three_on_two_racks(all->blocks[i]);
        crash("dn5");
        stepping_wait(60 * RPC_SECOND);
    }
}

static void a_block_on_one_rack_is_spread_when_the_other_returns(void **state)
{
    start("files: [{path: /f, size: 1KiB}]", 6, 2);
    const char *rack[] = {"dn1", "dn2", "dn3"};
    for (size_t i = 0; i < RPC_COUNT(rack); i++)
        crash(rack[i]);
    stepping_wait(60 * RPC_SECOND);
    const Hdfs__LocatedBlock *block = blocks_of("/f")->blocks[0];
    assert_int_equal(block->n_locs, 3);
    for (size_t i = 0; i < block->n_locs; i++)
        assert_string_equal(block->locs[i]->location, "/rack2");
    node_restart(stepping_node("dn3"));
    stepping_wait(20 * RPC_SECOND);
    assert_three_on_two_racks(blocks_of("/f")->blocks[0]);
}

static void new_blocks_are_placed_so_that_none_needs_spreading(void **state)
{
    run_sim("duration: 20s\n"
            "nodes:\n"
            "  nn: {role: namenode}\n"
            "  dn: {role: datanode, count: 9, racks: 3}\n"
            "  app: {role: client, workload: [{op: write, size: 1kB, every: 100ms, until: 10s}]}\n"
            "expect: [ops.ok == 100, marks.block_copy == 0]");
}

/* Of 12 DataNodes on 4 racks, a block is on a given 1 + 2 with a chance of 1/12 * 2/9 * 1/2. */
static void counted_blocks_go_missing_only_across_racks(void **state)
{
    start("data: {blocks: 1080k}", 12, 4);
    assert_int_equal(stats()->used, UINT64_C(3) * 1080000 * (128 << 20));
    assert_int_equal(stats()->under_replicated, 0);
    crash("dn1");
    stepping_wait(50 * RPC_SECOND);
    assert_in_range(stats()->under_replicated, 269900, 270000);
    crash("dn2");
    stepping_wait(50 * RPC_SECOND);
    assert_int_equal(stats()->missing_blocks, 0);
    crash("dn4");
    stepping_wait(50 * RPC_SECOND);
    assert_int_equal(stats()->missing_blocks, 10000);
    node_restart(stepping_node("dn1"));
    stepping_wait(10 * RPC_SECOND);
    assert_int_equal(stats()->missing_blocks, 0);
}

/* 18 DataNodes copy 36 of the 3,000 lost replicas every 3 s. */
static void counted_replicas_are_replaced_at_the_set_pace_and_trimmed(void **state)
{
    run_sim("duration: 8m\n"
            "conf: {" QUICK_DEATH "}\n"
            "data: {blocks: 10k}\n"
            "nodes: {nn: {role: namenode}, dn: {role: datanode, count: 20, racks: 10}}\n"
            "faults: [{at: 5s, do: poweroff, node: rack3, for: 7m}]\n"
            "expect: [marks.block_copy == 3000, marks.excess_replica == 3000]");
    assert_between("SELECT (" NOTE_TIME("has no more%") ") - (" NOTE_TIME("began to%") ")", 249,
                   258);
}

/* 100 copies of 1 MB over one link of 1 MB/s; unhindered, they would take 18 s. */
static void counted_copies_load_the_network(void **state)
{
    run_sim("duration: 4m\n"
            "conf: {" QUICK_DEATH ", dfs.blocksize: 1000000}\n"
            "data: {blocks: 333}\n"
            "nodes: {nn: {role: namenode}, dn: {role: datanode, count: 10}}\n"
            "faults: [{at: 5s, do: poweroff, node: dn1},\n"
            "         {at: 5s, do: throttle, between: [dn, dn], bandwidth: 1MB/s}]");
    assert_between("SELECT (" NOTE_TIME("has no more%") ") - (" NOTE_TIME("began to%") ")", 100,
                   110);
}

#define RESTART(conf, fault)                                                                       \
    "duration: 5m\nconf: {" conf "}\ndata: {blocks: 2M}\n"                                         \
    "nodes: {nn: {role: namenode}, dn: {role: datanode, count: 3}}\n"                              \
    "faults: [{at: 5s, do: crash, node: nn1, for: 1s}" fault "]\n"

/* The first report of 2M replicas takes 21 s, and is enough; the extension adds 30 s. */
static void a_restart_loads_the_image_and_reads_the_reports(void **state)
{
    run_sim(RESTART("", "") "expect: [safemode.max > 51s, safemode.max < 56s]");
    assert_rows(NOTE_TIME("entered safe mode"), "26");
}

/* Each report has 28 MB. */
static void a_counted_report_loads_the_network(void **state)
{
    run_sim(
        RESTART("", ", {at: 5s, do: throttle, bandwidth: 1MB/s}") "expect: [safemode.max > 79s]");
}

static void a_report_that_is_too_long_gets_in_only_if_it_is_split(void **state)
{
    run_sim(RESTART("ipc.maximum.data.length: 20000000", "") "expect: [safemode.max > 270s]");
    run_sim(RESTART("ipc.maximum.data.length: 20000000, dfs.datanode.data.dir: '/a,/b'",
                    "") "expect: [safemode.max < 100s, marks.report_refused == 0]");
}

static void a_rolling_fault_takes_its_batches_in_turn(void **state)
{
    run_sim("duration: 95s\n"
            "nodes: {nn: {role: namenode}, dn: {role: datanode, count: 8, racks: 4}}\n"
            "faults: [{at: 1s, do: pause, node: [rack1, rack3, dn8], for: 10s,"
            " rolling: {batch: 3, gap: 30s}}]");
    assert_rows("SELECT name, start_us / 1000000, end_us / 1000000 FROM faults",
                "pause dn1..dn2,dn5 1 11, pause dn6,dn8 41 51");
}

static void chaos_strikes_racks(void **state)
{
    run_sim("duration: 4m\n"
            "nodes: {nn: {role: namenode}, dn: {role: datanode, count: 6, racks: 3}}\n"
            "chaos: {faults: 40, kinds: [pause], until: 1m}");
    assert_at_least("SELECT count(*) FROM faults WHERE name LIKE 'pause rack%'", 1);
}

static void a_standby_asks_for_rolls_and_gives_up_on_a_frozen_active(void **state)
{
    run_sim("duration: 7m\n"
            "conf: {dfs.ha.tail-edits.rolledits.timeout: 45}\n"
            "nodes: {nn: {role: namenode, count: 2, failover: manual}}\n"
            "faults: [{at: 5m, do: pause, node: nn1}]");
    assert_rows("SELECT node, kind, at_us / 1000000 FROM events WHERE kind LIKE 'log_roll%'",
                "nn1 log_roll 120, nn1 log_roll 240, nn2 log_roll_failed 405");
}

/* The roll's lost marker and the next active's own put both runs at the same place in the log. */
static void a_write_lost_behind_a_roll_may_run_again(void **state)
{
    run_sim("duration: 3m\n"
            "nodes:\n"
            "  nn: {role: namenode, count: 2}\n"
            "  app: {role: client, workload: [{op: create, at: 125s}]}\n"
            "faults: [{at: 100s, when: {method: journal, next: 1}, do: delay-reply, by: 30s}]\n"
            "expect: [ops.ok == 1, marks.journal_abort == 1]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STEPPED_TEST(blocks_span_two_racks_before_and_after_a_death),
        STEPPED_TEST(a_block_on_one_rack_is_spread_when_the_other_returns),
        cmocka_unit_test(new_blocks_are_placed_so_that_none_needs_spreading),
        STEPPED_TEST(counted_blocks_go_missing_only_across_racks),
        cmocka_unit_test(counted_replicas_are_replaced_at_the_set_pace_and_trimmed),
        cmocka_unit_test(a_restart_loads_the_image_and_reads_the_reports),
        cmocka_unit_test(a_counted_report_loads_the_network),
        cmocka_unit_test(a_report_that_is_too_long_gets_in_only_if_it_is_split),
        cmocka_unit_test(a_rolling_fault_takes_its_batches_in_turn),
        cmocka_unit_test(chaos_strikes_racks),
        cmocka_unit_test(counted_copies_load_the_network),
        cmocka_unit_test(a_write_lost_behind_a_roll_may_run_again),
        cmocka_unit_test(a_standby_asks_for_rolls_and_gives_up_on_a_frozen_active),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
