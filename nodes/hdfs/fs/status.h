/* An inode as clients see it. */
#ifndef NODES_HDFS_FS_STATUS_H
#define NODES_HDFS_FS_STATUS_H

#include "nodes/hdfs/fs/inode.h"
#include "proto/hdfs.pb-c.h"

/* It lives in `arena`, points into the tree, and has no name. */
Hdfs__HdfsFileStatus *fs_status(rpc_arena *arena, const fs_inode *inode);

#endif
