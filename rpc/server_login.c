/* A connection's user: what the client claims, its short name, and its authorisation. */
#include "rpc/server_login.h"

#include "rpc/shared.h"

server_login *rpc_login_of(server_connection *connection)
{
    if (!connection->login) {
        connection->login = RPC_NEW(&login_host(connection)->heap, server_login);
        *connection->login = (server_login){
            .channel = {.host = login_host(connection), .is_server = true},
            .caller = {.method = RPC_AUTH_SIMPLE,
                       .protection = RPC_PROTECT_AUTHENTICATION,
                       .peer = connection->peer},
        };
    }
    return connection->login;
}

void rpc_login_set_text(server_connection *connection, const char **field, const char *text)
{
    char *old = (char *)*field;
    *field = text ? rpc_copy_text(&login_host(connection)->heap, text) : NULL;
    rpc_free(old);
}

void rpc_login_forget_caller(rpc_caller *caller)
{
    rpc_free((char *)caller->user);
    rpc_free((char *)caller->real_user);
    rpc_free((char *)caller->principal);
    rpc_free((uint8_t *)caller->token_identifier.bytes);
    *caller = (rpc_caller){
        .method = RPC_AUTH_SIMPLE, .protection = RPC_PROTECT_AUTHENTICATION, .peer = caller->peer};
}

void rpc_login_free(server_login *login)
{
    rpc_channel_finish(&login->channel);
    rpc_login_forget_caller(&login->caller);
    rpc_free(login);
}

const call_failure *rpc_login_fatal(server_connection *connection, Ipc__ErrorCode code,
                                    const char *class_name, const char *format, ...)
{
    rpc_arena *arena = rpc_scratch(login_host(connection));
    call_failure *failure = rpc_arena_alloc(arena, sizeof *failure);
    va_list arguments;
    va_start(arguments, format);
    *failure = (call_failure){IPC__STATUS__FATAL, code, class_name,
                              rpc_arena_vformat(arena, format, arguments)};
    va_end(arguments);
    return failure;
}

static const char *short_name(server_connection *connection, const char *name)
{
    const rpc_security *security = login_security(connection);
    if (!strpbrk(name, "/@") || !connection->server->options.security)
        return name;
    if (security->short_name)
        return security->short_name(security->context, name);
    const char *realm = strchr(name, '@');
    if (realm && security->methods & RPC_AUTH_KERBEROS && security->principal &&
        !same_text(realm, strchr(security->principal, '@')))
        return NULL;
    return rpc_arena_format(rpc_scratch(login_host(connection)), "%.*s", (int)strcspn(name, "/@"),
                            name);
}

static const call_failure *shorten(server_connection *connection, const char **name)
{
    if (!*name)
        return NULL;
    const char *shortened = short_name(connection, *name);
    if (!shortened)
        return unauthorized(connection, RPC_ACCESS_CONTROL_EXCEPTION,
                            "Illegal principal name %s: No rules applied to %s", *name, *name);
    rpc_login_set_text(connection, name, shortened);
    return NULL;
}

/* Under SASL the login names the user, and only Kerberos lets the context name another. */
static const call_failure *take_claim(server_connection *connection,
                                      const Ipc__UserInformation *claim)
{
    rpc_caller *caller = &rpc_login_of(connection)->caller;
    const char *claimed = claim ? claim->effective_user : NULL;
    if (caller->method == RPC_AUTH_SIMPLE) {
        rpc_login_set_text(connection, &caller->user, claimed ? claimed : "");
        rpc_login_set_text(connection, &caller->real_user, claimed ? claim->real_user : NULL);
    } else if (claimed && strcmp(claimed, caller->user) != 0) {
        if (caller->method == RPC_AUTH_TOKEN)
            return unauthorized(connection, RPC_ACCESS_CONTROL_EXCEPTION,
                                "Authenticated user (%s (auth:TOKEN)) doesn't match what the "
                                "client claims to be (%s (auth:SIMPLE))",
                                caller->user, claimed);
        rpc_login_set_text(connection, &caller->real_user, caller->user);
        rpc_login_set_text(connection, &caller->user, claimed);
    }
    const call_failure *failure = shorten(connection, &caller->user);
    return failure ? failure : shorten(connection, &caller->real_user);
}

static const call_failure *authorize(server_connection *connection, const char *protocol)
{
    const rpc_security *security = login_security(connection);
    const rpc_caller *caller = &connection->login->caller;
    rpc_exception refusal = {RPC_AUTHORIZATION_EXCEPTION, "The connection is not authorized",
                             false};
    if (security->authorize && !security->authorize(security->context, caller, protocol, &refusal))
        return unauthorized(connection, refusal.class_name, "%s", refusal.message);
    if (!security->authorize && caller->principal && caller->real_user)
        return unauthorized(connection, RPC_AUTHORIZATION_EXCEPTION,
                            "User: %s is not allowed to impersonate %s", caller->principal,
                            caller->user);
    return NULL;
}

const call_failure *rpc_login_read_context(server_connection *connection,
                                           const Ipc__IpcConnectionContext *context)
{
    const call_failure *failure = take_claim(connection, context->user);
    if (!failure)
        failure = authorize(connection, context->protocol);
    if (failure)
        return failure;
    server_login *login = connection->login;
    rpc_caller *caller = &login->caller;
    connection->user =
        rpc_share(login_host(connection)->loop, caller->user, strlen(caller->user) + 1);
    rpc_login_set_text(connection, &caller->user, NULL);
    bool used_sasl = login->has_offered || login->is_established || login->channel.sasl;
    if (!(connection->server->options.security && used_sasl) && !caller->real_user) {
        rpc_login_free(connection->login);
        connection->login = NULL;
    }
    return NULL;
}

rpc_caller rpc_incoming_caller(const rpc_incoming *call)
{
    const server_connection *connection = call->connection;
    rpc_caller caller = {.method = RPC_AUTH_SIMPLE, .protection = RPC_PROTECT_AUTHENTICATION};
    if (connection->login)
        caller = connection->login->caller;
    caller.peer = connection->peer;
    caller.user = connection->user;
    return caller;
}
