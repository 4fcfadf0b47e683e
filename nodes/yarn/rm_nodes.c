/* ResourceTracker. Only an active ResourceManager listens for it. A retried heartbeat has a new
 * call id, so duplicates are told by their response ids. */
#include "nodes/yarn/resourcemanager.h"
#include "proto/resource_tracker.pb-c.h"

enum {
    APPLICATION_MB = 1024
};

static void on_node_lost(void *context, worker *dead)
{
    (void)context;
    rm_vacate((managed_node *)dead);
}

void rm_watch_nodes(resourcemanager *rm)
{
    int64_t expiry_ns = node_conf(rm->self, CONF_YARN_NODE_EXPIRY);
    liveness_rules rules = {.stale_ns = RPC_NEVER,
                            .dead_ns = expiry_ns,
                            .scan_interval_ns = expiry_ns / 3,
                            .died = on_node_lost};
    liveness_start(&rm->nodes, rm->self, &rules);
}

static managed_node *enter(resourcemanager *rm, const char *name)
{
    managed_node *entered = liveness_enter(&rm->nodes, name, name, sizeof(managed_node));
    if (!entered->application_count)
        TAILQ_INIT(&entered->applications);
    return entered;
}

managed_node *rm_expect_node(resourcemanager *rm, const char *name)
{
    managed_node *awaited = enter(rm, name);
    liveness_expect(&rm->nodes, &awaited->worker);
    return awaited;
}

static bool names_node_or_throw(const Yarn__NodeId *id, rpc_incoming *call)
{
    if (!id || !id->host)
        rpc_throw(call, "java.lang.NullPointerException", "The request names no node");
    return id && id->host;
}

static void register_node_manager(void *context, rpc_incoming *call, const void *message)
{
    resourcemanager *rm = context;
    const Yarn__RegisterNodeManagerRequest *request = message;
    if (!names_node_or_throw(request->node_id, call))
        return;
    managed_node *registered = enter(rm, request->node_id->host);
    /* A node that was in step and registers again has restarted. */
    if (registered->response_id)
        rm_vacate(registered);
    registered->response_id = 0;
    int64_t memory_mb = request->resource ? request->resource->memory : 0;
    registered->slots = (uint32_t)RPC_MAX(RPC_MIN(memory_mb / APPLICATION_MB, INT32_MAX), 0);
    liveness_heard(&rm->nodes, &registered->worker);

    Yarn__RegisterNodeManagerResponse response = YARN__REGISTER_NODE_MANAGER_RESPONSE__INIT;
    response.has_node_action = response.has_rm_identifier = true;
    response.rm_identifier = rm->cluster_timestamp;
    response.rm_version = HADOOP_VERSION;
    rpc_reply(call, &response);
}

static int32_t next_response_id(int32_t id)
{
    return id == INT32_MAX ? 0 : id + 1;
}

static void node_heartbeat(void *context, rpc_incoming *call, const void *message)
{
    resourcemanager *rm = context;
    const Yarn__NodeStatus *status = ((const Yarn__NodeHeartbeatRequest *)message)->node_status;
    if (!names_node_or_throw(status ? status->node_id : NULL, call))
        return;
    managed_node *sender = liveness_find(&rm->nodes, status->node_id->host);
    bool is_known = sender && worker_is_registered(&sender->worker);
    if (is_known)
        liveness_heard(&rm->nodes, &sender->worker);
    if (is_known && status->response_id == sender->response_id) {
        sender->response_id = next_response_id(sender->response_id);
        rm_schedule_on(rm, sender);
    }
    Yarn__NodeHeartbeatResponse response = YARN__NODE_HEARTBEAT_RESPONSE__INIT;
    response.has_node_action = true;
    if (is_known && next_response_id(status->response_id) == sender->response_id) {
        response.has_response_id = response.has_next_heartbeat_interval = true;
        response.response_id = sender->response_id;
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
    {"nodeHeartbeat", node_heartbeat, RPC_AT_MOST_ONCE, RPC_LOCK_NONE, 20 * RPC_US, NULL},
};

const rpc_protocol resource_tracker_protocol = {RPC_HADOOP "yarn.server.api.ResourceTrackerPB",
                                                1,
                                                &yarn__resource_tracker_service__descriptor,
                                                methods,
                                                RPC_COUNT(methods),
                                                NULL};
