#include "nodes/hdfs/blocks/redundancy.h"

#include "nodes/hadoop.h"
#include "nodes/hdfs/blocks/block_list.h"
#include "nodes/hdfs/blocks/known_replica.h"
#include "rpc/message.h"

#define LONGEST_PENDING_RECHECK_NS (300 * RPC_SECOND)

typedef struct repair {
    rpc_map_entry entry;
    TAILQ_ENTRY(repair) link;
    uint64_t block_id;
    repair_queue queue;
    rpc_buffer targets;  /* a known_datanode pointer for each copy that has been ordered */
    int64_t deadline_ns; /* for those, and for the rest of the pipeline that wrote the block */
} repair;

typedef struct copy_order {
    struct copy_order *next;
    uint64_t block_id, generation_stamp;
    size_t target_count;
    known_datanode *targets[];
} copy_order;

typedef struct tally {
    size_t live, corrupt;
    size_t coming; /* ordered, or in the pipeline and not yet reported as finished */
    size_t wanted; /* one more than it has, if it has enough but all on one rack */
    bool needs_rack;
} tally;

static node *master_of(const redundancy *self)
{
    return self->blocks->datanodes->liveness.master;
}

static tally count(const redundancy *self, const fs_block *block, const repair *known)
{
    bool is_waiting = !known || rpc_now_ns(&master_of(self)->host) < known->deadline_ns;
    tally sum = {.wanted = fs_block_replication(block)};
    const known_datanode *first = NULL;
    bool spans_racks = false;
    EACH_REPLICA(replica, self->blocks, block->id)
    {
        if (block_map_is_live(self->blocks, replica, block)) {
            sum.live++;
            first = first ? first : replica->storage->datanode;
            spans_racks |= replica->storage->datanode->rack != first->rack;
        } else if (replica->is_corrupt) {
            sum.corrupt += !replica->is_condemned;
        } else if (!replica->is_finalized && replica->generation_stamp == block->generation_stamp) {
            sum.coming += is_waiting;
        }
    }
    known_datanode *const *targets = known ? (const void *)known->targets.bytes : NULL;
    for (size_t i = 0; targets && is_waiting && i < known->targets.size / sizeof *targets; i++)
        sum.coming += !block_map_find(self->blocks, targets[i], block->id);
    sum.needs_rack = sum.wanted > 1 && sum.live >= sum.wanted && !spans_racks &&
                     self->blocks->datanodes->rack_count > 1;
    if (sum.needs_rack)
        sum.wanted = sum.live + 1;
    return sum;
}

/* REPAIR_QUEUE_COUNT if there is nothing to be done. The replication of a block that only
 * snapshots hold is not known, so it has no excess. */
static repair_queue judge(const fs_block *block, tally sum)
{
    if (!sum.live)
        return REPAIR_QUEUE_COUNT;
    if (block->file && sum.live + sum.corrupt > sum.wanted)
        return REPAIR_EXCESS;
    if (sum.live >= sum.wanted)
        return REPAIR_QUEUE_COUNT;
    if (sum.live + sum.coming >= sum.wanted)
        return REPAIR_PENDING;
    return sum.live == 1 ? REPAIR_LAST_COPY : REPAIR_LOW;
}

static void enqueue(redundancy *self, repair *item, repair_queue queue)
{
    item->queue = queue;
    TAILQ_INSERT_TAIL(&self->queues[queue], item, link);
    self->lengths[queue]++;
}

static void dequeue(redundancy *self, repair *item)
{
    TAILQ_REMOVE(&self->queues[item->queue], item, link);
    self->lengths[item->queue]--;
}

static void move_to_end(redundancy *self, repair *item, repair_queue queue)
{
    dequeue(self, item);
    enqueue(self, item, queue);
}

static void free_repair(void *entry)
{
    rpc_buffer_free(&((repair *)entry)->targets);
    rpc_free(entry);
}

