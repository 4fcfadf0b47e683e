/* A hash map over uthash whose memory comes from an rpc_heap. Entries are embedded in their
 * owners, and iteration follows insertion order, so it is the same in every run. */
#ifndef RPC_MAP_H
#define RPC_MAP_H

#include <uthash.h>

#include "rpc/heap.h"

typedef struct rpc_map_entry {
    UT_hash_handle hh;
} rpc_map_entry;

/* A zeroed map is empty, and an empty map holds no memory. */
typedef struct rpc_map {
    rpc_map_entry *first;
} rpc_map;

/* Entries are passed as their owners, whose first member must be the rpc_map_entry.
 * `key` is borrowed until the entry is removed, and must not be in the map already. */
void rpc_map_add(rpc_map *map, rpc_heap *heap, void *entry, const void *key, size_t key_size);
void rpc_map_remove(rpc_map *map, void *entry);
/* These return NULL if there is no such entry. */
void *rpc_map_find(const rpc_map *map, const void *key, size_t key_size);
void *rpc_map_first(const rpc_map *map);
void *rpc_map_next(const void *entry);
bool rpc_map_has_key(const void *entry, const void *key, size_t key_size);
size_t rpc_map_count(const rpc_map *map);
/* Removes every entry and passes it to `release`. */
void rpc_map_clear(rpc_map *map, void (*release)(void *entry));

/* Finds the entry, or adds a zeroed one of `entry_size` bytes that its own copy of `key` follows.
 * Release such entries with rpc_free. */
void *rpc_map_obtain(rpc_map *map, rpc_heap *heap, size_t entry_size, const void *key,
                     size_t key_size);
#define RPC_MAP_NAMED(map, heap, type, name) ((type *)rpc_map_named(map, heap, sizeof(type), name))
void *rpc_map_named(rpc_map *map, rpc_heap *heap, size_t entry_size, const char *name);
/* The key of an entry that was added in one of those ways, as text. The entry owns it. */
const char *rpc_map_name(const void *entry);

/* For a map that serves as a set: adds an entry with its own copy of `key`, or is false if there is
 * one. Release such entries with rpc_free. */
bool rpc_set_add(rpc_map *set, rpc_heap *heap, const void *key, size_t key_size);

#endif
