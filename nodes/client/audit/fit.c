#include "nodes/client/audit/fit.h"

#include <sys/queue.h>

#include "nodes/hdfs/fs/path.h"

enum {
    MOST_PATH_BYTES = 8000,
    MOST_NAMES = 1000,
    /* Names that have gone are remembered up to this many more than the paths that exist or are in
     * the image. Only a log with gaps needs them, so forgetting the oldest does a whole one no
     * harm.
     */
    SPARE_GONE_NAMES = 50000,
};

typedef struct known {
    rpc_map_entry entry;
    struct known *parent;
    rpc_map children;
    char *name;
    /* Where it was at the start, if children that the log has not named may have been there too. */
    char *origin;
    fit_kind kind;
    bool is_gone;
    size_t image_index; /* while its kind is FIT_EITHER */
    TAILQ_ENTRY(known) gone_link;
} known;

struct audit_fit {
    rpc_heap *heap;
    rpc_buffer *image;
    known root;
    TAILQ_HEAD(, known) gone; /* oldest first */
    size_t known_count, gone_count, image_count;
};

/* How far a path leads through what exists. */
typedef struct reach {
    known *deepest;
    const char *rest; /* from the slash after it; empty if it is the whole path */
} reach;

audit_fit *fit_create(rpc_heap *heap, rpc_buffer *image)
{
    audit_fit *self = RPC_NEW(heap, audit_fit);
    *self = (audit_fit){.heap = heap,
                        .image = image,
                        .root = {.origin = rpc_alloc(heap, 1), .kind = FIT_DIRECTORY}};
    TAILQ_INIT(&self->gone);
    return self;
}

static void forget(audit_fit *self, known *top)
{
    for (known *at = top, *parent = top->parent; at != parent;) {
        known *leaf = at;
        while (rpc_map_first(&leaf->children))
            leaf = rpc_map_first(&leaf->children);
        at = leaf->parent;
        rpc_map_remove(&at->children, leaf);
        if (leaf->is_gone) {
            TAILQ_REMOVE(&self->gone, leaf, gone_link);
            self->gone_count--;
        }
        self->known_count--;
        rpc_free(leaf->name);
        rpc_free(leaf->origin);
        rpc_free(leaf);
    }
}

void fit_destroy(audit_fit *self)
{
    while (rpc_map_first(&self->root.children))
        forget(self, rpc_map_first(&self->root.children));
    rpc_free(self->root.origin);
    rpc_free(self);
}

bool fit_tidy_path(char *path, bool is_looked_up)
{
    if (*path != '/' || strchr(path, ':'))
        return false;
    char *end = path;
    const char *rest = path;
    size_t count = 0;
    for (rpc_bytes name; (name = fs_next_name(&rest)).size; count++) {
        if (name.bytes[0] == '.' && (fs_name_is(name, ".") || fs_name_is(name, "..") ||
                                     (!is_looked_up && fs_name_is(name, FS_DOT_SNAPSHOT)) ||
                                     (!count && fs_name_is(name, FS_DOT_RESERVED))))
            return false;
        *end++ = '/';
        end = (char *)memmove(end, name.bytes, name.size) + name.size;
    }
    end[!count] = '\0';
    return end - path <= MOST_PATH_BYTES && count < MOST_NAMES;
}

/* It may be one that is gone. */
static known *child_of(const known *parent, rpc_bytes name)
{
    return rpc_map_find(&parent->children, name.bytes, name.size);
}

/* Takes the place of whatever had that name. */
static void attach(audit_fit *self, known *parent, rpc_bytes name, known *child)
{
    known *old = child_of(parent, name);
    if (old)
        forget(self, old);
    child->parent = parent;
    child->name = rpc_copy(self->heap, name.bytes, name.size);
    rpc_map_add(&parent->children, self->heap, child, child->name, name.size);
}

static known *add(audit_fit *self, known *parent, rpc_bytes name, fit_kind kind)
{
    known *child = RPC_NEW(self->heap, known);
    child->kind = kind;
    if (kind != FIT_FILE && parent->origin && !child_of(parent, name))
        child->origin =
            rpc_format(self->heap, "%s/%.*s", parent->origin, (int)name.size, name.bytes);
    attach(self, parent, name, child);
    self->known_count++;
    return child;
}

static known *add_rest(audit_fit *self, reach found, fit_kind kind)
{
    while (*found.rest) {
        rpc_bytes name = fs_next_name(&found.rest);
        found.deepest = add(self, found.deepest, name, *found.rest ? FIT_DIRECTORY : kind);
    }
    return found.deepest;
}

static bool settle(audit_fit *self, known *entry, fit_kind kind)
{
    if (entry->kind == FIT_EITHER) {
        entry->kind = kind;
        if (self->image)
            ((fit_path *)(void *)self->image->bytes)[entry->image_index].is_file = kind == FIT_FILE;
    }
    return kind == FIT_EITHER || kind == entry->kind;
}

