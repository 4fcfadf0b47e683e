#include "nodes/hdfs/transfer/channel.h"

#include "nodes/hdfs/transfer/requests.h"
#include "rpc/message.h"

enum {
    VERSION = 28,
    OP_PREFIX_BYTES = 3,
    PACKET_PREFIX_BYTES = 6,
    MAX_MESSAGE_BYTES = 1 << 20,
    MAX_VARINT_BYTES = 5,
};

typedef enum expectation {
    EXPECT_NOTHING,
    EXPECT_OP,
    EXPECT_MESSAGES,
    EXPECT_PACKETS,
} expectation;

struct channel {
    rpc_host *host;
    rpc_stream *stream; /* NULL if there was no address to connect to */
    void *context;
    channel_failed *failed;
    rpc_callback *drained, *half_closed;
    expectation expects;
    const ProtobufCMessageDescriptor *type;
    union {
        channel_got_op *op;
        channel_got_message *message;
        channel_got_packet *packet;
    } got;
    bool reading, paused, closed, has_failed;
    rpc_buffer partial;  /* the start of a frame that arrived without its end */
    rpc_buffer outgoing; /* the frame being written */
    rpc_timer timer;
    int64_t timeout_ns, last_progress_ns;
};

/* What the first bytes of a frame tell. */
typedef struct frame {
    size_t size;         /* of it all if `body` is set; otherwise how much would tell more */
    size_t body;         /* where the message or header starts */
    const char *problem; /* or NULL */
} frame;

static void fail(channel *self, const char *class_name, const char *message)
{
    if (self->has_failed)
        return;
    self->has_failed = true;
    rpc_timer_stop(self->host, &self->timer);
    self->failed(self->context, &(rpc_exception){class_name, message, false});
}

static const ProtobufCMessageDescriptor *request_type(uint8_t op)
{
    switch (op) {
    case OP_WRITE_BLOCK:
        return &hdfs__op_write_block__descriptor;
    case OP_READ_BLOCK:
        return &hdfs__op_read_block__descriptor;
    case OP_BLOCK_CHECKSUM:
        return &hdfs__op_block_checksum__descriptor;
    case OP_TRANSFER_BLOCK:
        return &hdfs__op_transfer_block__descriptor;
    default:
        return NULL;
    }
}

static size_t big_endian(const uint8_t *bytes, size_t size)
{
    size_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[i];
    return value;
}

static frame measure_message(rpc_bytes bytes, size_t start)
{
    uint64_t size = 0;
    for (size_t i = 0; i < MAX_VARINT_BYTES && size <= MAX_MESSAGE_BYTES; i++) {
        size_t next = start + i + 1;
        if (bytes.size < next)
            return (frame){.size = next};
        size |= (uint64_t)(bytes.bytes[next - 1] & 0x7f) << 7 * i;
        if (bytes.bytes[next - 1] < 0x80 && size <= MAX_MESSAGE_BYTES)
            return (frame){.size = next + size, .body = next};
    }
    return (frame){.problem = "a message is longer than 1 MiB"};
}

static frame measure_op(rpc_bytes bytes)
{
    if (bytes.size >= 2 && big_endian(bytes.bytes, 2) != VERSION)
        return (frame){.problem = "Version Mismatch (Expected: 28)"};
    if (bytes.size < OP_PREFIX_BYTES)
        return (frame){.size = bytes.size + 1};
    if (!request_type(bytes.bytes[2]))
        return (frame){.problem = "Unknown op in data stream"};
    return measure_message(bytes, OP_PREFIX_BYTES);
}

static frame measure_packet(rpc_bytes bytes)
{
    if (bytes.size < PACKET_PREFIX_BYTES)
        return (frame){.size = PACKET_PREFIX_BYTES};
    size_t payload = big_endian(bytes.bytes, 4);
    if (payload < 4 || payload - 4 > MAX_PACKET_BYTES)
        return (frame){.problem = "Incorrect value for packet payload size"};
    return (frame){.size = PACKET_PREFIX_BYTES + big_endian(bytes.bytes + 4, 2) + payload - 4,
                   .body = PACKET_PREFIX_BYTES};
}

static frame measure(const channel *self, rpc_bytes bytes)
{
    if (self->expects == EXPECT_PACKETS)
        return measure_packet(bytes);
    return self->expects == EXPECT_OP ? measure_op(bytes) : measure_message(bytes, 0);
}

