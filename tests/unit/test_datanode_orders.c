/* A DataNode's reports and orders, against NameNodes that the test plays. */
#include <inttypes.h>
#include <stdio.h>

#include "tests/support/transferring.h"

#define HEARTBEAT_NS (3 * RPC_SECOND)

/* It listens to dn1 and only answers the others. */
typedef struct played_namenode {
    rpc_server *server;
    Hdfs__NNHAStatusHeartbeat status;
    Hdfs__DatanodeCommand command; /* sent once */
    bool has_command, refuses_changes, wants_report;
    uint64_t used_bytes;
    char heard[200];
} played_namenode;

static played_namenode played[2];

#define HEAR(self, ...)                                                                            \
    snprintf((self)->heard + strlen((self)->heard), sizeof(self)->heard - strlen((self)->heard),   \
             __VA_ARGS__)

static bool is_dn1(const Hdfs__DatanodeRegistration *registration)
{
    return strcmp(registration->datanode_id->host_name, "dn1") == 0;
}

static void on_heartbeat(void *context, rpc_incoming *call, const void *message)
{
    played_namenode *self = context;
    const Hdfs__HeartbeatRequest *request = message;
    Hdfs__HeartbeatResponse response = HDFS__HEARTBEAT_RESPONSE__INIT;
    response.ha_status = &self->status;
    response.commands = (Hdfs__DatanodeCommand *[]){&self->command};
    if (is_dn1(request->registration)) {
        self->used_bytes = request->reports[0]->dfs_used;
        response.n_commands = self->has_command;
        response.full_block_report_lease_id = self->wants_report;
        response.has_full_block_report_lease_id = true;
        self->has_command = self->wants_report = false;
    }
    rpc_reply(call, &response);
}

static void on_changes(void *context, rpc_incoming *call, const void *message)
{
    played_namenode *self = context;
    const Hdfs__BlockReceivedAndDeletedRequest *request = message;
    if (self->refuses_changes) {
        rpc_throw(call, RPC_IO_EXCEPTION, "not now");
        return;
    }
    const Hdfs__ReceivedDeletedBlockInfo *info = request->blocks[0]->blocks[0];
    if (is_dn1(request->registration))
        HEAR(self, "%s %" PRIu64 "; ",
             (const char *[]){"", "receiving", "received", "deleted"}[info->status],
             info->block->num_bytes);
    rpc_reply_empty(call);
}

static void on_report(void *context, rpc_incoming *call, const void *message)
{
    const Hdfs__StorageBlockReport *report =
        ((const Hdfs__BlockReportRequest *)message)->reports[0];
    for (size_t i = 0; i < report->n_blocks; i++)
        HEAR((played_namenode *)context, "%" PRId64 " ", (int64_t)report->blocks[i]);
    rpc_reply_empty(call);
}

static void on_commit(void *context, rpc_incoming *call, const void *message)
{
    const Hdfs__CommitBlockSynchronizationRequest *request = message;
    HEAR((played_namenode *)context, "%s %" PRIu64 " on %zu; ",
         request->delete_block ? "drop" : "commit", request->new_length, request->n_new_targets);
    rpc_reply_empty(call);
}

static void start(void)
{
    static const rpc_method methods[] = {
        {.name = "sendHeartbeat", .handler = on_heartbeat},
        {.name = "blockReceivedAndDeleted", .handler = on_changes},
        {.name = "blockReport", .handler = on_report},
        {.name = "commitBlockSynchronization", .handler = on_commit},
    };
    static rpc_protocol protocol;
    protocol = (rpc_protocol){.name = datanode_protocol.name,
                              .version = datanode_protocol.version,
                              .service = datanode_protocol.service,
                              .methods = methods,
                              .method_count = RPC_COUNT(methods)};
    transferring_start("");
    for (int i = 0; i < 2; i++) {
        node *place = stepping_node(i ? "nn2" : "nn1");
        played[i] = (played_namenode){.server = node_create_server(place, 0, 1),
                                      .status = HDFS__NNHASTATUS_HEARTBEAT__INIT,
                                      .command = HDFS__DATANODE_COMMAND__INIT};
        played[i].status.txid = 10;
        rpc_server_add(played[i].server, &protocol, &played[i]);
        node_listen(place, played[i].server, 0);
    }
    played[1].status.state = HDFS__NNHASTATUS_HEARTBEAT__STATE__STANDBY;
    stepping_wait(2 * HEARTBEAT_NS);
}

