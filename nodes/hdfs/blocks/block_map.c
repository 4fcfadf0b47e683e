#include "nodes/hdfs/blocks/block_map.h"

#include "nodes/hdfs/blocks/counted.h"
#include "nodes/hdfs/blocks/known_replica.h"

enum {
    RECOVERY_TIMEOUT_HEARTBEATS = 30, /* BlockManager.BLOCK_RECOVERY_TIMEOUT_MULTIPLIER */
    DELETION_TIMEOUT_HEARTBEATS = 5
};

static rpc_heap *heap_of(const block_map *self)
{
    return &self->datanodes->liveness.master->host.heap;
}

known_replica *block_map_first_replica(const block_map *self, uint64_t block_id)
{
    const replica_set *set = rpc_map_find(&self->blocks, &block_id, sizeof block_id);
    return set ? LIST_FIRST(&set->replicas) : NULL;
}

known_replica *block_map_find(const block_map *self, const known_datanode *datanode,
                              uint64_t block_id)
{
    EACH_REPLICA(replica, self, block_id)
    {
        if (replica->storage->datanode == datanode)
            return replica;
    }
    return NULL;
}

static bool is_good(const known_replica *replica, const fs_block *block)
{
    return replica->is_finalized && !replica->is_corrupt && !replica->is_condemned &&
           replica->generation_stamp == block->generation_stamp &&
           replica->size_bytes == block->size_bytes;
}

bool block_map_is_live(const block_map *self, const known_replica *replica, const fs_block *block)
{
    return is_good(replica, block) && roster_is_alive(self->datanodes, replica->storage->datanode);
}

static size_t count_replicas(fs_cluster *cluster, const fs_block *block)
{
    const block_map *self = RPC_OWNER(cluster, block_map, cluster);
    size_t count = 0;
    EACH_REPLICA(replica, self, block->id)
    {
        count += block_map_is_live(self, replica, block);
    }
    return count;
}

/* An id that the tree has yet to give out may be one that only a newer active knows. */
static bool is_useless(block_map *self, const known_replica *replica)
{
    uint64_t id = replica->set->block_id;
    const fs_block *block = fs_block_find(self->contents, id);
    if (!block)
        return id < self->contents->next_block_id;
    if (replica->is_condemned)
        return true;
    return block->state == FS_BLOCK_COMPLETE &&
           replica->generation_stamp < block->generation_stamp &&
           count_replicas(&self->cluster, block) > 0;
}

static void list_as_useless(known_replica *replica, bool useless)
{
    if (useless && !replica->is_listed_useless)
        LIST_INSERT_HEAD(&replica->storage->datanode->useless, replica, among_useless);
    else if (!useless && replica->is_listed_useless)
        LIST_REMOVE(replica, among_useless);
    replica->is_listed_useless = useless;
}

void block_map_condemn(known_replica *replica)
{
    replica->is_condemned = true;
    list_as_useless(replica, true);
}

/* An order that may be on its way cannot be taken back. */
static bool must_pardon(block_map *self, const known_replica *replica)
{
    const fs_block *block = fs_block_find(self->contents, replica->set->block_id);
    if (!block ||
        rpc_now_ns(&self->datanodes->liveness.master->host) < replica->deletion_deadline_ns)
        return false;
    return block->state != FS_BLOCK_COMPLETE ||
           count_replicas(&self->cluster, block) <
               (replica->is_corrupt ? 1 : fs_block_replication(block));
}

static void review(void *context, uint64_t block_id)
{
    block_map *self = context;
    EACH_REPLICA(replica, self, block_id)
    {
        if (replica->is_condemned && must_pardon(self, replica)) {
            replica->is_condemned = false;
            self->change_count++;
        }
        list_as_useless(replica, is_useless(self, replica));
    }
    if (self->on_changed)
        self->on_changed(self->context, block_id);
}

static void drop(block_map *self, known_replica *replica)
{
    replica_set *set = replica->set;
    uint64_t block_id = set->block_id;
    list_as_useless(replica, false);
    LIST_REMOVE(replica, on_storage);
    LIST_REMOVE(replica, of_block);
    replica->storage->datanode->replica_count--;
    rpc_free(replica);
    self->change_count++;
    if (LIST_EMPTY(&set->replicas)) {
        rpc_map_remove(&self->blocks, set);
        rpc_free(set);
    }
    if (self->contents)
        review(self, block_id);
}

