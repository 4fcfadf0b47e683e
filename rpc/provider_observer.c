/* A read syncs with the active if that is due, goes round the servers once in search of an
 * observer that answers, and failing that goes to the active. As in Hadoop, one lock covers syncs
 * and probes, so that callers share their results. */
#include <assert.h>

#include "rpc/alignment.h"
#include "rpc/providers.h"
#include "rpc/proxy_internal.h"

/* One try of a call, on its way. */
typedef struct journey {
    struct reader *reader;
    invocation *call;
    rpc_outgoing outgoing; /* the call, a sync or a probe */
    rpc_timer timer;
    void (*resume)(struct journey *self); /* set while it waits for the lock */
    size_t servers_tried;
    uint64_t spent_probes; /* it has no more use for what this many probes found */
    bool met_failing_observer;
    TAILQ_ENTRY(journey) link, waiting_link;
} journey;

typedef struct reader {
    proxy_provider provider;
    rpc_proxy *proxy;
    rpc_observer_reads options;
    int64_t state_id;
    bool has_synced;
    int64_t synced_ns;
    int64_t next_search_ns;
    uint64_t probes;
    bool found_observer; /* in the latest probe */
    journey *lock_holder;
    TAILQ_HEAD(, journey) journeys, waiting;
} reader;

static int64_t now_ns(const reader *self)
{
    return rpc_now_ns(self->proxy->host);
}

static size_t probed_server(const reader *self)
{
    return (self->probes - 1) % self->proxy->options->server_count;
}

static void free_journey(journey *self)
{
    rpc_timer_stop(self->reader->proxy->host, &self->timer);
    TAILQ_REMOVE(&self->reader->journeys, self, link);
    rpc_free(self);
}

static void end_journey(journey *self, const void *response, const rpc_exception *error)
{
    invocation *call = self->call;
    free_journey(self);
    rpc_proxy_end_try(call, response, error);
}

static bool waits_for_lock(journey *self, void (*resume)(journey *self))
{
    if (!self->reader->lock_holder)
        return false;
    self->resume = resume;
    TAILQ_INSERT_TAIL(&self->reader->waiting, self, waiting_link);
    return true;
}

static void wake_waiters(reader *self)
{
    for (journey *first; !self->lock_holder && (first = TAILQ_FIRST(&self->waiting));) {
        TAILQ_REMOVE(&self->waiting, first, waiting_link);
        first->resume(first);
    }
}

static void send_outgoing(journey *self, size_t server, rpc_done *done)
{
    self->outgoing.state_id = &self->reader->state_id;
    self->outgoing.done = done;
    self->outgoing.context = self;
    rpc_proxy_send(self->reader->proxy, server, &self->outgoing);
}

static void send_call(journey *self, size_t server, rpc_done *done)
{
    self->outgoing = self->call->outgoing;
    self->call->outgoing.is_retry = true;
    send_outgoing(self, server, done);
}

static void ask(journey *self, size_t server, const char *method, bool is_retry, rpc_done *done)
{
    rpc_proxy *proxy = self->reader->proxy;
    self->outgoing = self->call->outgoing;
    self->outgoing.stub = rpc_proxy_stub(proxy, method);
    self->outgoing.request.size = 0;
    self->outgoing.call_id = rpc_next_call_id(proxy->host);
    self->outgoing.retry_count = 0;
    self->outgoing.is_retry = is_retry;
    send_outgoing(self, server, done);
}

static void note_sync(reader *self)
{
    self->has_synced = true;
    self->synced_ns = now_ns(self);
}

static void on_active_done(void *context, const void *response, const rpc_exception *error)
{
    journey *self = context;
    if (!error)
        note_sync(self->reader);
    end_journey(self, response, error);
}

static void give_up_search(journey *self)
{
    reader *owner = self->reader;
    owner->next_search_ns =
        self->met_failing_observer ? 0 : now_ns(owner) + owner->options.probe_period_ns;
    send_call(self, owner->proxy->current, on_active_done);
}

static void search(journey *self);

/* A timeout is an InterruptedIOException, which Hadoop takes for its caller's wish to stop. */
static bool is_worth_another_observer(const journey *self, const rpc_exception *error)
{
    static const rpc_retry_policy once = {.kind = RPC_RETRY_FAILOVER, .max_failovers = 1};
    bool timed_out =
        !error->remote && (strcmp(error->class_name, RPC_SOCKET_TIMEOUT_EXCEPTION) == 0 ||
                           strcmp(error->class_name, RPC_CONNECT_TIMEOUT_EXCEPTION) == 0);
    return !timed_out && rpc_retry_decide(&once, error, (rpc_retry_counts){0},
                                          self->outgoing.stub->method->marking,
                                          &self->reader->proxy->host->random)
                                 .decision != RPC_ACTION_FAIL;
}

