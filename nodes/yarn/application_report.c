/* What clients are told about applications: one report, or a filtered list. */
#include <strings.h>
#include <time.h>

#include "nodes/yarn/attempt.h"
#include "nodes/yarn/rm_clients.h"

#define UNAVAILABLE "N/A"

typedef struct report_parts {
    Yarn__ApplicationReport report;
    Yarn__ApplicationId id;
    Yarn__ApplicationAttemptId attempt;
    Yarn__Priority priority;
    Yarn__ApplicationResourceUsageReport usage;
    Yarn__Resource used, reserved;
    Yarn__AppTimeoutsMap timeout_entry, *timeouts[1];
    Yarn__ApplicationTimeout timeout;
} report_parts;

/* How long its latest attempt has run. */
static int64_t running_ms(const application *app)
{
    const Yarn__StoredApplication *record = &app->record;
    int64_t end_ms = app->ending ? record->finish_ms : rpc_wall_ms(rm_host(app->rm));
    return record->node_host ? RPC_MAX(end_ms - record->launch_ms, 0) : 0;
}

static float progress_of(const application *app)
{
    if (application_has_ended(app))
        return app->record.node_host || app->record.has_final_status ? 1 : 0;
    if (app->record.has_token_key)
        return app->attempt ? app->attempt->progress : 0;
    int64_t whole_ms = app->rm->self->group->application_ns / RPC_MS;
    return yarn_fraction(RPC_MIN(running_ms(app), whole_ms), whole_ms);
}

static Yarn__FinalApplicationStatus final_status_of(const Yarn__StoredApplication *record)
{
    Yarn__YarnApplicationState state = record->state;
    if (state == APP_STATE(FINISHED) && record->has_final_status)
        return record->final_status;
    return state == APP_STATE(FINISHED) ? YARN__FINAL_APPLICATION_STATUS__APP_SUCCEEDED
           : state == APP_STATE(FAILED) ? YARN__FINAL_APPLICATION_STATUS__APP_FAILED
           : state == APP_STATE(KILLED) ? YARN__FINAL_APPLICATION_STATUS__APP_KILLED
                                        : YARN__FINAL_APPLICATION_STATUS__APP_UNDEFINED;
}

/* Outside the queue, Hadoop gives -1 for every amount. */
static void describe_usage(const application *app, report_parts *parts)
{
    Yarn__ApplicationResourceUsageReport *usage = &parts->usage;
    int32_t none = app->is_admitted ? 0 : -1;
    int64_t memory_mb = app->record.memory_mb;
    parts->reserved = yarn_resource(none, none);
    resources held = application_holdings(app);
    parts->used = held.cores ? yarn_resource(held.memory_mb, held.cores) : parts->reserved;
    yarn__application_resource_usage_report__init(usage);
    usage->used = usage->needed = &parts->used;
    usage->reserved = &parts->reserved;
    YARN_SET(usage, used_containers, held.cores ? (int32_t)held.cores : none);
    YARN_SET(usage, reserved_containers, none);
    if (app->attempt)
        attempt_account(app->attempt);
    YARN_SET(usage, memory_seconds,
             rpc_scale(memory_mb, running_ms(app) * (RPC_PPM / 1000)) +
                 app->record.task_mb_ms / 1000);
    YARN_SET(usage, vcore_seconds, (running_ms(app) + app->record.task_core_ms) / 1000);
    if (held.cores) {
        float percentage =
            yarn_fraction(100 * held.memory_mb, rm_capacity(app->rm)->total.memory_mb);
        YARN_SET(usage, queue_percentage, percentage);
        YARN_SET(usage, cluster_percentage, percentage);
    }
    parts->report.usage = usage;
}

static char *iso_time(rpc_arena *scratch, int64_t wall_ms)
{
    char seconds[32];
    struct tm utc;
    strftime(seconds, sizeof seconds, "%Y-%m-%dT%H:%M:%S",
             gmtime_r(&(time_t){wall_ms / 1000}, &utc));
    return rpc_arena_format(scratch, "%s.%03d+0000", seconds, (int)(wall_ms % 1000));
}

static void describe_lifetime(const application *app, report_parts *parts)
{
    rpc_host *host = rm_host(app->rm);
    int64_t expiry_ms = app->record.expiry_ms;
    int64_t left_ms = application_has_ended(app) ? 0 : RPC_MAX(expiry_ms - rpc_wall_ms(host), 0);
    yarn__application_timeout__init(&parts->timeout);
    parts->timeout.expire_time = expiry_ms ? iso_time(rpc_scratch(host), expiry_ms) : "UNLIMITED";
    YARN_SET(&parts->timeout, remaining_seconds, expiry_ms ? left_ms / 1000 : -1);
    yarn__app_timeouts_map__init(&parts->timeout_entry);
    YARN_SET(&parts->timeout_entry, type, parts->timeout.type);
    parts->timeout_entry.timeout = &parts->timeout;
    parts->timeouts[0] = &parts->timeout_entry;
    parts->report.timeouts = parts->timeouts;
    parts->report.n_timeouts = 1;
}

