/* While a heartbeat is long overdue, a DataNode tells the NameNode's lifeline port that it lives
 * (Hadoop's LifelineSender). */
#include "nodes/hdfs/datanode/datanode.h"

#define ERROR_PAUSE_NS RPC_SECOND

struct datanode_lifeline {
    rpc_proxy *proxy;
    rpc_timer timer;
};

static int64_t interval_ns(const node *self)
{
    int64_t heartbeat_ns = node_conf(self, CONF_DFS_HEARTBEAT_INTERVAL);
    int64_t stated_ns = node_conf(self, CONF_DFS_LIFELINE_INTERVAL);
    return stated_ns > heartbeat_ns ? stated_ns : 3 * heartbeat_ns;
}

static void send_if_due(void *context);

static void look_again(datanode_actor *actor, int64_t delay_ns)
{
    rpc_timer_start(datanode_host(actor->datanode), &actor->lifeline->timer, delay_ns, send_if_due,
                    actor);
}

static void on_answer(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    datanode_actor *actor = context;
    look_again(actor, error ? ERROR_PAUSE_NS : interval_ns(actor->datanode->self));
}

static void send_if_due(void *context)
{
    datanode_actor *actor = context;
    const node *self = actor->datanode->self;
    bool has_registered = actor->next_heartbeat_ns != 0;
    int64_t overdue_ns = has_registered ? rpc_now_ns(&self->host) - actor->next_heartbeat_ns : 0;
    if (overdue_ns < interval_ns(self))
        look_again(actor, interval_ns(self) - overdue_ns);
    else
        report_status(actor, actor->lifeline->proxy, "sendLifeline", on_answer);
}

void lifeline_start(datanode_actor *actor, const node *namenode)
{
    if (!namenode->addresses[NAMENODE_LIFELINE_PORT].port)
        return;
    datanode *dn = actor->datanode;
    actor->lifeline = RPC_NEW(&datanode_host(dn)->heap, struct datanode_lifeline);
    actor->lifeline->proxy =
        node_proxy_to(dn->client, node_proxy_options(dn->self, &datanode_lifeline_protocol),
                      namenode, NAMENODE_LIFELINE_PORT);
    look_again(actor, interval_ns(dn->self));
}

void lifeline_stop(datanode_actor *actor)
{
    if (!actor->lifeline)
        return;
    rpc_timer_stop(datanode_host(actor->datanode), &actor->lifeline->timer);
    rpc_proxy_destroy(actor->lifeline->proxy);
    rpc_free(actor->lifeline);
}
