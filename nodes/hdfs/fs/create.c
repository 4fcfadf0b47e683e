/* mkdirs and create, after FSDirMkdirOp and FSDirWriteFileOp. Hadoop makes a path's directories one
 * by one and keeps them if a later name is refused. Here every name is checked first, so that a
 * refused name leaves nothing to journal. */
#include <inttypes.h>
#include <string.h>

#include "nodes/hdfs/fs/access.h"
#include "nodes/hdfs/fs/acl.h"
#include "nodes/hdfs/fs/children.h"
#include "nodes/hdfs/fs/exception.h"
#include "nodes/hdfs/fs/file_ops.h"
#include "nodes/hdfs/fs/status.h"
#include "proto/hdfs_client.pb-c.h"
#include "rpc/message.h"

enum {
    BLOCK_BYTES_BITS = 48 /* INodeFile.HeaderFormat */
};

static bool check_parent(fs_call *call, const fs_path *path, bool create_parent)
{
    return create_parent || path->parent ||
           FS_REFUSE(call, FS_NOT_FOUND, "The parent of %s does not exist", path->text);
}

static bool check_missing_names(fs_call *call, const fs_path *path)
{
    const fs_inode *directory = path->deepest;
    const char *rest = path->missing;
    for (rpc_bytes name; (name = fs_next_name(&rest)).size; directory = NULL) {
        size_t items = directory ? fs_children_count(directory) : 0;
        if (!fs_check_new_child(call, path, directory, items, name))
            return false;
    }
    return true;
}

static fs_inode *add_child(fs_call *call, fs_inode *parent, rpc_bytes name, uint32_t mode,
                           const Hdfs__FsPermission *unmasked, bool is_directory)
{
    fs_attributes attributes = {
        .id = call->tree->next_inode_id++,
        .name = name,
        .owner = call->user,
        .group = parent->group->text,
        .mode = mode,
        .modified_ms = call->now_ms,
        .is_directory = is_directory,
    };
    fs_inode_touch(parent, call->now_ms);
    call->changed = true;
    fs_inode *inode = fs_inode_add(call->tree, parent, &attributes);
    fs_acl_inherit(call, inode, unmasked ? unmasked->perm : inode->mode);
    return inode;
}

/* Returns the parent of a missing path. The directories made on the way get `mode` without its
 * sticky bit, and their owner can always write and enter them. */
static fs_inode *add_parents(fs_call *call, const fs_path *path, uint32_t mode,
                             const Hdfs__FsPermission *unmasked)
{
    fs_inode *directory = path->deepest;
    const char *rest = path->missing;
    for (rpc_bytes name; (name = fs_next_name(&rest)).bytes != path->name.bytes;)
        directory = add_child(call, directory, name, (mode & 0777) | 0300, unmasked, true);
    return directory;
}

const void *fs_mkdirs(fs_call *call, const void *request)
{
    const Hdfs__MkdirsRequest *asked = request;
    fs_path path;
    if (!fs_check_path_size(call, asked->src) ||
        !fs_path_resolve(call, asked->src, FS_TO_CREATE, &path))
        return NULL;
    if (!path.inode) {
        if (!fs_check_ancestor(call, &path, FS_WRITE) ||
            !check_parent(call, &path, asked->create_parent) || !check_missing_names(call, &path))
            return NULL;
        uint32_t mode = asked->masked->perm;
        add_child(call, add_parents(call, &path, mode, asked->unmasked), path.name, mode,
                  asked->unmasked, true);
    } else if (!path.inode->is_directory) {
        fs_throw(call, FS_ALREADY_EXISTS, "%s exists and is a file", path.text);
        return NULL;
    }
    Hdfs__MkdirsResponse *response =
        rpc_message_new(call->arena, &hdfs__mkdirs_response__descriptor);
    response->result = true;
    return response;
}

