/* Writing, placing, reporting and deleting blocks on one NameNode. */
#include "nodes/hdfs/fs/block.h"
#include "nodes/hdfs/initial_image.h"
#include "tests/support/block_calls.h"

#define expect assert_string_equal

static void a_file_closes_once_its_blocks_have_replicas(void **state)
{
    blocks_start(1, "", "ab");
    client_call("create", create_request("/f"));
    Hdfs__ExtendedBlock *first = add_block("/f", NULL)->b;
    expect(layout_of("/f"), "0 open 1_1001:0@ab");
    first->num_bytes = 1000;
    Hdfs__LocatedBlock *second = add_block("/f", first);
    assert_int_equal(second->offset, 1000);
    second->b->num_bytes = 7;
    expect(client_refusal("addBlock", add_block_request("/f", second->b)),
           "NotReplicatedYetException");
    report_finished("a", first);
    assert_false(complete("/f", second->b));
    report_finished("b", second->b);
    assert_true(complete("/f", second->b));
    assert_true(complete("/f", second->b));
    expect(layout_of("/f"), "1007 1_1001:1000@a 2_1002:7@b");

    Hdfs__GetBlockLocationsRequest *range = locations_request("/f");
    static const uint64_t cases[][3] = {{0, 1000, 1}, {999, 2, 2}, {1000, 0, 1}, {1007, 5, 0}};
    for (size_t i = 0; i < RPC_COUNT(cases); i++) {
        range->offset = cases[i][0];
        range->length = cases[i][1];
        const Hdfs__GetBlockLocationsResponse *got = client_call("getBlockLocations", range);
        assert_int_equal(got->locations->n_blocks, cases[i][2]);
        assert_int_equal(got->locations->last_block->offset, 1000);
    }
    expect(client_refusal("getBlockLocations", locations_request("/")), "FileNotFoundException");
}

static void a_repeated_add_block_gets_the_same_block(void **state)
{
    blocks_start(1, "", "abcdef");
    client_call("create", create_request("/f"));
    Hdfs__LocatedBlock *first = add_block("/f", NULL), *again = add_block("/f", NULL);
    assert_int_equal(again->b->block_id, first->b->block_id);
    expect(holders_of(again), holders_of(first));

    Hdfs__FsyncRequest sync = HDFS__FSYNC_REQUEST__INIT;
    sync.src = "/f";
    sync.client = "w";
    sync.has_last_block_length = true;
    sync.last_block_length = 5;
    client_call("fsync", &sync);
    expect(client_refusal("addBlock", add_block_request("/f", NULL)), "IOException");
    first->b->generation_stamp++;
    expect(client_refusal("addBlock", add_block_request("/f", first->b)), "IOException");
    sync.client = "other";
    expect(client_refusal("fsync", &sync), "LeaseExpiredException");
}

static void blocks_avoid_excluded_full_and_stale_datanodes(void **state)
{
    blocks_start(1, "", "abc");
    client_call("create", create_request("/f"));
    heartbeat_with('c', PLAYED_BLOCK_BYTES - 1);
    Hdfs__LocatedBlock *failed = add_block("/f", NULL);
    expect(holders_of(failed), "ab");
    Hdfs__AbandonBlockRequest abandon = HDFS__ABANDON_BLOCK_REQUEST__INIT;
    abandon.src = "/f";
    abandon.holder = "w";
    abandon.b = failed->b;
    client_call("abandonBlock", &abandon);
    client_call("abandonBlock", &abandon);
    expect(layout_of("/f"), "0 open");

    Hdfs__AddBlockRequest *request = add_block_request("/f", NULL);
    request->exclude_nodes = failed->locs;
    request->n_exclude_nodes = 2;
    expect(client_refusal("addBlock", request), "IOException");
    stepping_wait(31 * RPC_SECOND);
    heartbeat_with('c', PLAYED_BLOCK_BYTES);
    expect(holders_of(add_block("/f", NULL)), "c");
}