/* False if the path goes through a file. */
static bool follow(audit_fit *self, const char *path, reach *found)
{
    *found = (reach){&self->root, strcmp(path, "/") == 0 ? "" : path};
    while (*found->rest) {
        if (!settle(self, found->deepest, FIT_DIRECTORY))
            return false;
        const char *rest = found->rest;
        known *child = child_of(found->deepest, fs_next_name(&rest));
        if (!child || child->is_gone)
            break;
        *found = (reach){child, rest};
    }
    return true;
}

static known *need(audit_fit *self, const char *path, fit_kind kind)
{
    reach found;
    if (!follow(self, path, &found))
        return NULL;
    if (!*found.rest)
        return settle(self, found.deepest, kind) ? found.deepest : NULL;
    const char *origin = found.deepest->origin, *rest = found.rest;
    if (!origin || child_of(found.deepest, fs_next_name(&rest)) ||
        strlen(origin) + strlen(found.rest) > MOST_PATH_BYTES)
        return NULL;
    if (self->image) {
        fit_path needed = {rpc_format(self->heap, "%s%s", origin, found.rest), kind == FIT_FILE};
        rpc_buffer_append(self->image, self->heap, &needed, sizeof needed);
    }
    known *added = add_rest(self, found, kind);
    added->image_index = self->image_count++;
    return added;
}

bool fit_look_up(audit_fit *self, const char *path)
{
    reach found;
    return follow(self, path, &found);
}

bool fit_need(audit_fit *self, const char *path, fit_kind kind)
{
    return need(self, path, kind);
}

bool fit_make(audit_fit *self, const char *path, fit_kind kind, size_t *made_bytes)
{
    reach found;
    *made_bytes = 0;
    if (!follow(self, path, &found))
        return false;
    if (!*found.rest)
        return settle(self, found.deepest, kind);
    *made_bytes = (size_t)(strchrnul(found.rest + 1, '/') - path);
    add_rest(self, found, kind);
    return true;
}

static rpc_bytes last_name(const char *path)
{
    return fs_text_bytes(strrchr(path, '/') + 1);
}

static void mark_gone(audit_fit *self, known *parent, rpc_bytes name)
{
    if (!parent->origin)
        return;
    known *gone = add(self, parent, name, FIT_FILE);
    gone->is_gone = true;
    TAILQ_INSERT_TAIL(&self->gone, gone, gone_link);
    size_t others = self->known_count - ++self->gone_count + self->image_count;
    if (self->gone_count > others + SPARE_GONE_NAMES)
        forget(self, TAILQ_FIRST(&self->gone));
}

bool fit_delete(audit_fit *self, const char *path)
{
    known *deleted = need(self, path, FIT_EITHER);
    known *parent = deleted ? deleted->parent : NULL;
    if (!parent)
        return false;
    forget(self, deleted);
    mark_gone(self, parent, last_name(path));
    return true;
}

static bool may_replace(audit_fit *self, known *moved, known *old)
{
    for (const known *child = rpc_map_first(&old->children); child; child = rpc_map_next(child))
        if (!child->is_gone)
            return false;
    fit_kind kind = moved->kind ? moved->kind : old->kind ? old->kind : FIT_FILE;
    return old != moved && settle(self, old, kind) && settle(self, moved, kind);
}

static known *need_parent(audit_fit *self, const char *path)
{
    char *parent_path = rpc_copy_text(self->heap, path);
    *strrchr(parent_path, '/') = '\0';
    known *parent = need(self, parent_path, FIT_DIRECTORY);
    rpc_free(parent_path);
    return parent;
}

bool fit_rename(audit_fit *self, const char *source, const char *destination, fit_move how)
{
    known *moved = need(self, source, FIT_EITHER);
    reach found;
    if (!moved || !moved->parent || !follow(self, destination, &found))
        return false;
    bool goes_inside = how == FIT_INTO_DIRECTORY && !*found.rest;
    known *parent =
        goes_inside ? need(self, destination, FIT_DIRECTORY) : need_parent(self, destination);
    rpc_bytes name = last_name(goes_inside ? source : destination);
    if (!parent || !name.size)
        return false;
    for (const known *above = parent; above; above = above->parent)
        if (above == moved)
            return false;
    known *old = child_of(parent, name);
    if (old && !old->is_gone && !(how == FIT_OVERWRITING && may_replace(self, moved, old)))
        return false;
    known *left = moved->parent;
    rpc_map_remove(&left->children, moved);
    rpc_free(moved->name);
    attach(self, parent, name, moved);
    mark_gone(self, left, last_name(source));
    return true;
}
