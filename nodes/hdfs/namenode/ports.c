/* The NameNode's client, service and lifeline ports. Each has its own readers, queue and handlers,
 * and all take the one lock (Hadoop's NameNodeRpcServer). */
#include "nodes/hdfs/namenode/namenode.h"
#include "nodes/queue_settings.h"
#include "proto/refresh_call_queue.pb-c.h"

/* Hadoop has no default for the last two. These stand in where an address leaves its port open. */
static const uint16_t usual_ports[] = {8020, 8021, 8022};

uint16_t namenode_choose_port(const conf *settings, const char *node_name, size_t port_index)
{
    if (port_index == NAMENODE_CLIENT_PORT || port_index >= NAMENODE_PORT_COUNT)
        return namenode_role.ports[port_index];
    const conf_value *address = conf_at(
        settings,
        port_index == NAMENODE_SERVICE_PORT ? CONF_DFS_SERVICE_ADDRESS : CONF_DFS_LIFELINE_ADDRESS,
        node_name);
    if (!address || !*address->text)
        return 0;
    return address->number ? (uint16_t)address->number : usual_ports[port_index];
}

static int64_t handlers_at(const node *self, size_t port_index)
{
    int64_t for_clients = node_conf(self, CONF_DFS_HANDLERS);
    if (port_index == NAMENODE_CLIENT_PORT)
        return for_clients;
    if (port_index == NAMENODE_SERVICE_PORT)
        return node_conf(self, CONF_DFS_SERVICE_HANDLERS);
    int64_t stated = node_conf(self, CONF_DFS_LIFELINE_HANDLERS);
    int64_t share = rpc_scale(for_clients, node_conf(self, CONF_DFS_LIFELINE_HANDLER_RATIO));
    return stated > 0 ? stated : RPC_MIN(RPC_MAX(share, 1), INT32_MAX);
}

void namenode_create_servers(namenode *nn)
{
    for (size_t i = 0; i < NAMENODE_PORT_COUNT; i++) {
        if (!nn->self->addresses[i].port)
            continue;
        nn->servers[i] = node_create_server(nn->self, i, handlers_at(nn->self, i));
        if (i != NAMENODE_CLIENT_PORT)
            rpc_server_share_lock(nn->servers[i], nn->servers[NAMENODE_CLIENT_PORT]);
    }
    rpc_server *lifeline = nn->servers[NAMENODE_LIFELINE_PORT];
    if (lifeline) {
        rpc_server_add(lifeline, &ha_service_protocol, &nn->ha);
        rpc_server_add(lifeline, &datanode_lifeline_protocol, nn);
    }
}

void namenode_serve(namenode *nn, const rpc_protocol *protocol, void *context)
{
    for (size_t i = 0; i <= NAMENODE_SERVICE_PORT; i++)
        if (nn->servers[i])
            rpc_server_add(nn->servers[i], protocol, context);
}

void namenode_listen(namenode *nn)
{
    for (size_t i = 0; i < NAMENODE_PORT_COUNT; i++)
        if (nn->servers[i])
            node_listen(nn->self, nn->servers[i], i);
}

void namenode_destroy_servers(namenode *nn)
{
    for (size_t i = 0; i < NAMENODE_PORT_COUNT; i++)
        if (nn->servers[i])
            rpc_server_destroy(nn->servers[i]);
}

/* As in Hadoop, the lifeline port keeps its queue. Bad settings leave every queue as it was. */
static void refresh_call_queue(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    namenode *nn = context;
    rpc_queueing chosen[NAMENODE_SERVICE_PORT + 1];
    rpc_problem problem;
    for (size_t i = 0; i < RPC_COUNT(chosen); i++) {
        if (nn->servers[i] && !node_read_queueing(nn->self, node_files_now(nn->self).conf, i,
                                                  handlers_at(nn->self, i), &chosen[i], &problem)) {
            rpc_throw(call, "java.lang.RuntimeException", "%s", problem.text);
            return;
        }
    }
    for (size_t i = 0; i < RPC_COUNT(chosen); i++)
        if (nn->servers[i])
            rpc_server_set_queueing(nn->servers[i], &chosen[i]);
    rpc_reply_empty(call);
}

static const rpc_method methods[] = {
    {.name = "refreshCallQueue",
     .handler = refresh_call_queue,
     .marking = RPC_IDEMPOTENT,
     .service_ns = RPC_MS},
};

const rpc_protocol refresh_call_queue_protocol = {
    .name = RPC_HADOOP "ipc.RefreshCallQueueProtocol",
    .version = 1,
    .service = &call_queue__refresh_call_queue_protocol_service__descriptor,
    .methods = methods,
    .method_count = RPC_COUNT(methods),
};
