#include "nodes/hdfs/fs/inode.h"

#include <string.h>

#include "nodes/hdfs/fs/children.h"
#include "nodes/hdfs/fs/id_pages.h"

typedef struct listed_folder {
    rpc_map_entry entry;
    const fs_inode *folder;
} listed_folder;

static listed_folder *find_listed(const fs_namespace *tree, const fs_inode *namesake)
{
    return rpc_map_find(&tree->snapshot_folders, &namesake->id, sizeof namesake->id);
}

static void list_folder(fs_namespace *tree, const fs_inode *folder)
{
    listed_folder *listed = RPC_NEW(tree->heap, listed_folder);
    listed->folder = folder;
    rpc_map_add(&tree->snapshot_folders, tree->heap, listed, &folder->id, sizeof folder->id);
}

static void unlist_folder(fs_namespace *tree, const fs_inode *folder)
{
    listed_folder *listed = find_listed(tree, folder);
    if (listed)
        rpc_map_remove(&tree->snapshot_folders, listed);
    rpc_free(listed);
}

const fs_inode *fs_next_snapshot_folder(const fs_namespace *tree, const fs_inode *folder)
{
    const listed_folder *next =
        folder ? rpc_map_next(find_listed(tree, folder)) : rpc_map_first(&tree->snapshot_folders);
    return next ? next->folder : NULL;
}

static fs_label *hold_label(fs_namespace *tree, const char *text)
{
    fs_label *label = rpc_map_named(&tree->labels, tree->heap, offsetof(fs_label, text), text);
    label->uses++;
    return label;
}

static void release_label(fs_namespace *tree, fs_label *label)
{
    if (label && --label->uses == 0) {
        rpc_map_remove(&tree->labels, label);
        rpc_free(label);
    }
}

static void free_name(fs_inode *inode)
{
    if (inode->name != inode->short_name)
        rpc_free(inode->name);
}

static void set_name(fs_namespace *tree, fs_inode *inode, rpc_bytes name)
{
    char *copy = name.size < sizeof inode->short_name ? inode->short_name
                                                      : rpc_alloc(tree->heap, name.size + 1);
    memmove(copy, name.bytes, name.size);
    copy[name.size] = '\0';
    free_name(inode);
    inode->name = copy;
    inode->name_bytes = (uint32_t)name.size;
}

static fs_inode *new_inode(fs_namespace *tree, const fs_attributes *attributes)
{
    fs_inode *inode = RPC_NEW(tree->heap, fs_inode);
    inode->id = attributes->id;
    inode->owner = hold_label(tree, attributes->owner);
    inode->group = hold_label(tree, attributes->group);
    inode->mode = attributes->mode & FS_MODE_BITS;
    inode->modified_ms = attributes->modified_ms;
    inode->is_directory = attributes->is_directory;
    set_name(tree, inode, attributes->name);
    return inode;
}

static void add_snapshot_folder(fs_namespace *tree, fs_inode *directory)
{
    fs_attributes attributes = {
        .id = directory->id,
        .name = fs_text_bytes(FS_DOT_SNAPSHOT),
        .owner = directory->owner->text,
        .group = directory->group->text,
        .is_directory = true,
    };
    directory->snapshots = new_inode(tree, &attributes);
    directory->snapshots->parent = directory;
    directory->snapshots->is_frozen = true;
}

fs_inode *fs_inode_add(fs_namespace *tree, fs_inode *parent, const fs_attributes *attributes)
{
    fs_inode *inode = new_inode(tree, attributes);
    inode->is_frozen = parent && parent->is_frozen;
    if (!inode->is_frozen)
        fs_id_pages_add(tree, inode);
    if (parent) {
        fs_children_insert(parent, inode);
    } else {
        tree->root = inode;
        add_snapshot_folder(tree, inode);
    }
    return inode;
}

fs_inode *fs_inode_copy(fs_namespace *tree, fs_inode *parent, const fs_inode *original,
                        rpc_bytes name)
{
    fs_attributes attributes = {
        .id = original->id,
        .name = name,
        .owner = original->owner->text,
        .group = original->group->text,
        .mode = original->mode,
        .modified_ms = original->modified_ms,
        .is_directory = original->is_directory,
    };
    fs_inode *copy = fs_inode_add(tree, parent, &attributes);
    copy->accessed_ms = original->accessed_ms;
    copy->storage_policy = original->storage_policy;
    copy->file = original->file ? fs_file_copy(tree, original->file) : NULL;
    copy->acl = fs_packed_from_bytes(tree->heap, fs_packed_bytes(original->acl));
    copy->xattrs = fs_packed_from_bytes(tree->heap, fs_packed_bytes(original->xattrs));
    return copy;
}

