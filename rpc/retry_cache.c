#include "rpc/retry_cache.h"

#include "rpc/call_index.h"
#include "rpc/marks.h"
#include "rpc/server_internal.h"

typedef struct cache_entry {
    rpc_call_entry entry;
    bool running;
    rpc_retry_cache *cache;
    int64_t expires_ns;
    rpc_buffer result;
    struct call_list duplicates;
} cache_entry;

struct rpc_retry_cache {
    rpc_host *host;
    int64_t expiry_ns;
    rpc_call_index entries;
};

rpc_retry_cache *rpc_retry_cache_create(rpc_host *host, int64_t expiry_ns)
{
    rpc_retry_cache *cache = RPC_NEW(&host->heap, rpc_retry_cache);
    *cache = (rpc_retry_cache){.host = host, .expiry_ns = expiry_ns};
    return cache;
}

static void add_entry(cache_entry *entry, rpc_call_key key, int64_t now_ns)
{
    rpc_retry_cache *cache = entry->cache;
    entry->expires_ns = now_ns + cache->expiry_ns;
    rpc_call_index_add(&cache->entries, entry, key);
}

static void remove_entry(cache_entry *entry)
{
    rpc_call_index_remove(&entry->cache->entries, entry);
    rpc_buffer_free(&entry->result);
    rpc_free(entry);
}

void rpc_retry_cache_destroy(rpc_retry_cache *cache)
{
    while (cache && cache->entries.count)
        remove_entry(rpc_call_index_oldest(&cache->entries));
    rpc_free(cache);
}

/* A call that is still running goes to the back, so that it does not shield those behind it. */
static void evict_expired(rpc_retry_cache *cache, int64_t now_ns)
{
    for (cache_entry *entry;
         (entry = rpc_call_index_oldest(&cache->entries)) && entry->expires_ns < now_ns;) {
        if (entry->running) {
            rpc_call_index_remove(&cache->entries, entry);
            add_entry(entry, entry->entry.key, now_ns);
        } else {
            remove_entry(entry);
        }
    }
}

/* Finds the call's entry or adds one. NULL for a call that cannot be cached. */
static cache_entry *enter(rpc_retry_cache *cache, const rpc_call_identity *identity, bool *is_new)
{
    rpc_call_key key;
    if (!cache || !rpc_call_key_of(identity, &key))
        return NULL;
    cache_entry *entry = rpc_call_index_find(&cache->entries, key);
    *is_new = !entry;
    if (entry)
        return entry;
    /* As in Hadoop, only a new entry evicts, so a quiet cache replays past the expiry. */
    int64_t now_ns = rpc_now_ns(cache->host);
    evict_expired(cache, now_ns);
    entry = RPC_NEW(&cache->host->heap, cache_entry);
    entry->cache = cache;
    TAILQ_INIT(&entry->duplicates);
    add_entry(entry, key, now_ns);
    return entry;
}

bool rpc_retry_cache_admit(rpc_retry_cache *cache, rpc_incoming *call)
{
    bool is_new;
    cache_entry *entry = enter(cache, &call->identity, &is_new);
    if (!entry)
        return true;
    if (is_new) {
        entry->running = true;
        call->cache_entry = entry;
    } else if (entry->running) {
        rpc_server_wait_in_handler(call);
        TAILQ_INSERT_TAIL(&entry->duplicates, call, link);
    } else {
        rpc_mark(cache->host, RPC_MARK_RETRY_CACHE_HIT);
        rpc_buffer_append(&call->result, &cache->host->heap, entry->result.bytes,
                          entry->result.size);
        call->answered = true;
    }
    return is_new;
}

/* The duplicates ask again, and find either the result or no entry. */
static cache_entry *detach(rpc_incoming *call)
{
    cache_entry *entry = call->cache_entry;
    call->cache_entry = NULL;
    entry->running = false;
    for (rpc_incoming *duplicate; (duplicate = TAILQ_FIRST(&entry->duplicates));) {
        TAILQ_REMOVE(&entry->duplicates, duplicate, link);
        rpc_server_run_again(duplicate);
    }
    return entry;
}

void rpc_retry_cache_skip(rpc_incoming *call)
{
    if (call->cache_entry)
        remove_entry(detach(call));
}

void rpc_retry_cache_complete(rpc_incoming *call)
{
    if (call->failure.class_name) {
        rpc_retry_cache_skip(call);
        return;
    }
    cache_entry *entry = detach(call);
    rpc_buffer_append(&entry->result, &entry->cache->host->heap, call->result.bytes,
                      call->result.size);
}

void rpc_retry_cache_put(rpc_retry_cache *cache, const rpc_call_identity *identity,
                         const void *response)
{
    bool is_new;
    cache_entry *entry = enter(cache, identity, &is_new);
    if (entry && is_new)
        rpc_message_append(&entry->result, &cache->host->heap, response);
}
