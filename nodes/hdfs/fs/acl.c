#include "nodes/hdfs/fs/acl.h"

#include <string.h>

fs_acl_entry *fs_acl_add(fs_acl *acl, fs_acl_scope scope, fs_acl_type type, const char *name,
                         unsigned actions)
{
    fs_acl_entry *entry = rpc_message_new(acl->arena, &hdfs__acl_entry__descriptor);
    entry->scope = scope;
    entry->type = type;
    entry->name = name && *name ? (char *)name : NULL;
    entry->permissions = actions & 7;
    rpc_buffer_append(&acl->storage, &acl->arena->overflow, &entry, sizeof entry);
    acl->entries = (void *)acl->storage.bytes;
    acl->count++;
    return entry;
}

void fs_acl_add_copy(fs_acl *acl, const fs_acl_entry *entry)
{
    fs_acl_add(acl, entry->scope, entry->type, entry->name, entry->permissions);
}

int fs_acl_compare(const fs_acl_entry *a, const fs_acl_entry *b)
{
    if (a->scope != b->scope)
        return (int)a->scope - (int)b->scope;
    if (a->type != b->type)
        return (int)a->type - (int)b->type;
    return strcmp(a->name ? a->name : "", b->name ? b->name : "");
}

fs_acl_entry *fs_acl_find(const fs_acl *acl, fs_acl_scope scope, fs_acl_type type, const char *name)
{
    fs_acl_entry key = {.scope = scope, .type = type, .name = (char *)name};
    for (size_t i = 0; i < acl->count; i++)
        if (fs_acl_compare(acl->entries[i], &key) == 0)
            return acl->entries[i];
    return NULL;
}

const Hdfs__ImageAcl *fs_acl_stored(rpc_arena *arena, const fs_inode *inode)
{
    return rpc_message_decode(arena, &hdfs__image_acl__descriptor, fs_packed_bytes(inode->acl));
}

fs_acl fs_acl_read(rpc_arena *arena, const fs_inode *inode)
{
    const Hdfs__ImageAcl *stored = fs_acl_stored(arena, inode);
    fs_acl acl = {.arena = arena};
    fs_acl_add(&acl, FS_ACL_ACCESS, FS_ACL_USER, NULL, inode->mode >> 6);
    size_t i = 0;
    for (; i < stored->n_entries && stored->entries[i]->scope == FS_ACL_ACCESS; i++)
        fs_acl_add_copy(&acl, stored->entries[i]);
    fs_acl_add(&acl, FS_ACL_ACCESS, i ? FS_ACL_MASK : FS_ACL_GROUP, NULL, inode->mode >> 3);
    fs_acl_add(&acl, FS_ACL_ACCESS, FS_ACL_OTHER, NULL, inode->mode);
    for (; i < stored->n_entries; i++)
        fs_acl_add_copy(&acl, stored->entries[i]);
    return acl;
}

/* Where in the mode an entry's bits lie, or -1 if they are not there. */
static int mode_shift(const fs_acl_entry *entry, bool has_mask)
{
    if (entry->scope != FS_ACL_ACCESS || entry->name)
        return -1;
    if (entry->type == FS_ACL_USER)
        return 6;
    if (entry->type == FS_ACL_OTHER)
        return 0;
    return entry->type == FS_ACL_MASK || !has_mask ? 3 : -1;
}

void fs_acl_write(fs_namespace *tree, fs_inode *inode, const fs_acl *acl)
{
    bool has_mask = fs_acl_find(acl, FS_ACL_ACCESS, FS_ACL_MASK, NULL);
    Hdfs__ImageAcl stored = HDFS__IMAGE_ACL__INIT;
    stored.entries = rpc_arena_alloc(acl->arena, acl->count * sizeof *stored.entries);
    inode->mode &= FS_STICKY_BIT;
    for (size_t i = 0; i < acl->count; i++) {
        int shift = mode_shift(acl->entries[i], has_mask);
        if (shift < 0)
            stored.entries[stored.n_entries++] = acl->entries[i];
        else
            inode->mode |= (uint16_t)(acl->entries[i]->permissions << shift);
    }
    fs_packed_replace(&inode->acl, tree->heap, &stored);
}

static void add_defaults(fs_acl *acl, const Hdfs__ImageAcl *parent, fs_acl_scope scope)
{
    for (size_t i = 0; i < parent->n_entries; i++) {
        const fs_acl_entry *entry = parent->entries[i];
        if (entry->scope == FS_ACL_DEFAULT)
            fs_acl_add(acl, scope, entry->type, entry->name, entry->permissions);
    }
}

void fs_acl_inherit(fs_call *call, fs_inode *inode, uint32_t unmasked_mode)
{
    if (!inode->parent->acl)
        return;
    fs_acl acl = {.arena = call->arena};
    const Hdfs__ImageAcl *parent = fs_acl_stored(acl.arena, inode->parent);
    add_defaults(&acl, parent, FS_ACL_ACCESS);
    if (inode->is_directory)
        add_defaults(&acl, parent, FS_ACL_DEFAULT);
    if (acl.count) {
        inode->mode = FS_STICKY_BIT;
        fs_acl_write(call->tree, inode, &acl);
        inode->mode &= (uint16_t)unmasked_mode;
    }
}
