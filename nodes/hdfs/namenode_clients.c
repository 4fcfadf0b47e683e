/* ClientProtocol. A write passes, in Hadoop's order: the standby check, the retry cache and safe
 * mode; then it changes the tree, and is answered once its edit is durable. */
#include "nodes/hdfs/namenode.h"
#include "proto/hdfs_client.pb-c.h"
#include "rpc/message.h"

static bool is_active_or_throw(const namenode *nn, rpc_incoming *call)
{
    if (!nn->serves_clients)
        rpc_throw(call, RPC_STANDBY_EXCEPTION,
                  "Operation category %s is not supported in state standby.",
                  rpc_incoming_method(call)->lock == RPC_LOCK_WRITE ? "WRITE" : "READ");
    return nn->serves_clients;
}

/* A standby turns the namespace's methods away before they wait for the lock. */
static bool admit(void *context, rpc_incoming *call)
{
    return !rpc_incoming_method(call)->operation || is_active_or_throw(context, call);
}

static bool is_writable_or_throw(const namenode *nn, rpc_incoming *call)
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

static const void *operate(namenode *nn, const rpc_method *method, fs_call *operation,
                           const void *request)
{
    operation->tree = nn->tree;
    operation->arena = rpc_scratch(&nn->self->host);
    return ((fs_operation *)method->operation)(operation, request);
}

static void answer(rpc_incoming *call, const fs_call *operation, const void *response)
{
    if (response)
        rpc_reply(call, response);
    else
        rpc_throw(call, operation->exception.class_name, "%s", operation->exception.message);
}

static void serve_read(void *context, rpc_incoming *call, const void *request)
{
    namenode *nn = context;
    if (!is_active_or_throw(nn, call))
        return;
    fs_call operation = {.user = rpc_incoming_user(call), .now_ms = rpc_wall_ms(&nn->self->host)};
    answer(call, &operation, operate(nn, rpc_incoming_method(call), &operation, request));
    node_observer *observer = nn->self->cluster->observer;
    observer->read_served(observer, edit_log_txid(nn->log));
}

static void log_edit(namenode *nn, const rpc_incoming *call, const fs_call *operation)
{
    const rpc_method *method = rpc_incoming_method(call);
    const rpc_call_identity *identity = rpc_incoming_identity(call);
    rpc_bytes request = rpc_incoming_request(call);
    Journal__Edit edit = JOURNAL__EDIT__INIT;
    edit.method = (char *)method->name;
    edit.user = (char *)operation->user;
    edit.has_request = edit.has_time_ms = true;
    edit.request = (ProtobufCBinaryData){request.size, (uint8_t *)request.bytes};
    edit.time_ms = operation->now_ms;
    edit.has_client_id = edit.has_call_id = method->marking == RPC_AT_MOST_ONCE;
    edit.client_id =
        (ProtobufCBinaryData){identity->client_id.size, (uint8_t *)identity->client_id.bytes};
    edit.call_id = identity->call_id;
    edit_log_append(nn->log, &edit);
}

static void serve_write(void *context, rpc_incoming *call, const void *request)
{
    namenode *nn = context;
    const rpc_method *method = rpc_incoming_method(call);
    rpc_retry_cache *cache = method->marking == RPC_AT_MOST_ONCE ? nn->retry_cache : NULL;
    if (!is_active_or_throw(nn, call) || !rpc_retry_cache_admit(cache, call) ||
        !is_writable_or_throw(nn, call))
        return;
    fs_call operation = {.user = rpc_incoming_user(call), .now_ms = rpc_wall_ms(&nn->self->host)};
    const void *response = operate(nn, method, &operation, request);
    if (operation.changed)
        log_edit(nn, call, &operation);
    else
        rpc_retry_cache_skip(call);
    /* Even if nothing changed: a repeated mkdirs must not succeed before the first is durable. */
    if (response)
        edit_log_sync(nn->log, call);
    answer(call, &operation, response);
}

bool namenode_replay(void *context, const Journal__Edit *edit)
{
    namenode *nn = context;
    rpc_host *host = &nn->self->host;
    const rpc_stub *stub =
        rpc_binding_find(rpc_bind(host->loop, &hdfs_client_protocol), edit->method);
    if (!stub || stub->method->handler != serve_write || !edit->user)
        return false;
    const void *request = rpc_message_decode(rpc_scratch(host), stub->types->input,
                                             (rpc_bytes){edit->request.data, edit->request.len});
    fs_call operation = {.user = edit->user, .now_ms = edit->time_ms};
    const void *response = request ? operate(nn, stub->method, &operation, request) : NULL;
    if (response)
        rpc_retry_cache_put(
            nn->retry_cache,
            &(rpc_call_identity){{edit->client_id.data, edit->client_id.len}, edit->call_id, 0},
            response);
    return response != NULL;
}

/* The active is in step with itself, so answering is all that there is to do. */
static void msync(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    if (is_active_or_throw(context, call))
        rpc_reply_empty(call);
}

/* Leases here last until their files are closed, so there is no clock to set back. */
static void renew_lease(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    if (is_active_or_throw(context, call) && is_writable_or_throw(context, call))
        rpc_reply_empty(call);
}

