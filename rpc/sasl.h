/* One end of a SASL login, and then of its integrity or privacy layer. It knows no framing. */
#ifndef RPC_SASL_H
#define RPC_SASL_H

#include "rpc/auth.h"
#include "rpc/host.h"

typedef struct rpc_sasl rpc_sasl;

#define RPC_SASL_TOKEN_SERVER "default"

typedef struct rpc_sasl_options {
    rpc_auth_method method; /* not SIMPLE */
    bool is_server;
    unsigned protections;
    const char *service, *server_name;
    const char *principal, *keytab; /* this end's */
    rpc_token token;                /* a client's */
    /* A token server's, called within a step. The password need only outlast that step. */
    bool (*find_password)(void *context, rpc_bytes identifier, rpc_bytes *password);
    void *context;
} rpc_sasl_options;

typedef enum rpc_sasl_status {
    RPC_SASL_CONTINUES,
    RPC_SASL_COMPLETE,
    RPC_SASL_FAILED,
} rpc_sasl_status;

/* Copies the options. If it cannot start, its first step fails. A crash of `host` destroys it. */
rpc_sasl *rpc_sasl_create(rpc_host *host, const rpc_sasl_options *options);
/* NULL is allowed. */
void rpc_sasl_destroy(rpc_sasl *self);

/* `*reply` lasts until the next call; its bytes are NULL if there is none. */
rpc_sasl_status rpc_sasl_step(rpc_sasl *self, rpc_bytes token, rpc_bytes *reply);
/* Why the last step failed. It holds no secret. */
const char *rpc_sasl_error(const rpc_sasl *self);

/* Once complete. */
rpc_protection rpc_sasl_protection(const rpc_sasl *self);
/* The Kerberos client's whole name, in scratch memory; or NULL. */
const char *rpc_sasl_client_principal(const rpc_sasl *self);
/* Takes off `plain` as much as the peer accepts in one token, which lasts until the next call. */
bool rpc_sasl_wrap(rpc_sasl *self, rpc_bytes *plain, rpc_bytes *token);
/* Appends the token's contents. False if it is forged, out of order or over 16 MiB. */
bool rpc_sasl_unwrap(rpc_sasl *self, rpc_bytes token, rpc_buffer *plain);

#endif
