/* What clients are told about queues. The one leaf has all of the root's capacity, so the two
 * differ only in name. */
#include "nodes/yarn/attempt.h"
#include "nodes/yarn/rm_clients.h"
#include "rpc/message.h"

/* Hadoop calls a user active who waits for a container in a cluster that has nodes. */
static int64_t count_active_users(resourcemanager *rm)
{
    rpc_heap *heap = &rm_host(rm)->heap;
    rpc_map users = {0};
    for (const application *app = rpc_map_first(&rm->applications); app; app = rpc_map_next(app))
        if (app->is_waiting || (app->attempt && !TAILQ_EMPTY(&app->attempt->asks)))
            rpc_set_add(&users, heap, app->record.user, strlen(app->record.user));
    int64_t count = (int64_t)rpc_map_count(&users);
    rpc_map_clear(&users, rpc_free);
    return count;
}

static Yarn__QueueStatistics statistics_of(resourcemanager *rm)
{
    resources allocated = rm->used, pending = {0}, total = rm_capacity(rm)->total;
    int64_t admitted = 0, running = 0;
    for (application *app = rpc_map_first(&rm->applications); app; app = rpc_map_next(app)) {
        admitted += app->is_admitted;
        running += application_holdings(app).cores > 0;
        if (app->is_waiting)
            resources_add(&pending, app->record.memory_mb, 1);
        for (const container_ask *ask = app->attempt ? TAILQ_FIRST(&app->attempt->asks) : NULL; ask;
             ask = TAILQ_NEXT(ask, link))
            resources_add(&pending, ask->memory_mb, ask->count);
    }
    Yarn__QueueStatistics statistics = YARN__QUEUE_STATISTICS__INIT, *all = &statistics;
    YARN_SET(all, submitted, rm->counts.submitted);
    YARN_SET(all, running, running);
    YARN_SET(all, pending, admitted - running);
    YARN_SET(all, completed, rm->counts.completed);
    YARN_SET(all, killed, rm->counts.killed);
    YARN_SET(all, failed, rm->counts.failed);
    YARN_SET(all, active_users, total.memory_mb ? count_active_users(rm) : 0);
    YARN_SET(all, available_mb, RPC_MAX(total.memory_mb - allocated.memory_mb, 0));
    YARN_SET(all, allocated_mb, allocated.memory_mb);
    YARN_SET(all, pending_mb, pending.memory_mb);
    YARN_SET(all, available_cores, RPC_MAX(total.cores - allocated.cores, 0));
    YARN_SET(all, allocated_cores, allocated.cores);
    YARN_SET(all, pending_cores, pending.cores);
    YARN_SET(all, allocated_containers, allocated.cores);
    YARN_SET(all, pending_containers, pending.cores);
    /* Hadoop's client reads an absent count as -1, and these are all 0. */
    all->has_reserved_mb = all->has_reserved_cores = all->has_reserved_containers = true;
    return statistics;
}

static Yarn__QueueInfo describe_leaf(resourcemanager *rm, Yarn__QueueStatistics *statistics)
{
    static char *const any_label[] = {"*"};
    Yarn__QueueInfo leaf = YARN__QUEUE_INFO__INIT;
    leaf.name = LEAF_QUEUE_NAME;
    leaf.path = LEAF_QUEUE;
    leaf.scheduler_type = "CapacityScheduler";
    leaf.statistics = statistics;
    leaf.accessible_node_labels = (char **)any_label;
    leaf.n_accessible_node_labels = 1;
    YARN_SET(&leaf, state, YARN__QUEUE_STATE__Q_RUNNING);
    YARN_SET(&leaf, capacity, 1);
    YARN_SET(&leaf, maximum_capacity, 1);
    YARN_SET(&leaf, current_capacity,
             yarn_fraction(statistics->allocated_mb, rm_capacity(rm)->total.memory_mb));
    YARN_SET(&leaf, weight, -1);
    YARN_SET(&leaf, max_parallel_apps, INT32_MAX);
    YARN_SET(&leaf, preemption_disabled, true);
    YARN_SET(&leaf, intra_queue_preemption_disabled, true);
    return leaf;
}

static void list_applications(resourcemanager *rm, Yarn__QueueInfo *queue)
{
    queue->applications = rpc_arena_alloc(
        rpc_scratch(rm_host(rm)), rpc_map_count(&rm->applications) * sizeof *queue->applications);
    for (application *app = rpc_map_first(&rm->applications); app; app = rpc_map_next(app))
        if (app->is_admitted)
            queue->applications[queue->n_applications++] = rm_report_application(app);
}

void rm_get_queue_info(void *context, rpc_incoming *call, const void *request)
{
    resourcemanager *rm = context;
    const Yarn__GetQueueInfoRequest *asked = request;
    const char *path = asked->name ? rm_queue_path(asked->name) : "";
    bool is_root = strcmp(path, ROOT_QUEUE) == 0;
    if (!is_root && strcmp(path, LEAF_QUEUE) != 0) {
        rpc_reply_empty(call);
        return;
    }
    Yarn__QueueStatistics statistics = statistics_of(rm);
    Yarn__QueueInfo queue = describe_leaf(rm, &statistics);
    rpc_buffer encoded_leaf = {0};
    if (is_root && asked->include_children)
        rpc_message_append(&encoded_leaf, &rm_host(rm)->heap, &queue);
    queue.children = &(ProtobufCBinaryData){encoded_leaf.size, encoded_leaf.bytes};
    queue.n_children = encoded_leaf.size > 0;
    if (is_root)
        queue.name = queue.path = ROOT_QUEUE;
    if (asked->include_applications)
        list_applications(rm, &queue);
    Yarn__GetQueueInfoResponse response = YARN__GET_QUEUE_INFO_RESPONSE__INIT;
    response.queue = &queue;
    rpc_reply(call, &response);
    rpc_buffer_free(&encoded_leaf);
}

/* With ACLs off, which is Hadoop's default, everyone may do everything. */
void rm_get_queue_user_acls(void *context, rpc_incoming *call, const void *request)
{
    (void)context, (void)request;
    Yarn__QueueACL rights[] = {YARN__QUEUE_ACL__QACL_SUBMIT_APPLICATIONS,
                               YARN__QUEUE_ACL__QACL_ADMINISTER_QUEUE};
    Yarn__QueueUserACLInfo root = YARN__QUEUE_USER_ACLINFO__INIT;
    root.queue = ROOT_QUEUE;
    root.rights = rights;
    root.n_rights = RPC_COUNT(rights);
    Yarn__QueueUserACLInfo leaf = root;
    leaf.queue = LEAF_QUEUE;
    Yarn__GetQueueUserAclsInfoResponse response = YARN__GET_QUEUE_USER_ACLS_INFO_RESPONSE__INIT;
    response.queues = (Yarn__QueueUserACLInfo *[]){&root, &leaf};
    response.n_queues = 2;
    rpc_reply(call, &response);
}
