/* Checkpoints, laid out as proto/hdfs_image.proto says. Inodes are saved in listing order, so equal
 * trees give equal bytes however they were built. */
#include <string.h>

#include "nodes/hdfs/fs/children.h"
#include "nodes/hdfs/fs/record.h"
#include "proto/hdfs_image.pb-c.h"
#include "rpc/message.h"

static void *unpack(rpc_arena *arena, const ProtobufCMessageDescriptor *type,
                    const fs_packed *packed)
{
    return packed ? rpc_message_decode(arena, type, fs_packed_bytes(packed)) : NULL;
}

static void save_inode(const fs_namespace *tree, rpc_buffer *image, rpc_heap *heap,
                       rpc_arena *arena, const fs_inode *inode)
{
    Hdfs__ImageInode record = HDFS__IMAGE_INODE__INIT;
    record.id = inode->id;
    record.parent_id = inode->parent ? inode->parent->id : 0;
    record.name = inode->name;
    record.owner = inode->owner->text;
    record.group = inode->group->text;
    record.mode = inode->mode;
    record.modified_ms = inode->modified_ms;
    record.accessed_ms = inode->accessed_ms;
    record.file = inode->file ? fs_file_save(inode->file, arena) : NULL;
    record.has_storage_policy = inode->storage_policy != 0;
    record.storage_policy = inode->storage_policy;
    record.acl = unpack(arena, &hdfs__image_acl__descriptor, inode->acl);
    record.xattrs = unpack(arena, &hdfs__image_xattrs__descriptor, inode->xattrs);
    record.has_allows_snapshots = record.allows_snapshots = fs_inode_allows_snapshots(tree, inode);
    record.has_is_frozen = record.is_frozen = inode->is_frozen;
    record.has_snapshot_id = fs_inode_is_snapshot(inode);
    record.snapshot_id = inode->snapshot_id;
    fs_record_append(image, heap, &record);
    rpc_arena_reset(arena);
}

static const fs_inode *next_in_image(const fs_namespace *tree, const fs_inode *inode)
{
    const fs_inode *next = inode->snapshots ? fs_children_first(inode->snapshots) : NULL;
    if (next)
        return next;
    if (!inode->is_frozen)
        return fs_walk_next(inode, tree->root);
    next = fs_children_first(inode);
    for (; !next && inode->parent->is_frozen; inode = inode->parent)
        next = fs_children_next((fs_inode *)inode);
    return next ? next : fs_walk_next(inode->parent, tree->root);
}

void fs_namespace_save(const fs_namespace *tree, rpc_buffer *image, rpc_heap *heap)
{
    rpc_arena *arena = RPC_NEW(heap, rpc_arena);
    Hdfs__ImageHeader header = HDFS__IMAGE_HEADER__INIT;
    header.block_counters = fs_contents_save(tree->contents, arena);
    for (const fs_inode *inode = tree->root; inode; inode = next_in_image(tree, inode))
        header.inode_count++;
    header.next_snapshot_id = tree->next_snapshot_id;
    header.next_inode_id = tree->next_inode_id;
    header.formatted_ms = tree->formatted_ms;
    fs_record_append(image, heap, &header);
    for (const fs_inode *inode = tree->root; inode; inode = next_in_image(tree, inode))
        save_inode(tree, image, heap, arena, inode);
    rpc_free(arena);
}

/* Takes a record off `image`. It lives until the next is taken. NULL if there is no sound one. */
static const void *take_record(rpc_bytes *image, rpc_arena *arena,
                               const ProtobufCMessageDescriptor *type)
{
    rpc_arena_reset(arena);
    return fs_record_take(image, arena, type);
}

static bool has_place(const fs_namespace *tree, const fs_inode *parent, const fs_attributes *inode)
{
    if (inode->id < FS_ROOT_ID || inode->id >= tree->next_inode_id ||
        (!(parent && parent->is_frozen) && fs_inode_find(tree, inode->id)))
        return false;
    if (!tree->root)
        return inode->id == FS_ROOT_ID && inode->is_directory && !inode->name.size;
    return parent && parent->is_directory && inode->name.size &&
           !memchr(inode->name.bytes, '/', inode->name.size) &&
           !fs_children_find(parent, inode->name);
}

/* Frozen inodes share their ids, so the parent is sought above the last one loaded. */
static fs_inode *find_parent(const fs_namespace *tree, const Hdfs__ImageInode *record,
                             fs_inode *last)
{
    if (!record->is_frozen)
        return fs_inode_find(tree, record->parent_id);
    if (record->has_snapshot_id) {
        const fs_inode *directory = fs_inode_find(tree, record->id);
        return directory && !record->file && fs_inode_allows_snapshots(tree, directory)
                   ? directory->snapshots
                   : NULL;
    }
    while (last && last->id != record->parent_id)
        last = last->parent;
    return last && last->is_frozen && record->id != last->id ? last : NULL;
}

/* NULL if the record is unsound. */
static fs_inode *load_inode(fs_namespace *tree, const Hdfs__ImageInode *record, fs_inode *last)
{
    fs_inode *parent = find_parent(tree, record, last);
    fs_attributes attributes = {
        .id = record->id,
        .name = {(const uint8_t *)record->name, strlen(record->name)},
        .owner = record->owner,
        .group = record->group,
        .mode = record->mode,
        .modified_ms = record->modified_ms,
        .is_directory = !record->file,
    };
    if (!has_place(tree, parent, &attributes) ||
        (record->allows_snapshots && (record->file || record->is_frozen)))
        return NULL;
    fs_inode *inode = fs_inode_add(tree, parent, &attributes);
    inode->accessed_ms = record->accessed_ms;
    inode->storage_policy = (uint8_t)record->storage_policy;
    inode->snapshot_id = record->snapshot_id;
    fs_inode_allow_snapshots(tree, inode, record->allows_snapshots);
    if (record->acl)
        fs_packed_replace(&inode->acl, tree->heap, record->acl);
    if (record->xattrs)
        fs_packed_replace(&inode->xattrs, tree->heap, record->xattrs);
    if (record->file)
        inode->file = fs_file_load(tree, inode->id, record->file);
    return inode->is_directory || inode->file ? inode : NULL;
}

static bool load_records(fs_namespace *tree, rpc_bytes image, rpc_arena *arena)
{
    const Hdfs__ImageHeader *header = take_record(&image, arena, &hdfs__image_header__descriptor);
    if (!header)
        return false;
    tree->next_inode_id = header->next_inode_id;
    tree->formatted_ms = header->formatted_ms;
    fs_contents_load(tree->contents, header->block_counters);
    tree->next_snapshot_id = header->next_snapshot_id;
    fs_inode *last = NULL;
    for (uint64_t left = header->inode_count; left > 0; left--) {
        const Hdfs__ImageInode *record = take_record(&image, arena, &hdfs__image_inode__descriptor);
        last = record ? load_inode(tree, record, last) : NULL;
        if (!last)
            return false;
    }
    return tree->root && image.size == 0;
}

fs_namespace *fs_namespace_load(rpc_heap *heap, const fs_limits *limits, rpc_bytes image)
{
    fs_namespace *tree = fs_namespace_new(heap, limits, 0);
    rpc_arena *arena = RPC_NEW(heap, rpc_arena);
    bool loaded = load_records(tree, image, arena);
    rpc_arena_reset(arena);
    rpc_free(arena);
    if (loaded)
        return tree;
    fs_namespace_destroy(tree);
    return NULL;
}
