/* YAML as a tree that remembers where each value was written. An alias is the same node as its
 * anchor, so a tree is never changed: overrides copy what they touch. */
#ifndef SCENARIOS_ENGINE_LOAD_TREE_H
#define SCENARIOS_ENGINE_LOAD_TREE_H

#include "rpc/heap.h"

enum {
    TREE_MAX_MIB = 4, /* of a file, and again with its aliases written out */
    TREE_MAX_BYTES = TREE_MAX_MIB << 20,
    TREE_MAX_DEPTH = 32,
};

typedef struct loader loader;
typedef struct tree tree;

typedef struct tree_place {
    const char *origin; /* a file, or "--set KEY=VALUE" */
    size_t line;        /* from 1; 0 if the origin says it all */
    size_t column;
} tree_place;

typedef enum tree_kind {
    TREE_NULL,
    TREE_TEXT,
    TREE_LIST,
    TREE_MAP,
    TREE_REMOVED, /* by an override; its key stays, so that a mistyped one is still refused */
} tree_kind;

typedef struct tree_entry {
    const tree *key; /* text; NULL in a list */
    const tree *value;
} tree_entry;

struct tree {
    tree_kind kind;
    bool flow; /* written in brackets */
    tree_place place;
    const char *text;
    const tree_entry *entries;
    size_t count;
};

/* `entries` may be NULL if there are none, and C allows no arithmetic on that. */
#define TREE_FOREACH(each, parent)                                                                 \
    for (const tree_entry *(each) = (parent)->entries;                                             \
         (each) && (each) < (parent)->entries + (parent)->count; (each)++)

/* Reads one document and applies its `<<` merges. Places start from `origin`'s line. */
const tree *tree_read(loader *self, tree_place origin, rpc_bytes yaml);
const tree *tree_read_text(loader *self, tree_place origin, const char *yaml);
const char *tree_write(loader *self, const tree *root);

tree *tree_create(loader *self, tree_kind kind, tree_place place);
const tree *tree_text(loader *self, const char *text, tree_place place);

/* The entry of `map` with that key in any case; NULL if it has none, or is not a map. */
const tree_entry *tree_find(const tree *map, const char *key);
/* That entry's value, or NULL. `map` may be NULL too. */
const tree *tree_value(const tree *map, const char *key);
/* A copy of `parent` with `entry` at `index`, which may be one past the end. An entry without a
 * value takes the old one out. */
const tree *tree_replace(loader *self, const tree *parent, size_t index, tree_entry entry);
/* The same for the key's entry in a map, which is appended if it is new. */
const tree *tree_put(loader *self, const tree *map, tree_entry entry);

#endif
