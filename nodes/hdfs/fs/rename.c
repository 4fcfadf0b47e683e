/* The two renames, after FSDirRenameOp. `rename` moves into a directory that exists, never
 * replaces, and mostly fails by returning false. `rename2` takes the new name itself and throws. */
#include <string.h>

#include "nodes/hdfs/fs/access.h"
#include "nodes/hdfs/fs/children.h"
#include "nodes/hdfs/fs/exception.h"
#include "nodes/hdfs/fs/snapshot.h"
#include "proto/hdfs_client.pb-c.h"
#include "rpc/message.h"

static bool resolve_ends(fs_call *call, const char *src, const char *dst, fs_path *from,
                         fs_path *to)
{
    return fs_check_path_size(call, dst) && fs_path_resolve(call, src, FS_TO_CHANGE, from) &&
           fs_path_resolve(call, dst, FS_TO_CREATE, to);
}

static bool check_not_reserved(fs_call *call, const fs_path *to)
{
    return !fs_path_is_reserved(to) ||
           FS_REFUSE(call, FS_INVALID_PATH, "Nothing can be renamed to /" FS_DOT_RESERVED);
}

/* Replaces whatever is at `to`, whose parent exists. */
static bool move(fs_call *call, const fs_path *from, const fs_path *to)
{
    size_t items = to->parent == from->parent ? 0 : fs_children_count(to->parent);
    if (!fs_check_no_nesting(call, from->inode, to->parent) ||
        !fs_check_new_child(call, to, to->parent, items, to->name))
        return false;
    fs_inode_move(call->tree, from->inode, to->parent, fs_path_vacate(call, to));
    fs_inode_touch(from->parent, call->now_ms);
    fs_inode_touch(to->parent, RPC_MAX(call->now_ms, from->inode->modified_ms));
    call->changed = true;
    return true;
}

/* Two checks, because one ACL entry may grant the first and another the second. */
static bool check_may_add_to(fs_call *call, const fs_inode *directory)
{
    return fs_check_access(call, directory, FS_EXECUTE) &&
           fs_check_access(call, directory, FS_WRITE);
}

const void *fs_rename(fs_call *call, const void *request)
{
    const Hdfs__RenameRequest *asked = request;
    fs_path from, to;
    if (!resolve_ends(call, asked->src, asked->dst, &from, &to))
        return NULL;
    Hdfs__RenameResponse *response =
        rpc_message_new(call->arena, &hdfs__rename_response__descriptor);
    bool into_directory = to.inode && to.inode->is_directory;
    if (into_directory && !asked->src[strspn(asked->src, "/")]) {
        /* Hadoop trips over the null name that it gives a path of only slashes. */
        fs_throw(call, FS_NULL_POINTER, "The root has no name to take into %s", to.text);
        return NULL;
    }
    if (!fs_check_removable(call, &from) ||
        !(into_directory ? check_may_add_to(call, to.inode)
                         : fs_check_ancestor(call, &to, FS_WRITE)))
        return NULL;
    if (!from.inode || !from.parent)
        return response;
    if (!fs_check_no_snapshots(call, from.inode))
        return NULL;
    if (into_directory)
        fs_path_enter(&to, from.inode);
    if (to.inode == from.inode) {
        /* Hadoop journals this too, and so the standby's retry cache hears of it. */
        response->result = call->changed = true;
        return response;
    }
    if (to.inode || !to.parent || fs_is_within(to.deepest, from.inode))
        return response;
    if (!check_not_reserved(call, &to) || !move(call, &from, &to))
        return NULL;
    response->result = true;
    return response;
}

static bool check_ends(fs_call *call, const fs_path *from, const fs_path *to)
{
    if (!from->inode)
        return FS_REFUSE(call, FS_NOT_FOUND, "%s does not exist to be renamed", from->text);
    if (!from->parent)
        return FS_REFUSE(call, RPC_IO_EXCEPTION, "The root cannot be renamed");
    if (!fs_check_no_snapshots(call, from->inode))
        return false;
    if (to->inode == from->inode)
        return FS_REFUSE(call, FS_ALREADY_EXISTS, "%s cannot be renamed to itself", from->text);
    if (fs_is_within(to->deepest, from->inode))
        return FS_REFUSE(call, RPC_IO_EXCEPTION, "%s cannot move to %s, which is inside it",
                         from->text, to->text);
    if (to->inode == call->tree->root)
        return FS_REFUSE(call, RPC_IO_EXCEPTION, "The root cannot be replaced");
    if (!to->parent)
        return FS_REFUSE(call, FS_NOT_FOUND, "The parent of %s does not exist", to->text);
    return check_not_reserved(call, to);
}

static bool check_overwrite(fs_call *call, const fs_path *from, const fs_path *to, bool overwrite)
{
    if (!to->inode)
        return true;
    if (to->inode->is_directory != from->inode->is_directory)
        return FS_REFUSE(call, RPC_IO_EXCEPTION, "Only one of %s and %s is a directory", from->text,
                         to->text);
    if (!overwrite)
        return FS_REFUSE(call, FS_ALREADY_EXISTS, "%s already exists", to->text);
    if (fs_children_count(to->inode))
        return FS_REFUSE(call, RPC_IO_EXCEPTION, "%s is not empty", to->text);
    return fs_check_no_snapshots(call, to->inode);
}

/* What goes to the trash will be deleted, so it takes the right to delete. */
static bool check_permitted(fs_call *call, const fs_path *from, const fs_path *to, bool to_trash)
{
    return fs_check_removable(call, from) &&
           (!to_trash || fs_check_subtree_removable(call, from->inode)) &&
           fs_check_ancestor(call, to, FS_WRITE);
}

const void *fs_rename2(fs_call *call, const void *request)
{
    const Hdfs__Rename2Request *asked = request;
    fs_path from, to;
    if (!resolve_ends(call, asked->src, asked->dst, &from, &to) ||
        !check_permitted(call, &from, &to, asked->move_to_trash) || !check_ends(call, &from, &to) ||
        !check_overwrite(call, &from, &to, asked->overwrite_dest) || !move(call, &from, &to))
        return NULL;
    return rpc_message_new(call->arena, &hdfs__rename2_response__descriptor);
}
