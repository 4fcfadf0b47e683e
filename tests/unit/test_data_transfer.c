/* A DataNode's data transfer port. */
#include "rpc/transport.h"
#include "tests/support/testbed.h"
#include "tests/support/transferring.h"

#define CREATE WRITE_STAGE(PIPELINE_SETUP_CREATE)
#define APPEND WRITE_STAGE(PIPELINE_SETUP_APPEND)
#define STREAMING_RECOVERY WRITE_STAGE(PIPELINE_SETUP_STREAMING_RECOVERY)

static void computes_the_standard_check_values(void **state)
{
    rpc_bytes digits = {(const uint8_t *)"123456789123456789", 18};
    uint8_t sums[8];
    checksums_compute((chunk_checksum){HDFS__CHECKSUM_TYPE__CHECKSUM_CRC32C, 9}, digits, sums);
    assert_memory_equal(sums, "\xe3\x06\x92\x83\xe3\x06\x92\x83", 8);
    checksums_compute((chunk_checksum){HDFS__CHECKSUM_TYPE__CHECKSUM_CRC32, 9}, digits, sums);
    assert_memory_equal(sums, "\xcb\xf4\x39\x26\xcb\xf4\x39\x26", 8);
}

static void a_replica_behaves_as_an_array(void **state)
{
    enum {
        MOST = 4 << 20
    };
    rpc_heap heap = {0};
    rpc_random random = {7};
    replica_store store = {.disk = &heap, .loop = rpc_loop_create(&heap, 1)};
    uint8_t *model = rpc_alloc(&heap, MOST);
    rpc_buffer spare = {0};
    replica *held = replica_create(&store, 0, 1, REPLICA_STATE(RBW), (chunk_checksum){0});
    for (int round = 1; round < 100; round++) {
        size_t size = held->size_bytes, added = rpc_random_below(&random, MOST - (int64_t)size);
        bool is_zeroes = round % 3 == 0;
        memset(model + size, is_zeroes ? 0 : round, added);
        replica_append(&store, held, (rpc_bytes){is_zeroes ? NULL : model + size, added});
        size = rpc_random_below(&random, (int64_t)held->size_bytes);
        if (round % 2) {
            replica_truncate(&store, held, size);
        } else {
            replica *copy = replica_create(&store, round, 1, held->state, held->checksum);
            replica_copy(&store, copy, held, size);
            replica_delete(&store, held);
            held = copy;
        }
        assert_int_equal(store.used_bytes, size);
        size_t from = rpc_random_below(&random, (int64_t)size);
        assert_int_equal(
            memcmp(replica_read(held, from, size - from, &spare, &heap), model + from, size - from),
            0);
    }
    replica_delete(&store, held);
    assert_int_equal(rpc_map_count(&store.loop->shared), 0);
    rpc_heap_sweep(&heap);
}

static void replicas_share_their_bytes_until_one_changes(void **state)
{
    enum {
        SIZE = 2 << 20,
        CUT = SIZE - 1000
    };
    rpc_heap heap = {0};
    rpc_loop *loop = rpc_loop_create(&heap, 1);
    uint8_t *model = rpc_alloc(&heap, SIZE);
    for (size_t i = 0; i < SIZE; i++)
        model[i] = i % 251;
    replica_store stores[2];
    replica *held[2];
    for (size_t i = 0; i < 2; i++) {
        stores[i] = (replica_store){.disk = &heap, .loop = loop};
        held[i] = replica_create(&stores[i], 1, 1, REPLICA_STATE(RBW), (chunk_checksum){0});
        replica_append(&stores[i], held[i], (rpc_bytes){model, SIZE});
    }
    assert_ptr_equal(replica_read(held[0], CUT, 3, NULL, NULL),
                     replica_read(held[1], CUT, 3, NULL, NULL));

    replica_truncate(&stores[0], held[0], CUT);
    replica_append(&stores[0], held[0], (rpc_bytes){(const uint8_t *)"new", 3});
    assert_memory_equal(replica_read(held[0], CUT - 9, 9, NULL, NULL), model + CUT - 9, 9);
    assert_memory_equal(replica_read(held[0], CUT, 3, NULL, NULL), "new", 3);
    replica_delete(&stores[0], held[0]);
    assert_memory_equal(replica_read(held[1], 0, SIZE, &(rpc_buffer){0}, &heap), model, SIZE);
    rpc_loop_destroy(loop);
    rpc_heap_sweep(&heap);
}