static void a_repaired_pipeline_leaves_the_old_generation_behind(void **state)
{
    blocks_start(1, "", "ab");
    client_call("create", create_request("/f"));
    Hdfs__LocatedBlock *old = add_block("/f", NULL);
    enrol("c");
    size_t a = *old->locs[0]->id->datanode_uuid != 'a';
    Hdfs__GetAdditionalDatanodeRequest more = HDFS__GET_ADDITIONAL_DATANODE_REQUEST__INIT;
    more.src = "/f";
    more.client_name = "w";
    more.blk = old->b;
    more.existings = &old->locs[a];
    more.excludes = &old->locs[!a];
    more.n_existings = more.n_excludes = more.num_additional_nodes = 1;
    const Hdfs__GetAdditionalDatanodeResponse *added = client_call("getAdditionalDatanode", &more);
    expect(holders_of(added->block), "ac");

    Hdfs__UpdateBlockForPipelineRequest bump = HDFS__UPDATE_BLOCK_FOR_PIPELINE_REQUEST__INIT;
    bump.block = old->b;
    bump.client_name = "w";
    const Hdfs__UpdateBlockForPipelineResponse *next = client_call("updateBlockForPipeline", &bump);
    Hdfs__UpdatePipelineRequest update = HDFS__UPDATE_PIPELINE_REQUEST__INIT;
    update.client_name = "w";
    update.old_block = old->b;
    update.new_block = next->block->b;
    update.new_nodes = (Hdfs__DatanodeID *[]){added->block->locs[0]->id, added->block->locs[1]->id};
    update.n_new_nodes = 2;
    client_call("updatePipeline", &update);
    expect(client_refusal("updatePipeline", &update), "IOException");
    old->b->num_bytes = update.new_block->num_bytes = 9;
    report_finished("b", old->b);
    expect(layout_of("/f"), "0 open 1_1002:0@ac");
    assert_false(complete("/f", update.new_block));
    expect(deletions('b'), "");
    report_finished("ac", update.new_block);
    assert_true(complete("/f", update.new_block));
    expect(layout_of("/f"), "9 1_1002:9@ac");
    expect(deletions('b'), "1_1001");
    expect(deletions('a'), "");
}

static void assert_pending_deletions(uint64_t count)
{
    const Hdfs__GetFsStatsResponse *all =
        client_call("getFsStats", &(Hdfs__GetFsStatusRequest)HDFS__GET_FS_STATUS_REQUEST__INIT);
    Hdfs__GetFsReplicatedBlockStatsRequest request =
        HDFS__GET_FS_REPLICATED_BLOCK_STATS_REQUEST__INIT;
    const Hdfs__GetFsReplicatedBlockStatsResponse *replicated =
        client_call("getFsReplicatedBlockStats", &request);
    assert_int_equal(all->pending_deletion_blocks, count);
    assert_int_equal(replicated->pending_deletion_blocks, count);
}

static void a_deletion_is_pending_until_it_is_ordered(void **state)
{
    blocks_start(1, "", "ab");
    write_file("/f", 1001);
    assert_pending_deletions(0);
    delete_file("/f");
    assert_pending_deletions(4);
    heartbeat('a');
    assert_pending_deletions(2);
}

static void only_blocks_known_to_be_deleted_are_deleted(void **state)
{
    blocks_start(1, "", "a");
    Hdfs__ExtendedBlock *gone = write_file("/gone", 1001);
    Hdfs__ExtendedBlock future = *write_file("/kept", 1);
    future.block_id++;
    report_finished("a", &future);
    delete_file("/gone");
    expect(deletions('a'), "1_1001 2_1002");
    expect(deletions('a'), "");
    report_finished("a", gone);
    expect(deletions('a'), "2_1002");
}

