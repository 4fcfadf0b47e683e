/* Faults over real TCP. Each node's stream is backed by a loopback socket of the libuv back end,
 * and what the node sends passes the same links as in simulation on its way to that socket. */
#include "rpc/map.h"
#include "rpc/tcp.h"
#include "sim/socket.h"

typedef struct over_tcp {
    sim_network network;
    rpc_tcp *tcp;
    rpc_host kernel; /* owns the real sockets, which outlive a node's crash */
    rpc_map routes;
} over_tcp;

/* Says which host is behind a listening address, or behind a connection's two addresses. */
typedef struct route {
    rpc_map_entry entry;
    uint64_t key[2];
    rpc_host *host;
} route;

typedef struct port {
    rpc_listener listener;
    rpc_listener *real;
} port;

typedef struct end {
    sim_socket socket;
    rpc_stream *real; /* NULL before the SYN has passed the links */
    route *route;
    bool connected;
    bool vanished; /* its machine lost power: the socket stays, silent, until the peer speaks */
} end;

static over_tcp *owner(const rpc_host *host)
{
    return (over_tcp *)host->transport;
}

static route *find_route(over_tcp *self, rpc_address local, rpc_address peer)
{
    uint64_t key[] = {rpc_address_key(local), rpc_address_key(peer)};
    return rpc_map_find(&self->routes, key, sizeof key);
}

static rpc_host *host_behind(over_tcp *self, rpc_address local, rpc_address peer)
{
    const route *found = find_route(self, local, peer);
    return found ? found->host : &self->network.outside;
}

/* NULL if the route exists. */
static route *add_route(over_tcp *self, rpc_address local, rpc_address peer, rpc_host *host)
{
    if (find_route(self, local, peer))
        return NULL;
    rpc_heap *heap = &self->network.loop->heap;
    route *added = RPC_NEW(heap, route);
    *added = (route){.key = {rpc_address_key(local), rpc_address_key(peer)}, .host = host};
    rpc_map_add(&self->routes, heap, added, added->key, sizeof added->key);
    return added;
}

static void free_end(end *self, rpc_close_mode mode)
{
    if (self->route)
        rpc_map_remove(&((over_tcp *)self->socket.network)->routes, self->route);
    rpc_free(self->route);
    if (self->real)
        (mode == RPC_CLOSE_ORDERLY ? rpc_stream_close : rpc_stream_reset)(self->real);
    sim_socket_finish(&self->socket);
    rpc_free(self);
}

static void reset(sim_socket *socket)
{
    end *self = (end *)socket;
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
    sim_network *network = &owner(host)->network;
    end *self = RPC_NEW(&network->loop->heap, end);
    sim_socket_init(&self->socket, network, host, peer_host);
    self->socket.open = true;
    return self;
}

static void on_accept(void *context, rpc_stream *real)
{
    rpc_listener *listener = context;
    end *self =
        new_end(listener->host, host_behind(owner(listener->host), real->peer, real->local));
    self->real = real;
    self->connected = true;
    self->socket.stream.local = real->local;
    self->socket.stream.peer = real->peer;
    rpc_stream_attach(real, &real_handler, self);
    rpc_stream_on_accepted(listener, &self->socket.stream);
}

static bool reserve(sim_network *network, rpc_host *host, rpc_address *address,
                    rpc_problem *problem)
{
    over_tcp *self = (over_tcp *)network;
    if (!address->ip) {
        *address = (rpc_address){RPC_LOOPBACK, 0};
        if (!rpc_tcp_reserve(self->tcp, address, problem))
            return false;
    }
    add_route(self, *address, (rpc_address){0}, host);
    find_route(self, *address, (rpc_address){0})->host = host;
    return true;
}

static rpc_listener *listen_on(rpc_host *host, rpc_address *address, uint32_t backlog,
                               rpc_problem *problem)
{
    over_tcp *self = owner(host);
    if (!address->port)
        address->ip = 0;
    if (!reserve(&self->network, host, address, problem))
        return NULL;
    port *opened = RPC_NEW(&host->loop->heap, port);
    opened->real = rpc_listen(&self->kernel, address, backlog, on_accept, opened, problem);
    if (opened->real)
        return &opened->listener;
    rpc_free(opened);
    return NULL;
}

