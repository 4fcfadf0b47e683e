/* A NodeManager registers with the active ResourceManager, sends heartbeats at the interval that
 * each reply names, and registers again when told to resync (Hadoop's NodeStatusUpdaterImpl). */
#include "nodes/yarn/nodemanager.h"

#include "nodes/yarn/rm_proxy.h"
#include "proto/resource_tracker.pb-c.h"

enum {
    HTTP_PORT = 8042,
    DEFAULT_MEMORY_MB = 8192,
    DEFAULT_CORES = 8
};

typedef struct status_parts {
    Yarn__NodeStatus status;
    Yarn__NodeId id;
    Yarn__NodeHealthStatus health;
} status_parts;

static void send_registration(nodemanager *nm);
static void send_heartbeat(void *context);

static void describe(const nodemanager *nm, status_parts *parts)
{
    *parts = (status_parts){YARN__NODE_STATUS__INIT,
                            yarn_node_id(nm->host_name, nm->self->addresses[0].port),
                            YARN__NODE_HEALTH_STATUS__INIT};
    parts->health.has_is_node_healthy = parts->health.is_node_healthy = true;
    parts->health.health_report = "";
    parts->health.has_last_health_report_time = true;
    parts->health.last_health_report_time = rpc_wall_ms(&nm->self->host);
    parts->status.node_id = &parts->id;
    parts->status.has_response_id = true;
    parts->status.response_id = nm->response_id;
    parts->status.health = &parts->health;
}

static void give_up(nodemanager *nm)
{
    node_note(nm->self, "shut down: it gave up on the ResourceManager");
    node_exit(nm->self);
}

static void obey_shutdown(nodemanager *nm, const char *why)
{
    node_note(nm->self, "shut down: the ResourceManager told it to%s%s", why ? ": " : "",
              why ? why : "");
    node_exit(nm->self);
}

static void take_keys(nodemanager *nm, const Yarn__MasterKey *grant_key,
                      const Yarn__MasterKey *nm_key)
{
    if (grant_key)
        nm->keys.container = yarn_key_of(grant_key);
    if (!nm_key)
        return;
    if (nm->work && nm->has_keys && nm_key->key_id != nm->keys.nm.id)
        nm_retire_key(nm);
    nm->keys.nm = yarn_key_of(nm_key);
    nm->has_keys = true;
}

static void on_heartbeat(void *context, const void *message, const rpc_exception *error)
{
    nodemanager *nm = context;
    const Yarn__NodeHeartbeatResponse *response = message;
    if (error && strcmp(error->class_name, RPC_CONNECT_EXCEPTION) == 0) {
        give_up(nm);
        return;
    }
    if (!error) {
        if (response->node_action == YARN__NODE_ACTION__SHUTDOWN) {
            obey_shutdown(nm, response->diagnostics);
            return;
        }
        node_heartbeat_answered(nm->self, nm->heartbeat_sent_ns);
        if (response->node_action == YARN__NODE_ACTION__RESYNC) {
            rpc_mark(&nm->self->host, MARK_RESYNC);
            send_registration(nm);
            return;
        }
        take_keys(nm, response->container_token_master_key, response->nm_token_master_key);
        nm->response_id = response->response_id;
        if (response->n_to_kill || response->n_to_forget)
            nm_obey(nm, response);
        int64_t interval_ms = RPC_MIN(response->next_heartbeat_interval, INT32_MAX);
        nm->interval_ns = interval_ms > 0 ? interval_ms * RPC_MS : RPC_SECOND;
    }
    rpc_timer_start(&nm->self->host, &nm->timer,
                    node_heartbeat_gap_ns(nm->self, nm->interval_ns, &nm->has_phase),
                    send_heartbeat, nm);
}

