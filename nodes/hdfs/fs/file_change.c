/* Changes to a closed file, after FSDirAppendOp, FSDirTruncateOp, FSDirConcatOp and FSDirAttrOp. */
#include <inttypes.h>

#include "nodes/hdfs/fs/access.h"
#include "nodes/hdfs/fs/exception.h"
#include "nodes/hdfs/fs/file_ops.h"
#include "nodes/hdfs/fs/status.h"
#include "proto/hdfs_client.pb-c.h"
#include "rpc/message.h"

enum {
    MIN_REPLICATION = 1,  /* dfs.namenode.replication.min */
    MAX_REPLICATION = 512 /* dfs.replication.max */
};

static bool resolve_writable(fs_call *call, const char *src, fs_path *path)
{
    return fs_path_resolve(call, src, FS_TO_CHANGE, path) &&
           fs_check_access(call, path->inode, FS_WRITE);
}

static bool check_resizable(fs_call *call, const fs_path *path)
{
    if (!fs_check_is_file(call, path))
        return false;
    return path->inode->storage_policy != FS_LAZY_PERSIST_POLICY ||
           FS_REFUSE(call, "java.lang.UnsupportedOperationException",
                     "%s is a lazy persist file, whose length cannot change", path->text);
}

static bool check_appendable(fs_call *call, const Hdfs__AppendRequest *asked, fs_path *path)
{
    if (!fs_path_resolve(call, asked->src, FS_TO_CHANGE, path))
        return false;
    if (!path->inode)
        return FS_REFUSE(call, FS_NOT_FOUND, "Cannot append to %s, which does not exist",
                         path->text);
    if (path->inode->is_directory)
        return FS_REFUSE(call, FS_ALREADY_EXISTS, "Cannot append to %s, which is a directory",
                         path->text);
    if (!fs_check_access(call, path->inode, FS_WRITE) || !check_resizable(call, path) ||
        !fs_check_not_being_written(call, path, asked->client_name))
        return false;
    const fs_block *last = fs_file_block_from_end(path->inode->file, 0);
    return !last || fs_decide(call, call->cluster->count_replicas(call->cluster, last) > 0) ||
           FS_REFUSE(call, RPC_IO_EXCEPTION,
                     "The last block of %s is not sufficiently replicated yet.", path->text);
}

const void *fs_append(fs_call *call, const void *request)
{
    const Hdfs__AppendRequest *asked = request;
    fs_path path;
    if (!check_appendable(call, asked, &path))
        return NULL;
    fs_file *file = path.inode->file;
    fs_block *last = fs_file_block_from_end(file, 0);
    fs_open_file(call, file, asked->client_name);
    Hdfs__AppendResponse *response =
        rpc_message_new(call->arena, &hdfs__append_response__descriptor);
    if (last && (asked->flag & HDFS__CREATE_FLAG__NEW_BLOCK)) {
        response->block = fs_located_new(call->arena, call->cluster->pool_id, last, UINT64_MAX);
    } else if (last && last->size_bytes < file->block_bytes) {
        response->block = fs_decide_locations(
            call, fs_locate(call, last, fs_file_length(file) - last->size_bytes));
        last->state = FS_BLOCK_WRITING;
        fs_set_targets(call, last, response->block);
    }
    response->stat = fs_status(call->arena, path.inode);
    return response;
}

/* A block that a snapshot shares stays whole, and what is kept of it goes into a new one. */
static void cut_last_block(fs_call *call, fs_file *file, uint64_t excess_bytes)
{
    fs_contents *contents = call->tree->contents;
    fs_block *whole = fs_file_block_from_end(file, 0), *cut = whole;
    const Hdfs__LocatedBlock *holders = fs_decide_locations(call, fs_locate(call, whole, 0));
    if (whole->holders > 1) {
        cut = fs_block_create(contents, contents->next_block_id++, 0);
        cut->source = whole;
        cut->holders = 1;
        cut->file = file;
        file->blocks[file->block_count - 1] = cut;
    }
    cut->size_bytes = whole->size_bytes - excess_bytes;
    cut->is_truncating = true;
    fs_set_targets(call, cut, holders);
    fs_begin_recovery(call, cut);
}

static void shorten(fs_call *call, fs_inode *inode, const Hdfs__TruncateRequest *asked)
{
    fs_file *file = inode->file;
    uint64_t excess_bytes = fs_file_length(file) - asked->new_length;
    for (const fs_block *last;
         (last = fs_file_block_from_end(file, 0)) && last->size_bytes <= excess_bytes;) {
        excess_bytes -= last->size_bytes;
        fs_file_pop_block(call->tree->contents, file);
    }
    inode->modified_ms = call->now_ms;
    call->changed = true;
    if (excess_bytes) {
        fs_open_file(call, file, asked->client_name);
        cut_last_block(call, file, excess_bytes);
    }
}

static bool truncate_file(fs_call *call, const Hdfs__TruncateRequest *asked, fs_path *path)
{
    if (asked->new_length > INT64_MAX)
        return FS_REFUSE(call, FS_BAD_ARGUMENT, "Cannot truncate %s to a negative size",
                         asked->src);
    if (!resolve_writable(call, asked->src, path) || !check_resizable(call, path))
        return false;
    const fs_file *file = path->inode->file;
    const fs_block *last = fs_file_block_from_end(file, 0);
    if (last && last->is_truncating)
        return asked->new_length == fs_file_length(file) ||
               FS_REFUSE(call, FS_BEING_CREATED, "%s is being truncated.", path->text);
    if (!fs_check_not_being_written(call, path, asked->client_name))
        return false;
    uint64_t length = fs_file_length(file);
    if (asked->new_length > length)
        return FS_REFUSE(call, FS_BAD_ARGUMENT,
                         "Cannot truncate to a larger file size: %s has %" PRIu64
                         " bytes, not %" PRIu64,
                         path->text, length, asked->new_length);
    if (asked->new_length < length)
        shorten(call, path->inode, asked);
    return true;
}

