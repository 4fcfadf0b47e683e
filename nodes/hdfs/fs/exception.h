/* How namespace operations end: the exceptions that they throw, and the answer to a change. */
#ifndef NODES_HDFS_FS_EXCEPTION_H
#define NODES_HDFS_FS_EXCEPTION_H

#include "nodes/hdfs/namespace.h"
#include "rpc/message.h"

#define FS_ASSERTION_ERROR "java.lang.AssertionError"
#define FS_ILLEGAL_ARGUMENT "java.lang.IllegalArgumentException"
#define FS_NULL_POINTER "java.lang.NullPointerException"
#define FS_NOT_FOUND "java.io.FileNotFoundException"
#define FS_BAD_ARGUMENT RPC_HADOOP "HadoopIllegalArgumentException"
#define FS_ALREADY_EXISTS RPC_HADOOP "fs.FileAlreadyExistsException"
#define FS_INVALID_PATH RPC_HADOOP "fs.InvalidPathException"
#define FS_NOT_EMPTY RPC_HADOOP "fs.PathIsNotEmptyDirectoryException"
#define FS_PARENT_NOT_DIRECTORY RPC_HADOOP "fs.ParentNotDirectoryException"
#define FS_START_NOT_FOUND RPC_HADOOP "fs.DirectoryListingStartAfterNotFoundException"
#define FS_BEING_CREATED RPC_HADOOP "hdfs.protocol.AlreadyBeingCreatedException"
#define FS_NAME_TOO_LONG RPC_HADOOP "hdfs.protocol.FSLimitException$PathComponentTooLongException"
#define FS_DIRECTORY_FULL                                                                          \
    RPC_HADOOP "hdfs.protocol.FSLimitException$MaxDirectoryItemsExceededException"
#define FS_SNAPSHOT_EXCEPTION RPC_HADOOP "hdfs.protocol.SnapshotException"
#define FS_SNAPSHOT_READ_ONLY RPC_HADOOP "hdfs.protocol.SnapshotAccessControlException"
#define FS_LEASE_EXPIRED RPC_HADOOP "hdfs.server.namenode.LeaseExpiredException"

void fs_throw(fs_call *call, const char *class_name, const char *format, ...) RPC_PRINTF(3, 4);

/* Throws and gives false, for a check to return. */
#define FS_REFUSE(...) (fs_throw(__VA_ARGS__), false)

/* Marks the call for the journal, and gives a blank response of that type. */
void *fs_changed(fs_call *call, const ProtobufCMessageDescriptor *response);

#endif
