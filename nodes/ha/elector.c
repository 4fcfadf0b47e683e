#include "nodes/ha/elector.h"

#include "nodes/ha/admins.h"
#include "nodes/ha/handover.h"
#include "nodes/ha/zk.h"

#define PAUSE_AFTER_FAILURE_NS RPC_SECOND

typedef enum step {
    STEP_NONE,
    STEP_FENCE,
    STEP_BREADCRUMB,
    STEP_ACTIVATE,
    STEP_STAND_BY,
    STEP_CEDE,
} step;

struct elector {
    node *self, *master;
    const elector_ops *ops;
    void *context;
    /* Closing a session cancels its watch, and must not cancel anything else. */
    rpc_proxy *watches, *writes;
    bool is_candidate;
    rpc_timer pause, reconnect, write_deadline;

    uint32_t sessions;
    uint64_t session; /* 0 while out of the election */
    bool session_is_new;
    bool in_contact;
    uint64_t holder;
    node *breadcrumb;

    elector_role role;
    step step;
    bool step_is_void; /* it has outlived its session or contact, and leads to no other */
    rpc_incoming *cede_call;
    int64_t cede_ns;
    rpc_client *client;
    rpc_incoming *failover_call;
    handover handover;
};

static void reconcile(elector *self);
static void send_watch(void *context);

static void turn_neutral(elector *self)
{
    self->holder = 0;
    self->role = ELECTOR_NEUTRAL;
    self->step_is_void = true;
}

static void set_contact(elector *self, bool in_contact)
{
    if (!in_contact)
        turn_neutral(self);
    if (self->in_contact != in_contact && self->ops->contact_changed)
        self->ops->contact_changed(self->context, in_contact);
    self->in_contact = in_contact;
}

static void open_session(elector *self)
{
    self->session = zk_session_id(self->master, self->self->boots, ++self->sessions);
    self->session_is_new = true;
}

static void join(void *context)
{
    elector *self = context;
    if (!self->is_candidate || self->session || rpc_timer_running(&self->self->host, self->pause))
        return;
    open_session(self);
    send_watch(self);
}

static void leave(elector *self, bool resigns)
{
    if (!self->session)
        return;
    Zk__CloseRequest request = ZK__CLOSE_REQUEST__INIT;
    request.session = self->session;
    request.resigns = resigns;
    rpc_proxy_cancel(self->watches);
    rpc_timer_stop(&self->self->host, &self->reconnect);
    rpc_call(self->writes, "closeSession", &request, rpc_ignore_reply, NULL);
    self->session = 0;
    turn_neutral(self);
}

static void on_watch(void *context, const void *message, const rpc_exception *error)
{
    elector *self = context;
    rpc_host *host = &self->self->host;
    const Zk__WatchResponse *response = message;
    if (error) {
        set_contact(self, false);
        rpc_timer_start(host, &self->reconnect,
                        RPC_MS + rpc_random_below(&host->random, RPC_SECOND), send_watch, self);
        return;
    }
    if (response->expired) {
        node_note(self->self, "lost its zk session");
        set_contact(self, false);
        open_session(self);
    } else {
        const node_group *masters = self->master->group;
        set_contact(self, true);
        self->session_is_new = false;
        self->holder = response->holder;
        self->breadcrumb = response->has_breadcrumb && response->breadcrumb < masters->count
                               ? node_at(self->self, masters, response->breadcrumb)
                               : NULL;
    }
    send_watch(self);
    reconcile(self);
}

static void send_watch(void *context)
{
    elector *self = context;
    Zk__WatchRequest request = ZK__WATCH_REQUEST__INIT;
    request.lock = self->master->group->index;
    request.session = self->session;
    request.is_new = self->session_is_new;
    request.timeout_ms = (uint32_t)(zk_session_timeout_ns(self->master->group) / RPC_MS);
    request.known_holder = self->holder;
    rpc_call(self->watches, "watch", &request, on_watch, self);
}

static void on_step_done(void *context, bool succeeded);

static void on_breadcrumb_left(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    elector *self = context;
    rpc_timer_stop(&self->self->host, &self->write_deadline);
    on_step_done(self, !error);
}

/* Answers to the watch keep the shared connection's rpc timeout from ever firing. */
static void on_write_overdue(void *context)
{
    elector *self = context;
    rpc_proxy_cancel(self->writes);
    on_step_done(self, false);
}

static void begin_step(elector *self, step next)
{
    self->step = next;
    self->step_is_void = false;
    if (next == STEP_FENCE) {
        self->ops->fence(self->context, self->breadcrumb, on_step_done, self);
    } else if (next == STEP_BREADCRUMB) {
        Zk__BreadcrumbRequest request = ZK__BREADCRUMB_REQUEST__INIT;
        request.session = self->session;
        request.master = self->master->index;
        rpc_timer_start(&self->self->host, &self->write_deadline,
                        zk_session_timeout_ns(self->master->group), on_write_overdue, self);
        rpc_call(self->writes, "leaveBreadcrumb", &request, on_breadcrumb_left, self);
    } else {
        self->ops->set_role(self->context, next == STEP_ACTIVATE, on_step_done, self);
    }
}

