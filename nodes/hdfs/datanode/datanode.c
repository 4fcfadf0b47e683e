/* The DataNode role: its life, its disk and its two ports. */
#include "nodes/hdfs/datanode/datanode.h"

#include <inttypes.h>

#define CAPACITY_WITH_BYTES (INT64_C(2) << 30)
#define CAPACITY_WITH_SIZES (INT64_C(4) << 40)

void *datanode_job_new(datanode *dn, size_t size, void (*end)(void *owner))
{
    datanode_job *job = rpc_alloc(&datanode_host(dn)->heap, size);
    job->datanode = dn;
    job->end = end;
    LIST_INSERT_HEAD(&dn->jobs, job, link);
    return job;
}

void datanode_job_free(datanode_job *job)
{
    LIST_REMOVE(job, link);
    rpc_free(job);
}

const replica_store *datanode_store(const datanode *dn)
{
    static const replica_store empty;
    return dn->self->durable ? dn->self->durable : &empty;
}

replica_store *datanode_own_store(datanode *dn)
{
    node *self = dn->self;
    if (!self->durable)
        self->durable =
            rpc_copy(&self->disk, &(replica_store){.disk = &self->disk, .loop = self->host.loop},
                     sizeof(replica_store));
    return self->durable;
}

uint64_t datanode_capacity_bytes(const datanode *dn)
{
    return (uint64_t)conf_get_or(node_settings(dn->self), CONF_DATANODE_CAPACITY,
                                 dn->self->cluster->stores_bytes ? CAPACITY_WITH_BYTES
                                                                 : CAPACITY_WITH_SIZES);
}

uint64_t datanode_free_bytes(const datanode *dn)
{
    uint64_t capacity_bytes = datanode_capacity_bytes(dn);
    return capacity_bytes - RPC_MIN(capacity_bytes, datanode_store(dn)->used_bytes);
}

uint64_t datanode_counted_replicas(const datanode *dn)
{
    const node_layout *layout = dn->self->cluster->layout;
    return layout->counted_blocks ? counted_share(layout) + datanode_store(dn)->counted_copies : 0;
}

bool datanode_serves_pool(const datanode *dn, const char *pool_id)
{
    return !dn->pool || strcmp(datanode_pool_id(dn), pool_id) == 0;
}

replica *datanode_find(const datanode *dn, const Hdfs__ExtendedBlock *block)
{
    return datanode_serves_pool(dn, block->pool_id)
               ? replica_find(datanode_store(dn), block->block_id)
               : NULL;
}

char *datanode_block_name(const datanode *dn, const Hdfs__ExtendedBlock *block)
{
    return rpc_arena_format(rpc_scratch(datanode_host(dn)), "blk_%" PRId64 "_%" PRIu64,
                            (int64_t)block->block_id, block->generation_stamp);
}

void datanode_stop_writer(replica *written)
{
    datanode_job *writer = written->writer;
    written->writer = NULL;
    if (writer)
        writer->end(writer);
}

void datanode_delete(datanode *dn, replica *unwanted)
{
    datanode_stop_writer(unwanted);
    replica_delete(datanode_own_store(dn), unwanted);
}

static void add_initial_replica(void *context, const initial_replica *initial)
{
    datanode *dn = context;
    replica_store *store = datanode_own_store(dn);
    replica *added =
        replica_create(store, initial->block_id, initial->generation_stamp,
                       REPLICA_STATE(FINALIZED), checksum_configured(node_settings(dn->self)));
    replica_append(store, added,
                   (rpc_bytes){dn->self->cluster->stores_bytes ? initial->content : NULL,
                               initial->size_bytes});
}

static void open_disk(datanode *dn)
{
    if (dn->self->boots == 1)
        initial_image_replicas(dn->self, add_initial_replica, dn);
    else if (dn->self->durable)
        replicas_reload(dn->self->durable);
}

static void *start(node *self)
{
    const node_group *namenodes = node_find(self, &namenode_role)->group;
    initial_identity ids = initial_image_identity(self);
    rpc_bytes id = report_encode_id(self, ids.uuid.text);
    datanode *dn = rpc_alloc(&self->host.heap,
                             sizeof *dn + namenodes->count * sizeof(datanode_actor) + id.size);
    memcpy(dn->actors + namenodes->count, id.bytes, id.size);
    dn->id_size = (uint32_t)id.size;
    dn->self = self;
    dn->started_ns = rpc_now_ns(&self->host);
    open_disk(dn);
    dn->client = rpc_client_create(&self->host);
    dn->transfer_listener =
        node_listen_for_streams(dn->self, DATANODE_TRANSFER_PORT, xceiver_accept, dn);
    dn->ipc_listener =
        node_listen_for_streams(dn->self, DATANODE_IPC_PORT, datanode_ipc_accept, dn);
    memcpy(dn->storage_uuid, ids.storage_uuid, sizeof dn->storage_uuid);
    dn->active_txid = -1;
    dn->actor_count = namenodes->count;
    for (uint32_t i = 0; i < dn->actor_count; i++)
        actor_start(&dn->actors[i], dn, node_at(self, namenodes, i));
    return dn;
}

static void stop(void *state)
{
    datanode *dn = state;
    while (!LIST_EMPTY(&dn->jobs))
        LIST_FIRST(&dn->jobs)->end(LIST_FIRST(&dn->jobs));
    for (uint32_t i = 0; i < dn->actor_count; i++)
        actor_stop(&dn->actors[i]);
    if (dn->transfer_listener)
        rpc_listener_close(dn->transfer_listener);
    if (dn->ipc_listener)
        rpc_listener_close(dn->ipc_listener);
    if (dn->ipc) {
        rpc_timer_stop(datanode_host(dn), &dn->ipc->shutdown_timer);
        rpc_server_destroy(dn->ipc->server);
        rpc_free(dn->ipc);
    }
    rpc_client_destroy(dn->client);
    rpc_free(dn);
}

const node_role datanode_role = {
    .name = "datanode",
    .traits = ROLE_WORKER,
    .needs = &namenode_role,
    .protocols =
        (const rpc_protocol *const[]){&client_datanode_protocol, &inter_datanode_protocol, NULL},
    .traffic = (const role_traffic[]){{0}}, /* blocks do not travel by RPC */
    .ports = {[DATANODE_TRANSFER_PORT] = 9866, [DATANODE_IPC_PORT] = 9867},
    .port_names = {[DATANODE_TRANSFER_PORT] = "data", [DATANODE_IPC_PORT] = "ipc"},
    .start = start,
    .stop = stop,
};
