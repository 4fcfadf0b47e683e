#include "nodes/security/lists.h"

#include <strings.h>

#include "nodes/security/ip_range.h"

typedef struct items {
    const char *const *names;
    size_t count;
} items;

static items items_of(const node *self, const char *text)
{
    items list = {0};
    if (text)
        list.count = conf_split(&rpc_scratch(&self->host)->overflow, text, &list.names);
    return list;
}

static bool has(items list, const char *name)
{
    for (size_t i = 0; i < list.count; i++)
        if (strcmp(list.names[i], name) == 0)
            return true;
    return false;
}

/* Among other names, a star is only a name. */
static bool is_wildcard(items list)
{
    return list.count == 1 && has(list, "*");
}

bool names_allow(const node *self, const node_files *known, const char *users, const char *groups,
                 const rpc_caller *who)
{
    items user_list = items_of(self, users), group_list = items_of(self, groups);
    if (is_wildcard(user_list) || is_wildcard(group_list) || has(user_list, who->user))
        return true;
    const cluster_user *user = node_files_user(known, who->user);
    for (size_t i = 0; user && i < user->group_count; i++)
        if (has(group_list, user->groups[i]))
            return true;
    return who->real_user &&
           has(user_list, rpc_arena_format(rpc_scratch(&self->host), "~%s", who->real_user));
}

bool acl_allows(const node *self, const node_files *known, const char *acl, const rpc_caller *who)
{
    char *groups = rpc_arena_format(rpc_scratch(&self->host), "%s", acl);
    const char *users = strsep(&groups, " ");
    return names_allow(self, known, users, groups, who);
}

static bool is_called(const node *member, const char *name)
{
    return strcasecmp(name, member->host.name) == 0 || strcasecmp(name, member->group->name) == 0;
}

/* Simulated addresses are numbered as the nodes are. Over TCP all nodes share the loopback. */
static bool name_includes(const node *self, const char *name, uint32_t ip)
{
    const node_cluster *cluster = self->cluster;
    uint32_t count = cluster->layout->node_count;
    if (cluster->is_simulated) {
        uint32_t id = ip - (self->addresses[0].ip - self->host.id);
        return id < count && is_called(&cluster->nodes[id], name);
    }
    bool is_local = strcasecmp(name, "localhost") == 0;
    for (uint32_t id = 0; id < count && !is_local; id++)
        is_local = !cluster->nodes[id].group->addresses && is_called(&cluster->nodes[id], name);
    return is_local && ip == RPC_LOOPBACK;
}

bool hosts_include(const node *self, const char *hosts, uint32_t ip)
{
    items list = items_of(self, hosts);
    ip_range range;
    for (size_t i = 0; i < list.count; i++)
        if (ip_range_parse(list.names[i], &range) ? ip_range_includes(range, ip)
                                                  : name_includes(self, list.names[i], ip))
            return true;
    return is_wildcard(list);
}
