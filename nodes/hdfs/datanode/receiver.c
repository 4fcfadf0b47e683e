/* One node's part in a write pipeline (Hadoop's BlockReceiver). It stores each packet, passes it
 * to its mirror, the next node, and acks it when the mirror has.
 *
 * A failed mirror is reported upstream: as the first bad link while the pipeline is set up, and
 * later in an ack. A failure of its own closes both connections, so the node before reports it.
 * Only the side that owes bytes is timed, so the node next to a silent one speaks first. */
#include "nodes/hdfs/datanode/datanode.h"

enum {
    /* Reading stops while this much waits for the mirror. */
    WINDOW_PACKETS = 128,
    WINDOW_BYTES = 8 << 20,
};

typedef struct unacked {
    int64_t seqno;
    uint64_t end;
    uint32_t wire_bytes;
    bool is_last, is_corrupt;
} unacked;

typedef struct receiver {
    datanode_job job;
    replica *replica;
    channel *upstream, *mirror;
    char *mirror_name;
    size_t downstream_count;
    chunk_checksum checksum;
    Hdfs__OpWriteBlock__BlockConstructionStage stage;
    bool is_copy, has_client;
    enum {
        SETTING_UP,
        STREAMING,
        FINISHING, /* the last packet that will be taken has come */
        BROKEN,    /* a failure has been reported; the client will hang up */
    } phase;
    int64_t last_packet_ns;
    size_t first, count, window_bytes;
    unacked window[WINDOW_PACKETS];
} receiver;

static channel_got_packet on_packet;

static rpc_host *host_of(const receiver *self)
{
    return datanode_host(self->job.datanode);
}

static int64_t timeout_ns(const receiver *self, size_t node_count)
{
    return transfer_timeout_ns(self->job.datanode->self, node_count);
}

static void end(void *owner)
{
    receiver *self = owner;
    /* Whoever stops a writer takes the replica from it first. */
    if (self->replica->writer == &self->job) {
        self->replica->writer = NULL;
        if (self->replica->state == REPLICA_STATE(TEMPORARY))
            replica_delete(datanode_own_store(self->job.datanode), self->replica);
    }
    channel_close(self->upstream);
    channel_close(self->mirror);
    rpc_free(self->mirror_name);
    datanode_job_free(&self->job);
}

static void give_up(receiver *self, const char *why)
{
    rpc_log(host_of(self), RPC_LOG_WARN, "stops receiving a block: %s", why);
    end(self);
}

static void respond(receiver *self, Hdfs__Status status, const char *first_bad_link)
{
    Hdfs__BlockOpResponse response = HDFS__BLOCK_OP_RESPONSE__INIT;
    response.status = status;
    response.first_bad_link = (char *)first_bad_link;
    channel_send_message(self->upstream, &response);
}

static void finalize(receiver *self)
{
    self->replica->state = REPLICA_STATE(FINALIZED);
    datanode_announce(self->job.datanode, self->replica, BLOCK_STATUS(RECEIVED));
}

static void send_ack(receiver *self, int64_t seqno, Hdfs__Status own, const Hdfs__Status *others,
                     size_t other_count)
{
    rpc_arena *scratch = rpc_scratch(host_of(self));
    Hdfs__PipelineAck ack = HDFS__PIPELINE_ACK__INIT;
    ack.seqno = seqno;
    ack.has_downstream_ack_time_nanos = true;
    ack.n_reply = ack.n_flag = 1 + other_count;
    ack.reply = rpc_arena_alloc(scratch, ack.n_reply * sizeof *ack.reply);
    ack.flag = rpc_arena_alloc(scratch, ack.n_flag * sizeof *ack.flag);
    for (size_t i = 0; i < ack.n_reply; i++)
        ack.flag[i] = ack.reply[i] = i ? others[i - 1] : own;
    channel_send_message(self->upstream, &ack);
}

static void drop_mirror(receiver *self)
{
    channel_close(self->mirror);
    self->mirror = NULL;
}

/* Packets are still read, and dropped: closing with bytes unread could destroy the report. */
static void break_off(receiver *self)
{
    drop_mirror(self);
    self->phase = BROKEN;
    channel_expect_packets(self->upstream, on_packet);
    channel_set_timeout(self->upstream, timeout_ns(self, 0));
}

