#include "sim/socket.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "sim/watcher.h"

#define STALLED RPC_NEVER

/* Linux's tcp_syn_retries and tcp_retries2: about 127 s and 925 s. */
enum {
    SYN_RETRANSMISSIONS = 6,
    DATA_RETRANSMISSIONS = 15,
    KERNEL_BUFFER_BYTES = 4 << 20,
};

static void on_timer(void *context);

static int64_t first_rto_ns(const sim_segment *segment)
{
    return segment->kind <= SIM_SYN_ACK ? SIM_RTO_SYN_NS : SIM_RTO_MIN_NS;
}

static sim_segment *first_of(const sim_socket *socket)
{
    return socket->last->next;
}

/* NULL after the last. */
static sim_segment *next_of(const sim_socket *socket, const sim_segment *segment)
{
    return segment == socket->last ? NULL : segment->next;
}

static void append(sim_socket *socket, sim_segment *segment)
{
    segment->next = socket->last ? first_of(socket) : segment;
    if (socket->last) {
        segment->offset = socket->last->offset + socket->last->size;
        socket->last->next = segment;
    }
    socket->last = segment;
}

static sim_segment *take_after(sim_socket *socket, sim_segment *previous)
{
    sim_segment *segment = previous->next;
    previous->next = segment->next;
    if (segment == socket->last)
        socket->last = segment == previous ? NULL : previous;
    return segment;
}

static void arm(sim_socket *socket)
{
    rpc_loop *loop = socket->stream.host->loop;
    sim_segment *first = first_of(socket);
    int64_t due_ns = first->due_ns;
    if (due_ns == STALLED)
        due_ns =
            loop->now_ns + RPC_MIN(first_rto_ns(first) << socket->retransmissions, SIM_RTO_MAX_NS);
    first->timer = rpc_loop_at(loop, due_ns, on_timer, socket);
}

bool sim_socket_is_under(const sim_socket *socket, fault_kind kind)
{
    return sim_links_have(&sim_network_of(socket)->links, kind, socket->stream.host,
                          socket->peer_host);
}

static void depart(sim_socket *socket, sim_segment *segment, int64_t delay_ns)
{
    sim_network *network = sim_network_of(socket);
    int64_t transit_ns = sim_links_transit_ns(
        &network->links, socket->stream.host, socket->peer_host, segment->size,
        first_rto_ns(segment), &network->members[socket->stream.host->id].jitter);
    segment->left_ns = network->loop->now_ns;
    segment->due_ns = RPC_MIN(segment->left_ns + delay_ns + transit_ns, STALLED - 1);
}

/* Drops the segments after `previous`, or all if that is NULL. */
static void drop_from(sim_socket *socket, sim_segment *previous)
{
    if (socket->last && !previous)
        rpc_loop_cancel(socket->stream.host->loop, &first_of(socket)->timer);
    while (socket->last != previous)
        rpc_free(take_after(socket, previous ? previous : socket->last));
}

static void retransmit(sim_socket *socket)
{
    uint32_t limit =
        first_of(socket)->kind <= SIM_SYN_ACK ? SYN_RETRANSMISSIONS : DATA_RETRANSMISSIONS;
    if (socket->retransmissions++ == limit) {
        static const sim_segment gave_up = {.kind = SIM_GAVE_UP};
        socket->retransmissions = 0;
        drop_from(socket, NULL);
        sim_network_of(socket)->wire->arrive(socket, &gave_up);
        return;
    }
    if (!sim_socket_is_under(socket, FAULT_PARTITION)) {
        socket->retransmissions = 0;
        for (sim_segment *segment = first_of(socket); segment; segment = next_of(socket, segment))
            depart(socket, segment, 0);
    }
    arm(socket);
}

/* The arrival comes last, because it may free the socket. */
static void on_timer(void *context)
{
    sim_socket *socket = context;
    if (first_of(socket)->due_ns == STALLED) {
        retransmit(socket);
        return;
    }
    sim_segment *segment = take_after(socket, socket->last);
    if (socket->last)
        arm(socket);
    sim_socket_digest(socket, segment->kind, (rpc_bytes){segment->bytes, segment->size});
    sim_network_of(socket)->wire->arrive(socket, segment);
    rpc_free(segment);
}

