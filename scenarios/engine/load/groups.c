/* `nodes`: the groups, and how they fit together. */
#include <string.h>
#include <strings.h>

#include "scenarios/engine/load/keys.h"
#include "scenarios/engine/load/lookup.h"

enum {
    MOST_NODES = 1000000,
    MOST_GROUPS = 10000,
    MOST_THREADS = 1000000,
    LONGEST_NAME = 64,
};

static void check_name(loader *self, const tree *key)
{
    static const char *const reserved[] = {"rest",    "outside", "ops",   "failovers",
                                           "workers", "reads",   "marks", "violations"};
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    size_t length = strspn(key->text, letters);
    if (!length || length > LONGEST_NAME || key->text[length])
        load_refuse(self, key,
                    "a group's name is up to %d letters, digits, `_` and `-`, not `%.80s`",
                    LONGEST_NAME, key->text);
    if (names_have(NAME_LIST(reserved), key->text))
        load_refuse(self, key, "`%s` is a reserved word; give the group another name", key->text);
}

static const node_role *load_role(loader *self, const tree_entry *entry)
{
    const char *name = load_text(self, entry);
    for (const node_role *const *role = self->catalog->roles; *role; role++)
        if (!((*role)->traits & ROLE_IMPLIED) && strcasecmp((*role)->name, name) == 0)
            return *role;
    name_list valid = {0};
    for (const node_role *const *role = self->catalog->roles; *role; role++) {
        if (strcasecmp((*role)->name, name) == 0)
            load_refuse(self, entry->value,
                        "the role `%s` is added where it is needed, and cannot "
                        "be given to a group",
                        name);
        if (!((*role)->traits & ROLE_IMPLIED))
            names_add(self->heap, &valid, (*role)->name);
    }
    load_refuse_name(self, entry->value, "role", name, valid);
}

static bool role_takes(const node_role *role, key_id key)
{
    static const unsigned needed_trait[KEY_LIMIT] = {
        [KEY_ACTIVE] = ROLE_MASTER,
        [KEY_FAILOVER] = ROLE_ELECTS,
        [KEY_FENCING] = ROLE_FENCED,
        [KEY_OBSERVERS] = ROLE_OBSERVES,
        [KEY_APPLICATION_TIME] = ROLE_RUNS_APPS,
        [KEY_THREADS] = ROLE_CLIENT,
        [KEY_USER] = ROLE_CLIENT,
        [KEY_REAL_USER] = ROLE_CLIENT,
        [KEY_KEYTAB] = ROLE_CLIENT,
        [KEY_TOKEN] = ROLE_CLIENT,
        [KEY_CALLER_CONTEXT] = ROLE_CLIENT,
        [KEY_WORKLOAD] = ROLE_CLIENT,
    };
    if (key == KEY_PARAMS)
        return role->params != NULL;
    if (key == KEY_PORT)
        return role->ports[0] != 0;
    if (key == KEY_SERVICE_TIME || key == KEY_ADDRESS)
        return role_method(role, 0) != NULL;
    return (role->traits & needed_trait[key]) == needed_trait[key];
}

static void check_keys_fit(loader *self, const fields *given, const node_role *role)
{
    for (key_id key = 0; key < KEY_LIMIT; key++) {
        if (!given->of[key] || role_takes(role, key))
            continue;
        name_list takers = {0};
        for (const node_role *const *other = self->catalog->roles; *other; other++)
            if (!((*other)->traits & ROLE_IMPLIED) && role_takes(*other, key))
                names_add(self->heap, &takers, (*other)->name);
        load_refuse(self, given->of[key]->key, "`%s` is not for the role %s; it is for: %s",
                    key_name(key), role->name,
                    takers.count ? names_join(self->heap, takers, ", ")
                                 : "roles that a program adds");
    }
    fields_exclude(self, given, KEY_ADDRESS, KEY_PORT);
    fields_exclude(self, given, KEY_ADDRESS, KEY_RACKS);
    fields_exclude(self, given, KEY_ADDRESS, KEY_OBSERVERS);
    fields_exclude(self, given, KEY_ADDRESS, KEY_STARTUP);
    fields_exclude(self, given, KEY_ADDRESS, KEY_SERVICE_TIME);
    fields_exclude(self, given, KEY_ADDRESS, KEY_APPLICATION_TIME);
}

