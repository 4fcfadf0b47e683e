/* What the site files tell a client, and which master it could have reached. */
#include "nodes/hadoop.h"
#include "scenarios/engine/outside/internal.h"

enum {
    HDFS,
    YARN
};

/* Hadoop's client looks at the clock once per ping. */
static int64_t timeout_ns(const conf *settings)
{
    int64_t asked_ns = RPC_MAX(conf_get(settings, CONF_IPC_RPC_TIMEOUT), 0);
    int64_t ping_ns = conf_get(settings, CONF_IPC_PING_INTERVAL);
    if (!conf_get(settings, CONF_IPC_PING) || ping_ns >= asked_ns)
        return asked_ns;
    return (asked_ns + ping_ns - 1) / ping_ns * ping_ns;
}

void masters_init(outside *self)
{
    const node_layout *layout = self->cluster->layout;
    const conf *settings = layout->conf;
    int64_t rm_interval_ns = conf_get(settings, CONF_YARN_CONNECT_RETRY_INTERVAL);
    int64_t rm_base_ns = conf_get_or(settings, CONF_YARN_FAILOVER_SLEEP_BASE, rm_interval_ns);
    int64_t rm_attempts = conf_get(settings, CONF_YARN_FAILOVER_ATTEMPTS);
    int64_t rm_wait_ns = conf_get(settings, CONF_YARN_CONNECT_MAX_WAIT);
    self->timeout_ns = timeout_ns(settings);
    self->masters[HDFS] = (master_view){
        .group = layout_find_role(layout, &namenode_role),
        .sleep_base_ns = conf_get(settings, CONF_DFS_FAILOVER_SLEEP_BASE),
        .sleep_max_ns = conf_get(settings, CONF_DFS_FAILOVER_SLEEP_MAX),
    };
    self->masters[YARN] = (master_view){
        .group = layout_find_role(layout, &resourcemanager_role),
        .sleep_base_ns = RPC_MIN(rm_base_ns, rm_interval_ns),
        .sleep_max_ns = conf_get_or(settings, CONF_YARN_FAILOVER_SLEEP_MAX, rm_interval_ns),
    };
    int64_t failovers[] = {[HDFS] = conf_get(settings, CONF_DFS_FAILOVER_ATTEMPTS),
                           [YARN] = rm_attempts >= 0 ? rm_attempts
                                    : rm_wait_ns < 0 ? INT32_MAX
                                                     : rm_wait_ns / rm_base_ns};
    for (size_t i = 0; i < RPC_COUNT(self->masters); i++) {
        const node_group *group = self->masters[i].group;
        self->masters[i].may_fail_over =
            group && group_is_ha(group) && !group->addresses && failovers[i] >= group->count;
    }
}

static bool is_reachable(const outside *self, const node *master)
{
    const sim_links *links = &self->network->links;
    const rpc_host *client = &self->network->outside;
    return !master->host.freezes && !sim_links_have(links, FAULT_RESET, client, &master->host) &&
           !sim_links_have(links, FAULT_PARTITION, client, &master->host) &&
           !sim_links_have(links, FAULT_PARTITION, &master->host, client);
}

static void look_at(const outside *self, master_view *view)
{
    const node *first = &self->cluster->nodes[view->group->first_node];
    const node *active = NULL, *down = NULL;
    bool is_any_open = false;
    for (const node *master = first; master < first + view->group->count; master++) {
        bool is_open = !SLIST_EMPTY(&master->host.listeners);
        is_any_open |= is_open;
        if (!is_reachable(self, master))
            continue;
        active = is_open && master->active ? master : active;
        down = !is_open && !down ? master : down;
    }
    if (active != view->active)
        view->active_since_ns = outside_now_ns(self);
    if (!is_any_open)
        view->all_closed_ns = outside_now_ns(self);
    view->active = active;
    view->refusing = down;
}

void masters_look(outside *self)
{
    for (size_t i = 0; i < RPC_COUNT(self->masters); i++)
        if (self->masters[i].may_fail_over)
            look_at(self, &self->masters[i]);
}

master_view *masters_serving(outside *self, const node *server, const char *protocol)
{
    const rpc_protocol *protocols[] = {
        [HDFS] = &hdfs_client_protocol, [YARN] = &yarn_client_protocol};
    for (size_t i = 0; i < RPC_COUNT(self->masters); i++)
        if (self->masters[i].group == server->group && strcmp(protocols[i]->name, protocol) == 0)
            return &self->masters[i];
    return NULL;
}
