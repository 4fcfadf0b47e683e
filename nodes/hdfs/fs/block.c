#include "nodes/hdfs/fs/block.h"

#include <string.h>

fs_contents *fs_contents_create(rpc_heap *heap)
{
    fs_contents *contents = RPC_NEW(heap, fs_contents);
    contents->heap = heap;
    contents->next_block_id = FS_FIRST_BLOCK_ID;
    contents->generation_stamp = FS_FIRST_GENERATION_STAMP - 1;
    TAILQ_INIT(&contents->leases_by_age);
    return contents;
}

void fs_contents_destroy(fs_contents *contents)
{
    rpc_free(contents);
}

fs_block *fs_block_find(const fs_contents *contents, uint64_t id)
{
    return rpc_map_find(&contents->blocks, &id, sizeof id);
}

fs_block *fs_block_create(fs_contents *contents, uint64_t id, uint64_t generation_stamp)
{
    fs_block *block = RPC_NEW(contents->heap, fs_block);
    block->id = id;
    block->generation_stamp = generation_stamp;
    rpc_map_add(&contents->blocks, contents->heap, block, &block->id, sizeof block->id);
    return block;
}

static void tell_settled(const fs_contents *contents, uint64_t id)
{
    if (contents->on_settled)
        contents->on_settled(contents->context, id);
}

void fs_block_release(fs_contents *contents, fs_block *block)
{
    while (block && --block->holders == 0) {
        fs_block *source = block->source;
        rpc_map_remove(&contents->blocks, block);
        tell_settled(contents, block->id);
        rpc_buffer_free(&block->targets);
        rpc_free(block);
        block = source;
    }
}

void fs_block_complete(fs_contents *contents, fs_block *block)
{
    if (block->source)
        block->source->file = NULL;
    fs_block_release(contents, block->source);
    rpc_buffer_free(&block->targets);
    block->source = NULL;
    block->state = FS_BLOCK_COMPLETE;
    block->recovery_stamp = 0;
    block->recovery_deadline_ns = 0;
    block->is_truncating = false;
    tell_settled(contents, block->id);
}

void fs_block_add_target(fs_contents *contents, fs_block *block, const char *uuid)
{
    rpc_buffer_append(&block->targets, contents->heap, uuid, strlen(uuid) + 1);
}

const char *fs_block_next_target(const fs_block *block, const char *previous)
{
    const char *first = (const char *)block->targets.bytes;
    size_t offset = previous ? (size_t)(previous - first) + strlen(previous) + 1 : 0;
    return offset < block->targets.size ? first + offset : NULL;
}

void fs_file_set_replication(fs_contents *contents, fs_file *file, uint16_t replication)
{
    file->replication = replication;
    for (uint32_t i = 0; i < file->block_count; i++)
        tell_settled(contents, file->blocks[i]->id);
}

void fs_file_push_block(fs_contents *contents, fs_file *file, fs_block *block)
{
    /* The array doubles whenever its count reaches a power of two. */
    size_t count = file->block_count++;
    if ((count & (count - 1)) == 0)
        file->blocks =
            rpc_resize(contents->heap, file->blocks, RPC_MAX(2 * count, 1) * sizeof(fs_block *));
    file->blocks[count] = block;
    block->holders++;
    if (!file->inode_id)
        return;
    block->file = file;
    tell_settled(contents, block->id);
}

void fs_file_pop_block(fs_contents *contents, fs_file *file)
{
    fs_block *block = file->blocks[--file->block_count];
    if (block->file == file)
        block->file = NULL;
    if (block->source && block->source->file == file)
        block->source->file = NULL;
    fs_block_release(contents, block);
}

static fs_lease *find_lease(const fs_contents *contents, const char *holder)
{
    return rpc_map_find(&contents->leases, holder, strlen(holder) + 1);
}

static void leave_lease(fs_contents *contents, fs_file *file)
{
    fs_lease *lease = file->lease;
    file->lease = NULL;
    TAILQ_REMOVE(&lease->files, file, in_lease);
    if (!TAILQ_EMPTY(&lease->files))
        return;
    TAILQ_REMOVE(&contents->leases_by_age, lease, by_age);
    rpc_map_remove(&contents->leases, lease);
    rpc_free(lease);
}

void fs_file_set_lease(fs_contents *contents, fs_file *file, const char *holder, int64_t now_ns)
{
    if (file->lease)
        leave_lease(contents, file);
    if (!holder)
        return;
    fs_lease *lease = find_lease(contents, holder);
    if (!lease) {
        size_t size = strlen(holder) + 1;
        lease = rpc_alloc(contents->heap, sizeof *lease + size);
        rpc_map_add(&contents->leases, contents->heap, lease, memcpy(lease->holder, holder, size),
                    size);
        TAILQ_INIT(&lease->files);
        TAILQ_INSERT_TAIL(&contents->leases_by_age, lease, by_age);
    }
    file->lease = lease;
    TAILQ_INSERT_TAIL(&lease->files, file, in_lease);
    fs_lease_renew(contents, holder, now_ns);
}

void fs_lease_renew(fs_contents *contents, const char *holder, int64_t now_ns)
{
    fs_lease *lease = find_lease(contents, holder);
    if (!lease)
        return;
    lease->renewed_ns = now_ns;
    TAILQ_REMOVE(&contents->leases_by_age, lease, by_age);
    TAILQ_INSERT_TAIL(&contents->leases_by_age, lease, by_age);
}
