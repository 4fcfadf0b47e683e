#include "nodes/liveness.h"

#include <assert.h>
#include <string.h>

#include "nodes/phase.h"

enum {
    WORKER_BYTES = 256, /* about what a master reads of its record for a heartbeat */
    LIKELY_WORKERS = 8,
};

static void set_state(liveness *self, worker *changed, worker_state state)
{
    worker_state from = changed->state;
    if (from == state)
        return;
    self->live_count -= worker_is_registered(changed);
    changed->state = state;
    self->live_count += worker_is_registered(changed);
    node_observer *observer = self->master->cluster->observer;
    observer->worker_changed(observer, self->master, changed->name, from, state);
}

static void unlist(liveness *self, worker *listed)
{
    if (listed->link.tqe_prev)
        TAILQ_REMOVE(listed->state == WORKER_STALE ? &self->stale : &self->fresh, listed, link);
    listed->link.tqe_prev = NULL;
}

static void find_stale(void *context)
{
    liveness *self = context;
    rpc_host *host = &self->master->host;
    int64_t limit_ns = rpc_now_ns(host) - self->rules.stale_ns;
    worker *oldest;
    while ((oldest = TAILQ_FIRST(&self->fresh)) && oldest->heard_ns <= limit_ns) {
        unlist(self, oldest);
        set_state(self, oldest, WORKER_STALE);
        TAILQ_INSERT_TAIL(&self->stale, oldest, link);
    }
    rpc_timer_start(host, &self->stale_timer,
                    oldest ? oldest->heard_ns - limit_ns : self->rules.stale_ns, find_stale, self);
}

static void bury(liveness *self, struct worker_list *list)
{
    int64_t limit_ns = rpc_now_ns(&self->master->host) - self->rules.dead_ns;
    for (worker *oldest; (oldest = TAILQ_FIRST(list)) && oldest->heard_ns < limit_ns;) {
        unlist(self, oldest);
        set_state(self, oldest, WORKER_DEAD);
        node_note(self->master, "declared %s dead", oldest->name);
        if (self->rules.died)
            self->rules.died(self->rules.context, oldest);
    }
}

static void scan(void *context);

static void scan_in(liveness *self, int64_t delay_ns)
{
    rpc_host *host = &self->master->host;
    self->scan_due_ns = rpc_now_ns(host) + delay_ns;
    rpc_timer_start(host, &self->scan_timer, delay_ns, scan, self);
}

static void scan(void *context)
{
    liveness *self = context;
    rpc_host *host = &self->master->host;
    const liveness_rules *rules = &self->rules;
    if (!rules->skips_scan ||
        !rules->skips_scan(rules->context, rpc_now_ns(host) - self->scan_due_ns)) {
        bury(self, &self->stale);
        bury(self, &self->fresh);
    }
    scan_in(self, rules->scan_interval_ns);
}

void liveness_start(liveness *self, node *master, const liveness_rules *rules)
{
    assert(master->group->role->traits & ROLE_MASTER);
    *self = (liveness){.master = master, .rules = *rules};
    master->cluster->observer->workers_forgotten(master->cluster->observer, master);
    TAILQ_INIT(&self->fresh);
    TAILQ_INIT(&self->stale);
    if (rules->stale_ns != RPC_NEVER)
        find_stale(self);
    int64_t interval_ns = rules->scan_interval_ns;
    scan_in(self,
            rpc_now_ns(&master->host) ? interval_ns : node_phase_ns(master, "scan", interval_ns));
}

void liveness_stop(liveness *self)
{
    rpc_timer_stop(&self->master->host, &self->stale_timer);
    rpc_timer_stop(&self->master->host, &self->scan_timer);
    rpc_map_clear(&self->workers, rpc_free);
}

/* Heartbeats come round roughly in turn, so the next is nearly always from one of the longest
 * unheard. Those are kept in the cache, which a large map is not. */
void *liveness_find(const liveness *self, const char *key)
{
    size_t size = strlen(key);
    worker *found = NULL, *likely = TAILQ_FIRST(&self->fresh);
    for (int i = 0; likely && i < LIKELY_WORKERS; i++, likely = TAILQ_NEXT(likely, link))
        if (!found && rpc_map_has_key(likely, key, size))
            found = likely;
    rpc_prefetch(likely, WORKER_BYTES);
    return found ? found : rpc_map_find(&self->workers, key, size);
}

void *liveness_enter(liveness *self, const char *key, const char *name, size_t size)
{
    worker *entered = liveness_find(self, key);
    if (entered)
        return entered;
    rpc_heap *heap = &self->master->host.heap;
    size_t key_size = strlen(key), name_size = strlen(name) + 1;
    entered = rpc_alloc(heap, size + key_size + 1 + name_size);
    char *texts = (char *)entered + size;
    entered->name = memcpy(texts + key_size + 1, name, name_size);
    rpc_map_add(&self->workers, heap, entered, memcpy(texts, key, key_size + 1), key_size);
    return entered;
}

void liveness_expect(liveness *self, worker *awaited)
{
    unlist(self, awaited);
    awaited->heard_ns = rpc_now_ns(&self->master->host);
    TAILQ_INSERT_TAIL(&self->fresh, awaited, link);
}

void liveness_heard(liveness *self, worker *alive)
{
    liveness_expect(self, alive);
    set_state(self, alive, WORKER_LIVE);
}
