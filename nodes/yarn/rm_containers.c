/* The ResourceManager's books of the containers that masters ask for. A node is told to forget a
 * completed container only once its master has heard, so a failover loses no completion. */
#include "nodes/yarn/attempt.h"

static void count_ask(attempt *self, container_ask *ask, int32_t count)
{
    resourcemanager *rm = self->app->rm;
    if (ask->count && !count) {
        TAILQ_REMOVE(&self->asks, ask, link);
        if (TAILQ_EMPTY(&self->asks))
            TAILQ_REMOVE(&rm->asking, self, link);
    } else if (!ask->count && count) {
        if (TAILQ_EMPTY(&self->asks))
            TAILQ_INSERT_TAIL(&rm->asking, self, link);
        container_ask *before = TAILQ_LAST(&self->asks, ask_list);
        while (before && before->key[0] > ask->key[0])
            before = TAILQ_PREV(before, ask_list, link);
        if (before)
            TAILQ_INSERT_AFTER(&self->asks, before, ask, link);
        else
            TAILQ_INSERT_HEAD(&self->asks, ask, link);
    }
    ask->count = count;
}

void attempt_ask(attempt *self, const int64_t key[2], int64_t memory_mb, int32_t count)
{
    rpc_heap *heap = &rm_host(self->app->rm)->heap;
    container_ask *ask = rpc_map_find(&self->asks_by_key, key, sizeof ask->key);
    if (!ask) {
        ask = RPC_NEW(heap, container_ask);
        memcpy(ask->key, key, sizeof ask->key);
        rpc_map_add(&self->asks_by_key, heap, ask, ask->key, sizeof ask->key);
    }
    ask->memory_mb = memory_mb;
    count_ask(self, ask, count);
}

static rpc_host *host_of(const rm_container *container)
{
    return rm_host(container->owner->app->rm);
}

static bool is_news(const rm_container *container)
{
    return container->phase != CONTAINER_ACQUIRED && container->phase != CONTAINER_RUNNING;
}

static void set_phase(rm_container *container, container_phase phase)
{
    attempt *owner = container->owner;
    if (is_news(container)) {
        TAILQ_REMOVE(&owner->news, container, in_news);
        owner->news_count--;
    }
    container->phase = phase;
    if (is_news(container)) {
        TAILQ_INSERT_TAIL(&owner->news, container, in_news);
        owner->news_count++;
    }
    rpc_timer_stop(host_of(container), &container->expiry);
}

static int64_t plus_product(int64_t sum, int64_t amount, int64_t span_ms)
{
    return RPC_MIN(sum + rpc_scale(amount, span_ms * RPC_PPM), RPC_NEVER);
}

void attempt_account(attempt *self)
{
    Yarn__StoredApplication *record = &self->app->record;
    int64_t span_ms = rpc_now_ns(rm_host(self->app->rm)) / RPC_MS - self->accounted_ms;
    self->accounted_ms += span_ms;
    YARN_SET(record, task_mb_ms, plus_product(record->task_mb_ms, self->used.memory_mb, span_ms));
    YARN_SET(record, task_core_ms, plus_product(record->task_core_ms, self->used.cores, span_ms));
}

static void charge(const rm_container *container, int64_t sign)
{
    attempt_account(container->owner);
    resources *books[] = {&container->node->used, &container->owner->used,
                          &container->owner->app->rm->used};
    for (size_t i = 0; i < RPC_COUNT(books); i++)
        resources_add(books[i], container->memory_mb, sign);
}

static rm_container *add(attempt *owner, int64_t number, managed_node *nm, int64_t memory_mb)
{
    rpc_heap *heap = &rm_host(owner->app->rm)->heap;
    rm_container *container = RPC_NEW(heap, rm_container);
    *container = (rm_container){.key = owner->key,
                                .owner = owner,
                                .node = nm,
                                .memory_mb = memory_mb,
                                .phase = CONTAINER_RUNNING};
    container->key.number = number;
    rpc_map_add(&owner->containers, heap, container, &container->key, sizeof container->key);
    TAILQ_INSERT_TAIL(&nm->containers, container, on_node);
    charge(container, 1);
    return container;
}

static void leave_node(rm_container *container)
{
    if (!container->node)
        return;
    charge(container, -1);
    TAILQ_REMOVE(&container->node->containers, container, on_node);
    container->node = NULL;
}

static void forget(rm_container *container)
{
    leave_node(container);
    set_phase(container, CONTAINER_RUNNING);
    rpc_map_remove(&container->owner->containers, container);
    rpc_free(container);
}

/* One that its master never heard of is asked for again. */
static void complete(rm_container *container, int32_t exit_status, const char *diagnostics)
{
    attempt *owner = container->owner;
    if (container->phase == CONTAINER_ALLOCATED) {
        container_ask *ask =
            rpc_map_find(&owner->asks_by_key, container->ask_key, sizeof container->ask_key);
        count_ask(owner, ask, ask->count + (ask->count < INT32_MAX));
        forget(container);
    } else if (container->node) {
        leave_node(container);
        container->exit_status = exit_status;
        container->diagnostics = diagnostics;
        set_phase(container, CONTAINER_COMPLETED);
    }
}

void attempt_forget_containers(attempt *self)
{
    for (rm_container *container; (container = rpc_map_first(&self->containers));)
        forget(container);
    if (!TAILQ_EMPTY(&self->asks))
        TAILQ_REMOVE(&self->app->rm->asking, self, link);
    rpc_map_clear(&self->asks_by_key, rpc_free);
}

