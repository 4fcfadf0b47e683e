/* Copies, excess replicas, report leases and checkpoints, with DataNodes that the test plays. */
#include "proto/namenode.pb-c.h"
#include "tests/support/block_calls.h"

#define expect assert_string_equal
#define QUICK_DEATH "dfs.namenode.heartbeat.recheck-interval: 5000"

/* Lets time pass while these DataNodes keep up their heartbeats. Gives the copies that they are
 * told to make, as "a>c", and the deletions, as "-a". */
static const char *orders(const char *datanodes, int seconds)
{
    static char text[100];
    char *end = text;
    for (int i = 0; i < seconds; i++) {
        stepping_wait(RPC_SECOND);
        for (const char *name = datanodes; *name; name++) {
            const Hdfs__DatanodeCommand *command = heartbeat_with(*name, 50000 - (uint64_t)*name);
            const Hdfs__BlockCommand *order = command ? command->block_command : NULL;
            for (size_t j = 0; order && j < order->n_blocks && end < text + sizeof text - 4; j++) {
                if (order->n_targets)
                    *end++ = *name;
                *end++ = order->n_targets ? '>' : '-';
                *end++ =
                    *(order->n_targets ? order->targets[j]->datanodes[0]->id->datanode_uuid : name);
            }
        }
    }
    *end = '\0';
    return text;
}

static uint64_t under_replicated(void)
{
    Hdfs__GetFsStatusRequest request = HDFS__GET_FS_STATUS_REQUEST__INIT;
    return ((const Hdfs__GetFsStatsResponse *)client_call("getFsStats", &request))
        ->under_replicated;
}

static void set_replication(char *path, uint32_t replication)
{
    Hdfs__SetReplicationRequest request = HDFS__SET_REPLICATION_REQUEST__INIT;
    request.src = path;
    request.replication = replication;
    client_call("setReplication", &request);
}

static Hdfs__BlockReportRequest *full_report(char datanode, uint64_t lease_id)
{
    static Hdfs__BlockReportContext context = HDFS__BLOCK_REPORT_CONTEXT__INIT;
    static Hdfs__BlockReportRequest request = HDFS__BLOCK_REPORT_REQUEST__INIT;
    context.total_rpcs = 1;
    context.has_lease_id = true;
    context.lease_id = lease_id;
    request.registration = registration_of(datanode);
    request.block_pool_id = "";
    request.context = &context;
    return &request;
}

static void a_dead_datanodes_block_is_copied_and_a_lost_copy_is_ordered_again(void **state)
{
    blocks_start(1, QUICK_DEATH ", dfs.namenode.reconstruction.pending.timeout-sec: 30", "ab");
    Hdfs__ExtendedBlock *block = write_file("/f", 10);
    enrol("c");
    expect(orders("ac", 39), "");
    expect(orders("ac", 10), "a>c");
    assert_int_equal(under_replicated(), 1);
    expect(orders("ac", 25), "");
    expect(orders("ac", 25), "a>c");
    report_finished("c", block);
    assert_int_equal(under_replicated(), 0);
    expect(orders("ac", 70), "");
}

static void a_source_that_returns_from_death_still_gets_its_order(void **state)
{
    blocks_start(1, QUICK_DEATH, "a");
    write_file("/f", 10);
    enrol("b");
    expect(orders("b", 50), "");
    assert_int_equal(heartbeat('a')->type, HDFS__DATANODE_COMMAND__TYPE__REGISTER);
    Hdfs__RegisterDatanodeRequest request = HDFS__REGISTER_DATANODE_REQUEST__INIT;
    request.registration = registration_of('a');
    datanode_call("registerDatanode", &request);
    expect(orders("a", 1), "a>b");
}

static void a_source_gets_no_more_than_its_streams(void **state)
{
    blocks_start(1, "dfs.namenode.redundancy.interval.seconds: 10", "a");
    char *paths[] = {"/1", "/2", "/3", "/4", "/5"};
    for (size_t i = 0; i < RPC_COUNT(paths); i++)
        write_file(paths[i], 10);
    enrol("b");
    stepping_wait(10 * RPC_SECOND);
    expect(orders("ab", 1), "a>ba>b");
    /* Last copies may queue up to the hard limit. */
    expect(orders("ab", 7), "a>ba>b");
    expect(orders("ab", 5), "a>b");
}

static void a_bad_replica_is_replaced_before_it_is_deleted(void **state)
{
    blocks_start(1, "", "ab");
    Hdfs__ExtendedBlock *block = write_file("/f", 10);
    const Hdfs__GetBlockLocationsResponse *got =
        client_call("getBlockLocations", locations_request("/f"));
    Hdfs__ReportBadBlocksRequest bad = HDFS__REPORT_BAD_BLOCKS_REQUEST__INIT;
    bad.blocks = got->locations->blocks;
    bad.n_blocks = bad.blocks[0]->n_locs = 1;
    bad.blocks[0]->locs[0]->id = registration_of('a')->datanode_id;
    client_call("reportBadBlocks", &bad);
    enrol("c");
    expect(orders("abc", 9), "b>c");
    report_finished("c", block);
    expect(orders("abc", 9), "-a");
}