static void send_after(sim_socket *socket, sim_segment_kind kind, rpc_bytes bytes, int64_t delay_ns)
{
    sim_segment *last = socket->last;
    sim_segment *segment =
        rpc_resize(&socket->stream.host->loop->heap, NULL, sizeof *segment + bytes.size);
    *segment = (sim_segment){.due_ns = STALLED, .kind = kind, .size = bytes.size};
    if (bytes.size)
        memcpy(segment->bytes, bytes.bytes, bytes.size);
    if (!(last && last->due_ns == STALLED) && !sim_socket_is_under(socket, FAULT_PARTITION))
        depart(socket, segment, delay_ns);
    append(socket, segment);
    if (!last)
        arm(socket);
}

/* Small writes of one instant share a packet, so the reader sees frames joined. */
static bool join_first(sim_socket *socket, rpc_bytes bytes)
{
    sim_network *network = sim_network_of(socket);
    sim_segment *segment = socket->last;
    if (!segment || segment->next != segment || segment->kind != SIM_DATA ||
        segment->left_ns != network->loop->now_ns ||
        segment->size + bytes.size > SIM_PACKET_BYTES || network->links.rule_count)
        return false;
    segment =
        rpc_resize(&network->loop->heap, segment, sizeof *segment + segment->size + bytes.size);
    memcpy(segment->bytes + segment->size, bytes.bytes, bytes.size);
    segment->size += bytes.size;
    socket->last = segment->next = segment;
    return true;
}

void sim_socket_send(sim_socket *socket, rpc_bytes bytes)
{
    if (!join_first(socket, bytes))
        send_after(socket, SIM_DATA, bytes, 0);
}

void sim_socket_signal(sim_socket *socket, sim_segment_kind kind, int64_t delay_ns)
{
    send_after(socket, kind, (rpc_bytes){NULL, 0}, delay_ns);
}

void sim_socket_drop_stalled(sim_socket *socket)
{
    sim_segment *previous = NULL;
    for (sim_segment *segment = socket->last ? first_of(socket) : NULL;
         segment && segment->due_ns != STALLED; segment = next_of(socket, segment))
        previous = segment;
    drop_from(socket, previous);
}

void sim_socket_end(sim_socket *socket, rpc_stream_end why)
{
    if (socket->open)
        rpc_stream_on_end(&socket->stream, why);
}

size_t sim_socket_bytes_under_way(const sim_socket *socket)
{
    const sim_segment *last = socket->last;
    return last ? last->offset + last->size - first_of(socket)->offset : 0;
}

size_t sim_socket_unsent(const sim_socket *socket, size_t unread_bytes)
{
    size_t held = sim_socket_bytes_under_way(socket) + unread_bytes;
    return held > KERNEL_BUFFER_BYTES ? held - KERNEL_BUFFER_BYTES : 0;
}

void sim_socket_init(sim_socket *socket, rpc_host *host, rpc_host *peer_host)
{
    socket->stream.host = host;
    socket->peer_host = peer_host;
    socket->serial = sim_network_of(socket)->sockets_made++;
    TAILQ_INSERT_TAIL(&sim_network_of(socket)->loose, &socket->stream, link);
}

void sim_socket_set_open(sim_socket *socket, bool open)
{
    socket->open = open;
    if (open)
        TAILQ_REMOVE(&sim_network_of(socket)->loose, &socket->stream, link);
    else
        TAILQ_INSERT_TAIL(&sim_network_of(socket)->loose, &socket->stream, link);
}

void sim_socket_finish(sim_socket *socket)
{
    SIM_WATCH(sim_network_of(socket), finished, socket);
    drop_from(socket, NULL);
    TAILQ_REMOVE(&sim_network_of(socket)->loose, &socket->stream, link);
}

static void fold(const sim_socket *from, sim_segment_kind kind, uint64_t contents)
{
    sim_network *network = sim_network_of(from);
    uint64_t words[] = {
        network->digest,
        (uint64_t)network->loop->now_ns << 3 | kind,
        (uint64_t)from->stream.host->id << 32 | from->peer_host->id,
        contents,
    };
    network->digest = XXH3_64bits(words, sizeof words);
}

void sim_socket_digest(const sim_socket *from, sim_segment_kind kind, rpc_bytes bytes)
{
    SIM_WATCH(sim_network_of(from), carried, from, kind, bytes);
    fold(from, kind, from->stream.concealed ? bytes.size : XXH3_64bits(bytes.bytes, bytes.size));
}

void sim_socket_reveal(rpc_stream *stream, rpc_revealed kind, rpc_bytes plain)
{
    const sim_socket *socket = (sim_socket *)stream;
    SIM_WATCH(sim_network_of(socket), revealed, socket, kind, plain);
    if (kind != RPC_WRAPPED_IN)
        fold(socket, SIM_DATA, XXH3_64bits(plain.bytes, plain.size));
}
