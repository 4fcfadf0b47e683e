/* Which DataNodes get a block, after BlockPlacementPolicyDefault. No writer is a DataNode. */
#include "nodes/hdfs/blocks/roster.h"

/* After this many draws that were of no use, the rest of the DataNodes are tried in turn. */
enum {
    MAX_WASTED_DRAWS = 32
};

#define NO_RACK UINT32_MAX

typedef struct choice {
    const roster *datanodes;
    const fs_placement *wanted;
    rpc_arena *arena;
    Hdfs__LocatedBlock *located;
    size_t most_per_rack;
} choice;

static uint32_t rack_at(const choice *self, size_t index)
{
    const known_datanode *datanode =
        roster_find(self->datanodes, self->located->locs[index]->id->datanode_uuid);
    return datanode ? datanode->rack : 0;
}

static bool rack_has_room(const choice *self, uint32_t rack)
{
    if (self->located->n_locs < self->most_per_rack)
        return true;
    size_t used = 0;
    for (size_t i = 0; i < self->located->n_locs; i++)
        used += rack_at(self, i) == rack;
    return used < self->most_per_rack;
}

static bool can_take(const choice *self, const known_datanode *datanode)
{
    const fs_placement *wanted = self->wanted;
    return roster_is_fresh(self->datanodes, datanode) &&
           (datanode->presumed || datanode->remaining_bytes >= wanted->block_bytes) &&
           !roster_is_among(datanode, wanted->excluded, wanted->excluded_count) &&
           !roster_is_among(datanode, self->located->locs, self->located->n_locs) &&
           rack_has_room(self, datanode->rack);
}

/* Adds one of `pool` that is not on `shunned_rack`, if it can. */
static bool add_from(const choice *self, const rpc_buffer *pool, uint32_t shunned_rack)
{
    known_datanode *const *all = (const void *)pool->bytes;
    size_t count = pool->size / sizeof *all, index = 0;
    rpc_random *random = &self->datanodes->liveness.master->host.random;
    for (size_t wasted = 0; count && wasted < MAX_WASTED_DRAWS + count; wasted++) {
        index = wasted < MAX_WASTED_DRAWS ? (size_t)rpc_random_below(random, (int64_t)count)
                                          : (index + 1) % count;
        if (all[index]->rack != shunned_rack && can_take(self, all[index])) {
            roster_add_location(self->datanodes, all[index], NULL, self->arena, self->located);
            return true;
        }
    }
    return false;
}

/* The second replica leaves the first one's rack. The third joins the second, or for a copy the
 * source, unless those two share a rack. */
static bool add_by_rack(const choice *self, bool is_new)
{
    const roster *datanodes = self->datanodes;
    size_t held = self->located->n_locs, on_first_rack = 0;
    if (datanodes->rack_count < 2 || !held)
        return false;
    for (size_t i = 0; i < held; i++)
        on_first_rack += rack_at(self, i) == rack_at(self, 0);
    if (on_first_rack == held)
        return add_from(self, &datanodes->all, rack_at(self, 0));
    return held == 2 && add_from(self, roster_rack(datanodes, rack_at(self, is_new)), NO_RACK);
}

void roster_place(const roster *self, const fs_placement *wanted, rpc_arena *arena,
                  Hdfs__LocatedBlock *located)
{
    size_t goal = located->n_locs + wanted->count;
    bool is_new = !located->n_locs;
    choice choosing = {self, wanted, arena, located, SIZE_MAX};
    size_t total = RPC_MIN(goal, self->liveness.live_count), racks = roster_live_racks(self);
    if (racks > 1 && total > 1)
        choosing.most_per_rack = RPC_MIN((total - 1) / racks + 2, RPC_MAX(total - 1, 1));
    while (located->n_locs < goal &&
           (add_by_rack(&choosing, is_new) || add_from(&choosing, &self->all, NO_RACK)))
        continue;
}