static void shows_flushed_bytes_and_takes_their_chunk_again(void **state)
{
    transferring_start("");
    talk *writer = write_test_block("123", 700, false);
    assert_replica_reads(3, 1, 700);
    talk_send(writer, HEARTBEAT_SEQNO, 0, 0, false);
    talk_send(writer, 1, 512, 1500000, false);
    talk_send(writer, 2, 1500512, 0, true);
    assert_string_equal(writer->acks, "0:0,0,0 -1:0,0,0 1:0,0,0 2:0,0,0 ");
    for (int i = 1; i <= 3; i++) {
        assert_int_equal(test_replica(i)->state, REPLICA_STATE(FINALIZED));
        assert_replica_reads(i, 1, 1500512);
    }
}

/* hdfs-native closes its half of the connection before the last ack has come. */
static void finishes_a_block_whose_writer_closes_after_the_last_packet(void **state)
{
    transferring_start("");
    talk *writer = write_test_block("123", 700, false);
    channel_send_packet(writer->channel, test_replica(1)->checksum,
                        &(packet){.offset = 700, .seqno = 1, .is_last = true});
    talk_close(writer);
    assert_replica_reads(1, 1, 700);
    for (int i = 1; i <= 3; i++)
        assert_int_equal(test_replica(i)->state, REPLICA_STATE(FINALIZED));
}

static void appends_from_inside_a_chunk(void **state)
{
    transferring_start("");
    write_test_block("12", 700, true);
    assert_null(talk_write("12", APPEND, 1, 2, 699)->answer);
    assert_null(talk_write("12", APPEND, 2, 3, 700)->answer);
    assert_null(talk_write("12", CREATE, 1, 0, 0)->answer);
    assert_null(talk_write("12", STREAMING_RECOVERY, 1, 2, 700)->answer);
    talk_close(talk_write("12", APPEND, 1, 2, 700));
    talk *writer = talk_write("12", WRITE_STAGE(PIPELINE_SETUP_APPEND_RECOVERY), 1, 3, 700);
    talk_send(writer, 0, 700, 324, false);
    talk_send(writer, 1, 1024, 10, false);
    talk *closer = talk_write("12", WRITE_STAGE(PIPELINE_CLOSE_RECOVERY), 3, 4, 1034);
    assert_int_equal(closer->answer->status, HDFS__STATUS__SUCCESS);
    assert_string_equal(writer->failure, "EOFException");
    assert_int_equal(test_replica(2)->state, REPLICA_STATE(FINALIZED));
    assert_replica_reads(2, 4, 1034);
}

static void names_the_first_bad_link(void **state)
{
    transferring_start("");
    node_crash(stepping_node("dn3"), RPC_DEATH_POWER);
    talk *writer = talk_write("123", CREATE, 1, 0, 0);
    stepping_wait(66 * RPC_SECOND);
    assert_int_equal(writer->answer->status, HDFS__STATUS__ERROR);
    assert_string_equal(
        writer->answer->first_bad_link,
        transfer_link_name(&stepping_node("client1")->host, datanode_infos("3")[0]->id));
}

static void reports_a_silent_node_and_recovers_with_a_new_one(void **state)
{
    transferring_start("");
    talk *writer = write_test_block("12", 1024, false);
    rpc_host_freeze(&stepping_node("dn2")->host);
    talk_send(writer, 1, 1024, 512, false);
    assert_replica_reads(1, 1, 1024);
    stepping_wait(64 * RPC_SECOND);
    assert_string_equal(writer->acks, "0:0,0 ");
    stepping_wait(RPC_SECOND);
    assert_string_equal(writer->acks, "0:0,0 -2:0,1 ");

    Hdfs__OpTransferBlock copy = HDFS__OP_TRANSFER_BLOCK__INIT;
    copy.header = read_request(1, 0, 0).header;
    copy.targets = datanode_infos("3");
    copy.n_targets = 1;
    assert_int_equal(talk_open(1, OP_TRANSFER_BLOCK, &copy)->answer->status, HDFS__STATUS__SUCCESS);
    writer = talk_write("13", STREAMING_RECOVERY, 1, 2, 1024);
    assert_int_equal(test_replica(1)->size_bytes, 1024);
    talk_send(writer, 1, 1024, 100, false);
    assert_replica_reads(3, 2, 1124);
}

