/* getSnapshotDiffReport, laid out as SnapshotDiffInfo does it. Inodes are matched by id. Hadoop
 * reports what was touched; this reports what differs, so a change that was undone is left out. */
#include "nodes/hdfs/fs/access.h"
#include "nodes/hdfs/fs/children.h"
#include "nodes/hdfs/fs/exception.h"
#include "nodes/hdfs/fs/snapshot.h"
#include "nodes/hdfs/fs/status.h"
#include "proto/hdfs_snapshot.pb-c.h"

typedef struct side {
    const fs_inode *top;
    fs_index inodes;
} side;

typedef struct comparison {
    rpc_arena *arena;
    side earlier, later;
    bool is_reversed; /* the caller asked from the later to the earlier */
    rpc_buffer entries;
} comparison;

static ProtobufCBinaryData relative_path(const comparison *self, const side *of,
                                         const fs_inode *inode)
{
    return fs_text_binary(fs_path_below(self->arena, inode, of->top) + 1);
}

static Hdfs__SnapshotDiffReportEntry *report(comparison *self, char *label, const side *of,
                                             const fs_inode *inode)
{
    Hdfs__SnapshotDiffReportEntry *entry =
        rpc_message_new(self->arena, &hdfs__snapshot_diff_report_entry__descriptor);
    entry->modification_label = label;
    entry->fullpath = relative_path(self, of, inode);
    rpc_buffer_append(&self->entries, &self->arena->overflow, &entry, sizeof entry);
    return entry;
}

static bool is_in_same_place(const fs_inode *a, const fs_inode *b)
{
    return b && a->parent->id == b->parent->id && strcmp(a->name, b->name) == 0;
}

static bool have_same_children(const fs_inode *old, const fs_inode *new)
{
    fs_inode *a = fs_children_first(old), *b = fs_children_first(new);
    for (; a && b; a = fs_children_next(a), b = fs_children_next(b))
        if (a->id != b->id || !is_in_same_place(a, b))
            return false;
    return !a && !b;
}

static bool differ(rpc_arena *arena, const fs_inode *old, const fs_inode *new)
{
    if (old->mode != new->mode || old->owner != new->owner || old->group != new->group ||
        !fs_packed_equal(old->acl, new->acl) || !fs_packed_equal(old->xattrs, new->xattrs))
        return true;
    if (old->is_directory)
        return !have_same_children(old, new);
    const Hdfs__HdfsFileStatus *a = fs_status(arena, old), *b = fs_status(arena, new);
    return a->length != b->length || a->block_replication != b->block_replication;
}

static void report_children(comparison *self, const fs_inode *old, const fs_inode *new)
{
    for (fs_inode *child = fs_children_first(new); child; child = fs_children_next(child))
        if (!fs_index_find(&self->earlier.inodes, child->id)) {
            Hdfs__SnapshotDiffReportEntry *entry =
                report(self, self->is_reversed ? "-" : "+", &self->earlier, old);
            entry->fullpath =
                fs_text_binary(rpc_arena_format(self->arena, "%s%s%s", entry->fullpath.data,
                                                entry->fullpath.len ? "/" : "", child->name));
        }
    for (fs_inode *child = fs_children_first(old); child; child = fs_children_next(child)) {
        const fs_inode *moved = fs_index_find(&self->later.inodes, child->id);
        if (!moved) {
            report(self, self->is_reversed ? "+" : "-", &self->earlier, child);
        } else if (!is_in_same_place(child, moved)) {
            Hdfs__SnapshotDiffReportEntry *entry = report(self, "R", &self->earlier, child);
            entry->has_target_path = true;
            entry->target_path = entry->fullpath;
            *(self->is_reversed ? &entry->fullpath : &entry->target_path) =
                relative_path(self, &self->later, moved);
        }
    }
}

/* The next inode of the earlier side that the later has too. What lay in a deleted directory counts
 * as deleted with it, and as new wherever it turns up. */
static const fs_inode *next_survivor(const comparison *self, const fs_inode *inode)
{
    inode = fs_walk_next(inode, self->earlier.top);
    while (inode && !fs_index_find(&self->later.inodes, inode->id))
        inode = fs_walk_past(inode, self->earlier.top);
    return inode;
}

