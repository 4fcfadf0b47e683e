/* A variant's `set`, and --set. A change is made to the tree before it is loaded, so a key or value
 * that it gets wrong is refused like any other, at the change's own place. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "scenarios/engine/load/keys.h"

/* How the next part of a path picks a child. */
typedef enum level {
    LEVEL_KEYS,     /* by one word, which need not be there yet */
    LEVEL_GROUPS,   /* by one word, which must be there unless a whole group is added */
    LEVEL_VARIANTS, /* the same */
    LEVEL_DOTTED,   /* by all the rest, dots included */
    LEVEL_METHODS,  /* by one word; a single time becomes the `default` */
    LEVEL_ITEMS,    /* by position or `name` */
} level;

typedef struct change {
    loader *loader;
    const tree *at;    /* the path as written */
    const tree *value; /* NULL removes */
} change;

static level level_under(const char *key, const tree *value)
{
    static const char *const dotted[] = {"conf", "set", "users"};
    /* These are lists even where they are absent, or written as one value. */
    static const char *const lists[] = {"faults", "expect",  "workload", "steps", "between",
                                        "do",     "address", "fencing",  "node",  "method",
                                        "files",  "kinds",   "observers"};
    if (value && value->kind == TREE_LIST)
        return LEVEL_ITEMS;
    if (strcasecmp(key, key_name(KEY_NODES)) == 0)
        return LEVEL_GROUPS;
    if (strcasecmp(key, key_name(KEY_VARIANTS)) == 0)
        return LEVEL_VARIANTS;
    if (strcasecmp(key, key_name(KEY_SERVICE_TIME)) == 0)
        return LEVEL_METHODS;
    if (names_have(NAME_LIST(dotted), key))
        return LEVEL_DOTTED;
    return names_have(NAME_LIST(lists), key) ? LEVEL_ITEMS : LEVEL_KEYS;
}

static bool is_empty(const tree *value)
{
    return !value || value->kind == TREE_NULL || value->kind == TREE_REMOVED;
}

static const tree *child_of(const tree *map, const char *key)
{
    const tree *value = tree_value(map, key);
    return is_empty(value) ? NULL : value;
}

/* What follows the first `length` bytes of `path` and a dot, or NULL. */
static const char *path_after(const char *path, size_t length)
{
    return path[length] ? path + length + 1 : NULL;
}

static const tree *wrap(const change *self, tree_kind kind, tree_entry only)
{
    const tree *empty = tree_create(self->loader, kind, self->at->place);
    return is_empty(only.value) ? empty : tree_replace(self->loader, empty, 0, only);
}

static const tree *change_child(const change *self, const tree *parent, level kind,
                                const char *path);

static const char *item_name(const tree *item)
{
    const tree *name = child_of(item, key_name(KEY_NAME));
    return name && name->kind == TREE_TEXT ? name->text : "";
}

/* The item that `path` starts with, and how much of the path that takes. Names may have dots. */
static size_t find_item(const change *self, const tree *list, const char *path, size_t *length)
{
    *length = strcspn(path, ".");
    if (*length && strspn(path, "0123456789") == *length) {
        size_t position = strtoul(path, NULL, 10);
        bool appends = position == list->count + 1 && self->value && !path[*length];
        if (!appends && (position < 1 || position > list->count))
            load_refuse(self->loader, self->at,
                        "there is no item %.*s: positions count from 1, and the list has %zu",
                        (int)*length, path, list->count);
        return position - 1;
    }
    size_t found = list->count;
    name_list names = {0};
    for (size_t i = 0; i < list->count; i++) {
        const char *name = item_name(list->entries[i].value);
        size_t name_length = strlen(name);
        if (!name_length)
            continue;
        names_add(self->loader->heap, &names, name);
        if (name_length >= *length && strncasecmp(path, name, name_length) == 0 &&
            (!path[name_length] || path[name_length] == '.')) {
            found = i;
            *length = name_length;
        }
    }
    if (found == list->count) {
        const char *word = load_trim(self->loader, path, *length);
        load_refuse(self->loader, self->at, "no item is named `%.80s`; %s", word,
                    names.count ? names_advice(self->loader->heap, names, word)
                                : "use its position, from 1");
    }
    rpc_free((void *)names.names);
    return found;
}

static const tree *change_item(const change *self, const tree *list, const char *path)
{
    if (!list || list->kind != TREE_LIST)
        list = wrap(self, TREE_LIST, (tree_entry){NULL, list});
    size_t length;
    size_t index = find_item(self, list, path, &length);
    const char *rest = path_after(path, length);
    const tree *value = self->value;
    if (rest) {
        const tree *item = list->entries[index].value;
        value = change_child(self, item, item->kind == TREE_LIST ? LEVEL_ITEMS : LEVEL_KEYS, rest);
    }
    return tree_replace(self->loader, list, index, (tree_entry){NULL, value});
}

static void check_named(const change *self, const tree *map, level kind, const char *name)
{
    if (tree_find(map, name))
        return;
    name_list names = {0};
    for (size_t i = 0; i < map->count; i++)
        names_add(self->loader->heap, &names, map->entries[i].key->text);
    load_refuse_name(self->loader, self->at, kind == LEVEL_GROUPS ? "group" : "variant", name,
                     names);
}

