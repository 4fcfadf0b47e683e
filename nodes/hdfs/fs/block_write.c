/* What a writer asks while its file is open, after FSDirWriteFileOp and FSNamesystem. */
#include <inttypes.h>

#include "nodes/hdfs/fs/exception.h"
#include "nodes/hdfs/fs/file_ops.h"
#include "proto/hdfs_blocks.pb-c.h"
#include "rpc/message.h"

enum {
    MAX_BLOCKS_PER_FILE = 10000 /* dfs.namenode.fs-limits.max-blocks-per-file */
};

/* Sets `*is_retry` if the file's last block was made by an earlier try of this call. */
static bool check_previous(fs_call *call, const fs_file *file, const Hdfs__AddBlockRequest *asked,
                           bool *is_retry)
{
    const fs_block *last = fs_file_block_from_end(file, 0);
    bool appends_after_full_block = !asked->previous && last && last->state == FS_BLOCK_COMPLETE &&
                                    last->size_bytes >= file->block_bytes;
    if (fs_block_matches(last, asked->previous) || appends_after_full_block)
        return true;
    if (!last || !fs_block_matches(fs_file_block_from_end(file, 1), asked->previous))
        return FS_REFUSE(call, RPC_IO_EXCEPTION,
                         "Cannot add a block to %s: `previous` is not its last block", asked->src);
    *is_retry = true;
    return (!last->size_bytes && last->state == FS_BLOCK_WRITING) ||
           FS_REFUSE(call, RPC_IO_EXCEPTION,
                     "The call looks like a retry, but blk_%" PRIu64 " already has %" PRIu64
                     " bytes",
                     last->id, last->size_bytes);
}

static bool check_may_grow(fs_call *call, const fs_file *file, const char *src)
{
    if (!fs_has_progressed(call, file))
        return FS_REFUSE(call, FS_NOT_REPLICATED_YET, "Not replicated yet: %s", src);
    return file->block_count < MAX_BLOCKS_PER_FILE ||
           FS_REFUSE(call, RPC_IO_EXCEPTION, "%s has %d blocks, which is the limit", src,
                     MAX_BLOCKS_PER_FILE);
}

/* Chooses DataNodes unless `located` has some. NULL if it throws. */
static Hdfs__LocatedBlock *place(fs_call *call, const fs_file *file,
                                 const Hdfs__AddBlockRequest *asked, Hdfs__LocatedBlock *located)
{
    fs_placement wanted = {file->replication, file->block_bytes, asked->exclude_nodes,
                           asked->n_exclude_nodes};
    if (!call->answers.is_replay && !located->n_locs)
        call->cluster->place(call->cluster, &wanted, call->arena, located);
    located = fs_decide_locations(call, located);
    if (located->n_locs)
        return located;
    fs_throw(call, RPC_IO_EXCEPTION,
             "File %s could only be written to 0 of the 1 minReplication nodes. No live DataNode "
             "has room, apart from any of the %zu that are excluded.",
             asked->src, asked->n_exclude_nodes);
    return NULL;
}

static Hdfs__LocatedBlock *add_again(fs_call *call, const fs_file *file,
                                     const Hdfs__AddBlockRequest *asked)
{
    fs_block *block = fs_file_block_from_end(file, 0);
    Hdfs__LocatedBlock *located = fs_locate(call, block, fs_file_length(file));
    if (fs_decide(call, located->n_locs > 0))
        return located;
    located = place(call, file, asked, located);
    if (located)
        fs_set_targets(call, block, located);
    return located;
}

static Hdfs__LocatedBlock *add_new(fs_call *call, fs_file *file, const Hdfs__AddBlockRequest *asked)
{
    fs_contents *contents = call->tree->contents;
    fs_block next = {.id = contents->next_block_id,
                     .generation_stamp = contents->generation_stamp + 1};
    if (!check_may_grow(call, file, asked->src))
        return NULL;
    Hdfs__LocatedBlock *located =
        place(call, file, asked, fs_located_new(call->arena, call->cluster->pool_id, &next, 0));
    if (!located || !fs_commit_last_block(call, file, asked->previous))
        return NULL;
    located->offset = fs_file_length(file);
    fs_block *block =
        fs_block_create(contents, contents->next_block_id++, ++contents->generation_stamp);
    block->state = FS_BLOCK_WRITING;
    fs_file_push_block(contents, file, block);
    fs_set_targets(call, block, located);
    return located;
}

const void *fs_add_block(fs_call *call, const void *request)
{
    const Hdfs__AddBlockRequest *asked = request;
    fs_file *file = fs_find_leased(call, asked->src, asked->file_id, asked->client_name);
    bool is_retry = false;
    if (!file || !check_previous(call, file, asked, &is_retry))
        return NULL;
    Hdfs__AddBlockResponse *response =
        rpc_message_new(call->arena, &hdfs__add_block_response__descriptor);
    response->block = is_retry ? add_again(call, file, asked) : add_new(call, file, asked);
    return response->block ? response : NULL;
}

