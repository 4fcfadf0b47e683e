/* A NameNode's failover controller: a health monitor that enters it in the election while it
 * answers, as Hadoop's HealthMonitor and ZKFailoverController do. */
#include "nodes/ha/elector.h"
#include "nodes/ha/fencer.h"
#include "nodes/phase.h"

#define PAUSE_AFTER_MISMATCH_NS RPC_SECOND
#define THREAD_DUMP_POLL_NS (100 * RPC_MS)

enum {
    HANDLER_COUNT = 3 /* as in ZKFCRpcServer */
};

typedef struct zkfc {
    node *self, *namenode;
    rpc_server *server;
    rpc_client *client;
    rpc_proxy *health, *activation, *resignation;
    elector *elector;
    fencer fencer;
    rpc_timer next_check;
    bool is_healthy, is_silent, has_phase;
    int64_t thread_dump_deadline_ns;
    Ha__HAServiceState seen_state; /* in the check under way */
    bool saw_mismatch;
    ha_done *role_set;
    void *step;
} zkfc;

static void check(void *context);

static void act_on_health(zkfc *controller)
{
    node *self = controller->self;
    elector_set_candidate(controller->elector,
                          controller->is_healthy &&
                              controller->seen_state != HA__HASERVICE_STATE__OBSERVER);
    int64_t gap_ns = node_conf(self, controller->is_silent ? CONF_HA_SLEEP_AFTER_DISCONNECT
                                                           : CONF_HA_CHECK_INTERVAL);
    if (!controller->has_phase && controller->is_healthy)
        gap_ns = node_phase_ns(self, "health check", gap_ns);
    controller->has_phase = true;
    rpc_timer_start(&self->host, &controller->next_check, gap_ns, check, controller);
}

/* Before it leaves the election, a controller asks its NameNode's web server for a thread dump.
 * That passes no call queue, so only a NameNode that is frozen or cut off keeps it waiting. */
static bool keep_awaiting_thread_dump(zkfc *controller, rpc_callback *poll)
{
    node *self = controller->self, *namenode = controller->namenode;
    int64_t left_ns = controller->thread_dump_deadline_ns - rpc_now_ns(&self->host);
    if (left_ns <= 0 ||
        (!namenode->host.freezes && self->cluster->can_reach(self->cluster, self, namenode)))
        return false;
    rpc_timer_start(&self->host, &controller->next_check, RPC_MIN(left_ns, THREAD_DUMP_POLL_NS),
                    poll, controller);
    return true;
}

static void poll_thread_dump(void *context)
{
    zkfc *controller = context;
    if (keep_awaiting_thread_dump(controller, poll_thread_dump))
        return;
    node_note(controller->self, "stopped waiting for a thread dump of %s",
              controller->namenode->host.name);
    act_on_health(controller);
}

static void conclude(zkfc *controller, const rpc_exception *error)
{
    node *self = controller->self;
    bool is_silent = error && strcmp(error->class_name, HA_UNHEALTHY_EXCEPTION) != 0;
    if (error && controller->is_healthy)
        node_note(self, "found %s %s (%s)", controller->namenode->host.name,
                  is_silent ? "not responding" : "unhealthy",
                  rpc_short_class_name(error->class_name));
    bool fell_silent = is_silent && !controller->is_silent;
    controller->is_healthy = !error;
    controller->is_silent = is_silent;
    controller->thread_dump_deadline_ns =
        fell_silent ? rpc_now_ns(&self->host) + node_conf(self, CONF_HA_THREAD_DUMP_TIMEOUT) : 0;
    if (!keep_awaiting_thread_dump(controller, poll_thread_dump))
        act_on_health(controller);
}

