#include "nodes/security/login.h"

#include <sys/random.h>

#include "nodes/hadoop.h"
#include "nodes/security/short_name.h"

/* A stand-in ticket is this, the principal and the effective user, each ending with a NUL. */
#define TICKET_MARK "rpcsim ticket"
#define HOST_PATTERN "/_HOST@"

/* The credentials that all nodes of one group, with the same settings, show to one kind of server.
 */
typedef struct shared_login {
    rpc_map_entry entry;
    struct login_purpose {
        const node_group *group;
        const conf *settings;
        const node_role *server_role;
        const char *user;
        const node *member; /* where each of the group may have its own principal; or NULL */
    } purpose;
    const char *user;
    rpc_credentials credentials;
} shared_login;

typedef struct kept_token {
    rpc_map_entry entry;
    rpc_token token;
} kept_token;

/* On the loop's heap. */
struct cluster_logins {
    rpc_secret_key key;
    rpc_map logins;
    rpc_map tokens; /* by user */
};

static rpc_heap *run_heap(const node *self)
{
    return &self->host.loop->heap;
}

rpc_secret_key login_draw_key(node *self, rpc_random *random)
{
    rpc_loop *loop = self->host.loop;
    rpc_secret_key key = rpc_secret_key_draw(random);
    if (!self->cluster->is_simulated && getentropy(key.bytes, sizeof key.bytes) != 0)
        loop->stopped = !rpc_fail(&loop->problem, RPC_EXIT_MACHINE, "cannot draw a random key");
    return key;
}

static struct cluster_logins *logins_of(node *self)
{
    node_cluster *cluster = self->cluster;
    if (cluster->logins)
        return cluster->logins;
    cluster->logins = RPC_NEW(run_heap(self), struct cluster_logins);
    rpc_random random = rpc_random_stream(self->host.loop->seed, "key", "cluster");
    cluster->logins->key = login_draw_key(self, &random);
    return cluster->logins;
}

rpc_bytes login_cluster_key(node *self)
{
    return rpc_secret_key_bytes(&logins_of(self)->key);
}

const daemon_keys *login_keys_of(const node_role *role)
{
    static const daemon_keys daemons[] = {
        {&namenode_role, CONF_NAMENODE_PRINCIPAL, CONF_NAMENODE_KEYTAB},
        {&zkfc_role, CONF_NAMENODE_PRINCIPAL, CONF_NAMENODE_KEYTAB},
        {&datanode_role, CONF_DATANODE_PRINCIPAL, CONF_DATANODE_KEYTAB},
        {&resourcemanager_role, CONF_RM_PRINCIPAL, CONF_RM_KEYTAB},
        {&nodemanager_role, CONF_NM_PRINCIPAL, CONF_NM_KEYTAB},
    };
    for (size_t i = 0; i < RPC_COUNT(daemons); i++)
        if (daemons[i].role == role)
            return &daemons[i];
    return NULL;
}

bool login_is_secure(const node *self)
{
    return node_conf(self, CONF_AUTHENTICATION) != 0;
}

unsigned login_protections(const node *self)
{
    return (unsigned)node_conf(self, CONF_RPC_PROTECTION);
}

/* A helper goes by the keys of the node that it helps. */
static const node *machine_of(const node *self)
{
    return &self->cluster->nodes[self->host.machine];
}

const char *login_setting(node *self, conf_key key)
{
    const conf_value *value = conf_at(node_settings(self), key, machine_of(self)->host.name);
    rpc_arena *arena = rpc_scratch(&self->host);
    const char *text = value ? conf_trim(rpc_arena_format(arena, "%s", value->text)) : "";
    const char *pattern = strstr(text, HOST_PATTERN);
    if (pattern)
        text = rpc_arena_format(arena, "%.*s/localhost@%s", (int)(pattern - text), text,
                                pattern + strlen(HOST_PATTERN));
    return *text ? node_share_text(self, text) : NULL;
}

const char *login_short_name(node *self, const char *name)
{
    const daemon_keys *keys = login_keys_of(self->group->role);
    const char *own = keys && login_is_secure(self) ? login_setting(self, keys->principal) : NULL;
    const char *realm = own ? strchr(own, '@') : NULL;
    const char *rules = conf_text(node_settings(self), CONF_AUTH_TO_LOCAL);
    return short_name_of(rpc_scratch(&self->host), rules, realm ? realm + 1 : NULL, name);
}

const char *login_daemon_user(node *self)
{
    const daemon_keys *keys = login_keys_of(self->group->role);
    const char *principal =
        keys && login_is_secure(self) ? login_setting(self, keys->principal) : NULL;
    const char *user = principal ? login_short_name(self, principal) : NULL;
    return user ? node_share_text(self, user) : self->cluster->superuser;
}

static rpc_token copy_token(const node *self, rpc_bytes identifier, rpc_bytes password)
{
    rpc_heap *heap = run_heap(self);
    return (rpc_token){{rpc_copy(heap, identifier.bytes, identifier.size), identifier.size},
                       {rpc_copy(heap, password.bytes, password.size), password.size}};
}

