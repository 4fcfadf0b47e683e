/* An inode's access control list, after AclStorage. */
#ifndef NODES_HDFS_FS_ACL_H
#define NODES_HDFS_FS_ACL_H

#include "nodes/hdfs/fs/inode.h"

/* Gives an inode that has just been added the default ACL of its parent, if that has one.
 * `unmasked_mode` is the request's `unmasked`, or else the inode's own mode. Call it for each
 * directory made on the way too, with that directory's own mode. */
void fs_acl_inherit(fs_namespace *tree, fs_inode *inode, uint32_t unmasked_mode);

#endif
