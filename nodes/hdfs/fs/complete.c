/* Closing a file, after FSDirWriteFileOp.completeFile and FSNamesystem.checkLease. */
#include <inttypes.h>
#include <string.h>

#include "nodes/hdfs/fs/block.h"
#include "nodes/hdfs/fs/exception.h"
#include "nodes/hdfs/fs/path.h"
#include "proto/hdfs_client.pb-c.h"
#include "rpc/message.h"

/* A writer that gives the file's id still finds it after a rename. NULL if it throws. */
static fs_inode *find_written(fs_call *call, const char *src, uint64_t file_id)
{
    fs_path path = {0};
    if (file_id)
        path.inode = fs_inode_find(call->tree, file_id);
    else if (!fs_path_resolve(call, src, FS_TO_CHANGE, &path))
        return NULL;
    if (!path.inode && fs_check_absolute(call, src))
        fs_throw(call, FS_NOT_FOUND, "%s (inode %" PRIu64 ") does not exist", src, file_id);
    return path.inode;
}

static bool check_lease(fs_call *call, const fs_inode *inode, const char *src, const char *client)
{
    const char *holder = inode->file ? fs_file_writer(inode->file) : NULL;
    if (holder && strcmp(holder, client) == 0)
        return true;
    return FS_REFUSE(call, FS_LEASE_EXPIRED,
                     "%s has no lease on %s (inode %" PRIu64 "), which %s is writing", client, src,
                     inode->id, holder ? holder : "no client");
}

const void *fs_complete(fs_call *call, const void *request)
{
    const Hdfs__CompleteRequest *asked = request;
    fs_inode *inode = find_written(call, asked->src, asked->file_id);
    if (!inode)
        return NULL;
    /* Whoever names the last block of a closed file is taken to be retrying. Files have none. */
    bool is_retry = !inode->is_directory && !fs_file_writer(inode->file) && !asked->last;
    if (!is_retry) {
        if (!check_lease(call, inode, asked->src, asked->client_name))
            return NULL;
        fs_file_set_lease(call->tree->contents, inode->file, NULL, 0);
        inode->modified_ms = call->now_ms;
        call->changed = true;
    }
    Hdfs__CompleteResponse *response =
        rpc_message_new(call->arena, &hdfs__complete_response__descriptor);
    response->result = true;
    return response;
}
