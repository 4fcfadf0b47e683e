/* Permission checks, after FSPermissionChecker. Each returns false if it has thrown, and passes for
 * the superuser, for a trusted call, and while dfs.permissions.enabled is false.
 *
 * fs_path_resolve has already checked that the caller may enter every directory on the way, and,
 * unless the purpose is FS_TO_READ, that the path is not in a snapshot. What is left, in Hadoop:
 *   getBlockLocations                              fs_check_readable(inode)
 *   append, truncate, setReplication, recoverLease fs_check_access(inode, FS_WRITE)
 *   create   over a file, with OVERWRITE           fs_check_access(inode, FS_WRITE), and then
 *   create, and mkdirs of a missing path           fs_check_ancestor(path, FS_WRITE)
 *   concat   the target, and each source           FS_WRITE; FS_READ and fs_check_removable */
#ifndef NODES_HDFS_FS_ACCESS_H
#define NODES_HDFS_FS_ACCESS_H

#include "nodes/hdfs/fs/path.h"

/* FsAction's bits. */
enum {
    FS_EXECUTE = 1,
    FS_WRITE = 2,
    FS_READ = 4,
    FS_ALL = 7
};

/* Passes if `inode` is NULL. */
bool fs_check_access(fs_call *call, const fs_inode *inode, unsigned actions);
/* For a file's bytes: FS_READ, and the xattr that keeps even the superuser out. */
bool fs_check_readable(fs_call *call, const fs_inode *file);
/* Checks the last directory that exists above the path's last name. The root has none. */
bool fs_check_ancestor(fs_call *call, const fs_path *path, unsigned actions);
/* Whether it may be taken out of its parent: write access there, and the sticky bit. */
bool fs_check_removable(fs_call *call, const fs_path *path);
/* Checks every directory that is not empty, from `top` down, as a recursive delete does. */
bool fs_check_subtree_removable(fs_call *call, const fs_inode *top);
/* Checks every directory from `top` down. As in Hadoop, sticky bits count even for reading. */
bool fs_check_subtree(fs_call *call, const fs_inode *top, unsigned actions);
/* Whether every directory from `top` down may be listed. */
bool fs_check_subtree_listable(fs_call *call, const fs_inode *top);
bool fs_check_traverse(fs_call *call, const fs_path *path);
/* A path that does not exist fails it, even for the superuser. */
bool fs_check_owner(fs_call *call, const fs_path *path);
bool fs_check_superuser(fs_call *call);
/* Resolves a path that must exist, and checks `actions` on it. */
bool fs_resolve_existing(fs_call *call, const char *text, fs_purpose purpose, unsigned actions,
                         fs_path *path);

/* The rest hold even while dfs.permissions.enabled is false. */

/* Resolves a path that only its owner may change, and that must exist. */
bool fs_resolve_owned(fs_call *call, const char *text, fs_path *path);
/* True also of the supergroup's members, and of a trusted call. */
bool fs_is_superuser(const fs_call *call);
bool fs_is_member(const fs_call *call, const char *group);

#endif
