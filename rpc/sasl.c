#include "rpc/sasl.h"

#include <nettle/base64.h>
#include <sasl/saslutil.h>
#include <sys/uio.h>

#include "rpc/cyrus.h"
#include "rpc/kerberos.h"

enum {
    /* Hadoop wraps a whole message in one token whatever its peer asked for, so the most that SASL
     * can express is accepted. A server asks for less, as a Java client allocates that much. */
    ACCEPTED_TOKEN_BYTES = 0xffffff,
    USUAL_TOKEN_BYTES = 65536,
    LENGTH_BYTES = 4, /* Cyrus puts a length before a wrapped token, and Hadoop does not */
    MAX_LOGIN_TOKEN_BYTES = 65536,

    INTEGRITY_STRENGTH = 1,
    MIN_PRIVACY_STRENGTH = 112, /* in key bits: no DES, nor shortened RC4 */
    MAX_PRIVACY_STRENGTH = 256,
};

struct rpc_sasl {
    rpc_cleanup cleanup;
    rpc_host *host;
    rpc_heap heap; /* its texts */
    rpc_sasl_options options;
    const rpc_mechanism *mechanism;
    void *state; /* the mechanism's; NULL if it could not start */
    sasl_utils_t utils;
    union {
        sasl_client_params_t client;
        sasl_server_params_t server;
    };
    sasl_out_params_t outcome;
    gss_cred_id_t credentials;
    const char *user;
    sasl_secret_t *password;
    unsigned steps;
    bool is_over;
    const char *error;
};

/* Cyrus hands `conn` back to the functions below and never looks inside it. */
static rpc_sasl *session_of(sasl_conn_t *conn)
{
    return (rpc_sasl *)conn;
}

static char *to_base64(rpc_sasl *self, rpc_bytes bytes)
{
    char *text = rpc_alloc(&self->heap, BASE64_ENCODE_RAW_LENGTH(bytes.size) + 1);
    base64_encode_raw(text, bytes.size, bytes.bytes);
    return text;
}

/* Cyrus's formats are not printf's, and their arguments are the peer's words: they are left out. */
static void keep_error(sasl_conn_t *conn, unsigned flags, const char *format, ...)
{
    (void)flags;
    va_list arguments;
    va_start(arguments, format);
    rpc_sasl *self = session_of(conn);
    if (format && strcmp(format, "%s") == 0) /* Kerberos's explanation */
        self->error = rpc_copy_text(&self->heap, va_arg(arguments, const char *));
    else if (format)
        self->error = rpc_format(&self->heap, "%.*s", (int)strcspn(format, "%"), format);
    va_end(arguments);
}

static int give_user(void *context, int id, const char **result, unsigned *size)
{
    (void)id;
    *result = ((rpc_sasl *)context)->user;
    if (size)
        *size = (unsigned)strlen(*result);
    return SASL_OK;
}

static int give_password(sasl_conn_t *conn, void *context, int id, sasl_secret_t **secret)
{
    (void)context, (void)id;
    *secret = session_of(conn)->password;
    return SASL_OK;
}

static int find_callback(sasl_conn_t *conn, unsigned long id, sasl_callback_ft *function,
                         void **context)
{
    bool known = session_of(conn)->password && (id == SASL_CB_AUTHNAME || id == SASL_CB_PASS);
    void (*found)(void) =
        id == SASL_CB_PASS ? (void (*)(void))give_password : (void (*)(void))give_user;
    *function = known ? (sasl_callback_ft)found : NULL;
    *context = conn;
    return known ? SASL_OK : SASL_FAIL;
}

static int no_property(sasl_conn_t *conn, int property, const void **value)
{
    (void)conn, (void)property;
    *value = NULL;
    return SASL_NOTDONE;
}

/* A token's user name and password are the base64 of its identifier and password. */
static int look_up_password(rpc_sasl *self, const char *user)
{
    unsigned size, length = (unsigned)strlen(user);
    char *identifier = rpc_alloc(&self->heap, length + 1);
    rpc_bytes password;
    if (sasl_decode64(user, length, identifier, length + 1, &size) != SASL_OK)
        return SASL_BADPROT;
    if (!self->options.find_password(self->options.context,
                                     (rpc_bytes){(uint8_t *)identifier, size}, &password))
        return SASL_NOUSER;
    return prop_set(self->server.propctx, SASL_AUX_PASSWORD, to_base64(self, password), 0);
}

