/* submitApplication, with the checks of Hadoop's ClientRMService and RMAppManager in their order.
 * The queue is looked up later, so an unknown one fails the application and not the call. */
#include "nodes/yarn/attempt.h"
#include "nodes/yarn/rm_clients.h"

enum {
    MAX_TAGS = 10,
    MAX_TAG_LENGTH = 100,
    MAX_TYPE_LENGTH = 20,
    MAX_PRIORITY = 0
};

typedef Yarn__ApplicationSubmissionContext submission;

static bool refuse(rpc_incoming *call, const char *class_name, const char *why)
{
    rpc_throw(call, class_name, "%s", why);
    return false;
}

static bool check_tag(const char *tag, rpc_incoming *call)
{
    if (strlen(tag) > MAX_TAG_LENGTH)
        return refuse(call, YARN_EXCEPTION, "A tag is too long: the limit is 100 characters");
    for (; *tag; tag++)
        if (*tag < ' ' || *tag > '~')
            return refuse(call, YARN_EXCEPTION, "A tag may hold only printable ASCII");
    return true;
}

/* `record->tags` has room for MAX_TAGS. A repeated tag counts once. */
static bool take_tags(const submission *given, Yarn__StoredApplication *record, rpc_incoming *call)
{
    for (size_t i = 0; i < given->n_tags; i++) {
        size_t at = 0;
        while (at < record->n_tags && strcmp(record->tags[at], given->tags[i]) != 0)
            at++;
        if (at < record->n_tags)
            continue;
        if (at == MAX_TAGS)
            return refuse(call, YARN_EXCEPTION, "Too many applicationTags: the limit is 10");
        if (!check_tag(given->tags[i], call))
            return false;
        record->tags[record->n_tags++] = given->tags[i];
    }
    return true;
}

static bool take_lifetime(const submission *given, Yarn__StoredApplication *record,
                          rpc_incoming *call)
{
    for (size_t i = 0; i < given->n_timeouts; i++) {
        int64_t seconds = given->timeouts[i]->seconds;
        if (seconds <= 0)
            return refuse(call, YARN_EXCEPTION, "Invalid application timeout: it must be positive");
        record->expiry_ms = record->start_ms + RPC_MIN(seconds, INT32_MAX) * 1000;
    }
    return true;
}

static bool is_given(const char *text)
{
    return text && *text;
}

/* NULL after throwing. */
static const Yarn__Resource *find_request(const submission *given, rpc_incoming *call)
{
    const Yarn__Resource *wanted = given->n_am_requests ? NULL : given->resource;
    bool has_label = is_given(given->node_label_expression);
    size_t anywhere_count = 0;
    for (size_t i = 0; i < given->n_am_requests; i++) {
        const Yarn__ResourceRequest *request = given->am_requests[i];
        has_label |= is_given(request->node_label_expression);
        if (request->resource_name && strcmp(request->resource_name, "*") == 0) {
            wanted = request->capability;
            anywhere_count++;
        }
    }
    if (given->n_am_requests && anywhere_count != 1)
        refuse(call, YARN_RESOURCE_EXCEPTION, "Invalid resource request: exactly one must name *");
    else if (!wanted)
        refuse(call, YARN_RESOURCE_EXCEPTION, "Invalid resource request: no resources requested");
    else if (has_label)
        refuse(call, YARN_LABEL_EXCEPTION, "Invalid resource request: node labels are not enabled");
    else
        return wanted;
    return NULL;
}

static bool take_resources(resourcemanager *rm, const submission *given,
                           Yarn__StoredApplication *record, rpc_incoming *call)
{
    if (given->unmanaged_am)
        return true;
    const Yarn__Resource *wanted = find_request(given, call);
    if (!wanted || !rm_check_size(rm, wanted, call))
        return false;
    record->memory_mb = rm_granted_mb(rm, wanted->memory);
    return true;
}

/* An application has a master if that is an outside one, or if its environment asks for one. */
static bool take_master(resourcemanager *rm, const submission *given,
                        Yarn__StoredApplication *record, rpc_incoming *call)
{
    launch_plan plan = {0};
    if (!given->unmanaged_am && !launch_plan_read(given->am_container_spec, &plan))
        return refuse(call, YARN_EXCEPTION,
                      "An RPCSIM_ variable is not a whole number in its range");
    if (!given->unmanaged_am && !plan.containers)
        return true;
    record->containers = plan.containers;
    record->container_ms = plan.container_ms;
    int32_t most = (int32_t)node_conf(rm->self, CONF_YARN_MAX_ATTEMPTS);
    record->max_attempts = given->max_attempts > 0 ? RPC_MIN(given->max_attempts, most) : most;
    rm_draw_amrm_key(rm, record);
    return true;
}

/* The first MAX_TYPE_LENGTH characters, not bytes. */
static char *shorten_type(rpc_arena *scratch, const char *type)
{
    int size = 0;
    for (int characters = 0; type[size]; size++)
        if ((type[size] & 0xc0) != 0x80 && ++characters > MAX_TYPE_LENGTH)
            break;
    return rpc_arena_format(scratch, "%.*s", size, type);
}

/* The answer does not wait for the store, and a second submission of an id is a success. */
void rm_submit_application(void *context, rpc_incoming *call, const void *request)
{
    resourcemanager *rm = context;
    const submission *given = ((const Yarn__SubmitApplicationRequest *)request)->context;
    if (!given || !given->application_id) {
        refuse(call, YARN_NULL_EXCEPTION, "The submission has no application id");
        return;
    }
    char *tags[MAX_TAGS];
    Yarn__StoredApplication record = YARN__STORED_APPLICATION__INIT;
    record.tags = tags;
    record.start_ms = rpc_wall_ms(rm_host(rm));
    if (!take_tags(given, &record, call))
        return;
    if (rm_find_application(rm, given->application_id)) {
        rpc_reply_empty(call);
        return;
    }
    if (!given->am_container_spec) {
        refuse(call, YARN_NULL_EXCEPTION, "The submission has no container for its master");
        return;
    }
    if (!is_given(given->queue)) {
        refuse(call, YARN_EXCEPTION, "The submission names no queue");
        return;
    }
    if (!take_lifetime(given, &record, call) || !take_resources(rm, given, &record, call) ||
        !take_master(rm, given, &record, call))
        return;
    record.cluster_timestamp = given->application_id->cluster_timestamp;
    record.id = given->application_id->id;
    record.user = (char *)rpc_incoming_user(call);
    record.queue = (char *)rm_queue_path(given->queue);
    record.name = given->application_name;
    record.type = shorten_type(rpc_scratch(rm_host(rm)), given->application_type);
    record.priority = given->priority ? RPC_MIN(given->priority->priority, MAX_PRIORITY) : 0;
    application *app = rm_submit(rm, &record);
    if (rpc_incoming_commit_is_watched(call)) {
        rpc_incoming_hold(call);
        app->held_submission = call;
    }
    rpc_reply_empty(call);
}
