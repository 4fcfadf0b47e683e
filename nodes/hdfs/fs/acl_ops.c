/* The calls that change and show ACLs, after FSDirAclOp and AclTransformation. */
#include <assert.h>
#include <stdlib.h>

#include "nodes/hdfs/fs/access.h"
#include "nodes/hdfs/fs/acl.h"
#include "nodes/hdfs/fs/exception.h"

#define ACL_EXCEPTION RPC_HADOOP "hdfs.protocol.AclException"
#define REFUSE_ACL(self, why)                                                                      \
    FS_REFUSE((self)->call, ACL_EXCEPTION, "Invalid ACL for %s: %s", (self)->path.text, why)

enum {
    MAX_ENTRIES_PER_SCOPE = 32,
    SCOPE_COUNT = 2
};

static const fs_acl_type required_types[] = {FS_ACL_USER, FS_ACL_GROUP, FS_ACL_OTHER};

typedef enum edit_kind {
    MERGE,
    SUBTRACT,
    REPLACE
} edit_kind;

typedef struct edit {
    fs_call *call;
    fs_path path;
    fs_acl result;
    bool scope_changed[SCOPE_COUNT];
    bool mask_changed[SCOPE_COUNT];
} edit;

static size_t count_in_scope(const fs_acl *acl, fs_acl_scope scope)
{
    size_t count = 0;
    for (size_t i = 0; i < acl->count; i++)
        count += acl->entries[i]->scope == scope;
    return count;
}

static bool check_size(edit *self, const fs_acl *acl)
{
    size_t defaults = count_in_scope(acl, FS_ACL_DEFAULT);
    return RPC_MAX(defaults, acl->count - defaults) <= MAX_ENTRIES_PER_SCOPE ||
           REFUSE_ACL(self, "it may have at most 32 access entries and 32 default entries");
}

static void note_change(edit *self, const fs_acl_entry *entry)
{
    self->scope_changed[entry->scope] = true;
    self->mask_changed[entry->scope] |= entry->type == FS_ACL_MASK;
}

/* Hadoop lets a spec repeat a key in two cases. Of entries that replace an old one, it takes the
 * one that a binary search of the sorted spec meets; of other masks, the last. */
static bool yields_to_twin(const fs_acl *spec, size_t index, bool replaces)
{
    size_t first = 0, twins = 0, place = 0;
    for (size_t i = 0; i < spec->count; i++) {
        int order = fs_acl_compare(spec->entries[i], spec->entries[index]);
        first += order < 0;
        twins += order == 0;
        place += order < 0 || (order == 0 && i < index);
    }
    if (!replaces)
        return spec->entries[index]->type == FS_ACL_MASK && place != first + twins - 1;
    for (size_t low = 0, high = spec->count - 1;;) {
        size_t middle = (low + high) / 2;
        if (middle < first)
            low = middle + 1;
        else if (middle >= first + twins)
            high = middle - 1;
        else
            return middle != place;
    }
}

static void combine(edit *self, edit_kind kind, const fs_acl *spec)
{
    fs_acl old = fs_acl_read(self->call->arena, self->path.inode);
    for (size_t i = 0; kind != SUBTRACT && i < spec->count; i++) {
        const fs_acl_entry *entry = spec->entries[i];
        bool replaces = kind == MERGE && fs_acl_find(&old, entry->scope, entry->type, entry->name);
        if (!yields_to_twin(spec, i, replaces))
            fs_acl_add_copy(&self->result, entry);
        note_change(self, entry);
    }
    for (size_t i = 0; i < old.count; i++) {
        const fs_acl_entry *entry = old.entries[i];
        if (fs_acl_find(spec, entry->scope, entry->type, entry->name))
            note_change(self, entry);
        else if (kind != REPLACE || !self->scope_changed[entry->scope])
            fs_acl_add_copy(&self->result, entry);
    }
}

/* A mask alone is dropped. Any other default entry brings in the required ones from the access ACL.
 */
static void complete_defaults(fs_acl *acl)
{
    size_t count = count_in_scope(acl, FS_ACL_DEFAULT);
    const fs_acl_entry *mask = fs_acl_find(acl, FS_ACL_DEFAULT, FS_ACL_MASK, NULL);
    if (count == 1 && mask) {
        fs_acl kept = {.arena = acl->arena};
        for (size_t i = 0; i < acl->count; i++)
            if (acl->entries[i] != mask)
                fs_acl_add_copy(&kept, acl->entries[i]);
        *acl = kept;
        return;
    }
    for (size_t i = 0; count && i < RPC_COUNT(required_types); i++) {
        const fs_acl_entry *access = fs_acl_find(acl, FS_ACL_ACCESS, required_types[i], NULL);
        if (access && !fs_acl_find(acl, FS_ACL_DEFAULT, access->type, NULL))
            fs_acl_add(acl, FS_ACL_DEFAULT, access->type, NULL, access->permissions);
    }
}

/* Unless the caller gave a mask, a scope that changed gets one that hides nothing. */
static bool settle_mask(edit *self, fs_acl_scope scope)
{
    bool has_names = false;
    unsigned granted = 0;
    for (size_t i = 0; i < self->result.count; i++) {
        const fs_acl_entry *entry = self->result.entries[i];
        if (entry->scope == scope && (entry->name || entry->type == FS_ACL_GROUP)) {
            has_names |= entry->name != NULL;
            granted |= entry->permissions;
        }
    }
    fs_acl_entry *mask = fs_acl_find(&self->result, scope, FS_ACL_MASK, NULL);
    if (self->mask_changed[scope])
        return mask || !has_names || REFUSE_ACL(self, "named entries need the mask");
    if (mask && self->scope_changed[scope])
        mask->permissions = granted;
    else if (!mask && has_names)
        fs_acl_add(&self->result, scope, FS_ACL_MASK, NULL, granted);
    return true;
}