static void set_safe_mode(void *context, rpc_incoming *call, const void *message)
{
    namenode *nn = context;
    const Hdfs__SetSafeModeRequest *request = message;
    if (request->checked && !is_active_or_throw(nn, call))
        return;
    safe_mode wanted = request->action == HDFS__SAFE_MODE_ACTION__SAFEMODE_ENTER ? SAFE_MODE_MANUAL
                                                                                 : SAFE_MODE_OFF;
    if (request->action != HDFS__SAFE_MODE_ACTION__SAFEMODE_GET && wanted != nn->safe_mode) {
        nn->safe_mode = wanted;
        node_note(nn->self, "%s safe mode", wanted ? "entered" : "left");
    }
    Hdfs__SetSafeModeResponse response = HDFS__SET_SAFE_MODE_RESPONSE__INIT;
    response.result = nn->safe_mode != SAFE_MODE_OFF;
    rpc_reply(call, &response);
}

static void get_ha_service_state(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    Hdfs__HAServiceStateResponse response = HDFS__HASERVICE_STATE_RESPONSE__INIT;
    response.state = ha_target_state(&((namenode *)context)->ha);
    rpc_reply(call, &response);
}

#define READ(name, operation)                                                                      \
    {                                                                                              \
        name, serve_read, RPC_IDEMPOTENT, RPC_LOCK_READ, 50 * RPC_US, (void (*)(void))(operation)  \
    }
#define WRITE(name, marking, operation)                                                            \
    {                                                                                              \
        name, serve_write, marking, RPC_LOCK_WRITE, 100 * RPC_US, (void (*)(void))(operation)      \
    }

static const rpc_method methods[] = {
    READ("getFileInfo", fs_get_file_info),
    READ("getListing", fs_get_listing),
    READ("getFileLinkInfo", fs_get_file_link_info),
    READ("getLocatedFileInfo", fs_get_located_file_info),
    WRITE("setPermission", RPC_IDEMPOTENT, fs_set_permission),
    WRITE("setOwner", RPC_IDEMPOTENT, fs_set_owner),
    WRITE("setTimes", RPC_IDEMPOTENT, fs_set_times),
    READ("checkAccess", fs_test_access),
    READ("getContentSummary", fs_get_content_summary),
    READ("getQuotaUsage", fs_get_quota_usage),
    READ("getServerDefaults", fs_get_server_defaults),
    READ("getStoragePolicy", fs_get_storage_policy),
    READ("getEZForPath", fs_get_ez_for_path),
    READ("getEnclosingRoot", fs_get_enclosing_root),
    READ("getErasureCodingPolicy", fs_get_erasure_coding_policy),
    WRITE("setXAttr", RPC_AT_MOST_ONCE, fs_set_xattr),
    READ("getXAttrs", fs_get_xattrs),
    READ("listXAttrs", fs_list_xattrs),
    WRITE("removeXAttr", RPC_AT_MOST_ONCE, fs_remove_xattr),
    WRITE("modifyAclEntries", RPC_IDEMPOTENT, fs_modify_acl_entries),
    WRITE("removeAclEntries", RPC_IDEMPOTENT, fs_remove_acl_entries),
    WRITE("removeDefaultAcl", RPC_IDEMPOTENT, fs_remove_default_acl),
    WRITE("removeAcl", RPC_IDEMPOTENT, fs_remove_acl),
    WRITE("setAcl", RPC_IDEMPOTENT, fs_set_acl),
    READ("getAclStatus", fs_get_acl_status),
    WRITE("allowSnapshot", RPC_IDEMPOTENT, fs_allow_snapshot),
    WRITE("disallowSnapshot", RPC_IDEMPOTENT, fs_disallow_snapshot),
    WRITE("createSnapshot", RPC_AT_MOST_ONCE, fs_create_snapshot),
    WRITE("deleteSnapshot", RPC_AT_MOST_ONCE, fs_delete_snapshot),
    WRITE("renameSnapshot", RPC_AT_MOST_ONCE, fs_rename_snapshot),
    READ("getSnapshottableDirListing", fs_get_snapshottable_dir_listing),
    READ("getSnapshotListing", fs_get_snapshot_listing),
    READ("getSnapshotDiffReport", fs_get_snapshot_diff_report),
    WRITE("mkdirs", RPC_IDEMPOTENT, fs_mkdirs),
    WRITE("create", RPC_AT_MOST_ONCE, fs_create),
    WRITE("complete", RPC_IDEMPOTENT, fs_complete),
    WRITE("rename", RPC_AT_MOST_ONCE, fs_rename),
    WRITE("rename2", RPC_AT_MOST_ONCE, fs_rename2),
    WRITE("delete", RPC_AT_MOST_ONCE, fs_delete),
    {"msync", msync, RPC_IDEMPOTENT, RPC_LOCK_NONE, 20 * RPC_US, NULL},
    {"renewLease", renew_lease, RPC_IDEMPOTENT, RPC_LOCK_NONE, 20 * RPC_US, NULL},
    {"setSafeMode", set_safe_mode, RPC_IDEMPOTENT, RPC_LOCK_WRITE, 20 * RPC_US, NULL},
    {"getHAServiceState", get_ha_service_state, RPC_IDEMPOTENT, RPC_LOCK_NONE, 20 * RPC_US, NULL},
};

const rpc_protocol hdfs_client_protocol = {RPC_HADOOP "hdfs.protocol.ClientProtocol",
                                           1,
                                           &hdfs__client_namenode_protocol__descriptor,
                                           methods,
                                           RPC_COUNT(methods),
                                           admit};
