#define XXH_INLINE_ALL
#include <xxhash.h>

#define HASH_FUNCTION(key, size, hash) ((hash) = (unsigned)XXH3_64bits(key, size))
#define uthash_malloc(size) rpc_resize(heap, NULL, size)
#define uthash_free(memory, size) rpc_free(memory)

#include "rpc/map.h"

/* uthash lets a chain reach 10 before it grows, and each link is a cache miss. */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 8U

/* Many maps go back and forth between no entry and one, so the table waits for a second. */
static bool is_lone(const rpc_map_entry *entry)
{
    return entry && !entry->hh.tbl;
}

static void add_to_table(rpc_map *map, rpc_heap *heap, rpc_map_entry *added, const void *key,
                         unsigned key_size)
{
    HASH_ADD_KEYPTR(hh, map->first, key, key_size, added);
}

void rpc_map_add(rpc_map *map, rpc_heap *heap, void *entry, const void *key, size_t key_size)
{
    rpc_map_entry *added = entry, *first = map->first;
    if (!first) {
        added->hh = (UT_hash_handle){.key = key, .keylen = (unsigned)key_size};
        map->first = added;
        return;
    }
    if (is_lone(first)) {
        map->first = NULL;
        add_to_table(map, heap, first, first->hh.key, first->hh.keylen);
    }
    add_to_table(map, heap, added, key, (unsigned)key_size);
}

void rpc_map_remove(rpc_map *map, void *entry)
{
    rpc_map_entry *removed = entry;
    if (is_lone(removed))
        map->first = NULL;
    else
        HASH_DELETE(hh, map->first, removed);
}

void *rpc_map_find(const rpc_map *map, const void *key, size_t key_size)
{
    if (is_lone(map->first))
        return rpc_map_has_key(map->first, key, key_size) ? map->first : NULL;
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
    return is_lone(map->first) ? 1 : HASH_COUNT(map->first);
}

void rpc_map_clear(rpc_map *map, void (*release)(void *entry))
{
    void *entry = map->first;
    if (is_lone(entry))
        map->first = NULL;
    HASH_CLEAR(hh, map->first);
    while (entry) {
        void *next = rpc_map_next(entry);
        release(entry);
        entry = next;
    }
}

void *rpc_map_obtain(rpc_map *map, rpc_heap *heap, size_t entry_size, const void *key,
                     size_t key_size)
{
    char *entry = rpc_map_find(map, key, key_size);
    if (!entry) {
        entry = rpc_alloc(heap, entry_size + key_size + 1);
        rpc_map_add(map, heap, entry, memcpy(entry + entry_size, key, key_size), key_size);
    }
    return entry;
}

void *rpc_map_named(rpc_map *map, rpc_heap *heap, size_t entry_size, const char *name)
{
    return rpc_map_obtain(map, heap, entry_size, name, strlen(name));
}

const char *rpc_map_name(const void *entry)
{
    return ((const rpc_map_entry *)entry)->hh.key;
}

bool rpc_set_add(rpc_map *set, rpc_heap *heap, const void *key, size_t key_size)
{
    size_t count = rpc_map_count(set);
    rpc_map_obtain(set, heap, sizeof(rpc_map_entry), key, key_size);
    return rpc_map_count(set) > count;
}
