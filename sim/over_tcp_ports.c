/* Which host is behind each address, and which real ports are open. */
#include "sim/over_tcp_internal.h"

typedef struct port {
    rpc_listener listener;
    route *route;
} port;

static route *find_route(over_tcp *self, rpc_address local, rpc_address peer)
{
    uint64_t key[] = {rpc_address_key(local), rpc_address_key(peer)};
    return rpc_map_find(&self->routes, key, sizeof key);
}

rpc_host *over_tcp_host_behind(over_tcp *self, rpc_address local, rpc_address peer)
{
    const route *found = find_route(self, local, peer);
    return found ? found->host : &self->network.outside;
}

route *over_tcp_add_route(over_tcp *self, rpc_address local, rpc_address peer, rpc_host *host)
{
    if (find_route(self, local, peer))
        return NULL;
    rpc_heap *heap = &self->network.loop->heap;
    route *added = RPC_NEW(heap, route);
    *added = (route){.key = {rpc_address_key(local), rpc_address_key(peer)}, .host = host};
    rpc_map_add(&self->routes, heap, added, added->key, sizeof added->key);
    return added;
}

bool over_tcp_reserve(sim_network *network, rpc_host *host, rpc_address *address,
                      rpc_problem *problem)
{
    over_tcp *self = (over_tcp *)network;
    bool is_ours = !address->ip;
    if (is_ours) {
        *address = (rpc_address){RPC_LOOPBACK, 0};
        if (!rpc_tcp_reserve(self->tcp, address, problem))
            return false;
    }
    over_tcp_add_route(self, *address, (rpc_address){0}, host);
    route *to = find_route(self, *address, (rpc_address){0});
    to->host = host;
    if (is_ours)
        to->address = *address;
    return true;
}

/* A closed port would refuse, so one that outside clients cannot reach stays open, and silent. */
static bool update_port(over_tcp *self, route *to, rpc_problem *problem)
{
    const sim_network *network = &self->network;
    bool is_wanted = to->listener ||
                     sim_links_have(&network->links, FAULT_PARTITION, &network->outside, to->host);
    if (is_wanted && !to->real) {
        to->real = rpc_listen(&self->kernel, &to->address, 1, over_tcp_on_accept, to, problem);
    } else if (!is_wanted && to->real) {
        rpc_listener_close(to->real);
        to->real = NULL;
    }
    return !is_wanted || to->real;
}

void over_tcp_update_ports(sim_network *network)
{
    over_tcp *self = (over_tcp *)network;
    for (route *to = rpc_map_first(&self->routes); to; to = rpc_map_next(to))
        if (to->address.port && !update_port(self, to, &network->loop->problem))
            network->loop->stopped = true;
}

rpc_listener *over_tcp_listen(rpc_host *host, rpc_address *address, uint32_t backlog,
                              rpc_problem *problem)
{
    (void)backlog; /* the real one is as long as the kernel allows */
    over_tcp *self = over_tcp_of(host);
    if (!address->port)
        address->ip = 0;
    route *to = find_route(self, *address, (rpc_address){0});
    if (to && to->listener) {
        rpc_fail(problem, RPC_EXIT_MACHINE, "cannot listen on port %u: address already in use",
                 address->port);
        return NULL;
    }
    if (!over_tcp_reserve(&self->network, host, address, problem))
        return NULL;
    to = find_route(self, *address, (rpc_address){0});
    port *opened = RPC_NEW(&host->loop->heap, port);
    opened->route = to;
    to->address = *address;
    to->listener = &opened->listener;
    if (update_port(self, to, problem))
        return to->listener;
    to->address = (rpc_address){0};
    to->listener = NULL;
    rpc_free(opened);
    return NULL;
}

void over_tcp_unlisten(rpc_listener *listener)
{
    route *to = ((port *)listener)->route;
    to->listener = NULL;
    update_port(over_tcp_of(listener->host), to, &listener->host->loop->problem);
    rpc_free(listener);
}
