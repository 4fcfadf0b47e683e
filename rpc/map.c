#define XXH_INLINE_ALL
#include <xxhash.h>

#define HASH_FUNCTION(key, size, hash) ((hash) = (unsigned)XXH3_64bits(key, size))
#define uthash_malloc(size) rpc_alloc(heap, size)
#define uthash_free(memory, size) rpc_free(memory)

#include "rpc/map.h"

/* uthash lets a chain reach 10 before it grows, and each link is a cache miss. */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 6U

void rpc_map_add(rpc_map *map, rpc_heap *heap, void *entry, const void *key, size_t key_size)
{
    rpc_map_entry *added = entry;
    HASH_ADD_KEYPTR(hh, map->first, key, (unsigned)key_size, added);
}

void rpc_map_remove(rpc_map *map, void *entry)
{
    rpc_map_entry *removed = entry;
    HASH_DELETE(hh, map->first, removed);
}

void *rpc_map_find(const rpc_map *map, const void *key, size_t key_size)
{
    rpc_map_entry *found;
    HASH_FIND(hh, map->first, key, (unsigned)key_size, found);
    return found;
}

void *rpc_map_first(const rpc_map *map)
{
    return map->first;
}

void *rpc_map_next(const void *entry)
{
    return ((const rpc_map_entry *)entry)->hh.next;
}

bool rpc_map_has_key(const void *entry, const void *key, size_t key_size)
{
    const UT_hash_handle *handle = &((const rpc_map_entry *)entry)->hh;
    return handle->keylen == key_size && memcmp(handle->key, key, key_size) == 0;
}

size_t rpc_map_count(const rpc_map *map)
{
    return HASH_COUNT(map->first);
}

void rpc_map_clear(rpc_map *map, void (*release)(void *entry))
{
    void *entry = map->first;
    HASH_CLEAR(hh, map->first);
    while (entry) {
        void *next = rpc_map_next(entry);
        release(entry);
        entry = next;
    }
}
