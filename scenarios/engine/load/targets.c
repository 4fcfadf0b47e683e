/* Whom a fault strikes, and whose calls it watches. */
#include <string.h>
#include <strings.h>

#include "scenarios/engine/load/draft.h"
#include "scenarios/engine/load/selector.h"

static bool has_method(const rpc_buffer *methods, const rpc_method *method)
{
    const rpc_method *const *listed = (const void *)methods->bytes;
    for (size_t i = 0; i < methods->size / sizeof *listed; i++)
        if (listed[i] == method)
            return true;
    return false;
}

/* Adds the role's methods of that name, and returns whether it has any. */
static bool add_methods(loader *self, rpc_buffer *methods, const node_role *role, const char *name)
{
    bool serves = false;
    const rpc_method *method;
    for (size_t i = 0; (method = role_method(role, i)); i++) {
        if (strcasecmp(method->name, name) != 0)
            continue;
        serves = true;
        if (!has_method(methods, method))
            rpc_buffer_append(methods, self->heap, &method, sizeof method);
    }
    return serves;
}

static name_list methods_of(loader *self, group_list groups)
{
    name_list names = {0};
    for (size_t i = 0; i < groups.count; i++)
        add_method_names(self, &names, groups.groups[i]->role);
    return names;
}

static _Noreturn void refuse_method(loader *self, const tree *at, const char *name,
                                    group_list watched)
{
    group_list servers = group_list_of(&self->servers);
    for (size_t i = 0; i < servers.count; i++) {
        rpc_buffer methods = {0};
        if (add_methods(self, &methods, servers.groups[i]->role, name))
            load_refuse(self, at, "the fault's nodes do not serve `%s`; `%s` does", name,
                        servers.groups[i]->name);
    }
    for (const node_role *const *role = self->catalog->roles; *role; role++) {
        rpc_buffer methods = {0};
        if (add_methods(self, &methods, *role, name))
            load_refuse(self, at, "no node of this cluster serves `%s`; a %s does", name,
                        (*role)->name);
    }
    load_refuse_name(self, at, "method", name, methods_of(self, watched));
}

/* Resolves `when`'s methods among `watched`, and returns the groups that serve any of them. */
static group_list load_methods(loader *self, const fault_draft *draft, group_list watched)
{
    const tree_entry *entry = draft->when.of[KEY_METHOD];
    size_t count = entry ? load_some_items(self, entry) : 0;
    bool *serves = LOAD_ARRAY(self, bool, watched.count);
    rpc_buffer methods = {0};
    for (size_t i = 0; i < count; i++) {
        tree_entry item = load_item(entry, i);
        const char *name = load_text(self, &item);
        bool is_served = false;
        for (size_t j = 0; j < watched.count; j++)
            if (add_methods(self, &methods, watched.groups[j]->role, name))
                is_served = serves[j] = true;
        if (!is_served)
            refuse_method(self, item.value, name, watched);
    }
    draft->fault->methods = (const void *)methods.bytes;
    draft->fault->method_count = methods.size / sizeof(const rpc_method *);

    rpc_buffer servers = {0};
    for (size_t j = 0; j < watched.count; j++)
        if (entry ? serves[j] : role_method(watched.groups[j]->role, 0) != NULL)
            group_list_add(self, &servers, watched.groups[j]);
    return group_list_of(&servers);
}

typedef struct watched_servers {
    rpc_map_entry entry;
    selection nodes;
    const rpc_method *const *methods;
    size_t method_count;
} watched_servers;

/* Finding them takes a look at every group, so faults that name the same methods share it. */
static selection load_servers(loader *self, const fault_draft *draft, const tree *at)
{
    const tree_entry *entry = draft->when.of[KEY_METHOD];
    size_t count = entry ? load_some_items(self, entry) : 0;
    rpc_buffer names = {0};
    rpc_buffer_append(&names, self->heap, &count, sizeof count);
    for (size_t i = 0; i < count; i++) {
        tree_entry item = load_item(entry, i);
        const char *name = load_text(self, &item);
        rpc_buffer_append(&names, self->heap, name, strlen(name) + 1);
    }
    watched_servers *found =
        rpc_map_obtain(&self->watched_servers, self->heap, sizeof *found, names.bytes, names.size);
    rpc_buffer_free(&names);
    if (!found->nodes.groups.count) {
        group_list servers = load_methods(self, draft, group_list_of(&self->servers));
        if (!servers.count)
            load_refuse(self, at, "no node of this cluster serves calls");
        found->nodes = select_groups(self, servers, at);
        found->methods = draft->fault->methods;
        found->method_count = draft->fault->method_count;
    }
    draft->fault->methods = found->methods;
    draft->fault->method_count = found->method_count;
    found->nodes.at = at;
    return found->nodes;
}

