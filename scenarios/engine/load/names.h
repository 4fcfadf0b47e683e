/* Names as people type them: matched in any letter case, with advice for those that miss. */
#ifndef SCENARIOS_ENGINE_LOAD_NAMES_H
#define SCENARIOS_ENGINE_LOAD_NAMES_H

#include "rpc/map.h"

/* Borrows its names. A zeroed list is empty. */
typedef struct name_list {
    const char *const *names;
    size_t count;
} name_list;

#define NAME_LIST(array) ((name_list){array, RPC_COUNT(array)})

/* Only for a list that started empty. */
void names_add(rpc_heap *heap, name_list *list, const char *name);
/* The index of `name`, or the list's count. */
size_t names_find(name_list list, const char *name);
bool names_have(name_list list, const char *name);
/* The name that `name` is a slip of the fingers from, or NULL. */
const char *names_typo(name_list list, const char *name);
/* What to write instead: "did you mean `a`?", "use a, b or c" or "the nearest is `a`". */
const char *names_advice(rpc_heap *heap, name_list list, const char *name);
char *names_join(rpc_heap *heap, name_list list, const char *separator);

/* An index, for names that may be many. Claiming a name that is taken changes nothing, and
 * returns its owner; otherwise NULL. Entries can be released with rpc_free. */
const void *names_claim(rpc_heap *heap, rpc_map *index, const char *name, const void *owner);
const void *names_owner(rpc_heap *heap, const rpc_map *index, const char *name);

#endif