/* Hadoop looks for copies that have timed out only now and then. */
static int64_t new_deadline_ns(const redundancy *self)
{
    const node *master = master_of(self);
    int64_t timeout_ns = node_conf(master, CONF_DFS_PENDING_TIMEOUT) * RPC_SECOND;
    if (timeout_ns <= 0)
        timeout_ns = LONGEST_PENDING_RECHECK_NS;
    int64_t recheck_ns = RPC_MIN(timeout_ns, LONGEST_PENDING_RECHECK_NS);
    return ((rpc_now_ns(&master->host) + timeout_ns) / recheck_ns + 1) * recheck_ns;
}

static void review(void *context, uint64_t block_id)
{
    redundancy *self = context;
    const fs_block *block = fs_block_find(self->blocks->contents, block_id);
    repair *item = rpc_map_find(&self->repairs, &block_id, sizeof block_id);
    repair_queue queue = block && block->state == FS_BLOCK_COMPLETE
                             ? judge(block, count(self, block, item))
                             : REPAIR_QUEUE_COUNT;
    if (item && queue == REPAIR_QUEUE_COUNT) {
        dequeue(self, item);
        rpc_map_remove(&self->repairs, item);
        free_repair(item);
    } else if (item && queue != item->queue) {
        move_to_end(self, item, queue);
    } else if (!item && queue != REPAIR_QUEUE_COUNT) {
        rpc_heap *heap = &master_of(self)->host.heap;
        item = RPC_NEW(heap, repair);
        item->block_id = block_id;
        item->deadline_ns = new_deadline_ns(self);
        rpc_map_add(&self->repairs, heap, item, &item->block_id, sizeof block_id);
        enqueue(self, item, queue);
    }
}

static size_t count_orders(const known_datanode *source)
{
    size_t orders = 0;
    for (const copy_order *order = source->copy_orders; order; order = order->next)
        orders++;
    return orders;
}

/* At random, so that a source that fails is not the only one ever tried. NULL if all are busy. */
static const known_replica *choose_source(redundancy *self, const repair *item,
                                          const fs_block *block)
{
    node *master = master_of(self);
    int64_t most_orders = node_conf(master, CONF_DFS_STREAMS_HARD_LIMIT);
    if (item->queue != REPAIR_LAST_COPY)
        most_orders = RPC_MIN(most_orders, node_conf(master, CONF_DFS_MAX_STREAMS));
    const known_replica *chosen = NULL;
    int64_t candidates = 0;
    EACH_REPLICA(replica, self->blocks, block->id)
    {
        if (block_map_is_live(self->blocks, replica, block) &&
            (int64_t)count_orders(replica->storage->datanode) < most_orders &&
            !rpc_random_below(&master->host.random, ++candidates))
            chosen = replica;
    }
    return chosen;
}

/* Lists the source, the other holders and the copies on their way. Gives how many those are, and
 * adds the new targets after them. */
static size_t choose_targets(redundancy *self, const repair *item, const known_replica *source,
                             const fs_block *block, size_t wanted, Hdfs__LocatedBlock *located)
{
    const roster *datanodes = self->blocks->datanodes;
    rpc_arena *arena = rpc_scratch(&master_of(self)->host);
    Hdfs__LocatedBlock *unfit = fs_located_new(arena, "", block, 0);
    roster_add_location(datanodes, source->storage->datanode, NULL, arena, located);
    EACH_REPLICA(replica, self->blocks, block->id)
    {
        roster_add_location(datanodes, replica->storage->datanode, NULL, arena,
                            block_map_is_live(self->blocks, replica, block) ? located : unfit);
    }
    known_datanode *const *targets = (const void *)item->targets.bytes;
    for (size_t i = 0; i < item->targets.size / sizeof *targets; i++)
        roster_add_location(datanodes, targets[i], NULL, arena, located);
    size_t known = located->n_locs;
    roster_place(datanodes, &(fs_placement){wanted, block->size_bytes, unfit->locs, unfit->n_locs},
                 arena, located);
    return known;
}

