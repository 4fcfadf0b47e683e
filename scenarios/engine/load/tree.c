#include <strings.h>

#include "scenarios/engine/load/loader.h"

tree *tree_create(loader *self, tree_kind kind, tree_place place)
{
    tree *created = RPC_NEW(self->heap, tree);
    created->kind = kind;
    created->place = place;
    return created;
}

const tree *tree_text(loader *self, const char *text, tree_place place)
{
    tree *created = tree_create(self, TREE_TEXT, place);
    created->text = text;
    return created;
}

const tree_entry *tree_find(const tree *map, const char *key)
{
    for (size_t i = 0; map->kind == TREE_MAP && i < map->count; i++)
        if (strcasecmp(map->entries[i].key->text, key) == 0)
            return &map->entries[i];
    return NULL;
}

const tree *tree_value(const tree *map, const char *key)
{
    const tree_entry *entry = map ? tree_find(map, key) : NULL;
    return entry ? entry->value : NULL;
}

const tree *tree_replace(loader *self, const tree *parent, size_t index, tree_entry entry)
{
    tree *copy = rpc_copy(self->heap, parent, sizeof *parent);
    tree_entry *entries = LOAD_ARRAY(self, tree_entry, parent->count + 1);
    copy->entries = entries;
    copy->count = 0;
    for (size_t i = 0; i <= parent->count; i++) {
        if (i == index && entry.value)
            entries[copy->count++] = entry;
        else if (i != index && i < parent->count)
            entries[copy->count++] = parent->entries[i];
    }
    return copy;
}

const tree *tree_put(loader *self, const tree *map, tree_entry entry)
{
    const tree_entry *old = tree_find(map, entry.key->text);
    if (!old && !entry.value)
        return map;
    return tree_replace(self, map, old ? (size_t)(old - map->entries) : map->count, entry);
}
