/* An inode's access control list, after AclStorage. The mode holds the entries of the owner, of
 * others, and of the mask (or of the group, if there is no mask); the inode's `acl` holds the rest.
 */
#ifndef NODES_HDFS_FS_ACL_H
#define NODES_HDFS_FS_ACL_H

#include "nodes/hdfs/fs/inode.h"
#include "proto/hdfs_image.pb-c.h"

#define FS_ACL_ACCESS HDFS__ACL_ENTRY__ACL_ENTRY_SCOPE__ACCESS
#define FS_ACL_DEFAULT HDFS__ACL_ENTRY__ACL_ENTRY_SCOPE__DEFAULT
#define FS_ACL_USER HDFS__ACL_ENTRY__ACL_ENTRY_TYPE__USER
#define FS_ACL_GROUP HDFS__ACL_ENTRY__ACL_ENTRY_TYPE__GROUP
#define FS_ACL_MASK HDFS__ACL_ENTRY__ACL_ENTRY_TYPE__MASK
#define FS_ACL_OTHER HDFS__ACL_ENTRY__ACL_ENTRY_TYPE__OTHER

typedef Hdfs__AclEntry fs_acl_entry;
typedef Hdfs__AclEntry__AclEntryScope fs_acl_scope;
typedef Hdfs__AclEntry__AclEntryType fs_acl_type;

/* A whole list being worked on, in an arena. A zeroed one with its `arena` set is empty. */
typedef struct fs_acl {
    rpc_arena *arena;
    fs_acl_entry **entries;
    size_t count;
    rpc_buffer storage;
} fs_acl;

/* `name` is borrowed. NULL or empty means the inode's own user or group. */
fs_acl_entry *fs_acl_add(fs_acl *acl, fs_acl_scope scope, fs_acl_type type, const char *name,
                         unsigned actions);
void fs_acl_add_copy(fs_acl *acl, const fs_acl_entry *entry);
/* The first such entry, or NULL. */
fs_acl_entry *fs_acl_find(const fs_acl *acl, fs_acl_scope scope, fs_acl_type type,
                          const char *name);
/* By scope, type and name, as Hadoop lists them. */
int fs_acl_compare(const fs_acl_entry *a, const fs_acl_entry *b);

/* The entries that the mode does not hold, in order. */
const Hdfs__ImageAcl *fs_acl_stored(rpc_arena *arena, const fs_inode *inode);
/* All of its entries, in order. */
fs_acl fs_acl_read(rpc_arena *arena, const fs_inode *inode);
/* Sets its mode and stored entries from a whole list that is valid and in order. */
void fs_acl_write(fs_namespace *tree, fs_inode *inode, const fs_acl *acl);

/* Gives an inode that has just been added the default ACL of its parent, if that has one.
 * `unmasked_mode` is the request's `unmasked`, or else the inode's own mode. Directories made on
 * the way get the former from mkdirs, and the latter from create. */
void fs_acl_inherit(fs_call *call, fs_inode *inode, uint32_t unmasked_mode);

#endif