static int name_user(sasl_conn_t *conn, const char *name, unsigned size, unsigned roles,
                     sasl_out_params_t *outcome)
{
    rpc_sasl *self = session_of(conn);
    size = size ? size : (unsigned)strlen(name);
    const char *kept = rpc_format(&self->heap, "%.*s", (int)size, name);
    if (roles & SASL_CU_AUTHZID) {
        outcome->user = kept;
        outcome->ulen = size;
    }
    if (!(roles & SASL_CU_AUTHID))
        return SASL_OK;
    outcome->authid = kept;
    outcome->alen = size;
    return self->options.find_password ? look_up_password(self, kept) : SASL_OK;
}

/* Cyrus takes a range, so a level that lies between two wanted ones is refused afterwards. */
static sasl_security_properties_t wanted_properties(const rpc_sasl_options *options)
{
    unsigned levels = options->protections;
    return (sasl_security_properties_t){
        .min_ssf = levels & RPC_PROTECT_AUTHENTICATION ? 0
                   : levels & RPC_PROTECT_INTEGRITY    ? INTEGRITY_STRENGTH
                                                       : MIN_PRIVACY_STRENGTH,
        .max_ssf = levels & RPC_PROTECT_PRIVACY     ? MAX_PRIVACY_STRENGTH
                   : levels & RPC_PROTECT_INTEGRITY ? INTEGRITY_STRENGTH
                                                    : 0,
        .maxbufsize = options->is_server ? USUAL_TOKEN_BYTES : ACCEPTED_TOKEN_BYTES,
    };
}

static void start_server(rpc_sasl *self, const char *service, const char *server_name)
{
    self->server = (sasl_server_params_t){
        .service = service,
        .servicelen = (unsigned)strlen(service),
        .serverFQDN = server_name,
        .slen = (unsigned)strlen(server_name),
        .utils = &self->utils,
        .props = wanted_properties(&self->options),
        .propctx = prop_new(0),
        .gss_creds = self->credentials,
        .canon_user = name_user,
    };
    const sasl_server_plug_t *plug = self->mechanism->server;
    plug->mech_new(plug->glob_context, &self->server, NULL, 0, &self->state);
}

static void start_client(rpc_sasl *self, const char *service, const char *server_name)
{
    if (self->options.method == RPC_AUTH_TOKEN) {
        const char *password = to_base64(self, self->options.token.password);
        self->user = to_base64(self, self->options.token.identifier);
        self->password = rpc_alloc(&self->heap, sizeof *self->password + strlen(password));
        self->password->len = strlen(password);
        memcpy(self->password->data, password, self->password->len);
    }
    self->client = (sasl_client_params_t){
        .service = service,
        .servicelen = (unsigned)strlen(service),
        .serverFQDN = server_name,
        .slen = (unsigned)strlen(server_name),
        .utils = &self->utils,
        .props = wanted_properties(&self->options),
        .gss_creds = self->credentials,
        .canon_user = name_user,
    };
    const sasl_client_plug_t *plug = self->mechanism->client;
    plug->mech_new(plug->glob_context, &self->client, &self->state);
}

static void release(rpc_cleanup *cleanup)
{
    rpc_sasl *self = RPC_OWNER(cleanup, rpc_sasl, cleanup);
    if (self->state && self->options.is_server)
        self->mechanism->server->mech_dispose(self->state, &self->utils);
    else if (self->state)
        self->mechanism->client->mech_dispose(self->state, &self->utils);
    if (self->options.is_server)
        prop_dispose(&self->server.propctx);
    rpc_kerberos_release(self->credentials);
    rpc_heap_sweep(&self->heap);
}

static bool log_in_to_kerberos(rpc_sasl *self)
{
    const rpc_sasl_options *options = &self->options;
    const char *why = "";
    self->credentials = rpc_kerberos_acquire(rpc_scratch(self->host),
                                             options->is_server ? GSS_C_ACCEPT : GSS_C_INITIATE,
                                             options->principal, options->keytab, &why);
    if (!self->credentials)
        self->error = rpc_format(&self->heap, "GSS initiate failed: %s", why);
    return self->credentials;
}

