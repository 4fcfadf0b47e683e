/* Leases and their recovery, after FSNamesystem.checkLease, recoverLeaseInternal,
 * internalReleaseLease and commitBlockSynchronization. */
#include <inttypes.h>
#include <string.h>

#include "nodes/hdfs/fs/access.h"
#include "nodes/hdfs/fs/exception.h"
#include "nodes/hdfs/fs/file_ops.h"
#include "proto/datanode.pb-c.h"
#include "proto/hdfs_blocks.pb-c.h"
#include "proto/journal.pb-c.h"
#include "rpc/message.h"

/* HdfsConstants.LEASE_SOFTLIMIT_PERIOD */
#define SOFT_LIMIT_NS RPC_MINUTE

fs_inode *fs_find_written(fs_call *call, const char *src, uint64_t file_id)
{
    fs_path path = {0};
    if (file_id)
        path.inode = fs_inode_find(call->tree, file_id);
    else if (!fs_path_resolve(call, src, FS_TO_CHANGE, &path))
        return NULL;
    if (!path.inode && fs_check_absolute(call, src))
        fs_throw(call, FS_NOT_FOUND, "File does not exist: %s (inode %" PRIu64 ")", src, file_id);
    return path.inode;
}

bool fs_check_lease(fs_call *call, const fs_inode *inode, const char *src, const char *client)
{
    const char *holder = inode->file ? fs_file_writer(inode->file) : NULL;
    if (holder && strcmp(holder, client) == 0)
        return true;
    return FS_REFUSE(call, FS_LEASE_EXPIRED,
                     "%s has no lease on %s (inode %" PRIu64 "), which %s is writing", client, src,
                     inode->id, holder ? holder : "no client");
}

fs_file *fs_find_leased(fs_call *call, const char *src, uint64_t file_id, const char *client)
{
    const fs_inode *inode = fs_find_written(call, src, file_id);
    return inode && fs_check_lease(call, inode, src, client) ? inode->file : NULL;
}

void fs_open_file(fs_call *call, fs_file *file, const char *client)
{
    fs_file_set_lease(call->tree->contents, file, client, call->now_ns);
    call->changed = true;
}

void fs_close_file(fs_call *call, fs_file *file)
{
    fs_file_set_lease(call->tree->contents, file, NULL, 0);
    fs_inode_find(call->tree, file->inode_id)->modified_ms = call->now_ms;
    call->changed = true;
}

void fs_begin_recovery(fs_call *call, fs_block *block)
{
    block->state = FS_BLOCK_RECOVERING;
    block->recovery_stamp = ++call->tree->contents->generation_stamp;
    if (block->source)
        block->generation_stamp = block->recovery_stamp;
    call->changed = true;
    if (call->answers.is_replay)
        return;
    block->recovery_deadline_ns = call->now_ns + call->cluster->recovery_timeout_ns;
    call->cluster->recover(call->cluster, block);
}

/* Closes the file if it can. Otherwise it has the last block recovered, under the lease of
 * `new_holder`, or of the old one if that is NULL. */
static bool release(fs_call *call, fs_file *file, const char *new_holder)
{
    if (!fs_has_progressed(call, file))
        return FS_REFUSE(call, FS_BEING_CREATED,
                         "The lease on inode %" PRIu64 " stays until its blocks have replicas",
                         file->inode_id);
    fs_block *last = fs_file_block_from_end(file, 0);
    if (!last || fs_settle_block(call, last)) {
        fs_close_file(call, file);
    } else if (!last->size_bytes && fs_decide(call, !fs_locate(call, last, 0)->n_locs) &&
               !last->targets.size) {
        fs_file_pop_block(call->tree->contents, file);
        fs_close_file(call, file);
    } else {
        if (fs_decide(call, call->now_ns >= last->recovery_deadline_ns))
            fs_begin_recovery(call, last);
        if (new_holder)
            fs_open_file(call, file, new_holder);
        else
            fs_lease_renew(call->tree->contents, file->lease->holder, call->now_ns);
    }
    return true;
}

