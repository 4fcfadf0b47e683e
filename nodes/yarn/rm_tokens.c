/* The tokens that the ResourceManager gives. The key of an application's AMRM tokens is stored with
 * it, so they outlast a failover. Each active draws new keys for the nodes, as in Hadoop. */
#include "nodes/yarn/attempt.h"

void rm_draw_amrm_key(resourcemanager *rm, Yarn__StoredApplication *record)
{
    yarn_key key = yarn_key_draw(rm->self);
    record->token_key_id = key.id;
    YARN_SET(record, token_key, 0);
    for (size_t i = 0; i < sizeof key.secret.bytes; i++)
        record->token_key |= (uint64_t)key.secret.bytes[i] << 8 * i;
}

static yarn_key amrm_key(const application *app)
{
    yarn_key key = {.id = app->record.token_key_id};
    for (size_t i = 0; i < sizeof key.secret.bytes; i++)
        key.secret.bytes[i] = (uint8_t)(app->record.token_key >> 8 * i);
    return key;
}

yarn_token *rm_amrm_token(const attempt *self)
{
    rpc_host *host = rm_host(self->app->rm);
    yarn_key key = amrm_key(self->app);
    Yarn__AMRMTokenIdentifier identifier = YARN__AMRMTOKEN_IDENTIFIER__INIT;
    identifier.attempt_id = attempt_id_of(host, self->key);
    YARN_SET(&identifier, key_id, key.id);
    return yarn_token_sign(host, &key, &identifier, AMRM_TOKEN_KIND, "");
}

/* The last attempt's token still works after the end, so that its master can learn of that. */
bool rm_find_amrm_token(void *context, rpc_bytes identifier, rpc_token_secret *secret,
                        rpc_exception *refusal)
{
    resourcemanager *rm = context;
    rpc_host *host = rm_host(rm);
    const Yarn__AMRMTokenIdentifier *named =
        rpc_message_decode(rpc_scratch(host), &yarn__amrmtoken_identifier__descriptor, identifier);
    container_key caller_key = attempt_key_of(named ? named->attempt_id : NULL);
    const application *app = named ? rm_application_of(rm, caller_key) : NULL;
    bool is_current = app && app->record.has_token_key && app->record.attempt == caller_key.attempt;
    if (is_current && named->key_id == app->record.token_key_id) {
        yarn_key key = amrm_key(app);
        return yarn_token_accept(host, &key, identifier, caller_key, secret);
    }
    refusal->message = rpc_arena_format(rpc_scratch(host),
                                        is_current ? "Invalid AMRMToken from %s"
                                                   : "%s not found in AMRMTokenSecretManager.",
                                        attempt_name(host, caller_key));
    return false;
}

Yarn__NodeId *rm_reachable_node_id(rpc_host *host, const managed_node *nm)
{
    Yarn__NodeId *id = YARN_NEW(host, node_id);
    *id = yarn_node_id(nm->own ? yarn_reachable_host(nm->own) : nm->worker.name, nm->port);
    return id;
}

static char *address_of(rpc_host *host, const Yarn__NodeId *id, int32_t port)
{
    return rpc_arena_format(rpc_scratch(host), "%s:%d", id->host, port);
}

Yarn__NMToken *rm_nm_token(const attempt *self, const managed_node *nm)
{
    resourcemanager *rm = self->app->rm;
    rpc_host *host = rm_host(rm);
    Yarn__NMToken *given = YARN_NEW(host, nmtoken);
    Yarn__NMTokenIdentifier identifier = YARN__NMTOKEN_IDENTIFIER__INIT;
    identifier.attempt_id = attempt_id_of(host, self->key);
    identifier.node_id = given->node_id = rm_reachable_node_id(host, nm);
    identifier.submitter = self->app->record.user;
    YARN_SET(&identifier, key_id, rm->keys.nm.id);
    given->token = yarn_token_sign(host, &rm->keys.nm, &identifier, NM_TOKEN_KIND,
                                   address_of(host, given->node_id, nm->port));
    return given;
}

Yarn__Container *rm_describe_container(const rm_container *container)
{
    const application *app = container->owner->app;
    resourcemanager *rm = app->rm;
    rpc_host *host = rm_host(rm);
    Yarn__Container *described = YARN_NEW(host, container);
    Yarn__ContainerTokenIdentifier identifier = YARN__CONTAINER_TOKEN_IDENTIFIER__INIT;
    identifier.container_id = described->id = container_id_of(host, container->key);
    identifier.resource = described->resource = YARN_NEW(host, resource);
    *described->resource = yarn_resource(container->memory_mb, 1);
    identifier.priority = described->priority = YARN_NEW(host, priority);
    YARN_SET(described->priority, priority, (int32_t)container->ask_key[0]);
    YARN_SET(described, allocation_request_id, container->ask_key[1]);
    described->node_id = rm_reachable_node_id(host, container->node);
    described->node_http_address = address_of(host, described->node_id, container->node->http_port);

    identifier.node_address = address_of(host, described->node_id, container->node->port);
    identifier.submitter = app->record.user;
    YARN_SET(&identifier, expiry_ms,
             rpc_wall_ms(host) + node_conf(rm->self, CONF_YARN_CONTAINER_EXPIRY) / RPC_MS);
    YARN_SET(&identifier, key_id, rm->keys.container.id);
    YARN_SET(&identifier, rm_identifier, rm->cluster_timestamp);
    described->container_token = yarn_token_sign(host, &rm->keys.container, &identifier,
                                                 CONTAINER_TOKEN_KIND, identifier.node_address);
    return described;
}
