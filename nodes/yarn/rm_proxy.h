/* Proxies to ResourceManagers and NodeManagers, with the retry policies of Hadoop's RMProxy and
 * NMProxy. */
#ifndef NODES_YARN_RM_PROXY_H
#define NODES_YARN_RM_PROXY_H

#include "nodes/yarn/tokens.h"

/* `protocol` is yarn_client_protocol or resource_tracker_protocol. */
rpc_proxy *rm_proxy_create(node *self, rpc_client *client, const rpc_protocol *protocol);

/* These two borrow `user` and `credentials`, whose token the caller sets. */
rpc_proxy *rm_scheduler_proxy_create(node *self, rpc_client *client, const char *user,
                                     rpc_credentials *credentials);
rpc_proxy *nm_proxy_create(node *self, rpc_client *client, const node *nm, const char *user,
                           rpc_credentials *credentials);

void nm_start_container(rpc_proxy *proxy, Yarn__ContainerLaunchContext *launch,
                        yarn_token *container_token, rpc_done *done, void *context);
/* For that `done`: why the container did not start, or NULL. */
const char *nm_start_failure(const void *response, const rpc_exception *error);

#endif