static void order_copies(redundancy *self, repair *item)
{
    rpc_host *host = &master_of(self)->host;
    const fs_block *block = fs_block_find(self->blocks->contents, item->block_id);
    if (!block || block->state != FS_BLOCK_COMPLETE)
        return;
    if (rpc_now_ns(host) >= item->deadline_ns)
        item->targets.size = 0;
    tally sum = count(self, block, item);
    const known_replica *source = choose_source(self, item, block);
    if (!source || sum.live + sum.coming >= sum.wanted)
        return;
    Hdfs__LocatedBlock *located = fs_located_new(rpc_scratch(host), "", block, 0);
    size_t known =
        choose_targets(self, item, source, block, sum.wanted - sum.live - sum.coming, located);
    size_t added = located->n_locs - known;
    if (!added ||
        (sum.needs_rack && !strcmp(located->locs[0]->location, located->locs[known]->location)))
        return;
    copy_order *order = rpc_alloc(&host->heap, sizeof *order + added * sizeof(known_datanode *));
    *order = (copy_order){NULL, block->id, block->generation_stamp, added};
    for (size_t i = 0; i < added; i++)
        order->targets[i] =
            roster_find(self->blocks->datanodes, located->locs[known + i]->id->datanode_uuid);
    rpc_buffer_append(&item->targets, &host->heap, order->targets,
                      added * sizeof(known_datanode *));
    item->deadline_ns = new_deadline_ns(self);
    copy_order **last = &source->storage->datanode->copy_orders;
    while (*last)
        last = &(*last)->next;
    *last = order;
}

static bool shares_rack(const redundancy *self, const known_replica *one, const fs_block *block)
{
    EACH_REPLICA(other, self->blocks, block->id)
    {
        if (other != one && other->storage->datanode->rack == one->storage->datanode->rack &&
            block_map_is_live(self->blocks, other, block))
            return true;
    }
    return false;
}

/* One whose deletion was ordered before goes first, since it may be gone. Then one that shares its
 * rack; then the longest silent, if any has missed four heartbeats; then the fullest. */
static known_replica *choose_excess(const redundancy *self, const fs_block *block)
{
    const node *master = master_of(self);
    int64_t silent_ns =
        rpc_now_ns(&master->host) -
        rpc_scale(node_conf(master, CONF_DFS_HEARTBEAT_INTERVAL), (int64_t)4 * RPC_PPM);
    known_replica *chosen = NULL;
    bool chosen_shares = false;
    EACH_REPLICA(replica, self->blocks, block->id)
    {
        if (!block_map_is_live(self->blocks, replica, block))
            continue;
        if (replica->deletion_deadline_ns)
            return replica;
        const known_datanode *own = replica->storage->datanode;
        const known_datanode *rival = chosen ? chosen->storage->datanode : own;
        bool shares = shares_rack(self, replica, block);
        bool is_worse = RPC_MIN(own->worker.heard_ns, rival->worker.heard_ns) < silent_ns
                            ? own->worker.heard_ns < rival->worker.heard_ns
                            : own->remaining_bytes < rival->remaining_bytes;
        if (!chosen || (shares == chosen_shares ? is_worse : shares)) {
            chosen = replica;
            chosen_shares = shares;
        }
    }
    return chosen;
}

/* False if it must wait: the last active may have ordered deletions that this one cannot see. */
static bool condemn_excess(redundancy *self, const repair *item)
{
    const fs_block *block = fs_block_find(self->blocks->contents, item->block_id);
    if (!block || !block->file || block->state != FS_BLOCK_COMPLETE)
        return true;
    EACH_REPLICA(replica, self->blocks, block->id)
    {
        if (replica->storage->datanode->reported_ns < master_of(self)->active_since_ns)
            return false;
    }
    tally sum = count(self, block, item);
    EACH_REPLICA(replica, self->blocks, block->id)
    {
        if (replica->is_corrupt && sum.live)
            block_map_condemn(replica);
    }
    for (; sum.live > sum.wanted; sum.live--) {
        block_map_condemn(choose_excess(self, block));
        rpc_mark(&master_of(self)->host, MARK_EXCESS_REPLICA);
    }
    return true;
}

static void trim(redundancy *self, repair_queue queue)
{
    for (size_t left = self->lengths[queue]; left; left--) {
        repair *item = TAILQ_FIRST(&self->queues[queue]);
        move_to_end(self, item, REPAIR_POSTPONED);
        if (condemn_excess(self, item))
            review(self, item->block_id);
    }
}

