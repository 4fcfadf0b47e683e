/* Hadoop's DecayRpcScheduler: a user's level follows from their share of the recent cost. A call
 * takes constant time, and a sweep visits only the users whose cost has not yet decayed to 0. */
#include "rpc/exception.h"
#include "rpc/map.h"
#include "rpc/queue/call_queue.h"

__extension__ typedef __int128 wide;

enum {
    DOUBLE_DIGITS = 53,
    NEGLIGIBLE_RESPONSE_NS = 100,
};

typedef struct account {
    rpc_map_entry entry;
    int64_t cost;
    uint32_t level;
    bool has_level; /* from the last sweep, and it stands until the next */
    char name[];
} account;

typedef struct response_times {
    int64_t total_ms, count; /* since the last sweep */
    int64_t decayed_ns;
} response_times;

/* mantissa / 2^shift */
typedef struct binary_fraction {
    int64_t mantissa;
    int shift;
} binary_fraction;

typedef struct decay_scheduler {
    rpc_scheduler interface;
    rpc_host *host;
    rpc_queue_settings settings;
    binary_fraction factor;
    rpc_map users, service_users;
    wide total_cost;
    rpc_timer timer;
    int64_t sweep_due_ns;
    response_times responses[]; /* by level */
} decay_scheduler;

static binary_fraction nearest_double(int64_t ppm)
{
    int shift = DOUBLE_DIGITS;
    while (ppm << (shift - DOUBLE_DIGITS + 1) < RPC_PPM)
        shift++;
    return (binary_fraction){(int64_t)((((wide)ppm << shift) + RPC_PPM / 2) / RPC_PPM), shift};
}

/* Java's (long) (cost * factor). The rounding of doubles shows: 90 * 0.7 gives 62, 10 * 0.7 7. */
static int64_t decay(int64_t cost, binary_fraction factor)
{
    wide product = (wide)cost * factor.mantissa;
    uint64_t excess = (uint64_t)(product >> DOUBLE_DIGITS);
    if (excess) {
        int dropped = 64 - __builtin_clzll(excess);
        wide to_even = ((wide)1 << (dropped - 1)) - 1 + ((product >> dropped) & 1);
        product = (product + to_even) >> dropped << dropped;
    }
    return (int64_t)(product >> factor.shift);
}

/* Users are told apart by their short names. */
static size_t short_name_size(const char *user)
{
    return strcspn(user, "/@");
}

static account *open_account(decay_scheduler *self, rpc_map *map, const char *name, size_t size)
{
    account *user = rpc_map_find(map, name, size);
    if (!user) {
        user = rpc_alloc(&self->host->heap, sizeof *user + size);
        rpc_map_add(map, &self->host->heap, user, memcpy(user->name, name, size), size);
    }
    return user;
}

static uint32_t level_of_cost(const decay_scheduler *self, int64_t cost)
{
    const rpc_queue_settings *settings = &self->settings;
    wide share = (wide)cost * settings->threshold_whole, total = RPC_MAX(self->total_cost, 1);
    uint32_t level = settings->levels - 1;
    while (level && share < total * settings->thresholds[level - 1])
        level--;
    return level;
}

static uint32_t level_of_call(rpc_scheduler *scheduler, const rpc_queued_call *call)
{
    const decay_scheduler *self = (decay_scheduler *)scheduler;
    size_t size = short_name_size(call->user);
    if (rpc_map_find(&self->service_users, call->user, size))
        return 0;
    const account *user = rpc_map_find(&self->users, call->user, size);
    return user && user->has_level ? user->level : level_of_cost(self, user ? user->cost : 0);
}

static bool backs_off(rpc_scheduler *scheduler, const rpc_queued_call *call)
{
    const decay_scheduler *self = (decay_scheduler *)scheduler;
    for (uint32_t i = 0; self->settings.backs_off_by_response_time && i <= call->level; i++)
        if (self->responses[i].decayed_ns > self->settings.response_limits_ns[i])
            return true;
    return false;
}