bool fs_check_not_being_written(fs_call *call, const fs_path *path, const char *client)
{
    fs_file *file = path->inode->file;
    if (!file->lease)
        return true;
    if (strcmp(file->lease->holder, client) == 0)
        return FS_REFUSE(call, FS_BEING_CREATED, "%s is already the current lease holder of %s",
                         client, path->text);
    if (fs_decide(call, call->now_ns - file->lease->renewed_ns > SOFT_LIMIT_NS) &&
        !release(call, file, NULL))
        return false;
    if (!file->lease)
        return true;
    const fs_block *last = fs_file_block_from_end(file, 0);
    if (last && last->state == FS_BLOCK_RECOVERING)
        return FS_REFUSE(call, FS_RECOVERY_IN_PROGRESS,
                         "The lease on %s is being recovered; try again later", path->text);
    return FS_REFUSE(call, FS_BEING_CREATED, "%s cannot have %s, which %s is still writing", client,
                     path->text, file->lease->holder);
}

const void *fs_recover_lease(fs_call *call, const void *request)
{
    const Hdfs__RecoverLeaseRequest *asked = request;
    fs_path path;
    if (!fs_path_resolve(call, asked->src, FS_TO_CHANGE, &path) || !fs_check_is_file(call, &path))
        return NULL;
    fs_file *file = path.inode->file;
    if (file->lease &&
        (!fs_check_access(call, path.inode, FS_WRITE) || !release(call, file, asked->client_name)))
        return NULL;
    Hdfs__RecoverLeaseResponse *response =
        rpc_message_new(call->arena, &hdfs__recover_lease_response__descriptor);
    response->result = !file->lease;
    return response;
}

const void *fs_expire_lease(fs_call *call, const void *request)
{
    const fs_inode *inode =
        fs_inode_find(call->tree, ((const Journal__ExpireLease *)request)->inode_id);
    const char *holder = rpc_arena_format(call->arena, "HDFS_NameNode-%" PRId64, call->now_ms);
    if (inode && inode->file && inode->file->lease && !release(call, inode->file, holder))
        return NULL;
    return request;
}

static void finish_recovery(fs_call *call, fs_file *file,
                            const Hdfs__CommitBlockSynchronizationRequest *asked)
{
    fs_contents *contents = call->tree->contents;
    fs_block *last = fs_file_block_from_end(file, 0);
    call->changed = true;
    if (asked->delete_block) {
        fs_file_pop_block(contents, file);
    } else {
        last->generation_stamp = asked->new_gen_stamp;
        last->size_bytes = asked->new_length;
        last->targets.size = 0;
        for (size_t i = 0; i < asked->n_new_targets; i++)
            fs_block_add_target(contents, last, asked->new_targets[i]->datanode_uuid);
        if (asked->close_file)
            fs_block_complete(contents, last);
    }
    if (asked->close_file)
        fs_close_file(call, file);
}

static bool synchronize(fs_call *call, const Hdfs__CommitBlockSynchronizationRequest *asked)
{
    uint64_t id = asked->block->block_id;
    const fs_block *named = fs_block_find(call->tree->contents, id);
    if (!named || !named->file)
        return asked->delete_block ||
               FS_REFUSE(call, RPC_IO_EXCEPTION, "No file has blk_%" PRIu64, id);
    const fs_block *last = fs_file_block_from_end(named->file, 0);
    if (last->state == FS_BLOCK_COMPLETE)
        return true;
    if (last->state != FS_BLOCK_RECOVERING || last->recovery_stamp != asked->new_gen_stamp ||
        (named != last && named != last->source))
        return FS_REFUSE(call, RPC_IO_EXCEPTION,
                         "The recovery id of blk_%" PRIu64 " is %" PRIu64 ", not %" PRIu64, id,
                         last->recovery_stamp, asked->new_gen_stamp);
    finish_recovery(call, named->file, asked);
    return true;
}

const void *fs_commit_block_synchronization(fs_call *call, const void *request)
{
    if (!synchronize(call, request))
        return NULL;
    return rpc_message_new(call->arena, &hdfs__commit_block_synchronization_response__descriptor);
}
