#include "nodes/ha/fencer.h"

static void finish(fencer *fencing, bool succeeded)
{
    fencer_stop(fencing);
    fencing->done(fencing->context, succeeded);
}

static void try_next_method(void *context)
{
    fencer *fencing = context;
    node *self = fencing->self, *target = fencing->target;
    const conf_fence *methods = target->group->fencing;
    size_t count = target->group->fencing_count;
    if (!methods) {
        const conf_value *stated =
            conf_at(target->group->conf, CONF_DFS_FENCING_METHODS, target->host.name);
        methods = stated->items;
        count = stated->count;
    }
    while (fencing->next_method < count) {
        conf_fence method = methods[fencing->next_method++];
        if (method == CONF_FENCE_FAIL)
            continue;
        if (method == CONF_FENCE_HANG) {
            node_note(self, "began to fence %s with a method that hangs", target->host.name);
            return;
        }
        if (method == CONF_FENCE_SSH && !self->cluster->can_reach(self->cluster, self, target)) {
            rpc_timer_start(&self->host, &fencing->timer,
                            conf_get(target->group->conf, CONF_DFS_SSH_CONNECT_TIMEOUT),
                            try_next_method, fencing);
            return;
        }
        rpc_mark(&self->host, MARK_FENCING);
        node_note(self, "fenced %s %s", target->host.name,
                  method == CONF_FENCE_SSH ? "by killing it" : "with a method that does nothing");
        if (method == CONF_FENCE_SSH)
            node_exit(target);
        finish(fencing, true);
        return;
    }
    node_note(self, "could not fence %s", target->host.name);
    finish(fencing, false);
}

static void on_asked(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    if (error)
        try_next_method(context);
    else
        finish(context, true);
}

void fencer_start(fencer *fencing, node *self, rpc_client *client, node *target,
                  Ha__HARequestSource source, ha_done *done, void *context)
{
    /* Hadoop sets this count for refused connects too, and then overwrites that with 1. */
    rpc_proxy_options options = ha_proxy_options(self, CONF_HA_GRACEFUL_TIMEOUT);
    options.connection.connect_timeout_retries = (int32_t)node_conf(self, CONF_HA_GRACEFUL_RETRIES);
    *fencing = (fencer){self, target, ha_proxy_to(client, options, target), .done = done,
                        .context = context};
    ha_call_transition(fencing->proxy, HA__HASERVICE_STATE__STANDBY, source, on_asked, fencing);
}

void fencer_stop(fencer *fencing)
{
    if (!fencing->proxy)
        return;
    rpc_timer_stop(&fencing->self->host, &fencing->timer);
    rpc_proxy_destroy(fencing->proxy);
    fencing->proxy = NULL;
}
