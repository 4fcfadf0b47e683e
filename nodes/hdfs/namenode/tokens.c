#include "nodes/hdfs/fs/record.h"
#include "nodes/hdfs/namenode/namenode.h"
#include "nodes/security/login.h"
#include "rpc/message.h"
#include "rpc/writable.h"

/* A DelegationTokenIdentifier, of version 0. */
static void write_identifier(rpc_data_out *out, const TokenStore__Record *record)
{
    rpc_write_integer(out, 1, 0);
    rpc_write_text(out, record->owner);
    rpc_write_text(out, record->renewer);
    rpc_write_text(out, record->real_user);
    rpc_write_vlong(out, record->issued_ms);
    rpc_write_vlong(out, record->max_ms);
    rpc_write_vlong(out, record->sequence);
    rpc_write_vlong(out, DELEGATION_KEY_ID);
}

static void identify(const TokenStore__Record *record, rpc_buffer *identifier, rpc_heap *heap)
{
    rpc_data_out measure = {0};
    write_identifier(&measure, record);
    write_identifier(&(rpc_data_out){.room = rpc_buffer_extend(identifier, heap, measure.size)},
                     record);
}

static void persist(void *context, const TokenStore__Record *record, rpc_incoming *call)
{
    namenode *nn = context;
    rpc_buffer encoded = {0};
    rpc_message_append(&encoded, &rpc_scratch(&nn->self->host)->overflow, record);
    Journal__Edit edit = JOURNAL__EDIT__INIT;
    edit.method = TOKEN_EDIT;
    edit.has_request = true;
    edit.request = (ProtobufCBinaryData){encoded.size, encoded.bytes};
    edit_log_append(nn->log, &edit);
    if (call)
        edit_log_sync(nn->log, call);
}

/* A standby may not have heard of a token yet, so it sends the client on. One that is taking over
 * may not have read that far, so it asks the client to try again. */
static bool find_token(void *context, rpc_bytes identifier, rpc_token_secret *secret,
                       rpc_exception *refusal)
{
    namenode *nn = context;
    if (!nn->serves_clients && !nn->self->observer) {
        refusal->class_name = RPC_STANDBY_EXCEPTION;
        refusal->message = "Operation category READ is not supported in state standby.";
        return false;
    }
    if (nn->serves_clients && !nn->self->active)
        refusal->class_name = RPC_RETRIABLE_EXCEPTION;
    return delegation_find(&nn->tokens, identifier, secret, refusal);
}

void namenode_accept_tokens(namenode *nn)
{
    static const delegation_kind kind = {.name = HDFS_TOKEN_KIND,
                                         .max_lifetime = CONF_DFS_TOKEN_MAX_LIFETIME,
                                         .renew_interval = CONF_DFS_TOKEN_RENEW_INTERVAL,
                                         .identify = identify,
                                         .persist = persist};
    nn->tokens = (delegation_tokens){.self = nn->self, .kind = &kind, .context = nn};
    guard_accept_tokens(nn->self, NAMENODE_CLIENT_PORT, find_token, nn, false);
    guard_accept_tokens(nn->self, NAMENODE_SERVICE_PORT, find_token, nn, false);
}

/* Without security Hadoop answers with no token, which its clients expect. */
void namenode_get_token(void *context, rpc_incoming *call, const void *request)
{
    namenode *nn = context;
    if (!namenode_may_write_or_throw(nn, call))
        return;
    if (login_is_secure(nn->self) || node_conf(nn->self, CONF_DFS_TOKEN_ALWAYS))
        delegation_get(&nn->tokens, call, request);
    else
        rpc_reply_empty(call);
}

void namenode_renew_token(void *context, rpc_incoming *call, const void *request)
{
    if (namenode_may_write_or_throw(context, call))
        delegation_renew(&((namenode *)context)->tokens, call, request);
}

void namenode_cancel_token(void *context, rpc_incoming *call, const void *request)
{
    if (namenode_may_write_or_throw(context, call))
        delegation_cancel(&((namenode *)context)->tokens, call, request);
}

void namenode_save_tokens(const namenode *nn, rpc_buffer *image, rpc_heap *heap)
{
    rpc_buffer saved = {0};
    delegation_save(&nn->tokens, &saved, heap);
    fs_record_append_bytes(image, heap, rpc_buffer_bytes(&saved));
    rpc_buffer_free(&saved);
}

bool namenode_load_tokens(namenode *nn, rpc_bytes *image)
{
    rpc_bytes saved;
    return fs_record_take_bytes(image, &saved) && delegation_load(&nn->tokens, saved);
}
