/* Runs namespace operations, for callers and from the journal. A write passes, in Hadoop's order:
 * the standby check, the retry cache and safe mode; then it changes the tree, and is answered once
 * its edit is durable. */
#include <string.h>

#include "nodes/hdfs/fs/file_ops.h"
#include "nodes/hdfs/namenode/namenode.h"
#include "nodes/invariant.h"
#include "rpc/message.h"

#define EXPIRE_LEASE "expireLease"

bool namenode_is_out_of_safe_mode_or_throw(const namenode *nn, rpc_incoming *call)
{
    if (nn->safe_mode == SAFE_MODE_OFF)
        return true;
    /* An HA active is about to leave start-up safe mode, so it asks its clients to wait. */
    bool passing = nn->safe_mode == SAFE_MODE_STARTUP && group_is_ha(nn->self->group);
    rpc_mark(&nn->self->host, MARK_SAFE_MODE_REFUSAL);
    rpc_throw(call,
              passing ? RPC_RETRIABLE_EXCEPTION
                      : RPC_HADOOP "hdfs.server.namenode.SafeModeException",
              "Cannot %s. Name node is in safe mode.", rpc_incoming_method(call)->name);
    return false;
}

fs_call namenode_new_call(namenode *nn, const char *user)
{
    const rpc_host *host = &nn->self->host;
    return (fs_call){
        .tree = nn->tree,
        .arena = rpc_scratch(host),
        .user = user,
        .now_ms = rpc_wall_ms(host),
        .now_ns = rpc_now_ns(host),
        .cluster = &nn->blocks.cluster,
    };
}

static fs_operation *operation_of(const rpc_method *method)
{
    return (fs_operation *)method->operation;
}

static void answer(rpc_incoming *call, const fs_call *operation, const void *response)
{
    if (response)
        rpc_reply(call, response);
    else
        rpc_throw(call, operation->exception.class_name, "%s", operation->exception.message);
}

void namenode_finish_read(namenode *nn, rpc_incoming *call, const fs_call *operation,
                          const void *response)
{
    if (!namenode_may_answer_or_throw(nn, call, response))
        return;
    node_observer *observer = nn->self->cluster->observer;
    if (rpc_incoming_is_connected(call))
        observer->read_served(observer, nn->self, rpc_incoming_identity(call),
                              edit_log_txid(nn->log));
    answer(call, operation, response);
}

void namenode_serve_read(void *context, rpc_incoming *call, const void *request)
{
    namenode *nn = context;
    if (!namenode_may_read_or_throw(nn, call))
        return;
    fs_call operation = namenode_new_call(nn, rpc_incoming_user(call));
    namenode_finish_read(nn, call, &operation,
                         operation_of(rpc_incoming_method(call))(&operation, request));
}

static Journal__Edit edit_of(const char *method, rpc_bytes request, const fs_call *operation,
                             const void *response)
{
    Journal__Edit edit = JOURNAL__EDIT__INIT;
    edit.method = (char *)method;
    edit.user = (char *)operation->user;
    edit.has_request = edit.has_time_ms = true;
    edit.request = (ProtobufCBinaryData){request.size, (uint8_t *)request.bytes};
    edit.time_ms = operation->now_ms;
    edit.has_answers = operation->answers.given.size > 0;
    edit.answers =
        (ProtobufCBinaryData){operation->answers.given.size, operation->answers.given.bytes};
    edit.has_threw = edit.threw = !response;
    return edit;
}

static int64_t next_txid(const namenode *nn)
{
    return (int64_t)edit_log_txid(nn->log) + 1;
}

static void log_call(namenode *nn, const rpc_incoming *call, const fs_call *operation,
                     const void *response)
{
    const rpc_method *method = rpc_incoming_method(call);
    const rpc_call_identity *identity = rpc_incoming_identity(call);
    Journal__Edit edit = edit_of(method->name, rpc_incoming_request(call), operation, response);
    edit.has_client_id = edit.has_call_id = method->marking == RPC_AT_MOST_ONCE;
    edit.client_id =
        (ProtobufCBinaryData){identity->client_id.size, (uint8_t *)identity->client_id.bytes};
    edit.call_id = identity->call_id;
    edit_log_append(nn->log, &edit);
}

