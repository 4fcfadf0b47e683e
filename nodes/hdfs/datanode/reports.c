/* What a DataNode says to a NameNode about itself and its replicas. */
#include "nodes/hdfs/datanode/datanode.h"
#include "rpc/message.h"
#include "rpc/shared.h"

enum {
    DATANODE_LAYOUT_VERSION = -57,
    INFO_PORT = 9864,
    MOST_STORAGES = 1024,
};

/* The latest change to one replica. */
typedef struct change {
    rpc_map_entry entry;
    Hdfs__Block block;
    Hdfs__ReceivedDeletedBlockInfo info;
    bool is_sent;
} change;

rpc_bytes report_encode_id(node *self, const char *uuid)
{
    rpc_dotted_ip ip = rpc_ip_text(self->addresses[DATANODE_TRANSFER_PORT].ip);
    Hdfs__DatanodeID id = HDFS__DATANODE_ID__INIT;
    id.ip_addr = ip.text;
    id.host_name = (char *)self->host.name;
    id.datanode_uuid = (char *)uuid;
    id.xfer_port = self->addresses[DATANODE_TRANSFER_PORT].port;
    id.info_port = INFO_PORT;
    id.ipc_port = self->addresses[DATANODE_IPC_PORT].port;
    id.has_info_secure_port = true;
    Hdfs__DatanodeRegistration registration = HDFS__DATANODE_REGISTRATION__INIT;
    registration.datanode_id = &id;
    return rpc_message_encode_fields(rpc_scratch(&self->host), &registration, 0, 1);
}

void report_join_cluster(datanode *dn, const Hdfs__NamespaceInfo *cluster)
{
    Hdfs__StorageInfo storage_info = HDFS__STORAGE_INFO__INIT;
    storage_info.layout_version = (uint32_t)DATANODE_LAYOUT_VERSION;
    storage_info.namespace_id = cluster->storage_info->namespace_id;
    storage_info.cluster_id = cluster->storage_info->cluster_id;
    storage_info.creation_time = cluster->storage_info->creation_time;
    Hdfs__BlockKey key = HDFS__BLOCK_KEY__INIT;
    key.has_key_bytes = true;
    key.key_bytes.data = (uint8_t *)"";
    Hdfs__ExportedBlockKeys keys = HDFS__EXPORTED_BLOCK_KEYS__INIT;
    keys.current_key = &key;
    Hdfs__DatanodeRegistration registration = HDFS__DATANODE_REGISTRATION__INIT;
    registration.storage_info = &storage_info;
    registration.keys = &keys;
    registration.software_version = HADOOP_VERSION;
    rpc_arena *arena = rpc_scratch(datanode_host(dn));
    rpc_bytes rest =
        rpc_message_encode_fields(arena, &registration, 1, registration.base.descriptor->n_fields);
    size_t id_size = strlen(cluster->block_pool_id) + 1,
           size = sizeof *dn->pool + rest.size + id_size;
    datanode_pool *pool = rpc_arena_alloc(arena, size);
    pool->registration_size = rest.size;
    memcpy(mempcpy(pool->texts, rest.bytes, rest.size), cluster->block_pool_id, id_size);
    dn->pool = rpc_share(datanode_host(dn)->loop, pool, size);
}

/* The messages that every call carries. */
typedef struct identity {
    rpc_spliced encoded;
    Hdfs__DatanodeRegistration *registration;
    Hdfs__DatanodeStorage storage;
} identity;

static void describe(datanode *dn, identity *parts)
{
    size_t size = dn->id_size + dn->pool->registration_size;
    uint8_t *joined = rpc_arena_alloc(rpc_scratch(datanode_host(dn)), size);
    memcpy(mempcpy(joined, dn->actors + dn->actor_count, dn->id_size), dn->pool->texts,
           dn->pool->registration_size);
    parts->registration = rpc_message_splice(&parts->encoded, (rpc_bytes){joined, size});
    parts->storage = (Hdfs__DatanodeStorage)HDFS__DATANODE_STORAGE__INIT;
    parts->storage.storage_uuid = dn->storage_uuid;
    parts->storage.has_state = parts->storage.has_storage_type = true;
}

void report_registration(datanode_actor *self, rpc_done *done)
{
    identity parts;
    describe(self->datanode, &parts);
    Hdfs__RegisterDatanodeRequest request = HDFS__REGISTER_DATANODE_REQUEST__INIT;
    request.registration = parts.registration;
    rpc_call(self->proxy, "registerDatanode", &request, done, self);
}

