/* The steps and errors are those of Hadoop's SaslRpcClient. */
#include "rpc/client_login.h"

#include <fnmatch.h>

#include "rpc/cyrus.h"

enum {
    PART_COUNT = 6
};

static rpc_bytes text_bytes(const char *text)
{
    return (rpc_bytes){(const uint8_t *)text, text ? strlen(text) + 1 : 0};
}

static void list_parts(const rpc_credentials *credentials, rpc_bytes parts[PART_COUNT])
{
    parts[0] = text_bytes(credentials->real_user);
    parts[1] = text_bytes(credentials->server_principal);
    parts[2] = text_bytes(credentials->principal);
    parts[3] = text_bytes(credentials->keytab);
    parts[4] = credentials->token.identifier;
    parts[5] = credentials->token.password;
}

static int switches_of(const rpc_credentials *credentials)
{
    return (int)(credentials->protections & 0xff) << 3 | credentials->prefers_simple << 2 |
           credentials->secure << 1 | credentials->allow_simple_fallback;
}

int rpc_credentials_compare(const rpc_credentials *a, const rpc_credentials *b)
{
    if (!a || !b)
        return !b - !a;
    rpc_bytes x[PART_COUNT], y[PART_COUNT];
    list_parts(a, x);
    list_parts(b, y);
    int order = switches_of(a) - switches_of(b);
    for (size_t i = 0; !order && i < PART_COUNT; i++)
        if (x[i].size != y[i].size)
            order = x[i].size < y[i].size ? -1 : 1;
        else if (x[i].size)
            order = memcmp(x[i].bytes, y[i].bytes, x[i].size);
    return order;
}

static bool is_secure(const rpc_credentials *credentials)
{
    return credentials->secure || credentials->server_principal;
}

bool rpc_credentials_need_sasl(const rpc_credentials *credentials)
{
    return credentials && (is_secure(credentials) || credentials->token.identifier.size);
}

client_login *rpc_client_login_create(rpc_host *host, const rpc_credentials *credentials)
{
    rpc_bytes parts[PART_COUNT];
    list_parts(credentials, parts);
    size_t size = 0;
    for (size_t i = 0; i < PART_COUNT; i++)
        size += parts[i].size;
    client_login *self = rpc_alloc(&host->heap, sizeof *self + size);
    uint8_t *next = self->texts;
    for (size_t i = 0; i < PART_COUNT; i++) {
        parts[i].bytes = parts[i].size ? memcpy(next, parts[i].bytes, parts[i].size) : NULL;
        next += parts[i].size;
    }
    self->credentials = *credentials;
    self->credentials.real_user = (const char *)parts[0].bytes;
    self->credentials.server_principal = (const char *)parts[1].bytes;
    self->credentials.principal = (const char *)parts[2].bytes;
    self->credentials.keytab = (const char *)parts[3].bytes;
    self->credentials.token = (rpc_token){parts[4], parts[5]};
    self->channel.host = host;
    self->method = RPC_AUTH_SIMPLE;
    return self;
}

void rpc_client_login_destroy(client_login *self)
{
    rpc_channel_finish(&self->channel);
    rpc_free(self);
}

static rpc_arena *scratch_of(const client_login *self)
{
    return rpc_scratch(self->channel.host);
}

void rpc_client_login_begin(client_login *self, rpc_stream *stream)
{
    Ipc__RpcSasl message = rpc_sasl_message(IPC__RPC_SASL__STATE__NEGOTIATE, (rpc_bytes){NULL, 0});
    rpc_channel_send(&self->channel, stream, &message);
}

static rpc_sasl_status fail(const client_login *self, rpc_exception *error, const char *class_name,
                            const char *message)
{
    *error = (rpc_exception){class_name, rpc_arena_format(scratch_of(self), "%s", message), false};
    return RPC_SASL_FAILED;
}

static rpc_sasl_status fall_back(const client_login *self, rpc_exception *error)
{
    if (!is_secure(&self->credentials) || self->credentials.allow_simple_fallback)
        return RPC_SASL_COMPLETE;
    return fail(self, error, RPC_ACCESS_CONTROL_EXCEPTION,
                "Server asks us to fall back to SIMPLE auth, but this client is configured to only "
                "allow secure connections.");
}