static void send_command(played_namenode *from)
{
    from->has_command = true;
    stepping_wait(2 * HEARTBEAT_NS);
}

static void order(played_namenode *from, Hdfs__BlockCommand__Action action, uint64_t stamp,
                  const char *targets)
{
    Hdfs__Block block = HDFS__BLOCK__INIT;
    block.block_id = BLOCK_ID;
    block.gen_stamp = stamp;
    Hdfs__DatanodeInfos infos = HDFS__DATANODE_INFOS__INIT;
    infos.datanodes = datanode_infos(targets);
    infos.n_datanodes = strlen(targets);
    Hdfs__BlockCommand command = HDFS__BLOCK_COMMAND__INIT;
    command.action = action;
    command.block_pool_id = test_block(0, 0)->pool_id;
    command.blocks = (Hdfs__Block *[]){&block};
    command.targets = (Hdfs__DatanodeInfos *[]){&infos};
    command.n_blocks = command.n_targets = 1;
    from->command.type = HDFS__DATANODE_COMMAND__TYPE__BLOCK;
    from->command.block_command = &command;
    send_command(from);
    from->command.block_command = NULL;
}

static void order_recovery(uint64_t new_stamp, const char *holders, Hdfs__Block *cut)
{
    Hdfs__Token token = HDFS__TOKEN__INIT;
    token.kind = token.service = "";
    Hdfs__LocatedBlock located = HDFS__LOCATED_BLOCK__INIT;
    located.b = test_block(1, 0);
    located.block_token = &token;
    located.locs = datanode_infos(holders);
    located.n_locs = strlen(holders);
    Hdfs__RecoveringBlock block = HDFS__RECOVERING_BLOCK__INIT;
    block.new_gen_stamp = new_stamp;
    block.block = &located;
    block.truncate_block = cut;
    Hdfs__BlockRecoveryCommand command = HDFS__BLOCK_RECOVERY_COMMAND__INIT;
    command.blocks = (Hdfs__RecoveringBlock *[]){&block};
    command.n_blocks = 1;
    played->command.type = HDFS__DATANODE_COMMAND__TYPE__BLOCK_RECOVERY;
    played->command.recovery_command = &command;
    played->heard[0] = '\0';
    send_command(played);
    played->command.recovery_command = NULL;
}

static void reports_changes_at_once_and_again_after_errors(void **state)
{
    start();
    played[1].refuses_changes = true;
    write_test_block("1", 700, true);
    assert_string_equal(played[0].heard, "receiving 0; received 700; ");
    played[1].refuses_changes = false;
    stepping_wait(2 * HEARTBEAT_NS);
    assert_string_equal(played[1].heard, "received 700; ");
    assert_int_equal(played[1].used_bytes, 700);
}

static void lists_open_and_finalized_replicas(void **state)
{
    start();
    talk *writer = write_test_block("1", 700, false);
    played[0].wants_report = true;
    stepping_wait(HEARTBEAT_NS);
    assert_string_equal(played[0].heard, "receiving 0; 0 1 -1 -1 -1 77 700 1 1 ");
    talk_send(writer, 1, 700, 0, true);
    played[1].wants_report = true;
    stepping_wait(HEARTBEAT_NS);
    assert_string_equal(played[1].heard, "receiving 0; received 700; 1 0 77 700 1 -1 -1 -1 ");
}

static void obeys_only_the_latest_active(void **state)
{
    start();
    write_test_block("1", 700, true);
    order(&played[1], HDFS__BLOCK_COMMAND__ACTION__INVALIDATE, 1, "");
    played[1].status.state = HDFS__NNHASTATUS_HEARTBEAT__STATE__ACTIVE;
    order(&played[1], HDFS__BLOCK_COMMAND__ACTION__INVALIDATE, 1, "");
    played[1].status.txid++;
    order(&played[1], HDFS__BLOCK_COMMAND__ACTION__INVALIDATE, 2, "");
    order(&played[0], HDFS__BLOCK_COMMAND__ACTION__INVALIDATE, 1, "");
    assert_non_null(test_replica(1));
    order(&played[1], HDFS__BLOCK_COMMAND__ACTION__INVALIDATE, 1, "");
    assert_null(test_replica(1));
    assert_string_equal(played[0].heard, "receiving 0; received 700; deleted 700; ");
}