static void full_reports_come_in_two_encodings(void **state)
{
    blocks_start(1, "", "a");
    write_file("/f", 1005);
    Hdfs__DatanodeStorage storage = HDFS__DATANODE_STORAGE__INIT;
    storage.storage_uuid = "disk";
    Hdfs__StorageBlockReport list = HDFS__STORAGE_BLOCK_REPORT__INIT;
    list.storage = &storage;
    Hdfs__BlockReportRequest request = HDFS__BLOCK_REPORT_REQUEST__INIT;
    request.registration = registration_of('a');
    request.reports = (Hdfs__StorageBlockReport *[]){&list};
    request.n_reports = 1;

    uint64_t id = FS_FIRST_BLOCK_ID;
    list.blocks = (uint64_t[]){1, 1, id, 1000, 1001, -1, -1, -1, id + 1, 5, 1002, 1};
    list.n_blocks = 11;
    expect(datanode_refusal("blockReport", &request), "IOException");
    list.n_blocks = 12;
    datanode_call("blockReport", &request);
    expect(layout_of("/f"), "1005 1_1001:1000@a 2_1002:5@a!");

    uint8_t second[] = {0x84, 0x80, 0x80, 0x80, 0x08, 5, 0xea, 0x07, 0};
    list.n_blocks = 0;
    list.blocks_buffers = (ProtobufCBinaryData[]){{2, second}, {7, second + 2}};
    list.n_blocks_buffers = 2;
    list.has_number_of_blocks = true;
    list.number_of_blocks = 2;
    expect(datanode_refusal("blockReport", &request), "IOException");
    list.number_of_blocks = 1;
    datanode_call("blockReport", &request);
    expect(layout_of("/f"), "1005 1_1001:1000@ 2_1002:5@a");

    storage.storage_uuid = "another";
    list.number_of_blocks = 0;
    datanode_call("blockReport", &request);
    expect(layout_of("/f"), "1005 1_1001:1000@ 2_1002:5@a");
}

static void bad_and_dead_replicas_are_not_offered(void **state)
{
    blocks_start(1, "", "ab");
    write_file("/f", 5);
    const Hdfs__GetBlockLocationsResponse *got =
        client_call("getBlockLocations", locations_request("/f"));
    Hdfs__ReportBadBlocksRequest bad = HDFS__REPORT_BAD_BLOCKS_REQUEST__INIT;
    bad.blocks = got->locations->blocks;
    bad.n_blocks = bad.blocks[0]->n_locs = 1;
    bad.blocks[0]->locs[0]->id = registration_of('a')->datanode_id;
    client_call("reportBadBlocks", &bad);
    expect(layout_of("/f"), "5 1_1001:5@b");
    for (int minute = 0; minute < 16; minute++) {
        stepping_wait(RPC_MINUTE);
        heartbeat('a');
    }
    expect(layout_of("/f"), "5 1_1001:5@a!");
    const Hdfs__GetFsStatsResponse *stats =
        client_call("getFsStats", &(Hdfs__GetFsStatusRequest)HDFS__GET_FS_STATUS_REQUEST__INIT);
    assert_int_equal(stats->capacity, 100000);
    assert_int_equal(stats->remaining, 50000);
    assert_int_equal(stats->missing_blocks, 1);
    assert_int_equal(stats->corrupt_blocks, 1);
    Hdfs__GetDatanodeReportRequest ask = HDFS__GET_DATANODE_REPORT_REQUEST__INIT;
    ask.type = HDFS__DATANODE_REPORT_TYPE__DEAD;
    const Hdfs__GetDatanodeReportResponse *dead = client_call("getDatanodeReport", &ask);
    assert_int_equal(dead->n_di, 1);
    expect(dead->di[0]->id->datanode_uuid, "b");
    assert_int_equal(dead->di[0]->id->ipc_port, 2000 + 'b');
    assert_false(dead->di[0]->has_last_block_report_time); /* it never sent one */
}

