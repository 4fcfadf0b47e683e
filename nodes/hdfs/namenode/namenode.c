#include "nodes/hdfs/namenode/namenode.h"

#include "nodes/hdfs/fs/inode.h"
#include "nodes/hdfs/initial_image.h"
#include "nodes/invariant.h"
#include "nodes/security/login.h"

static fs_limits limits_of(node *self)
{
    const node_files *known = guard_files(self, GUARD_GROUPS);
    return (fs_limits){
        .min_block_bytes = node_conf(self, CONF_DFS_MIN_BLOCK_BYTES),
        .max_name_bytes = (size_t)node_conf(self, CONF_DFS_MAX_NAME_BYTES),
        .max_directory_items = (size_t)node_conf(self, CONF_DFS_MAX_DIRECTORY_ITEMS),
        .listing_items = (size_t)node_conf(self, CONF_DFS_LISTING_LIMIT),
        .max_xattrs = (size_t)node_conf(self, CONF_DFS_MAX_XATTRS),
        .max_xattr_bytes = (size_t)node_conf(self, CONF_DFS_MAX_XATTR_BYTES),
        .checks_permissions = node_conf(self, CONF_DFS_PERMISSIONS),
        .superuser = login_daemon_user(self),
        .supergroup = conf_text(node_settings(self), CONF_DFS_SUPERGROUP),
        .users = known->users,
        .user_count = known->user_count,
        .conf = node_settings(self),
    };
}

static void preload(void *context, const initial_file *file)
{
    namenode *nn = context;
    fs_namespace_preload(nn->tree, file, nn->self->host.loop->epoch_ms);
}

/* Every NameNode builds the same one, in every incarnation. */
static void build_initial_image(namenode *nn)
{
    node *self = nn->self;
    fs_limits limits = limits_of(self);
    nn->tree = fs_namespace_create(&self->host.heap, &limits, self->host.loop->epoch_ms);
    initial_image_files(self, preload, nn);
}

static bool load_image(void *context, rpc_bytes image)
{
    namenode *nn = context;
    fs_limits limits = limits_of(nn->self);
    if (!namenode_load_tokens(nn, &image))
        return false;
    fs_namespace *loaded = fs_namespace_load(&nn->self->host.heap, &limits, image);
    if (!loaded)
        return false;
    block_map_follow(&nn->blocks, loaded->contents);
    fs_namespace_destroy(nn->tree);
    nn->tree = loaded;
    return true;
}

static void save_image(void *context, rpc_buffer *image)
{
    namenode *nn = context;
    rpc_heap *heap = &rpc_scratch(&nn->self->host)->overflow;
    namenode_save_tokens(nn, image, heap);
    fs_namespace_save(nn->tree, image, heap);
}

static void on_active(void *context)
{
    namenode *nn = context;
    namenode_watch_leases(nn);
    ha_target_settle(&nn->ha, true);
}

static void activate(ha_target *target)
{
    namenode *nn = (namenode *)target;
    node_tell(nn->self, (node_event){.kind = EVENT_TAKEOVER_BEGAN});
    nn->serves_clients = true;
    edit_log_begin_writing(nn->log, on_active);
}

static void on_standby(void *context)
{
    namenode *nn = context;
    edit_log_tail(nn->log, NULL);
    ha_target_settle(&nn->ha, false);
}

static void stand_by(ha_target *target)
{
    namenode *nn = (namenode *)target;
    nn->serves_clients = false;
    rpc_timer_stop(&nn->self->host, &nn->lease_timer);
    redundancy_forget_decisions(&nn->redundancy);
    edit_log_end_writing(nn->log, on_standby);
}

static void open_port(void *context)
{
    namenode *nn = context;
    namenode_await_blocks(nn);
    namenode_listen(nn);
}

static void on_alone_and_active(void *context, bool succeeded)
{
    (void)succeeded;
    open_port(context);
}

