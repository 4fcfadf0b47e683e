/* Checks what settings make of each node's ports: their numbers and their call queues. */
#include <stdlib.h>

#include "nodes/ports.h"
#include "nodes/queue_settings.h"
#include "scenarios/engine/load/keys.h"

/* Where a Hadoop key was set for the group; failing that, the group. */
static const tree *place_of(const loader *self, const node_group *group, const char *key)
{
    const tree *root = self->loaded->written;
    const tree *written_group =
        tree_value(key_value(root, KEY_NODES), (group->owner ? group->owner : group)->name);
    const tree *places[] = {tree_value(key_value(written_group, KEY_CONF), key),
                            tree_value(key_value(root, KEY_CONF), key), written_group};
    for (size_t i = 0; i < RPC_COUNT(places); i++)
        if (places[i])
            return places[i];
    return root;
}

/* The role says how many handlers a port has, so its capacity is checked when the node starts. */
static void check_queue(loader *self, const node_group *group, uint16_t port)
{
    rpc_problem problem;
    rpc_queueing chosen;
    queue_source source = {.settings = group->conf,
                           .catalog = self->catalog,
                           .port = port,
                           .handlers = INT32_MAX,
                           .problem = &problem};
    if (!queue_settings_read(&source, &chosen))
        load_refuse(self, place_of(self, group, source.refused_key), "%s", problem.text);
}

typedef struct port_survey {
    loader *loader;
    const node_group *group;
    conf_key key;
    bool is_known[UINT16_MAX + 1]; /* a server has the port, or its keys have been remarked on */
} port_survey;

static void note_if_unused(void *context, const char *part, const conf_value *value)
{
    (void)value;
    port_survey *survey = context;
    loader *self = survey->loader;
    bool *is_known = &survey->is_known[strtol(part, NULL, 10)];
    if (*is_known)
        return;
    *is_known = true;
    const char *name =
        rpc_format(self->heap, "ipc.%s%s", part, strchr(conf_key_name(survey->key), '.'));
    names_add(self->heap, &self->ignored_lines,
              rpc_format(self->heap,
                         "%s: no server has the port %s, so keys such as `%s` are ignored",
                         load_place(self, place_of(self, survey->group, name)), part, name));
}

static void note_unused_ports(port_survey *survey, const node_group *group)
{
    survey->group = group;
    for (survey->key = 0; survey->key < CONF_KEY_COUNT; survey->key++)
        if (conf_key_scope(survey->key) == CONF_PORT ||
            conf_key_scope(survey->key) == CONF_PORT_ONLY)
            conf_each_part(group->conf, survey->key, note_if_unused, survey);
}

static void check_node(loader *self, const node_group *group, uint32_t index, port_survey *survey)
{
    const node_role *role = group->role;
    char *name = layout_node_name(self->heap, group->owner ? group->owner : group, index);
    uint16_t ports[NODE_MAX_PORTS];
    for (size_t i = 0; i < NODE_MAX_PORTS; i++) {
        ports[i] = group_port(group, name, i);
        if (!ports[i])
            continue;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (ports[earlier] == ports[i])
                load_refuse(self, place_of(self, group, ""),
                            "the %s and %s ports of %s are both %u; each needs its own",
                            role->port_names[earlier], role->port_names[i], name, ports[i]);
        check_queue(self, group, ports[i]);
        survey->is_known[ports[i]] = true;
    }
    rpc_free(name);
}

void load_check_ports(loader *self)
{
    port_survey *survey = RPC_NEW(self->heap, port_survey);
    survey->loader = self;
    for (const node_group *group = self->loaded->layout.groups; group; group = group->next) {
        uint32_t distinct = group->role->traits & ROLE_MASTER ? group->count : 1;
        for (uint32_t i = 0; group->role->protocols && !group->addresses && i < distinct; i++)
            check_node(self, group, i, survey);
    }
    for (const node_group *group = self->loaded->layout.groups; group; group = group->next)
        note_unused_ports(survey, group);
    rpc_free(survey);
}
