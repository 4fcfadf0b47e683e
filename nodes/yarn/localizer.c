/* Both ends of LocalizationProtocol. A container's localizer sends heartbeats to its NodeManager,
 * which hands it one resource at a time and then tells it to die. Nothing is really fetched. */
#include "nodes/security/login.h"
#include "nodes/yarn/nodemanager.h"
#include "proto/yarn_node.pb-c.h"

#define FETCH_NS (100 * RPC_MS)

typedef struct localizer {
    rpc_proxy *proxy;
    Yarn__LocalizerHeartbeatResponse *order; /* kept while it fetches; or NULL */
} localizer;

static nm_container *find_localizing(nodemanager *nm, const char *name)
{
    for (nm_container *each = rpc_map_first(&nm->work->containers); each && name;
         each = rpc_map_next(each))
        if (each->localizer && strcmp(container_name(&nm->self->host, each->key), name) == 0)
            return each;
    return NULL;
}

static void fail(nm_container *container)
{
    nm_container_end(container, EXIT_INVALID, "Localization failed");
}

static void heartbeat(void *context, rpc_incoming *call, const void *message)
{
    const Yarn__LocalizerStatus *status = message;
    nm_container *container = find_localizing(context, status->localizer_id);
    for (size_t i = 0; container && i < status->n_resources; i++) {
        Yarn__ResourceStatusType outcome = status->resources[i]->status;
        container->localized_count += outcome == YARN__RESOURCE_STATUS_TYPE__FETCH_SUCCESS;
        if (outcome == YARN__RESOURCE_STATUS_TYPE__FETCH_FAILURE) {
            fail(container);
            container = NULL;
        }
    }
    Yarn__LocalizerHeartbeatResponse response = YARN__LOCALIZER_HEARTBEAT_RESPONSE__INIT;
    Yarn__ResourceLocalizationSpec next = YARN__RESOURCE_LOCALIZATION_SPEC__INIT, *list = &next;
    YARN_SET(&response, action, YARN__LOCALIZER_ACTION__DIE);
    if (container && container->localized_count < container->launch->n_local_resources) {
        next.resource = container->launch->local_resources[container->localized_count]->value;
        response.action = YARN__LOCALIZER_ACTION__LIVE;
        response.resources = &list;
        response.n_resources = 1;
    }
    rpc_reply(call, &response);
}

static const rpc_method methods[] = {
    {.name = "heartbeat", .handler = heartbeat, .service_ns = 20 * RPC_US},
};

const rpc_protocol localization_protocol = {
    .name = RPC_HADOOP "yarn.server.nodemanager.api.LocalizationProtocolPB",
    .version = 1,
    .service = &yarn__localization_protocol_service__descriptor,
    .methods = methods,
    .method_count = RPC_COUNT(methods),
};

static void send_status(void *context);

static void on_order(void *context, const void *message, const rpc_exception *error)
{
    nm_container *container = context;
    rpc_host *host = &container->nm->self->host;
    const Yarn__LocalizerHeartbeatResponse *order = message;
    if (error) {
        fail(container);
    } else if (order->n_resources) {
        container->localizer->order = rpc_message_keep(&host->heap, order);
        rpc_timer_start(host, &container->timer, rpc_work_ns(host, FETCH_NS), send_status,
                        container);
    } else {
        localizer_stop(container);
        nm_container_localized(container);
    }
}

static void send_status(void *context)
{
    nm_container *container = context;
    localizer *self = container->localizer;
    Yarn__LocalizerStatus status = YARN__LOCALIZER_STATUS__INIT;
    Yarn__LocalResourceStatus fetched = YARN__LOCAL_RESOURCE_STATUS__INIT, *list = &fetched;
    status.localizer_id = container_name(&container->nm->self->host, container->key);
    if (self->order) {
        fetched.resource = self->order->resources[0]->resource;
        YARN_SET(&fetched, status, YARN__RESOURCE_STATUS_TYPE__FETCH_SUCCESS);
        status.resources = &list;
        status.n_resources = 1;
    }
    rpc_call(self->proxy, "heartbeat", &status, on_order, container);
    rpc_message_release(self->order);
    self->order = NULL;
}

void localizer_start(nm_container *container)
{
    nodemanager *nm = container->nm;
    nm_work *work = nm->work;
    if (!work->localization) {
        work->localization = node_create_server(nm->self, NM_SPARE_PORT,
                                                node_conf(nm->self, CONF_YARN_LOCALIZER_HANDLERS));
        rpc_server_add(work->localization, &localization_protocol, nm);
        work->localization_address = nm_listen_anywhere(nm->self, work->localization);
    }
    rpc_proxy_options options = node_proxy_options(nm->self, &localization_protocol);
    options.servers = &(rpc_endpoint){work->localization_address, nm->self->host.name};
    options.server_count = 1;
    login_apply(nm->self, nm->self, &options.connection);
    container->localizer = RPC_NEW(&nm->self->host.heap, localizer);
    container->localizer->proxy = rpc_proxy_create(nm->client, &options);
    send_status(container);
}

void localizer_stop(nm_container *container)
{
    localizer *self = container->localizer;
    if (!self)
        return;
    rpc_proxy_destroy(self->proxy);
    rpc_message_release(self->order);
    rpc_free(self);
    container->localizer = NULL;
}
