/* The calls that manage and list snapshots, after FSDirSnapshotOp and SnapshotManager. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "nodes/hdfs/fs/access.h"
#include "nodes/hdfs/fs/children.h"
#include "nodes/hdfs/fs/exception.h"
#include "nodes/hdfs/fs/snapshot.h"
#include "nodes/hdfs/fs/status.h"
#include "proto/hdfs_snapshot.pb-c.h"
#include "rpc/message.h"

enum {
    SNAPSHOT_QUOTA = 65536 /* for each directory */
};

/* The calls that use this name a file on the way as the fault, where the others deny access. */
static bool resolve_plainly(fs_call *call, const char *text, fs_purpose purpose, fs_path *path)
{
    return fs_path_follow(call, text, path) &&
           fs_check_way_is_directories(call, path, FS_PARENT_NOT_DIRECTORY) &&
           fs_path_resolve(call, text, purpose, path);
}

/* Hadoop looks these calls' paths up as they are written, so /.reserved leads nowhere. */
static bool check_not_reserved(fs_call *call, const char *text)
{
    const char *rest = text;
    return *text != '/' || !fs_name_is(fs_next_name(&rest), FS_DOT_RESERVED) ||
           FS_REFUSE(call, FS_NOT_FOUND, "Directory does not exist: %s", text);
}

/* NULL if it throws. */
static fs_inode *resolve_as_superuser(fs_call *call, const char *text)
{
    fs_path path;
    bool resolved = fs_check_superuser(call) && check_not_reserved(call, text) &&
                    resolve_plainly(call, text, FS_TO_CHANGE, &path) &&
                    fs_check_directory(call, path.inode, text);
    return resolved ? path.inode : NULL;
}

const void *fs_allow_snapshot(fs_call *call, const void *request)
{
    const Hdfs__AllowSnapshotRequest *asked = request;
    fs_inode *directory = resolve_as_superuser(call, asked->snapshot_root);
    if (!directory)
        return NULL;
    for (const fs_inode *folder = NULL; (folder = fs_next_snapshot_folder(call->tree, folder));) {
        const fs_inode *other = folder->parent;
        if (other != directory &&
            (fs_is_within(other, directory) || fs_is_within(directory, other))) {
            fs_throw(call, FS_SNAPSHOT_EXCEPTION,
                     "%s is snapshottable already, and such directories cannot nest",
                     fs_path_of(call->arena, other));
            return NULL;
        }
    }
    fs_inode_allow_snapshots(call->tree, directory, true);
    return fs_changed(call, &hdfs__allow_snapshot_response__descriptor);
}

const void *fs_disallow_snapshot(fs_call *call, const void *request)
{
    const Hdfs__DisallowSnapshotRequest *asked = request;
    fs_inode *directory = resolve_as_superuser(call, asked->snapshot_root);
    if (!directory)
        return NULL;
    if (directory->snapshots && fs_children_count(directory->snapshots)) {
        fs_throw(call, FS_SNAPSHOT_EXCEPTION, "%s still has snapshots", asked->snapshot_root);
        return NULL;
    }
    fs_inode_allow_snapshots(call->tree, directory, false);
    return fs_changed(call, &hdfs__disallow_snapshot_response__descriptor);
}

static bool resolve_own(fs_call *call, const char *text, fs_path *path)
{
    return fs_path_resolve(call, text, FS_TO_CHANGE, path) && fs_check_owner(call, path);
}

static bool check_given(fs_call *call, const char *name)
{
    return *name || FS_REFUSE(call, RPC_IO_EXCEPTION, "The snapshot's name is empty");
}

static bool check_name(fs_call *call, const fs_path *path, const char *name)
{
    if (strchr(name, '/'))
        return FS_REFUSE(call, FS_BAD_ARGUMENT, "The snapshot name %s holds a slash", name);
    return fs_check_new_child(call, path, NULL, 0, fs_text_bytes(name));
}

/* DFSUtil.isValidNameForComponent, which Hadoop applies to a first name but not to a later one. */
static bool check_first_name(fs_call *call, const char *name)
{
    static const char *const reserved[] = {".", "..", FS_DOT_SNAPSHOT, FS_DOT_RESERVED};
    bool valid = !strpbrk(name, ":/");
    for (size_t i = 0; i < RPC_COUNT(reserved); i++)
        valid &= strcmp(name, reserved[i]) != 0;
    return valid || FS_REFUSE(call, FS_INVALID_PATH, "'%s' is not a valid snapshot name", name);
}

