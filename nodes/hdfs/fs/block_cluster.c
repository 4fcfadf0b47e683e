#include "nodes/hdfs/fs/block_cluster.h"

#include <string.h>

#include "nodes/hdfs/fs/inode.h"
#include "nodes/hdfs/fs/record.h"

static bool replay_decision(fs_answers *answers)
{
    if (!answers->to_replay.size) {
        answers->is_astray = true;
        return false;
    }
    bool recorded = *answers->to_replay.bytes;
    answers->to_replay = rpc_bytes_after(answers->to_replay, 1);
    return recorded;
}

bool fs_decide(fs_call *call, bool answer)
{
    if (call->answers.is_replay)
        return replay_decision(&call->answers);
    *rpc_buffer_extend(&call->answers.given, &call->arena->overflow, 1) = answer;
    return answer;
}

Hdfs__LocatedBlock *fs_decide_locations(fs_call *call, Hdfs__LocatedBlock *answer)
{
    fs_answers *answers = &call->answers;
    if (!answers->is_replay) {
        fs_record_append(&answers->given, &call->arena->overflow, answer);
        return answer;
    }
    Hdfs__LocatedBlock *recorded =
        fs_record_take(&answers->to_replay, call->arena, &hdfs__located_block__descriptor);
    answers->is_astray |= !recorded;
    return recorded ? recorded : answer;
}

bool fs_settle_block(fs_call *call, fs_block *block)
{
    if (block->state == FS_BLOCK_COMMITTED &&
        fs_decide(call, call->cluster->count_replicas(call->cluster, block) > 0)) {
        fs_block_complete(call->tree->contents, block);
        call->changed = true;
    }
    return block->state == FS_BLOCK_COMPLETE;
}

void fs_set_targets(fs_call *call, fs_block *block, const Hdfs__LocatedBlock *pipeline)
{
    block->targets.size = 0;
    for (size_t i = 0; i < pipeline->n_locs; i++)
        fs_block_add_target(call->tree->contents, block, pipeline->locs[i]->id->datanode_uuid);
    call->changed = true;
}

Hdfs__LocatedBlock *fs_located_new(rpc_arena *arena, const char *pool_id, const fs_block *block,
                                   uint64_t offset)
{
    Hdfs__LocatedBlock *located = rpc_message_new(arena, &hdfs__located_block__descriptor);
    located->offset = offset;
    located->b = rpc_message_new(arena, &hdfs__extended_block__descriptor);
    located->b->pool_id = (char *)pool_id;
    located->b->block_id = block->id;
    located->b->generation_stamp = block->generation_stamp;
    located->b->has_num_bytes = true;
    located->b->num_bytes = block->size_bytes;
    Hdfs__Token *token = located->block_token = rpc_message_new(arena, &hdfs__token__descriptor);
    token->identifier.data = token->password.data = (uint8_t *)"";
    token->kind = token->service = "";
    return located;
}

Hdfs__LocatedBlock *fs_locate(fs_call *call, const fs_block *block, uint64_t offset)
{
    Hdfs__LocatedBlock *located =
        fs_located_new(call->arena, call->cluster->pool_id, block, offset);
    call->cluster->locate(call->cluster, block, call->arena, located);
    return located;
}

/* Makes room for one more, doubling whenever the count reaches a power of two. */
static void *grow(rpc_arena *arena, void *items, size_t count, size_t item_size)
{
    if (count & (count - 1))
        return items;
    void *grown = rpc_arena_alloc(arena, RPC_MAX(2 * count, 1) * item_size);
    return count ? memcpy(grown, items, count * item_size) : grown;
}

void fs_located_add(Hdfs__LocatedBlock *located, rpc_arena *arena, Hdfs__DatanodeInfo *datanode,
                    const char *storage_id)
{
    size_t i = located->n_locs;
    located->locs = grow(arena, located->locs, i, sizeof datanode);
    located->is_cached = grow(arena, located->is_cached, i, sizeof *located->is_cached);
    located->storage_types = grow(arena, located->storage_types, i, sizeof *located->storage_types);
    located->storage_ids = grow(arena, located->storage_ids, i, sizeof storage_id);
    located->locs[i] = datanode;
    located->storage_types[i] = HDFS__STORAGE_TYPE__DISK;
    located->storage_ids[i] = (char *)storage_id;
    located->n_locs = located->n_is_cached = located->n_storage_types = located->n_storage_ids =
        i + 1;
}
