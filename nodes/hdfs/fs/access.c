#include "nodes/hdfs/fs/access.h"

#include <string.h>

#include "nodes/hdfs/fs/acl.h"
#include "nodes/hdfs/fs/children.h"
#include "nodes/hdfs/fs/exception.h"
#include "nodes/hdfs/fs/xattr.h"
#include "nodes/users.h"

#define DENY(call, format, ...)                                                                    \
    FS_REFUSE(call, RPC_ACCESS_CONTROL_EXCEPTION, "Permission denied: user=%s" format,             \
              (call)->user, __VA_ARGS__)

bool fs_is_member(const fs_call *call, const char *group)
{
    const fs_limits *limits = &call->tree->limits;
    const cluster_user *user = cluster_users_find(limits->users, limits->user_count, call->user);
    for (size_t i = 0; user && i < user->group_count; i++)
        if (strcmp(user->groups[i], group) == 0)
            return true;
    return false;
}

bool fs_is_superuser(const fs_call *call)
{
    const fs_limits *limits = &call->tree->limits;
    return call->is_trusted || strcmp(call->user, limits->superuser) == 0 ||
           fs_is_member(call, limits->supergroup);
}

static bool is_exempt(const fs_call *call)
{
    return !call->tree->limits.checks_permissions || fs_is_superuser(call);
}

static bool owns(const fs_call *call, const fs_inode *inode)
{
    return strcmp(call->user, inode->owner->text) == 0;
}

static bool grants(unsigned bits, unsigned actions)
{
    return (bits & actions) == actions;
}

/* The first class that the user falls in decides: owner, named user, any group, others. */
static bool permits(const fs_call *call, const fs_inode *inode, unsigned actions)
{
    if (owns(call, inode))
        return grants(inode->mode >> 6, actions);
    unsigned mask = inode->mode >> 3;
    const Hdfs__ImageAcl *acl = inode->acl ? fs_acl_stored(call->arena, inode) : NULL;
    if (!acl || !acl->n_entries || acl->entries[0]->scope != FS_ACL_ACCESS) {
        bool group_matters = (mask ^ inode->mode) & actions;
        return grants(group_matters && fs_is_member(call, inode->group->text) ? mask : inode->mode,
                      actions);
    }
    bool is_in_a_group = false;
    for (size_t i = 0; i < acl->n_entries && acl->entries[i]->scope == FS_ACL_ACCESS; i++) {
        const fs_acl_entry *entry = acl->entries[i];
        const char *name = entry->name ? entry->name : inode->group->text;
        bool granted = grants(entry->permissions & mask, actions);
        if (entry->type == FS_ACL_USER && strcmp(name, call->user) == 0)
            return granted;
        if (entry->type == FS_ACL_GROUP && fs_is_member(call, name)) {
            if (granted)
                return true;
            is_in_a_group = true;
        }
    }
    return !is_in_a_group && grants(inode->mode, actions);
}

static bool check_permits(fs_call *call, const fs_inode *inode, unsigned actions)
{
    static const char *const names[] = {"NONE", "EXECUTE",      "WRITE",      "WRITE_EXECUTE",
                                        "READ", "READ_EXECUTE", "READ_WRITE", "ALL"};
    if (permits(call, inode, actions))
        return true;
    char mode[] = "rwxrwxrwx";
    for (unsigned i = 0; mode[i]; i++)
        if (!(inode->mode & 0400U >> i))
            mode[i] = '-';
    if (inode->mode & FS_STICKY_BIT)
        mode[8] = mode[8] == 'x' ? 't' : 'T';
    return DENY(call, ", access=%s, inode=\"%s\":%s:%s:%c%s", names[actions],
                fs_path_of(call->arena, inode), inode->owner->text, inode->group->text,
                inode->is_directory ? 'd' : '-', mode);
}

bool fs_check_access(fs_call *call, const fs_inode *inode, unsigned actions)
{
    return !inode || is_exempt(call) || check_permits(call, inode, actions);
}

bool fs_check_readable(fs_call *call, const fs_inode *file)
{
    if (file && file->xattrs && call->tree->limits.checks_permissions && !call->is_trusted &&
        fs_is_superuser(call) && fs_xattr_bars_superuser(call->arena, file))
        return DENY(call, " is a superuser, who may not read %s", fs_path_of(call->arena, file));
    return fs_check_access(call, file, FS_READ);
}

static const fs_inode *ancestor_of(const fs_path *path)
{
    return path->inode ? path->parent : path->deepest;
}