static void load_fencing(loader *self, const tree_entry *entry, node_group *group)
{
    static const char *const names[] = {"sshfence", "shell", "succeed", "fail", "hang"};
    static const conf_fence meanings[] = {CONF_FENCE_SSH, CONF_FENCE_SUCCEED, CONF_FENCE_SUCCEED,
                                          CONF_FENCE_FAIL, CONF_FENCE_HANG};
    group->fencing_count = load_some_items(self, entry);
    conf_fence *fencing = LOAD_ARRAY(self, conf_fence, group->fencing_count);
    for (size_t i = 0; i < group->fencing_count; i++) {
        tree_entry item = load_item(entry, i);
        fencing[i] = meanings[load_choice(self, &item, "fencing method", NAME_LIST(names))];
    }
    group->fencing = fencing;
}

static void load_observers(loader *self, const tree_entry *entry, node_group *group)
{
    bool *observers = LOAD_ARRAY(self, bool, group->count);
    for (size_t i = 0; i < load_item_count(entry); i++) {
        tree_entry item = load_item(entry, i);
        uint32_t index = load_member(self, &item, group, NULL);
        if (index == group->active)
            load_refuse(self, item.value,
                        "`%s` starts active, so it cannot be an observer; set `active` to another",
                        item.value->text);
        observers[index] = true;
        group->observers = observers;
    }
}

static void load_master(loader *self, const fields *given, node_group *group)
{
    static const char *const modes[] = {"automatic", "manual"};
    const tree_entry *active = given->of[KEY_ACTIVE];
    if (active && strcasecmp(load_text(self, active), "none") != 0)
        group->active = load_member(self, active, group, "none");
    else if (active && group->count == 1)
        load_refuse(self, active->value,
                    "a lone master is always active; `none` needs a count of 2 or more");
    else if (active)
        group->active = GROUP_NO_ACTIVE;
    if (given->of[KEY_FAILOVER])
        group->failover = load_choice(self, given->of[KEY_FAILOVER], "failover", NAME_LIST(modes))
                              ? FAILOVER_MANUAL
                              : FAILOVER_AUTOMATIC;
    if (given->of[KEY_OBSERVERS])
        load_observers(self, given->of[KEY_OBSERVERS], group);
    if (given->of[KEY_FENCING])
        load_fencing(self, given->of[KEY_FENCING], group);
    if (given->of[KEY_APPLICATION_TIME])
        group->application_ns = load_time_ns(self, given->of[KEY_APPLICATION_TIME]);
}

/* Adds the group with its role and count, which is all that other groups depend on. */
static const node_group *declare_group(loader *self, const tree_entry *entry)
{
    check_name(self, entry->key);
    fields given = fields_read(self, entry->value, SHAPE_GROUP);
    const tree_entry *role_entry = fields_need(self, &given, KEY_ROLE);
    const node_role *role = load_role(self, role_entry);
    check_keys_fit(self, &given, role);

    node_layout *layout = &self->loaded->layout;
    const node_group *rival = role->traits & ROLE_ONE_GROUP ? layout_find_role(layout, role) : NULL;
    if (rival)
        load_refuse(self, role_entry->value, "a cluster has one %s group, and `%s` is already that",
                    role->name, rival->name);
    node_group *group = layout_add_group(layout, self->heap, entry->key->text, role);

    const tree_entry *count = given.of[KEY_COUNT];
    if (count)
        group->count = (uint32_t)load_count(self, count, 1, MOST_NODES);
    if (count && group->count > 1 && role->traits & ROLE_ONE_NODE)
        load_refuse(self, count->value,
                    "one %s node stands for a whole quorum, so `count` must be 1", role->name);
    return group;
}

static void load_identity(loader *self, const fields *given, node_group *group)
{
    const tree_entry *const *of = given->of;
    if (of[KEY_USER])
        group->user = load_text(self, of[KEY_USER]);
    if (of[KEY_REAL_USER])
        group->real_user = load_text(self, of[KEY_REAL_USER]);
    if (of[KEY_KEYTAB])
        group->keytab = load_beside(self, self->loaded->path, load_text(self, of[KEY_KEYTAB]));
    group->uses_token = of[KEY_TOKEN] && load_bool(self, of[KEY_TOKEN]);
    if (group->uses_token) {
        fields_exclude(self, given, KEY_TOKEN, KEY_REAL_USER);
        fields_exclude(self, given, KEY_TOKEN, KEY_KEYTAB);
    }
}

