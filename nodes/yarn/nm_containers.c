/* A container's life on its node: it is localized, runs, completes, and is reported until the
 * ResourceManager says to forget it. */
#include "nodes/invariant.h"
#include "nodes/yarn/nodemanager.h"

typedef struct used_token {
    rpc_map_entry entry;
    container_key key;
    int64_t expiry_ms;
} used_token;

typedef struct spare_port {
    rpc_address address;
    uint32_t taken_in_boot; /* 0 if it is free */
} spare_port;

/* As with Hadoop's NodeManager recovery, a restart does not let a token be used again. */
typedef struct nm_disk {
    rpc_map used_tokens; /* oldest first */
    rpc_buffer ports;
} nm_disk;

static nm_disk *disk_of(node *self)
{
    if (!self->durable)
        self->durable = RPC_NEW(&self->disk, nm_disk);
    return self->durable;
}

rpc_address nm_listen_anywhere(node *self, rpc_server *server)
{
    rpc_buffer *ports = &disk_of(self)->ports;
    size_t count = ports->size / sizeof(spare_port), at = 0;
    while (at < count && ((spare_port *)(void *)ports->bytes)[at].taken_in_boot == self->boots)
        at++;
    if (at == count)
        rpc_buffer_append(ports, &self->disk, &(spare_port){{0}, 0}, sizeof(spare_port));
    spare_port *port = (spare_port *)(void *)ports->bytes + at;
    port->taken_in_boot = self->boots;
    if (rpc_server_listen(server, &port->address, &(rpc_problem){0}))
        return port->address;
    port->address = (rpc_address){0};
    if (!rpc_server_listen(server, &port->address, &self->host.loop->problem))
        self->host.loop->stopped = true;
    return port->address;
}

void nm_return_port(node *self, rpc_address address)
{
    spare_port *port = (void *)disk_of(self)->ports.bytes;
    while (port->address.port != address.port || port->taken_in_boot != self->boots)
        port++;
    port->taken_in_boot = 0;
}

bool nm_has_started(const nodemanager *nm, container_key key)
{
    return rpc_map_find(&disk_of(nm->self)->used_tokens, &key, sizeof key) ||
           nm_find_container(nm, key);
}

static void use_token(node *self, container_key key, int64_t expiry_ms)
{
    rpc_map *used = &disk_of(self)->used_tokens;
    for (used_token *oldest;
         (oldest = rpc_map_first(used)) && oldest->expiry_ms < rpc_wall_ms(&self->host);) {
        rpc_map_remove(used, oldest);
        rpc_free(oldest);
    }
    used_token *token = RPC_NEW(&self->disk, used_token);
    *token = (used_token){.key = key, .expiry_ms = expiry_ms};
    rpc_map_add(used, &self->disk, token, &token->key, sizeof key);
}

nm_container *nm_find_container(const nodemanager *nm, container_key key)
{
    return nm->work ? rpc_map_find(&nm->work->containers, &key, sizeof key) : NULL;
}

static void on_time_up(void *context)
{
    nm_container *container = context;
    rpc_mark(&container->nm->self->host, MARK_CONTAINER_FINISHED);
    nm_container_end(container, 0, "");
}

void nm_container_localized(nm_container *container)
{
    launch_plan plan = container->plan;
    if (plan.containers)
        shell_master_start(container);
    else if (plan.container_ms >= 0)
        rpc_timer_start(&container->nm->self->host, &container->timer, plan.container_ms * RPC_MS,
                        on_time_up, container);
}

