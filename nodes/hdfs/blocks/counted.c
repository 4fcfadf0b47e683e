#include "nodes/hdfs/blocks/counted.h"

#include <inttypes.h>

#include "nodes/hadoop.h"

/* A probability of 1. */
#define CERTAIN (UINT64_C(1) << 43)

typedef struct rack_count {
    uint64_t size;
    uint64_t absent;   /* DataNodes whose share is not known */
    uint64_t replaced; /* those of them whose share has been copied since */
} rack_count;

struct counted_blocks {
    block_map *blocks;
    uint64_t total, replication, share;
    uint64_t absent, copies;
    uint64_t missing_before; /* when the absent were last replaced */
    uint64_t copies_planned, deletions_planned;
    bool is_repairing;
    size_t rack_count;
    rack_count racks[]; /* the default rack first */
};

/* Which DataNodes of a rack a question is about, and out of how many. */
typedef struct portion {
    uint64_t part, whole;
} portion;

typedef portion portion_of(rack_count rack);

static portion absent_ones(rack_count rack)
{
    return (portion){rack.absent, rack.size};
}

static portion newly_absent_ones(rack_count rack)
{
    return (portion){rack.absent - rack.replaced, rack.size - rack.replaced};
}

static portion present_ones(rack_count rack)
{
    return (portion){rack.size - rack.absent, rack.size - rack.replaced};
}

static uint64_t scale(uint64_t amount, uint64_t part, uint64_t whole)
{
    __extension__ typedef unsigned __int128 wide;
    return whole ? (uint64_t)(((wide)amount * part + whole / 2) / whole) : 0;
}

/* The chance that one more is among the portion too, once `taken` of it have been. With nobody left
 * to take, a block has no further replica. */
static uint64_t and_another(uint64_t chance, portion from, uint64_t taken)
{
    if (from.whole <= taken)
        return chance;
    return from.part > taken ? scale(chance, from.part - taken, from.whole - taken) : 0;
}

/* Times the number of DataNodes that a second replica can go to: the chance that it goes to this
 * rack's portion, and that the third does too. */
static uint64_t pair_weight(const counted_blocks *self, portion own, portion all)
{
    uint64_t weight = CERTAIN * own.part;
    if (self->replication < 3)
        return weight;
    return own.whole > 1 ? and_another(weight, own, 1) : and_another(weight, all, 2);
}

/* How many blocks have all their replicas among those DataNodes. */
static uint64_t blocks_within(const counted_blocks *self, portion_of *choose)
{
    portion all = {0};
    size_t used_racks = 0;
    for (size_t i = 0; i < self->rack_count; i++) {
        portion own = choose(self->racks[i]);
        all = (portion){all.part + own.part, all.whole + own.whole};
        used_racks += own.whole > 0;
    }
    if (!all.part || all.part == all.whole)
        return all.part ? self->total : 0;
    uint64_t chance = CERTAIN, placed = 0;
    if (used_racks > 1 && self->replication > 1) {
        uint64_t weights = 0;
        for (size_t i = 0; i < self->rack_count; i++)
            weights += pair_weight(self, choose(self->racks[i]), all);
        chance = 0;
        for (size_t i = 0; i < self->rack_count; i++) {
            portion first = choose(self->racks[i]);
            chance += scale(weights - pair_weight(self, first, all), first.part,
                            all.whole * (all.whole - first.whole));
        }
        placed = 3;
    }
    for (; placed < self->replication; placed++)
        chance = and_another(chance, all, placed);
    return RPC_MIN(scale(self->total, chance, CERTAIN), self->total);
}

static uint64_t count_missing(const counted_blocks *self)
{
    return RPC_MIN(self->missing_before + blocks_within(self, newly_absent_ones),
                   blocks_within(self, absent_ones));
}

/* The copies that can and should be made; negative if there are too many. */
static int64_t shortfall(const counted_blocks *self, uint64_t missing)
{
    uint64_t lost = RPC_MIN(self->absent * self->share, self->total * self->replication);
    return (int64_t)(lost - RPC_MIN(lost, missing * self->replication)) - (int64_t)self->copies;
}

void counted_add_to_census(const counted_blocks *self, block_census *census)
{
    uint64_t missing = count_missing(self), newly_missing = blocks_within(self, newly_absent_ones);
    uint64_t short_by = (uint64_t)RPC_MAX(shortfall(self, missing), 0), lost = 0;
    for (size_t i = 0; i < self->rack_count; i++)
        lost += newly_absent_ones(self->racks[i]).part * self->share;
    lost -= RPC_MIN(lost, newly_missing * self->replication);
    uint64_t struck = self->total - blocks_within(self, present_ones);
    struck -= RPC_MIN(struck, newly_missing);
    /* Some lost several replicas, so fewer blocks are short than copies are. */
    uint64_t low = lost ? RPC_MIN(scale(short_by, struck, lost), short_by) : short_by;
    census->total += self->total;
    census->missing += missing;
    census->missing_with_one_copy += self->replication == 1 ? missing : 0;
    census->under_replicated += RPC_MIN(missing + low, self->total);
}

static node *master_of(const counted_blocks *self)
{
    return self->blocks->datanodes->liveness.master;
}