const void *fs_abandon_block(fs_call *call, const void *request)
{
    const Hdfs__AbandonBlockRequest *asked = request;
    fs_file *file = fs_find_leased(call, asked->src, asked->file_id, asked->holder);
    if (!file)
        return NULL;
    const fs_block *last = fs_file_block_from_end(file, 0);
    if (last && last->id == asked->b->block_id) {
        fs_file_pop_block(call->tree->contents, file);
        call->changed = true;
    }
    return rpc_message_new(call->arena, &hdfs__abandon_block_response__descriptor);
}

/* The block as the client named it, which has no offset. */
static Hdfs__LocatedBlock *echo_block(fs_call *call, const Hdfs__ExtendedBlock *named)
{
    fs_block block = {.id = named->block_id,
                      .generation_stamp = named->generation_stamp,
                      .size_bytes = named->num_bytes};
    return fs_located_new(call->arena, named->pool_id, &block, UINT64_MAX);
}

const void *fs_get_additional_datanode(fs_call *call, const void *request)
{
    const Hdfs__GetAdditionalDatanodeRequest *asked = request;
    const fs_file *file = fs_find_leased(call, asked->src, asked->file_id, asked->client_name);
    if (!file)
        return NULL;
    Hdfs__GetAdditionalDatanodeResponse *response =
        rpc_message_new(call->arena, &hdfs__get_additional_datanode_response__descriptor);
    response->block = echo_block(call, asked->blk);
    for (size_t i = 0; i < asked->n_existings; i++)
        fs_located_add(response->block, call->arena, asked->existings[i],
                       i < asked->n_existing_storage_uuids ? asked->existing_storage_uuids[i] : "");
    fs_placement wanted = {asked->num_additional_nodes, file->block_bytes, asked->excludes,
                           asked->n_excludes};
    call->cluster->place(call->cluster, &wanted, call->arena, response->block);
    return response;
}

const void *fs_fsync(fs_call *call, const void *request)
{
    const Hdfs__FsyncRequest *asked = request;
    const fs_file *file = fs_find_leased(call, asked->src, asked->file_id, asked->client);
    if (!file)
        return NULL;
    fs_block *last = fs_file_block_from_end(file, 0);
    if (last && last->state == FS_BLOCK_WRITING && asked->last_block_length > 0 &&
        (uint64_t)asked->last_block_length > last->size_bytes) {
        last->size_bytes = (uint64_t)asked->last_block_length;
        call->changed = true;
    }
    return rpc_message_new(call->arena, &hdfs__fsync_response__descriptor);
}

/* NULL if it throws. */
static fs_block *find_being_written(fs_call *call, const Hdfs__ExtendedBlock *named,
                                    const char *client)
{
    fs_block *block = fs_block_find(call->tree->contents, named->block_id);
    const char *name = rpc_arena_format(call->arena, "blk_%" PRIu64, named->block_id);
    if (!block || !block->file || block->state != FS_BLOCK_WRITING) {
        fs_throw(call, RPC_IO_EXCEPTION, "%s %s", name,
                 block && block->file ? "is not under construction" : "does not exist");
        return NULL;
    }
    const fs_inode *inode = fs_inode_find(call->tree, block->file->inode_id);
    return fs_check_lease(call, inode, name, client) ? block : NULL;
}

const void *fs_update_block_for_pipeline(fs_call *call, const void *request)
{
    const Hdfs__UpdateBlockForPipelineRequest *asked = request;
    if (!find_being_written(call, asked->block, asked->client_name))
        return NULL;
    Hdfs__UpdateBlockForPipelineResponse *response =
        rpc_message_new(call->arena, &hdfs__update_block_for_pipeline_response__descriptor);
    response->block = echo_block(call, asked->block);
    response->block->b->generation_stamp = ++call->tree->contents->generation_stamp;
    call->changed = true;
    return response;
}

const void *fs_update_pipeline(fs_call *call, const void *request)
{
    const Hdfs__UpdatePipelineRequest *asked = request;
    const Hdfs__ExtendedBlock *updated = asked->new_block;
    fs_block *block = find_being_written(call, asked->old_block, asked->client_name);
    if (!block)
        return NULL;
    if (updated->generation_stamp <= block->generation_stamp ||
        updated->num_bytes < block->size_bytes) {
        fs_throw(call, RPC_IO_EXCEPTION,
                 "blk_%" PRIu64 " needs a generation stamp above %" PRIu64 " and at least %" PRIu64
                 " bytes",
                 block->id, block->generation_stamp, block->size_bytes);
        return NULL;
    }
    block->generation_stamp = updated->generation_stamp;
    block->size_bytes = updated->num_bytes;
    block->targets.size = 0;
    for (size_t i = 0; i < asked->n_new_nodes; i++)
        fs_block_add_target(call->tree->contents, block, asked->new_nodes[i]->datanode_uuid);
    call->changed = true;
    return rpc_message_new(call->arena, &hdfs__update_pipeline_response__descriptor);
}
