#include "nodes/yarn/containers.h"

#include <stdlib.h>

#define CONTAINERS_VARIABLE "RPCSIM_CONTAINERS"
#define TIME_VARIABLE "RPCSIM_CONTAINER_MS"

container_key attempt_key_of(const Yarn__ApplicationAttemptId *id)
{
    if (!id || !id->application_id)
        return (container_key){0};
    return (container_key){id->application_id->cluster_timestamp, id->application_id->id,
                           id->attempt, 0};
}

container_key container_key_of(const Yarn__ContainerId *id)
{
    container_key key = attempt_key_of(id ? id->attempt_id : NULL);
    key.number = id ? id->id : 0;
    return key;
}

Yarn__ApplicationAttemptId *attempt_id_of(rpc_host *host, container_key key)
{
    Yarn__ApplicationAttemptId *id = YARN_NEW(host, application_attempt_id);
    id->application_id = YARN_NEW(host, application_id);
    *id->application_id = yarn_application_id(key.cluster_timestamp, key.application);
    YARN_SET(id, attempt, key.attempt);
    return id;
}

Yarn__ContainerId *container_id_of(rpc_host *host, container_key key)
{
    Yarn__ContainerId *id = YARN_NEW(host, container_id);
    id->attempt_id = attempt_id_of(host, key);
    YARN_SET(id, id, key.number);
    return id;
}

char *attempt_name(rpc_host *host, container_key key)
{
    return rpc_arena_format(rpc_scratch(host), "appattempt_%lld_%04d_%06d",
                            (long long)key.cluster_timestamp, key.application, key.attempt);
}

char *container_name(rpc_host *host, container_key key)
{
    rpc_arena *scratch = rpc_scratch(host);
    long long epoch = key.number >> CONTAINER_EPOCH_SHIFT;
    return rpc_arena_format(scratch, "container_%s%lld_%04d_%02d_%06lld",
                            epoch > 0 ? rpc_arena_format(scratch, "e%02lld_", epoch) : "",
                            (long long)key.cluster_timestamp, key.application, key.attempt,
                            key.number & ((1LL << CONTAINER_EPOCH_SHIFT) - 1));
}

Yarn__ContainerStatus *container_status(rpc_host *host, container_key key,
                                        Yarn__ContainerState state, int32_t exit_status,
                                        const char *diagnostics)
{
    Yarn__ContainerStatus *status = YARN_NEW(host, container_status);
    status->container_id = container_id_of(host, key);
    status->diagnostics = (char *)diagnostics;
    YARN_SET(status, state, state);
    YARN_SET(status, exit_status, exit_status);
    YARN_SET(status, sub_state,
             state == CONTAINER_STATE(COMPLETE) ? YARN__CONTAINER_SUB_STATE__CSS_DONE
                                                : YARN__CONTAINER_SUB_STATE__CSS_RUNNING);
    return status;
}

/* Leaves `*number` alone if the variable is not set. */
static bool read_variable(const Yarn__ContainerLaunchContext *launch, const char *name,
                          int64_t most, int64_t *number)
{
    for (size_t i = 0; launch && i < launch->n_environment; i++) {
        const Yarn__StringStringMap *variable = launch->environment[i];
        if (!variable->key || strcmp(variable->key, name) != 0)
            continue;
        const char *text = variable->value ? variable->value : "";
        char *end;
        *number = strtoll(text, &end, 10);
        return end != text && !end[strspn(end, " \t\r\n")] && *number >= 0 && *number <= most;
    }
    return true;
}

bool launch_plan_read(const Yarn__ContainerLaunchContext *launch, launch_plan *plan)
{
    int64_t containers = 0, container_ms = -1;
    bool is_valid =
        read_variable(launch, CONTAINERS_VARIABLE, WORKLOAD_MOST_CONTAINERS, &containers) &&
        read_variable(launch, TIME_VARIABLE, RPC_NEVER / RPC_MS, &container_ms);
    *plan = (launch_plan){(int32_t)containers, container_ms};
    return is_valid;
}

static void set_variable(rpc_host *host, Yarn__ContainerLaunchContext *launch, const char *name,
                         int64_t number)
{
    Yarn__StringStringMap *variable = YARN_NEW(host, string_string_map);
    variable->key = (char *)name;
    variable->value = rpc_arena_format(rpc_scratch(host), "%lld", (long long)number);
    launch->environment[launch->n_environment++] = variable;
}

/* Like a job's jar, it gives the container something to localize. */
static Yarn__StringLocalResourceMap *job_resource(rpc_host *host)
{
    Yarn__StringLocalResourceMap *entry = YARN_NEW(host, string_local_resource_map);
    entry->key = "job";
    entry->value = YARN_NEW(host, local_resource);
    entry->value->url = YARN_NEW(host, url);
    entry->value->url->scheme = "rpcsim";
    entry->value->url->file = "/job";
    return entry;
}

Yarn__ContainerLaunchContext *launch_plan_write(rpc_host *host, launch_plan plan)
{
    Yarn__ContainerLaunchContext *launch = YARN_NEW(host, container_launch_context);
    launch->environment = YARN_LIST(host, 2);
    if (plan.containers)
        set_variable(host, launch, CONTAINERS_VARIABLE, plan.containers);
    if (plan.container_ms >= 0)
        set_variable(host, launch, TIME_VARIABLE, plan.container_ms);
    launch->local_resources = YARN_LIST(host, 1);
    launch->local_resources[launch->n_local_resources++] = job_resource(host);
    return launch;
}

const char *yarn_reachable_host(const node *nm)
{
    uint32_t ip = nm->addresses[0].ip;
    if (ip != RPC_LOOPBACK)
        return nm->host.name;
    return rpc_arena_format(rpc_scratch(&nm->host), "%s", rpc_ip_text(ip).text);
}

static node *find_by_address(const node *self, const node_group *group, uint32_t ip, int32_t port)
{
    node *first = node_at(self, group, 0);
    for (node *each = first; each < first + group->count; each++)
        if (each->addresses[0].ip == ip && each->addresses[0].port == port)
            return each;
    return NULL;
}

static bool is_own_workers(const node_group *group)
{
    return group->role == &nodemanager_role && !group->addresses;
}

node *yarn_find_node_named(const node *self, const char *name)
{
    node *found = node_named(self, name);
    return found && is_own_workers(found->group) ? found : NULL;
}

node *yarn_find_node(const node *self, const char *host, int32_t port)
{
    uint32_t ip;
    node *found = yarn_find_node_named(self, host);
    if (found || !rpc_ip_parse(host, &ip))
        return found && found->addresses[0].port == port ? found : NULL;
    for (const node_group *group = self->cluster->layout->groups; group && !found;
         group = group->next)
        found = is_own_workers(group) ? find_by_address(self, group, ip, port) : NULL;
    return found;
}