static void await_next(receiver *self)
{
    if (self->count && self->window[self->first].is_corrupt) {
        send_ack(self, self->window[self->first].seqno, HDFS__STATUS__ERROR_CHECKSUM, NULL, 0);
        break_off(self);
    } else if (self->phase == STREAMING && self->count < WINDOW_PACKETS &&
               self->window_bytes < WINDOW_BYTES) {
        channel_expect_packets(self->upstream, on_packet);
    } else {
        channel_pause(self->upstream);
    }
}

static void time_whoever_owes(receiver *self)
{
    channel_set_timeout(self->upstream, self->count ? 0 : timeout_ns(self, 0));
    if (self->mirror)
        channel_set_timeout(self->mirror,
                            self->count ? timeout_ns(self, self->downstream_count) : 0);
}

static void acknowledge(receiver *self, unacked done, const Hdfs__Status *others,
                        size_t other_count)
{
    self->replica->acked_bytes = RPC_MAX(self->replica->acked_bytes, done.end);
    if (done.is_last)
        finalize(self);
    send_ack(self, done.seqno, HDFS__STATUS__SUCCESS, others, other_count);
    if (done.is_last)
        end(self);
    else
        await_next(self);
}

static void finish_copy(receiver *self)
{
    self->replica->acked_bytes = self->replica->size_bytes;
    if (self->has_client) {
        self->replica->state = self->stage == WRITE_STAGE(TRANSFER_RBW) ? REPLICA_STATE(RBW)
                                                                        : REPLICA_STATE(FINALIZED);
        respond(self, HDFS__STATUS__SUCCESS, NULL);
    } else {
        finalize(self);
    }
    end(self);
}

/* A packet may repeat bytes that are here already, as it does after a flush inside a chunk. */
static bool store(receiver *self, const packet *received)
{
    datanode *dn = self->job.datanode;
    uint64_t known_bytes = self->replica->size_bytes - (uint64_t)received->offset;
    if (known_bytes >= received->data.size)
        return true;
    rpc_bytes news = rpc_bytes_after(received->data, known_bytes);
    if (news.size > datanode_free_bytes(dn))
        return false;
    if (!dn->self->cluster->stores_bytes)
        news.bytes = NULL;
    replica_append(datanode_own_store(dn), self->replica, news);
    return true;
}

static void await_ack(receiver *self, unacked sent)
{
    self->window[(self->first + self->count++) % WINDOW_PACKETS] = sent;
    self->window_bytes += sent.wire_bytes;
    if (sent.is_last || sent.is_corrupt)
        self->phase = FINISHING;
    if (self->count == 1)
        time_whoever_owes(self);
    await_next(self);
}

static void on_packet(void *context, const packet *received)
{
    receiver *self = context;
    if (self->phase == BROKEN)
        return;
    if ((uint64_t)received->offset > self->replica->size_bytes) {
        give_up(self, "a packet is out of sequence");
        return;
    }
    self->last_packet_ns = rpc_now_ns(host_of(self));
    unacked taken = {
        .seqno = received->seqno,
        .end = (uint64_t)received->offset + received->data.size,
        .wire_bytes = (uint32_t)received->whole.size,
        .is_last = received->is_last,
        .is_corrupt =
            received->sums.size && !checksums_match(self->checksum, received->data, received->sums),
    };
    if (taken.is_corrupt ? self->is_copy : !store(self, received)) {
        give_up(self, taken.is_corrupt ? "a checksum is wrong" : "out of space");
        return;
    }
    if (self->mirror && !taken.is_corrupt)
        channel_forward(self->mirror, received);
    if (self->is_copy) {
        if (taken.is_last)
            finish_copy(self);
    } else if (self->mirror || taken.is_corrupt) {
        await_ack(self, taken);
    } else {
        acknowledge(self, taken, NULL, 0);
    }
}

static void begin_streaming(void *context)
{
    receiver *self = context;
    self->phase = STREAMING;
    self->last_packet_ns = rpc_now_ns(host_of(self));
    if (self->mirror)
        channel_watch_drain(self->mirror, NULL);
    time_whoever_owes(self);
    await_next(self);
}

static void on_mirror_failed(void *context, const rpc_exception *error)
{
    receiver *self = context;
    int64_t quiet_ns = rpc_now_ns(host_of(self)) - self->last_packet_ns;
    rpc_log(host_of(self), RPC_LOG_WARN, "lost its mirror %s: %s", self->mirror_name,
            error->message);
    if (self->is_copy) {
        drop_mirror(self);
        begin_streaming(self);
    } else if (self->phase == SETTING_UP) {
        respond(self, HDFS__STATUS__ERROR, self->mirror_name);
        end(self);
    } else if (!self->count && timeout_ns(self, 0) && quiet_ns > timeout_ns(self, 0) / 10 * 9) {
        give_up(self, "the mirror tired of a silence that began upstream");
    } else {
        send_ack(self, UNKNOWN_SEQNO, HDFS__STATUS__SUCCESS, &(Hdfs__Status){HDFS__STATUS__ERROR},
                 1);
        break_off(self);
    }
}