static void on_observer_done(void *context, const void *response, const rpc_exception *error)
{
    journey *self = context;
    if (error && strcmp(error->class_name, RPC_RETRY_ON_ACTIVE_EXCEPTION) == 0) {
        give_up_search(self);
    } else if (error && is_worth_another_observer(self, error)) {
        self->met_failing_observer = true;
        search(self);
    } else {
        end_journey(self, response, error);
    }
}

static void on_probed(void *context, const void *response, const rpc_exception *error)
{
    (void)error;
    journey *self = context;
    reader *owner = self->reader;
    rpc_timer_stop(owner->proxy->host, &self->timer);
    owner->found_observer = response && owner->options.says_observer(response);
    owner->lock_holder = NULL;
    search(self);
    wake_waiters(owner);
}

static void on_probe_overdue(void *context)
{
    journey *self = context;
    rpc_proxy_interrupt(self->reader->proxy, &self->outgoing);
    on_probed(self, NULL, NULL);
}

static void probe_next(journey *self)
{
    reader *owner = self->reader;
    owner->lock_holder = self;
    owner->probes++;
    if (owner->options.probe_timeout_ns > 0)
        rpc_timer_start(owner->proxy->host, &self->timer, owner->options.probe_timeout_ns,
                        on_probe_overdue, self);
    ask(self, probed_server(owner), owner->options.role_method, false, on_probed);
}

static void search(journey *self)
{
    reader *owner = self->reader;
    if (waits_for_lock(self, search))
        return;
    if (self->spent_probes != owner->probes) {
        if (self->servers_tried++ == owner->proxy->options->server_count) {
            give_up_search(self);
            return;
        }
        self->spent_probes = owner->probes;
        if (owner->found_observer) {
            send_call(self, probed_server(owner), on_observer_done);
            return;
        }
    }
    probe_next(self);
}

static void on_synced(void *context, const void *response, const rpc_exception *error)
{
    (void)response;
    journey *self = context;
    reader *owner = self->reader;
    if (owner->lock_holder == self)
        owner->lock_holder = NULL;
    if (!error) {
        note_sync(owner);
        search(self);
    }
    wake_waiters(owner);
    if (error)
        end_journey(self, NULL, error);
}

static void begin_read(journey *self)
{
    reader *owner = self->reader;
    int64_t period_ns = owner->options.sync_period_ns;
    bool is_due =
        !owner->has_synced || (period_ns > 0 && now_ns(owner) - owner->synced_ns > period_ns);
    if (is_due && waits_for_lock(self, begin_read))
        return;
    if (is_due)
        owner->lock_holder = self;
    if (is_due || period_ns == 0)
        ask(self, owner->proxy->current, owner->options.sync_method, self->call->counts.retries > 0,
            on_synced);
    else
        search(self);
}

static void route(proxy_provider *provider, invocation *call)
{
    reader *owner = (reader *)provider;
    journey *self = RPC_NEW(&owner->proxy->host->heap, journey);
    self->reader = owner;
    self->call = call;
    TAILQ_INSERT_TAIL(&owner->journeys, self, link);
    if (now_ns(owner) >= owner->next_search_ns &&
        owner->options.is_read(call->outgoing.stub->method))
        begin_read(self);
    else
        send_call(self, owner->proxy->current, on_active_done);
}

static void cancel(proxy_provider *provider)
{
    reader *self = (reader *)provider;
    for (journey *each = TAILQ_FIRST(&self->journeys), *next; each; each = next) {
        next = TAILQ_NEXT(each, link);
        rpc_client_abandon(&each->outgoing);
        free_journey(each);
    }
    TAILQ_INIT(&self->waiting);
    self->found_observer &= !self->lock_holder;
    self->lock_holder = NULL;
}

void rpc_proxy_read_from_observers(rpc_proxy *proxy, const rpc_observer_reads *options)
{
    assert(rpc_proxy_stub(proxy, options->sync_method) &&
           rpc_proxy_stub(proxy, options->role_method));
    reader *self = RPC_NEW(&proxy->host->heap, reader);
    *self = (reader){.provider = {route, NULL, cancel},
                     .proxy = proxy,
                     .options = *options,
                     .state_id = RPC_NO_STATE_ID};
    TAILQ_INIT(&self->journeys);
    TAILQ_INIT(&self->waiting);
    proxy->provider = &self->provider;
}