/* One mismatch may be a transition in passing; two mean that someone else changed the role. */
static void verify_role(zkfc *controller)
{
    elector_role given = elector_settled_role(controller->elector);
    bool mismatch =
        given != ELECTOR_NEUTRAL &&
        (given == ELECTOR_ACTIVE) != (controller->seen_state == HA__HASERVICE_STATE__ACTIVE);
    if (mismatch && controller->saw_mismatch) {
        node_note(controller->self, "found %s in the wrong role, and left the election",
                  controller->namenode->host.name);
        elector_rejoin(controller->elector, PAUSE_AFTER_MISMATCH_NS);
    }
    controller->saw_mismatch = mismatch && !controller->saw_mismatch;
}

static void on_health(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    if (!error)
        verify_role(context);
    conclude(context, error);
}

static void on_status(void *context, const void *response, const rpc_exception *error)
{
    zkfc *controller = context;
    if (error) {
        conclude(controller, error);
        return;
    }
    controller->seen_state = ha_status_state(response);
    ha_call_simple(controller->health, "monitorHealth", on_health, controller);
}

static void check(void *context)
{
    zkfc *controller = context;
    ha_call_simple(controller->health, "getServiceStatus", on_status, controller);
}

static void fence(void *context, node *old_active, ha_done *done, void *step)
{
    zkfc *controller = context;
    fencer_start(&controller->fencer, controller->self, controller->client, old_active,
                 HA__HAREQUEST_SOURCE__REQUEST_BY_ZKFC, done, step);
}

static void on_role_set(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    zkfc *controller = context;
    controller->role_set(controller->step, !error);
}

static void set_role(void *context, bool active, ha_done *done, void *step)
{
    zkfc *controller = context;
    controller->role_set = done;
    controller->step = step;
    ha_call_transition(active ? controller->activation : controller->resignation,
                       active ? HA__HASERVICE_STATE__ACTIVE : HA__HASERVICE_STATE__STANDBY,
                       HA__HAREQUEST_SOURCE__REQUEST_BY_ZKFC, on_role_set, controller);
}

static void *start(node *self)
{
    static const elector_ops ops = {fence, set_role, NULL};
    node *namenode = node_at(self, self->group->owner, self->index);
    rpc_client *client = rpc_client_create(&self->host);
    rpc_proxy_options health = ha_proxy_options(self, CONF_HA_CHECK_TIMEOUT);
    health.connection.connect_policy.max_retries =
        (int32_t)node_conf(self, CONF_HA_CHECK_CONNECT_RETRIES);

    zkfc *controller = RPC_NEW(&self->host.heap, zkfc);
    *controller = (zkfc){
        .self = self,
        .namenode = namenode,
        .server = node_create_server(self, 0, HANDLER_COUNT),
        .client = client,
        .health = ha_health_proxy_to(client, health, namenode),
        .activation =
            ha_proxy_to(client, ha_proxy_options(self, CONF_HA_ACTIVATE_TIMEOUT), namenode),
        .resignation =
            ha_proxy_to(client, ha_proxy_options(self, CONF_HA_GRACEFUL_TIMEOUT), namenode),
        .is_healthy = self->boots == 1,
        .has_phase = self->boots > 1,
    };
    controller->elector = elector_create(self, namenode, client, &ops, controller);
    rpc_server_add(controller->server, &zkfc_protocol, controller->elector);
    node_listen(self, controller->server, 0);
    check(controller);
    return controller;
}

static void stop(void *state)
{
    zkfc *controller = state;
    rpc_timer_stop(&controller->self->host, &controller->next_check);
    fencer_stop(&controller->fencer);
    elector_destroy(controller->elector);
    rpc_proxy_destroy(controller->health);
    rpc_proxy_destroy(controller->activation);
    rpc_proxy_destroy(controller->resignation);
    rpc_client_destroy(controller->client);
    rpc_server_destroy(controller->server);
    rpc_free(controller);
}

const node_role zkfc_role = {
    .name = "zkfc",
    .traits = ROLE_IMPLIED,
    .protocols = (const rpc_protocol *const[]){&zkfc_protocol, NULL},
    .ports = {8019},
    .start = start,
    .stop = stop,
};
