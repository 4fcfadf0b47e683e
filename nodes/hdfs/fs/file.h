/* What is inside a file: its blocks, replication, block size and lease. */
#ifndef NODES_HDFS_FS_FILE_H
#define NODES_HDFS_FS_FILE_H

#include "nodes/hdfs/namespace.h"
#include "proto/hdfs.pb-c.h"
#include "proto/hdfs_file_image.pb-c.h"

typedef struct fs_file fs_file;
typedef struct fs_inode fs_inode;

/* A tree's blocks and leases. Each tree has one, which must outlive its files. */
typedef struct fs_contents fs_contents;
fs_contents *fs_contents_create(rpc_heap *heap);
void fs_contents_destroy(fs_contents *contents);
/* The record lives in `arena`. */
Hdfs__ImageBlockCounters *fs_contents_save(const fs_contents *contents, rpc_arena *arena);
void fs_contents_load(fs_contents *contents, const Hdfs__ImageBlockCounters *record);

/* An empty, closed file for the inode that fs_inode_find gives for `inode_id`. */
fs_file *fs_file_create(fs_namespace *tree, uint64_t inode_id, uint16_t replication,
                        uint64_t block_bytes);
/* A closed copy for a snapshot. It shares the blocks, keeps them alive, and keeps its length
 * whatever happens to the original. */
fs_file *fs_file_copy(fs_namespace *tree, const fs_file *original);
/* Ends its lease, and lets go of its blocks. NULL is allowed. */
void fs_file_destroy(fs_namespace *tree, fs_file *file);

uint64_t fs_file_length(const fs_file *file);
/* Over all replicas. As for Hadoop's quotas, a block that is being written counts as full. */
uint64_t fs_file_space_bytes(const fs_file *file);
/* The client that is writing it, or NULL if it is closed. */
const char *fs_file_writer(const fs_file *file);

/* Sets the length, replication and block size. */
void fs_file_fill_status(const fs_file *file, Hdfs__HdfsFileStatus *status);
/* All its blocks and where they are, in the call's arena. */
Hdfs__LocatedBlocks *fs_file_locations(fs_call *call, const fs_file *file);

/* The record lives in `arena`, and points into the file. */
Hdfs__ImageFile *fs_file_save(const fs_file *file, rpc_arena *arena);
/* For originals and copies alike, in any order, after fs_contents_load. NULL if it is unsound. */
fs_file *fs_file_load(fs_namespace *tree, uint64_t inode_id, const Hdfs__ImageFile *record);

#endif
