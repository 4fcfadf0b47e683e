/* A master's containers. One that fails to start, is lost, or exits badly is released and asked for
 * again. The ResourceManager reports completions, but a new one never hears of a container whose
 * node died meanwhile, so the master asks the node about one that is overdue. */
#include "nodes/yarn/rm_proxy.h"
#include "nodes/yarn/shell_master.h"
#include "proto/yarn_node.pb-c.h"

#define OVERDUE_NS (30 * RPC_SECOND)

typedef struct known_node {
    rpc_map_entry entry;
    uint32_t host_id;
    yarn_token *token; /* kept */
    rpc_credentials credentials;
} known_node;

typedef struct task {
    rpc_map_entry entry;
    container_key key;
    shell_master *master;
    rpc_proxy *proxy;
    rpc_timer overdue;
} task;

static rpc_host *host_of(const shell_master *master)
{
    return &master->self->host;
}

int32_t shell_tasks_missing(const shell_master *master)
{
    return master->container->plan.containers - master->succeeded -
           (int32_t)rpc_map_count(&master->tasks);
}

static void release(shell_master *master, container_key key)
{
    rpc_buffer_append(&master->releases, &host_of(master)->heap, &key, sizeof key);
}

static void free_task(void *context)
{
    task *self = context;
    rpc_timer_stop(host_of(self->master), &self->overdue);
    rpc_proxy_destroy(self->proxy);
    rpc_free(self);
}

static void end_task(task *self, int32_t exit_status)
{
    shell_master *master = self->master;
    if (exit_status != 0 && !master->outcome) {
        rpc_mark(host_of(master), MARK_CONTAINER_LOST);
        release(master, self->key);
        master->must_ask = true;
    }
    rpc_map_remove(&master->tasks, self);
    free_task(self);
    if (exit_status == 0 && ++master->succeeded == master->container->plan.containers)
        shell_master_conclude(master, FINAL_STATUS(SUCCEEDED));
}

static void ask_status(void *context);

static void on_status(void *context, const void *message, const rpc_exception *error)
{
    task *self = context;
    const Yarn__GetContainerStatusesResponse *response = message;
    if (error || !response->n_statuses)
        end_task(self, EXIT_ABORTED);
    else if (response->statuses[0]->state == CONTAINER_STATE(COMPLETE))
        end_task(self, response->statuses[0]->exit_status);
    else
        rpc_timer_start(host_of(self->master), &self->overdue, OVERDUE_NS, ask_status, self);
}

static void ask_status(void *context)
{
    task *self = context;
    Yarn__ContainerId *id = container_id_of(host_of(self->master), self->key);
    Yarn__GetContainerStatusesRequest request = YARN__GET_CONTAINER_STATUSES_REQUEST__INIT;
    request.ids = &id;
    request.n_ids = 1;
    rpc_call(self->proxy, "getContainerStatuses", &request, on_status, self);
}

static void on_started(void *context, const void *response, const rpc_exception *error)
{
    task *self = context;
    rpc_host *host = host_of(self->master);
    int64_t container_ms = self->master->container->plan.container_ms;
    const char *failure = nm_start_failure(response, error);
    if (failure) {
        rpc_log(host, RPC_LOG_INFO, "could not start %s: %s", container_name(host, self->key),
                failure);
        end_task(self, EXIT_ABORTED);
    } else if (container_ms >= 0) {
        rpc_timer_start(host, &self->overdue, container_ms * RPC_MS + OVERDUE_NS, ask_status, self);
    }
}

static const node *node_of(const shell_master *master, const Yarn__NodeId *id)
{
    return id && id->host ? yarn_find_node(master->self, id->host, id->port) : NULL;
}

static known_node *find_known(const shell_master *master, const node *nm)
{
    return nm ? rpc_map_find(&master->nodes, &nm->host.id, sizeof nm->host.id) : NULL;
}

static void take_token(shell_master *master, const Yarn__NMToken *given)
{
    rpc_heap *heap = &host_of(master)->heap;
    const node *nm = node_of(master, given->node_id);
    if (!nm || !given->token)
        return;
    known_node *known = find_known(master, nm);
    if (!known) {
        known = RPC_NEW(heap, known_node);
        known->host_id = nm->host.id;
        rpc_map_add(&master->nodes, heap, known, &known->host_id, sizeof known->host_id);
    }
    rpc_message_release(known->token);
    known->token = rpc_message_keep(heap, given->token);
    known->credentials.token = yarn_token_parts(known->token);
}

static void take_container(shell_master *master, const Yarn__Container *container)
{
    rpc_host *host = host_of(master);
    container_key key = container_key_of(container->id);
    const node *nm = node_of(master, container->node_id);
    known_node *known = find_known(master, nm);
    if (rpc_map_find(&master->tasks, &key, sizeof key))
        return;
    bool is_surplus = shell_tasks_missing(master) <= 0;
    if (is_surplus)
        rpc_mark(host, MARK_CONTAINER_SURPLUS);
    if (!known || master->outcome || is_surplus) {
        release(master, key);
        master->must_ask = true;
        return;
    }
    task *self = RPC_NEW(&host->heap, task);
    *self = (task){.key = key,
                   .master = master,
                   .proxy = nm_proxy_create(master->self, master->client, nm, master->user,
                                            &known->credentials)};
    rpc_map_add(&master->tasks, &host->heap, self, &self->key, sizeof key);
    launch_plan plan = {.container_ms = master->container->plan.container_ms};
    nm_start_container(self->proxy, launch_plan_write(host, plan), container->container_token,
                       on_started, self);
}

/* After a failover a completion can be told twice. The second finds no task. */
void shell_tasks_take_news(shell_master *master, const Yarn__AllocateResponse *news)
{
    for (size_t i = 0; i < news->n_nm_tokens; i++)
        take_token(master, news->nm_tokens[i]);
    for (size_t i = 0; i < news->n_completed; i++) {
        container_key key = container_key_of(news->completed[i]->container_id);
        task *completed = rpc_map_find(&master->tasks, &key, sizeof key);
        if (completed)
            end_task(completed, news->completed[i]->exit_status);
    }
    for (size_t i = 0; i < news->n_allocated; i++)
        take_container(master, news->allocated[i]);
}

void shell_tasks_stop(shell_master *master)
{
    for (task *each = rpc_map_first(&master->tasks); each; each = rpc_map_next(each)) {
        Yarn__ContainerId *id = container_id_of(host_of(master), each->key);
        Yarn__StopContainersRequest request = YARN__STOP_CONTAINERS_REQUEST__INIT;
        request.ids = &id;
        request.n_ids = 1;
        rpc_call(each->proxy, "stopContainers", &request, rpc_ignore_reply, NULL);
    }
}

static void free_known(void *context)
{
    rpc_message_release(((known_node *)context)->token);
    rpc_free(context);
}

void shell_tasks_free(shell_master *master)
{
    rpc_map_clear(&master->tasks, free_task);
    rpc_map_clear(&master->nodes, free_known);
}
