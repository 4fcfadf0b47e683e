#include "jobs.h"

#include "jobs.pb-c.h"

/* The master takes jobs back from a runner that falls silent. */

enum {
    DEAD_AFTER
};

typedef struct scheduler {
    node *me;
    job_queue *queue;
    rpc_server *server;
    liveness runners;
} scheduler;

static bool is_owned_by(const job *task, const char *runner)
{
    return task->owner && strcmp(task->owner, runner) == 0;
}

static void submit(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    scheduler *self = context;
    job_queue *queue = self->queue;
    queue->jobs = rpc_resize(&self->me->disk, queue->jobs, (queue->count + 1) * sizeof(job));
    queue->jobs[queue->count++] = (job){0};
    rpc_reply_empty(call);
}

static void heartbeat(void *context, rpc_incoming *call, const void *request)
{
    scheduler *self = context;
    const Jobs__HeartbeatRequest *asked = request;
    const char *name = asked->runner;
    liveness_heard(&self->runners, liveness_enter(&self->runners, name, name, sizeof(worker)));
    Jobs__HeartbeatResponse response = JOBS__HEARTBEAT_RESPONSE__INIT;
    for (uint32_t i = 0; asked->idle && !response.has_job && i < self->queue->count; i++) {
        job *task = &self->queue->jobs[i];
        if (!task->committed && (!task->owner || is_owned_by(task, name))) {
            task->owner = node_share_text(self->me, name);
            response.has_job = true;
            response.job = i;
        }
    }
    rpc_reply(call, &response);
}

static void commit(void *context, rpc_incoming *call, const void *request)
{
    scheduler *self = context;
    const Jobs__CommitRequest *asked = request;
    job *task = asked->job < self->queue->count ? &self->queue->jobs[asked->job] : NULL;
    Jobs__CommitResponse response = JOBS__COMMIT_RESPONSE__INIT;
    /* A runner whose job was taken back must not publish it. */
    if (task && task->owner)
        response.granted = task->committed = true;
    else
        rpc_mark(&self->me->host, "commit_refused");
    rpc_reply(call, &response);
}

static void take_back(void *context, worker *dead)
{
    scheduler *self = context;
    for (uint32_t i = 0; i < self->queue->count; i++) {
        job *task = &self->queue->jobs[i];
        if (!task->committed && is_owned_by(task, dead->name)) {
            task->owner = NULL;
            node_note(self->me, "took job %u back from %s", i, dead->name);
        }
    }
}

static const rpc_method methods[] = {{.name = "submit", .handler = submit, .service_ns = RPC_MS},
                                     {.name = "heartbeat", .handler = heartbeat},
                                     {.name = "commit", .handler = commit}};
static const rpc_protocol protocol = {
    "jobs.Scheduler", 1, &jobs__scheduler__descriptor, methods, RPC_COUNT(methods), NULL};

static void *start_scheduler(node *me)
{
    if (!me->durable)
        me->durable = RPC_NEW(&me->disk, job_queue);
    scheduler *self = RPC_NEW(&me->host.heap, scheduler);
    *self = (scheduler){.me = me, .queue = me->durable, .server = node_create_server(me, 0, 4)};
    liveness_rules rules = {RPC_NEVER, node_param(me, DEAD_AFTER), RPC_SECOND, NULL, take_back,
                            self};
    liveness_start(&self->runners, me, &rules);
    /* An owner may have died while the scheduler was down. */
    for (uint32_t i = 0; i < self->queue->count; i++) {
        const char *name = self->queue->jobs[i].owner;
        if (name)
            liveness_expect(&self->runners,
                            liveness_enter(&self->runners, name, name, sizeof(worker)));
    }
    rpc_server_add(self->server, &protocol, self);
    node_listen(me, self->server, 0);
    node_set_active(me, true);
    return self;
}

static void stop_scheduler(void *state)
{
    scheduler *self = state;
    rpc_server_destroy(self->server);
    liveness_stop(&self->runners);
    rpc_free(self);
}

static const node_role scheduler_role = {
    .name = "scheduler",
    .traits = ROLE_MASTER | ROLE_ONE_GROUP | ROLE_ONE_NODE,
    .protocols = (const rpc_protocol *const[]){&protocol, NULL},
    .ports = {7000},
    .params = (const role_param[]){[DEAD_AFTER] = {"dead_after", PARAM_PERIOD, "5s"}, {0}},
    .start = start_scheduler,
    .stop = stop_scheduler};

/* Runners and clients try each call until it is answered. */
static rpc_proxy *connect_to_scheduler(node *me, rpc_client *client)
{
    rpc_proxy_options options = node_proxy_options(me, &protocol);
    options.connection.rpc_timeout_ns = options.connection.connect_timeout_ns = 2 * RPC_SECOND;
    options.policy =
        (rpc_retry_policy){RPC_RETRY_FIXED, .max_retries = INT32_MAX, .sleep_ns = RPC_SECOND};
    return node_proxy_to(client, options, node_find(me, &scheduler_role), 0);
}

