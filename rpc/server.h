/* Hadoop's ipc.Server. Its threads are modelled, not spawned: readers, the call queue and the
 * handlers are capacities, and a handler is held for the method's service time before its
 * function runs. */
#ifndef RPC_SERVER_H
#define RPC_SERVER_H

#include "rpc/auth.h"
#include "rpc/caller_context.h"
#include "rpc/protocol.h"
#include "rpc/queue/call_queue.h"
#include "rpc/stream.h"

typedef struct rpc_server rpc_server;

#define RPC_SERVICE_DRAWN (-1)

typedef struct rpc_server_options {
    uint32_t readers;
    uint32_t handlers;
    uint32_t queue_per_handler;
    /* When the queue is full: block the reader, or refuse the call and close its connection. */
    bool backoff;
    bool backoff_fails_over; /* refuse with StandbyException, not RetriableException */
    uint32_t listen_backlog;
    uint32_t max_connections; /* 0: no limit */
    size_t max_request_bytes;
    const rpc_security *security; /* NULL: SIMPLE, and anyone may call */

    /* While there are `idle_threshold` connections, each scan closes up to `idle_kill_max`. */
    uint32_t idle_threshold;
    uint32_t idle_kill_max;
    int64_t idle_scan_interval_ns;
    int64_t max_idle_ns;
    int64_t purge_interval_ns; /* a connection whose replies are stuck this long is closed */

    /* Asked once for each method that is added. NULL: every service time is 0. */
    int64_t (*service_ns)(const void *context, const rpc_method *method);
    /* Asked for each call of a method for which that gave RPC_SERVICE_DRAWN. */
    int64_t (*draw_service_ns)(const void *context, const rpc_method *method);
    const void *service_context;
} rpc_server_options;

/* Hadoop's defaults, with one handler. */
rpc_server_options rpc_server_defaults(void);

rpc_server *rpc_server_create(rpc_host *host, const rpc_server_options *options);
/* Also frees the calls that have not been answered. Not for use inside one of its handlers. */
void rpc_server_destroy(rpc_server *server);

/* Replaces the queue, which is first-in, first-out at the start, and the scheduler. It may be
 * called at any time: the calls that are waiting are served before any that come later. */
void rpc_server_set_queueing(rpc_server *server, const rpc_queueing *queueing);
/* Makes a new server take the read/write lock of `owner`, on the same host, instead of its own.
 * They must be destroyed together. */
void rpc_server_share_lock(rpc_server *server, rpc_server *owner);

/* Serves a protocol, beside any others and other versions. `context` goes to its handlers. */
void rpc_server_add(rpc_server *server, const rpc_protocol *protocol, void *context);

/* Port 0 takes a free port, which is written back. */
bool rpc_server_listen(rpc_server *server, rpc_address *address, rpc_problem *problem);
/* If the port is 0, takes the first that is free of `ranges`, such as "50000-50050,50100". With
 * another port, or no ranges, it is rpc_server_listen. */
bool rpc_server_listen_within(rpc_server *server, rpc_address *address, const char *ranges,
                              rpc_problem *problem);
/* Serves a connection that another's listener accepted, so a server can be made on first use. */
void rpc_server_adopt(rpc_server *server, rpc_stream *stream);
/* Closes the port and every connection, and drops the calls that no handler function has seen.
 * The server can listen again. */
void rpc_server_stop(rpc_server *server);

/* For handlers. A call is valid until it has been answered and every hold is released, even if
 * its connection closes. A handler that returns without answering gives up its thread and lock. */
void rpc_reply(rpc_incoming *call, const void *response);
/* Answers with the method's response type and no field set. */
void rpc_reply_empty(rpc_incoming *call);
void rpc_throw(rpc_incoming *call, const char *class_name, const char *format, ...)
    RPC_PRINTF(3, 4);

/* Keeps the answer from leaving until the hold is released, as a write waits for its commit. */
void rpc_incoming_hold(rpc_incoming *call);
void rpc_incoming_release(rpc_incoming *call);
/* For a method that answers before its work is durable. If this is true, a fault waits for the
 * call to be committed and not yet answered, so hold the answer until it is. */
bool rpc_incoming_commit_is_watched(const rpc_incoming *call);
/* Keeps the handler thread, and the lock, until the call is answered. */
void rpc_incoming_keep_handler(rpc_incoming *call);
/* For a call that keeps its handler: gives up the lock, and once it is its turn again runs the
 * handler function afresh. */
void rpc_incoming_run_again(rpc_incoming *call);

/* False once its connection has closed, so that no answer can reach the caller. */
bool rpc_incoming_is_connected(const rpc_incoming *call);

/* These lend what they return for the call's life. */
const rpc_method *rpc_incoming_method(const rpc_incoming *call);
const rpc_call_identity *rpc_incoming_identity(const rpc_incoming *call);
const char *rpc_incoming_user(const rpc_incoming *call);
const rpc_caller_context *rpc_incoming_caller_context(const rpc_incoming *call); /* or NULL */
rpc_bytes rpc_incoming_request(const rpc_incoming *call);                        /* still encoded */

#endif
