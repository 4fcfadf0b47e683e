/* A DataNode runs one independent loop for each NameNode, standbys too, and never fails over:
 * handshake, register, then heartbeats and block reports (Hadoop's BPServiceActor). */
#include "nodes/hadoop.h"
#include "proto/datanode.pb-c.h"
#include <stdio.h>
#define HANDSHAKE_RETRY_NS (5 * RPC_SECOND)
#define ERROR_PAUSE_NS RPC_SECOND
#define CAPACITY_BYTES (UINT64_C(4) << 40)

enum {
    DATANODE_LAYOUT_VERSION = -57,
    INFO_PORT = 9864,
    IPC_PORT = 9867
};

typedef struct actor {
    struct datanode *datanode;
    rpc_proxy *proxy;
    rpc_timer timer;
    int64_t heartbeat_sent_ns;
    int64_t next_heartbeat_ns;
    int64_t next_report_ns;
    bool report_follows_registration;
    bool has_phase;
} actor;

typedef struct datanode {
    node *self;
    rpc_client *client;
    rpc_uuid_text uuid;
    char storage_uuid[sizeof "DS-" + sizeof(rpc_uuid_text)];
    rpc_dotted_ip ip;
    /* From the first handshake. */
    char *cluster_id, *block_pool_id;
    uint32_t namespace_id;
    uint64_t creation_time;
    uint32_t actor_count;
    actor actors[];
} datanode;

/* The messages that every call carries. */
typedef struct identity {
    Hdfs__DatanodeRegistration registration;
    Hdfs__DatanodeID id;
    Hdfs__StorageInfo storage_info;
    Hdfs__ExportedBlockKeys keys;
    Hdfs__BlockKey key;
    Hdfs__DatanodeStorage storage;
} identity;

static void handshake(void *context);
static void send_registration(void *context);
static void send_heartbeat(void *context);

static void describe(datanode *dn, identity *parts)
{
    *parts = (identity){
        HDFS__DATANODE_REGISTRATION__INIT, HDFS__DATANODE_ID__INIT, HDFS__STORAGE_INFO__INIT,
        HDFS__EXPORTED_BLOCK_KEYS__INIT,   HDFS__BLOCK_KEY__INIT,   HDFS__DATANODE_STORAGE__INIT};
    parts->id.ip_addr = dn->ip.text;
    parts->id.host_name = (char *)dn->self->host.name;
    parts->id.datanode_uuid = dn->uuid.text;
    parts->id.xfer_port = dn->self->addresses[0].port;
    parts->id.info_port = INFO_PORT;
    parts->id.ipc_port = IPC_PORT;
    parts->id.has_info_secure_port = true;
    parts->storage_info.layout_version = (uint32_t)DATANODE_LAYOUT_VERSION;
    parts->storage_info.namespace_id = dn->namespace_id;
    parts->storage_info.cluster_id = dn->cluster_id;
    parts->storage_info.creation_time = dn->creation_time;
    parts->key.has_key_bytes = true;
    parts->key.key_bytes.data = (uint8_t *)"";
    parts->keys.current_key = &parts->key;
    parts->registration.datanode_id = &parts->id;
    parts->registration.storage_info = &parts->storage_info;
    parts->registration.keys = &parts->keys;
    parts->registration.software_version = HADOOP_VERSION;
    parts->storage.storage_uuid = dn->storage_uuid;
    parts->storage.has_state = parts->storage.has_storage_type = true;
}

static rpc_host *host_of(const actor *self)
{
    return &self->datanode->self->host;
}

static void after(actor *self, int64_t delay_ns, rpc_callback *next)
{
    rpc_timer_start(host_of(self), &self->timer, delay_ns, next, self);
}

static void await_heartbeat(actor *self, const rpc_exception *error)
{
    int64_t pause_ns = error ? RPC_MIN(ERROR_PAUSE_NS,
                                       node_conf(self->datanode->self, CONF_DFS_HEARTBEAT_INTERVAL))
                             : 0;
    after(self, RPC_MAX(pause_ns, self->next_heartbeat_ns - rpc_now_ns(host_of(self))),
          send_heartbeat);
}