/* 0 if this client lacks what the offer needs. */
static rpc_auth_method usable_method(const client_login *self, const Ipc__RpcSasl__SaslAuth *auth)
{
    unsigned usable = RPC_AUTH_SIMPLE |
                      (self->credentials.token.identifier.size ? RPC_AUTH_TOKEN : 0) |
                      (self->credentials.server_principal ? RPC_AUTH_KERBEROS : 0);
    for (unsigned method = RPC_AUTH_SIMPLE; method <= RPC_AUTH_KERBEROS; method <<= 1)
        if (usable & method && strcmp(auth->method, rpc_auth_method_name(method)) == 0 &&
            strcmp(auth->mechanism, rpc_mechanism_name(method)) == 0)
            return method;
    return 0;
}

static rpc_sasl_status refuse_offers(const client_login *self, const Ipc__RpcSasl *offer,
                                     rpc_exception *error)
{
    enum {
        MAX_LISTED = 16
    };
    const char *list = "";
    for (size_t i = 0; i < RPC_MIN(offer->n_auths, MAX_LISTED); i++)
        list = rpc_arena_format(scratch_of(self), "%s%s%.64s", list, i ? ", " : "",
                                offer->auths[i]->method);
    return fail(self, error, RPC_ACCESS_CONTROL_EXCEPTION,
                rpc_arena_format(scratch_of(self), "Client cannot authenticate via:[%s]", list));
}

/* The server gives no realm: Kerberos finds it from the host. */
static const char *check_server_name(const client_login *self, const rpc_sasl_options *options)
{
    const char *expected = self->credentials.server_principal;
    const char *pattern =
        rpc_arena_format(scratch_of(self), "%.*s", (int)strcspn(expected, "@"), expected);
    const char *name =
        rpc_arena_format(scratch_of(self), "%s/%s", options->service, options->server_name);
    if (!strchr(name, '@') && fnmatch(pattern, name, 0) == 0)
        return NULL;
    return rpc_arena_format(scratch_of(self),
                            "Server has invalid Kerberos principal: %s, expecting: %s", name,
                            expected);
}

static bool step(client_login *self, rpc_bytes token, rpc_bytes *reply, rpc_exception *error)
{
    rpc_sasl_status status = rpc_sasl_step(self->channel.sasl, token, reply);
    self->is_complete = status == RPC_SASL_COMPLETE;
    if (status == RPC_SASL_FAILED)
        fail(self, error, RPC_SASL_EXCEPTION, rpc_sasl_error(self->channel.sasl));
    return status != RPC_SASL_FAILED;
}

static rpc_sasl_status initiate(client_login *self, rpc_stream *stream,
                                Ipc__RpcSasl__SaslAuth *auth, rpc_exception *error)
{
    const rpc_credentials *credentials = &self->credentials;
    self->method = usable_method(self, auth);
    rpc_sasl_options options = {.method = self->method,
                                .protections = credentials->protections,
                                .service = auth->protocol ? auth->protocol : "",
                                .server_name = auth->server_id ? auth->server_id : "",
                                .principal = credentials->principal,
                                .keytab = credentials->keytab,
                                .token = credentials->token};
    const char *wrong =
        self->method == RPC_AUTH_KERBEROS ? check_server_name(self, &options) : NULL;
    if (wrong)
        return fail(self, error, RPC_SASL_EXCEPTION, wrong);
    rpc_bytes token = {NULL, 0};
    if (self->method != RPC_AUTH_SIMPLE) {
        self->channel.sasl = rpc_sasl_create(self->channel.host, &options);
        /* DIGEST-MD5 has nothing to say until it is challenged. */
        if ((auth->challenge.len || self->method == RPC_AUTH_KERBEROS) &&
            !step(self, rpc_binary_bytes(auth->challenge), &token, error))
            return RPC_SASL_FAILED;
        token = token.bytes ? token : RPC_EMPTY_TOKEN;
    }
    auth->has_challenge = false;
    Ipc__RpcSasl message = rpc_sasl_message(IPC__RPC_SASL__STATE__INITIATE, token);
    message.n_auths = 1;
    message.auths = &auth;
    rpc_channel_send(&self->channel, stream, &message);
    return self->method == RPC_AUTH_SIMPLE ? fall_back(self, error) : RPC_SASL_CONTINUES;
}

