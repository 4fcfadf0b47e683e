/* A directory's children, in the order that Hadoop lists them. Nothing here allocates, and nothing
 * takes more than logarithmic time for each level that it climbs. A file counts as having no
 * children. */
#ifndef NODES_HDFS_FS_CHILDREN_H
#define NODES_HDFS_FS_CHILDREN_H

#include "nodes/hdfs/fs/inode.h"

/* Bytes are signed, as in DFSUtilClient.compareBytes, so names beyond ASCII come first. */
int fs_compare_names(rpc_bytes a, rpc_bytes b);

/* `directory` must have no child of that name. */
void fs_children_insert(fs_inode *directory, fs_inode *child);
void fs_children_remove(fs_inode *child);
size_t fs_children_count(const fs_inode *directory);
/* How many of its siblings come after `child`. */
size_t fs_children_count_after(const fs_inode *child);

/* These return NULL if there is no such child. */
fs_inode *fs_children_find(const fs_inode *directory, rpc_bytes name);
fs_inode *fs_children_first(const fs_inode *directory);
fs_inode *fs_children_first_after(const fs_inode *directory, rpc_bytes name);
fs_inode *fs_children_next(fs_inode *child);

/* A walk over `top` and all beneath it, parents first, that stays out of snapshot folders. These
 * give the inode after `inode`, or NULL at the end; the second leaves out what `inode` holds. */
fs_inode *fs_walk_next(const fs_inode *inode, const fs_inode *top);
fs_inode *fs_walk_past(const fs_inode *inode, const fs_inode *top);
/* Whether `inode` is `top` or lies beneath it. */
bool fs_is_within(const fs_inode *inode, const fs_inode *top);

#endif
