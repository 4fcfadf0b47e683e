/* Permission checks, after FSPermissionChecker. Each returns false if it has thrown, and passes for
 * the superuser, for a trusted call, and while dfs.permissions.enabled is false.
 *
 * fs_path_resolve has already checked that the caller may enter every directory on the way, and,
 * unless the purpose is FS_TO_READ, that the path is not in a snapshot. What is left, in Hadoop:
 *   getBlockLocations                              fs_check_access(inode, FS_READ)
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
/* Checks the last directory that exists above the path's last name. The root has none. */
bool fs_check_ancestor(fs_call *call, const fs_path *path, unsigned actions);
/* Whether it may be taken out of its parent: write access there, and the sticky bit. */
bool fs_check_removable(fs_call *call, const fs_path *path);
/* Checks every directory that is not empty, from `top` down, as a recursive delete does. */
bool fs_check_subtree_removable(fs_call *call, fs_inode *top);
bool fs_check_traverse(fs_call *call, const fs_path *path);
/* Passes if `inode` is NULL. */
bool fs_check_owner(fs_call *call, const fs_inode *inode);
bool fs_check_superuser(fs_call *call);

/* Whether the checks above pass whatever the inode. */
bool fs_is_privileged(const fs_call *call);
bool fs_is_member(const fs_call *call, const char *group);

#endif
