#include "nodes/security/policy.h"

#include <strings.h>

#include "nodes/hadoop.h"
#include "nodes/security/lists.h"
#include "nodes/security/login.h"

#define DEFAULT_SERVICE "service.authorization.default"

typedef struct service {
    const char *protocol;  /* after org.apache.hadoop. */
    const char *key;       /* between `security.` and `.acl` */
    bool is_for_datanodes; /* under Kerberos, only their principal may call */
} service;

static const service services[] = {
    {"hdfs.protocol.ClientProtocol", "client.protocol", false},
    {"hdfs.protocol.ClientDatanodeProtocol", "client.datanode.protocol", false},
    {"hdfs.server.protocol.DatanodeProtocol", "datanode.protocol", true},
    {"hdfs.server.protocol.DatanodeLifelineProtocol", "datanode.lifeline.protocol", true},
    {"hdfs.server.protocol.InterDatanodeProtocol", "inter.datanode.protocol", true},
    {"hdfs.server.protocol.NamenodeProtocol", "namenode.protocol", false},
    {"ha.HAServiceProtocol", "ha.service.protocol", false},
    {"ha.ZKFCProtocol", "zkfc.protocol", false},
    {"security.authorize.RefreshAuthorizationPolicyProtocol", "refresh.policy.protocol", false},
    {"security.RefreshUserMappingsProtocol", "refresh.user.mappings.protocol", false},
    {"tools.GetUserMappingsProtocol", "get.user.mappings.protocol", false},
    {"ipc.RefreshCallQueueProtocol", "refresh.callqueue.protocol", false},
    {"ipc.GenericRefreshProtocol", "refresh.generic.protocol", false},
    {"tracing.TraceAdminPB.TraceAdminService", "trace.protocol", false},
    {"yarn.api.ApplicationClientProtocolPB", "applicationclient.protocol", false},
    {"yarn.api.ApplicationMasterProtocolPB", "applicationmaster.protocol", false},
    {"yarn.api.ContainerManagementProtocolPB", "containermanagement.protocol", false},
    {"yarn.server.api.ResourceTrackerPB", "resourcetracker.protocol", false},
    {"yarn.server.api.ResourceManagerAdministrationProtocolPB",
     "resourcemanager-administration.protocol", false},
    {"yarn.server.nodemanager.api.LocalizationProtocolPB", "resourcelocalizer.protocol", false},
    {"mapreduce.v2.api.MRClientProtocolPB", "job.client.protocol", false},
};

static const service *find_service(const char *protocol)
{
    size_t prefix = strlen(RPC_HADOOP);
    for (size_t i = 0; strncmp(protocol, RPC_HADOOP, prefix) == 0 && i < RPC_COUNT(services); i++)
        if (strcmp(protocol + prefix, services[i].protocol) == 0)
            return &services[i];
    return NULL;
}

const char *service_key_named(const char *name)
{
    for (size_t i = 0; i < RPC_COUNT(services); i++)
        if (strcasecmp(name, services[i].key) == 0)
            return services[i].key;
    return strcasecmp(name, DEFAULT_SERVICE) == 0 ? DEFAULT_SERVICE : NULL;
}

static const char *text_at(const conf *settings, conf_key key, const char *part)
{
    const conf_value *value = conf_at(settings, key, part);
    return value ? value->text : NULL;
}

static const char *proxy_rule(node *self, conf_key key, conf_key rm_key, const char *real_user)
{
    const conf *settings = guard_files(self, GUARD_PROXY_USERS)->conf;
    const char *own =
        self->group->role == &resourcemanager_role ? text_at(settings, rm_key, real_user) : NULL;
    return own ? own : text_at(settings, key, real_user);
}

const char *why_not_impersonate(node *self, const rpc_caller *who)
{
    rpc_arena *arena = rpc_scratch(&self->host);
    const char *real = who->real_user, *shown = who->principal ? who->principal : real;
    if (!names_allow(self, guard_files(self, GUARD_GROUPS),
                     proxy_rule(self, CONF_PROXY_USERS, CONF_RM_PROXY_USERS, real),
                     proxy_rule(self, CONF_PROXY_GROUPS, CONF_RM_PROXY_GROUPS, real), who))
        return rpc_arena_format(arena, "User: %s is not allowed to impersonate %s", shown,
                                who->user);
    if (!hosts_include(self, proxy_rule(self, CONF_PROXY_HOSTS, CONF_RM_PROXY_HOSTS, real),
                       who->peer.ip))
        return rpc_arena_format(arena, "Unauthorized connection for super-user: %s from IP %s",
                                shown, rpc_ip_text(who->peer.ip).text);
    return NULL;
}

static const char *rule_of(node *self, const service *asked, conf_key key, const char *fallback)
{
    const conf *settings = guard_files(self, GUARD_SERVICE_ACLS)->conf;
    const char *text = text_at(settings, key, asked->key);
    if (!text)
        text = text_at(settings, key, DEFAULT_SERVICE);
    return text ? text : fallback;
}

/* As UserGroupInformation prints itself. */
static const char *describe(rpc_arena *arena, const rpc_caller *who)
{
    const char *login = who->real_user ? who->real_user : who->user;
    const char *real =
        rpc_arena_format(arena, "%s (auth:%s)", who->principal ? who->principal : login,
                         rpc_auth_method_name(who->method));
    return who->real_user ? rpc_arena_format(arena, "%s (auth:PROXY) via %s", who->user, real)
                          : real;
}

const char *why_not_call(node *self, const rpc_caller *who, const char *protocol)
{
    rpc_arena *arena = rpc_scratch(&self->host);
    if (!protocol)
        return "Null protocol not authorized";
    const service *asked = find_service(protocol);
    if (!asked)
        return rpc_arena_format(arena, "Unknown protocol: %s", protocol);
    const char *sole = asked->is_for_datanodes && login_is_secure(self)
                           ? login_setting(self, CONF_DATANODE_PRINCIPAL)
                           : NULL;
    bool is_sole = sole && who->principal && !who->real_user && strcmp(sole, who->principal) == 0;
    const node_files *known = guard_files(self, GUARD_GROUPS);
    if ((sole && !is_sole) ||
        !acl_allows(self, known, rule_of(self, asked, CONF_SERVICE_ACL, "*"), who) ||
        acl_allows(self, known, rule_of(self, asked, CONF_SERVICE_ACL_BLOCKED, ""), who))
        return rpc_arena_format(arena, "User %s is not authorized for protocol interface %s: %s%s",
                                describe(arena, who), protocol,
                                sole ? "this service is only accessible by "
                                     : "denied by configured ACL",
                                sole ? sole : "");
    uint32_t ip = who->peer.ip;
    if (!hosts_include(self, rule_of(self, asked, CONF_SERVICE_HOSTS, "*"), ip) ||
        hosts_include(self, rule_of(self, asked, CONF_SERVICE_HOSTS_BLOCKED, ""), ip))
        return rpc_arena_format(arena, "Host %s is not authorized for protocol interface %s",
                                rpc_ip_text(ip).text, protocol);
    return NULL;
}