static known_replica *create(block_map *self, uint64_t block_id)
{
    replica_set *set = rpc_map_find(&self->blocks, &block_id, sizeof block_id);
    if (!set) {
        set = RPC_NEW(heap_of(self), replica_set);
        set->block_id = block_id;
        rpc_map_add(&self->blocks, heap_of(self), set, &set->block_id, sizeof set->block_id);
    }
    known_replica *replica = RPC_NEW(heap_of(self), known_replica);
    replica->set = set;
    LIST_INSERT_HEAD(&set->replicas, replica, of_block);
    return replica;
}

void block_map_add(block_map *self, known_storage *storage, const reported_replica *reported)
{
    known_replica *replica = block_map_find(self, storage->datanode, reported->block_id);
    storage->datanode->replica_count += !replica;
    if (replica)
        LIST_REMOVE(replica, on_storage);
    else
        replica = create(self, reported->block_id);
    LIST_INSERT_HEAD(&storage->replicas, replica, on_storage);
    replica->storage = storage;
    replica->is_unconfirmed = false;
    if (!replica->is_condemned || reported->generation_stamp > replica->generation_stamp) {
        replica->is_condemned = false;
        replica->deletion_deadline_ns = 0;
    }
    /* A report can be overtaken by the news of a recovery, but a generation never goes back. */
    if (reported->generation_stamp < replica->generation_stamp)
        return;
    replica->is_corrupt &= reported->generation_stamp == replica->generation_stamp;
    replica->generation_stamp = reported->generation_stamp;
    replica->size_bytes = reported->size_bytes;
    replica->is_finalized = reported->is_finalized;
    self->change_count++;
    review(self, reported->block_id);
}

void block_map_remove(block_map *self, const known_datanode *datanode, uint64_t block_id)
{
    known_replica *replica = block_map_find(self, datanode, block_id);
    if (replica)
        drop(self, replica);
}

void block_map_replace(block_map *self, known_storage *storage, const reported_replica *reported,
                       size_t count)
{
    known_replica *replica, *next;
    for (replica = LIST_FIRST(&storage->replicas); replica;
         replica = LIST_NEXT(replica, on_storage))
        replica->is_unconfirmed = true;
    for (size_t i = 0; i < count; i++)
        block_map_add(self, storage, &reported[i]);
    for (replica = LIST_FIRST(&storage->replicas); replica; replica = next) {
        next = LIST_NEXT(replica, on_storage);
        if (replica->is_unconfirmed)
            drop(self, replica);
    }
}

void block_map_mark_corrupt(block_map *self, const known_datanode *datanode,
                            const Hdfs__ExtendedBlock *block)
{
    known_replica *replica = block_map_find(self, datanode, block->block_id);
    if (replica && replica->generation_stamp <= block->generation_stamp) {
        replica->is_corrupt = true;
        self->change_count++;
        review(self, block->block_id);
    }
}

size_t block_map_take_useless(block_map *self, known_datanode *datanode, reported_replica *taken,
                              size_t limit)
{
    const node *master = self->datanodes->liveness.master;
    int64_t now_ns = rpc_now_ns(&master->host);
    int64_t timeout_ns = rpc_scale(node_conf(master, CONF_DFS_HEARTBEAT_INTERVAL),
                                   DELETION_TIMEOUT_HEARTBEATS * RPC_PPM);
    size_t count = 0;
    for (known_replica *replica = LIST_FIRST(&datanode->useless), *next; replica && count < limit;
         replica = next) {
        next = LIST_NEXT(replica, among_useless);
        if (now_ns < replica->deletion_deadline_ns)
            continue;
        review(self, replica->set->block_id);
        if (!replica->is_listed_useless)
            continue;
        replica->deletion_deadline_ns = now_ns + timeout_ns;
        taken[count++] = (reported_replica){replica->set->block_id, replica->generation_stamp,
                                            replica->size_bytes, replica->is_finalized};
    }
    return count;
}

uint64_t block_map_count_useless(const block_map *self)
{
    int64_t now_ns = rpc_now_ns(&self->datanodes->liveness.master->host);
    uint64_t count = self->counted ? counted_planned_deletions(self->counted) : 0;
    for (const known_datanode *datanode = rpc_map_first(&self->datanodes->liveness.workers);
         datanode; datanode = rpc_map_next(datanode))
        for (const known_replica *replica = LIST_FIRST(&datanode->useless); replica;
             replica = LIST_NEXT(replica, among_useless))
            count += now_ns >= replica->deletion_deadline_ns &&
                     roster_is_alive(self->datanodes, datanode);
    return count;
}

static bool is_readable(const known_replica *replica, const fs_block *block)
{
    if (block->state == FS_BLOCK_COMPLETE)
        return is_good(replica, block);
    return !replica->is_corrupt && replica->generation_stamp >= block->generation_stamp;
}

