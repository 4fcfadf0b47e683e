/* ContainerManagementProtocol, with the checks of Hadoop's ContainerManagerImpl. What is wrong with
 * one container of a call is reported in the reply, beside the others' success. */
#include "nodes/security/guard.h"
#include "nodes/yarn/nodemanager.h"
#include "proto/yarn_node.pb-c.h"

static rpc_host *host_of(const nodemanager *nm)
{
    return &nm->self->host;
}

void nm_retire_key(nodemanager *nm)
{
    nm_work *work = nm->work;
    if (!rpc_map_count(&work->containers))
        work->old_nm_keys.size = 0;
    rpc_buffer_append(&work->old_nm_keys, &host_of(nm)->heap, &nm->keys.nm, sizeof nm->keys.nm);
}

static const yarn_key *find_nm_key(const nodemanager *nm, int32_t id)
{
    if (nm->has_keys && nm->keys.nm.id == id)
        return &nm->keys.nm;
    const yarn_key *old = (const void *)nm->work->old_nm_keys.bytes;
    for (size_t i = 0; i < nm->work->old_nm_keys.size / sizeof *old; i++)
        if (old[i].id == id)
            return &old[i];
    return NULL;
}

static bool find_nm_token(void *context, rpc_bytes identifier, rpc_token_secret *secret,
                          rpc_exception *refusal)
{
    nodemanager *nm = context;
    rpc_host *host = host_of(nm);
    const Yarn__NMTokenIdentifier *named =
        rpc_message_decode(rpc_scratch(host), &yarn__nmtoken_identifier__descriptor, identifier);
    const Yarn__NodeId *meant = named ? named->node_id : NULL;
    container_key caller_key = attempt_key_of(named ? named->attempt_id : NULL);
    bool is_mine =
        meant && meant->host && yarn_find_node(nm->self, meant->host, meant->port) == nm->self;
    const yarn_key *key = is_mine ? find_nm_key(nm, named->key_id) : NULL;
    if (key)
        return yarn_token_accept(host, key, identifier, caller_key, secret);
    refusal->message = rpc_arena_format(rpc_scratch(host), "Given NMToken for application : %s %s.",
                                        attempt_name(host, caller_key),
                                        is_mine ? "seems to have been generated illegally"
                                                : "is not valid for current node manager");
    return false;
}

/* `why` follows the container's name. */
static Yarn__ContainerExceptionMap *failure(const nodemanager *nm, container_key key,
                                            const char *class_name, const char *why)
{
    rpc_host *host = host_of(nm);
    Yarn__ContainerExceptionMap *entry = YARN_NEW(host, container_exception_map);
    entry->container_id = container_id_of(host, key);
    entry->exception = YARN_NEW(host, serialized_exception);
    entry->exception->class_name = (char *)class_name;
    entry->exception->message = entry->exception->trace =
        rpc_arena_format(rpc_scratch(host), "Container %s %s", container_name(host, key), why);
    return entry;
}

static Yarn__ContainerExceptionMap *check_owner(const nodemanager *nm, const rpc_incoming *call,
                                                container_key key)
{
    container_key caller_key =
        yarn_calling_attempt(host_of(nm), call, &yarn__nmtoken_identifier__descriptor);
    return same_application(caller_key, key)
               ? NULL
               : failure(nm, key, YARN_EXCEPTION,
                         "is not of the application that the NMToken names");
}

static bool is_meant_for(const nodemanager *nm, const char *address)
{
    return address && strcmp(address, rpc_arena_format(rpc_scratch(host_of(nm)), "%s:%u",
                                                       yarn_reachable_host(nm->self),
                                                       nm->self->addresses[0].port)) == 0;
}

/* NULL if it has started. */
static Yarn__ContainerExceptionMap *try_start(nodemanager *nm, const rpc_incoming *call,
                                              const Yarn__StartContainerRequest *request,
                                              const Yarn__ContainerTokenIdentifier *grant)
{
    container_key key = container_key_of(grant->container_id);
    Yarn__ContainerExceptionMap *foreign = check_owner(nm, call, key);
    launch_plan plan;
    if (foreign)
        return foreign;
    if (grant->rm_identifier != nm->rm_identifier)
        return failure(nm, key, YARN_CONTAINER_EXCEPTION,
                       "rejected as it is allocated by a previous RM");
    if (!rpc_secret_verify(rpc_secret_key_bytes(&nm->keys.container.secret),
                           yarn_token_parts(request->container_token)) ||
        !is_meant_for(nm, grant->node_address))
        return failure(nm, key, RPC_INVALID_TOKEN_EXCEPTION, "has an invalid container token");
    if (nm_has_started(nm, key))
        return failure(nm, key, YARN_EXCEPTION,
                       "has been started: Attempt to relaunch the same container");
    if (grant->expiry_ms < rpc_wall_ms(host_of(nm)))
        return failure(nm, key, YARN_EXCEPTION, "cannot start: This token is expired");
    if (!request->launch || !launch_plan_read(request->launch, &plan))
        return failure(nm, key, YARN_EXCEPTION,
                       "needs a launch context, whose RPCSIM_ variables are in range");
    nm_start(nm, grant, request->launch, plan);
    return NULL;
}

