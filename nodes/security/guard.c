#include "nodes/security/guard.h"

#include <errno.h>
#include <unistd.h>

#include "nodes/security/lists.h"
#include "nodes/security/login.h"
#include "nodes/security/policy.h"

typedef struct guarded_port {
    node *self;
    rpc_security security;
    token_finder *find;
    void *context;
} guarded_port;

/* One block on the node's host. */
struct node_guard {
    node_files parts[GUARD_PART_COUNT];
    guarded_port ports[NODE_MAX_PORTS];
};

static rpc_caller with_ticket_read(const node *self, rpc_caller who)
{
    const char *principal = login_ticket_principal(self, who.token_identifier);
    if (principal) {
        who.principal = principal;
        who.method = RPC_AUTH_KERBEROS;
        who.token_identifier = (rpc_bytes){0};
    }
    return who;
}

rpc_caller guard_caller(node *self, const rpc_incoming *call)
{
    return with_ticket_read(self, rpc_incoming_caller(call));
}

static bool find_token(void *context, rpc_bytes identifier, rpc_token_secret *secret,
                       rpc_exception *refusal)
{
    const guarded_port *port = context;
    const char *principal = login_ticket_principal(port->self, identifier);
    if (principal && login_is_secure(port->self)) {
        *refusal = (rpc_exception){
            RPC_ACCESS_CONTROL_EXCEPTION,
            rpc_arena_format(rpc_scratch(&port->self->host), "No rules applied to %s", principal),
            true};
        return login_check_ticket(port->self, identifier, secret);
    }
    refusal->message = "This port takes no tokens";
    return port->find && port->find(port->context, identifier, secret, refusal);
}

static const char *short_name(void *context, const char *name)
{
    return login_short_name(((guarded_port *)context)->self, name);
}

static bool authorize(void *context, const rpc_caller *peer, const char *protocol,
                      rpc_exception *refusal)
{
    node *self = ((guarded_port *)context)->self;
    rpc_caller who = with_ticket_read(self, *peer);
    const char *why =
        who.real_user && who.method != RPC_AUTH_TOKEN ? why_not_impersonate(self, &who) : NULL;
    if (!why && node_conf(self, CONF_AUTHORIZATION))
        why = why_not_call(self, &who, protocol);
    refusal->message = why;
    return !why;
}

static void require_keytab(node *self, rpc_security *security)
{
    const daemon_keys *keys = login_keys_of(self->group->role);
    rpc_loop *loop = self->host.loop;
    security->principal = login_setting(self, keys->principal);
    security->keytab = login_setting(self, keys->keytab);
    if (!security->principal || !security->keytab)
        loop->stopped =
            !rpc_fail(&loop->problem, RPC_EXIT_INPUT, "%s: Kerberos over TCP needs %s and %s",
                      self->host.name, conf_key_name(keys->principal), conf_key_name(keys->keytab));
    else if (access(security->keytab, R_OK) != 0)
        loop->stopped =
            !rpc_fail(&loop->problem, RPC_EXIT_INPUT, "%s: cannot read %s, %s: %s", self->host.name,
                      conf_key_name(keys->keytab), security->keytab, strerror(errno));
}

static struct node_guard *guard_of(node *self)
{
    if (self->guard)
        return self->guard;
    struct node_guard *guard = self->guard = RPC_NEW(&self->host.heap, struct node_guard);
    for (guard_part part = 0; part < GUARD_PART_COUNT; part++)
        guard->parts[part] = node_files_at_start(self);
    rpc_security security = {.methods = RPC_AUTH_SIMPLE,
                             .protections = login_protections(self),
                             .find_token = find_token,
                             .short_name = short_name,
                             .authorize = authorize};
    if (login_is_secure(self))
        security.methods = self->cluster->is_simulated ? RPC_AUTH_TOKEN : RPC_AUTH_KERBEROS;
    if (security.methods == RPC_AUTH_KERBEROS)
        require_keytab(self, &security);
    for (guarded_port *port = guard->ports; port < guard->ports + NODE_MAX_PORTS; port++) {
        *port = (guarded_port){.self = self, .security = security};
        port->security.context = port;
    }
    return guard;
}

const rpc_security *guard_security(node *self, size_t port_index)
{
    return login_keys_of(self->group->role) ? &guard_of(self)->ports[port_index].security : NULL;
}

void guard_accept_tokens(node *self, size_t port_index, token_finder *find, void *context,
                         bool only)
{
    guarded_port *port = &guard_of(self)->ports[port_index];
    port->find = find;
    port->context = context;
    port->security.methods = RPC_AUTH_TOKEN | (only ? 0 : port->security.methods);
}

bool guard_is_yarn_admin(node *self, const rpc_incoming *call)
{
    rpc_caller who = guard_caller(self, call);
    const char *acl = conf_text(guard_files(self, GUARD_ADMIN_ACL)->conf, CONF_YARN_ADMIN_ACL);
    return strcmp(who.user, login_daemon_user(self)) == 0 ||
           acl_allows(self, guard_files(self, GUARD_GROUPS), acl, &who);
}

void guard_refresh(node *self, guard_part part)
{
    guard_of(self)->parts[part] = node_files_now(self);
}

const node_files *guard_files(node *self, guard_part part)
{
    return &guard_of(self)->parts[part];
}

char **guard_groups_of(node *self, const char *user, size_t *count)
{
    const cluster_user *known = node_files_user(guard_files(self, GUARD_GROUPS), user);
    *count = known ? known->group_count : 0;
    return known ? (char **)known->groups : NULL;
}
