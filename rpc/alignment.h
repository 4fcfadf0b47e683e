/* Hadoop's AlignmentContext, on a server. Every response carries the server's state id. A client
 * sends back the highest that it has seen, and its call does not run until the server is as far. */
#ifndef RPC_ALIGNMENT_H
#define RPC_ALIGNMENT_H

#include "rpc/server.h"

#define RPC_NO_STATE_ID INT64_MIN

typedef struct rpc_alignment rpc_alignment;
struct rpc_alignment {
    int64_t (*state_id)(rpc_alignment *self);
    /* Asked as a call is read. `*awaited` starts as the client's state id or RPC_NO_STATE_ID, and
     * may be lowered. Returns NULL, or lends the exception that refuses the call. */
    const rpc_exception *(*receive)(rpc_alignment *self, const rpc_protocol *protocol,
                                    const rpc_method *method, int64_t *awaited);
};

/* `alignment` is borrowed for the server's life. */
void rpc_server_align(rpc_server *server, rpc_alignment *alignment);
/* Says that the state id has risen. The calls that waited for it are queued again, later. */
void rpc_server_state_advanced(rpc_server *server);

#endif
