/* Who is at the other end of a server's connection. The functions that return a failure return
 * NULL if all is well; a failure is fatal, and in scratch memory. */
#ifndef RPC_SERVER_LOGIN_H
#define RPC_SERVER_LOGIN_H

#include "rpc/sasl_channel.h"
#include "rpc/server_internal.h"

/* Only for a connection that is logging in, uses SASL or has a real user. */
typedef struct server_login {
    rpc_sasl_channel channel;
    rpc_caller caller; /* owns its strings and bytes */
    bool has_offered;
    bool is_established;
    rpc_exception token_refusal; /* during a step */
} server_login;

const call_failure *rpc_login_without_sasl(server_connection *connection);
/* `message` is NULL if it could not be decoded. */
const call_failure *rpc_login_read_sasl(server_connection *connection, const Ipc__RpcSasl *message);
/* Settles the connection's user, and authorises it. */
const call_failure *rpc_login_read_context(server_connection *connection,
                                           const Ipc__IpcConnectionContext *context);
void rpc_login_free(server_login *login);

/* For server_login.c and server_sasl.c. */

static inline rpc_host *login_host(const server_connection *connection)
{
    return connection->server->host;
}

static inline const rpc_security *login_security(const server_connection *connection)
{
    static const rpc_security none;
    const rpc_security *security = connection->server->options.security;
    return security ? security : &none;
}

static inline bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Makes it on first use. */
server_login *rpc_login_of(server_connection *connection);
/* `text` may be NULL, or lie within the old value. */
void rpc_login_set_text(server_connection *connection, const char **field, const char *text);
void rpc_login_forget_caller(rpc_caller *caller);
const call_failure *rpc_login_fatal(server_connection *connection, Ipc__ErrorCode code,
                                    const char *class_name, const char *format, ...)
    RPC_PRINTF(4, 5);
#define unauthorized(connection, ...)                                                              \
    rpc_login_fatal(connection, IPC__ERROR_CODE__FATAL_UNAUTHORIZED, __VA_ARGS__)

#endif
