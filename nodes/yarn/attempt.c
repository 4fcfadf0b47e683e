/* An attempt's life: its master is launched, is watched, and when it fails makes way for the next.
 */
#include "nodes/yarn/attempt.h"

#include "nodes/yarn/rm_proxy.h"
#include "proto/yarn_node.pb-c.h"

/* The call that starts a master's container, under way or over. */
typedef struct master_launch {
    rpc_client *client;
    rpc_proxy *proxy;
    rpc_credentials credentials;
    yarn_token *token;
    char *user;
    char *failure; /* NULL if it worked */
    rpc_timer over;
} master_launch;

static rpc_host *host_of(const attempt *self)
{
    return rm_host(self->app->rm);
}

application *rm_application_of(const resourcemanager *rm, container_key key)
{
    Yarn__ApplicationId id = yarn_application_id(key.cluster_timestamp, key.application);
    return rm_find_application(rm, &id);
}

attempt *rm_find_attempt(const resourcemanager *rm, container_key key)
{
    const application *app = rm_application_of(rm, key);
    return app && app->attempt && app->attempt->key.attempt == key.attempt ? app->attempt : NULL;
}

int64_t attempt_next_container(attempt *self)
{
    return self->app->rm->epoch << CONTAINER_EPOCH_SHIFT | ++self->last_sequence;
}

static void on_silence(void *context)
{
    attempt *self = context;
    rpc_mark(host_of(self), MARK_MASTER_EXPIRED);
    attempt_fail(self, EXIT_INVALID, "its ApplicationMaster timed out");
}

void attempt_heard(attempt *self)
{
    rpc_timer_start(host_of(self), &self->liveness,
                    node_conf(self->app->rm->self, CONF_YARN_MASTER_EXPIRY), on_silence, self);
}

void attempt_begin(application *app)
{
    const Yarn__StoredApplication *record = &app->record;
    if (!application_is_unmanaged(app) && !record->containers)
        return;
    attempt *self = app->attempt = RPC_NEW(&rm_host(app->rm)->heap, attempt);
    self->app = app;
    self->key = (container_key){record->cluster_timestamp, record->id, record->attempt,
                                record->node_host ? record->master_container : 0};
    TAILQ_INIT(&self->asks);
    TAILQ_INIT(&self->news);
    if (application_is_unmanaged(app) || record->node_host)
        attempt_heard(self);
}

static void end_launch(attempt *self)
{
    master_launch *launch = self->launch;
    if (!launch)
        return;
    rpc_timer_stop(host_of(self), &launch->over);
    rpc_proxy_destroy(launch->proxy);
    rpc_client_destroy(launch->client);
    rpc_message_release(launch->token);
    rpc_free(launch->user);
    rpc_free(launch->failure);
    rpc_free(launch);
    self->launch = NULL;
}

void attempt_end(application *app)
{
    attempt *self = app->attempt;
    if (!self)
        return;
    end_launch(self);
    rpc_timer_stop(host_of(self), &self->liveness);
    attempt_forget_containers(self);
    rpc_map_clear(&self->blacklist, rpc_free);
    rpc_map_clear(&self->nodes_with_token, rpc_free);
    rpc_message_release(self->last_response);
    rpc_free(self->host);
    rpc_free(self->tracking_url);
    rpc_free(self);
    app->attempt = NULL;
}

/* As in Hadoop, what the cluster did to a master does not count against it. */
void attempt_fail(attempt *self, int32_t exit_status, const char *why)
{
    application *app = self->app;
    rpc_host *host = host_of(self);
    Yarn__StoredApplication *record = &app->record;
    rpc_mark(host, MARK_ATTEMPT_FAILED);
    node_note(app->rm->self, "gave up on %s: %s", attempt_name(host, self->key), why);
    record->failures += exit_status != EXIT_ABORTED && exit_status != EXIT_KILLED_BY_RM;
    if (application_is_unmanaged(app) || record->failures >= record->max_attempts)
        application_end(app, APP_STATE(FAILED),
                        rpc_arena_format(rpc_scratch(host),
                                         "Application " APP_ID_FORMAT " failed %d times: %s",
                                         APP_ID_PARTS(record), record->failures, why));
    else
        rm_retry(app);
}

/* A master that has registered was launched, even if the answer got lost. */
static void on_launch_over(void *context)
{
    attempt *self = context;
    const char *failure = self->launch->failure;
    if (failure && !self->is_registered)
        attempt_fail(
            self, EXIT_INVALID,
            rpc_arena_format(rpc_scratch(host_of(self)), "Error launching it: %s", failure));
    else
        end_launch(self);
}

static void on_started(void *context, const void *response, const rpc_exception *error)
{
    attempt *self = context;
    const char *failure = nm_start_failure(response, error);
    if (failure)
        self->launch->failure = rpc_copy_text(&host_of(self)->heap, failure);
    else
        attempt_heard(self);
    /* A client cannot be destroyed from inside its own callback. */
    rpc_timer_start(host_of(self), &self->launch->over, 0, on_launch_over, self);
}

static void start_master(attempt *self)
{
    application *app = self->app;
    rpc_host *host = host_of(self);
    master_launch *launch = self->launch = RPC_NEW(&host->heap, master_launch);
    launch->client = rpc_client_create(host);
    launch->user = rpc_copy_text(&host->heap, attempt_name(host, self->key));
    launch->token = rpc_message_keep(&host->heap, rm_nm_token(self, app->node)->token);
    launch->credentials.token = yarn_token_parts(launch->token);
    launch->proxy = nm_proxy_create(app->rm->self, launch->client, app->node->own, launch->user,
                                    &launch->credentials);

    rm_container container = {
        .key = self->key, .owner = self, .node = app->node, .memory_mb = app->record.memory_mb};
    Yarn__ContainerLaunchContext *context =
        launch_plan_write(host, (launch_plan){app->record.containers, app->record.container_ms});
    YARN_SET(context, tokens, yarn_credentials_write(host, rm_amrm_token(self)));
    nm_start_container(launch->proxy, context, rm_describe_container(&container)->container_token,
                       on_started, self);
}

/* The attempt may have ended, and another been placed, while the store was writing. */
static void on_placement_saved(void *context)
{
    application *app = context;
    if (--app->placements_saving == 0 && app->attempt && app->node)
        start_master(app->attempt);
}

void attempt_launch(attempt *self)
{
    application *app = self->app;
    app->record.master_container = self->key.number = attempt_next_container(self);
    app->placements_saving++;
    application_save(app, on_placement_saved);
}
