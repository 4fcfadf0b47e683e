/* Faults over real TCP. Each node's stream is backed by a loopback socket of the libuv back end,
 * and what the node sends passes the same links as in simulation on its way to that socket. An
 * outside client writes straight to the socket, so its bytes pass the links after it. */
#include "sim/over_tcp_internal.h"
#include "sim/watcher.h"

enum {
    /* How much an outside client can send to a node that is not reading, as if to its kernel. */
    RECEIVE_WINDOW_BYTES = 1 << 20
};

typedef struct end {
    sim_socket socket;
    rpc_stream *real; /* NULL before the SYN has passed the links */
    rpc_address peer;
    route *route;
    bool connected;
    bool vanished; /* its machine lost power: the socket stays, silent, until the peer speaks */

    /* Only if the peer is an outside client. */
    const route *port;
    sim_socket inbound; /* what it has sent that is still under way */
    void *tapped;       /* until the tap has been told of the close */
    bool is_window_full;
} end;

static end *end_of(sim_socket *socket)
{
    bool is_inbound = socket->stream.host == &sim_network_of(socket)->outside;
    return is_inbound ? RPC_OWNER(socket, end, inbound) : (end *)socket;
}

static void untap(end *self, rpc_stream_end how)
{
    if (self->tapped)
        sim_network_of(&self->socket)->tap->closed(self->tapped, how);
    self->tapped = NULL;
}

static bool links_are_clear(const sim_socket *from)
{
    const sim_links *links = &sim_network_of(from)->links;
    return !from->last && !links->latency_ns && !links->jitter_ns && !links->rule_count;
}

static void free_end(end *self, rpc_close_mode mode)
{
    if (self->route)
        rpc_map_remove(&((over_tcp *)sim_network_of(&self->socket))->routes, self->route);
    rpc_free(self->route);
    untap(self, mode == RPC_CLOSE_ORDERLY ? RPC_END_EOF : RPC_END_RESET);
    if (self->port)
        sim_socket_finish(&self->inbound);
    if (self->real)
        (mode == RPC_CLOSE_ORDERLY ? rpc_stream_close : rpc_stream_reset)(self->real);
    sim_socket_finish(&self->socket);
    rpc_free(self);
}

static void reset(sim_socket *socket)
{
    end *self = (end *)socket;
    untap(self, RPC_END_RESET);
    if (self->real)
        rpc_stream_reset(self->real);
    self->real = NULL;
    sim_socket_end(socket, RPC_END_RESET);
}

static void on_connected(void *context)
{
    end *self = context;
    self->connected = true;
    rpc_stream_on_connected(&self->socket.stream);
}

static size_t on_data(void *context, rpc_bytes bytes)
{
    end *self = context;
    SIM_WATCH(sim_network_of(&self->socket), received, &self->socket, bytes);
    if (self->vanished)
        free_end(self, RPC_CLOSE_RESET);
    else if (self->socket.open)
        rpc_stream_on_data(&self->socket.stream, bytes);
    return bytes.size;
}

static void on_ended(void *context, rpc_stream_end why)
{
    end *self = context;
    if (self->socket.open)
        rpc_stream_on_end(&self->socket.stream, why);
    else if (why != RPC_END_EOF || self->vanished) /* else its own FIN or reset is under way */
        free_end(self, RPC_CLOSE_ORDERLY);
}

static const rpc_stream_handler real_handler = {on_connected, on_data, on_ended};

static end *new_end(rpc_host *host, rpc_host *peer_host)
{
    end *self = RPC_NEW(&host->loop->heap, end);
    sim_socket_init(&self->socket, host, peer_host);
    return self;
}

static void hand_to_node(end *self, const route *port)
{
    if (!port->listener) {
        free_end(self, RPC_CLOSE_RESET);
        return;
    }
    sim_socket_set_open(&self->socket, true);
    rpc_stream_on_accepted(port->listener, &self->socket.stream);
}

/* Reading on while the node does not lets the tap see a frozen node's callers give up. */
static void update_window(end *self)
{
    const rpc_stream *stream = &self->socket.stream;
    size_t unread = stream->held_back ? rpc_stream_unread(stream).size : 0;
    bool is_full = unread + sim_socket_bytes_under_way(&self->inbound) > RECEIVE_WINDOW_BYTES;
    if (self->real && is_full != self->is_window_full)
        (is_full ? rpc_stream_pause : rpc_stream_resume)(self->real);
    self->is_window_full = is_full;
}