static void keeps_nothing_of_a_bad_packet(void **state)
{
    transferring_start("");
    talk *writer = write_test_block("12", 512, false);
    channel_send_packet(writer->channel,
                        (chunk_checksum){HDFS__CHECKSUM_TYPE__CHECKSUM_CRC32, CHUNK_BYTES},
                        &(packet){.offset = 512, .seqno = 1, .data = {test_bytes(512), 512}});
    talk_send(writer, 2, 1024, 512, false);
    assert_string_equal(writer->acks, "0:0,0 1:2 ");
    writer = talk_write("1", STREAMING_RECOVERY, 1, 2, 512);
    talk_send(writer, 1, 513, 1, false);
    assert_string_equal(writer->failure, "EOFException");
    assert_int_equal(test_replica(1)->size_bytes + test_replica(2)->size_bytes, 1024);
}

static void stops_at_its_capacity(void **state)
{
    transferring_start("rpcsim.datanode.capacity: 1k");
    talk *writer = write_test_block("1", 1024, false);
    talk_send(writer, 1, 1024, 1, false);
    assert_string_equal(writer->acks, "0:0 ");
    assert_string_equal(writer->failure, "EOFException");
}

static void reads_whole_chunks_and_keeps_the_connection(void **state)
{
    transferring_start("");
    write_test_block("1", 2000, true);
    Hdfs__OpReadBlock request = read_request(1, 600, 500);
    request.has_send_checksums = true;
    request.send_checksums = false;
    talk *reader = talk_open(1, OP_READ_BLOCK, &request);
    assert_int_equal(reader->answer->read_op_checksum_info->chunk_offset, 512);
    assert_int_equal(reader->data.size, 1024);
    assert_memory_equal(reader->data.bytes, test_bytes(512), 1024);
    assert_int_equal(reader->sums.size, 0);
    channel_send_message(reader->channel, &(Hdfs__ClientReadStatus)HDFS__CLIENT_READ_STATUS__INIT);
    stepping_wait(3900 * RPC_MS);
    assert_null(reader->failure);
    stepping_wait(200 * RPC_MS);
    assert_string_equal(reader->failure, "EOFException");

    Hdfs__OpReadBlock refused[] = {read_request(2, 0, 1), read_request(1, 1, 2000),
                                   read_request(1, UINT64_MAX, 2)};
    for (size_t i = 0; i < RPC_COUNT(refused); i++)
        assert_int_equal(talk_open(1, OP_READ_BLOCK, &refused[i])->answer->status,
                         HDFS__STATUS__ERROR);
    assert_int_equal(talk_open(2, OP_READ_BLOCK, &request)->answer->status, HDFS__STATUS__ERROR);
}

/* Simulated clients cannot close only their half, so the DataNode's stream is told of it. */
static talk *ask_and_half_close(transfer_op op, const void *request)
{
    rpc_host *host = &stepping_node("dn1")->host;
    rpc_host_freeze(host);
    talk *asker = talk_open(1, op, request);
    rpc_stream *stream;
    TAILQ_FOREACH(stream, &host->streams, link)
        if (stream->owes_accept)
            rpc_stream_on_end(stream, RPC_END_EOF);
    rpc_host_thaw(host);
    stepping_wait(RPC_SECOND);
    return asker;
}

static void answers_a_client_that_has_closed_its_half(void **state)
{
    transferring_start("");
    write_test_block("1", 1500000, true);
    Hdfs__OpReadBlock request = read_request(1, 0, 1500000);
    const talk *reader = ask_and_half_close(OP_READ_BLOCK, &request);
    assert_int_equal(reader->data.size, 1500000);
    assert_true(reader->got_last);
    assert_string_equal(reader->failure, "EOFException");

    Hdfs__OpTransferBlock copy = HDFS__OP_TRANSFER_BLOCK__INIT;
    copy.header = request.header;
    copy.targets = datanode_infos("2");
    copy.n_targets = 1;
    assert_non_null(ask_and_half_close(OP_TRANSFER_BLOCK, &copy)->answer);
    assert_replica_reads(2, 1, 1500000);
}

static void lets_go_of_a_reader_that_has_left(void **state)
{
    transferring_start("");
    write_test_block("1", 1500000, true);
    node *server = stepping_node("dn1");
    rpc_host_freeze(&server->host);
    Hdfs__OpReadBlock request = read_request(1, 0, 1500000);
    talk_close(talk_open(1, OP_READ_BLOCK, &request));
    rpc_host_thaw(&server->host);
    stepping_wait(61 * RPC_SECOND);
    assert_true(LIST_EMPTY(&((const datanode *)server->state)->jobs));
}

