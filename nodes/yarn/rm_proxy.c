#include "nodes/yarn/rm_proxy.h"

#include "nodes/security/login.h"
#include "proto/yarn_node.pb-c.h"

static int32_t count_within(int64_t max_wait_ns, int64_t sleep_ns)
{
    return max_wait_ns < 0 ? INT32_MAX : (int32_t)RPC_MIN(max_wait_ns / sleep_ns, INT32_MAX);
}

static void fail_over(const conf *settings, int64_t max_wait_ns, int64_t interval_ns,
                      rpc_proxy_options *options)
{
    int64_t base_ns = conf_get_or(settings, CONF_YARN_FAILOVER_SLEEP_BASE, interval_ns);
    int64_t attempts = conf_get(settings, CONF_YARN_FAILOVER_ATTEMPTS);
    options->policy = (rpc_retry_policy){
        .kind = RPC_RETRY_FAILOVER,
        .max_failovers = attempts < 0 ? count_within(max_wait_ns, base_ns) : (int32_t)attempts,
        .sleep_ns = base_ns,
        .max_sleep_ns = conf_get_or(settings, CONF_YARN_FAILOVER_SLEEP_MAX, interval_ns),
    };
    options->connection.connect_policy.max_retries =
        (int32_t)conf_get(settings, CONF_YARN_FAILOVER_CONNECT_RETRIES);
    options->connection.connect_timeout_retries =
        (int32_t)conf_get(settings, CONF_YARN_FAILOVER_TIMEOUT_RETRIES);
}

static rpc_proxy_options rm_options(node *self, const rpc_protocol *protocol)
{
    static const char *const retried[] = {RPC_EOF_EXCEPTION,
                                          RPC_CONNECT_EXCEPTION,
                                          RPC_CONNECT_TIMEOUT_EXCEPTION,
                                          RPC_NO_ROUTE_EXCEPTION,
                                          RPC_UNKNOWN_HOST_EXCEPTION,
                                          RPC_SOCKET_EXCEPTION,
                                          RPC_SOCKET_TIMEOUT_EXCEPTION,
                                          RPC_RETRIABLE_EXCEPTION,
                                          RPC_STANDBY_EXCEPTION,
                                          RPC_IO_EXCEPTION,
                                          NULL};
    const conf *settings = node_settings(self);
    const node_group *managers = node_find(self, &resourcemanager_role)->group;
    bool is_tracker = protocol == &resource_tracker_protocol;
    int64_t max_wait_ns = conf_get(settings, CONF_YARN_CONNECT_MAX_WAIT);
    int64_t interval_ns = conf_get(settings, CONF_YARN_CONNECT_RETRY_INTERVAL);
    if (is_tracker) {
        max_wait_ns = conf_get_or(settings, CONF_YARN_NM_CONNECT_MAX_WAIT, max_wait_ns);
        interval_ns = conf_get_or(settings, CONF_YARN_NM_CONNECT_RETRY_INTERVAL, interval_ns);
    }
    if (max_wait_ns > 0 && max_wait_ns < interval_ns)
        max_wait_ns = 0;

    rpc_proxy_options options = node_proxy_options(self, protocol);
    if (group_is_ha(managers))
        fail_over(settings, max_wait_ns, interval_ns, &options);
    else
        options.policy = (rpc_retry_policy){.kind = RPC_RETRY_FIXED,
                                            .max_retries = count_within(max_wait_ns, interval_ns),
                                            .sleep_ns = interval_ns,
                                            .classes = retried};
    options.policy.unwraps_remote = true;
    options.renumbers_retries = true;
    return options;
}

static rpc_proxy *proxy_to_port(node *self, rpc_client *client, const rpc_proxy_options *options,
                                size_t port_index)
{
    return node_proxy_to_group(self, client, *options,
                               node_find(self, &resourcemanager_role)->group, port_index);
}

rpc_proxy *rm_proxy_create(node *self, rpc_client *client, const rpc_protocol *protocol)
{
    rpc_proxy_options options = rm_options(self, protocol);
    return proxy_to_port(self, client, &options,
                         protocol == &resource_tracker_protocol ? RM_TRACKER_PORT : RM_CLIENT_PORT);
}

static void log_in(const node *self, rpc_proxy_options *options, const char *user,
                   rpc_credentials *credentials)
{
    credentials->protections = login_protections(self);
    options->connection.user = user;
    options->connection.credentials = credentials;
}

rpc_proxy *rm_scheduler_proxy_create(node *self, rpc_client *client, const char *user,
                                     rpc_credentials *credentials)
{
    rpc_proxy_options options = rm_options(self, &application_master_protocol);
    log_in(self, &options, user, credentials);
    return proxy_to_port(self, client, &options, RM_SCHEDULER_PORT);
}

rpc_proxy *nm_proxy_create(node *self, rpc_client *client, const node *nm, const char *user,
                           rpc_credentials *credentials)
{
    static const char *const retried[] = {RPC_EOF_EXCEPTION,
                                          RPC_CONNECT_EXCEPTION,
                                          RPC_NO_ROUTE_EXCEPTION,
                                          (RPC_CONNECT_TIMEOUT_EXCEPTION),
                                          RPC_SOCKET_EXCEPTION,
                                          RPC_RETRIABLE_EXCEPTION,
                                          NULL};
    int64_t interval_ns = node_conf(self, CONF_YARN_TO_NM_RETRY_INTERVAL);
    rpc_proxy_options options = node_proxy_options(self, &container_management_protocol);
    options.policy = (rpc_retry_policy){
        .kind = RPC_RETRY_FIXED,
        .unwraps_remote = true,
        .max_retries = count_within(node_conf(self, CONF_YARN_TO_NM_MAX_WAIT), interval_ns),
        .sleep_ns = interval_ns,
        .classes = retried,
    };
    options.renumbers_retries = true;
    options.connection.connect_policy.max_retries = options.connection.connect_timeout_retries = 0;
    log_in(self, &options, user, credentials);
    return node_proxy_to(client, options, nm, 0);
}

void nm_start_container(rpc_proxy *proxy, Yarn__ContainerLaunchContext *launch,
                        yarn_token *container_token, rpc_done *done, void *context)
{
    Yarn__StartContainerRequest one = YARN__START_CONTAINER_REQUEST__INIT, *list = &one;
    one.launch = launch;
    one.container_token = container_token;
    Yarn__StartContainersRequest request = YARN__START_CONTAINERS_REQUEST__INIT;
    request.requests = &list;
    request.n_requests = 1;
    rpc_call(proxy, "startContainers", &request, done, context);
}

const char *nm_start_failure(const void *response, const rpc_exception *error)
{
    const Yarn__StartContainersResponse *outcome = response;
    if (error)
        return error->class_name;
    if (!outcome->n_failed)
        return NULL;
    const Yarn__SerializedException *why = outcome->failed[0]->exception;
    return why && why->message ? why->message : "the node gave no reason";
}
