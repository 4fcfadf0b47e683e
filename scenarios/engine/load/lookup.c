#include "scenarios/engine/load/lookup.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_NODES_ADVISED = 5,
};

void group_list_add(loader *self, rpc_buffer *list, const node_group *group)
{
    rpc_buffer_append(list, self->heap, &group, sizeof group);
}

group_list group_list_of(const rpc_buffer *list)
{
    return (group_list){(const void *)list->bytes, list->size / sizeof(const node_group *)};
}

const node_group *find_group(loader *self, const char *name)
{
    return layout_find_group(&self->loaded->layout, name);
}

const node_group *find_node(loader *self, const char *name, uint32_t *index)
{
    return layout_find_node(&self->loaded->layout, name, index);
}

name_list group_names(loader *self, unsigned traits)
{
    name_list names = {0};
    for (const node_group *group = self->loaded->layout.groups; group; group = group->next)
        if (!group->owner && (group->role->traits & traits) == traits)
            names_add(self->heap, &names, group->name);
    return names;
}

void add_node_names(loader *self, name_list *names, const node_group *group, const char *typed)
{
    uint32_t first = 0;
    uint32_t last = group->count - 1;
    if (group->count > MOST_NODES_ADVISED) {
        unsigned long number = strtoul(typed + layout_number_start(typed), NULL, 10);
        first = last = (uint32_t)RPC_MIN(RPC_MAX(number, 1), group->count) - 1;
    }
    for (uint32_t i = first; i <= last; i++)
        names_add(self->heap, names, layout_node_name(self->heap, group, i));
}

uint32_t load_member(loader *self, const tree_entry *entry, const node_group *group,
                     const char *other)
{
    const char *name = load_text(self, entry);
    uint32_t index = 0;
    if (find_node(self, name, &index) == group)
        return index;
    name_list valid = {0};
    add_node_names(self, &valid, group, name);
    if (other)
        names_add(self->heap, &valid, other);
    load_refuse(self, entry->value, "`%.80s` is not a node of `%s`; %s", name, group->name,
                names_advice(self->heap, valid, name));
}

const rpc_method *role_method(const node_role *role, size_t index)
{
    for (const rpc_protocol *const *each = role->protocols; each && *each; each++) {
        if (index < (*each)->method_count)
            return &(*each)->methods[index];
        index -= (*each)->method_count;
    }
    return NULL;
}

void add_method_names(loader *self, name_list *names, const node_role *role)
{
    const rpc_method *method;
    for (size_t i = 0; (method = role_method(role, i)); i++)
        if (!names_have(*names, method->name))
            names_add(self->heap, names, method->name);
}