static void describe_identity(const Yarn__StoredApplication *record, report_parts *parts)
{
    Yarn__ApplicationReport *report = &parts->report;
    parts->id = yarn_application_id(record->cluster_timestamp, record->id);
    yarn__application_attempt_id__init(&parts->attempt);
    YARN_SET(&parts->attempt, attempt, record->attempt ? record->attempt : -1);
    report->application_id = parts->attempt.application_id = &parts->id;
    report->attempt_id = &parts->attempt;
    yarn__priority__init(&parts->priority);
    YARN_SET(&parts->priority, priority, record->priority);
    report->priority = &parts->priority;
    report->user = record->user;
    report->queue = record->queue;
    report->name = record->name;
    report->application_type = record->type;
    report->tags = record->tags;
    report->n_tags = record->n_tags;
    YARN_SET(report, unmanaged, !record->memory_mb);
    report->node_label_expression = "<Not set>";
    report->am_node_label_expression = report->unmanaged ? NULL : "<DEFAULT_PARTITION>";
}

static int64_t shown_finish_ms(const application *app)
{
    return application_has_ended(app) ? app->record.finish_ms : 0;
}

Yarn__ApplicationReport *rm_report_application(const application *app)
{
    const Yarn__StoredApplication *record = &app->record;
    report_parts *parts = rpc_arena_alloc(rpc_scratch(rm_host(app->rm)), sizeof *parts);
    Yarn__ApplicationReport *report = &parts->report;
    yarn__application_report__init(report);
    describe_identity(record, parts);
    describe_usage(app, parts);
    describe_lifetime(app, parts);
    report->host = record->node_host ? record->node_host : UNAVAILABLE;
    report->tracking_url = report->original_tracking_url = UNAVAILABLE;
    report->diagnostics =
        application_has_ended(app) && record->diagnostics ? record->diagnostics : "";
    const attempt *master = app->attempt && app->attempt->is_registered ? app->attempt : NULL;
    YARN_SET(report, rpc_port, master ? master->rpc_port : -1);
    if (master && master->host)
        report->host = master->host;
    if (master && master->tracking_url)
        report->tracking_url = report->original_tracking_url = master->tracking_url;
    YARN_SET(report, state, record->state);
    YARN_SET(report, final_status, final_status_of(record));
    YARN_SET(report, progress, progress_of(app));
    YARN_SET(report, submit_time, record->start_ms);
    YARN_SET(report, start_time, record->start_ms);
    YARN_SET(report, launch_time, record->launch_ms);
    YARN_SET(report, finish_time, shown_finish_ms(app));
    if (record->attempt)
        YARN_SET(report, log_aggregation_status, YARN__LOG_AGGREGATION_STATUS__LOG_DISABLED);
    return report;
}

typedef int text_comparison(const char *wanted, const char *actual);

static int compare_queue(const char *wanted, const char *actual)
{
    return strcmp(rm_queue_path(wanted), actual);
}

/* An empty filter allows everything. */
static bool allows(char *const *wanted, size_t count, const char *actual, text_comparison *compare)
{
    for (size_t i = 0; i < count; i++)
        if (compare(wanted[i], actual) == 0)
            return true;
    return count == 0;
}

static bool allows_tags(const Yarn__GetApplicationsRequest *filter,
                        const Yarn__StoredApplication *record)
{
    for (size_t i = 0; i < record->n_tags; i++)
        if (allows(filter->tags, filter->n_tags, record->tags[i], strcmp))
            return true;
    return filter->n_tags == 0;
}

static bool allows_state(const Yarn__GetApplicationsRequest *filter,
                         Yarn__YarnApplicationState state)
{
    for (size_t i = 0; i < filter->n_states; i++)
        if (filter->states[i] == state)
            return true;
    return filter->n_states == 0;
}

/* As in Hadoop, the ends may come in either order. */
static bool is_within(int64_t time_ms, int64_t begin_ms, bool has_end, int64_t end_ms)
{
    end_ms = has_end ? end_ms : INT64_MAX;
    return time_ms >= RPC_MIN(begin_ms, end_ms) && time_ms <= RPC_MAX(begin_ms, end_ms);
}

static bool passes(const application *app, const Yarn__GetApplicationsRequest *filter,
                   const char *caller_name)
{
    const Yarn__StoredApplication *record = &app->record;
    return (filter->scope != YARN__APPLICATIONS_REQUEST_SCOPE__OWN ||
            strcmp(caller_name, record->user) == 0) &&
           allows(filter->queues, filter->n_queues, record->queue, compare_queue) &&
           allows(filter->types, filter->n_types, record->type, strcasecmp) &&
           allows(filter->users, filter->n_users, record->user, strcmp) &&
           allows(&filter->name, filter->name != NULL, record->name, strcmp) &&
           allows_state(filter, record->state) && allows_tags(filter, record) &&
           is_within(record->start_ms, filter->start_begin, filter->has_start_end,
                     filter->start_end) &&
           is_within(shown_finish_ms(app), filter->finish_begin, filter->has_finish_end,
                     filter->finish_end);
}

void rm_get_applications(void *context, rpc_incoming *call, const void *request)
{
    resourcemanager *rm = context;
    const Yarn__GetApplicationsRequest *filter = request;
    int64_t limit = filter->has_limit ? filter->limit : INT64_MAX;
    Yarn__GetApplicationsResponse response = YARN__GET_APPLICATIONS_RESPONSE__INIT;
    response.applications = rpc_arena_alloc(
        rpc_scratch(rm_host(rm)), rpc_map_count(&rm->applications) * sizeof *response.applications);
    for (const application *app = rpc_map_first(&rm->applications);
         app && (int64_t)response.n_applications < limit; app = rpc_map_next(app))
        if (passes(app, filter, rpc_incoming_user(call)))
            response.applications[response.n_applications++] = rm_report_application(app);
    rpc_reply(call, &response);
}