static bool check_unused(fs_call *call, const fs_path *path, const char *name)
{
    return !fs_children_find(path->inode->snapshots, fs_text_bytes(name)) ||
           FS_REFUSE(call, FS_SNAPSHOT_EXCEPTION, "%s already has a snapshot called %s", path->text,
                     name);
}

static bool check_quota(fs_call *call, const fs_path *path)
{
    size_t quota = fs_inode_allows_snapshots(call->tree, path->inode) ? SNAPSHOT_QUOTA : 0;
    return fs_children_count(path->inode->snapshots) < quota ||
           FS_REFUSE(call, FS_SNAPSHOT_EXCEPTION, "%s may have at most %zu snapshots", path->text,
                     quota);
}

/* In UTC, so that every NameNode makes the same one. */
static const char *name_from_time(const fs_call *call)
{
    time_t seconds = call->now_ms / 1000;
    struct tm fields;
    char text[32] = "";
    if (gmtime_r(&seconds, &fields))
        strftime(text, sizeof text, "%Y%m%d-%H%M%S", &fields);
    return rpc_arena_format(call->arena, "s%s.%03d", text, (int)(call->now_ms % 1000));
}

static fs_inode *freeze(fs_namespace *tree, const fs_inode *top, const char *name)
{
    fs_inode *snapshot = fs_inode_copy(tree, top->snapshots, top, fs_text_bytes(name));
    fs_inode *copy = snapshot;
    for (const fs_inode *inode = top; (inode = fs_walk_next(inode, top));) {
        while (copy->id != inode->parent->id)
            copy = copy->parent;
        copy = fs_inode_copy(tree, copy, inode, fs_inode_name(inode));
    }
    return snapshot;
}

const void *fs_create_snapshot(fs_call *call, const void *request)
{
    const Hdfs__CreateSnapshotRequest *asked = request;
    const char *root = asked->snapshot_root, *name = asked->snapshot_name;
    if (!name || !*name)
        name = name_from_time(call);
    fs_path path;
    if (!fs_check_path_size(call, root) || !resolve_own(call, root, &path) ||
        !check_first_name(call, name) || !check_name(call, &path, name) ||
        !fs_check_snapshottable(call, path.inode, root) || !check_quota(call, &path) ||
        !check_unused(call, &path, name))
        return NULL;
    fs_inode *snapshot = freeze(call->tree, path.inode, name);
    snapshot->snapshot_id = call->tree->next_snapshot_id++;
    snapshot->modified_ms = call->now_ms;
    fs_inode_touch(path.inode, call->now_ms);
    Hdfs__CreateSnapshotResponse *response =
        fs_changed(call, &hdfs__create_snapshot_response__descriptor);
    response->snapshot_path = rpc_arena_format(call->arena, "%s%s" FS_DOT_SNAPSHOT "/%s", root,
                                               root[strlen(root) - 1] == '/' ? "" : "/", name);
    return response;
}

/* NULL if it throws. */
static fs_inode *find_at(fs_call *call, const fs_path *path, const char *name)
{
    return fs_check_snapshottable(call, path->inode, path->text)
               ? fs_find_snapshot(call, path->inode, name)
               : NULL;
}

const void *fs_delete_snapshot(fs_call *call, const void *request)
{
    const Hdfs__DeleteSnapshotRequest *asked = request;
    fs_path path;
    if (!check_given(call, asked->snapshot_name) || !resolve_own(call, asked->snapshot_root, &path))
        return NULL;
    fs_inode *snapshot = find_at(call, &path, asked->snapshot_name);
    if (!snapshot)
        return NULL;
    fs_inode_remove(call->tree, snapshot);
    fs_inode_touch(path.inode, call->now_ms);
    return fs_changed(call, &hdfs__delete_snapshot_response__descriptor);
}

const void *fs_rename_snapshot(fs_call *call, const void *request)
{
    const Hdfs__RenameSnapshotRequest *asked = request;
    const char *name = asked->snapshot_new_name;
    fs_path path;
    if (!check_given(call, name) || !resolve_own(call, asked->snapshot_root, &path) ||
        !check_name(call, &path, name))
        return NULL;
    fs_inode *snapshot = find_at(call, &path, asked->snapshot_old_name);
    if (!snapshot)
        return NULL;
    if (strcmp(name, snapshot->name) != 0) {
        if (!check_unused(call, &path, name))
            return NULL;
        fs_inode_move(call->tree, snapshot, snapshot->parent, fs_text_bytes(name));
        snapshot->modified_ms = call->now_ms;
    }
    return fs_changed(call, &hdfs__rename_snapshot_response__descriptor);
}

