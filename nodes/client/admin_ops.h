/* What dfsadmin and rmadmin ask of every master. */
#ifndef NODES_CLIENT_ADMIN_OPS_H
#define NODES_CLIENT_ADMIN_OPS_H

#include "nodes/client/caller.h"

/* The whole of an op: sends the method's empty request to each node of `role` in turn, once. The
 * op fails with the first error, but only after all have been asked. */
void admin_call_each(caller *self, const node_role *role, size_t port_index,
                     const rpc_protocol *protocol, const char *method);

#endif
