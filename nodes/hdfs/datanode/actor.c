/* A DataNode runs one independent loop for each NameNode, standbys too, and never fails over:
 * handshake, register, then heartbeats and block reports, one call at a time (Hadoop's
 * BPServiceActor and BPOfferService). */
#include "nodes/hdfs/datanode/datanode.h"

/* A run's DataNodes come up one after another, so that it does not open with a storm. */
#define START_SPACING_NS (100 * RPC_US)
#define START_SPREAD_NS (20 * RPC_SECOND) /* at most */
#define HANDSHAKE_RETRY_NS (5 * RPC_SECOND)
#define ERROR_PAUSE_NS RPC_SECOND

static void handshake(void *context);
static void send_registration(void *context);
static void send_heartbeat(void *context);
static void send_reports(datanode_actor *self);
static void carry_part(datanode_actor *self);

static rpc_host *host_of(const datanode_actor *self)
{
    return datanode_host(self->datanode);
}

static void after(datanode_actor *self, int64_t delay_ns, rpc_callback *next)
{
    rpc_timer_start(host_of(self), &self->timer, delay_ns, next, self);
}

/* Memory is filled much faster than Hadoop's disks, and only a heartbeat brings orders to delete or
 * tells of room. So one goes early if the room has halved, or has grown from being scarce. */
static bool has_news_of_room(const datanode_actor *self)
{
    const datanode *dn = self->datanode;
    uint64_t was_bytes = self->reported_used_bytes, is_bytes = datanode_store(dn)->used_bytes;
    if (is_bytes > was_bytes)
        return is_bytes - was_bytes > datanode_free_bytes(dn);
    return is_bytes < was_bytes && was_bytes >= datanode_capacity_bytes(dn) / 2;
}

static bool owes_full_report(const datanode_actor *self)
{
    return self->report_lease_id || self->is_report_forced;
}

/* Heartbeats and reports take turns, so that neither can starve the other. */
static void carry_on(void *context)
{
    datanode_actor *self = context;
    int64_t left_ns =
        has_news_of_room(self) ? 0 : self->next_heartbeat_ns - rpc_now_ns(host_of(self));
    self->is_idle = !owes_full_report(self) && !rpc_map_first(&self->changes);
    if (self->is_idle || left_ns <= 0)
        after(self, left_ns, send_heartbeat);
    else
        send_reports(self);
}

static void pause_after_error(datanode_actor *self)
{
    self->report_lease_id = 0;
    after(self,
          RPC_MIN(ERROR_PAUSE_NS, node_conf(self->datanode->self, CONF_DFS_HEARTBEAT_INTERVAL)),
          carry_on);
}

static void on_full_report(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    datanode_actor *self = context;
    rpc_host *host = host_of(self);
    int64_t interval_ns = node_conf(self->datanode->self, CONF_DFS_BLOCK_REPORT_INTERVAL);
    if (error) {
        pause_after_error(self);
        return;
    }
    if (++self->report_part < report_part_count(self->datanode)) {
        carry_part(self);
        return;
    }
    /* The second report comes at a random point, so that a cluster's do not come together. */
    self->next_report_ns =
        rpc_now_ns(host) +
        (self->report_follows_registration
             ? rpc_random_below(&host->random, interval_ns)
             : interval_ns - (rpc_now_ns(host) - self->next_report_ns) % interval_ns);
    self->report_follows_registration = false;
    self->report_lease_id = 0;
    carry_on(self);
}

static void send_part(void *context)
{
    report_all_replicas(context, on_full_report);
}

static void carry_part(datanode_actor *self)
{
    const node *from = self->datanode->self;
    size_t size = report_unsent_bytes(self);
    if (!size) {
        send_part(self);
        return;
    }
    const node *to = node_at(from, node_find(from, &namenode_role)->group,
                             (uint32_t)(self - self->datanode->actors));
    after(self, from->cluster->carry_ns(from->cluster, from, to, size), send_part);
}

static void send_full_report(datanode_actor *self)
{
    self->report_follows_registration |= self->is_report_forced;
    self->is_report_forced = false;
    self->report_part = 0;
    carry_part(self);
}

static void on_changes_reported(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    datanode_actor *self = context;
    if (error) {
        pause_after_error(self);
        return;
    }
    report_forget_sent(self);
    if (owes_full_report(self))
        send_full_report(self);
    else
        carry_on(self);
}

/* Changes go first, or a NameNode would take them for newer than the full report. */
static void send_reports(datanode_actor *self)
{
    if (rpc_map_first(&self->changes))
        report_changes(self, on_changes_reported);
    else if (owes_full_report(self))
        send_full_report(self);
    else
        carry_on(self);
}

static void wake(datanode_actor *self)
{
    if (self->is_idle)
        after(self, 0, carry_on);
    self->is_idle = false;
}

void actor_force_report(datanode_actor *self)
{
    self->is_report_forced = true;
    wake(self);
}

void datanode_announce(datanode *dn, const replica *changed,
                       Hdfs__ReceivedDeletedBlockInfo__BlockStatus status)
{
    for (datanode_actor *actor = dn->actors; actor < dn->actors + dn->actor_count; actor++) {
        report_note_change(actor, changed, status);
        wake(actor);
    }
}

datanode_actor *actor_for_active(datanode *dn)
{
    for (datanode_actor *actor = dn->actors; actor < dn->actors + dn->actor_count; actor++)
        if (actor->is_for_active)
            return actor;
    return NULL;
}

