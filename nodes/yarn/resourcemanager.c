#include "nodes/yarn/resourcemanager.h"

#include "nodes/ha/admins.h"
#include "nodes/ha/zk.h"
#include "nodes/invariant.h"
#include "nodes/security/guard.h"
#include "nodes/yarn/attempt.h"
#include "rpc/message.h"

typedef struct rm_disk {
    int64_t last_timestamp;
    int64_t terms;
} rm_disk;

static rm_disk *disk_of(node *self)
{
    if (!self->durable)
        self->durable = RPC_NEW(&self->disk, rm_disk);
    return self->durable;
}

/* The state store counts the epochs. Without one, each ResourceManager keeps to its own residue. */
static int64_t next_epoch(const resourcemanager *rm)
{
    node *self = rm->self;
    if (group_recovers(self->group))
        return state_store_epoch(rm->store);
    return disk_of(self)->terms++ * self->group->count + self->index;
}

/* Hadoop takes the time of day, which a quick failover or a skewed clock can repeat. Here each
 * ResourceManager keeps to its own residue of the group's size, and never goes back. */
static int64_t next_cluster_timestamp(node *self)
{
    int64_t *last = &disk_of(self)->last_timestamp;
    int64_t earliest = RPC_MAX(rpc_wall_ms(&self->host), *last + 1), count = self->group->count;
    return *last = earliest + (self->index + count - earliest % count) % count;
}

static void begin_term(resourcemanager *rm)
{
    rm->cluster_timestamp = next_cluster_timestamp(rm->self);
    rm->last_application_id = 0;
    rm->term_began_ns = rpc_now_ns(rm_host(rm));
    rm->counts = (queue_counts){0};
    rm->keys.container = yarn_key_draw(rm->self);
    rm->keys.nm = yarn_key_draw(rm->self);
    rm_watch_nodes(rm);
}

static void open_ports(resourcemanager *rm)
{
    rm->epoch = next_epoch(rm);
    node_listen(rm->self, rm->servers[RM_CLIENT_PORT], RM_CLIENT_PORT);
    node_listen(rm->self, rm->servers[RM_TRACKER_PORT], RM_TRACKER_PORT);
    node_listen(rm->self, rm->servers[RM_SCHEDULER_PORT], RM_SCHEDULER_PORT);
}

static void end_term(resourcemanager *rm)
{
    rpc_server_stop(rm->servers[RM_CLIENT_PORT]);
    rpc_server_stop(rm->servers[RM_TRACKER_PORT]);
    rpc_server_stop(rm->servers[RM_SCHEDULER_PORT]);
    state_store_cancel(rm->store);
    rm_forget_delegation_tokens(rm);
    rm_forget_applications(rm);
    rm_forget_nodes(rm);
    rm->is_activating = false;
}

static void activate(ha_target *target)
{
    resourcemanager *rm = (resourcemanager *)target;
    node_tell(rm->self, (node_event){.kind = EVENT_TAKEOVER_BEGAN});
    rm->is_activating = true;
    for (guard_part part = 0; part < GUARD_PART_COUNT; part++)
        guard_refresh(rm->self, part);
    begin_term(rm);
    state_store_load(rm->store);
}

static void recover(void *context, rpc_bytes stored, rpc_arena *scratch)
{
    resourcemanager *rm = context;
    const Yarn__StoredApplication *record =
        rpc_message_decode(scratch, &yarn__stored_application__descriptor, stored);
    if (record)
        rm_recover_application(rm, record);
    else
        delegation_recover(&rm->delegation.tokens, stored);
}

static void on_store_loaded(void *context)
{
    resourcemanager *rm = context;
    rm->is_activating = false;
    open_ports(rm);
    ha_target_settle(&rm->ha, true);
}

static void stand_by(ha_target *target)
{
    resourcemanager *rm = (resourcemanager *)target;
    end_term(rm);
    ha_target_settle(target, false);
}

static bool authorize(ha_target *target, rpc_incoming *call)
{
    return ha_is_admin_or_throw(target->self, call);
}

static void on_store_lost(void *context, const char *why)
{
    resourcemanager *rm = context;
    node_note(rm->self, "gave up its role: %s", why);
    if (!group_is_ha(rm->self->group)) {
        node_exit(rm->self);
    } else if (rm->is_activating) {
        stand_by(&rm->ha);
    } else {
        ha_target_request(&rm->ha, false, NULL, NULL);
        if (rm->elector)
            elector_rejoin(rm->elector, 0);
    }
}

static void set_role(void *context, bool active, ha_done *done, void *step)
{
    ha_target_request(&((resourcemanager *)context)->ha, active, done, step);
}

static void on_out_of_contact(void *context)
{
    set_role(context, false, NULL, NULL);
}

