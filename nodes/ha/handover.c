#include "nodes/ha/handover.h"

#define POLL_INTERVAL_NS (10 * RPC_MS)
#define ELECTION_PATIENCE_NS RPC_MINUTE

static void tell_next(handover *self);
static void poll_heir(void *context);

static void finish(handover *self)
{
    handover_stop(self);
    self->done(self->context, self->failure);
}

static void on_polled(void *context, const void *status, const rpc_exception *error)
{
    handover *self = context;
    rpc_host *host = &self->self->host;
    bool has_won = !error && ha_status_state(status) == HA__HASERVICE_STATE__ACTIVE;
    if (!has_won && rpc_now_ns(host) < self->deadline_ns) {
        rpc_timer_start(host, &self->timer, POLL_INTERVAL_NS, poll_heir, self);
        return;
    }
    self->failure = has_won ? NULL : "it did not win the election";
    self->cede_ms = -1;
    self->next_candidate = 0;
    tell_next(self);
}

static void poll_heir(void *context)
{
    handover *self = context;
    ha_call_simple(self->to_heir, "getServiceStatus", on_polled, self);
}

static void on_told(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    handover *self = context;
    if (error && self->needs_every_candidate) {
        self->failure = "another failover controller could not be reached, or refused";
        finish(self);
    } else {
        tell_next(self);
    }
}

/* Two passes over the group: the standbys and then the active, so that none but the heir can take
 * the lock. */
static void tell_next(handover *self)
{
    const node_group *masters = self->heir->group;
    while (self->next_candidate < 2 * masters->count) {
        bool is_second_pass = self->next_candidate >= masters->count;
        node *master = node_at(self->self, masters, self->next_candidate++ % masters->count);
        if (master == self->heir || master->active != is_second_pass)
            continue;
        rpc_proxy_options options = ha_proxy_options(self->self, CONF_HA_ACTIVATE_TIMEOUT);
        options.protocol = &zkfc_protocol;
        options.connection.connect_timeout_retries = 0;
        const node *controller = node_helper(master, &zkfc_role);
        rpc_proxy_destroy(self->to_candidate);
        self->to_candidate = ha_proxy_to(self->client, options, controller ? controller : master);
        Ha__CedeActiveRequest request = HA__CEDE_ACTIVE_REQUEST__INIT;
        request.cede_ms = (uint32_t)self->cede_ms;
        rpc_call(self->to_candidate, "cedeActive", &request, on_told, self);
        return;
    }
    if (self->cede_ms < 0)
        finish(self);
    else
        poll_heir(self);
}

void handover_start(handover *self)
{
    rpc_proxy_options options = ha_proxy_options(self->self, CONF_HA_ACTIVATE_TIMEOUT);
    options.connection.connect_timeout_retries = 1;
    self->to_heir = ha_proxy_to(self->client, options, self->heir);
    int64_t cede_ns = RPC_MAX(2 * node_conf(self->self, CONF_HA_GRACEFUL_TIMEOUT), RPC_MS);
    self->cede_ms = (int32_t)RPC_MIN(cede_ns / RPC_MS, INT32_MAX);
    self->deadline_ns = rpc_now_ns(&self->self->host) + cede_ns + ELECTION_PATIENCE_NS;
    tell_next(self);
}

void handover_stop(handover *self)
{
    if (!self->to_heir)
        return;
    rpc_timer_stop(&self->self->host, &self->timer);
    rpc_proxy_destroy(self->to_heir);
    rpc_proxy_destroy(self->to_candidate);
    self->to_heir = self->to_candidate = NULL;
}
