/* Records of calls, found by client id and call id, and kept in the order that they were added.
 * A client counts its ids up, so in a tree each new call takes the way of the last one. A hash
 * table would miss the cache every time. */
#ifndef RPC_CALL_INDEX_H
#define RPC_CALL_INDEX_H

#include <bsd/sys/tree.h>

#include "rpc/frame.h"

typedef struct rpc_call_key {
    uint64_t client_id[RPC_CLIENT_ID_BYTES / sizeof(uint64_t)];
    int32_t call_id;
} rpc_call_key;

/* The first member of a record. */
typedef struct rpc_call_entry {
    RB_ENTRY(rpc_call_entry) by_key;
    TAILQ_ENTRY(rpc_call_entry) by_age;
    rpc_call_key key;
} rpc_call_entry;

/* A zeroed index is empty. It holds no memory of its own, and must not move while it has records.
 */
typedef struct rpc_call_index {
    RB_HEAD(rpc_call_tree, rpc_call_entry) by_key;
    TAILQ_HEAD(, rpc_call_entry) by_age;
    size_t count;
} rpc_call_index;

/* False for a call whose ids do not tell it from others. */
bool rpc_call_key_of(const rpc_call_identity *call, rpc_call_key *key);

/* `key` must not be in the index already. */
void rpc_call_index_add(rpc_call_index *index, void *record, rpc_call_key key);
void rpc_call_index_remove(rpc_call_index *index, void *record);
/* These give NULL if there is no such record. */
void *rpc_call_index_find(const rpc_call_index *index, rpc_call_key key);
void *rpc_call_index_oldest(const rpc_call_index *index);
void *rpc_call_index_next(const void *record);

#endif
