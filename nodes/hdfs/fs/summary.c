/* getContentSummary and getQuotaUsage. No quota can be set, so only the root has one. */
#include "nodes/hdfs/fs/access.h"
#include "nodes/hdfs/fs/children.h"
#include "nodes/hdfs/fs/snapshot.h"
#include "proto/hdfs_attributes.pb-c.h"

#define NO_QUOTA UINT64_MAX

typedef struct usage {
    uint64_t length_bytes;
    uint64_t space_bytes;
    uint64_t files;
    uint64_t directories;
} usage;

static void count(usage *sum, const fs_inode *inode)
{
    if (inode->is_directory) {
        sum->directories++;
        return;
    }
    sum->files++;
    sum->length_bytes += fs_file_length(inode->file);
    sum->space_bytes += fs_file_space_bytes(inode->file);
}

static bool is_still_in(const fs_namespace *tree, const fs_inode *frozen, const fs_inode *live)
{
    return fs_is_within(fs_inode_find(tree, frozen->id), live);
}

/* Adds, once each, what has left the directories of `live` and a snapshot still holds. */
static void count_gone(fs_call *call, usage *sum, const fs_inode *snapshot, const fs_inode *live,
                       fs_index *counted)
{
    const fs_inode *inode = fs_walk_next(snapshot, snapshot);
    while (inode) {
        if (is_still_in(call->tree, inode, live) || !is_still_in(call->tree, inode->parent, live)) {
            inode = fs_walk_next(inode, snapshot);
            continue;
        }
        for (const fs_inode *gone = inode; gone; gone = fs_walk_next(gone, inode))
            if (!is_still_in(call->tree, gone, live) && fs_index_add(counted, call->arena, gone))
                count(sum, gone);
        inode = fs_walk_past(inode, snapshot);
    }
}

static usage count_only_in_snapshots(fs_call *call, const fs_inode *top)
{
    usage sum = {0};
    fs_index counted = {0};
    if (top->is_frozen || !top->is_directory)
        return sum;
    for (const fs_inode *folder = NULL; (folder = fs_next_snapshot_folder(call->tree, folder));) {
        if (!fs_is_within(folder, top) && !fs_is_within(top, folder->parent))
            continue;
        for (fs_inode *snapshot = fs_children_first(folder); snapshot;
             snapshot = fs_children_next(snapshot))
            count_gone(call, &sum, snapshot, top, &counted);
    }
    return sum;
}

static bool resolve_present(fs_call *call, const char *text, fs_path *path)
{
    return fs_path_resolve(call, text, FS_TO_READ, path) && fs_check_exists(call, path);
}

static Hdfs__ContentSummary *summarize(fs_call *call, const fs_inode *top)
{
    const usage kept = count_only_in_snapshots(call, top);
    usage all = kept;
    count(&all, top);
    for (const fs_inode *inode = top; (inode = fs_walk_next(inode, top));)
        count(&all, inode);

    Hdfs__ContentSummary *summary =
        rpc_message_new(call->arena, &hdfs__content_summary__descriptor);
    summary->length = all.length_bytes;
    summary->file_count = all.files;
    summary->directory_count = all.directories;
    summary->space_consumed = all.space_bytes;
    summary->quota = top->id == FS_ROOT_ID ? INT64_MAX : NO_QUOTA;
    summary->space_quota = NO_QUOTA;
    summary->snapshot_length = kept.length_bytes;
    summary->snapshot_file_count = kept.files;
    summary->snapshot_directory_count = kept.directories;
    summary->snapshot_space_consumed = kept.space_bytes;
    summary->has_snapshot_length = summary->has_snapshot_file_count = true;
    summary->has_snapshot_directory_count = summary->has_snapshot_space_consumed = true;
    summary->erasure_coding_policy = top->is_directory ? "" : "Replicated";
    return summary;
}

const void *fs_get_content_summary(fs_call *call, const void *request)
{
    const Hdfs__GetContentSummaryRequest *asked = request;
    fs_path path;
    if (!resolve_present(call, asked->path, &path) || !fs_check_subtree_listable(call, path.inode))
        return NULL;
    Hdfs__GetContentSummaryResponse *response =
        rpc_message_new(call->arena, &hdfs__get_content_summary_response__descriptor);
    response->summary = summarize(call, path.inode);
    return response;
}

const void *fs_get_quota_usage(fs_call *call, const void *request)
{
    const Hdfs__GetQuotaUsageRequest *asked = request;
    fs_path path;
    if (!resolve_present(call, asked->path, &path) ||
        !fs_check_subtree(call, path.inode, FS_READ | FS_EXECUTE))
        return NULL;
    const Hdfs__ContentSummary *summary = summarize(call, path.inode);
    Hdfs__GetQuotaUsageResponse *response =
        rpc_message_new(call->arena, &hdfs__get_quota_usage_response__descriptor);
    response->usage = rpc_message_new(call->arena, &hdfs__quota_usage__descriptor);
    response->usage->file_and_directory_count = summary->file_count + summary->directory_count;
    response->usage->quota = summary->quota;
    response->usage->space_consumed = summary->space_consumed;
    response->usage->space_quota = summary->space_quota;
    return response;
}
