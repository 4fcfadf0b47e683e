/* Finding and changing the values of a tree. */
#include <string.h>
#include <strings.h>

#include "scenarios/engine/shrink/shrinker.h"

const char *trimmed_text(loader *self, const tree *value)
{
    return load_trim(self, value->text, strlen(value->text));
}

const tree *path_get(const tree *root, tree_path path)
{
    for (size_t i = 0; i < path.depth; i++)
        root = root->entries[path.steps[i]].value;
    return root;
}

const tree *path_set(loader *self, const tree *root, tree_path path, const tree *value)
{
    while (path.depth) {
        size_t index = path.steps[--path.depth];
        const tree *parent = path_get(root, path);
        value = tree_replace(self, parent, index, (tree_entry){parent->entries[index].key, value});
    }
    return value;
}

static void collect(loader *self, const tree *value, tree_path path, const char *pattern,
                    rpc_buffer *found)
{
    if (!*pattern) {
        rpc_buffer_append(found, self->heap, &path, sizeof path);
        return;
    }
    size_t length = strcspn(pattern, ".");
    path.depth++;
    for (size_t i = value->count; i-- > 0;) {
        const tree *key = value->entries[i].key;
        path.steps[path.depth - 1] = i;
        if (*pattern == '*' ||
            (key && strncasecmp(key->text, pattern, length) == 0 && !key->text[length]))
            collect(self, value->entries[i].value, path,
                    pattern + length + (pattern[length] != '\0'), found);
    }
}

path_list paths_matching(loader *self, const tree *root, const char *pattern)
{
    rpc_buffer found = {0};
    collect(self, root, (tree_path){0}, pattern, &found);
    return (path_list){(const void *)found.bytes, found.size / sizeof(tree_path)};
}