static void on_report(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    actor *self = context;
    rpc_host *host = host_of(self);
    int64_t interval_ns = node_conf(self->datanode->self, CONF_DFS_BLOCK_REPORT_INTERVAL);
    if (!error) {
        /* The second report comes at a random point, so that a cluster's do not come together. */
        self->next_report_ns =
            rpc_now_ns(host) +
            (self->report_follows_registration
                 ? rpc_random_below(&host->random, interval_ns)
                 : interval_ns - (rpc_now_ns(host) - self->next_report_ns) % interval_ns);
        self->report_follows_registration = false;
    }
    await_heartbeat(self, error);
}

static void send_report(actor *self, uint64_t lease_id)
{
    identity parts;
    describe(self->datanode, &parts);
    Hdfs__StorageBlockReport report = HDFS__STORAGE_BLOCK_REPORT__INIT;
    report.storage = &parts.storage;
    report.has_number_of_blocks = true;
    Hdfs__BlockReportContext context = HDFS__BLOCK_REPORT_CONTEXT__INIT;
    context.total_rpcs = 1;
    context.id = 1 + rpc_random_below(&host_of(self)->random, INT64_MAX);
    context.has_lease_id = true;
    context.lease_id = lease_id;
    Hdfs__BlockReportRequest request = HDFS__BLOCK_REPORT_REQUEST__INIT;
    request.registration = &parts.registration;
    request.block_pool_id = self->datanode->block_pool_id;
    request.reports = (Hdfs__StorageBlockReport *[]){&report};
    request.n_reports = 1;
    request.context = &context;
    rpc_call(self->proxy, "blockReport", &request, on_report, self);
}

static bool asks_to_register(const Hdfs__HeartbeatResponse *response)
{
    for (size_t i = 0; i < response->n_commands; i++)
        if (response->commands[i]->type == HDFS__DATANODE_COMMAND__TYPE__REGISTER)
            return true;
    return false;
}

static void on_heartbeat(void *context, const void *message, const rpc_exception *error)
{
    actor *self = context;
    const Hdfs__HeartbeatResponse *response = message;
    if (error) {
        await_heartbeat(self, error);
        return;
    }
    node_heartbeat_answered(self->datanode->self, self->heartbeat_sent_ns);
    if (asks_to_register(response)) {
        rpc_mark(host_of(self), MARK_REREGISTER);
        handshake(self);
    } else if (response->full_block_report_lease_id) {
        send_report(self, response->full_block_report_lease_id);
    } else {
        await_heartbeat(self, NULL);
    }
}

static void send_heartbeat(void *context)
{
    actor *self = context;
    datanode *dn = self->datanode;
    int64_t now_ns = self->heartbeat_sent_ns = rpc_now_ns(host_of(self));
    self->next_heartbeat_ns =
        now_ns + node_heartbeat_gap_ns(dn->self, node_conf(dn->self, CONF_DFS_HEARTBEAT_INTERVAL),
                                       &self->has_phase);

    identity parts;
    describe(dn, &parts);
    Hdfs__StorageReport report = HDFS__STORAGE_REPORT__INIT;
    report.storage_uuid = dn->storage_uuid;
    report.storage = &parts.storage;
    report.has_capacity = report.has_dfs_used = report.has_remaining = report.has_block_pool_used =
        report.has_non_dfs_used = true;
    report.capacity = CAPACITY_BYTES;
    /* Logs grow by a kilobyte a second, so no two heartbeats are alike. */
    report.non_dfs_used = (uint64_t)(now_ns / RPC_MS);
    report.remaining = CAPACITY_BYTES - report.non_dfs_used;
    Hdfs__HeartbeatRequest request = HDFS__HEARTBEAT_REQUEST__INIT;
    request.registration = &parts.registration;
    request.reports = (Hdfs__StorageReport *[]){&report};
    request.n_reports = 1;
    request.has_xmits_in_progress = request.has_xceiver_count = request.has_failed_volumes =
        request.has_request_full_block_report_lease = true;
    request.request_full_block_report_lease = now_ns >= self->next_report_ns;
    rpc_call(self->proxy, "sendHeartbeat", &request, on_heartbeat, self);
}