static Hdfs__HdfsFileStatus *named_status(rpc_arena *arena, const fs_inode *directory)
{
    Hdfs__HdfsFileStatus *status = fs_status(arena, directory);
    status->path = fs_text_binary(directory->name);
    status->flags = 0;
    return status;
}

static int compare_places(const void *a, const void *b)
{
    const Hdfs__SnapshottableDirectoryStatus *first = *(void *const *)a,
                                             *second = *(void *const *)b;
    int order = fs_compare_names(rpc_binary_bytes(first->parent_fullpath),
                                 rpc_binary_bytes(second->parent_fullpath));
    return order ? order
                 : fs_compare_names(rpc_binary_bytes(first->dir_status->path),
                                    rpc_binary_bytes(second->dir_status->path));
}

const void *fs_get_snapshottable_dir_listing(fs_call *call, const void *request)
{
    (void)request;
    rpc_arena *arena = call->arena;
    Hdfs__GetSnapshottableDirListingResponse *response =
        rpc_message_new(arena, &hdfs__get_snapshottable_dir_listing_response__descriptor);
    const rpc_map *folders = &call->tree->snapshot_folders;
    if (!rpc_map_count(folders))
        return response;
    Hdfs__SnapshottableDirectoryStatus **list =
        rpc_arena_alloc(arena, rpc_map_count(folders) * sizeof *list);
    size_t count = 0;
    for (const fs_inode *folder = NULL; (folder = fs_next_snapshot_folder(call->tree, folder));) {
        const fs_inode *directory = folder->parent;
        if (!fs_is_superuser(call) && strcmp(call->user, directory->owner->text) != 0)
            continue;
        list[count] = rpc_message_new(arena, &hdfs__snapshottable_directory_status__descriptor);
        list[count]->dir_status = named_status(arena, directory);
        list[count]->snapshot_quota = SNAPSHOT_QUOTA;
        list[count]->snapshot_number = (uint32_t)fs_children_count(folder);
        list[count++]->parent_fullpath =
            fs_text_binary(directory->parent ? fs_path_of(arena, directory->parent) : "");
    }
    qsort(list, count, sizeof *list, compare_places);
    response->snapshottable_dir_list =
        rpc_message_new(arena, &hdfs__snapshottable_directory_listing__descriptor);
    response->snapshottable_dir_list->snapshottable_dir_listing = list;
    response->snapshottable_dir_list->n_snapshottable_dir_listing = count;
    return response;
}

const void *fs_get_snapshot_listing(fs_call *call, const void *request)
{
    const Hdfs__GetSnapshotListingRequest *asked = request;
    fs_path path;
    if (!resolve_plainly(call, asked->snapshot_root, FS_TO_READ, &path) ||
        !fs_check_access(call, path.inode, FS_READ) ||
        !fs_check_snapshottable(call, path.inode, path.text))
        return NULL;
    rpc_arena *arena = call->arena;
    const fs_inode *folder = path.inode->snapshots;
    ProtobufCBinaryData root = fs_text_binary(fs_path_of(arena, path.inode));
    Hdfs__SnapshotListing *listing = rpc_message_new(arena, &hdfs__snapshot_listing__descriptor);
    listing->snapshot_listing =
        rpc_arena_alloc(arena, fs_children_count(folder) * sizeof *listing->snapshot_listing);
    for (fs_inode *each = fs_children_first(folder); each; each = fs_children_next(each)) {
        Hdfs__SnapshotStatus *status = rpc_message_new(arena, &hdfs__snapshot_status__descriptor);
        status->dir_status = named_status(arena, each);
        status->snapshot_id = each->snapshot_id;
        status->parent_fullpath = root;
        listing->snapshot_listing[listing->n_snapshot_listing++] = status;
    }
    Hdfs__GetSnapshotListingResponse *response =
        rpc_message_new(arena, &hdfs__get_snapshot_listing_response__descriptor);
    response->snapshot_list = listing;
    return response;
}
