/* The simulated back end: TCP's handshake, closes and resets between hosts in this process, on a
 * clock that jumps from one event to the next. */
#include <stdlib.h>

#include "sim/watcher.h"

#define FIRST_IP UINT32_C(0x0a000001)   /* 10.0.0.1; only ever a name */
#define EPOCH_MS INT64_C(1735689600000) /* 2025-01-01 */

enum {
    FIRST_FREE_PORT = 32768,
    FREE_PORTS = 28232,
    STILL_EVENTS = 2000000,
    STILL_EVENTS_EACH = 200,
};

typedef struct simulated {
    sim_network network;
    uint32_t next_port;
} simulated;

/* Freed when no node holds either end and nothing is under way. */
typedef struct connection {
    sim_socket client, server;
} connection;

static connection *connection_of(sim_socket *end)
{
    return end->is_server ? RPC_OWNER(end, connection, server) : RPC_OWNER(end, connection, client);
}

static sim_socket *other(sim_socket *end)
{
    return end->is_server ? &connection_of(end)->client : &connection_of(end)->server;
}

static void free_connection(connection *both)
{
    sim_socket_finish(&both->client);
    sim_socket_finish(&both->server);
    free(both);
}

static void free_if_unused(connection *both)
{
    const sim_socket *client = &both->client, *server = &both->server;
    if (!client->is_busy && !client->open && !server->open && !client->last && !server->last)
        free_connection(both);
}

static rpc_listener *find_listener(const rpc_host *host, uint16_t number)
{
    rpc_listener *listener = SLIST_FIRST(&host->listeners);
    while (listener && listener->port != number)
        listener = SLIST_NEXT(listener, link);
    return listener;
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
    if (find_listener(host, address->port)) {
        rpc_fail(problem, RPC_EXIT_MACHINE, "cannot listen on port %u: address already in use",
                 address->port);
        return NULL;
    }
    return rpc_alloc_bare(sizeof(rpc_listener));
}

static void unlisten(rpc_listener *listener)
{
    free(listener);
}

static rpc_stream *connect_to(rpc_host *host, rpc_address address)
{
    sim_network *network = (sim_network *)host->transport;
    uint32_t id = address.ip - FIRST_IP;
    rpc_host *server = id < network->host_count ? network->members[id].host : &network->outside;
    connection *both = rpc_alloc_bare(sizeof *both);
    both->server.is_server = true;
    sim_socket *client = &both->client;
    sim_socket_init(client, host, server);
    sim_socket_init(&both->server, server, host);
    sim_socket_set_open(client, true);
    client->stream.local = (rpc_address){FIRST_IP + host->id, free_port(network)};
    both->server.stream.local = address;
    rpc_stream_adopt(host, &client->stream);
    if (server == &network->outside)
        sim_socket_end(client, RPC_END_UNREACHABLE);
    else
        sim_socket_signal(client, SIM_SYN, 0);
    return &client->stream;
}

static void send_reset(sim_socket *self)
{
    if (!self->is_reset)
        sim_socket_signal(self, SIM_RST, 0);
    self->is_reset = true;
}

/* As if something on the way had forged the peer's reset. */
static void reset_end(sim_socket *self)
{
    if (self->open && !self->stream.end)
        SIM_WATCH(sim_network_of(self), carried, other(self), SIM_RST, (rpc_bytes){0});
    sim_socket_end(self, RPC_END_RESET);
}

static void reset_both_ends(sim_socket *socket)
{
    reset_end(socket);
    reset_end(other(socket));
}

static void reset_connection(sim_socket *end)
{
    reset_both_ends(&connection_of(end)->client);
}

/* A full backlog drops the SYN, and the client sends it again. */
static void on_syn(connection *both, const rpc_listener *listener)
{
    if (!listener) {
        send_reset(&both->server);
    } else if (listener->waiting < listener->backlog) {
        sim_socket_signal(&both->server, SIM_SYN_ACK, 0);
    } else if (both->client.open) {
        int64_t rto_ns = SIM_RTO_SYN_NS << both->client.syn_backoffs;
        sim_socket_signal(&both->client, SIM_SYN, RPC_MIN(rto_ns, SIM_RTO_MAX_NS));
        if (rto_ns < SIM_RTO_MAX_NS)
            both->client.syn_backoffs++;
    }
}

static rpc_address peer_of(const rpc_stream *stream)
{
    return other((sim_socket *)stream)->stream.local;
}

static size_t unsent(const rpc_stream *stream)
{
    sim_socket *self = (sim_socket *)stream;
    return sim_socket_unsent(self, rpc_stream_unread(&other(self)->stream).size);
}

static void tell_if_drained(sim_socket *self)
{
    rpc_stream *stream = &self->stream;
    if (stream->drained && !sim_socket_bytes_under_way(self) && !unsent(stream))
        rpc_stream_on_drained(stream);
}

static void set_reading(rpc_stream *stream, bool reading)
{
    if (reading)
        tell_if_drained(other((sim_socket *)stream));
}

