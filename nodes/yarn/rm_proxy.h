/* A proxy to the ResourceManagers, with the retry policy of Hadoop's RMProxy. */
#ifndef NODES_YARN_RM_PROXY_H
#define NODES_YARN_RM_PROXY_H

#include "nodes/hadoop.h"

/* `protocol` is yarn_client_protocol or resource_tracker_protocol. */
rpc_proxy *rm_proxy_create(node *self, rpc_client *client, const rpc_protocol *protocol);

#endif
