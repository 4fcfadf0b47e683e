/* Snapshots. Each is a frozen copy of a directory's inodes, with the same ids, whose files share
 * their blocks with the originals. A snapshottable directory keeps them in its `snapshots` folder.
 * Every function that takes an fs_call and returns false has thrown. */
#ifndef NODES_HDFS_FS_SNAPSHOT_H
#define NODES_HDFS_FS_SNAPSHOT_H

#include "nodes/hdfs/fs/path.h"

/* Whether `top` may be deleted or moved: no directory from it down has a snapshot. */
bool fs_check_no_snapshots(fs_call *call, const fs_inode *top);
/* Whether `top` may move into `directory` without one snapshottable directory holding another. */
bool fs_check_no_nesting(fs_call *call, const fs_inode *top, const fs_inode *directory);

bool fs_check_directory(fs_call *call, const fs_inode *inode, const char *text);
bool fs_check_snapshottable(fs_call *call, const fs_inode *inode, const char *text);
/* The nearest directory from `inode` up where snapshots are allowed, or NULL. */
const fs_inode *fs_snapshottable_above(const fs_namespace *tree, const fs_inode *inode);
/* NULL if it throws. */
fs_inode *fs_find_snapshot(fs_call *call, const fs_inode *directory, const char *name);

/* Inodes by id, for as long as an arena lasts. A zeroed one is empty. */
typedef rpc_map fs_index;
/* False if it already holds that id. */
bool fs_index_add(fs_index *index, rpc_arena *arena, const fs_inode *inode);
/* NULL if there is none. */
const fs_inode *fs_index_find(const fs_index *index, uint64_t id);

#endif