/* A worker makes one call at a time: a heartbeat, or a commit when its job is done. */

enum {
    HEARTBEAT,
    JOB_TIME
};

typedef struct runner {
    node *me;
    rpc_client *client;
    rpc_proxy *scheduler;
    rpc_timer timer;
    int64_t sent_ns, done_ns; /* the latter is RPC_NEVER while it is idle */
    uint32_t job;
} runner;

static rpc_callback call_scheduler;

static void on_heartbeat(void *context, const void *response, const rpc_exception *error)
{
    runner *self = context;
    node *me = self->me;
    const Jobs__HeartbeatResponse *answer = response;
    if (!error)
        node_heartbeat_answered(me, self->sent_ns);
    if (!error && answer->has_job) {
        self->job = answer->job;
        self->done_ns = rpc_now_ns(&me->host) + node_param(me, JOB_TIME);
    }
    rpc_timer_start(&me->host, &self->timer, node_param(me, HEARTBEAT), call_scheduler, self);
}

static void on_commit(void *context, const void *response, const rpc_exception *error)
{
    runner *self = context;
    if (!error && ((const Jobs__CommitResponse *)response)->granted)
        node_tell(self->me, (node_event){EVENT_CUSTOM, .name = "published", .number = self->job});
    self->done_ns = RPC_NEVER;
    call_scheduler(self);
}

static void call_scheduler(void *context)
{
    runner *self = context;
    Jobs__HeartbeatRequest beat = JOBS__HEARTBEAT_REQUEST__INIT;
    Jobs__CommitRequest done = JOBS__COMMIT_REQUEST__INIT;
    beat.runner = done.runner = (char *)self->me->host.name;
    beat.idle = self->done_ns == RPC_NEVER;
    done.job = self->job;
    self->sent_ns = rpc_now_ns(&self->me->host);
    if (self->sent_ns < self->done_ns)
        rpc_call(self->scheduler, "heartbeat", &beat, on_heartbeat, self);
    else
        rpc_call(self->scheduler, "commit", &done, on_commit, self);
}

static void *start_runner(node *me)
{
    runner *self = RPC_NEW(&me->host.heap, runner);
    *self = (runner){.me = me, .client = rpc_client_create(&me->host), .done_ns = RPC_NEVER};
    self->scheduler = connect_to_scheduler(me, self->client);
    call_scheduler(self);
    return self;
}

static void stop_runner(void *state)
{
    runner *self = state;
    rpc_timer_stop(&self->me->host, &self->timer);
    rpc_proxy_destroy(self->scheduler);
    rpc_client_destroy(self->client);
    rpc_free(self);
}

static const node_role runner_role = {
    .name = "runner",
    .traits = ROLE_WORKER,
    .needs = &scheduler_role,
    .params = (const role_param[]){[HEARTBEAT] = {"heartbeat", PARAM_PERIOD, "1s"},
                                   [JOB_TIME] = {"job_time", PARAM_TIME, "3s"},
                                   {0}},
    .start = start_runner,
    .stop = stop_runner};

/* The clients' op. */

static void *create_proxy(caller *first)
{
    return connect_to_scheduler(first->self, caller_client(first));
}

static void start_submit(caller *self, const workload_step *step)
{
    (void)step;
    static const client_state proxy = {create_proxy, caller_destroy_proxy};
    Jobs__Empty request = JOBS__EMPTY__INIT;
    rpc_call_for(self->op, caller_state(self, &proxy), "submit", &request, caller_on_reply, self);
}

static const workload_op submit_op = {"submit", 0, &scheduler_role, start_submit};

/* The invariant: no job's output is published twice. */

typedef struct publication {
    rpc_map_entry entry;
    int64_t job, at_ns;
    const char *runner;
} publication;

static void hear_publication(invariant_watch *watch, const node_event *event)
{
    publication now = {.job = event->number, watch->loop->now_ns, event->node->host.name};
    publication *first = rpc_map_find(watch->state, &now.job, sizeof now.job);
    if (first) {
        invariant_violated(watch, "job %d was published by %s at %s and by %s at %s", (int)now.job,
                           first->runner, invariant_time(watch, first->at_ns), now.runner,
                           invariant_time(watch, now.at_ns));
        return;
    }
    first = rpc_copy(watch->heap, &now, sizeof now);
    rpc_map_add(watch->state, watch->heap, first, &first->job, sizeof first->job);
}

static const node_invariant published_once = {"published-once", sizeof(rpc_map), EVENT_CUSTOM,
                                              .hear = hear_publication};

const node_catalog jobs_catalog = {
    .roles = (const node_role *const[]){&scheduler_role, &runner_role, NULL},
    .ops = (const workload_op *const[]){&submit_op, NULL},
    .marks = (const char *const[]){"commit_refused", NULL},
    .invariants = (const node_invariant *const[]){&published_once, NULL}};
