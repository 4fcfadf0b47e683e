/* Lets someone watch the connections of outside clients, from the clients' side of the faults: it
 * sees a request that a partition holds back, and does not see a reply that one does. */
#ifndef SIM_TAP_H
#define SIM_TAP_H

#include "rpc/stream.h"

typedef struct sim_tap sim_tap;
struct sim_tap {
    /* Returns what the other functions get as `connection`. */
    void *(*opened)(sim_tap *self, rpc_host *server);
    void (*client_sent)(void *connection, rpc_bytes bytes);
    void (*client_received)(void *connection, rpc_bytes bytes);
    /* The last call. `how` is what the client saw, or RPC_END_NONE if it was the one to close. */
    void (*closed)(void *connection, rpc_stream_end how);
    /* What SASL's integrity or privacy layer carries. Only the server can read it, so this is seen
     * from the server's side of the faults. */
    void (*unwrapped)(void *connection, bool from_client, rpc_bytes bytes);
};

#endif