const void *fs_truncate(fs_call *call, const void *request)
{
    fs_path path;
    if (!truncate_file(call, request, &path))
        return NULL;
    Hdfs__TruncateResponse *response =
        rpc_message_new(call->arena, &hdfs__truncate_response__descriptor);
    response->result = !path.inode->file->lease;
    return response;
}

static bool resolve_for_concat(fs_call *call, const char *src, fs_path *path)
{
    if (fs_text_starts(src, "/" FS_DOT_RESERVED "/"))
        return FS_REFUSE(call, RPC_IO_EXCEPTION, "concat does not take a path like %s", src);
    return fs_path_resolve(call, src, FS_TO_CHANGE, path);
}

static bool check_source(fs_call *call, const fs_path *source, const fs_inode *target)
{
    if (!fs_check_access(call, source->inode, FS_READ) || !fs_check_is_file(call, source) ||
        !fs_check_removable(call, source))
        return false;
    const fs_file *file = source->inode->file;
    if (source->parent != target->parent || source->inode == target)
        return FS_REFUSE(call, FS_BAD_ARGUMENT, "%s is not another file in the target's directory",
                         source->text);
    if (file->block_count && file->blocks[0]->holders > 1)
        return FS_REFUSE(call, FS_SNAPSHOT_EXCEPTION, "%s is in a snapshot", source->text);
    if (file->lease || !file->block_count)
        return FS_REFUSE(call, FS_BAD_ARGUMENT, "%s is empty or open", source->text);
    return file->block_bytes <= target->file->block_bytes ||
           FS_REFUSE(call, FS_BAD_ARGUMENT, "%s has larger blocks than the target", source->text);
}

typedef struct concat_source {
    rpc_map_entry entry;
    fs_inode *inode;
} concat_source;

/* `sources` lives in the call's arena. */
static bool check_concat(fs_call *call, const Hdfs__ConcatRequest *asked, fs_path *target,
                         rpc_map *sources)
{
    if (!*asked->trg || !asked->n_srcs)
        return FS_REFUSE(call, FS_ILLEGAL_ARGUMENT, "concat needs a target and sources");
    if (!resolve_for_concat(call, asked->trg, target) ||
        !fs_check_access(call, target->inode, FS_WRITE) || !fs_check_is_file(call, target))
        return false;
    if (target->inode->file->lease)
        return FS_REFUSE(call, FS_BAD_ARGUMENT, "%s is open", target->text);
    for (size_t i = 0; i < asked->n_srcs; i++) {
        fs_path path;
        if (!resolve_for_concat(call, asked->srcs[i], &path) ||
            !check_source(call, &path, target->inode))
            return false;
        const uint64_t *id = &path.inode->id;
        if (rpc_map_find(sources, id, sizeof *id))
            return FS_REFUSE(call, FS_BAD_ARGUMENT, "%s is a source twice", path.text);
        concat_source *source = rpc_arena_alloc(call->arena, sizeof *source);
        source->inode = path.inode;
        rpc_map_add(sources, &call->arena->overflow, source, id, sizeof *id);
    }
    return true;
}

const void *fs_concat(fs_call *call, const void *request)
{
    fs_path target;
    rpc_map sources = {0};
    if (!check_concat(call, request, &target, &sources))
        return NULL;
    for (concat_source *source = rpc_map_first(&sources); source; source = rpc_map_next(source)) {
        const fs_file *file = source->inode->file;
        for (size_t i = 0; i < file->block_count; i++)
            fs_file_push_block(call->tree->contents, target.inode->file, file->blocks[i]);
        fs_inode_remove(call->tree, source->inode);
    }
    target.inode->modified_ms = call->now_ms;
    fs_inode_touch(target.parent, call->now_ms);
    call->changed = true;
    return rpc_message_new(call->arena, &hdfs__concat_response__descriptor);
}

/* Java reads the number as a short. */
bool fs_check_replication(fs_call *call, const char *src, uint32_t replication)
{
    int16_t copies = (int16_t)replication;
    return (copies >= MIN_REPLICATION && copies <= MAX_REPLICATION) ||
           FS_REFUSE(call, RPC_IO_EXCEPTION, "The replication of %s is %d; it must be %d to %d",
                     src, copies, MIN_REPLICATION, MAX_REPLICATION);
}

const void *fs_set_replication(fs_call *call, const void *request)
{
    const Hdfs__SetReplicationRequest *asked = request;
    fs_path path;
    if (!fs_check_replication(call, asked->src, asked->replication) ||
        !resolve_writable(call, asked->src, &path))
        return NULL;
    Hdfs__SetReplicationResponse *response =
        rpc_message_new(call->arena, &hdfs__set_replication_response__descriptor);
    if (path.inode && path.inode->file) {
        fs_file_set_replication(call->tree->contents, path.inode->file,
                                (uint16_t)asked->replication);
        response->result = call->changed = true;
    }
    return response;
}
