/* An inode's mode, owner and times, after FSDirAttrOp, and checkAccess. */
#include <string.h>

#include "nodes/hdfs/fs/access.h"
#include "nodes/hdfs/fs/exception.h"
#include "proto/hdfs_attributes.pb-c.h"

static bool resolve_settable(fs_call *call, const char *src, fs_path *path)
{
    return fs_check_not_dot_reserved(call, src) && fs_resolve_owned(call, src, path);
}

const void *fs_set_permission(fs_call *call, const void *request)
{
    const Hdfs__SetPermissionRequest *asked = request;
    fs_path path;
    if (!resolve_settable(call, asked->src, &path))
        return NULL;
    path.inode->mode = asked->permission->perm & FS_MODE_BITS;
    return fs_changed(call, &hdfs__set_permission_response__descriptor);
}

static bool check_may_give(fs_call *call, const Hdfs__SetOwnerRequest *asked)
{
    if (fs_is_superuser(call))
        return true;
    if (asked->username && strcmp(asked->username, call->user) != 0)
        return FS_REFUSE(call, RPC_ACCESS_CONTROL_EXCEPTION,
                         "%s is not a superuser, and so cannot change an owner", call->user);
    return !asked->groupname || fs_is_member(call, asked->groupname) ||
           FS_REFUSE(call, RPC_ACCESS_CONTROL_EXCEPTION, "%s is not in the group %s", call->user,
                     asked->groupname);
}

const void *fs_set_owner(fs_call *call, const void *request)
{
    const Hdfs__SetOwnerRequest *asked = request;
    fs_path path;
    if (!resolve_settable(call, asked->src, &path) || !check_may_give(call, asked))
        return NULL;
    fs_inode_set_owner(call->tree, path.inode,
                       asked->username ? asked->username : path.inode->owner->text,
                       asked->groupname ? asked->groupname : path.inode->group->text);
    return fs_changed(call, &hdfs__set_owner_response__descriptor);
}

const void *fs_set_times(fs_call *call, const void *request)
{
    const Hdfs__SetTimesRequest *asked = request;
    fs_path path;
    if (!fs_resolve_existing(call, asked->src, FS_TO_CHANGE, FS_WRITE, &path))
        return NULL;
    if ((int64_t)asked->mtime >= 0)
        path.inode->modified_ms = (int64_t)asked->mtime;
    if ((int64_t)asked->atime >= 0)
        path.inode->accessed_ms = (int64_t)asked->atime;
    return fs_changed(call, &hdfs__set_times_response__descriptor);
}

const void *fs_test_access(fs_call *call, const void *request)
{
    const Hdfs__CheckAccessRequest *asked = request;
    fs_path path;
    if (!fs_resolve_existing(call, asked->path, FS_TO_READ, asked->mode, &path))
        return NULL;
    return rpc_message_new(call->arena, &hdfs__check_access_response__descriptor);
}
