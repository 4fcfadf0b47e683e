/* The paths of an initial image, made by the same operations that a client would call. */
#include "nodes/hdfs/fs/block.h"
#include "nodes/hdfs/fs/path.h"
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

static void fill_file(fs_contents *contents, fs_file *file, const initial_file *given, uint64_t id)
{
    file->replication = (uint16_t)given->replication;
    file->block_bytes = given->block_bytes;
    for (uint64_t offset = 0; offset < given->size_bytes; offset += given->block_bytes) {
        fs_block *block = fs_block_create(contents, id++, FS_FIRST_GENERATION_STAMP);
        block->size_bytes = RPC_MIN(given->block_bytes, given->size_bytes - offset);
        fs_file_push_block(contents, file, block);
        contents->generation_stamp = FS_FIRST_GENERATION_STAMP;
    }
}

void fs_namespace_preload(fs_namespace *tree, const initial_file *file, int64_t now_ms)
{
    uint64_t first_new_inode = tree->next_inode_id, first_block = tree->contents->next_block_id;
    if (file->size_bytes)
        tree->contents->next_block_id += (file->size_bytes - 1) / file->block_bytes + 1;
    rpc_arena *arena = RPC_NEW(tree->heap, rpc_arena);
    fs_call call = {
        .tree = tree, .arena = arena, .user = file->owner, .is_trusted = true, .now_ms = now_ms};
    if (file->is_directory)
        preload_directory(&call, file->path);
    else
        preload_file(&call, file->path);
    fs_path path;
    fs_inode *inode = fs_path_follow(&call, file->path, &path) ? path.inode : NULL;
    /* A directory may have been made already, as the parent of something listed before it. */
    if (inode && (inode->is_directory ? file->is_directory : inode->id >= first_new_inode)) {
        fs_inode_set_owner(tree, inode, file->owner,
                           file->group ? file->group : inode->group->text);
        if (file->mode >= 0)
            inode->mode = file->mode & FS_MODE_BITS;
        if (inode->file)
            fill_file(tree->contents, inode->file, file, first_block);
    }
    rpc_arena_reset(arena);
    rpc_free(arena);
}
