/* One connection to the data transfer port (Hadoop's DataXceiver). It serves reads itself, one
 * after another, and hands the connection on for a write or a copy. As in Hadoop, an unknown
 * version or op and most refusals only close it. */
#include <inttypes.h>

#include "nodes/hdfs/datanode/datanode.h"

typedef struct xceiver {
    datanode_job job;
    channel *client;
    replica_sender sender;
    bool has_client_finished; /* it has closed its half, so no read status will come */
} xceiver;

static channel_got_op on_op;

static void end(void *owner)
{
    xceiver *self = owner;
    channel_close(self->client);
    rpc_buffer_free(&self->sender.spare);
    datanode_job_free(&self->job);
}

static void on_failed(void *context, const rpc_exception *error)
{
    xceiver *self = context;
    rpc_log(datanode_host(self->job.datanode), RPC_LOG_INFO, "closes a data connection: %s",
            error->message);
    end(self);
}

static void set_timeout(xceiver *self, conf_key key)
{
    channel_set_timeout(self->client, node_conf(self->job.datanode->self, key));
}

static void on_read_status(void *context, const void *status)
{
    (void)status;
    xceiver *self = context;
    if (!node_conf(self->job.datanode->self, CONF_DFS_SOCKET_KEEPALIVE)) {
        end(self);
        return;
    }
    set_timeout(self, CONF_DFS_SOCKET_KEEPALIVE);
    channel_expect_op(self->client, on_op);
}

/* The reader may have gone altogether, so it no longer gets the long write timeout. */
static void on_half_closed(void *context)
{
    xceiver *self = context;
    self->has_client_finished = true;
    if (node_conf(self->job.datanode->self, CONF_DFS_SOCKET_TIMEOUT))
        set_timeout(self, CONF_DFS_SOCKET_TIMEOUT);
}

static void send_more(void *context)
{
    xceiver *self = context;
    if (!replica_sender_continue(&self->sender, self->client) ||
        (self->sender.is_done && self->has_client_finished)) {
        end(self);
    } else if (self->sender.is_done) {
        channel_watch_drain(self->client, NULL);
        channel_watch_half_close(self->client, NULL);
        set_timeout(self, CONF_DFS_SOCKET_TIMEOUT);
        channel_expect_messages(self->client, &hdfs__client_read_status__descriptor,
                                on_read_status);
    }
}

/* As in Hadoop, a negative length stands for the visible length. */
static uint64_t length_to_read(const replica *source, const Hdfs__OpReadBlock *request)
{
    return request->len > INT64_MAX ? (uint64_t)replica_visible_bytes(source) : request->len;
}

/* The exception that BlockSender would throw, or NULL. */
static const char *check_read(datanode *dn, const replica *source, const Hdfs__OpReadBlock *request)
{
    if (!source)
        return REPLICA_NOT_FOUND ": Replica not found";
    if (source->stamp < request->header->base_header->block->generation_stamp)
        return RPC_IO_EXCEPTION ": Replica gen stamp < block genstamp";
    if (replica_visible_bytes(source) < 0)
        return RPC_IO_EXCEPTION ": Replica is not readable";
    uint64_t length = length_to_read(source, request);
    if (request->offset <= source->size_bytes && length <= source->size_bytes - request->offset)
        return NULL;
    return rpc_arena_format(rpc_scratch(datanode_host(dn)),
                            RPC_IO_EXCEPTION ": Offset %" PRIu64 " and length %" PRIu64
                                             " don't match block ( blockLen %" PRIu64 " )",
                            request->offset, length, source->size_bytes);
}

static void read_block(xceiver *self, const Hdfs__OpReadBlock *request)
{
    datanode *dn = self->job.datanode;
    const Hdfs__ExtendedBlock *block = request->header->base_header->block;
    const replica *source = datanode_find(dn, block);
    const char *refusal = check_read(dn, source, request);
    Hdfs__BlockOpResponse response = HDFS__BLOCK_OP_RESPONSE__INIT;
    if (refusal) {
        response.status = HDFS__STATUS__ERROR;
        response.message =
            rpc_arena_format(rpc_scratch(datanode_host(dn)), "opReadBlock %s received exception %s",
                             datanode_block_name(dn, block), refusal);
        channel_send_message(self->client, &response);
        end(self);
        return;
    }
    self->sender = replica_sender_for(dn, source, request->offset, length_to_read(source, request));
    if (!request->send_checksums)
        self->sender.packets.checksum.type = HDFS__CHECKSUM_TYPE__CHECKSUM_NULL;
    Hdfs__Checksum checksum = checksum_to_message(self->sender.packets.checksum);
    Hdfs__ReadOpChecksumInfo info = HDFS__READ_OP_CHECKSUM_INFO__INIT;
    info.checksum = &checksum;
    info.chunk_offset = self->sender.packets.offset;
    response.read_op_checksum_info = &info;
    set_timeout(self, CONF_DFS_SOCKET_WRITE_TIMEOUT);
    channel_watch_drain(self->client, send_more);
    channel_watch_half_close(self->client, on_half_closed);
    channel_send_message(self->client, &response);
    send_more(self);
}

static channel *hand_on(xceiver *self)
{
    channel *client = self->client;
    self->client = NULL;
    return client;
}

static void on_op(void *context, transfer_op op, const void *request)
{
    xceiver *self = context;
    datanode *dn = self->job.datanode;
    channel_expect_nothing(self->client);
    channel_set_timeout(self->client, 0);
    switch (op) {
    case OP_READ_BLOCK:
        read_block(self, request);
        return;
    case OP_WRITE_BLOCK:
        receiver_start(dn, hand_on(self), request);
        break;
    case OP_TRANSFER_BLOCK:
        copier_start_for_client(dn, hand_on(self), request);
        break;
    case OP_BLOCK_CHECKSUM:
        block_checksum_send(dn, self->client, request);
        break;
    }
    end(self);
}

void xceiver_accept(void *context, rpc_stream *stream)
{
    xceiver *self = datanode_job_new(context, sizeof *self, end);
    self->client = channel_accept(datanode_host(context), stream, on_failed, self);
    set_timeout(self, CONF_DFS_SOCKET_TIMEOUT);
    channel_expect_op(self->client, on_op);
}
