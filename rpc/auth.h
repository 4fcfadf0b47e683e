/* Who calls: a client's credentials, a server's security, and what a handler can ask. Logins go
 * through Cyrus SASL. Tokens work on any transport. Kerberos is for TCP only: MIT's library reads
 * krb5.conf (KRB5_CONFIG), uses the real clock, and blocks the loop while it asks the KDC. */
#ifndef RPC_AUTH_H
#define RPC_AUTH_H

#include "rpc/address.h"
#include "rpc/exception.h"
#include "rpc/heap.h"

#define RPC_INVALID_TOKEN_EXCEPTION RPC_HADOOP "security.token.SecretManager$InvalidToken"
#define RPC_AUTHORIZATION_EXCEPTION RPC_HADOOP "security.authorize.AuthorizationException"
#define RPC_SASL_EXCEPTION "javax.security.sasl.SaslException"

/* Bits, so that a server can enable several. */
typedef enum rpc_auth_method {
    RPC_AUTH_SIMPLE = 1,
    RPC_AUTH_TOKEN = 2,
    RPC_AUTH_KERBEROS = 4,
} rpc_auth_method;

/* The values of hadoop.rpc.protection, as bits. No bit means RPC_PROTECT_AUTHENTICATION. */
typedef enum rpc_protection {
    RPC_PROTECT_AUTHENTICATION = 1,
    RPC_PROTECT_INTEGRITY = 2,
    RPC_PROTECT_PRIVACY = 4,
} rpc_protection;

enum {
    RPC_TOKEN_MAX_IDENTIFIER_BYTES = 1300, /* what fits in the 2 KiB response of Cyrus's client */
    RPC_TOKEN_MAX_PASSWORD_BYTES = 64,
};

typedef struct rpc_token {
    rpc_bytes identifier; /* empty: no token */
    rpc_bytes password;
} rpc_token;

/* Goes beside `user`, the effective user, in rpc_connection_options. A connection copies all of
 * it, so the owner may change it between calls; other credentials get another connection.
 * The client speaks SASL if it is `secure`, or has a token or a `server_principal`. */
typedef struct rpc_credentials {
    const char *real_user; /* who acts as `user`, under SIMPLE; or NULL */
    rpc_token token;
    bool prefers_simple;  /* the token is shown only to a server that does not offer SIMPLE */
    unsigned protections; /* rpc_protection bits; the strongest that the server offers is taken */

    /* Hadoop's "security is enabled": SIMPLE is refused unless `allow_simple_fallback`
     * (ipc.client.fallback-to-simple-auth-allowed). A `server_principal` implies it. */
    bool secure;
    bool allow_simple_fallback;

    /* Kerberos. The server must name itself as this service/host@REALM, in which a * or ? is a
     * wildcard. NULL: no Kerberos. A `user` other than the principal or its first component is
     * impersonated. */
    const char *server_principal;
    const char *principal; /* NULL: the ticket cache's */
    const char *keytab;    /* NULL: use the ticket cache */
} rpc_credentials;

/* The peer of a server's connection. */
typedef struct rpc_caller {
    const char *user;      /* effective, as a short name; "" if the client named none */
    const char *real_user; /* as a short name; NULL unless it acts as another */
    const char *principal; /* the whole name that Kerberos vouched for; else NULL */
    rpc_auth_method method;
    rpc_protection protection;
    rpc_bytes token_identifier; /* empty unless the method is RPC_AUTH_TOKEN */
    rpc_address peer;
} rpc_caller;

/* What a server knows of a good token. The strings may be in scratch memory. */
typedef struct rpc_token_secret {
    uint8_t password[RPC_TOKEN_MAX_PASSWORD_BYTES];
    size_t password_size;
    const char *user;
    const char *real_user; /* or NULL */
} rpc_token_secret;

/* Goes in rpc_server_options, borrowed for the server's life. A hook that returns false fills in
 * `refusal`, whose strings may be in scratch memory: the client gets it as a fatal error, and no
 * handler runs. */
typedef struct rpc_security {
    unsigned methods;     /* rpc_auth_method bits; none means RPC_AUTH_SIMPLE */
    unsigned protections; /* rpc_protection bits */
    void *context;        /* for the hooks */

    /* For RPC_AUTH_TOKEN. `identifier` is whatever the peer sent. The class of `refusal` starts as
     * RPC_INVALID_TOKEN_EXCEPTION; a standby sets RPC_STANDBY_EXCEPTION. */
    bool (*find_token)(void *context, rpc_bytes identifier, rpc_token_secret *secret,
                       rpc_exception *refusal);

    /* For RPC_AUTH_KERBEROS. */
    const char *principal; /* service/host@REALM */
    const char *keytab;    /* a path */
    /* Gives the short name of a user with a / or @ in it, or NULL to refuse it. Without this hook
     * Hadoop's DEFAULT rule holds: the first component, if under Kerberos the realm is that of
     * `principal`. */
    const char *(*short_name)(void *context, const char *name);

    /* Asked once for each connection, for proxy-user rules and service ACLs. `protocol` is the one
     * that the connection named, or NULL. The class of `refusal` starts as
     * RPC_AUTHORIZATION_EXCEPTION. Without this hook all are let in, except that, as in Hadoop
     * with no proxy-user rules, a Kerberos user may not act as another. */
    bool (*authorize)(void *context, const rpc_caller *caller, const char *protocol,
                      rpc_exception *refusal);
} rpc_security;

struct rpc_incoming;
/* The strings and bytes are lent for the call's life. */
rpc_caller rpc_incoming_caller(const struct rpc_incoming *call);

/* "SIMPLE", "TOKEN" or "KERBEROS". */
const char *rpc_auth_method_name(rpc_auth_method method);

#endif
