#include "nodes/ha/ha_target.h"

#define SERVICE_FAILED RPC_HADOOP "ha.ServiceFailedException"

typedef struct ha_change {
    STAILQ_ENTRY(ha_change) link;
    bool active;
    ha_done *done;
    void *context;
} ha_change;

static void begin_change(void *context)
{
    ha_target *target = context;
    bool active = STAILQ_FIRST(&target->changes)->active;
    if (active == target->self->active)
        ha_target_settle(target, active);
    else
        (active ? target->ops->activate : target->ops->stand_by)(target);
}

void ha_target_settle(ha_target *target, bool active)
{
    ha_change change = *STAILQ_FIRST(&target->changes);
    ha_change *first = STAILQ_FIRST(&target->changes);
    STAILQ_REMOVE_HEAD(&target->changes, link);
    rpc_free(first);
    node_set_active(target->self, active);
    if (!STAILQ_EMPTY(&target->changes))
        rpc_timer_start(&target->self->host, &target->next, 0, begin_change, target);
    if (change.done)
        change.done(change.context, active == change.active);
}

void ha_target_request(ha_target *target, bool active, ha_done *done, void *context)
{
    ha_change *change = RPC_NEW(&target->self->host.heap, ha_change);
    *change = (ha_change){.active = active, .done = done, .context = context};
    if (STAILQ_EMPTY(&target->changes))
        rpc_timer_start(&target->self->host, &target->next, 0, begin_change, target);
    STAILQ_INSERT_TAIL(&target->changes, change, link);
}

void ha_target_init(ha_target *target, node *self, const ha_target_ops *ops)
{
    *target = (ha_target){.self = self, .ops = ops};
    STAILQ_INIT(&target->changes);
}

void ha_target_finish(ha_target *target)
{
    rpc_timer_stop(&target->self->host, &target->next);
    for (ha_change *change; (change = STAILQ_FIRST(&target->changes));) {
        STAILQ_REMOVE_HEAD(&target->changes, link);
        rpc_free(change);
    }
}

Ha__HAServiceState ha_target_state(const ha_target *target)
{
    return target->self->active ? HA__HASERVICE_STATE__ACTIVE : HA__HASERVICE_STATE__STANDBY;
}

static bool ha_is_enabled(const ha_target *target, rpc_incoming *call)
{
    if (!group_is_ha(target->self->group))
        rpc_throw(call, SERVICE_FAILED, "HA is not enabled for %s", target->self->host.name);
    return group_is_ha(target->self->group);
}

/* The mocks have no disks to fill, so a master that answers is healthy. */
static void monitor_health(void *context, rpc_incoming *call, const void *request)
{
    (void)context, (void)request;
    rpc_reply_empty(call);
}

static void get_service_status(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    ha_target *target = context;
    if (!ha_is_enabled(target, call))
        return;
    Ha__GetServiceStatusResponse status = HA__GET_SERVICE_STATUS_RESPONSE__INIT;
    status.state = ha_target_state(target);
    if (!target->self->active && target->ops->why_not_ready)
        status.not_ready_reason = (char *)target->ops->why_not_ready(target);
    status.has_ready_to_become_active = true;
    status.ready_to_become_active = !status.not_ready_reason;
    rpc_reply(call, &status);
}

static void answer_transition(void *call, bool succeeded)
{
    if (succeeded)
        rpc_reply_empty(call);
    else
        rpc_throw(call, SERVICE_FAILED, "The transition failed");
}

static void transition(ha_target *target, rpc_incoming *call, const Ha__TransitionRequest *request,
                       bool active)
{
    bool elected = group_is_elected(target->self->group);
    if (request->info->source ==
        (elected ? HA__HAREQUEST_SOURCE__REQUEST_BY_USER : HA__HAREQUEST_SOURCE__REQUEST_BY_ZKFC)) {
        rpc_throw(call, RPC_ACCESS_CONTROL_EXCEPTION,
                  "This request is not allowed while automatic failover is %s",
                  elected ? "on" : "off");
    } else if (ha_is_enabled(target, call)) {
        rpc_incoming_keep_handler(call);
        ha_target_request(target, active, answer_transition, call);
    }
}

static void transition_to_active(void *context, rpc_incoming *call, const void *request)
{
    transition(context, call, request, true);
}

static void transition_to_standby(void *context, rpc_incoming *call, const void *request)
{
    transition(context, call, request, false);
}

/* A transition holds the write lock throughout, so a NameNode's clients wait for it. */
static const rpc_method methods[] = {
    {"monitorHealth", monitor_health, RPC_IDEMPOTENT, RPC_LOCK_NONE, 20 * RPC_US, NULL},
    {"getServiceStatus", get_service_status, RPC_IDEMPOTENT, RPC_LOCK_NONE, 20 * RPC_US, NULL},
    {"transitionToActive", transition_to_active, RPC_IDEMPOTENT, RPC_LOCK_WRITE, 100 * RPC_US,
     NULL},
    {"transitionToStandby", transition_to_standby, RPC_IDEMPOTENT, RPC_LOCK_WRITE, 100 * RPC_US,
     NULL},
};

const rpc_protocol ha_service_protocol = {RPC_HADOOP "ha.HAServiceProtocol",
                                          1,
                                          &ha__haservice_protocol_service__descriptor,
                                          methods,
                                          RPC_COUNT(methods),
                                          NULL};

rpc_proxy_options ha_proxy_options(const node *self, conf_key timeout)
{
    rpc_proxy_options options = node_proxy_options(self, &ha_service_protocol);
    options.connection.rpc_timeout_ns = node_conf(self, timeout);
    options.connection.connect_policy.max_retries = 1;
    return options;
}

rpc_proxy *ha_proxy_to(rpc_client *client, rpc_proxy_options options, const node *master)
{
    bool is_yarn = master->group->role == &resourcemanager_role;
    return node_proxy_to(client, options, master,
                         is_yarn ? RM_ADMIN_PORT : namenode_service_port(master));
}

rpc_proxy *ha_health_proxy_to(rpc_client *client, rpc_proxy_options options, const node *namenode)
{
    if (!namenode->addresses[NAMENODE_LIFELINE_PORT].port)
        return ha_proxy_to(client, options, namenode);
    return node_proxy_to(client, options, namenode, NAMENODE_LIFELINE_PORT);
}

void ha_call_transition(rpc_proxy *proxy, bool active, Ha__HARequestSource source, rpc_done *done,
                        void *context)
{
    Ha__HAStateChangeRequestInfo info = HA__HASTATE_CHANGE_REQUEST_INFO__INIT;
    info.source = source;
    Ha__TransitionRequest request = HA__TRANSITION_REQUEST__INIT;
    request.info = &info;
    rpc_call(proxy, active ? "transitionToActive" : "transitionToStandby", &request, done, context);
}

void ha_call_simple(rpc_proxy *proxy, const char *method, rpc_done *done, void *context)
{
    Ha__Empty empty = HA__EMPTY__INIT;
    rpc_call(proxy, method, &empty, done, context);
}
