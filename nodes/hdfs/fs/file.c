#include "nodes/hdfs/fs/block.h"
#include "nodes/hdfs/fs/inode.h"

fs_file *fs_file_create(fs_namespace *tree, uint64_t inode_id, uint16_t replication,
                        uint64_t block_bytes)
{
    fs_file *file = RPC_NEW(tree->heap, fs_file);
    file->inode_id = inode_id;
    file->replication = replication;
    file->block_bytes = block_bytes;
    return file;
}

fs_file *fs_file_copy(fs_namespace *tree, const fs_file *original)
{
    fs_file *copy = fs_file_create(tree, 0, original->replication, original->block_bytes);
    copy->frozen_bytes = fs_file_length(original);
    for (size_t i = 0; i < original->block_count; i++)
        fs_file_push_block(tree->contents, copy, original->blocks[i]);
    return copy;
}

void fs_file_destroy(fs_namespace *tree, fs_file *file)
{
    if (!file)
        return;
    fs_file_set_lease(tree->contents, file, NULL, 0);
    while (file->block_count)
        fs_file_pop_block(tree->contents, file);
    rpc_free(file->blocks);
    rpc_free(file);
}

uint64_t fs_file_length(const fs_file *file)
{
    if (!file->inode_id)
        return file->frozen_bytes;
    uint64_t length = 0;
    for (size_t i = 0; i < file->block_count; i++)
        length += file->blocks[i]->size_bytes;
    return length;
}

uint64_t fs_file_space_bytes(const fs_file *file)
{
    uint64_t bytes = fs_file_length(file);
    const fs_block *last = fs_file_block_from_end(file, 0);
    if (file->lease && last && fs_block_is_open(last))
        bytes += file->block_bytes - last->size_bytes;
    return bytes * file->replication;
}

const char *fs_file_writer(const fs_file *file)
{
    return file->lease ? file->lease->holder : NULL;
}

void fs_file_fill_status(const fs_file *file, Hdfs__HdfsFileStatus *status)
{
    status->length = fs_file_length(file);
    status->block_replication = file->replication;
    status->blocksize = file->block_bytes;
}
