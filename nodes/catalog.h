/* Adds a program's own roles, ops, invariants and marks to the built-in ones. */
#ifndef NODES_CATALOG_H
#define NODES_CATALOG_H

#include "nodes/layout.h"

/* The result lives on `heap`, and borrows what `additions` lists. `additions`, or any of its lists,
 * may be NULL. Gives NULL if a name is taken or an entry is incomplete. */
const node_catalog *catalog_extend(const node_catalog *additions, rpc_heap *heap,
                                   rpc_problem *problem);

#endif
