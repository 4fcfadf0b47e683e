/* Servers and proxies set up from a node's `ipc.*` keys. */
#include "nodes/queue_settings.h"
#include "nodes/security/guard.h"
#include "nodes/security/login.h"

static const service_time *stated_time(const node_group *group, const rpc_method *method)
{
    for (size_t i = group->service_time_count; i-- > 0;)
        if (group->service_times[i].method == method)
            return &group->service_times[i];
    return NULL;
}

static int64_t service_ns(const void *context, const rpc_method *method)
{
    const node *self = context;
    const service_time *stated = stated_time(self->group, method);
    if (stated)
        return stated->drawn ? RPC_SERVICE_DRAWN : stated->service_ns;
    return self->cluster->uses_default_service_times ? method->service_ns : 0;
}

static int64_t draw_service_ns(const void *context, const rpc_method *method)
{
    const node *self = context;
    const service_time *stated = stated_time(self->group, method);
    return rpc_distribution_draw_ns(stated->drawn,
                                    &self->service_draws[stated - self->group->service_times]);
}

/* A node's streams are shared by its servers, and carry on after a restart. */
static void set_service_times(node *self, rpc_server_options *options)
{
    options->service_ns = service_ns;
    options->draw_service_ns = draw_service_ns;
    options->service_context = self;
    if (self->service_draws)
        return;
    const node_group *group = self->group;
    for (size_t i = 0; i < group->service_time_count; i++) {
        if (!group->service_times[i].drawn)
            continue;
        if (!self->service_draws)
            self->service_draws =
                rpc_alloc(&self->disk, group->service_time_count * sizeof(rpc_random));
        const char *purpose = rpc_arena_format(rpc_scratch(&self->host), "service time of %s",
                                               group->service_times[i].method->name);
        self->service_draws[i] = rpc_random_stream(self->host.loop->seed, purpose, self->host.name);
    }
}

/* More readers than this change nothing but the memory that they take. */
enum {
    MAX_READERS = 4096
};

/* With settings that give no queue, the run stops. */
static rpc_server *create_with_queue(node *self, size_t port_index,
                                     const rpc_server_options *options)
{
    rpc_server *server = rpc_server_create(&self->host, options);
    rpc_queueing chosen;
    if (node_read_queueing(self, node_settings(self), port_index, options->handlers, &chosen,
                           &self->host.loop->problem))
        rpc_server_set_queueing(server, &chosen);
    else
        self->host.loop->stopped = true;
    return server;
}

rpc_server *node_create_server(node *self, size_t port_index, int64_t handlers)
{
    rpc_server_options options = {
        .readers = (uint32_t)RPC_MIN(node_conf(self, CONF_IPC_READERS), MAX_READERS),
        .handlers = (uint32_t)handlers,
        .queue_per_handler = (uint32_t)node_conf(self, CONF_IPC_QUEUE_PER_HANDLER),
        .listen_backlog = (uint32_t)node_conf(self, CONF_IPC_LISTEN_QUEUE),
        .max_connections = (uint32_t)node_conf(self, CONF_IPC_MAX_CONNECTIONS),
        .max_request_bytes = (size_t)node_conf(self, CONF_IPC_MAX_REQUEST_BYTES),
        .idle_threshold = (uint32_t)node_conf(self, CONF_IPC_IDLE_THRESHOLD),
        .idle_kill_max = (uint32_t)node_conf(self, CONF_IPC_IDLE_KILL_MAX),
        .idle_scan_interval_ns = node_conf(self, CONF_IPC_IDLE_SCAN_INTERVAL),
        .max_idle_ns = 2 * node_conf(self, CONF_IPC_MAX_IDLE),
        .purge_interval_ns = node_conf(self, CONF_IPC_PURGE_INTERVAL),
        .security = guard_security(self, port_index),
    };
    set_service_times(self, &options);
    return create_with_queue(self, port_index, &options);
}

rpc_server *node_create_quorum_server(node *self)
{
    rpc_server_options options = rpc_server_defaults();
    options.handlers = 5;
    options.max_request_bytes = SIZE_MAX;
    set_service_times(self, &options);
    return rpc_server_create(&self->host, &options);
}

void node_listen(node *self, rpc_server *server, size_t port_index)
{
    rpc_loop *loop = self->host.loop;
    if (!rpc_server_listen(server, &self->addresses[port_index], &loop->problem))
        loop->stopped = true;
    else
        node_log_address(self, "listening on", port_index);
}

rpc_listener *node_listen_for_streams(node *self, size_t port_index, rpc_accept_callback *accept,
                                      void *context)
{
    rpc_listener *listener = rpc_listen(&self->host, &self->addresses[port_index],
                                        (uint32_t)node_conf(self, CONF_IPC_LISTEN_QUEUE), accept,
                                        context, &self->host.loop->problem);
    if (listener)
        node_log_address(self, "listening on", port_index);
    else
        self->host.loop->stopped = true;
    return listener;
}

rpc_proxy_options node_proxy_options(const node *self, const rpc_protocol *protocol)
{
    return (rpc_proxy_options){
        .protocol = protocol,
        .caller_context = self->group->caller_context.text ? &self->group->caller_context : NULL,
        .connection =
            {
                .user = self->group->user,
                .rpc_timeout_ns = node_conf(self, CONF_IPC_RPC_TIMEOUT),
                .ping = node_conf(self, CONF_IPC_PING),
                .ping_interval_ns = node_conf(self, CONF_IPC_PING_INTERVAL),
                .max_idle_ns = node_conf(self, CONF_IPC_MAX_IDLE),
                .max_response_bytes = (size_t)node_conf(self, CONF_IPC_MAX_RESPONSE_BYTES),
                .connect_timeout_ns = node_conf(self, CONF_IPC_CONNECT_TIMEOUT),
                .connect_timeout_retries =
                    (int32_t)node_conf(self, CONF_IPC_CONNECT_TIMEOUT_RETRIES),
                .connect_policy =
                    {
                        .kind = RPC_RETRY_FIXED,
                        .max_retries = (int32_t)node_conf(self, CONF_IPC_CONNECT_RETRIES),
                        .sleep_ns = node_conf(self, CONF_IPC_CONNECT_RETRY_INTERVAL),
                    },
            },
    };
}

rpc_proxy *node_proxy_to(rpc_client *client, rpc_proxy_options options, const node *server,
                         size_t port_index)
{
    rpc_endpoint endpoint = node_endpoint(server, port_index);
    login_apply(RPC_OWNER(rpc_client_host(client), node, host), server, &options.connection);
    options.servers = &endpoint;
    options.server_count = 1;
    return rpc_proxy_create(client, &options);
}

rpc_proxy *node_proxy_to_group(node *self, rpc_client *client, rpc_proxy_options options,
                               const node_group *servers, size_t port_index)
{
    rpc_endpoint *endpoints =
        rpc_arena_alloc(rpc_scratch(&self->host), servers->count * sizeof *endpoints);
    for (uint32_t i = 0; i < servers->count; i++)
        endpoints[i] = node_endpoint(node_at(self, servers, i), port_index);
    login_apply(self, node_at(self, servers, 0), &options.connection);
    options.servers = endpoints;
    options.server_count = servers->count;
    return rpc_proxy_create(client, &options);
}
