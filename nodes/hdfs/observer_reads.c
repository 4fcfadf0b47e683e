#include "nodes/hdfs/observer_reads.h"

#include "proto/hdfs_client.pb-c.h"
#include "rpc/providers.h"

#define PROVIDER(name) RPC_HADOOP "hdfs.server.namenode.ha." name "ProxyProvider"

const char *hdfs_provider_class(const conf *settings)
{
    static const char *const classes[] = {
        [HDFS_PROVIDER_CONFIGURED] = PROVIDER("ConfiguredFailover"),
        [HDFS_PROVIDER_HEDGING] = PROVIDER("RequestHedging"),
        [HDFS_PROVIDER_OBSERVER] = PROVIDER("ObserverRead"),
    };
    return classes[conf_get(settings, CONF_DFS_PROXY_PROVIDER)];
}

/* Every read of the namespace but one, for only the active keeps count of quotas. */
bool hdfs_is_coordinated(const rpc_method *method)
{
    return method->operation && method->lock == RPC_LOCK_READ &&
           strcmp(method->name, "getQuotaUsage") != 0;
}

static bool is_read(const rpc_method *method)
{
    return hdfs_is_coordinated(method) || strcmp(method->name, "getFsStats") == 0 ||
           strcmp(method->name, "getDatanodeReport") == 0;
}

static bool says_observer(const void *response)
{
    return ((const Hdfs__HAServiceStateResponse *)response)->state == HA__HASERVICE_STATE__OBSERVER;
}

void hdfs_choose_provider(const node *self, rpc_proxy *proxy)
{
    hdfs_provider provider = (hdfs_provider)node_conf(self, CONF_DFS_PROXY_PROVIDER);
    if (provider == HDFS_PROVIDER_HEDGING)
        rpc_proxy_hedge(proxy);
    else if (provider == HDFS_PROVIDER_OBSERVER)
        rpc_proxy_read_from_observers(
            proxy, &(rpc_observer_reads){
                       .is_read = is_read,
                       .sync_method = "msync",
                       .role_method = "getHAServiceState",
                       .says_observer = says_observer,
                       .sync_period_ns = node_conf(self, CONF_DFS_AUTO_MSYNC_PERIOD),
                       .probe_period_ns = node_conf(self, CONF_DFS_OBSERVER_PROBE_PERIOD),
                       .probe_timeout_ns = node_conf(self, CONF_DFS_OBSERVER_PROBE_TIMEOUT),
                   });
}
