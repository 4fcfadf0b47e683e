/* ClientProtocol's table, and the methods that are more than a namespace operation. */
#include "nodes/hdfs/fs/file_ops.h"
#include "nodes/hdfs/namenode/namenode.h"
#include "proto/hdfs_client.pb-c.h"

/* A standby turns the namespace's methods away before they wait for the lock. */
static bool admit(void *context, rpc_incoming *call)
{
    namenode_log_caller_context(context, call);
    const rpc_method *method = rpc_incoming_method(call);
    return !method->operation ||
           (method->lock == RPC_LOCK_WRITE ? namenode_is_active_or_throw(context, call)
                                           : namenode_may_read_or_throw(context, call));
}

/* In safe mode a block without locations may only be unreported, so the reader is put off. */
static void get_block_locations(void *context, rpc_incoming *call, const void *request)
{
    namenode *nn = context;
    if (!namenode_may_read_or_throw(nn, call))
        return;
    fs_call operation = namenode_new_call(nn, rpc_incoming_user(call));
    const Hdfs__GetBlockLocationsResponse *response = fs_get_block_locations(&operation, request);
    if (response && namenode_lacks_locations(response->locations) &&
        !namenode_is_out_of_safe_mode_or_throw(nn, call))
        return;
    namenode_finish_read(nn, call, &operation, response);
}

/* The active is in step with itself, and its answer carries its state id. */
static void msync(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    if (namenode_is_active_or_throw(context, call))
        rpc_reply_empty(call);
}

static void renew_lease(void *context, rpc_incoming *call, const void *request)
{
    namenode *nn = context;
    if (!namenode_may_write_or_throw(nn, call))
        return;
    fs_lease_renew(nn->tree->contents, ((const Hdfs__RenewLeaseRequest *)request)->client_name,
                   rpc_now_ns(&nn->self->host));
    rpc_reply_empty(call);
}

