/* delete, after FSDirDeleteOp. */
#include "nodes/hdfs/fs/access.h"
#include "nodes/hdfs/fs/children.h"
#include "nodes/hdfs/fs/exception.h"
#include "nodes/hdfs/fs/snapshot.h"
#include "proto/hdfs_client.pb-c.h"
#include "rpc/message.h"

static bool resolve_deletable(fs_call *call, const Hdfs__DeleteRequest *asked, fs_path *path)
{
    if (!fs_check_not_dot_reserved(call, asked->src) ||
        !fs_path_resolve(call, asked->src, FS_TO_CHANGE, path) || !fs_check_removable(call, path) ||
        !fs_check_subtree_removable(call, path->inode))
        return false;
    if (path->inode && fs_children_count(path->inode) && !asked->recursive)
        return FS_REFUSE(call, FS_NOT_EMPTY, "%s is not empty", asked->src);
    return !path->inode || !path->parent || fs_check_no_snapshots(call, path->inode);
}

const void *fs_delete(fs_call *call, const void *request)
{
    fs_path path;
    if (!resolve_deletable(call, request, &path))
        return NULL;
    Hdfs__DeleteResponse *response =
        rpc_message_new(call->arena, &hdfs__delete_response__descriptor);
    if (path.inode && path.parent) {
        fs_inode_remove(call->tree, path.inode);
        fs_inode_touch(path.parent, call->now_ms);
        response->result = call->changed = true;
    }
    return response;
}