/* Stale DataNodes come last. If every replica is bad, the reader is told so and gets them all. */
static void locate(fs_cluster *cluster, const fs_block *block, rpc_arena *arena,
                   Hdfs__LocatedBlock *located)
{
    const block_map *self = RPC_OWNER(cluster, block_map, cluster);
    const roster *datanodes = self->datanodes;
    for (const char *uuid = NULL; (uuid = fs_block_next_target(block, uuid));) {
        const known_datanode *target = roster_find(datanodes, uuid);
        if (target && roster_is_alive(datanodes, target))
            roster_add_location(datanodes, target, NULL, arena, located);
    }
    enum {
        FRESH,
        STALE,
        BAD
    };
    for (int pass = FRESH; pass < BAD || (pass == BAD && !located->n_locs); pass++) {
        EACH_REPLICA(replica, self, block->id)
        {
            const known_datanode *holder = replica->storage->datanode;
            int rank = roster_is_fresh(datanodes, holder) ? FRESH : STALE;
            if (!is_readable(replica, block))
                rank = BAD;
            if (rank == pass && roster_is_alive(datanodes, holder))
                roster_add_location(datanodes, holder, replica->storage, arena, located);
        }
        located->corrupt = pass == BAD && located->n_locs;
    }
}

static void place(fs_cluster *cluster, const fs_placement *wanted, rpc_arena *arena,
                  Hdfs__LocatedBlock *located)
{
    roster_place(RPC_OWNER(cluster, block_map, cluster)->datanodes, wanted, arena, located);
}

/* The DataNode that was heard from last is the likeliest to be up. */
static void recover(fs_cluster *cluster, const fs_block *block)
{
    const block_map *self = RPC_OWNER(cluster, block_map, cluster);
    rpc_arena *arena = rpc_scratch(&self->datanodes->liveness.master->host);
    Hdfs__LocatedBlock *located = fs_located_new(arena, cluster->pool_id, block, 0);
    locate(cluster, block, arena, located);
    known_datanode *primary = NULL;
    for (size_t i = 0; i < located->n_locs; i++) {
        known_datanode *holder = roster_find(self->datanodes, located->locs[i]->id->datanode_uuid);
        if (!primary || holder->worker.heard_ns > primary->worker.heard_ns)
            primary = holder;
    }
    if (!primary)
        return;
    if (!primary->recoveries)
        primary->recoveries = RPC_NEW(heap_of(self), rpc_buffer);
    rpc_buffer_append(primary->recoveries, heap_of(self), &block->id, sizeof block->id);
}

block_census block_map_census(block_map *self)
{
    block_census census = {0};
    if (self->counted)
        counted_add_to_census(self->counted, &census);
    for (const fs_block *block = rpc_map_first(&self->contents->blocks); block;
         block = rpc_map_next(block)) {
        if (block->state != FS_BLOCK_COMPLETE)
            continue;
        size_t good = count_replicas(&self->cluster, block);
        size_t wanted = fs_block_replication(block);
        bool has_corrupt = false;
        EACH_REPLICA(replica, self, block->id)
        {
            has_corrupt |= replica->is_corrupt;
        }
        census.total++;
        census.missing += !good;
        census.missing_with_one_copy += !good && wanted == 1;
        census.corrupt += has_corrupt;
        census.under_replicated += good < wanted;
    }
    return census;
}

void block_map_follow(block_map *self, fs_contents *contents)
{
    if (self->contents)
        self->contents->on_settled = NULL;
    self->contents = contents;
    if (!contents)
        return;
    contents->on_settled = review;
    contents->context = self;
    block_map_review_all(self);
}

void block_map_review_all(block_map *self)
{
    for (const replica_set *set = rpc_map_first(&self->blocks); set; set = rpc_map_next(set)) {
        EACH_REPLICA(replica, self, set->block_id)
        {
            replica->is_condemned = false;
        }
        review(self, set->block_id);
    }
}

void block_map_start(block_map *self, roster *datanodes)
{
    int64_t heartbeat_ns = node_conf(datanodes->liveness.master, CONF_DFS_HEARTBEAT_INTERVAL);
    *self = (block_map){
        .cluster = {.count_replicas = count_replicas,
                    .locate = locate,
                    .place = place,
                    .recover = recover,
                    .recovery_timeout_ns =
                        rpc_scale(heartbeat_ns, RECOVERY_TIMEOUT_HEARTBEATS * RPC_PPM)},
        .datanodes = datanodes,
    };
    self->counted = counted_create(self);
}

void block_map_stop(block_map *self)
{
    counted_destroy(self->counted);
    block_map_follow(self, NULL);
    for (const replica_set *set; (set = rpc_map_first(&self->blocks));)
        drop(self, LIST_FIRST(&set->replicas));
}
