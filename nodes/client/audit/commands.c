/* A log leaves out most arguments. Those here are a client's defaults, or else harmless. */
#include "nodes/client/audit/commands.h"

#include <string.h>
#include <strings.h>

#include "proto/hdfs_client.pb-c.h"
#include "rpc/message.h"

static Hdfs__FsPermission *mode_or(const audit_request *asked, uint32_t fallback)
{
    Hdfs__FsPermission *mode = rpc_message_new(asked->arena, &hdfs__fs_permission__descriptor);
    mode->perm = asked->record->owner ? asked->record->mode : fallback;
    return mode;
}

static void fill_open(void *message, const audit_request *asked)
{
    /* DFSInputStream asks for ten blocks. */
    ((Hdfs__GetBlockLocationsRequest *)message)->length =
        10 * (uint64_t)conf_get(asked->settings, CONF_DFS_BLOCK_SIZE);
}

static void fill_create(void *message, const audit_request *asked)
{
    Hdfs__CreateRequest *request = message;
    request->masked = mode_or(asked, 0644);
    request->client_name = asked->client_name;
    request->create_flag = HDFS__CREATE_FLAG__CREATE | HDFS__CREATE_FLAG__OVERWRITE;
    request->create_parent = true;
    request->replication = (uint32_t)conf_get(asked->settings, CONF_DFS_REPLICATION);
    request->block_size = (uint64_t)conf_get(asked->settings, CONF_DFS_BLOCK_SIZE);
}

static void fill_append(void *message, const audit_request *asked)
{
    ((Hdfs__AppendRequest *)message)->client_name = asked->client_name;
}

static void fill_truncate(void *message, const audit_request *asked)
{
    ((Hdfs__TruncateRequest *)message)->client_name = asked->client_name;
}

static void fill_mkdirs(void *message, const audit_request *asked)
{
    Hdfs__MkdirsRequest *request = message;
    request->masked = mode_or(asked, 0755);
    request->create_parent = true;
}

static void fill_delete(void *message, const audit_request *asked)
{
    (void)asked;
    ((Hdfs__DeleteRequest *)message)->recursive = true;
}

static void fill_rename(void *message, const audit_request *asked)
{
    ((Hdfs__RenameRequest *)message)->dst = asked->record->destination;
}

static void fill_rename2(void *message, const audit_request *asked)
{
    Hdfs__Rename2Request *request = message;
    request->dst = asked->record->destination;
    request->overwrite_dest = asked->record->overwrites;
    request->has_move_to_trash = request->move_to_trash = asked->record->to_trash;
}

static void fill_permission(void *message, const audit_request *asked)
{
    ((Hdfs__SetPermissionRequest *)message)->permission = mode_or(asked, 0755);
}

static void fill_owner(void *message, const audit_request *asked)
{
    Hdfs__SetOwnerRequest *request = message;
    const audit_record *record = asked->record;
    request->username = (char *)(record->owner ? record->owner : record->user);
    request->groupname = (char *)record->group;
}

static void fill_replication(void *message, const audit_request *asked)
{
    ((Hdfs__SetReplicationRequest *)message)->replication =
        (uint32_t)conf_get(asked->settings, CONF_DFS_REPLICATION);
}

static void fill_times(void *message, const audit_request *asked)
{
    Hdfs__SetTimesRequest *request = message;
    request->mtime = (uint64_t)asked->record->time_ms;
    request->atime = UINT64_MAX;
}

/* The three entries that say no more than the mode does. */
static Hdfs__AclEntry **plain_acl(const audit_request *asked, size_t *count)
{
    static const Hdfs__AclEntry__AclEntryType types[] = {HDFS__ACL_ENTRY__ACL_ENTRY_TYPE__OTHER,
                                                         HDFS__ACL_ENTRY__ACL_ENTRY_TYPE__GROUP,
                                                         HDFS__ACL_ENTRY__ACL_ENTRY_TYPE__USER};
    *count = RPC_COUNT(types);
    Hdfs__AclEntry **entries = rpc_arena_alloc(asked->arena, *count * sizeof(void *));
    uint32_t mode = mode_or(asked, 0755)->perm;
    for (size_t i = 0; i < *count; i++) {
        entries[i] = rpc_message_new(asked->arena, &hdfs__acl_entry__descriptor);
        entries[i]->type = types[i];
        entries[i]->permissions = mode >> 3 * i & 7;
    }
    return entries;
}

