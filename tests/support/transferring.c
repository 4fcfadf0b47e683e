#include "tests/support/transferring.h"

#include <inttypes.h>
#include <stdio.h>

#include "rpc/message.h"

#define SETTLE_NS (200 * RPC_MS)

static struct {
    rpc_heap heap;
    talk talks[64];
    size_t talk_count;
    uint8_t bytes[2 << 20];
    char *pool_id;
} the;

static rpc_host *client_host(void)
{
    return &stepping_node("client1")->host;
}

static node *datanode_numbered(int number)
{
    return stepping_node(rpc_format(&the.heap, "dn%d", number));
}

void transferring_start(const char *settings)
{
    stepping_start(
        rpc_format(&the.heap,
                   "conf: {%s}\nnodes:\n"
                   "  nn: {role: namenode, count: 2, failover: manual}\n"
                   "  dn: {role: datanode, count: 3}\n  client: {role: client, user: hdfs}\n",
                   settings));
    stepping_wait(RPC_SECOND);
    node *first = datanode_numbered(1);
    first->cluster->stores_bytes = true;
    the.pool_id = rpc_copy_text(&the.heap, datanode_pool_id(first->state));
    node_crash(stepping_node("nn1"), RPC_DEATH_PROCESS);
    node_crash(stepping_node("nn2"), RPC_DEATH_PROCESS);
    rpc_random random = {1};
    for (size_t i = 0; i < sizeof the.bytes; i++)
        the.bytes[i] = (uint8_t)rpc_random_next(&random);
}

void talk_close(talk *self)
{
    channel_close(self->channel);
    self->channel = NULL;
}

int transferring_stop(void **state)
{
    while (the.talk_count)
        talk_close(&the.talks[--the.talk_count]);
    rpc_heap_sweep(&the.heap);
    return stepping_stop(state);
}

Hdfs__DatanodeInfo **datanode_infos(const char *nodes)
{
    Hdfs__DatanodeInfo **infos = rpc_alloc(&the.heap, strlen(nodes) * sizeof *infos);
    for (size_t i = 0; nodes[i]; i++) {
        const node *named = datanode_numbered(nodes[i] - '0');
        Hdfs__DatanodeID id = HDFS__DATANODE_ID__INIT;
        id.ip_addr = rpc_copy_text(&the.heap, rpc_ip_text(named->addresses[0].ip).text);
        id.host_name = id.datanode_uuid = (char *)named->host.name;
        id.xfer_port = named->addresses[DATANODE_TRANSFER_PORT].port;
        id.ipc_port = named->addresses[DATANODE_IPC_PORT].port;
        Hdfs__DatanodeInfo info = HDFS__DATANODE_INFO__INIT;
        info.id = &id;
        infos[i] = rpc_message_keep(&the.heap, &info);
    }
    return infos;
}

Hdfs__ExtendedBlock *test_block(uint64_t stamp, uint64_t size_bytes)
{
    Hdfs__ExtendedBlock block = HDFS__EXTENDED_BLOCK__INIT;
    block.pool_id = the.pool_id;
    block.block_id = BLOCK_ID;
    block.generation_stamp = stamp;
    block.has_num_bytes = true;
    block.num_bytes = size_bytes;
    return rpc_message_keep(&the.heap, &block);
}

const uint8_t *test_bytes(size_t offset)
{
    return the.bytes + offset;
}

replica *test_replica(int number)
{
    return replica_find(datanode_numbered(number)->durable, BLOCK_ID);
}

static void on_failed(void *context, const rpc_exception *error)
{
    ((talk *)context)->failure = rpc_short_class_name(error->class_name);
}

static void on_packet(void *context, const packet *received)
{
    talk *self = context;
    rpc_buffer_append(&self->data, &the.heap, received->data.bytes, received->data.size);
    rpc_buffer_append(&self->sums, &the.heap, received->sums.bytes, received->sums.size);
    self->got_last = received->is_last;
}