static void deliver_packet(channel *self, rpc_bytes whole)
{
    rpc_bytes encoded = {whole.bytes + PACKET_PREFIX_BYTES, big_endian(whole.bytes + 4, 2)};
    rpc_bytes payload = rpc_bytes_after(whole, PACKET_PREFIX_BYTES + encoded.size);
    const Hdfs__PacketHeader *header =
        rpc_message_decode(rpc_scratch(self->host), &hdfs__packet_header__descriptor, encoded);
    if (!header || header->offset_in_block < 0 || header->data_len < 0 ||
        (size_t)header->data_len > payload.size) {
        fail(self, RPC_IO_EXCEPTION, "Invalid packet header");
        return;
    }
    size_t sums_size = payload.size - (size_t)header->data_len;
    self->got.packet(self->context, &(packet){.offset = header->offset_in_block,
                                              .seqno = header->seqno,
                                              .is_last = header->last_packet_in_block,
                                              .sums = {payload.bytes, sums_size},
                                              .data = rpc_bytes_after(payload, sums_size),
                                              .whole = whole});
}

static void deliver(channel *self, rpc_bytes whole, size_t body)
{
    if (self->expects == EXPECT_PACKETS) {
        deliver_packet(self, whole);
        return;
    }
    bool is_op = self->expects == EXPECT_OP;
    const void *message = rpc_message_decode(rpc_scratch(self->host),
                                             is_op ? request_type(whole.bytes[2]) : self->type,
                                             rpc_bytes_after(whole, body));
    if (!message)
        fail(self, RPC_BAD_MESSAGE_EXCEPTION, "a message cannot be decoded");
    else if (is_op)
        self->got.op(self->context, whole.bytes[2], message);
    else
        self->got.message(self->context, message);
}

/* Returns how many bytes it took. Only a frame that arrives in pieces is copied. */
static size_t take(channel *self, rpc_bytes bytes)
{
    rpc_buffer *partial = &self->partial;
    frame next = measure(self, partial->size ? rpc_buffer_bytes(partial) : bytes);
    if (!partial->size && next.body && next.size <= bytes.size) {
        deliver(self, (rpc_bytes){bytes.bytes, next.size}, next.body);
        return next.size;
    }
    size_t taken = 0;
    if (!next.problem) {
        taken = RPC_MIN(bytes.size, next.size - partial->size);
        rpc_buffer_append(partial, &self->host->heap, bytes.bytes, taken);
        next = measure(self, rpc_buffer_bytes(partial));
    }
    if (next.problem) {
        fail(self, RPC_IO_EXCEPTION, next.problem);
    } else if (next.body && next.size == partial->size) {
        partial->size = 0;
        deliver(self, (rpc_bytes){partial->bytes, next.size}, next.body);
    }
    return taken;
}

static void release(channel *self)
{
    rpc_buffer_free(&self->partial);
    rpc_buffer_free(&self->outgoing);
    rpc_free(self);
}

static size_t on_data(void *context, rpc_bytes bytes)
{
    channel *self = context;
    size_t used = 0;
    self->last_progress_ns = rpc_now_ns(self->host);
    self->reading = true;
    while (used < bytes.size && self->expects && !self->closed && !self->has_failed)
        used += take(self, rpc_bytes_after(bytes, used));
    self->reading = false;
    if (self->closed) {
        release(self);
    } else if (used < bytes.size) {
        self->paused = true;
        rpc_stream_pause(self->stream);
    }
    return used;
}

static void on_ended(void *context, rpc_stream_end why)
{
    static const rpc_exception errors[] = {
        [RPC_END_EOF] = {RPC_EOF_EXCEPTION, "Unexpected EOF", false},
        [RPC_END_RESET] = {RPC_SOCKET_EXCEPTION, "Connection reset", false},
        [RPC_END_REFUSED] = {RPC_CONNECT_EXCEPTION, "Connection refused", false},
        [RPC_END_TIMED_OUT] = {RPC_SOCKET_EXCEPTION, "Connection timed out", false},
        [RPC_END_UNREACHABLE] = {RPC_NO_ROUTE_EXCEPTION, "No route to host", false},
    };
    channel *self = context;
    if (why == RPC_END_EOF && self->half_closed && !self->has_failed)
        self->half_closed(self->context);
    else
        fail(self, errors[why].class_name, errors[why].message);
}

static void flush(void *context)
{
    channel *self = context;
    rpc_stream_write(self->stream, rpc_buffer_bytes(&self->outgoing));
    self->outgoing.size = 0;
}

static const rpc_stream_handler handler = {flush, on_data, on_ended};

static void append_message(channel *self, const void *message)
{
    rpc_heap *heap = &self->host->heap;
    size_t size = protobuf_c_message_get_packed_size(message);
    for (; size >= 0x80; size >>= 7)
        *rpc_buffer_extend(&self->outgoing, heap, 1) = (uint8_t)(size | 0x80);
    *rpc_buffer_extend(&self->outgoing, heap, 1) = (uint8_t)size;
    rpc_message_append(&self->outgoing, heap, message);
}

static channel *create(rpc_host *host, channel_failed *failed, void *context)
{
    channel *self = RPC_NEW(&host->heap, channel);
    *self = (channel){.host = host, .failed = failed, .context = context};
    return self;
}

