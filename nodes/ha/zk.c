/* One node that stands for a ZooKeeper ensemble: sessions, one election lock for each master
 * group, and the ResourceManager's state store. All of that is durable; after a restart every
 * session gets a whole timeout again. */
#include "nodes/ha/zk.h"

#include <string.h>

#include "nodes/phase.h"
#include "rpc/map.h"

enum {
    PINGS_PER_TIMEOUT = 3
};

typedef struct lock {
    uint64_t holder;
    bool has_breadcrumb;
    uint32_t breadcrumb;
} lock;

typedef struct session {
    rpc_map_entry entry;
    uint64_t id;
    lock *lock;
    int64_t timeout_ns, next_ping_ns;
    /* These belong to the incarnation. */
    struct zk *server;
    rpc_timer expiry, ping;
    rpc_incoming *watch;
} session;

typedef struct stored_value {
    rpc_map_entry entry;
    rpc_buffer value;
    uint8_t key[];
} stored_value;

typedef struct zk_data {
    rpc_map sessions, store;
    uint64_t store_epoch;
    lock locks[]; /* by group index */
} zk_data;

typedef struct zk {
    node *self;
    zk_data *data;
    rpc_server *server;
} zk;

static void reply_watch(rpc_incoming *call, const lock *watched)
{
    Zk__WatchResponse response = ZK__WATCH_RESPONSE__INIT;
    response.expired = !watched;
    if (watched) {
        response.holder = watched->holder;
        response.has_breadcrumb = watched->has_breadcrumb;
        response.breadcrumb = watched->breadcrumb;
    }
    rpc_reply(call, &response);
}

static void answer_watch(void *context)
{
    session *watcher = context;
    rpc_timer_stop(&watcher->server->self->host, &watcher->ping);
    if (watcher->watch)
        reply_watch(watcher->watch, watcher->lock);
    watcher->watch = NULL;
}

/* The lock is only freed here. Whoever hears of it and asks first takes it, as in ZooKeeper. */
static void end_session(session *ended)
{
    zk *server = ended->server;
    rpc_map_remove(&server->data->sessions, ended);
    if (ended->lock->holder == ended->id) {
        ended->lock->holder = 0;
        for (session *other = rpc_map_first(&server->data->sessions); other;
             other = rpc_map_next(other))
            if (other->lock == ended->lock)
                answer_watch(other);
    }
    answer_watch(ended);
    rpc_timer_stop(&server->self->host, &ended->expiry);
    rpc_free(ended);
}

static void expire(void *context)
{
    session *expired = context;
    rpc_mark(&expired->server->self->host, MARK_SESSION_EXPIRED);
    end_session(expired);
}

/* ZooKeeper expires sessions on its next tick, which is 2 s beside the usual 10 s timeout. */
static void renew(session *renewed)
{
    rpc_host *host = &renewed->server->self->host;
    int64_t tick_ns = RPC_MIN(2 * RPC_SECOND, renewed->timeout_ns / 5);
    int64_t past_tick_ns = (rpc_now_ns(host) + renewed->timeout_ns + tick_ns -
                            node_phase_ns(renewed->server->self, "tick", tick_ns)) %
                           tick_ns;
    rpc_timer_start(host, &renewed->expiry, renewed->timeout_ns + tick_ns - past_tick_ns, expire,
                    renewed);
}

static session *find_session(const zk *server, uint64_t id)
{
    return rpc_map_find(&server->data->sessions, &id, sizeof id);
}

static session *open_session(zk *server, uint64_t id, uint32_t lock_index, int64_t timeout_ns)
{
    session *opened = RPC_NEW(&server->self->disk, session);
    *opened = (session){.id = id,
                        .lock = &server->data->locks[lock_index],
                        .timeout_ns = timeout_ns,
                        .next_ping_ns = timeout_ns / PINGS_PER_TIMEOUT,
                        .server = server};
    rpc_map_add(&server->data->sessions, &server->self->disk, opened, &opened->id, sizeof id);
    return opened;
}

static void watch(void *context, rpc_incoming *call, const void *message)
{
    zk *server = context;
    const Zk__WatchRequest *request = message;
    session *watcher = find_session(server, request->session);
    if (!watcher && request->is_new && request->timeout_ms &&
        request->lock < server->self->cluster->layout->group_count)
        watcher =
            open_session(server, request->session, request->lock, request->timeout_ms * RPC_MS);
    if (!watcher) {
        reply_watch(call, NULL);
        return;
    }
    answer_watch(watcher);
    renew(watcher);
    if (!watcher->lock->holder)
        watcher->lock->holder = watcher->id;
    watcher->watch = call;
    if (watcher->lock->holder != request->known_holder) {
        answer_watch(watcher);
        return;
    }
    rpc_timer_start(&server->self->host, &watcher->ping, watcher->next_ping_ns, answer_watch,
                    watcher);
    watcher->next_ping_ns = watcher->timeout_ns / PINGS_PER_TIMEOUT;
}

static void leave_breadcrumb(void *context, rpc_incoming *call, const void *message)
{
    const Zk__BreadcrumbRequest *request = message;
    session *leader = find_session(context, request->session);
    if (!leader || leader->lock->holder != leader->id) {
        rpc_throw(call, "org.apache.zookeeper.KeeperException$SessionExpiredException",
                  "The session does not hold the lock");
        return;
    }
    leader->lock->has_breadcrumb = true;
    leader->lock->breadcrumb = request->master;
    rpc_reply_empty(call);
}

static void close_session(void *context, rpc_incoming *call, const void *message)
{
    const Zk__CloseRequest *request = message;
    session *closed = find_session(context, request->session);
    if (closed && request->resigns && closed->lock->holder == closed->id)
        closed->lock->has_breadcrumb = false;
    if (closed)
        end_session(closed);
    rpc_reply_empty(call);
}

