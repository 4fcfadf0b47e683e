#include "nodes/hdfs/fs/snapshot.h"

#include "nodes/hdfs/fs/children.h"
#include "nodes/hdfs/fs/exception.h"

bool fs_check_no_snapshots(fs_call *call, const fs_inode *top)
{
    for (const fs_inode *folder = NULL; (folder = fs_next_snapshot_folder(call->tree, folder));)
        if (fs_children_count(folder) && fs_is_within(folder, top))
            return FS_REFUSE(call, FS_SNAPSHOT_EXCEPTION,
                             "%s has snapshots, so it cannot be deleted or moved",
                             fs_path_of(call->arena, folder->parent));
    return true;
}

const fs_inode *fs_snapshottable_above(const fs_namespace *tree, const fs_inode *inode)
{
    while (inode && !fs_inode_allows_snapshots(tree, inode))
        inode = inode->parent;
    return inode;
}

bool fs_check_no_nesting(fs_call *call, const fs_inode *top, const fs_inode *directory)
{
    for (const fs_inode *folder = NULL; (folder = fs_next_snapshot_folder(call->tree, folder));)
        if (fs_is_within(folder, top))
            return (!directory->snapshots && !fs_snapshottable_above(call->tree, directory)) ||
                   FS_REFUSE(call, FS_SNAPSHOT_EXCEPTION,
                             "%s is snapshottable, and cannot move under another such directory",
                             fs_path_of(call->arena, folder->parent));
    return true;
}

bool fs_check_directory(fs_call *call, const fs_inode *inode, const char *text)
{
    if (!inode)
        return FS_REFUSE(call, FS_NOT_FOUND, "Directory does not exist: %s", text);
    return inode->is_directory || FS_REFUSE(call, RPC_HADOOP "fs.PathIsNotDirectoryException",
                                            "%s is not a directory", text);
}

bool fs_check_snapshottable(fs_call *call, const fs_inode *inode, const char *text)
{
    return fs_check_directory(call, inode, text) &&
           (inode->snapshots ||
            FS_REFUSE(call, FS_SNAPSHOT_EXCEPTION, "Snapshots are not allowed for %s", text));
}

fs_inode *fs_find_snapshot(fs_call *call, const fs_inode *directory, const char *name)
{
    fs_inode *snapshot = fs_children_find(directory->snapshots, fs_text_bytes(name));
    if (!snapshot)
        fs_throw(call, FS_SNAPSHOT_EXCEPTION, "%s has no snapshot called %s",
                 fs_path_of(call->arena, directory), name);
    return snapshot;
}

typedef struct index_entry {
    rpc_map_entry by_id;
    const fs_inode *inode;
} index_entry;

bool fs_index_add(fs_index *index, rpc_arena *arena, const fs_inode *inode)
{
    if (fs_index_find(index, inode->id))
        return false;
    index_entry *entry = rpc_arena_alloc(arena, sizeof *entry);
    entry->inode = inode;
    rpc_map_add(index, &arena->overflow, entry, &inode->id, sizeof inode->id);
    return true;
}

const fs_inode *fs_index_find(const fs_index *index, uint64_t id)
{
    const index_entry *entry = rpc_map_find(index, &id, sizeof id);
    return entry ? entry->inode : NULL;
}