static void unlisten(rpc_listener *listener)
{
    rpc_listener_close(((port *)listener)->real);
    rpc_free(listener);
}

static rpc_stream *connect_to(rpc_host *host, rpc_address address)
{
    end *self = new_end(host, host_behind(owner(host), address, (rpc_address){0}));
    rpc_stream_adopt(host, &self->socket.stream);
    sim_socket_signal(&self->socket, SIM_SYN, 0);
    return &self->socket.stream;
}

static void dial(end *self)
{
    over_tcp *network = (over_tcp *)self->socket.network;
    rpc_stream *stream = &self->socket.stream;
    self->real = rpc_connect(&network->kernel, stream->peer, &real_handler, self);
    stream->local = self->real->local;
    self->route = add_route(network, stream->local, stream->peer, self->socket.host);
}

static void on_drained(void *context)
{
    end *self = context;
    if (!self->socket.first)
        rpc_stream_on_drained(&self->socket.stream);
}

static void write_real(end *self, rpc_bytes bytes)
{
    rpc_stream_watch_drain(self->real, self->socket.stream.drained ? on_drained : NULL);
    rpc_stream_write(self->real, bytes);
}

static void arrive(sim_socket *from, const sim_segment *segment)
{
    end *self = (end *)from;
    if (segment->kind == SIM_SYN) {
        if (!from->stream.end)
            dial(self);
    } else if (segment->kind != SIM_DATA && from->open) {
        sim_socket_end(from, RPC_END_TIMED_OUT);
    } else if (segment->kind != SIM_DATA) {
        free_end(self, segment->kind == SIM_FIN ? RPC_CLOSE_ORDERLY : RPC_CLOSE_RESET);
    } else if (sim_links_have(&from->network->links, FAULT_RESET, from->host, from->peer_host)) {
        reset(from);
    } else if (self->real) {
        write_real(self, (rpc_bytes){segment->bytes, segment->size});
    }
}

static bool is_unhindered(const end *self)
{
    const sim_links *links = &self->socket.network->links;
    return !self->socket.first && !links->latency_ns && !links->jitter_ns &&
           TAILQ_EMPTY(&links->rules);
}

static void write_bytes(rpc_stream *stream, rpc_bytes bytes)
{
    end *self = (end *)stream;
    if (!self->real) /* reset after it had seen EOF */
        return;
    if (!is_unhindered(self)) {
        sim_socket_send(&self->socket, bytes);
        return;
    }
    sim_socket_digest(&self->socket, SIM_DATA, bytes);
    write_real(self, bytes);
}

static size_t unsent(const rpc_stream *stream)
{
    const end *self = (const end *)stream;
    return self->real ? rpc_stream_unsent(self->real) + sim_socket_unsent(&self->socket, 0) : 0;
}

static void set_reading(rpc_stream *stream, bool reading)
{
    end *self = (end *)stream;
    if (self->real)
        (reading ? rpc_stream_resume : rpc_stream_pause)(self->real);
}

static void close_end(rpc_stream *stream, rpc_close_mode mode)
{
    end *self = (end *)stream;
    self->socket.open = false;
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
    } else if (is_unhindered(self)) {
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
    while (!TAILQ_EMPTY(&network->sockets))
        free_end((end *)TAILQ_FIRST(&network->sockets), RPC_CLOSE_RESET);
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
    static const sim_wire wire = {reserve, run, arrive, reset, destroy};
    rpc_tcp *tcp = rpc_tcp_create(loop, problem);
    if (!tcp)
        return NULL;
    over_tcp *self = RPC_NEW(&loop->heap, over_tcp);
    sim_network_init(&self->network, loop, host_count, &wire);
    self->network.transport = (rpc_transport){listen_on, unlisten,    connect_to, write_bytes,
                                              unsent,    set_reading, close_end};
    self->tcp = tcp;
    rpc_host_init(&self->kernel, loop, rpc_tcp_transport(tcp), "kernel");
    return &self->network;
}