rpc_sasl *rpc_sasl_create(rpc_host *host, const rpc_sasl_options *options)
{
    rpc_sasl *self = RPC_NEW(&host->heap, rpc_sasl);
    self->host = host;
    self->options = *options;
    if (!options->protections)
        self->options.protections = RPC_PROTECT_AUTHENTICATION;
    rpc_cleanup_add(host, &self->cleanup, release);
    self->mechanism = rpc_mechanism_for(options->method);
    if (!self->mechanism) {
        self->error = rpc_format(&self->heap, "Cyrus SASL's %s plug-in is not installed",
                                 rpc_mechanism_name(options->method));
        return self;
    }
    if (options->method == RPC_AUTH_KERBEROS && !log_in_to_kerberos(self))
        return self;
    self->utils = *self->mechanism->utils;
    self->utils.conn = (sasl_conn_t *)self;
    self->utils.seterror = keep_error;
    self->utils.getcallback = find_callback;
    self->utils.getprop = no_property;
    (options->is_server ? start_server
                        : start_client)(self, rpc_copy_text(&self->heap, options->service),
                                        rpc_copy_text(&self->heap, options->server_name));
    return self;
}

void rpc_sasl_destroy(rpc_sasl *self)
{
    if (!self)
        return;
    rpc_cleanup_run(&self->cleanup);
    rpc_free(self);
}

static void cut_out(char *start, const char *end)
{
    memmove(start, end, strlen(end) + 1);
}

/* Cyrus offers every level and cipher in its range, so a DIGEST-MD5 challenge is edited; the lists
 * are in no checksum. Java prefers 3DES, which Cyrus offers but cannot set up under OpenSSL 3. */
static rpc_bytes narrow_offer(rpc_sasl *self, rpc_bytes challenge)
{
    static const char integrity[] = ",auth-int", ciphers[] = "cipher=\"";
    if (self->options.method != RPC_AUTH_TOKEN || !challenge.size)
        return challenge;
    char *text = rpc_format(&self->heap, "%.*s", (int)challenge.size, challenge.bytes);
    char *found = strstr(text, integrity);
    if (found && !(self->options.protections & RPC_PROTECT_INTEGRITY))
        cut_out(found, found + strlen(integrity));
    char *list = self->options.is_server ? strstr(text, ciphers) : NULL;
    if (list) {
        char *rest = list + strlen(ciphers);
        strsep(&rest, "\"");
        text = rpc_format(&self->heap, "%.*s%src4\"%s", (int)(list - text), text, ciphers, rest);
    }
    return (rpc_bytes){(uint8_t *)text, strlen(text)};
}

/* The mechanisms read a token as a C string in places, so they get a terminated copy. */
static int run_step(rpc_sasl *self, rpc_bytes token, const char **reply, unsigned *reply_size)
{
    unsigned size = (unsigned)token.size;
    char *text =
        size ? memcpy(rpc_arena_alloc(rpc_scratch(self->host), size + 1), token.bytes, size) : NULL;
    if (!self->options.is_server) {
        sasl_interact_t *prompts = NULL;
        int result = self->mechanism->client->mech_step(
            self->state, &self->client, text, size, &prompts, reply, reply_size, &self->outcome);
        self->utils.free(prompts);
        return result;
    }
    /* By now the server has said what size it wants. */
    if (self->steps++ == (self->options.method == RPC_AUTH_TOKEN ? 1 : 2))
        self->server.props.maxbufsize = ACCEPTED_TOKEN_BYTES;
    return self->mechanism->server->mech_step(self->state, &self->server, text ? text : "", size,
                                              reply, reply_size, &self->outcome);
}

static rpc_sasl_status fail(rpc_sasl *self, const char *why)
{
    self->is_over = true;
    self->error = why;
    return RPC_SASL_FAILED;
}

/* In Java's words where Hadoop's users know them. */
static const char *explain(rpc_sasl *self, int result)
{
    const char *detail = self->error ? self->error : sasl_errstring(result, NULL, NULL);
    if (result == SASL_TOOWEAK)
        return "No common protection layer between client and server";
    if (self->options.method == RPC_AUTH_KERBEROS)
        return rpc_format(&self->heap, "GSS initiate failed: %s", detail);
    if (strstr(detail, "client response doesn't match"))
        return "DIGEST-MD5: digest response format violation. Mismatched response.";
    return rpc_format(&self->heap, "DIGEST-MD5: %s", detail);
}

