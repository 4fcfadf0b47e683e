/* Lets someone watch all that a network carries. Watching changes nothing. */
#ifndef SIM_WATCHER_H
#define SIM_WATCHER_H

#include "sim/socket.h"

struct sim_watcher {
    /* A segment has come to the end of its way. Over TCP, only data is sure to be told. */
    void (*carried)(sim_watcher *self, const sim_socket *from, sim_segment_kind kind,
                    rpc_bytes bytes);
    /* Over TCP: what a socket has read, which is all that is seen of a peer outside. */
    void (*received)(sim_watcher *self, const sim_socket *to, rpc_bytes bytes);
    /* What SASL's integrity or privacy layer carries to or from the socket. */
    void (*revealed)(sim_watcher *self, const sim_socket *socket, rpc_revealed kind,
                     rpc_bytes plain);
    /* The socket is about to be freed. */
    void (*finished)(sim_watcher *self, const sim_socket *socket);
};

#define SIM_WATCH(network, event, ...)                                                             \
    ((network)->watcher ? (network)->watcher->event((network)->watcher, __VA_ARGS__) : (void)0)

#endif
