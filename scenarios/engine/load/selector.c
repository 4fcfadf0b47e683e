#include "scenarios/engine/load/selector.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct picked {
    const node_group *group;
    fault_range range;
} picked;

static picked whole_group(const node_group *group)
{
    return (picked){group, {group->first_node, group->count, false}};
}

static bool is_rack(const char *name)
{
    size_t length = strlen("rack");
    return strncasecmp(name, "rack", length) == 0 && name[length] &&
           !name[length + strspn(name + length, "0123456789")];
}

static _Noreturn void refuse_unknown(loader *self, const tree *at, const char *name)
{
    if (is_rack(name))
        load_refuse(self, at,
                    "no node is on `%.80s`; a group's `racks` puts its nodes on rack1 and up",
                    name);
    if (strcasecmp(name, "rest") == 0 || strcasecmp(name, outside_group.name) == 0)
        load_refuse(self, at, "`%s` can only be one whole side of `between`", name);
    if (strchr(name, ','))
        load_refuse(self, at, "write a list of nodes in brackets, as in [%.80s]", name);
    name_list valid = {0};
    for (const node_group *group = self->loaded->layout.groups; group; group = group->next) {
        if (group->owner && strcasecmp(group->name, name) == 0)
            load_refuse(self, at, "`%s` needs its owner; did you mean `%s.%s`?", name,
                        group->owner->name, group->name);
        if (group->owner)
            continue;
        names_add(self->heap, &valid, group->name);
        add_node_names(self, &valid, group, name);
    }
    load_refuse_name(self, at, "node or group", name, valid);
}

static picked pick_name(loader *self, const tree *at, const char *name)
{
    const node_group *group = find_group(self, name);
    if (group)
        return whole_group(group);
    uint32_t index;
    group = find_node(self, name, &index);
    if (!group)
        refuse_unknown(self, at, name);
    return (picked){group, {group->first_node + index, 1, false}};
}

/* Narrows `so_far`, which is written as `before`, by one more word. */
static picked pick_suffix(loader *self, const tree *at, picked so_far, const char *before,
                          const char *word)
{
    const node_group *group = so_far.group;
    bool has_active = group->role->traits & ROLE_MASTER && find_group(self, before) == group;
    if (strcasecmp(word, "active") == 0) {
        if (!has_active)
            load_refuse(self, at, "`.active` follows a group of masters, which `%s` is not",
                        before);
        so_far.range.active_only = true;
        return so_far;
    }
    name_list valid = {0};
    group_list helpers = group_list_of(&self->helpers);
    for (size_t i = 0; i < helpers.count; i++) {
        const node_group *helper = helpers.groups[i];
        if (helper->owner != group)
            continue;
        if (strcasecmp(helper->name, word) == 0) {
            so_far.range.first += helper->first_node - group->first_node;
            return (picked){helper, so_far.range};
        }
        names_add(self->heap, &valid, helper->name);
    }
    if (has_active)
        names_add(self->heap, &valid, "active");
    load_refuse(self, at, "`%s` has no `%.80s` in this cluster; %s", before, word,
                valid.count ? names_advice(self->heap, valid, word)
                            : rpc_format(self->heap, "use `%s` alone", before));
}

static picked pick(loader *self, const tree *at, const char *text)
{
    char *rest = rpc_copy_text(self->heap, text);
    const char *before = strsep(&rest, ".");
    picked result = pick_name(self, at, before);
    while (rest) {
        const char *word = strsep(&rest, ".");
        result = pick_suffix(self, at, result, before, word);
        before = rpc_format(self->heap, "%s.%s", before, word);
    }
    return result;
}

/* In node order, with a range before any that it covers. */
static int compare_picked(const void *left, const void *right)
{
    const fault_range *a = &((const picked *)left)->range;
    const fault_range *b = &((const picked *)right)->range;
    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    return a->active_only - b->active_only;
}

static bool covers(fault_range outer, fault_range inner)
{
    return inner.first + inner.count <= outer.first + outer.count &&
           (!outer.active_only || inner.active_only);
}

static selection gather(loader *self, picked *all, size_t picked_count, name_list texts,
                        const tree *at)
{
    if (picked_count)
        qsort(all, picked_count, sizeof *all, compare_picked);
    fault_range *ranges = LOAD_ARRAY(self, fault_range, picked_count);
    size_t count = 0;
    rpc_buffer groups = {0};
    for (size_t i = 0; i < picked_count; i++) {
        if (!count || !covers(ranges[count - 1], all[i].range))
            ranges[count++] = all[i].range;
        if (!i || all[i].group != all[i - 1].group)
            group_list_add(self, &groups, all[i].group);
    }
    fault_targets targets = {ranges, count, false, names_join(self->heap, texts, ",")};
    return (selection){targets, group_list_of(&groups), at};
}

/* Adds each group's nodes on the rack. False if that is no rack's name. */
static bool pick_rack(loader *self, const tree *at, const char *name, rpc_buffer *all)
{
    size_t size_before = all->size;
    unsigned long rack = is_rack(name) ? strtoul(name + strlen("rack"), NULL, 10) : 0;
    for (const node_group *group = self->loaded->layout.groups; rack && group;
         group = group->next) {
        if (rack > group->racks)
            continue;
        uint32_t start = group_rack_start(group, (uint32_t)rack);
        picked nodes = {group,
                        {group->first_node + start,
                         group_rack_start(group, (uint32_t)rack + 1) - start, false}};
        rpc_buffer_append(all, self->heap, &nodes, sizeof nodes);
    }
    uint32_t index;
    if (all->size > size_before && (find_group(self, name) || find_node(self, name, &index)))
        load_refuse(self, at, "`%s` is both a rack and a node or group; rename the group", name);
    return all->size > size_before;
}

selection select_written(loader *self, const tree_entry *entry)
{
    size_t count = load_some_items(self, entry);
    rpc_buffer all = {0};
    name_list texts = {0};
    for (size_t i = 0; i < count; i++) {
        tree_entry item = load_item(entry, i);
        names_add(self->heap, &texts, load_text(self, &item));
        if (pick_rack(self, item.value, texts.names[i], &all))
            continue;
        picked nodes = pick(self, item.value, texts.names[i]);
        rpc_buffer_append(&all, self->heap, &nodes, sizeof nodes);
    }
    return gather(self, (void *)all.bytes, all.size / sizeof(picked), texts, entry->value);
}

fault_targets select_side(loader *self, const tree_entry *entry)
{
    if (load_item_count(entry) == 1) {
        tree_entry only = load_item(entry, 0);
        if (strcasecmp(load_text(self, &only), "rest") == 0)
            return SELECT_REST;
        /* The network numbers the outside after the last node. */
        fault_range outside = {self->loaded->layout.node_count, 1, false};
        if (strcasecmp(load_text(self, &only), outside_group.name) == 0)
            return (fault_targets){rpc_copy(self->heap, &outside, sizeof outside), 1, false,
                                   outside_group.name};
    }
    return select_written(self, entry).targets;
}

selection select_groups(loader *self, group_list groups, const tree *at)
{
    picked *all = LOAD_ARRAY(self, picked, groups.count);
    name_list texts = {0};
    for (size_t i = 0; i < groups.count; i++) {
        const node_group *group = groups.groups[i];
        all[i] = whole_group(group);
        names_add(self->heap, &texts,
                  group->owner ? rpc_format(self->heap, "%s.%s", group->owner->name, group->name)
                               : group->name);
    }
    return gather(self, all, groups.count, texts, at);
}
