/* Who may administer a ResourceManager or a failover controller. */
#ifndef NODES_HA_ADMINS_H
#define NODES_HA_ADMINS_H

#include "nodes/node.h"

/* The daemon's own user may, and those in yarn.admin.acl or dfs.cluster.administrators. */
bool ha_is_admin_or_throw(node *self, rpc_incoming *call);

#endif
