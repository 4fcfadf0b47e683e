/* getFileInfo, its kin, and getListing, after FSDirStatAndListingOp. */
#include "nodes/hdfs/fs/status.h"

#include <string.h>

#include "nodes/hdfs/fs/access.h"
#include "nodes/hdfs/fs/children.h"
#include "nodes/hdfs/fs/exception.h"
#include "nodes/hdfs/fs/snapshot.h"
#include "proto/hdfs_client.pb-c.h"
#include "rpc/message.h"

enum {
    HAS_ACL_FLAG = 1,
    SNAPSHOT_ENABLED_FLAG = 8
};

/* The status of a directory that no inode stands behind. Hadoop sends every number, even a 0. */
static Hdfs__HdfsFileStatus *blank_status(rpc_arena *arena, uint32_t mode)
{
    Hdfs__HdfsFileStatus *status = rpc_message_new(arena, &hdfs__hdfs_file_status__descriptor);
    status->file_type = HDFS__HDFS_FILE_STATUS__FILE_TYPE__IS_DIR;
    status->permission = rpc_message_new(arena, &hdfs__fs_permission__descriptor);
    status->permission->perm = mode;
    status->path.data = (uint8_t *)"";
    status->owner = status->group = "";
    status->file_id = UINT64_MAX;
    status->children_num = 0;
    status->has_block_replication = status->has_blocksize = status->has_file_id = true;
    status->has_children_num = status->has_storage_policy = status->has_flags = true;
    return status;
}

Hdfs__HdfsFileStatus *fs_status(rpc_arena *arena, const fs_inode *inode)
{
    Hdfs__HdfsFileStatus *status = blank_status(arena, inode->mode);
    if (!inode->is_directory)
        status->file_type = HDFS__HDFS_FILE_STATUS__FILE_TYPE__IS_FILE;
    status->owner = inode->owner->text;
    status->group = inode->group->text;
    status->modification_time = (uint64_t)inode->modified_ms;
    status->access_time = (uint64_t)inode->accessed_ms;
    if (inode->file)
        fs_file_fill_status(inode->file, status);
    status->file_id = inode->id;
    status->children_num = (int32_t)fs_children_count(inode);
    status->storage_policy = inode->storage_policy;
    status->flags =
        (inode->acl ? HAS_ACL_FLAG : 0) | (inode->snapshots ? SNAPSHOT_ENABLED_FLAG : 0);
    return status;
}

static Hdfs__HdfsFileStatus *listed_status(fs_call *call, const fs_inode *inode, bool located)
{
    Hdfs__HdfsFileStatus *status = fs_status(call->arena, inode);
    if (located && inode->file)
        status->locations = fs_file_locations(call, inode->file);
    return status;
}

/* Leaves `*status` alone if there is no such path. */
static bool look_up(fs_call *call, const char *src, bool located, Hdfs__HdfsFileStatus **status)
{
    /* Only to a superuser does a path through a file just not exist. */
    fs_path path;
    if (!(fs_is_superuser(call) ? fs_path_follow(call, src, &path)
                                : fs_path_resolve(call, src, FS_TO_READ, &path)))
        return false;
    if (path.inode)
        *status = listed_status(call, path.inode, located);
    else if (fs_path_is_reserved(&path))
        *status = blank_status(call->arena, 01770);
    else if (fs_path_snapshot_depth(&path) == 1)
        *status = blank_status(call->arena, 0777);
    return true;
}

const void *fs_get_file_info(fs_call *call, const void *request)
{
    const Hdfs__GetFileInfoRequest *asked = request;
    Hdfs__GetFileInfoResponse *response =
        rpc_message_new(call->arena, &hdfs__get_file_info_response__descriptor);
    return look_up(call, asked->src, false, &response->fs) ? response : NULL;
}

/* There are no symbolic links to leave unresolved. */
const void *fs_get_file_link_info(fs_call *call, const void *request)
{
    const Hdfs__GetFileLinkInfoRequest *asked = request;
    Hdfs__GetFileLinkInfoResponse *response =
        rpc_message_new(call->arena, &hdfs__get_file_link_info_response__descriptor);
    return look_up(call, asked->src, false, &response->fs) ? response : NULL;
}

const void *fs_get_located_file_info(fs_call *call, const void *request)
{
    const Hdfs__GetLocatedFileInfoRequest *asked = request;
    Hdfs__GetLocatedFileInfoResponse *response =
        rpc_message_new(call->arena, &hdfs__get_located_file_info_response__descriptor);
    return look_up(call, asked->src ? asked->src : "", true, &response->fs) ? response : NULL;
}

