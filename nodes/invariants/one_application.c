/* A ResourceManager answers submitApplication before it has stored anything, so what acknowledges
 * a submission is what YarnClient waits for: a report that says it was accepted. */
#include "nodes/hadoop.h"
#include "nodes/invariants/invariants.h"
#include "proto/yarn_client.pb-c.h"
#include "rpc/message.h"

typedef struct application_key {
    int64_t cluster_timestamp, id;
} application_key;

typedef struct known_application {
    rpc_map_entry entry;
    application_key key;
    uint64_t holders;
    const node *acknowledged_by;
    int64_t acknowledged_ns;
    int64_t op_id; /* that heard the acknowledgement, or 0 */
} known_application;

typedef struct submitting_op {
    rpc_map_entry entry;
    int64_t op_id;
    application_key key;
    int64_t submitted_ns;
    bool saw_accepted;
} submitting_op;

typedef struct one_application {
    rpc_map applications, ops;
    int64_t takeover_ns[JUDGED_MASTERS];
} one_application;

static const char *name_of(const invariant_watch *watch, application_key key)
{
    return rpc_arena_format(&watch->loop->arena, "application_%lld_%04lld",
                            (long long)key.cluster_timestamp, (long long)key.id);
}

static known_application *find(const one_application *self, application_key key)
{
    return rpc_map_find(&self->applications, &key, sizeof key);
}

static void drop(rpc_map *map, void *entry)
{
    if (entry)
        rpc_map_remove(map, entry);
    rpc_free(entry);
}

static void on_held(invariant_watch *watch, const node_event *event)
{
    one_application *self = watch->state;
    application_key key;
    memcpy(&key, event->request.bytes, sizeof key);
    known_application *app = find(self, key);
    if (event->kind == EVENT_APPLICATION_RETIRED) {
        drop(&self->applications, app);
        return;
    }
    if (!app) {
        app = RPC_NEW(watch->heap, known_application);
        app->key = key;
        rpc_map_add(&self->applications, watch->heap, app, &app->key, sizeof key);
    }
    if (app->holders & master_bit(event->node)) {
        invariant_violated(watch, "%s made %s a second time at %s", event->node->host.name,
                           name_of(watch, key), invariant_time(watch, watch->loop->now_ns));
        invariant_cite_op(watch, app->op_id);
        invariant_cite(watch, event->node, watch->loop->now_ns, "made %s again",
                       name_of(watch, key));
    }
    app->holders |= master_bit(event->node);
}

static void on_role_changed(invariant_watch *watch, const node *master)
{
    one_application *self = watch->state;
    for (known_application *app = rpc_map_first(&self->applications), *next; app; app = next) {
        next = rpc_map_next(app);
        if (!master->active)
            app->holders &= ~master_bit(master);
        bool is_lost = master->active && app->acknowledged_by &&
                       !(app->holders & master_bit(master)) &&
                       app->acknowledged_ns < self->takeover_ns[master->index];
        if (is_lost) {
            invariant_violated(
                watch, "%s reported %s as accepted at %s, but %s became active at %s without it",
                app->acknowledged_by->host.name, name_of(watch, app->key),
                invariant_time(watch, app->acknowledged_ns), master->host.name,
                invariant_time(watch, watch->loop->now_ns));
            invariant_cite_op(watch, app->op_id);
            invariant_cite(watch, app->acknowledged_by, app->acknowledged_ns, "accepted %s",
                           name_of(watch, app->key));
            invariant_cite(watch, master, watch->loop->now_ns, "became active without it");
        }
        if (is_lost || (!app->holders && !app->acknowledged_by))
            drop(&self->applications, app);
    }
}

static void on_takeover(invariant_watch *watch, const node *master)
{
    one_application *self = watch->state;
    self->takeover_ns[master->index] = watch->loop->now_ns;
    on_role_changed(watch, master);
}