static void the_fullest_holder_loses_an_excess_replica(void **state)
{
    blocks_start(1, "", "ab");
    write_file("/f", 10);
    expect(orders("ab", 3), "");
    set_replication("/f", 1);
    expect(orders("ab", 9), "-b");
    expect(layout_of("/f"), "10 1_1001:10@a");
}

static void an_excess_replica_is_spared_if_it_is_needed_again(void **state)
{
    blocks_start(1, "", "ab");
    write_file("/f", 10);
    set_replication("/f", 1);
    stepping_wait(4 * RPC_SECOND);
    set_replication("/f", 2);
    expect(orders("ab", 9), "");
    expect(layout_of("/f"), "10 1_1001:10@ab");
}

static void a_new_active_deletes_no_excess_until_the_holders_report(void **state)
{
    blocks_start(2, "", "ab");
    Hdfs__ExtendedBlock *block = write_file("/f", 10);
    talk_to("nn2");
    enrol("ab");
    report_finished("ab", block);
    talk_to("nn1");
    fail_over_to("nn2");
    set_replication("/f", 1);
    datanode_call("blockReport", full_report('a', 0));
    expect(orders("ab", 9), "");
    datanode_call("blockReport", full_report('b', 0));
    expect(orders("ab", 9), "-b");
}

static uint64_t ask_for_lease(char datanode)
{
    Hdfs__HeartbeatRequest request = HDFS__HEARTBEAT_REQUEST__INIT;
    request.registration = registration_of(datanode);
    request.has_request_full_block_report_lease = request.request_full_block_report_lease = true;
    return ((const Hdfs__HeartbeatResponse *)datanode_call("sendHeartbeat", &request))
        ->full_block_report_lease_id;
}

static void report_leases_are_few_and_expire(void **state)
{
    static const char refusal[] = "InvalidBlockReportLeaseException";
    blocks_start(1, "dfs.namenode.max.full.block.report.leases: 2", "abc");
    uint64_t a = ask_for_lease('a'), b = ask_for_lease('b');
    assert_true(a && b && a != b);
    assert_int_equal(ask_for_lease('c'), 0);
    expect(datanode_refusal("blockReport", full_report('c', a)), refusal);
    expect(datanode_refusal("blockReport", full_report('b', a)), refusal);
    datanode_call("blockReport", full_report('a', a));
    expect(datanode_refusal("blockReport", full_report('a', a)), refusal);
    assert_true(ask_for_lease('c'));
    stepping_wait(299 * RPC_SECOND);
    assert_int_equal(ask_for_lease('a'), 0);
    stepping_wait(RPC_SECOND);
    expect(datanode_refusal("blockReport", full_report('b', b)), refusal);
    assert_true(ask_for_lease('a'));
}

static void the_active_learns_of_the_standbys_checkpoint(void **state)
{
    blocks_start(2, "dfs.namenode.checkpoint.txns: 1", "");
    client_call("create", create_request("/f"));
    stepping_wait(61 * RPC_SECOND);
    Hdfs__RollEditLogRequest roll = HDFS__ROLL_EDIT_LOG_REQUEST__INIT;
    stepping_call("nn1", 0, &namenode_protocol, "rollEditLog", &roll);
    expect(stepping_refusal("nn2", 0, &namenode_protocol, "rollEditLog", &roll),
           "StandbyException");
    Hdfs__GetMostRecentCheckpointTxIdRequest request =
        HDFS__GET_MOST_RECENT_CHECKPOINT_TX_ID_REQUEST__INIT;
    const Hdfs__GetMostRecentCheckpointTxIdResponse *latest =
        stepping_call("nn1", 0, &namenode_protocol, "getMostRecentCheckpointTxId", &request);
    assert_int_equal(latest->txid, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BLOCKS_TEST(a_dead_datanodes_block_is_copied_and_a_lost_copy_is_ordered_again),
        BLOCKS_TEST(a_source_that_returns_from_death_still_gets_its_order),
        BLOCKS_TEST(a_source_gets_no_more_than_its_streams),
        BLOCKS_TEST(a_bad_replica_is_replaced_before_it_is_deleted),
        BLOCKS_TEST(the_fullest_holder_loses_an_excess_replica),
        BLOCKS_TEST(an_excess_replica_is_spared_if_it_is_needed_again),
        BLOCKS_TEST(a_new_active_deletes_no_excess_until_the_holders_report),
        BLOCKS_TEST(report_leases_are_few_and_expire),
        BLOCKS_TEST(the_active_learns_of_the_standbys_checkpoint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
