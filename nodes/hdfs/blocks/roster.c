#include "nodes/hdfs/blocks/roster.h"

#include <stdlib.h>
#include <string.h>

#include "nodes/hadoop.h"
#include "nodes/hdfs/initial_image.h"
#include "rpc/message.h"

/* A DataNode's record is followed by room for its first storage, if that has a usual uuid. */
#define USUAL_STORAGE_BYTES (sizeof(known_storage) + INITIAL_STORAGE_UUID_BYTES)

static known_storage *room_for_storage(known_datanode *datanode)
{
    return (known_storage *)(datanode + 1);
}

static rpc_host *host_of(const roster *self)
{
    return &self->liveness.master->host;
}

void roster_start(roster *self, node *namenode, const liveness_rules *rules)
{
    liveness_start(&self->liveness, namenode, rules);
}

static size_t last_rack(const roster *self)
{
    return self->racks.size / sizeof(rpc_buffer);
}

static rpc_buffer *members_of(const roster *self, size_t rack)
{
    return (rpc_buffer *)(void *)self->racks.bytes + rack - 1;
}

static void add_to_rack(roster *self, known_datanode *datanode)
{
    rpc_heap *heap = &host_of(self)->heap;
    while (last_rack(self) < datanode->rack)
        rpc_buffer_append(&self->racks, heap, &(rpc_buffer){0}, sizeof(rpc_buffer));
    rpc_buffer *members = members_of(self, datanode->rack);
    self->rack_count += !members->size;
    rpc_buffer_append(members, heap, &datanode, sizeof datanode);
}

const rpc_buffer *roster_rack(const roster *self, uint32_t rack)
{
    return rack ? members_of(self, rack) : &self->all;
}

size_t roster_live_racks(const roster *self)
{
    size_t live = 0;
    for (size_t rack = 1; rack <= last_rack(self); rack++) {
        known_datanode *const *members = (const void *)members_of(self, rack)->bytes;
        size_t count = members_of(self, rack)->size / sizeof *members, i = 0;
        while (i < count && !roster_is_alive(self, members[i]))
            i++;
        live += i < count;
    }
    return live;
}

/* It stands for the topology script, which is also given a host's name. */
static uint32_t resolve_rack(const roster *self, const char *host_name)
{
    const node *found = node_named(self->liveness.master, host_name);
    return found && found->group->role == &datanode_role ? group_rack_of(found->group, found->index)
                                                         : 0;
}

void roster_drop_recoveries(known_datanode *datanode)
{
    if (datanode->recoveries)
        rpc_buffer_free(datanode->recoveries);
    rpc_free(datanode->recoveries);
    datanode->recoveries = NULL;
}

void roster_stop(roster *self)
{
    for (known_datanode *datanode = rpc_map_first(&self->liveness.workers); datanode;
         datanode = rpc_map_next(datanode)) {
        for (known_storage *storage = datanode->storages, *next; storage; storage = next) {
            next = storage->next;
            if (storage != room_for_storage(datanode))
                rpc_free(storage);
        }
        roster_drop_recoveries(datanode);
    }
    for (size_t rack = 1; rack <= last_rack(self); rack++)
        rpc_buffer_free(members_of(self, rack));
    rpc_buffer_free(&self->racks);
    rpc_buffer_free(&self->all);
    liveness_stop(&self->liveness);
}

known_datanode *roster_find(const roster *self, const char *uuid)
{
    return liveness_find(&self->liveness, uuid);
}

known_datanode *roster_enter(roster *self, const char *uuid, const char *host_name)
{
    known_datanode *datanode = roster_find(self, uuid);
    if (datanode)
        return datanode;
    datanode =
        liveness_enter(&self->liveness, uuid, host_name, sizeof *datanode + USUAL_STORAGE_BYTES);
    rpc_buffer_append(&self->all, &host_of(self)->heap, &datanode, sizeof datanode);
    datanode->rack = resolve_rack(self, host_name);
    if (datanode->rack)
        add_to_rack(self, datanode);
    return datanode;
}

known_storage *roster_storage(roster *self, known_datanode *datanode, const char *uuid)
{
    known_storage **link = &datanode->storages;
    while (*link && strcmp((*link)->uuid, uuid) != 0)
        link = &(*link)->next;
    if (!*link) {
        size_t size = strlen(uuid) + 1;
        bool fits = !datanode->storages && sizeof **link + size <= USUAL_STORAGE_BYTES;
        *link = fits ? room_for_storage(datanode)
                     : rpc_alloc(&host_of(self)->heap, sizeof **link + size);
        (*link)->datanode = datanode;
        memcpy((*link)->uuid, uuid, size);
    }
    return *link;
}