static size_t on_outside_data(void *context, rpc_bytes bytes)
{
    end *self = context;
    if (self->tapped)
        sim_network_of(&self->socket)->tap->client_sent(self->tapped, bytes);
    bool is_clear = links_are_clear(&self->inbound);
    if (!is_clear)
        sim_socket_send(&self->inbound, bytes);
    update_window(self);
    return is_clear ? on_data(self, bytes) : bytes.size;
}

static void on_outside_ended(void *context, rpc_stream_end why)
{
    end *self = context;
    untap(self, RPC_END_NONE);
    if (links_are_clear(&self->inbound))
        on_ended(self, why);
    else
        sim_socket_signal(&self->inbound, why == RPC_END_EOF ? SIM_FIN : SIM_RST, 0);
}

static void arrive_from_outside(end *self, const sim_segment *segment)
{
    const sim_socket *from = &self->inbound;
    bool is_broken = segment->kind == SIM_GAVE_UP ||
                     (segment->kind == SIM_DATA && sim_socket_is_under(from, FAULT_RESET));
    if (segment->kind == SIM_SYN) {
        hand_to_node(self, self->port);
    } else if (is_broken && self->socket.open) {
        reset(&self->socket);
    } else if (segment->kind != SIM_DATA) {
        on_ended(self, segment->kind == SIM_FIN ? RPC_END_EOF : RPC_END_RESET);
    } else {
        update_window(self);
        on_data(self, (rpc_bytes){segment->bytes, segment->size});
    }
}

void over_tcp_on_accept(void *context, rpc_stream *real)
{
    static const rpc_stream_handler outside_handler = {NULL, on_outside_data, on_outside_ended};
    const route *port = context;
    over_tcp *wire = over_tcp_of(port->host);
    sim_network *network = &wire->network;
    rpc_address peer = rpc_stream_peer_address(real);
    rpc_host *peer_host = over_tcp_host_behind(wire, peer, real->local);
    bool is_outside = peer_host == &network->outside;
    if (!over_tcp_may_connect(wire, is_outside)) {
        rpc_stream_reset(real);
        return;
    }
    end *self = new_end(port->host, peer_host);
    self->real = real;
    self->connected = true;
    self->socket.stream.local = real->local;
    self->peer = peer;
    rpc_stream_attach(real, is_outside ? &outside_handler : &real_handler, self);
    if (is_outside) {
        self->port = port;
        sim_socket_init(&self->inbound, &network->outside, port->host);
        self->tapped = network->tap ? network->tap->opened(network->tap, port->host) : NULL;
    }
    if (is_outside && !links_are_clear(&self->inbound))
        sim_socket_signal(&self->inbound, SIM_SYN, 0);
    else
        hand_to_node(self, port);
}

static rpc_stream *connect_to(rpc_host *host, rpc_address address)
{
    end *self = new_end(host, over_tcp_host_behind(over_tcp_of(host), address, (rpc_address){0}));
    self->peer = address;
    sim_socket_set_open(&self->socket, true);
    rpc_stream_adopt(host, &self->socket.stream);
    sim_socket_signal(&self->socket, SIM_SYN, 0);
    return &self->socket.stream;
}

static void dial(end *self)
{
    over_tcp *network = (over_tcp *)sim_network_of(&self->socket);
    rpc_stream *stream = &self->socket.stream;
    if (!over_tcp_may_connect(network, false)) {
        sim_socket_end(&self->socket, RPC_END_UNREACHABLE);
        return;
    }
    self->real = rpc_connect(&network->kernel, self->peer, &real_handler, self);
    stream->local = self->real->local;
    self->route = over_tcp_add_route(network, stream->local, self->peer, self->socket.stream.host);
}

static void on_drained(void *context)
{
    end *self = context;
    if (!self->socket.last)
        rpc_stream_on_drained(&self->socket.stream);
}

static void write_real(end *self, rpc_bytes bytes)
{
    rpc_stream_watch_drain(self->real, self->socket.stream.drained ? on_drained : NULL);
    if (self->tapped)
        sim_network_of(&self->socket)->tap->client_received(self->tapped, bytes);
    rpc_stream_write(self->real, bytes);
}

