/* Files and directories as they are held in memory, after Hadoop's INode classes. */
#ifndef NODES_HDFS_FS_INODE_H
#define NODES_HDFS_FS_INODE_H

#include <bsd/sys/tree.h>

#include "nodes/hdfs/fs/file.h"
#include "nodes/hdfs/fs/packed.h"
#include "rpc/map.h"

enum {
    FS_ROOT_ID = 16385, /* INodeId.ROOT_INODE_ID; later inodes count up from it */
    FS_SHORT_NAME_BYTES = 24,
    FS_STICKY_BIT = 01000,
    FS_MODE_BITS = 01777
};

#define FS_DOT_SNAPSHOT ".snapshot"

/* The name of a user or group, held once for all the inodes that use it. */
typedef struct fs_label {
    rpc_map_entry entry;
    size_t uses;
    char text[];
} fs_label;

struct fs_inode {
    /* Searching and changing a directory read only these five, so they lie together. */
    RB_ENTRY(fs_inode) siblings;
    uint32_t sibling_weight; /* how many inodes are in its branch of the `siblings` tree */
    uint32_t name_bytes;
    char *name; /* `short_name` if it fits, or else owned; empty for the root */
    char short_name[FS_SHORT_NAME_BYTES];
    /* Following a path goes on to these. */
    RB_HEAD(fs_children, fs_inode) children; /* empty for a file */
    /* Owned. Its .snapshot folder, which has its id and is not among its children. The root always
     * has one, and other directories while they allow snapshots. */
    fs_inode *snapshots;
    fs_inode *parent; /* NULL for the root */
    fs_label *owner;
    uint16_t mode;
    uint8_t storage_policy;
    bool is_directory;
    bool is_frozen; /* a snapshot folder or anything in one; fs_inode_find never gives these */
    uint32_t snapshot_id; /* for the top of a snapshot */
    fs_file *file;        /* owned; NULL for a directory */
    uint64_t id;
    fs_label *group;
    int64_t modified_ms;
    int64_t accessed_ms;
    fs_packed *acl;    /* owned; an ImageAcl */
    fs_packed *xattrs; /* owned; an ImageXAttrs */
};

struct fs_namespace {
    rpc_heap *heap;
    fs_limits limits;
    fs_inode *root;
    rpc_map id_pages;
    rpc_map labels;           /* by text */
    rpc_map snapshot_folders; /* by id, of the directories that allow snapshots */
    uint32_t next_snapshot_id;
    fs_contents *contents;
    uint64_t next_inode_id;
    int64_t formatted_ms;
};

/* A namespace without even a root. */
fs_namespace *fs_namespace_new(rpc_heap *heap, const fs_limits *limits, int64_t formatted_ms);

/* What a new inode starts with. The strings are copied. */
typedef struct fs_attributes {
    uint64_t id; /* not in use, unless the parent is frozen */
    rpc_bytes name;
    const char *owner;
    const char *group;
    uint32_t mode;
    int64_t modified_ms;
    bool is_directory;
} fs_attributes;

/* Adds an inode to `parent`, which has no child of that name, or makes the root if it is NULL. */
fs_inode *fs_inode_add(fs_namespace *tree, fs_inode *parent, const fs_attributes *attributes);
/* Adds a copy of `original`, without its children, to the frozen `parent`. */
fs_inode *fs_inode_copy(fs_namespace *tree, fs_inode *parent, const fs_inode *original,
                        rpc_bytes name);
/* NULL if there is no such inode. */
fs_inode *fs_inode_find(const fs_namespace *tree, uint64_t id);
/* Gives it a new parent and name. `name` may be its own. */
void fs_inode_move(fs_namespace *tree, fs_inode *inode, fs_inode *parent, rpc_bytes name);
/* Frees it and everything beneath it. */
void fs_inode_remove(fs_namespace *tree, fs_inode *inode);
/* Notes a change among a directory's children. Its time never goes back, even if the clock does. */
void fs_inode_touch(fs_inode *directory, int64_t now_ms);
void fs_inode_set_owner(fs_namespace *tree, fs_inode *inode, const char *owner, const char *group);

/* To stop allowing them, it must have none. */
void fs_inode_allow_snapshots(fs_namespace *tree, fs_inode *directory, bool allowed);
bool fs_inode_allows_snapshots(const fs_namespace *tree, const fs_inode *directory);

/* Of the .snapshot folders of those that do, the one after `folder`, or the first if that is NULL.
 */
const fs_inode *fs_next_snapshot_folder(const fs_namespace *tree, const fs_inode *folder);

/* Whether it is the top of one. */
static inline bool fs_inode_is_snapshot(const fs_inode *inode)
{
    const fs_inode *folder = inode->parent;
    return folder && folder->is_frozen && !folder->parent->is_frozen;
}

static inline rpc_bytes fs_inode_name(const fs_inode *inode)
{
    return (rpc_bytes){(const uint8_t *)inode->name, inode->name_bytes};
}

/* These borrow. */
static inline rpc_bytes fs_text_bytes(const char *text)
{
    return (rpc_bytes){(const uint8_t *)text, strlen(text)};
}

static inline ProtobufCBinaryData fs_text_binary(const char *text)
{
    return (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
}

#endif