static void on_registered(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    actor *self = context;
    rpc_host *host = host_of(self);
    if (error) {
        after(self, error->remote ? HANDSHAKE_RETRY_NS : ERROR_PAUSE_NS,
              error->remote ? handshake : send_registration);
        return;
    }
    self->next_report_ns =
        rpc_now_ns(host) + rpc_random_below(&host->random, node_conf(self->datanode->self,
                                                                     CONF_DFS_BLOCK_REPORT_DELAY));
    self->report_follows_registration = true;
    send_heartbeat(self);
}

static void send_registration(void *context)
{
    actor *self = context;
    identity parts;
    describe(self->datanode, &parts);
    Hdfs__RegisterDatanodeRequest request = HDFS__REGISTER_DATANODE_REQUEST__INIT;
    request.registration = &parts.registration;
    rpc_call(self->proxy, "registerDatanode", &request, on_registered, self);
}

static void on_version(void *context, const void *response, const rpc_exception *error)
{
    actor *self = context;
    datanode *dn = self->datanode;
    if (error) {
        after(self, HANDSHAKE_RETRY_NS, handshake);
        return;
    }
    const Hdfs__NamespaceInfo *info = ((const Hdfs__VersionResponse *)response)->info;
    if (!dn->cluster_id) {
        dn->cluster_id = rpc_copy_text(&host_of(self)->heap, info->storage_info->cluster_id);
        dn->block_pool_id = rpc_copy_text(&host_of(self)->heap, info->block_pool_id);
        dn->namespace_id = info->storage_info->namespace_id;
        dn->creation_time = info->storage_info->creation_time;
    }
    send_registration(self);
}

static void handshake(void *context)
{
    actor *self = context;
    Hdfs__VersionRequest request = HDFS__VERSION_REQUEST__INIT;
    rpc_call(self->proxy, "versionRequest", &request, on_version, self);
}

static void *start(node *self)
{
    const node_group *namenodes = node_find(self, &namenode_role)->group;
    datanode *dn = rpc_alloc(&self->host.heap, sizeof *dn + namenodes->count * sizeof(actor));
    dn->self = self;
    dn->client = rpc_client_create(&self->host);
    /* Drawn from a stream of their own, so that a restart finds the same ids. */
    rpc_random disk = rpc_random_stream(self->host.loop->seed, "format", self->host.name);
    dn->uuid = rpc_random_uuid_text(&disk);
    snprintf(dn->storage_uuid, sizeof dn->storage_uuid, "DS-%s", rpc_random_uuid_text(&disk).text);
    dn->ip = rpc_ip_text(self->addresses[0].ip);
    dn->actor_count = namenodes->count;
    for (uint32_t i = 0; i < dn->actor_count; i++) {
        dn->actors[i].datanode = dn;
        dn->actors[i].proxy =
            node_proxy_to(dn->client, node_proxy_options(self, &datanode_protocol),
                          node_at(self, namenodes, i), 0);
        handshake(&dn->actors[i]);
    }
    return dn;
}

static void stop(void *state)
{
    datanode *dn = state;
    for (uint32_t i = 0; i < dn->actor_count; i++) {
        rpc_timer_stop(&dn->self->host, &dn->actors[i].timer);
        rpc_proxy_destroy(dn->actors[i].proxy);
    }
    rpc_client_destroy(dn->client);
    rpc_free(dn->cluster_id);
    rpc_free(dn->block_pool_id);
    rpc_free(dn);
}

const node_role datanode_role = {
    .name = "datanode",
    .traits = ROLE_WORKER,
    .needs = &namenode_role,
    .ports = {9866},
    .start = start,
    .stop = stop,
};
