/* A message kept encoded in one block. Few inodes have an ACL or xattrs, and this way they are
 * copied, compared, saved and freed alike. NULL stands for none. */
#ifndef NODES_HDFS_FS_PACKED_H
#define NODES_HDFS_FS_PACKED_H

#include "rpc/message.h"

typedef struct fs_packed {
    size_t size;
    uint8_t bytes[];
} fs_packed;

/* Each result is the caller's, for rpc_free, and NULL if it would be empty. */
fs_packed *fs_packed_from_bytes(rpc_heap *heap, rpc_bytes encoded);
/* Frees `*slot` and puts `message` there. */
void fs_packed_replace(fs_packed **slot, rpc_heap *heap, const void *message);

rpc_bytes fs_packed_bytes(const fs_packed *packed);
bool fs_packed_equal(const fs_packed *a, const fs_packed *b);

#endif
