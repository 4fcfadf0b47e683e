/* One end of a connection, and the segments that it has sent and that are still under way. They
 * arrive in order and none is dropped: across a partition they wait for a retransmission that
 * gets through, until the kernel would give up. */
#ifndef SIM_SOCKET_H
#define SIM_SOCKET_H

#include "sim/network.h"

enum {
    SIM_PACKET_BYTES = 1448 /* Ethernet's. Writes are joined up to it and split past it */
};

typedef enum sim_segment_kind {
    SIM_SYN,
    SIM_SYN_ACK,
    SIM_ACK,
    SIM_DATA,
    SIM_FIN,
    SIM_RST,
    SIM_GAVE_UP, /* not sent: tells the wire that retransmission has timed out */
} sim_segment_kind;

struct sim_segment {
    sim_segment *next;
    int64_t left_ns;
    int64_t due_ns;
    rpc_timer timer; /* runs only for a socket's first */
    sim_segment_kind kind;
    size_t offset; /* of its bytes, from those of an earlier segment */
    size_t size;
    uint8_t bytes[];
};

/* Its host is `stream.host`. While no node holds it, it is on the network's list `loose`. */
struct sim_socket {
    rpc_stream stream;
    rpc_host *peer_host;
    sim_segment *last; /* of a ring, so the first follows it; or NULL */
    uint32_t serial;   /* in the order that they were made */
    uint8_t retransmissions;
    bool open : 1; /* a node holds `stream` */
    /* In simulation. Resets do not echo, so one that has sent or had one sends no other. */
    bool is_server : 1, is_reset : 1;
    /* In simulation, of the whole connection; kept at the client's end. */
    bool is_established : 1, is_busy : 1;
    uint8_t syn_backoffs;
};

static inline sim_network *sim_network_of(const sim_socket *socket)
{
    return (sim_network *)socket->stream.host->transport;
}

void sim_socket_init(sim_socket *socket, rpc_host *host, rpc_host *peer_host);
/* Says that a node is about to hold it, or has let it go. */
void sim_socket_set_open(sim_socket *socket, bool open);
/* Drops what is under way and leaves the network; the caller frees the memory. */
void sim_socket_finish(sim_socket *socket);

/* Whether a rule of `kind` covers what it sends. */
bool sim_socket_is_under(const sim_socket *socket, fault_kind kind);
void sim_socket_send(sim_socket *socket, rpc_bytes bytes);
/* A segment with no bytes, which leaves after `delay_ns`. */
void sim_socket_signal(sim_socket *socket, sim_segment_kind kind, int64_t delay_ns);
/* Drops the segments that a partition has kept from leaving. */
void sim_socket_drop_stalled(sim_socket *socket);
/* Ends the stream, if a node still holds it. */
void sim_socket_end(sim_socket *socket, rpc_stream_end why);

size_t sim_socket_bytes_under_way(const sim_socket *socket);
/* How much of what is under way, and of `unread_bytes` at the peer, no kernel has room for. */
size_t sim_socket_unsent(const sim_socket *socket, size_t unread_bytes);

/* Folds a delivery into the network's digest. */
void sim_socket_digest(const sim_socket *from, sim_segment_kind kind, rpc_bytes bytes);
/* Folds in the plain frames that a concealed stream writes. */
void sim_socket_reveal(rpc_stream *stream, rpc_revealed kind, rpc_bytes plain);

#endif
