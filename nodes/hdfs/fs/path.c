#include "nodes/hdfs/fs/path.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "nodes/hdfs/fs/access.h"
#include "nodes/hdfs/fs/children.h"
#include "nodes/hdfs/fs/exception.h"

/* HdfsServerConstants.MAX_PATH_LENGTH and MAX_PATH_DEPTH. */
enum {
    MAX_PATH_CHARS = 8000,
    MAX_PATH_DEPTH = 1000
};

rpc_bytes fs_next_name(const char **text)
{
    const char *start = *text;
    while (*start == '/')
        start++;
    *text = strchrnul(start, '/');
    return (rpc_bytes){(const uint8_t *)start, (size_t)(*text - start)};
}

bool fs_name_is(rpc_bytes name, const char *word)
{
    return name.size == strlen(word) && memcmp(name.bytes, word, name.size) == 0;
}

bool fs_text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static rpc_bytes first_name(const char *text)
{
    return fs_next_name(&text);
}

static size_t count_names(const char *text)
{
    size_t count = 0;
    while (fs_next_name(&text).size)
        count++;
    return count;
}

static fs_inode *find_by_decimal_id(const fs_namespace *tree, rpc_bytes digits)
{
    const char *start = (const char *)digits.bytes;
    if (!isdigit(digits.bytes[0]) && start[0] != '+')
        return NULL;
    char *end;
    uint64_t id = strtoull(start, &end, 10);
    return end == start + digits.size ? fs_inode_find(tree, id) : NULL;
}

/* Takes any /.reserved prefix off `*text` and returns the inode that the rest starts from. NULL if
 * the prefix holds an unknown id. */
static fs_inode *take_origin(const fs_namespace *tree, const char **text, bool *is_raw)
{
    const char *rest = *text;
    if (!fs_name_is(fs_next_name(&rest), FS_DOT_RESERVED))
        return tree->root;
    rpc_bytes kind = fs_next_name(&rest);
    *is_raw = fs_name_is(kind, FS_RAW);
    if (*is_raw) {
        if (count_names(rest) != 1 || !fs_name_is(first_name(rest), FS_DOT_RESERVED))
            *text = rest;
        return tree->root;
    }
    rpc_bytes id = fs_next_name(&rest);
    if (!fs_name_is(kind, FS_DOT_INODES) || !id.size)
        return tree->root;
    fs_inode *origin = find_by_decimal_id(tree, id);
    if (origin && fs_name_is(first_name(rest), "..")) {
        *text = ""; /* Hadoop ignores whatever follows */
        return origin->parent ? origin->parent : origin;
    }
    *text = rest;
    return origin;
}

bool fs_check_absolute(fs_call *call, const char *text)
{
    return text[0] == '/' || FS_REFUSE(call, FS_ASSERTION_ERROR, "'%s' is not absolute", text);
}

/* A step through .snapshot takes the snapshot's name off `*rest` too. */
static fs_inode *step_down(const fs_inode *directory, rpc_bytes name, const char **rest)
{
    if (!directory->snapshots || !fs_name_is(name, FS_DOT_SNAPSHOT))
        return fs_children_find(directory, name);
    fs_inode *snapshot = fs_children_find(directory->snapshots, first_name(*rest));
    if (snapshot)
        fs_next_name(rest);
    return snapshot;
}

bool fs_path_follow(fs_call *call, const char *text, fs_path *path)
{
    if (!fs_check_absolute(call, text))
        return false;
    const char *rest = text;
    bool is_raw = false;
    fs_inode *inode = take_origin(call->tree, &rest, &is_raw);
    if (!inode)
        return FS_REFUSE(call, FS_NOT_FOUND, "No inode has the id in %s", text);

    rpc_bytes name;
    while ((name = fs_next_name(&rest)).size) {
        fs_inode *child = step_down(inode, name, &rest);
        if (!child)
            break;
        inode = child;
    }
    *path = (fs_path){
        .text = text, .deepest = inode, .missing = (const char *)name.bytes, .is_raw = is_raw};
    if (!name.size) {
        path->inode = inode;
        path->parent = inode->parent;
        path->name = fs_inode_name(inode);
        return true;
    }
    path->parent = first_name(rest).size ? NULL : inode;
    for (; name.size; name = fs_next_name(&rest))
        path->name = name;
    return true;
}

/* DFSUtilClient.isValidName. Slashes may repeat only at the end. */
static bool is_valid_new_path(const char *text)
{
    if (text[0] != '/' || strchr(text, ':'))
        return false;
    const char *doubled = strstr(text, "//");
    if (doubled && first_name(doubled).size)
        return false;
    bool may_climb =
        fs_text_starts(text, "/" FS_DOT_RESERVED "/" FS_DOT_INODES "/") && count_names(text) > 3;
    for (rpc_bytes name; (name = fs_next_name(&text)).size;)
        if (fs_name_is(name, ".") || (fs_name_is(name, "..") && !may_climb))
            return false;
    return true;
}

bool fs_path_resolve(fs_call *call, const char *text, fs_purpose purpose, fs_path *path)
{
    if (purpose == FS_TO_CREATE && !is_valid_new_path(text))
        return FS_REFUSE(call, FS_INVALID_PATH, "'%s' is not a valid path", text);
    if (!fs_path_follow(call, text, path) ||
        (path->is_raw && purpose != FS_TO_READ && !fs_check_superuser(call)) ||
        !fs_check_traverse(call, path) ||
        !fs_check_way_is_directories(call, path,
                                     purpose == FS_TO_CREATE ? FS_PARENT_NOT_DIRECTORY
                                                             : RPC_ACCESS_CONTROL_EXCEPTION))
        return false;
    if (purpose != FS_TO_READ && (path->deepest->is_frozen || fs_path_snapshot_depth(path) > 0))
        return FS_REFUSE(call, FS_SNAPSHOT_READ_ONLY, "%s is among read-only snapshots", text);
    return true;
}