static rpc_token make_ticket(node *self, const char *principal, const char *user)
{
    rpc_buffer identifier = {0};
    const char *fields[] = {TICKET_MARK, principal, user};
    for (size_t i = 0; i < RPC_COUNT(fields); i++)
        rpc_buffer_append(&identifier, &rpc_scratch(&self->host)->overflow, fields[i],
                          strlen(fields[i]) + 1);
    rpc_token_secret secret;
    rpc_secret_sign(login_cluster_key(self), rpc_buffer_bytes(&identifier), &secret);
    return copy_token(self, rpc_buffer_bytes(&identifier), rpc_secret_password(&secret));
}

/* Only a simulation's own nodes can send one, so what follows the mark is sound. */
const char *login_ticket_principal(const node *self, rpc_bytes identifier)
{
    return self->cluster->is_simulated && identifier.size > sizeof TICKET_MARK &&
                   memcmp(identifier.bytes, TICKET_MARK, sizeof TICKET_MARK) == 0
               ? (const char *)identifier.bytes + sizeof TICKET_MARK
               : NULL;
}

bool login_check_ticket(node *self, rpc_bytes identifier, rpc_token_secret *secret)
{
    const char *principal = login_ticket_principal(self, identifier);
    const char *user = principal + strlen(principal) + 1;
    const char *real_user = login_short_name(self, principal);
    secret->user = login_short_name(self, user);
    secret->real_user = strcmp(user, principal) != 0 ? real_user : NULL;
    rpc_secret_sign(login_cluster_key(self), identifier, secret);
    return real_user && secret->user;
}

static bool uses_kept_token(const shared_login *login)
{
    return login->purpose.group->uses_token && login->purpose.server_role == &namenode_role;
}

static void log_in(node *self, const node *server, shared_login *login)
{
    const node_group *group = self->group;
    rpc_credentials *credentials = &login->credentials;
    *credentials = (rpc_credentials){
        .real_user = group->real_user,
        .protections = login_protections(self),
        .secure = login_is_secure(self),
        .allow_simple_fallback = node_conf(self, CONF_IPC_SIMPLE_FALLBACK),
        .keytab = group->keytab,
    };
    login->user = login->purpose.user;
    const char *principal = group->real_user ? group->real_user : login->user;
    /* The implied administrator acts as the daemon that it calls. */
    const daemon_keys *own =
        login_keys_of(group->role == &haadmin_role ? server->group->role : group->role);
    if (own) {
        principal = credentials->secure ? login_setting(self, own->principal) : NULL;
        login->user = principal = principal ? principal : self->cluster->superuser;
        credentials->keytab = login_setting(self, own->keytab);
    }
    if (uses_kept_token(login))
        credentials->token = login_kept_token(self, group->user);
    if (!credentials->secure || group->uses_token)
        return;
    if (!self->cluster->is_simulated) {
        credentials->principal = credentials->keytab ? principal : NULL;
        credentials->server_principal =
            login_setting(self, login_keys_of(server->group->role)->principal);
    } else {
        credentials->token = make_ticket(self, principal, login->user);
        credentials->prefers_simple = true; /* a server that offers it has no Kerberos */
    }
}

void login_apply(node *self, const node *server, rpc_connection_options *connection)
{
    login_apply_as(self, server, self->group->user, connection);
}

void login_apply_as(node *self, const node *server, const char *user,
                    rpc_connection_options *connection)
{
    const node_group *group = self->group;
    bool matters = login_is_secure(self) || node_conf(self, CONF_AUTHORIZATION) ||
                   group->real_user || group->uses_token;
    if (!matters || connection->credentials || !login_keys_of(server->group->role))
        return;
    const daemon_keys *own = login_keys_of(group->role);
    struct login_purpose purpose = {group, node_settings(self), server->group->role, user,
                                    own && conf_key_takes_suffix(own->principal) ? self : NULL};
    rpc_map *logins = &logins_of(self)->logins;
    shared_login *login = rpc_map_find(logins, &purpose, sizeof purpose);
    if (!login) {
        login = RPC_NEW(run_heap(self), shared_login);
        login->purpose = purpose;
        rpc_map_add(logins, run_heap(self), login, &login->purpose, sizeof purpose);
        log_in(self, server, login);
    }
    connection->user = login->user;
    connection->credentials = &login->credentials;
}

rpc_token login_kept_token(node *self, const char *user)
{
    const kept_token *kept = rpc_map_find(&logins_of(self)->tokens, user, strlen(user));
    return kept ? kept->token : (rpc_token){0};
}

void login_keep_token(node *self, const char *user, rpc_token token)
{
    struct cluster_logins *all = logins_of(self);
    kept_token *kept = RPC_MAP_NAMED(&all->tokens, run_heap(self), kept_token, user);
    rpc_free((void *)kept->token.identifier.bytes);
    rpc_free((void *)kept->token.password.bytes);
    kept->token = copy_token(self, token.identifier, token.password);
    for (shared_login *login = rpc_map_first(&all->logins); login; login = rpc_map_next(login))
        if (uses_kept_token(login) && strcmp(login->user, user) == 0)
            login->credentials.token = kept->token;
}