void namenode_serve_write(void *context, rpc_incoming *call, const void *request)
{
    namenode *nn = context;
    const rpc_method *method = rpc_incoming_method(call);
    rpc_retry_cache *cache = method->marking == RPC_AT_MOST_ONCE ? nn->retry_cache : NULL;
    if (!namenode_is_active_or_throw(nn, call) || !rpc_retry_cache_admit(cache, call) ||
        !namenode_is_out_of_safe_mode_or_throw(nn, call))
        return;
    fs_call operation = namenode_new_call(nn, rpc_incoming_user(call));
    const void *response = operation_of(method)(&operation, request);
    node_tell(nn->self, (node_event){.kind = EVENT_WRITE_RAN,
                                     .name = method->name,
                                     .call = rpc_incoming_identity(call),
                                     .method = method,
                                     .request = rpc_incoming_request(call),
                                     .number = operation.changed ? next_txid(nn) : 0,
                                     .succeeded = response != NULL});
    if (operation.changed)
        log_call(nn, call, &operation, response);
    else
        rpc_retry_cache_skip(call);
    /* Even if nothing changed: a repeated mkdirs must not succeed before the first is durable. */
    if (response || operation.changed)
        edit_log_sync(nn->log, call);
    answer(call, &operation, response);
}

void namenode_expire_lease(namenode *nn, uint64_t inode_id)
{
    Journal__ExpireLease request = JOURNAL__EXPIRE_LEASE__INIT;
    request.inode_id = inode_id;
    fs_call operation = namenode_new_call(nn, "");
    const void *response = fs_expire_lease(&operation, &request);
    if (!operation.changed)
        return;
    rpc_buffer encoded = {0};
    rpc_message_append(&encoded, &operation.arena->overflow, &request);
    Journal__Edit edit = edit_of(EXPIRE_LEASE, rpc_buffer_bytes(&encoded), &operation, response);
    node_tell(nn->self, (node_event){.kind = EVENT_WRITE_RAN,
                                     .name = EXPIRE_LEASE,
                                     .request = rpc_buffer_bytes(&encoded),
                                     .number = next_txid(nn)});
    edit_log_append(nn->log, &edit);
    rpc_mark(&nn->self->host, MARK_LEASE_EXPIRED);
}

/* NULL if no write has that name. */
static fs_operation *find_write(rpc_loop *loop, const char *name,
                                const ProtobufCMessageDescriptor **request_type)
{
    if (strcmp(name, EXPIRE_LEASE) == 0) {
        *request_type = &journal__expire_lease__descriptor;
        return fs_expire_lease;
    }
    const rpc_stub *stub = rpc_binding_find(rpc_bind(loop, &hdfs_client_protocol), name);
    if (!stub)
        stub = rpc_binding_find(rpc_bind(loop, &datanode_protocol), name);
    if (!stub || stub->method->lock != RPC_LOCK_WRITE)
        return NULL;
    *request_type = stub->types->input;
    return operation_of(stub->method);
}

bool namenode_replay(void *context, const Journal__Edit *edit)
{
    namenode *nn = context;
    rpc_host *host = &nn->self->host;
    if (strcmp(edit->method, TOKEN_EDIT) == 0)
        return delegation_recover(&nn->tokens, (rpc_bytes){edit->request.data, edit->request.len});
    const ProtobufCMessageDescriptor *type;
    fs_operation *write = find_write(host->loop, edit->method, &type);
    rpc_bytes encoded = {edit->request.data, edit->request.len};
    const void *request = write ? rpc_message_decode(rpc_scratch(host), type, encoded) : NULL;
    if (!request || !edit->user)
        return false;
    fs_call operation = namenode_new_call(nn, edit->user);
    operation.now_ms = edit->time_ms;
    /* Groups and limits may have changed since. One that failed half way must fail there again. */
    operation.is_trusted = !edit->threw;
    operation.answers =
        (fs_answers){.is_replay = true, .to_replay = {edit->answers.data, edit->answers.len}};
    const void *response = write(&operation, request);
    node_tell(nn->self, (node_event){.kind = EVENT_WRITE_REPLAYED,
                                     .name = edit->method,
                                     .request = encoded,
                                     .number = next_txid(nn)});
    if (response)
        rpc_retry_cache_put(
            nn->retry_cache,
            &(rpc_call_identity){{edit->client_id.data, edit->client_id.len}, edit->call_id, 0},
            response);
    return (response == NULL) == edit->threw && !operation.answers.is_astray &&
           !operation.answers.to_replay.size;
}
