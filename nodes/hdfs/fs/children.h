/* A directory's children, in the order that Hadoop lists them. Nothing here allocates, and nothing
 * takes more than logarithmic time. A file counts as having no children. */
#ifndef NODES_HDFS_FS_CHILDREN_H
#define NODES_HDFS_FS_CHILDREN_H

#include "nodes/hdfs/fs/inode.h"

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

#endif
