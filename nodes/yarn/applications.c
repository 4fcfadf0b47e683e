/* An application's states: NEW, NEW_SAVING while it is stored, SUBMITTED, ACCEPTED until a node
 * has room, RUNNING for the group's `application_time`, and FINISHED once that is stored. Its
 * command is never executed. */
#include "nodes/yarn/resourcemanager.h"
#include "rpc/message.h"

/* Hadoop moves an application on through an event queue, so a client can see each state. */
#define DISPATCH_NS RPC_MS

#define STATE(name) YARN__YARN_APPLICATION_STATE__##name

static rpc_host *host_of(const application *app)
{
    return &app->rm->self->host;
}

static void set_state(application *app, Yarn__YarnApplicationState state)
{
    app->report.state = state;
    rpc_log(
        host_of(app), RPC_LOG_INFO, "application_%lld_%04d is %s",
        (long long)app->id.cluster_timestamp, app->id.id,
        protobuf_c_enum_descriptor_get_value(&yarn__yarn_application_state__descriptor, (int)state)
            ->name);
}

static rpc_bytes key_of(const application *app)
{
    return (rpc_bytes){(const uint8_t *)app->key, sizeof app->key};
}

static void save(application *app, const Yarn__ApplicationReport *report, rpc_callback *done)
{
    state_store_put(app->rm->store, key_of(app), report, done, app);
}

application *rm_find_application(const resourcemanager *rm, const Yarn__ApplicationId *id)
{
    int64_t key[] = {id->cluster_timestamp, id->id};
    return rpc_map_find(&rm->applications, key, sizeof key);
}

static void set_host(application *app, const char *name)
{
    rpc_free(app->report.host);
    app->report.host = name ? rpc_copy_text(&host_of(app)->heap, name) : NULL;
}

static application *add(resourcemanager *rm, const Yarn__ApplicationReport *report)
{
    rpc_heap *heap = &rm->self->host.heap;
    const Yarn__ApplicationId *id = report->application_id;
    application *app = RPC_NEW(heap, application);
    *app = (application){.key = {id->cluster_timestamp, id->id},
                         .rm = rm,
                         .report = *report,
                         .id = YARN__APPLICATION_ID__INIT};
    app->id.has_id = app->id.has_cluster_timestamp = true;
    app->id.id = id->id;
    app->id.cluster_timestamp = id->cluster_timestamp;
    app->report.application_id = &app->id;
    app->report.user = rpc_copy_text(heap, report->user);
    app->report.queue = rpc_copy_text(heap, report->queue);
    app->report.name = rpc_copy_text(heap, report->name);
    app->report.application_type = rpc_copy_text(heap, report->application_type);
    app->report.diagnostics = "";
    app->report.host = NULL;
    rpc_map_add(&rm->applications, heap, app, app->key, sizeof app->key);
    return app;
}

static void release_submission(application *app)
{
    if (app->held_submission)
        rpc_incoming_release(app->held_submission);
    app->held_submission = NULL;
}

static void free_application(void *context)
{
    application *app = context;
    release_submission(app);
    rpc_timer_stop(host_of(app), &app->timer);
    rpc_free(app->report.user);
    rpc_free(app->report.queue);
    rpc_free(app->report.name);
    rpc_free(app->report.application_type);
    rpc_free(app->report.host);
    rpc_free(app);
}

void rm_forget_applications(resourcemanager *rm)
{
    rpc_map_clear(&rm->applications, free_application);
    TAILQ_INIT(&rm->waiting);
    TAILQ_INIT(&rm->completed);
    rm->completed_count = 0;
}

static void accept_application(void *context)
{
    application *app = context;
    set_state(app, STATE(ACCEPTED));
    TAILQ_INSERT_TAIL(&app->rm->waiting, app, link);
}

static void on_saved(void *context)
{
    application *app = context;
    set_state(app, STATE(SUBMITTED));
    rpc_timer_start(host_of(app), &app->timer, DISPATCH_NS, accept_application, app);
    release_submission(app);
}

static void begin_saving(void *context)
{
    application *app = context;
    set_state(app, STATE(NEW_SAVING));
    save(app, &app->report, on_saved);
}

