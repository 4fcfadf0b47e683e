/* ResourceTracker. Only an active ResourceManager listens for it. A retried heartbeat has a new
 * call id, so duplicates are told by their response ids. */
#include "nodes/yarn/attempt.h"
#include "proto/resource_tracker.pb-c.h"

static void set_state(resourcemanager *rm, managed_node *nm, Yarn__NodeState state)
{
    if (nm->state == state)
        return;
    nm->state = state;
    rm->capacity.is_current = false;
    if (state != NODE_STATE(RUNNING))
        rm_vacate(nm, false);
}

static void on_node_lost(void *context, worker *dead)
{
    managed_node *nm = (managed_node *)dead;
    /* One that was only expected stays out of the reports. */
    if (nm->state == NODE_STATE(NEW))
        rm_vacate(nm, false);
    else if (nm->state != NODE_STATE(SHUTDOWN))
        set_state(context, nm, NODE_STATE(LOST));
}

void rm_watch_nodes(resourcemanager *rm)
{
    int64_t expiry_ns = node_conf(rm->self, CONF_YARN_NODE_EXPIRY);
    liveness_rules rules = {.stale_ns = RPC_NEVER,
                            .dead_ns = expiry_ns,
                            .scan_interval_ns = expiry_ns / 3,
                            .died = on_node_lost,
                            .context = rm};
    liveness_start(&rm->nodes, rm->self, &rules);
}

void rm_forget_nodes(resourcemanager *rm)
{
    for (managed_node *nm = rpc_map_first(&rm->nodes.workers); nm; nm = rpc_map_next(nm))
        rpc_free(nm->health_report);
    if (rm->nodes.master)
        liveness_stop(&rm->nodes);
    rm->capacity.is_current = false;
}

/* The port as eight letters, then the host. Every heartbeat needs one, so printf is kept out. */
static const char *key_of(const resourcemanager *rm, const char *host, int32_t port)
{
    const size_t letters = 2 * sizeof port, host_size = strlen(host) + 1;
    char *key = rpc_arena_alloc(rpc_scratch(rm_host(rm)), letters + host_size);
    for (size_t i = 0; i < letters; i++)
        key[i] = (char)('a' + ((uint32_t)port >> 4 * i & 15));
    memcpy(key + letters, host, host_size);
    return key;
}

static managed_node *enter(resourcemanager *rm, const char *host, int32_t port)
{
    managed_node *nm = liveness_enter(&rm->nodes, key_of(rm, host, port), host, sizeof *nm);
    if (!nm->state) {
        nm->state = NODE_STATE(NEW);
        nm->port = port;
        nm->number = (uint32_t)rpc_map_count(&rm->nodes.workers);
        TAILQ_INIT(&nm->applications);
        TAILQ_INIT(&nm->containers);
    }
    return nm;
}

static managed_node *find_active(const resourcemanager *rm, const Yarn__NodeId *id)
{
    managed_node *nm = liveness_find(&rm->nodes, key_of(rm, id->host, id->port));
    return nm && (nm->state == NODE_STATE(RUNNING) || nm->state == NODE_STATE(UNHEALTHY)) ? nm
                                                                                          : NULL;
}

managed_node *rm_expect_node(resourcemanager *rm, const char *host, int32_t port)
{
    managed_node *awaited = enter(rm, host, port);
    liveness_expect(&rm->nodes, &awaited->worker);
    return awaited;
}

static bool names_node_or_throw(const Yarn__NodeId *id, rpc_incoming *call)
{
    if (!id || !id->host)
        rpc_throw(call, YARN_NULL_EXCEPTION, "The request names no node");
    return id && id->host;
}

static void take_health(resourcemanager *rm, managed_node *nm, const Yarn__NodeStatus *status)
{
    const Yarn__NodeHealthStatus *health = status ? status->health : NULL;
    const char *report = health ? health->health_report : NULL;
    rpc_free(nm->health_report);
    nm->health_report = report && *report ? rpc_copy_text(&rm_host(rm)->heap, report) : NULL;
    nm->health_report_ms = health ? health->last_health_report_time : rpc_wall_ms(rm_host(rm));
    set_state(rm, nm,
              !health || health->is_node_healthy ? NODE_STATE(RUNNING) : NODE_STATE(UNHEALTHY));
}

