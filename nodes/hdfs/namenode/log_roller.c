#include "nodes/hdfs/namenode/log_roller.h"

#include "nodes/hadoop.h"
#include "proto/namenode.pb-c.h"

static void ask(void *context);

static void hang_up(log_roller *roller)
{
    rpc_proxy_destroy(roller->proxy);
    roller->proxy = NULL;
}

static void finish(log_roller *roller)
{
    rpc_timer_stop(&roller->self->host, &roller->deadline);
    rpc_timer_stop(&roller->self->host, &roller->retry);
    roller->done(roller->context);
}

static void give_up(void *context)
{
    log_roller *roller = context;
    rpc_mark(&roller->self->host, MARK_LOG_ROLL_FAILED);
    hang_up(roller);
    roller->turn++;
    finish(roller);
}

static void ask_next(void *context)
{
    log_roller *roller = context;
    hang_up(roller);
    roller->turn++;
    ask(roller);
}

static void on_answer(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    log_roller *roller = context;
    rpc_host *host = &roller->self->host;
    if (error) {
        rpc_timer_start(host, &roller->retry, 0, --roller->tries_left ? ask_next : give_up, roller);
        return;
    }
    roller->rolled_ns = rpc_now_ns(host);
    roller->rolled_txid = roller->asked_txid;
    roller->has_rolled = true;
    finish(roller);
}

static void ask(void *context)
{
    log_roller *roller = context;
    const node *self = roller->self;
    if (!roller->proxy) {
        uint32_t index = roller->turn % (self->group->count - 1);
        rpc_proxy_options options = node_proxy_options(self, &namenode_protocol);
        options.connection.user = self->cluster->superuser;
        options.connection.rpc_timeout_ns = node_conf(self, CONF_DFS_LOG_ROLL_RPC_TIMEOUT);
        const node *other = node_at(self, self->group, index + (index >= self->index));
        roller->proxy = node_proxy_to(roller->client, options, other, namenode_service_port(other));
    }
    Hdfs__RollEditLogRequest request = HDFS__ROLL_EDIT_LOG_REQUEST__INIT;
    rpc_call(roller->proxy, "rollEditLog", &request, on_answer, roller);
}

bool log_roller_run(log_roller *roller, uint64_t txid, rpc_callback *done, void *context)
{
    node *self = roller->self;
    int64_t period_ns = node_conf(self, CONF_DFS_LOG_ROLL_PERIOD);
    if (!group_is_ha(self->group) || period_ns < 0 ||
        rpc_now_ns(&self->host) - roller->rolled_ns <= period_ns ||
        (roller->has_rolled && roller->rolled_txid >= txid))
        return false;
    roller->asked_txid = txid;
    roller->tries_left = node_conf(self, CONF_DFS_LOG_ROLL_RETRIES) * (self->group->count - 1);
    roller->done = done;
    roller->context = context;
    rpc_timer_start(&self->host, &roller->deadline, node_conf(self, CONF_DFS_LOG_ROLL_TIMEOUT),
                    give_up, roller);
    ask(roller);
    return true;
}

void log_roller_start(log_roller *roller, node *self, rpc_client *client)
{
    *roller = (log_roller){.self = self, .client = client, .rolled_ns = rpc_now_ns(&self->host)};
}

void log_roller_stop(log_roller *roller)
{
    rpc_timer_stop(&roller->self->host, &roller->deadline);
    rpc_timer_stop(&roller->self->host, &roller->retry);
    hang_up(roller);
    log_roller_start(roller, roller->self, roller->client);
}
