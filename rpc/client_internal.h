/* Shared by the client's parts: client.c (the pool), client_connection.c (connects, timers and
 * requests) and client_reader.c (replies). */
#ifndef RPC_CLIENT_INTERNAL_H
#define RPC_CLIENT_INTERNAL_H

#include <bsd/sys/tree.h>

#include "proto/ipc.pb-c.h"
#include "rpc/client.h"
#include "rpc/client_login.h"
#include "rpc/engine.h"

/* Hadoop's ConnectionId. */
typedef struct connection_key {
    rpc_endpoint server;
    const rpc_protocol *protocol;
    const rpc_connection_options *options; /* a connection's are shared, without credentials */
    const rpc_credentials *credentials;
} connection_key;

typedef struct rpc_connection {
    RB_ENTRY(rpc_connection) link;
    rpc_client *client;
    connection_key key;
    enum {
        CONNECTING,
        SLEEPING,
        LOGGING_IN,
        OPEN,
        BROKEN /* it ended while idle, which Hadoop learns only by failing the next call */
    } state : 8;
    rpc_stream_end end : 8;
    uint32_t silent_periods; /* read timeouts in a row */
    rpc_stream *stream;
    TAILQ_HEAD(outgoing_list, rpc_outgoing) calls;

    /* Deadlines move with every call, so the timer is left to ring early and be set again. */
    rpc_timer timer;
    int64_t timer_due_ns;
    int64_t deadline_ns;
    int64_t last_activity_ns;

    int32_t connect_failures;
    int32_t connect_timeouts;
} connection;

typedef struct call_key {
    const connection *on;
    uint64_t call_id;
} call_key;

typedef struct rpc_indexed_call {
    rpc_map_entry entry;
    call_key key;
    rpc_outgoing *call;
} indexed_call;

/* A connection's credentials are its own copy, within its login. NULL if it has none. */
static inline client_login *rpc_connection_login(const connection *self)
{
    const rpc_credentials *credentials = self->key.credentials;
    return credentials ? RPC_OWNER(credentials, client_login, credentials) : NULL;
}

struct rpc_client {
    rpc_host *host;
    RB_HEAD(connection_pool, rpc_connection) connections;
    rpc_map calls_by_id; /* the first of each connection's; filled when replies come out of order */
    uint8_t id[RPC_CLIENT_ID_BYTES];
};

static inline rpc_host *rpc_connection_host(const connection *self)
{
    return self->client->host;
}

/* client.c */
void rpc_client_forget(connection *self);

/* client_connection.c */
void rpc_connection_start(connection *self);
/* Sends the context and the waiting calls. */
void rpc_connection_open(connection *self);
void rpc_connection_send(connection *self, rpc_outgoing *call);
void rpc_connection_answer(connection *self, rpc_outgoing *call, const void *response,
                           const rpc_exception *error);
void rpc_connection_restart_silence(connection *self);
/* The message is in scratch memory. */
rpc_exception rpc_connection_error(const connection *self, const char *class_name,
                                   const char *what);
/* Both fail its calls and free it. */
void rpc_connection_close(connection *self, const rpc_exception *error);
void rpc_connection_fail(connection *self, const char *class_name, const char *what);

/* client_reader.c */
size_t rpc_connection_read(void *context, rpc_bytes input);

#endif
