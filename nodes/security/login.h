/* Who a node is to Hadoop's daemons, by Hadoop's keys. Over TCP, Kerberos is the real thing. A
 * simulation has no KDC, so there a node shows a stand-in ticket: a token that names its principal,
 * signed by a key that the whole cluster shares. */
#ifndef NODES_SECURITY_LOGIN_H
#define NODES_SECURITY_LOGIN_H

#include "nodes/node.h"
#include "rpc/secret.h"

/* A kind of daemon, and the keys that name it. */
typedef struct daemon_keys {
    const node_role *role;
    conf_key principal, keytab;
} daemon_keys;

/* NULL unless the role is one of Hadoop's daemons. Other roles are neither guarded nor logged in
 * to. */
const daemon_keys *login_keys_of(const node_role *role);

/* Hadoop's "security is enabled". */
bool login_is_secure(const node *self);
unsigned login_protections(const node *self);
/* A principal or a keytab's path as `self` reads it, lent for the run; NULL if it is not set. */
const char *login_setting(node *self, conf_key key);
/* By the node's rules; in scratch memory, or NULL if none applies. */
const char *login_short_name(node *self, const char *name);
/* The user that a daemon runs as, lent for the run. */
const char *login_daemon_user(node *self);

/* Sets the user and credentials for calls to `server`, unless there are credentials already. They
 * last for the run. */
void login_apply(node *self, const node *server, rpc_connection_options *connection);
/* The same, with `user`, which is lent for the run, in place of the group's. */
void login_apply_as(node *self, const node *server, const char *user,
                    rpc_connection_options *connection);

/* The principal of a stand-in ticket, within `identifier`; NULL for any other token. */
const char *login_ticket_principal(const node *self, rpc_bytes identifier);
/* For a stand-in ticket. False if its principal has no short name. */
bool login_check_ticket(node *self, rpc_bytes identifier, rpc_token_secret *secret);

/* From `random` in simulation. Over TCP it is the system's, since the results give the seed away.
 */
rpc_secret_key login_draw_key(node *self, rpc_random *random);
/* Signs the cluster's tickets and delegation tokens. */
rpc_bytes login_cluster_key(node *self);

/* Keeps a copy as the user's HDFS delegation token, as a job's credentials would: clients with
 * `token: true` log in with it from now on. */
void login_keep_token(node *self, const char *user, rpc_token token);
/* Lent until the next is kept; empty if the user has none. */
rpc_token login_kept_token(node *self, const char *user);

#endif