static void on_step_done(void *context, bool succeeded)
{
    elector *self = context;
    step ended = self->step;
    self->step = STEP_NONE;
    if (ended == STEP_CEDE) {
        leave(self, succeeded);
        elector_rejoin(self, self->cede_ns);
        rpc_reply_empty(self->cede_call);
        self->cede_call = NULL;
    } else if (self->step_is_void) {
        self->role = ELECTOR_NEUTRAL;
    } else if (ended == STEP_STAND_BY) {
        self->role = ELECTOR_STANDBY;
    } else if (!succeeded) {
        elector_rejoin(self, PAUSE_AFTER_FAILURE_NS);
    } else if (ended == STEP_ACTIVATE) {
        self->role = ELECTOR_ACTIVE;
    } else {
        begin_step(self, ended + 1);
    }
    reconcile(self);
}

/* Takes the first step from the role that the master was given towards the one that it is due. */
static void reconcile(elector *self)
{
    if (self->step != STEP_NONE)
        return;
    bool leads = self->holder == self->session;
    if (self->cede_call)
        begin_step(self, STEP_CEDE);
    else if (self->holder && !leads && self->role != ELECTOR_STANDBY)
        begin_step(self, STEP_STAND_BY);
    else if (self->holder && leads && self->role != ELECTOR_ACTIVE)
        begin_step(self, self->ops->fence && self->breadcrumb && self->breadcrumb != self->master
                             ? STEP_FENCE
                             : STEP_BREADCRUMB);
}

void elector_set_candidate(elector *self, bool is_candidate)
{
    self->is_candidate = is_candidate;
    if (is_candidate)
        join(self);
    else
        leave(self, false);
}

void elector_rejoin(elector *self, int64_t pause_ns)
{
    leave(self, false);
    rpc_timer_start(&self->self->host, &self->pause, pause_ns, join, self);
}

elector_role elector_settled_role(const elector *self)
{
    return self->step == STEP_NONE ? self->role : ELECTOR_NEUTRAL;
}

elector *elector_create(node *self, node *master, rpc_client *client, const elector_ops *ops,
                        void *context)
{
    rpc_proxy_options options = zk_proxy_options(self, master->group);
    const node *zk = node_find(self, &zk_role);
    elector *created = RPC_NEW(&self->host.heap, elector);
    *created = (elector){
        .self = self,
        .master = master,
        .ops = ops,
        .context = context,
        .client = client,
        .watches = node_proxy_to(client, options, zk, 0),
        .writes = node_proxy_to(client, options, zk, 0),
        .in_contact = true,
    };
    if (self->boots == 1 && master->group->active == master->index) {
        created->role = ELECTOR_ACTIVE;
        elector_set_candidate(created, true);
    }
    return created;
}

void elector_destroy(elector *self)
{
    if (!self)
        return;
    rpc_timer_stop(&self->self->host, &self->pause);
    rpc_timer_stop(&self->self->host, &self->reconnect);
    rpc_timer_stop(&self->self->host, &self->write_deadline);
    handover_stop(&self->handover);
    rpc_proxy_destroy(self->watches);
    rpc_proxy_destroy(self->writes);
    rpc_free(self);
}

static void cede_active(void *context, rpc_incoming *call, const void *message)
{
    elector *self = context;
    int32_t cede_ms = (int32_t)((const Ha__CedeActiveRequest *)message)->cede_ms;
    if (self->cede_call) {
        rpc_throw(call, HA_SERVICE_FAILED_EXCEPTION, "Already ceding");
    } else if (cede_ms <= 0) {
        rpc_timer_stop(&self->self->host, &self->pause);
        join(self);
        rpc_reply_empty(call);
    } else {
        self->cede_call = call;
        self->cede_ns = cede_ms * RPC_MS;
        reconcile(self);
    }
}

static void on_handed_over(void *context, const char *failure)
{
    elector *self = context;
    if (failure)
        rpc_throw(self->failover_call, HA_SERVICE_FAILED_EXCEPTION, "%s is not active: %s",
                  self->master->host.name, failure);
    else
        rpc_reply_empty(self->failover_call);
    self->failover_call = NULL;
}

static void graceful_failover(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    elector *self = context;
    const node *active = node_active_in(self->self, self->master->group);
    const char *obstacle = self->failover_call      ? "a failover to it is under way"
                           : self->master->observer ? "it is an observer"
                           : !self->is_candidate    ? "it is not healthy"
                           : !active                ? "no other node is active"
                                                    : NULL;
    if (obstacle) {
        rpc_throw(call, HA_SERVICE_FAILED_EXCEPTION, "Cannot fail over to %s: %s",
                  self->master->host.name, obstacle);
    } else if (active == self->master) {
        rpc_reply_empty(call);
    } else {
        self->failover_call = call;
        self->handover = (handover){.self = self->self,
                                    .heir = self->master,
                                    .client = self->client,
                                    .needs_every_candidate = true,
                                    .done = on_handed_over,
                                    .context = self};
        handover_start(&self->handover);
    }
}

static bool admit(void *context, rpc_incoming *call)
{
    return ha_is_admin_or_throw(((elector *)context)->self, call);
}

static const rpc_method methods[] = {
    {"cedeActive", cede_active, RPC_IDEMPOTENT, RPC_LOCK_NONE, 20 * RPC_US, NULL},
    {"gracefulFailover", graceful_failover, RPC_IDEMPOTENT, RPC_LOCK_NONE, 20 * RPC_US, NULL},
};

const rpc_protocol zkfc_protocol = {.name = RPC_HADOOP "ha.ZKFCProtocol",
                                    .version = 1,
                                    .service = &ha__zkfcprotocol_service__descriptor,
                                    .methods = methods,
                                    .method_count = RPC_COUNT(methods),
                                    .admit = admit};
