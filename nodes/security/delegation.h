/* Hadoop's AbstractDelegationTokenSecretManager and the three methods on it, for a NameNode or a
 * ResourceManager. Its one master key is never rolled. */
#ifndef NODES_SECURITY_DELEGATION_H
#define NODES_SECURITY_DELEGATION_H

#include "nodes/security/guard.h"
#include "proto/token_store.pb-c.h"

#define DELEGATION_KEY_ID 1

typedef struct delegation_kind {
    const char *name;
    conf_key max_lifetime, renew_interval;
    /* Appends the identifier of a new token. */
    void (*identify)(const TokenStore__Record *record, rpc_buffer *identifier, rpc_heap *heap);
    /* Makes a change durable, and holds `call` until it is. `call` may be NULL. */
    void (*persist)(void *context, const TokenStore__Record *record, rpc_incoming *call);
    /* The class that every refusal is wrapped in, or NULL. */
    const char *wrapper_class;
    bool cancel_needs_kerberos;
    bool daemon_renews_any;
} delegation_kind;

/* Fill in the first three, and zero the rest. */
typedef struct delegation_tokens {
    node *self;
    const delegation_kind *kind;
    void *context;
    rpc_map by_identifier;
    int32_t last_sequence;
    int64_t swept_ms;
} delegation_tokens;

/* Each answers its method's request. */
void delegation_get(delegation_tokens *tokens, rpc_incoming *call, const void *request);
void delegation_renew(delegation_tokens *tokens, rpc_incoming *call, const void *request);
void delegation_cancel(delegation_tokens *tokens, rpc_incoming *call, const void *request);
/* Its context is the delegation_tokens. */
token_finder delegation_find;

/* Takes in a persisted change. False if the bytes are not a record. */
bool delegation_recover(delegation_tokens *tokens, rpc_bytes encoded);
/* Appends all the tokens. */
void delegation_save(const delegation_tokens *tokens, rpc_buffer *saved, rpc_heap *heap);
/* Replaces all the tokens. False if the bytes were not saved so. */
bool delegation_load(delegation_tokens *tokens, rpc_bytes saved);
void delegation_forget(delegation_tokens *tokens);

#endif
