/* What a Hadoop daemon asks of each connection: a login, the proxy-user rules and the service ACLs.
 * It reads them when the process starts, and again at each refresh. */
#ifndef NODES_SECURITY_GUARD_H
#define NODES_SECURITY_GUARD_H

#include "nodes/node.h"
#include "rpc/auth.h"

/* For the server on that port, lent for the incarnation. NULL if the role is not one of Hadoop's
 * daemons. If Kerberos lacks a principal or a keytab, the run stops. */
const rpc_security *guard_security(node *self, size_t port_index);

/* As rpc_security's `find_token`. */
typedef bool token_finder(void *context, rpc_bytes identifier, rpc_token_secret *secret,
                          rpc_exception *refusal);
/* Lets tokens in at that port: beside the configured method, or else `only` them. */
void guard_accept_tokens(node *self, size_t port_index, token_finder *find, void *context,
                         bool only);

/* rpc_incoming_caller, but a simulation's stand-in ticket counts as Kerberos. */
rpc_caller guard_caller(node *self, const rpc_incoming *call);
/* By yarn.admin.acl. */
bool guard_is_yarn_admin(node *self, const rpc_incoming *call);

typedef enum guard_part {
    GUARD_SERVICE_ACLS,
    GUARD_PROXY_USERS,
    GUARD_GROUPS,
    GUARD_ADMIN_ACL,
    GUARD_PART_COUNT
} guard_part;

/* Reads that part from the node's files again. Open connections are not asked again. */
void guard_refresh(node *self, guard_part part);
/* The files that the part was last read from. */
const node_files *guard_files(node *self, guard_part part);
/* The user's groups as the node last read them, lent for a response. */
char **guard_groups_of(node *self, const char *user, size_t *count);

#endif
