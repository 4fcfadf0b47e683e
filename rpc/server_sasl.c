/* SASL negotiation, with the errors of Hadoop's Server.Connection. */
#include "rpc/server_login.h"

#include "rpc/cyrus.h"

static const rpc_auth_method offer_order[] = {RPC_AUTH_TOKEN, RPC_AUTH_KERBEROS, RPC_AUTH_SIMPLE};

static unsigned methods_of(const server_connection *connection)
{
    unsigned methods = login_security(connection)->methods;
    return methods ? methods : RPC_AUTH_SIMPLE;
}

static const call_failure *not_enabled(server_connection *connection, const char *method)
{
    const char *list = "";
    for (size_t i = 0; i < RPC_COUNT(offer_order); i++)
        if (methods_of(connection) & offer_order[i])
            list = rpc_arena_format(rpc_scratch(login_host(connection)), "%s%s%s", list,
                                    *list ? ", " : "", rpc_auth_method_name(offer_order[i]));
    return unauthorized(connection, RPC_ACCESS_CONTROL_EXCEPTION,
                        "%s authentication is not enabled.  Available:[%s]", method, list);
}

const call_failure *rpc_login_without_sasl(server_connection *connection)
{
    return methods_of(connection) & RPC_AUTH_SIMPLE ? NULL : not_enabled(connection, "SIMPLE");
}

/* The caller is only a claim until the login is established. */
static bool find_password(void *context, rpc_bytes identifier, rpc_bytes *password)
{
    server_connection *connection = context;
    server_login *login = connection->login;
    const rpc_security *security = login_security(connection);
    rpc_token_secret *secret = rpc_arena_alloc(rpc_scratch(login_host(connection)), sizeof *secret);
    rpc_exception refusal = {RPC_INVALID_TOKEN_EXCEPTION, "The token is not valid", false};
    if (!security->find_token ||
        !security->find_token(security->context, identifier, secret, &refusal)) {
        login->token_refusal = refusal;
        return false;
    }
    if (!secret->user) {
        login->token_refusal = (rpc_exception){
            RPC_ACCESS_CONTROL_EXCEPTION, "Can't retrieve username from tokenIdentifier.", false};
        return false;
    }
    rpc_caller *caller = &login->caller;
    rpc_login_set_text(connection, &caller->user, secret->user);
    rpc_login_set_text(connection, &caller->real_user, secret->real_user);
    rpc_free((uint8_t *)caller->token_identifier.bytes);
    caller->token_identifier =
        (rpc_bytes){rpc_copy(&login_host(connection)->heap, identifier.bytes, identifier.size),
                    identifier.size};
    *password = (rpc_bytes){secret->password, secret->password_size};
    return true;
}

static Ipc__RpcSasl__SaslAuth *describe(server_connection *connection, rpc_auth_method method)
{
    rpc_arena *arena = rpc_scratch(login_host(connection));
    Ipc__RpcSasl__SaslAuth *auth = rpc_message_new(arena, &ipc__rpc_sasl__sasl_auth__descriptor);
    auth->method = (char *)rpc_auth_method_name(method);
    auth->mechanism = (char *)rpc_mechanism_name(method);
    if (method == RPC_AUTH_TOKEN) {
        auth->protocol = "";
        auth->server_id = RPC_SASL_TOKEN_SERVER;
    } else if (method == RPC_AUTH_KERBEROS) {
        const char *principal = login_security(connection)->principal;
        char *rest = rpc_arena_format(arena, "%s", principal ? principal : "");
        auth->protocol = strsep(&rest, "/@");
        auth->server_id = rest ? strsep(&rest, "/@") : "";
    }
    return auth;
}