static void *start(node *self)
{
    static const ha_target_ops ha_ops = {activate, stand_by, namenode_why_not_ready,
                                         namenode_why_unhealthy, namenode_authorize_ha};
    static const edit_log_ops log_ops = {namenode_replay, load_image, save_image,
                                         namenode_state_advanced};
    namenode *nn = RPC_NEW(&self->host.heap, namenode);
    ha_target_init(&nn->ha, self, &ha_ops);
    nn->self = self;
    nn->serves_clients = self->active;
    node_set_observer(self, namenode_starts_observing(self));
    nn->safe_mode = self->boots > 1 ? SAFE_MODE_STARTUP : SAFE_MODE_OFF;
    build_initial_image(nn);
    nn->log = edit_log_create(self, &log_ops, nn);
    if (node_conf(self, CONF_DFS_RETRY_CACHE))
        nn->retry_cache =
            rpc_retry_cache_create(&self->host, node_conf(self, CONF_DFS_RETRY_CACHE_EXPIRY));
    namenode_watch_datanodes(nn);
    if (self->active)
        namenode_watch_leases(nn);

    nn->refreshers.host = &self->host;
    namenode_accept_tokens(nn);
    namenode_create_servers(nn);
    namenode_align(nn);
    namenode_serve(nn, &hdfs_client_protocol, nn);
    namenode_serve(nn, &datanode_protocol, nn);
    namenode_serve(nn, &refresh_policy_protocol, nn);
    namenode_serve(nn, &refresh_user_mappings_protocol, nn);
    namenode_serve(nn, &get_user_mappings_protocol, nn);
    namenode_serve(nn, &generic_refresh_protocol, &nn->refreshers);
    namenode_serve(nn, &trace_admin_protocol, nn);
    namenode_serve(nn, &refresh_call_queue_protocol, nn);
    namenode_serve(nn, &namenode_protocol, nn);
    namenode_serve(nn, &ha_service_protocol, &nn->ha);

    /* After a restart the port stays shut until the journal has been read. */
    if (self->boots == 1)
        open_port(nn);
    if (self->boots > 1 && !group_is_ha(self->group))
        ha_target_request(&nn->ha, true, on_alone_and_active, nn);
    else if (!self->active)
        edit_log_tail(nn->log, self->boots > 1 ? open_port : NULL);
    return nn;
}

static void stop(void *state)
{
    namenode *nn = state;
    namenode_destroy_servers(nn);
    rpc_retry_cache_destroy(nn->retry_cache);
    delegation_forget(&nn->tokens);
    rpc_map_clear(&nn->receivers.by_id, rpc_free);
    rpc_timer_stop(&nn->self->host, &nn->lease_timer);
    rpc_timer_stop(&nn->self->host, &nn->startup.timer);
    rpc_timer_stop(&nn->self->host, &nn->redundancy_timer);
    rpc_timer_stop(&nn->self->host, &nn->reading.timer);
    redundancy_stop(&nn->redundancy);
    report_leases_stop(&nn->report_leases);
    block_map_stop(&nn->blocks);
    roster_stop(&nn->datanodes);
    edit_log_destroy(nn->log);
    fs_namespace_destroy(nn->tree);
    ha_target_finish(&nn->ha);
    rpc_free(nn);
}

static const role_traffic traffic[] = {
    {"create", "write", NULL},
    {"addBlock", "write", NULL},
    {"complete", "write", NULL},
    {"getBlockLocations", "read", NULL},
    {"registerDatanode", NULL, &datanode_role},
    {"sendHeartbeat", NULL, &datanode_role},
    {"blockReport", NULL, &datanode_role},
    {"monitorHealth", NULL, &zkfc_role},
    {"getServiceStatus", NULL, &zkfc_role},
    {"transitionToActive", NULL, &haadmin_role},
    {"transitionToStandby", NULL, &haadmin_role},
    {0},
};

const node_role namenode_role = {
    .name = "namenode",
    .traits = ROLE_MASTER | ROLE_ELECTS | ROLE_FENCED | ROLE_OBSERVES | ROLE_ONE_GROUP,
    .protocols =
        (const rpc_protocol *const[]){
            &hdfs_client_protocol, &datanode_protocol, &datanode_lifeline_protocol,
            &namenode_protocol, &refresh_call_queue_protocol, &refresh_policy_protocol,
            &refresh_user_mappings_protocol, &get_user_mappings_protocol, &generic_refresh_protocol,
            &trace_admin_protocol, &ha_service_protocol, NULL},
    .traffic = traffic,
    .ports = {8020},
    .port_names = {"client", "service", "lifeline"},
    .choose_port = namenode_choose_port,
    .start = start,
    .stop = stop,
    .imply = hadoop_imply,
    .transition = hadoop_transition,
};