static bool shuns(const attempt *self, const managed_node *nm)
{
    /* A simulated master's containers go to no node that would really launch them. */
    if (!nm->own && !application_is_unmanaged(self->app))
        return true;
    if (!rpc_map_count(&self->blacklist))
        return false;
    const char *host = rm_reachable_node_id(rm_host(self->app->rm), nm)->host;
    return rpc_map_find(&self->blacklist, host, strlen(host)) ||
           rpc_map_find(&self->blacklist, nm->worker.name, strlen(nm->worker.name));
}

void rm_allocate_on(resourcemanager *rm, managed_node *nm)
{
    for (attempt *asker = TAILQ_FIRST(&rm->asking), *next; asker && rm_free_mb(nm) > 0;
         asker = next) {
        next = TAILQ_NEXT(asker, link);
        if (shuns(asker, nm))
            continue;
        for (container_ask *ask;
             (ask = TAILQ_FIRST(&asker->asks)) && ask->memory_mb <= rm_free_mb(nm);) {
            rm_container *container = add(asker, attempt_next_container(asker), nm, ask->memory_mb);
            memcpy(container->ask_key, ask->key, sizeof ask->key);
            set_phase(container, CONTAINER_ALLOCATED);
            count_ask(asker, ask, ask->count - 1);
            rpc_mark(rm_host(rm), MARK_CONTAINER_ALLOCATED);
        }
    }
}

static void on_unused(void *context)
{
    complete(context, EXIT_ABORTED, "Container expired since it was unused");
}

void attempt_news_told(attempt *self)
{
    const node *manager = self->app->rm->self;
    for (size_t left = self->news_count; left > 0; left--) {
        rm_container *container = TAILQ_FIRST(&self->news);
        if (container->phase == CONTAINER_REPORTED) {
            forget(container);
        } else if (container->phase == CONTAINER_COMPLETED) {
            set_phase(container, CONTAINER_REPORTED);
        } else {
            set_phase(container, CONTAINER_ACQUIRED);
            rpc_timer_start(host_of(container), &container->expiry,
                            node_conf(manager, CONF_YARN_CONTAINER_EXPIRY), on_unused, container);
        }
    }
}

static rm_container *find(const attempt *owner, container_key key)
{
    return owner ? rpc_map_find(&owner->containers, &key, sizeof key) : NULL;
}

void attempt_release(attempt *self, container_key key)
{
    rm_container *container = find(self, key);
    if (container)
        complete(container, EXIT_ABORTED, "Container released by application");
}

void rm_abort_containers(managed_node *nm)
{
    for (rm_container *container = TAILQ_FIRST(&nm->containers), *next; container;
         container = next) {
        next = TAILQ_NEXT(container, on_node);
        if (!container->is_listed)
            complete(container, EXIT_ABORTED, "Container released on a *lost* node");
        else
            container->is_listed = false;
    }
}

static bool is_master(const attempt *owner, container_key key, const managed_node *nm)
{
    return owner && owner->key.number == key.number && owner->app->node == nm;
}

/* Whether the node should keep the container as it is. */
static bool take_status(resourcemanager *rm, managed_node *nm, container_key key, bool is_complete,
                        int32_t exit_status)
{
    attempt *owner = rm_find_attempt(rm, key);
    if (is_master(owner, key, nm)) {
        if (is_complete)
            attempt_fail(owner, exit_status,
                         rpc_arena_format(rpc_scratch(rm_host(rm)),
                                          "its AM Container exited with exitCode: %d",
                                          exit_status));
        return !is_complete;
    }
    rm_container *container = find(owner, key);
    if (!container) {
        /* Until an application's end is durable, a new active would need its containers. */
        const application *app = rm_application_of(rm, key);
        return app && app->ending && !application_has_ended(app);
    }
    if (container->node == nm && is_complete)
        complete(container, exit_status, "");
    else if (container->node == nm && container->phase == CONTAINER_ACQUIRED)
        set_phase(container, CONTAINER_RUNNING);
    return is_complete || container->node == nm;
}

void rm_take_statuses(resourcemanager *rm, managed_node *nm, const Yarn__NodeStatus *status,
                      Yarn__NodeHeartbeatResponse *response)
{
    response->to_kill = YARN_LIST(rm_host(rm), status->n_containers);
    response->to_forget = YARN_LIST(rm_host(rm), status->n_containers);
    for (size_t i = 0; i < status->n_containers; i++) {
        const Yarn__ContainerStatus *each = status->containers[i];
        bool is_complete = each->state == CONTAINER_STATE(COMPLETE);
        if (!each->container_id || take_status(rm, nm, container_key_of(each->container_id),
                                               is_complete, each->exit_status))
            continue;
        if (is_complete)
            response->to_forget[response->n_to_forget++] = each->container_id;
        else
            response->to_kill[response->n_to_kill++] = each->container_id;
    }
}

void rm_reconcile(resourcemanager *rm, managed_node *nm,
                  const Yarn__RegisterNodeManagerRequest *request, bool is_new)
{
    for (size_t i = 0; i < request->n_containers; i++) {
        const Yarn__NMContainerStatus *each = request->containers[i];
        container_key key = container_key_of(each->container_id);
        attempt *owner = rm_find_attempt(rm, key);
        rm_container *container = find(owner, key);
        if (is_master(owner, key, nm)) {
            owner->app->is_listed = true;
        } else if (owner && !container && is_new && each->resource &&
                   key.number >> CONTAINER_EPOCH_SHIFT < rm->epoch) {
            int64_t memory_mb = RPC_MAX(RPC_MIN(each->resource->memory, INT32_MAX), 0);
            container = add(owner, key.number, nm, memory_mb);
            rpc_mark(rm_host(rm), MARK_CONTAINER_RECOVERED);
        }
        if (container && container->node == nm)
            container->is_listed = true;
    }
}
