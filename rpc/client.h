/* Hadoop's ipc.Client: a pool of connections, each carrying many calls at once. It retries
 * connects but never calls; most code wants rpc/proxy.h, which is built on this. */
#ifndef RPC_CLIENT_H
#define RPC_CLIENT_H

#include "rpc/auth.h"
#include "rpc/binding.h"
#include "rpc/caller_context.h"
#include "rpc/map.h"
#include "rpc/retry_policy.h"
#include "rpc/stream.h"

typedef struct rpc_client rpc_client;

/* Calls share a connection if their server, protocol and all of these are equal. */
typedef struct rpc_connection_options {
    const char *user;                   /* borrowed for the client's life */
    const rpc_credentials *credentials; /* or NULL, for SIMPLE */
    /* Silence on the connection while calls wait, not a deadline for one call. 0: none. */
    int64_t rpc_timeout_ns;
    int64_t ping_interval_ns;
    int64_t max_idle_ns;
    size_t max_response_bytes; /* 0: no limit */
    bool ping;
    int32_t connect_timeout_retries;
    int64_t connect_timeout_ns;      /* 0: none */
    rpc_retry_policy connect_policy; /* for every failure but a timeout */
} rpc_connection_options;

/* Exactly one of `response` and `error` is set, and neither outlives the callback. */
typedef void rpc_done(void *context, const void *response, const rpc_exception *error);

/* One try of a call. The caller fills the first part, and keeps the struct and all that it points
 * to until `done` runs or the try is abandoned. */
typedef struct rpc_outgoing {
    const rpc_stub *stub;
    rpc_bytes request; /* encoded */
    int32_t call_id;
    int32_t retry_count;
    rpc_op *op;                       /* or NULL */
    const rpc_caller_context *caller; /* or NULL */
    /* Or NULL. Sent unless it is RPC_NO_STATE_ID (rpc/alignment.h), and raised by a success. */
    int64_t *state_id;
    bool is_retry;
    rpc_done *done;
    void *context;

    bool attempting;
    struct rpc_connection *connection;
    TAILQ_ENTRY(rpc_outgoing) link;
    struct rpc_indexed_call *indexed; /* or NULL */
} rpc_outgoing;

/* Draws a new client id. */
rpc_client *rpc_client_create(rpc_host *host);
/* Closes the connections. No call may be waiting, and this is not for use inside a `done`. */
void rpc_client_destroy(rpc_client *client);
rpc_host *rpc_client_host(const rpc_client *client);

int32_t rpc_next_call_id(rpc_host *host);

/* `server->name` is borrowed for the client's life. */
void rpc_client_send(rpc_client *client, const rpc_endpoint *server,
                     const rpc_connection_options *options, rpc_outgoing *call);
/* No callback follows. If the request has left, its reply is read and dropped. */
void rpc_client_abandon(rpc_outgoing *call);

#endif