static void checksums_a_block_or_its_start(void **state)
{
    transferring_start("");
    talk *writer = talk_write("1", CREATE, 1, 0, 0);
    channel_send_packet(writer->channel, test_replica(1)->checksum,
                        &(packet){.data = {(const uint8_t *)"123456789 and more", 18}});
    talk_send(writer, 1, 18, 0, true);
    Hdfs__OpBlockChecksum request = HDFS__OP_BLOCK_CHECKSUM__INIT;
    request.header = read_request(1, 0, 0).header->base_header;
    request.header->block->num_bytes = 9;
    const Hdfs__OpBlockChecksumResponse *answer =
        talk_open(1, OP_BLOCK_CHECKSUM, &request)->answer->checksum_response;
    assert_int_equal(answer->crc_per_block, 1);
    assert_memory_equal(answer->block_checksum.data,
                        "\x78\x9a\x2f\xc1\xc8\xfb\x72\x28\x96\xf8\x20\xc3\xcf\x19\x50\x22", 16);

    Hdfs__BlockChecksumOptions options = HDFS__BLOCK_CHECKSUM_OPTIONS__INIT;
    options.has_block_checksum_type = true;
    options.block_checksum_type = HDFS__BLOCK_CHECKSUM_TYPE__COMPOSITE_CRC;
    request.block_checksum_options = &options;
    answer = talk_open(1, OP_BLOCK_CHECKSUM, &request)->answer->checksum_response;
    assert_memory_equal(answer->block_checksum.data, "\xe3\x06\x92\x83", 4);
}

static void closes_only_the_connection_that_sent_nonsense(void **state)
{
    transferring_start("");
    talk *writer = write_test_block("1", 512, false);
    /* After a read and its status, anything can be sent where an op should be. */
    const char *nonsense[] = {"00 1b", "00 1c 53", "00 1c 51 ff ff ff 7f", "00 1c 51 02 ff ff",
                              "00 1c 50 00"};
    rpc_heap heap = {0};
    for (size_t i = 0; i < RPC_COUNT(nonsense); i++) {
        Hdfs__OpReadBlock request = read_request(1, 0, 1);
        talk *reader = talk_open(1, OP_READ_BLOCK, &request);
        channel_forward(reader->channel, &(packet){.whole = spell_bytes(&heap, "02 08 06")});
        stepping_wait(RPC_SECOND);
        assert_null(reader->failure);
        channel_forward(reader->channel, &(packet){.whole = spell_bytes(&heap, nonsense[i])});
        stepping_wait(RPC_SECOND);
        assert_string_equal(reader->failure, "EOFException");
    }
    talk_send(writer, 1, 512, 512, false);
    assert_string_equal(writer->acks, "0:0 1:0 ");
    channel_forward(writer->channel, &(packet){.whole = spell_bytes(&heap, "7f ff ff ff 00 19")});
    stepping_wait(RPC_SECOND);
    assert_string_equal(writer->failure, "EOFException");
    rpc_heap_sweep(&heap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(computes_the_standard_check_values),
        cmocka_unit_test(a_replica_behaves_as_an_array),
        cmocka_unit_test(replicas_share_their_bytes_until_one_changes),
        TRANSFER_TEST(shows_flushed_bytes_and_takes_their_chunk_again),
        TRANSFER_TEST(finishes_a_block_whose_writer_closes_after_the_last_packet),
        TRANSFER_TEST(appends_from_inside_a_chunk),
        TRANSFER_TEST(names_the_first_bad_link),
        TRANSFER_TEST(reports_a_silent_node_and_recovers_with_a_new_one),
        TRANSFER_TEST(keeps_nothing_of_a_bad_packet),
        TRANSFER_TEST(stops_at_its_capacity),
        TRANSFER_TEST(reads_whole_chunks_and_keeps_the_connection),
        TRANSFER_TEST(answers_a_client_that_has_closed_its_half),
        TRANSFER_TEST(lets_go_of_a_reader_that_has_left),
        TRANSFER_TEST(checksums_a_block_or_its_start),
        TRANSFER_TEST(closes_only_the_connection_that_sent_nonsense),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
