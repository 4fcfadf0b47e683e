#include "nodes/layout.h"

static const node_role outside_role = {.name = "outside", .traits = ROLE_CLIENT | ROLE_IMPLIED};
const node_group outside_group = {.name = "outside", .role = &outside_role};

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
    node_group **end = &layout->groups;
    while (*end)
        end = &(*end)->next;
    *end = group;
    return group;
}

const node_group *layout_find_role(const node_layout *layout, const node_role *role)
{
    const node_group *group = layout->groups;
    while (group && group->role != role)
        group = group->next;
    return group;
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
    }
}
