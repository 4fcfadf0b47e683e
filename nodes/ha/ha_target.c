#include "nodes/ha/ha_target.h"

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
    ha_change *first = STAILQ_FIRST(&target->changes);
    ha_change change = *first;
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
    if (target->self->observer)
        return HA__HASERVICE_STATE__OBSERVER;
    return target->self->active ? HA__HASERVICE_STATE__ACTIVE : HA__HASERVICE_STATE__STANDBY;
}

static bool ha_is_enabled(const ha_target *target, rpc_incoming *call)
{
    if (!group_is_ha(target->self->group))
        rpc_throw(call, HA_SERVICE_FAILED_EXCEPTION, "HA is not enabled for %s",
                  target->self->host.name);
    return group_is_ha(target->self->group);
}

static bool is_authorized(ha_target *target, rpc_incoming *call)
{
    return !target->ops->authorize || target->ops->authorize(target, call);
}

static const char *why_unhealthy(ha_target *target)
{
    return group_is_ha(target->self->group) && target->ops->why_unhealthy
               ? target->ops->why_unhealthy(target)
               : NULL;
}

static void monitor_health(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    if (!is_authorized(context, call))
        return;
    const char *ailment = why_unhealthy(context);
    if (ailment)
        rpc_throw(call, HA_UNHEALTHY_EXCEPTION, "%s", ailment);
    else
        rpc_reply_empty(call);
}

static void get_service_status(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    ha_target *target = context;
    if (!is_authorized(target, call) || !ha_is_enabled(target, call))
        return;
    Ha__GetServiceStatusResponse status = HA__GET_SERVICE_STATUS_RESPONSE__INIT;
    status.state = ha_target_state(target);
    if (target->self->observer)
        status.not_ready_reason = "State is observer";
    else if (!target->self->active && target->ops->why_not_ready)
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
        rpc_throw(call, HA_SERVICE_FAILED_EXCEPTION, "The transition failed");
}

static bool allows_source(const node *self, rpc_incoming *call, Ha__HARequestSource source,
                          Ha__HAServiceState to)
{
    bool elected = group_is_elected(self->group);
    bool by_controller = source == HA__HAREQUEST_SOURCE__REQUEST_BY_ZKFC;
    const char *obstacle = NULL;
    if (by_controller && self->observer && to == HA__HASERVICE_STATE__STANDBY)
        obstacle = "the NameNode is an observer";
    else if (by_controller && !elected)
        obstacle = "automatic failover is off";
    else if (source == HA__HAREQUEST_SOURCE__REQUEST_BY_USER && elected)
        obstacle = "automatic failover is on";
    if (obstacle)
        rpc_throw(call, RPC_ACCESS_CONTROL_EXCEPTION, "This request is not allowed while %s",
                  obstacle);
    return !obstacle;
}

static const char *why_impossible(ha_target *target, Ha__HAServiceState to)
{
    const node *self = target->self;
    if (to == HA__HASERVICE_STATE__STANDBY)
        return NULL;
    if (to == HA__HASERVICE_STATE__ACTIVE ? self->observer
                                          : self->active || !STAILQ_EMPTY(&target->changes))
        return "It must be standby between being active and being an observer";
    return why_unhealthy(target);
}

static void transition(ha_target *target, rpc_incoming *call, const Ha__TransitionRequest *request,
                       Ha__HAServiceState to)
{
    if (!allows_source(target->self, call, request->info->source, to) ||
        !is_authorized(target, call) || !ha_is_enabled(target, call))
        return;
    const char *obstacle = why_impossible(target, to);
    if (obstacle) {
        rpc_throw(call, HA_SERVICE_FAILED_EXCEPTION, "%s", obstacle);
        return;
    }
    node_set_observer(target->self, to == HA__HASERVICE_STATE__OBSERVER);
    rpc_incoming_keep_handler(call);
    ha_target_request(target, to == HA__HASERVICE_STATE__ACTIVE, answer_transition, call);
}

static void transition_to_active(void *context, rpc_incoming *call, const void *request)
{
    transition(context, call, request, HA__HASERVICE_STATE__ACTIVE);
}

static void transition_to_standby(void *context, rpc_incoming *call, const void *request)
{
    transition(context, call, request, HA__HASERVICE_STATE__STANDBY);
}

static void transition_to_observer(void *context, rpc_incoming *call, const void *request)
{
    const node_role *role = ((ha_target *)context)->self->group->role;
    if (role->traits & ROLE_OBSERVES)
        transition(context, call, request, HA__HASERVICE_STATE__OBSERVER);
    else
        rpc_throw(call, HA_SERVICE_FAILED_EXCEPTION, "A %s cannot be an observer", role->name);
}

/* A transition holds the write lock throughout, so a NameNode's clients wait for it. */
static const rpc_method methods[] = {
    {"monitorHealth", monitor_health, RPC_IDEMPOTENT, RPC_LOCK_NONE, 20 * RPC_US, NULL},
    {"getServiceStatus", get_service_status, RPC_IDEMPOTENT, RPC_LOCK_NONE, 20 * RPC_US, NULL},
    {"transitionToActive", transition_to_active, RPC_IDEMPOTENT, RPC_LOCK_WRITE, 100 * RPC_US,
     NULL},
    {"transitionToStandby", transition_to_standby, RPC_IDEMPOTENT, RPC_LOCK_WRITE, 100 * RPC_US,
     NULL},
    {"transitionToObserver", transition_to_observer, RPC_IDEMPOTENT, RPC_LOCK_WRITE, 100 * RPC_US,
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
    options.connection.user = self->cluster->superuser;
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

void ha_call_transition(rpc_proxy *proxy, Ha__HAServiceState to, Ha__HARequestSource source,
                        rpc_done *done, void *context)
{
    static const char *const names[] = {[HA__HASERVICE_STATE__ACTIVE] = "transitionToActive",
                                        [HA__HASERVICE_STATE__STANDBY] = "transitionToStandby",
                                        [HA__HASERVICE_STATE__OBSERVER] = "transitionToObserver"};
    Ha__HAStateChangeRequestInfo info = HA__HASTATE_CHANGE_REQUEST_INFO__INIT;
    info.source = source;
    Ha__TransitionRequest request = HA__TRANSITION_REQUEST__INIT;
    request.info = &info;
    rpc_call(proxy, names[to], &request, done, context);
}

void ha_call_simple(rpc_proxy *proxy, const char *method, rpc_done *done, void *context)
{
    Ha__Empty empty = HA__EMPTY__INIT;
    rpc_call(proxy, method, &empty, done, context);
}