size_t redundancy_run(redundancy *self, size_t limit)
{
    rpc_host *host = &master_of(self)->host;
    for (repair *item; (item = TAILQ_FIRST(&self->queues[REPAIR_PENDING])) &&
                       item->deadline_ns <= rpc_now_ns(host);) {
        rpc_mark(host, MARK_COPY_TIMED_OUT);
        review(self, item->block_id);
    }
    if (self->has_new_report)
        trim(self, REPAIR_POSTPONED);
    self->has_new_report = false;
    trim(self, REPAIR_EXCESS);
    size_t visited = 0;
    for (repair_queue queue = REPAIR_LAST_COPY; queue <= REPAIR_LOW; queue++) {
        for (size_t left = self->lengths[queue]; left && visited < limit; left--, visited++) {
            repair *item = TAILQ_FIRST(&self->queues[queue]);
            move_to_end(self, item, queue);
            order_copies(self, item);
            review(self, item->block_id);
        }
    }
    return visited;
}

static void add_to_command(const redundancy *self, const copy_order *order, const fs_block *block,
                           Hdfs__BlockCommand *command, rpc_arena *arena)
{
    Hdfs__LocatedBlock *located = fs_located_new(arena, "", block, 0);
    for (size_t i = 0; i < order->target_count; i++)
        roster_add_location(self->blocks->datanodes, order->targets[i], NULL, arena, located);
    size_t i = command->n_blocks;
    command->blocks[i] =
        block_message(arena, block->id, block->generation_stamp, block->size_bytes);
    command->targets[i] = rpc_message_new(arena, &hdfs__datanode_infos__descriptor);
    command->targets[i]->datanodes = located->locs;
    command->target_storages[i] = rpc_message_new(arena, &hdfs__storage_uuids__descriptor);
    command->target_storages[i]->uuids = located->storage_ids;
    command->targets[i]->n_datanodes = command->target_storages[i]->n_uuids = located->n_locs;
    command->n_blocks = command->n_targets = command->n_target_storages = i + 1;
    rpc_mark(&master_of(self)->host, MARK_BLOCK_COPY);
}

Hdfs__BlockCommand *redundancy_take_copies(redundancy *self, known_datanode *source, size_t limit,
                                           rpc_arena *arena)
{
    limit = RPC_MIN(limit, count_orders(source));
    if (!limit)
        return NULL;
    Hdfs__BlockCommand *command =
        block_command(arena, HDFS__BLOCK_COMMAND__ACTION__TRANSFER, self->blocks, limit);
    command->targets = rpc_arena_alloc(arena, limit * sizeof *command->targets);
    command->target_storages = rpc_arena_alloc(arena, limit * sizeof *command->target_storages);
    while (limit--) {
        copy_order *order = source->copy_orders;
        source->copy_orders = order->next;
        const fs_block *block = fs_block_find(self->blocks->contents, order->block_id);
        if (block && block->state == FS_BLOCK_COMPLETE &&
            block->generation_stamp == order->generation_stamp)
            add_to_command(self, order, block, command, arena);
        rpc_free(order);
    }
    return command->n_blocks ? command : NULL;
}

static void drop_all(redundancy *self)
{
    rpc_map_clear(&self->repairs, free_repair);
    for (known_datanode *datanode = rpc_map_first(&self->blocks->datanodes->liveness.workers);
         datanode; datanode = rpc_map_next(datanode)) {
        roster_drop_recoveries(datanode);
        while (datanode->copy_orders) {
            copy_order *order = datanode->copy_orders;
            datanode->copy_orders = order->next;
            rpc_free(order);
        }
    }
}

void redundancy_start(redundancy *self, block_map *blocks)
{
    *self = (redundancy){.blocks = blocks};
    for (repair_queue queue = 0; queue < REPAIR_QUEUE_COUNT; queue++)
        TAILQ_INIT(&self->queues[queue]);
    blocks->on_changed = review;
    blocks->context = self;
    block_map_review_all(blocks);
}

void redundancy_forget_decisions(redundancy *self)
{
    drop_all(self);
    redundancy_start(self, self->blocks);
}

void redundancy_stop(redundancy *self)
{
    self->blocks->on_changed = NULL;
    drop_all(self);
}