bool fs_check_ancestor(fs_call *call, const fs_path *path, unsigned actions)
{
    return fs_check_access(call, ancestor_of(path), actions);
}

static const fs_inode *newest_snapshot(const fs_inode *directory)
{
    const fs_inode *newest = NULL;
    for (fs_inode *each = fs_children_first(directory->snapshots); each;
         each = fs_children_next(each))
        if (!newest || each->snapshot_id > newest->snapshot_id)
            newest = each;
    return newest;
}

/* A directory left through .snapshot is judged as it was in the snapshot named, or else in its
 * newest. The refusal names the highest directory that is shut, and so nothing inside it. */
static bool check_way(fs_call *call, const fs_path *path)
{
    const fs_inode *shut = NULL, *step = ancestor_of(path);
    if (path->inode && fs_inode_is_snapshot(path->inode))
        step = path->inode;
    else if (fs_path_snapshot_depth(path) > 0 && fs_children_count(path->deepest->snapshots))
        step = newest_snapshot(path->deepest);
    while (step) {
        if (step->is_directory && !permits(call, step, FS_EXECUTE))
            shut = step;
        step = fs_inode_is_snapshot(step) ? step->parent->parent->parent : step->parent;
    }
    return !shut || check_permits(call, shut, FS_EXECUTE);
}

bool fs_check_traverse(fs_call *call, const fs_path *path)
{
    return is_exempt(call) || check_way(call, path);
}

static bool check_sticky_bit(fs_call *call, const fs_inode *inode)
{
    const fs_inode *parent = inode->parent;
    return !(parent->mode & FS_STICKY_BIT) || owns(call, parent) || owns(call, inode) ||
           DENY(call, " owns neither %s nor its directory, which has the sticky bit",
                fs_path_of(call->arena, inode));
}

bool fs_check_removable(fs_call *call, const fs_path *path)
{
    return !path->parent || is_exempt(call) ||
           ((!path->inode || check_sticky_bit(call, path->inode)) &&
            check_permits(call, path->parent, FS_WRITE));
}

typedef enum subtree_rule {
    HEED_STICKY_BITS = 1,
    SKIP_EMPTY_DIRECTORIES = 2
} subtree_rule;

static bool check_each(fs_call *call, const fs_inode *top, unsigned actions, unsigned rules)
{
    if (is_exempt(call))
        return true;
    for (const fs_inode *inode = top; inode; inode = fs_walk_next(inode, top)) {
        bool counts =
            rules & SKIP_EMPTY_DIRECTORIES ? fs_children_count(inode) > 0 : inode->is_directory;
        if (((rules & HEED_STICKY_BITS) && inode != top && !check_sticky_bit(call, inode)) ||
            (counts && !check_permits(call, inode, actions)))
            return false;
    }
    return true;
}

bool fs_check_subtree_removable(fs_call *call, const fs_inode *top)
{
    return check_each(call, top, FS_ALL, HEED_STICKY_BITS | SKIP_EMPTY_DIRECTORIES);
}

bool fs_check_subtree(fs_call *call, const fs_inode *top, unsigned actions)
{
    return check_each(call, top, actions, HEED_STICKY_BITS);
}

bool fs_check_subtree_listable(fs_call *call, const fs_inode *top)
{
    return check_each(call, top, FS_READ | FS_EXECUTE, 0);
}

static bool check_owns(fs_call *call, const fs_path *path)
{
    return fs_check_exists(call, path) && (fs_is_superuser(call) || owns(call, path->inode) ||
                                           DENY(call, " is not the owner of inode=%s", path->text));
}

bool fs_check_owner(fs_call *call, const fs_path *path)
{
    return !call->tree->limits.checks_permissions || check_owns(call, path);
}

bool fs_check_superuser(fs_call *call)
{
    return is_exempt(call) || DENY(call, " is not %s", "a superuser");
}

bool fs_resolve_existing(fs_call *call, const char *text, fs_purpose purpose, unsigned actions,
                         fs_path *path)
{
    return fs_path_resolve(call, text, purpose, path) && fs_check_exists(call, path) &&
           fs_check_access(call, path->inode, actions);
}

bool fs_resolve_owned(fs_call *call, const char *text, fs_path *path)
{
    if (!fs_path_resolve(call, text, FS_TO_CHANGE, path) || !check_owns(call, path))
        return false;
    return call->tree->limits.checks_permissions || fs_is_superuser(call) || check_way(call, path);
}
