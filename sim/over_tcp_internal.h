/* Shared by over_tcp.c (connections) and over_tcp_ports.c (addresses and listening). */
#ifndef SIM_OVER_TCP_INTERNAL_H
#define SIM_OVER_TCP_INTERNAL_H

#include "rpc/map.h"
#include "rpc/tcp.h"
#include "sim/socket.h"

typedef struct over_tcp {
    sim_network network;
    rpc_tcp *tcp;
    rpc_host kernel; /* owns the real sockets, which outlive a node's crash */
    rpc_map routes;
    bool is_rationed;
} over_tcp;

/* Says which host is behind a listening address, or behind a connection's two addresses. */
typedef struct route {
    rpc_map_entry entry;
    uint64_t key[2];
    rpc_host *host;
    /* For a port of our own; otherwise all zero. */
    rpc_address address;
    rpc_listener *listener; /* the node's, while it listens */
    rpc_listener *real;
} route;

static inline over_tcp *over_tcp_of(const rpc_host *host)
{
    return (over_tcp *)host->transport;
}

/* over_tcp.c: its context is the port's route. */
rpc_accept_callback over_tcp_on_accept;

/* over_tcp_ration.c: whether there is a descriptor to spare for one more connection. Until an
 * outside client has come it is always true, and a cluster too large for the limit stops the run.
 */
bool over_tcp_may_connect(over_tcp *self, bool is_outside);

/* over_tcp_ports.c */
rpc_host *over_tcp_host_behind(over_tcp *self, rpc_address local, rpc_address peer);
/* NULL if the route exists. */
route *over_tcp_add_route(over_tcp *self, rpc_address local, rpc_address peer, rpc_host *host);
bool over_tcp_reserve(sim_network *network, rpc_host *host, rpc_address *address,
                      rpc_problem *problem);
rpc_listener *over_tcp_listen(rpc_host *host, rpc_address *address, uint32_t backlog,
                              rpc_problem *problem);
void over_tcp_unlisten(rpc_listener *listener);
void over_tcp_update_ports(sim_network *network);

#endif