void report_status(datanode_actor *self, rpc_proxy *proxy, const char *method, rpc_done *done)
{
    datanode *dn = self->datanode;
    identity parts;
    describe(dn, &parts);
    Hdfs__StorageReport report = HDFS__STORAGE_REPORT__INIT;
    report.storage_uuid = dn->storage_uuid;
    report.storage = &parts.storage;
    report.has_capacity = report.has_dfs_used = report.has_remaining = report.has_block_pool_used =
        report.has_non_dfs_used = true;
    /* Counted blocks bring their own room. */
    uint64_t counted_bytes = datanode_counted_replicas(dn);
    if (counted_bytes)
        counted_bytes *= (uint64_t)node_conf(dn->self, CONF_DFS_BLOCK_SIZE);
    report.capacity = datanode_capacity_bytes(dn) + counted_bytes;
    report.dfs_used = report.block_pool_used = datanode_store(dn)->used_bytes + counted_bytes;
    report.remaining = datanode_free_bytes(dn);
    /* Logs, on another volume, grow by a kilobyte a second. */
    report.non_dfs_used = (uint64_t)(rpc_now_ns(datanode_host(dn)) / RPC_MS);
    Hdfs__HeartbeatRequest request = HDFS__HEARTBEAT_REQUEST__INIT;
    request.registration = parts.registration;
    request.reports = (Hdfs__StorageReport *[]){&report};
    request.n_reports = 1;
    request.has_xmits_in_progress = request.has_xceiver_count = request.has_failed_volumes =
        request.has_request_full_block_report_lease = true;
    const datanode_job *job;
    LIST_FOREACH(job, &dn->jobs, link) {
        request.xceiver_count++;
        request.xmits_in_progress += job->copy_count;
    }
    request.request_full_block_report_lease = rpc_now_ns(datanode_host(dn)) >= self->next_report_ns;
    rpc_call(proxy, method, &request, done, self);
}

/* Only counted replicas are spread over the data directories; the others are all in the first. */
static size_t count_storages(const datanode *dn)
{
    const conf_value *directories = datanode_counted_replicas(dn)
                                        ? conf_at(node_settings(dn->self), CONF_DFS_DATA_DIRS, NULL)
                                        : NULL;
    return directories ? RPC_MIN(RPC_MAX(directories->count, 1), MOST_STORAGES) : 1;
}

static uint64_t counted_on(const datanode *dn, size_t storage)
{
    return (datanode_counted_replicas(dn) + storage) / count_storages(dn);
}

size_t report_part_count(const datanode *dn)
{
    uint64_t replicas =
        datanode_counted_replicas(dn) + rpc_map_count(&datanode_store(dn)->replicas);
    return replicas < (uint64_t)node_conf(dn->self, CONF_DFS_REPORT_SPLIT_THRESHOLD)
               ? 1
               : count_storages(dn);
}

size_t report_unsent_bytes(const datanode_actor *self)
{
    const datanode *dn = self->datanode;
    return COUNTED_REPORT_BYTES * (report_part_count(dn) > 1 ? counted_on(dn, self->report_part)
                                                             : datanode_counted_replicas(dn));
}

/* The encoding as numbers, which every NameNode reads; see StorageBlockReport. */
static void list_replicas(const datanode *dn, size_t storage, Hdfs__StorageBlockReport *report)
{
    const rpc_map *replicas = storage ? &(rpc_map){0} : &datanode_store(dn)->replicas;
    uint64_t *counts = rpc_arena_alloc(rpc_scratch(datanode_host(dn)),
                                       (8 + 4 * rpc_map_count(replicas)) * sizeof *counts);
    uint64_t *next = counts + 2;
    if (datanode_counted_replicas(dn)) {
        counts[0]++;
        *next++ = COUNTED_BLOCK_ID;
        *next++ = counted_on(dn, storage);
        *next++ = datanode_store(dn)->counted_copies;
    }
    for (int is_open = 0; is_open < 2; is_open++) {
        for (int i = 0; is_open && i < 3; i++)
            *next++ = UINT64_MAX;
        for (const replica *held = rpc_map_first(replicas); held; held = rpc_map_next(held)) {
            if (held->state == REPLICA_STATE(TEMPORARY) ||
                is_open != (held->state != REPLICA_STATE(FINALIZED)))
                continue;
            counts[is_open]++;
            *next++ = held->id;
            *next++ = held->size_bytes;
            *next++ = held->stamp;
            if (is_open)
                *next++ = held->state;
        }
    }
    report->blocks = counts;
    report->n_blocks = (size_t)(next - counts);
}

