/* Extended attributes, after FSDirXAttrOp and XAttrPermissionFilter. Clients match the openings of
 * the two messages about a missing attribute, so those are Hadoop's. */
#include "nodes/hdfs/fs/xattr.h"

#include <string.h>

#include "nodes/hdfs/fs/access.h"
#include "nodes/hdfs/fs/exception.h"
#include "proto/hdfs_image.pb-c.h"

#define NAMESPACE(name) HDFS__XATTR__XATTR_NAMESPACE__##name

static const Hdfs__XAttr unreadable = {.namespace_ = NAMESPACE(SECURITY),
                                       .name = "hdfs.unreadable.by.superuser"};

static bool is_same(const Hdfs__XAttr *a, const Hdfs__XAttr *b)
{
    return a->namespace_ == b->namespace_ && strcmp(a->name, b->name) == 0;
}

static Hdfs__ImageXAttrs *stored_in(rpc_arena *arena, const fs_inode *inode)
{
    return rpc_message_decode(arena, &hdfs__image_xattrs__descriptor,
                              fs_packed_bytes(inode->xattrs));
}

static Hdfs__XAttr *find(const Hdfs__ImageXAttrs *list, const Hdfs__XAttr *key)
{
    for (size_t i = 0; i < list->n_entries; i++)
        if (is_same(list->entries[i], key))
            return list->entries[i];
    return NULL;
}

bool fs_xattr_bars_superuser(rpc_arena *arena, const fs_inode *file)
{
    return find(stored_in(arena, file), &unreadable) != NULL;
}

static bool is_visible(const fs_call *call, const char *src, const Hdfs__XAttr *xattr)
{
    switch (xattr->namespace_) {
    case NAMESPACE(USER):
        return true;
    case NAMESPACE(TRUSTED):
        return fs_is_superuser(call);
    case NAMESPACE(RAW):
        return fs_text_starts(src, "/" FS_DOT_RESERVED "/" FS_RAW);
    default:
        return is_same(xattr, &unreadable);
    }
}

static bool check_nameable(fs_call *call, const char *src, const Hdfs__XAttr *xattr)
{
    if (is_same(xattr, &unreadable) && xattr->has_value)
        return FS_REFUSE(call, RPC_ACCESS_CONTROL_EXCEPTION, "The xattr %s takes no value",
                         xattr->name);
    return is_visible(call, src, xattr) ||
           FS_REFUSE(call, RPC_ACCESS_CONTROL_EXCEPTION,
                     "%s may not use the namespace of the xattr %s", call->user, xattr->name);
}

/* Only the user namespace is guarded by the inode's permissions. */
static bool resolve_to_change(fs_call *call, const char *src, const Hdfs__XAttr *xattr,
                              fs_path *path)
{
    if (!check_nameable(call, src, xattr) || !fs_path_resolve(call, src, FS_TO_CHANGE, path) ||
        !fs_check_exists(call, path))
        return false;
    if (xattr->namespace_ != NAMESPACE(USER))
        return true;
    if (path->inode->is_directory && (path->inode->mode & FS_STICKY_BIT))
        return fs_check_owner(call, path);
    return fs_check_access(call, path->inode, FS_WRITE);
}

/* As in Java, one that is left out is the default: user, with an empty name. */
static Hdfs__XAttr *given_or_blank(fs_call *call, const Hdfs__XAttr *given)
{
    Hdfs__XAttr *xattr = rpc_message_new(call->arena, &hdfs__xattr__descriptor);
    xattr->name = given ? given->name : "";
    if (given) {
        xattr->namespace_ = given->namespace_;
        xattr->has_value = given->has_value;
        xattr->value = given->value;
    }
    return xattr;
}

/* The attributes of `old` but for `key`, after `first` if that is not NULL. */
static Hdfs__ImageXAttrs without(fs_call *call, const Hdfs__ImageXAttrs *old,
                                 const Hdfs__XAttr *key, Hdfs__XAttr *first)
{
    Hdfs__ImageXAttrs list = HDFS__IMAGE_XATTRS__INIT;
    list.entries = rpc_arena_alloc(call->arena, (old->n_entries + 1) * sizeof *list.entries);
    if (first)
        list.entries[list.n_entries++] = first;
    for (size_t i = 0; i < old->n_entries; i++)
        if (!is_same(old->entries[i], key))
            list.entries[list.n_entries++] = old->entries[i];
    return list;
}

static bool check_size(fs_call *call, const Hdfs__XAttr *xattr)
{
    size_t size = strlen(xattr->name) + xattr->value.len;
    size_t limit = call->tree->limits.max_xattr_bytes;
    return size <= limit || call->is_trusted ||
           FS_REFUSE(call, FS_BAD_ARGUMENT,
                     "The xattr's name and value have %zu bytes; the limit is %zu", size, limit);
}

static bool check_flags(fs_call *call, uint32_t flags, const char *name, bool exists)
{
    if (!(flags & (HDFS__XATTR_SET_FLAG__XATTR_CREATE | HDFS__XATTR_SET_FLAG__XATTR_REPLACE)))
        return FS_REFUSE(call, FS_BAD_ARGUMENT, "Setting an xattr needs CREATE or REPLACE");
    if (exists)
        return (flags & HDFS__XATTR_SET_FLAG__XATTR_REPLACE) ||
               FS_REFUSE(call, RPC_IO_EXCEPTION, "The xattr %s exists, and REPLACE is not set",
                         name);
    return (flags & HDFS__XATTR_SET_FLAG__XATTR_CREATE) ||
           FS_REFUSE(call, RPC_IO_EXCEPTION, "The xattr %s does not exist, and CREATE is not set",
                     name);
}

