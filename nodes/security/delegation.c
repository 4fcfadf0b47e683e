#include "nodes/security/delegation.h"

#include <inttypes.h>

#include "nodes/security/login.h"
#include "proto/delegation.pb-c.h"
#include "rpc/message.h"

/* Until it is swept out, an expired token can still be renewed, as in Hadoop. */
#define SWEEP_INTERVAL_MS (RPC_HOUR / RPC_MS)

typedef struct known_token {
    rpc_map_entry entry;
    TokenStore__Record record;
    char parts[]; /* the names and the identifier that `record` points to */
} known_token;

static known_token *find(const delegation_tokens *tokens, rpc_bytes identifier)
{
    return identifier.size ? rpc_map_find(&tokens->by_identifier, identifier.bytes, identifier.size)
                           : NULL;
}

static void remember(delegation_tokens *tokens, TokenStore__Record record)
{
    rpc_heap *heap = &tokens->self->host.heap;
    char **names[] = {&record.owner, &record.renewer, &record.real_user};
    size_t size = record.identifier.len;
    for (size_t i = 0; i < RPC_COUNT(names); i++)
        size += strlen(*names[i]) + 1;
    known_token *known = rpc_alloc(heap, sizeof *known + size);
    char *next = known->parts;
    for (size_t i = 0; i < RPC_COUNT(names); i++) {
        char *copy = next;
        next = stpcpy(copy, *names[i]) + 1;
        *names[i] = copy;
    }
    if (record.identifier.len)
        record.identifier.data = memcpy(next, record.identifier.data, record.identifier.len);
    record.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&token_store__record__descriptor);
    known->record = record;
    rpc_map_add(&tokens->by_identifier, heap, known, next, record.identifier.len);
}

static void apply(delegation_tokens *tokens, const TokenStore__Record *record)
{
    known_token *known = find(tokens, rpc_binary_bytes(record->identifier));
    tokens->last_sequence = RPC_MAX(tokens->last_sequence, record->sequence);
    if (known && record->expiry_ms) {
        known->record.expiry_ms = record->expiry_ms;
    } else if (known) {
        rpc_map_remove(&tokens->by_identifier, known);
        rpc_free(known);
    } else if (record->expiry_ms) {
        remember(tokens, *record);
    }
}

static void set_expiry(delegation_tokens *tokens, TokenStore__Record record, int64_t expiry_ms,
                       rpc_incoming *call)
{
    record.expiry_ms = expiry_ms;
    /* Persisting may take a checkpoint, which must hold the change; and a removal frees the texts.
     */
    TokenStore__Record *changed = rpc_message_keep(&tokens->self->host.heap, &record);
    apply(tokens, changed);
    tokens->kind->persist(tokens->context, changed, call);
    rpc_message_release(changed);
}

static int64_t now_ms(const delegation_tokens *tokens)
{
    return rpc_wall_ms(&tokens->self->host);
}

static int64_t after_ms(const delegation_tokens *tokens, conf_key interval)
{
    return now_ms(tokens) + node_conf(tokens->self, interval) / RPC_MS;
}

static void sweep_if_due(delegation_tokens *tokens)
{
    if (now_ms(tokens) - tokens->swept_ms < SWEEP_INTERVAL_MS)
        return;
    tokens->swept_ms = now_ms(tokens);
    for (known_token *each = rpc_map_first(&tokens->by_identifier), *next; each; each = next) {
        next = rpc_map_next(each);
        if (each->record.expiry_ms < now_ms(tokens))
            set_expiry(tokens, each->record, 0, NULL);
    }
}

static void refuse(const delegation_tokens *tokens, rpc_incoming *call, const char *class_name,
                   const char *user, const char *why)
{
    if (tokens->kind->wrapper_class)
        rpc_throw(call, tokens->kind->wrapper_class, "%s: %s%s", class_name, user, why);
    else
        rpc_throw(call, class_name, "%s%s", user, why);
}

