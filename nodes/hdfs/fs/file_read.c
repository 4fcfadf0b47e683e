/* What readers ask of a file, after FSDirStatAndListingOp and BlockManager.createLocatedBlocks. */
#include "nodes/hdfs/fs/access.h"
#include "nodes/hdfs/fs/exception.h"
#include "nodes/hdfs/fs/file_ops.h"
#include "proto/hdfs_blocks.pb-c.h"
#include "rpc/message.h"

bool fs_check_is_file(fs_call *call, const fs_path *path)
{
    if (path->inode && path->inode->file)
        return true;
    return FS_REFUSE(call, FS_NOT_FOUND, "%s: %s",
                     path->inode ? "Path is not a file" : "File does not exist", path->text);
}

/* A snapshot's blocks may have grown since it was taken, and it must not show that. */
static Hdfs__LocatedBlock *locate_in(fs_call *call, const fs_file *file, const fs_block *block,
                                     uint64_t offset)
{
    Hdfs__LocatedBlock *located = fs_locate(call, block, offset);
    if (!file->inode_id)
        located->b->num_bytes = RPC_MIN(block->size_bytes, file->frozen_bytes - offset);
    return located;
}

/* The blocks from the one that holds `from` to the one that holds the byte before `until`. */
static Hdfs__LocatedBlocks *locate_range(fs_call *call, const fs_file *file, uint64_t from,
                                         uint64_t until)
{
    Hdfs__LocatedBlocks *located = rpc_message_new(call->arena, &hdfs__located_blocks__descriptor);
    located->file_length = fs_file_length(file);
    located->under_construction = file->lease != NULL;
    located->blocks = rpc_arena_alloc(call->arena, file->block_count * sizeof *located->blocks);
    const fs_block *last = NULL;
    uint64_t offset = 0;
    for (size_t i = 0; i < file->block_count; i++) {
        uint64_t start = last ? offset + last->size_bytes : 0;
        if (!file->inode_id && start >= file->frozen_bytes)
            break;
        last = file->blocks[i];
        offset = start;
        bool is_first = offset + last->size_bytes > from || (i == 0 && !last->size_bytes);
        if (located->n_blocks ? offset < until : is_first)
            located->blocks[located->n_blocks++] = locate_in(call, file, last, offset);
    }
    if (!last)
        return located;
    located->last_block = locate_in(call, file, last, offset);
    located->is_last_block_complete =
        !file->inode_id || last->state == FS_BLOCK_COMPLETE ||
        (last->state == FS_BLOCK_COMMITTED && call->cluster->count_replicas(call->cluster, last));
    /* The reader asks a DataNode how long an unfinished block is. */
    if (!located->is_last_block_complete)
        located->file_length = offset;
    return located;
}

Hdfs__LocatedBlocks *fs_file_locations(fs_call *call, const fs_file *file)
{
    return locate_range(call, file, 0, UINT64_MAX);
}

/* NULL if it throws. */
static const fs_inode *find_file(fs_call *call, const char *src)
{
    fs_path path;
    return fs_path_resolve(call, src, FS_TO_READ, &path) && fs_check_is_file(call, &path)
               ? path.inode
               : NULL;
}

const void *fs_get_block_locations(fs_call *call, const void *request)
{
    const Hdfs__GetBlockLocationsRequest *asked = request;
    if (asked->offset > INT64_MAX || asked->length > INT64_MAX) {
        fs_throw(call, FS_ILLEGAL_ARGUMENT, "The offset or length in %s is negative", asked->src);
        return NULL;
    }
    const fs_inode *inode = find_file(call, asked->src);
    if (!inode || !fs_check_readable(call, inode))
        return NULL;
    Hdfs__GetBlockLocationsResponse *response =
        rpc_message_new(call->arena, &hdfs__get_block_locations_response__descriptor);
    response->locations =
        locate_range(call, inode->file, asked->offset, asked->offset + asked->length);
    return response;
}

const void *fs_get_preferred_block_size(fs_call *call, const void *request)
{
    const Hdfs__GetPreferredBlockSizeRequest *asked = request;
    const fs_inode *inode = find_file(call, asked->filename);
    if (!inode)
        return NULL;
    Hdfs__GetPreferredBlockSizeResponse *response =
        rpc_message_new(call->arena, &hdfs__get_preferred_block_size_response__descriptor);
    response->bsize = inode->file->block_bytes;
    return response;
}

const void *fs_is_file_closed(fs_call *call, const void *request)
{
    const fs_inode *inode = find_file(call, ((const Hdfs__IsFileClosedRequest *)request)->src);
    if (!inode)
        return NULL;
    Hdfs__IsFileClosedResponse *response =
        rpc_message_new(call->arena, &hdfs__is_file_closed_response__descriptor);
    response->result = !inode->file->lease;
    return response;
}
