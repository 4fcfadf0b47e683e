#include "nodes/ha/haadmin.h"

#include "nodes/ha/fencer.h"

#define POLL_INTERVAL_NS (10 * RPC_MS)
#define ELECTION_PATIENCE_NS RPC_MINUTE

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
    rpc_proxy *proxy;      /* to the target */
    rpc_proxy *controller; /* to whichever elector is being told to cede */
    fencer fencer;
    rpc_timer timer;
    uint32_t next_ceder;
    int32_t cede_ms;
    int64_t deadline_ns;
    rpc_callback *done;
    void *context;
} command;

static void free_command(command *self)
{
    rpc_timer_stop(&self->admin->self->host, &self->timer);
    fencer_stop(&self->fencer);
    rpc_proxy_destroy(self->proxy);
    rpc_proxy_destroy(self->controller);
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

static void force(command *self, bool active)
{
    ha_call_transition(self->proxy, active, HA__HAREQUEST_SOURCE__REQUEST_BY_USER_FORCED,
                       on_transition, self);
}

void haadmin_transition(node *admin, node *master, bool active, rpc_callback *done, void *context)
{
    force(new_command(admin, master, done, context), active);
}

static void on_fenced(void *context, bool succeeded)
{
    if (succeeded)
        force(context, true);
    else
        finish(context, "fencing failed");
}

static void cede_next(void *context, const void *response, const rpc_exception *error);
static void poll_target(void *context);

static bool says_active(const void *status)
{
    return ((const Ha__GetServiceStatusResponse *)status)->state == HA__HASERVICE_STATE__ACTIVE;
}

static void on_polled(void *context, const void *status, const rpc_exception *error)
{
    command *self = context;
    rpc_host *host = &self->admin->self->host;
    bool has_won = !error && says_active(status);
    if (!has_won && rpc_now_ns(host) < self->deadline_ns) {
        rpc_timer_start(host, &self->timer, POLL_INTERVAL_NS, poll_target, self);
        return;
    }
    if (!has_won)
        note_failure(self, "it did not win the election");
    self->cede_ms = -1;
    self->next_ceder = 0;
    cede_next(self, NULL, NULL);
}

static void poll_target(void *context)
{
    command *self = context;
    ha_call_simple(self->proxy, "getServiceStatus", on_polled, self);
}

/* Two passes over the group: the standbys and then the active, so that none but the target can
 * take the lock. An elector that cannot be told loses its session in the end. */
static void cede_next(void *context, const void *response, const rpc_exception *error)
{
    (void)response, (void)error;
    command *self = context;
    node *admin = self->admin->self;
    const node_group *masters = self->target->group;
    while (self->next_ceder < 2 * masters->count) {
        bool is_second_pass = self->next_ceder >= masters->count;
        node *master = node_at(admin, masters, self->next_ceder++ % masters->count);
        if (master == self->target || master->active != is_second_pass)
            continue;
        rpc_proxy_options options = ha_proxy_options(admin, CONF_HA_ACTIVATE_TIMEOUT);
        options.protocol = &zkfc_protocol;
        options.connection.connect_timeout_retries = 0;
        const node *controller = node_helper(master, &zkfc_role);
        rpc_proxy_destroy(self->controller);
        self->controller =
            ha_proxy_to(self->admin->client, options, controller ? controller : master);
        Ha__CedeActiveRequest request = HA__CEDE_ACTIVE_REQUEST__INIT;
        request.cede_ms = (uint32_t)self->cede_ms;
        rpc_call(self->controller, "cedeActive", &request, cede_next, self);
        return;
    }
    if (self->cede_ms < 0)
        finish(self, NULL);
    else
        poll_target(self);
}

static void on_target_status(void *context, const void *status, const rpc_exception *error)
{
    command *self = context;
    node *admin = self->admin->self;
    node *old_active = node_active_in(admin, self->target->group);
    if (error || says_active(status)) {
        on_transition(self, status, error);
    } else if (group_is_elected(self->target->group)) {
        int64_t cede_ns = RPC_MAX(2 * node_conf(admin, CONF_HA_GRACEFUL_TIMEOUT), RPC_MS);
        self->cede_ms = (int32_t)RPC_MIN(cede_ns / RPC_MS, INT32_MAX);
        self->deadline_ns = rpc_now_ns(&admin->host) + cede_ns + ELECTION_PATIENCE_NS;
        cede_next(self, NULL, NULL);
    } else if (old_active) {
        fencer_start(&self->fencer, admin, self->admin->client, old_active,
                     HA__HAREQUEST_SOURCE__REQUEST_BY_USER, on_fenced, self);
    } else {
        force(self, true);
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
