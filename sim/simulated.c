/* The simulated back end: TCP's handshake, closes and resets between hosts in this process, on a
 * clock that jumps from one event to the next. */
#include "rpc/map.h"
#include "sim/watcher.h"

#define FIRST_IP UINT32_C(0x0a000001)   /* 10.0.0.1; only ever a name */
#define EPOCH_MS INT64_C(1735689600000) /* 2025-01-01 */

enum {
    SEGMENT_BYTES = 1448, /* Ethernet's, so that readers see frames split */
    FIRST_FREE_PORT = 32768,
    FREE_PORTS = 28232,
};

typedef struct simulated {
    sim_network network;
    rpc_map listeners;
    uint32_t next_port;
} simulated;

typedef struct port {
    rpc_map_entry entry;
    uint64_t key;
    rpc_listener listener;
} port;

typedef struct end {
    sim_socket socket;
    struct connection *connection;
    bool answers; /* false once it has reset the connection, so that resets do not echo */
} end;

/* Freed when no node holds either end and nothing is under way. */
typedef struct connection {
    end client, server;
    bool established;
    bool busy; /* an arrival is being handled */
    int64_t syn_rto_ns;
} connection;

static end *other(end *self)
{
    connection *both = self->connection;
    return self == &both->client ? &both->server : &both->client;
}

static void free_connection(connection *both)
{
    sim_socket_finish(&both->client.socket);
    sim_socket_finish(&both->server.socket);
    rpc_free(both);
}

static void free_if_unused(connection *both)
{
    const sim_socket *client = &both->client.socket, *server = &both->server.socket;
    if (!both->busy && !client->open && !server->open && !client->first && !server->first)
        free_connection(both);
}

static rpc_listener *find_listener(sim_network *network, rpc_address address)
{
    uint64_t key = rpc_address_key(address);
    port *found = rpc_map_find(&((simulated *)network)->listeners, &key, sizeof key);
    return found ? &found->listener : NULL;
}

static uint16_t free_port(sim_network *network)
{
    return (uint16_t)(FIRST_FREE_PORT + ((simulated *)network)->next_port++ % FREE_PORTS);
}

static rpc_listener *listen_on(rpc_host *host, rpc_address *address, uint32_t backlog,
                               rpc_problem *problem)
{
    (void)backlog;
    sim_network *network = (sim_network *)host->transport;
    *address =
        (rpc_address){FIRST_IP + host->id, address->port ? address->port : free_port(network)};
    if (find_listener(network, *address)) {
        rpc_fail(problem, RPC_EXIT_MACHINE, "cannot listen on port %u: address already in use",
                 address->port);
        return NULL;
    }
    port *opened = RPC_NEW(&network->loop->heap, port);
    opened->key = rpc_address_key(*address);
    rpc_map_add(&((simulated *)network)->listeners, &network->loop->heap, opened, &opened->key,
                sizeof opened->key);
    return &opened->listener;
}

static void unlisten(rpc_listener *listener)
{
    port *closed = RPC_OWNER(listener, port, listener);
    rpc_map_remove(&((simulated *)listener->host->transport)->listeners, closed);
    rpc_free(closed);
}

static rpc_stream *connect_to(rpc_host *host, rpc_address address)
{
    sim_network *network = (sim_network *)host->transport;
    uint32_t id = address.ip - FIRST_IP;
    rpc_host *server = id < network->host_count ? network->members[id].host : &network->outside;
    connection *both = RPC_NEW(&network->loop->heap, connection);
    both->client.connection = both->server.connection = both;
    both->client.answers = both->server.answers = true;
    both->syn_rto_ns = SIM_RTO_SYN_NS;
    sim_socket *client = &both->client.socket;
    sim_socket_init(client, network, host, server);
    sim_socket_init(&both->server.socket, network, server, host);
    client->open = true;
    client->stream.local = both->server.socket.stream.peer =
        (rpc_address){FIRST_IP + host->id, free_port(network)};
    both->server.socket.stream.local = address;
    rpc_stream_adopt(host, &client->stream);
    if (server == &network->outside)
        sim_socket_end(client, RPC_END_UNREACHABLE);
    else
        sim_socket_signal(client, SIM_SYN, 0);
    return &client->stream;
}

static void send_reset(end *self)
{
    if (self->answers)
        sim_socket_signal(&self->socket, SIM_RST, 0);
    self->answers = false;
}

/* As if something on the way had forged the peer's reset. */
static void reset_end(end *self)
{
    if (self->socket.open && !self->socket.stream.end)
        SIM_WATCH(self->socket.network, carried, &other(self)->socket, SIM_RST, (rpc_bytes){0});
    sim_socket_end(&self->socket, RPC_END_RESET);
}

static void reset_both_ends(sim_socket *socket)
{
    reset_end((end *)socket);
    reset_end(other((end *)socket));
}

/* A full backlog drops the SYN, and the client sends it again. */
static void on_syn(connection *both, const rpc_listener *listener)
{
    if (!listener) {
        send_reset(&both->server);
    } else if (listener->waiting < listener->backlog) {
        sim_socket_signal(&both->server.socket, SIM_SYN_ACK, 0);
    } else if (both->client.socket.open) {
        sim_socket_signal(&both->client.socket, SIM_SYN, both->syn_rto_ns);
        both->syn_rto_ns = RPC_MIN(2 * both->syn_rto_ns, SIM_RTO_MAX_NS);
    }
}

