/* A network that faults can act on. Its hosts run either wholly in simulation, or over real TCP
 * with the same faults applied in-process on the way to each socket. */
#ifndef SIM_NETWORK_H
#define SIM_NETWORK_H

#include "rpc/transport.h"
#include "sim/links.h"
#include "sim/tap.h"

typedef struct sim_network sim_network;
typedef struct sim_socket sim_socket;
typedef struct sim_segment sim_segment;
typedef struct sim_watcher sim_watcher;

/* Both live on the loop's heap, and hold up to `host_count` hosts. */
sim_network *sim_network_simulated(rpc_loop *loop, uint32_t host_count);
sim_network *sim_network_over_tcp(rpc_loop *loop, uint32_t host_count, rpc_problem *problem);
/* The back end under a network over TCP. */
struct rpc_tcp *sim_network_tcp(sim_network *network);
/* Every host must have been swept. */
void sim_network_destroy(sim_network *network);

/* Initialises `host` on a machine of its own, and gives it the next id. `name` is borrowed. */
void sim_network_join(sim_network *network, rpc_host *host, const char *name);

/* Gives `host` an address for all its incarnations. In simulation it keeps the port asked for;
 * over TCP it is a free loopback port. One that has an IP already is an outside server's, and is
 * only noted, so that faults on the way to `host` apply to it. */
bool sim_network_address(sim_network *network, rpc_host *host, rpc_address *address,
                         rpc_problem *problem);

/* Runs until the clock reaches `until_ns` or the loop is stopped. */
void sim_network_run(sim_network *network, int64_t until_ns);

/* To be called when a rule has been added to the links or taken from them. */
void sim_network_rules_changed(sim_network *network);

/* Resets, at both ends, every connection that `rule` covers. */
void sim_network_reset(sim_network *network, const sim_rule *rule);

/* What differs between the two kinds of network. */
typedef struct sim_wire {
    bool (*address)(sim_network *network, rpc_host *host, rpc_address *address,
                    rpc_problem *problem);
    void (*run)(sim_network *network, int64_t until_ns);
    /* A segment that `from` sent has come to the end of its way. */
    void (*arrive)(sim_socket *from, const sim_segment *segment);
    void (*reset)(sim_socket *socket);
    void (*destroy)(sim_network *network);
    void (*rules_changed)(sim_network *network); /* or NULL */
    bool resets_both_ends;
} sim_wire;

typedef struct sim_member {
    rpc_host *host;
    rpc_random jitter;
} sim_member;

struct sim_network {
    rpc_transport transport;
    const sim_wire *wire;
    rpc_loop *loop;
    sim_links links;
    uint64_t digest;  /* of every delivery's time, endpoints and bytes */
    bool stood_still; /* it stopped the loop, because events went on and time did not */
    bool has_ended;   /* it will run no more, so a simulated close need not be sent */
    /* Stands for every peer that is not one of our hosts. Its id follows theirs. */
    rpc_host outside;
    sim_tap *tap;         /* over TCP; or NULL. It must outlive the network */
    sim_watcher *watcher; /* or NULL; so must this */
    uint64_t turned_away; /* over TCP: connections refused for want of descriptors */
    sim_member *members;
    uint32_t host_count;
    uint32_t sockets_made;
    struct rpc_stream_list loose; /* the sockets that no node holds, yet or any more */
};

/* For the two kinds. */
void sim_network_init(sim_network *network, rpc_loop *loop, uint32_t host_count,
                      const sim_wire *wire);
/* NULL if nodes hold every socket. */
sim_socket *sim_network_any_loose(const sim_network *network);

#endif
