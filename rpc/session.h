/* Blocking calls over TCP, for a plain C program. A session is a loop, a host, a client and one
 * proxy. It is for one thread at a time; sessions share nothing. */
#ifndef RPC_SESSION_H
#define RPC_SESSION_H

#include "rpc/proxy.h"

typedef struct rpc_session rpc_session;

/* `servers` is HOST:PORT, or several with commas between, and takes the place of the options'
 * servers. It looks the names up and connects to nothing yet. What the options point to is borrowed
 * for the session's life. NULL and a problem on failure. */
rpc_session *rpc_session_open(const char *servers, rpc_proxy_options options, rpc_problem *problem);
/* NULL is allowed. */
void rpc_session_close(rpc_session *session);

/* Waits until one of the servers takes a connection, as RPC.waitForProxy is meant to. False and an
 * error if none has after `timeout_ns`, which may be RPC_NEVER. */
bool rpc_session_wait(rpc_session *session, int64_t timeout_ns);

/* The response, or NULL and an error. It is lent until the next call ends, so it may be part of
 * that call's request. */
const void *rpc_session_call(rpc_session *session, const char *method, const void *request);

/* Asks the server. False with no error if it lacks the method, or this version of the protocol. */
bool rpc_session_supports(rpc_session *session, const char *method);

/* Of the latest of the three functions above, or NULL. Lent until the next. */
const rpc_exception *rpc_session_error(const rpc_session *session);
/* Lent, for rpc_proxy_set_caller_context. */
rpc_proxy *rpc_session_proxy(const rpc_session *session);

#endif
