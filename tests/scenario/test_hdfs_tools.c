/* What balancers, checkpointers, dfsadmin and haadmin ask of HDFS's daemons. */
#include "nodes/ha/ha_target.h"
#include "proto/datanode_ipc.pb-c.h"
#include "proto/namenode.pb-c.h"
#include "tests/support/block_calls.h"

#define expect assert_string_equal
#define ASK_NAMENODE(how, method, request)                                                         \
    stepping_##how("nn1", 0, &namenode_protocol, method, request)
#define ASK_DATANODE(how, method, request)                                                         \
    stepping_##how("dn1", DATANODE_IPC_PORT, &client_datanode_protocol, method, request)

static const Hdfs__BlocksWithLocations *get_blocks(const Hdfs__GetBlocksRequest *request)
{
    return ((const Hdfs__GetBlocksResponse *)ASK_NAMENODE(call, "getBlocks", request))->blocks;
}

static void a_balancer_gets_blocks_up_to_the_size_that_it_asks_for(void **state)
{
    blocks_start(1, "", "ab");
    write_file("/f", 2005);
    Hdfs__GetBlocksRequest request = HDFS__GET_BLOCKS_REQUEST__INIT;
    request.datanode = registration_of('a')->datanode_id;
    expect(ASK_NAMENODE(refusal, "getBlocks", &request), "IllegalArgumentException");
    request.size = 5000;
    request.has_min_block_size = true;
    request.min_block_size = 0;
    assert_int_equal(get_blocks(&request)->n_blocks, 3);
    request.min_block_size = 6;
    assert_int_equal(get_blocks(&request)->n_blocks, 2);
    request.size = 1000;
    const Hdfs__BlocksWithLocations *one = get_blocks(&request);
    assert_int_equal(one->n_blocks, 1);
    assert_int_equal(one->blocks[0]->block->num_bytes, 1000);
    assert_int_equal(one->blocks[0]->n_datanode_uuids, 2);
    request.datanode = registration_of('z')->datanode_id;
    expect(ASK_NAMENODE(refusal, "getBlocks", &request), "HadoopIllegalArgumentException");
}

static void a_checkpoint_is_only_for_a_node_of_the_same_namespace(void **state)
{
    blocks_start(1, "", "");
    const Hdfs__VersionResponse *version =
        ASK_NAMENODE(call, "versionRequest", &(Hdfs__VersionRequest)HDFS__VERSION_REQUEST__INIT);
    Hdfs__NamenodeRegistration asker = HDFS__NAMENODE_REGISTRATION__INIT;
    asker.rpc_address = asker.http_address = "backup";
    asker.storage_info = version->info->storage_info;
    Hdfs__StartCheckpointRequest start = HDFS__START_CHECKPOINT_REQUEST__INIT;
    start.registration = &asker;
    const Hdfs__StartCheckpointResponse *begun = ASK_NAMENODE(call, "startCheckpoint", &start);
    assert_null(begun->command->checkpoint);

    asker.has_role = true;
    asker.role = HDFS__NAMENODE_REGISTRATION__NAMENODE_ROLE__CHECKPOINT;
    begun = ASK_NAMENODE(call, "startCheckpoint", &start);
    Hdfs__EndCheckpointRequest end = HDFS__END_CHECKPOINT_REQUEST__INIT;
    end.registration = &asker;
    end.signature = begun->command->checkpoint->signature;
    Hdfs__GetTransactionIdRequest which = HDFS__GET_TRANSACTION_ID_REQUEST__INIT;
    const Hdfs__GetTransactionIdResponse *last = ASK_NAMENODE(call, "getTransactionId", &which);
    assert_int_equal(end.signature->segment_txid, last->txid);
    ASK_NAMENODE(call, "endCheckpoint", &end);

    end.signature->block_pool_id = "another";
    expect(ASK_NAMENODE(refusal, "endCheckpoint", &end), "IOException");
    asker.storage_info->namespace_id++;
    expect(ASK_NAMENODE(refusal, "startCheckpoint", &start), "UnregisteredNodeException");
}

static void start_datanode(const char *user)
{
    rpc_heap heap = {0};
    stepping_start(rpc_format(
        &heap,
        "conf: {rpcsim.datanode.capacity: 1k}\nusers: {admin: [supergroup], eve: [staff]}\n"
        "files: [{path: /f, size: 24}]\n"
        "nodes: {nn: {role: namenode}, dn: {role: datanode},"
        "        client: {role: client, user: %s}}",
        user));
    rpc_heap_sweep(&heap);
    stepping_wait(5 * RPC_SECOND);
}

static void the_supergroup_may_inspect_and_stop_a_datanode(void **state)
{
    start_datanode("admin");
    Hdfs__GetVolumeReportRequest request = HDFS__GET_VOLUME_REPORT_REQUEST__INIT;
    const Hdfs__GetVolumeReportResponse *report = ASK_DATANODE(call, "getVolumeReport", &request);
    assert_int_equal(report->volumes[0]->num_blocks, 1);
    assert_int_equal(report->volumes[0]->used_space, 24);
    assert_int_equal(report->volumes[0]->free_space, 1000);

    Hdfs__ShutdownDatanodeRequest stop = HDFS__SHUTDOWN_DATANODE_REQUEST__INIT;
    ASK_DATANODE(call, "shutdownDatanode", &stop);
    expect(ASK_DATANODE(refusal, "shutdownDatanode", &stop), "IOException");
    stepping_wait(2 * RPC_SECOND);
    expect(ASK_DATANODE(refusal, "getVolumeReport", &request), "ConnectException");
}

static void others_may_only_ask_how_long_it_has_run(void **state)
{
    start_datanode("eve");
    Hdfs__GetDatanodeInfoRequest request = HDFS__GET_DATANODE_INFO_REQUEST__INIT;
    const Hdfs__GetDatanodeInfoResponse *info = ASK_DATANODE(call, "getDatanodeInfo", &request);
    assert_int_equal(info->local_info->uptime, 5);
    Hdfs__ShutdownDatanodeRequest stop = HDFS__SHUTDOWN_DATANODE_REQUEST__INIT;
    expect(ASK_DATANODE(refusal, "shutdownDatanode", &stop), "AccessControlException");
}

static const char *controller_of(const char *namenode)
{
    return node_helper(stepping_node(namenode), &zkfc_role)->host.name;
}

static void a_controller_takes_over_gracefully_unless_it_is_an_observers(void **state)
{
    stepping_start("nodes: {nn: {role: namenode, count: 3, observers: nn3},"
                   "        client: {role: client, user: hdfs}}");
    stepping_wait(5 * RPC_SECOND);
    Ha__Empty request = HA__EMPTY__INIT;
    expect(stepping_refusal(controller_of("nn3"), 0, &zkfc_protocol, "gracefulFailover", &request),
           "ServiceFailedException");
    stepping_call(controller_of("nn2"), 0, &zkfc_protocol, "gracefulFailover", &request);
    assert_true(stepping_node("nn2")->active);
    assert_false(stepping_node("nn1")->active);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BLOCKS_TEST(a_balancer_gets_blocks_up_to_the_size_that_it_asks_for),
        BLOCKS_TEST(a_checkpoint_is_only_for_a_node_of_the_same_namespace),
        STEPPED_TEST(the_supergroup_may_inspect_and_stop_a_datanode),
        STEPPED_TEST(others_may_only_ask_how_long_it_has_run),
        STEPPED_TEST(a_controller_takes_over_gracefully_unless_it_is_an_observers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