static void enrol(resourcemanager *rm, const Yarn__RegisterNodeManagerRequest *request)
{
    managed_node *nm = enter(rm, request->node_id->host, request->node_id->port);
    nm->own = yarn_find_node(rm->self, nm->worker.name, nm->port);
    rm_reconcile(rm, nm, request, nm->state == NODE_STATE(NEW));
    /* A node that was in step and registers again has restarted. */
    rm_vacate(nm, !nm->response_id);
    nm->response_id = 0;
    nm->http_port = request->http_port;
    nm->capability = (resources){RPC_MIN(request->resource->memory, INT32_MAX),
                                 request->resource->virtual_cores};
    rm->capacity.is_current = false;
    take_health(rm, nm, request->node_status);
    liveness_heard(&rm->nodes, &nm->worker);
}

static void register_node_manager(void *context, rpc_incoming *call, const void *message)
{
    resourcemanager *rm = context;
    const Yarn__RegisterNodeManagerRequest *request = message;
    if (!names_node_or_throw(request->node_id, call))
        return;
    Yarn__RegisterNodeManagerResponse response = YARN__REGISTER_NODE_MANAGER_RESPONSE__INIT;
    response.has_node_action = true;
    Yarn__MasterKey grant_key = yarn_key_message(&rm->keys.container);
    Yarn__MasterKey nm_key = yarn_key_message(&rm->keys.nm);

    int64_t least_mb = node_conf(rm->self, CONF_YARN_MIN_ALLOCATION_MB);
    const Yarn__Resource *offered = request->resource;
    if (offered && offered->memory >= least_mb && offered->virtual_cores >= 1) {
        enrol(rm, request);
        response.container_token_master_key = &grant_key;
        response.nm_token_master_key = &nm_key;
        response.has_rm_identifier = true;
        response.rm_identifier = rm->cluster_timestamp;
        response.rm_version = HADOOP_VERSION;
    } else {
        response.node_action = YARN__NODE_ACTION__SHUTDOWN;
        response.diagnostics =
            rpc_arena_format(rpc_scratch(rm_host(rm)),
                             "a node needs at least %lld MiB and one core", (long long)least_mb);
    }
    rpc_reply(call, &response);
}

static void unregister_node_manager(void *context, rpc_incoming *call, const void *message)
{
    const Yarn__NodeId *id = ((const Yarn__UnRegisterNodeManagerRequest *)message)->node_id;
    if (!names_node_or_throw(id, call))
        return;
    managed_node *leaving = find_active(context, id);
    if (leaving)
        set_state(context, leaving, NODE_STATE(SHUTDOWN));
    rpc_reply_empty(call);
}

static void node_heartbeat(void *context, rpc_incoming *call, const void *message)
{
    resourcemanager *rm = context;
    const Yarn__NodeStatus *status = ((const Yarn__NodeHeartbeatRequest *)message)->node_status;
    if (!names_node_or_throw(status ? status->node_id : NULL, call))
        return;
    managed_node *sender = find_active(rm, status->node_id);
    if (sender)
        liveness_heard(&rm->nodes, &sender->worker);
    if (sender && status->response_id == sender->response_id) {
        sender->response_id = yarn_next_response_id(sender->response_id);
        take_health(rm, sender, status);
        if (sender->state == NODE_STATE(RUNNING))
            rm_schedule_on(rm, sender);
    }
    Yarn__NodeHeartbeatResponse response = YARN__NODE_HEARTBEAT_RESPONSE__INIT;
    response.has_node_action = true;
    if (sender && yarn_next_response_id(status->response_id) == sender->response_id) {
        response.has_response_id = response.has_next_heartbeat_interval = true;
        response.response_id = sender->response_id;
        if (status->n_containers)
            rm_take_statuses(rm, sender, status, &response);
        response.next_heartbeat_interval =
            node_conf(rm->self, CONF_YARN_HEARTBEAT_INTERVAL) / RPC_MS;
    } else {
        response.node_action = YARN__NODE_ACTION__RESYNC;
    }
    rpc_reply(call, &response);
}

static const rpc_method methods[] = {
    {"registerNodeManager", register_node_manager, RPC_IDEMPOTENT, RPC_LOCK_NONE, 100 * RPC_US,
     NULL},
    {"nodeHeartbeat", node_heartbeat, RPC_AT_MOST_ONCE, RPC_LOCK_NONE, 21 * RPC_US, NULL},
    {"unRegisterNodeManager", unregister_node_manager, RPC_IDEMPOTENT, RPC_LOCK_NONE, 20 * RPC_US,
     NULL},
};

const rpc_protocol resource_tracker_protocol = {RPC_HADOOP "yarn.server.api.ResourceTrackerPB",
                                                1,
                                                &yarn__resource_tracker_service__descriptor,
                                                methods,
                                                RPC_COUNT(methods),
                                                NULL};
