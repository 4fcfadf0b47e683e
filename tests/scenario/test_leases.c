/* Leases, append, truncate and block recovery, also across failovers and checkpoints. */
#include "nodes/hdfs/namenode/namenode.h"
#include "tests/support/block_calls.h"

#define expect assert_string_equal
#define QUICK_CHECKPOINTS "dfs.ha.tail-edits.period: 1, dfs.namenode.checkpoint.txns: 1"

static const Hdfs__RecoveringBlock *recovery_for(char datanode)
{
    const Hdfs__DatanodeCommand *command = heartbeat(datanode);
    assert_non_null(command);
    assert_int_equal(command->type, HDFS__DATANODE_COMMAND__TYPE__BLOCK_RECOVERY);
    return command->recovery_command->blocks[0];
}

static void recover_to(const Hdfs__RecoveringBlock *asked, uint64_t size_bytes, const char *holders)
{
    datanode_call("commitBlockSynchronization", recovery_result(asked, size_bytes, holders));
}

static bool recover_lease(char *path)
{
    Hdfs__RecoverLeaseRequest request = HDFS__RECOVER_LEASE_REQUEST__INIT;
    request.src = path;
    request.client_name = "rescuer";
    return ((const Hdfs__RecoverLeaseResponse *)client_call("recoverLease", &request))->result;
}

static Hdfs__TruncateRequest truncation(char *path, uint64_t length)
{
    Hdfs__TruncateRequest request = HDFS__TRUNCATE_REQUEST__INIT;
    request.src = path;
    request.client_name = "w";
    request.new_length = length;
    return request;
}

static bool truncate_to(char *path, uint64_t length)
{
    Hdfs__TruncateRequest request = truncation(path, length);
    return ((const Hdfs__TruncateResponse *)client_call("truncate", &request))->result;
}

static void renew(void)
{
    Hdfs__RenewLeaseRequest request = HDFS__RENEW_LEASE_REQUEST__INIT;
    request.client_name = "w";
    client_call("renewLease", &request);
}

static void take_snapshot(void)
{
    Hdfs__AllowSnapshotRequest allow = HDFS__ALLOW_SNAPSHOT_REQUEST__INIT;
    Hdfs__CreateSnapshotRequest create = HDFS__CREATE_SNAPSHOT_REQUEST__INIT;
    allow.snapshot_root = create.snapshot_root = "/d";
    create.snapshot_name = "s";
    client_call("allowSnapshot", &allow);
    client_call("createSnapshot", &create);
}

static void assert_same_images(void)
{
    rpc_heap heap = {0};
    rpc_buffer first = {0}, second = {0};
    fs_namespace_save(((namenode *)stepping_node("nn1")->state)->tree, &first, &heap);
    fs_namespace_save(((namenode *)stepping_node("nn2")->state)->tree, &second, &heap);
    assert_int_equal(first.size, second.size);
    assert_memory_equal(first.bytes, second.bytes, first.size);
    rpc_heap_sweep(&heap);
}

static void another_writer_must_wait_for_the_soft_limit(void **state)
{
    blocks_start(2, "", "ab");
    client_call("create", create_request("/f"));
    add_block("/f", NULL);
    stepping_wait(50 * RPC_SECOND);
    renew();
    stepping_wait(59 * RPC_SECOND);
    expect(client_refusal("append", append_request("/f", "x")), "AlreadyBeingCreatedException");
    stepping_wait(2 * RPC_SECOND);
    heartbeat('b');
    expect(client_refusal("append", append_request("/f", "w")), "AlreadyBeingCreatedException");
    expect(client_refusal("append", append_request("/f", "x")), "RecoveryInProgressException");
    assert_null(heartbeat('a'));
    const Hdfs__RecoveringBlock *asked = recovery_for('b');
    expect(holders_of(asked->block), "ab");
    recover_to(asked, 40, "b");
    recover_to(asked, 40, "b");
    expect(layout_of("/f"), "40 1_1002:40@b");
    const Hdfs__AppendResponse *opened = client_call("append", append_request("/f", "x"));
    expect(holders_of(opened->block), "b");
    assert_int_equal(opened->stat->length, 40);
    fail_over_to("nn2");
    assert_same_images();
}

