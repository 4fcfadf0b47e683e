#include "nodes/hdfs/fs/inode.h"

#include <string.h>

#include "nodes/hdfs/fs/children.h"

static fs_label *hold_label(fs_namespace *tree, const char *text)
{
    size_t size = strlen(text) + 1;
    fs_label *label = rpc_map_find(&tree->labels, text, size);
    if (!label) {
        label = rpc_alloc(tree->heap, sizeof *label + size);
        memcpy(label->text, text, size);
        rpc_map_add(&tree->labels, tree->heap, label, label->text, size);
    }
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

static void set_name(fs_namespace *tree, fs_inode *inode, rpc_bytes name)
{
    char *copy = rpc_alloc(tree->heap, name.size + 1);
    memcpy(copy, name.bytes, name.size);
    rpc_free(inode->name);
    inode->name = copy;
    inode->name_bytes = name.size;
}

fs_inode *fs_inode_add(fs_namespace *tree, fs_inode *parent, const fs_attributes *attributes)
{
    fs_inode *inode = RPC_NEW(tree->heap, fs_inode);
    inode->id = attributes->id;
    inode->owner = hold_label(tree, attributes->owner);
    inode->group = hold_label(tree, attributes->group);
    inode->mode = attributes->mode & FS_MODE_BITS;
    inode->modified_ms = attributes->modified_ms;
    inode->is_directory = attributes->is_directory;
    set_name(tree, inode, attributes->name);
    rpc_map_add(&tree->inodes, tree->heap, inode, &inode->id, sizeof inode->id);
    if (parent)
        fs_children_insert(parent, inode);
    else
        tree->root = inode;
    return inode;
}

fs_inode *fs_inode_find(const fs_namespace *tree, uint64_t id)
{
    return rpc_map_find(&tree->inodes, &id, sizeof id);
}

void fs_inode_move(fs_namespace *tree, fs_inode *inode, fs_inode *parent, rpc_bytes name)
{
    fs_children_remove(inode);
    set_name(tree, inode, name);
    fs_children_insert(parent, inode);
}

static void free_inode(void *entry)
{
    fs_inode *inode = entry;
    rpc_free(inode->name);
    rpc_free(inode);
}

/* A loop, because renames can nest directories deeper than the stack could follow. */
void fs_inode_remove(fs_namespace *tree, fs_inode *inode)
{
    const fs_inode *survivor = inode->parent;
    while (inode != survivor) {
        fs_inode *child = fs_children_first(inode);
        if (child) {
            inode = child;
            continue;
        }
        fs_inode *parent = inode->parent;
        fs_children_remove(inode);
        rpc_map_remove(&tree->inodes, inode);
        release_label(tree, inode->owner);
        release_label(tree, inode->group);
        fs_file_destroy(tree, inode->file);
        free_inode(inode);
        inode = parent;
    }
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
        .owner = FS_SUPERUSER,
        .group = FS_SUPERGROUP,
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
    for (fs_inode *inode = rpc_map_first(&tree->inodes); inode; inode = rpc_map_next(inode))
        fs_file_destroy(tree, inode->file);
    fs_contents_destroy(tree->contents);
    rpc_map_clear(&tree->inodes, free_inode);
    rpc_map_clear(&tree->labels, rpc_free);
    rpc_free(tree);
}