/* Of two that claim to be active, the one that has seen the later transaction is. */
static void weigh_claim(datanode_actor *self, const Hdfs__NNHAStatusHeartbeat *status)
{
    datanode *dn = self->datanode;
    if (status->state != HDFS__NNHASTATUS_HEARTBEAT__STATE__ACTIVE) {
        self->is_for_active = false;
    } else if (self->is_for_active || (int64_t)status->txid > dn->active_txid) {
        datanode_actor *before = actor_for_active(dn);
        if (before)
            before->is_for_active = false;
        self->is_for_active = true;
        dn->active_txid = (int64_t)status->txid;
    }
}

static void invalidate(datanode *dn, const Hdfs__Block *block)
{
    replica *unwanted = replica_find(datanode_store(dn), block->block_id);
    if (!unwanted || unwanted->stamp != block->gen_stamp)
        return;
    /* This size means that the NameNode has forgotten the block, and wants no answer. */
    if (block->num_bytes != INT64_MAX)
        datanode_announce(dn, unwanted, BLOCK_STATUS(DELETED));
    datanode_delete(dn, unwanted);
}

static void obey(datanode *dn, const Hdfs__DatanodeCommand *command)
{
    const Hdfs__BlockCommand *order = command->block_command;
    for (size_t i = 0; order && i < order->n_blocks; i++) {
        if (order->blocks[i]->block_id == COUNTED_BLOCK_ID && datanode_counted_replicas(dn))
            counted_obey(dn, order->action, order->blocks[i]->num_bytes);
        else if (order->action == HDFS__BLOCK_COMMAND__ACTION__INVALIDATE)
            invalidate(dn, order->blocks[i]);
        else if (order->action == HDFS__BLOCK_COMMAND__ACTION__TRANSFER && i < order->n_targets)
            copier_start(dn, order->blocks[i], order->targets[i]);
    }
    for (size_t i = 0; command->recovery_command && i < command->recovery_command->n_blocks; i++)
        recovery_start(dn, command->recovery_command->blocks[i]);
}

static void on_heartbeat(void *context, const void *message, const rpc_exception *error)
{
    datanode_actor *self = context;
    datanode *dn = self->datanode;
    const Hdfs__HeartbeatResponse *response = message;
    if (error) {
        pause_after_error(self);
        return;
    }
    node_heartbeat_answered(dn->self, self->heartbeat_sent_ns);
    weigh_claim(self, response->ha_status);
    bool must_register = false;
    for (size_t i = 0; i < response->n_commands; i++) {
        must_register |= response->commands[i]->type == HDFS__DATANODE_COMMAND__TYPE__REGISTER;
        if (self->is_for_active)
            obey(dn, response->commands[i]);
    }
    self->report_lease_id = must_register ? 0 : response->full_block_report_lease_id;
    if (must_register) {
        rpc_mark(host_of(self), MARK_REREGISTER);
        handshake(self);
    } else {
        send_reports(self);
    }
}

static void send_heartbeat(void *context)
{
    datanode_actor *self = context;
    node *owner = self->datanode->self;
    self->is_idle = false;
    self->reported_used_bytes = datanode_store(self->datanode)->used_bytes;
    self->heartbeat_sent_ns = rpc_now_ns(host_of(self));
    self->next_heartbeat_ns =
        self->heartbeat_sent_ns +
        node_heartbeat_gap_ns(owner, node_conf(owner, CONF_DFS_HEARTBEAT_INTERVAL),
                              &self->has_phase);
    report_status(self, self->proxy, "sendHeartbeat", on_heartbeat);
}

static void on_registered(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    datanode_actor *self = context;
    rpc_host *host = host_of(self);
    if (error) {
        after(self, error->remote ? HANDSHAKE_RETRY_NS : ERROR_PAUSE_NS,
              error->remote ? handshake : send_registration);
        return;
    }
    self->next_report_ns =
        rpc_now_ns(host) + rpc_random_below(&host->random, node_conf(self->datanode->self,
                                                                     CONF_DFS_BLOCK_REPORT_DELAY));
    self->report_follows_registration = true;
    send_heartbeat(self);
}

static void send_registration(void *context)
{
    report_registration(context, on_registered);
}

static void on_version(void *context, const void *response, const rpc_exception *error)
{
    datanode_actor *self = context;
    datanode *dn = self->datanode;
    if (error) {
        after(self, HANDSHAKE_RETRY_NS, handshake);
        return;
    }
    const Hdfs__NamespaceInfo *info = ((const Hdfs__VersionResponse *)response)->info;
    if (!dn->pool)
        report_join_cluster(dn, info);
    if (!actor_for_active(dn) && info->has_state &&
        info->state == HDFS__NNHASTATUS_HEARTBEAT__STATE__ACTIVE)
        self->is_for_active = true;
    send_registration(self);
}

static void handshake(void *context)
{
    datanode_actor *self = context;
    Hdfs__VersionRequest request = HDFS__VERSION_REQUEST__INIT;
    rpc_call(self->proxy, "versionRequest", &request, on_version, self);
}

void actor_start(datanode_actor *self, datanode *dn, const node *namenode)
{
    self->datanode = dn;
    self->proxy = node_proxy_to(dn->client, node_proxy_options(dn->self, &datanode_protocol),
                                namenode, namenode_service_port(namenode));
    lifeline_start(self, namenode);
    const node *process = dn->self;
    int64_t spacing_ns = RPC_MIN(START_SPACING_NS, START_SPREAD_NS / process->group->count);
    after(self, process->boots == 1 ? process->index * spacing_ns : 0, handshake);
}

void actor_stop(datanode_actor *self)
{
    rpc_timer_stop(host_of(self), &self->timer);
    lifeline_stop(self);
    rpc_proxy_destroy(self->proxy);
    rpc_map_clear(&self->changes, rpc_free);
}
