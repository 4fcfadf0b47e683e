#include "nodes/yarn/state_store.h"

#include "nodes/ha/zk.h"
#include "rpc/message.h"

typedef struct store_write {
    STAILQ_ENTRY(store_write) link;
    rpc_callback *done;
    void *context;
    size_t key_size;
    bool has_value;
    rpc_buffer bytes; /* the key, then the value */
} store_write;

struct state_store {
    node *self;
    const state_store_ops *ops;
    void *context;
    rpc_client *client;
    rpc_proxy *zk; /* NULL with recovery off */
    uint64_t epoch;
    rpc_timer timer;
    STAILQ_HEAD(, store_write) writes; /* the first is under way */
};

static void send_first(state_store *store);

static void drop_first(state_store *store)
{
    store_write *first = STAILQ_FIRST(&store->writes);
    STAILQ_REMOVE_HEAD(&store->writes, link);
    rpc_buffer_free(&first->bytes);
    rpc_free(first);
}

static void lose(state_store *store, const rpc_exception *error)
{
    state_store_cancel(store);
    store->ops->lost(store->context, error->remote ? "another ResourceManager took the state store"
                                                   : "it cannot reach the state store");
}

static void finish_write(void *context)
{
    state_store *store = context;
    store_write finished = *STAILQ_FIRST(&store->writes);
    drop_first(store);
    if (!STAILQ_EMPTY(&store->writes))
        send_first(store);
    if (finished.done)
        finished.done(finished.context);
}

static void on_stored(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    if (error)
        lose(context, error);
    else
        finish_write(context);
}

static void send_first(state_store *store)
{
    if (!store->zk) {
        rpc_timer_start(&store->self->host, &store->timer, 0, finish_write, store);
        return;
    }
    const store_write *first = STAILQ_FIRST(&store->writes);
    Zk__StoreRequest request = ZK__STORE_REQUEST__INIT;
    request.epoch = store->epoch;
    request.key = (ProtobufCBinaryData){first->key_size, first->bytes.bytes};
    request.has_value = first->has_value;
    request.value = (ProtobufCBinaryData){first->bytes.size - first->key_size,
                                          first->bytes.bytes + first->key_size};
    rpc_call(store->zk, "store", &request, on_stored, store);
}

void state_store_put(state_store *store, rpc_bytes key, const void *message, rpc_callback *done,
                     void *context)
{
    rpc_heap *heap = &store->self->host.heap;
    store_write *write = RPC_NEW(heap, store_write);
    *write = (store_write){
        .done = done, .context = context, .key_size = key.size, .has_value = message != NULL};
    rpc_buffer_append(&write->bytes, heap, key.bytes, key.size);
    if (message)
        rpc_message_append(&write->bytes, heap, message);
    STAILQ_INSERT_TAIL(&store->writes, write, link);
    if (STAILQ_FIRST(&store->writes) == write)
        send_first(store);
}

static void on_loaded(void *context, const void *message, const rpc_exception *error)
{
    state_store *store = context;
    const Zk__LoadResponse *response = message;
    if (error) {
        lose(store, error);
        return;
    }
    store->epoch = response->epoch;
    rpc_arena *scratch = RPC_NEW(&store->self->host.heap, rpc_arena);
    for (size_t i = 0; i < response->n_values; i++) {
        store->ops->recover(store->context, rpc_binary_bytes(response->values[i]), scratch);
        rpc_arena_reset(scratch);
    }
    rpc_free(scratch);
    store->ops->loaded(store->context);
}

void state_store_load(state_store *store)
{
    Zk__Empty request = ZK__EMPTY__INIT;
    if (store->zk)
        rpc_call(store->zk, "load", &request, on_loaded, store);
    else
        rpc_timer_start(&store->self->host, &store->timer, 0, store->ops->loaded, store->context);
}

int64_t state_store_epoch(const state_store *store)
{
    return (int64_t)store->epoch - ZK_FIRST_EPOCH;
}

void state_store_cancel(state_store *store)
{
    rpc_timer_stop(&store->self->host, &store->timer);
    if (store->zk)
        rpc_proxy_cancel(store->zk);
    while (!STAILQ_EMPTY(&store->writes))
        drop_first(store);
}

state_store *state_store_create(node *self, const state_store_ops *ops, void *context)
{
    static const char *const connection_loss[] = {RPC_CONNECT_EXCEPTION,
                                                  (RPC_CONNECT_TIMEOUT_EXCEPTION),
                                                  RPC_EOF_EXCEPTION,
                                                  RPC_SOCKET_EXCEPTION,
                                                  RPC_SOCKET_TIMEOUT_EXCEPTION,
                                                  RPC_IO_EXCEPTION,
                                                  NULL};
    state_store *store = RPC_NEW(&self->host.heap, state_store);
    *store = (state_store){.self = self,
                           .ops = ops,
                           .context = context,
                           .client = rpc_client_create(&self->host),
                           .epoch = ZK_FIRST_EPOCH};
    STAILQ_INIT(&store->writes);
    if (!group_recovers(self->group))
        return store;
    rpc_proxy_options options = zk_proxy_options(self, self->group);
    /* A real session's pings keep a slow write from timing out. */
    options.connection.rpc_timeout_ns = RPC_MAX(options.connection.rpc_timeout_ns, RPC_MINUTE);
    options.policy = (rpc_retry_policy){
        .kind = RPC_RETRY_FIXED,
        .max_retries = (int32_t)node_conf(self, CONF_ZK_RETRIES),
        .sleep_ns = node_conf(self, CONF_ZK_RETRY_INTERVAL),
        .classes = connection_loss,
    };
    store->zk = node_proxy_to(store->client, options, node_find(self, &zk_role), 0);
    return store;
}

void state_store_destroy(state_store *store)
{
    state_store_cancel(store);
    rpc_proxy_destroy(store->zk);
    rpc_client_destroy(store->client);
    rpc_free(store);
}