static Hdfs__StorageBlockReport *report_storage(const datanode *dn, const identity *parts,
                                                size_t storage)
{
    rpc_arena *arena = rpc_scratch(datanode_host(dn));
    Hdfs__StorageBlockReport *report =
        rpc_message_new(arena, &hdfs__storage_block_report__descriptor);
    report->storage = rpc_arena_alloc(arena, sizeof *report->storage);
    *report->storage = parts->storage;
    if (storage)
        report->storage->storage_uuid =
            rpc_arena_format(arena, "%s-%zu", dn->storage_uuid, storage);
    list_replicas(dn, storage, report);
    return report;
}

void report_all_replicas(datanode_actor *self, rpc_done *done)
{
    datanode *dn = self->datanode;
    identity parts;
    describe(dn, &parts);

    Hdfs__BlockReportContext context = HDFS__BLOCK_REPORT_CONTEXT__INIT;
    context.total_rpcs = (int32_t)report_part_count(dn);
    context.current_rpc = self->report_part;
    if (!self->report_part)
        self->report_id = 1 + (uint64_t)rpc_random_below(&datanode_host(dn)->random, INT64_MAX);
    context.id = (int64_t)self->report_id;
    context.has_lease_id = true;
    context.lease_id = self->report_lease_id;
    Hdfs__BlockReportRequest request = HDFS__BLOCK_REPORT_REQUEST__INIT;
    request.registration = parts.registration;
    request.block_pool_id = datanode_pool_id(dn);
    request.n_reports = context.total_rpcs > 1 ? 1 : count_storages(dn);
    request.reports = rpc_arena_alloc(rpc_scratch(datanode_host(dn)),
                                      request.n_reports * sizeof *request.reports);
    for (size_t i = 0; i < request.n_reports; i++)
        request.reports[i] = report_storage(dn, &parts, self->report_part + i);
    request.context = &context;
    rpc_call(self->proxy, "blockReport", &request, done, self);
}

void report_note_change(datanode_actor *self, const replica *changed,
                        Hdfs__ReceivedDeletedBlockInfo__BlockStatus status)
{
    rpc_heap *heap = &datanode_host(self->datanode)->heap;
    change *noted = rpc_map_find(&self->changes, &changed->id, sizeof changed->id);
    if (!noted) {
        noted = RPC_NEW(heap, change);
        hdfs__block__init(&noted->block);
        hdfs__received_deleted_block_info__init(&noted->info);
        noted->info.block = &noted->block;
        noted->block.block_id = changed->id;
        rpc_map_add(&self->changes, heap, noted, &noted->block.block_id, sizeof changed->id);
    }
    noted->block.gen_stamp = changed->stamp;
    noted->block.has_num_bytes = true;
    noted->block.num_bytes = changed->size_bytes;
    noted->info.status = status;
    noted->is_sent = false;
}

void report_changes(datanode_actor *self, rpc_done *done)
{
    datanode *dn = self->datanode;
    identity parts;
    describe(dn, &parts);
    Hdfs__StorageReceivedDeletedBlocks report = HDFS__STORAGE_RECEIVED_DELETED_BLOCKS__INIT;
    report.storage_uuid = dn->storage_uuid;
    report.storage = &parts.storage;
    report.blocks = rpc_arena_alloc(rpc_scratch(datanode_host(dn)),
                                    rpc_map_count(&self->changes) * sizeof *report.blocks);
    for (change *noted = rpc_map_first(&self->changes); noted; noted = rpc_map_next(noted)) {
        noted->is_sent = true;
        report.blocks[report.n_blocks++] = &noted->info;
    }
    Hdfs__BlockReceivedAndDeletedRequest request = HDFS__BLOCK_RECEIVED_AND_DELETED_REQUEST__INIT;
    request.registration = parts.registration;
    request.block_pool_id = datanode_pool_id(dn);
    request.blocks = (Hdfs__StorageReceivedDeletedBlocks *[]){&report};
    request.n_blocks = 1;
    rpc_call(self->proxy, "blockReceivedAndDeleted", &request, done, self);
}

void report_forget_sent(datanode_actor *self)
{
    for (change *noted = rpc_map_first(&self->changes), *next; noted; noted = next) {
        next = rpc_map_next(noted);
        if (noted->is_sent) {
            rpc_map_remove(&self->changes, noted);
            rpc_free(noted);
        }
    }
}