application *rm_submit(resourcemanager *rm, const Yarn__ApplicationSubmissionContext *context,
                       const char *user)
{
    rpc_host *host = &rm->self->host;
    Yarn__ApplicationReport report = YARN__APPLICATION_REPORT__INIT;
    report.application_id = context->application_id;
    report.user = (char *)user;
    report.queue = context->queue;
    report.name = context->application_name;
    report.application_type = context->application_type;
    report.has_state = report.has_final_status = report.has_start_time = report.has_launch_time =
        report.has_finish_time = true;
    report.start_time = rpc_wall_ms(host);
    application *app = add(rm, &report);
    set_state(app, STATE(NEW));
    rpc_mark(host, MARK_APPLICATION_SUBMITTED);
    rpc_timer_start(host, &app->timer, DISPATCH_NS, begin_saving, app);
    return app;
}

static void remember_completed(application *app)
{
    resourcemanager *rm = app->rm;
    TAILQ_INSERT_TAIL(&rm->completed, app, link);
    if (++rm->completed_count <= (size_t)node_conf(rm->self, CONF_YARN_MAX_COMPLETED))
        return;
    application *oldest = TAILQ_FIRST(&rm->completed);
    TAILQ_REMOVE(&rm->completed, oldest, link);
    rm->completed_count--;
    state_store_put(rm->store, key_of(oldest), NULL, NULL, NULL);
    rpc_map_remove(&rm->applications, oldest);
    free_application(oldest);
}

static void on_finish_saved(void *context)
{
    application *app = context;
    app->report.final_status = YARN__FINAL_APPLICATION_STATUS__APP_SUCCEEDED;
    set_state(app, STATE(FINISHED));
    rpc_mark(host_of(app), MARK_APPLICATION_FINISHED);
    remember_completed(app);
}

/* Clients see FINISHED only once it is durable. */
static void finish(application *app)
{
    app->report.finish_time = rpc_wall_ms(host_of(app));
    Yarn__ApplicationReport finished = app->report;
    finished.state = STATE(FINISHED);
    finished.final_status = YARN__FINAL_APPLICATION_STATUS__APP_SUCCEEDED;
    save(app, &finished, on_finish_saved);
}

static void place(application *app, managed_node *host)
{
    set_host(app, host->worker.name);
    TAILQ_INSERT_TAIL(&host->applications, app, link);
    host->application_count++;
}

static void take_off(application *app, managed_node *host)
{
    TAILQ_REMOVE(&host->applications, app, link);
    host->application_count--;
}

void rm_schedule_on(resourcemanager *rm, managed_node *host)
{
    int64_t now_ms = rpc_wall_ms(&rm->self->host);
    application *app, *next;
    for (app = TAILQ_FIRST(&host->applications); app; app = next) {
        next = TAILQ_NEXT(app, link);
        if (app->report.state != STATE(RUNNING))
            set_state(app, STATE(RUNNING));
        if (now_ms - app->report.launch_time >= rm->self->group->application_ns / RPC_MS) {
            take_off(app, host);
            finish(app);
        }
    }
    while (host->application_count < host->slots && (app = TAILQ_FIRST(&rm->waiting))) {
        TAILQ_REMOVE(&rm->waiting, app, link);
        place(app, host);
        app->report.launch_time = now_ms;
        set_state(app, STATE(RUNNING));
        save(app, &app->report, NULL);
    }
}

void rm_vacate(managed_node *host)
{
    for (application *app; (app = TAILQ_FIRST(&host->applications));) {
        take_off(app, host);
        set_host(app, NULL);
        accept_application(app);
    }
}

/* One that was running stays ACCEPTED until its node is heard from, and then carries on. */
void rm_recover_application(void *context, rpc_bytes stored)
{
    resourcemanager *rm = context;
    rpc_host *host = &rm->self->host;
    const Yarn__ApplicationReport *report =
        rpc_message_decode(rpc_scratch(host), &yarn__application_report__descriptor, stored);
    if (!report || !report->application_id || !report->user || !report->queue || !report->name ||
        !report->application_type || rm_find_application(rm, report->application_id))
        return;
    application *app = add(rm, report);
    app->report.base =
        (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&yarn__application_report__descriptor);
    rpc_mark(host, MARK_APPLICATION_RECOVERED);
    if (report->state == STATE(FINISHED)) {
        set_host(app, report->host);
        remember_completed(app);
    } else if (report->host) {
        set_state(app, STATE(ACCEPTED));
        place(app, rm_expect_node(rm, report->host));
    } else {
        accept_application(app);
    }
}
