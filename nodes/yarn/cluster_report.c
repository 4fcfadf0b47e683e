/* What clients are told about nodes. */
#include "nodes/yarn/rm_clients.h"

typedef struct report_parts {
    Yarn__NodeReport report;
    Yarn__NodeId id;
    Yarn__Resource used, capability;
} report_parts;

static Yarn__NodeReport *report_node(rpc_arena *scratch, const managed_node *nm)
{
    report_parts *parts = rpc_arena_alloc(scratch, sizeof *parts);
    *parts = (report_parts){YARN__NODE_REPORT__INIT, yarn_node_id(nm->worker.name, nm->port),
                            yarn_resource(nm->used.memory_mb, nm->used.cores),
                            yarn_resource(nm->capability.memory_mb, nm->capability.cores)};
    Yarn__NodeReport *report = &parts->report;
    report->node_id = &parts->id;
    report->used = &parts->used;
    report->capability = &parts->capability;
    report->http_address = rpc_arena_format(scratch, "%s:%d", nm->worker.name, nm->http_port);
    report->rack = "/default-rack";
    report->health_report = nm->health_report ? nm->health_report : "";
    YARN_SET(report, containers, (int32_t)nm->used.cores);
    YARN_SET(report, state, nm->state);
    YARN_SET(report, last_health_report_time, nm->health_report_ms);
    return report;
}

void rm_get_cluster_nodes(void *context, rpc_incoming *call, const void *request)
{
    resourcemanager *rm = context;
    const Yarn__GetClusterNodesRequest *filter = request;
    unsigned wanted = filter->n_states ? 0 : ~0U;
    for (size_t i = 0; i < filter->n_states; i++)
        wanted |= 1U << filter->states[i];
    rpc_arena *scratch = rpc_scratch(rm_host(rm));
    Yarn__GetClusterNodesResponse response = YARN__GET_CLUSTER_NODES_RESPONSE__INIT;
    response.nodes =
        rpc_arena_alloc(scratch, rpc_map_count(&rm->nodes.workers) * sizeof *response.nodes);
    for (managed_node *nm = rpc_map_first(&rm->nodes.workers); nm; nm = rpc_map_next(nm))
        if (nm->state != NODE_STATE(NEW) && (wanted & 1U << nm->state))
            response.nodes[response.n_nodes++] = report_node(scratch, nm);
    rpc_reply(call, &response);
}

void rm_get_cluster_metrics(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    resourcemanager *rm = context;
    int32_t counts[NODE_STATE(SHUTDOWN) + 1] = {0};
    for (managed_node *nm = rpc_map_first(&rm->nodes.workers); nm; nm = rpc_map_next(nm))
        counts[nm->state]++;
    Yarn__YarnClusterMetrics metrics = YARN__YARN_CLUSTER_METRICS__INIT;
    YARN_SET(&metrics, active, counts[NODE_STATE(RUNNING)]);
    YARN_SET(&metrics, unhealthy, counts[NODE_STATE(UNHEALTHY)]);
    YARN_SET(&metrics, lost, counts[NODE_STATE(LOST)]);
    YARN_SET(&metrics, shut_down, counts[NODE_STATE(SHUTDOWN)]);
    YARN_SET(&metrics, node_managers, metrics.active + metrics.unhealthy);
    Yarn__GetClusterMetricsResponse response = YARN__GET_CLUSTER_METRICS_RESPONSE__INIT;
    response.metrics = &metrics;
    rpc_reply(call, &response);
}

void rm_get_resource_types(void *context, rpc_incoming *call, const void *request)
{
    (void)context, (void)request;
    Yarn__ResourceTypeInfo memory = YARN__RESOURCE_TYPE_INFO__INIT, cores = memory;
    memory.name = "memory-mb";
    memory.units = "Mi";
    cores.name = "vcores";
    cores.units = "";
    Yarn__GetAllResourceTypeInfoResponse response = YARN__GET_ALL_RESOURCE_TYPE_INFO_RESPONSE__INIT;
    response.types = (Yarn__ResourceTypeInfo *[]){&memory, &cores};
    response.n_types = 2;
    rpc_reply(call, &response);
}
