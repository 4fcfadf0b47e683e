/* delete, after FSDirDeleteOp. */
#include <string.h>

#include "nodes/hdfs/fs/children.h"
#include "nodes/hdfs/fs/exception.h"
#include "nodes/hdfs/fs/path.h"
#include "proto/hdfs_client.pb-c.h"
#include "rpc/message.h"

static bool resolve_deletable(fs_call *call, const Hdfs__DeleteRequest *asked, fs_path *path)
{
    if (strcmp(asked->src, "/" FS_DOT_RESERVED) == 0)
        return FS_REFUSE(call, FS_INVALID_PATH, "%s cannot be deleted", asked->src);
    if (!fs_path_resolve(call, asked->src, FS_TO_CHANGE, path))
        return false;
    if (path->inode && fs_children_count(path->inode) && !asked->recursive)
        return FS_REFUSE(call, FS_NOT_EMPTY, "%s is not empty", asked->src);
    return true;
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