void fs_path_enter(fs_path *path, const fs_inode *namesake)
{
    path->name = fs_inode_name(namesake);
    path->parent = path->inode;
    path->inode = fs_children_find(path->parent, path->name);
    path->deepest = path->inode ? path->inode : path->parent;
    path->missing = path->inode ? "" : namesake->name;
}

rpc_bytes fs_path_vacate(fs_call *call, const fs_path *path)
{
    if (!path->inode)
        return path->name;
    uint8_t *name = rpc_arena_alloc(call->arena, path->name.size);
    memcpy(name, path->name.bytes, path->name.size);
    fs_inode_remove(call->tree, path->inode);
    return (rpc_bytes){name, path->name.size};
}

bool fs_path_is_reserved(const fs_path *path)
{
    return path->parent && !path->parent->parent && fs_name_is(path->name, FS_DOT_RESERVED);
}

size_t fs_path_snapshot_depth(const fs_path *path)
{
    bool within =
        path->deepest->snapshots && fs_name_is(first_name(path->missing), FS_DOT_SNAPSHOT);
    return within ? count_names(path->missing) : 0;
}

bool fs_path_ends_in_dot_snapshot(const fs_path *path)
{
    return fs_name_is(path->name, FS_DOT_SNAPSHOT) && fs_path_snapshot_depth(path) != 2;
}

char *fs_path_below(rpc_arena *arena, const fs_inode *inode, const fs_inode *top)
{
    size_t size = 0;
    for (const fs_inode *step = inode; step != top; step = step->parent)
        size += 1 + step->name_bytes;
    char *text = rpc_arena_alloc(arena, size + sizeof "/");
    text[0] = '/';
    for (; inode != top; inode = inode->parent) {
        size -= inode->name_bytes;
        memcpy(text + size, inode->name, inode->name_bytes);
        text[--size] = '/';
    }
    return text;
}

char *fs_path_of(rpc_arena *arena, const fs_inode *inode)
{
    const fs_inode *root = inode;
    while (root->parent)
        root = root->parent;
    return fs_path_below(arena, inode, root);
}

bool fs_check_exists(fs_call *call, const fs_path *path)
{
    return path->inode || FS_REFUSE(call, FS_NOT_FOUND, "%s does not exist", path->text);
}

bool fs_check_way_is_directories(fs_call *call, const fs_path *path, const char *class_name)
{
    return path->inode || path->deepest->is_directory ||
           FS_REFUSE(call, class_name, "In %s, %s is not a directory", path->text,
                     path->deepest->name);
}

bool fs_check_not_dot_reserved(fs_call *call, const char *text)
{
    return strcmp(text, "/" FS_DOT_RESERVED) != 0 ||
           FS_REFUSE(call, FS_INVALID_PATH, "%s cannot be changed", text);
}

/* The length of UTF-8 text as Java counts it, in UTF-16 units. */
static size_t count_java_chars(const char *text)
{
    size_t count = 0;
    for (const uint8_t *byte = (const uint8_t *)text; *byte; byte++)
        if ((*byte & 0xc0) != 0x80)
            count += *byte >= 0xf0 ? 2 : 1;
    return count;
}

bool fs_check_path_size(fs_call *call, const char *text)
{
    /* Hadoop measures by parsing the text as a URI, which these two are not. */
    const char *scheme_end = text + strcspn(text, ":/");
    if (!text[0] || (scheme_end[0] == ':' && scheme_end[1] != '/'))
        return FS_REFUSE(call, FS_ILLEGAL_ARGUMENT, "'%s' is not a path", text);
    if (count_java_chars(text) > MAX_PATH_CHARS || count_names(text) > MAX_PATH_DEPTH)
        return FS_REFUSE(call, RPC_IO_EXCEPTION,
                         "A path may have at most %d characters and %d levels", MAX_PATH_CHARS,
                         MAX_PATH_DEPTH);
    return true;
}

bool fs_check_new_child(fs_call *call, const fs_path *path, const fs_inode *directory, size_t items,
                        rpc_bytes name)
{
    const fs_limits *limits = &call->tree->limits;
    if (directory == call->tree->root && fs_name_is(name, FS_DOT_RESERVED))
        return FS_REFUSE(call, FS_BAD_ARGUMENT, "The name /" FS_DOT_RESERVED " is reserved");
    if (limits->max_name_bytes && name.size > limits->max_name_bytes && !call->is_trusted)
        return FS_REFUSE(call, FS_NAME_TOO_LONG, "A name in %s has %zu bytes; the limit is %zu",
                         path->text, name.size, limits->max_name_bytes);
    if (items >= limits->max_directory_items && !call->is_trusted)
        return FS_REFUSE(call, FS_DIRECTORY_FULL,
                         "No room for %s: its directory has %zu items; the limit is %zu",
                         path->text, items, limits->max_directory_items);
    if (fs_name_is(name, FS_DOT_SNAPSHOT))
        return FS_REFUSE(call, FS_BAD_ARGUMENT, "The name " FS_DOT_SNAPSHOT " is reserved");
    return true;
}
