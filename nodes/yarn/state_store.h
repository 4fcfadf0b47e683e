/* The ResourceManager's state store, kept in `zk`. Writes go one at a time and in order, as
 * Hadoop's store dispatcher sends them. With recovery off it keeps nothing, and takes no time. */
#ifndef NODES_YARN_STATE_STORE_H
#define NODES_YARN_STATE_STORE_H

#include "nodes/hadoop.h"

typedef struct state_store state_store;

typedef struct state_store_ops {
    /* For each stored value, and then `loaded`. `scratch` is reset after each. */
    void (*recover)(void *context, rpc_bytes value, rpc_arena *scratch);
    void (*loaded)(void *context);
    /* Another ResourceManager has taken the store, or `zk` stayed away. All else is dropped. */
    void (*lost)(void *context, const char *why);
} state_store_ops;

state_store *state_store_create(node *self, const state_store_ops *ops, void *context);
void state_store_destroy(state_store *store);

/* Takes the store from any earlier writer, and reads it. */
void state_store_load(state_store *store);
/* Stores a message, or with NULL removes the key. `done` may be NULL, and otherwise runs later. */
void state_store_put(state_store *store, rpc_bytes key, const void *message, rpc_callback *done,
                     void *context);
/* How many times the store had been taken when this writer took it. */
int64_t state_store_epoch(const state_store *store);
/* Drops what has not been done; no callback follows. */
void state_store_cancel(state_store *store);

#endif
