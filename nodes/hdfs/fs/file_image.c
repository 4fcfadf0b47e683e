/* Files' contents in checkpoints, laid out as proto/hdfs_file_image.proto says. */
#include "nodes/hdfs/fs/block.h"
#include "nodes/hdfs/fs/inode.h"
#include "rpc/message.h"

Hdfs__ImageBlockCounters *fs_contents_save(const fs_contents *contents, rpc_arena *arena)
{
    Hdfs__ImageBlockCounters *record =
        rpc_message_new(arena, &hdfs__image_block_counters__descriptor);
    record->next_block_id = contents->next_block_id;
    record->generation_stamp = contents->generation_stamp;
    return record;
}

void fs_contents_load(fs_contents *contents, const Hdfs__ImageBlockCounters *record)
{
    contents->next_block_id = record->next_block_id;
    contents->generation_stamp = record->generation_stamp;
}

static Hdfs__ImageBlock *save_block(const fs_block *block, rpc_arena *arena)
{
    Hdfs__ImageBlock *record = rpc_message_new(arena, &hdfs__image_block__descriptor);
    record->id = block->id;
    record->generation_stamp = block->generation_stamp;
    record->size_bytes = block->size_bytes;
    if (block->state == FS_BLOCK_COMPLETE)
        return record;
    record->has_state = record->has_recovery_stamp = record->has_is_truncating = true;
    record->state = block->state;
    record->recovery_stamp = block->recovery_stamp;
    record->is_truncating = block->is_truncating;
    record->targets = rpc_arena_alloc(arena, block->targets.size * sizeof(char *));
    for (const char *uuid = NULL; (uuid = fs_block_next_target(block, uuid));)
        record->targets[record->n_targets++] = (char *)uuid;
    if (block->source) {
        record->source = rpc_message_new(arena, &hdfs__image_block_source__descriptor);
        record->source->id = block->source->id;
        record->source->generation_stamp = block->source->generation_stamp;
        record->source->size_bytes = block->source->size_bytes;
    }
    return record;
}

Hdfs__ImageFile *fs_file_save(const fs_file *file, rpc_arena *arena)
{
    Hdfs__ImageFile *record = rpc_message_new(arena, &hdfs__image_file__descriptor);
    record->replication = file->replication;
    record->block_bytes = file->block_bytes;
    record->lease_holder = (char *)fs_file_writer(file);
    record->has_frozen_bytes = !file->inode_id;
    record->frozen_bytes = file->frozen_bytes;
    record->n_blocks = file->block_count;
    record->blocks = rpc_arena_alloc(arena, file->block_count * sizeof(Hdfs__ImageBlock *));
    for (size_t i = 0; i < file->block_count; i++)
        record->blocks[i] = save_block(file->blocks[i], arena);
    return record;
}

static fs_block *load_source(fs_contents *contents, const Hdfs__ImageBlockSource *record)
{
    fs_block *source = fs_block_find(contents, record->id);
    if (!source) {
        source = fs_block_create(contents, record->id, record->generation_stamp);
        source->size_bytes = record->size_bytes;
    }
    source->holders++;
    return source;
}

static fs_block *load_block(fs_contents *contents, const Hdfs__ImageBlock *record)
{
    fs_block *block = fs_block_create(contents, record->id, record->generation_stamp);
    block->size_bytes = record->size_bytes;
    block->state = (fs_block_state)record->state;
    block->recovery_stamp = record->recovery_stamp;
    block->is_truncating = record->is_truncating;
    for (size_t i = 0; i < record->n_targets; i++)
        fs_block_add_target(contents, block, record->targets[i]);
    if (record->source)
        block->source = load_source(contents, record->source);
    return block;
}

static bool is_sound(const fs_contents *contents, const Hdfs__ImageBlock *record, bool is_copy)
{
    const fs_block *known = fs_block_find(contents, record->id);
    return record->id < contents->next_block_id && record->state <= FS_BLOCK_RECOVERING &&
           (!record->source || record->source->id < record->id) &&
           (is_copy || !known || !known->file);
}

fs_file *fs_file_load(fs_namespace *tree, uint64_t inode_id, const Hdfs__ImageFile *record)
{
    fs_contents *contents = tree->contents;
    bool is_copy = record->has_frozen_bytes;
    if (is_copy && record->lease_holder)
        return NULL;
    fs_file *file = fs_file_create(tree, is_copy ? 0 : inode_id, (uint16_t)record->replication,
                                   record->block_bytes);
    file->frozen_bytes = record->frozen_bytes;
    fs_file_set_lease(contents, file, record->lease_holder, 0);
    for (size_t i = 0; i < record->n_blocks; i++) {
        if (!is_sound(contents, record->blocks[i], is_copy)) {
            fs_file_destroy(tree, file);
            return NULL;
        }
        fs_block *block = fs_block_find(contents, record->blocks[i]->id);
        if (!block)
            block = load_block(contents, record->blocks[i]);
        fs_file_push_block(contents, file, block);
        if (block->source && !is_copy)
            block->source->file = file;
    }
    return file;
}