/* Out of contact for a whole session timeout, it must assume that another has been elected. */
static void contact_changed(void *context, bool in_contact)
{
    resourcemanager *rm = context;
    if (in_contact)
        rpc_timer_stop(&rm->self->host, &rm->out_of_contact);
    else
        rpc_timer_start(&rm->self->host, &rm->out_of_contact,
                        zk_session_timeout_ns(rm->self->group), on_out_of_contact, rm);
}

static rpc_server *serve(resourcemanager *rm, size_t port_index, conf_key handlers,
                         const rpc_protocol *protocol)
{
    rpc_server *server = node_create_server(rm->self, port_index, node_conf(rm->self, handlers));
    rpc_server_add(server, protocol, rm);
    return rm->servers[port_index] = server;
}

static void *start(node *self)
{
    static const ha_target_ops ha_ops = {
        .activate = activate, .stand_by = stand_by, .authorize = authorize};
    static const state_store_ops store_ops = {recover, on_store_loaded, on_store_lost};
    /* The state store fences an old active, so the elector need not. */
    static const elector_ops election_ops = {NULL, set_role, contact_changed};

    resourcemanager *rm = RPC_NEW(&self->host.heap, resourcemanager);
    ha_target_init(&rm->ha, self, &ha_ops);
    rm->self = self;
    rm->client = rpc_client_create(&self->host);
    rm->store = state_store_create(self, &store_ops, rm);
    rm_forget_applications(rm);
    rm_accept_delegation_tokens(rm);
    serve(rm, RM_CLIENT_PORT, CONF_YARN_CLIENT_HANDLERS, &yarn_client_protocol);
    serve(rm, RM_TRACKER_PORT, CONF_YARN_TRACKER_HANDLERS, &resource_tracker_protocol);
    serve(rm, RM_SCHEDULER_PORT, CONF_YARN_SCHEDULER_HANDLERS, &application_master_protocol);
    guard_accept_tokens(self, RM_SCHEDULER_PORT, rm_find_amrm_token, rm, true);
    rpc_server *admin = serve(rm, RM_ADMIN_PORT, CONF_YARN_ADMIN_HANDLERS, &ha_service_protocol);
    rpc_server_add(admin, &rm_admin_protocol, rm);
    if (group_is_elected(self->group)) {
        rm->elector = elector_create(self, self, rm->client, &election_ops, rm);
        elector_set_candidate(rm->elector, true);
        rpc_server_add(admin, &zkfc_protocol, rm->elector);
    }
    node_listen(self, admin, RM_ADMIN_PORT);
    if (self->active) {
        begin_term(rm);
        open_ports(rm);
    } else if (self->boots > 1 && !group_is_ha(self->group)) {
        set_role(rm, true, NULL, NULL);
    }
    return rm;
}

static void stop(void *state)
{
    resourcemanager *rm = state;
    end_term(rm);
    rpc_timer_stop(&rm->self->host, &rm->out_of_contact);
    for (size_t i = 0; i < RPC_COUNT(rm->servers); i++)
        rpc_server_destroy(rm->servers[i]);
    elector_destroy(rm->elector);
    rpc_client_destroy(rm->client);
    state_store_destroy(rm->store);
    ha_target_finish(&rm->ha);
    rpc_free(rm);
}

static const role_traffic traffic[] = {
    {"getNewApplication", "submitApplication", NULL},
    {"getApplicationReport", "submitApplication", NULL},
    {"getNewApplication", "runApplication", NULL},
    {"submitApplication", "runApplication", NULL},
    {"getApplicationReport", "runApplication", NULL},
    {"registerApplicationMaster", "runApplication", NULL},
    {"allocate", "runApplication", NULL},
    {"finishApplicationMaster", "runApplication", NULL},
    {"registerNodeManager", NULL, &nodemanager_role},
    {"nodeHeartbeat", NULL, &nodemanager_role},
    {0},
};

const node_role resourcemanager_role = {
    .name = "resourcemanager",
    .traits = ROLE_MASTER | ROLE_ELECTS | ROLE_ONE_GROUP | ROLE_RUNS_APPS | ROLE_STAYS_FORCED,
    .protocols = (const rpc_protocol *const[]){&yarn_client_protocol, &resource_tracker_protocol,
                                               &application_master_protocol, &ha_service_protocol,
                                               &rm_admin_protocol, NULL},
    .traffic = traffic,
    .ports = {[RM_CLIENT_PORT] = 8032,
              [RM_TRACKER_PORT] = 8031,
              [RM_ADMIN_PORT] = 8033,
              [RM_SCHEDULER_PORT] = 8030},
    .port_names = {"client", "tracker", "admin", "scheduler"},
    .start = start,
    .stop = stop,
    .imply = hadoop_imply,
    .transition = hadoop_transition,
};