/* Otherwise a token could be made to last for ever. */
static bool is_allowed_or_throw(const delegation_tokens *tokens, rpc_incoming *call)
{
    bool is_allowed = !login_is_secure(tokens->self) ||
                      guard_caller(tokens->self, call).method == RPC_AUTH_KERBEROS;
    if (!is_allowed)
        refuse(tokens, call, RPC_IO_EXCEPTION, "",
               "Delegation Token can be issued or renewed only with kerberos authentication");
    return is_allowed;
}

void delegation_get(delegation_tokens *tokens, rpc_incoming *call, const void *request)
{
    node *self = tokens->self;
    if (!is_allowed_or_throw(tokens, call))
        return;
    sweep_if_due(tokens);
    rpc_caller who = guard_caller(self, call);
    const char *asked = ((const Hdfs__GetDelegationTokenRequest *)request)->renewer;
    const char *renewer = login_short_name(self, asked);
    TokenStore__Record record = TOKEN_STORE__RECORD__INIT;
    record.owner = (char *)who.user;
    record.renewer = (char *)(renewer ? renewer : asked);
    record.real_user = (char *)(who.real_user ? who.real_user : "");
    record.issued_ms = now_ms(tokens);
    record.max_ms = after_ms(tokens, tokens->kind->max_lifetime);
    record.sequence = tokens->last_sequence + 1;
    rpc_buffer identifier = {0};
    tokens->kind->identify(&record, &identifier, &rpc_scratch(&self->host)->overflow);
    if (identifier.size > RPC_TOKEN_MAX_IDENTIFIER_BYTES) {
        refuse(tokens, call, RPC_IO_EXCEPTION, "", "The names are too long for a token");
        return;
    }
    record.identifier = (ProtobufCBinaryData){identifier.size, identifier.bytes};
    set_expiry(tokens, record, after_ms(tokens, tokens->kind->renew_interval), call);

    rpc_token_secret secret;
    rpc_secret_sign(login_cluster_key(self), rpc_buffer_bytes(&identifier), &secret);
    Hdfs__Token token = HDFS__TOKEN__INIT;
    token.identifier = record.identifier;
    token.password = (ProtobufCBinaryData){secret.password_size, secret.password};
    token.kind = (char *)tokens->kind->name;
    token.service = "";
    Hdfs__GetDelegationTokenResponse response = HDFS__GET_DELEGATION_TOKEN_RESPONSE__INIT;
    response.token = &token;
    rpc_reply(call, &response);
}

void delegation_renew(delegation_tokens *tokens, rpc_incoming *call, const void *request)
{
    node *self = tokens->self;
    const Hdfs__Token *token = ((const Hdfs__RenewDelegationTokenRequest *)request)->token;
    if (!is_allowed_or_throw(tokens, call))
        return;
    sweep_if_due(tokens);
    const char *user = rpc_incoming_user(call);
    const known_token *known = find(tokens, rpc_binary_bytes(token->identifier));
    bool renews_any = tokens->kind->daemon_renews_any && strcmp(user, login_daemon_user(self)) == 0;
    if (!known) {
        refuse(tokens, call, RPC_INVALID_TOKEN_EXCEPTION, "", "Renewal request for unknown token");
    } else if (known->record.max_ms < now_ms(tokens)) {
        refuse(tokens, call, RPC_INVALID_TOKEN_EXCEPTION, user, " tried to renew an expired token");
    } else if (!*known->record.renewer) {
        refuse(tokens, call, RPC_ACCESS_CONTROL_EXCEPTION, user,
               " tried to renew a token without a renewer");
    } else if (!renews_any && strcmp(user, known->record.renewer) != 0) {
        refuse(tokens, call, RPC_ACCESS_CONTROL_EXCEPTION, user,
               " tries to renew a token with non-matching renewer");
    } else if (!rpc_secret_verify(login_cluster_key(self),
                                  (rpc_token){rpc_binary_bytes(token->identifier),
                                              rpc_binary_bytes(token->password)})) {
        refuse(tokens, call, RPC_ACCESS_CONTROL_EXCEPTION, user,
               " is trying to renew a token with wrong password");
    } else {
        int64_t wanted_ms = after_ms(tokens, tokens->kind->renew_interval);
        set_expiry(tokens, known->record, RPC_MIN(known->record.max_ms, wanted_ms), call);
        Hdfs__RenewDelegationTokenResponse response = HDFS__RENEW_DELEGATION_TOKEN_RESPONSE__INIT;
        response.new_expiry_time = (uint64_t)known->record.expiry_ms;
        rpc_reply(call, &response);
    }
}

