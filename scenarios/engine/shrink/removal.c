/* The passes that take things out: faults, actions, workload, nodes and groups. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "scenarios/engine/shrink/shrinker.h"

enum {
    LEAST_MASTERS = 2 /* a lone master is another kind of cluster, which any crash stops */
};

/* Without `heal`, whatever had stopped would still be down at the end. */
static bool must_stay(const shrinker *self, const tree *item)
{
    return self->first.is_judged_at_end && is_heal(item);
}

static bool try_without(shrinker *self, tree_path path, size_t first, size_t end)
{
    const tree *all = path_get(self->best, path);
    tree *fewer = rpc_copy(self->loader->heap, all, sizeof *all);
    tree_entry *entries = LOAD_ARRAY(self->loader, tree_entry, all->count);
    fewer->entries = entries;
    fewer->count = 0;
    for (size_t i = 0; i < all->count; i++)
        if (i < first || i >= end || must_stay(self, all->entries[i].value))
            entries[fewer->count++] = all->entries[i];
    return fewer->count < all->count && shrinker_try(self, path_set(self->loader, self->best, path,
                                                                    fewer->count ? fewer : NULL));
}

/* All at once, then by halves, down to one at a time. A list that is left empty goes too. */
static void remove_from(shrinker *self, tree_path path, bool may_be_empty)
{
    size_t count = path_get(self->best, path)->count;
    for (size_t chunk = count; chunk; chunk = chunk == 1 ? 0 : (chunk + 1) / 2) {
        for (size_t end = count; end; end -= RPC_MIN(chunk, end)) {
            size_t first = end - RPC_MIN(chunk, end);
            if (end - first == count && !may_be_empty)
                continue;
            tree_path parent = path;
            parent.depth--;
            size_t siblings = path_get(self->best, parent)->count;
            if (try_without(self, path, first, end) &&
                path_get(self->best, parent)->count < siblings)
                return;
            count = path_get(self->best, path)->count;
        }
    }
}

static void remove_items(shrinker *self, const char *pattern, bool may_be_empty)
{
    path_list lists = paths_matching(self->loader, self->best, pattern);
    for (size_t i = 0; i < lists.count; i++)
        remove_from(self, lists.paths[i], may_be_empty);
}

/* Each is in a map of its own, so taking one out leaves the paths to the others right. */
static void remove_keys(shrinker *self, const char *pattern)
{
    path_list keys = paths_matching(self->loader, self->best, pattern);
    for (size_t i = keys.count; i > 0; i--)
        shrinker_try(self, path_set(self->loader, self->best, keys.paths[i - 1], NULL));
}

static const tree *without_unused_parameters(loader *load, const tree *item)
{
    const tree *actions = key_value(item, KEY_DO);
    name_list names = load_action_names(load, ~0U);
    unsigned set = 0;
    for (size_t i = 0; i < actions->count; i++)
        set |= 1U << names_find(names, trimmed_text(load, actions->entries[i].value));
    for (key_id key = 0; key < KEY_LIMIT; key++)
        if (load_parameter_users(key) && !(load_parameter_users(key) & set))
            item = key_put(load, item, key, NULL);
    return item;
}

static void remove_actions(shrinker *self)
{
    loader *load = self->loader;
    path_list actions = paths_matching(load, self->best, "faults.*.do.*");
    for (size_t i = 0; i < actions.count; i++) {
        const tree *root = path_set(load, self->best, actions.paths[i], NULL);
        tree_path owner = actions.paths[i];
        owner.depth -= 2;
        const tree *item = path_get(root, owner);
        if (!key_value(item, KEY_DO)->count)
            continue;
        /* The keys of this fault may have moved, so the paths are found again. */
        if (shrinker_try(self,
                         path_set(load, root, owner, without_unused_parameters(load, item)))) {
            actions = paths_matching(load, self->best, "faults.*.do.*");
            i = (size_t)-1;
        }
    }
}

/* "dn7" and "dn7.disk" become the group's last node, if they are past it. */
static const tree *renumber(loader *load, const tree *value, const char *group, int64_t count)
{
    for (size_t i = 0; i < value->count; i++) {
        tree_entry entry = value->entries[i];
        entry.value = renumber(load, entry.value, group, count);
        if (entry.value != value->entries[i].value)
            value = tree_replace(load, value, i, entry);
    }
    size_t length = strlen(group);
    if (value->kind != TREE_TEXT || strncasecmp(value->text, group, length) != 0)
        return value;
    char *rest;
    if (strtoll(value->text + length, &rest, 10) <= count || (*rest && *rest != '.'))
        return value;
    return tree_text(load, rpc_format(load->heap, "%s%" PRId64 "%s", group, count, rest),
                     value->place);
}

/* `group` is the name of the group whose count this is, or NULL. */
static bool try_count(shrinker *self, tree_path path, int64_t count, const char *group)
{
    loader *load = self->loader;
    const tree *number =
        tree_text(load, rpc_format(load->heap, "%" PRId64, count), self->best->place);
    const tree *root = path_set(load, self->best, path, number);
    path_list faults = paths_matching(load, root, "faults");
    if (group && faults.count)
        root = path_set(load, root, faults.paths[0],
                        renumber(load, path_get(root, faults.paths[0]), group, count));
    return shrinker_try(self, root);
}

static void lower_count(shrinker *self, tree_path path, int64_t least, const char *group)
{
    const tree *written = path_get(self->best, path);
    int64_t failing = parse_count(self->loader, written, trimmed_text(self->loader, written));
    for (int64_t count = least; count < failing; count = least + (failing - least) / 2) {
        if (try_count(self, path, count, group))
            failing = count;
        else
            least = count + 1;
    }
}

static void lower_counts(shrinker *self, const char *pattern)
{
    path_list counts = paths_matching(self->loader, self->best, pattern);
    for (size_t i = 0; i < counts.count; i++)
        lower_count(self, counts.paths[i], 1, NULL);
}

static void remove_nodes(shrinker *self)
{
    path_list counts = paths_matching(self->loader, self->best, "nodes.*.count");
    for (size_t i = 0; i < counts.count; i++) {
        const tree *groups = key_value(self->best, KEY_NODES);
        const char *name = groups->entries[counts.paths[i].steps[1]].key->text;
        bool is_master = false;
        for (const node_group *group = self->original->layout.groups; group; group = group->next)
            is_master |= strcasecmp(group->name, name) == 0 && group->role->traits & ROLE_MASTER;
        lower_count(self, counts.paths[i], is_master ? LEAST_MASTERS : 1, name);
    }
}

void shrink_expectations(shrinker *self)
{
    remove_items(self, "expect", true);
}

void shrink_faults(shrinker *self)
{
    remove_items(self, "faults", true);
    remove_keys(self, "faults.*.rolling");
    remove_actions(self);
    remove_items(self, "faults.*.node", false);
    remove_items(self, "faults.*.when.method", false);
    lower_counts(self, "faults.*.when.next");
    lower_counts(self, "faults.*.when.first");
}

void shrink_cluster(shrinker *self)
{
    remove_items(self, "nodes.*.workload", true);
    remove_items(self, "nodes.*.workload.*.steps", false);
    remove_items(self, "nodes", false);
    remove_keys(self, "data");
    remove_keys(self, "nodes.*.racks");
    lower_counts(self, "nodes.*.racks");
    remove_nodes(self);
    lower_counts(self, "nodes.*.threads");
    /* An op whose file is gone fails whatever else happens. */
    if (self->needs_faults || !self->first.is_expectation)
        remove_items(self, "files", true);
}

void shrink_wording(shrinker *self)
{
    remove_keys(self, "faults.*.optional");
}