void nm_start(nodemanager *nm, const Yarn__ContainerTokenIdentifier *grant,
              const Yarn__ContainerLaunchContext *launch, launch_plan plan)
{
    rpc_host *host = &nm->self->host;
    nm_container *container = RPC_NEW(&host->heap, nm_container);
    *container = (nm_container){.key = container_key_of(grant->container_id),
                                .nm = nm,
                                .grant = rpc_message_keep(&host->heap, grant),
                                .launch = rpc_message_keep(&host->heap, launch),
                                .plan = plan,
                                .exit_status = EXIT_INVALID,
                                .diagnostics = ""};
    rpc_map_add(&nm->work->containers, &host->heap, container, &container->key,
                sizeof container->key);
    use_token(nm->self, container->key, grant->expiry_ms);
    const char *name = container_name(host, container->key);
    rpc_log(host, RPC_LOG_INFO, "starts %s", name);
    rpc_mark(host, plan.containers ? MARK_MASTER_STARTED : MARK_CONTAINER_STARTED);
    node_tell(nm->self, (node_event){.kind = EVENT_CONTAINER_STARTED, .name = name});
    if (launch->n_local_resources)
        localizer_start(container);
    else
        nm_container_localized(container);
}

void nm_container_end(nm_container *container, int32_t exit_status, const char *diagnostics)
{
    rpc_host *host = &container->nm->self->host;
    if (container->is_complete)
        return;
    container->is_complete = true;
    container->exit_status = exit_status;
    container->diagnostics = diagnostics;
    rpc_timer_stop(host, &container->timer);
    localizer_stop(container);
    shell_master_stop(container);
    rpc_log(host, RPC_LOG_INFO, "%s exited with %d", container_name(host, container->key),
            exit_status);
}

static void free_container(void *context)
{
    nm_container *container = context;
    nm_container_end(container, EXIT_ABORTED, "");
    rpc_message_release(container->grant);
    rpc_message_release(container->launch);
    rpc_free(container);
}

Yarn__ContainerStatus *nm_container_status(const nm_container *container)
{
    Yarn__ContainerStatus *status = container_status(
        &container->nm->self->host, container->key,
        container->is_complete ? CONTAINER_STATE(COMPLETE) : CONTAINER_STATE(RUNNING),
        container->exit_status, container->diagnostics);
    status->capability = container->grant->resource;
    if (container->localizer)
        status->sub_state = YARN__CONTAINER_SUB_STATE__CSS_SCHEDULED;
    return status;
}

void nm_list_statuses(nodemanager *nm, Yarn__NodeStatus *status)
{
    const rpc_map *all = &nm->work->containers;
    status->containers = YARN_LIST(&nm->self->host, rpc_map_count(all));
    for (const nm_container *each = rpc_map_first(all); each; each = rpc_map_next(each))
        status->containers[status->n_containers++] = nm_container_status(each);
}

void nm_list_for_recovery(nodemanager *nm, Yarn__RegisterNodeManagerRequest *request)
{
    rpc_host *host = &nm->self->host;
    const rpc_map *all = &nm->work->containers;
    request->containers = YARN_LIST(host, rpc_map_count(all));
    for (const nm_container *each = rpc_map_first(all); each; each = rpc_map_next(each)) {
        const Yarn__ContainerStatus *now = nm_container_status(each);
        Yarn__NMContainerStatus *status = YARN_NEW(host, nmcontainer_status);
        status->container_id = now->container_id;
        status->diagnostics = now->diagnostics;
        status->resource = each->grant->resource;
        status->priority = each->grant->priority;
        YARN_SET(status, state, now->state);
        YARN_SET(status, exit_status, now->exit_status);
        request->containers[request->n_containers++] = status;
    }
}

void nm_obey(nodemanager *nm, const Yarn__NodeHeartbeatResponse *response)
{
    for (size_t i = 0; i < response->n_to_kill; i++) {
        nm_container *container = nm_find_container(nm, container_key_of(response->to_kill[i]));
        if (container)
            nm_container_end(container, EXIT_KILLED_BY_RM, "Container Killed by ResourceManager");
    }
    for (size_t i = 0; i < response->n_to_forget; i++) {
        nm_container *container = nm_find_container(nm, container_key_of(response->to_forget[i]));
        if (container && container->is_complete) {
            rpc_map_remove(&nm->work->containers, container);
            free_container(container);
        }
    }
}

void nm_drop_work(nodemanager *nm)
{
    nm_work *work = nm->work;
    rpc_map_clear(&work->containers, free_container);
    rpc_server_destroy(work->server);
    if (work->localization)
        rpc_server_destroy(work->localization);
    rpc_buffer_free(&work->old_nm_keys);
    rpc_free(work);
}