void fs_inode_move(fs_namespace *tree, fs_inode *inode, fs_inode *parent, rpc_bytes name)
{
    fs_children_remove(inode);
    set_name(tree, inode, name);
    fs_children_insert(parent, inode);
}

static void detach(fs_namespace *tree, fs_inode *inode)
{
    fs_inode *parent = inode->parent;
    if (parent && parent->snapshots == inode) {
        unlist_folder(tree, inode);
        parent->snapshots = NULL;
    } else if (parent) {
        fs_children_remove(inode);
    }
    if (!inode->is_frozen)
        fs_id_pages_remove(tree, inode);
}

/* A loop, because renames can nest directories deeper than the stack could follow. */
void fs_inode_remove(fs_namespace *tree, fs_inode *inode)
{
    const fs_inode *survivor = inode->parent;
    while (inode && inode != survivor) {
        fs_inode *child = inode->snapshots ? inode->snapshots : fs_children_first(inode);
        if (child) {
            inode = child;
            continue;
        }
        fs_inode *parent = inode->parent;
        detach(tree, inode);
        release_label(tree, inode->owner);
        release_label(tree, inode->group);
        fs_file_destroy(tree, inode->file);
        rpc_free(inode->acl);
        rpc_free(inode->xattrs);
        free_name(inode);
        rpc_free(inode);
        inode = parent;
    }
}

bool fs_inode_allows_snapshots(const fs_namespace *tree, const fs_inode *directory)
{
    return directory->snapshots && find_listed(tree, directory);
}

void fs_inode_allow_snapshots(fs_namespace *tree, fs_inode *directory, bool allowed)
{
    if (allowed == fs_inode_allows_snapshots(tree, directory))
        return;
    if (!directory->snapshots)
        add_snapshot_folder(tree, directory);
    fs_inode *folder = directory->snapshots;
    if (allowed)
        list_folder(tree, folder);
    else if (directory->parent)
        fs_inode_remove(tree, folder);
    else
        unlist_folder(tree, folder);
}

void fs_inode_touch(fs_inode *directory, int64_t now_ms)
{
    directory->modified_ms = RPC_MAX(directory->modified_ms, now_ms);
}

void fs_inode_set_owner(fs_namespace *tree, fs_inode *inode, const char *owner, const char *group)
{
    fs_label *old_owner = inode->owner, *old_group = inode->group;
    inode->owner = hold_label(tree, owner);
    inode->group = hold_label(tree, group);
    release_label(tree, old_owner);
    release_label(tree, old_group);
}

fs_namespace *fs_namespace_new(rpc_heap *heap, const fs_limits *limits, int64_t formatted_ms)
{
    fs_namespace *tree = RPC_NEW(heap, fs_namespace);
    tree->heap = heap;
    tree->limits = *limits;
    if (!limits->superuser)
        tree->limits.superuser = "hdfs";
    if (!limits->supergroup)
        tree->limits.supergroup = "supergroup";
    tree->contents = fs_contents_create(heap);
    tree->next_inode_id = FS_ROOT_ID;
    tree->formatted_ms = formatted_ms;
    return tree;
}

fs_namespace *fs_namespace_create(rpc_heap *heap, const fs_limits *limits, int64_t now_ms)
{
    fs_namespace *tree = fs_namespace_new(heap, limits, now_ms);
    /* As in Hadoop, the root's time is 0 until it has a child. */
    fs_attributes root = {
        .id = tree->next_inode_id++,
        .name = {(const uint8_t *)"", 0},
        .owner = tree->limits.superuser,
        .group = tree->limits.supergroup,
        .mode = 0755,
        .is_directory = true,
    };
    fs_inode_add(tree, NULL, &root);
    return tree;
}

void fs_namespace_destroy(fs_namespace *tree)
{
    if (!tree)
        return;
    if (tree->root)
        fs_inode_remove(tree, tree->root);
    fs_contents_destroy(tree->contents);
    rpc_free(tree);
}
