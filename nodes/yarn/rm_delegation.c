#include "nodes/yarn/resourcemanager.h"
#include "proto/yarn_admin.pb-c.h"
#include "rpc/message.h"

typedef struct held_call {
    STAILQ_ENTRY(held_call) link;
    rpc_incoming *call;
} held_call;

static void identify(const TokenStore__Record *record, rpc_buffer *identifier, rpc_heap *heap)
{
    Yarn__YARNDelegationTokenIdentifier named = YARN__YARNDELEGATION_TOKEN_IDENTIFIER__INIT;
    named.owner = record->owner;
    named.renewer = record->renewer;
    named.real_user = record->real_user;
    YARN_SET(&named, issue_date, record->issued_ms);
    YARN_SET(&named, max_date, record->max_ms);
    YARN_SET(&named, sequence_number, record->sequence);
    YARN_SET(&named, master_key_id, DELEGATION_KEY_ID);
    rpc_message_append(identifier, heap, &named);
}

static void release_first(void *context)
{
    rm_delegation *self = context;
    held_call *first = STAILQ_FIRST(&self->held);
    STAILQ_REMOVE_HEAD(&self->held, link);
    rpc_incoming_release(first->call);
    rpc_free(first);
}

static void persist(void *context, const TokenStore__Record *record, rpc_incoming *call)
{
    resourcemanager *rm = context;
    if (call) {
        held_call *held = RPC_NEW(&rm_host(rm)->heap, held_call);
        held->call = call;
        rpc_incoming_hold(call);
        STAILQ_INSERT_TAIL(&rm->delegation.held, held, link);
    }
    state_store_put(rm->store, rpc_binary_bytes(record->identifier),
                    record->expiry_ms ? record : NULL, call ? release_first : NULL,
                    &rm->delegation);
}

void rm_accept_delegation_tokens(resourcemanager *rm)
{
    static const delegation_kind kind = {.name = "RM_DELEGATION_TOKEN",
                                         .max_lifetime = CONF_RM_TOKEN_MAX_LIFETIME,
                                         .renew_interval = CONF_RM_TOKEN_RENEW_INTERVAL,
                                         .identify = identify,
                                         .persist = persist,
                                         .wrapper_class = YARN_EXCEPTION,
                                         .cancel_needs_kerberos = true,
                                         .daemon_renews_any = true};
    rm->delegation.tokens = (delegation_tokens){.self = rm->self, .kind = &kind, .context = rm};
    STAILQ_INIT(&rm->delegation.held);
    guard_accept_tokens(rm->self, RM_CLIENT_PORT, delegation_find, &rm->delegation.tokens, false);
}

void rm_forget_delegation_tokens(resourcemanager *rm)
{
    while (!STAILQ_EMPTY(&rm->delegation.held))
        release_first(&rm->delegation);
    delegation_forget(&rm->delegation.tokens);
}

void rm_get_token(void *context, rpc_incoming *call, const void *request)
{
    delegation_get(&((resourcemanager *)context)->delegation.tokens, call, request);
}

void rm_renew_token(void *context, rpc_incoming *call, const void *request)
{
    delegation_renew(&((resourcemanager *)context)->delegation.tokens, call, request);
}

void rm_cancel_token(void *context, rpc_incoming *call, const void *request)
{
    delegation_cancel(&((resourcemanager *)context)->delegation.tokens, call, request);
}