static bool check_not_reserved(fs_call *call, const char *text)
{
    const char *prefix = "/" FS_DOT_RESERVED "/";
    bool reserved = strcmp(text, "/" FS_DOT_RESERVED) == 0;
    if (fs_text_starts(text, prefix)) {
        const char *rest = text + strlen(prefix);
        reserved = !fs_text_starts(rest, FS_RAW) && !fs_text_starts(rest, FS_DOT_INODES);
    }
    return !reserved || FS_REFUSE(call, FS_INVALID_PATH, "%s is reserved", text);
}

static bool check_target(fs_call *call, const fs_path *path, const Hdfs__CreateRequest *asked)
{
    if (!fs_check_ancestor(call, path, FS_WRITE))
        return false;
    if (path->inode && path->inode->is_directory)
        return FS_REFUSE(call, FS_ALREADY_EXISTS, "%s exists and is a directory", path->text);
    if (path->inode)
        return !(asked->create_flag & HDFS__CREATE_FLAG__OVERWRITE) ||
               fs_check_access(call, path->inode, FS_WRITE);
    if (!check_parent(call, path, asked->create_parent))
        return false;
    return (asked->create_flag & HDFS__CREATE_FLAG__CREATE) ||
           FS_REFUSE(call, FS_NOT_FOUND, "%s does not exist, and CREATE is not set", path->text);
}

/* Java reads the size as signed. */
static bool check_layout(fs_call *call, const Hdfs__CreateRequest *asked)
{
    int64_t block_bytes = (int64_t)asked->block_size, least = call->tree->limits.min_block_bytes;
    if (block_bytes < least && !call->is_trusted)
        return FS_REFUSE(call, RPC_IO_EXCEPTION,
                         "The block size of %s is %" PRId64
                         "; dfs.namenode.fs-limits.min-block-size is %" PRId64,
                         asked->src, block_bytes, least);
    return fs_check_replication(call, asked->src, asked->replication);
}

static bool check_replaceable(fs_call *call, const fs_path *path, const Hdfs__CreateRequest *asked)
{
    if (!path->inode || (asked->create_flag & HDFS__CREATE_FLAG__OVERWRITE))
        return true;
    return fs_check_not_being_written(call, path, asked->client_name) &&
           FS_REFUSE(call, FS_ALREADY_EXISTS, "%s already exists", path->text);
}

static bool check_storable(fs_call *call, const Hdfs__CreateRequest *asked)
{
    return asked->block_size >> BLOCK_BYTES_BITS == 0 ||
           FS_REFUSE(call, FS_ILLEGAL_ARGUMENT, "The block size of %s does not fit in %d bits",
                     asked->src, BLOCK_BYTES_BITS);
}

const void *fs_create(fs_call *call, const void *request)
{
    const Hdfs__CreateRequest *asked = request;
    fs_path path;
    if (!fs_check_path_size(call, asked->src) || !check_not_reserved(call, asked->src) ||
        !fs_path_resolve(call, asked->src, FS_TO_CREATE, &path) ||
        !check_target(call, &path, asked) || !check_layout(call, asked) ||
        !check_replaceable(call, &path, asked) || !check_storable(call, asked) ||
        !check_missing_names(call, &path))
        return NULL;

    fs_inode *parent =
        path.parent ? path.parent : add_parents(call, &path, path.deepest->mode, NULL);
    fs_inode *inode = add_child(call, parent, fs_path_vacate(call, &path), asked->masked->perm,
                                asked->unmasked, false);
    inode->accessed_ms = call->now_ms;
    inode->file =
        fs_file_create(call->tree, inode->id, (uint16_t)asked->replication, asked->block_size);
    if (asked->create_flag & HDFS__CREATE_FLAG__LAZY_PERSIST)
        inode->storage_policy = FS_LAZY_PERSIST_POLICY;
    fs_open_file(call, inode->file, asked->client_name);

    Hdfs__CreateResponse *response =
        rpc_message_new(call->arena, &hdfs__create_response__descriptor);
    response->fs = fs_status(call->arena, inode);
    return response;
}
