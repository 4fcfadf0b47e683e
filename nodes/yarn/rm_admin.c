/* ResourceManagerAdministrationProtocol, which an active serves to those in yarn.admin.acl. */
#include "nodes/yarn/resourcemanager.h"
#include "proto/yarn_admin.pb-c.h"

static void get_groups(void *context, rpc_incoming *call, const void *request)
{
    Yarn__GetGroupsForUserResponse response = YARN__GET_GROUPS_FOR_USER_RESPONSE__INIT;
    response.groups =
        guard_groups_of(((resourcemanager *)context)->self,
                        ((const Yarn__GetGroupsForUserRequest *)request)->user, &response.n_groups);
    rpc_reply(call, &response);
}

static rpc_handler refresh;

#define REFRESH(name)                                                                              \
    {                                                                                              \
        name, refresh, RPC_IDEMPOTENT, RPC_LOCK_NONE, RPC_MS, NULL                                 \
    }

static const rpc_method methods[] = {
    [GUARD_SERVICE_ACLS] = REFRESH("refreshServiceAcls"),
    [GUARD_PROXY_USERS] = REFRESH("refreshSuperUserGroupsConfiguration"),
    [GUARD_GROUPS] = REFRESH("refreshUserToGroupsMappings"),
    [GUARD_ADMIN_ACL] = REFRESH("refreshAdminAcls"),
    {"getGroupsForUser", get_groups, RPC_IDEMPOTENT, RPC_LOCK_NONE, 20 * RPC_US, NULL},
};

static void refresh(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    node *self = ((resourcemanager *)context)->self;
    const rpc_method *method = rpc_incoming_method(call);
    guard_refresh(self, (guard_part)(method - methods));
    node_note(self, "did %s", method->name);
    rpc_reply_empty(call);
}

static bool admit(void *context, rpc_incoming *call)
{
    node *self = ((resourcemanager *)context)->self;
    const rpc_method *method = rpc_incoming_method(call);
    if (method == &methods[GUARD_SERVICE_ACLS] && !node_conf(self, CONF_AUTHORIZATION))
        rpc_throw(call, YARN_EXCEPTION, "%s: Service Authorization (%s) not enabled.",
                  RPC_IO_EXCEPTION, conf_key_name(CONF_AUTHORIZATION));
    else if (!guard_is_yarn_admin(self, call))
        rpc_throw(call, method->handler == refresh ? YARN_EXCEPTION : RPC_IO_EXCEPTION,
                  "%s: User %s doesn't have permission to call '%s'", RPC_ACCESS_CONTROL_EXCEPTION,
                  rpc_incoming_user(call), method->name);
    else if (!self->active)
        rpc_throw(call, RPC_STANDBY_EXCEPTION, "ResourceManager %s is not Active!",
                  self->host.name);
    else
        return true;
    return false;
}

const rpc_protocol rm_admin_protocol = {
    .name = RPC_HADOOP "yarn.server.api.ResourceManagerAdministrationProtocolPB",
    .version = 1,
    .service = &yarn__resource_manager_administration_protocol_service__descriptor,
    .methods = methods,
    .method_count = RPC_COUNT(methods),
    .admit = admit,
};