static void on_submitted(invariant_watch *watch, const node_event *event)
{
    one_application *self = watch->state;
    const Yarn__SubmitApplicationRequest *request = rpc_message_decode(
        &watch->loop->arena, &yarn__submit_application_request__descriptor, event->request);
    const Yarn__ApplicationId *id = request->context->application_id;
    application_key key = {id->cluster_timestamp, id->id};
    submitting_op *op = rpc_map_find(&self->ops, &event->op_id, sizeof event->op_id);
    const known_application *earlier = op ? find(self, op->key) : NULL;
    if (earlier && earlier != find(self, key) && (earlier->holders & master_bit(event->node))) {
        invariant_violated(watch, "op %lld submitted %s at %s and %s at %s, and %s has both",
                           (long long)op->op_id, name_of(watch, op->key),
                           invariant_time(watch, op->submitted_ns), name_of(watch, key),
                           invariant_time(watch, watch->loop->now_ns), event->node->host.name);
        invariant_cite_op(watch, op->op_id);
        invariant_cite(watch, event->node, watch->loop->now_ns, "has both applications");
    }
    if (!op) {
        op = RPC_NEW(watch->heap, submitting_op);
        op->op_id = event->op_id;
        rpc_map_add(&self->ops, watch->heap, op, &op->op_id, sizeof op->op_id);
    }
    op->key = key;
    op->submitted_ns = watch->loop->now_ns;
}

static void on_reported(invariant_watch *watch, const node_event *event)
{
    one_application *self = watch->state;
    const Yarn__GetApplicationReportResponse *response = rpc_message_decode(
        &watch->loop->arena, &yarn__get_application_report_response__descriptor, event->response);
    const Yarn__ApplicationReport *report = response ? response->report : NULL;
    if (!report || report->state < YARN__YARN_APPLICATION_STATE__ACCEPTED ||
        report->state >= YARN__YARN_APPLICATION_STATE__FAILED)
        return;
    const Yarn__ApplicationId *id = report->application_id;
    known_application *app = find(self, (application_key){id->cluster_timestamp, id->id});
    if (app && !app->acknowledged_by) {
        app->acknowledged_by = event->node;
        app->op_id = event->op_id;
        app->acknowledged_ns = watch->loop->now_ns;
    }
    submitting_op *op = rpc_map_find(&self->ops, &event->op_id, sizeof event->op_id);
    if (op)
        op->saw_accepted = true;
}

/* A client that does not wait for the report has acknowledged the submission on its own. */
static void on_op_ended(invariant_watch *watch, const node_event *event)
{
    one_application *self = watch->state;
    submitting_op *op = rpc_map_find(&self->ops, &event->op_id, sizeof event->op_id);
    if (op && event->succeeded && !op->saw_accepted && !find(self, op->key)) {
        invariant_violated(watch,
                           "op %lld submitted %s at %s and succeeded at %s, when no "
                           "ResourceManager had it",
                           (long long)op->op_id, name_of(watch, op->key),
                           invariant_time(watch, op->submitted_ns),
                           invariant_time(watch, watch->loop->now_ns));
        invariant_cite_op(watch, op->op_id);
    }
    drop(&self->ops, op);
}

static void hear(invariant_watch *watch, const node_event *event)
{
    if (event->kind == EVENT_OP_ENDED)
        on_op_ended(watch, event);
    else if (event->node->group->role != &resourcemanager_role || !is_judged_master(event->node))
        return;
    else if (event->kind == EVENT_TAKEOVER_BEGAN)
        on_takeover(watch, event->node);
    else if (event->kind == EVENT_ROLE_CHANGED)
        on_role_changed(watch, event->node);
    else if (event->kind != EVENT_CALL_ANSWERED)
        on_held(watch, event);
    else if (event->op_id && strcmp(event->method->name, "submitApplication") == 0)
        on_submitted(watch, event);
    else if (strcmp(event->method->name, "getApplicationReport") == 0)
        on_reported(watch, event);
}

const node_invariant one_application_invariant = {
    .name = "one-application",
    .state_size = sizeof(one_application),
    .hears = EVENT_APPLICATION_ADDED | EVENT_APPLICATION_RETIRED | EVENT_CALL_ANSWERED |
             EVENT_TAKEOVER_BEGAN | EVENT_ROLE_CHANGED | EVENT_OP_ENDED,
    .protocol = &yarn_client_protocol,
    .hear = hear,
};