static size_t unsent(const rpc_stream *stream)
{
    end *self = (end *)stream;
    return sim_socket_unsent(&self->socket, rpc_stream_unread(&other(self)->socket.stream).size);
}

static void tell_if_drained(end *self)
{
    rpc_stream *stream = &self->socket.stream;
    if (stream->drained && !self->socket.bytes_under_way && !unsent(stream))
        rpc_stream_on_drained(stream);
}

static void set_reading(rpc_stream *stream, bool reading)
{
    if (reading)
        tell_if_drained(other((end *)stream));
}

static void on_data(end *to, const sim_segment *segment)
{
    sim_socket *socket = &to->socket;
    if (sim_links_have(&socket->network->links, FAULT_RESET, socket->peer_host, socket->host)) {
        reset_both_ends(socket);
        return;
    }
    for (size_t sent = 0; sent < segment->size && socket->open; sent += SEGMENT_BYTES)
        rpc_stream_on_data(
            &socket->stream,
            (rpc_bytes){segment->bytes + sent, RPC_MIN(segment->size - sent, SEGMENT_BYTES)});
}

static void handle(end *from, end *to, const sim_segment *segment)
{
    connection *both = from->connection;
    sim_socket *socket = &to->socket;
    bool is_handshake = segment->kind == SIM_SYN || segment->kind == SIM_ACK;
    rpc_listener *listener =
        is_handshake ? find_listener(socket->network, socket->stream.local) : NULL;
    if (segment->kind == SIM_GAVE_UP) {
        sim_socket_end(both->established ? &from->socket : &both->client.socket, RPC_END_TIMED_OUT);
    } else if (segment->kind == SIM_SYN) {
        on_syn(both, listener);
    } else if (segment->kind == SIM_RST) {
        to->answers = false;
        sim_socket_end(socket, both->established ? RPC_END_RESET : RPC_END_REFUSED);
    } else if (segment->kind == SIM_ACK && listener) {
        socket->open = true;
        rpc_stream_on_accepted(listener, &socket->stream);
    } else if (!socket->open) {
        if (segment->kind == SIM_DATA || segment->kind == SIM_ACK)
            send_reset(to);
    } else if (segment->kind == SIM_SYN_ACK && !socket->stream.end) {
        both->established = true;
        sim_socket_signal(socket, SIM_ACK, 0);
        rpc_stream_on_connected(&socket->stream);
    } else if (segment->kind == SIM_DATA) {
        on_data(to, segment);
        tell_if_drained(from);
    } else if (segment->kind == SIM_FIN) {
        sim_socket_end(socket, RPC_END_EOF);
    }
}

static void arrive(sim_socket *from, const sim_segment *segment)
{
    connection *both = ((end *)from)->connection;
    both->busy = true;
    handle((end *)from, other((end *)from), segment);
    both->busy = false;
    free_if_unused(both);
}

static void write_bytes(rpc_stream *stream, rpc_bytes bytes)
{
    /* Its reader is about to be wanted. */
    rpc_prefetch(other((end *)stream)->socket.stream.context, 128);
    sim_socket_send((sim_socket *)stream, bytes);
}

static void close_end(rpc_stream *stream, rpc_close_mode mode)
{
    end *self = (end *)stream;
    self->socket.open = false;
    if (mode != RPC_CLOSE_ORDERLY || !self->connection->established)
        sim_socket_drop_stalled(&self->socket);
    if (self->connection->established && stream->end <= RPC_END_EOF) {
        if (mode == RPC_CLOSE_ORDERLY)
            sim_socket_signal(&self->socket, SIM_FIN, 0);
        else if (mode == RPC_CLOSE_RESET)
            send_reset(self);
    }
    free_if_unused(self->connection);
}

static bool give_address(sim_network *network, rpc_host *host, rpc_address *address,
                         rpc_problem *problem)
{
    (void)network, (void)problem;
    address->ip = FIRST_IP + host->id;
    return true;
}

static void run(sim_network *network, int64_t until_ns)
{
    rpc_loop *loop = network->loop;
    while (rpc_loop_fire_next(loop, until_ns))
        continue;
    if (!loop->stopped)
        loop->now_ns = RPC_MAX(loop->now_ns, until_ns);
}

static void destroy(sim_network *network)
{
    while (!TAILQ_EMPTY(&network->sockets))
        free_connection(((end *)TAILQ_FIRST(&network->sockets))->connection);
}

sim_network *sim_network_simulated(rpc_loop *loop, uint32_t host_count)
{
    static const sim_wire wire = {give_address, run, arrive, reset_both_ends, destroy, NULL};
    sim_network *network = &RPC_NEW(&loop->heap, simulated)->network;
    sim_network_init(network, loop, host_count, &wire);
    network->transport = (rpc_transport){listen_on, unlisten,    connect_to, write_bytes,
                                         unsent,    set_reading, close_end,  sim_socket_reveal};
    loop->epoch_ms = EPOCH_MS;
    return network;
}