static int compare_pointed(const void *a, const void *b)
{
    return fs_acl_compare(*(fs_acl_entry *const *)a, *(fs_acl_entry *const *)b);
}

static bool sort_and_check(edit *self)
{
    fs_acl *acl = &self->result;
    for (size_t i = 0; i < RPC_COUNT(required_types); i++)
        if (!fs_acl_find(acl, FS_ACL_ACCESS, required_types[i], NULL))
            return REFUSE_ACL(self, "it needs entries for the user, the group and others");
    assert(acl->entries);
    qsort(acl->entries, acl->count, sizeof *acl->entries, compare_pointed);
    for (size_t i = 0; i < acl->count; i++) {
        const fs_acl_entry *entry = acl->entries[i];
        if (i > 0 && fs_acl_compare(acl->entries[i - 1], entry) == 0)
            return REFUSE_ACL(self, "two entries have the same scope, type and name");
        if (entry->name && entry->type >= FS_ACL_MASK)
            return REFUSE_ACL(self, "only user and group entries take a name");
        if (entry->scope == FS_ACL_DEFAULT && !self->path.inode->is_directory)
            return REFUSE_ACL(self, "only a directory takes default entries");
    }
    return check_size(self, acl);
}

static const void *change(fs_call *call, const char *src, edit_kind kind, fs_acl spec,
                          const ProtobufCMessageDescriptor *response)
{
    edit self = {.call = call, .result = {.arena = call->arena}};
    if (!fs_resolve_owned(call, src, &self.path) || !check_size(&self, &spec))
        return NULL;
    combine(&self, kind, &spec);
    complete_defaults(&self.result);
    if (!settle_mask(&self, FS_ACL_ACCESS) || !settle_mask(&self, FS_ACL_DEFAULT) ||
        !sort_and_check(&self))
        return NULL;
    fs_acl_write(call->tree, self.path.inode, &self.result);
    return fs_changed(call, response);
}

/* Drops the default entries, and with `all`, whatever else a plain mode cannot hold. */
static const void *strip(fs_call *call, const char *src, bool all,
                         const ProtobufCMessageDescriptor *response)
{
    fs_path path;
    if (!fs_resolve_owned(call, src, &path))
        return NULL;
    fs_acl old = fs_acl_read(call->arena, path.inode), kept = {.arena = call->arena};
    for (size_t i = 0; i < old.count; i++) {
        const fs_acl_entry *entry = old.entries[i];
        if (entry->scope == FS_ACL_ACCESS && !(all && (entry->name || entry->type == FS_ACL_MASK)))
            fs_acl_add_copy(&kept, entry);
    }
    fs_acl_write(call->tree, path.inode, &kept);
    return fs_changed(call, response);
}

#define SPEC_OF(asked) ((fs_acl){.entries = (asked)->acl_spec, .count = (asked)->n_acl_spec})

const void *fs_modify_acl_entries(fs_call *call, const void *request)
{
    const Hdfs__ModifyAclEntriesRequest *asked = request;
    return change(call, asked->src, MERGE, SPEC_OF(asked),
                  &hdfs__modify_acl_entries_response__descriptor);
}

const void *fs_remove_acl_entries(fs_call *call, const void *request)
{
    const Hdfs__RemoveAclEntriesRequest *asked = request;
    return change(call, asked->src, SUBTRACT, SPEC_OF(asked),
                  &hdfs__remove_acl_entries_response__descriptor);
}

const void *fs_set_acl(fs_call *call, const void *request)
{
    const Hdfs__SetAclRequest *asked = request;
    if (!asked->n_acl_spec)
        return strip(call, asked->src, true, &hdfs__set_acl_response__descriptor);
    return change(call, asked->src, REPLACE, SPEC_OF(asked), &hdfs__set_acl_response__descriptor);
}

const void *fs_remove_default_acl(fs_call *call, const void *request)
{
    const Hdfs__RemoveDefaultAclRequest *asked = request;
    return strip(call, asked->src, false, &hdfs__remove_default_acl_response__descriptor);
}

const void *fs_remove_acl(fs_call *call, const void *request)
{
    const Hdfs__RemoveAclRequest *asked = request;
    return strip(call, asked->src, true, &hdfs__remove_acl_response__descriptor);
}

const void *fs_get_acl_status(fs_call *call, const void *request)
{
    const Hdfs__GetAclStatusRequest *asked = request;
    fs_path path;
    if (!fs_path_resolve(call, asked->src, FS_TO_READ, &path))
        return NULL;
    Hdfs__GetAclStatusResponse *response =
        rpc_message_new(call->arena, &hdfs__get_acl_status_response__descriptor);
    Hdfs__AclStatus *status = rpc_message_new(call->arena, &hdfs__acl_status__descriptor);
    response->result = status;
    status->owner = status->group = "";
    if (fs_path_snapshot_depth(&path) == 1)
        return response;
    if (!fs_check_exists(call, &path))
        return NULL;
    const Hdfs__ImageAcl *stored = fs_acl_stored(call->arena, path.inode);
    status->owner = path.inode->owner->text;
    status->group = path.inode->group->text;
    status->sticky = (path.inode->mode & FS_STICKY_BIT) != 0;
    status->n_entries = stored->n_entries;
    status->entries = stored->entries;
    status->permission = rpc_message_new(call->arena, &hdfs__fs_permission__descriptor);
    status->permission->perm = path.inode->mode;
    return response;
}