static rpc_sasl_status choose(client_login *self, rpc_stream *stream, const Ipc__RpcSasl *offer,
                              rpc_exception *error)
{
    for (size_t i = 0; self->credentials.prefers_simple && i < offer->n_auths; i++)
        if (usable_method(self, offer->auths[i]) == RPC_AUTH_SIMPLE)
            return initiate(self, stream, offer->auths[i], error);
    for (size_t i = 0; i < offer->n_auths; i++)
        if (usable_method(self, offer->auths[i]))
            return initiate(self, stream, offer->auths[i], error);
    return refuse_offers(self, offer, error);
}

static rpc_sasl_status read_message(client_login *self, rpc_stream *stream,
                                    const Ipc__RpcSasl *message, rpc_exception *error)
{
    bool succeeded = message->state == IPC__RPC_SASL__STATE__SUCCESS;
    if (!self->channel.sasl && message->state == IPC__RPC_SASL__STATE__NEGOTIATE)
        return choose(self, stream, message, error);
    if (!self->channel.sasl && succeeded)
        return fall_back(self, error);
    if (!self->channel.sasl || (!succeeded && message->state != IPC__RPC_SASL__STATE__CHALLENGE))
        return fail(self, error, RPC_SASL_EXCEPTION, "Server sent a SASL message out of turn");
    if (!succeeded && !message->has_token)
        return fail(self, error, RPC_SASL_EXCEPTION, "Server challenge contains no token");
    rpc_bytes token = {NULL, 0};
    if (message->has_token && !step(self, rpc_binary_bytes(message->token), &token, error))
        return RPC_SASL_FAILED;
    /* A server that cannot prove that it knows the secret is not believed. */
    if (succeeded)
        return self->is_complete && !token.size
                   ? RPC_SASL_COMPLETE
                   : fail(self, error, RPC_SASL_EXCEPTION, "Client is out of sync with server");
    Ipc__RpcSasl response =
        rpc_sasl_message(IPC__RPC_SASL__STATE__RESPONSE, token.bytes ? token : RPC_EMPTY_TOKEN);
    rpc_channel_send(&self->channel, stream, &response);
    return RPC_SASL_CONTINUES;
}

rpc_sasl_status rpc_client_login_read(client_login *self, rpc_stream *stream, rpc_bytes frame,
                                      rpc_exception *error)
{
    rpc_loop *loop = self->channel.host->loop;
    const Ipc__RpcResponseHeader *header =
        rpc_frame_take_message(loop, &frame, &ipc__rpc_response_header__descriptor);
    if (header && header->status != IPC__STATUS__SUCCESS) {
        *error = (rpc_exception){header->exception_class ? header->exception_class : "",
                                 header->error_message ? header->error_message : "", true};
        return RPC_SASL_FAILED;
    }
    if (!header || header->call_id != (uint32_t)RPC_CALL_ID_SASL)
        return fail(self, error, RPC_SASL_EXCEPTION, "Non-SASL response during negotiation");
    const Ipc__RpcSasl *message = rpc_frame_take_message(loop, &frame, &ipc__rpc_sasl__descriptor);
    if (!message || frame.size)
        return fail(self, error, RPC_SASL_EXCEPTION, "Received malformed response length");
    return read_message(self, stream, message, error);
}

static bool is_short_for(const char *user, const char *principal)
{
    size_t size = strcspn(principal, "/@");
    return strlen(user) == size && strncmp(user, principal, size) == 0;
}

Ipc__UserInformation rpc_client_login_finish(client_login *self, const char *user)
{
    Ipc__UserInformation claim = IPC__USER_INFORMATION__INIT;
    if (self->method == RPC_AUTH_SIMPLE) {
        claim.effective_user = (char *)user;
        claim.real_user = (char *)self->credentials.real_user;
    } else if (self->method == RPC_AUTH_KERBEROS) {
        const char *principal = rpc_sasl_client_principal(self->channel.sasl);
        claim.effective_user =
            (char *)(principal && is_short_for(user, principal) ? principal : user);
    }
    rpc_channel_establish(&self->channel);
    return claim;
}