static void arrive(sim_socket *from, const sim_segment *segment)
{
    end *self = end_of(from);
    if (from == &self->inbound) {
        arrive_from_outside(self, segment);
    } else if (segment->kind == SIM_SYN) {
        if (!from->stream.end)
            dial(self);
    } else if (segment->kind != SIM_DATA && from->open) {
        sim_socket_end(from, RPC_END_TIMED_OUT);
    } else if (segment->kind != SIM_DATA) {
        free_end(self, segment->kind == SIM_FIN ? RPC_CLOSE_ORDERLY : RPC_CLOSE_RESET);
    } else if (sim_socket_is_under(from, FAULT_RESET)) {
        reset(from);
    } else if (self->real) {
        write_real(self, (rpc_bytes){segment->bytes, segment->size});
    }
}

static void write_bytes(rpc_stream *stream, rpc_bytes bytes)
{
    end *self = (end *)stream;
    if (!self->real) /* reset after it had seen EOF */
        return;
    if (!links_are_clear(&self->socket)) {
        sim_socket_send(&self->socket, bytes);
        return;
    }
    sim_socket_digest(&self->socket, SIM_DATA, bytes);
    write_real(self, bytes);
}

static void reveal(rpc_stream *stream, rpc_revealed kind, rpc_bytes plain)
{
    end *self = (end *)stream;
    sim_socket_reveal(stream, kind, plain);
    if (self->tapped && kind != RPC_PLAIN_OUT)
        sim_network_of(&self->socket)->tap->unwrapped(self->tapped, kind == RPC_WRAPPED_IN, plain);
}

static rpc_address peer_of(const rpc_stream *stream)
{
    return end_of((sim_socket *)stream)->peer;
}

static size_t unsent(const rpc_stream *stream)
{
    const end *self = (const end *)stream;
    return self->real ? rpc_stream_unsent(self->real) + sim_socket_unsent(&self->socket, 0) : 0;
}

static void set_reading(rpc_stream *stream, bool reading)
{
    end *self = (end *)stream;
    if (self->port)
        update_window(self);
    else if (self->real)
        (reading ? rpc_stream_resume : rpc_stream_pause)(self->real);
}

static void close_end(rpc_stream *stream, rpc_close_mode mode)
{
    end *self = (end *)stream;
    sim_socket_set_open(&self->socket, false);
    stream->held_back = false;
    /* After EOF the peer may still be reading, so what is under way must reach it. */
    bool peer_may_read = stream->end == RPC_END_EOF && mode == RPC_CLOSE_ORDERLY;
    if (!self->connected || !self->real || (stream->end && !peer_may_read)) {
        free_end(self, RPC_CLOSE_RESET);
        return;
    }
    if (mode != RPC_CLOSE_ORDERLY)
        sim_socket_drop_stalled(&self->socket);
    if (mode == RPC_CLOSE_SILENT) {
        self->vanished = true;
        rpc_stream_resume(self->real);
    } else if (links_are_clear(&self->socket)) {
        free_end(self, mode);
    } else {
        sim_socket_signal(&self->socket, mode == RPC_CLOSE_ORDERLY ? SIM_FIN : SIM_RST, 0);
    }
}

static void run(sim_network *network, int64_t until_ns)
{
    rpc_tcp_run(((over_tcp *)network)->tcp, until_ns);
}

static void destroy(sim_network *network)
{
    over_tcp *self = (over_tcp *)network;
    for (sim_socket *left; (left = sim_network_any_loose(network));)
        free_end(end_of(left), RPC_CLOSE_RESET);
    rpc_map_clear(&self->routes, rpc_free);
    rpc_host_sweep(&self->kernel, RPC_DEATH_PROCESS);
    rpc_tcp_destroy(self->tcp);
}

rpc_tcp *sim_network_tcp(sim_network *network)
{
    return ((over_tcp *)network)->tcp;
}

sim_network *sim_network_over_tcp(rpc_loop *loop, uint32_t host_count, rpc_problem *problem)
{
    static const sim_wire wire = {
        over_tcp_reserve,         run, arrive, reset, destroy, over_tcp_update_ports,
        .resets_both_ends = false};
    rpc_tcp *tcp = rpc_tcp_create(loop, problem);
    if (!tcp)
        return NULL;
    over_tcp *self = RPC_NEW(&loop->heap, over_tcp);
    sim_network_init(&self->network, loop, host_count, &wire);
    self->network.transport =
        (rpc_transport){over_tcp_listen, over_tcp_unlisten, connect_to, write_bytes, peer_of,
                        unsent,          set_reading,       close_end,  reveal};
    self->tcp = tcp;
    rpc_host_init(&self->kernel, loop, rpc_tcp_transport(tcp), "kernel");
    return &self->network;
}
