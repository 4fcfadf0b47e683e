#include "nodes/ha/admins.h"

#include "nodes/hadoop.h"
#include "nodes/security/guard.h"
#include "nodes/security/lists.h"
#include "nodes/security/login.h"

static bool is_hdfs_admin(node *self, const rpc_incoming *call)
{
    rpc_caller who = guard_caller(self, call);
    return strcmp(who.user, login_daemon_user(self)) == 0 ||
           acl_allows(self, guard_files(self, GUARD_GROUPS),
                      conf_text(node_settings(self), CONF_DFS_ADMINISTRATORS), &who);
}

bool ha_is_admin_or_throw(node *self, rpc_incoming *call)
{
    bool is_yarn = self->group->role == &resourcemanager_role;
    if (is_yarn ? guard_is_yarn_admin(self, call) : is_hdfs_admin(self, call))
        return true;
    rpc_throw(call, RPC_ACCESS_CONTROL_EXCEPTION, "User %s is not listed in %s",
              rpc_incoming_user(call),
              conf_key_name(is_yarn ? CONF_YARN_ADMIN_ACL : CONF_DFS_ADMINISTRATORS));
    return false;
}