/* Returns `parent`, which may be NULL, with the change made at `path` below it. */
static const tree *change_child(const change *self, const tree *parent, level kind,
                                const char *path)
{
    loader *load = self->loader;
    if (kind == LEVEL_ITEMS)
        return change_item(self, parent, path);
    if (is_empty(parent) || (kind == LEVEL_METHODS && parent->kind == TREE_TEXT))
        parent =
            wrap(self, TREE_MAP, (tree_entry){tree_text(load, "default", self->at->place), parent});
    if (parent->kind != TREE_MAP)
        load_refuse(load, self->at, "`%.*s` is not a map, so it has no `%.80s`",
                    (int)(path - self->at->text - 1), self->at->text, path);

    size_t length = kind == LEVEL_DOTTED ? strlen(path) : strcspn(path, ".");
    const char *word = load_trim(load, path, length);
    const char *rest = path_after(path, length);
    bool is_named = kind == LEVEL_GROUPS || kind == LEVEL_VARIANTS;
    if (is_named && (rest || !self->value || self->value->kind != TREE_MAP))
        check_named(self, parent, kind, word);

    const tree_entry *old = tree_find(parent, word);
    const tree *child = child_of(parent, word);
    tree_entry changed = {tree_text(load, word, self->at->place), self->value};
    if (old && (rest || is_named))
        changed.key = old->key;
    if (rest && (child || self->value))
        changed.value =
            change_child(self, child, is_named ? LEVEL_KEYS : level_under(word, child), rest);
    if (!changed.value && !is_named && kind != LEVEL_DOTTED)
        changed.value = tree_create(load, TREE_REMOVED, self->at->place);
    return tree_put(load, parent, changed);
}

/* Taking the key out of the groups' own `conf` is what makes it win over them. */
static const tree *change_hadoop_key(const change *self, const tree *root)
{
    loader *load = self->loader;
    const char *path = rpc_format(load->heap, "%s.%s", key_name(KEY_CONF), self->at->text);
    change in_conf = {load, tree_text(load, path, self->at->place), self->value};
    root = change_child(&in_conf, root, LEVEL_KEYS, path);

    const tree *groups = child_of(root, key_name(KEY_NODES));
    if (!groups || groups->kind != TREE_MAP)
        return root;
    tree *changed = rpc_copy(load->heap, groups, sizeof *groups);
    tree_entry *entries = rpc_copy(load->heap, groups->entries, groups->count * sizeof *entries);
    changed->entries = entries;
    in_conf.value = NULL;
    for (size_t i = 0; i < groups->count; i++) {
        const tree *own = child_of(entries[i].value, key_name(KEY_CONF));
        if (own && tree_find(own, self->at->text))
            entries[i].value = change_child(&in_conf, entries[i].value, LEVEL_KEYS, path);
    }
    return key_put(load, root, KEY_NODES, changed);
}

static bool starts_a_modelled_key(const char *word)
{
    size_t length = strlen(word);
    for (conf_key key = 0; key < CONF_KEY_COUNT; key++)
        if (strncasecmp(conf_key_name(key), word, length) == 0 && conf_key_name(key)[length] == '.')
            return true;
    return false;
}

/* The section that has a group or fault of this name, or NULL. */
static const char *section_with(const tree *root, const char *name)
{
    const tree *groups = child_of(root, key_name(KEY_NODES));
    if (groups && tree_find(groups, name))
        return key_name(KEY_NODES);
    const tree_entry *faults = tree_find(root, key_name(KEY_FAULTS));
    for (size_t i = 0; i < load_item_count(faults); i++)
        if (strcasecmp(item_name(load_item(faults, i).value), name) == 0)
            return key_name(KEY_FAULTS);
    return NULL;
}

/* A mistyped path must not pass for a Hadoop key that is merely not modelled. */
static bool is_hadoop_key(const change *self, const tree *root)
{
    loader *load = self->loader;
    const char *path = self->at->text;
    const char *word = load_trim(load, path, strcspn(path, "."));
    name_list sections = shape_keys(load, SHAPE_SCENARIO);
    if (names_have(sections, word) || !strchr(path, '.'))
        return false;
    if (starts_a_modelled_key(word))
        return true;
    const char *section = section_with(root, word);
    const char *rest = section ? path : strchr(path, '.') + 1;
    if (!section)
        section = names_typo(sections, word);
    if (section)
        load_refuse(load, self->at, "unknown path `%.200s`; did you mean `%s.%.200s`?", path,
                    section, rest);
    return true;
}

static void check_path(loader *self, const tree *path)
{
    size_t word_count = 0;
    for (char *rest = rpc_copy_text(self->heap, path->text); rest; word_count++)
        if (!*load_skip_spaces(strsep(&rest, ".")))
            load_refuse(self, path, "the key `%.200s` has an empty part", path->text);
    if (word_count > TREE_MAX_DEPTH)
        load_refuse(self, path, "a key has at most %d parts", TREE_MAX_DEPTH);
}

const tree *override_apply(loader *self, const tree *root, tree_entry entry)
{
    check_path(self, entry.key);
    if (entry.value->kind == TREE_NULL && !(entry.value->text && *entry.value->text))
        load_refuse(self, entry.key, "`%.200s` has no value; to remove it, write `null`",
                    entry.key->text);
    change wanted = {self, entry.key, is_empty(entry.value) ? NULL : entry.value};
    if (is_hadoop_key(&wanted, root))
        return change_hadoop_key(&wanted, root);
    return change_child(&wanted, root, LEVEL_KEYS, entry.key->text);
}

tree_entry override_parse(loader *self, const char *option, const char *argument)
{
    tree_place place = {.origin = rpc_format(self->heap, "%s %.300s", option, argument)};
    const char *equals = strchr(argument, '=');
    if (!equals)
        load_refuse_at(self, place, "write KEY=VALUE, such as duration=5m");
    const char *key = load_trim(self, argument, (size_t)(equals - argument));
    const char *value = load_skip_spaces(equals + 1);
    return (tree_entry){tree_text(self, key, place), tree_read_text(self, place, value)};
}