static void the_hard_limit_closes_abandoned_files(void **state)
{
    blocks_start(2, "dfs.namenode.lease-hard-limit-sec: 100", "a");
    client_call("create", create_request("/empty"));
    client_call("create", create_request("/f"));
    add_block("/f", NULL);
    stepping_wait(99 * RPC_SECOND);
    expect(layout_of("/empty"), "0 open");
    stepping_wait(4 * RPC_SECOND);
    expect(layout_of("/empty"), "0");
    expect(client_refusal("addBlock", add_block_request("/f", NULL)), "LeaseExpiredException");
    recover_to(recovery_for('a'), 0, "");
    expect(layout_of("/f"), "0");
    fail_over_to("nn2");
    assert_same_images();
}

static void standing_by_drops_the_recoveries_not_yet_ordered(void **state)
{
    blocks_start(2, "", "a");
    client_call("create", create_request("/f"));
    add_block("/f", NULL);
    assert_false(recover_lease("/f"));
    fail_over_to("nn1");
    assert_null(heartbeat('a'));
    stepping_wait(90 * RPC_SECOND);
    assert_false(recover_lease("/f"));
    recover_to(recovery_for('a'), 9, "a");
    assert_true(recover_lease("/f"));
}

static void only_the_latest_recovery_may_commit(void **state)
{
    blocks_start(1, "", "a");
    client_call("create", create_request("/f"));
    add_block("/f", NULL);
    assert_false(recover_lease("/f"));
    const Hdfs__RecoveringBlock *slow = recovery_for('a');
    assert_false(recover_lease("/f"));
    assert_null(heartbeat('a'));
    stepping_wait(90 * RPC_SECOND);
    assert_false(recover_lease("/f"));
    expect(datanode_refusal("commitBlockSynchronization", recovery_result(slow, 8, "a")),
           "IOException");
    recover_to(recovery_for('a'), 9, "a");
    assert_true(recover_lease("/f"));
    expect(layout_of("/f"), "9 1_1003:9@a");
}

static void truncation_inside_a_block_needs_its_datanodes(void **state)
{
    blocks_start(1, "", "a");
    write_file("/f", 2500);
    Hdfs__TruncateRequest larger = truncation("/f", 2501);
    expect(client_refusal("truncate", &larger), "HadoopIllegalArgumentException");
    assert_true(truncate_to("/f", 2000));
    expect(deletions('a'), "3_1003");
    assert_false(truncate_to("/f", 1200));
    assert_false(truncate_to("/f", 1200));
    expect(client_refusal("truncate", &larger), "AlreadyBeingCreatedException");
    const Hdfs__RecoveringBlock *asked = recovery_for('a');
    assert_int_equal(asked->truncate_block->block_id, asked->block->b->block_id);
    recover_to(asked, asked->truncate_block->num_bytes, "a");
    expect(layout_of("/f"), "1200 1_1001:1000@a 2_1004:200@a");
    assert_true(truncate_to("/f", 1000));
    assert_null(
        ((const Hdfs__AppendResponse *)client_call("append", append_request("/f", "w")))->block);
    assert_int_equal(add_block("/f", NULL)->offset, 1000);
}

static void a_snapshot_keeps_its_blocks_and_length(void **state)
{
    blocks_start(2, QUICK_CHECKPOINTS, "a");
    Hdfs__ExtendedBlock *block = write_file("/d/f", 500);
    take_snapshot();
    client_call("append", append_request("/d/f", "w"));
    block->num_bytes = 700;
    report_finished("a", block);
    assert_true(complete("/d/f", block));
    assert_false(truncate_to("/d/f", 100));
    const Hdfs__RecoveringBlock *asked = recovery_for('a');
    assert_int_equal(asked->block->b->block_id, block->block_id);
    assert_int_equal(asked->truncate_block->block_id, block->block_id + 1);

    /* The recovery ends on a NameNode that knows of it only from a checkpoint. */
    stepping_wait(3 * RPC_SECOND);
    node_crash(stepping_node("nn2"), RPC_DEATH_PROCESS);
    node_restart(stepping_node("nn2"));
    stepping_wait(RPC_MINUTE);
    assert_same_images();
    fail_over_to("nn2");
    enrol("a");
    report_finished("a", block);
    recover_to(asked, 100, "a");
    expect(layout_of("/d/f"), "100 2_1002:100@a");
    expect(layout_of("/d/.snapshot/s/f"), "500 1_1001:500@a");
    delete_file("/d/f");
    expect(deletions('a'), "2_1002");
    Hdfs__DeleteSnapshotRequest drop = HDFS__DELETE_SNAPSHOT_REQUEST__INIT;
    drop.snapshot_root = "/d";
    drop.snapshot_name = "s";
    client_call("deleteSnapshot", &drop);
    expect(deletions('a'), "1_1001");
}