rpc_sasl_status rpc_sasl_step(rpc_sasl *self, rpc_bytes token, rpc_bytes *reply)
{
    *reply = (rpc_bytes){NULL, 0};
    if (!self->state)
        return fail(self, self->error ? self->error : "The SASL mechanism could not start");
    if (self->is_over || token.size > MAX_LOGIN_TOKEN_BYTES)
        return fail(self, "A SASL token is out of turn, or too long");
    const char *bytes = NULL;
    unsigned size = 0;
    int result =
        run_step(self, self->options.is_server ? token : narrow_offer(self, token), &bytes, &size);
    if (result != SASL_OK && result != SASL_CONTINUE)
        return fail(self, explain(self, result));
    *reply = (rpc_bytes){size ? (const uint8_t *)bytes : NULL, size};
    if (self->options.is_server)
        *reply = narrow_offer(self, *reply);
    if (result == SASL_CONTINUE)
        return RPC_SASL_CONTINUES;
    sasl_ssf_t strength = self->outcome.mech_ssf;
    if (!(rpc_sasl_protection(self) & self->options.protections) ||
        (strength > INTEGRITY_STRENGTH && strength < MIN_PRIVACY_STRENGTH))
        return fail(self, explain(self, SASL_TOOWEAK));
    self->is_over = true;
    return RPC_SASL_COMPLETE;
}

const char *rpc_sasl_error(const rpc_sasl *self)
{
    return self->error;
}

rpc_protection rpc_sasl_protection(const rpc_sasl *self)
{
    sasl_ssf_t strength = self->outcome.mech_ssf;
    return strength > INTEGRITY_STRENGTH ? RPC_PROTECT_PRIVACY
           : strength                    ? RPC_PROTECT_INTEGRITY
                                         : RPC_PROTECT_AUTHENTICATION;
}

const char *rpc_sasl_client_principal(const rpc_sasl *self)
{
    rpc_arena *arena = rpc_scratch(self->host);
    if (!self->options.is_server)
        return rpc_kerberos_owner(arena, self->credentials);
    return rpc_kerberos_whole_name(arena, self->outcome.authid);
}

bool rpc_sasl_wrap(rpc_sasl *self, rpc_bytes *plain, rpc_bytes *token)
{
    const sasl_out_params_t *layer = &self->outcome;
    struct iovec piece = {(void *)plain->bytes,
                          RPC_MIN(plain->size, RPC_MIN(layer->maxoutbuf, USUAL_TOKEN_BYTES))};
    const char *bytes;
    unsigned size;
    if (!piece.iov_len || layer->encode(layer->encode_context ? layer->encode_context : self->state,
                                        &piece, 1, &bytes, &size) != SASL_OK)
        return false;
    *plain = rpc_bytes_after(*plain, piece.iov_len);
    *token = rpc_bytes_after((rpc_bytes){(const uint8_t *)bytes, size}, LENGTH_BYTES);
    return true;
}

bool rpc_sasl_unwrap(rpc_sasl *self, rpc_bytes token, rpc_buffer *plain)
{
    /* Shorter than any mechanism's checksum and counter. Cyrus would read outside it. */
    enum {
        MIN_TOKEN_BYTES = 16
    };
    if (token.size < MIN_TOKEN_BYTES || token.size > ACCEPTED_TOKEN_BYTES)
        return false;
    const sasl_out_params_t *layer = &self->outcome;
    void *context = layer->decode_context ? layer->decode_context : self->state;
    uint32_t length = htonl((uint32_t)token.size);
    const char *bytes;
    unsigned size;
    if (layer->decode(context, (const char *)&length, LENGTH_BYTES, &bytes, &size) != SASL_OK ||
        layer->decode(context, (const char *)token.bytes, (unsigned)token.size, &bytes, &size) !=
            SASL_OK)
        return false;
    rpc_buffer_append(plain, &self->host->heap, bytes, size);
    return true;
}