static void start_sasl(server_connection *connection, rpc_auth_method method)
{
    const rpc_security *security = login_security(connection);
    const Ipc__RpcSasl__SaslAuth *auth = describe(connection, method);
    server_login *login = connection->login;
    rpc_channel_finish(&login->channel);
    rpc_login_forget_caller(&login->caller);
    login->caller.method = method;
    login->channel.sasl = rpc_sasl_create(
        login_host(connection),
        &(rpc_sasl_options){.method = method,
                            .is_server = true,
                            .protections = security->protections,
                            .service = auth->protocol,
                            .server_name = auth->server_id,
                            .principal = security->principal,
                            .keytab = security->keytab,
                            .find_password = method == RPC_AUTH_TOKEN ? find_password : NULL,
                            .context = connection});
}

static const call_failure *step_failure(server_connection *connection)
{
    const server_login *login = connection->login;
    rpc_exception refusal = login->token_refusal;
    if (!refusal.class_name)
        refusal = (rpc_exception){RPC_SASL_EXCEPTION, rpc_sasl_error(login->channel.sasl), false};
    return unauthorized(connection, refusal.class_name, "%s", refusal.message);
}

static void send_message(server_connection *connection, const Ipc__RpcSasl *message)
{
    connection->written_bytes +=
        rpc_channel_send(&connection->login->channel, connection->stream, message);
}

static void switch_to_simple(server_connection *connection)
{
    rpc_login_free(connection->login);
    connection->login = NULL;
    connection->state = EXPECT_CONTEXT;
}

/* The offer of tokens already holds the challenge, which saves a round trip. */
static const call_failure *offer(server_connection *connection)
{
    Ipc__RpcSasl__SaslAuth *auths[RPC_COUNT(offer_order)];
    Ipc__RpcSasl message = rpc_sasl_message(IPC__RPC_SASL__STATE__NEGOTIATE, (rpc_bytes){NULL, 0});
    message.auths = auths;
    for (size_t i = 0; i < RPC_COUNT(offer_order); i++) {
        if (!(methods_of(connection) & offer_order[i]))
            continue;
        Ipc__RpcSasl__SaslAuth *auth = describe(connection, offer_order[i]);
        auths[message.n_auths++] = auth;
        if (offer_order[i] != RPC_AUTH_TOKEN)
            continue;
        rpc_bytes challenge;
        start_sasl(connection, RPC_AUTH_TOKEN);
        if (rpc_sasl_step(connection->login->channel.sasl, (rpc_bytes){NULL, 0}, &challenge) ==
            RPC_SASL_FAILED)
            return step_failure(connection);
        auth->has_challenge = true;
        auth->challenge = (ProtobufCBinaryData){challenge.size, (uint8_t *)challenge.bytes};
    }
    connection->login->has_offered = true;
    send_message(connection, &message);
    return NULL;
}

static const call_failure *take_token(server_connection *connection, const Ipc__RpcSasl *request)
{
    server_login *login = connection->login;
    rpc_sasl *sasl = login->channel.sasl;
    if (!request->has_token || !sasl)
        return unauthorized(connection, RPC_SASL_EXCEPTION, "Client did not send a token");
    rpc_bytes token;
    rpc_sasl_status status = rpc_sasl_step(sasl, rpc_binary_bytes(request->token), &token);
    if (status == RPC_SASL_FAILED)
        return step_failure(connection);
    if (status == RPC_SASL_CONTINUES) {
        Ipc__RpcSasl challenge = rpc_sasl_message(IPC__RPC_SASL__STATE__CHALLENGE,
                                                  token.bytes ? token : RPC_EMPTY_TOKEN);
        send_message(connection, &challenge);
        return NULL;
    }
    if (login->caller.method == RPC_AUTH_KERBEROS) {
        rpc_login_set_text(connection, &login->caller.principal, rpc_sasl_client_principal(sasl));
        rpc_login_set_text(connection, &login->caller.user, login->caller.principal);
    }
    if (!login->caller.user)
        return unauthorized(connection, RPC_SASL_EXCEPTION, "The login names no user");
    Ipc__RpcSasl success = rpc_sasl_message(IPC__RPC_SASL__STATE__SUCCESS, token);
    send_message(connection, &success);
    login->caller.protection = rpc_channel_establish(&login->channel);
    login->is_established = true;
    connection->state = EXPECT_CONTEXT;
    return NULL;
}

