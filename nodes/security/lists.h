/* Hadoop's AccessControlList and MachineList, judged straight from their text. */
#ifndef NODES_SECURITY_LISTS_H
#define NODES_SECURITY_LISTS_H

#include "nodes/node.h"
#include "rpc/auth.h"

/* `users` and `groups` are names between commas, or `*`, or NULL. `known` gives the groups. */
bool names_allow(const node *self, const node_files *known, const char *users, const char *groups,
                 const rpc_caller *who);
/* The same for "USERS GROUPS" in one text. */
bool acl_allows(const node *self, const node_files *known, const char *acl, const rpc_caller *who);

/* `hosts` is `*`, or has addresses, CIDR ranges and names between commas. Nothing is looked up: a
 * name is `localhost`, or one of the cluster's nodes or groups. */
bool hosts_include(const node *self, const char *hosts, uint32_t ip);

#endif
