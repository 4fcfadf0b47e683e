#include "rpc/call_index.h"

static int compare_entries(const rpc_call_entry *a, const rpc_call_entry *b)
{
    for (size_t i = 0; i < RPC_COUNT(a->key.client_id); i++)
        if (a->key.client_id[i] != b->key.client_id[i])
            return a->key.client_id[i] < b->key.client_id[i] ? -1 : 1;
    return (a->key.call_id > b->key.call_id) - (a->key.call_id < b->key.call_id);
}

RB_GENERATE_INTERNAL(rpc_call_tree, rpc_call_entry, by_key, compare_entries,
                     __attribute__((unused)) static)

bool rpc_call_key_of(const rpc_call_identity *call, rpc_call_key *key)
{
    if (call->client_id.size != sizeof key->client_id || call->call_id < 0)
        return false;
    memcpy(key->client_id, call->client_id.bytes, sizeof key->client_id);
    key->call_id = call->call_id;
    return true;
}

void rpc_call_index_add(rpc_call_index *index, void *record, rpc_call_key key)
{
    rpc_call_entry *entry = record;
    entry->key = key;
    if (!index->count++)
        TAILQ_INIT(&index->by_age);
    RB_INSERT(rpc_call_tree, &index->by_key, entry);
    TAILQ_INSERT_TAIL(&index->by_age, entry, by_age);
}

void rpc_call_index_remove(rpc_call_index *index, void *record)
{
    rpc_call_entry *entry = record;
    index->count--;
    RB_REMOVE(rpc_call_tree, &index->by_key, entry);
    TAILQ_REMOVE(&index->by_age, entry, by_age);
}

void *rpc_call_index_find(const rpc_call_index *index, rpc_call_key key)
{
    return RB_FIND(rpc_call_tree, (struct rpc_call_tree *)&index->by_key,
                   &(rpc_call_entry){.key = key});
}

void *rpc_call_index_oldest(const rpc_call_index *index)
{
    return TAILQ_FIRST(&index->by_age);
}

void *rpc_call_index_next(const void *record)
{
    return TAILQ_NEXT((const rpc_call_entry *)record, by_age);
}