static void start_containers(void *context, rpc_incoming *call, const void *message)
{
    nodemanager *nm = context;
    const Yarn__StartContainersRequest *request = message;
    Yarn__StartContainersResponse response = YARN__START_CONTAINERS_RESPONSE__INIT;
    response.succeeded = YARN_LIST(host_of(nm), request->n_requests);
    response.failed = YARN_LIST(host_of(nm), request->n_requests);
    for (size_t i = 0; i < request->n_requests; i++) {
        const yarn_token *token = request->requests[i]->container_token;
        const Yarn__ContainerTokenIdentifier *grant =
            token ? rpc_message_decode(rpc_scratch(host_of(nm)),
                                       &yarn__container_token_identifier__descriptor,
                                       rpc_binary_bytes(token->identifier))
                  : NULL;
        if (!grant) {
            rpc_throw(call, YARN_EXCEPTION, "Invalid ContainerToken");
            return;
        }
        Yarn__ContainerExceptionMap *failed = try_start(nm, call, request->requests[i], grant);
        if (failed)
            response.failed[response.n_failed++] = failed;
        else
            response.succeeded[response.n_succeeded++] = grant->container_id;
    }
    rpc_reply(call, &response);
}

/* NULL if the caller's container is here, or was not long ago. */
static Yarn__ContainerExceptionMap *check_known(const nodemanager *nm, const rpc_incoming *call,
                                                container_key key)
{
    Yarn__ContainerExceptionMap *foreign = check_owner(nm, call, key);
    if (foreign || nm_has_started(nm, key))
        return foreign;
    return failure(nm, key, YARN_EXCEPTION, "is not handled by this NodeManager");
}

static void stop_containers(void *context, rpc_incoming *call, const void *message)
{
    nodemanager *nm = context;
    const Yarn__StopContainersRequest *request = message;
    Yarn__StopContainersResponse response = YARN__STOP_CONTAINERS_RESPONSE__INIT;
    response.succeeded = YARN_LIST(host_of(nm), request->n_ids);
    response.failed = YARN_LIST(host_of(nm), request->n_ids);
    for (size_t i = 0; i < request->n_ids; i++) {
        container_key key = container_key_of(request->ids[i]);
        Yarn__ContainerExceptionMap *failed = check_known(nm, call, key);
        if (failed) {
            response.failed[response.n_failed++] = failed;
            continue;
        }
        nm_container *container = nm_find_container(nm, key);
        if (container)
            nm_container_end(container, EXIT_KILLED_BY_MASTER,
                             "Container killed by the ApplicationMaster.");
        response.succeeded[response.n_succeeded++] = request->ids[i];
    }
    rpc_reply(call, &response);
}

static void get_container_statuses(void *context, rpc_incoming *call, const void *message)
{
    nodemanager *nm = context;
    const Yarn__GetContainerStatusesRequest *request = message;
    Yarn__GetContainerStatusesResponse response = YARN__GET_CONTAINER_STATUSES_RESPONSE__INIT;
    response.statuses = YARN_LIST(host_of(nm), request->n_ids);
    response.failed = YARN_LIST(host_of(nm), request->n_ids);
    for (size_t i = 0; i < request->n_ids; i++) {
        container_key key = container_key_of(request->ids[i]);
        Yarn__ContainerExceptionMap *failed = check_known(nm, call, key);
        const nm_container *container = nm_find_container(nm, key);
        if (!failed && !container)
            failed = failure(nm, key, YARN_EXCEPTION, "was recently stopped on node manager.");
        if (failed)
            response.failed[response.n_failed++] = failed;
        else
            response.statuses[response.n_statuses++] = nm_container_status(container);
    }
    rpc_reply(call, &response);
}

static const rpc_method methods[] = {
    {.name = "startContainers", .handler = start_containers, .service_ns = 500 * RPC_US},
    {.name = "stopContainers", .handler = stop_containers, .service_ns = 100 * RPC_US},
    {.name = "getContainerStatuses", .handler = get_container_statuses, .service_ns = 50 * RPC_US},
};

const rpc_protocol container_management_protocol = {
    .name = RPC_HADOOP "yarn.api.ContainerManagementProtocolPB",
    .version = 1,
    .service = &yarn__container_management_protocol_service__descriptor,
    .methods = methods,
    .method_count = RPC_COUNT(methods),
};

void nm_accept(void *context, rpc_stream *stream)
{
    nodemanager *nm = context;
    if (!nm->work) {
        nm->work = RPC_NEW(&host_of(nm)->heap, nm_work);
        nm->work->server = node_create_server(nm->self, NM_CONTAINER_PORT,
                                              node_conf(nm->self, CONF_YARN_NM_HANDLERS));
        guard_accept_tokens(nm->self, NM_CONTAINER_PORT, find_nm_token, nm, true);
        rpc_server_add(nm->work->server, &container_management_protocol, nm);
    }
    rpc_server_adopt(nm->work->server, stream);
}