static void on_ack(void *context, const void *message)
{
    receiver *self = context;
    const Hdfs__PipelineAck *ack = message;
    if (ack_failed_index(ack) < ack->n_reply) {
        send_ack(self, ack->seqno, HDFS__STATUS__SUCCESS, ack->reply, ack->n_reply);
        break_off(self);
        return;
    }
    unacked done = self->window[self->first];
    if (!self->count || ack->seqno != done.seqno) {
        on_mirror_failed(self,
                         &(rpc_exception){RPC_IO_EXCEPTION, "an ack is out of sequence", false});
        return;
    }
    self->first = (self->first + 1) % WINDOW_PACKETS;
    self->window_bytes -= done.wire_bytes;
    if (!--self->count)
        time_whoever_owes(self);
    acknowledge(self, done, ack->reply, ack->n_reply);
}

static void finish_setup(receiver *self, Hdfs__Status status, const char *first_bad_link)
{
    if (!self->is_copy)
        respond(self, status, first_bad_link ? first_bad_link : "");
    if (status != HDFS__STATUS__SUCCESS || self->replica->state == REPLICA_STATE(FINALIZED))
        end(self);
    else
        begin_streaming(self);
}

static void on_mirror_answered(void *context, const void *message)
{
    receiver *self = context;
    const Hdfs__BlockOpResponse *response = message;
    channel_expect_messages(self->mirror, &hdfs__pipeline_ack__descriptor, on_ack);
    finish_setup(self, response->status, response->first_bad_link);
}

static void on_upstream_failed(void *context, const rpc_exception *error)
{
    receiver *self = context;
    if (self->phase == BROKEN)
        end(self);
    else
        give_up(self, error->message);
}

static void open_mirror(receiver *self, const Hdfs__OpWriteBlock *request)
{
    rpc_host *host = host_of(self);
    const Hdfs__DatanodeID *next = request->targets[0]->id;
    Hdfs__OpWriteBlock passed = *request;
    passed.targets++;
    passed.n_target_storage_types = --passed.n_targets;
    passed.target_storage_types = transfer_disks(host, passed.n_targets);
    passed.base.n_unknown_fields = 0; /* some are lists by target too */
    self->downstream_count = request->n_targets;
    self->mirror_name = rpc_copy_text(&host->heap, transfer_link_name(host, next));
    self->mirror = channel_open(host, next, OP_WRITE_BLOCK, &passed, on_mirror_failed, self);
    channel_set_timeout(self->mirror, timeout_ns(self, self->downstream_count));
    if (self->is_copy)
        channel_watch_drain(self->mirror, begin_streaming);
    else
        channel_expect_messages(self->mirror, &hdfs__block_op_response__descriptor,
                                on_mirror_answered);
}

void receiver_start(datanode *dn, channel *upstream, const Hdfs__OpWriteBlock *request)
{
    const char *refusal;
    replica *written = replica_for_write(dn, request, &refusal);
    if (!written) {
        rpc_log(datanode_host(dn), RPC_LOG_WARN, "refuses to write %s: %s",
                datanode_block_name(dn, request->header->base_header->block), refusal);
        channel_close(upstream);
        return;
    }
    receiver *self = datanode_job_new(dn, sizeof *self, end);
    self->replica = written;
    written->writer = &self->job;
    self->upstream = upstream;
    channel_take_over(upstream, on_upstream_failed, self);
    checksum_from_message(request->requested_checksum, &self->checksum);
    self->stage = request->stage;
    self->is_copy = write_is_copy(request);
    self->has_client = *request->header->client_name;
    if (!self->is_copy && self->stage == WRITE_STAGE(PIPELINE_CLOSE_RECOVERY))
        finalize(self);
    else if (!self->is_copy && self->stage != WRITE_STAGE(PIPELINE_SETUP_STREAMING_RECOVERY))
        datanode_announce(dn, written, BLOCK_STATUS(RECEIVING));
    if (request->n_targets)
        open_mirror(self, request);
    else
        finish_setup(self, HDFS__STATUS__SUCCESS, NULL);
}