void delegation_cancel(delegation_tokens *tokens, rpc_incoming *call, const void *request)
{
    const Hdfs__Token *token = ((const Hdfs__CancelDelegationTokenRequest *)request)->token;
    if (tokens->kind->cancel_needs_kerberos && !is_allowed_or_throw(tokens, call))
        return;
    const char *user = rpc_incoming_user(call);
    const known_token *known = find(tokens, rpc_binary_bytes(token->identifier));
    if (!known) {
        refuse(tokens, call, RPC_INVALID_TOKEN_EXCEPTION, "", "Token not found");
    } else if (strcmp(user, known->record.owner) != 0 &&
               (!*user || strcmp(user, known->record.renewer) != 0)) {
        refuse(tokens, call, RPC_ACCESS_CONTROL_EXCEPTION, user,
               " is not authorized to cancel the token");
    } else {
        set_expiry(tokens, known->record, 0, call);
        rpc_reply_empty(call);
    }
}

bool delegation_find(void *context, rpc_bytes identifier, rpc_token_secret *secret,
                     rpc_exception *refusal)
{
    const delegation_tokens *tokens = context;
    const known_token *known = find(tokens, identifier);
    if (!known) {
        refusal->message = "Token can't be found in cache";
        return false;
    }
    const TokenStore__Record *record = &known->record;
    if (record->expiry_ms < now_ms(tokens)) {
        refusal->message = rpc_arena_format(
            rpc_scratch(&tokens->self->host),
            "Token %d of %s has expired, current time: %" PRId64 " expected renewal time: %" PRId64,
            record->sequence, record->owner, now_ms(tokens), record->expiry_ms);
        return false;
    }
    bool is_by_proxy = *record->real_user && strcmp(record->real_user, record->owner) != 0;
    secret->user = record->owner;
    secret->real_user = is_by_proxy ? record->real_user : NULL;
    rpc_secret_sign(login_cluster_key(tokens->self), identifier, secret);
    return true;
}

bool delegation_recover(delegation_tokens *tokens, rpc_bytes encoded)
{
    const TokenStore__Record *record = rpc_message_decode(
        rpc_scratch(&tokens->self->host), &token_store__record__descriptor, encoded);
    if (record)
        apply(tokens, record);
    return record != NULL;
}

void delegation_save(const delegation_tokens *tokens, rpc_buffer *saved, rpc_heap *heap)
{
    /* Encoded lists of one join into the encoded list of all. */
    for (known_token *each = rpc_map_first(&tokens->by_identifier); each;
         each = rpc_map_next(each)) {
        TokenStore__Records one = TOKEN_STORE__RECORDS__INIT;
        one.n_records = 1;
        one.records = &(TokenStore__Record *){&each->record};
        rpc_message_append(saved, heap, &one);
    }
}

bool delegation_load(delegation_tokens *tokens, rpc_bytes saved)
{
    const TokenStore__Records *all = rpc_message_decode(rpc_scratch(&tokens->self->host),
                                                        &token_store__records__descriptor, saved);
    delegation_forget(tokens);
    for (size_t i = 0; all && i < all->n_records; i++)
        apply(tokens, all->records[i]);
    return all != NULL;
}

void delegation_forget(delegation_tokens *tokens)
{
    rpc_map_clear(&tokens->by_identifier, rpc_free);
}