static void compare(comparison *self)
{
    const fs_inode *top = self->later.top;
    for (const fs_inode *inode = top; (inode = fs_walk_next(inode, top));)
        fs_index_add(&self->later.inodes, self->arena, inode);
    for (const fs_inode *old = self->earlier.top; (old = next_survivor(self, old));)
        fs_index_add(&self->earlier.inodes, self->arena, old);
    for (const fs_inode *old = self->earlier.top; old; old = next_survivor(self, old)) {
        const fs_inode *new =
            old == self->earlier.top ? top : fs_index_find(&self->later.inodes, old->id);
        if (differ(self->arena, old, new)) {
            report(self, "M", &self->earlier, old);
            report_children(self, old, new);
        }
    }
}

/* The directory as the named snapshot of `root` has it, or as it is if the name is empty. `*age`
 * orders the two. NULL if it throws. */
static const fs_inode *find_version(fs_call *call, const fs_inode *root, const fs_inode *directory,
                                    const char *name, uint64_t *age)
{
    const fs_inode *version = directory;
    *age = UINT64_MAX;
    if (*name) {
        const fs_inode *snapshot = fs_find_snapshot(call, root, name);
        if (!snapshot)
            return NULL;
        *age = snapshot->snapshot_id;
        version = snapshot;
        while (version && version->id != directory->id)
            version = fs_walk_next(version, snapshot);
    }
    if (!version)
        fs_throw(call, FS_SNAPSHOT_EXCEPTION, "The snapshot %s does not hold %s", name,
                 fs_path_of(call->arena, directory));
    return version;
}

static bool check_readable(fs_call *call, const char *directory, const char *name)
{
    fs_path path;
    return fs_path_resolve(
               call, rpc_arena_format(call->arena, "%s/" FS_DOT_SNAPSHOT "/%s", directory, name),
               FS_TO_READ, &path) &&
           fs_check_subtree(call, path.inode, FS_READ);
}

/* The snapshottable directory at or above the path. NULL if it throws. */
static const fs_inode *find_root(fs_call *call, const Hdfs__GetSnapshotDiffReportRequest *asked,
                                 fs_path *path)
{
    const char *text = asked->snapshot_root;
    if (!fs_path_resolve(call, text, FS_TO_READ, path))
        return NULL;
    if (call->tree->limits.checks_permissions &&
        (!check_readable(call, text, asked->from_snapshot) ||
         !check_readable(call, text, asked->to_snapshot)))
        return NULL;
    const fs_inode *nearest = path->inode && path->inode->is_directory ? path->inode : path->parent;
    const fs_inode *root = fs_snapshottable_above(call->tree, nearest);
    if (!root && !fs_check_snapshottable(call, nearest, text))
        return NULL;
    if (!fs_check_directory(call, path->inode, text))
        return NULL;
    return root ? root : nearest;
}

const void *fs_get_snapshot_diff_report(fs_call *call, const void *request)
{
    const Hdfs__GetSnapshotDiffReportRequest *asked = request;
    fs_path path;
    const fs_inode *root = find_root(call, asked, &path);
    uint64_t from_age, to_age;
    const fs_inode *from =
        root ? find_version(call, root, path.inode, asked->from_snapshot, &from_age) : NULL;
    const fs_inode *to =
        from ? find_version(call, root, path.inode, asked->to_snapshot, &to_age) : NULL;
    if (!to)
        return NULL;
    comparison self = {.arena = call->arena, .is_reversed = from_age > to_age};
    self.earlier.top = self.is_reversed ? to : from;
    self.later.top = self.is_reversed ? from : to;
    compare(&self);

    Hdfs__SnapshotDiffReport *diff =
        rpc_message_new(call->arena, &hdfs__snapshot_diff_report__descriptor);
    diff->snapshot_root = fs_path_of(call->arena, root);
    diff->from_snapshot = asked->from_snapshot;
    diff->to_snapshot = asked->to_snapshot;
    diff->diff_report_entries = (void *)self.entries.bytes;
    diff->n_diff_report_entries = self.entries.size / sizeof *diff->diff_report_entries;
    Hdfs__GetSnapshotDiffReportResponse *response =
        rpc_message_new(call->arena, &hdfs__get_snapshot_diff_report_response__descriptor);
    response->diff_report = diff;
    return response;
}