static void send_heartbeat(void *context)
{
    nodemanager *nm = context;
    status_parts parts;
    describe(nm, &parts);
    if (nm->work)
        nm_list_statuses(nm, &parts.status);
    Yarn__MasterKey grant_key = YARN__MASTER_KEY__INIT, nm_key = YARN__MASTER_KEY__INIT;
    grant_key.has_key_id = nm_key.has_key_id = true;
    grant_key.key_id = nm->keys.container.id;
    nm_key.key_id = nm->keys.nm.id;
    Yarn__NodeHeartbeatRequest request = YARN__NODE_HEARTBEAT_REQUEST__INIT;
    request.node_status = &parts.status;
    request.last_known_container_token_master_key = &grant_key;
    request.last_known_nm_token_master_key = &nm_key;
    nm->heartbeat_sent_ns = rpc_now_ns(&nm->self->host);
    rpc_call(nm->tracker, "nodeHeartbeat", &request, on_heartbeat, nm);
}

static void on_registered(void *context, const void *message, const rpc_exception *error)
{
    nodemanager *nm = context;
    const Yarn__RegisterNodeManagerResponse *response = message;
    if (error) {
        give_up(nm);
    } else if (response->node_action == YARN__NODE_ACTION__SHUTDOWN) {
        obey_shutdown(nm, response->diagnostics);
    } else {
        take_keys(nm, response->container_token_master_key, response->nm_token_master_key);
        nm->rm_identifier = response->rm_identifier;
        send_heartbeat(nm);
    }
}

static int32_t configured_or(const nodemanager *nm, conf_key key, int32_t fallback)
{
    int64_t value = node_conf(nm->self, key);
    return value < 0 ? fallback : (int32_t)value;
}

static void send_registration(nodemanager *nm)
{
    nm->response_id = 0;
    nm->rm_identifier = NO_RM_IDENTIFIER;
    status_parts parts;
    describe(nm, &parts);
    Yarn__Resource resource =
        yarn_resource(configured_or(nm, CONF_YARN_NM_MEMORY_MB, DEFAULT_MEMORY_MB),
                      configured_or(nm, CONF_YARN_NM_CORES, DEFAULT_CORES));
    Yarn__RegisterNodeManagerRequest request = YARN__REGISTER_NODE_MANAGER_REQUEST__INIT;
    request.node_id = &parts.id;
    request.has_http_port = true;
    request.http_port = HTTP_PORT;
    request.resource = &resource;
    request.nm_version = HADOOP_VERSION;
    request.node_status = &parts.status;
    if (nm->work)
        nm_list_for_recovery(nm, &request);
    rpc_call(nm->tracker, "registerNodeManager", &request, on_registered, nm);
}

static void *start(node *self)
{
    nodemanager *nm = RPC_NEW(&self->host.heap, nodemanager);
    *nm = (nodemanager){
        .self = self, .client = rpc_client_create(&self->host), .interval_ns = RPC_SECOND};
    /* An outside ResourceManager looks a node's name up, and no resolver knows ours. */
    nm->ip = rpc_ip_text(self->addresses[0].ip);
    nm->host_name =
        node_find(self, &resourcemanager_role)->group->addresses ? nm->ip.text : self->host.name;
    nm->listener = node_listen_for_streams(self, NM_CONTAINER_PORT, nm_accept, nm);
    nm->tracker = rm_proxy_create(self, nm->client, &resource_tracker_protocol);
    send_registration(nm);
    return nm;
}

static void stop(void *state)
{
    nodemanager *nm = state;
    rpc_timer_stop(&nm->self->host, &nm->timer);
    if (nm->work)
        nm_drop_work(nm);
    if (nm->listener)
        rpc_listener_close(nm->listener);
    rpc_proxy_destroy(nm->tracker);
    rpc_client_destroy(nm->client);
    rpc_free(nm);
}

static const role_traffic traffic[] = {
    {"startContainers", "runApplication", NULL},
    {"heartbeat", "runApplication", NULL},
    {0},
};

const node_role nodemanager_role = {
    .name = "nodemanager",
    .traits = ROLE_WORKER,
    .needs = &resourcemanager_role,
    .protocols = (const rpc_protocol *const[]){&container_management_protocol,
                                               &localization_protocol, &mr_client_protocol, NULL},
    .traffic = traffic,
    .ports = {8041},
    .start = start,
    .stop = stop,
};
