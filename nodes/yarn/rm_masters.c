/* ApplicationMasterProtocol, with the checks of Hadoop's ApplicationMasterService. The caller is
 * the attempt that its token names. A retried allocate is told by its response id. */
#include "nodes/yarn/attempt.h"

static container_key caller_of(resourcemanager *rm, const rpc_incoming *call)
{
    return yarn_calling_attempt(rm_host(rm), call, &yarn__amrmtoken_identifier__descriptor);
}

static attempt *find_or_throw(resourcemanager *rm, rpc_incoming *call, const char *class_name)
{
    container_key key = caller_of(rm, call);
    attempt *found = rm_find_attempt(rm, key);
    if (found)
        attempt_heard(found);
    else
        rpc_throw(call, class_name,
                  "Application attempt %s doesn't exist in ApplicationMasterService cache.",
                  attempt_name(rm_host(rm), key));
    return found;
}

static bool is_registered_or_throw(const attempt *master, rpc_incoming *call)
{
    if (!master->is_registered)
        rpc_throw(call, YARN_NOT_REGISTERED_EXCEPTION,
                  "%s has not registered with this ResourceManager. AM should re-register.",
                  attempt_name(rm_host(master->app->rm), master->key));
    return master->is_registered;
}

static char *copy_given(rpc_host *host, const char *text)
{
    return text && *text ? rpc_copy_text(&host->heap, text) : NULL;
}

static void register_master(void *context, rpc_incoming *call, const void *message)
{
    resourcemanager *rm = context;
    const Yarn__RegisterApplicationMasterRequest *request = message;
    attempt *master = find_or_throw(rm, call, YARN_MASTER_REQUEST_EXCEPTION);
    if (!master)
        return;
    application *app = master->app;
    if (master->is_registered) {
        rpc_throw(call, YARN_MASTER_REQUEST_EXCEPTION, YARN_ALREADY_REGISTERED APP_ID_FORMAT,
                  APP_ID_PARTS(&app->record));
        return;
    }
    master->is_registered = true;
    master->host = copy_given(rm_host(rm), request->host);
    master->tracking_url = copy_given(rm_host(rm), request->tracking_url);
    master->rpc_port = request->rpc_port;
    application_set_state(app, APP_STATE(RUNNING));
    resources most = rm_maximum_allocation(rm);
    Yarn__Resource maximum = yarn_resource(most.memory_mb, most.cores);
    Yarn__RegisterApplicationMasterResponse response =
        YARN__REGISTER_APPLICATION_MASTER_RESPONSE__INIT;
    response.maximum_capability = &maximum;
    response.queue = app->record.queue;
    rpc_reply(call, &response);
}

/* A master asks again until the answer says that the end is durable. */
static void finish_master(void *context, rpc_incoming *call, const void *message)
{
    resourcemanager *rm = context;
    const Yarn__FinishApplicationMasterRequest *request = message;
    application *app = rm_application_of(rm, caller_of(rm, call));
    if (!app || !app->ending) {
        attempt *master = find_or_throw(rm, call, YARN_MASTER_REQUEST_EXCEPTION);
        if (!master || !is_registered_or_throw(master, call))
            return;
        app = master->app;
        YARN_SET(&app->record, final_status, request->final_status);
        application_end(app, APP_STATE(FINISHED), request->diagnostics);
    }
    Yarn__FinishApplicationMasterResponse response = YARN__FINISH_APPLICATION_MASTER_RESPONSE__INIT;
    YARN_SET(&response, is_unregistered, application_has_ended(app));
    rpc_reply(call, &response);
}

static bool is_anywhere(const Yarn__ResourceRequest *ask)
{
    return ask->resource_name && strcmp(ask->resource_name, "*") == 0;
}

static bool check_ask(resourcemanager *rm, const Yarn__ResourceRequest *ask, rpc_incoming *call)
{
    if (ask->node_label_expression && *ask->node_label_expression)
        rpc_throw(call, YARN_LABEL_EXCEPTION,
                  "Invalid resource request: node labels are not enabled");
    else if (!ask->capability || ask->count < 0)
        rpc_throw(call, YARN_RESOURCE_EXCEPTION,
                  "Invalid resource request: it needs a size, and a count from 0");
    else if (is_anywhere(ask) && !ask->relax_locality)
        rpc_throw(call, YARN_RESOURCE_EXCEPTION,
                  "Invalid resource request: rpcsim does not support strict locality");
    else
        return rm_check_size(rm, ask->capability, call);
    return false;
}

static bool check_request(const attempt *master, const Yarn__AllocateRequest *request,
                          rpc_incoming *call)
{
    if (request->n_updates || request->n_scheduling_requests) {
        rpc_throw(call, YARN_EXCEPTION,
                  "rpcsim supports neither container updates nor scheduling requests");
        return false;
    }
    for (size_t i = 0; i < request->n_ask; i++)
        if (!check_ask(master->app->rm, request->ask[i], call))
            return false;
    for (size_t i = 0; i < request->n_release; i++) {
        container_key key = container_key_of(request->release[i]);
        if (!same_application(key, master->key) || key.attempt != master->key.attempt) {
            rpc_throw(call, YARN_RELEASE_EXCEPTION, "Cannot release %s, which is another attempt's",
                      container_name(rm_host(master->app->rm), key));
            return false;
        }
    }
    return true;
}