void counted_plan_round(counted_blocks *self, uint64_t limit)
{
    uint64_t missing = count_missing(self);
    int64_t short_by = shortfall(self, missing);
    self->copies_planned = RPC_MIN((uint64_t)RPC_MAX(short_by, 0), limit);
    self->deletions_planned = (uint64_t)RPC_MAX(-short_by, 0);
    if (short_by > 0 && !self->is_repairing)
        node_note(master_of(self), "began to replace %" PRId64 " replicas", short_by);
    else if (short_by <= 0 && self->is_repairing)
        node_note(master_of(self), "has no more replicas to replace");
    self->is_repairing = short_by > 0;
    if (self->is_repairing)
        return;
    self->missing_before = missing;
    for (size_t i = 0; i < self->rack_count; i++)
        self->racks[i].replaced = self->racks[i].absent;
}

uint64_t counted_planned_deletions(const counted_blocks *self)
{
    return self->deletions_planned;
}

static uint64_t take(uint64_t *planned, uint64_t limit)
{
    uint64_t taken = RPC_MIN(*planned, limit);
    *planned -= taken;
    return taken;
}

/* A DataNode holds at most one replica of each block. */
uint64_t counted_take_copies(counted_blocks *self, const known_datanode *datanode, uint64_t limit)
{
    uint64_t held = counted_replicas_on(self, datanode);
    return held && held < self->total
               ? take(&self->copies_planned, RPC_MIN(limit, self->total - held))
               : 0;
}

uint64_t counted_take_deletions(counted_blocks *self, const known_datanode *datanode,
                                uint64_t limit)
{
    return datanode->counted && datanode->reported_ns >= master_of(self)->active_since_ns
               ? take(&self->deletions_planned, RPC_MIN(limit, datanode->counted->copies))
               : 0;
}

counted_holding *counted_holding_of(counted_blocks *self, known_datanode *datanode)
{
    if (!datanode->counted)
        datanode->counted = RPC_NEW(&master_of(self)->host.heap, counted_holding);
    return datanode->counted;
}

uint64_t counted_replicas_on(const counted_blocks *self, const known_datanode *datanode)
{
    const counted_holding *holding = datanode->counted;
    return holding && holding->is_known ? self->share + holding->copies : 0;
}

void counted_note(counted_blocks *self, known_datanode *datanode, uint64_t copies)
{
    counted_holding *holding = counted_holding_of(self, datanode);
    rack_count *rack = &self->racks[datanode->rack];
    if (!holding->is_known) {
        if (!rack->absent)
            return;
        self->absent--;
        rack->absent--;
        rack->replaced = RPC_MIN(rack->replaced, rack->absent);
        holding->is_known = true;
    }
    copies = RPC_MIN(copies, self->total);
    self->copies += copies - holding->copies;
    holding->copies = copies;
    self->blocks->change_count++;
}

void counted_forget(counted_blocks *self, known_datanode *datanode)
{
    if (!counted_replicas_on(self, datanode))
        return;
    counted_note(self, datanode, 0);
    datanode->counted->is_known = false;
    self->absent++;
    self->racks[datanode->rack].absent++;
}

static bool holds_shares(const node_group *group)
{
    return group->role == &datanode_role && !group->addresses;
}

static uint64_t count_holders(const node_layout *layout)
{
    return layout_count_own(layout, &datanode_role);
}

static uint64_t replication_of(const node_layout *layout)
{
    const conf *settings = layout_find_role(layout, &namenode_role)->conf;
    return RPC_MIN((uint64_t)conf_get(settings, CONF_DFS_REPLICATION), count_holders(layout));
}

uint64_t counted_share(const node_layout *layout)
{
    uint64_t holders = layout->counted_blocks ? count_holders(layout) : 0;
    return holders ? (layout->counted_blocks * replication_of(layout) + holders - 1) / holders : 0;
}

counted_blocks *counted_create(block_map *blocks)
{
    node *master = blocks->datanodes->liveness.master;
    const node_layout *layout = master->cluster->layout;
    if (!counted_share(layout))
        return NULL;
    size_t racks = 1;
    for (const node_group *group = layout->groups; group; group = group->next)
        racks = RPC_MAX(racks, (size_t)group->racks + 1);
    counted_blocks *self = rpc_alloc(&master->host.heap, sizeof *self + racks * sizeof(rack_count));
    *self = (counted_blocks){.blocks = blocks,
                             .total = layout->counted_blocks,
                             .replication = replication_of(layout),
                             .share = counted_share(layout),
                             .absent = count_holders(layout),
                             .rack_count = racks};
    for (const node_group *group = layout->groups; group; group = group->next) {
        for (uint32_t i = 0; holds_shares(group) && i < group->count; i++) {
            self->racks[group_rack_of(group, i)].size++;
            self->racks[group_rack_of(group, i)].absent++;
        }
    }
    return self;
}

void counted_destroy(counted_blocks *self)
{
    if (!self)
        return;
    for (known_datanode *datanode = rpc_map_first(&self->blocks->datanodes->liveness.workers);
         datanode; datanode = rpc_map_next(datanode))
        rpc_free(datanode->counted);
    rpc_free(self);
}
