/* What the rest of the namespace needs to know of extended attributes. */
#ifndef NODES_HDFS_FS_XATTR_H
#define NODES_HDFS_FS_XATTR_H

#include "nodes/hdfs/fs/inode.h"

/* Whether it has security.hdfs.unreadable.by.superuser. */
bool fs_xattr_bars_superuser(rpc_arena *arena, const fs_inode *file);

#endif
