/* The paths of an initial image, made by the same operations that a client would call. */
#include "nodes/hdfs/fs/inode.h"
#include "proto/hdfs_client.pb-c.h"

/* What a client asks for by default. */
enum {
    DIRECTORY_MODE = 0755,
    FILE_MODE = 0644,
    REPLICATION = 3,
    BLOCK_BYTES = 128 << 20
};

static void preload_directory(fs_call *call, const char *path)
{
    Hdfs__FsPermission permission = {.perm = DIRECTORY_MODE};
    Hdfs__MkdirsRequest mkdirs = {
        .src = (char *)path, .masked = &permission, .create_parent = true};
    fs_mkdirs(call, &mkdirs);
}

static void preload_file(fs_call *call, const char *path)
{
    Hdfs__FsPermission permission = {.perm = FILE_MODE};
    Hdfs__CreateRequest create = {
        .src = (char *)path,
        .masked = &permission,
        .client_name = "preload",
        .create_flag = HDFS__CREATE_FLAG__CREATE,
        .create_parent = true,
        .replication = REPLICATION,
        .block_size = BLOCK_BYTES,
    };
    Hdfs__CompleteRequest complete = {.src = create.src, .client_name = create.client_name};
    if (fs_create(call, &create))
        fs_complete(call, &complete);
}

void fs_namespace_preload(fs_namespace *tree, const char *path, const char *owner,
                          bool is_directory, int64_t now_ms)
{
    rpc_arena *arena = RPC_NEW(tree->heap, rpc_arena);
    fs_call call = {.tree = tree, .arena = arena, .user = owner, .now_ms = now_ms};
    if (is_directory)
        preload_directory(&call, path);
    else
        preload_file(&call, path);
    rpc_arena_reset(arena);
    rpc_free(arena);
}
