/* A master as HAServiceProtocol sees it. Transitions take time, and happen one after another. */
#ifndef NODES_HA_HA_TARGET_H
#define NODES_HA_HA_TARGET_H

#include "nodes/hadoop.h"
#include "proto/ha.pb-c.h"

#define HA_SERVICE_FAILED_EXCEPTION RPC_HADOOP "ha.ServiceFailedException"
#define HA_UNHEALTHY_EXCEPTION RPC_HADOOP "ha.HealthCheckFailedException"

typedef struct ha_target ha_target;
typedef void ha_done(void *context, bool succeeded);

typedef struct ha_target_ops {
    /* Each starts a real change of role, and leads to ha_target_settle, now or later. */
    void (*activate)(ha_target *target);
    void (*stand_by)(ha_target *target);
    /* Optional. Why a standby is not ready to become active, or NULL. */
    const char *(*why_not_ready)(ha_target *target);
    /* Optional. Why it fails its health check, and may become neither active nor observer. */
    const char *(*why_unhealthy)(ha_target *target);
    /* Optional. Whether the caller may make this call; if not, it throws. */
    bool (*authorize)(ha_target *target, rpc_incoming *call);
} ha_target_ops;

/* Embed this in the master, and give it as the context of ha_service_protocol. */
struct ha_target {
    node *self;
    const ha_target_ops *ops;
    STAILQ_HEAD(, ha_change) changes; /* the first is under way */
    rpc_timer next;
};

void ha_target_init(ha_target *target, node *self, const ha_target_ops *ops);
void ha_target_finish(ha_target *target);

/* `done` may be NULL, and otherwise runs later. */
void ha_target_request(ha_target *target, bool active, ha_done *done, void *context);
/* Ends the change under way, with the master in the role given. */
void ha_target_settle(ha_target *target, bool active);

Ha__HAServiceState ha_target_state(const ha_target *target);

/* For callers of HAServiceProtocol. */
rpc_proxy_options ha_proxy_options(const node *self, conf_key timeout);
rpc_proxy *ha_proxy_to(rpc_client *client, rpc_proxy_options options, const node *master);
/* To the lifeline port, if there is one. */
rpc_proxy *ha_health_proxy_to(rpc_client *client, rpc_proxy_options options, const node *namenode);
void ha_call_transition(rpc_proxy *proxy, Ha__HAServiceState to, Ha__HARequestSource source,
                        rpc_done *done, void *context);
void ha_call_simple(rpc_proxy *proxy, const char *method, rpc_done *done, void *context);

static inline Ha__HAServiceState ha_status_state(const void *status)
{
    return ((const Ha__GetServiceStatusResponse *)status)->state;
}

#endif