/* 0 unless it is exactly one of the offers. */
static rpc_auth_method chosen_method(server_connection *connection,
                                     const Ipc__RpcSasl__SaslAuth *chosen)
{
    for (size_t i = 0; i < RPC_COUNT(offer_order); i++) {
        const Ipc__RpcSasl__SaslAuth *auth = describe(connection, offer_order[i]);
        if (methods_of(connection) & offer_order[i] && same_text(auth->method, chosen->method) &&
            same_text(auth->mechanism, chosen->mechanism) &&
            same_text(auth->protocol, chosen->protocol) &&
            same_text(auth->server_id, chosen->server_id) && !chosen->has_challenge)
            return offer_order[i];
    }
    return 0;
}

/* A client may guess the method before it has seen the offer. */
static const call_failure *initiate(server_connection *connection, const Ipc__RpcSasl *request)
{
    server_login *login = connection->login;
    if (request->n_auths != 1)
        return unauthorized(connection, RPC_SASL_EXCEPTION, "Client mechanism is malformed");
    rpc_auth_method method = chosen_method(connection, request->auths[0]);
    if (!method)
        return login->has_offered ? not_enabled(connection, request->auths[0]->method)
                                  : offer(connection);
    if (method == RPC_AUTH_SIMPLE) {
        switch_to_simple(connection);
        return NULL;
    }
    if (method != RPC_AUTH_TOKEN || login->caller.method != RPC_AUTH_TOKEN)
        start_sasl(connection, method);
    return take_token(connection, request);
}

/* A server that offers only SIMPLE answers NEGOTIATE with SUCCESS, and goes on without SASL. */
static const call_failure *decline(server_connection *connection, const Ipc__RpcSasl *request)
{
    if (request->state != IPC__RPC_SASL__STATE__NEGOTIATE)
        return unauthorized(connection, RPC_ACCESS_CONTROL_EXCEPTION,
                            "Only SIMPLE authentication is enabled");
    Ipc__RpcSasl success = rpc_sasl_message(IPC__RPC_SASL__STATE__SUCCESS, (rpc_bytes){NULL, 0});
    send_message(connection, &success);
    switch_to_simple(connection);
    return NULL;
}

const call_failure *rpc_login_read_sasl(server_connection *connection, const Ipc__RpcSasl *message)
{
    const Ipc__ErrorCode bad_header = IPC__ERROR_CODE__FATAL_INVALID_RPC_HEADER;
    server_login *login = rpc_login_of(connection);
    if (connection->state != EXPECT_SASL && !login->is_established)
        return rpc_login_fatal(connection, bad_header, RPC_SERVER_EXCEPTION,
                               "SASL protocol not requested by client");
    if (!message)
        return rpc_login_fatal(connection, IPC__ERROR_CODE__FATAL_DESERIALIZING_REQUEST,
                               RPC_SERVER_EXCEPTION, "Error decoding the SASL message");
    if (methods_of(connection) == RPC_AUTH_SIMPLE)
        return decline(connection, message);
    if (message->state == IPC__RPC_SASL__STATE__WRAP)
        return rpc_login_fatal(connection, bad_header, RPC_SASL_EXCEPTION,
                               "Server is not wrapping data");
    if (login->is_established)
        return rpc_login_fatal(connection, bad_header, RPC_SASL_EXCEPTION,
                               "Negotiation is already complete");
    if (message->state == IPC__RPC_SASL__STATE__INITIATE)
        return initiate(connection, message);
    if (message->state == IPC__RPC_SASL__STATE__RESPONSE)
        return take_token(connection, message);
    if (message->state != IPC__RPC_SASL__STATE__NEGOTIATE)
        return unauthorized(connection, RPC_SASL_EXCEPTION, "Client sent unsupported state %s",
                            message->state == IPC__RPC_SASL__STATE__SUCCESS ? "SUCCESS"
                                                                            : "CHALLENGE");
    return login->has_offered ? unauthorized(connection, RPC_ACCESS_CONTROL_EXCEPTION,
                                             "Client already attempted negotiation")
                              : offer(connection);
}
