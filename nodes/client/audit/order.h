/* Keeps ops in the log's order where that decides whether they succeed: an op that changes a path
 * is never under way together with one that uses that path or anything beneath it. */
#ifndef NODES_CLIENT_AUDIT_ORDER_H
#define NODES_CLIENT_AUDIT_ORDER_H

#include "rpc/map.h"

/* An op's place in line. A zeroed turn is ready to be used. */
typedef struct order_turn {
    struct order_claim *claims;
    size_t claim_count;
    size_t waits; /* claims that are not yet granted */
} order_turn;

/* Set `heap` and `begin`, and zero the rest. With no turns it holds no memory. */
typedef struct path_order {
    rpc_heap *heap;
    void (*begin)(order_turn *turn); /* it must not end a turn */
    rpc_map locks;
} path_order;

/* A tidy path, of which the first `changed_bytes`, if any, name what the op changes. */
typedef struct order_path {
    const char *path;
    size_t changed_bytes;
} order_path;

/* `begin` is called when the turn comes, which may be at once. The paths are copied. */
void order_join(path_order *self, order_turn *turn, const order_path *paths, size_t path_count);
/* Ends a turn that has begun. */
void order_leave(path_order *self, order_turn *turn);

#endif
