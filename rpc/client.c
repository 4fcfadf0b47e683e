/* The pool of connections. It is a tree, so that a master can call thousands of workers. */
#include "rpc/client_internal.h"
#include "rpc/shared.h"

static int compare_texts(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a, b);
}

#define ORDER_BY(a, b)                                                                             \
    if ((a) != (b))                                                                                \
    return (a) < (b) ? -1 : 1

static int compare_options(const rpc_connection_options *a, const rpc_connection_options *b)
{
    ORDER_BY(a->rpc_timeout_ns, b->rpc_timeout_ns);
    ORDER_BY(a->ping, b->ping);
    ORDER_BY(a->ping_interval_ns, b->ping_interval_ns);
    ORDER_BY(a->max_idle_ns, b->max_idle_ns);
    ORDER_BY(a->connect_policy.kind, b->connect_policy.kind);
    ORDER_BY(a->connect_policy.max_retries, b->connect_policy.max_retries);
    ORDER_BY(a->connect_policy.sleep_ns, b->connect_policy.sleep_ns);
    return 0;
}

static int compare_keys(const connection_key *a, const connection_key *b)
{
    ORDER_BY(rpc_address_key(a->server.address), rpc_address_key(b->server.address));
    ORDER_BY((int64_t)a->protocol->version, (int64_t)b->protocol->version);
    int order = compare_options(a->options, b->options);
    if (!order)
        order = compare_texts(a->protocol->name, b->protocol->name);
    if (!order && a->credentials != b->credentials)
        order = rpc_credentials_compare(a->credentials, b->credentials);
    return order ? order : compare_texts(a->options->user, b->options->user);
}

static int compare_connections(const connection *a, const connection *b)
{
    return compare_keys(&a->key, &b->key);
}

RB_GENERATE_INTERNAL(connection_pool, rpc_connection, link, compare_connections,
                     __attribute__((unused)) static)

static connection *add_connection(rpc_client *client, connection_key key)
{
    rpc_host *host = client->host;
    rpc_connection_options common = *key.options;
    common.credentials = NULL;
    key.options = rpc_share(host->loop, &common, sizeof common);
    if (key.credentials)
        key.credentials = &rpc_client_login_create(host, key.credentials)->credentials;
    connection *self = RPC_NEW(&host->heap, connection);
    self->client = client;
    self->key = key;
    self->timer_due_ns = RPC_NEVER;
    TAILQ_INIT(&self->calls);
    RB_INSERT(connection_pool, &client->connections, self);
    rpc_connection_start(self);
    return self;
}

void rpc_client_send(rpc_client *client, const rpc_endpoint *server,
                     const rpc_connection_options *options, rpc_outgoing *call)
{
    connection wanted;
    wanted.key = (connection_key){*server, call->stub->protocol, options, options->credentials};
    connection *self = RB_FIND(connection_pool, &client->connections, &wanted);
    rpc_connection_send(self ? self : add_connection(client, wanted.key), call);
}

void rpc_client_forget(connection *self)
{
    RB_REMOVE(connection_pool, &self->client->connections, self);
}

int32_t rpc_next_call_id(rpc_host *host)
{
    int32_t id = host->next_call_id;
    host->next_call_id = id == INT32_MAX ? 0 : id + 1;
    return id;
}

rpc_client *rpc_client_create(rpc_host *host)
{
    rpc_client *client = RPC_NEW(&host->heap, rpc_client);
    client->host = host;
    rpc_random_uuid(&host->random, client->id);
    return client;
}

void rpc_client_destroy(rpc_client *client)
{
    while (!RB_EMPTY(&client->connections))
        rpc_connection_close(RB_ROOT(&client->connections), NULL);
    rpc_free(client);
}

rpc_host *rpc_client_host(const rpc_client *client)
{
    return client->host;
}