static selection load_nodes(loader *self, const fault_draft *draft)
{
    const tree_entry *written = draft->given.of[KEY_NODE];
    const tree_entry *when = draft->given.of[KEY_WHEN];
    if (written) {
        selection nodes = select_written(self, written);
        if (draft->fault->on_calls && !load_methods(self, draft, nodes.groups).count)
            load_refuse(self, nodes.at, "`%.80s` serves no calls; name the server that gets them",
                        nodes.targets.text);
        return nodes;
    }
    if (when)
        return load_servers(self, draft, when->key);
    const char *needy = draft_action(draft, ~ACTIONS_ON_NETWORK);
    if (needy)
        load_refuse(self, draft->given.at, "`%s` needs `node`", needy);
    return (selection){.at = draft->given.at};
}

/* The one node that `targets` always means, or FAULT_ANY_NODE. */
static uint32_t lone_node(const fault_targets *targets)
{
    return targets->range_count == 1 && targets->ranges[0].count == 1 ? targets->ranges[0].first
                                                                      : FAULT_ANY_NODE;
}

static void load_sides(loader *self, const fault_draft *draft)
{
    fault *loaded = draft->fault;
    const tree_entry *between = draft->given.of[KEY_BETWEEN];
    const tree_entry *written_node = draft->given.of[KEY_NODE];
    if (!between) {
        bool is_partition = draft->actions & ACTION(PARTITION);
        if (is_partition && !loaded->node.range_count)
            load_refuse(self, draft->given.at, "`partition` needs `between` or `node`");
        loaded->between[0] = written_node || is_partition ? loaded->node : SELECT_REST;
        loaded->between[1] = SELECT_REST;
        return;
    }
    if (!loaded->on_calls && !(draft->actions & ~ACTIONS_ON_NETWORK))
        fields_exclude(self, &draft->given, KEY_NODE, KEY_BETWEEN);
    if (load_item_count(between) != 2)
        load_refuse(self, between->value,
                    "`between` takes two sides, such as [a, rest] or [[a, b], c]");
    for (size_t i = 0; i < 2; i++) {
        tree_entry side = load_item(between, i);
        loaded->between[i] = select_side(self, &side);
    }
    if (loaded->between[0].rest && loaded->between[1].rest)
        load_refuse(self, between->value, "only one side of `between` can be `rest`");
    uint32_t lone = lone_node(&loaded->between[0]);
    if (lone != FAULT_ANY_NODE && lone == lone_node(&loaded->between[1]))
        load_refuse(self, between->value, "both sides of `between` are `%.80s`, so it has no link",
                    loaded->between[0].text);
}

static void load_transition(loader *self, const fault_draft *draft, const selection *nodes)
{
    const node_group *group = nodes->groups.count == 1 ? nodes->groups.groups[0] : NULL;
    if (!group || !(group->role->traits & ROLE_MASTER) || group->count < 2)
        load_refuse(self, nodes->at,
                    "`%s` needs nodes of one group of 2 or more masters, not `%.80s`",
                    draft_action(draft, ACTIONS_TRANSITION), nodes->targets.text);
    if (!group->role->transition)
        load_refuse(self, nodes->at, "`%s` is not for the role %s, which has no `transition`",
                    draft_action(draft, ACTIONS_TRANSITION), group->role->name);
    if (draft->actions & ACTION(OBSERVER) && !(group->role->traits & ROLE_OBSERVES))
        load_refuse(self, nodes->at, "`observer` is not for the role %s", group->role->name);
    if (draft->actions & ACTION(ACTIVE) && lone_node(&nodes->targets) == FAULT_ANY_NODE)
        load_refuse(self, nodes->at, "`active` needs exactly one node, such as `%s`",
                    layout_node_name(self->heap, group, 0));
    if (draft->given.of[KEY_TO])
        draft->fault->to =
            group->first_node + load_member(self, draft->given.of[KEY_TO], group, NULL);
}

static void check_inside(loader *self, const fault_draft *draft, const selection *nodes)
{
    const char *cause =
        draft_action(draft, ACTIONS_ON_PROCESS | ACTION(CONFIGURE) | ACTIONS_ON_CALL);
    if (!cause && draft->fault->on_calls)
        cause = "when";
    for (size_t i = 0; cause && i < nodes->groups.count; i++)
        if (nodes->groups.groups[i]->addresses)
            load_refuse(self, nodes->at,
                        "`%s` cannot reach into `%s`, which has an outside `address`", cause,
                        nodes->groups.groups[i]->name);
}

void load_fault_targets(loader *self, const fault_draft *draft)
{
    selection nodes = load_nodes(self, draft);
    draft->fault->node = nodes.targets;
    draft->fault->to = FAULT_ANY_NODE;
    check_inside(self, draft, &nodes);
    if (draft->actions & ACTIONS_ON_NETWORK)
        load_sides(self, draft);
    if (draft->actions & ACTIONS_TRANSITION)
        load_transition(self, draft, &nodes);
}
