/* An application's states: NEW, NEW_SAVING while it is stored, SUBMITTED, then the scheduler's
 * ACCEPTED and RUNNING. From any of them it can end, and clients see FINISHED, FAILED or KILLED
 * only once that is stored. Its command is never executed. */
#include "nodes/invariant.h"
#include "nodes/yarn/attempt.h"

/* Hadoop moves an application on through an event queue, so a client can see each state. */
#define DISPATCH_NS RPC_MS

void application_set_state(application *app, Yarn__YarnApplicationState state)
{
    app->record.state = state;
    rpc_log(
        rm_host(app->rm), RPC_LOG_INFO, APP_ID_FORMAT " is %s", APP_ID_PARTS(&app->record),
        protobuf_c_enum_descriptor_get_value(&yarn__yarn_application_state__descriptor, (int)state)
            ->name);
}

static void save(application *app, const Yarn__StoredApplication *record, rpc_callback *done)
{
    rpc_bytes key = {(const uint8_t *)app->key, sizeof app->key};
    state_store_put(app->rm->store, key, record, done, app);
}

void application_save(application *app, rpc_callback *done)
{
    save(app, &app->record, done);
}

application *rm_find_application(const resourcemanager *rm, const Yarn__ApplicationId *id)
{
    int64_t key[] = {id->cluster_timestamp, id->id};
    return rpc_map_find(&rm->applications, key, sizeof key);
}

static char *copy(const application *app, const char *text)
{
    return text ? rpc_copy_text(&rm_host(app->rm)->heap, text) : NULL;
}

void application_set_node(application *app, managed_node *nm)
{
    app->node = nm;
    rpc_free(app->record.node_host);
    app->record.node_host = copy(app, nm ? nm->worker.name : NULL);
    app->record.node_port = nm ? nm->port : 0;
}

static void release(rpc_incoming **held)
{
    if (*held)
        rpc_incoming_release(*held);
    *held = NULL;
}

/* Lets go of the calls and timers that wait on it. */
static void quieten(application *app)
{
    release(&app->held_submission);
    release(&app->held_kill);
    rpc_timer_stop(rm_host(app->rm), &app->step);
    rpc_timer_stop(rm_host(app->rm), &app->lifetime);
}

static void free_application(void *context)
{
    application *app = context;
    Yarn__StoredApplication *record = &app->record;
    quieten(app);
    attempt_end(app);
    for (size_t i = 0; i < record->n_tags; i++)
        rpc_free(record->tags[i]);
    void *blocks[] = {record->user,      record->queue,       record->name, record->type,
                      record->node_host, record->diagnostics, record->tags, app};
    for (size_t i = 0; i < RPC_COUNT(blocks); i++)
        rpc_free(blocks[i]);
}

static void tell(const application *app, node_event_kind kind)
{
    node_tell(app->rm->self,
              (node_event){.kind = kind, .request = {(const uint8_t *)app->key, sizeof app->key}});
}

static application *add(resourcemanager *rm, const Yarn__StoredApplication *record)
{
    rpc_heap *heap = &rm_host(rm)->heap;
    application *app = RPC_NEW(heap, application);
    *app =
        (application){.key = {record->cluster_timestamp, record->id}, .rm = rm, .record = *record};
    Yarn__StoredApplication *own = &app->record;
    own->base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&yarn__stored_application__descriptor);
    char **texts[] = {&own->user, &own->queue,     &own->name,
                      &own->type, &own->node_host, &own->diagnostics};
    for (size_t i = 0; i < RPC_COUNT(texts); i++)
        *texts[i] = copy(app, *texts[i]);
    own->tags = record->n_tags ? rpc_alloc(heap, record->n_tags * sizeof *own->tags) : NULL;
    for (size_t i = 0; i < record->n_tags; i++)
        own->tags[i] = copy(app, record->tags[i]);
    rpc_map_add(&rm->applications, heap, app, app->key, sizeof app->key);
    tell(app, EVENT_APPLICATION_ADDED);
    return app;
}

void rm_forget_applications(resourcemanager *rm)
{
    rpc_map_clear(&rm->applications, free_application);
    TAILQ_INIT(&rm->asking);
    rm->used = (resources){0};
    rm->masters_mb = 0;
    TAILQ_INIT(&rm->waiting);
    TAILQ_INIT(&rm->completed);
    rm->completed_count = 0;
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
    save(oldest, NULL, NULL);
    tell(oldest, EVENT_APPLICATION_RETIRED);
    rpc_map_remove(&rm->applications, oldest);
    free_application(oldest);
}

static void on_end_saved(void *context)
{
    application *app = context;
    application_set_state(app, app->ending);
    rpc_mark(rm_host(app->rm), app->ending == APP_STATE(FINISHED) ? MARK_APPLICATION_FINISHED
                               : app->ending == APP_STATE(KILLED) ? MARK_APPLICATION_KILLED
                               : app->record.failures             ? MARK_APPLICATION_FAILED
                                                                  : MARK_APPLICATION_REJECTED);
    quieten(app);
    remember_completed(app);
}

void application_end(application *app, Yarn__YarnApplicationState state, const char *diagnostics)
{
    if (app->ending)
        return;
    app->ending = state;
    rpc_timer_stop(rm_host(app->rm), &app->step);
    rm_withdraw(app);
    rpc_free(app->record.diagnostics);
    app->record.diagnostics = copy(app, diagnostics);
    app->record.finish_ms = rpc_wall_ms(rm_host(app->rm));
    Yarn__StoredApplication ended = app->record;
    ended.state = state;
    save(app, &ended, on_end_saved);
}

static void on_lifetime_over(void *context)
{
    application_end(context, APP_STATE(KILLED), "The application has outlived its lifetime");
}

static void watch_lifetime(application *app)
{
    rpc_host *host = rm_host(app->rm);
    int64_t left_ms = RPC_MIN(app->record.expiry_ms - rpc_wall_ms(host), RPC_NEVER / RPC_MS);
    if (app->record.expiry_ms)
        rpc_timer_start(host, &app->lifetime, RPC_MAX(left_ms, 0) * RPC_MS, on_lifetime_over, app);
}

static void offer_to_queue(void *context)
{
    rm_admit(context, false);
}

static void on_saved(void *context)
{
    application *app = context;
    if (!app->ending) {
        application_set_state(app, APP_STATE(SUBMITTED));
        rpc_timer_start(rm_host(app->rm), &app->step, DISPATCH_NS, offer_to_queue, app);
    }
    release(&app->held_submission);
}

static void begin_saving(void *context)
{
    application *app = context;
    application_set_state(app, APP_STATE(NEW_SAVING));
    save(app, &app->record, on_saved);
}

application *rm_submit(resourcemanager *rm, const Yarn__StoredApplication *record)
{
    application *app = add(rm, record);
    application_set_state(app, APP_STATE(NEW));
    rpc_mark(rm_host(rm), MARK_APPLICATION_SUBMITTED);
    rpc_timer_start(rm_host(rm), &app->step, DISPATCH_NS, begin_saving, app);
    watch_lifetime(app);
    return app;
}

void rm_recover_application(resourcemanager *rm, const Yarn__StoredApplication *record)
{
    Yarn__ApplicationId id = yarn_application_id(record->cluster_timestamp, record->id);
    if (rm_find_application(rm, &id))
        return;
    application *app = add(rm, record);
    rpc_mark(rm_host(rm), MARK_APPLICATION_RECOVERED);
    if (application_has_ended(app)) {
        app->ending = record->state;
        remember_completed(app);
    } else {
        watch_lifetime(app);
        rm_admit(app, true);
    }
}
