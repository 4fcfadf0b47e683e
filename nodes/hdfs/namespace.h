/* The NameNode's file tree, and ClientProtocol's operations on it. It knows nothing of RPC, HA or
 * the journal. An operation depends only on the tree and its fs_call, so replaying the same
 * requests on the same image builds the same tree and gives the same responses. */
#ifndef NODES_HDFS_NAMESPACE_H
#define NODES_HDFS_NAMESPACE_H

#include "nodes/layout.h"
#include "rpc/arena.h"
#include "rpc/exception.h"

typedef struct fs_namespace fs_namespace;

/* What the pointers lead to outlives the tree. */
typedef struct fs_limits {
    int64_t min_block_bytes;
    size_t max_name_bytes; /* 0: no limit */
    size_t max_directory_items;
    size_t listing_items; /* per getListing reply */
    size_t max_xattrs;    /* per inode */
    size_t max_xattr_bytes;
    bool checks_permissions;
    const char *superuser;     /* NULL: hdfs. It owns the root */
    const char *supergroup;    /* NULL: supergroup */
    const cluster_user *users; /* see nodes/users.h */
    size_t user_count;
    const conf *conf; /* for getServerDefaults */
} fs_limits;

/* A tree that holds only the root, formatted at `now_ms`. All its memory comes from `heap`. */
fs_namespace *fs_namespace_create(rpc_heap *heap, const fs_limits *limits, int64_t now_ms);
/* NULL is allowed. */
void fs_namespace_destroy(fs_namespace *tree);

/* Puts a directory or a closed file in an initial image, with any missing parents, unless a file is
 * there or the path cannot exist. `file` must state its owner, and a file's replication and block
 * size. Its blocks use up their ids even if it cannot be made. */
void fs_namespace_preload(fs_namespace *tree, const initial_file *file, int64_t now_ms);

/* Appends a checkpoint image of the whole tree to `image`, which lives on `heap`. */
void fs_namespace_save(const fs_namespace *tree, rpc_buffer *image, rpc_heap *heap);
/* NULL if the bytes are not an image. */
fs_namespace *fs_namespace_load(rpc_heap *heap, const fs_limits *limits, rpc_bytes image);

typedef struct fs_cluster fs_cluster;

/* What an operation was told that is not in the tree; see fs/block_cluster.h. */
typedef struct fs_answers {
    rpc_buffer given; /* out: for the edit, in the call's arena */
    bool is_replay;
    rpc_bytes to_replay;
    bool is_astray; /* out: the replay asked for answers that its edit lacks */
} fs_answers;

typedef struct fs_call {
    fs_namespace *tree;
    rpc_arena *arena; /* holds the response and the exception's message */
    const char *user;
    bool is_trusted; /* skips permissions and configured limits: an initial image, or a replay */
    int64_t now_ms;
    int64_t now_ns;      /* for the age of leases */
    fs_cluster *cluster; /* may be NULL while no file has a block */
    fs_answers answers;
    bool changed;            /* out: the request must be journalled */
    rpc_exception exception; /* out: set if the operation returns NULL; it may still have changed */
} fs_call;

/* Takes a method's decoded request and returns its response, which may point into the tree
 * until the tree next changes. */
typedef const void *fs_operation(fs_call *call, const void *request);

fs_operation fs_mkdirs, fs_create, fs_complete, fs_rename, fs_rename2, fs_delete;
fs_operation fs_get_file_info, fs_get_file_link_info, fs_get_located_file_info, fs_get_listing;
fs_operation fs_set_permission, fs_set_owner, fs_set_times, fs_test_access;
fs_operation fs_get_content_summary, fs_get_quota_usage, fs_get_server_defaults;
fs_operation fs_get_storage_policy, fs_get_ez_for_path, fs_get_enclosing_root;
fs_operation fs_get_erasure_coding_policy;
fs_operation fs_set_xattr, fs_get_xattrs, fs_list_xattrs, fs_remove_xattr;
fs_operation fs_modify_acl_entries, fs_remove_acl_entries, fs_remove_default_acl, fs_remove_acl;
fs_operation fs_set_acl, fs_get_acl_status;
fs_operation fs_allow_snapshot, fs_disallow_snapshot, fs_create_snapshot, fs_delete_snapshot;
fs_operation fs_rename_snapshot, fs_get_snapshottable_dir_listing, fs_get_snapshot_listing;
fs_operation fs_get_snapshot_diff_report;

#endif