static void take_blacklist(attempt *master, const Yarn__ResourceBlacklistRequest *change)
{
    rpc_map *hosts = &master->blacklist;
    for (size_t i = 0; i < change->n_additions; i++)
        rpc_set_add(hosts, &rm_host(master->app->rm)->heap, change->additions[i],
                    strlen(change->additions[i]));
    for (size_t i = 0; i < change->n_removals; i++) {
        void *entry = rpc_map_find(hosts, change->removals[i], strlen(change->removals[i]));
        if (entry)
            rpc_map_remove(hosts, entry);
        rpc_free(entry);
    }
}

/* Rows for a host or a rack are preferences within the row for anywhere, and are passed over. */
static void take_request(attempt *master, const Yarn__AllocateRequest *request)
{
    master->progress = request->progress > 0 ? RPC_MIN(request->progress, 1) : 0;
    if (request->blacklist)
        take_blacklist(master, request->blacklist);
    for (size_t i = 0; i < request->n_release; i++)
        attempt_release(master, container_key_of(request->release[i]));
    for (size_t i = 0; i < request->n_ask; i++) {
        const Yarn__ResourceRequest *ask = request->ask[i];
        int64_t key[] = {ask->priority ? ask->priority->priority : 0, ask->allocation_request_id};
        if (is_anywhere(ask))
            attempt_ask(master, key, rm_granted_mb(master->app->rm, ask->capability->memory),
                        ask->count);
    }
}

static void tell_news(attempt *master, Yarn__AllocateResponse *response)
{
    rpc_host *host = rm_host(master->app->rm);
    response->allocated = YARN_LIST(host, master->news_count);
    response->completed = YARN_LIST(host, master->news_count);
    response->nm_tokens = YARN_LIST(host, master->news_count);
    for (const rm_container *each = TAILQ_FIRST(&master->news); each;
         each = TAILQ_NEXT(each, in_news)) {
        if (each->phase == CONTAINER_COMPLETED)
            response->completed[response->n_completed++] = container_status(
                host, each->key, CONTAINER_STATE(COMPLETE), each->exit_status, each->diagnostics);
        if (each->phase != CONTAINER_ALLOCATED)
            continue;
        response->allocated[response->n_allocated++] = rm_describe_container(each);
        if (rpc_set_add(&master->nodes_with_token, &host->heap, &each->node->number,
                        sizeof each->node->number))
            response->nm_tokens[response->n_nm_tokens++] = rm_nm_token(master, each->node);
    }
    attempt_news_told(master);
}

static void answer_afresh(attempt *master, int32_t response_id)
{
    resourcemanager *rm = master->app->rm;
    const cluster_capacity *capacity = rm_capacity(rm);
    Yarn__Resource headroom =
        yarn_resource(RPC_MAX(capacity->total.memory_mb - rm->used.memory_mb, 0),
                      RPC_MAX(capacity->total.cores - rm->used.cores, 0));
    Yarn__AllocateResponse response = YARN__ALLOCATE_RESPONSE__INIT;
    response.headroom = &headroom;
    YARN_SET(&response, response_id, response_id);
    YARN_SET(&response, cluster_nodes, capacity->node_count);
    tell_news(master, &response);
    rpc_message_release(master->last_response);
    master->last_response = rpc_message_keep(&rm_host(rm)->heap, &response);
}

static void allocate(void *context, rpc_incoming *call, const void *message)
{
    resourcemanager *rm = context;
    const Yarn__AllocateRequest *request = message;
    attempt *master = find_or_throw(rm, call, YARN_ATTEMPT_NOT_FOUND_EXCEPTION);
    if (!master || !is_registered_or_throw(master, call))
        return;
    int32_t last_id = master->last_response ? master->last_response->response_id : 0;
    if (master->last_response && yarn_next_response_id(request->response_id) == last_id) {
        rpc_mark(rm_host(rm), MARK_ALLOCATE_REPLAYED);
    } else if (request->response_id != last_id) {
        rpc_throw(call, YARN_MASTER_REQUEST_EXCEPTION,
                  "Invalid responseId in AllocateRequest from application attempt: %s, expect "
                  "responseId to be %d, but get %d",
                  attempt_name(rm_host(rm), master->key), last_id, request->response_id);
        return;
    } else if (check_request(master, request, call)) {
        take_request(master, request);
        answer_afresh(master, yarn_next_response_id(last_id));
    } else {
        return;
    }
    rpc_reply(call, master->last_response);
}

static const rpc_method methods[] = {
    {.name = "registerApplicationMaster",
     .handler = register_master,
     .marking = RPC_IDEMPOTENT,
     .service_ns = 100 * RPC_US},
    {.name = "finishApplicationMaster",
     .handler = finish_master,
     .marking = RPC_AT_MOST_ONCE,
     .service_ns = 100 * RPC_US},
    {.name = "allocate",
     .handler = allocate,
     .marking = RPC_AT_MOST_ONCE,
     .service_ns = 100 * RPC_US},
};

const rpc_protocol application_master_protocol = {
    .name = RPC_HADOOP "yarn.api.ApplicationMasterProtocolPB",
    .version = 1,
    .service = &yarn__application_master_protocol_service__descriptor,
    .methods = methods,
    .method_count = RPC_COUNT(methods),
};