static Hdfs__DirectoryListing *new_listing(rpc_arena *arena, size_t count)
{
    Hdfs__DirectoryListing *listing = rpc_message_new(arena, &hdfs__directory_listing__descriptor);
    listing->n_partial_listing = count;
    listing->partial_listing = rpc_arena_alloc(arena, count * sizeof *listing->partial_listing);
    return listing;
}

static Hdfs__DirectoryListing *list_file(fs_call *call, const fs_inode *file, bool located)
{
    Hdfs__DirectoryListing *listing = new_listing(call->arena, 1);
    listing->partial_listing[0] = listed_status(call, file, located);
    return listing;
}

static Hdfs__DirectoryListing *list_directory(fs_call *call, const fs_inode *directory,
                                              rpc_bytes start_after, bool located)
{
    fs_inode *child = fs_children_first_after(directory, start_after);
    size_t left = child ? 1 + fs_children_count_after(child) : 0;
    size_t count = RPC_MIN(left, call->tree->limits.listing_items);
    Hdfs__DirectoryListing *listing = new_listing(call->arena, count);
    /* The same limit also ends a page that has come to hold that many replicas. */
    size_t listed = 0, replicas = 0;
    for (; listed < count && replicas < call->tree->limits.listing_items;
         child = fs_children_next(child)) {
        Hdfs__HdfsFileStatus *status = listed_status(call, child, located);
        status->path = (ProtobufCBinaryData){child->name_bytes, (uint8_t *)child->name};
        /* In a list of snapshots, Hadoop gives each the live directory's count. */
        if (directory->parent && directory == directory->parent->snapshots)
            status->children_num = (int32_t)fs_children_count(directory->parent);
        if (status->locations)
            replicas += status->locations->n_blocks * status->block_replication;
        listing->partial_listing[listed++] = status;
    }
    listing->n_partial_listing = listed;
    listing->remaining_entries = (uint32_t)(left - listed);
    return listing;
}

static Hdfs__DirectoryListing *list_reserved(fs_call *call)
{
    static const char *const names[] = {FS_DOT_INODES, FS_RAW};
    Hdfs__DirectoryListing *listing = new_listing(call->arena, RPC_COUNT(names));
    for (size_t i = 0; i < RPC_COUNT(names); i++) {
        Hdfs__HdfsFileStatus *status = blank_status(call->arena, 0770);
        status->path = (ProtobufCBinaryData){strlen(names[i]), (uint8_t *)names[i]};
        status->group = (char *)call->tree->limits.supergroup;
        status->modification_time = status->access_time = (uint64_t)call->tree->formatted_ms;
        listing->partial_listing[i] = status;
    }
    return listing;
}

/* The NFS gateway says where to go on from by a /.reserved/.inodes path in place of a name. */
static bool resolve_start(fs_call *call, rpc_bytes *start_after)
{
    if (!start_after->size || start_after->bytes[0] != '/')
        return true;
    char *text = rpc_arena_alloc(call->arena, start_after->size + 1);
    memcpy(text, start_after->bytes, start_after->size);
    if (!fs_text_starts(text, "/" FS_DOT_RESERVED "/"))
        return true;
    fs_path path;
    if (!fs_path_follow(call, text, &path))
        return FS_REFUSE(call, FS_START_NOT_FOUND, "There is no %s to list after", text);
    *start_after = path.name;
    return true;
}

const void *fs_get_listing(fs_call *call, const void *request)
{
    const Hdfs__GetListingRequest *asked = request;
    rpc_bytes start_after = {asked->start_after.data, asked->start_after.len};
    fs_path path;
    if (!fs_path_resolve(call, asked->src, FS_TO_READ, &path) || !resolve_start(call, &start_after))
        return NULL;
    Hdfs__GetListingResponse *response =
        rpc_message_new(call->arena, &hdfs__get_listing_response__descriptor);
    if (path.inode && path.inode->is_directory) {
        if (!fs_check_access(call, path.inode, FS_READ | FS_EXECUTE))
            return NULL;
        response->dir_list = list_directory(call, path.inode, start_after, asked->need_location);
    } else if (path.inode) {
        response->dir_list = list_file(call, path.inode, asked->need_location);
    } else if (fs_path_is_reserved(&path)) {
        response->dir_list = list_reserved(call);
    } else if (fs_path_ends_in_dot_snapshot(&path)) {
        if (!fs_check_snapshottable(call, path.parent, path.text))
            return NULL;
        response->dir_list = list_directory(call, path.parent->snapshots, start_after, false);
    }
    return response;
}