static bool check_fit(fs_call *call, const fs_path *path, const Hdfs__ImageXAttrs *list)
{
    size_t counted = 0, limit = call->tree->limits.max_xattrs;
    for (size_t i = 0; i < list->n_entries; i++)
        counted += list->entries[i]->namespace_ <= NAMESPACE(TRUSTED);
    if (counted > limit && !call->is_trusted)
        return FS_REFUSE(call, RPC_IO_EXCEPTION, "%s may have at most %zu xattrs", path->text,
                         limit);
    return !path->inode->is_directory || !find(list, &unreadable) ||
           FS_REFUSE(call, RPC_IO_EXCEPTION, "The xattr %s is only for files", unreadable.name);
}

const void *fs_set_xattr(fs_call *call, const void *request)
{
    const Hdfs__SetXAttrRequest *asked = request;
    Hdfs__XAttr *xattr = given_or_blank(call, asked->x_attr);
    fs_path path;
    if (!check_size(call, xattr) || !resolve_to_change(call, asked->src, xattr, &path))
        return NULL;
    xattr->has_value = xattr->value.len > 0; /* Hadoop stores an empty value as none */
    const Hdfs__ImageXAttrs *old = stored_in(call->arena, path.inode);
    Hdfs__ImageXAttrs list = without(call, old, xattr, xattr);
    if (!check_flags(call, asked->flag, xattr->name, find(old, xattr)) ||
        !check_fit(call, &path, &list))
        return NULL;
    fs_packed_replace(&path.inode->xattrs, call->tree->heap, &list);
    return fs_changed(call, &hdfs__set_xattr_response__descriptor);
}

static bool check_removable(fs_call *call, const Hdfs__ImageXAttrs *old, const Hdfs__XAttr *xattr)
{
    if (old->n_entries && is_same(xattr, &unreadable))
        return FS_REFUSE(call, RPC_ACCESS_CONTROL_EXCEPTION, "The xattr %s cannot be removed",
                         xattr->name);
    return find(old, xattr) ||
           FS_REFUSE(call, RPC_IO_EXCEPTION, "No matching attributes found for remove operation");
}

const void *fs_remove_xattr(fs_call *call, const void *request)
{
    const Hdfs__RemoveXAttrRequest *asked = request;
    const Hdfs__XAttr *xattr = given_or_blank(call, asked->x_attr);
    fs_path path;
    if (!resolve_to_change(call, asked->src, xattr, &path))
        return NULL;
    const Hdfs__ImageXAttrs *old = stored_in(call->arena, path.inode);
    if (!check_removable(call, old, xattr))
        return NULL;
    Hdfs__ImageXAttrs list = without(call, old, xattr, NULL);
    fs_packed_replace(&path.inode->xattrs, call->tree->heap, &list);
    return fs_changed(call, &hdfs__remove_xattr_response__descriptor);
}

/* NULL if it throws. */
static const Hdfs__ImageXAttrs *read_visible(fs_call *call, const char *src)
{
    fs_path path;
    if (!fs_resolve_existing(call, src, FS_TO_READ, FS_READ, &path))
        return NULL;
    Hdfs__ImageXAttrs *list = stored_in(call->arena, path.inode);
    size_t kept = 0;
    for (size_t i = 0; i < list->n_entries; i++)
        if (is_visible(call, src, list->entries[i]))
            list->entries[kept++] = list->entries[i];
    list->n_entries = kept;
    return list;
}

const void *fs_get_xattrs(fs_call *call, const void *request)
{
    const Hdfs__GetXAttrsRequest *asked = request;
    for (size_t i = 0; i < asked->n_x_attrs; i++)
        if (!check_nameable(call, asked->src, asked->x_attrs[i]))
            return NULL;
    const Hdfs__ImageXAttrs *list = read_visible(call, asked->src);
    if (!list)
        return NULL;
    Hdfs__GetXAttrsResponse *response =
        rpc_message_new(call->arena, &hdfs__get_xattrs_response__descriptor);
    size_t count = asked->n_x_attrs ? asked->n_x_attrs : list->n_entries;
    response->n_x_attrs = count;
    response->x_attrs = rpc_arena_alloc(call->arena, count * sizeof *response->x_attrs);
    for (size_t i = 0; i < count; i++) {
        response->x_attrs[i] = asked->n_x_attrs ? find(list, asked->x_attrs[i]) : list->entries[i];
        if (!response->x_attrs[i]) {
            fs_throw(call, RPC_HADOOP "hdfs.protocol.XAttrNotFoundException",
                     "At least one of the attributes provided was not found.");
            return NULL;
        }
    }
    return response;
}

/* Hadoop sends the values too, and some clients count on it. */
const void *fs_list_xattrs(fs_call *call, const void *request)
{
    const Hdfs__ListXAttrsRequest *asked = request;
    const Hdfs__ImageXAttrs *list = read_visible(call, asked->src);
    if (!list)
        return NULL;
    Hdfs__ListXAttrsResponse *response =
        rpc_message_new(call->arena, &hdfs__list_xattrs_response__descriptor);
    response->n_x_attrs = list->n_entries;
    response->x_attrs = list->entries;
    return response;
}
