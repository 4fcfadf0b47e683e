/* From a path's text to its inodes, after FSDirectory.resolvePath, and the rules for names. Every
 * function that takes an fs_call and returns false has thrown. */
#ifndef NODES_HDFS_FS_PATH_H
#define NODES_HDFS_FS_PATH_H

#include "nodes/hdfs/fs/inode.h"

/* /.reserved/.inodes/ID reaches an inode by its id, and /.reserved/raw is the root again. */
#define FS_DOT_RESERVED ".reserved"
#define FS_DOT_INODES ".inodes"
#define FS_RAW "raw"

/* It borrows from the text and from the tree. */
typedef struct fs_path {
    const char *text;    /* as the caller wrote it */
    fs_inode *deepest;   /* the last inode on the way that exists */
    const char *missing; /* the names after that one, for fs_next_name */
    fs_inode *inode;     /* NULL if it does not exist */
    fs_inode *parent;    /* NULL if that does not exist either, and for the root */
    rpc_bytes name;      /* the last one; empty for the root */
    bool is_raw;         /* it went through /.reserved/raw */
} fs_path;

/* Takes the next name off `*text`, past any slashes. It is empty if there are no more. */
rpc_bytes fs_next_name(const char **text);
bool fs_name_is(rpc_bytes name, const char *word);
bool fs_text_starts(const char *text, const char *prefix);

/* Follows `text` as far as it leads, which may be to a file with names left over. */
bool fs_path_follow(fs_call *call, const char *text, fs_path *path);

typedef enum fs_purpose {
    FS_TO_READ,
    FS_TO_CHANGE,
    FS_TO_CREATE
} fs_purpose;

/* Follows `text`, and refuses a path that the caller may not follow or that cannot serve the
 * purpose. */
bool fs_path_resolve(fs_call *call, const char *text, fs_purpose purpose, fs_path *path);

/* Extends the path of a directory by the name of `namesake`. */
void fs_path_enter(fs_path *path, const fs_inode *namesake);
/* Removes what is at the path, if anything, and returns its name, which outlives it. */
rpc_bytes fs_path_vacate(fs_call *call, const fs_path *path);
/* Whether it is /.reserved itself. */
bool fs_path_is_reserved(const fs_path *path);
/* 1 for the .snapshot of a directory that has one, 2 for a missing snapshot in it, and so on; else
 * 0. A path that leads into a snapshot has frozen inodes instead. */
size_t fs_path_snapshot_depth(const fs_path *path);
/* Whether it asks for the snapshots of some directory, which need not have any. */
bool fs_path_ends_in_dot_snapshot(const fs_path *path);

/* An inode's path, in `arena`. The second takes `top` for the root. */
char *fs_path_of(rpc_arena *arena, const fs_inode *inode);
char *fs_path_below(rpc_arena *arena, const fs_inode *inode, const fs_inode *top);

bool fs_check_exists(fs_call *call, const fs_path *path);
bool fs_check_way_is_directories(fs_call *call, const fs_path *path, const char *class_name);
bool fs_check_not_dot_reserved(fs_call *call, const char *text);
bool fs_check_absolute(fs_call *call, const char *text);
/* NameNodeRpcServer's limits on a new path's length and depth, which come before all else. */
bool fs_check_path_size(fs_call *call, const char *text);
/* Whether a directory may gain a child called `name`. `directory` is NULL for one that is yet to
 * be made. `items` is how many children count against the limit. */
bool fs_check_new_child(fs_call *call, const fs_path *path, const fs_inode *directory, size_t items,
                        rpc_bytes name);

#endif