static void concat_moves_blocks(void **state)
{
    blocks_start(1, "", "a");
    write_file("/f", 3);
    write_file("/g", 4);
    Hdfs__ConcatRequest request = HDFS__CONCAT_REQUEST__INIT;
    request.trg = "/f";
    request.srcs = (char *[]){"/g", "/g"};
    request.n_srcs = 2;
    expect(client_refusal("concat", &request), "HadoopIllegalArgumentException");
    request.n_srcs = 1;
    client_call("concat", &request);
    expect(layout_of("/f"), "7 1_1001:3@a 2_1002:4@a");
    expect(client_refusal("concat", &request), "FileNotFoundException");
    expect(deletions('a'), "");
}

static void a_restart_waits_for_blocks_and_then_the_extension(void **state)
{
    blocks_start(1, "dfs.namenode.safemode.threshold-pct: 0.5f", "a");
    Hdfs__ExtendedBlock *last = write_file("/f", 2000);
    node_crash(stepping_node("nn1"), RPC_DEATH_PROCESS);
    node_restart(stepping_node("nn1"));
    stepping_wait(5 * RPC_MINUTE);
    enrol("a");
    expect(client_refusal("getBlockLocations", locations_request("/f")), "SafeModeException");
    report_finished("a", last);
    stepping_wait(29 * RPC_SECOND);
    expect(client_refusal("create", create_request("/g")), "SafeModeException");
    stepping_wait(3 * RPC_SECOND);
    expect(layout_of("/f"), "2000 1_1001:1000@ 2_1002:1000@a");
}

static void count_bytes(void *total, const initial_replica *replica)
{
    *(uint64_t *)total += replica->size_bytes;
}

static void the_initial_image_is_located_before_any_report(void **state)
{
    stepping_start("conf: {dfs.blockreport.initialDelay: 1000}\n"
                   "nodes: {nn: {role: namenode}, dn: {role: datanode, count: 3},"
                   "        client: {role: client}}\n"
                   "files: [{path: /f, size: 2097157, block_size: 1048576, replication: 2}]");
    const Hdfs__GetBlockLocationsResponse *got = stepping_call(
        "nn1", 0, &hdfs_client_protocol, "getBlockLocations", locations_request("/f"));
    assert_int_equal(got->locations->n_blocks, 3);
    assert_int_equal(got->locations->file_length, 2097157);
    uint64_t located_bytes = 0, held_bytes = 0;
    for (size_t i = 0; i < 3; i++) {
        const Hdfs__LocatedBlock *block = got->locations->blocks[i];
        assert_int_equal(block->n_locs, 2);
        for (size_t j = 0; j < 2; j++)
            if (strcmp(block->locs[j]->id->host_name, "dn2") == 0)
                located_bytes += block->b->num_bytes;
    }
    initial_image_replicas(stepping_node("dn2"), count_bytes, &held_bytes);
    assert_int_equal(held_bytes, 1048576 + 5);
    assert_int_equal(located_bytes, held_bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BLOCKS_TEST(a_file_closes_once_its_blocks_have_replicas),
        BLOCKS_TEST(a_repeated_add_block_gets_the_same_block),
        BLOCKS_TEST(blocks_avoid_excluded_full_and_stale_datanodes),
        BLOCKS_TEST(a_repaired_pipeline_leaves_the_old_generation_behind),
        BLOCKS_TEST(only_blocks_known_to_be_deleted_are_deleted),
        BLOCKS_TEST(a_deletion_is_pending_until_it_is_ordered),
        BLOCKS_TEST(full_reports_come_in_two_encodings),
        BLOCKS_TEST(bad_and_dead_replicas_are_not_offered),
        BLOCKS_TEST(concat_moves_blocks),
        BLOCKS_TEST(a_restart_waits_for_blocks_and_then_the_extension),
        BLOCKS_TEST(the_initial_image_is_located_before_any_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
