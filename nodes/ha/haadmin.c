#include "nodes/ha/haadmin.h"

#include "nodes/ha/fencer.h"
#include "nodes/ha/handover.h"

typedef struct haadmin {
    node *self;
    rpc_client *client;
    LIST_HEAD(, command) commands;
    char *failure; /* the latest, until it is taken */
} haadmin;

typedef struct command {
    LIST_ENTRY(command) link;
    haadmin *admin;
    node *target;
    rpc_proxy *proxy; /* to the target */
    fencer fencer;
    handover handover;
    rpc_callback *done;
    void *context;
} command;

static void free_command(command *self)
{
    fencer_stop(&self->fencer);
    rpc_proxy_destroy(self->proxy);
    handover_stop(&self->handover);
    LIST_REMOVE(self, link);
    rpc_free(self);
}

static void note_failure(const command *self, const char *why)
{
    rpc_free(self->admin->failure);
    self->admin->failure = rpc_copy_text(&self->admin->self->host.heap, why);
    node_note(self->admin->self, "could not change the role of %s (%s)", self->target->host.name,
              why);
}

static void finish(command *self, const char *failure)
{
    rpc_callback *done = self->done;
    void *context = self->context;
    if (failure)
        note_failure(self, failure);
    free_command(self);
    done(context);
}

static command *new_command(node *admin, node *target, rpc_callback *done, void *context)
{
    haadmin *state = admin->state;
    command *self = RPC_NEW(&admin->host.heap, command);
    rpc_proxy_options options = ha_proxy_options(admin, CONF_HA_ACTIVATE_TIMEOUT);
    options.connection.connect_timeout_retries = 1;
    *self = (command){.admin = state,
                      .target = target,
                      .proxy = ha_proxy_to(state->client, options, target),
                      .done = done,
                      .context = context};
    LIST_INSERT_HEAD(&state->commands, self, link);
    return self;
}

static void on_transition(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    finish(context, error ? rpc_short_class_name(error->class_name) : NULL);
}

static void force(command *self, Ha__HAServiceState to)
{
    ha_call_transition(self->proxy, to, HA__HAREQUEST_SOURCE__REQUEST_BY_USER_FORCED, on_transition,
                       self);
}

void haadmin_transition(node *admin, node *master, Ha__HAServiceState to, rpc_callback *done,
                        void *context)
{
    force(new_command(admin, master, done, context), to);
}

static void on_fenced(void *context, bool succeeded)
{
    if (succeeded)
        force(context, HA__HASERVICE_STATE__ACTIVE);
    else
        finish(context, "fencing failed");
}

static void on_handed_over(void *context, const char *failure)
{
    finish(context, failure);
}

/* `hdfs haadmin -failover` names the old active, and fences it even if it is down. */
static node *master_to_fence(const node *admin, const node *heir)
{
    const node_group *group = heir->group;
    node *found = node_active_in(admin, group);
    for (uint32_t i = 0; !found && group->role == &namenode_role && i < group->count; i++)
        if (i != heir->index && !node_at(admin, group, i)->state)
            found = node_at(admin, group, i);
    return found;
}

static void on_target_status(void *context, const void *status, const rpc_exception *error)
{
    command *self = context;
    node *admin = self->admin->self;
    node *old_active = master_to_fence(admin, self->target);
    if (error || ha_status_state(status) == HA__HASERVICE_STATE__ACTIVE) {
        on_transition(self, status, error);
    } else if (ha_status_state(status) == HA__HASERVICE_STATE__OBSERVER) {
        finish(self, "it is an observer");
    } else if (group_is_elected(self->target->group)) {
        self->handover = (handover){.self = admin,
                                    .heir = self->target,
                                    .client = self->admin->client,
                                    .done = on_handed_over,
                                    .context = self};
        handover_start(&self->handover);
    } else if (old_active) {
        fencer_start(&self->fencer, admin, self->admin->client, old_active,
                     HA__HAREQUEST_SOURCE__REQUEST_BY_USER, on_fenced, self);
    } else {
        force(self, HA__HASERVICE_STATE__ACTIVE);
    }
}

void haadmin_failover(node *admin, node *to, rpc_callback *done, void *context)
{
    command *self = new_command(admin, to, done, context);
    ha_call_simple(self->proxy, "getServiceStatus", on_target_status, self);
}

const char *haadmin_take_failure(node *admin)
{
    haadmin *state = admin->state;
    const char *failure =
        state->failure ? rpc_arena_format(rpc_scratch(&admin->host), "%s", state->failure) : NULL;
    rpc_free(state->failure);
    state->failure = NULL;
    return failure;
}

static void *start(node *self)
{
    haadmin *admin = RPC_NEW(&self->host.heap, haadmin);
    *admin = (haadmin){.self = self, .client = rpc_client_create(&self->host)};
    return admin;
}

static void stop(void *state)
{
    haadmin *admin = state;
    while (!LIST_EMPTY(&admin->commands))
        free_command(LIST_FIRST(&admin->commands));
    rpc_client_destroy(admin->client);
    rpc_free(admin->failure);
    rpc_free(admin);
}

static void abandon_commands(void *state)
{
    haadmin *admin = state;
    rpc_host *host = &admin->self->host;
    const command *open;
    LIST_FOREACH(open, &admin->commands, link) {
        note_failure(open, "its process died");
        rpc_loop_at(host->loop, rpc_now_ns(host), open->done, open->context);
    }
}

const node_role haadmin_role = {.name = "haadmin",
                                .traits = ROLE_IMPLIED,
                                .start = start,
                                .stop = stop,
                                .before_crash = abandon_commands};
