#include "nodes/layout.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_NODE_DIGITS = 9,
    LONGEST_KEY = 128,
};

typedef struct named_group {
    rpc_map_entry entry;
    const node_group *group;
    char key[];
} named_group;

typedef struct role_groups {
    rpc_map_entry entry;
    const node_role *role;
    node_group *first, *last;
    uint32_t own_count;
} role_groups;

static const node_role outside_role = {.name = "outside", .traits = ROLE_CLIENT | ROLE_IMPLIED};
const node_group outside_group = {.name = "outside", .role = &outside_role};

static void fold_case(char *key, const char *name, size_t length)
{
    for (size_t i = 0; i < length; i++)
        key[i] = (char)tolower((unsigned char)name[i]);
}

static role_groups *groups_of(const node_layout *layout, const node_role *role)
{
    return rpc_map_find(&layout->by_role, (const void *)&role, sizeof role);
}

/* Of two groups with one name, the first keeps it. */
static void index_by_name(node_layout *layout, rpc_heap *heap, const node_group *group)
{
    size_t length = strlen(group->name);
    named_group *named = rpc_alloc(heap, sizeof *named + length);
    named->group = group;
    fold_case(named->key, group->name, length);
    if (!rpc_map_find(&layout->by_name, named->key, length))
        rpc_map_add(&layout->by_name, heap, named, named->key, length);
}

static void index_by_role(node_layout *layout, rpc_heap *heap, node_group *group)
{
    role_groups *peers = groups_of(layout, group->role);
    if (peers) {
        peers->last->next_of_role = group;
    } else {
        peers = RPC_NEW(heap, role_groups);
        *peers = (role_groups){.role = group->role, .first = group};
        rpc_map_add(&layout->by_role, heap, peers, (const void *)&peers->role, sizeof peers->role);
    }
    peers->last = group;
}

node_group *layout_add_group(node_layout *layout, rpc_heap *heap, const char *name,
                             const node_role *role)
{
    node_group *group = RPC_NEW(heap, node_group);
    *group = (node_group){
        .name = name,
        .role = role,
        .count = 1,
        .conf = layout->conf,
        .application_ns = 10 * RPC_SECOND,
        .threads = 1,
        .user = "rpcsim",
    };
    *(layout->last_group ? &layout->last_group->next : &layout->groups) = group;
    layout->last_group = group;
    index_by_name(layout, heap, group);
    index_by_role(layout, heap, group);
    return group;
}

const node_group *layout_find_role(const node_layout *layout, const node_role *role)
{
    const role_groups *found = groups_of(layout, role);
    return found ? found->first : NULL;
}

uint32_t layout_count_own(const node_layout *layout, const node_role *role)
{
    const role_groups *found = groups_of(layout, role);
    return found ? found->own_count : 0;
}

static const node_group *find_group(const node_layout *layout, const char *name, size_t length)
{
    char key[LONGEST_KEY];
    if (length > sizeof key)
        return NULL;
    fold_case(key, name, length);
    const named_group *found = rpc_map_find(&layout->by_name, key, length);
    return found && !found->group->owner ? found->group : NULL;
}

const node_group *layout_find_group(const node_layout *layout, const char *name)
{
    return find_group(layout, name, strlen(name));
}

size_t layout_number_start(const char *name)
{
    size_t length = strlen(name);
    size_t start = length;
    while (start && length - start < MOST_NODE_DIGITS && isdigit((unsigned char)name[start - 1]))
        start--;
    return start;
}

/* A group's own name may end in digits, so each split is tried. */
const node_group *layout_find_node(const node_layout *layout, const char *name, uint32_t *index)
{
    for (size_t split = layout_number_start(name); name[split]; split++) {
        const node_group *group = find_group(layout, name, split);
        unsigned long number = strtoul(name + split, NULL, 10);
        if (group && name[split] != '0' && number <= group->count) {
            *index = (uint32_t)number - 1;
            return group;
        }
    }
    return NULL;
}

char *layout_node_name(rpc_heap *heap, const node_group *group, uint32_t index)
{
    if (group->owner)
        return rpc_format(heap, "%s%u.%s", group->owner->name, index + 1, group->name);
    return rpc_format(heap, "%s%u", group->name, index + 1);
}

void layout_complete(node_layout *layout, rpc_heap *heap)
{
    for (node_group *group = layout->groups; group; group = group->next) {
        if (group->role->imply)
            group->role->imply(layout, heap, group);
        group->index = layout->group_count++;
        group->first_node = layout->node_count;
        layout->node_count += group->count;
        groups_of(layout, group->role)->own_count += group->addresses ? 0 : group->count;
    }
}