static void on_data(sim_socket *to, const sim_segment *segment)
{
    if (sim_socket_is_under(other(to), FAULT_RESET)) {
        reset_both_ends(to);
        return;
    }
    for (size_t sent = 0; sent < segment->size && to->open; sent += SIM_PACKET_BYTES)
        rpc_stream_on_data(
            &to->stream,
            (rpc_bytes){segment->bytes + sent, RPC_MIN(segment->size - sent, SIM_PACKET_BYTES)});
}

static void handle(sim_socket *from, sim_socket *to, const sim_segment *segment)
{
    connection *both = connection_of(from);
    bool is_handshake = segment->kind == SIM_SYN || segment->kind == SIM_ACK;
    rpc_listener *listener =
        is_handshake ? find_listener(to->stream.host, to->stream.local.port) : NULL;
    if (segment->kind == SIM_GAVE_UP) {
        sim_socket_end(both->client.is_established ? from : &both->client, RPC_END_TIMED_OUT);
    } else if (segment->kind == SIM_SYN) {
        on_syn(both, listener);
    } else if (segment->kind == SIM_RST) {
        to->is_reset = true;
        sim_socket_end(to, both->client.is_established ? RPC_END_RESET : RPC_END_REFUSED);
    } else if (segment->kind == SIM_ACK && listener) {
        sim_socket_set_open(to, true);
        rpc_stream_on_accepted(listener, &to->stream);
    } else if (!to->open) {
        if (segment->kind == SIM_DATA || segment->kind == SIM_ACK)
            send_reset(to);
    } else if (segment->kind == SIM_SYN_ACK && !to->stream.end) {
        both->client.is_established = true;
        sim_socket_signal(to, SIM_ACK, 0);
        rpc_stream_on_connected(&to->stream);
    } else if (segment->kind == SIM_DATA) {
        on_data(to, segment);
        tell_if_drained(from);
    } else if (segment->kind == SIM_FIN) {
        sim_socket_end(to, RPC_END_EOF);
    }
}

static void arrive(sim_socket *from, const sim_segment *segment)
{
    connection *both = connection_of(from);
    both->client.is_busy = true; /* so that it outlasts the callbacks */
    handle(from, other(from), segment);
    both->client.is_busy = false;
    free_if_unused(both);
}

static void write_bytes(rpc_stream *stream, rpc_bytes bytes)
{
    /* Its reader is about to be wanted. */
    rpc_prefetch(other((sim_socket *)stream)->stream.context, 128);
    sim_socket_send((sim_socket *)stream, bytes);
}

static void close_end(rpc_stream *stream, rpc_close_mode mode)
{
    sim_socket *self = (sim_socket *)stream;
    sim_socket_set_open(self, false);
    if (mode != RPC_CLOSE_ORDERLY || !connection_of(self)->client.is_established)
        sim_socket_drop_stalled(self);
    if (connection_of(self)->client.is_established && stream->end <= RPC_END_EOF &&
        !sim_network_of(self)->has_ended) {
        if (mode == RPC_CLOSE_ORDERLY)
            sim_socket_signal(self, SIM_FIN, 0);
        else if (mode == RPC_CLOSE_RESET)
            send_reset(self);
    }
    free_if_unused(connection_of(self));
}

static bool give_address(sim_network *network, rpc_host *host, rpc_address *address,
                         rpc_problem *problem)
{
    (void)network, (void)problem;
    address->ip = FIRST_IP + host->id;
    return true;
}

/* With no latency, no service time and no sleep, a retry or a poll can keep the clock still. */
static void run(sim_network *network, int64_t until_ns)
{
    rpc_loop *loop = network->loop;
    int64_t batch_began_ns = loop->now_ns;
    uint64_t events = 0, batch = STILL_EVENTS;
    while (rpc_loop_fire_next(loop, until_ns)) {
        if (++events < batch)
            continue;
        /* Each host and each waiting timer may have work of its own at one instant. */
        batch = STILL_EVENTS +
                STILL_EVENTS_EACH *
                    (network->host_count + loop->timers.slots.size / sizeof(rpc_timer_slot));
        if (loop->now_ns != batch_began_ns) {
            batch_began_ns = loop->now_ns;
            events = 0;
        } else if (events >= batch) {
            loop->stopped = network->stood_still = true;
        }
    }
    if (!loop->stopped)
        loop->now_ns = RPC_MAX(loop->now_ns, until_ns);
}

static void destroy(sim_network *network)
{
    for (sim_socket *left; (left = sim_network_any_loose(network));)
        free_connection(connection_of(left));
}

sim_network *sim_network_simulated(rpc_loop *loop, uint32_t host_count)
{
    static const sim_wire wire = {
        give_address, run, arrive, reset_connection, destroy, NULL, .resets_both_ends = true};
    sim_network *network = &RPC_NEW(&loop->heap, simulated)->network;
    sim_network_init(network, loop, host_count, &wire);
    network->transport =
        (rpc_transport){listen_on, unlisten,    connect_to, write_bytes,      peer_of,
                        unsent,    set_reading, close_end,  sim_socket_reveal};
    loop->epoch_ms = EPOCH_MS;
    return network;
}