static void fill_set_acl(void *message, const audit_request *asked)
{
    Hdfs__SetAclRequest *request = message;
    request->acl_spec = plain_acl(asked, &request->n_acl_spec);
}

static void fill_modify_acl(void *message, const audit_request *asked)
{
    Hdfs__ModifyAclEntriesRequest *request = message;
    request->acl_spec = plain_acl(asked, &request->n_acl_spec);
}

static void fill_set_xattr(void *message, const audit_request *asked)
{
    Hdfs__SetXAttrRequest *request = message;
    request->x_attr = rpc_message_new(asked->arena, &hdfs__xattr__descriptor);
    request->x_attr->name = "replayed";
    request->has_flag = true;
    request->flag = HDFS__XATTR_SET_FLAG__XATTR_CREATE | HDFS__XATTR_SET_FLAG__XATTR_REPLACE;
}

#define ROW(logged, method, effect, message, fill, is_completed)                                   \
    {                                                                                              \
        {.name = (method)}, logged, AUDIT_##effect, is_completed,                                  \
            &hdfs__##message##_request__descriptor, fill                                           \
    }
#define AS(logged, method, effect, message, fill) ROW(logged, method, effect, message, fill, false)
#define SAME(method, effect, message, fill) AS(method, method, effect, message, fill)

/* The commonest come first, and rename2 follows rename. */
const audit_command audit_commands[] = {
    AS("getfileinfo", "getFileInfo", LOOKS_UP, get_file_info, NULL),
    AS("open", "getBlockLocations", NEEDS_FILE, get_block_locations, fill_open),
    AS("listStatus", "getListing", LOOKS_UP, get_listing, NULL),
    ROW("create", "create", MAKES_FILE, create, fill_create, true),
    SAME("rename", RENAMES, rename, fill_rename),
    AS("rename", "rename2", RENAMES, rename2, fill_rename2),
    SAME("delete", DELETES, delete, fill_delete),
    SAME("mkdirs", MAKES_DIRECTORY, mkdirs, fill_mkdirs),
    SAME("setPermission", NEEDS_PATH, set_permission, fill_permission),
    SAME("setOwner", NEEDS_PATH, set_owner, fill_owner),
    SAME("setTimes", NEEDS_PATH, set_times, fill_times),
    SAME("setReplication", NEEDS_FILE, set_replication, fill_replication),
    AS("contentSummary", "getContentSummary", NEEDS_PATH, get_content_summary, NULL),
    AS("quotaUsage", "getQuotaUsage", NEEDS_PATH, get_quota_usage, NULL),
    ROW("append", "append", REOPENS, append, fill_append, true),
    SAME("truncate", REOPENS, truncate, fill_truncate),
    SAME("isFileClosed", NEEDS_FILE, is_file_closed, NULL),
    SAME("checkAccess", NEEDS_PATH, check_access, NULL),
    SAME("getEZForPath", LOOKS_UP, get_ezfor_path, NULL),
    SAME("getErasureCodingPolicy", NEEDS_PATH, get_erasure_coding_policy, NULL),
    SAME("getAclStatus", NEEDS_PATH, get_acl_status, NULL),
    SAME("setAcl", NEEDS_PATH, set_acl, fill_set_acl),
    SAME("modifyAclEntries", NEEDS_PATH, modify_acl_entries, fill_modify_acl),
    SAME("removeAclEntries", NEEDS_PATH, remove_acl_entries, NULL),
    SAME("removeDefaultAcl", NEEDS_PATH, remove_default_acl, NULL),
    SAME("removeAcl", NEEDS_PATH, remove_acl, NULL),
    SAME("getXAttrs", NEEDS_PATH, get_xattrs, NULL),
    SAME("listXAttrs", NEEDS_PATH, list_xattrs, NULL),
    SAME("setXAttr", NEEDS_PATH, set_xattr, fill_set_xattr),
    {.logged_as = NULL},
};
static_assert(RPC_COUNT(audit_commands) <= 64, "a log's `used_commands` has a bit for each");

const audit_command *audit_command_of(const audit_record *record)
{
    for (const audit_command *each = audit_commands; each->logged_as; each++)
        if (strcasecmp(each->logged_as, record->command) == 0)
            return each + (each->effect == AUDIT_RENAMES && record->has_options);
    return NULL;
}

void *audit_make_request(const audit_command *command, const audit_request *asked)
{
    char *message = rpc_message_new(asked->arena, command->request);
    *(char **)(void *)(message + command->request->fields[0].offset) = asked->record->source;
    if (command->fill)
        command->fill(message, asked);
    return message;
}
