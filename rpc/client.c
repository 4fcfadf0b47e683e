/* The pool of connections. It is a tree, so that a master can call thousands of workers. */
#include "rpc/client_internal.h"

static int compare_texts(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a, b);
}

/* Hadoop's ConnectionId. */
static int compare_keys(const connection *a, const connection *b)
{
    const rpc_connection_options *x = &a->options, *y = &b->options;
    const int64_t pairs[][2] = {
        {(int64_t)rpc_address_key(a->server.address), (int64_t)rpc_address_key(b->server.address)},
        {(int64_t)a->protocol->version, (int64_t)b->protocol->version},
        {x->rpc_timeout_ns, y->rpc_timeout_ns},
        {x->ping, y->ping},
        {x->ping_interval_ns, y->ping_interval_ns},
        {x->max_idle_ns, y->max_idle_ns},
        {x->connect_policy.kind, y->connect_policy.kind},
        {x->connect_policy.max_retries, y->connect_policy.max_retries},
        {x->connect_policy.sleep_ns, y->connect_policy.sleep_ns},
    };
    for (size_t i = 0; i < RPC_COUNT(pairs); i++)
        if (pairs[i][0] != pairs[i][1])
            return pairs[i][0] < pairs[i][1] ? -1 : 1;
    int order = compare_texts(a->protocol->name, b->protocol->name);
    if (!order && x->credentials != y->credentials)
        order = rpc_credentials_compare(x->credentials, y->credentials);
    return order ? order : compare_texts(x->user, y->user);
}

RB_GENERATE_INTERNAL(connection_pool, rpc_connection, link, compare_keys,
                     __attribute__((unused)) static)

void rpc_client_send(rpc_client *client, const rpc_endpoint *server,
                     const rpc_connection_options *options, rpc_outgoing *call)
{
    connection wanted = {
        .client = client,
        .host = client->host,
        .server = *server,
        .protocol = call->stub->protocol,
        .timer_due_ns = RPC_NEVER,
        .options = *options,
    };
    connection *self = RB_FIND(connection_pool, &client->connections, &wanted);
    if (!self) {
        self = rpc_copy(&client->host->heap, &wanted, sizeof wanted);
        if (options->credentials)
            self->options.credentials =
                &rpc_client_login_create(client->host, options->credentials)->credentials;
        TAILQ_INIT(&self->calls);
        RB_INSERT(connection_pool, &client->connections, self);
        rpc_connection_start(self);
    }
    rpc_connection_send(self, call);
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
