/* A namespace's inodes by id. Ids are given out in order, so the map holds pages of neighbours:
 * it stays small, and a new inode's page is already in the processor's cache. */
#ifndef NODES_HDFS_FS_ID_PAGES_H
#define NODES_HDFS_FS_ID_PAGES_H

#include "nodes/hdfs/fs/inode.h"

/* The inode is borrowed until it is removed. Its id must not be in use. */
void fs_id_pages_add(fs_namespace *tree, fs_inode *inode);
void fs_id_pages_remove(fs_namespace *tree, const fs_inode *inode);

#endif