static void on_ack(void *context, const void *message)
{
    talk *self = context;
    const Hdfs__PipelineAck *ack = message;
    char *text = rpc_format(&the.heap, "%s%" PRId64, self->acks, ack->seqno);
    assert_int_equal(ack->n_flag, ack->n_reply);
    for (size_t i = 0; i < ack->n_reply; i++) {
        assert_int_equal(ack->flag[i], ack->reply[i]);
        text = rpc_format(&the.heap, "%s%c%d", text, i ? ',' : ':', ack->reply[i]);
    }
    snprintf(self->acks, sizeof self->acks, "%s ", text);
}

static void on_answer(void *context, const void *message)
{
    talk *self = context;
    self->answer = rpc_message_keep(&the.heap, message);
    if (self->answer->read_op_checksum_info)
        channel_expect_packets(self->channel, on_packet);
    else
        channel_expect_messages(self->channel, &hdfs__pipeline_ack__descriptor, on_ack);
}

talk *talk_open(int number, transfer_op op, const void *request)
{
    assert_true(the.talk_count < RPC_COUNT(the.talks));
    talk *self = &the.talks[the.talk_count++];
    const Hdfs__DatanodeID *id = datanode_infos(rpc_format(&the.heap, "%d", number))[0]->id;
    *self = (talk){.channel = channel_open(client_host(), id, op, request, on_failed, self)};
    channel_expect_messages(self->channel, &hdfs__block_op_response__descriptor, on_answer);
    stepping_wait(SETTLE_NS);
    return self;
}

static const chunk_checksum crc32c = {HDFS__CHECKSUM_TYPE__CHECKSUM_CRC32C, CHUNK_BYTES};

talk *talk_write(const char *nodes, Hdfs__OpWriteBlock__BlockConstructionStage stage,
                 uint64_t stamp, uint64_t new_stamp, uint64_t size_bytes)
{
    rpc_host *host = client_host();
    Hdfs__OpWriteBlock *request = transfer_write_request(
        host, transfer_header(host, test_block(stamp, size_bytes), NULL, "tester"),
        datanode_infos(nodes), strlen(nodes), crc32c);
    request->stage = stage;
    request->latest_generation_stamp = new_stamp;
    request->min_bytes_rcvd = size_bytes;
    request->max_bytes_rcvd = sizeof the.bytes;
    return talk_open(*nodes - '0', OP_WRITE_BLOCK, request);
}

Hdfs__OpReadBlock read_request(uint64_t stamp, uint64_t offset, uint64_t size)
{
    Hdfs__OpReadBlock request = HDFS__OP_READ_BLOCK__INIT;
    request.header = rpc_message_keep(
        &the.heap, transfer_header(client_host(), test_block(stamp, 0), NULL, "tester"));
    request.offset = offset;
    request.len = size;
    return request;
}

void talk_send(talk *self, int64_t seqno, size_t offset, size_t size, bool is_last)
{
    channel_send_packet(self->channel, crc32c,
                        &(packet){.offset = (int64_t)offset,
                                  .seqno = seqno,
                                  .is_last = is_last,
                                  .data = {test_bytes(offset), size}});
    stepping_wait(SETTLE_NS);
}

talk *write_test_block(const char *nodes, size_t size, bool finalizes)
{
    talk *self = talk_write(nodes, WRITE_STAGE(PIPELINE_SETUP_CREATE), 1, 0, 0);
    talk_send(self, 0, 0, size, false);
    if (finalizes)
        talk_send(self, 1, size, 0, true);
    return self;
}

void assert_replica_reads(int number, uint64_t stamp, size_t size)
{
    Hdfs__OpReadBlock request = read_request(stamp, 0, UINT64_MAX);
    talk *reader = talk_open(number, OP_READ_BLOCK, &request);
    assert_true(reader->got_last);
    assert_int_equal(reader->data.size, size);
    assert_memory_equal(reader->data.bytes, the.bytes, size);
    assert_true(
        checksums_match(crc32c, rpc_buffer_bytes(&reader->data), rpc_buffer_bytes(&reader->sums)));
    talk_close(reader);
}
