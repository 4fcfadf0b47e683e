/* The operations on files' data and leases, and the checks that they share. A check that returns
 * false or NULL has thrown. */
#ifndef NODES_HDFS_FS_FILE_OPS_H
#define NODES_HDFS_FS_FILE_OPS_H

#include "nodes/hdfs/fs/block_cluster.h"
#include "nodes/hdfs/fs/path.h"

#define FS_NOT_REPLICATED_YET RPC_HADOOP "hdfs.server.namenode.NotReplicatedYetException"
#define FS_RECOVERY_IN_PROGRESS RPC_HADOOP "hdfs.protocol.RecoveryInProgressException"

enum {
    FS_LAZY_PERSIST_POLICY = 15 /* HdfsConstants.MEMORY_STORAGE_POLICY_ID */
};

fs_operation fs_add_block, fs_abandon_block, fs_get_additional_datanode, fs_fsync;
fs_operation fs_update_block_for_pipeline, fs_update_pipeline;
fs_operation fs_append, fs_truncate, fs_concat, fs_set_replication;
fs_operation fs_get_block_locations, fs_get_preferred_block_size, fs_is_file_closed;
fs_operation fs_recover_lease, fs_commit_block_synchronization;
/* Takes a Journal__ExpireLease, and gives it back. */
fs_operation fs_expire_lease;

/* The path must be a file. */
bool fs_check_is_file(fs_call *call, const fs_path *path);
bool fs_check_replication(fs_call *call, const char *src, uint32_t replication);

/* The inode that a writer means. One that gives the file's id still finds it after a rename. */
fs_inode *fs_find_written(fs_call *call, const char *src, uint64_t file_id);
bool fs_check_lease(fs_call *call, const fs_inode *inode, const char *src, const char *client);
/* Both of these. */
fs_file *fs_find_leased(fs_call *call, const char *src, uint64_t file_id, const char *client);
/* Passes if the file is closed, or its lease is past the soft limit and it can be closed at once.
 */
bool fs_check_not_being_written(fs_call *call, const fs_path *path, const char *client);

void fs_open_file(fs_call *call, fs_file *file, const char *client);
void fs_close_file(fs_call *call, fs_file *file);
/* Gives the block the generation stamp to recover to, and has a DataNode begin. */
void fs_begin_recovery(fs_call *call, fs_block *block);

/* Whether a writer means this block, in this generation. NULL matches NULL. */
bool fs_block_matches(const fs_block *block, const Hdfs__ExtendedBlock *named);
/* Whether the last block but one is complete, so that the writer may go on. */
bool fs_has_progressed(fs_call *call, const fs_file *file);
/* Gives the last block its final size, unless `named` is NULL or it has one. */
bool fs_commit_last_block(fs_call *call, const fs_file *file, const Hdfs__ExtendedBlock *named);

#endif