static void copies_a_replica_down_a_chain(void **state)
{
    start();
    write_test_block("1", 1500000, true);
    order(played, HDFS__BLOCK_COMMAND__ACTION__TRANSFER, 1, "23");
    assert_replica_reads(2, 1, 1500000);
    assert_replica_reads(3, 1, 1500000);
}

static int64_t visible_length(const char *server)
{
    Hdfs__GetReplicaVisibleLengthRequest request = HDFS__GET_REPLICA_VISIBLE_LENGTH_REQUEST__INIT;
    request.block = test_block(1, 0);
    const Hdfs__GetReplicaVisibleLengthResponse *response = stepping_call(
        server, DATANODE_IPC_PORT, &client_datanode_protocol, "getReplicaVisibleLength", &request);
    return (int64_t)response->length;
}

static void recovers_to_the_shortest_of_the_best_replicas(void **state)
{
    start();
    write_test_block("3", 100, false);
    write_test_block("2", 600, false);
    talk *writer = write_test_block("1", 900, false);
    node_crash(stepping_node("dn3"), RPC_DEATH_PROCESS);
    node_start(stepping_node("dn3"));
    assert_int_equal(visible_length("dn1"), 900);
    assert_int_equal(visible_length("dn3"), -1);
    order_recovery(5, "123", NULL);
    assert_string_equal(played->heard, "received 600; commit 600 on 2; ");
    assert_string_equal(writer->failure, "EOFException");
    assert_replica_reads(1, 5, 600);
    assert_int_equal(test_replica(3)->stamp, 1);
}

static void truncates_in_place_or_into_a_copy(void **state)
{
    start();
    write_test_block("12", 900, true);
    Hdfs__Block cut = HDFS__BLOCK__INIT;
    cut.block_id = BLOCK_ID;
    cut.has_num_bytes = true;
    cut.num_bytes = 800;
    order_recovery(5, "12", &cut);
    cut.block_id++;
    cut.num_bytes = 50;
    order_recovery(6, "12", &cut);
    assert_string_equal(played->heard, "received 50; commit 50 on 2; ");
    assert_replica_reads(2, 5, 800);
    assert_int_equal(played->used_bytes, 850);
}

static void drops_a_block_that_no_one_has(void **state)
{
    start();
    order_recovery(5, "12", NULL);
    assert_string_equal(played->heard, "drop 0 on 0; ");
}

static void administer(const char *method, const void *request)
{
    stepping_call("dn1", DATANODE_IPC_PORT, &client_datanode_protocol, method, request);
    stepping_wait(10 * RPC_MS);
}

static void reports_and_evicts_writers_on_request(void **state)
{
    start();
    const talk *writer = write_test_block("1", 700, false);
    played[0].heard[0] = played[1].heard[0] = '\0';
    Hdfs__TriggerBlockReportRequest trigger = HDFS__TRIGGER_BLOCK_REPORT_REQUEST__INIT;
    trigger.namenode_address = "nn2:8020";
    administer("triggerBlockReport", &trigger);
    assert_string_equal(played[0].heard, "");
    assert_string_equal(played[1].heard, "0 1 -1 -1 -1 77 700 1 1 ");

    assert_null(writer->failure);
    Hdfs__EvictWritersRequest evict = HDFS__EVICT_WRITERS_REQUEST__INIT;
    administer("evictWriters", &evict);
    assert_non_null(writer->failure);
}

static void an_evicted_copy_leaves_nothing_behind(void **state)
{
    start();
    talk_send(talk_write("1", WRITE_STAGE(TRANSFER_FINALIZED), 1, 0, 0), 0, 0, 700, false);
    assert_int_equal(test_replica(1)->size_bytes, 700);
    administer("evictWriters", &(Hdfs__EvictWritersRequest)HDFS__EVICT_WRITERS_REQUEST__INIT);
    assert_null(test_replica(1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRANSFER_TEST(reports_changes_at_once_and_again_after_errors),
        TRANSFER_TEST(lists_open_and_finalized_replicas),
        TRANSFER_TEST(obeys_only_the_latest_active),
        TRANSFER_TEST(reports_and_evicts_writers_on_request),
        TRANSFER_TEST(an_evicted_copy_leaves_nothing_behind),
        TRANSFER_TEST(copies_a_replica_down_a_chain),
        TRANSFER_TEST(recovers_to_the_shortest_of_the_best_replicas),
        TRANSFER_TEST(truncates_in_place_or_into_a_copy),
        TRANSFER_TEST(drops_a_block_that_no_one_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
