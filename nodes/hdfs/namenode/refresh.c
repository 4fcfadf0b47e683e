/* The refresh protocols and GetUserMappingsProtocol. As in Hadoop, a standby serves them too, and
 * only their service ACLs say who may call. */
#include "nodes/hdfs/fs/inode.h"
#include "nodes/hdfs/namenode/namenode.h"
#include "proto/admin.pb-c.h"

static void refresh(namenode *nn, guard_part part, rpc_incoming *call)
{
    guard_refresh(nn->self, part);
    node_note(nn->self, "did %s", rpc_incoming_method(call)->name);
    rpc_reply_empty(call);
}

static void refresh_service_acl(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    if (node_conf(((namenode *)context)->self, CONF_AUTHORIZATION))
        refresh(context, GUARD_SERVICE_ACLS, call);
    else
        rpc_throw(call, RPC_AUTHORIZATION_EXCEPTION, "Service Level Authorization not enabled!");
}

static void refresh_groups(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    namenode *nn = context;
    refresh(nn, GUARD_GROUPS, call);
    const node_files *known = guard_files(nn->self, GUARD_GROUPS);
    nn->tree->limits.users = known->users;
    nn->tree->limits.user_count = known->user_count;
}

static void refresh_proxy_users(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    refresh(context, GUARD_PROXY_USERS, call);
}

static void get_groups(void *context, rpc_incoming *call, const void *request)
{
    Admin__GetGroupsForUserResponse response = ADMIN__GET_GROUPS_FOR_USER_RESPONSE__INIT;
    response.groups = guard_groups_of(((namenode *)context)->self,
                                      ((const Admin__GetGroupsForUserRequest *)request)->user,
                                      &response.n_groups);
    rpc_reply(call, &response);
}

static const rpc_method methods[] = {
    {"refreshServiceAcl", refresh_service_acl, RPC_IDEMPOTENT, RPC_LOCK_NONE, RPC_MS, NULL},
    {"getGroupsForUser", get_groups, RPC_IDEMPOTENT, RPC_LOCK_NONE, 20 * RPC_US, NULL},
    {"refreshUserToGroupsMappings", refresh_groups, RPC_IDEMPOTENT, RPC_LOCK_NONE, RPC_MS, NULL},
    {"refreshSuperUserGroupsConfiguration", refresh_proxy_users, RPC_IDEMPOTENT, RPC_LOCK_NONE,
     RPC_MS, NULL},
};

#define PROTOCOL(wire_name, descriptor, first, count)                                              \
    {                                                                                              \
        .name = RPC_HADOOP wire_name, .version = 1,                                                \
        .service = &admin__##descriptor##_protocol_service__descriptor,                            \
        .methods = &methods[first], .method_count = (count)                                        \
    }

const rpc_protocol refresh_policy_protocol = PROTOCOL(
    "security.authorize.RefreshAuthorizationPolicyProtocol", refresh_authorization_policy, 0, 1);
const rpc_protocol get_user_mappings_protocol =
    PROTOCOL("tools.GetUserMappingsProtocol", get_user_mappings, 1, 1);
const rpc_protocol refresh_user_mappings_protocol =
    PROTOCOL("security.RefreshUserMappingsProtocol", refresh_user_mappings, 2, 2);