static void load_group(loader *self, const tree_entry *entry, node_group *group)
{
    const node_layout *layout = &self->loaded->layout;
    fields given = fields_read(self, entry->value, SHAPE_GROUP);
    if (group->role->needs && !layout_find_role(layout, group->role->needs))
        load_refuse(self, entry->key, "the role %s needs a group with the role %s",
                    group->role->name, group->role->needs->name);
    group->conf = load_settings(self, given.of[KEY_CONF], layout->conf);
    if (given.of[KEY_RACKS])
        group->racks = (uint32_t)load_count(self, given.of[KEY_RACKS], 1, group->count);
    if (given.of[KEY_STARTUP])
        group->startup_ns = load_time_ns(self, given.of[KEY_STARTUP]);
    if (given.of[KEY_SERVICE_TIME])
        load_service_times(self, given.of[KEY_SERVICE_TIME], group);
    if (given.of[KEY_ADDRESS])
        load_addresses(self, given.of[KEY_ADDRESS], group);
    if (given.of[KEY_PORT])
        load_ports(self, given.of[KEY_PORT], group);
    load_master(self, &given, group);
    group->params = load_params(self, given.of[KEY_PARAMS], entry->key, group->role);
    if (given.of[KEY_THREADS])
        group->threads = (uint32_t)load_count(self, given.of[KEY_THREADS], 1, MOST_THREADS);
    load_identity(self, &given, group);
    if (given.of[KEY_CALLER_CONTEXT])
        group->caller_context.text = load_text(self, given.of[KEY_CALLER_CONTEXT]);
    if (given.of[KEY_WORKLOAD])
        load_workload(self, given.of[KEY_WORKLOAD], group);
}

const node_group *load_index_groups(loader *self)
{
    for (const node_group *group = self->loaded->layout.groups; group; group = group->next) {
        if (role_method(group->role, 0))
            group_list_add(self, &self->servers, group);
        if (group->owner) {
            group_list_add(self, &self->helpers, group);
            continue;
        }
        const node_group *clash = find_group(self, group->name);
        if (clash && clash != group)
            return clash;
    }
    return NULL;
}

static void complete_layout(loader *self, const tree *map)
{
    layout_complete(&self->loaded->layout, self->heap);
    for (node_group *group = self->loaded->layout.groups; group; group = group->next)
        if (!group->params)
            group->params = load_params(self, NULL, map, group->role);
    const node_group *clash = load_index_groups(self);
    if (clash)
        load_refuse(self, tree_find(map, clash->name)->key,
                    "the masters imply a group named `%s`; give this one another name",
                    clash->name);
}

/* Two nodes can share a name only if one's group is also named like a node of the other's. */
static void check_no_group_is_a_node(loader *self, const tree *map)
{
    for (size_t i = 0; i < map->count; i++) {
        const tree *key = map->entries[i].key;
        uint32_t index;
        const node_group *other = find_node(self, key->text, &index);
        if (other)
            load_refuse(self, key, "`%s` is already a node of `%s`; give this group another name",
                        key->text, other->name);
    }
}

void load_groups(loader *self, const tree_entry *entry)
{
    const tree *map = load_map(self, entry->value, "`nodes`");
    if (!map->count)
        load_refuse(self, entry->key, "`nodes` needs at least one group");
    if (map->count > MOST_GROUPS)
        load_refuse(self, map->entries[MOST_GROUPS].key, "a scenario has at most %d groups",
                    MOST_GROUPS);
    uint32_t node_count = 0;
    for (size_t i = 0; i < map->count; i++) {
        node_count += declare_group(self, &map->entries[i])->count;
        if (node_count > MOST_NODES)
            load_refuse(self, map->entries[i].key, "a scenario has at most %d nodes in all",
                        MOST_NODES);
    }

    const tree_entry *next = map->entries;
    for (node_group *group = self->loaded->layout.groups; group; group = group->next)
        load_group(self, next++, group);
    complete_layout(self, map);
    check_no_group_is_a_node(self, map);
}
