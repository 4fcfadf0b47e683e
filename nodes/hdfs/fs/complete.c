/* Closing a file, after FSDirWriteFileOp.completeFile and BlockManager.commitOrCompleteLastBlock.
 */
#include <inttypes.h>

#include "nodes/hdfs/fs/exception.h"
#include "nodes/hdfs/fs/file_ops.h"
#include "proto/hdfs_client.pb-c.h"
#include "rpc/message.h"

bool fs_block_matches(const fs_block *block, const Hdfs__ExtendedBlock *named)
{
    if (!block || !named)
        return !block && !named;
    return block->id == named->block_id && block->generation_stamp == named->generation_stamp;
}

bool fs_has_progressed(fs_call *call, const fs_file *file)
{
    fs_block *penultimate = fs_file_block_from_end(file, 1);
    return !penultimate || fs_settle_block(call, penultimate);
}

bool fs_commit_last_block(fs_call *call, const fs_file *file, const Hdfs__ExtendedBlock *named)
{
    fs_block *last = fs_file_block_from_end(file, 0);
    if (!named || !last || !fs_block_is_open(last))
        return true;
    if (last->state == FS_BLOCK_RECOVERING)
        return FS_REFUSE(call, RPC_IO_EXCEPTION, "blk_%" PRIu64 " is under recovery", last->id);
    if (!fs_block_matches(last, named))
        return FS_REFUSE(
            call, RPC_IO_EXCEPTION,
            "The last block is blk_%" PRIu64 "_%" PRIu64 ", not blk_%" PRIu64 "_%" PRIu64, last->id,
            last->generation_stamp, named->block_id, named->generation_stamp);
    last->size_bytes = named->num_bytes;
    last->state = FS_BLOCK_COMMITTED;
    call->changed = true;
    return true;
}

/* Whoever names the last block of a closed file is taken to be retrying. */
static bool is_retry(const fs_inode *inode, const Hdfs__CompleteRequest *asked)
{
    return !inode->is_directory && !inode->file->lease &&
           fs_block_matches(fs_file_block_from_end(inode->file, 0), asked->last);
}

const void *fs_complete(fs_call *call, const void *request)
{
    const Hdfs__CompleteRequest *asked = request;
    fs_inode *inode = fs_find_written(call, asked->src, asked->file_id);
    if (!inode)
        return NULL;
    Hdfs__CompleteResponse *response =
        rpc_message_new(call->arena, &hdfs__complete_response__descriptor);
    response->result = is_retry(inode, asked);
    if (response->result)
        return response;
    if (!fs_check_lease(call, inode, asked->src, asked->client_name))
        return NULL;
    fs_file *file = inode->file;
    fs_block *last = fs_file_block_from_end(file, 0);
    if (!fs_has_progressed(call, file))
        return response;
    if (!fs_commit_last_block(call, file, asked->last))
        return NULL;
    response->result = !last || fs_settle_block(call, last);
    if (response->result)
        fs_close_file(call, file);
    return response;
}