static void load(void *context, rpc_incoming *call, const void *message)
{
    (void)message;
    zk *server = context;
    const rpc_map *store = &server->data->store;
    Zk__LoadResponse response = ZK__LOAD_RESPONSE__INIT;
    response.epoch = ++server->data->store_epoch;
    response.values = rpc_arena_alloc(rpc_scratch(&server->self->host),
                                      rpc_map_count(store) * sizeof *response.values);
    for (const stored_value *stored = rpc_map_first(store); stored; stored = rpc_map_next(stored))
        response.values[response.n_values++] =
            (ProtobufCBinaryData){stored->value.size, stored->value.bytes};
    rpc_reply(call, &response);
}

static void store(void *context, rpc_incoming *call, const void *message)
{
    zk *server = context;
    const Zk__StoreRequest *request = message;
    rpc_heap *disk = &server->self->disk;
    rpc_map *values = &server->data->store;
    if (request->epoch != server->data->store_epoch || !request->key.len) {
        rpc_throw(call, RPC_HADOOP "yarn.server.resourcemanager.recovery.StoreFencedException",
                  "Another ResourceManager has taken the state store");
        return;
    }
    stored_value *stored = rpc_map_find(values, request->key.data, request->key.len);
    if (!stored) {
        stored = rpc_alloc(disk, sizeof *stored + request->key.len);
        rpc_map_add(values, disk, stored, memcpy(stored->key, request->key.data, request->key.len),
                    request->key.len);
    }
    rpc_buffer_free(&stored->value);
    if (request->has_value) {
        rpc_buffer_append(&stored->value, disk, request->value.data, request->value.len);
    } else {
        rpc_map_remove(values, stored);
        rpc_free(stored);
    }
    rpc_reply_empty(call);
}

static const rpc_method methods[] = {
    {"watch", watch, RPC_IDEMPOTENT, RPC_LOCK_NONE, 20 * RPC_US, NULL},
    {"leaveBreadcrumb", leave_breadcrumb, RPC_IDEMPOTENT, RPC_LOCK_NONE, 2 * RPC_MS, NULL},
    {"closeSession", close_session, RPC_IDEMPOTENT, RPC_LOCK_NONE, 2 * RPC_MS, NULL},
    {"load", load, RPC_IDEMPOTENT, RPC_LOCK_WRITE, 2 * RPC_MS, NULL},
    {"store", store, RPC_IDEMPOTENT, RPC_LOCK_WRITE, 2 * RPC_MS, NULL},
};

const rpc_protocol zk_protocol = {"rpcsim.ZkProtocol", 1,   &zk__zk_service__descriptor, methods,
                                  RPC_COUNT(methods),  NULL};

static void format(zk *server)
{
    node *self = server->self;
    const node_layout *layout = self->cluster->layout;
    self->durable = server->data =
        rpc_alloc(&self->disk, sizeof(zk_data) + layout->group_count * sizeof(lock));
    server->data->store_epoch = ZK_FIRST_EPOCH;
    for (const node_group *group = layout->groups; group; group = group->next) {
        if (!group_is_elected(group) || group->active == GROUP_NO_ACTIVE)
            continue;
        uint32_t active = (uint32_t)group->active;
        const node *master = node_at(self, group, active);
        uint64_t id = zk_session_id(master, 1, 1);
        session *leader = open_session(server, id, group->index, zk_session_timeout_ns(group));
        leader->next_ping_ns = node_phase_ns(master, "zk ping", leader->next_ping_ns);
        *leader->lock = (lock){id, true, active};
    }
}

static void *start(node *self)
{
    zk *server = RPC_NEW(&self->host.heap, zk);
    *server = (zk){self, self->durable, node_create_quorum_server(self)};
    if (!server->data)
        format(server);
    for (session *kept = rpc_map_first(&server->data->sessions); kept; kept = rpc_map_next(kept)) {
        kept->server = server;
        kept->watch = NULL;
        kept->expiry = kept->ping = 0;
        renew(kept);
    }
    rpc_server_add(server->server, &zk_protocol, server);
    node_listen(self, server->server, 0);
    return server;
}

static void stop(void *state)
{
    zk *server = state;
    for (session *open = rpc_map_first(&server->data->sessions); open; open = rpc_map_next(open)) {
        rpc_timer_stop(&server->self->host, &open->expiry);
        rpc_timer_stop(&server->self->host, &open->ping);
    }
    rpc_server_destroy(server->server);
    rpc_free(server);
}

const node_role zk_role = {
    .name = "zk",
    .traits = ROLE_ONE_GROUP | ROLE_ONE_NODE,
    .protocols = (const rpc_protocol *const[]){&zk_protocol, NULL},
    .ports = {2181},
    .start = start,
    .stop = stop,
};

int64_t zk_session_timeout_ns(const node_group *masters)
{
    return conf_get(masters->conf, masters->role == &namenode_role ? CONF_HA_SESSION_TIMEOUT
                                                                   : CONF_ZK_SESSION_TIMEOUT);
}

rpc_proxy_options zk_proxy_options(const node *self, const node_group *masters)
{
    int64_t timeout_ns = zk_session_timeout_ns(masters) * 2 / 3;
    rpc_proxy_options options = rpc_proxy_defaults(&zk_protocol, self->group->user);
    options.connection.ping = false;
    options.connection.rpc_timeout_ns = options.connection.connect_timeout_ns = timeout_ns;
    options.connection.connect_timeout_retries = 0;
    options.connection.connect_policy.kind = RPC_RETRY_NEVER;
    options.connection.max_response_bytes = 0;
    return options;
}
