/* What HDFS's clients and NameNodes agree on about reading from observers. */
#ifndef NODES_HDFS_OBSERVER_READS_H
#define NODES_HDFS_OBSERVER_READS_H

#include "nodes/hadoop.h"

/* The values of dfs.client.failover.proxy.provider, in the order of its row in conf_keys.def. */
typedef enum hdfs_provider {
    HDFS_PROVIDER_CONFIGURED,
    HDFS_PROVIDER_HEDGING,
    HDFS_PROVIDER_OBSERVER,
} hdfs_provider;

/* The Java class of the provider that the settings choose. */
const char *hdfs_provider_class(const conf *settings);
/* Gives a proxy to HA NameNodes the provider that the node's settings choose. */
void hdfs_choose_provider(const node *self, rpc_proxy *proxy);

/* Of ClientProtocol's methods, those that an observer serves only once it has caught up. */
bool hdfs_is_coordinated(const rpc_method *method);

#endif