static void set_safe_mode(void *context, rpc_incoming *call, const void *message)
{
    namenode *nn = context;
    const Hdfs__SetSafeModeRequest *request = message;
    bool only_asks = request->action == HDFS__SAFE_MODE_ACTION__SAFEMODE_GET;
    if (request->checked &&
        !(only_asks ? namenode_may_read_or_throw(nn, call) : namenode_is_active_or_throw(nn, call)))
        return;
    if (!only_asks && !namenode_is_superuser_or_throw(nn, call))
        return;
    safe_mode wanted = request->action == HDFS__SAFE_MODE_ACTION__SAFEMODE_ENTER ? SAFE_MODE_MANUAL
                                                                                 : SAFE_MODE_OFF;
    if (!only_asks)
        namenode_set_safe_mode(nn, wanted);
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

/* docs/workloads.md says which service times are measured. The rest are taken to be like those. */
#define READ_IN(service_us, name, operation)                                                       \
    {                                                                                              \
        name, namenode_serve_read, RPC_IDEMPOTENT, RPC_LOCK_READ, (service_us)*RPC_US,             \
            (void (*)(void))(operation)                                                            \
    }
#define WRITE_IN(service_us, name, marking, operation)                                             \
    {                                                                                              \
        name, namenode_serve_write, marking, RPC_LOCK_WRITE, (service_us)*RPC_US,                  \
            (void (*)(void))(operation)                                                            \
    }
#define READ(name, operation) READ_IN(20, name, operation)
#define WRITE(name, marking, operation) WRITE_IN(25, name, marking, operation)

static const rpc_method methods[] = {
    READ_IN(26, "getFileInfo", fs_get_file_info),
    READ_IN(29, "getListing", fs_get_listing),
    READ("getFileLinkInfo", fs_get_file_link_info),
    READ("getLocatedFileInfo", fs_get_located_file_info),
    WRITE_IN(22, "setPermission", RPC_IDEMPOTENT, fs_set_permission),
    WRITE("setOwner", RPC_IDEMPOTENT, fs_set_owner),
    WRITE_IN(22, "setTimes", RPC_IDEMPOTENT, fs_set_times),
    READ("checkAccess", fs_test_access),
    READ_IN(25, "getContentSummary", fs_get_content_summary),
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
    WRITE_IN(24, "mkdirs", RPC_IDEMPOTENT, fs_mkdirs),
    WRITE_IN(28, "create", RPC_AT_MOST_ONCE, fs_create),
    WRITE_IN(21, "complete", RPC_IDEMPOTENT, fs_complete),
    WRITE_IN(26, "rename", RPC_AT_MOST_ONCE, fs_rename),
    WRITE_IN(27, "rename2", RPC_AT_MOST_ONCE, fs_rename2),
    WRITE_IN(23, "delete", RPC_AT_MOST_ONCE, fs_delete),
    WRITE_IN(36, "addBlock", RPC_IDEMPOTENT, fs_add_block),
    WRITE_IN(23, "abandonBlock", RPC_IDEMPOTENT, fs_abandon_block),
    WRITE("getAdditionalDatanode", RPC_IDEMPOTENT, fs_get_additional_datanode),
    WRITE("fsync", RPC_IDEMPOTENT, fs_fsync),
    WRITE("updateBlockForPipeline", RPC_IDEMPOTENT, fs_update_block_for_pipeline),
    WRITE("updatePipeline", RPC_AT_MOST_ONCE, fs_update_pipeline),
    WRITE("append", RPC_AT_MOST_ONCE, fs_append),
    WRITE("truncate", RPC_IDEMPOTENT, fs_truncate),
    WRITE("concat", RPC_AT_MOST_ONCE, fs_concat),
    WRITE("setReplication", RPC_IDEMPOTENT, fs_set_replication),
    WRITE("recoverLease", RPC_IDEMPOTENT, fs_recover_lease),
    READ("getPreferredBlockSize", fs_get_preferred_block_size),
    READ("isFileClosed", fs_is_file_closed),
    {"getBlockLocations", get_block_locations, RPC_IDEMPOTENT, RPC_LOCK_READ, 33 * RPC_US,
     (void (*)(void))fs_get_block_locations},
    {"reportBadBlocks", namenode_report_bad_blocks, RPC_IDEMPOTENT, RPC_LOCK_WRITE, 50 * RPC_US,
     NULL},
    {.name = "rollEdits",
     .handler = namenode_roll_edits,
     .marking = RPC_IDEMPOTENT,
     .lock = RPC_LOCK_WRITE,
     .service_ns = 100 * RPC_US},
    {"getDelegationToken", namenode_get_token, RPC_IDEMPOTENT, RPC_LOCK_WRITE, 100 * RPC_US, NULL},
    {"renewDelegationToken", namenode_renew_token, RPC_IDEMPOTENT, RPC_LOCK_WRITE, 100 * RPC_US,
     NULL},
    {"cancelDelegationToken", namenode_cancel_token, RPC_IDEMPOTENT, RPC_LOCK_WRITE, 100 * RPC_US,
     NULL},
    {"getFsReplicatedBlockStats", namenode_get_replicated_stats, RPC_IDEMPOTENT, RPC_LOCK_NONE,
     20 * RPC_US, NULL},
    {"getFsECBlockGroupStats", namenode_get_ec_stats, RPC_IDEMPOTENT, RPC_LOCK_NONE, 20 * RPC_US,
     NULL},
    {"getSlowDatanodeReport", namenode_get_slow_datanodes, RPC_IDEMPOTENT, RPC_LOCK_READ,
     20 * RPC_US, NULL},
    {"getFsStats", namenode_get_fs_stats, RPC_IDEMPOTENT, RPC_LOCK_NONE, 20 * RPC_US, NULL},
    {"getDatanodeReport", namenode_get_datanode_report, RPC_IDEMPOTENT, RPC_LOCK_READ, 50 * RPC_US,
     NULL},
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