channel *channel_accept(rpc_host *host, rpc_stream *stream, channel_failed *failed, void *context)
{
    channel *self = create(host, failed, context);
    self->stream = stream;
    rpc_stream_attach(stream, &handler, self);
    return self;
}

static void fail_to_resolve(void *context)
{
    fail(context, RPC_UNKNOWN_HOST_EXCEPTION, "a DataNode's address is not IPv4 with a port");
}

channel *channel_open(rpc_host *host, const Hdfs__DatanodeID *to, transfer_op op,
                      const void *request, channel_failed *failed, void *context)
{
    channel *self = create(host, failed, context);
    rpc_buffer_append(&self->outgoing, &host->heap, (uint8_t[]){0, VERSION, (uint8_t)op},
                      OP_PREFIX_BYTES);
    append_message(self, request);
    rpc_address address;
    if (transfer_address(to->ip_addr, to->xfer_port, &address))
        self->stream = rpc_connect(host, address, &handler, self);
    else
        rpc_timer_start(host, &self->timer, 0, fail_to_resolve, self);
    return self;
}

void channel_take_over(channel *self, channel_failed *failed, void *context)
{
    self->failed = failed;
    self->context = context;
}

void channel_close(channel *self)
{
    if (!self)
        return;
    rpc_timer_stop(self->host, &self->timer);
    if (self->stream)
        rpc_stream_close(self->stream);
    self->closed = true;
    if (!self->reading)
        release(self);
}

static void expect(channel *self, expectation next)
{
    self->expects = next;
    if (self->paused)
        rpc_stream_resume(self->stream);
    self->paused = false;
}

void channel_expect_op(channel *self, channel_got_op *got)
{
    self->got.op = got;
    expect(self, EXPECT_OP);
}

void channel_expect_messages(channel *self, const ProtobufCMessageDescriptor *type,
                             channel_got_message *got)
{
    self->type = type;
    self->got.message = got;
    expect(self, EXPECT_MESSAGES);
}

void channel_expect_packets(channel *self, channel_got_packet *got)
{
    self->got.packet = got;
    expect(self, EXPECT_PACKETS);
}

void channel_expect_nothing(channel *self)
{
    self->expects = EXPECT_NOTHING;
}

void channel_pause(channel *self)
{
    channel_expect_nothing(self);
    self->paused = true;
    rpc_stream_pause(self->stream);
}

void channel_watch_half_close(channel *self, rpc_callback *half_closed)
{
    self->half_closed = half_closed;
}

static void check_silence(void *context)
{
    channel *self = context;
    int64_t left_ns = self->last_progress_ns + self->timeout_ns - rpc_now_ns(self->host);
    if (left_ns > 0)
        rpc_timer_start(self->host, &self->timer, left_ns, check_silence, self);
    else
        fail(self, RPC_SOCKET_TIMEOUT_EXCEPTION, "timeout while waiting for a data transfer");
}

void channel_set_timeout(channel *self, int64_t timeout_ns)
{
    if (!self->stream)
        return;
    self->timeout_ns = timeout_ns;
    self->last_progress_ns = rpc_now_ns(self->host);
    if (timeout_ns)
        check_silence(self);
    else
        rpc_timer_stop(self->host, &self->timer);
}

void channel_send_message(channel *self, const void *message)
{
    append_message(self, message);
    flush(self);
}

void channel_send_packet(channel *self, chunk_checksum checksum, const packet *sent)
{
    Hdfs__PacketHeader header = HDFS__PACKET_HEADER__INIT;
    header.offset_in_block = sent->offset;
    header.seqno = sent->seqno;
    header.last_packet_in_block = sent->is_last;
    header.data_len = (int32_t)sent->data.size;
    size_t sums_size = checksums_size(checksum, sent->data.size);
    uint32_t payload_size = htonl((uint32_t)(4 + sums_size + sent->data.size));
    uint16_t header_size = htons((uint16_t)protobuf_c_message_get_packed_size(&header.base));
    rpc_heap *heap = &self->host->heap;
    rpc_buffer_append(&self->outgoing, heap, &payload_size, sizeof payload_size);
    rpc_buffer_append(&self->outgoing, heap, &header_size, sizeof header_size);
    rpc_message_append(&self->outgoing, heap, &header);
    checksums_compute(checksum, sent->data, rpc_buffer_extend(&self->outgoing, heap, sums_size));
    flush(self);
    rpc_stream_write(self->stream, sent->data);
}

void channel_forward(channel *self, const packet *received)
{
    rpc_stream_write(self->stream, received->whole);
}

static void on_drained(void *context)
{
    channel *self = context;
    self->last_progress_ns = rpc_now_ns(self->host);
    if (!self->has_failed)
        self->drained(self->context);
}

void channel_watch_drain(channel *self, rpc_callback *drained)
{
    self->drained = drained;
    if (self->stream)
        rpc_stream_watch_drain(self->stream, drained ? on_drained : NULL);
}