static void a_standby_keeps_early_reports_and_deletes_nothing(void **state)
{
    blocks_start(2, "", "a");
    Hdfs__ExtendedBlock *kept = write_file("/kept", 5), *gone = write_file("/gone", 5);
    delete_file("/gone");
    client_call("create", create_request("/open"));
    const Hdfs__LocatedBlock *open = add_block("/open", NULL);
    talk_to("nn2");
    enrol("ab");
    report_finished("a", kept);
    report_finished("a", gone);
    stepping_wait(61 * RPC_SECOND);
    heartbeat('b');
    expect(deletions('a'), "");
    fail_over_to("nn2");
    expect(deletions('a'), "");
    expect(deletions('a'), "2_1002");
    expect(layout_of("/kept"), "5 1_1001:5@a");
    expect(client_refusal("append", append_request("/open", "x")), "AlreadyBeingCreatedException");
    const Hdfs__LocatedBlock *again = add_block("/open", NULL);
    assert_int_equal(again->b->block_id, open->b->block_id);
    expect(holders_of(again), "a");
}

static void keep_holders(void *holders, const void *response, const rpc_exception *error)
{
    *(const char **)holders =
        error ? "an exception" : holders_of(((const Hdfs__AppendResponse *)response)->block);
}

static void a_retried_append_gets_its_answer_from_the_next_active(void **state)
{
    stepping_start("conf: {dfs.namenode.fs-limits.min-block-size: 1000}\n"
                   "nodes: {nn: {role: namenode, count: 2, failover: manual},"
                   "        client: {role: client, user: hdfs}}\n"
                   "faults: [{when: {method: append, nth: 1, stage: committed}, node: nn,"
                   "          do: [failover, drop-reply]}]");
    talk_to("nn1");
    enrol("ab");
    write_file("/f", 5);
    node *from = stepping_node("client1");
    rpc_proxy_options options = node_proxy_options(from, &hdfs_client_protocol);
    options.policy = (rpc_retry_policy){
        .kind = RPC_RETRY_FAILOVER, .max_failovers = 9, .sleep_ns = RPC_MS, .max_sleep_ns = RPC_MS};
    rpc_client *client = rpc_client_create(&from->host);
    rpc_proxy *proxy = node_proxy_to_group(from, client, options, stepping_node("nn1")->group, 0);
    const char *holders = "no answer";
    rpc_call(proxy, "append", append_request("/f", "w"), keep_holders, &holders);
    stepping_wait(RPC_MINUTE);
    rpc_proxy_destroy(proxy);
    rpc_client_destroy(client);
    assert_true(stepping_node("nn2")->active);
    expect(holders, "ab");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BLOCKS_TEST(another_writer_must_wait_for_the_soft_limit),
        BLOCKS_TEST(the_hard_limit_closes_abandoned_files),
        BLOCKS_TEST(standing_by_drops_the_recoveries_not_yet_ordered),
        BLOCKS_TEST(only_the_latest_recovery_may_commit),
        BLOCKS_TEST(truncation_inside_a_block_needs_its_datanodes),
        BLOCKS_TEST(a_snapshot_keeps_its_blocks_and_length),
        BLOCKS_TEST(a_standby_keeps_early_reports_and_deletes_nothing),
        BLOCKS_TEST(a_retried_append_gets_its_answer_from_the_next_active),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
