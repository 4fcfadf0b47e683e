/* What each role lets a NameNode serve, and its state ids (Hadoop's GlobalStateIdContext). */
#include "nodes/hdfs/namenode/namenode.h"
#include "nodes/hdfs/observer_reads.h"
#include "proto/hdfs_attributes.pb-c.h"
#include "proto/hdfs_blocks.pb-c.h"
#include "proto/hdfs_client.pb-c.h"

/* Hadoop's guess of 10,000 edits a second, for four fifths of the time that a client waits. */
#define CATCH_UP_EDITS_PER_SECOND 8000

static bool refuse(const namenode *nn, rpc_incoming *call, const char *category)
{
    bool is_observer = nn->self->observer;
    rpc_throw(call, is_observer ? RPC_RETRY_ON_ACTIVE_EXCEPTION : RPC_STANDBY_EXCEPTION,
              "Operation category %s is not supported in state %s.", category,
              is_observer ? "observer" : "standby");
    return false;
}

bool namenode_is_active_or_throw(const namenode *nn, rpc_incoming *call)
{
    return nn->serves_clients || refuse(nn, call, "WRITE");
}

bool namenode_may_write_or_throw(const namenode *nn, rpc_incoming *call)
{
    return namenode_is_active_or_throw(nn, call) && namenode_is_out_of_safe_mode_or_throw(nn, call);
}

bool namenode_may_read_or_throw(const namenode *nn, rpc_incoming *call)
{
    return nn->serves_clients || nn->self->observer || refuse(nn, call, "READ");
}

bool namenode_lacks_locations(const Hdfs__LocatedBlocks *located)
{
    for (size_t i = 0; located && i < located->n_blocks; i++)
        if (!located->blocks[i]->n_locs)
            return true;
    return false;
}

static bool answer_lacks_locations(const void *response)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)response)->descriptor;
    if (type == &hdfs__get_block_locations_response__descriptor)
        return namenode_lacks_locations(
            ((const Hdfs__GetBlockLocationsResponse *)response)->locations);
    if (type == &hdfs__get_located_file_info_response__descriptor) {
        const Hdfs__HdfsFileStatus *file = ((const Hdfs__GetLocatedFileInfoResponse *)response)->fs;
        return file && namenode_lacks_locations(file->locations);
    }
    if (type != &hdfs__get_listing_response__descriptor)
        return false;
    const Hdfs__DirectoryListing *listing = ((const Hdfs__GetListingResponse *)response)->dir_list;
    for (size_t i = 0; listing && i < listing->n_partial_listing; i++)
        if (namenode_lacks_locations(listing->partial_listing[i]->locations))
            return true;
    return false;
}

bool namenode_may_answer_or_throw(const namenode *nn, rpc_incoming *call, const void *response)
{
    if (!nn->self->observer || !response || !answer_lacks_locations(response))
        return true;
    rpc_throw(call, RPC_RETRY_ON_ACTIVE_EXCEPTION,
              "No DataNode has reported a block to this observer yet");
    return false;
}

static int64_t state_id(rpc_alignment *alignment)
{
    return (int64_t)edit_log_txid(RPC_OWNER(alignment, namenode, alignment)->log);
}

static const rpc_exception *receive(rpc_alignment *alignment, const rpc_protocol *protocol,
                                    const rpc_method *method, int64_t *awaited)
{
    static const rpc_exception unaware = {
        RPC_STANDBY_EXCEPTION,
        "An observer serves only clients that send a state id, as ObserverReadProxyProvider does",
        true};
    static const rpc_exception too_far = {RPC_RETRIABLE_EXCEPTION,
                                          "The observer is too far behind this client", true};
    const node *self = RPC_OWNER(alignment, namenode, alignment)->self;
    if (self->active || protocol != &hdfs_client_protocol || !hdfs_is_coordinated(method)) {
        *awaited = RPC_NO_STATE_ID;
        return NULL;
    }
    if (!self->observer)
        return NULL;
    if (*awaited == RPC_NO_STATE_ID)
        return &unaware;
    int64_t patience_s = 2 * node_conf(self, CONF_IPC_MAX_IDLE) / RPC_SECOND;
    return *awaited > state_id(alignment) + patience_s * CATCH_UP_EDITS_PER_SECOND ? &too_far
                                                                                   : NULL;
}

void namenode_align(namenode *nn)
{
    const node *self = nn->self;
    nn->alignment = (rpc_alignment){state_id, receive};
    if (conf_get_or(node_settings(self), CONF_DFS_STATE_CONTEXT, self->group->observers != NULL))
        rpc_server_align(nn->servers[NAMENODE_CLIENT_PORT], &nn->alignment);
}

void namenode_state_advanced(void *context)
{
    rpc_server_state_advanced(((namenode *)context)->servers[NAMENODE_CLIENT_PORT]);
}

bool namenode_starts_observing(const node *self)
{
    const node_group *group = self->group;
    return group_is_ha(group) && !self->active &&
           conf_get_or(node_settings(self), CONF_DFS_OBSERVER,
                       group->observers && group->observers[self->index]);
}

bool namenode_authorize_ha(ha_target *target, rpc_incoming *call)
{
    return strcmp(rpc_incoming_method(call)->name, "getServiceStatus") == 0 ||
           namenode_is_superuser_or_throw((namenode *)target, call);
}

const char *namenode_why_not_ready(ha_target *target)
{
    return ((namenode *)target)->safe_mode ? "The NameNode is in safemode." : NULL;
}

const char *namenode_why_unhealthy(ha_target *target)
{
    return node_conf(target->self, CONF_DFS_UNHEALTHY_IN_SAFE_MODE) ? namenode_why_not_ready(target)
                                                                    : NULL;
}