static wide cost_of(const rpc_queue_settings *settings, const rpc_method *method, int64_t served_ns)
{
    if (!settings->costs_by_time)
        return 1;
    return method ? (wide)served_ns * settings->time_weights[method->lock] : 0;
}

static void handled(rpc_scheduler *scheduler, const rpc_queued_call *call, rpc_call_times times)
{
    decay_scheduler *self = (decay_scheduler *)scheduler;
    response_times *responses = &self->responses[RPC_MIN(call->level, self->settings.levels - 1)];
    responses->count++;
    responses->total_ms += times.queued_ns / RPC_MS + times.handled_ns / RPC_MS;

    size_t size = short_name_size(call->user);
    if (rpc_map_find(&self->service_users, call->user, size))
        return;
    account *user = open_account(self, &self->users, call->user, size);
    wide cost = cost_of(&self->settings, call->method, times.served_ns);
    cost = RPC_MIN(cost, INT64_MAX - user->cost);
    user->cost += (int64_t)cost;
    self->total_cost += cost;
}

static void decay_costs(decay_scheduler *self)
{
    self->total_cost = 0;
    for (account *user = rpc_map_first(&self->users), *next; user; user = next) {
        next = rpc_map_next(user);
        user->cost = decay(user->cost, self->factor);
        self->total_cost += user->cost;
        if (!user->cost) {
            rpc_map_remove(&self->users, user);
            rpc_free(user);
        }
    }
    for (account *user = rpc_map_first(&self->users); user; user = rpc_map_next(user)) {
        user->level = level_of_cost(self, user->cost);
        user->has_level = true;
    }
}

/* As in Hadoop this is a decayed sum of means, so a steady 1 s under a factor of 0.5 reads 2 s. */
static void decay_responses(response_times *times, int64_t decay_ppm)
{
    int64_t mean_ns = times->count ? (int64_t)((wide)times->total_ms * RPC_MS / times->count) : 0;
    bool matters = RPC_MAX(times->decayed_ns, mean_ns) > NEGLIGIBLE_RESPONSE_NS;
    *times = (response_times){.decayed_ns =
                                  matters ? rpc_scale(times->decayed_ns, decay_ppm) + mean_ns : 0};
}

static void sweep(void *context);

/* At a fixed rate, so the sweeps that a pause held up all follow it. */
static void schedule_sweep(decay_scheduler *self)
{
    self->sweep_due_ns += self->settings.decay_period_ns;
    rpc_timer_start(self->host, &self->timer,
                    RPC_MAX(self->sweep_due_ns - rpc_now_ns(self->host), 0), sweep, self);
}

static void sweep(void *context)
{
    decay_scheduler *self = context;
    decay_costs(self);
    for (uint32_t i = 0; i < self->settings.levels; i++)
        decay_responses(&self->responses[i], self->settings.decay_ppm);
    schedule_sweep(self);
}

static void destroy(void *context)
{
    decay_scheduler *self = context;
    rpc_timer_stop(self->host, &self->timer);
    rpc_map_clear(&self->users, rpc_free);
    rpc_map_clear(&self->service_users, rpc_free);
    rpc_free(self);
}

static rpc_scheduler *create(rpc_host *host, const rpc_queue_settings *settings)
{
    decay_scheduler *self =
        rpc_alloc(&host->heap, sizeof *self + settings->levels * sizeof(response_times));
    self->interface = (rpc_scheduler){level_of_call, backs_off, handled, destroy};
    self->host = host;
    self->settings = *settings;
    self->factor = nearest_double(settings->decay_ppm);
    for (size_t i = 0; i < settings->service_user_count; i++)
        open_account(self, &self->service_users, settings->service_users[i],
                     strlen(settings->service_users[i]));
    self->sweep_due_ns = rpc_now_ns(host);
    schedule_sweep(self);
    return &self->interface;
}

const rpc_scheduler_class rpc_decay_scheduler = {RPC_HADOOP "ipc.DecayRpcScheduler", create};