static bool is_presumed(const roster *self, const known_datanode *datanode, int64_t until_ns)
{
    return datanode->worker.state == WORKER_UNKNOWN && datanode->presumed &&
           rpc_now_ns(host_of(self)) < until_ns;
}

bool roster_is_alive(const roster *self, const known_datanode *datanode)
{
    return worker_is_registered(&datanode->worker) ||
           is_presumed(self, datanode, self->liveness.rules.dead_ns);
}

bool roster_is_fresh(const roster *self, const known_datanode *datanode)
{
    return datanode->worker.state == WORKER_LIVE ||
           is_presumed(self, datanode, self->liveness.rules.stale_ns);
}

static rpc_bytes uuid_of(const known_datanode *datanode)
{
    return (rpc_bytes){datanode->worker.entry.hh.key, datanode->worker.entry.hh.keylen};
}

static Hdfs__DatanodeID *identify(const known_datanode *datanode, rpc_arena *arena)
{
    Hdfs__DatanodeID *id = rpc_message_new(arena, &hdfs__datanode_id__descriptor);
    const rpc_address *own =
        datanode->worker.state == WORKER_UNKNOWN ? datanode->presumed->addresses : NULL;
    rpc_bytes uuid = uuid_of(datanode);
    id->ip_addr = rpc_arena_format(
        arena, "%s", rpc_ip_text(own ? own[DATANODE_TRANSFER_PORT].ip : datanode->ip).text);
    id->host_name = (char *)datanode->worker.name;
    id->datanode_uuid = memcpy(rpc_arena_alloc(arena, uuid.size + 1), uuid.bytes, uuid.size);
    id->xfer_port = own ? own[DATANODE_TRANSFER_PORT].port : datanode->transfer_port;
    id->ipc_port = own ? own[DATANODE_IPC_PORT].port : datanode->ipc_port;
    id->info_port = datanode->info_port;
    id->has_info_secure_port = true;
    return id;
}

static uint64_t wall_ms_at(const rpc_host *host, int64_t then_ns)
{
    return (uint64_t)(rpc_wall_ms(host) - (rpc_now_ns(host) - then_ns) / RPC_MS);
}

Hdfs__DatanodeInfo *roster_describe(const roster *self, const known_datanode *datanode,
                                    rpc_arena *arena)
{
    const rpc_host *host = host_of(self);
    Hdfs__DatanodeInfo *info = rpc_message_new(arena, &hdfs__datanode_info__descriptor);
    info->id = identify(datanode, arena);
    info->location =
        datanode->rack ? rpc_arena_format(arena, "/rack%u", datanode->rack) : "/default-rack";
    info->has_capacity = info->has_dfs_used = info->has_remaining = info->has_block_pool_used =
        info->has_non_dfs_used = info->has_xceiver_count = info->has_last_update =
            info->has_last_update_monotonic = true;
    info->capacity = datanode->capacity_bytes;
    info->dfs_used = datanode->used_bytes;
    info->remaining = datanode->remaining_bytes;
    info->block_pool_used = datanode->pool_used_bytes;
    info->non_dfs_used = datanode->non_dfs_bytes;
    info->xceiver_count = datanode->transfer_count;
    info->last_update = wall_ms_at(host, datanode->worker.heard_ns);
    info->has_last_block_report_time = datanode->reported_ns || datanode->is_report_presumed;
    info->last_block_report_time = wall_ms_at(host, datanode->reported_ns);
    info->last_update_monotonic = (uint64_t)(datanode->worker.heard_ns / RPC_MS);
    return info;
}

bool roster_is_among(const known_datanode *datanode, Hdfs__DatanodeInfo **others, size_t count)
{
    rpc_bytes uuid = uuid_of(datanode);
    for (size_t i = 0; i < count; i++) {
        const char *other = others[i]->id->datanode_uuid;
        if (strlen(other) == uuid.size && memcmp(other, uuid.bytes, uuid.size) == 0)
            return true;
    }
    return false;
}

void roster_add_location(const roster *self, const known_datanode *datanode,
                         const known_storage *storage, rpc_arena *arena,
                         Hdfs__LocatedBlock *located)
{
    if (!storage)
        storage = datanode->storages;
    if (!roster_is_among(datanode, located->locs, located->n_locs))
        fs_located_add(located, arena, roster_describe(self, datanode, arena),
                       storage ? storage->uuid : "");
}
